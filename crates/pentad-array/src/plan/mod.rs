//! The chunk planner: which chunks a transfer touches, and where each one's elements lie in memory.

mod grid;
mod listed;
mod transfer;

use std::ops::Range;

use pentad_format::Dims;

use crate::{Error, Result, Runs, Selection};
use grid::{Cuts, Grid};
use listed::Listed;

/// `repeat` stretches of `length` elements that correspond in a chunk and in memory. All count elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pair {
    /// The first element's position in the chunk.
    pub file: u64,
    /// Its position in memory.
    pub memory: u64,
    /// The elements in each stretch.
    pub length: u64,
    /// The number of stretches.
    pub repeat: u64,
    /// The distance from one stretch's start to the next, in the chunk.
    pub file_stride: u64,
    /// The same in memory.
    pub memory_stride: u64,
}

impl Pair {
    #[inline]
    fn single(file: u64, memory: u64, length: u64) -> Self {
        Self { file, memory, length, repeat: 1, file_stride: length, memory_stride: length }
    }

    /// The start of each stretch, in the chunk and in memory.
    #[inline]
    pub fn starts(self) -> impl Iterator<Item = (u64, u64)> {
        (0..self.repeat).map(move |n| (self.file + n * self.file_stride, self.memory + n * self.memory_stride))
    }

    /// One past the last position in the chunk.
    #[inline]
    pub fn file_end(&self) -> u64 {
        self.file + (self.repeat - 1) * self.file_stride + self.length
    }
}

/// Pairs a selection in a chunked array with one in memory. Its parts, one for each chunk that is touched, come in
/// the row-major order of the chunks, and any thread can take any of them.
///
/// Hyperslabs of up to four axes allocate nothing, unless their stride skips whole chunks.
#[derive(Debug)]
pub struct Plan<'a> {
    dims: &'a [u64],
    chunk: Dims,
    len: usize,
    file: FileSide,
    memory: Runs<'a>,
    /// Whether the file side yields positions in memory, or else ordinals that `memory` must look up.
    is_direct: bool,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "the common case must not allocate")]
enum FileSide {
    Grid(Grid),
    Listed(Listed),
}

impl<'a> Plan<'a> {
    /// Plans a transfer between `file`, in an array of `dims` cut into chunks of `chunk`, and `memory`, in an array
    /// of `memory_dims`. Both are validated. `All` in a memory array of no axes is as many elements as `file` has.
    #[inline]
    pub fn new(
        file: &Selection,
        dims: &'a [u64],
        chunk: &[u64],
        memory: &'a Selection,
        memory_dims: &[u64],
    ) -> Result<Self> {
        file.validate(dims)?;
        memory.validate(memory_dims)?;
        let count = file.count(dims);
        let is_flat = memory_dims.is_empty() && matches!(memory, Selection::All);
        let memory = if is_flat { Runs::dense(count) } else { memory.runs(memory_dims) };
        if memory.count() != count {
            return Err(Error::Count { file: count, memory: memory.count() });
        }
        let chunk_size = chunk.iter().try_fold(1_u64, |size, &dim| size.checked_mul(dim)).unwrap_or(0);
        if count > 0 && (chunk.len() != dims.len() || chunk_size == 0 || count > isize::MAX as u64) {
            return Err(Error::selection("the selection is too large, or the chunks do not suit the array"));
        }
        let mut plan =
            Self { dims, chunk: Dims::new(), len: 0, file: FileSide::Grid(Grid::default()), memory, is_direct: true };
        if count > 0 {
            chunk.iter().for_each(|&dim| plan.chunk.push(dim));
            plan.divide(file);
        }
        Ok(plan)
    }

    #[inline]
    fn divide(&mut self, file: &Selection) {
        match (file, &mut self.file) {
            (Selection::All | Selection::Slab(_), FileSide::Grid(grid)) => {
                self.len = grid.divide(file, self.dims, &self.chunk);
                self.is_direct = grid.aim_at(&self.memory);
            }
            _ => {
                let first = self.memory.contiguous().map(|range| range.start);
                let listed = Listed::new(file, self.dims, &self.chunk, first.unwrap_or(0));
                (self.len, self.is_direct) = (listed.len(), first.is_some());
                self.file = FileSide::Listed(listed);
            }
        }
    }

