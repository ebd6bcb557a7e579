//! Ends an epoch, by commit or by rollback.

use std::io;
use std::ops::Range;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::overwrite::{Ending, LONGEST_ENTRY};
use super::{FIRST_RELIEF, Protocol, SyncPoint, Writer};
use crate::journal::{Journal, digest};
use crate::ranges::split;
use crate::snapshot::Pin;
use crate::{Error, Result};

/// A commit becomes a sync point once the journal, or the data that it would have to checksum, is this long.
const LONGEST_UNSYNCED: u64 = 32 << 20;

/// What a commit needs to know.
#[derive(Clone, Copy, Debug)]
pub struct Commit {
    /// The end of allocation: no byte from here on belongs to the new state.
    pub end: u64,
    /// Whether the new state must survive a power cut.
    pub durable: bool,
}

impl Writer {
    pub fn commit(&mut self, commit: Commit, closing: bool) -> io::Result<()> {
        let end = commit.end;
        self.device.settle();
        if end < self.committed_end {
            self.tell_watch(&(end..self.committed_end))?;
        }
        self.revive(end)?;
        self.staging.discard(&(end..u64::MAX));
        let changed =
            self.touched || !self.staging.is_empty() || end != self.committed_end || self.stale.overlaps(0..end);
        let durable = commit.durable || ((changed || self.unsynced) && self.is_sync_due(end, closing));
        if changed {
            if self.device.traits.shared {
                self.device.refresh()?;
            }
            self.make_room(end)?;
            self.clear_stale(end)?;
            let checks = if self.sync_point.is_some() && !durable { self.digest_fresh(end)? } else { Vec::new() };
            self.drain(Some(Ending { end, durable, closing, checks }))?;
        }
        self.device.driver.flush()?;
        self.device.driver.commit(end)?;

        // From here on the commit stands.
        (self.committed_end, self.unsynced) = (end, self.unsynced || changed);
        self.end_epoch();
        if let Some(log) = self.log.as_mut().filter(|log| changed && log.is_active()) {
            log.commits += 1;
            log.spent = self.sync_point.is_none();
        }
        if durable {
            self.sync()?;
        }
        if durable || (self.sync_point.is_some() && !self.unsynced) {
            self.mark_sync_point();
        } else if self.sync_point.is_none() {
            self.logged.clear();
        }
        if closing { Ok(()) } else { self.trim() }
    }

    fn is_sync_due(&self, end: u64, closing: bool) -> bool {
        if !self.options.sync || self.protocol != Protocol::Journalled {
            return false;
        }
        if closing {
            // The journal is about to go, so what it protects must be safe without it.
            return self.sync_point.is_some();
        }
        let is_long = || {
            let fresh = self.fresh.parts(0..end).map(|part| part.end - part.start).sum::<u64>();
            fresh.max(self.log.as_ref().filter(|log| log.is_active()).map_or(0, |log| log.used)) > LONGEST_UNSYNCED
        };
        self.last_sync.elapsed() >= self.options.sync_interval || (self.sync_point.is_some() && is_long())
    }

    /// Takes the committed state for one that is on the device.
    pub(super) fn mark_sync_point(&mut self) {
        if std::mem::take(&mut self.unsynced) {
            self.last_sync = Instant::now();
        }
        self.log.iter_mut().for_each(|log| log.spent = log.used > 0);
        if self.options.sync && self.protocol == Protocol::Journalled {
            self.sync_point = Some(SyncPoint { epoch: self.epoch, end: self.committed_end });
            self.logged.restart_at(self.committed_end);
        } else {
            self.logged.clear();
        }
    }

    fn clear_stale(&mut self, end: u64) -> io::Result<()> {
        if self.stale.overlaps(0..end) {
            self.staging.pages().flat_map(|page| page.dirty()).for_each(|dirty| self.stale.remove(dirty));
            for part in self.stale.parts(0..end) {
                self.device.clear(part.clone())?;
                self.zeros.insert(part);
            }
            self.stale.remove(0..end);
        }
        Ok(())
    }

    /// Checksums what has no entry, by which recovery tells whether the device kept all of the commit (I4).
    fn digest_fresh(&self, end: u64) -> io::Result<Vec<(Range<u64>, u64)>> {
        let mut bytes = Vec::new();
        let checks = self.fresh.parts(0..end).flat_map(|part| split(part, LONGEST_ENTRY)).map(|part| {
            bytes.resize((part.end - part.start) as usize, 0);
            self.read(part.start, &mut bytes).map(|()| (part, digest(&bytes)))
        });
        checks.collect()
    }

    fn end_epoch(&mut self) {
        self.epoch += 1;
        (self.touched, self.exposed, self.in_transaction, self.savepoint) = (false, false, false, None);
        self.pins.retain(|pin| pin.strong_count() > 0);
        self.staging.shrink();
        self.relief_at = FIRST_RELIEF.min(self.options.staging_size);
    }

    /// The end of the bytes that the committed state or a snapshot reaches.
    fn kept_end(&self) -> u64 {
        self.pins.iter().filter_map(Weak::upgrade).map(|pin| pin.end).fold(self.committed_end, u64::max)
    }

