//! Cutting two arrays into the boxes that are worth reading.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use pentad_array::{Blocks, Region};
use pentad_engine::{Dataset, DatasetCreation, Result};
use pentad_format::{Dims, product};

use super::Operand;

/// The bytes in a box, unless chunks ask for more: both sides then stay in a core's own cache.
const BLOCK: u64 = 256 << 10;

/// The most bytes that a box may grow to, so that chunks of unlike shapes are decoded less often.
const LARGEST_BLOCK: u64 = 48 << 20;

/// The most bytes that a box may grow to, so that differences are listed row by row.
const LARGEST_BAND: u64 = 8 << 20;

/// Unfiltered data is as cheap to read in runs of this many bytes as in longer ones.
const RUN: u64 = 16 << 10;

/// Boxes that cover the arrays and suit the chunks of both.
pub(super) fn cut(sides: &[Operand; 2], dims: &[u64], is_listed: bool) -> Blocks {
    let size = sides[0].datatype.size.max(sides[1].datatype.size) as u64;
    if sides[0].is_attribute() || product(dims) <= BLOCK / size {
        return Blocks::new(dims, Some(dims), 1);
    }
    // The smallest box of each side that is read without waste, and whether that is for its filters.
    let mut grains = sides.each_ref().map(|side| {
        let chunked = side.whole_dataset().and_then(|(it, creation)| Some((it.chunk_dims()?, &creation.pipeline)));
        match chunked {
            Some((chunk, pipeline)) if !pipeline.is_empty() => (true, Dims::from(chunk)),
            Some((chunk, _)) => (false, Blocks::new(chunk, None, BLOCK / size).shape().into()),
            None => (false, Blocks::new(dims, None, RUN / size).shape().into()),
        }
    });
    grains.sort_by_key(|(is_filtered, grain)| (*is_filtered, product(grain)));
    let blocks = Blocks::across(dims, &grains[1].1, &grains[0].1, BLOCK / size, LARGEST_BLOCK / size);
    let band: Dims = blocks.shape().iter().take(1).chain(dims.iter().skip(1)).copied().collect();
    if is_listed && product(&band) <= LARGEST_BAND / size { Blocks::new(dims, Some(&band), 1) } else { blocks }
}

/// The parts of `region` in each cell of a grid, row by row.
pub(super) fn cells(region: &Region, cell: &[u64]) -> impl Iterator<Item = Region> {
    let corner: Dims = region.iter().zip(cell).map(|(side, size)| side.start - side.start % size).collect();
    let extent: Dims = region.iter().zip(&corner).map(|(side, start)| side.end - start).collect();
    Blocks::new(&extent, Some(cell), 1).map(move |part| {
        let sides = part.iter().zip(&corner).zip(region);
        sides.map(|((side, shift), bound)| (side.start + shift).max(bound.start)..side.end + shift).collect()
    })
}

fn enclose(bounds: &mut Region, part: &Region) {
    bounds.iter_mut().zip(part).for_each(|(side, it)| *side = side.start.min(it.start)..side.end.max(it.end));
}

/// What two mostly unwritten arrays hold.
pub(super) struct Sparse {
    /// For each block where either has something, the box around that; in the order of the blocks.
    pub written: Vec<Region>,
    /// One element outside those, if there is any.
    pub sample: Option<Region>,
}

