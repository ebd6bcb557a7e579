//! Finding memory for a block, and deciding which blocks give way.

use std::sync::Arc;

use super::coverage::Coverage;
use super::entries::{Content, Queue, Slot};
use super::{Block, Cache, Need, budget};
use crate::Result;

/// The bytes of used-up blocks that are kept in case the caller returns to them.
const SPENT_BYTES: usize = 1 << 20;

impl Cache {
    /// A block with no content, unless what it would push out matters more.
    pub fn acquire(&mut self, need: Need) -> Result<Option<Block>> {
        let mut may_reclaim = self.capacity.is_none() && need != Need::Spare;
        loop {
            if let Some(block) = self.free.pop() {
                return Ok(Some(block));
            }
            let (count, cost) = (self.buffers.count(), self.buffers.cost());
            let has_room = self.capacity.map_or_else(|| budget::has_room(cost), |most| count < most);
            let has_spent_enough = self.capacity.is_none()
                && !self.has_returns()
                && self.entries.len(Queue::Spent).saturating_mul(cost) >= SPENT_BYTES;
            if let Some(slot) = self.entries.oldest(Queue::Spent).filter(|_| has_spent_enough || !has_room) {
                self.evict(slot);
            } else if has_room || (std::mem::take(&mut may_reclaim) && budget::reclaim(self.cost(), cost)) {
                break;
            } else if !self.make_way(need)? {
                // Even a chunk larger than the budget is kept, or reading it row by row would decode it each time.
                if need == Need::Required || (need == Need::Wanted && self.capacity.is_none() && count == 0) {
                    break;
                }
                return Ok(None);
            }
        }
        if self.capacity.is_none() && !std::mem::replace(&mut self.is_enrolled, true) {
            budget::enrol(self.me.clone());
        }
        let dirty = Coverage::in_rows_of(self.backing.block[self.backing.rank() - 1]);
        Ok(Some(Block { bytes: Arc::new(self.buffers.make()?), is_loaded: false, dirty }))
    }

    /// Takes one step towards freeing a block, if `need` allows any.
    fn make_way(&mut self, need: Need) -> Result<bool> {
        if let Some(slot) = self.entries.oldest(Queue::Spent) {
            self.evict(slot);
        } else if !self.departures.is_empty() {
            self.land_oldest()?;
        } else if self.entries.len(Queue::Ripe) > 0 {
            self.send_oldest(Queue::Ripe, usize::MAX)?;
        } else {
            let Some(slot) = self.entries.oldest(Queue::Live).filter(|_| need != Need::Spare) else { return Ok(false) };
            // Keeping the first blocks of a pass that is larger than the cache gives hits where LRU gives none.
            if need == Need::Wanted && self.entries[slot].request == self.request && !self.has_returns() {
                return Ok(false);
            }
            if self.is_dirty(slot) {
                self.send_oldest(Queue::Live, (self.buffers.count() / 32).max(1))?;
            } else {
                self.evict(slot);
            }
        }
        Ok(true)
    }

    pub(super) fn is_dirty(&self, slot: Slot) -> bool {
        matches!(&self.entries[slot].content, Content::Held(block) if !block.dirty.is_empty())
    }

    pub(super) fn evict(&mut self, slot: Slot) {
        self.entries.requeue(slot, Queue::Ghosts);
        self.entries[slot].rent = 0;
        if let Content::Held(block) = std::mem::take(&mut self.entries[slot].content) {
            self.give_back(block);
        }
    }

    /// Keeps a block for reuse, unless a reader still has its bytes.
    pub(super) fn give_back(&mut self, mut block: Block) {
        if Arc::get_mut(&mut block.bytes).is_some() {
            block.dirty.clear();
            self.free.push(Block { is_loaded: false, ..block });
        }
    }

    /// Lets go of blocks until at most `most` are left, or none can go.
    pub(super) fn shrink_to(&mut self, most: usize) -> Result<()> {
        while self.buffers.count() > most {
            if self.free.pop().is_none() && !self.make_way(Need::Required)? {
                break;
            }
        }
        Ok(())
    }

    /// Gives up at least `bytes`, if possible, to another cache.
    pub(super) fn surrender(&mut self, bytes: usize) {
        // A foreign filter or driver runs only in calls on its own dataset.
        if self.backing.is_parallel() || !self.has_unwritten() {
            let blocks = bytes.max(4 << 20).div_ceil(self.buffers.cost());
            // A failure has poisoned the file that owns the block, so its next change or flush reports it.
            let _ = self.shrink_to(self.buffers.count().saturating_sub(blocks));
        }
    }
}
