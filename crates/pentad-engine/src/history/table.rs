//! A checksum for each block of a file.

use std::ops::Range;

use pentad_format::history::{Entry, Run};
use pentad_store::digest;

/// The checksum of a block that reads as zeros, because it holds them or is not in use. It needs no keeping.
pub(super) const ABSENT: u64 = 0;

/// The most bytes that are read or copied at once, unless a block is larger.
const BATCH: u64 = 1 << 20;

pub(super) fn checksum(block: &[u8]) -> u64 {
    let is_zeros = block[0] == 0 && block[1..] == block[..block.len() - 1];
    if is_zeros { ABSENT } else { digest(block).max(1) }
}

/// Cuts the numbers of blocks of `block` bytes into runs that are worth one request.
pub(super) fn batches(numbers: Range<u64>, block: u64) -> impl Iterator<Item = Range<u64>> {
    let count = BATCH.div_ceil(block);
    numbers.clone().step_by(count as usize).map(move |first| first..numbers.end.min(first + count))
}

/// Gathers blocks' numbers and checksums, which come in order, into runs.
pub(super) fn runs(blocks: impl Iterator<Item = (u64, u64)>) -> Vec<Run> {
    let mut runs = Vec::<Run>::new();
    for (number, sum) in blocks {
        match runs.last_mut() {
            Some(last) if last.first + last.sums.len() as u64 == number => last.sums.push(sum),
            _ => runs.push(Run { first: number, sums: vec![sum] }),
        }
    }
    runs
}

/// Blocks past its end are absent.
#[derive(Clone, Default)]
pub(crate) struct Table(pub(super) Vec<u64>);

impl Table {
    pub(super) fn get(&self, number: u64) -> u64 {
        self.0.get(number as usize).copied().unwrap_or(ABSENT)
    }

    pub(super) fn clear(&mut self, numbers: Range<u64>) {
        let end = self.0.len().min(numbers.end as usize);
        self.0[end.min(numbers.start as usize)..end].fill(ABSENT);
    }

    /// Turns the table of the version before `version` into its own.
    pub(super) fn advance(&mut self, version: &Entry, block: u64) {
        self.0.resize(version.end.div_ceil(block) as usize, ABSENT);
        for run in &version.changes {
            self.0[run.first as usize..][..run.sums.len()].copy_from_slice(&run.sums);
        }
    }

    /// Takes over the blocks that are not absent.
    pub(super) fn expect(&mut self, changes: &[Run]) {
        for run in changes {
            self.0.resize(self.0.len().max(run.numbers().end as usize), ABSENT);
            for (own, &sum) in self.0[run.first as usize..].iter_mut().zip(&run.sums) {
                *own = if sum == ABSENT { *own } else { sum };
            }
        }
    }

    pub(super) fn changes_since(&self, earlier: &Self) -> Vec<Run> {
        const STRETCH: usize = 256;
        let differs = |&(first, sums): &(usize, &[u64])| earlier.0.get(first..first + sums.len()) != Some(sums);
        let stretches = (0..).step_by(STRETCH).zip(self.0.chunks(STRETCH)).filter(differs);
        let blocks = stretches.flat_map(|(first, sums)| (first as u64..).zip(sums.iter().copied()));
        runs(blocks.filter(|&(number, sum)| earlier.get(number) != sum))
    }

    /// Those of the blocks that are not absent.
    pub(super) fn present(&self, numbers: Range<u64>) -> impl Iterator<Item = (u64, u64)> {
        numbers.map(|number| (number, self.get(number))).filter(|&(_, sum)| sum != ABSENT)
    }

    /// The runs of blocks that are not absent.
    pub(super) fn occupied(&self) -> impl Iterator<Item = Range<u64>> {
        let mut next = 0;
        self.0.chunk_by(|&a, &b| (a == ABSENT) == (b == ABSENT)).filter_map(move |run| {
            next += run.len() as u64;
            (run[0] != ABSENT).then(|| next - run.len() as u64..next)
        })
    }
}
