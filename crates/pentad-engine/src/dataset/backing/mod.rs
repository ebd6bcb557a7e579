//! The file's side of a contiguous, external or chunked dataset: finding, loading and placing its blocks.
//!
//! Any thread may use it. Its own lock, on the index, comes straight before the metadata's.

mod allocate;
mod batch;
mod bytes;
mod external;
mod reading;

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use pentad_filters::Codec;
use pentad_format::layout::{Chunking, IndexKind, Layout};
use pentad_format::{Address, Datatype, Dims};
use pentad_store::Traits;
use smallvec::SmallVec;

pub(super) use self::batch::Batch;
pub(super) use self::external::External;
pub(super) use self::reading::Reading;
use super::checksums::Sums;
use super::geometry::Geometry;
use super::messages::{Messages, store_layout};
use super::ranked::uses_heap;
use super::scratch::Room;
use crate::heap::global;
use crate::index::chunks::{ChunkIndex, ChunkRecord};
use crate::limits::affords_all_threads;
use crate::meta::Meta;
use crate::ranks::Ranks;
use crate::{Core, Error, Result, pool};

/// How many bytes could be moved in the time of one more request to the store.
pub(super) const CALL_COST: u64 = 8 << 10;

pub(super) struct Backing {
    pub core: Arc<Core>,
    /// The address of the dataset's header.
    header: Address,
    geometry: Geometry,
    pub home: Home,
    pub codec: Codec,
    raw_edges: bool,
    /// The element that new space is given; empty for zeros.
    pub fill: Vec<u8>,
    /// The type of that element, if each copy of it needs heap objects of its own.
    fill_type: Option<Datatype>,
    is_indirect: bool,
    pub sums: Option<Box<Sums>>,
    /// Whether other ranks write its elements too. They then pass the store by, and are cached only if filtered.
    pub is_shared: bool,
    pub traits: Traits,
    pub counters: Counters,
}

/// Where the blocks are.
pub(super) enum Home {
    /// In one range of this size, once that is allocated.
    Contiguous(Mutex<Option<Address>>, u64),
    Chunked(Box<Mutex<ChunkIndex>>),
    /// In other files. Addresses then count from the dataset's first byte.
    External(Box<External>),
}

/// Bytes, but for `bypasses`.
#[derive(Default)]
pub(super) struct Counters {
    pub decoded: AtomicU64,
    pub encoded: AtomicU64,
    pub read: AtomicU64,
    pub written: AtomicU64,
    /// The blocks that moved without a look in the cache.
    pub bypasses: AtomicU64,
}

#[inline]
pub(super) fn count(counter: &AtomicU64, more: usize) {
    counter.fetch_add(more as u64, Relaxed);
}

impl Deref for Backing {
    type Target = Geometry;

    #[inline]
    fn deref(&self) -> &Geometry {
        &self.geometry
    }
}

/// The index of the dataset that `messages` describe.
pub(crate) fn open_index(meta: &Meta, messages: &Messages, chunking: &Chunking) -> Result<ChunkIndex> {
    let (mut chunking, has_filters) = (chunking.clone(), !messages.pipeline.is_empty());
    // Some writers state a wrong size. Where it decides the width of the index's records, it has to stay.
    if !has_filters || chunking.index == IndexKind::BTree1 {
        chunking.element_size = messages.datatype.size as u64;
    }
    ChunkIndex::new(chunking, messages.dataspace.max_dims(), has_filters, meta.widths)
}

impl Home {
    /// The home of the dataset that `messages` describe, which has no external files.
    #[inline]
    pub fn inside(meta: &mut Meta, messages: &Messages) -> Result<Self> {
        match messages.layout {
            Layout::Chunked(ref chunking) => Ok(Self::Chunked(Box::new(open_index(meta, messages, chunking)?.into()))),
            Layout::Contiguous { address: Some(address), .. } if messages.size() > 0 => {
                meta.source().check("dataset's storage", address, messages.size())?;
                Ok(Self::Contiguous(Some(address).into(), messages.size()))
            }
            _ => Ok(Self::Contiguous(None.into(), messages.size())),
        }
    }

    /// Takes on what a newer view of the same dataset says.
    pub fn update(&self, newer: Self) {
        match (self, newer) {
            (Self::Contiguous(address, _), Self::Contiguous(newer, _)) => *address.lock() = newer.into_inner(),
            (Self::Chunked(index), Self::Chunked(newer)) => *index.lock() = newer.into_inner(),
            _ => {}
        }
    }
}

