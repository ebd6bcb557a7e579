//! Chunks as they are stored, past the filters.

use std::ops::ControlFlow;

use super::{ChunkInfo, Dataset, dims};
use crate::Result;

impl Dataset {
    /// The number of its stored chunks.
    pub fn num_chunks(&self) -> Result<usize> {
        Ok(self.inner.chunk_count()? as usize)
    }

    /// Calls `each` for its stored chunks, until that says to stop.
    pub fn visit_chunks(&self, mut each: impl FnMut(&ChunkInfo) -> ControlFlow<()>) -> Result<()> {
        self.inner.chunks(&mut each)
    }

    /// The chunk that [`visit_chunks`](Self::visit_chunks) shows after `index` others.
    pub fn chunk_info(&self, index: usize) -> Result<Option<ChunkInfo>> {
        self.inner.chunk_at(index as u64)
    }

    /// The chunk that holds the element at `position`, if it is stored.
    pub fn chunk_holding(&self, position: &[usize]) -> Result<Option<ChunkInfo>> {
        self.inner.chunk_info(&dims(position))
    }

    /// The stored bytes of the chunk that starts at `start`, and a bit for each filter that it skipped.
    pub fn read_chunk(&self, start: &[usize]) -> Result<(Vec<u8>, u32)> {
        let mut bytes = Vec::new();
        self.inner.read_chunk(&dims(start), &mut bytes).map(|mask| (bytes, mask))
    }

    /// Stores `bytes`, which have passed every filter but those in `mask`, as the chunk that starts at `start`.
    pub fn write_chunk(&self, start: &[usize], bytes: &[u8], mask: u32) -> Result<()> {
        self.inner.write_chunk(&dims(start), mask, bytes)
    }
}
