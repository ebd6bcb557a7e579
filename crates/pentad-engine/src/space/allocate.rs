//! Handing space out and taking it back.

use std::ops::Range;

use pentad_format::Address;
use pentad_format::file_space::{Strategy, Usage};
use pentad_store::Driver;

use super::{Alignment, Kind, Space};
use crate::meta::Meta;
use crate::{Error, Result};

/// The most that a file grows by so that a large hole stays whole.
const MAX_SPARED: u64 = 64 << 10;

/// A flush leaves less than this free at the end of the file, where the next allocation finds it.
const FLUSH_SLACK: u64 = 64 << 10;

/// A block of this size or more is worth keeping a hole for.
const LARGE: u64 = 32 << 10;

impl Space {
    #[inline]
    fn fills_holes(&self) -> bool {
        self.reuses && self.info.settings.strategy.tracks_free_space()
    }

    #[inline]
    fn find_room(&mut self, kind: Kind, len: u64) -> Option<Address> {
        let (index, usage) = (self.region_for(kind), kind.usage());
        let reuses = self.fills_holes();
        if let Some(page) = self.info.settings.page() {
            return self.regions[index].take_paged(usage, len, page, reuses);
        }
        if self.alignment.multiple > 1 && len >= self.alignment.threshold && kind != Kind::Superblock {
            return self.find_aligned(index, len, reuses);
        }
        if reuses
            && self.regions[index].has_hole(len)
            && let Some(address) = self.take_hole(index, usage, len)
        {
            return Some(address);
        }
        self.trim(index, 0);
        if reuses && self.quarantine.total() >= LARGE {
            self.leave_slack(index);
        }
        match self.info.settings.strategy {
            Strategy::Append => self.regions[index].append(len),
            _ => self.regions[index].append_grouped(usage, len),
        }
    }

    /// Something as large as what was just deleted is likely to follow. It fits the hole that
    /// its predecessor left only if its header and the like go elsewhere.
    #[inline(never)]
    fn take_hole(&mut self, index: usize, usage: Usage, len: u64) -> Option<Address> {
        let hole = self.regions[index].holes(len).next()?;
        let (size, spared) = (hole.end - hole.start, self.spared + len);
        let is_incidental = usage == Usage::Metadata || len < LARGE / 16;
        if is_incidental && spared < MAX_SPARED.min(size / 8) && size / 4 <= self.quarantine.total() {
            self.spared = spared;
            return None;
        }
        // What is left over then joins the neighbour that is about to become free.
        let is_late = len >= LARGE.max(size / 2) && self.quarantine.ending_at(hole.start).is_some();
        Some(self.regions[index].take(if is_late { hole.end - len } else { hole.start }, len))
    }

    /// Where a large block at the end has just been deleted, leaves room for a later successor to be a little larger.
    /// Otherwise that would lie after both of its predecessors.
    #[inline(never)]
    fn leave_slack(&mut self, index: usize) {
        let region = &mut self.regions[index];
        if let Some(len) = self.quarantine.ending_at(region.end).filter(|&len| len >= LARGE) {
            region.append_aligned(0, |end| end.checked_add(len / 6));
        }
    }

    #[inline(never)]
    fn find_aligned(&mut self, index: usize, len: u64, reuses: bool) -> Option<Address> {
        let (Alignment { multiple, .. }, base) = (self.alignment, self.base);
        let align = |address: Address| Some((address + base).checked_next_multiple_of(multiple)? - base);
        let region = &mut self.regions[index];
        let holes = region.holes(len).take(16).chain(region.holes(len.saturating_add(multiple - 1)).take(1));
        let fit = |hole: Range<Address>| align(hole.start).filter(|&address| address <= hole.end - len);
        let found = holes.filter(|_| reuses).find_map(fit);
        if let Some(address) = found {
            return Some(region.take(address, len));
        }
        self.trim(index, 0);
        self.regions[index].append_aligned(len, align)
    }

