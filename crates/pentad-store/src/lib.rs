//! Storage drivers, locks and atomic commits for Pentad.
//!
//! This crate knows no HDF5. A [`Driver`] moves bytes at absolute offsets; a [`Store`] puts caching and atomic
//! commits on top of one.

mod driver;
mod error;
mod options;
pub mod spec;
mod store;

pub use driver::{Disk, Driver, DriverInfo, Identity, Lock, Locked, Memory, Mode, Traits};
pub use error::{Error, Result};
pub use options::{Locking, Options};
pub use store::{Commit, Store};
