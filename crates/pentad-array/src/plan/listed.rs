//! The file side of a plan for points and irregular selections: pieces are listed once and bucketed by chunk.

use std::ops::Range;

use pentad_format::Dims;

use super::Pair;
use crate::runs::pitches;
use crate::selection::Level;
use crate::{Selection, pages};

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
        if let Selection::Points(points) = selection {
            let places = || points.iter().map(|point| tiling.locate(point));
            let entries = places().zip(first..).map(|((number, offset), ordinal)| (number, [offset, ordinal]));
            let (buckets, entries) = bucket(places().map(|place| place.0), entries, chunks);
            return Self { grid, buckets, entries: Entries::Points(entries) };
        }
        let (mut numbers, mut pairs) = (Vec::new(), Vec::new());
        if let Selection::Irregular(set) = selection
            && let Some(root) = set.root()
        {
            tiling.list_level(root, 0, 0, Pair::single(0, first, 0), &mut |number, pair| {
                numbers.push(number);
                pairs.push(pair);
            });
        }
        let (buckets, entries) = bucket(numbers.iter().copied(), numbers.iter().copied().zip(pairs), chunks);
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
        let cover = |all: Range<u64>, one: Range<u64>| all.start.min(one.start)..all.end.max(one.end);
        let (nothing, range) = (Range { start: u64::MAX, end: 0 }, self.range(index));
        match &self.entries {
            Entries::Points(points) => points[range].iter().map(|&[file, _]| file..file + 1).fold(nothing, cover),
            Entries::Pairs(pairs) => pairs[range].iter().map(|pair| pair.file..pair.file_end()).fold(nothing, cover),
        }
    }

    /// The positions of a part's elements in its chunk and in memory, if it is made of points.
    pub fn points(&self, index: usize) -> Option<&[[u64; 2]]> {
        if let Entries::Points(points) = &self.entries { Some(&points[self.range(index)]) } else { None }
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
    /// The number of a point's chunk, and its position there.
    #[inline]
    fn locate(&self, point: &[u64]) -> (u64, u64) {
        let axes = point.iter().zip(self.chunk).zip(&self.pitches[..]).zip(&self.grid_pitches[..]);
        axes.fold((0, 0), |(number, offset), (((at, chunk), pitch), grid_pitch)| {
            (number + at / chunk * grid_pitch, offset + at % chunk * pitch)
        })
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

/// Sorts `entries` by their chunks' `numbers`, stably, and lists each chunk with the end of its entries.
fn bucket<T: Copy + Default>(
    numbers: impl ExactSizeIterator<Item = u64>,
    entries: impl Iterator<Item = (u64, T)>,
    chunks: u64,
) -> (Vec<(u64, usize)>, Vec<T>) {
    let mut buckets = Vec::new();
    let mut total = 0;
    if chunks > 4 * numbers.len() as u64 {
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| entry.0);
        for alike in entries.chunk_by(|a, b| a.0 == b.0) {
            total += alike.len();
            buckets.push((alike[0].0, total));
        }
        return (buckets, entries.into_iter().map(|entry| entry.1).collect());
    }
    let mut next = vec![0_usize; chunks as usize];
    numbers.for_each(|number| next[number as usize] += 1);
    for (number, slot) in next.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
        total += std::mem::replace(slot, total);
        buckets.push((number as u64, total));
    }
    let mut sorted = pages::roomy_vec(total).unwrap_or_default();
    sorted.resize(total, T::default());
    for (number, entry) in entries {
        sorted[next[number as usize]] = entry;
        next[number as usize] += 1;
    }
    (buckets, sorted)
}
