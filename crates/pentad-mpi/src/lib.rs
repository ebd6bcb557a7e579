//! The communicators on which ranks share a file. What the ranks say to each other is in the engine.
//!
//! `Mpi`, under the feature `mpi`, is the only part of Pentad that needs MPI to build.

#![warn(missing_docs)]

#[cfg(feature = "mpi")]
mod library;
mod threads;

#[cfg(feature = "mpi")]
pub use library::{Hints, Mpi, at_finalize, check};
#[cfg(feature = "mpi")]
pub use mpi::{self, ffi};
pub use pentad_engine::Communicator;
pub use threads::Threads;
