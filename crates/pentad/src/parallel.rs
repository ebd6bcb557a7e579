//! One file that the ranks of a parallel program share. `docs/mpi.md` has the rules.
//!
//! With the feature `mpi`, the ranks are those of `Mpi`. Here they are threads, which run the same protocol.
//!
//! ```
//! use pentad::parallel::{Communicator, Threads};
//! use pentad::{File, s};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("field.h5");
//! let outcomes = Threads::run(4, |ranks| {
//!     let rank = ranks.rank();
//!     let file = File::with_options().communicator(ranks).create(&path)?;
//!     let field = file.new_dataset::<u32>().shape((1000, 4)).deflate(4).create("field")?;
//!     field.collective().write_slice_raw(&[rank as u32; 1000], s![.., rank])?;
//!     file.close()
//! });
//! outcomes.into_iter().collect::<Result<(), _>>()?;
//! assert_eq!(File::open(&path)?.dataset("field")?.read_slice_raw::<u32>(s![999, ..])?, [0, 1, 2, 3]);
//! # Ok::<(), pentad::Error>(())
//! ```

use std::sync::Arc;

pub use pentad_engine::Traffic;
pub use pentad_mpi::{Communicator, Threads};
#[cfg(feature = "mpi")]
pub use pentad_mpi::{Hints, Mpi, mpi};

use crate::transfer::Way;
use crate::{Dataset, File, FileBuilder, Result};

impl FileBuilder {
    /// Opens the file on all of `ranks` together. They must then all make the same changes, but to elements.
    pub fn communicator(mut self, ranks: impl Communicator) -> Self {
        self.access.ranks = Some(Arc::new(ranks));
        self
    }
}

impl File {
    /// Chooses whether a rank's read sees another's write whole or not at all. All ranks must call this.
    pub fn set_atomic(&self, is_atomic: bool) -> Result<()> {
        self.engine().set_atomic(is_atomic)
    }

    /// Whether ranks share it, and have chosen atomic transfers.
    pub fn is_atomic(&self) -> bool {
        self.engine().is_atomic() == Some(true)
    }

    /// What this rank has sent and written, if ranks share the file.
    pub fn traffic(&self) -> Option<Traffic> {
        self.engine().traffic()
    }
}

impl Dataset {
    /// A handle whose reads and writes all ranks make together, each with its own selection, which may be empty.
    /// Short pieces are aggregated into large writes, and a failure on one rank is returned on all.
    #[must_use]
    pub fn collective(&self) -> Self {
        let mut handle = self.clone();
        handle.is_collective = true;
        handle
    }

    /// Runs one read or write, with the other ranks if the handle is collective.
    #[inline]
    pub(crate) fn transfer<R>(&self, way: Way, transfer: impl FnOnce() -> Result<R>) -> Result<R> {
        match way {
            _ if !self.is_collective => transfer(),
            Way::Read => self.inner.read_collectively(transfer),
            Way::Write => self.inner.write_collectively(transfer),
        }
    }
}
