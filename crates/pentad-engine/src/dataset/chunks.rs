//! Chunks as they are stored.

use std::ops::ControlFlow;
use std::sync::Arc;

use pentad_format::layout::IndexKind;
use pentad_format::{Address, Dims, product};

use super::backing::{Backing, Batch};
use super::geometry::Positions;
use super::scratch::Scratch;
use super::{Change, Dataset};
use crate::heap::global;
use crate::index::chunks::{ChunkIndex, ChunkRecord, ChunkVisit};
use crate::{Error, Result};

/// How many chunks are listed under the lock at once.
const LISTING: usize = 1024;

/// One stored chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkInfo {
    /// The position of its first element.
    pub start: Dims,
    /// Its offset in the file, user block included.
    pub offset: u64,
    /// Its size as stored.
    pub size: u64,
    /// A bit for each filter that it skipped.
    pub mask: u32,
}

fn info(backing: &Backing, coords: &[u64], ChunkRecord { address, size, mask }: ChunkRecord) -> ChunkInfo {
    let start = backing.elements_of(coords).map(|side| side.start).collect();
    ChunkInfo { start, offset: address.saturating_add(backing.core.storage.base), size, mask }
}

fn is_implicit(index: &ChunkIndex) -> bool {
    index.chunking().index == IndexKind::Implicit
}

/// Visits the stored chunks. An implicit index has room for the largest shape, but only those in `dims` count.
pub(super) fn for_each(backing: &Backing, dims: &[u64], from: Option<&[u64]>, visit: ChunkVisit) -> Result<()> {
    backing.view(|meta, index| {
        let is_implicit = is_implicit(index);
        index.for_each(meta, from, &mut |coords, record| {
            let is_beyond =
                is_implicit && coords.iter().zip(&backing.chunk).zip(dims).any(|((at, side), &dim)| at * side >= dim);
            if is_beyond { ControlFlow::Continue(()) } else { visit(coords, record) }
        })
    })
}

/// The chunks along each axis of `dims`, if the index is implicit and has them.
fn implicit_grid(backing: &Backing, dims: &[u64]) -> Option<Dims> {
    let index = backing.index().lock();
    (is_implicit(&index) && index.chunking().address.is_some()).then(|| backing.chunk_grid(dims))
}

/// The chunk that holds the element at `position`.
fn chunk_holding(backing: &Backing, position: &[u64]) -> Result<Dims> {
    if position.len() != backing.rank() {
        return Err(Error::invalid("the chunk's position and the dataset differ in rank"));
    }
    Ok(position.iter().zip(&backing.chunk).map(|(at, size)| at / size).collect())
}

/// The chunk whose first element is at `start`, in an array of `dims`.
fn chunk_from(backing: &Backing, start: &[u64], dims: &[u64]) -> Result<Dims> {
    let chunk = chunk_holding(backing, start)?;
    if start.iter().zip(dims).any(|(at, dim)| at >= dim) {
        Err(Error::invalid(format!("the chunk at {start:?} lies outside the dataset")))
    } else if start.iter().zip(&backing.chunk).any(|(at, size)| at % size != 0) {
        Err(Error::invalid(format!("no chunk starts at {start:?}")))
    } else {
        Ok(chunk)
    }
}

fn read_stored(backing: &Backing, address: u64, size: u64, out: &mut Vec<u8>) -> Result<()> {
    backing.core.view(|meta| meta.source().check("chunk", address, size))?;
    let more = (size as usize).saturating_sub(out.len());
    out.try_reserve(more).map_err(|_| Error::limit(format!("there is no memory for {size} bytes")))?;
    out.resize(size as usize, 0);
    backing.read(address, out)
}

/// Carries out [`Change::WriteChunk`].
pub(super) fn write(dataset: &Dataset, start: &[u64], mask: u32, bytes: &[u8]) -> Result<()> {
    let (shared, backing) = (dataset.shared(), dataset.chunked()?);
    let state = shared.state.write();
    state.check()?;
    let (chunk, size) = (chunk_from(backing, start, &state.dims)?, bytes.len() as u64);
    let is_filtered = backing.is_filtered_at(&chunk, &state.dims);
    if size == 0 || (!is_filtered && size != backing.chunk_bytes) {
        return Err(Error::invalid(format!("{size} bytes cannot be a chunk of {} bytes", backing.chunk_bytes)));
    }
    backing.index().lock().check_place(&chunk)?;
    if size > backing.index().lock().max_stored_size() {
        return Err(Error::limit("the chunk is larger than the dataset's index can state"));
    }
    if shared.datatype.is_indirect() {
        // A chunk that was copied within the file points to the same data as its original.
        Scratch::with(backing, |Scratch { block, codec, .. }| {
            let decoded = block.room(if is_filtered { backing.block_bytes } else { 0 })?;
            if is_filtered && backing.codec.decode(bytes, mask, decoded, codec).is_err() {
                return Ok(());
            }
            backing.core.edit(|meta| global::share(meta, &shared.datatype, if is_filtered { decoded } else { bytes }))
        })?;
    }
    let mut batch = Batch::default();
    batch.push(&chunk, size, if backing.has_filters() { mask } else { 0 }, Some(0));
    let outcome = (|| {
        super::write::prepare(shared, backing, &state.dims, false)?;
        if let Some(mut cache) = shared.existing_cache().map(|cache| cache.lock()) {
            let region = backing.blocks_of(&chunk);
            let mut blocks = Positions::new(&region);
            while let Some(coords) = blocks.next() {
                cache.discard(coords)?;
            }
        }
        backing.place_chunks(&mut batch)?;
        batch.write(backing, bytes)
    })();
    outcome.map_err(|error| backing.core.poison(error))
}

