//! How an array is cut into blocks: the units that are read, cached and written.
//!
//! A block is a chunk, or a band: a stretch of a contiguous array, or of a large chunk that has no filters.

use std::ops::Range;

use pentad_array::{Plan, Region, Selection, Slice};
use pentad_format::{Dims, product};

/// The most bytes in a band, so that one stays in a processor's own cache.
const BAND: usize = 256 << 10;

/// A chunk with no filters is cut into bands if it has more bytes than this.
const LARGE_CHUNK: u64 = 1 << 20;

pub(super) struct Geometry {
    /// The bytes in an element.
    pub element: usize,
    /// The largest shape.
    pub max: Dims,
    /// The shape of a chunk; empty if the array is contiguous.
    pub chunk: Dims,
    /// The bytes in a chunk, saturating.
    pub chunk_bytes: u64,
    /// The shape of a block.
    pub block: Dims,
    /// The elements in a block.
    pub block_len: u64,
    pub block_bytes: usize,
}

/// Elements that follow each other in one block, as a row does.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    coords: [u64; 6],
    rank: usize,
    /// The position of the first in the block.
    pub at: u64,
    pub count: u64,
}

impl Stretch {
    /// The block.
    #[inline]
    pub fn coords(&self) -> &[u64] {
        &self.coords[..self.rank]
    }
}

fn band_len(element: usize) -> u64 {
    (BAND / element).max(1) as u64
}

/// Bands that tile `chunk` exactly, as near to the usual size as its divisors allow.
fn even_bands(chunk: &[u64], element: usize) -> Dims {
    let mut band = Plan::bands(chunk, band_len(element));
    if let Some(axis) = (0..chunk.len()).rfind(|&axis| band[axis] < chunk[axis]) {
        let (wanted, divides) = (band[axis], |&size: &u64| chunk[axis].is_multiple_of(size));
        let smaller = (wanted.div_ceil(8)..=wanted).rfind(divides);
        band[axis] = smaller.or_else(|| (wanted..=16 * wanted).find(divides)).unwrap_or(chunk[axis]);
    }
    band
}

impl Geometry {
    #[inline]
    pub fn contiguous(element: usize, max: Dims) -> Self {
        Self::new(element, Plan::bands(&max, band_len(element)), Dims::new(), max)
    }

    pub fn chunked(element: usize, max: &[u64], chunk: &[u64], has_filters: bool) -> Self {
        let is_large = !has_filters && product(chunk).saturating_mul(element as u64) > LARGE_CHUNK;
        Self::new(element, if is_large { even_bands(chunk, element) } else { chunk.into() }, chunk.into(), max.into())
    }

    #[inline]
    fn new(element: usize, block: Dims, chunk: Dims, max: Dims) -> Self {
        let (block_len, chunk_bytes) = (product(&block), product(&chunk).saturating_mul(element as u64));
        let block_bytes = usize::try_from(block_len).unwrap_or(usize::MAX).saturating_mul(element);
        Self { element, max, chunk, chunk_bytes, block, block_len, block_bytes }
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.block.len()
    }

    #[inline]
    pub fn is_chunked(&self) -> bool {
        !self.chunk.is_empty()
    }

    /// Whether each chunk is several blocks.
    #[inline]
    pub fn is_split(&self) -> bool {
        self.is_chunked() && self.chunk_bytes != self.block_bytes as u64
    }

    /// How many of a block's elements lie inside an array of `dims`.
    #[inline]
    pub fn live(&self, coords: &[u64], dims: &[u64]) -> u64 {
        let axes = coords.iter().zip(&self.block[..]).zip(dims);
        axes.map(|((&at, &size), &dim)| size.min(dim.saturating_sub(at.saturating_mul(size)))).product()
    }

    /// How many elements of a block the file has room for.
    #[inline]
    pub fn stored_len(&self, coords: &[u64], dims: &[u64]) -> u64 {
        if self.is_chunked() { self.block_len } else { self.live(coords, dims) }
    }

