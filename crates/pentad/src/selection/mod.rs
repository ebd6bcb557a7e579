//! Which elements of a dataset to read or write.

mod axis;

use ndarray::{ArrayBase, Data, Dimension, SliceInfo, SliceInfoElem};
use pentad_array::{Selection as Elements, SetOp};
use pentad_format::Dims;
use smallvec::SmallVec;

pub use self::axis::Axis;
use self::axis::{Indices, gather};
use crate::{Error, Result};

/// Some elements of a dataset, and the shape that they have in memory.
///
/// | Selection | Shape in memory |
/// |---|---|
/// | `..` | the dataset's |
/// | `s![2..5, 0, ..;2]`, with ndarray's rules | one axis for each range |
/// | `(2..5, 0, ..)`: a tuple of [`Axis`], which may be lists and masks | one axis for each that is no index |
/// | [`points`](Self::points), [`mask`](Self::mask), and the set operations | one axis |
///
/// Axes that are left out at the end are taken whole. An index past the end is an error, not clipped.
///
/// ```
/// use pentad::ndarray::{Array2, array};
/// use pentad::{File, Selection, s};
///
/// # let folder = tempfile::tempdir()?;
/// let file = File::create(folder.path().join("grid.h5"))?;
/// let grid = Array2::from_shape_fn((4, 5), |(row, column)| (10 * row + column) as i32);
/// let data = file.new_dataset_builder().with_data(&grid).create("grid")?;
///
/// assert_eq!(data.read_slice_2d::<i32>(s![1..3, ..;2])?, array![[10, 12, 14], [20, 22, 24]]);
/// assert_eq!(data.read_slice_1d::<i32>((vec![3, 0], 4))?, array![34, 4]);
/// assert_eq!(data.read_slice_1d::<i32>(Selection::points(&[[0, 1], [3, 2]]))?, array![1, 32]);
/// assert_eq!(data.read_slice_1d::<i32>(Selection::from((0, ..2)).union((3, 3..)))?, array![0, 1, 33, 34]);
/// # Ok::<(), pentad::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection(Kind);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    Axes(SmallVec<[Axis; 3]>),
    Points {
        rank: usize,
        coords: Vec<u64>,
    },
    Mask {
        dims: Dims,
        chosen: Vec<bool>,
    },
    /// A flat list, so that a hundred thousand unions need no recursion.
    Combined(Box<Selection>, Vec<(SetOp, Selection)>),
    Stored(Elements),
}

/// A selection fitted to a dataset.
pub(crate) struct Resolved {
    pub elements: Elements,
    pub shape: Dims,
}

impl Selection {
    /// Single elements, in this order, each given by its coordinates.
    pub fn points<P: AsRef<[usize]>>(points: impl IntoIterator<Item = P>) -> Self {
        let (mut rank, mut coords) = (None, Vec::new());
        for point in points {
            let point = point.as_ref();
            // Points of different ranks get one that no dataset has.
            rank = Some(rank.map_or(point.len(), |rank| if rank == point.len() { rank } else { usize::MAX }));
            coords.extend(point.iter().map(|&index| index as u64));
        }
        Self(rank.map_or(Kind::Stored(Elements::None), |rank| Kind::Points { rank, coords }))
    }

    /// The elements where `mask`, which has the dataset's shape, is true.
    pub fn mask<S: Data<Elem = bool>, D: Dimension>(mask: &ArrayBase<S, D>) -> Self {
        Self(Kind::Mask {
            dims: mask.shape().iter().map(|&dim| dim as u64).collect(),
            chosen: mask.as_slice().map_or_else(|| mask.iter().copied().collect(), <[bool]>::to_vec),
        })
    }

    /// The elements in either, row by row.
    #[must_use]
    pub fn union(self, other: impl Into<Self>) -> Self {
        self.combine(SetOp::Union, other.into())
    }

    /// The elements in both.
    #[must_use]
    pub fn intersection(self, other: impl Into<Self>) -> Self {
        self.combine(SetOp::Intersection, other.into())
    }

    /// The elements that are not in `other`.
    #[must_use]
    pub fn difference(self, other: impl Into<Self>) -> Self {
        self.combine(SetOp::Difference, other.into())
    }

    /// The elements in just one of the two.
    #[must_use]
    pub fn symmetric_difference(self, other: impl Into<Self>) -> Self {
        self.combine(SetOp::SymmetricDifference, other.into())
    }

    fn combine(mut self, op: SetOp, other: Self) -> Self {
        match &mut self.0 {
            Kind::Combined(_, steps) => steps.push((op, other)),
            _ => return Self(Kind::Combined(Box::new(self), vec![(op, other)])),
        }
        self
    }

    pub(crate) fn stored(elements: Elements) -> Self {
        Self(Kind::Stored(elements))
    }

    /// One side of a virtual mapping, which may reach past `dims` without end.
    pub(crate) fn resolve_mapped(self, dims: &[u64]) -> Result<Elements> {
        match self.0 {
            Kind::Axes(axes) => resolve_axes(axes, dims).map(|resolved| resolved.elements),
            Kind::Stored(elements) => Ok(elements),
            _ => self.resolve(dims).map(|resolved| resolved.elements),
        }
    }

