//! What the cache does for a writer.

use parking_lot::Mutex;
use pentad_array::Region;

use super::entries::{Content, Queue, Slot};
use super::{Block, Cache, Need};
use crate::dataset::geometry::Stretch;
use crate::dataset::scratch::Scratch;
use crate::{Result, pool};

/// How filtered chunks have been written, since all were last written back.
pub(super) enum Manner {
    Unknown,
    /// Here and there, and last in this box.
    Scattered(Region),
    /// One write has touched the one before it, or its block.
    Sweeping,
}

impl Cache {
    /// Notes a write within `bounds` to so many filtered `chunks`, and says whether the rest of them is likely to follow.
    pub fn expects_rest(&mut self, chunks: usize, bounds: impl FnOnce() -> Region) -> bool {
        if !matches!(self.manner, Manner::Sweeping) {
            let bounds = bounds();
            let touches = |last: &Region| last.iter().zip(&bounds).all(|(a, b)| a.start <= b.end && b.start <= a.end);
            self.manner = match &self.manner {
                Manner::Scattered(last) if touches(last) => Manner::Sweeping,
                // A sweep in windows that are larger than a chunk begins so.
                Manner::Unknown if chunks > 1 && bounds.iter().all(|side| side.start == 0) => Manner::Sweeping,
                _ => Manner::Scattered(bounds),
            };
        }
        matches!(self.manner, Manner::Sweeping)
    }

    /// Whether a block has been written to, or is known to decode.
    pub fn is_familiar(&self, coords: &[u64]) -> bool {
        self.entries.find(coords).is_some_and(|slot| {
            self.entries[slot].is_sound || matches!(self.entries[slot].content, Content::Held(_) | Content::Leaving)
        })
    }

    /// Decodes those of the blocks at `coords` that are stored, and keeps them if there is room to spare.
    pub fn examine(&mut self, coords: &[u64]) -> Result<()> {
        let (mut records, mut stored) = (Vec::new(), Vec::new());
        self.backing.locate(coords, &self.dims, &mut records)?;
        for (coords, record) in coords.chunks_exact(self.dims.len()).zip(records) {
            if let Some(record) = record {
                stored.push((coords, record, Mutex::new(self.acquire(Need::Spare)?)));
            }
        }
        let (backing, dims) = (&self.backing, &self.dims);
        let decode = |number: usize| {
            let (coords, record, kept) = &stored[number];
            Scratch::with(backing, |Scratch { block, stored, codec, .. }| {
                let mut kept = kept.lock();
                let out =
                    if let Some(kept) = &mut *kept { kept.bytes_mut() } else { block.room(backing.block_bytes)? };
                backing.load(*record, backing.is_filtered_at(coords, dims), out, stored, codec)
            })
        };
        pool::try_for_each_if(backing.is_parallel(), stored.len(), decode)?;
        for (coords, _, kept) in stored {
            let slot = self.entries.find_or_add(coords);
            self.entries[slot].is_sound = true;
            kept.into_inner().into_iter().for_each(|block| self.admit(coords, block));
        }
        Ok(())
    }

    /// Copies `bytes` to a stretch, if its block is being written already. It starts a request.
    #[inline]
    pub fn write_stretch(&mut self, stretch: &Stretch, bytes: &[u8]) -> bool {
        let (coords, Stretch { at, count, .. }) = (stretch.coords(), *stretch);
        let Some(slot) = self.entries.find(coords).filter(|&slot| self.is_dirty(slot)) else { return false };
        let (size, live) = (self.backing.element, self.backing.live(coords, &self.backing.max));
        let block = self.block(slot);
        block.bytes_mut()[at as usize * size..][..count as usize * size]
            .copy_from_slice(&bytes[..count as usize * size]);
        block.mark(at..at + count);
        if !matches!(self.manner, Manner::Sweeping) {
            self.manner = Manner::Sweeping;
        }
        (self.request, self.hits) = (self.request + 1, self.hits + 1);
        self.touch(slot, count, live, true);
        true
    }

    /// Whether `count` elements of a block with no filters are better written at once, since the block would take new
    /// memory and has had little written to it. `cost` gives theirs, exactly if it is within some limit.
    #[inline]
    pub fn declines(&mut self, coords: &[u64], count: u64, cost: impl FnOnce(u64) -> u64) -> bool {
        // In a sweep, the blocks that were used up soon give their buffers to the next ones.
        let is_sweep = [Queue::Spent, Queue::Ripe, Queue::Away].into_iter().any(|queue| self.entries.len(queue) > 0);
        let has_buffer = is_sweep || self.buffers.count() < 4 || !self.free.is_empty();
        if has_buffer || self.entries.find(coords).is_some_and(|slot| self.entries[slot].queue != Queue::Ghosts) {
            return false;
        }
        let limit = self.backing.block_bytes as u64 / 4;
        let cost = cost(limit);
        cost < limit && {
            let slot = self.entries.find_or_add(coords);
            let entry = &mut self.entries[slot];
            entry.rent += cost;
            entry.used += if entry.rent < limit { count } else { 0 };
            entry.rent < limit
        }
    }

    /// The block into which `count` elements are about to be written. It is loaded if the writer `needs_old` ones.
    #[inline]
    pub fn modify(&mut self, coords: &[u64], count: u64, needs_old: bool) -> Result<&mut Block> {
        let slot = match self.entries.find(coords) {
            Some(slot) if matches!(self.entries[slot].content, Content::Held(_)) => {
                self.hits += 1;
                slot
            }
            _ => self.start_block(coords)?,
        };
        // A block that the dataset may grow into is not used up yet.
        self.touch(slot, count, self.backing.live(coords, &self.backing.max), true);
        if needs_old { self.completed(slot) } else { Ok(self.block(slot)) }
    }

    fn start_block(&mut self, coords: &[u64]) -> Result<Slot> {
        if let Some(slot) = self.entries.find(coords) {
            self.recall(slot)?;
            if matches!(self.entries[slot].content, Content::Held(_)) {
                self.hits += 1;
                return Ok(slot);
            }
        }
        self.misses += 1;
        let block = self.acquire(Need::Required)?.expect("a required block is granted");
        let slot = self.entries.find_or_add(coords);
        self.entries[slot].content = Content::Held(block);
        Ok(slot)
    }

    /// Forgets a block's content, because all of it is about to be replaced in the file.
    pub fn discard(&mut self, coords: &[u64]) -> Result<()> {
        let Some(slot) = self.entries.find(coords) else { return Ok(()) };
        self.recall(slot)?;
        self.evict(slot);
        self.entries[slot].is_sound = false;
        Ok(())
    }
}
