//! Ranges of the file, cut where units meet, and the parts of units that pieces add up to.

use std::collections::hash_map::Entry as Slot;
use std::ops::Range;

use foldhash::HashMap;
use pentad_format::Address;
use pentad_format::data_sums::Entry;
use pentad_store::checksum;
use smallvec::SmallVec;

use super::Sums;
use crate::{Core, Result};

/// Bytes that lie in one unit.
pub(super) struct Piece<'a> {
    pub unit: Entry,
    pub address: Address,
    pub bytes: &'a [u8],
}

impl Piece<'_> {
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.bytes.len() as u64 == self.unit.len
    }

    #[inline]
    pub fn range(&self) -> Range<Address> {
        self.address..self.address + self.bytes.len() as u64
    }

    /// The part of its unit that it is, if its bytes have this `sum`.
    #[inline]
    pub fn part(&self, sum: u32) -> Part {
        let range = self.range();
        Part { unit: self.unit, share: checksum::share(sum, (self.unit.end() - range.end) as usize), range }
    }
}

impl Sums {
    pub(super) fn pieces<'a>(&self, core: &Core, ranges: &[(Address, &'a [u8])]) -> Result<SmallVec<[Piece<'a>; 5]>> {
        let mut pieces = SmallVec::new();
        core.view(|meta| {
            ranges.iter().try_for_each(|&(start, bytes)| {
                let end = start.saturating_add(bytes.len() as u64);
                self.table.units(meta, start..end, |unit| {
                    let address = unit.address.max(start);
                    let bytes = &bytes[(address - start) as usize..(unit.end().min(end) - start) as usize];
                    pieces.push(Piece { unit, address, bytes });
                })
            })
        })?;
        Ok(pieces)
    }
}

/// A range of a unit, and what its bytes add to the unit's sum.
#[derive(Clone)]
pub(super) struct Part {
    /// As it was when the first of those bytes came.
    pub unit: Entry,
    pub range: Range<Address>,
    pub share: u32,
}

impl Part {
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.range.end - self.range.start == self.unit.len
    }
}

/// At most one part of each unit.
#[derive(Default)]
pub(super) struct Parts(pub HashMap<Address, Part>);

impl Parts {
    /// Joins `new` to its unit's part, and returns that once it is whole.
    /// If the two are no neighbours, `new` takes the other's place, and the other is returned.
    pub fn add(&mut self, new: Part) -> Option<Part> {
        let Slot::Occupied(mut slot) = self.0.entry(new.unit.address) else {
            return self.0.insert(new.unit.address, new);
        };
        let part = slot.get_mut();
        if part.range.end != new.range.start && part.range.start != new.range.end {
            return Some(slot.insert(new));
        }
        part.range = part.range.start.min(new.range.start)..part.range.end.max(new.range.end);
        part.share ^= new.share;
        part.is_whole().then(|| slot.remove())
    }
}

/// The sum of a unit for which the table has `sum`.
#[inline]
pub(super) fn sum_or_zeros(sum: Option<u32>, len: u64) -> u32 {
    sum.unwrap_or_else(|| checksum::of_zeros(len as usize))
}

/// The sum of what the file holds in a range of one unit.
pub(super) fn stored_sum(core: &Core, range: Range<Address>) -> Result<u32> {
    if range.is_empty() {
        return Ok(0);
    }
    let mut bytes = SmallVec::<[u8; 256]>::from_elem(0, (range.end - range.start) as usize);
    core.storage.read(range.start, &mut bytes).map(|()| checksum::of(&bytes))
}
