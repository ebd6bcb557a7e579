//! What a caller can bring to a conversion.

use std::sync::Arc;

use pentad_format::Datatype;

use super::Strides;
use crate::{Error, Result, Sink, Source};

/// What a conversion may do to a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rules {
    /// Any change of value is an error, except that a float may be rounded to a narrower one.
    #[default]
    Exact,
    /// Numbers are rounded and clipped, NaN becomes the integer zero, and text is cut, between UTF-8 characters.
    /// The same types convert as under `Exact`.
    Lossy,
    /// The values that libhdf5 gives, and only the pairs of types that it converts.
    Libhdf5,
}

/// Why a value does not convert exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exception {
    /// It is above the destination's range, or is no label of an enumeration.
    TooHigh,
    /// It is below the destination's range.
    TooLow,
    /// The integer has more significant bits than the float.
    Precision,
    /// The float has a fraction.
    Truncation,
    /// It is positive infinity.
    PositiveInfinity,
    /// It is negative infinity.
    NegativeInfinity,
    /// It is not a number.
    NaN,
}

/// A handler's answer to an [`Exception`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Write the usual value.
    Unhandled,
    /// The handler has written the value.
    Handled,
    /// End the conversion with an error.
    Abort,
}

/// Decides on values that do not convert exactly under [`Rules::Libhdf5`].
pub trait Exceptions {
    /// Is given one element of each type, and may write the second.
    fn handle(&mut self, exception: Exception, types: [&Datatype; 2], src: &[u8], dst: &mut [u8]) -> Verdict;
}

/// What one run of a conversion needs besides its elements.
#[derive(Default)]
pub struct Context<'a> {
    /// Follows the source's descriptors.
    pub source: Option<&'a mut dyn Source>,
    /// Makes the destination's descriptors.
    pub sink: Option<&'a mut dyn Sink>,
    /// Decides on values that do not convert exactly.
    pub exceptions: Option<&'a mut dyn Exceptions>,
}

impl Context<'_> {
    /// Asks the handler, and returns whether it wrote `dst`.
    pub(super) fn handle(
        &mut self,
        exception: Exception,
        types: [&Datatype; 2],
        src: &[u8],
        dst: &mut [u8],
    ) -> Result<bool> {
        match self.exceptions.as_mut().map(|handler| handler.handle(exception, types, src, dst)) {
            Some(Verdict::Abort) => Err(Error::Aborted),
            verdict => Ok(verdict == Some(Verdict::Handled)),
        }
    }
}

/// A conversion from outside. A plan that holds one is not [thread-safe](super::Conversion::is_thread_safe).
pub trait Converter: Send + Sync {
    /// Whether it reads what the destination held.
    fn needs_background(&self) -> bool;

    /// Converts `count` elements.
    fn run(&self, src: &[u8], dst: &mut [u8], strides: Strides, count: usize, context: &mut Context) -> Result<()>;
}

/// Is asked about each pair of types that differ, outermost first, before the built-in conversions.
pub trait Converters {
    /// The converter for this pair, if there is one.
    fn find(&self, src: &Datatype, dst: &Datatype) -> Result<Option<Arc<dyn Converter>>>;
}
