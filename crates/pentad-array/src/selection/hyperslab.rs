//! Regular hyperslabs.

use std::ops::Range;

use pentad_format::{MAX_RANK, UNLIMITED};
use smallvec::SmallVec;

use super::Selection;
use crate::{Error, Result};

/// One axis of a hyperslab: `count` blocks of `block` indexes, whose starts lie `stride` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    /// The first index.
    pub start: u64,
    /// The distance from one block's start to the next.
    pub stride: u64,
    /// The number of blocks, or [`UNLIMITED`].
    pub count: u64,
    /// The indexes in a block, or [`UNLIMITED`].
    pub block: u64,
}

impl Slice {
    /// `length` indexes from `start`.
    #[inline]
    pub const fn span(start: u64, length: u64) -> Self {
        Self { start, stride: 1, count: 1, block: length }
    }

    /// The number of indexes, saturating.
    #[inline]
    pub fn size(&self) -> u64 {
        self.count.saturating_mul(self.block)
    }

    /// One past the last index, saturating.
    #[inline]
    pub fn end(&self) -> u64 {
        self.count.saturating_sub(1).saturating_mul(self.stride).saturating_add(self.start).saturating_add(self.block)
    }

    /// Whether the axis goes on without end.
    #[inline]
    pub fn is_unlimited(&self) -> bool {
        self.count == UNLIMITED || self.block == UNLIMITED
    }

    /// The same indexes, with blocks that touch joined into one.
    #[inline]
    pub fn joined(&self) -> Self {
        let joins = self.count == 1 || (self.stride == self.block && self.count != UNLIMITED);
        if joins { Self::span(self.start, self.size()) } else { *self }
    }

    /// How many of the indexes are below `limit`.
    #[inline]
    pub fn count_below(&self, limit: u64) -> u64 {
        let reach = limit.saturating_sub(self.start);
        if self.count == 1 {
            return reach.min(self.block);
        }
        let whole = reach / self.stride;
        if whole >= self.count { self.size() } else { whole * self.block + (reach % self.stride).min(self.block) }
    }

    /// The index that has `n` others before it.
    #[inline]
    pub fn nth(&self, n: u64) -> u64 {
        self.start + if self.count == 1 { n } else { n / self.block * self.stride + n % self.block }
    }

    /// The indexes from the `n`th to the `m`th, as a cut block, whole blocks and another cut block.
    #[inline]
    pub(crate) fn pieces(&self, ordinals: Range<u64>) -> impl Iterator<Item = Self> + use<> {
        let (slice, Range { start: mut at, end }) = (*self, ordinals);
        std::iter::from_fn(move || {
            let left = end.checked_sub(at).filter(|&left| left > 0)?;
            let start = slice.nth(at);
            let piece = if slice.count == 1 {
                Self::span(start, left)
            } else if left >= slice.block && at.is_multiple_of(slice.block) {
                Self { start, count: left / slice.block, ..slice }
            } else {
                Self::span(start, left.min(slice.block - at % slice.block))
            };
            at += piece.size();
            Some(piece)
        })
    }

    /// The part that lies in `range`, as [`pieces`](Self::pieces).
    pub(crate) fn within(&self, range: Range<u64>) -> impl Iterator<Item = Self> + use<> {
        self.pieces(self.count_below(range.start)..self.count_below(range.end))
    }

    /// The blocks.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        let Self { start, stride, count, block } = *self;
        (0..count).map(move |n| start + n * stride).map(move |start| start..start.saturating_add(block))
    }
}

/// The product of one [`Slice`] for each axis. It is never empty, and its blocks never overlap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Hyperslab {
    slices: SmallVec<[Slice; 4]>,
}

impl Hyperslab {
    #[inline]
    pub(super) fn block(start: &[u64], count: &[u64]) -> Self {
        let mut slices = SmallVec::new();
        for (&start, &count) in start.iter().zip(count) {
            slices.push(Slice::span(start, count));
        }
        Self { slices }
    }

    /// The usual hyperslab, whose strides and blocks are ones, if it has few axes and is plainly valid.
    #[inline(always)]
    pub(super) fn of_single_indexes(start: &[u64], count: &[u64]) -> Option<Self> {
        let is_valid = |(&start, &count): (&u64, &u64)| count > 0 && start.saturating_add(count) < u64::MAX;
        if !(1..=4).contains(&start.len()) || count.len() != start.len() || !start.iter().zip(count).all(is_valid) {
            return None;
        }
        let at = |given: &[u64], axis: usize| given.get(axis).copied().unwrap_or(0);
        let slices =
            std::array::from_fn(|axis| Slice { start: at(start, axis), stride: 1, count: at(count, axis), block: 1 });
        Some(Self { slices: SmallVec::from_buf_and_len(slices, start.len()) })
    }

    #[inline]
    pub(super) fn select(given: impl IntoIterator<Item = Slice>) -> Result<Selection> {
        let mut slices = SmallVec::<[Slice; 4]>::new();
        let (mut is_empty, mut unlimited) = (false, 0);
        for slice in given {
            if slice.stride == 0 {
                return Err(Error::selection("a hyperslab's stride is zero"));
            }
            if slice.count > 1 && slice.stride < slice.block {
                return Err(Error::selection("a hyperslab's blocks overlap"));
            }
            is_empty |= slice.count == 0 || slice.block == 0;
            unlimited += u32::from(slice.count == UNLIMITED) + u32::from(slice.block == UNLIMITED);
            if !is_empty && slice.end() == u64::MAX && !slice.is_unlimited() {
                return Err(Error::selection("a hyperslab's end exceeds 64 bits"));
            }
            slices.push(slice);
        }
        if is_empty {
            Ok(Selection::None)
        } else if unlimited > 1 {
            Err(Error::selection("only one count or block of a hyperslab may be unlimited"))
        } else if slices.len() > MAX_RANK {
            Err(Error::selection("a hyperslab has more than 32 axes"))
        } else {
            Ok(if slices.is_empty() { Selection::All } else { Selection::Slab(Self { slices }) })
        }
    }

    /// The axes, as they were given.
    #[inline]
    pub fn slices(&self) -> &[Slice] {
        &self.slices
    }

    /// The number of elements, saturating.
    #[inline]
    pub fn count(&self) -> u64 {
        self.slices.iter().fold(1, |count, slice| count.saturating_mul(slice.size()))
    }

    /// The axis that goes on without end, if one does.
    pub fn unlimited_axis(&self) -> Option<usize> {
        self.slices.iter().position(Slice::is_unlimited)
    }

    /// Whether the elements make one box.
    pub fn is_box(&self) -> bool {
        self.slices.iter().all(|slice| slice.joined().count == 1)
    }
}
