//! Where a selection's elements lie in a row-major array.

use std::ops::Range;

use pentad_format::Dims;
use smallvec::SmallVec;

use crate::selection::Level;
use crate::{Points, Selection, Slice};

/// `repeat` stretches of `length` elements, whose starts lie `stride` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The first element's position in the array.
    pub offset: u64,
    /// The elements in each stretch.
    pub length: u64,
    /// The distance from one stretch's start to the next.
    pub stride: u64,
    /// The number of stretches.
    pub repeat: u64,
}

impl Run {
    #[inline]
    fn single(offset: u64, length: u64) -> Self {
        Self { offset, length, stride: length, repeat: 1 }
    }

    /// The stretches.
    #[inline]
    pub fn stretches(self) -> impl Iterator<Item = Range<u64>> {
        (0..self.repeat).map(move |n| self.offset + n * self.stride).map(move |start| start..start + self.length)
    }
}

/// The positions of a selection's elements, in its order. Any part can be visited without the parts before it.
#[derive(Clone, Debug)]
pub struct Runs<'a> {
    count: u64,
    shape: Shape<'a>,
}

#[derive(Clone, Debug)]
enum Shape<'a> {
    Dense(u64),
    Lattice(u64, Steps),
    Points(&'a Points, Dims),
    Tree(&'a Level, Dims),
}

/// Nested loops, innermost first.
type Steps = SmallVec<[Step; 4]>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub count: u64,
    pub stride: u64,
}

/// The distance between neighbours on each axis.
pub(crate) fn pitches(dims: &[u64]) -> Dims {
    let mut pitches = Dims::from_slice(dims);
    let mut pitch = 1_u64;
    for slot in pitches.iter_mut().rev() {
        (*slot, pitch) = (pitch, pitch.saturating_mul(*slot));
    }
    pitches
}

#[inline]
fn position(point: &[u64], pitches: &[u64]) -> u64 {
    point.iter().zip(pitches).map(|(at, pitch)| at * pitch).sum()
}

impl<'a> Runs<'a> {
    #[inline]
    pub(crate) fn new(selection: &'a Selection, dims: &[u64]) -> Self {
        let shape = match selection {
            Selection::All | Selection::None => Shape::Dense(0),
            Selection::Points(points) => Shape::Points(points, pitches(dims)),
            Selection::Slab(slab) => lattice(slab.slices(), dims),
            Selection::Irregular(set) => set.root().map_or(Shape::Dense(0), |root| Shape::Tree(root, pitches(dims))),
        };
        Self { count: selection.count(dims), shape }
    }

    /// `count` elements from the start of an array.
    #[inline]
    pub(crate) fn dense(count: u64) -> Self {
        Self { count, shape: Shape::Dense(0) }
    }

    /// The number of elements.
    #[inline]
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The positions, if they are known to follow each other with no gap.
    #[inline]
    pub fn contiguous(&self) -> Option<Range<u64>> {
        if let Shape::Dense(start) = self.shape { Some(start..start + self.count) } else { None }
    }

    /// One past the highest position.
    #[inline]
    pub fn end(&self) -> u64 {
        let first = if matches!(self.shape, Shape::Points(..)) { 0 } else { self.count.saturating_sub(1) };
        let mut end = 0;
        self.for_each_in(first..self.count, &mut |run| end = end.max(run.offset + run.length));
        end
    }

    /// The first position and the nested loops, innermost first, if the positions are that regular.
    #[inline]
    pub(crate) fn as_lattice(&self) -> Option<(u64, &[Step])> {
        match &self.shape {
            Shape::Dense(start) => Some((*start, &[])),
            Shape::Lattice(start, steps) => Some((*start, steps)),
            _ => None,
        }
    }

