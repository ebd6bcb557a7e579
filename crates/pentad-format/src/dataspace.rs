//! The dataspace message: how many elements an object has, and how far it may grow.

use std::hint::black_box;

use smallvec::SmallVec;

use crate::{Bounds, Decoder, Encoder, Error, Result};

const STRUCTURE: &str = "dataspace message";

/// The most axes that a dataspace or an array type may have.
pub const MAX_RANK: usize = 32;

/// The maximum size of an axis that may grow without end.
pub const UNLIMITED: u64 = u64::MAX;

/// One number for each axis, slowest first.
pub type Dims = SmallVec<[u64; 4]>;

/// The number of elements in an array of `dims`, or `u64::MAX` if they are more.
#[inline]
pub fn product(dims: &[u64]) -> u64 {
    dims.iter().fold(1, |count, &dim| count.saturating_mul(dim))
}

/// The shape of a dataset or an attribute.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Dataspace {
    /// No elements at all.
    Null,
    /// One element and no axes.
    Scalar,
    /// An array with at least one axis.
    Simple {
        /// The present size of each axis.
        dims: Dims,
        /// The largest size of each axis, or [`UNLIMITED`].
        max: Dims,
    },
}

/// The derived one would copy the axes one by one.
impl Clone for Dataspace {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::Null => Self::Null,
            Self::Scalar => Self::Scalar,
            Self::Simple { dims, max } => Self::Simple { dims: copy(dims), max: copy(max) },
        }
    }
}

/// Fills the few axes that most shapes have without a call.
#[inline(always)]
fn copy(dims: &[u64]) -> Dims {
    if dims.len() > 4 {
        return Dims::from_slice(dims);
    }
    Dims::from_buf_and_len(std::array::from_fn(|axis| dims.get(axis).copied().unwrap_or(0)), dims.len())
}

#[inline(always)]
fn validate(dims: &[u64], max: &[u64]) -> std::result::Result<(), &'static str> {
    if dims.len() > MAX_RANK {
        Err("it has more than 32 axes")
    } else if dims.len() != max.len() {
        Err("its size and its maximum size differ in rank")
    } else if dims.iter().zip(max).any(|(&dim, &max)| dim > max || dim == UNLIMITED) {
        Err("an axis is larger than its maximum")
    } else if product(dims) == u64::MAX {
        Err("its number of elements exceeds 64 bits")
    } else {
        Ok(())
    }
}

impl Dataspace {
    /// A shape that cannot grow. No axes make a scalar.
    #[inline]
    pub fn fixed(dims: &[u64]) -> Self {
        Self::growable(dims, dims)
    }

    /// A shape that can grow up to `max`. No axes make a scalar.
    #[inline]
    pub fn growable(dims: &[u64], max: &[u64]) -> Self {
        if dims.is_empty() { Self::Scalar } else { Self::Simple { dims: copy(dims), max: copy(max) } }
    }

    /// The size of each axis; empty for a scalar or null dataspace.
    #[inline]
    pub fn dims(&self) -> &[u64] {
        // Keeps the optimiser from testing the vector before the variant, which valgrind reports in C programs.
        if let Self::Simple { dims, .. } = self { black_box(dims) } else { &[] }
    }

    /// The largest size of each axis.
    #[inline]
    pub fn max_dims(&self) -> &[u64] {
        if let Self::Simple { max, .. } = self { black_box(max) } else { &[] }
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.dims().len()
    }

    /// The number of elements, saturating.
    #[inline]
    pub fn element_count(&self) -> u64 {
        if matches!(self, Self::Null) { 0 } else { product(self.dims()) }
    }

    /// Says what makes the shape impossible, if anything does.
    #[inline]
    pub fn validate(&self) -> std::result::Result<(), &'static str> {
        validate(self.dims(), self.max_dims())
    }

    /// Decodes a dataspace message.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        let version = input.version(1..=2)?;
        let [rank, flags, class] = input.array()?;
        if version == 1 {
            input.skip(4)?;
        } else if class == 2 {
            return Ok(Self::Null);
        } else {
            input.require(class == 1 || (class == 0 && rank == 0), "the dataspace's class is unknown")?;
        }
        if rank == 0 {
            return Ok(Self::Scalar);
        }
        let mut dims =
            if rank <= 4 { Dims::from_buf_and_len([0; 4], rank.into()) } else { vec![0; rank.into()].into() };
        for size in dims.iter_mut() {
            *size = input.length()?;
        }
        let mut max = copy(&dims);
        if flags & 1 != 0 {
            for limit in &mut max {
                *limit = input.optional_uint(input.widths().length)?.unwrap_or(UNLIMITED);
            }
        }
        validate(&dims, &max).map_err(|why| Error::invalid(STRUCTURE, why))?;
        Ok(Self::Simple { dims, max })
    }

    /// The message version to write under `bounds`.
    #[inline]
    pub fn version(&self, bounds: Bounds) -> Result<u8> {
        bounds.version(STRUCTURE, [1, 2, 2, 2, 2, 2], if matches!(self, Self::Null) { 2 } else { 1 })
    }

    /// Encodes a dataspace message of the given [`version`](Self::version).
    pub fn encode(&self, version: u8, out: &mut Encoder) -> Result<()> {
        let width = out.widths().length;
        let fits = |&size: &u64| size == UNLIMITED || size < (1 << (8 * width)) - 1;
        if width < 8 && !self.dims().iter().chain(self.max_dims()).all(fits) {
            return Err(Error::unencodable(
                STRUCTURE,
                format!("an axis is too long for the file's {width}-byte lengths"),
            ));
        }
        let class = match self {
            Self::Scalar => 0,
            Self::Simple { .. } => 1,
            Self::Null => 2,
        };
        out.bytes(&[version, self.rank() as u8, u8::from(self.rank() > 0)]);
        if version == 1 {
            out.zeros(5)
        } else {
            out.u8(class)
        }
        for sizes in [self.dims(), self.max_dims()] {
            sizes.iter().for_each(|&size| out.optional_uint((size != UNLIMITED).then_some(size), width));
        }
        Ok(())
    }
}
