//! Selections as bytes, for region references, virtual datasets and `H5Sencode`.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use pentad_format::{Bounds, Cause, Decoder, Encoder, Error, MAX_RANK, Release, Result, UNLIMITED};

use super::{Level, Points, Selection, Slice, spans};

const STRUCTURE: &str = "selection";

/// Blocks that cross each other can have a union as large as their number to the power of the rank.
const MOST_CELLS: usize = 1 << 22;

const NONE: u32 = 0;
const POINTS: u32 = 1;
const HYPERSLAB: u32 = 2;
const ALL: u32 = 3;

const REGULAR: u8 = 1;

const NARROW: u64 = u32::MAX as u64;

fn width_for(largest: u64) -> usize {
    pentad_format::bytes_for(largest).next_power_of_two().max(2)
}

impl Selection {
    /// Decodes a selection of any version.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        let (kind, version) = (input.u32()?, input.u32()?);
        let (flags, width) = match (kind, version) {
            (NONE | ALL, 1) => return input.skip(8).map(|()| if kind == ALL { Self::All } else { Self::None }),
            (POINTS | HYPERSLAB, 1) => input.skip(8).map(|()| (0, 4))?,
            (POINTS, 2) => (0, input.u8()?.into()),
            (HYPERSLAB, 2) => (input.array::<5>()?[0], 8),
            (HYPERSLAB, 3) => (input.u8()?, input.u8()?.into()),
            _ => return Err(input.invalid(format!("a selection of type {kind} and version {version} is unknown"))),
        };
        let rank = input.u32()? as usize;
        input
            .require(matches!(width, 2 | 4 | 8) && flags <= REGULAR, "a selection's flags or field size are unknown")?;
        input.require((1..=MAX_RANK).contains(&rank), "a selection has no axes, or more than 32")?;
        let selection = if flags == REGULAR {
            let mut slice = || {
                let (start, stride) = (input.uint(width)?, input.uint(width)?);
                let (count, block) = (input.optional_uint(width)?, input.optional_uint(width)?);
                Ok(Slice { start, stride, count: count.unwrap_or(UNLIMITED), block: block.unwrap_or(UNLIMITED) })
            };
            Self::from_slices((0..rank).map(|_| slice()).collect::<Result<Vec<_>>>()?)
        } else {
            let each = if kind == POINTS { rank } else { 2 * rank };
            let count = input.uint(width)?.saturating_mul(each as u64);
            if count > (input.rest().len() / width) as u64 {
                return Err(input.error(Cause::Short));
            }
            let numbers = (0..count).map(|_| input.uint(width)).collect::<Result<Vec<_>>>()?;
            if kind == POINTS { Self::points(rank, numbers) } else { Self::from_corners(rank, &numbers) }
        };
        selection.map_err(|error| input.invalid(error.to_string()))
    }

    fn from_corners(rank: usize, corners: &[u64]) -> crate::Result<Self> {
        let block = |corners: &[u64]| {
            let (first, last) = corners.split_at(rank);
            let ranges = first.iter().zip(last).map(|(&first, last)| first..last.wrapping_add(1));
            Level::product(ranges.map(|range| Some(range).into_iter().filter(|range| !range.is_empty())))
        };
        let blocks: Option<Vec<_>> = corners.chunks_exact(2 * rank).map(block).collect();
        let blocks = blocks.ok_or_else(|| crate::Error::selection("a block of a selection ends before it starts"))?;
        if !is_in_order(rank, corners) && count_cells(rank, corners) > MOST_CELLS {
            return Err(crate::Error::selection("a selection has too many blocks that are out of order"));
        }
        Ok(Self::from_tree(rank, spans::union(&mut blocks.iter().map(|block| &**block))))
    }

    /// Encodes the selection in the version that libhdf5 chooses under `bounds`.
    pub fn encode(&self, bounds: Bounds, out: &mut Encoder) -> Result<()> {
        match self {
            Self::Points(points) => encode_points(points, bounds, out),
            Self::Slab(_) | Self::Irregular(_) if self.block_count() > 0 => self.joined().encode_blocks(bounds, out),
            _ => {
                [if *self == Self::All { ALL } else { NONE }, 1, 0, 0].into_iter().for_each(|word| out.u32(word));
                Ok(())
            }
        }
    }

    fn encode_blocks(&self, bounds: Bounds, out: &mut Encoder) -> Result<()> {
        let (regular, blocks, region) = (self.as_regular(), self.block_count(), self.bounds(&[]).unwrap_or_default());
        let largest = region.iter().map(|range| range.end - 1).fold(blocks, u64::max);
        let needed = if largest <= NARROW {
            1
        } else if regular.is_some() {
            2
        } else {
            3
        };
        let is_short = regular.is_none() || blocks < 4;
        let low = if bounds.low == Release::V1_10 && is_short { Release::V1_8 } else { bounds.low };
        let version = Bounds { low, ..bounds }.version(STRUCTURE, [1, 1, 2, 3, 3, 3], needed)?;
        out.u32(HYPERSLAB);
        out.u32(version.into());
        let rank = region.len();
        if let Some(slab) = regular.filter(|_| version > 1) {
            let slices = || slab.slices().iter().copied();
            // All ones stand for an unlimited count or block.
            let sizes = slices().flat_map(|slice| {
                [slice.start, slice.stride, slice.count.wrapping_add(1), slice.block.wrapping_add(1)]
            });
            let width = if version == 2 { 8 } else { width_for(sizes.fold(0, u64::max)) };
            out.u8(REGULAR);
            if version == 2 {
                out.u32(4 + 32 * rank as u32)
            } else {
                out.u8(width as u8)
            }
            out.u32(rank as u32);
            for Slice { start, stride, count, block } in slices() {
                [start, stride].into_iter().for_each(|number| out.uint(number, width));
                [count, block]
                    .into_iter()
                    .for_each(|size| out.optional_uint((size != UNLIMITED).then_some(size), width));
            }
            return Ok(());
        }
        if version == 3 {
            out.u8(0);
        }
        let width = encode_list_header(version == 1, rank, blocks, 2 * rank, largest, out)?;
        self.for_each_block(0, &mut |block| {
            block.iter().for_each(|range| out.uint(range.start, width));
            block.iter().for_each(|range| out.uint(range.end - 1, width));
            ControlFlow::Continue(())
        });
        Ok(())
    }
}

