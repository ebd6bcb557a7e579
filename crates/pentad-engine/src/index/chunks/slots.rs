//! The numbering of chunks in the indexes that have a slot for each, and the two indexes that need nothing more.

use pentad_format::layout::{Chunking, IndexKind};
use pentad_format::{Dims, UNLIMITED, Widths, largest_in};

use super::{ChunkRecord, ChunkVisit, Table};
use crate::index::Visit;
use crate::meta::Meta;
use crate::{Error, Kind, Result};

/// Numbers the chunks of the largest shape in row-major order, but with an unlimited axis slowest.
#[derive(Clone, Debug, Default)]
pub(super) struct Slots {
    /// The chunks along each axis.
    grid: Dims,
    /// The slots between neighbours along each axis.
    strides: Dims,
    len: u64,
}

impl Slots {
    pub fn new(chunking: &Chunking, max_dims: &[u64], widths: Widths) -> Result<Self> {
        let damaged = |why| Error::from(pentad_format::Error::invalid("layout message", why));
        if max_dims.len() != chunking.dims.len() {
            return Err(damaged("its chunks and its dataspace differ in rank"));
        }
        let unlimited = max_dims.iter().position(|&max| max == UNLIMITED);
        let limit = match (chunking.index, unlimited) {
            (IndexKind::BTree1 | IndexKind::BTree2(_), _) => return Ok(Self::default()),
            (IndexKind::ExtensibleArray(it), Some(_)) => Some((1 << it.max_bits).min(largest_in(widths.length))),
            (IndexKind::ExtensibleArray(_), None) | (_, Some(_)) => {
                return Err(damaged("its index does not suit its dataspace"));
            }
            (_, None) => None,
        };
        let grid: Dims = max_dims.iter().zip(&chunking.dims).map(|(max, &dim)| max.div_ceil(dim)).collect();
        let (mut strides, mut len) = (grid.clone(), 1_u64);
        for axis in (0..grid.len()).rev().filter(|&axis| Some(axis) != unlimited).chain(unlimited) {
            strides[axis] = len;
            len = len.saturating_mul(grid[axis]);
        }
        if matches!(chunking.index, IndexKind::Single { .. }) && len > 1 {
            return Err(damaged("its index does not suit its dataspace"));
        }
        Ok(Self { grid, strides, len: limit.map_or(len, |limit| limit.min(len)) })
    }

    /// How many slots there are, saturating.
    pub fn len(&self) -> u64 {
        self.len
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.grid.len()
    }

    /// The slot of a chunk, unless it is out of range.
    #[inline]
    pub fn slot(&self, coords: &[u64]) -> Option<u64> {
        let mut slot = 0_u64;
        for ((&at, &count), &stride) in coords.iter().zip(&self.grid[..]).zip(&self.strides[..]) {
            slot = slot.checked_add((at < count).then_some(at)?.checked_mul(stride)?)?;
        }
        (slot < self.len).then_some(slot)
    }

    /// The first slot that is not before `coords`, which may be out of range.
    pub fn first_from(&self, coords: &[u64]) -> u64 {
        let mut axes: Dims = (0..self.rank() as u64).collect();
        // Among equal strides, only the slower axis can be longer than one chunk.
        axes.sort_by_key(|&axis| std::cmp::Reverse((self.strides[axis as usize], self.grid[axis as usize])));
        let mut slot = 0_u64;
        for axis in axes.into_iter().map(|axis| axis as usize) {
            slot = slot.saturating_add(coords[axis].min(self.grid[axis]).saturating_mul(self.strides[axis]));
            if coords[axis] >= self.grid[axis] {
                break;
            }
        }
        slot
    }

    /// The coordinates of a slot that is in range.
    #[inline]
    pub fn place(&self, slot: u64, coords: &mut [u64]) {
        for ((at, &count), &stride) in coords.iter_mut().zip(&self.grid[..]).zip(&self.strides[..]) {
            *at = slot / stride % count;
        }
    }
}

pub(super) fn immovable() -> Error {
    Error::invalid("the chunks of an implicit index cannot be moved or removed")
}

/// A single or an implicit index: every chunk exists, straight after the one before.
pub(super) struct InOneBlock<'a> {
    pub slots: &'a Slots,
    pub first: ChunkRecord,
}

impl InOneBlock<'_> {
    fn record(&self, slot: u64) -> ChunkRecord {
        ChunkRecord { address: self.first.address.saturating_add(slot.saturating_mul(self.first.size)), ..self.first }
    }

    fn size(&self, meta: &mut Meta) -> Result<u64> {
        let size = self.slots.len().saturating_mul(self.first.size);
        meta.source().check("block of chunks", self.first.address, size).map(|()| size)
    }
}

impl Table for InOneBlock<'_> {
    fn get(&mut self, _: &mut Meta, coords: &[u64], found: &mut [Option<ChunkRecord>]) -> Result<()> {
        for (coords, found) in coords.chunks_exact(self.slots.rank()).zip(found) {
            *found = self.slots.slot(coords).map(|slot| self.record(slot));
        }
        Ok(())
    }

    fn set(&mut self, _: &mut Meta, coords: &[u64], records: &[ChunkRecord]) -> Result<()> {
        let places = coords.chunks_exact(self.slots.rank()).filter_map(|coords| self.slots.slot(coords));
        if places.map(|slot| self.record(slot)).eq(records.iter().copied()) { Ok(()) } else { Err(immovable()) }
    }

    fn remove(&mut self, _: &mut Meta, _: &[u64]) -> Result<()> {
        Err(immovable())
    }

    fn for_each(&mut self, meta: &mut Meta, from: &[u64], visit: ChunkVisit) -> Result<()> {
        self.size(meta)?;
        let mut coords = Dims::from_slice(from);
        for slot in self.slots.first_from(from)..self.slots.len() {
            self.slots.place(slot, &mut coords);
            if visit(&coords, self.record(slot)).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn extents(&mut self, meta: &mut Meta, visit: Visit) -> Result<()> {
        visit(Kind::Raw, self.first.address, self.size(meta)?);
        Ok(())
    }
}
