//! How a file is created, and how it is opened.

use std::sync::Arc;

use pentad_format::file_space::FileSpace;
use pentad_format::superblock::BTreeK;
use pentad_format::{Bounds, Widths};

use crate::driver::DriverSpec;
use crate::{Alignment, BurstBuffer, Communicator, GroupSpec, SharedIndexSpec};

/// The choices that last while a file is open.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// Which structure versions may be written.
    pub bounds: Bounds,
    /// Where larger allocations start.
    pub alignment: Alignment,
    /// The least space that is set aside for metadata at a time, so that it lies together.
    pub metadata_block: u64,
    /// The bytes in each dataset's chunk cache. By default all share the process's budget.
    pub chunk_cache: Option<usize>,
    /// Where the bytes live.
    pub driver: DriverSpec,
    /// Where commits land before they reach the file.
    pub buffer: BurstBuffer,
    /// The ranks that open the file together, if several do.
    pub ranks: Option<Arc<dyn Communicator>>,
    /// The bytes of a paged file that are kept in memory, in whole pages. Zero leaves the choice to Pentad.
    pub page_buffer: usize,
    /// How often a SWMR reader reads a structure before it counts as damaged, if not 100 times.
    pub read_attempts: Option<u32>,
    /// Writing, locking and syncing.
    pub store: pentad_store::Options,
}

impl Access {
    /// The defaults, for reading and writing.
    pub fn writable() -> Self {
        let mut access = Self::default();
        access.store.writable = true;
        access
    }

    #[inline]
    pub(crate) fn is_swmr_reader(&self) -> bool {
        self.store.swmr && !self.store.writable
    }

    pub(crate) fn is_swmr_writer(&self) -> bool {
        self.store.swmr && self.store.writable
    }

    pub(crate) fn attempts(&self, is_swmr: bool) -> u32 {
        if is_swmr { self.read_attempts.unwrap_or(100) } else { 1 }
    }
}

/// The choices that a file keeps for life.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Creation {
    /// The bytes before the superblock that are left to the user: none, or a power of two from 512.
    pub user_block: u64,
    /// The widths of addresses and lengths: 2, 4, 8 or 16 bytes.
    pub widths: Widths,
    /// The node sizes of version 1 B-trees.
    pub btree_k: BTreeK,
    /// How space is handed out, and whether libhdf5 is told what is free.
    pub file_space: FileSpace,
    /// What the root group is created with.
    pub root: GroupSpec,
    /// Which messages are stored once, however many objects have them.
    pub shared_indexes: Vec<SharedIndexSpec>,
}

/// What creating a file does when one of that name exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    /// Give up its content.
    Truncate,
    /// Fail.
    Fail,
}
