//! Floating-point numbers of any layout.

use std::cmp::Ordering;

use pentad_format::datatype::{ByteOrder, Float, Normalization};

use super::BigInteger;
use super::bits::{Element, mask};

const DOUBLE: Float = Float::ieee(11, 52, ByteOrder::NATIVE);

/// The exact value of a float.
#[derive(Clone, Copy, Debug)]
pub struct Real {
    /// The sign.
    pub negative: bool,
    /// The rest.
    pub magnitude: Magnitude,
}

/// A float without its sign.
#[derive(Clone, Copy, Debug)]
pub enum Magnitude {
    /// `mantissa` times two to the power of `exponent`.
    Finite {
        /// Zero for the number zero.
        mantissa: u128,
        /// The weight of the mantissa's lowest bit.
        exponent: i64,
    },
    /// Infinity.
    Infinite,
    /// Not a number, with its payload in the highest bits.
    NaN(u128),
}

/// How a value becomes a float with fewer bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    /// To the nearest, and ties to even, as IEEE 754 asks.
    Even,
    /// The same, but whatever exceeds the largest finite number overflows. libhdf5 does so between native floats.
    EvenInRange,
    /// What libhdf5 does between other floats: ties go away from zero, rounding never reaches infinity or carries
    /// out of a subnormal's leading bit, and every NaN is all ones.
    Away,
}

/// What became of a value that was encoded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    Exact,
    Rounded,
    Overflow,
}

/// Whether [`Real`] can hold every value of this layout.
pub(crate) fn is_supported(float: &Float) -> bool {
    float.mantissa_size <= 126 && float.exponent_size <= 32
}

/// The mantissa's bits after its leading one.
fn fraction_size(float: &Float) -> usize {
    usize::from(float.mantissa_size) - usize::from(float.normalization != Normalization::Implied)
}

impl Real {
    pub(crate) fn decode(bytes: &[u8], float: &Float) -> Self {
        let element = Element::load(bytes, float.bits.order);
        let size = fraction_size(float);
        let stored = element.get(float.mantissa_position, float.mantissa_size);
        let biased = element.get(float.exponent_position, float.exponent_size);
        let magnitude = if biased != mask(float.exponent_size.into()) {
            let implied = u128::from(biased != 0 && float.normalization == Normalization::Implied);
            let exponent = biased.max(1) as i64 - i64::from(float.exponent_bias) - size as i64;
            Magnitude::Finite { mantissa: stored | implied << size, exponent }
        } else if stored & mask(size) == 0 {
            Magnitude::Infinite
        } else {
            Magnitude::NaN(stored << (128 - size))
        };
        Self { negative: element.get(float.sign_position, 1_u8) == 1, magnitude }
    }

    pub(crate) fn encode(self, bytes: &mut [u8], float: &Float, rounding: Rounding) -> Fit {
        let (size, top) = (fraction_size(float), mask(float.exponent_size.into()));
        let (biased, mantissa, fit) = match self.magnitude {
            Magnitude::Finite { mantissa: 0, .. } => (0, 0, Fit::Exact),
            Magnitude::Finite { mantissa, exponent } => round(mantissa, exponent, float, rounding),
            Magnitude::Infinite => (top, 1 << size, Fit::Exact),
            Magnitude::NaN(_) if rounding == Rounding::Away => (top, u128::MAX, Fit::Exact),
            Magnitude::NaN(payload) => (top, 1 << size | (payload >> 1 | 1 << 126) >> (127 - size), Fit::Exact),
        };
        let mut element = Element::padded(bytes.len(), float.bits);
        if float.inner_pad {
            element
                .set_ones(float.bits.offset.into()..usize::from(float.bits.offset) + usize::from(float.bits.precision));
        }
        element.set(float.mantissa_position, float.mantissa_size, mantissa);
        element.set(float.exponent_position, float.exponent_size, biased);
        element.set(float.sign_position, 1_u8, self.negative.into());
        element.store(bytes, float.bits.order);
        fit
    }

