//! What a cache knows of each block, found by coordinates and queued by last use.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use pentad_format::Dims;

use super::Block;
use super::ahead::Ticket;

/// The most blocks that are remembered without their content.
const GHOSTS: usize = 4096;
const NONE: Slot = Slot::MAX;

pub(super) type Slot = u32;

pub(super) struct Entry {
    pub coords: Dims,
    pub content: Content,
    /// How many elements have been read or written. Once that is all of them, the block is used up.
    pub used: u64,
    /// What reading pieces of the block from the file has cost so far, in bytes.
    pub rent: u64,
    /// The latest request that touched it.
    pub request: u64,
    /// Whether the file is known to hold no damaged form of it.
    pub is_sound: bool,
    pub queue: Queue,
    before: Slot,
    after: Slot,
}

#[derive(Default)]
pub(super) enum Content {
    #[default]
    Absent,
    /// Being loaded ahead of a sweep.
    Coming(Ticket),
    Held(Block),
    /// Being written back.
    Leaving,
}

/// Blocks give way in this order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Queue {
    /// Remembered, with no content.
    Ghosts,
    /// Used up.
    Spent,
    /// Used up and not yet written back.
    Ripe,
    /// Likely to be needed again.
    Live,
    /// Being written back.
    Away,
}

#[derive(Clone, Copy)]
struct Ends {
    oldest: Slot,
    newest: Slot,
    len: usize,
}

pub(super) struct Entries {
    entries: Vec<Entry>,
    slots: HashMap<Dims, Slot>,
    queues: [Ends; 5],
}

impl Default for Entries {
    fn default() -> Self {
        let queues = [Ends { oldest: NONE, newest: NONE, len: 0 }; 5];
        Self { entries: Vec::new(), slots: HashMap::default(), queues }
    }
}

impl Entries {
    #[inline]
    pub fn find(&self, coords: &[u64]) -> Option<Slot> {
        let newest = self.queues[Queue::Live as usize].newest;
        if self.entries.get(newest as usize).is_some_and(|entry| entry.coords.iter().eq(coords)) {
            return Some(newest);
        }
        self.slots.get(coords).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The block's entry. A new one is a ghost, and may take the slot of the oldest ghost.
    pub fn find_or_add(&mut self, coords: &[u64]) -> Slot {
        if let Some(slot) = self.find(coords) {
            return slot;
        }
        let (content, queue) = (Content::Absent, Queue::Ghosts);
        let entry = Entry {
            coords: Dims::from_slice(coords),
            content,
            used: 0,
            rent: 0,
            request: 0,
            is_sound: false,
            queue,
            before: NONE,
            after: NONE,
        };
        let slot = match self.oldest(queue) {
            Some(slot) if self.len(queue) >= GHOSTS => {
                self.unlink(slot);
                let forgotten = std::mem::replace(&mut self[slot], entry);
                self.slots.remove(&forgotten.coords);
                slot
            }
            _ => {
                self.entries.push(entry);
                (self.entries.len() - 1) as Slot
            }
        };
        self.slots.insert(Dims::from_slice(coords), slot);
        self.link(slot, queue);
        slot
    }

    #[inline]
    pub fn len(&self, queue: Queue) -> usize {
        self.queues[queue as usize].len
    }

    #[inline]
    pub fn oldest(&self, queue: Queue) -> Option<Slot> {
        self.iter(queue).next()
    }

    /// Oldest first.
    #[inline]
    pub fn iter(&self, queue: Queue) -> impl Iterator<Item = Slot> {
        std::iter::successors(defined(self.queues[queue as usize].oldest), |&slot| defined(self[slot].after))
    }

    /// Newest first.
    pub fn iter_newest(&self, queue: Queue) -> impl Iterator<Item = Slot> {
        std::iter::successors(defined(self.queues[queue as usize].newest), |&slot| defined(self[slot].before))
    }

    /// Makes the entry the newest of `queue`.
    #[inline]
    pub fn requeue(&mut self, slot: Slot, queue: Queue) {
        if self.queues[queue as usize].newest != slot {
            self.unlink(slot);
            self.link(slot, queue);
        }
    }

    #[inline]
    fn unlink(&mut self, slot: Slot) {
        let Entry { before, after, queue, .. } = self[slot];
        let ends = &mut self.queues[queue as usize];
        ends.len -= 1;
        *self.entries.get_mut(before as usize).map_or(&mut ends.oldest, |entry| &mut entry.after) = after;
        *self.entries.get_mut(after as usize).map_or(&mut ends.newest, |entry| &mut entry.before) = before;
    }

    #[inline]
    fn link(&mut self, slot: Slot, queue: Queue) {
        let ends = &mut self.queues[queue as usize];
        let before = std::mem::replace(&mut ends.newest, slot);
        ends.len += 1;
        *self.entries.get_mut(before as usize).map_or(&mut ends.oldest, |entry| &mut entry.after) = slot;
        let entry = &mut self[slot];
        (entry.before, entry.after, entry.queue) = (before, NONE, queue);
    }
}

#[inline]
fn defined(slot: Slot) -> Option<Slot> {
    (slot != NONE).then_some(slot)
}

impl Index<Slot> for Entries {
    type Output = Entry;

    #[inline]
    fn index(&self, slot: Slot) -> &Entry {
        &self.entries[slot as usize]
    }
}

impl IndexMut<Slot> for Entries {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Entry {
        &mut self.entries[slot as usize]
    }
}
