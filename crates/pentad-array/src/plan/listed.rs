//! The file side of a plan for points and irregular selections: pieces are listed once and bucketed by chunk.

use std::ops::Range;

use pentad_format::Dims;

use super::Pair;
use crate::runs::pitches;
use crate::selection::Level;
use crate::{Points, Selection};

#[derive(Debug)]
pub(super) struct Listed {
    /// The number of chunks on each axis.
    grid: Dims,
    /// Each chunk's row-major number, and where its entries end.
    buckets: Vec<(u64, usize)>,
    entries: Entries,
}

#[derive(Debug)]
enum Entries {
    /// Positions in the chunk and in memory.
    Points(Vec<[u64; 2]>),
    Pairs(Vec<Pair>),
}

/// How an array is cut into chunks.
struct Tiling<'a> {
    chunk: &'a [u64],
    pitches: Dims,
    grid_pitches: Dims,
}

impl Listed {
    /// The memory side of its pairs counts ordinals from `first`.
    pub fn new(selection: &Selection, dims: &[u64], chunk: &[u64], first: u64) -> Self {
        let grid: Dims = dims.iter().zip(chunk).map(|(dim, &chunk)| dim.div_ceil(chunk)).collect();
        let tiling = Tiling { chunk, pitches: pitches(chunk), grid_pitches: pitches(&grid) };
        let chunks = grid.iter().product();
        let mut numbers = Vec::new();
        if let Selection::Points(points) = selection {
            let offsets = tiling.list_points(points, &mut numbers);
            let (buckets, entries) = bucket(&numbers, chunks, |n| [offsets[n], first + n as u64]);
            return Self { grid, buckets, entries: Entries::Points(entries) };
        }
        let mut pairs = Vec::new();
        if let Selection::Irregular(set) = selection
            && let Some(root) = set.root()
        {
            tiling.list_level(root, 0, 0, Pair::single(0, first, 0), &mut |number, pair| {
                numbers.push(number);
                pairs.push(pair);
            });
        }
        let (buckets, entries) = bucket(&numbers, chunks, |n| pairs[n]);
        Self { grid, buckets, entries: Entries::Pairs(entries) }
    }

    pub fn len(&self) -> usize {
        self.buckets.len()
    }

    pub fn may_repeat(&self) -> bool {
        matches!(self.entries, Entries::Points(_))
    }

    fn range(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |previous| self.buckets[previous].1)..self.buckets[index].1
    }

    /// Finds the `index`th chunk, and returns its number of elements.
    pub fn locate(&self, index: usize, coords: &mut Dims) -> u64 {
        coords.clone_from(&self.grid);
        let mut rest = self.buckets[index].0;
        for coord in coords.iter_mut().rev() {
            (*coord, rest) = (rest % *coord, rest / *coord);
        }
        match &self.entries {
            Entries::Points(_) => self.range(index).len() as u64,
            Entries::Pairs(pairs) => pairs[self.range(index)].iter().map(|pair| pair.length * pair.repeat).sum(),
        }
    }

    pub fn span(&self, index: usize) -> Range<u64> {
        let (mut start, mut end) = (u64::MAX, 0);
        self.for_each(index, |pair| (start, end) = (start.min(pair.file), end.max(pair.file_end())));
        start..end
    }

    pub fn for_each(&self, index: usize, mut visit: impl FnMut(Pair)) {
        match &self.entries {
            Entries::Points(points) => {
                points[self.range(index)].iter().for_each(|&[file, memory]| visit(Pair::single(file, memory, 1)));
            }
            Entries::Pairs(pairs) => pairs[self.range(index)].iter().copied().for_each(visit),
        }
    }
}

impl Tiling<'_> {
    /// Lists each point's chunk in `numbers`, and returns its position there.
    fn list_points(&self, points: &Points, numbers: &mut Vec<u64>) -> Vec<u64> {
        let (pitches, grid_pitches) = (self.pitches.as_slice(), self.grid_pitches.as_slice());
        numbers.reserve(points.len());
        let locate = |point: &[u64]| {
            let (mut number, mut offset) = (0, 0);
            for (((at, chunk), pitch), grid_pitch) in point.iter().zip(self.chunk).zip(pitches).zip(grid_pitches) {
                number += at / chunk * grid_pitch;
                offset += at % chunk * pitch;
            }
            numbers.push(number);
            offset
        };
        points.iter().map(locate).collect()
    }

    /// Lists the pieces of `level`. `outer` holds what the earlier axes contribute, and the rows of the last of them.
    fn list_level(&self, level: &Level, axis: usize, number: u64, outer: Pair, list: &mut dyn FnMut(u64, Pair)) {
        let (chunk, pitch) = (self.chunk[axis], self.pitches[axis]);
        for span in &level.spans {
            let mut at = span.start;
            while at < span.end {
                let number = number + at / chunk * self.grid_pitches[axis];
                let file = outer.file + at % chunk * pitch;
                let memory = outer.memory + span.before + (at - span.start) * span.weight();
                let mut taken = (span.end - at).min(chunk - at % chunk);
                if let Some(below) = &span.below {
                    if axis + 2 < self.chunk.len() {
                        taken = 1;
                    }
                    let rows =
                        Pair { file, memory, length: 0, repeat: taken, file_stride: pitch, memory_stride: below.count };
                    self.list_level(below, axis + 1, number, rows, list);
                } else {
                    list(number, Pair { file, memory, length: taken, ..outer });
                }
                at += taken;
            }
        }
    }
}

/// Sorts entries by their chunk's number, stably, and lists each chunk with the end of its entries.
fn bucket<T: Copy + Default>(numbers: &[u64], chunks: u64, entry: impl Fn(usize) -> T) -> (Vec<(u64, usize)>, Vec<T>) {
    let mut buckets = Vec::new();
    let mut total = 0;
    if chunks > 4 * numbers.len() as u64 {
        let mut order: Vec<_> = numbers.iter().copied().zip(0_usize..).collect();
        order.sort_unstable();
        for alike in order.chunk_by(|a, b| a.0 == b.0) {
            total += alike.len();
            buckets.push((alike[0].0, total));
        }
        return (buckets, order.iter().map(|&(_, n)| entry(n)).collect());
    }
    let mut next = vec![0_usize; chunks as usize];
    numbers.iter().for_each(|&number| next[number as usize] += 1);
    for (number, slot) in next.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
        total += std::mem::replace(slot, total);
        buckets.push((number as u64, total));
    }
    let mut entries = vec![T::default(); total];
    for (n, &number) in numbers.iter().enumerate() {
        entries[next[number as usize]] = entry(n);
        next[number as usize] += 1;
    }
    (buckets, entries)
}
