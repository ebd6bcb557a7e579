//! Which elements are shown, and in which order.

use std::iter::{from_fn, once};
use std::ops::Range;

use pentad_array::{Blocks, Result, Selection, Slice, volume};
use pentad_format::Dims;

/// The bytes that h5dump reads at a time. It starts no line for the first row of such a strip.
const STRIP: u64 = 32 << 20;

/// The elements of an array that are shown.
#[derive(Clone)]
pub enum Extent<'a> {
    /// All of them.
    Whole,
    /// A hyperslab, row by row. A row holds all the blocks that cross it on the slower axes.
    Subset(&'a [Slice]),
    /// The boxes or points of a region, one after another.
    Region(&'a Selection),
}

/// Elements that are numbered in sequence, and whose rows count from the first.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    /// The number of the first in the whole array.
    pub first: u64,
    pub len: u64,
    /// The elements in a row, or zero.
    pub row: u64,
    pub starts_line: bool,
    /// Whether no separator follows it, as after each plane of a subset.
    pub is_closed: bool,
}

type Many<'a, T> = Box<dyn Iterator<Item = T> + 'a>;

impl Extent<'_> {
    pub(super) fn count(&self, dims: &[u64]) -> u64 {
        match self {
            Self::Whole => Selection::All.count(dims),
            Self::Subset(slices) => slices.iter().map(Slice::size).product(),
            Self::Region(selection) => selection.count(dims),
        }
    }

    /// Its runs, where a C program would hold an element in `size` bytes.
    pub(super) fn runs<'a>(&'a self, dims: &'a [u64], size: u64) -> Many<'a, Run> {
        let row = dims.last().copied().unwrap_or(0);
        let run = move |first, len, starts_line| Run { first, len, row, starts_line, is_closed: false };
        let number =
            move |starts: &mut dyn Iterator<Item = u64>| starts.zip(dims).fold(0, |sum, (at, dim)| sum * dim + at);
        match self {
            Self::Whole if self.count(dims) <= STRIP / size => Box::new(once(run(0, self.count(dims), false))),
            Self::Whole => Box::new(
                Blocks::new(dims, None, STRIP / size)
                    .map(move |strip| run(number(&mut strip.iter().map(|side| side.start)), volume(&strip), false)),
            ),
            Self::Subset(slices) => Box::new(rows(slices).zip(1_u64..).map(move |(row, count)| Run {
                is_closed: slices.iter().nth_back(1).is_some_and(|rows| count.is_multiple_of(rows.size())),
                ..run(number(&mut row.iter().map(|slice| slice.start)), row.iter().map(Slice::size).product(), true)
            })),
            Self::Region(Selection::Points(points)) => Box::new(points.iter().map(move |_| run(0, 1, true))),
            Self::Region(selection) => Box::new(boxes(selection).map(move |sides| Run {
                row: sides.last().map_or(0, |side| side.end - side.start),
                ..run(0, volume(&sides), true)
            })),
        }
    }

    /// Its elements, as selections to read.
    pub(super) fn parts<'a>(&'a self, dims: &[u64]) -> Parts<'a> {
        let slabs: Many<Vec<Slice>> = match self {
            Self::Whole => Box::new(once(dims.iter().map(|&dim| Slice::span(0, dim)).collect())),
            Self::Subset(slices) if slices.iter().rev().skip(2).all(|slice| slice.block == 1) => {
                Box::new(once(slices.to_vec()))
            }
            Self::Subset(slices) => Box::new(rows(slices)),
            Self::Region(Selection::Points(points)) => return Parts::Points(points.rank(), points.coords()),
            Self::Region(selection) => Box::new(
                boxes(selection)
                    .map(|sides| sides.iter().map(|side| Slice::span(side.start, side.end - side.start)).collect()),
            ),
        };
        Parts::Slabs(slabs, None)
    }
}

fn boxes(selection: &Selection) -> impl Iterator<Item = Vec<Range<u64>>> {
    let mut next = 0;
    from_fn(move || {
        let mut found = Vec::new();
        selection.for_each_block(next, &mut |sides| {
            found.push(sides.to_vec());
            if found.len() < 1 << 16 { std::ops::ControlFlow::Continue(()) } else { std::ops::ControlFlow::Break(()) }
        });
        next += found.len() as u64;
        (!found.is_empty()).then_some(found)
    })
    .flatten()
}

fn rows(slices: &[Slice]) -> impl Iterator<Item = Vec<Slice>> {
    let slower = slices.len().saturating_sub(2);
    let steps = slices[..slices.len() - 1].iter().enumerate();
    let steps: Dims = steps.map(|(axis, slice)| if axis < slower { slice.count } else { slice.size() }).collect();
    Blocks::new(&steps, None, 1).map(move |position| {
        let mut row = slices.to_vec();
        for (axis, (slice, step)) in row.iter_mut().zip(position).enumerate() {
            *slice = if axis < slower {
                Slice::span(slice.start + step.start * slice.stride, slice.block)
            } else {
                Slice::span(slice.nth(step.start), 1)
            };
        }
        row
    })
}

/// What is left to read of an [`Extent`].
pub(super) enum Parts<'a> {
    /// The hyperslabs to come, and the one that is begun with its elements that are done.
    Slabs(Many<'a, Vec<Slice>>, Option<(Vec<Slice>, u64)>),
    Points(usize, &'a [u64]),
}

impl Parts<'_> {
    /// The next elements: at least one, and at most `limit`.
    pub fn next(&mut self, limit: u64) -> Option<Result<Selection>> {
        match self {
            Self::Points(rank, rest) => {
                let taken = rest.split_off(..rest.len().min(limit as usize * *rank))?;
                (!taken.is_empty()).then(|| Selection::points(*rank, taken))
            }
            Self::Slabs(slabs, begun) => {
                let (slab, done) = begun.take().or_else(|| Some((slabs.next()?, 0)))?;
                let (part, count) = cut(&slab, done, limit);
                if done + count < slab.iter().map(Slice::size).product() {
                    *begun = Some((slab, done + count));
                }
                Some(if part.is_empty() { Ok(Selection::All) } else { Selection::from_slices(part) })
            }
        }
    }
}

/// The largest hyperslab of at most `limit` elements that follows the first `done` of `slab`, and its size.
fn cut(slab: &[Slice], done: u64, limit: u64) -> (Vec<Slice>, u64) {
    let (mut part, mut count, mut position) = (slab.to_vec(), 1, done);
    // Each axis counts as two: the blocks, and the indexes in one. Only the fastest can be taken whole.
    let mut is_cut = false;
    let mut take = |steps: u64| {
        let at = position % steps;
        let taken = if is_cut { 1 } else { (steps - at).min(limit / count) };
        (position, count, is_cut) = (position / steps, count * taken, is_cut || taken < steps);
        (at, taken)
    };
    for slice in part.iter_mut().rev() {
        let ((index, block), (number, count)) = (take(slice.block), take(slice.count));
        *slice = Slice { start: slice.start + number * slice.stride + index, count, block, ..*slice };
    }
    (part, count)
}