    /// Where `selection` lies, if it is one stretch of one block, inside an array of `dims`.
    #[inline(always)]
    pub fn stretch(&self, selection: &Selection, dims: &[u64]) -> Option<Stretch> {
        let Selection::Slab(slab) = selection else { return None };
        let mut stretch = Stretch { coords: [0; _], rank: dims.len(), at: 0, count: 1 };
        let coords = stretch.coords.get_mut(..dims.len()).filter(|_| slab.slices().len() == dims.len())?;
        for (((slice, &size), &dim), coord) in slab.slices().iter().zip(&self.block[..]).zip(dims).zip(coords) {
            let Slice { start, count: 1, block: len, .. } = slice.joined() else { return None };
            let (at, into) = if start < size { (0, start) } else { (start / size, start % size) };
            if len > (size - into).min(dim.checked_sub(start)?) || (stretch.count > 1 && len < size) {
                return None;
            }
            (*coord, stretch.at, stretch.count) = (at, stretch.at * size + into, stretch.count * len);
        }
        Some(stretch)
    }

    /// The bytes before a band of a contiguous array.
    #[inline]
    pub fn band_offset(&self, coords: &[u64]) -> u64 {
        let axes = coords.iter().zip(&self.block[..]).zip(&self.max[..]);
        axes.fold(0, |origin, ((at, size), dim)| origin * dim + at * size) * self.element as u64
    }

    /// The chunk that holds a block, and the bytes before the block in it.
    pub fn chunk_of(&self, coords: &[u64]) -> (Dims, u64) {
        let (mut chunk, mut offset) = (Dims::from_slice(coords), 0);
        for ((at, &outer), &inner) in chunk.iter_mut().zip(&self.chunk).zip(&self.block) {
            offset = offset * outer + *at * inner % outer;
            *at /= outer / inner;
        }
        (chunk, offset * self.element as u64)
    }

    /// The blocks of a chunk.
    pub fn blocks_of(&self, chunk: &[u64]) -> Region {
        let per_chunk = self.chunk.iter().zip(&self.block).map(|(outer, inner)| outer / inner);
        chunk.iter().zip(per_chunk).map(|(at, count)| at * count..(at + 1) * count).collect()
    }

    /// The elements of a chunk.
    pub fn elements_of(&self, chunk: &[u64]) -> impl Iterator<Item = Range<u64>> {
        let starts = chunk.iter().zip(&self.chunk).map(|(at, &size)| (at.saturating_mul(size), size));
        starts.map(|(start, size)| start..start.saturating_add(size))
    }

    /// The last chunk of an array of `dims` that is not empty.
    #[inline]
    pub fn last_chunk(&self, dims: &[u64]) -> Dims {
        dims.iter().zip(&self.chunk).map(|(dim, size)| (dim - 1) / size).collect()
    }

    /// The chunks along each axis of an array of `dims`.
    pub fn chunk_grid(&self, dims: &[u64]) -> Dims {
        dims.iter().zip(&self.chunk).map(|(dim, &size)| dim.div_ceil(size)).collect()
    }
}

/// The boxes, none of them empty, that make up the part of `outer` at or past `ends` on some axis.
pub(super) fn beyond(mut outer: Region, ends: &[u64]) -> Vec<Region> {
    let mut boxes = Vec::new();
    for (axis, &end) in ends.iter().enumerate() {
        let cut = end.clamp(outer[axis].start, outer[axis].end);
        let mut part = outer.clone();
        (part[axis].start, outer[axis].end) = (cut, cut);
        boxes.extend((pentad_array::volume(&part) > 0).then_some(part));
    }
    boxes
}

/// Every position in a box, in row-major order.
pub(super) struct Positions<'a> {
    region: &'a [Range<u64>],
    at: Dims,
    left: u64,
}

impl<'a> Positions<'a> {
    pub fn new(region: &'a [Range<u64>]) -> Self {
        let at = region.iter().map(|side| side.end.wrapping_sub(1)).collect();
        Self { region, at, left: pentad_array::volume(region) }
    }

    pub fn next(&mut self) -> Option<&[u64]> {
        self.left = self.left.checked_sub(1)?;
        for (at, side) in self.at.iter_mut().zip(self.region).rev() {
            *at += 1;
            if *at < side.end {
                break;
            }
            *at = side.start;
        }
        Some(&self.at)
    }

    /// Puts the next `most` positions in place of `out`'s content, and says whether there were any.
    pub fn next_batch(&mut self, most: usize, out: &mut Vec<u64>) -> bool {
        out.clear();
        for _ in 0..most {
            let Some(position) = self.next() else { break };
            out.extend_from_slice(position);
        }
        !out.is_empty()
    }
}