/// Finds where the arrays were written, unless that is most of them.
pub(super) fn sparse(sides: &[Operand; 2], dims: &[u64], blocks: &Blocks) -> Result<Option<Sparse>> {
    if blocks.shape() == dims {
        return Ok(None);
    }
    let mut chunked = Vec::new();
    for side in sides {
        let Some((dataset, _)) = side.whole_dataset() else { return Ok(None) };
        match dataset.chunk_dims() {
            Some(chunk) if dataset.chunk_count()?.saturating_mul(product(chunk)) < product(dims) / 2 => {
                chunked.push((dataset, chunk));
            }
            None if side.is_unwritten()? => {}
            _ => return Ok(None),
        }
    }
    let key = |part: &Region| part.iter().zip(blocks.shape()).map(|(side, size)| side.start / size).collect::<Dims>();
    let mut written = BTreeMap::<Dims, Region>::new();
    for (dataset, chunk) in chunked {
        dataset.chunks(&mut |stored| {
            let side = |axis: usize| stored.start[axis]..stored.start[axis].saturating_add(chunk[axis]).min(dims[axis]);
            let region: Region = (0..dims.len()).map(side).collect();
            if region.iter().all(|side| !side.is_empty()) {
                for part in cells(&region, blocks.shape()) {
                    written.entry(key(&part)).and_modify(|bounds| enclose(bounds, &part)).or_insert(part);
                }
            }
            ControlFlow::Continue(())
        })?;
    }
    // A box that is not its whole block leaves out the block's first element or its last.
    let sample = blocks.clone().find_map(|block| {
        let first = block.iter().map(|side| side.start..side.start + 1).collect();
        let Some(bounds) = written.get(&key(&block)) else { return Some(first) };
        if bounds.iter().zip(&block).any(|(side, whole)| side.start != whole.start) {
            return Some(first);
        }
        (*bounds != block).then(|| block.iter().map(|side| side.end - 1..side.end).collect())
    });
    Ok(Some(Sparse { written: written.into_values().collect(), sample }))
}

fn has_same_fill(first: &DatasetCreation, second: &DatasetCreation) -> bool {
    (&first.fill, first.fill_time) == (&second.fill, second.fill_time)
}

/// Whether neither dataset was written, and their fill values agree. Even one element may be too large to look at.
pub(super) fn are_blank_alike(sides: &[Operand; 2]) -> Result<bool> {
    let [Some((_, first)), Some((_, second))] = sides.each_ref().map(Operand::whole_dataset) else { return Ok(false) };
    Ok(has_same_fill(first, second) && sides[0].is_unwritten()? && sides[1].is_unwritten()?)
}

/// Two datasets in which chunks with the same stored bytes hold the same values.
pub(super) struct Twins<'a> {
    datasets: [&'a Dataset; 2],
    chunk: &'a [u64],
    has_same_fill: bool,
}

impl<'a> Twins<'a> {
    /// Unfiltered chunks are as quickly compared by reading them, so they have no twins.
    pub fn new(sides: &'a [Operand; 2]) -> Option<Self> {
        let [(a, first), (b, second)] = [sides[0].whole_dataset()?, sides[1].whole_dataset()?];
        let [filters, others] = [first, second].map(|it| it.pipeline.filters.iter().map(|it| (it.id, &it.parameters)));
        let are_alike = !first.pipeline.is_empty()
            && filters.eq(others)
            && (&first.layout, first.raw_edges, a.datatype()) == (&second.layout, second.raw_edges, b.datatype())
            && !a.datatype().is_indirect();
        let chunk = a.chunk_dims().filter(|_| are_alike)?;
        Some(Self { datasets: [a, b], chunk, has_same_fill: has_same_fill(first, second) })
    }

    /// The box around the chunks of `region` that are not stored alike. `room` is scratch space.
    pub fn narrow(&self, region: &Region, room: &mut [Vec<u8>; 2]) -> Result<Option<Region>> {
        let mut bounds: Option<Region> = None;
        for part in cells(region, self.chunk) {
            if !self.are_alike(&part.iter().map(|side| side.start).collect::<Dims>(), room)? {
                enclose(bounds.get_or_insert_with(|| part.clone()), &part);
            }
        }
        Ok(bounds)
    }

    fn are_alike(&self, position: &[u64], room: &mut [Vec<u8>; 2]) -> Result<bool> {
        let [first, second] = self.datasets;
        match (first.chunk_info(position)?, second.chunk_info(position)?) {
            (None, None) => Ok(self.has_same_fill),
            (Some(a), Some(b)) if (a.size, a.mask) == (b.size, b.mask) => {
                first.read_listed_chunk(&a, &mut room[0])?;
                second.read_listed_chunk(&b, &mut room[1])?;
                Ok(room[0] == room[1])
            }
            _ => Ok(false),
        }
    }
}
