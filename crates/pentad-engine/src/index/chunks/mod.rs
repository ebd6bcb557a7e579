//! One face for the six chunk indexes.
//!
//! Coordinates count chunks, not elements. A batch is flat, with one number for each axis of each chunk; it may be
//! in any order, and is fastest ascending. No index allocates or frees a chunk, but for `destroy`.

mod in_array;
mod in_btree1;
mod in_btree2;
mod slots;

use std::ops::ControlFlow;
use std::sync::OnceLock;

pub(crate) use pentad_format::chunk_record::ChunkRecord;
use pentad_format::chunk_record::RecordFormat;
use pentad_format::layout::{Chunking, IndexKind};
use pentad_format::{Address, Dims, Widths, largest_in};

use self::in_array::InArray;
use self::in_btree1::InBTree1;
use self::in_btree2::InBTree2;
use self::slots::{InOneBlock, Slots};
use super::array::{ExtensibleArray, FixedArray};
use super::{Visit, release};
use crate::meta::Meta;
use crate::{Error, Kind, Result};

/// How many chunks lie between the places that are remembered for finding the n-th.
const MILESTONE: u64 = 32;

/// Is shown each chunk's coordinates and record.
pub(crate) type ChunkVisit<'a> = &'a mut dyn FnMut(&[u64], ChunkRecord) -> ControlFlow<()>;

/// An index that exists, open for the length of one call.
trait Table {
    /// Sets the element of `found` for each chunk that exists.
    fn get(&mut self, meta: &mut Meta, coords: &[u64], found: &mut [Option<ChunkRecord>]) -> Result<()>;
    fn set(&mut self, meta: &mut Meta, coords: &[u64], records: &[ChunkRecord]) -> Result<()>;
    /// Removes a chunk that exists.
    fn remove(&mut self, meta: &mut Meta, coords: &[u64]) -> Result<()>;
    fn for_each(&mut self, meta: &mut Meta, from: &[u64], visit: ChunkVisit) -> Result<()>;
    /// Visits and verifies the index and its chunks.
    fn extents(&mut self, meta: &mut Meta, visit: Visit) -> Result<()>;

    fn destroy(&mut self, meta: &mut Meta) -> Result<()> {
        release(meta, |meta, visit| self.extents(meta, visit))
    }
}

/// The count of the chunks, and the coordinates of every [`MILESTONE`]-th.
#[derive(Clone, Debug, Default)]
struct Census {
    count: u64,
    milestones: Vec<u64>,
}

/// The chunks of one dataset.
#[derive(Clone, Debug)]
pub(crate) struct ChunkIndex {
    chunking: Chunking,
    format: RecordFormat,
    max_stored_size: u64,
    /// Empty for a B-tree.
    slots: Slots,
    is_changed: bool,
    /// Taken when first needed, and dropped by any change.
    census: OnceLock<Census>,
}

impl ChunkIndex {
    /// The index of a dataset that may grow to `max_dims`. This reads nothing.
    pub fn new(chunking: Chunking, max_dims: &[u64], filtered: bool, widths: Widths) -> Result<Self> {
        let slots = Slots::new(&chunking, max_dims, widths)?;
        let size_width = chunking.size_width(widths);
        let format = RecordFormat::new(widths, chunking.chunk_size(), filtered.then_some(size_width));
        let states_size = filtered || chunking.index == IndexKind::BTree1;
        let max_stored_size = if states_size { largest_in(size_width) } else { u64::MAX };
        Ok(Self { chunking, format, max_stored_size, slots, is_changed: false, census: OnceLock::new() })
    }

    /// What the layout message should say.
    #[inline]
    pub fn chunking(&self) -> &Chunking {
        &self.chunking
    }