impl Backing {
    /// `dims` is the dataset's shape, with one axis if it has none. `fill` is empty for zeros.
    #[inline]
    pub fn new(core: &Arc<Core>, header: Address, messages: &Messages, dims: &[u64], home: Home, fill: &[u8]) -> Self {
        let (datatype, max) = (&messages.datatype, messages.dataspace.max_dims());
        let (geometry, raw_edges, codec) = match (&messages.layout, &home) {
            (Layout::Chunked(chunking), Home::Chunked(_)) => {
                let geometry = Geometry::chunked(datatype.size, max, &chunking.dims, !messages.pipeline.is_empty());
                (geometry, chunking.raw_edges, Codec::new(&messages.pipeline))
            }
            _ => {
                let mut reach = Dims::from_slice(dims);
                if let (Home::External(_), Some(&first)) = (&home, max.first()) {
                    reach[0] = first;
                }
                (Geometry::contiguous(datatype.size, reach), false, Codec::new(&Default::default()))
            }
        };
        Self {
            is_shared: core.writing_ranks().is_some() && !uses_heap(datatype) && !matches!(home, Home::External(_)),
            core: core.clone(),
            header,
            geometry,
            home,
            codec,
            raw_edges,
            fill: fill.to_vec(),
            fill_type: (!fill.is_empty() && datatype.is_indirect()).then(|| datatype.clone()),
            is_indirect: datatype.is_indirect(),
            sums: messages.checksums.trusted_table().map(|table| Box::new(Sums::new(table))),
            traits: core.storage.store.driver().traits(),
            counters: Counters::default(),
        }
    }

    #[inline]
    pub fn has_filters(&self) -> bool {
        !self.codec.is_empty()
    }

    /// Whether the dataset's shape decides which chunks are filtered.
    pub fn has_raw_edges(&self) -> bool {
        self.raw_edges && self.has_filters()
    }

    /// Whether a chunk passes through the filters while the dataset has `dims`.
    #[inline]
    pub fn is_filtered_at(&self, coords: &[u64], dims: &[u64]) -> bool {
        self.has_filters() && !(self.raw_edges && self.live(coords, dims) < self.block_len)
    }

    /// Whether workers may load and store blocks.
    pub fn is_parallel(&self) -> bool {
        // Ranks that are in step must all allocate in the same order.
        let is_in_step = self.core.ranks().is_some_and(Ranks::is_in_step);
        let has_threads = pool::threads() > 1 && affords_all_threads(self.block_bytes as u64);
        has_threads && !self.traits.calling_thread_only && self.codec.is_thread_safe() && !is_in_step
    }

    #[inline]
    fn sharing_ranks(&self) -> Option<&Ranks> {
        self.is_shared.then(|| self.core.ranks()).flatten()
    }

    /// Makes a write that any rank could make, unless it falls to another.
    pub fn take_turns(&self, write: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.sharing_ranks().map_or(Ok(true), Ranks::deal)? { write() } else { Ok(()) }
    }

    /// How many blocks are worth handing to another thread at once.
    #[inline]
    pub fn blocks_per_task(&self) -> usize {
        (if self.has_filters() { 128 << 10 } else { 512 << 10 } / self.block_bytes).clamp(1, 1024)
    }

    /// Whether neighbouring blocks are best copied together, row by row.
    #[inline]
    pub fn moves_in_strips(&self) -> bool {
        !self.has_filters() && (self.block_bytes as u64) < CALL_COST
    }

    /// How many are worth writing at once. File systems do best with long runs.
    #[inline]
    pub fn blocks_per_write(&self, bytes: usize) -> usize {
        if self.has_filters() { self.blocks_per_task() } else { (bytes / self.block_bytes).clamp(1, 8192) }
    }

    /// Whether each blank element takes room in the heap.
    pub fn has_costly_fill(&self) -> bool {
        self.fill_type.is_some()
    }

    /// Sets elements to the fill value.
    pub fn blank(&self, elements: &mut [u8]) -> Result<()> {
        pentad_array::fill(elements, &self.fill);
        // libhdf5 frees what an element points to when it overwrites that element.
        let duplicate = |datatype| self.core.edit(|meta| global::duplicate(meta, datatype, elements));
        self.fill_type.as_ref().map_or(Ok(()), duplicate)
    }

    /// Where a contiguous dataset starts, once it is allocated.
    #[inline]
    pub fn address(&self) -> Option<Address> {
        if let Home::Contiguous(address, _) = &self.home { *address.lock() } else { None }
    }

