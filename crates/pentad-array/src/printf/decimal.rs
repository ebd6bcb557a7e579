//! Binary numbers rounded to decimal digits: by one wide multiplication where that settles it, and else exactly.

use std::hint::select_unpredictable;

/// The largest binary exponent that is expanded. It covers quadruple precision.
pub const MAX_EXPONENT: i64 = 16_600;

/// The digits that the quick way can produce.
const SHORT: i32 = 16;

const ZEROS: u128 = u128::from_ne_bytes([b'0'; 16]);

const LOWEST_POWER: i32 = -330;

/// Powers of ten from [`LOWEST_POWER`] on, as 124 bits and the exponent of the lowest. Each is good to 110 bits.
static POWERS: [(u128, i32); 680] = {
    let mut table = [(1_u128 << 123, -123); 680];
    let mut at = -LOWEST_POWER as usize;
    while at + 1 < table.len() {
        let product = table[at].0 * 10;
        let excess = 4 - product.leading_zeros();
        table[at + 1] = (product >> excess, table[at].1 + excess as i32);
        at += 1;
    }
    at = -LOWEST_POWER as usize;
    while at > 0 {
        let quotient = (table[at].0 << 4) / 10;
        let excess = 4 - quotient.leading_zeros();
        table[at - 1] = (quotient >> excess, table[at].1 - 4 + excess as i32);
        at -= 1;
    }
    table
};

static TENS: [u64; SHORT as usize + 1] = {
    let (mut table, mut at) = ([1; SHORT as usize + 1], 1);
    while at < table.len() {
        table[at] = table[at - 1] * 10;
        at += 1;
    }
    table
};

/// Where a number is rounded.
#[derive(Clone, Copy)]
pub enum Cut {
    /// After this many significant digits.
    Digits(i32),
    /// This many places after the point.
    Decimals(i32),
}

impl Cut {
    /// The digits that are kept of a number whose first has this power of ten.
    #[inline(always)]
    fn count(self, first: i32) -> i32 {
        match self {
            Self::Digits(digits) => digits,
            Self::Decimals(decimals) => first + 1 + decimals,
        }
    }
}

/// A number that is rounded to the nearest, and a tie to even. Its digits go on with zeros.
pub trait Decimal {
    /// The power of ten of the first digit.
    fn exponent(&self) -> i32;

    /// The number of digits before only zeros follow.
    fn significant(&self) -> i32;

    /// Appends `shown` digits with a point after `whole` of them. Zeros make up for a point outside them.
    fn write(&self, whole: i32, shown: i32, out: &mut Vec<u8>);
}

/// Up to sixteen digits, one to a byte and the first in the lowest, and their exponent.
#[derive(Clone, Copy)]
pub struct Short(u128, i32);

/// Any number of digits as text, and their exponent.
pub struct Long(Vec<u8>, i32);

impl Short {
    /// Rounds `mantissa` times two to the power of `exponent`, if that can be done quickly.
    #[inline(always)]
    pub fn round(mantissa: u128, exponent: i32, cut: Cut) -> Option<Self> {
        let mantissa = u64::try_from(mantissa).ok()?;
        if mantissa == 0 {
            return Some(Self(0, 0));
        }
        let (mantissa, exponent) = (mantissa << mantissa.leading_zeros(), exponent - mantissa.leading_zeros() as i32);
        let power_of_ten = |power: i32| POWERS.get(usize::try_from(power - LOWEST_POWER).ok()?).copied();
        // The factor is the logarithm of two. This estimate is the first digit's power, or one less.
        let estimate = ((exponent + 63) * 78_913) >> 18;
        let (next, next_exponent) = power_of_ten(estimate + 1)?;
        let reaches_next = (next_exponent + 60 == exponent) & (u128::from(mantissa) << 60 >= next);
        let first = estimate + i32::from(reaches_next);
        let count = cut.count(first);
        if !(1..=SHORT).contains(&count) {
            return None;
        }

        let scale = count - 1 - first;
        let (factor, factor_exponent) = power_of_ten(scale)?;
        let product =
            u128::from(mantissa) * (factor >> 64) + ((u128::from(mantissa) * u128::from(factor as u64)) >> 64);
        let fixed_point = product >> (-(exponent + factor_exponent + 128) & 63);
        let (whole, fraction) = ((fixed_point >> 64) as u64, fixed_point as u64);
        let is_tie = || {
            exponent + scale + mantissa.trailing_zeros() as i32 == -1
                && 5_u64.checked_pow(scale.min(0).unsigned_abs()).is_some_and(|fives| mantissa % fives == 0)
        };
        let goes_up = if fraction.abs_diff(1 << 63) > 1 << 16 {
            fraction >> 63
        } else if is_tie() {
            whole & 1
        } else {
            return None;
        };

        let rounded = whole + goes_up;
        if rounded >= TENS[count as usize] {
            return Some(Self(1, first + 1));
        }
        // The table's error can put a number that lies just under a power of ten on the wrong side of it.
        if rounded < TENS[count as usize - 1] {
            return None;
        }
        let digits = if count <= 8 {
            u128::from(spread(rounded) >> (64 - 8 * count))
        } else {
            spread_twice(rounded) >> (128 - 8 * count)
        };
        Some(Self(digits, first))
    }
}

impl Decimal for Short {
    #[inline(always)]
    fn exponent(&self) -> i32 {
        self.1
    }

