//! The read-ahead cache.
//!
//! A miss fetches one block, so that a tiny job reads little. A miss right behind cached bytes fetches more than the
//! run before it held, so that sequential access soon moves large runs. Hits earn the right to fetch all around a
//! miss, which does the same for dense access in any order. The oldest run leaves first.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::Device;
use crate::ranges::{copy_overlap, window};
use crate::{Piece, Traits, extent};

/// The cache's size, unless the user chose one.
pub(super) fn default_size(traits: &Traits) -> usize {
    // Over the system's own cache, faulting in more memory costs more than reading again.
    if traits.remote || traits.alignment > 1 { 32 << 20 } else { 1 << 20 }
}

/// After this many requests, a remote file that fits is fetched gap by gap, since its metadata is everywhere.
const SCATTERED: usize = 4;

/// Up to this many runs are searched rather than looked up.
const FEW_RUNS: usize = 8;

/// Each byte that is found in the cache pays for this many that are fetched around a miss.
const CREDIT: u64 = 2;

pub(super) struct Cache {
    /// Longer reads gain nothing from a copy, and go around.
    pub largest_read: usize,
    /// The base 2 logarithm of the block size.
    shift: u32,
    /// How many times longer a run is than the one that it follows.
    growth: u64,
    /// In blocks.
    longest_run: u64,
    capacity: usize,
    content: Mutex<Content>,
}

#[derive(Default)]
struct Content {
    runs: VecDeque<(u64, Box<[u8]>)>,
    /// For each block, its run's place in `runs` plus `evicted`. It is empty until there are more than a few.
    blocks: HashMap<u64, usize>,
    evicted: usize,
    /// The memory of the run that left last, for the next of its length.
    spare: Box<[u8]>,
    bytes: usize,
    /// The bytes that may be fetched on the chance that they are wanted.
    credit: u64,
    /// Counts changes to the storage, so that a fetch which raced with one is not kept.
    version: u64,
}

impl Content {
    /// The place in `runs` of the one that holds `block`.
    #[inline]
    fn place(&self, shift: u32, block: u64) -> Option<usize> {
        if self.blocks.is_empty() {
            return self.runs.iter().position(|(start, bytes)| extent(*start, bytes).contains(&(block << shift)));
        }
        Some(self.blocks.get(&block)? - self.evicted)
    }

    #[inline]
    fn run(&self, shift: u32, block: u64) -> Option<Piece<'_>> {
        let (start, bytes) = &self.runs[self.place(shift, block)?];
        Some((*start, bytes))
    }

    /// How many runs there have been.
    fn arrived(&self) -> usize {
        self.evicted + self.runs.len()
    }

    /// Copies from the front of the range until a block is missing, and returns that block's offset.
    fn read(&self, shift: u32, offset: u64, buffer: &mut [u8], mut next: u64) -> Option<u64> {
        while next < extent(offset, buffer).end {
            let Some(run) = self.run(shift, next >> shift) else { return Some(next) };
            copy_overlap(run, (offset, buffer));
            next = extent(run.0, run.1).end;
        }
        None
    }

    /// Calls `change` on every run that meets `range`, and perhaps on others.
    fn change(&mut self, shift: u32, range: Range<u64>, mut change: impl FnMut(u64, &mut [u8])) {
        self.version += 1;
        if (range.end - range.start) >> shift >= self.runs.len() as u64 {
            return self.runs.iter_mut().for_each(|(start, bytes)| change(*start, bytes));
        }
        let mut next = range.start >> shift << shift;
        while next < range.end {
            next = match self.place(shift, next >> shift) {
                Some(place) => {
                    let (start, bytes) = &mut self.runs[place];
                    change(*start, bytes);
                    extent(*start, bytes).end
                }
                None => next + (1 << shift),
            };
        }
    }
}

impl Cache {
    pub fn new(traits: &Traits, capacity: usize, page: usize) -> Self {
        let (block, growth, longest_run, largest_read) =
            if traits.remote { (512 << 10, 4, 16 << 20, 512 << 10) } else { (1 << 10, 2, 64 << 10, 8 << 10) };
        let block = block.max(page).max(traits.alignment).next_power_of_two();
        Self {
            largest_read: largest_read.max(page).max(traits.alignment),
            shift: block.ilog2(),
            growth,
            longest_run: (longest_run.min(capacity / 4) / block).max(1) as u64,
            capacity,
            content: Mutex::default(),
        }
    }