    /// Whether any of the dataset has space.
    pub fn has_space(&self) -> bool {
        match &self.home {
            Home::Contiguous(address, _) => address.lock().is_some(),
            Home::Chunked(index) => index.lock().chunking().address.is_some(),
            Home::External(_) => true,
        }
    }

    /// The index of a chunked dataset.
    #[inline]
    pub fn index(&self) -> &Mutex<ChunkIndex> {
        let Home::Chunked(index) = &self.home else { unreachable!("only chunks are looked up") };
        index
    }

    /// Runs `look` on the index, under the metadata lock.
    #[inline]
    pub fn view<T>(&self, look: impl FnOnce(&mut Meta, &ChunkIndex) -> Result<T>) -> Result<T> {
        let index = pool::take_turn(self.index());
        self.core.view(|meta| look(meta, &index))
    }

    /// Runs `change` on the locked `index`, and keeps the layout message true.
    #[inline]
    pub fn edit<T>(
        &self,
        index: &mut ChunkIndex,
        change: impl FnOnce(&mut Meta, &mut ChunkIndex) -> Result<T>,
    ) -> Result<T> {
        self.core.edit(|meta| {
            let outcome = change(meta, index)?;
            if index.take_changed() {
                store_layout(meta, self.header, &Layout::Chunked(index.chunking().clone()))?;
            }
            Ok(outcome)
        })
    }

    /// Appends to `found` where each block in `coords` is stored, if it is.
    pub fn locate(&self, coords: &[u64], dims: &[u64], found: &mut Vec<Option<ChunkRecord>>) -> Result<()> {
        let blocks = coords.chunks_exact(self.rank());
        if !self.is_chunked() || self.is_split() {
            return blocks.into_iter().try_for_each(|coords| self.locate_one(coords, dims).map(|at| found.push(at)));
        }
        let first = found.len();
        self.view(|meta, index| {
            index.get_many(meta, coords, found)?;
            let mut stored = blocks.zip(&found[first..]).filter_map(|(coords, record)| Some((coords, (*record)?)));
            stored.try_for_each(|(coords, record)| self.check(meta, record, self.is_filtered_at(coords, dims)))
        })
    }

    /// Where one block is stored, if it is.
    pub fn locate_one(&self, coords: &[u64], dims: &[u64]) -> Result<Option<ChunkRecord>> {
        let band = |address, len| ChunkRecord { address, size: len * self.element as u64, mask: 0 };
        if !self.is_chunked() {
            let start = if let Home::External(_) = self.home { Some(0) } else { self.address() };
            return Ok(start.map(|start| band(start + self.band_offset(coords), self.live(coords, dims))));
        }
        let (chunk, offset) = self.chunk_of(coords);
        self.view(|meta, index| {
            let Some(record) = index.get(meta, &chunk)? else { return Ok(None) };
            self.check(meta, record, self.is_filtered_at(coords, dims))?;
            Ok(Some(if self.is_split() { band(record.address + offset, self.block_len) } else { record }))
        })
    }

    #[inline]
    fn check(&self, meta: &mut Meta, record: ChunkRecord, is_filtered: bool) -> Result<()> {
        if !is_filtered && record.size < self.chunk_bytes {
            return Err(Error::damaged("chunk", record.address, "it is too small for its elements"));
        }
        meta.source().check("chunk", record.address, record.size)
    }

    /// Runs a stored chunk through `codec`, which is the dataset's or one like it.
    #[inline]
    pub fn decode(
        &self,
        codec: &Codec,
        (stored, mask): (&[u8], u32),
        out: &mut [u8],
        scratch: &mut pentad_filters::Scratch,
    ) -> Result<()> {
        count(&self.counters.decoded, out.len());
        Ok(codec.decode(stored, mask, out, scratch)?)
    }

    /// Fills `out` with the block at `record`.
    pub fn load(
        &self,
        record: ChunkRecord,
        is_filtered: bool,
        out: &mut [u8],
        stored: &mut Room,
        scratch: &mut pentad_filters::Scratch,
    ) -> Result<()> {
        if !is_filtered {
            let len = out.len().min(record.size as usize);
            return self.read(record.address, &mut out[..len]);
        }
        let stored = stored.room(record.size as usize)?;
        self.read(record.address, stored)?;
        self.decode(&self.codec, (stored, record.mask), out, scratch)
    }
}

/// Ranges to write, as [`Backing::write`] takes them.
pub(super) type Ranges<'a> = SmallVec<[(Address, &'a [u8]); 8]>;