    #[inline]
    pub(crate) fn resolve(self, dims: &[u64]) -> Result<Resolved> {
        let elements = match self.0 {
            Kind::Axes(axes) => {
                let resolved = resolve_axes(axes, dims)?;
                resolved.elements.validate(dims)?;
                return Ok(resolved);
            }
            Kind::Points { rank, .. } if rank != dims.len() => {
                return Err(Error::invalid(format!("each point needs {} coordinates", dims.len())));
            }
            Kind::Points { rank, coords } => Elements::points(rank, coords)?,
            Kind::Mask { dims: shape, chosen } if *shape == *dims => Elements::mask(dims, &chosen)?,
            Kind::Mask { dims: shape, .. } => {
                return Err(Error::invalid(format!("a mask of shape {shape:?} does not fit the shape {dims:?}")));
            }
            Kind::Combined(first, steps) => {
                let mut elements = first.resolve(dims)?.elements;
                for (op, other) in steps {
                    elements.combine(op, &other.resolve(dims)?.elements, dims)?;
                }
                elements
            }
            Kind::Stored(elements) => elements,
        };
        elements.validate(dims)?;
        Ok(Resolved { shape: Dims::from_elem(elements.count(dims), 1), elements })
    }
}

fn resolve_axes(axes: SmallVec<[Axis; 3]>, dims: &[u64]) -> Result<Resolved> {
    let (mut indices, mut shape) = (SmallVec::<[Indices; 4]>::new(), Dims::new());
    for axis in axes {
        if axis.is_new() {
            shape.push(1);
            continue;
        }
        let Some(&size) = dims.get(indices.len()) else {
            // `..` stands for everything, even in a scalar.
            if dims.is_empty() && axis == Axis::from(..) {
                continue;
            }
            return Err(Error::invalid(format!("the selection has more axes than the shape {dims:?}")));
        };
        let (is_index, chosen) = (axis.is_index(), axis.resolve(indices.len(), size)?);
        shape.extend((!is_index).then(|| chosen.len()));
        indices.push(chosen);
    }
    for &size in &dims[indices.len()..] {
        indices.push(Axis::from(..).resolve(indices.len(), size)?);
        shape.push(size);
    }
    Ok(Resolved { elements: product(&indices, dims)?, shape })
}

/// Every combination of the axes' indices, in their order.
fn product(axes: &[Indices], dims: &[u64]) -> Result<Elements> {
    let slices = || axes.iter().filter_map(|axis| if let Indices::Regular(slice) = axis { Some(*slice) } else { None });
    if slices().count() == axes.len() {
        let is_whole = slices().zip(dims).all(|(slice, &dim)| (slice.start, slice.count, slice.block) == (0, 1, dim));
        return Ok(if is_whole { Elements::All } else { Elements::from_slices(slices())? });
    }
    if slices().any(|slice| slice.is_unlimited()) {
        return Err(Error::invalid("an unlimited axis cannot stand beside a list, a mask or a negative step"));
    }
    if axes.iter().all(Indices::is_ascending) {
        return Ok(Elements::product(axes.iter().map(Indices::to_ranges).collect::<Result<Vec<_>>>()?)?);
    }
    // Only points can come in any order, or twice.
    let lists = axes.iter().map(Indices::to_list).collect::<Result<Vec<_>>>()?;
    let len = axes.iter().fold(axes.len() as u64, |len, axis| len.saturating_mul(axis.len()));
    let mut coords = gather(len, std::iter::empty())?;
    for place in ndarray::indices(Vec::from_iter(lists.iter().map(Vec::len))) {
        coords.extend(lists.iter().zip(place.slice()).map(|(list, &n)| list[n]));
    }
    Ok(Elements::points(axes.len(), coords)?)
}

impl FromIterator<Axis> for Selection {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Axis>>(axes: I) -> Self {
        Self(Kind::Axes(axes.into_iter().collect()))
    }
}

impl<A: Into<Axis>> From<A> for Selection {
    #[inline]
    fn from(axis: A) -> Self {
        [axis.into()].into_iter().collect()
    }
}

impl From<()> for Selection {
    fn from((): ()) -> Self {
        (..).into()
    }
}

/// One range for each axis, as [`Block::ranges`](crate::Block::ranges) has.
impl From<&[std::ops::Range<usize>]> for Selection {
    fn from(ranges: &[std::ops::Range<usize>]) -> Self {
        ranges.iter().cloned().map(Axis::from).collect()
    }
}

impl<T: AsRef<[SliceInfoElem]>, In: Dimension, Out: Dimension> From<SliceInfo<T, In, Out>> for Selection {
    fn from(info: SliceInfo<T, In, Out>) -> Self {
        info.as_ref().iter().copied().map(Axis::from).collect()
    }
}

macro_rules! from_tuple {
    ($($axis:ident $index:tt),+) => {
        impl<$($axis: Into<Axis>),+> From<($($axis,)+)> for Selection {
            #[inline]
            fn from(axes: ($($axis,)+)) -> Self {
                [$(axes.$index.into()),+].into_iter().collect()
            }
        }
    };
}

for_each_tuple!(from_tuple);
