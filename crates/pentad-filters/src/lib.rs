//! The chunk filters of Pentad.
//!
//! A dataset's [`Pipeline`] is completed by [`localise`] when the dataset is created, and run by a
//! [`Codec`]. Each step is a [`Filter`]: one of those built in, or one given to [`register`].

#![warn(missing_docs)]

mod buffer;
mod builtin;
mod codec;
mod coders;
mod error;
mod filter;
mod kernels;
mod localise;
mod registry;

#[cfg(any(unix, windows))]
pub mod foreign;
pub mod spec;

pub use buffer::Buffer;
pub use codec::{Codec, Scratch};
pub use error::{Error, Failure, Result};
pub use filter::{ChunkShape, Filter, Output, Step};
pub use localise::localise;
pub use pentad_format::pipeline::{FilterSpec, Parameters, Pipeline, id};
pub use registry::{built_in, known_name, lookup, on_missing, register, registered, unregister};