    /// Fills `buffer` if all of it is cached.
    pub fn try_read(&self, offset: u64, buffer: &mut [u8]) -> bool {
        self.content.lock().read(self.shift, offset, buffer, offset).is_none()
    }

    pub fn read(&self, device: &Device, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (mut content, mut next) = (self.content.lock(), offset);
        content.credit += CREDIT * buffer.len() as u64;
        while let Some(missing) = content.read(self.shift, offset, buffer, next) {
            let (blocks, version) =
                (self.plan(device, &mut content, missing..extent(offset, buffer).end), content.version);
            let len = ((blocks.end - blocks.start) << self.shift) as usize;
            let spare = (content.spare.len() == len).then(|| std::mem::take(&mut content.spare));
            let arrived = content.arrived();
            drop(content);
            let start = blocks.start << self.shift;
            let mut bytes = spare.unwrap_or_else(|| vec![0; len].into_boxed_slice());
            if device.read_uncached(start, &mut bytes).is_err() {
                // The fault may lie in bytes that nobody asked for.
                return device.read_uncached(offset, buffer);
            }
            copy_overlap((start, &bytes), (offset, buffer));
            next = blocks.end << self.shift;
            content = self.content.lock();
            let is_vacant =
                content.arrived() == arrived || blocks.clone().all(|block| content.place(self.shift, block).is_none());
            if content.version == version && is_vacant {
                self.insert(&mut content, blocks, bytes);
            }
        }
        Ok(())
    }

    /// The blocks to fetch, given that the first of those in `wanted` is missing.
    fn plan(&self, device: &Device, content: &mut Content, wanted: Range<u64>) -> Range<u64> {
        let (first, needed) = (wanted.start >> self.shift, ((wanted.end - 1) >> self.shift) + 1);
        let (half, credit) =
            (self.longest_run.div_ceil(2), content.credit.saturating_sub(CREDIT * (wanted.end - wanted.start)));
        let before = first.checked_sub(1).and_then(|block| content.run(self.shift, block));
        let ahead = before.map_or(0, |(_, run)| (run.len() as u64 >> self.shift) * self.growth).min(self.longest_run);
        let is_dense = !device.traits.remote && ahead < half && credit >= half << self.shift;
        let reach = if device.traits.remote && content.runs.len() >= SCATTERED && device.len() <= self.capacity as u64 {
            0..(device.len().saturating_sub(1) >> self.shift).max(first) + 1
        } else if is_dense {
            first - first % half..needed.next_multiple_of(half)
        } else {
            first..needed.max(first + ahead)
        };
        let is_held = |block: &u64| content.place(self.shift, *block).is_some();
        let start = (reach.start..first).rfind(is_held).map_or(reach.start, |held| held + 1);
        let end = (first + 1..reach.end).find(is_held).unwrap_or(reach.end);
        let spent = if is_dense { (end - start) << self.shift } else { 0 };
        content.credit = credit.saturating_sub(spent).min((4 * self.longest_run) << self.shift);
        start..end
    }

    fn insert(&self, content: &mut Content, blocks: Range<u64>, bytes: Box<[u8]>) {
        while content.bytes + bytes.len() > self.capacity
            && let Some((start, old)) = content.runs.pop_front()
        {
            for block in start >> self.shift..extent(start, &old).end >> self.shift {
                content.blocks.remove(&block);
            }
            content.bytes -= old.len();
            content.evicted += 1;
            content.spare = old;
        }
        let listed = if content.blocks.is_empty() { 0 } else { content.runs.len() };
        content.bytes += bytes.len();
        content.runs.push_back((blocks.start << self.shift, bytes));
        if listed > 0 || content.runs.len() > FEW_RUNS {
            for (place, (start, bytes)) in (content.evicted + listed..).zip(content.runs.range(listed..)) {
                content
                    .blocks
                    .extend((start >> self.shift..extent(*start, bytes).end >> self.shift).map(|block| (block, place)));
            }
        }
    }

    /// Follows a write.
    pub fn update(&self, pieces: &[Piece]) {
        let mut content = self.content.lock();
        for &piece in pieces {
            content.change(self.shift, extent(piece.0, piece.1), |start, run| copy_overlap(piece, (start, run)));
        }
    }

    /// Follows the clearing or cutting of `range`.
    pub fn zero(&self, range: Range<u64>) {
        self.content.lock().change(self.shift, range.clone(), |start, run| window(start, run, &range).fill(0));
    }

    pub fn clear(&self) {
        let mut content = self.content.lock();
        *content = Content { version: content.version + 1, ..Content::default() };
    }
}
