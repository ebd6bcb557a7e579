//! A block's elements in memory, and which of them were written.

use std::ops::Range;
use std::sync::Arc;

use pentad_array::Pair;
use pentad_format::Address;

use super::buffers::Buffer;
use super::coverage::Coverage;
use crate::Result;
use crate::dataset::backing::Backing;
use crate::dataset::scratch::Scratch;
use crate::index::chunks::ChunkRecord;

/// One chunk or band in memory.
pub(in crate::dataset) struct Block {
    /// Shared with readers only while it is loaded and nobody writes.
    pub(super) bytes: Arc<Buffer>,
    /// Whether every element is there, or else only the dirty ones.
    pub(super) is_loaded: bool,
    pub(super) dirty: Coverage,
}

impl Block {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        Arc::get_mut(&mut self.bytes).expect("no reader shares a block that changes")
    }

    /// Records that the elements in `range` were written.
    #[inline]
    pub fn mark(&mut self, range: Range<u64>) {
        self.dirty.insert(range);
    }

    /// Records that the elements of `pair` were written.
    #[inline]
    pub fn mark_pair(&mut self, pair: Pair) {
        self.dirty.insert_pair(pair);
    }

    /// Where a block with no filters is stored, and the room for that.
    pub fn landing(&mut self, record: ChunkRecord) -> (Address, &mut [u8]) {
        let len = self.bytes.len().min(record.size as usize);
        (record.address, &mut self.bytes_mut()[..len])
    }

    /// Supplies the elements that were not written, from the file if they are there.
    pub fn complete(
        &mut self,
        backing: &Backing,
        coords: &[u64],
        dims: &[u64],
        record: Option<ChunkRecord>,
    ) -> Result<()> {
        if self.is_loaded {
            return Ok(());
        }
        let (len, size) = (backing.stored_len(coords, dims), backing.element);
        let bytes = Arc::get_mut(&mut self.bytes).expect("only loaded blocks are shared");
        let mut gaps = self.dirty.gaps(len).map(|gap| gap.start as usize * size..gap.end as usize * size);
        match record.filter(|_| self.dirty.count() < backing.live(coords, dims)) {
            None => gaps.try_for_each(|gap| backing.blank(&mut bytes[gap]))?,
            Some(record) => Scratch::with(backing, |Scratch { block, stored, codec, .. }| {
                let old = block.room(bytes.len())?;
                backing.load(record, backing.is_filtered_at(coords, dims), old, stored, codec)?;
                gaps.for_each(|gap| bytes[gap.clone()].copy_from_slice(&old[gap]));
                Ok(())
            })?,
        }
        self.is_loaded = true;
        Ok(())
    }
}