    /// The chunk shape that cuts a contiguous array into bands of at most `limit` elements, each one stretch of the
    /// array. A band starts at [`Part::origin`], and the last one on an axis may reach past the array.
    pub fn bands(dims: &[u64], limit: u64) -> Dims {
        let mut chunk = Dims::from_slice(dims);
        let mut room = limit;
        for size in chunk.iter_mut().rev() {
            let whole = (*size).max(1);
            (*size, room) = (whole.min(room.max(1)), room / whole);
        }
        chunk
    }

    /// The number of chunks touched.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether nothing is selected.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of elements.
    #[inline]
    pub fn count(&self) -> u64 {
        self.memory.count()
    }

    /// Where the elements lie in memory.
    #[inline]
    pub fn memory(&self) -> &Runs<'a> {
        &self.memory
    }

    /// One chunk's share, in constant time. It panics unless `index` is below [`len`](Self::len).
    #[inline]
    pub fn part(&self, index: usize) -> Part<'_> {
        assert!(index < self.len, "the plan has no such part");
        let mut part = Part { plan: self, index, parts: 1, count: 0, coords: Dims::new(), cuts: Cuts::new() };
        part.count = match &self.file {
            FileSide::Grid(grid) => grid.locate(index, &mut part.coords, &mut part.cuts),
            FileSide::Listed(listed) => listed.locate(index, &mut part.coords),
        };
        part
    }

    /// `len` parts from the `index`th on, which move as one between memory and their chunks laid end to end. That goes
    /// through memory row by row, and spares small chunks their bookkeeping. It panics past [`Part::strip_len`].
    #[inline]
    pub fn strip(&self, index: usize, len: usize) -> Part<'_> {
        let part = self.part(index);
        assert!(len == 1 || (1..=part.strip_len()).contains(&len), "the parts make no strip");
        Part { parts: len, ..part }
    }

    /// Every chunk's share.
    #[inline]
    pub fn parts(&self) -> impl ExactSizeIterator<Item = Part<'_>> {
        (0..self.len).map(|index| self.part(index))
    }

    /// Turns a pair whose memory side counts ordinals into pairs of positions.
    fn look_up(&self, pair: Pair, visit: &mut dyn FnMut(Pair)) {
        if pair.length == 1 && pair.memory_stride == 1 {
            let Pair { mut file, file_stride, .. } = pair;
            return self.memory.for_each_in(pair.memory..pair.memory + pair.repeat, &mut |run| {
                let (repeat, memory_stride, times) =
                    if run.length == 1 { (run.repeat, run.stride, 1) } else { (run.length, 1, run.repeat) };
                for memory in (0..times).map(|n| run.offset + n * run.stride) {
                    visit(Pair { file, memory, length: 1, repeat, file_stride, memory_stride });
                    file = file.wrapping_add(repeat.wrapping_mul(file_stride));
                }
            });
        }
        for (mut file, ordinal) in pair.starts() {
            self.memory.for_each_in(ordinal..ordinal + pair.length, &mut |run| {
                visit(Pair {
                    repeat: run.repeat,
                    memory_stride: run.stride,
                    ..Pair::single(file, run.offset, run.length)
                });
                file += run.length * run.repeat;
            });
        }
    }
}

/// The elements of a [`Plan`] that lie in one chunk. Positions in a chunk are row-major in the full chunk shape.
///
/// A [strip](Plan::strip) visits and moves the elements of all its chunks, and otherwise describes the first.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    plan: &'a Plan<'a>,
    index: usize,
    /// More than one in a strip.
    parts: usize,
    count: u64,
    coords: Dims,
    cuts: Cuts,
}