    /// Whether some position comes twice.
    pub(crate) fn has_repeats(&self) -> bool {
        let Shape::Points(points, pitches) = &self.shape else { return false };
        let mut positions: Vec<_> = points.iter().map(|point| position(point, pitches)).collect();
        positions.sort_unstable();
        positions.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Visits every element.
    pub fn for_each(&self, visit: &mut dyn FnMut(Run)) {
        self.for_each_in(0..self.count, visit);
    }

    /// Visits the elements that have between `ordinals.start` and `ordinals.end - 1` others before them.
    pub fn for_each_in(&self, ordinals: Range<u64>, visit: &mut dyn FnMut(Run)) {
        let Range { start, end } = ordinals.start..ordinals.end.min(self.count);
        if start >= end {
            return;
        }
        match &self.shape {
            Shape::Dense(first) => visit(Run::single(first + start, end - start)),
            Shape::Lattice(first, steps) => walk_lattice(*first, steps, start..end, visit),
            Shape::Points(points, pitches) => {
                let coords = &points.coords()[start as usize * points.rank()..end as usize * points.rank()];
                let mut pending = Run::single(position(coords, pitches), 0);
                for offset in coords.chunks_exact(points.rank()).map(|point| position(point, pitches)) {
                    if offset != pending.offset + pending.length {
                        visit(std::mem::replace(&mut pending, Run::single(offset, 0)));
                    }
                    pending = Run::single(pending.offset, pending.length + 1);
                }
                visit(pending);
            }
            Shape::Tree(root, pitches) => walk_tree(root, pitches, 0, start..end, visit),
        }
    }
}

fn lattice(slices: &[Slice], dims: &[u64]) -> Shape<'static> {
    let (mut first, mut pitch) = (0, 1);
    // The innermost loop is always the stretch, even when that has one element.
    let mut open = Step { count: 1, stride: 1 };
    let mut steps = Steps::new();
    for (slice, dim) in slices.iter().zip(dims).rev() {
        let slice = slice.joined();
        first += slice.start * pitch;
        for (count, stride) in [(slice.block, pitch), (slice.count, slice.stride * pitch)] {
            if open.count.checked_mul(open.stride) == Some(stride) {
                open.count *= count;
            } else if count > 1 {
                steps.push(std::mem::replace(&mut open, Step { count, stride }));
            }
        }
        pitch *= dim;
    }
    if steps.is_empty() {
        return Shape::Dense(first);
    }
    steps.push(open);
    Shape::Lattice(first, steps)
}

fn walk_lattice(first: u64, steps: &[Step], ordinals: Range<u64>, visit: &mut dyn FnMut(Run)) {
    let (length, row) = (steps[0].count, steps[1]);
    let mut at = ordinals.start;
    while at < ordinals.end {
        let (mut offset, mut rest) = (first, at);
        for step in steps {
            offset += rest % step.count * step.stride;
            rest /= step.count;
        }
        let (left, into) = (ordinals.end - at, at % length);
        let run = if into > 0 || left < length {
            Run::single(offset, left.min(length - into))
        } else {
            Run { offset, length, stride: row.stride, repeat: (left / length).min(row.count - at / length % row.count) }
        };
        at += run.length * run.repeat;
        visit(run);
    }
}

fn walk_tree(level: &Level, pitches: &[u64], origin: u64, ordinals: Range<u64>, visit: &mut dyn FnMut(Run)) {
    let skipped = level.spans.partition_point(|span| span.before <= ordinals.start) - 1;
    for span in level.spans[skipped..].iter().take_while(|span| span.before < ordinals.end) {
        let weight = span.weight();
        let mut at = ordinals.start.saturating_sub(span.before);
        let end = (ordinals.end - span.before).min((span.end - span.start) * weight);
        let Some(below) = &span.below else {
            visit(Run::single(origin + span.start + at, end - at));
            continue;
        };
        while at < end {
            let (origin, into) = (origin + (span.start + at / weight) * pitches[0], at % weight);
            let mut taken = (end - at).min(weight - into);
            match below.spans.as_slice() {
                [only] if only.below.is_none() && taken == weight => {
                    let repeat = (end - at) / weight;
                    visit(Run { offset: origin + only.start, length: weight, stride: pitches[0], repeat });
                    taken *= repeat;
                }
                _ => walk_tree(below, &pitches[1..], origin, into..into + taken, visit),
            }
            at += taken;
        }
    }
}
