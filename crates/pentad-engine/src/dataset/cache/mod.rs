//! The chunk cache of one dataset. Contiguous data passes through it too, cut into bands.
//!
//! - A block whose every element has been touched is used up. Those give way first, and only a few are kept, so
//!   a sweep turns over a handful of warm buffers. A caller that returns to used-up blocks gets plain LRU.
//! - A written block holds only what was written. The rest is read when somebody needs it, which a sweep never does.
//! - A block without filters is read piecemeal until that has cost a fair part of reading it whole.

mod ahead;
mod behind;
mod block;
mod budget;
mod buffers;
mod coverage;
mod entries;
mod room;
mod writing;

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use pentad_array::Plan;
use pentad_format::Dims;

use self::ahead::{Sweep, Ticket};
use self::behind::Departure;
pub(super) use self::block::Block;
pub use self::budget::{chunk_cache_budget, set_chunk_cache_budget};
use self::buffers::{Buffer, Buffers};
pub(super) use self::coverage::Coverage;
use self::entries::{Content, Entries, Queue, Slot};
use self::writing::Manner;
use super::backing::Backing;
use super::geometry::Stretch;
use crate::{Result, pool};

/// How many times its size a block with no filters must cost, read piecemeal, before it pushes another out.
const EVICTION_RENT: u64 = 8;
/// For how many requests a return to a used-up block is remembered.
const RETURN_MEMORY: u64 = 16;
/// The memory that a block takes beside its bytes and its bits.
const OVERHEAD: usize = 320;

/// What a dataset's chunk cache has done since the dataset was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheStats {
    /// How often a chunk was at hand.
    pub hits: u64,
    /// How often it was not.
    pub misses: u64,
    /// The bytes that came out of the filters.
    pub bytes_decoded: u64,
    /// The bytes that went into them.
    pub bytes_encoded: u64,
    /// The bytes of elements that were read from the file, as stored.
    pub bytes_read: u64,
    /// Those that were written to it.
    pub bytes_written: u64,
    /// The bytes that it holds now.
    pub bytes_held: u64,
}

pub(super) struct Cache {
    backing: Arc<Backing>,
    dims: Dims,
    /// The most blocks, if the user chose a size.
    capacity: Option<usize>,
    buffers: Buffers,
    entries: Entries,
    free: Vec<Block>,
    departures: VecDeque<Departure>,
    sweep: Sweep,
    manner: Manner,
    /// The number of the present request.
    request: u64,
    /// The last request before everything was written back.
    settled: u64,
    /// The last request that treats no block as used up.
    returns_until: u64,
    me: Weak<Mutex<Self>>,
    is_enrolled: bool,
    hits: u64,
    misses: u64,
}

/// What a block may push out of a full cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// Used-up blocks.
    Spare,
    /// Also those that the present request has not touched.
    Wanted,
    /// Anything.
    Required,
}

/// What the cache has for a reader.
pub(super) enum Found {
    Held(Arc<Buffer>),
    Coming(Ticket),
    /// Nothing. With a need, the reader should [`acquire`](Cache::acquire) a block, load it and admit it.
    Missing(Option<Need>),
}

/// How a reader would like a missing block to be treated.
#[derive(Clone, Copy)]
pub(super) enum Wish {
    /// Leave no trace.
    Pass,
    /// Remember that it was read.
    Note,
    /// Keep it.
    Keep,
    /// Keep it once reading it piecemeal has cost enough. This piece costs so many bytes.
    Rent { cost: u64, is_piecemeal: bool },
}

impl Cache {
    /// An empty cache of `size` bytes, or one that draws on the process's budget.
    pub fn new(backing: Arc<Backing>, dims: &[u64], size: Option<usize>) -> Arc<Mutex<Self>> {
        let bytes = backing.block_bytes;
        let cost = if size.is_some() { 0 } else { bytes.saturating_add(backing.block_len as usize / 8 + OVERHEAD) };
        Arc::new_cyclic(|me| {
            Mutex::new(Self {
                backing,
                dims: Dims::from_slice(dims),
                capacity: size.map(|size| size / bytes.max(OVERHEAD / 4)),
                entries: Entries::default(),
                buffers: Buffers::new(bytes, cost),
                free: Vec::new(),
                departures: VecDeque::new(),
                sweep: Sweep::default(),
                manner: Manner::Unknown,
                request: 1,
                settled: 0,
                returns_until: 0,
                me: me.clone(),
                is_enrolled: false,

                hits: 0,
                misses: 0,
            })
        })
    }

