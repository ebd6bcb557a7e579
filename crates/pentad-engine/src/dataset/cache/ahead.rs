//! Decoding chunks ahead of a sweep of small requests, so that those use every core too.

use std::sync::Arc;

use pentad_format::Dims;

use super::entries::{Content, Queue};
use super::{Cache, Need};
use crate::dataset::geometry::Positions;
use crate::dataset::scratch::Scratch;
use crate::{Result, pool};

/// The latest request that needed a new chunk.
#[derive(Default)]
pub(super) struct Sweep {
    /// The corners of its box of chunks.
    first: Dims,
    last: Dims,
    /// The axis along which a request last followed the one before it.
    axis: Option<usize>,
    /// How many requests have done so.
    steps: usize,
}

impl Sweep {
    /// Notes a request, and returns the axis along which the next ones are expected.
    fn step(&mut self, first: &[u64], last: &[u64]) -> Option<usize> {
        let mut moved =
            (0..self.last.len()).filter(|&axis| (self.first[axis], self.last[axis]) != (first[axis], last[axis]));
        let follows = |&axis: &usize| last[axis] > self.last[axis] && first[axis] <= self.last[axis] + 1;
        let axis = moved.next().filter(|axis| follows(axis) && moved.next().is_none());
        // A sweep that has reached the end of a line starts the next one further back.
        let has_wrapped = self.axis.is_some_and(|axis| first[axis] < self.first[axis]) && self.steps > 2;
        (self.axis, self.steps) = match axis {
            Some(_) if axis == self.axis => (axis, self.steps + 1),
            None if has_wrapped => (self.axis, 2),
            _ => (axis, 1),
        };
        (self.first, self.last) = (Dims::from_slice(first), Dims::from_slice(last));
        self.axis.filter(|_| self.steps >= 2)
    }
}

impl Cache {
    /// Notes that a request needed a new chunk among those from `first` to `last`, and starts on the next ones.
    pub fn look_ahead(&mut self, first: &[u64], last: &[u64]) -> Result<()> {
        let Some(axis) = self.sweep.step(first, last) else { return Ok(()) };
        let mut region: smallvec::SmallVec<[_; 4]> = first.iter().zip(last).map(|(&from, &to)| from..to + 1).collect();
        let across = (Positions::count(&region) / (region[axis].end - region[axis].start)) as usize;
        let depth = (6 * pool::threads()).min(2 * self.sweep.steps).div_ceil(across).max(2);
        if across > 2 * pool::threads() || self.backing.block_bytes < 4096 || !self.could_hold(4 * depth * across) {
            return Ok(());
        }
        let end = self.dims[axis].div_ceil(self.backing.block[axis]);
        region[axis] = last[axis] + 1..end.min(last[axis] + 1 + depth as u64);

        let mut positions = Positions::new(&region);
        while let Some(coords) = positions.next() {
            if self.entries.find(coords).is_some_and(|slot| self.entries[slot].queue != Queue::Ghosts) {
                continue;
            }
            // Damage is for the request that needs the chunk to report.
            let Ok(Some(record)) = self.backing.locate_one(coords, &self.dims) else { continue };
            let Some(mut block) = self.acquire(Need::Spare)? else { break };
            let (backing, is_filtered) = (Arc::clone(&self.backing), self.backing.is_filtered_at(coords, &self.dims));
            let slot = self.entries.find_or_add(coords);
            self.entries[slot].content = Content::Coming(pool::spawn(move || {
                Scratch::with(&backing, |Scratch { stored, codec, .. }| {
                    backing.load(record, is_filtered, block.bytes_mut(), stored, codec)
                })?;
                Ok(block)
            }));
            self.entries[slot].request = self.request;
            self.entries.requeue(slot, Queue::Live);
        }
        Ok(())
    }
}
