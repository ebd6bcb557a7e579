//! The journal's life: where it is put, when it moves, and when it goes.

use std::hash::{BuildHasher, RandomState};
use std::io;

use super::Writer;
use crate::journal::{Header, Log};

/// The least and the most room that is left between the data and the journal, for the file to grow into.
const GAP: (u64, u64) = (64 << 10, 1 << 30);

impl Writer {
    pub(super) fn sync(&mut self) -> io::Result<()> {
        // The system may have dropped the pages that it failed to write, so a second try would prove nothing.
        if self.sync_failed {
            return Err(io::Error::other("an earlier attempt to sync the file failed"));
        }
        self.device.driver.sync().inspect_err(|_| self.sync_failed = true)?;
        self.journal_may_return = false;
        Ok(())
    }

    /// Where a journal should start, now that the data reaches `end`. Each move costs a sync, so the gap grows.
    fn journal_floor(&self, end: u64) -> u64 {
        end.saturating_add(end.saturating_sub(self.first_end).saturating_mul(4).clamp(GAP.0, GAP.1))
    }

    /// The journal, ready for a record. The caller puts it back.
    pub(super) fn take_log(&mut self, closing: bool) -> io::Result<Box<Log>> {
        if self.sync_point.is_some() {
            self.retire_spent_log()?;
        }
        let mut log = self.log.take().unwrap_or_else(|| {
            let end = self.data_end.max(self.device.len());
            let header =
                Header { salt: RandomState::new().hash_one(end), fence: self.fence.clone(), ..Header::default() };
            let brief = closing && self.device.traits.alignment <= 1;
            Box::new(Log::new(if closing { end } else { self.journal_floor(end) }, brief, header))
        });
        if log.spent {
            log.rewind();
        }
        if log.used == 0 && self.sync_point.is_some() && !log.header.guards_sync_point {
            log.header.guards_sync_point = true;
            log.header.incarnation = self.device.driver.incarnation().unwrap_or(0);
        }
        Ok(log)
    }

    /// Voids a journal that is no longer needed, before anything that it vouches for changes (I5).
    pub(super) fn retire_spent_log(&mut self) -> io::Result<()> {
        if let Some(log) = self.log.as_mut().filter(|log| log.spent) {
            log.retire(&self.device)?;
            self.journal_may_return = true;
            self.bury_journal()?;
        }
        Ok(())
    }

    /// Makes sure that a power cut cannot bring back a journal that was voided or cut off (I6).
    fn bury_journal(&mut self) -> io::Result<()> {
        if self.journal_may_return && self.sync_point.is_some() { self.sync() } else { Ok(()) }
    }

    /// Prepares for a change, with no entry, to bytes that an earlier journal may vouch for.
    pub(super) fn allow_unlogged_change(&mut self) -> io::Result<()> {
        self.retire_spent_log()?;
        self.bury_journal()
    }

    /// Lets the data reach `end`.
    pub(super) fn make_room(&mut self, end: u64) -> io::Result<()> {
        if self.has_debris {
            self.cut(self.data_end)?;
        }
        if let Some(mut log) = self.log.take_if(|log| log.start < end && log.is_active()) {
            let (device, old) = (self.device.clone(), log.start..log.start + log.room);
            let floor = self.journal_floor(end);
            let moved = log.relocate(&device, floor, || if self.sync_point.is_some() { self.sync() } else { Ok(()) });
            self.log = Some(log);
            moved?;
            self.zeros.remove(old.clone());
            self.stale.insert(old);
        } else if self.log.as_ref().is_some_and(|log| log.start < end) {
            self.drop_log(self.data_end)?;
        }
        self.data_end = self.data_end.max(end);
        Ok(())
    }

    /// Cuts the file at `end` while the writer goes on. A journal that goes with it must not be active.
    pub(super) fn drop_log(&mut self, end: u64) -> io::Result<()> {
        if self.sync_point.is_some() {
            // Data will be written where it lay, and half a journal is worse than none.
            self.retire_spent_log()?;
        }
        self.cut(end)
    }

    /// Cuts off whatever lies past `end`.
    pub(super) fn cut(&mut self, end: u64) -> io::Result<()> {
        self.device.settle();
        self.device.set_len(end)?;
        (self.log, self.has_debris, self.data_end) = (None, false, end);
        self.stale.remove(end..u64::MAX);
        self.blank.remove(end..u64::MAX);
        self.zeros.insert(end..u64::MAX);
        Ok(())
    }
}