impl Dataset {
    pub(super) fn chunked(&self) -> Result<&Arc<Backing>> {
        let backing = self.shared().backing().filter(|backing| backing.is_chunked());
        backing.ok_or_else(|| Error::invalid("the dataset has no chunks"))
    }

    /// Runs `look` once the index holds all that was written, with the dataset's shape. Writers wait meanwhile.
    pub(super) fn with_chunks<T>(&self, look: impl FnOnce(&Backing, &[u64]) -> Result<T>) -> Result<T> {
        let outcome = self.chunked().and_then(|backing| {
            loop {
                self.settle()?;
                let state = self.shared().state.read_recursive();
                if !self.shared().is_unsettled() {
                    return state.check().and_then(|()| look(backing, &state.dims));
                }
            }
        });
        outcome.map_err(|error| self.blame(error))
    }

    /// The address of its chunk index, once it has one.
    pub fn index_address(&self) -> Result<Option<Address>> {
        self.with_chunks(|backing, _| Ok(backing.index().lock().chunking().address))
    }

    /// Visits the stored chunks in the order of the index. No lock is held during a call.
    pub fn chunks(&self, visit: &mut dyn FnMut(&ChunkInfo) -> ControlFlow<()>) -> Result<()> {
        let (mut listed, mut from) = (Vec::new(), None::<Dims>);
        loop {
            let mut next = None;
            self.with_chunks(|backing, dims| {
                for_each(backing, dims, from.as_deref(), &mut |coords, record| {
                    if listed.len() == LISTING {
                        next = Some(coords.into());
                        return ControlFlow::Break(());
                    }
                    listed.push(info(backing, coords, record));
                    ControlFlow::Continue(())
                })
            })?;
            if listed.drain(..).try_for_each(|chunk| visit(&chunk)).is_break() || next.is_none() {
                return Ok(());
            }
            from = next;
        }
    }

    /// The number of stored chunks.
    pub fn chunk_count(&self) -> Result<u64> {
        self.with_chunks(|backing, dims| match implicit_grid(backing, dims) {
            Some(grid) => Ok(product(&grid)),
            None => backing.view(|meta, index| index.count(meta)),
        })
    }

    /// How its chunks are found.
    pub fn index_kind(&self) -> Result<IndexKind> {
        self.with_chunks(|backing, _| Ok(backing.index().lock().chunking().index))
    }

    /// The chunk that [`chunks`](Self::chunks) shows after `index` others.
    pub fn chunk_at(&self, index: u64) -> Result<Option<ChunkInfo>> {
        self.with_chunks(|backing, dims| {
            let found = match implicit_grid(backing, dims) {
                Some(grid) if index >= product(&grid) => None,
                Some(mut coords) => {
                    coords.iter_mut().rev().fold(index, |rest, side| rest / std::mem::replace(side, rest % *side));
                    backing.view(|meta, all| all.get(meta, &coords))?.map(|record| (coords, record))
                }
                None => backing.view(|meta, all| all.nth(meta, index))?,
            };
            Ok(found.map(|(coords, record)| info(backing, &coords, record)))
        })
    }

    /// The chunk that holds the element at `position`, if it is stored.
    pub fn chunk_info(&self, position: &[u64]) -> Result<Option<ChunkInfo>> {
        self.with_chunks(|backing, _| {
            let chunk = chunk_holding(backing, position)?;
            Ok(backing.view(|meta, index| index.get(meta, &chunk))?.map(|record| info(backing, &chunk, record)))
        })
    }

    /// Puts the stored bytes of the chunk at `start` in place of `out`'s content, and returns its mask.
    pub fn read_chunk(&self, start: &[u64], out: &mut Vec<u8>) -> Result<u32> {
        self.check_readable()?;
        self.with_chunks(|backing, dims| {
            let chunk = chunk_from(backing, start, dims)?;
            let record = backing.view(|meta, index| index.get(meta, &chunk))?;
            let record = record.ok_or_else(|| Error::not_found("chunk", format!("{start:?}").as_bytes()))?;
            read_stored(backing, record.address, record.size, out).map(|()| record.mask)
        })
    }

    /// Like [`read_chunk`](Self::read_chunk) with no look-up, for a dataset that has not changed since `chunk`.
    pub fn read_listed_chunk(&self, chunk: &ChunkInfo, out: &mut Vec<u8>) -> Result<()> {
        let address = chunk.offset.wrapping_sub(self.file().user_block());
        self.with_chunks(|backing, _| read_stored(backing, address, chunk.size, out))
    }

    /// Stores `bytes` as the chunk at `start`, which skipped the filters in `mask`.
    pub fn write_chunk(&self, start: &[u64], mask: u32, bytes: &[u8]) -> Result<()> {
        self.change(Change::WriteChunk { dataset: self, start, mask, bytes }).map(drop)
    }
}