    /// The nearest `f64`, and whether it is the same number.
    pub(crate) fn to_f64_checked(self) -> (f64, bool) {
        let mut bytes = [0; 8];
        let fit = self.encode(&mut bytes, &DOUBLE, Rounding::Even);
        (f64::from_ne_bytes(bytes), fit == Fit::Exact)
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        self.to_f64_checked().0
    }

    /// The whole part, and whether there is a fraction. What needs more than `limit` bits gives some number that
    /// does too, and NaN gives zero.
    pub(crate) fn truncate(self, limit: usize) -> (BigInteger, bool) {
        match self.magnitude {
            Magnitude::Finite { mantissa, exponent: exponent @ 0.. } => {
                (BigInteger::shifted(self.negative, mantissa, exponent.min(limit as i64) as usize), false)
            }
            Magnitude::Finite { mantissa, exponent } => {
                let dropped = exponent.unsigned_abs().min(128) as usize;
                let whole = mantissa.unbounded_shr(dropped as u32);
                (BigInteger::shifted(self.negative, whole, 0), mantissa & mask(dropped) != 0)
            }
            Magnitude::Infinite => (BigInteger::shifted(self.negative, 1, limit), false),
            Magnitude::NaN(_) => (BigInteger::default(), false),
        }
    }

    /// The sign as -1, 0 or 1, and then what orders magnitudes.
    fn key(&self) -> Option<(i8, (i64, u128))> {
        let sign = if self.negative { -1 } else { 1 };
        match self.magnitude {
            Magnitude::Finite { mantissa: 0, .. } => Some((0, (0, 0))),
            Magnitude::Finite { mantissa, exponent } => {
                Some((sign, (exponent - i64::from(mantissa.leading_zeros()), mantissa << mantissa.leading_zeros())))
            }
            Magnitude::Infinite => Some((sign, (i64::MAX, 0))),
            Magnitude::NaN(_) => None,
        }
    }
}

/// The biased exponent, and the mantissa with its leading bit.
fn round(mantissa: u128, exponent: i64, float: &Float, rounding: Rounding) -> (u128, u128, Fit) {
    let (size, top) = (fraction_size(float), mask(float.exponent_size.into()) as i64);
    let overflow = (top as u128, 1 << size, Fit::Overflow);
    let leading = mantissa.ilog2() as i64;
    let biased = exponent + leading + i64::from(float.exponent_bias);
    if biased >= top {
        return overflow;
    }
    let dropped = leading - size as i64 + (1 - biased).max(0);
    let mut biased = biased.max(0);
    if dropped <= 0 {
        return (biased as u128, mantissa << -dropped, Fit::Exact);
    }
    let dropped = dropped.min(129) as usize;
    let mut kept = mantissa.unbounded_shr(dropped as u32);
    let (half, beyond) = (mantissa.unbounded_shr(dropped as u32 - 1) & 1 == 1, mantissa & mask(dropped - 1) != 0);
    let is_largest = biased == top - 1 && kept == mask(size + 1);
    match rounding {
        Rounding::EvenInRange if is_largest && (half || beyond) => return overflow,
        Rounding::Even | Rounding::EvenInRange => kept += u128::from(half && (beyond || kept & 1 == 1)),
        Rounding::Away if !half || is_largest => {}
        Rounding::Away if biased == 0 && (kept + 1).is_power_of_two() => kept = kept / 2 + 1,
        Rounding::Away => kept += 1,
    }
    if kept >> size > u128::from(biased > 0) {
        (biased, kept) = (biased + 1, 1 << size);
    }
    if biased >= top {
        overflow
    } else {
        (biased as u128, kept, if half || beyond { Fit::Rounded } else { Fit::Exact })
    }
}

impl From<f64> for Real {
    fn from(value: f64) -> Self {
        Self::decode(&value.to_ne_bytes(), &DOUBLE)
    }
}

impl PartialEq for Real {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Real {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let ((sign, size), (other_sign, other_size)) = (self.key()?, other.key()?);
        Some(sign.cmp(&other_sign).then(if sign < 0 { other_size.cmp(&size) } else { size.cmp(&other_size) }))
    }
}