    /// Whether [`chunking`](Self::chunking) has changed since this was last asked.
    #[inline]
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.is_changed)
    }

    /// The largest stored size that the index can state.
    pub fn max_stored_size(&self) -> u64 {
        self.max_stored_size
    }

    /// Fails unless the index has a place for this chunk, and so for all before it on every axis.
    pub fn check_place(&self, coords: &[u64]) -> Result<()> {
        let fits = match self.chunking.index {
            IndexKind::BTree1 => coords.iter().zip(&self.chunking.dims).all(|(at, &dim)| at.checked_mul(dim).is_some()),
            IndexKind::BTree2(_) => true,
            _ => self.slots.slot(coords).is_some(),
        };
        if fits { Ok(()) } else { Err(Error::limit("the chunk lies beyond all that the dataset's index can hold")) }
    }

    #[inline]
    fn rank(&self) -> usize {
        self.chunking.dims.len()
    }

    /// Runs `work` on the index, if it exists.
    #[inline]
    fn with_table(&self, meta: &mut Meta, work: &mut dyn FnMut(&mut Meta, &mut dyn Table) -> Result<()>) -> Result<()> {
        let Self { chunking, format, slots, .. } = self;
        let Some(address) = chunking.address else { return Ok(()) };
        match chunking.index {
            IndexKind::BTree1 => {
                let mut table = InBTree1::open(meta, address, chunking);
                work(meta, &mut table)
            }
            IndexKind::BTree2(_) => {
                let mut table = InBTree2::open(meta, address, self.rank(), *format)?;
                work(meta, &mut table)
            }
            IndexKind::FixedArray { .. } => {
                let array = &mut FixedArray::open(meta, address, in_array::element(format))?;
                work(meta, &mut InArray { array, slots, format: *format })
            }
            IndexKind::ExtensibleArray(_) => {
                let array = &mut ExtensibleArray::open(meta, address, in_array::element(format))?;
                work(meta, &mut InArray { array, slots, format: *format })
            }
            IndexKind::Single { filtered: Some((size, mask)) } => {
                work(meta, &mut InOneBlock { slots, first: ChunkRecord { address, size, mask } })
            }
            IndexKind::Single { filtered: None } | IndexKind::Implicit => work(
                meta,
                &mut InOneBlock { slots, first: ChunkRecord { address, size: chunking.chunk_size(), mask: 0 } },
            ),
        }
    }

    fn set_address(&mut self, address: Option<Address>) {
        (self.chunking.address, self.is_changed) = (address, true);
        self.census.take();
    }

    pub fn get(&self, meta: &mut Meta, coords: &[u64]) -> Result<Option<ChunkRecord>> {
        let mut found = [None];
        self.with_table(meta, &mut |meta, table| table.get(meta, coords, &mut found))?;
        Ok(found[0])
    }

    /// Appends to `found` the record of each chunk in `coords`.
    pub fn get_many(&self, meta: &mut Meta, coords: &[u64], found: &mut Vec<Option<ChunkRecord>>) -> Result<()> {
        let start = found.len();
        found.resize(start + coords.len() / self.rank(), None);
        self.with_table(meta, &mut |meta, table| table.get(meta, coords, &mut found[start..]))
    }

    /// Adds a chunk, or replaces its record.
    pub fn insert(&mut self, meta: &mut Meta, coords: &[u64], record: ChunkRecord) -> Result<()> {
        self.insert_many(meta, coords, &[record])
    }

    /// Adds chunks, or replaces their records.
    pub fn insert_many(&mut self, meta: &mut Meta, coords: &[u64], records: &[ChunkRecord]) -> Result<()> {
        let Some(last) = records.last() else { return Ok(()) };
        assert_eq!(coords.len(), records.len() * self.rank(), "each record has its coordinates");
        coords.chunks_exact(self.rank()).try_for_each(|coords| self.check_place(coords))?;
        if records.iter().any(|record| record.size > self.max_stored_size) {
            return Err(Error::limit("a stored chunk is larger than the dataset's index can state"));
        }
        self.census.take();
        if let IndexKind::Single { filtered } = &mut self.chunking.index {
            *filtered = filtered.map(|_| (last.size, last.mask));
            self.set_address(Some(last.address));
            return Ok(());
        }
        if self.chunking.address.is_none() {
            let element = in_array::element(&self.format);
            let address = match self.chunking.index {
                IndexKind::BTree1 => InBTree1::create(meta, self.rank())?,
                IndexKind::BTree2(parameters) => InBTree2::create(meta, self.rank(), self.format, parameters)?,
                IndexKind::FixedArray { page_bits } => FixedArray::create(meta, element, page_bits, self.slots.len())?,
                IndexKind::ExtensibleArray(parameters) => ExtensibleArray::create(meta, element, parameters)?,
                IndexKind::Single { .. } | IndexKind::Implicit => return Err(slots::immovable()),
            };
            self.set_address(Some(address));
        }
        self.with_table(meta, &mut |meta, table| table.set(meta, coords, records))
    }

    /// Allocates all the chunks of an implicit index, and returns their address and size.
    pub fn allocate_implicit(&mut self, meta: &mut Meta) -> Result<(Address, u64)> {
        let size = self.slots.len().saturating_mul(self.chunking.chunk_size());
        if let Some(address) = self.chunking.address {
            return Ok((address, size));
        }
        let address = meta.allocate(Kind::Raw, size)?;
        self.set_address(Some(address));
        Ok((address, size))
    }

    /// Removes a chunk and returns its record, for the caller to free. An implicit index keeps all, and returns none.
    pub fn remove(&mut self, meta: &mut Meta, coords: &[u64]) -> Result<Option<ChunkRecord>> {
        let Some(record) = self.get(meta, coords)? else { return Ok(None) };
        self.census.take();
        match self.chunking.index {
            IndexKind::Implicit => return Ok(None),
            IndexKind::Single { .. } => self.set_address(None),
            _ => self.with_table(meta, &mut |meta, table| table.remove(meta, coords))?,
        }
        Ok(Some(record))
    }

    /// Visits the chunks from `from` on in libhdf5's order: row-major, but an extensible array's unlimited axis
    /// is the slowest. An implicit index has every chunk of the largest shape.
    pub fn for_each(&self, meta: &mut Meta, from: Option<&[u64]>, visit: ChunkVisit) -> Result<()> {
        let origin = Dims::from_elem(0, self.rank());
        self.with_table(meta, &mut |meta, table| table.for_each(meta, from.unwrap_or(&origin), visit))
    }

    fn census(&self, meta: &mut Meta) -> Result<&Census> {
        let mut census = Census::default();
        if self.census.get().is_none() {
            self.for_each(meta, None, &mut |coords, _| {
                if census.count.is_multiple_of(MILESTONE) {
                    census.milestones.extend_from_slice(coords);
                }
                census.count += 1;
                ControlFlow::Continue(())
            })?;
        }
        Ok(self.census.get_or_init(|| census))
    }

    pub fn count(&self, meta: &mut Meta) -> Result<u64> {
        Ok(self.census(meta)?.count)
    }

    /// The chunk that [`for_each`](Self::for_each) would show after `n` others.
    pub fn nth(&self, meta: &mut Meta, n: u64) -> Result<Option<(Dims, ChunkRecord)>> {
        let Some(from) = self.census(meta)?.milestones.chunks_exact(self.rank()).nth((n / MILESTONE) as usize) else {
            return Ok(None);
        };
        let (mut skip, mut found) = (n % MILESTONE, None);
        self.for_each(meta, Some(from), &mut |coords, record| {
            if skip > 0 {
                skip -= 1;
                return ControlFlow::Continue(());
            }
            found = Some((coords.into(), record));
            ControlFlow::Break(())
        })?;
        Ok(found)
    }

    /// Visits and verifies the index, and visits the chunks as [`Kind::Raw`].
    pub fn extents(&self, meta: &mut Meta, visit: Visit) -> Result<()> {
        self.with_table(meta, &mut |meta, table| table.extents(meta, visit))
    }

    /// Frees the index and the chunks.
    pub fn destroy(&mut self, meta: &mut Meta) -> Result<()> {
        self.with_table(meta, &mut |meta, table| table.destroy(meta))?;
        self.set_address(None);
        Ok(())
    }
}
