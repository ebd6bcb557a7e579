//! What a closed file remembers of its free space: libhdf5's managers, or else Pentad's record.
//!
//! The ledger is read at the first allocation, and written at close. A flush only withdraws one that
//! has become untrue, so a killed writer leaks its free space and nothing more.

use std::ops::Range;

use pentad_format::Address;
use pentad_format::file_space::Usage;

use super::{Kind, anchors, persistent, record};
use crate::meta::Meta;
use crate::{ErrorKind, Result};

/// A ledger as it was found.
#[derive(Default)]
pub(super) struct Entries {
    pub free: Vec<(Usage, Range<Address>)>,
    /// The space that the ledger itself takes.
    pub blocks: Vec<(Kind, Address, u64)>,
}

pub(super) fn total(ranges: &[(Usage, Range<Address>)]) -> u64 {
    ranges.iter().map(|(_, range)| range.end - range.start).sum()
}

#[derive(Clone, Default)]
pub(super) struct Ledger {
    is_read: bool,
    /// The blocks of the ledger that the file still points to.
    blocks: Vec<(Kind, Address, u64)>,
    /// Space that it may list has been used.
    is_untrue: bool,
    /// There is free space that it does not list.
    is_incomplete: bool,
    /// The free bytes that it lists.
    listed: u64,
}

impl Ledger {
    /// That of a new file.
    pub fn empty() -> Self {
        Self { is_read: true, ..Self::default() }
    }

    pub fn note_reuse(&mut self) {
        self.is_untrue = true;
    }

    /// Takes in the block of a ledger that has just been written, which another may yet replace.
    pub fn note_block(&mut self, kind: Kind, address: Address, len: u64) {
        self.blocks.push((kind, address, len));
    }

    pub fn note_free(&mut self) {
        self.is_incomplete = true;
    }
}

impl Meta {
    #[inline]
    pub fn read_ledger(&mut self) -> Result<()> {
        if self.space.ledger.is_read { Ok(()) } else { self.take_in_ledger() }
    }

    /// The ledger that the file points to, unless it fails to prove itself.
    pub(super) fn find_ledger(&mut self) -> Result<Entries> {
        match self.space.info.settings {
            settings if settings.persist => persistent::read(self),
            settings if settings.strategy.tracks_free_space() => record::read(self),
            _ => Ok(Entries::default()),
        }
    }

    #[cold]
    fn take_in_ledger(&mut self) -> Result<()> {
        let entries = match self.find_ledger() {
            Err(error) if matches!(error.kind(), ErrorKind::Damaged { .. }) => Entries::default(),
            found => found?,
        };
        self.space.ledger.is_read = true;
        let own = entries.blocks.iter().map(|&(_, address, len)| address..address.saturating_add(len));
        let mut all: Vec<_> = own.chain(entries.free.iter().map(|(_, range)| range.clone())).collect();
        all.sort_unstable_by_key(|range| range.start);
        let is_sound =
            all.is_sorted_by(|a, b| a.end <= b.start) && all.iter().all(|range| self.space.is_allocated(range));
        if is_sound && self.space.reuses {
            (self.space.ledger.blocks, self.space.ledger.listed) = (entries.blocks, total(&entries.free));
            for (usage, range) in entries.free {
                let index = self.space.region_at(range.start);
                self.space.regions[index].put_back(usage, range);
            }
        }
        Ok(())
    }

    /// The space that the ledger takes.
    pub(super) fn ledger_blocks(&mut self) -> Result<Vec<(Kind, Address, u64)>> {
        self.read_ledger().map(|()| self.space.ledger.blocks.clone())
    }

    fn free_ledger(&mut self) -> Result<()> {
        let blocks = std::mem::take(&mut self.space.ledger.blocks);
        blocks.into_iter().try_for_each(|(kind, address, len)| self.free(kind, address, len))
    }

    /// Before a flush: withdraws a ledger that would be wrong afterwards.
    pub(super) fn guard_ledger(&mut self) -> Result<()> {
        let Ledger { is_read, is_untrue, is_incomplete, .. } = self.space.ledger;
        // Cutting listed space off the end makes a ledger untrue as well.
        let is_untrue = is_untrue || self.space.has_shrunk();
        if self.space.info.settings.persist {
            let has_grown = self.space.end() != self.space.info.end.unwrap_or(self.superblock.end - self.space.base);
            if is_read && (is_untrue || is_incomplete || has_grown) {
                self.free_ledger()?;
                persistent::point_to(self, [None; 12])?;
            }
        } else if is_untrue && !self.space.ledger.blocks.is_empty() {
            self.free_ledger()?;
            anchors::set_record_anchor(self, None)?;
        }
        Ok(())
    }

    /// Before the last commit: pulls the end in, and stores what is free.
    pub(super) fn write_ledger(&mut self) -> Result<()> {
        self.guard_ledger()?;
        let ledger = &self.space.ledger;
        // Aligning leaves free space too, though nothing is freed.
        let has_gaps = || total(&self.space.free_ranges(1)) >= ledger.listed + record::MIN_TOTAL;
        if !ledger.is_read || !self.space.reuses || !(ledger.blocks.is_empty() || ledger.is_incomplete || has_gaps()) {
            return Ok(());
        }
        if !ledger.blocks.is_empty() {
            self.space.ledger.note_reuse();
            self.guard_ledger()?;
        }
        self.space.is_closing = true;
        self.tidy();
        match self.space.info.settings {
            settings if settings.persist => persistent::write(self),
            settings if settings.strategy.tracks_free_space() => record::write(self),
            _ => Ok(()),
        }
    }

    /// While closing: counts all that was freed as free, and cuts off what it can.
    pub(super) fn tidy(&mut self) {
        self.space.release(u64::MAX);
        for index in 0..self.space.regions.len() {
            self.space.regions[index].drain_pools();
            self.space.trim(index, 0);
        }
    }

    /// Finds room for a block of the ledger, without splitting a hole that something larger could fill.
    pub(super) fn allocate_aside(&mut self, kind: Kind, len: u64) -> Result<Address> {
        if self.space.info.settings.page().is_some() {
            return self.allocate(kind, len);
        }
        let index = self.space.region_for(kind);
        let region = &mut self.space.regions[index];
        let hole = region.holes(len).next().filter(|hole| hole.end - hole.start <= 4 * len);
        // A version may still need the bytes of a hole.
        let hole = hole.filter(|_| self.history.is_none());
        let address = hole.map(|hole| region.take(hole.start, len)).or_else(|| region.append(len));
        let address = address.ok_or_else(|| self.out_of_addresses(len))?;
        self.claim(kind, address..address + len).map(|()| address)
    }
}
