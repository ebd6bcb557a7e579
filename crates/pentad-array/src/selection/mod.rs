//! Selections: plain values that name elements of an array.

mod blocks;
mod hyperslab;
mod irregular;
mod lists;
mod points;
mod project;
mod serial;
mod spans;
mod unlimited;

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

pub use hyperslab::{Hyperslab, Slice};
pub use irregular::{Irregular, SetOp};
pub use points::Points;
pub(crate) use spans::Level;

use crate::{Error, Result, Runs};

/// A box: one half-open range for each axis.
pub type Region = SmallVec<[Range<u64>; 4]>;

/// Some elements of an array, in an order: points as they were given, and everything else row by row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// Every element.
    #[default]
    All,
    /// No element.
    None,
    /// Single elements, which may repeat.
    Points(Points),
    /// Evenly spaced blocks.
    Slab(Hyperslab),
    /// Any set of elements.
    Irregular(Arc<Irregular>),
}

impl Selection {
    /// The box of `count` elements from `start`. Both have one number for each axis.
    #[inline]
    pub fn block(start: &[u64], count: &[u64]) -> Self {
        assert_eq!(start.len(), count.len(), "a block's start and count differ in rank");
        if count.contains(&0) {
            return Self::None;
        }
        if count.is_empty() { Self::All } else { Self::Slab(Hyperslab::block(start, count)) }
    }

    /// On each axis, `count` blocks that lie `stride` apart. An empty `stride` or `block` means ones. One count or
    /// block may be [`UNLIMITED`](pentad_format::UNLIMITED).
    #[inline]
    pub fn hyperslab(start: &[u64], stride: &[u64], count: &[u64], block: &[u64]) -> Result<Self> {
        let rank = start.len();
        if count.len() != rank || [stride, block].iter().any(|given| !given.is_empty() && given.len() != rank) {
            return Err(Error::selection("a hyperslab's start, stride, count and block differ in rank"));
        }
        let or_one = |given: &[u64], axis: usize| given.get(axis).copied().unwrap_or(1);
        Self::from_slices((0..rank).map(|axis| Slice {
            start: start[axis],
            stride: or_one(stride, axis),
            count: count[axis],
            block: or_one(block, axis),
        }))
    }

    /// Becomes what [`hyperslab`](Self::hyperslab) gives.
    #[inline]
    pub fn set_hyperslab(&mut self, start: &[u64], stride: &[u64], count: &[u64], block: &[u64]) -> Result<()> {
        let are_ones =
            |given: &[u64]| given.is_empty() || (given.len() == start.len() && given.iter().all(|&n| n == 1));
        match Hyperslab::of_single_indexes(start, count).filter(|_| are_ones(stride) && are_ones(block)) {
            Some(slab) => *self = Self::Slab(slab),
            None => *self = Self::hyperslab(start, stride, count, block)?,
        }
        Ok(())
    }

    /// A hyperslab from its axes.
    #[inline]
    pub fn from_slices(slices: impl IntoIterator<Item = Slice>) -> Result<Self> {
        Hyperslab::select(slices)
    }

    /// Single elements, each given by `rank` coordinates.
    pub fn points(rank: usize, coords: impl Into<Vec<u64>>) -> Result<Self> {
        let points = Points::new(rank, coords.into())?;
        Ok(if points.is_empty() { Self::None } else { Self::Points(points) })
    }

    /// The number of axes, for the kinds of selection that have one.
    #[inline]
    pub fn rank(&self) -> Option<usize> {
        match self {
            Self::All | Self::None => None,
            Self::Points(points) => Some(points.rank()),
            Self::Slab(slab) => Some(slab.slices().len()),
            Self::Irregular(irregular) => Some(irregular.rank()),
        }
    }

    /// The number of elements selected in an array of `dims`, saturating. No axes make one element.
    #[inline]
    pub fn count(&self, dims: &[u64]) -> u64 {
        match self {
            Self::All => pentad_format::product(dims),
            Self::None => 0,
            Self::Points(points) => points.len() as u64,
            Self::Slab(slab) => slab.count(),
            Self::Irregular(irregular) => irregular.root().map_or(0, |root| root.count),
        }
    }

    /// The smallest box around the selection, unless it is empty.
    pub fn bounds(&self, dims: &[u64]) -> Option<Region> {
        match self {
            Self::All => (!dims.contains(&0)).then(|| dims.iter().map(|&dim| 0..dim).collect()),
            Self::None => None,
            Self::Points(points) => Some(points.bounds().clone()),
            Self::Slab(slab) => Some(slab.slices().iter().map(|slice| slice.start..slice.end()).collect()),
            Self::Irregular(irregular) => irregular.bounds().cloned(),
        }
    }

    /// Checks that the selection lies inside an array of `dims`.
    #[inline]
    pub fn validate(&self, dims: &[u64]) -> Result<()> {
        let Some(rank) = self.rank() else { return Ok(()) };
        if rank != dims.len() {
            return Err(Error::Rank { selection: rank, array: dims.len() });
        }
        if dims.iter().try_fold(1_u64, |count, &dim| count.checked_mul(dim)).is_none() {
            return Err(Error::selection("the array's number of elements exceeds 64 bits"));
        }
        let check = |(axis, end): (usize, u64)| {
            if end <= dims[axis] { Ok(()) } else { Err(Error::OutOfBounds { axis, index: end - 1, size: dims[axis] }) }
        };
        match self {
            Self::Slab(slab) => slab.slices().iter().map(Slice::end).enumerate().try_for_each(check),
            _ => self.bounds(dims).iter().flatten().map(|range| range.end).enumerate().try_for_each(check),
        }
    }

    /// Where the elements lie in an array of `dims`, for which the selection must be valid.
    #[inline]
    pub fn runs(&self, dims: &[u64]) -> Runs<'_> {
        Runs::new(self, dims)
    }

    /// The selection moved by `offset`. `All` and `None` stay as they are.
    pub fn shifted(&self, offset: &[i64]) -> Result<Self> {
        let (Some(rank), Some(bounds)) = (self.rank(), self.bounds(&[])) else { return Ok(self.clone()) };
        if rank != offset.len() {
            return Err(Error::Rank { selection: rank, array: offset.len() });
        }
        let fits = |(range, &by): (&Range<u64>, &i64)| {
            range.start.checked_add_signed(by).is_some()
                && (range.end == u64::MAX || range.end.checked_add_signed(by).is_some())
        };
        if !bounds.iter().zip(offset).all(fits) {
            return Err(Error::selection("the offset moves the selection out of bounds"));
        }
        let moved = |(&at, &by): (&u64, &i64)| at.wrapping_add_signed(by);
        match self {
            Self::All | Self::None => Ok(self.clone()),
            Self::Points(points) => {
                Self::points(rank, points.coords().iter().zip(offset.iter().cycle()).map(moved).collect::<Vec<_>>())
            }
            Self::Slab(slab) => Self::from_slices(
                slab.slices()
                    .iter()
                    .zip(offset)
                    .map(|(slice, by)| Slice { start: moved((&slice.start, by)), ..*slice }),
            ),
            Self::Irregular(irregular) => Ok(Self::from_tree(rank, irregular.root().map(|root| root.shifted(offset)))),
        }
    }
}
