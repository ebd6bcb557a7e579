//! A local heap's free list, which is followed no further than a change needs.

use std::ops::Range;

use pentad_format::local_heap::{FreeBlock, HEAP};
use pentad_format::{Decoder, Encoder};

use super::{Heap, LocalHeap};
use crate::Result;
use crate::meta::Meta;

/// A block of the list, and the one before it.
#[derive(Clone, Copy)]
struct Listed {
    before: Option<u64>,
    offset: u64,
    block: FreeBlock,
}

impl LocalHeap {
    fn read_free(self, meta: &mut Meta, offset: u64) -> Result<FreeBlock> {
        let (mut strings, bytes) = (self.strings(meta)?, &mut [0; 64][..2 * meta.widths.length]);
        strings.read(meta, offset, bytes)?;
        let block = FreeBlock::decode(&mut Decoder::new(HEAP, bytes, meta.widths))?;
        if !(bytes.len() as u64..=strings.header.size - offset).contains(&block.size) {
            return Err(self.damaged("a free block's size is impossible"));
        }
        Ok(block)
    }

    pub(super) fn write_free(self, meta: &mut Meta, offset: u64, block: FreeBlock) -> Result<()> {
        let mut encoded = Vec::with_capacity(16);
        block.encode(&mut Encoder::new(&mut encoded, meta.widths));
        self.change(meta, offset, encoded.len() as u64, |done, bytes| {
            bytes.copy_from_slice(&encoded[done..][..bytes.len()]);
        })
    }

    /// Makes `next` follow the block at `before`, or head the list.
    fn link(self, meta: &mut Meta, before: Option<u64>, next: Option<u64>) -> Result<()> {
        match before {
            Some(before) => {
                let block = self.read_free(meta, before)?;
                self.write_free(meta, before, FreeBlock { next, ..block })
            }
            None => meta.modify::<Heap>(self.0, ()).map(|heap| heap.header.first_free = next),
        }
    }

    /// The first block after `before` that is `wanted`.
    fn find(
        self,
        meta: &mut Meta,
        mut before: Option<u64>,
        mut wanted: impl FnMut(Listed) -> bool,
    ) -> Result<Option<Listed>> {
        let header = self.state(meta)?.header;
        let mut next = match before {
            Some(before) => self.read_free(meta, before)?.next,
            None => header.first_free,
        };
        let mut unseen = header.size;
        while let Some(offset) = next {
            let listed = Listed { before, offset, block: self.read_free(meta, offset)? };
            unseen = unseen.checked_sub(listed.block.size).ok_or_else(|| self.damaged("its free list has a cycle"))?;
            if wanted(listed) {
                return Ok(Some(listed));
            }
            (before, next) = (next, listed.block.next);
        }
        Ok(None)
    }

    /// All the free space in order, with neighbours joined.
    pub(super) fn free_ranges(self, meta: &mut Meta) -> Result<Vec<Range<u64>>> {
        let mut ranges = Vec::new();
        self.find(meta, None, |listed| {
            ranges.push(listed.offset..listed.offset + listed.block.size);
            false
        })?;
        ranges.sort_unstable_by_key(|range| range.start);
        if !ranges.is_sorted_by(|earlier, later| earlier.end <= later.start) {
            return Err(self.damaged("its free blocks overlap"));
        }
        ranges.dedup_by(|later, earlier| {
            let touches = earlier.end == later.start;
            earlier.end = if touches { later.end } else { earlier.end };
            touches
        });
        Ok(ranges)
    }

    /// Takes `size` bytes out of the free space, and returns their offset.
    pub(super) fn take(self, meta: &mut Meta, size: u64) -> Result<u64> {
        // What is left of a block must be large enough to stay in the list.
        let roomy = size + FreeBlock::min_size(meta.widths);
        let fits = |listed: Listed| listed.block.size == size || listed.block.size >= roomy;
        let rover = self.state(meta)?.rover;
        let mut found = self.find(meta, rover, fits)?;
        if found.is_none() {
            self.make_room(meta, roomy)?;
            found = self.find(meta, None, fits)?;
        }
        let Listed { before, offset, block } = found.ok_or_else(|| self.damaged("its free list is broken"))?;
        let mut next = block.next;
        if block.size > size {
            self.write_free(meta, offset + size, FreeBlock { next, size: block.size - size })?;
            next = Some(offset + size);
        }
        self.link(meta, before, next)?;
        meta.modify::<Heap>(self.0, ())?.rover = before;
        Ok(offset)
    }

    /// Rebuilds the list with neighbours joined, and grows the heap unless that leaves ample blocks of `size` bytes.
    fn make_room(self, meta: &mut Meta, size: u64) -> Result<()> {
        let (mut ranges, old_size) = (self.free_ranges(meta)?, self.state(meta)?.header.size);
        let usable: u64 = ranges.iter().map(|range| range.end - range.start).filter(|&len| len >= size).sum();
        if usable <= old_size / 8 {
            let tail = ranges.pop_if(|last| last.end == old_size);
            let start = tail.map_or(old_size.next_multiple_of(8), |tail| tail.start);
            ranges.push(start..self.grow(meta, size + old_size.wrapping_neg() % 8)?);
        }
        // The largest go first, so that the next writer's search is short.
        ranges.sort_by_key(|range| range.end - range.start);
        let mut next = None;
        for range in ranges {
            self.write_free(meta, range.start, FreeBlock { next, size: range.end - range.start })?;
            next = Some(range.start);
        }
        let heap = meta.modify::<Heap>(self.0, ())?;
        (heap.header.first_free, heap.rover) = (next, None);
        Ok(())
    }

    /// Adds a range to the free space, where the next search starts. One too small to list is lost, as in libhdf5.
    pub(super) fn give(self, meta: &mut Meta, mut offset: u64, size: u64) -> Result<()> {
        let rover = self.state(meta)?.rover;
        let mut block = FreeBlock { next: None, size };
        if let Some(Listed { offset: other, block: listed, .. }) = self.find(meta, rover, |_| true)? {
            block.next = Some(other);
            if offset + size == other || other + listed.size == offset {
                (offset, block) = (offset.min(other), FreeBlock { next: listed.next, size: size + listed.size });
            }
        }
        if block.size < FreeBlock::min_size(meta.widths) {
            return Ok(());
        }
        self.write_free(meta, offset, block)?;
        self.link(meta, rover, Some(offset))
    }
}
