//! Storage drivers, locks and atomic commits for Pentad.
//!
//! This crate knows no HDF5. A [`Driver`] moves bytes at absolute offsets; a [`Store`] puts caching and atomic
//! commits on top of one. `docs/safety.md` states the promises, and the invariants (I1 to I9) that comments here cite.

pub mod buffer;
pub mod checksum;
mod device;
mod driver;
mod error;
mod fork;
mod hold;
mod journal;
mod options;
mod patches;
mod ranges;
mod snapshot;
pub mod spec;
mod store;
pub mod system;
mod watch;
mod writer;

pub use driver::{Disk, Driver, DriverInfo, Family, Identity, Lock, Locked, Memory, Mode, Multi, Traits};
pub use error::{Error, Result};
pub use journal::{Fence, Recovery, digest};
pub use options::{Locking, Options};
pub use store::Store;
pub use watch::Overwritten;
pub use writer::Commit;

/// The unit of staging. A killed process never tears a write that stays inside one page.
const PAGE: u64 = 4096;

/// Bytes and the offset at which they belong.
type Piece<'a> = (u64, &'a [u8]);

#[inline]
fn extent(offset: u64, bytes: &[u8]) -> std::ops::Range<u64> {
    offset..offset + bytes.len() as u64
}

#[inline]
fn adjacent(first: &Piece, second: &Piece) -> bool {
    extent(first.0, first.1).end == second.0
}
