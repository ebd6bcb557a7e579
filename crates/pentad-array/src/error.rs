//! Why a selection or a conversion failed.

use std::borrow::Cow;

/// The result of an operation on selections or elements.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to select or convert.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A selection is malformed, or does not suit the operation.
    #[error("{0}")]
    Selection(Cow<'static, str>),
    /// A selection and its array differ in their number of axes.
    #[error("the selection has {selection} axes but the array has {array}")]
    Rank {
        /// The selection's rank.
        selection: usize,
        /// The array's rank.
        array: usize,
    },
    /// A selection reaches outside its array.
    #[error("the selection reaches index {index} on axis {axis}, whose size is {size}")]
    OutOfBounds {
        /// The axis at fault.
        axis: usize,
        /// The highest index selected on it.
        index: u64,
        /// Its size.
        size: u64,
    },
    /// The two sides of a transfer differ in their number of elements.
    #[error("{file} elements are selected in the file but {memory} in memory")]
    Count {
        /// The elements in the file.
        file: u64,
        /// The elements in memory.
        memory: u64,
    },
    /// A buffer is too short for the elements that it should hold.
    #[error("the buffer has {actual} bytes but needs {needed}")]
    Buffer {
        /// The bytes needed.
        needed: u64,
        /// The bytes given.
        actual: usize,
    },
    /// No element of the one type can become an element of the other.
    #[error("{0}")]
    Inconvertible(String),
    /// Under [`Rules::Exact`](crate::Rules::Exact), a value would change.
    #[error("{0}")]
    Inexact(String),
    /// An exception handler ended the conversion.
    #[error("the conversion was ended by its exception handler")]
    Aborted,
    /// Variable-length data or a reference cannot be loaded or stored.
    #[error("{0}")]
    Indirect(Cow<'static, str>),
    /// A serialised selection is damaged, or a selection cannot be serialised.
    #[error(transparent)]
    Format(#[from] pentad_format::Error),
    /// The error of a [`Source`](crate::Source), [`Sink`](crate::Sink) or [`Converter`](crate::Converter), which
    /// its owner can downcast.
    #[error(transparent)]
    External(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Carries another layer's error through a conversion.
    pub fn external(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::External(error.into())
    }

    #[cold]
    pub(crate) fn selection(why: impl Into<Cow<'static, str>>) -> Self {
        Self::Selection(why.into())
    }
}
