//! Integers of any precision.

use std::cmp::Ordering;
use std::fmt;

use pentad_format::datatype::Bits;
use smallvec::SmallVec;

use super::bits::Element;
use super::{Magnitude, Real};
use crate::Exception;

/// An integer of any size.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BigInteger {
    negative: bool,
    /// The magnitude, lowest word first, with no leading zeros.
    words: SmallVec<[u64; 2]>,
}

fn negate(words: &mut [u64]) {
    let mut carry = true;
    for word in words {
        (*word, carry) = (!*word).overflowing_add(carry.into());
    }
}

/// The position and size of each word of the significant bits.
fn fields(bits: Bits) -> impl Iterator<Item = (usize, usize)> {
    let (offset, precision) = (usize::from(bits.offset), usize::from(bits.precision));
    (0..precision.div_ceil(64)).map(move |n| (offset + 64 * n, (precision - 64 * n).min(64)))
}

impl BigInteger {
    fn new(negative: bool, mut words: SmallVec<[u64; 2]>) -> Self {
        while words.last() == Some(&0) {
            words.pop();
        }
        Self { negative: negative && !words.is_empty(), words }
    }

    pub(crate) fn decode(bytes: &[u8], bits: Bits, signed: bool) -> Self {
        let element = Element::load(bytes, bits.order);
        let negative = signed && element.get(usize::from(bits.offset) + usize::from(bits.precision) - 1, 1_u8) == 1;
        let extension = |count: usize| if negative { u64::MAX.unbounded_shl(count as u32) } else { 0 };
        let mut words = SmallVec::new();
        fields(bits).for_each(|(at, count)| words.push(element.get(at, count) as u64 | extension(count)));
        if negative {
            negate(&mut words);
        }
        Self::new(negative, words)
    }

    /// Writes the low bits of the two's complement.
    pub(crate) fn encode(mut self, bytes: &mut [u8], bits: Bits) {
        let mut element = Element::padded(bytes.len(), bits);
        self.words.resize(usize::from(bits.precision).div_ceil(64), 0);
        if self.negative {
            negate(&mut self.words);
        }
        fields(bits).zip(&self.words).for_each(|((at, count), &word)| element.set(at, count, word.into()));
        element.store(bytes, bits.order);
    }

    /// `magnitude` times two to the power of `shift`.
    pub(crate) fn shifted(negative: bool, magnitude: u128, shift: usize) -> Self {
        let mut words = SmallVec::from_elem(0, shift / 64);
        let (low, spill) = (magnitude << (shift % 64), magnitude.unbounded_shr(128 - shift as u32 % 64));
        words.extend_from_slice(&[low as u64, (low >> 64) as u64]);
        if spill != 0 {
            words.push(spill as u64);
        }
        Self::new(negative, words)
    }

    fn bit_length(&self) -> usize {
        self.words.last().map_or(0, |top| 64 * self.words.len() - top.leading_zeros() as usize)
    }

    fn trailing_zeros(&self) -> usize {
        let lowest = self.words.iter().position(|&word| word != 0);
        lowest.map_or(0, |n| 64 * n + self.words[n].trailing_zeros() as usize)
    }

    /// Brings the value into the range of an integer type, and says which end it was past.
    pub(crate) fn clip(&mut self, precision: u16, signed: bool) -> Option<Exception> {
        let room = usize::from(precision) - usize::from(signed);
        if self.negative {
            let is_lowest = self.bit_length() == room + 1 && self.trailing_zeros() == room;
            if signed && (self.bit_length() <= room || is_lowest) {
                return None;
            }
            *self = Self::shifted(true, signed.into(), room);
            return Some(Exception::TooLow);
        }
        if self.bit_length() <= room {
            return None;
        }
        let mut words = SmallVec::from_elem(u64::MAX, room / 64);
        words.push((1 << (room % 64)) - 1);
        *self = Self::new(false, words);
        Some(Exception::TooHigh)
    }

    /// The value, if it fits.
    pub fn to_i128(&self) -> Option<i128> {
        let Magnitude::Finite { mantissa, exponent: 0 } = self.to_real().magnitude else { return None };
        if self.negative { 0_i128.checked_sub_unsigned(mantissa) } else { mantissa.try_into().ok() }
    }

    /// The value. Past 128 bits, the lowest that is kept stands for all the rest, so that it still rounds rightly.
    pub fn to_real(&self) -> Real {
        let dropped = self.bit_length().saturating_sub(128);
        let word = |n: usize| u128::from(self.words.get(dropped / 64 + n).copied().unwrap_or(0));
        let top = (word(0) | word(1) << 64) >> (dropped % 64) | word(2).unbounded_shl(128 - dropped as u32 % 64);
        let mantissa = top | u128::from(self.trailing_zeros() < dropped);
        Real { negative: self.negative, magnitude: Magnitude::Finite { mantissa, exponent: dropped as i64 } }
    }
}

impl From<i128> for BigInteger {
    fn from(value: i128) -> Self {
        Self::shifted(value < 0, value.unsigned_abs(), 0)
    }
}

impl Ord for BigInteger {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_size = self.words.len().cmp(&other.words.len());
        let by_size = by_size.then_with(|| self.words.iter().rev().cmp(other.words.iter().rev()));
        other.negative.cmp(&self.negative).then(if self.negative { by_size.reverse() } else { by_size })
    }
}

impl PartialOrd for BigInteger {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for BigInteger {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const GROUP: u128 = 10_u128.pow(19);
        let (mut rest, mut groups) = (self.clone(), Vec::new());
        while !rest.words.is_empty() {
            let mut remainder = 0;
            for word in rest.words.iter_mut().rev() {
                let value = remainder << 64 | u128::from(*word);
                (*word, remainder) = ((value / GROUP) as u64, value % GROUP);
            }
            groups.push(remainder);
            rest = Self::new(false, rest.words);
        }
        write!(out, "{}{}", if self.negative { "-" } else { "" }, groups.pop().unwrap_or(0))?;
        groups.iter().rev().try_for_each(|group| write!(out, "{group:019}"))
    }
}
