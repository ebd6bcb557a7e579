//! The shapes that datasets and attributes are created with.

use std::ops::{RangeFrom, RangeInclusive};

use pentad_format::{Dataspace, Dims, UNLIMITED};

/// One axis: `5` is fixed, `5..` starts at five and grows without end, `5..=100` grows up to a hundred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The size to begin with.
    pub dim: usize,
    /// The largest size, if there is one.
    pub max: Option<usize>,
}

impl From<usize> for Extent {
    fn from(dim: usize) -> Self {
        Self { dim, max: Some(dim) }
    }
}

impl From<&usize> for Extent {
    fn from(dim: &usize) -> Self {
        (*dim).into()
    }
}

impl From<RangeFrom<usize>> for Extent {
    fn from(range: RangeFrom<usize>) -> Self {
        Self { dim: range.start, max: None }
    }
}

impl From<RangeInclusive<usize>> for Extent {
    fn from(range: RangeInclusive<usize>) -> Self {
        Self { dim: *range.start(), max: Some(*range.end()) }
    }
}

/// A shape: one [`Extent`], or a tuple, array or slice of them. `()` is a scalar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extents(pub(crate) Dataspace);

impl Extents {
    /// The shape with no elements and no axes.
    pub const NULL: Self = Self(Dataspace::Null);
}

impl<E: Into<Extent>> FromIterator<E> for Extents {
    fn from_iter<I: IntoIterator<Item = E>>(axes: I) -> Self {
        let sizes = |Extent { dim, max }| (dim as u64, max.map_or(UNLIMITED, |max| max as u64));
        let (dims, max): (Dims, Dims) = axes.into_iter().map(Into::into).map(sizes).unzip();
        Self(if dims.is_empty() { Dataspace::Scalar } else { Dataspace::Simple { dims, max } })
    }
}

impl From<()> for Extents {
    fn from((): ()) -> Self {
        Self(Dataspace::Scalar)
    }
}

impl<E: Into<Extent>> From<E> for Extents {
    fn from(axis: E) -> Self {
        [axis].into()
    }
}

impl<E: Into<Extent>, const N: usize> From<[E; N]> for Extents {
    fn from(axes: [E; N]) -> Self {
        axes.into_iter().collect()
    }
}

impl<E: Into<Extent>> From<Vec<E>> for Extents {
    fn from(axes: Vec<E>) -> Self {
        axes.into_iter().collect()
    }
}

impl<E: Into<Extent> + Clone> From<&[E]> for Extents {
    fn from(axes: &[E]) -> Self {
        axes.iter().cloned().collect()
    }
}

impl<E: Into<Extent> + Clone, const N: usize> From<&[E; N]> for Extents {
    fn from(axes: &[E; N]) -> Self {
        axes[..].into()
    }
}

impl<E: Into<Extent> + Clone> From<&Vec<E>> for Extents {
    fn from(axes: &Vec<E>) -> Self {
        axes[..].into()
    }
}

macro_rules! from_tuple {
    ($($axis:ident $index:tt),+) => {
        impl<$($axis: Into<Extent>),+> From<($($axis,)+)> for Extents {
            fn from(axes: ($($axis,)+)) -> Self {
                [$(axes.$index.into()),+].into()
            }
        }
    };
}

for_each_tuple!(from_tuple);
