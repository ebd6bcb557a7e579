//! The file itself: every rank moves elements through it, and the first rank locks it and commits to it.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use parking_lot::Mutex;
use pentad_format::Address;
use pentad_store::{Commit, Disk, Driver, Fence, Lock, Locked, Locking, Mode, Options, Store, Traits};

use super::replica::{Patches, cut};
use super::traffic::Counters;
use crate::Result;

pub(crate) struct SharedFile {
    driver: Arc<dyn Driver>,
    counters: Arc<Counters>,
    options: Options,
    /// On the first rank, what holds the file's lock.
    keeper: Mutex<Option<Store>>,
    committed_end: AtomicU64,
    /// When a new file was created, until it is on the device.
    unsynced_since: Mutex<Option<Instant>>,
    is_atomic: AtomicBool,
    /// What transfers lock in the atomic mode.
    turnstile: Mutex<Option<Disk>>,
}

/// How many requests `pieces` take.
fn runs(pieces: &[(u64, &[u8])]) -> u64 {
    pieces.chunk_by(|first, second| first.0 + first.1.len() as u64 == second.0).count() as u64
}

impl SharedFile {
    pub fn new(driver: Box<dyn Driver>, counters: Arc<Counters>, options: &Options, is_new: bool) -> Self {
        Self {
            driver: driver.into(),
            counters,
            options: options.clone(),
            keeper: Mutex::default(),
            committed_end: 0.into(),
            unsynced_since: is_new.then(Instant::now).into(),
            is_atomic: false.into(),
            turnstile: Mutex::default(),
        }
    }

    pub fn driver(&self) -> &dyn Driver {
        &*self.driver
    }

    fn alone(&self) -> Box<Alone> {
        Box::new(Alone { driver: self.driver.clone(), counters: self.counters.clone() })
    }

    /// Locks the file for all ranks, and then empties or recovers it.
    pub fn lock(&self, mode: Mode) -> Result<()> {
        let open = if mode.creates() { Store::create } else { Store::open };
        *self.keeper.lock() = Some(open(self.alone(), &self.options)?);
        Ok(())
    }

    pub fn unlock(&self) -> Result<()> {
        self.keeper.lock().take().map_or(Ok(()), |keeper| Ok(keeper.close(None)?))
    }

    /// Reads bytes, which are zeros where no rank has written yet.
    #[inline]
    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        match self.driver.read(offset, buffer) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                let len = self.driver.len()?;
                if len < self.committed_end.load(Relaxed) {
                    return Err(error);
                }
                let (stored, rest) = buffer.split_at_mut(len.saturating_sub(offset).min(buffer.len() as u64) as usize);
                rest.fill(0);
                self.driver.read(offset, stored)
            }
            outcome => outcome,
        }
    }

    /// Writes elements.
    #[inline]
    pub fn write(&self, pieces: &[(u64, &[u8])]) -> Result<()> {
        self.counters.element_writes.fetch_add(runs(pieces), Relaxed);
        Ok(self.driver.write_batch(pieces)?)
    }

    pub fn clear(&self, range: Range<u64>) -> Result<()> {
        let end = range.end.min(self.driver.len()?);
        Ok(if range.start < end { self.driver.clear(range.start..end) } else { Ok(()) }?)
    }

    /// Whether the next commit should wait for the device, as a single process's would.
    pub fn is_sync_due(&self, is_closing: bool) -> bool {
        let is_due = |since: Instant| !is_closing && since.elapsed() >= self.options.sync_interval;
        self.options.sync && self.unsynced_since.lock().is_none_or(is_due)
    }

    /// Takes in that the file is in a committed state that ends at `end`.
    pub fn note_committed(&self, Commit { end, durable }: Commit) {
        self.committed_end.store(end, Relaxed);
        self.unsynced_since.lock().take_if(|_| durable);
    }

    /// Writes the metadata, all or nothing. Other ranks must keep still: the journal lies where they would write next.
    pub fn commit(&self, patches: &mut Patches, fence: Fence, commit: Commit) -> Result<()> {
        let (committed_end, file) = (self.committed_end.load(Relaxed), self.alone());
        cut(patches, committed_end);
        let pieces: Vec<_> = patches.iter().map(|(&offset, bytes)| (offset, &bytes[..])).collect();
        let (live, fresh) = pieces.split_at(pieces.partition_point(|piece| piece.0 < committed_end));
        if file.len()? < commit.end {
            file.set_len(commit.end)?;
        }
        file.write_batch(fresh)?;
        let store =
            Store::open(file, &Options { sync: commit.durable, locking: Locking::Off, ..self.options.clone() })?;
        store.set_fence(fence);
        store.write_batch(live)?;
        Ok(store.close(Some(&commit))?)
    }

    #[inline]
    pub fn is_atomic(&self) -> bool {
        self.is_atomic.load(Relaxed)
    }

    pub fn set_atomic(&self, name: &Path, is_atomic: bool) -> Result<()> {
        let turnstile = (is_atomic && self.options.writable).then(|| Disk::open(name, Mode::ReadWrite)).transpose()?;
        if turnstile.as_ref().is_some_and(Disk::is_range_locked) {
            // The lock on the file would keep every transfer waiting.
            self.unlock()?;
        }
        *self.turnstile.lock() = turnstile;
        self.is_atomic.store(is_atomic, Relaxed);
        Ok(())
    }

    /// Runs a transfer of the dataset whose header is at `address`. In the atomic mode, it holds `lock` on that.
    #[inline]
    pub fn in_turn<T>(&self, address: Address, lock: Lock, transfer: impl FnOnce() -> Result<T>) -> Result<T> {
        let turnstile = self.is_atomic().then(|| self.turnstile.lock());
        let Some(disk) = turnstile.as_ref().and_then(|disk| disk.as_ref()) else { return transfer() };
        disk.lock_byte(address, Some(lock))?;
        let outcome = transfer();
        disk.lock_byte(address, None)?;
        outcome
    }
}

/// The file while the first rank alone uses it, so that it can hold a journal.
struct Alone {
    driver: Arc<dyn Driver>,
    counters: Arc<Counters>,
}

impl Driver for Alone {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.driver.read(offset, buffer)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.write_batch(&[(offset, data)])
    }

    fn write_batch(&self, pieces: &[(u64, &[u8])]) -> io::Result<()> {
        self.counters.metadata_writes.fetch_add(runs(pieces), Relaxed);
        self.driver.write_batch(pieces)
    }

    fn len(&self) -> io::Result<u64> {
        self.driver.len()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.driver.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        self.driver.sync()
    }

    fn lock(&self, lock: Lock) -> io::Result<Locked> {
        self.driver.lock(lock)
    }

    fn unlock(&self) -> io::Result<()> {
        self.driver.unlock()
    }

    fn incarnation(&self) -> Option<u64> {
        self.driver.incarnation()
    }

    fn traits(&self) -> Traits {
        Traits { journal: true, shared: false, ..self.driver.traits() }
    }
}
