//! Bytes that hold nothing: space that is used again, and elements that were never written.

use std::io;
use std::ops::Range;

use super::{DIRECT, Protocol, Writer};

impl Writer {
    /// Overwrites `range` with zeros, as any other write would.
    fn write_zeros(&mut self, range: Range<u64>) -> io::Result<()> {
        static ZEROS: [u8; DIRECT as usize / 2] = [0; _];
        for part in crate::ranges::split(range, ZEROS.len() as u64) {
            let direct = self.write(&[(part.start, &ZEROS[..(part.end - part.start) as usize])], false)?;
            self.device.write_batch(&direct)?;
        }
        Ok(())
    }

    /// Clears the dead bytes below `end`, which are in use again.
    pub(super) fn revive(&mut self, end: u64) -> io::Result<()> {
        if self.dead.start < self.dead.end.min(end) {
            // While they still read as zeros.
            self.tell_watch(&(self.dead.start..self.dead.end.min(end)))?;
        }
        let dead = std::mem::take(&mut self.dead);
        let outcome = self.write_zeros(dead.start..dead.end.min(end));
        self.dead = dead.start.max(end).min(dead.end)..dead.end;
        outcome
    }

    pub fn declare_fresh(&mut self, range: Range<u64>) -> io::Result<()> {
        self.tell_watch(&range)?;
        self.revive(range.end)?;
        self.staging.discard(&range);
        if self.protocol == Protocol::Immediate {
            self.device.clear(range.clone())?;
            self.fresh.insert(range);
            return Ok(());
        }
        // A short range is cheaper to journal than to wait for the device over (I6).
        let is_cheaper = self.journal_may_return && self.sync_point.is_some() && range.end - range.start < 1 << 20;
        let stays_live = is_cheaper || self.watch.is_some();
        for part in self.fresh.gaps(range.clone()) {
            // The journal vouches for what it has an image of, so such bytes change only with an entry (I5).
            for free in if stays_live { Vec::new() } else { self.logged.gaps(part) } {
                self.allow_unlogged_change()?;
                self.logged.insert(free.clone());
                self.fresh.insert(free);
            }
        }
        for live in self.fresh.gaps(range.clone()) {
            self.write_zeros(live)?;
        }
        for part in self.fresh.parts(range.start..range.end.min(self.data_end)) {
            self.zeros.gaps(part).into_iter().for_each(|written| self.stale.insert(written));
        }
        self.blank.remove(range);
        Ok(())
    }

    pub fn declare_blank(&mut self, range: Range<u64>) -> io::Result<()> {
        if self.protocol == Protocol::Journalled {
            // Writing the fill value out later would take the range for written.
            self.write_out_fresh(&range)?;
            self.blank.insert(range);
            self.forget_blank(0..0);
        }
        Ok(())
    }
}