    #[inline]
    pub(super) fn trim(&mut self, index: usize, len: u64) {
        self.regions[index].trim(len);
        self.committed_ends[index] = self.committed_ends[index].min(self.regions[index].end);
    }

    /// Whatever is allocated now may be reached by a kept state.
    fn enter_epoch(&mut self, epoch: u64) {
        self.epoch = epoch;
        self.recent = super::Ranges::default();
        for (end, region) in self.committed_ends.iter_mut().zip(&mut self.regions) {
            (*end, region.untouched) = (region.end, region.untouched.max(region.end));
        }
    }

    /// Makes free what was freed before `epoch`.
    pub(super) fn release(&mut self, epoch: u64) {
        while let Some((usage, range)) = self.quarantine.release(epoch) {
            let index = self.region_at(range.start);
            self.regions[index].put_back(usage, range);
        }
    }

    /// Whether `range` is allocated, as far as can be told.
    pub fn is_allocated(&self, range: &Range<Address>) -> bool {
        let region = &self.regions[self.region_at(range.start)];
        range.start > 0 && range.end <= region.end && !region.overlaps_free(range) && !self.quarantine.overlaps(range)
    }

    fn put_back(&mut self, usage: Usage, range: Range<Address>) {
        let index = self.region_at(range.start);
        self.regions[index].untouched = self.regions[index].untouched.max(range.end);
        let mut old = range.start..self.committed_ends[index].clamp(range.start, range.end);
        self.regions[index].put_back(usage, old.end..range.end);
        while let Some(recent) = self.recent.overlap(&old) {
            let recent = recent.start.max(old.start)..recent.end.min(old.end);
            self.quarantine.admit(self.epoch, usage, recent.end..old.end);
            self.recent.remove(recent.clone());
            old.end = recent.start;
            self.regions[index].put_back(usage, recent);
        }
        self.quarantine.admit(self.epoch, usage, old);
        self.trim(index, 0);
    }
}

impl Meta {
    /// Finds room for `len` bytes, which read as zeros.
    #[inline]
    pub fn allocate(&mut self, kind: Kind, len: u64) -> Result<Address> {
        self.read_ledger()?;
        let address = if len <= self.space.max_len { self.space.find_room(kind, len) } else { None };
        let address = address.ok_or_else(|| self.out_of_addresses(len))?;
        self.claim(kind, address..address + len).map(|()| address)
    }

    /// Finds room for whole blocks of the history, where they overwrite nothing that a version needs.
    /// Unless it `reuses` space, it leaves the ledger true, and so may follow [`settle_space`](Self::settle_space).
    pub fn allocate_unguarded(&mut self, len: u64, block: u64, reuses: bool) -> Result<Address> {
        self.read_ledger()?;
        let (store, base) = (&self.storage.store, self.space.base);
        let reuses = reuses && self.space.fills_holes();
        let (region, align) = (&mut self.space.regions[0], |address: Address| address.checked_next_multiple_of(block));
        let fit = |hole: Range<Address>| {
            align(hole.start).filter(|&at| at + len <= hole.end && !store.is_guarded(base + at..base + at + len))
        };
        let found = if reuses { region.holes(len).take(64).find_map(fit) } else { None };
        let address = found.map(|address| region.take(address, len)).or_else(|| region.append_aligned(len, align));
        let address = address.ok_or_else(|| self.out_of_addresses(len))?;
        self.claim(Kind::Superblock, address..address + len).map(|()| address)
    }

    /// The ranges of the last commit that have been freed since. They still hold their bytes.
    pub fn newly_freed(&self) -> super::Ranges {
        self.space.quarantine.latest(self.storage.store.epoch())
    }

    /// Makes some of the [`newly_freed`](Self::newly_freed) bytes allocated again, as they are.
    pub fn retain_freed(&mut self, ranges: impl Iterator<Item = Range<Address>>) {
        self.note_change();
        self.space.quarantine.withdraw(self.storage.store.epoch(), ranges);
    }