impl Part<'_> {
    /// The part's place in its plan.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The chunk's coordinates, counted in chunks.
    #[inline]
    pub fn coords(&self) -> &[u64] {
        &self.coords
    }

    /// The position of the chunk's first element in the whole array.
    #[inline]
    pub fn origin(&self) -> u64 {
        let axes = self.coords.iter().zip(&self.plan.chunk).zip(self.plan.dims);
        axes.fold(0, |origin, ((at, chunk), dim)| origin * dim + at * chunk)
    }

    /// The number of elements, with repeated points counted each time.
    #[inline]
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Whether every element of the chunk that lies inside the array is selected. For points it is always false.
    #[inline]
    pub fn covers_chunk(&self) -> bool {
        let axes = self.coords.iter().zip(&self.plan.chunk).zip(self.plan.dims);
        let inside: u64 = axes.map(|((at, &chunk), dim)| chunk.min(dim - at * chunk)).product();
        self.count == inside && !self.is_points()
    }

    /// Whether its elements were named one by one.
    #[inline]
    pub fn is_points(&self) -> bool {
        matches!(&self.plan.file, FileSide::Listed(listed) if listed.may_repeat())
    }

    /// How many parts, from this one on, take the same elements from neighbouring chunks on the last axis.
    #[inline]
    pub fn strip_len(&self) -> usize {
        match &self.plan.file {
            FileSide::Grid(grid) if self.plan.is_direct => grid.strip(&self.cuts).0 as usize,
            _ => 1,
        }
    }

    /// The parts of the plan that it stands for.
    #[inline]
    pub(crate) fn indexes(&self) -> Range<usize> {
        self.index..self.index + self.parts
    }

    /// From the lowest position touched in the chunk to one past the highest.
    #[inline]
    pub fn span(&self) -> Range<u64> {
        match &self.plan.file {
            FileSide::Grid(grid) => grid.span(&self.coords, &self.cuts),
            FileSide::Listed(listed) => listed.span(self.index),
        }
    }

    /// The part as one stretch on both sides, if it is known to be one.
    #[inline]
    pub fn contiguous(&self) -> Option<Pair> {
        let FileSide::Grid(grid) = &self.plan.file else { return None };
        grid.contiguous(&self.coords, &self.cuts).filter(|_| self.plan.is_direct && self.parts == 1)
    }

    /// Visits every element once. Repeated points keep their order; no other order is promised.
    #[inline]
    pub fn for_each(&self, visit: &mut dyn FnMut(Pair)) {
        let mut look_up;
        let visit: &mut dyn FnMut(Pair) = if self.plan.is_direct {
            visit
        } else {
            look_up = |pair| self.plan.look_up(pair, visit);
            &mut look_up
        };
        match &self.plan.file {
            FileSide::Grid(grid) if self.parts > 1 => self.for_each_in_strip(grid, visit),
            FileSide::Grid(grid) => grid.for_each(&self.coords, &self.cuts, visit),
            FileSide::Listed(listed) => listed.for_each(self.index, visit),
        }
    }

    /// The positions of its elements in the chunk and in memory, if it is a list of those.
    #[inline]
    fn points(&self) -> Option<&[[u64; 2]]> {
        match &self.plan.file {
            FileSide::Listed(listed) if self.plan.is_direct => listed.points(self.index),
            _ => None,
        }
    }

    fn for_each_in_strip(&self, grid: &Grid, visit: &mut dyn FnMut(Pair)) {
        let (repeat, file_stride, memory_stride) =
            (self.parts as u64, self.plan.chunk.iter().product(), grid.strip(&self.cuts).1);
        grid.for_each(&self.coords, &self.cuts, &mut |pair @ Pair { length, .. }| {
            for (file, memory) in pair.starts() {
                visit(if length == file_stride && length == memory_stride {
                    Pair::single(file, memory, length * repeat)
                } else {
                    Pair { file, memory, length, repeat, file_stride, memory_stride }
                });
            }
        });
    }

    /// Visits elements until `visit` fails.
    pub fn try_for_each<E>(
        &self,
        mut visit: impl FnMut(Pair) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut failure = None;
        self.for_each(&mut |pair| {
            if failure.is_none() {
                failure = visit(pair).err();
            }
        });
        failure.map_or(Ok(()), Err)
    }
}
