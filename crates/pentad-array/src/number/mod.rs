//! Single numbers of any type, as exact values.

mod bits;
mod integer;
mod real;

use std::cmp::Ordering;
use std::fmt;

use pentad_format::Datatype;
use pentad_format::datatype::Class;

pub use integer::BigInteger;
pub(crate) use real::{Fit, Rounding, is_supported};
pub use real::{Magnitude, Real};

/// The exact value of an element. Numbers compare by value, whatever their kinds.
#[derive(Clone, Debug)]
pub enum Number {
    /// An integer.
    Integer(i128),
    /// An integer that `i128` cannot hold.
    Big(BigInteger),
    /// A float.
    Float(f64),
    /// A float that `f64` cannot hold.
    Extended(Real),
}

impl Number {
    /// The first element of `bytes`, if the type is an integer, bitfield, time or enumeration, or a float with at most
    /// 126 bits of mantissa and 32 of exponent.
    pub fn decode(datatype: &Datatype, bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.get(..datatype.size)?;
        let integer = match &datatype.class {
            Class::Integer { bits, signed } => BigInteger::decode(bytes, *bits, *signed),
            Class::Bitfield(bits) => BigInteger::decode(bytes, *bits, false),
            Class::Time(bits) => BigInteger::decode(bytes, *bits, true),
            Class::Enum(enumeration) => return Self::decode(&enumeration.base, bytes),
            Class::Float(float) if is_supported(float) => {
                let real = Real::decode(bytes, float);
                let (nearest, is_exact) = real.to_f64_checked();
                return Some(if is_exact { Self::Float(nearest) } else { Self::Extended(real) });
            }
            _ => return None,
        };
        Some(integer.to_i128().map_or(Self::Big(integer), Self::Integer))
    }

    /// The value as a sign, a mantissa and an exponent.
    pub fn to_real(&self) -> Real {
        match self {
            Self::Integer(value) => BigInteger::from(*value).to_real(),
            Self::Big(value) => value.to_real(),
            Self::Float(value) => Real::from(*value),
            Self::Extended(value) => *value,
        }
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        match *self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
            _ => self.to_real().to_f64(),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.partial_cmp(b),
            (Self::Float(a), Self::Float(b)) => a.partial_cmp(b),
            (Self::Big(a), Self::Big(b)) => a.partial_cmp(b),
            (Self::Big(a), Self::Integer(b)) => a.partial_cmp(&(*b).into()),
            (Self::Integer(a), Self::Big(b)) => BigInteger::from(*a).partial_cmp(b),
            _ => self.to_real().partial_cmp(&other.to_real()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(out),
            Self::Big(value) => value.fmt(out),
            Self::Extended(Real { negative, magnitude: Magnitude::Finite { mantissa, exponent } }) => {
                write!(out, "{}{mantissa:#x}p{exponent}", if *negative { "-" } else { "" })
            }
            _ => write!(out, "{:?}", self.to_f64()),
        }
    }
}
