//! Giving blocks their space, and filling it.

use std::ops::Range;

use pentad_format::Address;
use pentad_format::layout::{IndexKind, Layout};

use super::{Backing, Batch, Home};
use crate::dataset::geometry::{Positions, beyond};
use crate::dataset::messages::store_layout;
use crate::dataset::scratch::Scratch;
use crate::history::Expected;
use crate::index::chunks::ChunkRecord;
use crate::meta::{Meta, zeroed};
use crate::{Kind, Result};

/// About how many bytes of fill values are written at once.
const FILL_PIECE: usize = 1 << 20;

impl Backing {
    /// Gives each block of `batch` an address, and notes where it was. A new chunk that is cut into bands is
    /// filled, unless it lies in `covered`, a box whose every element is being written.
    pub fn place(&self, batch: &mut Batch, dims: &[u64], covered: Option<&[Range<u64>]>) -> Result<()> {
        batch.old.clear();
        if self.is_chunked() && !self.is_split() {
            return self.place_chunks(batch);
        }
        for (coords, record) in batch.coords.chunks_exact(self.rank()).zip(&mut batch.records) {
            if self.is_split() {
                let chunk = self.chunk_of(coords).0;
                let is_inside =
                    |(side, outer): (Range<u64>, &Range<u64>)| outer.start <= side.start && side.end <= outer.end;
                let is_covered = covered.is_some_and(|covered| self.elements_of(&chunk).zip(covered).all(is_inside));
                self.allocate_chunk(&chunk, !is_covered)?;
            }
            let old = self.locate_one(coords, dims)?;
            record.address = old.expect("a band that is written has space").address;
            batch.old.push(old);
        }
        Ok(())
    }

    /// Like [`place`](Self::place) for whole chunks. One with filters moves, so that a commit need not keep its image.
    pub fn place_chunks(&self, batch: &mut Batch) -> Result<()> {
        batch.old.clear();
        self.edit(&mut self.index().lock(), |meta, index| {
            index.get_many(meta, &batch.coords, &mut batch.old)?;
            let mut has_moved = false;
            let stays = |number: usize, size: u64| {
                let fits = batch.old[number].is_some_and(|old| old.size >= size);
                fits && !self.has_filters() && batch.moving.binary_search(&number).is_err()
            };
            for (number, (record, old)) in batch.records.iter_mut().zip(&batch.old).enumerate() {
                if let Some(old) = *old {
                    meta.source().check("chunk", old.address, old.size)?;
                    if stays(number, record.size) {
                        record.address = old.address;
                        continue;
                    }
                    self.free_chunk(meta, old)?;
                }
                (record.address, has_moved) = (meta.allocate(Kind::Raw, record.size)?, true);
            }
            if let Some(sums) = &self.sums {
                let moved = batch.records.iter().enumerate().filter(|(number, new)| !stays(*number, new.size));
                sums.note_allocated(meta, moved.map(|(_, new)| (new.address, new.size)))?;
            }
            if has_moved { index.insert_many(meta, &batch.coords, &batch.records) } else { Ok(()) }
        })
    }

    /// Has those of the whole chunks in `batch` move that named versions would otherwise have to copy.
    pub fn spare_versions(&self, batch: &mut Batch, memory: &[u8]) -> Result<()> {
        let is_plain = self.is_chunked() && !self.is_split() && !self.has_filters();
        if !is_plain || !self.core.view(|meta| Ok(Expected::is_worth_asking(meta, self.chunk_bytes)))? {
            return Ok(());
        }
        let expected: Vec<_> = self.view(|meta, index| {
            let mut old = Vec::new();
            index.get_many(meta, &batch.coords, &mut old)?;
            Ok(old.into_iter().map(|old| Expected::at(meta, old?.address, self.chunk_bytes)).collect())
        })?;
        let verdicts = batch.blocks(memory).zip(expected).map(|(new, old)| old.is_some_and(|old| old.is_lost_to(new)));
        batch.moving = verdicts.enumerate().filter_map(|(number, moves)| moves.then_some(number)).collect();
        Ok(())
    }

    fn allocate(&self, meta: &mut Meta, size: u64) -> Result<Address> {
        let address = meta.allocate(Kind::Raw, size)?;
        self.sums.iter().try_for_each(|sums| sums.note_allocated(meta, [(address, size)].into_iter()))?;
        Ok(address)
    }

    pub fn free_chunk(&self, meta: &mut Meta, ChunkRecord { address, size, .. }: ChunkRecord) -> Result<()> {
        meta.free(Kind::Raw, address, size)?;
        self.sums.as_ref().map_or(Ok(()), |sums| sums.note_freed(meta, address, size))
    }

    /// Allocates a chunk with no filters, unless it exists. Nobody else finds it before it is filled.
    fn allocate_chunk(&self, chunk: &[u64], fills: bool) -> Result<()> {
        let (mut index, size) = (self.index().lock(), self.chunk_bytes);
        let new = self.edit(&mut index, |meta, index| {
            if index.get(meta, chunk)?.is_some() {
                return Ok(None);
            }
            let address = self.allocate(meta, size)?;
            index.insert(meta, chunk, ChunkRecord { address, size, mask: 0 }).map(|()| Some(address))
        })?;
        new.filter(|_| fills).map_or(Ok(()), |address| self.fill_range(address, size))
    }

