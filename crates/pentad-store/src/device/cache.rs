//! The read-ahead cache.
//!
//! A miss fetches one block, so that a tiny job reads little. A miss right behind cached bytes fetches more than the
//! run before it held, so that sequential and dense access soon moves large runs. The oldest run leaves first.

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
    /// For each block, its run's place in `runs` plus `evicted`.
    blocks: HashMap<u64, usize>,
    evicted: usize,
    /// The memory of the run that left last, for the next of its length.
    spare: Box<[u8]>,
    bytes: usize,
    /// Counts changes to the storage, so that a fetch which raced with one is not kept.
    version: u64,
}

impl Content {
    fn run(&self, block: u64) -> Option<Piece<'_>> {
        let (start, bytes) = &self.runs[self.blocks.get(&block)? - self.evicted];
        Some((*start, bytes))
    }

    /// Copies from the front of the range until a block is missing, and returns that block's offset.
    fn read(&self, shift: u32, offset: u64, buffer: &mut [u8], mut next: u64) -> Option<u64> {
        while next < extent(offset, buffer).end {
            let Some(run) = self.run(next >> shift) else { return Some(next) };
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
            next = match self.blocks.get(&(next >> shift)) {
                Some(place) => {
                    let (start, bytes) = &mut self.runs[place - self.evicted];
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
        while let Some(missing) = content.read(self.shift, offset, buffer, next) {
            let (blocks, version) = (self.plan(device, &content, missing..extent(offset, buffer).end), content.version);
            let len = ((blocks.end - blocks.start) << self.shift) as usize;
            let spare = (content.spare.len() == len).then(|| std::mem::take(&mut content.spare));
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
            if content.version == version && !blocks.clone().any(|block| content.blocks.contains_key(&block)) {
                self.insert(&mut content, blocks, bytes);
            }
        }
        Ok(())
    }

    /// The blocks to fetch, given that the first of those in `wanted` is missing.
    fn plan(&self, device: &Device, content: &Content, wanted: Range<u64>) -> Range<u64> {
        let first = wanted.start >> self.shift;
        if device.traits.remote && content.runs.len() >= SCATTERED && device.len() <= self.capacity as u64 {
            let (is_held, last) =
                (|block: &u64| content.blocks.contains_key(block), device.len().saturating_sub(1) >> self.shift);
            let start = (0..first).rfind(is_held).map_or(0, |held| held + 1);
            return start..(first + 1..=last).find(is_held).unwrap_or(last.max(first) + 1);
        }
        let before = first.checked_sub(1).and_then(|block| content.run(block));
        let ahead = before.map_or(0, |(_, run)| (run.len() as u64 >> self.shift) * self.growth).min(self.longest_run);
        let end = (((wanted.end - 1) >> self.shift) + 1).max(first + ahead);
        first..(first + 1..end).find(|block| content.blocks.contains_key(block)).unwrap_or(end)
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
        let place = content.evicted + content.runs.len();
        content.bytes += bytes.len();
        content.runs.push_back((blocks.start << self.shift, bytes));
        content.blocks.extend(blocks.map(|block| (block, place)));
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
