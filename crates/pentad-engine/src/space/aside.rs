//! Space that numbered transactions have set aside past the end of the file.

use std::ops::Range;

use pentad_format::Address;

use super::Kind;
use crate::Result;
use crate::meta::Meta;

/// An address that no header which is set aside comes near.
const AFAR: Address = 1 << 55;

impl Meta {
    /// Allocates those of `blocks`, which are in order, that lie past the end. What lies between them is free.
    pub fn hold_aside(&mut self, blocks: impl Iterator<Item = Range<Address>>) -> Result<()> {
        self.read_ledger()?;
        let mut gaps = Vec::new();
        for block in blocks.filter(|block| block.start >= self.superblock.end - self.space.base).collect::<Vec<_>>() {
            let end = self.space.end();
            self.space.regions[0].append(block.end - end).ok_or_else(|| self.out_of_addresses(block.end - end))?;
            gaps.push(end..block.start);
        }
        gaps.into_iter().try_for_each(|gap| self.free(Kind::Header, gap.start, gap.end - gap.start))
    }

    /// From here on, allocates only far from where any header can be set aside.
    pub fn allocate_afar(&mut self) {
        self.space.stop_reuse();
        self.space.follow(AFAR);
    }

    /// The offsets of the free ranges of at least `len` bytes.
    pub fn free_offsets(&self, len: u64) -> Vec<Range<u64>> {
        let (base, ranges) = (self.space.base, self.space.free_ranges(len));
        ranges.into_iter().map(|(_, range)| base + range.start..base + range.end).collect()
    }
}