    /// Takes on a larger shape.
    #[inline]
    pub fn grow(&mut self, dims: &[u64]) {
        self.dims.iter_mut().zip(dims).for_each(|(dim, &new)| *dim = new);
    }

    /// Forgets every block, written back or not, and takes on any shape.
    pub fn reset(&mut self, dims: &[u64]) {
        self.buffers = Buffers::new(self.backing.block_bytes, self.buffers.cost());
        (self.departures, self.entries, self.free) = Default::default();
        self.dims = Dims::from_slice(dims);
    }

    /// The statistics that only the cache knows.
    pub fn stats(&self) -> CacheStats {
        let bytes_held = (self.buffers.count() * self.backing.block_bytes) as u64;
        CacheStats { hits: self.hits, misses: self.misses, bytes_held, ..CacheStats::default() }
    }

    /// Whether a cache of the user's size can take all of `plan`'s blocks, and keep those that are still needed.
    pub fn has_room_for(&self, plan: &Plan) -> bool {
        let is_live =
            |coords: &[u64]| self.entries.find(coords).is_some_and(|slot| self.entries[slot].queue == Queue::Live);
        self.could_hold(plan.len())
            && (self.has_returns()
                || self.could_hold(
                    self.entries.len(Queue::Live) + plan.parts().filter(|part| !is_live(part.coords())).count(),
                ))
    }

    /// What is taken from the process's budget.
    fn cost(&self) -> usize {
        self.buffers.count() * self.buffers.cost()
    }

    /// Whether `blocks` would fit, were nothing else held.
    pub fn could_hold(&self, blocks: usize) -> bool {
        self.capacity.map_or_else(|| budget::allows(blocks.saturating_mul(self.buffers.cost())), |most| blocks <= most)
    }

    /// How many of the first of a request's `blocks` should not enter, since its last ones would push them out.
    #[inline]
    pub fn surplus(&self, blocks: usize) -> usize {
        if !self.has_returns() || self.could_hold(blocks) {
            return 0;
        }
        blocks - self.capacity.unwrap_or_else(|| (chunk_cache_budget() / self.buffers.cost()).max(1))
    }

    /// Whether workers may load and store its blocks, and would gain the caller time.
    fn has_use_for_workers(&self) -> bool {
        let per_request = self.misses.saturating_mul(self.backing.block_bytes as u64) / self.request;
        (self.backing.has_filters() || pool::serves_requests_of(per_request)) && self.backing.is_parallel()
    }

    /// Whether it knows of no block.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Counts blocks that pass it by.
    pub fn count_misses(&mut self, count: usize) {
        self.misses += count as u64;
    }

    /// Starts a request.
    #[inline]
    pub fn begin(&mut self) {
        self.request += 1;
    }

    /// Whether it is worth keeping a request's `blocks`, though it uses them up: the user chose a size,
    /// or has read the `first` before.
    pub fn expects_return(&self, first: &[u64], blocks: usize) -> bool {
        let was_used_up = |slot| self.entries[slot].used >= self.backing.live(first, &self.dims);
        match self.capacity {
            Some(_) => true,
            None => self.entries.find(first).is_some_and(was_used_up) && self.could_hold(blocks.saturating_mul(2)),
        }
    }

    #[inline]
    fn has_returns(&self) -> bool {
        self.request <= self.returns_until
    }

    /// Counts the use of `count` of a block's `live` elements, and says whether it is used up.
    #[inline]
    fn count_use(&mut self, slot: Slot, count: u64, live: u64) -> bool {
        let entry = &mut self.entries[slot];
        (entry.used, entry.request) = (entry.used.saturating_add(count), self.request);
        let used = entry.used;
        if used > live {
            self.returns_until = self.request + RETURN_MEMORY;
        }
        used >= live && !self.has_returns()
    }

    /// Counts a use of a block that is held, and queues it accordingly.
    #[inline]
    fn touch(&mut self, slot: Slot, count: u64, live: u64, is_dirty: bool) {
        let queue = match self.count_use(slot, count, live) {
            false => Queue::Live,
            true if is_dirty => Queue::Ripe,
            true => Queue::Spent,
        };
        self.entries.requeue(slot, queue);
    }

