//! The file side of a plan for a regular hyperslab: each axis is cut on its own, and nothing is listed per chunk.

use std::ops::Range;

use pentad_format::Dims;
use smallvec::SmallVec;

use super::Pair;
use crate::{Runs, Selection, Slice};

/// For each axis, which of its selected indexes fall in one chunk.
pub(super) type Cuts = SmallVec<[Range<u64>; 4]>;

#[derive(Debug, Default)]
pub(super) struct Grid {
    axes: SmallVec<[Axis; 4]>,
    /// The chunks touched on each axis that skips some, one axis after another.
    sparse: Vec<u64>,
    /// The memory position of the first element.
    first: u64,
}

#[derive(Clone, Copy, Debug)]
struct Axis {
    slice: Slice,
    chunk: u64,
    /// The number of chunks touched.
    touched: u64,
    /// The first of them, or with `is_sparse` the place where `Grid::sparse` lists them.
    from: u64,
    is_sparse: bool,
    /// The distance between neighbours in a chunk.
    pitch: u64,
    /// The distance in memory between neighbours among the selected indexes.
    memory_pitch: u64,
}

/// One of the nested loops that visit a part.
#[derive(Clone, Copy)]
struct Loop {
    count: u64,
    file: u64,
    memory: u64,
}

impl Grid {
    /// Cuts up a selection that is valid and not empty, and returns the number of chunks touched.
    #[inline]
    pub fn divide(&mut self, selection: &Selection, dims: &[u64], chunks: &[u64]) -> usize {
        let slices = if let Selection::Slab(slab) = selection { slab.slices() } else { &[] };
        let mut len = 1;
        for (axis, (&dim, &chunk)) in dims.iter().zip(chunks).enumerate() {
            let slice = slices.get(axis).map_or(Slice::span(0, dim), Slice::joined);
            let is_sparse = slice.count > 1 && slice.stride - slice.block >= chunk;
            let (from, touched) = if is_sparse {
                self.list_chunks(&slice, chunk)
            } else if dim <= chunk {
                (0, 1)
            } else {
                (slice.start / chunk, (slice.end() - 1) / chunk - slice.start / chunk + 1)
            };
            self.axes.push(Axis { slice, chunk, touched, from, is_sparse, pitch: 0, memory_pitch: 0 });
            len *= touched as usize;
        }
        let (mut pitch, mut memory_pitch) = (1, 1);
        for axis in self.axes.iter_mut().rev() {
            (axis.pitch, axis.memory_pitch) = (pitch, memory_pitch);
            pitch *= axis.chunk;
            memory_pitch *= axis.slice.size();
        }
        len
    }

    fn list_chunks(&mut self, slice: &Slice, chunk: u64) -> (u64, u64) {
        let from = self.sparse.len();
        // The gaps are at least a chunk wide, so no two blocks share one.
        self.sparse.extend(slice.blocks().flat_map(|block| block.start / chunk..=(block.end - 1) / chunk));
        (from as u64, (self.sparse.len() - from) as u64)
    }

    /// Makes pairs hold positions in `memory`, if a step on each axis is always the same step there.
    #[inline]
    pub fn aim_at(&mut self, memory: &Runs) -> bool {
        let Some((first, steps)) = memory.as_lattice() else { return false };
        if !steps.is_empty() {
            let mut steps = steps.iter().filter(|step| step.count > 1);
            let (mut left, mut pitch) = (1_u64, 0);
            let mut pitches = Dims::new();
            for size in self.axes.iter().rev().map(|axis| axis.slice.size()) {
                if left == 1 && size > 1 {
                    (left, pitch) = steps.next().map_or((1, 0), |step| (step.count, step.stride));
                }
                if !left.is_multiple_of(size) {
                    return false;
                }
                pitches.push(pitch);
                (left, pitch) = (left / size, pitch.wrapping_mul(size));
            }
            self.axes.iter_mut().rev().zip(pitches).for_each(|(axis, pitch)| axis.memory_pitch = pitch);
        }
        self.first = first;
        true
    }

    /// Finds the `index`th chunk, and returns its number of elements.
    #[inline]
    pub fn locate(&self, index: usize, coords: &mut Dims, cuts: &mut Cuts) -> u64 {
        for _ in &self.axes {
            coords.push(0);
            cuts.push(0..0);
        }
        let (mut rest, mut count) = (index as u64, 1);
        for ((axis, coord), cut) in self.axes.iter().zip(coords).zip(cuts).rev() {
            let nth;
            (nth, rest) = if rest < axis.touched { (rest, 0) } else { (rest % axis.touched, rest / axis.touched) };
            *coord = if axis.is_sparse { self.sparse[(axis.from + nth) as usize] } else { axis.from + nth };
            let start = *coord * axis.chunk;
            *cut = axis.slice.count_below(start)..axis.slice.count_below(start.saturating_add(axis.chunk));
            count *= cut.end - cut.start;
        }
        count
    }

