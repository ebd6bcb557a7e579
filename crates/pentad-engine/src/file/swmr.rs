//! libhdf5's protocol for a single writer and multiple readers (SWMR).
//!
//! The writer marks the superblock and gives up its lock. It never reuses space, and writes what is pointed to before
//! the pointer. A reader reads again whatever fails its checksum, and sees changes when it refreshes.

use std::sync::atomic::Ordering::Relaxed;

use pentad_format::superblock::{OPEN_FOR_SWMR, OPEN_FOR_WRITING, Superblock};

use super::commit::Occasion;
use super::{Core, File};
use crate::tiers::Front;
use crate::{Access, Error, ErrorKind, Object, Result};

const SWMR_STATUS: u8 = OPEN_FOR_WRITING | OPEN_FOR_SWMR;

/// Refuses a file whose superblock says that a writer has it open, unless both follow the protocol.
pub(super) fn check_status(superblock: &Superblock, access: &Access) -> Result<()> {
    let why = match superblock.status & SWMR_STATUS {
        _ if superblock.version < 3 => return Ok(()),
        0 => return Ok(()),
        SWMR_STATUS if access.is_swmr_reader() => return Ok(()),
        SWMR_STATUS => {
            "it is already open for write in SWMR mode: read it in that mode, \
             or if the writer has died, run `pentad recover --force` on it"
        }
        _ if access.is_swmr_reader() => {
            "the file is not already open for SWMR writing; if its writer has died, run `pentad recover` on it"
        }
        _ => "it is already open for write by libhdf5; if that writer has died, run `pentad recover` on it",
    };
    Err(ErrorKind::InUse(why.into()).into())
}

impl File {
    /// Flushes, and lets SWMR readers in until the file closes. Commits are no longer atomic.
    pub fn start_swmr(&self) -> Result<()> {
        self.check_writable()?;
        let mut committed = self.between_transactions("SWMR writing cannot start")?;
        let store = &self.storage.store;
        self.view(|meta| match () {
            () if self.is_swmr() => Err(Error::invalid("the file is already in SWMR writing mode")),
            () if meta.superblock.version < 3 => {
                Err(Error::invalid("SWMR writing needs a file that was created with a lower version bound of 1.10"))
            }
            () if !(store.driver().traits().journal || Front::of(self).is_some()) || self.ranks().is_some() => {
                Err(Error::unsupported("SWMR writing with this driver"))
            }
            () if meta.history.is_some() => Err(Error::unsupported("SWMR writing to a file with named versions")),
            () => Ok(()),
        })?;
        self.commit(&mut committed, Occasion::Flush)?;
        store.start_swmr().map_err(|error| self.poison(error.into()))?;
        // Its readers look at the file itself.
        Front::of(self).map_or(Ok(()), Front::stand_down).map_err(|error| self.poison(error.into()))?;
        self.is_swmr.store(true, Relaxed);
        self.view(|meta| {
            meta.superblock.status = SWMR_STATUS;
            meta.start_publishing();
            Ok(())
        })?;
        self.commit(&mut committed, Occasion::Flush)?;
        store.unlock().map_err(|error| Error::from(error).in_file(self.name()))
    }
}

impl Core {
    /// Whether the file is open as a SWMR writer or reader.
    #[inline]
    pub fn is_swmr(&self) -> bool {
        self.is_swmr.load(Relaxed)
    }

    /// How often a structure is read before it counts as damaged.
    pub fn read_attempts(&self) -> u32 {
        self.access.attempts(self.is_swmr())
    }

    /// In a SWMR reader, forgets all metadata, so that it is read again. Open datasets keep their shapes.
    pub fn refresh_metadata(&self) -> Result<()> {
        if self.access.is_swmr_reader() { self.view(|meta| meta.refresh()) } else { Ok(()) }
    }
}

impl Object {
    /// In a SWMR reader, shows what the writer has flushed since.
    pub fn refresh(&self) -> Result<()> {
        self.file().refresh_metadata()
    }
}
