//! Selections and type conversion for Pentad: pure computation on memory.
//!
//! A [`Selection`] names elements of an array and yields [`Runs`]. A [`Plan`] pairs a selection in a chunked array
//! with one in memory, chunk by chunk. A [`Conversion`] turns elements of one datatype into another.

#![warn(missing_docs)]
#![deny(unsafe_code)]

mod arena;
mod blocks;
mod convert;
mod error;
mod indirect;
#[allow(unsafe_code)]
mod kernels;
mod memory;
mod native;
mod number;
pub mod pages;
mod plan;
mod printf;
mod runs;
mod selection;

pub use arena::{Arena, Bounded};
pub use blocks::{Blocks, halves, volume};
pub use convert::{
    Context, Conversion, Converter, Converters, Exception, Exceptions, Rules, Strides, Twins, Verdict, describe,
};
pub use error::{Error, Result};
pub use indirect::{Item, Sink, Source};
pub use kernels::{Output, Target, fill};
pub use memory::{Memory, MemoryMut};
pub use native::{NATIVE_LONG_DOUBLE, native, native_with};
pub use number::{BigInteger, Magnitude, Number, Real};
pub use plan::{Pair, Part, Plan};
pub use printf::{FloatFormat, write_integer};
pub use runs::{Run, Runs};
pub use selection::{Hyperslab, Irregular, Points, Region, Selection, SetOp, Slice};
