//! Hyperslabs that go on without end, as the mappings of virtual datasets do.

use pentad_format::UNLIMITED;

use super::{Hyperslab, Region, Selection, Slice};
use crate::Result;

impl Slice {
    /// The size of an axis that holds `count` of the indexes. With `gap`, it also holds the gap after a whole block.
    pub fn extent_for(&self, count: u64, gap: bool) -> u64 {
        if count == 0 && !gap {
            return 0;
        }
        let (last, past) = if gap { (count, 0) } else { (count - 1, 1) };
        let stride = if self.count == 1 { self.block } else { self.stride };
        (last / self.block).saturating_mul(stride).saturating_add(self.start).saturating_add(last % self.block + past)
    }
}

impl Hyperslab {
    /// The number of elements at each index of the unlimited axis.
    pub fn limited_count(&self) -> u64 {
        self.slices()
            .iter()
            .filter(|slice| !slice.is_unlimited())
            .fold(1, |count, slice| count.saturating_mul(slice.size()))
    }

    /// The `n`th block of an axis whose count is unlimited.
    pub fn unlimited_block(&self, n: u64) -> Result<Selection> {
        Selection::from_slices(self.slices().iter().map(|slice| match slice.count {
            UNLIMITED => Slice::span(n.saturating_mul(slice.stride).saturating_add(slice.start), slice.block),
            _ => *slice,
        }))
    }
}

impl Selection {
    /// The axis that goes on without end, if one does.
    #[inline]
    pub fn unlimited_axis(&self) -> Option<usize> {
        if let Self::Slab(slab) = self { slab.unlimited_axis() } else { None }
    }

    /// The selection with its unlimited axis, if it has one, ended at `size`.
    pub fn clipped(&self, size: u64) -> Result<Self> {
        let Self::Slab(slab) = self else { return Ok(self.clone()) };
        let limit = |slice: &Slice| 0..if slice.is_unlimited() { size } else { slice.end() };
        Self::cut(slab.slices(), &slab.slices().iter().map(limit).collect::<Region>())
    }
}