/// Whether each block lies behind the one before, on the first axis where they differ. libhdf5 lists them so.
fn is_in_order(rank: usize, corners: &[u64]) -> bool {
    let blocks = corners.chunks_exact(2 * rank);
    blocks.clone().zip(blocks.skip(1)).all(|(a, b)| {
        let differs = |&axis: &usize| (a[axis], a[rank + axis]) != (b[axis], b[rank + axis]);
        (0..rank).find(differs).is_none_or(|axis| a[rank + axis] < b[axis])
    })
}

/// Into how many cells the blocks' sides cut the space, which bounds the size of their union.
fn count_cells(rank: usize, corners: &[u64]) -> usize {
    let cuts = |axis: usize| {
        let sides = corners.chunks_exact(2 * rank).flat_map(|block| [block[axis], block[rank + axis].wrapping_add(1)]);
        sides.collect::<BTreeSet<_>>().len() - 1
    };
    (0..rank).map(cuts).fold(1, usize::saturating_mul)
}

fn encode_points(points: &Points, bounds: Bounds, out: &mut Encoder) -> Result<()> {
    let count = points.len() as u64;
    let largest = points.bounds().iter().map(|range| range.end - 1).fold(count, u64::max);
    let version = bounds.version(STRUCTURE, [1, 1, 1, 2, 2, 2], if largest <= NARROW { 1 } else { 2 })?;
    out.u32(POINTS);
    out.u32(version.into());
    let width = encode_list_header(version == 1, points.rank(), count, points.rank(), largest, out)?;
    points.coords().iter().for_each(|&at| out.uint(at, width));
    Ok(())
}

/// What comes before `count` entries of `each` numbers. Returns their width.
fn encode_list_header(
    is_old: bool,
    rank: usize,
    count: u64,
    each: usize,
    largest: u64,
    out: &mut Encoder,
) -> Result<usize> {
    let width = if is_old { 4 } else { width_for(largest) };
    let length = u32::try_from(count.saturating_mul((each * width) as u64).saturating_add(8))
        .map_err(|_| Error::unencodable(STRUCTURE, "it would take over 4 GiB"))?;
    if is_old {
        out.u32(0);
        out.u32(length);
    } else {
        out.u8(width as u8);
    }
    out.u32(rank as u32);
    out.uint(count, width);
    Ok(width)
}
