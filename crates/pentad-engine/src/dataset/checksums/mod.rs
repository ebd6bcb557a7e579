//! Checksums of a dataset's stored bytes. `docs/checksums.md` describes the whole.
//!
//! They go by address, so whatever passes through a [`Backing`](super::backing::Backing) keeps them true.

mod anchor;
mod audit;
mod pieces;
mod scrub;
mod update;

use parking_lot::{Mutex, RwLock};

pub(crate) use self::anchor::Claim;
pub use self::anchor::{ChecksumState, Unverified};
pub(super) use self::anchor::{check_creation, create_header};
pub(super) use self::audit::{Audit, locate};
use self::pieces::Parts;
use crate::index::sums::SumTable;

/// The checksums of an open dataset.
pub(super) struct Sums {
    table: SumTable,
    /// Shared by writes. Taken alone, it shows the bytes and their sums at one moment.
    writing: RwLock<()>,
    /// The units that have been written in part lately.
    rewritten: Mutex<Parts>,
}

impl Sums {
    pub fn new(table: SumTable) -> Self {
        Self { table, writing: RwLock::new(()), rewritten: Mutex::default() }
    }
}
