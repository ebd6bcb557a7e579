//! One number at a time, between any two layouts. This defines every value; the vector kernels only hurry.

use pentad_format::Datatype;
use pentad_format::datatype::{Bits, Class, Float};
use smallvec::SmallVec;

use super::describe::describe;
use super::{Context, Exception, Rules};
use crate::native::is_native_number;
use crate::number::{BigInteger, Fit, Magnitude, Number, Real, Rounding, is_supported};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Integer(Bits, bool),
    Float(Float),
}

impl Layout {
    pub fn of(datatype: &Datatype) -> Option<Self> {
        match datatype.class {
            Class::Integer { bits, signed } => Some(Self::Integer(bits, signed)),
            Class::Bitfield(bits) => Some(Self::Integer(bits, false)),
            Class::Time(bits) => Some(Self::Integer(bits, true)),
            Class::Float(float) => Some(Self::Float(float)),
            _ => None,
        }
    }

    pub fn is_supported(&self) -> bool {
        !matches!(self, Self::Float(float) if !is_supported(float))
    }
}

pub(super) struct Scalar {
    pub types: [Datatype; 2],
    pub layouts: [Layout; 2],
    pub rules: Rules,
    /// Whether libhdf5 would leave the pair to the C compiler, whose casts differ a little from its own routines.
    pub is_cast: bool,
}

impl Scalar {
    pub fn new(src: &Datatype, dst: &Datatype, rules: Rules) -> Option<Self> {
        let is_cast = rules == Rules::Libhdf5 && is_native_number(src) && is_native_number(dst);
        Some(Self { layouts: [Layout::of(src)?, Layout::of(dst)?], types: [src.clone(), dst.clone()], rules, is_cast })
    }

    pub fn rounding(&self) -> Rounding {
        match self.layouts {
            _ if self.is_cast => Rounding::EvenInRange,
            [Layout::Float(_), Layout::Float(_)] if self.rules == Rules::Libhdf5 => Rounding::Away,
            _ => Rounding::Even,
        }
    }

    /// Whether the high bits are dropped, where other integers are clipped.
    pub fn wraps(&self) -> bool {
        self.rules == Rules::Libhdf5 && matches!(self.types[0].class, Class::Bitfield(_))
    }

    pub fn convert(&self, src: &[u8], dst: &mut [u8], context: &mut Context) -> Result<()> {
        let Some(exception) = self.write(src, dst) else { return Ok(()) };
        match self.rules {
            Rules::Exact => Err(self.refusal(exception, src)),
            Rules::Lossy => Ok(()),
            Rules::Libhdf5 if context.exceptions.is_none() => Ok(()),
            Rules::Libhdf5 => {
                let usual = SmallVec::<[u8; 16]>::from_slice(dst);
                if !context.handle(exception, [&self.types[0], &self.types[1]], src, dst)? {
                    dst.copy_from_slice(&usual);
                }
                Ok(())
            }
        }
    }

    /// Writes the usual value.
    fn write(&self, src: &[u8], dst: &mut [u8]) -> Option<Exception> {
        match self.layouts {
            [Layout::Integer(from, from_signed), Layout::Integer(to, signed)] => {
                let mut value = BigInteger::decode(src, from, from_signed);
                let exception = if self.wraps() {
                    (from.precision > to.precision).then_some(Exception::TooHigh)
                } else {
                    value.clip(to.precision, signed)
                };
                value.encode(dst, to);
                exception
            }
            [Layout::Integer(from, signed), Layout::Float(to)] => {
                let value = BigInteger::decode(src, from, signed).to_real();
                match value.encode(dst, &to, self.rounding()) {
                    Fit::Exact => None,
                    Fit::Rounded => Some(Exception::Precision),
                    Fit::Overflow => Some(self.overflow(value)),
                }
            }
            [Layout::Float(from), Layout::Float(to)] => {
                let value = Real::decode(src, &from);
                match (value.encode(dst, &to, self.rounding()), value.magnitude) {
                    (Fit::Overflow, _) => Some(self.overflow(value)),
                    (_, Magnitude::Infinite) if self.is_cast && dst.len() < src.len() => Some(self.overflow(value)),
                    _ => special(value).filter(|_| self.rounding() == Rounding::Away),
                }
            }
            [Layout::Float(from), Layout::Integer(to, signed)] => {
                self.truncate(Real::decode(src, &from), dst, to, signed)
            }
        }
    }

    fn overflow(&self, value: Real) -> Exception {
        if value.negative && (self.is_cast || self.rules != Rules::Libhdf5) {
            Exception::TooLow
        } else {
            Exception::TooHigh
        }
    }

    fn truncate(&self, value: Real, dst: &mut [u8], bits: Bits, signed: bool) -> Option<Exception> {
        let (mut whole, has_fraction) = value.truncate(bits.precision.into());
        let is_below_zero = value.negative && has_fraction && !signed;
        let clipped = whole.clip(bits.precision, signed).or(is_below_zero.then_some(Exception::TooLow));
        let exception = match special(value) {
            Some(Exception::NaN) if self.is_cast => {
                whole = self.cast_of_nan(bits.precision, signed);
                Some(Exception::Truncation)
            }
            special @ Some(_) if !self.is_cast => special,
            _ => clipped.or(has_fraction.then_some(Exception::Truncation)),
        };
        whole.encode(dst, bits);
        exception
    }

    /// What C's cast gives: on x86-64, the low bits of the most negative integer that the instruction produces.
    fn cast_of_nan(&self, precision: u16, signed: bool) -> BigInteger {
        let narrowest = if self.types[0].size > 8 { 16 } else { 32 };
        let is_lowest = cfg!(target_arch = "x86_64") && precision >= if signed { narrowest } else { 64 };
        BigInteger::shifted(false, is_lowest.into(), usize::from(precision) - 1)
    }

    #[cold]
    fn refusal(&self, exception: Exception, src: &[u8]) -> Error {
        let value = Number::decode(&self.types[0], src).map(|value| value.to_string()).unwrap_or_default();
        let fault = match exception {
            Exception::Precision => "would be rounded in",
            Exception::Truncation => "would lose its fraction in",
            _ => "does not fit in",
        };
        Error::Inexact(format!("the value {value} {fault} {}", describe(&self.types[1])))
    }
}

fn special(value: Real) -> Option<Exception> {
    match value.magnitude {
        Magnitude::Finite { .. } => None,
        Magnitude::Infinite if value.negative => Some(Exception::NegativeInfinity),
        Magnitude::Infinite => Some(Exception::PositiveInfinity),
        Magnitude::NaN(_) => Some(Exception::NaN),
    }
}
