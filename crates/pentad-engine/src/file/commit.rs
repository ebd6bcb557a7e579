//! Flushing and closing: everything in memory goes to the store, which commits it at once.

use std::sync::Arc;

use pentad_format::superblock::Superblock;
use pentad_format::{Encoder, largest_in};
use pentad_store::{Commit, Fence};

use super::transaction::Underway;
use super::{Core, File, Handle, driver};
use crate::meta::Meta;
use crate::{Error, Result, dataset, history};

/// What the last commit left.
pub(super) struct Committed {
    pub superblock: Superblock,
    pub transaction: Option<Box<Underway>>,
    pub is_closed: bool,
}

impl Committed {
    pub fn new(meta: &Meta) -> Self {
        Self { superblock: meta.superblock.clone(), transaction: None, is_closed: false }
    }
}

pub(super) fn encode(superblock: &Superblock) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(superblock.size());
    superblock.encode(&mut Encoder::new(&mut bytes, superblock.widths));
    bytes
}

/// A superblock whose end of file and root lie so far out that every reader refuses the file.
pub(super) fn fence(superblock: &Superblock) -> Fence {
    let width = superblock.widths.address;
    let end = (largest_in(width) >> u8::from(width >= 8)) - 1;
    let image = encode(&Superblock { end, root: end, root_table: None, ..superblock.clone() });
    // The seal ends with the status flags, which libhdf5 sets as soon as it opens a file for writing.
    Fence { offset: superblock.base, image, seal: if superblock.version < 2 { 24 } else { 12 } }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    Flush,
    Sync,
    /// A close that other handles hold up, and so a flush.
    Leave,
    Close,
}

impl Core {
    /// The caller holds the gate alone.
    pub(super) fn commit(&self, committed: &mut Committed, occasion: Occasion) -> Result<()> {
        if let Some(ranks) = self.ranks() {
            return self.commit_together(ranks, committed, occasion);
        }
        if self.is_numbered() {
            return Err(Error::invalid("a numbered transaction is committed by finishing it").in_file(&self.name));
        }
        self.check_writable()?;
        self.poison.guard(|| self.write_and_commit(committed, occasion)).map_err(|error| self.poison(error))?;
        self.poison.take_setback()
    }

    pub(super) fn finish(&self) -> Result<()> {
        if self.storage.store.is_inherited() {
            return Ok(());
        }
        let mut committed = self.gate.write();
        // No dataset is open, but parked ones hold the file's state, and may be reading ahead.
        dataset::discard_all(self);
        if std::mem::replace(&mut committed.is_closed, true) {
            return Ok(());
        }
        self.remember();
        let is_due = (self.is_writable() && !self.is_numbered()) || self.ranks().is_some();
        let outcome = if is_due { self.commit(&mut committed, Occasion::Close) } else { Ok(()) };
        outcome.and(self.storage.store.close(None).map_err(|error| Error::from(error).in_file(&self.name)))
    }

    pub(super) fn write_and_commit(&self, committed: &mut Committed, occasion: Occasion) -> Result<()> {
        dataset::settle_all(self)?;
        let mut meta = self.meta.lock();
        meta.settle_heaps()?;
        history::keep_early(&mut meta)?;
        if occasion == Occasion::Close && self.is_swmr() {
            meta.superblock.status = 0;
        }
        loop {
            meta.settle_space(occasion == Occasion::Close)?;
            meta.superblock.end = driver::settle(&mut meta)?;
            meta.write_back()?;
            if meta.superblock != committed.superblock {
                self.storage.write(0, &encode(&meta.superblock))?;
                committed.superblock = meta.superblock.clone();
            }
            if !history::keep_late(&mut meta)? {
                break;
            }
        }

        let (store, base) = (&self.storage.store, self.storage.base);
        let commit = Commit { end: base + meta.space.end(), durable: occasion == Occasion::Sync };
        if occasion == Occasion::Close {
            if driver::is_divided(store) {
                store.commit(&commit)?;
                driver::trim(store)?;
            }
            return Ok(store.close(Some(&commit))?);
        }
        store.commit(&commit)?;
        meta.space_committed();
        Ok(())
    }
}

impl File {
    /// Drops this handle, and reports the failure to close the file if it is the last.
    pub(crate) fn release(self) -> Result<()> {
        Arc::into_inner(self.0).map_or(Ok(()), |last| last.core.finish())
    }

    /// Commits every completed change, all or nothing.
    pub fn flush(&self) -> Result<()> {
        self.check_bound().and_then(|()| self.commit_for(Occasion::Flush))
    }

    /// Commits, and waits until the device holds the result.
    pub fn sync(&self) -> Result<()> {
        self.check_bound().and_then(|()| self.commit_for(Occasion::Sync))
    }

    fn commit_for(&self, occasion: Occasion) -> Result<()> {
        if self.is_writable() {
            self.check_may_write()?;
        } else if occasion != Occasion::Leave || self.ranks().is_none() {
            return Ok(());
        }
        self.commit(&mut *self.between_transactions("the file cannot be flushed")?, occasion)?;
        self.take_written_sources()?.iter().try_for_each(|source| source.commit_for(occasion))
    }

    /// Commits, and closes the file if this is its last handle. Dropping does the same, but hides errors.
    pub fn close(self) -> Result<()> {
        match Arc::try_unwrap(self.0) {
            Ok(last) => last.core.finish(),
            Err(shared) if shared.core.storage.store.is_inherited() => Ok(()),
            Err(shared) => Self(shared, self.1).commit_for(Occasion::Leave),
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // A failed commit leaves the last flush intact, and there is no caller to tell.
        let _ = self.core.finish();
    }
}