    /// Copies a stretch into `out`, if its block is at hand. This is a whole request.
    #[inline]
    pub fn read_stretch(&mut self, stretch: &Stretch, out: &mut [u8]) -> bool {
        let (coords, Stretch { at, count, .. }) = (stretch.coords(), *stretch);
        let Some(slot) = self.entries.find(coords) else { return false };
        let Content::Held(block @ Block { is_loaded: true, .. }) = &self.entries[slot].content else { return false };
        let size = count as usize * self.backing.element;
        out[..size].copy_from_slice(&block.bytes[at as usize * self.backing.element..][..size]);
        let is_dirty = !block.dirty.is_empty();
        (self.request, self.hits) = (self.request + 1, self.hits + 1);
        self.touch(slot, count, self.backing.live(coords, &self.dims), is_dirty);
        true
    }

    /// Looks for a block of which `count` elements are to be read.
    pub fn find(&mut self, coords: &[u64], count: u64, wish: impl FnOnce() -> Wish) -> Result<Found> {
        let known = self.entries.find(coords);
        let live = self.backing.live(coords, &self.dims);
        if let Some(slot) = known {
            self.recall(slot)?;
            if let Content::Held(_) = self.entries[slot].content {
                let block = self.completed(slot)?;
                let (bytes, is_dirty) = (block.bytes.clone(), !block.dirty.is_empty());
                self.hits += 1;
                self.touch(slot, count, live, is_dirty);
                return Ok(Found::Held(bytes));
            }
        }
        self.misses += 1;
        let wish = wish();
        if matches!(wish, Wish::Pass) && known.is_none() {
            return Ok(Found::Missing(None));
        }
        let slot = known.unwrap_or_else(|| self.entries.find_or_add(coords));
        let is_used_up = self.count_use(slot, count, live);
        self.entries.requeue(slot, Queue::Ghosts);
        let entry = &mut self.entries[slot];
        if let Content::Coming(ticket) = std::mem::take(&mut entry.content) {
            return Ok(Found::Coming(ticket));
        }
        let need = match wish {
            Wish::Pass | Wish::Note => None,
            Wish::Keep => Some(if is_used_up { Need::Spare } else { Need::Wanted }),
            Wish::Rent { cost, is_piecemeal } => {
                let price = self.backing.block_bytes as u64;
                // A caller that keeps making requests of a few costly pieces each is moving through tiles.
                let is_known = entry.rent > 0 || (is_piecemeal && self.request > 4 && cost >= price / 2);
                entry.rent = entry.rent.saturating_add(cost);
                // Pushing out a block that is still needed must be earned, or a sweep past the budget would thrash.
                let need = if entry.rent / EVICTION_RENT >= price { Need::Wanted } else { Need::Spare };
                (!is_used_up && is_known && entry.rent >= price / 4).then_some(need)
            }
        };
        Ok(Found::Missing(need))
    }

    /// Takes in a block that a reader has loaded.
    pub fn admit(&mut self, coords: &[u64], mut block: Block) {
        let slot = self.entries.find_or_add(coords);
        if !matches!(self.entries[slot].content, Content::Absent) {
            return self.give_back(block);
        }
        (block.is_loaded, self.entries[slot].is_sound) = (true, true);
        self.entries[slot].content = Content::Held(block);
        self.entries[slot].request = self.request;
        let is_used_up = self.entries[slot].used >= self.backing.live(coords, &self.dims) && !self.has_returns();
        self.entries.requeue(slot, if is_used_up { Queue::Spent } else { Queue::Live });
    }

    #[inline]
    fn block(&mut self, slot: Slot) -> &mut Block {
        let Content::Held(block) = &mut self.entries[slot].content else { unreachable!("the block is held") };
        block
    }

    fn completed(&mut self, slot: Slot) -> Result<&mut Block> {
        let entry = &mut self.entries[slot];
        if let Content::Held(block @ Block { is_loaded: false, .. }) = &mut entry.content {
            let record = self.backing.locate_one(&entry.coords, &self.dims)?;
            block.complete(&self.backing, &entry.coords, &self.dims, record)?;
        }
        Ok(self.block(slot))
    }
}