    #[cold]
    pub(super) fn out_of_addresses(&self, len: u64) -> Error {
        let (what, width) = if len > self.space.max_len && self.widths.length < 8 {
            ("lengths", self.widths.length)
        } else {
            ("addresses", self.widths.address)
        };
        Error::limit(format!("the file has no room for {len} more bytes, since its {what} are {width} bytes wide"))
    }

    /// Records that `range` has just been allocated.
    #[inline]
    pub(super) fn claim(&mut self, kind: Kind, range: Range<Address>) -> Result<()> {
        self.note_change();
        self.storage.ranks.get().into_iter().for_each(|ranks| ranks.meetings.note_allocation(range.start, range.end));
        let untouched = self.space.regions[self.space.region_for(kind)].untouched;
        if range.start >= untouched { Ok(()) } else { self.reclaim(kind, range.start..range.end.min(untouched)) }
    }

    #[inline(never)]
    fn reclaim(&mut self, kind: Kind, range: Range<Address>) -> Result<()> {
        let (index, base, space) = (self.space.region_for(kind), self.space.base, &mut self.space);
        space.ledger.note_reuse();
        space.recent.insert(range.start..range.end.min(space.committed_ends[index]));
        let range = base + range.start..base + range.end;
        match self.storage.ranks.get() {
            // While closing, even quarantined space is handed out, and the store must guard what it held.
            _ if space.is_closing => Ok(()),
            Some(ranks) if kind == Kind::Raw => ranks.reuse(range),
            // The store does not know how far elements have been written.
            Some(ranks) => Ok(ranks.replica.clear(range)?),
            None => Ok(self.storage.store.declare_fresh(range)?),
        }
    }

    /// Gives back a range, and forgets the node that starts it.
    pub fn free(&mut self, kind: Kind, address: Address, len: u64) -> Result<()> {
        if len == 0 {
            return Ok(());
        }
        self.read_ledger()?;
        let range = address..address.saturating_add(len);
        if !self.space.is_allocated(&range) {
            let why = format!("its {len} bytes are free already, or lie outside the file");
            return Err(Error::damaged("block", address, why));
        }
        self.note_change();
        self.forget(address);
        if self.space.reuses {
            let epoch = self.storage.store.epoch();
            if epoch != self.space.epoch {
                self.space.enter_epoch(epoch);
            }
            let is_large = self.space.info.settings.page().is_none_or(|page| len >= page);
            self.space.ledger.note_free();
            self.space.put_back(if is_large { Usage::Large } else { kind.usage() }, range);
        }
        Ok(())
    }

    /// Lengthens a range by `extra` bytes where it is, if that is possible.
    pub fn try_extend(&mut self, kind: Kind, address: Address, len: u64, extra: u64) -> Result<bool> {
        self.read_ledger()?;
        let (index, end) = (self.space.region_at(address), address.saturating_add(len));
        if extra == 0 || len.saturating_add(extra) > self.space.max_len {
            return Ok(extra == 0);
        }
        self.space.trim(index, 0);
        let extended = self.space.regions[index].extend(kind.usage(), address..end, extra);
        extended.map_or(Ok(false), |()| self.claim(kind, end..end + extra).map(|()| true))
    }

    /// Prepares the space for a commit, which may be the last. Nothing may be allocated before it follows.
    pub fn settle_space(&mut self, is_closing: bool) -> Result<()> {
        for index in 0..self.space.regions.len() {
            self.space.regions[index].drain_pools();
            self.space.trim(index, FLUSH_SLACK);
        }
        if is_closing { self.write_ledger() } else { self.guard_ledger() }
    }

    /// Takes in that a commit has been made.
    pub fn space_committed(&mut self) {
        self.space.enter_epoch(self.storage.store.epoch());
        self.space.release(self.storage.store.oldest_kept_epoch());
    }
}
