//! Freed ranges that a kept state of the file may still reach.

use std::collections::VecDeque;
use std::ops::Range;

use pentad_format::Address;
use pentad_format::file_space::Usage;

use super::Ranges;

#[derive(Clone, Default)]
pub(super) struct Quarantine {
    /// The ranges with the epochs that they were freed in, oldest first.
    queue: VecDeque<(u64, Usage, Range<Address>)>,
    all: Ranges,
}

impl Quarantine {
    pub fn total(&self) -> u64 {
        self.all.total()
    }

    pub fn overlaps(&self, range: &Range<Address>) -> bool {
        self.all.overlap(range).is_some()
    }

    /// The length of the range that ends at `end`, if one does.
    pub fn ending_at(&self, end: Address) -> Option<u64> {
        self.all.holding(end.checked_sub(1)?).filter(|range| range.end == end).map(|range| range.end - range.start)
    }

    pub fn admit(&mut self, epoch: u64, usage: Usage, range: Range<Address>) {
        if range.is_empty() {
            return;
        }
        self.all.insert(range.clone());
        match self.queue.back_mut() {
            Some(last) if (last.0, last.1, last.2.end) == (epoch, usage, range.start) => last.2.end = range.end,
            _ => self.queue.push_back((epoch, usage, range)),
        }
    }

    /// What was freed in `epoch`, which is the latest.
    pub fn latest(&self, epoch: u64) -> Ranges {
        let mut ranges = Ranges::default();
        self.queue
            .iter()
            .rev()
            .take_while(|entry| entry.0 == epoch)
            .for_each(|entry| _ = ranges.insert(entry.2.clone()));
        ranges
    }

    /// Takes out `ranges`, which are among the [`latest`](Self::latest).
    pub fn withdraw(&mut self, epoch: u64, ranges: impl Iterator<Item = Range<Address>>) {
        ranges.for_each(|range| self.all.remove(range));
        for (_, usage, mut rest) in self.queue.split_off(self.queue.partition_point(|entry| entry.0 < epoch)) {
            while let Some(found) = self.all.overlap(&rest) {
                let part = found.start.max(rest.start)..found.end.min(rest.end);
                rest.end = part.start;
                self.queue.push_back((epoch, usage, part));
            }
        }
    }

    /// Lets out one range that was freed before `epoch`.
    pub fn release(&mut self, epoch: u64) -> Option<(Usage, Range<Address>)> {
        let (_, usage, range) = self.queue.pop_front_if(|first| first.0 < epoch)?;
        self.all.remove(range.clone());
        Some((usage, range))
    }
}
