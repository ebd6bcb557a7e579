use std::{
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use crate::{Driver, Error, Lock, Locked, Locking, Options, Result};

/// What a commit needs to know of the file's format.
#[derive(Clone, Copy, Debug)]
pub struct Commit<'a> {
    /// The end of allocation: no byte from here on belongs to the new state.
    pub end: u64,
    /// The superblock's offset, and an image of it that other libraries refuse to open.
    pub fence: (u64, &'a [u8]),
    /// Whether the new state must survive a power cut.
    pub durable: bool,
}

/// A file's bytes, changed in atomic commits.
pub struct Store {
    driver: Box<dyn Driver>,
    writable: bool,
    locked: bool,
    len: AtomicU64,
    epoch: AtomicU64,
}

#[allow(clippy::len_without_is_empty)]
impl Store {
    /// Locks an existing file.
    pub fn open(driver: Box<dyn Driver>, options: &Options) -> Result<Self> {
        let lock = if options.writable { Lock::Exclusive } else { Lock::Shared };
        let locked = options.locking != Locking::Off
            && match driver.lock(lock)? {
                Locked::Busy => return Err(Error::InUse { writing: options.writable }),
                Locked::Unsupported if options.locking == Locking::Required => return Err(Error::NoLocks),
                outcome => outcome != Locked::Unsupported,
            };
        let len = driver.len()?.into();
        Ok(Self { driver, writable: options.writable, locked, len, epoch: 1.into() })
    }

    /// Locks a file, then empties it.
    pub fn create(driver: Box<dyn Driver>, options: &Options) -> Result<Self> {
        let store = Self::open(driver, &Options { writable: true, ..options.clone() })?;
        if store.len.swap(0, Relaxed) > 0 {
            store.driver.set_len(0)?;
        }
        Ok(store)
    }

    /// The driver underneath.
    pub fn driver(&self) -> &dyn Driver {
        &*self.driver
    }

    /// Whether a lock keeps other writers out.
    pub fn is_locked(&self) -> bool {
        self.locked
    }

    /// The file's length.
    pub fn len(&self) -> u64 {
        self.len.load(Relaxed)
    }

    /// Says, after opening, that the bytes from `end` on belong to no state.
    pub fn set_committed_end(&self, _end: u64) {}

    /// Reads the current state, uncommitted writes included. Bytes that were never written are zero.
    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let stored = self.len().saturating_sub(offset).min(buffer.len() as u64);
        let (stored, beyond) = buffer.split_at_mut(stored as usize);
        beyond.fill(0);
        if !stored.is_empty() {
            self.driver.read(offset, stored)?;
        }
        Ok(())
    }

    /// Reads several ranges.
    pub fn read_batch(&self, ranges: &mut [(u64, &mut [u8])]) -> Result<()> {
        ranges.iter_mut().try_for_each(|(offset, buffer)| self.read(*offset, buffer))
    }

    /// Writes `data` as part of the next commit.
    pub fn write(&self, offset: u64, data: &[u8]) -> Result<()> {
        if !self.writable {
            return Err(Error::ReadOnly);
        }
        self.driver.write(offset, data)?;
        self.len.fetch_max(offset + data.len() as u64, Relaxed);
        Ok(())
    }

    /// Writes several ranges that do not overlap.
    pub fn write_batch(&self, ranges: &[(u64, &[u8])]) -> Result<()> {
        ranges.iter().try_for_each(|(offset, data)| self.write(*offset, data))
    }

    /// Writes a dataset's elements, which [`Options::in_place`] exempts from the commit's atomicity.
    pub fn write_raw(&self, ranges: &[(u64, &[u8])]) -> Result<()> {
        self.write_batch(ranges)
    }

    /// Says that no kept state reaches `range`. From now on it reads as zeros until it is written.
    pub fn declare_fresh(&self, range: Range<u64>) -> Result<()> {
        let stale = range.end.min(self.len()).saturating_sub(range.start);
        if stale > 0 {
            self.write(range.start, &vec![0; stale as usize])?;
        }
        Ok(())
    }

    /// Hints that `range` holds only repeats of `pattern`, or zeros if that is empty.
    pub fn declare_blank(&self, _range: Range<u64>, _pattern: &[u8]) {}

    /// Makes the writes so far the file's state.
    pub fn commit(&self, commit: &Commit) -> Result<()> {
        if !self.writable {
            return Err(Error::ReadOnly);
        }
        if self.len.swap(commit.end, Relaxed) != commit.end {
            self.driver.set_len(commit.end)?;
        }
        self.epoch.fetch_add(1, Relaxed);
        Ok(if commit.durable { self.driver.sync() } else { self.driver.flush() }?)
    }

    /// Commits, if given a commit, and lets go of the file. Otherwise uncommitted writes are discarded.
    pub fn close(&self, commit: Option<&Commit>) -> Result<()> {
        commit.map_or(Ok(()), |commit| self.commit(commit))?;
        if self.locked {
            self.driver.unlock()?;
        }
        Ok(self.driver.close()?)
    }

    /// The number of the state that is being written.
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    /// Space freed in epoch `e` may be reused once this exceeds `e`.
    pub fn oldest_kept_epoch(&self) -> u64 {
        self.epoch()
    }
}
