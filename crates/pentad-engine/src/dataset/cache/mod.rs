//! The chunk cache of one dataset. Contiguous data passes through it too, cut into bands.
//!
//! - A block whose every element has been touched is used up. Those give way first, and only a few are kept, so
//!   a sweep turns over a handful of warm buffers. A caller that returns to used-up blocks gets plain LRU.
//! - A written block holds only what was written. The rest is read when somebody needs it, which a sweep never does.
//! - A block without filters is read piecemeal until that has cost a fair part of reading it whole.

mod ahead;
mod behind;
mod budget;
mod buffers;
mod coverage;
mod entries;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use pentad_array::{Pair, Plan};
use pentad_format::Dims;

use self::ahead::Sweep;
use self::behind::Departure;
pub use self::budget::{chunk_cache_budget, set_chunk_cache_budget};
use self::buffers::{Buffer, Buffers};
use self::coverage::Coverage;
use self::entries::{Content, Entries, Queue, Slot};
use super::backing::Backing;
use super::scratch::Scratch;
use crate::Result;
use crate::index::chunks::ChunkRecord;
use crate::pool::Task;

/// The bytes of used-up blocks that are kept in case the caller returns to them.
const SPENT_BYTES: usize = 1 << 20;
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
    entries: Entries,
    buffers: Buffers,
    free: Vec<Block>,
    departures: VecDeque<Departure>,
    sweep: Sweep,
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

/// One chunk or band in memory.
pub(super) struct Block {
    /// Shared with readers only while it is loaded and nobody writes.
    bytes: Arc<Buffer>,
    /// Whether every element is there, or else only the dirty ones.
    is_loaded: bool,
    dirty: Coverage,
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
    Coming(Task<Result<Block>>),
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
        if pair.file_stride == pair.length {
            self.mark(pair.file..pair.file_end());
        } else {
            pair.starts().for_each(|(start, _)| self.mark(start..start + pair.length));
        }
    }

    /// Supplies the elements that were not written, from the file if they are there.
    fn complete(&mut self, backing: &Backing, coords: &[u64], dims: &[u64], record: Option<ChunkRecord>) -> Result<()> {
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
        self.departures.clear();
        (self.entries, self.free) = Default::default();
        self.buffers = Buffers::new(self.backing.block_bytes, self.buffers.cost());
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

    /// Copies `count` elements from position `at` of a block into `out`, if it is at hand. This is a whole request.
    #[inline]
    pub fn read_stretch(&mut self, coords: &[u64], at: u64, count: u64, out: &mut [u8]) -> bool {
        let Some(slot) = self.entries.find(coords) else { return false };
        let Content::Held(block @ Block { is_loaded: true, .. }) = &self.entries[slot].content else { return false };
        let size = count as usize * self.backing.element;
        out[..size].copy_from_slice(&block.bytes[at as usize * self.backing.element..][..size]);
        let is_dirty = !block.dirty.is_empty();
        (self.request, self.hits) = (self.request + 1, self.hits + 1);
        self.touch(slot, count, self.backing.live(coords, &self.dims), is_dirty);
        true
    }

    /// Copies `bytes` to position `at` of a block, if that is being written already. It starts a request.
    #[inline]
    pub fn write_stretch(&mut self, coords: &[u64], at: u64, count: u64, bytes: &[u8]) -> bool {
        let Some(slot) = self.entries.find(coords).filter(|&slot| self.is_dirty(slot)) else { return false };
        let (size, live) = (self.backing.element, self.backing.live(coords, &self.backing.max));
        let block = self.block(slot);
        block.bytes_mut()[at as usize * size..][..count as usize * size]
            .copy_from_slice(&bytes[..count as usize * size]);
        block.mark(at..at + count);
        (self.request, self.hits) = (self.request + 1, self.hits + 1);
        self.touch(slot, count, live, true);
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
        if let Content::Coming(task) = std::mem::take(&mut entry.content) {
            return Ok(Found::Coming(task));
        }
        let keeps = match wish {
            Wish::Pass | Wish::Note => false,
            Wish::Keep => true,
            Wish::Rent { cost, is_piecemeal } => {
                // A caller that keeps making requests of a few costly pieces each is moving through tiles.
                let is_tile = is_piecemeal && self.request > 4 && cost >= self.backing.block_bytes as u64 / 2;
                let is_known = entry.rent > 0 || is_tile;
                entry.rent = entry.rent.saturating_add(cost);
                !is_used_up && is_known && entry.rent >= self.backing.block_bytes as u64 / 4
            }
        };
        Ok(Found::Missing(keeps.then_some(if is_used_up { Need::Spare } else { Need::Wanted })))
    }

    /// Takes in a block that a reader has loaded.
    pub fn admit(&mut self, coords: &[u64], mut block: Block) {
        let slot = self.entries.find_or_add(coords);
        if !matches!(self.entries[slot].content, Content::Absent) {
            return self.give_back(block);
        }
        block.is_loaded = true;
        self.entries[slot].content = Content::Held(block);
        self.entries[slot].request = self.request;
        let is_used_up = self.entries[slot].used >= self.backing.live(coords, &self.dims) && !self.has_returns();
        self.entries.requeue(slot, if is_used_up { Queue::Spent } else { Queue::Live });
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
        Ok(())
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
        Ok(Some(Block { bytes: Arc::new(self.buffers.make()?), is_loaded: false, dirty: Coverage::default() }))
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

    fn is_dirty(&self, slot: Slot) -> bool {
        matches!(&self.entries[slot].content, Content::Held(block) if !block.dirty.is_empty())
    }

    fn evict(&mut self, slot: Slot) {
        self.entries.requeue(slot, Queue::Ghosts);
        self.entries[slot].rent = 0;
        if let Content::Held(block) = std::mem::take(&mut self.entries[slot].content) {
            self.give_back(block);
        }
    }

    /// Keeps a block for reuse, unless a reader still has its bytes.
    fn give_back(&mut self, mut block: Block) {
        if Arc::get_mut(&mut block.bytes).is_some() {
            block.dirty.clear();
            self.free.push(Block { is_loaded: false, ..block });
        }
    }

    /// Lets go of blocks until at most `most` are left, or none can go.
    fn shrink_to(&mut self, most: usize) -> Result<()> {
        while self.buffers.count() > most {
            if let Some(block) = self.free.pop() {
                Arc::into_inner(block.bytes).into_iter().for_each(|buffer| self.buffers.release(buffer));
            } else if !self.make_way(Need::Required)? {
                break;
            }
        }
        Ok(())
    }

    /// Gives up at least `bytes`, if possible, to another cache.
    fn surrender(&mut self, bytes: usize) {
        // A foreign filter or driver runs only in calls on its own dataset.
        if self.backing.is_parallel() || !self.has_unwritten() {
            let blocks = bytes.max(4 << 20).div_ceil(self.buffers.cost());
            // A failure has poisoned the file that owns the block, so its next change or flush reports it.
            let _ = self.shrink_to(self.buffers.count().saturating_sub(blocks));
        }
    }
}