    /// Cuts off the data past the committed end, or keeps it as dead while anything needs it.
    fn trim(&mut self) -> io::Result<()> {
        let is_needed = self.log.as_ref().is_some_and(|log| log.is_active()) || self.device.traits.shared;
        if self.data_end > self.kept_end() && !is_needed {
            self.drop_log(self.kept_end())?;
        }
        self.dead = if self.device.traits.shared { 0..0 } else { self.committed_end..self.data_end };
        self.fresh.restart_at(self.committed_end.max(self.dead.end));
        Ok(())
    }

    /// Puts the file back as the last commit left it, with no journal.
    pub(super) fn undo_uncommitted(&mut self) -> Result<()> {
        self.device.settle();
        self.staging.discard(&(0..u64::MAX));
        if self.device.traits.atomic {
            self.device.driver.rollback();
            self.device.refresh()?;
        } else if let Some(pin) = self.savepoint.as_ref().filter(|_| self.exposed) {
            pin.restore(&self.device)?;
        }
        let mut log = self.log.as_mut();
        // After a failure, the journal may hold records that the writer never finished.
        let is_clean = !self.touched && self.failure.is_none();
        if let Some(log) = log.take_if(|_| !is_clean) {
            let (kept, guarding) = (log.commits as usize, self.sync_point.is_some());
            log.spent = log.used > 0 && log.spent;
            if self.exposed {
                let journal = Journal::find(&self.device)?.filter(|_| !log.spent);
                let (device, failed) = (self.device.clone(), std::cell::RefCell::new(&mut *self));
                let sync = || if guarding { failed.borrow_mut().sync() } else { device.driver.flush() };
                journal.map_or(Ok(()), |journal| journal.undo(&device, kept, &sync))?;
            }
            (self.hidden, self.exposed) = (None, false);
            if guarding {
                self.sync()?;
            }
            self.log.iter_mut().for_each(|log| (log.spent, log.used) = (true, log.used.max(1)));
            self.unsynced &= !guarding;
            self.drop_log(self.data_end)?;
        }
        if self.sync_point.is_some() && !self.unsynced {
            self.mark_sync_point();
        } else if self.sync_point.is_none() {
            self.logged.clear();
        }
        self.stale.remove(0..self.committed_end);
        self.blank.clear();
        (self.touched, self.exposed) = (false, false);
        Ok(self.trim()?)
    }

    /// Promises that [`Writer::rollback`] will work until the next commit.
    pub fn savepoint(&mut self) -> Result<()> {
        if self.protocol != Protocol::Journalled {
            self.savepoint = Some(self.pin()?);
        }
        self.in_transaction = true;
        Ok(())
    }

    pub fn rollback(&mut self) -> Result<()> {
        if self.closed {
            return Err(Error::Closed);
        }
        if self.exposed && self.protocol != Protocol::Journalled && self.savepoint.is_none() {
            return Err(Error::Unsupported("this driver cannot roll back outside a transaction"));
        }
        self.undo_uncommitted().inspect_err(|error| self.failure = Some(error.to_string()))?;
        self.end_epoch();
        self.failure = None;
        Ok(())
    }

    /// Keeps the committed state readable for as long as the result lives.
    pub fn pin(&mut self) -> Result<Arc<Pin>> {
        self.check_usable()?;
        if self.options.swmr || self.device.traits.shared {
            return Err(Error::Unsupported("a file that other processes share has no transactions or snapshots"));
        }
        if let Some(pin) = &self.savepoint {
            return Ok(pin.clone());
        }
        let pin = Arc::new(Pin::new(self.epoch, self.committed_end));
        if self.exposed {
            let journal =
                self.log.as_ref().map(|log| Journal::find(&self.device).map(|found| found.zip(Some(log.commits))));
            let (journal, kept) =
                journal.transpose()?.flatten().ok_or(Error::Unsupported("the file must be flushed first"))?;
            let patches = journal.patches(kept as usize);
            let read =
                |offset, buffer: &mut [u8]| patches.apply(offset, buffer, &|at, part| self.device.read(at, part));
            patches.ranges().try_for_each(|range| pin.save(range, &read))?;
        }
        self.pins.push(Arc::downgrade(&pin));
        Ok(pin)
    }

    /// Leaves the journal behind for good, and writes at once from now on.
    pub fn start_swmr(&mut self) -> Result<()> {
        if self.touched || !self.staging.is_empty() || self.in_transaction {
            return Err(Error::Unsupported("the file must be flushed before SWMR writing starts"));
        }
        self.attempt(|writer| {
            let durable = writer.sync_point.is_some() && writer.unsynced;
            writer.commit(Commit { end: writer.committed_end, durable }, false)?;
            writer.drop_log(writer.data_end)?;
            (writer.protocol, writer.sync_point, writer.options.swmr) = (Protocol::Immediate, None, true);
            Ok(())
        })
    }

    pub fn close(&mut self, commit: Option<Commit>) -> Result<()> {
        if self.closed {
            return Ok(());
        }
        let outcome = self.finish(commit);
        self.closed = true;
        self.staging = Default::default();
        outcome
    }

    fn finish(&mut self, commit: Option<Commit>) -> Result<()> {
        match commit {
            Some(commit) => self.attempt(|writer| writer.commit(commit, true))?,
            // An open that fails changes nothing.
            None if !self.touched && self.log.is_none() => return Ok(()),
            None => {
                self.undo_uncommitted()?;
                self.commit(Commit { end: self.committed_end, durable: false }, true)?;
            }
        }
        if !self.device.traits.shared && self.device.len() > self.kept_end() {
            self.cut(self.kept_end())?;
        }
        Ok(())
    }
}