    /// Gives a dataset that has no space all of it. A contiguous one is filled unless it is about to be `overwritten`.
    pub fn allocate_all(&self, dims: &[u64], overwritten: bool) -> Result<()> {
        match &self.home {
            Home::Contiguous(_, 0) | Home::External(_) => Ok(()),
            &Home::Contiguous(ref place, size) => {
                let address = self.core.edit(|meta| {
                    let address = self.allocate(meta, size)?;
                    store_layout(meta, self.header, &Layout::Contiguous { address: Some(address), size: Some(size) })?;
                    Ok(address)
                })?;
                *place.lock() = Some(address);
                if overwritten { Ok(()) } else { self.fill_range(address, size) }
            }
            Home::Chunked(_) => self.allocate_growth(&vec![0; dims.len()], dims),
        }
    }

    /// Allocates and fills whatever has no space yet.
    pub fn allocate_rest(&self, dims: &[u64]) -> Result<()> {
        let may_have_gaps = self.is_chunked() && self.index().lock().chunking().index != IndexKind::Implicit;
        if may_have_gaps || !self.has_space() { self.allocate_all(dims, false) } else { Ok(()) }
    }

    /// Allocates and fills the chunks that an array of `dims` has, and one of `old` has not.
    pub fn allocate_growth(&self, old: &[u64], dims: &[u64]) -> Result<()> {
        let mut index = self.index().lock();
        let is_implicit = index.chunking().index == IndexKind::Implicit;
        if is_implicit && index.chunking().address.is_none() && !dims.contains(&0) {
            self.edit(&mut index, |meta, index| index.allocate_implicit(meta))?;
            if self.fill.is_empty() {
                return Ok(());
            }
        }
        drop(index);
        let (grid, mut coords) = (self.chunk_grid(dims).into_iter().map(|count| 0..count).collect(), Vec::new());
        for region in beyond(grid, &self.chunk_grid(old)) {
            let mut positions = Positions::new(&region);
            while positions.next_batch(self.blocks_per_task(), &mut coords) {
                if is_implicit {
                    // These have had their space all along, but libhdf5 leaves anything in it.
                    coords.chunks_exact(self.rank()).try_for_each(|chunk| self.blank_chunk(chunk))?;
                } else if self.is_split() {
                    coords.chunks_exact(self.rank()).try_for_each(|chunk| self.allocate_chunk(chunk, true))?;
                } else {
                    Scratch::with(self, |scratch| self.store_blank_chunks(&coords, dims, scratch))?;
                }
            }
        }
        Ok(())
    }

    fn blank_chunk(&self, chunk: &[u64]) -> Result<()> {
        let record = self.view(|meta, index| index.get(meta, chunk))?;
        record.map_or(Ok(()), |record| self.write_blanks(record.address, record.size))
    }

    fn store_blank_chunks(&self, coords: &[u64], dims: &[u64], scratch: &mut Scratch) -> Result<()> {
        let (Scratch { batch, block, codec, .. }, mut found) = (scratch, Vec::new());
        batch.clear();
        self.locate(coords, dims, &mut found)?;
        let is_zeros = !self.has_filters() && self.fill.is_empty();
        for (coords, _) in coords.chunks_exact(self.rank()).zip(found).filter(|(_, record)| record.is_none()) {
            if is_zeros {
                batch.push(coords, self.chunk_bytes, 0, None);
            } else if batch.records.is_empty() || self.has_costly_fill() || self.has_raw_edges() {
                let elements = block.room(self.block_bytes)?;
                self.blank(elements)?;
                batch.encode(self, (coords, dims), elements, codec)?;
            } else {
                batch.repeat(coords)?;
            }
        }
        self.place_chunks(batch)?;
        if !is_zeros && !batch.records.is_empty() {
            self.take_turns(|| batch.write(self, &[]))?;
        }
        if !is_zeros && !self.has_filters() {
            batch.records.iter().for_each(|record| self.declare_blank(record.address, record.size));
        }
        Ok(())
    }

    /// Writes the fill value throughout new space, which holds zeros.
    fn fill_range(&self, address: Address, len: u64) -> Result<()> {
        if !self.fill.is_empty() {
            self.write_blanks(address, len)?;
            self.declare_blank(address, len);
        }
        Ok(())
    }

    fn write_blanks(&self, address: Address, len: u64) -> Result<()> {
        let step = (FILL_PIECE.next_multiple_of(self.element) as u64).min(len);
        let mut piece = zeroed(step as usize)?;
        for start in (0..len).step_by(step.max(1) as usize) {
            let piece = &mut piece[..step.min(len - start) as usize];
            if start == 0 || self.has_costly_fill() {
                self.blank(piece)?;
            }
            self.take_turns(|| self.write(&mut [(address + start, piece)]))?;
        }
        Ok(())
    }

    /// Tells the store that a range holds only elements that were never written.
    pub fn declare_blank(&self, address: Address, len: u64) {
        if !self.has_costly_fill() {
            let start = self.core.storage.base + address;
            self.core.storage.store.declare_blank(start..start + len);
        }
    }
}
