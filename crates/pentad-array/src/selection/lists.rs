//! Selections from masks, index lists and positions.

use std::ops::Range;

use memchr::memchr;

use super::spans::Tree;
use super::{Level, Selection};
use crate::runs::pitches;
use crate::{Error, Result};

impl Selection {
    /// The elements whose flag is set, given one flag for each element of an array of `dims`, row by row.
    pub fn mask(dims: &[u64], flags: &[bool]) -> Result<Self> {
        let (given, needed) = (flags.len() as u64, Self::All.count(dims));
        if given != needed {
            return Err(Error::selection(format!("the mask has {given} elements but the array has {needed}")));
        }
        let (flags, mut positions, mut end) = (bytemuck::cast_slice(flags), Vec::new(), 0);
        while let Some(start) = memchr(1, &flags[end..]).map(|skipped| end + skipped) {
            end = memchr(0, &flags[start..]).map_or(flags.len(), |len| start + len);
            positions.push(start as u64..end as u64);
        }
        Ok(Self::from_positions(dims, &positions))
    }

    /// The elements whose index on every axis is in that axis's ranges, which must ascend and not overlap.
    pub fn product<R: IntoIterator<Item = Range<u64>>>(axes: impl IntoIterator<Item = R>) -> Result<Self> {
        let filled = |ranges: R| ranges.into_iter().filter(|range| !range.is_empty()).collect::<Vec<_>>();
        Self::from_ranges(axes.into_iter().map(filled).collect())
    }

    pub(super) fn from_ranges(axes: Vec<Vec<Range<u64>>>) -> Result<Self> {
        if let Some(axis) = axes.iter().position(|ranges| !ranges.is_sorted_by(|a, b| a.end <= b.start)) {
            return Err(Error::selection(format!("the indexes on axis {axis} do not increase")));
        }
        match axes.len() {
            0 => Ok(Self::All),
            rank @ ..=pentad_format::MAX_RANK => {
                Ok(Self::from_tree(rank, Level::product(axes.into_iter().map(Vec::into_iter))))
            }
            _ => Err(Error::selection("a selection has more than 32 axes")),
        }
    }

    /// The elements at ascending, disjoint positions of an array of `dims`.
    pub(super) fn from_positions(dims: &[u64], positions: &[Range<u64>]) -> Self {
        match (dims, positions) {
            (_, []) => Self::None,
            ([], _) => Self::All,
            _ => Self::from_tree(dims.len(), build(dims, &pitches(dims), 0, positions)),
        }
    }
}

/// Adds a range, joining it to the last one if they touch.
#[inline]
pub(super) fn extend(ranges: &mut Vec<Range<u64>>, range: Range<u64>) {
    match ranges.last_mut() {
        Some(last) if last.end == range.start => last.end = range.end,
        _ => ranges.push(range),
    }
}

/// The tree of the sub-array at `origin`, which all of `positions` meet.
fn build(dims: &[u64], pitches: &[u64], origin: u64, mut positions: &[Range<u64>]) -> Tree {
    let (pitch, mut level, mut index, mut whole) = (pitches[0], Level::default(), 0, None);
    while let Some(first) = positions.first().filter(|_| index < dims[0]) {
        index = index.max(first.start.saturating_sub(origin) / pitch);
        let start = origin + index * pitch;
        let covered = if first.start <= start { ((first.end - start) / pitch).min(dims[0] - index) } else { 0 };
        let below = if covered > 0 {
            whole.get_or_insert_with(|| Level::product(dims[1..].iter().map(|&dim| std::iter::once(0..dim)))).clone()
        } else {
            let meeting = positions.iter().take_while(|range| range.start < start + pitch).count();
            build(&dims[1..], &pitches[1..], start, &positions[..meeting])
        };
        level.push(index..index + covered.max(1), below);
        index += covered.max(1);
        positions = &positions[positions.iter().take_while(|range| range.end <= origin + index * pitch).count()..];
    }
    level.finish()
}