    /// How many chunks from this one on are selected from end to end of the last axis, and how far apart in memory
    /// they are.
    #[inline]
    pub fn strip(&self, cuts: &[Range<u64>]) -> (u64, u64) {
        match self.axes.last().zip(cuts.last()) {
            Some((axis, cut)) if axis.slice.count == 1 && cut.end - cut.start == axis.chunk => {
                ((axis.slice.block - cut.start) / axis.chunk, axis.chunk * axis.memory_pitch)
            }
            _ => (1, 0),
        }
    }

    #[inline]
    pub fn span(&self, coords: &[u64], cuts: &[Range<u64>]) -> Range<u64> {
        let mut span = 0..1;
        for ((axis, coord), cut) in self.axes.iter().zip(coords).zip(cuts) {
            span.start += (axis.slice.nth(cut.start) - coord * axis.chunk) * axis.pitch;
            span.end += (axis.slice.nth(cut.end - 1) - coord * axis.chunk) * axis.pitch;
        }
        span
    }

    #[inline]
    pub fn contiguous(&self, coords: &[u64], cuts: &[Range<u64>]) -> Option<Pair> {
        let (mut memory, mut length) = (self.first, 1);
        for (axis, cut) in self.axes.iter().zip(cuts).rev() {
            if cut.end - cut.start > 1 && axis.memory_pitch != length {
                return None;
            }
            memory += cut.start * axis.memory_pitch;
            length *= cut.end - cut.start;
        }
        let span = self.span(coords, cuts);
        (span.end - span.start == length).then(|| Pair::single(span.start, memory, length))
    }

    pub fn for_each(&self, coords: &[u64], cuts: &[Range<u64>], visit: &mut dyn FnMut(Pair)) {
        let mut loops = Loops::new();
        loops.push(Loop { count: 1, file: 1, memory: 1 });
        descend(&self.axes, coords, cuts, &mut loops, (0, self.first), visit);
    }
}

/// Innermost first. The first is the stretch, and steps by one on both sides.
type Loops = SmallVec<[Loop; 8]>;

/// Wraps `loops` in those of the remaining axes, from the last to the first.
fn descend(
    mut axes: &[Axis],
    coords: &[u64],
    cuts: &[Range<u64>],
    loops: &mut Loops,
    (mut file, mut memory): (u64, u64),
    visit: &mut dyn FnMut(Pair),
) {
    while let Some((axis, outer)) = axes.split_last() {
        let (origin, cut) = (coords[outer.len()] * axis.chunk, &cuts[outer.len()]);
        memory += cut.start * axis.memory_pitch;
        if axis.slice.count == 1 {
            file += (axis.slice.start + cut.start - origin) * axis.pitch;
            wrap(loops, cut.end - cut.start, axis.pitch, axis.memory_pitch);
            axes = outer;
            continue;
        }
        let (depth, outermost) = (loops.len(), loops[loops.len() - 1]);
        for piece in axis.slice.pieces(cut.clone()) {
            wrap(loops, piece.block, axis.pitch, axis.memory_pitch);
            wrap(loops, piece.count, piece.stride.wrapping_mul(axis.pitch), piece.block * axis.memory_pitch);
            descend(outer, coords, cuts, loops, (file + (piece.start - origin) * axis.pitch, memory), visit);
            memory = memory.wrapping_add(piece.size() * axis.memory_pitch);
            loops.truncate(depth);
            loops[depth - 1] = outermost;
        }
        return;
    }
    emit(loops, file, memory, visit);
}

#[inline]
fn wrap(loops: &mut Loops, count: u64, file: u64, memory: u64) {
    match loops.last_mut() {
        Some(inner) if inner.count * inner.file == file && inner.count * inner.memory == memory => inner.count *= count,
        _ if count > 1 => loops.push(Loop { count, file, memory }),
        _ => {}
    }
}

fn emit(loops: &[Loop], file: u64, memory: u64, visit: &mut dyn FnMut(Pair)) {
    match loops {
        [] => {}
        [stretch] => visit(Pair::single(file, memory, stretch.count)),
        [stretch, rows] => {
            let (length, repeat) = (stretch.count, rows.count);
            visit(Pair { file, memory, length, repeat, file_stride: rows.file, memory_stride: rows.memory });
        }
        [inner @ .., outer] => {
            (0..outer.count).for_each(|n| emit(inner, file + n * outer.file, memory + n * outer.memory, visit));
        }
    }
}
