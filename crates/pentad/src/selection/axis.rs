//! What is selected along one axis.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use ndarray::SliceInfoElem;
use pentad_array::{Slice, pages};

use crate::{Error, Result};

/// The indices wanted on one axis: an index, a range, an [`ndarray::Slice`], a list of indices or a mask.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis(Kind);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    /// One index, which drops the axis from the result.
    Index(Place),
    Range {
        start: Place,
        end: Place,
        step: isize,
    },
    Blocks(Slice),
    List(Vec<u64>),
    Mask {
        size: usize,
        chosen: Vec<u64>,
    },
    /// An axis of length one in the result, with none in the file.
    New,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    FromStart(u64),
    FromEnd(u64),
}

const START: Place = Place::FromStart(0);
const END: Place = Place::FromEnd(0);

impl Place {
    fn signed(index: isize) -> Self {
        (if index < 0 { Self::FromEnd } else { Self::FromStart })(index.unsigned_abs() as u64)
    }

    fn at(index: usize) -> Self {
        Self::FromStart(index as u64)
    }

    /// The index on an axis of `size`, unless it lies past the end.
    #[inline]
    fn within(self, size: u64) -> Option<u64> {
        match self {
            Self::FromStart(index) => (index <= size).then_some(index),
            Self::FromEnd(distance) => size.checked_sub(distance),
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::FromStart(index) => write!(out, "{index}"),
            Self::FromEnd(distance) => write!(out, "-{distance}"),
        }
    }
}

/// An axis's indices, once its size is known.
pub(super) enum Indices {
    Regular(Slice),
    Listed(Vec<u64>),
}

impl Indices {
    #[inline]
    pub fn len(&self) -> u64 {
        match self {
            Self::Regular(slice) => slice.size(),
            Self::Listed(list) => list.len() as u64,
        }
    }

    pub fn is_ascending(&self) -> bool {
        match self {
            Self::Regular(slice) => slice.count <= 1 || slice.stride >= slice.block,
            Self::Listed(list) => list.is_sorted_by(|a, b| a < b),
        }
    }

    pub fn to_list(&self) -> Result<Vec<u64>> {
        match self {
            Self::Regular(slice) => gather(self.len(), (0..self.len()).map(|n| slice.nth(n))),
            Self::Listed(list) => Ok(list.clone()),
        }
    }

    pub fn to_ranges(&self) -> Result<Vec<Range<u64>>> {
        let range = |start: u64, len| start..start.saturating_add(len);
        match self {
            Self::Regular(slice) => {
                let Slice { start, stride, count, block } = slice.joined();
                gather(count, (0..count).map(|n| range(start.saturating_add(n.saturating_mul(stride)), block)))
            }
            Self::Listed(list) => Ok(list.iter().map(|&index| range(index, 1)).collect()),
        }
    }
}

/// Collects `count` items. A few words of a selection can stand for more than memory holds.
pub(super) fn gather<T>(count: u64, items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let room = count.try_into().ok().and_then(pages::roomy_vec);
    let mut all = room.ok_or_else(|| Error::limit("there is no memory to list the selection's indices"))?;
    all.extend(items);
    Ok(all)
}

impl Axis {
    /// `count` blocks of `block` indices, the first at `start` and each `stride` after the one before.
    pub fn blocks(start: usize, stride: usize, count: usize, block: usize) -> Self {
        let [start, stride, count, block] = [start, stride, count, block].map(|number| number as u64);
        Self(Kind::Blocks(Slice { start, stride, count, block }))
    }

    /// Such blocks without end, for the [mappings](crate::DatasetBuilder::map) of a virtual dataset.
    pub fn unlimited(start: usize, stride: usize, block: usize) -> Self {
        let (start, stride, block) = (start as u64, stride as u64, block as u64);
        Self(Kind::Blocks(Slice { start, stride, count: pentad_format::UNLIMITED, block }))
    }

    #[inline]
    fn range(start: Place, end: Place) -> Self {
        Self(Kind::Range { start, end, step: 1 })
    }

    pub(super) fn is_new(&self) -> bool {
        self.0 == Kind::New
    }

    pub(super) fn is_index(&self) -> bool {
        matches!(self.0, Kind::Index(_))
    }

    #[inline]
    pub(super) fn resolve(self, axis: usize, size: u64) -> Result<Indices> {
        let outside = |place| Error::invalid(format!("index {place} is outside axis {axis}, whose size is {size}"));
        let run = |start, block| Indices::Regular(Slice::span(start, block));
        Ok(match self.0 {
            Kind::Index(place) => {
                run(place.within(size).filter(|&index| index < size).ok_or_else(|| outside(place))?, 1)
            }
            Kind::Range { start, end, step } => {
                let start = start.within(size).ok_or_else(|| outside(start))?;
                let end = end.within(size).ok_or_else(|| outside(end))?.max(start);
                let stride = step.unsigned_abs() as u64;
                let count = || (end - start).div_ceil(stride);
                match step {
                    0 => return Err(Error::invalid("a slice's step is zero")),
                    1 => run(start, end - start),
                    2.. => Indices::Regular(Slice { start, stride, count: count(), block: 1 }),
                    _ => Indices::Listed(gather(count(), (start..end).rev().step_by(stride as usize))?),
                }
            }
            Kind::Blocks(slice) => Indices::Regular(slice),
            Kind::List(list) => Indices::Listed(list),
            Kind::Mask { size: length, chosen } if length as u64 == size => Indices::Listed(chosen),
            Kind::Mask { size: length, .. } => {
                return Err(Error::invalid(format!(
                    "a mask of {length} does not fit axis {axis}, whose size is {size}"
                )));
            }
            Kind::New => run(0, 1),
        })
    }
}

fn true_indices(mask: &[bool]) -> Vec<u64> {
    (0..).zip(mask).filter_map(|(index, &is_chosen)| is_chosen.then_some(index)).collect()
}

macro_rules! conversions {
    ($($from:ty => |$value:pat_param| $axis:expr;)*) => {$(
        impl From<$from> for Axis {
            #[inline]
            fn from($value: $from) -> Self {
                $axis
            }
        }
    )*};
}

conversions! {
    usize => |index| Self(Kind::Index(Place::at(index)));
    RangeFull => |_| Self::range(START, END);
    Range<usize> => |range| Self::range(Place::at(range.start), Place::at(range.end));
    RangeFrom<usize> => |range| Self::range(Place::at(range.start), END);
    RangeTo<usize> => |range| (0..range.end).into();
    RangeInclusive<usize> => |range| (*range.start()..range.end().saturating_add(1)).into();
    RangeToInclusive<usize> => |range| (0..=range.end).into();
    ndarray::Slice => |slice| SliceInfoElem::from(slice).into();
    &[usize] => |list| Self(Kind::List(list.iter().map(|&index| index as u64).collect()));
    &Vec<usize> => |list| list[..].into();
    Vec<usize> => |list| list[..].into();
    &[bool] => |mask| Self(Kind::Mask { size: mask.len(), chosen: true_indices(mask) });
    &Vec<bool> => |mask| mask[..].into();
    Vec<bool> => |mask| mask[..].into();
    SliceInfoElem => |element| Self(match element {
        SliceInfoElem::Index(index) => Kind::Index(Place::signed(index)),
        SliceInfoElem::Slice { start, end, step } => {
            Kind::Range { start: Place::signed(start), end: end.map_or(END, Place::signed), step }
        }
        SliceInfoElem::NewAxis => Kind::New,
    });
}
