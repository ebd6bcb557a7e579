//! Carrying part of one selection over to another that has as many elements.

use std::ops::Range;

use pentad_format::Dims;

use super::lists::extend;
use super::{Region, Selection, SetOp, Slice};
use crate::{Error, Result};

impl Selection {
    /// Pairs this selection's elements with those of `onto` in order, and selects the partners of the ones that
    /// `window` has too. `window` is in the same array as `self`.
    ///
    /// If only `window` is points, so is the result, in their order.
    pub fn project(&self, dims: &[u64], window: &Self, onto: &Self, onto_dims: &[u64]) -> Result<Self> {
        if self.count(dims) != onto.count(onto_dims) {
            return Err(Error::selection("the two selections of a projection differ in their number of elements"));
        }
        if matches!(self, Self::None) || matches!(window, Self::None) || self.count(dims) == 0 {
            return Ok(Self::None);
        }
        if dims.is_empty() || matches!((self, window), (Self::All, Self::All)) {
            return Ok(onto.clone());
        }
        let (from, window, onto) = (self.explicit(dims), window.explicit(dims), onto.explicit(onto_dims));
        let (dims, onto_dims) = (from.room(dims)?, onto.room(onto_dims)?);
        if window.rank() != Some(dims.len()) {
            return Err(Error::Rank { selection: window.rank().unwrap_or(0), array: dims.len() });
        }
        if let (Self::Slab(from), Self::Slab(window), Self::Slab(onto)) = (&from, &window, &onto)
            && let Some(projection) = project_axes(from.slices(), window.slices(), onto.slices())?
        {
            return Ok(projection);
        }
        let (runs, mut positions) = (onto.runs(&onto_dims), Vec::new());
        for ordinals in from.ordinals_in(&window, &dims)? {
            runs.for_each_in(ordinals, &mut |run| run.stretches().for_each(|stretch| extend(&mut positions, stretch)));
        }
        if onto_dims.is_empty()
            || positions.is_sorted_by(|a, b| a.end <= b.start)
                && ![&window, &onto].iter().any(|s| matches!(s, Self::Points(_)))
        {
            return Ok(Self::from_positions(&onto_dims, &positions));
        }
        let coords = positions.into_iter().flatten().flat_map(|position| coordinates(position, &onto_dims));
        Self::points(onto_dims.len(), coords.collect::<Vec<_>>())
    }

    fn explicit(&self, dims: &[u64]) -> Self {
        if matches!(self, Self::All) { Self::block(&Dims::from_elem(0, dims.len()), dims) } else { self.clone() }
    }

    /// `dims`, grown to hold the selection.
    fn room(&self, dims: &[u64]) -> Result<Dims> {
        let mut room = Dims::from_slice(dims);
        room.iter_mut().zip(self.bounds(dims).iter().flatten()).for_each(|(dim, range)| *dim = range.end.max(*dim));
        self.validate(&room).map(|()| room)
    }

    /// The places in this selection's order of the elements that `window` has too.
    fn ordinals_in(&self, window: &Self, dims: &[u64]) -> Result<Vec<Range<u64>>> {
        let mut ordinals = Vec::new();
        match (self, window) {
            (Self::Points(points), _) => {
                let window = window.to_set(dims)?;
                let inside = (0..).zip(points.iter()).filter(|(_, point)| window.ordinal(point).is_some());
                inside.for_each(|(n, _)| extend(&mut ordinals, n..n + 1));
            }
            (_, Self::Points(points)) => {
                points.iter().filter_map(|point| self.ordinal(point)).for_each(|n| extend(&mut ordinals, n..n + 1));
            }
            _ => {
                let mut common = self.clone();
                common.combine(SetOp::Intersection, window, dims)?;
                common.runs(dims).for_each(&mut |run| {
                    for stretch in run.stretches() {
                        let first = self.ordinal(&coordinates(stretch.start, dims)).unwrap_or_default();
                        extend(&mut ordinals, first..first + (stretch.end - stretch.start));
                    }
                });
            }
        }
        Ok(ordinals)
    }

    /// The same elements, with points put in row-major order and no longer repeated.
    pub fn to_set(&self, dims: &[u64]) -> Result<Self> {
        Ok(if let Self::Points(points) = self {
            Self::from_tree(points.rank(), self.tree(dims)?)
        } else {
            self.clone()
        })
    }

    /// The number of elements before `point` in a hyperslab or an irregular selection, if it has that point.
    fn ordinal(&self, point: &[u64]) -> Option<u64> {
        match self {
            Self::Slab(slab) => slab.slices().iter().zip(point).try_fold(0_u64, |ordinal, (slice, &at)| {
                let before = slice.count_below(at);
                (slice.count_below(at + 1) > before).then(|| ordinal.wrapping_mul(slice.size()).wrapping_add(before))
            }),
            Self::Irregular(set) => {
                let (mut level, mut ordinal) = (set.root(), 0);
                for &at in point {
                    let span = level?.meeting(&(at..at + 1)).first()?;
                    ordinal += span.before + (at - span.start) * span.weight();
                    level = span.below.as_deref();
                }
                Some(ordinal)
            }
            _ => None,
        }
    }
}

fn coordinates(mut position: u64, dims: &[u64]) -> Dims {
    let mut point = Dims::from_slice(dims);
    point.iter_mut().rev().for_each(|at| (*at, position) = (position % *at, position / *at));
    point
}

/// Projects each axis on its own, if the two hyperslabs have the same sizes apart from ones.
fn project_axes(from: &[Slice], window: &[Slice], onto: &[Slice]) -> Result<Option<Selection>> {
    let sizes = |slices: &[Slice]| slices.iter().map(Slice::size).filter(|&size| size > 1).collect::<Dims>();
    if sizes(from) != sizes(onto) {
        return Ok(None);
    }
    let mut axes = Vec::new();
    for (from, window) in from.iter().zip(window) {
        let mut ordinals = Vec::new();
        for block in window.joined().within(from.start..from.end()).flat_map(|piece| piece.joined().blocks()) {
            let range = from.count_below(block.start)..from.count_below(block.end);
            if !range.is_empty() {
                extend(&mut ordinals, range);
            }
        }
        if ordinals.is_empty() {
            return Ok(Some(Selection::None));
        }
        axes.extend((from.size() > 1).then_some(ordinals));
    }
    let (mut moving, only) = (axes.iter(), 0..1);
    let ordinals = |slice: &Slice| {
        (slice.size() > 1).then(|| moving.next()).flatten().map_or(std::slice::from_ref(&only), Vec::as_slice)
    };
    let ordinals: Vec<_> = onto.iter().map(ordinals).collect();
    let axes = onto.iter().zip(&ordinals);
    if ordinals.iter().all(|ranges| ranges.len() == 1) {
        let region: Region =
            axes.map(|(slice, ranges)| slice.nth(ranges[0].start)..slice.nth(ranges[0].end - 1) + 1).collect();
        return Selection::cut(onto, &region).map(Some);
    }
    let blocks = |(slice, ranges): (&Slice, &&[Range<u64>])| {
        ranges.iter().flat_map(|range| slice.joined().pieces(range.clone())).flat_map(|piece| piece.blocks()).collect()
    };
    Selection::from_ranges(axes.map(blocks).collect()).map(Some)
}