    #[inline(always)]
    fn significant(&self) -> i32 {
        SHORT - self.0.leading_zeros() as i32 / 8
    }

    #[inline(always)]
    fn write(&self, whole: i32, shown: i32, out: &mut Vec<u8>) {
        if !(-5..SHORT).contains(&whole) || shown > SHORT {
            return write_digits(&(self.0 | ZEROS).to_le_bytes(), whole, shown, out);
        }
        // Whole words are written and the surplus is cut off, since branches on the digits would be coin tosses.
        let (start, zeros, before) = (out.len(), (1 - whole).max(0) as usize, whole.max(0) as usize);
        let (head, tail) = (select_unpredictable(zeros == 0, self.0, 0), self.0 >> (8 * before));
        out.extend_from_slice(&[0; 32]);
        let room = &mut out[start..start + 32];
        room[..16].copy_from_slice(&(head | ZEROS).to_le_bytes());
        room[zeros + before + 1..][..16].copy_from_slice(&(tail | ZEROS).to_le_bytes());
        room[before.max(1)] = b'.';
        out.truncate(start + select_unpredictable(shown > whole, zeros + shown as usize + 1, before));
    }
}

impl Long {
    /// Rounds `mantissa`, which is not zero, times two to the power of `exponent`.
    pub fn round(mantissa: u128, exponent: i32, cut: Cut) -> Self {
        let mut digits = expand(mantissa, exponent);
        let first = digits.len() as i32 - 1 + exponent.min(0);
        let Ok(count) = usize::try_from(cut.count(first)) else { return Self(Vec::new(), 0) };
        let dropped = digits.split_off(count.min(digits.len()));
        let is_odd = digits.last().is_some_and(|digit| digit % 2 == 1);
        let goes_up = match dropped.as_slice() {
            [b'5', rest @ ..] => is_odd || rest.iter().any(|&digit| digit != b'0'),
            dropped => dropped.first().is_some_and(|&digit| digit > b'5'),
        };
        while digits.pop_if(|digit| *digit == if goes_up { b'9' } else { b'0' }).is_some() {}
        match digits.last_mut() {
            Some(last) => *last += u8::from(goes_up),
            None if goes_up => return Self(vec![b'1'], first + 1),
            None => return Self(digits, 0),
        }
        Self(digits, first)
    }
}

impl Decimal for Long {
    fn exponent(&self) -> i32 {
        self.1
    }

    fn significant(&self) -> i32 {
        self.0.len() as i32
    }

    fn write(&self, whole: i32, shown: i32, out: &mut Vec<u8>) {
        write_digits(&self.0, whole, shown, out);
    }
}

#[cold]
fn write_digits(digits: &[u8], whole: i32, shown: i32, out: &mut Vec<u8>) {
    let digit = |at: i32| *usize::try_from(at).ok().and_then(|at| digits.get(at)).unwrap_or(&b'0');
    out.extend((whole.min(1) - 1..whole).map(digit));
    if shown > whole {
        out.push(b'.');
        out.extend((whole..shown).map(digit));
    }
}

/// Appends `number` in decimal.
#[inline]
pub fn write_integer(number: u64, out: &mut Vec<u8>) {
    if number >= TENS[16] {
        return write_huge(number, out);
    }
    let (digits, width) = if number < TENS[8] { (spread(number).into(), 8) } else { (spread_twice(number), 16) };
    let (start, zeros) = (out.len(), (digits.trailing_zeros() as usize / 8).min(width - 1));
    out.extend_from_slice(&((digits >> (8 * zeros)) | ZEROS).to_le_bytes());
    out.truncate(start + width - zeros);
}

#[inline(never)]
fn write_huge(number: u64, out: &mut Vec<u8>) {
    write_integer(number / TENS[16], out);
    out.extend_from_slice(&(spread_twice(number % TENS[16]) | ZEROS).to_le_bytes());
}

/// The sixteen digits of `number`.
#[inline(always)]
fn spread_twice(number: u64) -> u128 {
    u128::from(spread(number / TENS[8])) | u128::from(spread(number % TENS[8])) << 64
}

/// The eight digits of `number`, one to a byte, the first in the lowest.
#[inline(always)]
fn spread(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - 10 * tens) << 8)
}

/// Every digit of the number. A negative power of two is a power of five with the point moved.
fn expand(mantissa: u128, exponent: i32) -> Vec<u8> {
    const LIMB: u128 = 1_000_000_000_000_000_000;
    let mut limbs = vec![mantissa % LIMB, mantissa / LIMB % LIMB, mantissa / LIMB / LIMB];
    let (base, most) = if exponent < 0 { (5_u128, 25) } else { (2, 59) };
    let mut left = exponent.unsigned_abs();
    while left > 0 {
        let (factor, mut carry) = (base.pow(left.min(most)), 0);
        for limb in &mut limbs {
            let product = *limb * factor + carry;
            carry = product / LIMB;
            *limb = product - carry * LIMB;
        }
        limbs.extend((carry > 0).then_some(carry));
        left -= left.min(most);
    }
    let digits = limbs.iter().rev().flat_map(|&limb| (0..18).rev().map(move |at| limb as u64 / 10_u64.pow(at) % 10));
    digits.skip_while(|&digit| digit == 0).map(|digit| b'0' + digit as u8).collect()
}
