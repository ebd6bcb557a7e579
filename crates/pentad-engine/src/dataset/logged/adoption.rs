//! Making portions part of their dataset, without moving their bytes.

use parking_lot::Mutex;
use pentad_format::Address;
use pentad_format::layout::IndexKind;
use pentad_store::buffer::{Draft, Stretch};
use pentad_store::checksum::UNIT;

use super::{Portion, Shape};
use crate::dataset::backing::{Backing, Batch, Home};
use crate::dataset::shared::State;
use crate::dataset::{Dataset, write};
use crate::index::chunks::ChunkRecord;
use crate::{Error, Result};

/// From this size on, storage that is overwritten whole moves, so that a persist need not journal what it held.
const SMALLEST_MOVED: u64 = 64 << 10;

/// The commit of a transaction's portions.
pub(crate) struct Adoption<'a> {
    pub dataset: &'a Dataset,
    pub draft: &'a Draft,
    /// Reads a stretch that belongs at an offset.
    pub load: &'a dyn Fn(&Stretch, u64) -> Result<Vec<u8>>,
    /// Whether the bytes are so few that a copy is better than one more segment for readers to open.
    pub copies: bool,
}

impl Adoption<'_> {
    /// Makes `portion` part of the dataset. If it `begins_all`, others will follow that leave no byte as it was.
    pub fn run(&self, portion: &Portion, begins_all: bool) -> Result<()> {
        let (shared, file) = (self.dataset.shared(), self.dataset.file());
        let backing = shared.backing().ok_or_else(|| Error::invalid("the dataset has changed its layout"))?;
        let outcome = file.change(|| {
            self.dataset.check_keeps_checksums()?;
            let state = shared.state.write();
            if let Some(mut cache) = shared.existing_cache().map(Mutex::lock) {
                cache.write_back()?;
                cache.reset(&state.dims);
            }
            match &portion.shape {
                Shape::Run(start) => self.adopt_run(backing, &state, *start, &portion.stretch, begins_all),
                Shape::Chunks { reach, .. } if reach.iter().zip(&state.dims).any(|(reach, dim)| reach > dim) => {
                    Err(Error::invalid(format!("a write reaches {reach:?}, past the shape {:?}", &state.dims[..])))
                }
                Shape::Chunks { coords, sizes_and_masks, sums, .. } => {
                    let mut batch = Batch::default();
                    for (chunk, &(size, mask)) in coords.chunks_exact(backing.rank()).zip(sizes_and_masks) {
                        backing.index().lock().check_place(chunk)?;
                        batch.push(chunk, size, mask, None);
                    }
                    write::prepare(shared, backing, &state.dims, false)?;
                    let sums = if sums.is_empty() { portion.stretch.sums() } else { sums };
                    self.adopt_chunks(backing, &mut batch, sums, &portion.stretch)
                }
            }
        });
        outcome.map_err(|error| self.dataset.blame(error))
    }

    fn should_move(&self, backing: &Backing, address: Address, size: u64) -> bool {
        size >= SMALLEST_MOVED && self.draft.is_lasting(backing.core.storage.base + address + size / 2)
    }

    fn adopt_run(&self, backing: &Backing, state: &State, start: u64, stretch: &Stretch, all: bool) -> Result<()> {
        let (Home::Contiguous(place, whole), end) = (&backing.home, start + stretch.len()) else { return Ok(()) };
        if let Some(address) = backing.address().filter(|&address| all && self.should_move(backing, address, *whole)) {
            backing.core.edit(|meta| backing.free_chunk(meta, ChunkRecord { address, size: *whole, mask: 0 }))?;
            *place.lock() = None;
        }
        write::prepare(self.dataset.shared(), backing, &state.dims, all)?;
        let address = backing.address().expect("the dataset has its space") + start;
        let offset = backing.core.storage.offset(address, stretch.len() as usize)?;
        let is_whole_units = start.is_multiple_of(UNIT as u64) && (end.is_multiple_of(UNIT as u64) || end == *whole);
        let needs_bytes = self.copies || (backing.has_sums() && !is_whole_units);
        let bytes = if needs_bytes { (self.load)(stretch, offset)? } else { Vec::new() };
        let copy = self.copies.then(|| self.draft.copy(stretch, &bytes)).transpose()?;
        let store = &backing.core.storage.store;
        let put = || Ok(store.place(offset..offset + stretch.len(), copy.as_ref().unwrap_or(stretch), 0)?);
        if is_whole_units || !backing.has_sums() {
            put().and_then(|()| backing.record_sums(address, stretch.len(), stretch.sums()))
        } else {
            backing.write_by(&[(address, &bytes)], put)
        }
    }

    fn adopt_chunks(&self, backing: &Backing, batch: &mut Batch, mut sums: &[u32], stretch: &Stretch) -> Result<()> {
        let is_movable = !matches!(backing.index().lock().chunking().index, IndexKind::Implicit);
        if is_movable && !backing.has_filters() && backing.chunk_bytes >= SMALLEST_MOVED {
            backing.edit(&mut backing.index().lock(), |meta, index| {
                for chunk in batch.coords.chunks_exact(backing.rank()) {
                    if index.get(meta, chunk)?.is_some_and(|old| self.should_move(backing, old.address, old.size)) {
                        index.remove(meta, chunk)?.map_or(Ok(()), |old| backing.free_chunk(meta, old))?;
                    }
                }
                Ok(())
            })?;
        }
        backing.place_chunks(batch)?;
        let (storage, mut skipped) = (&backing.core.storage, 0);
        let first = storage.base + batch.records.first().map_or(0, |record| record.address);
        let copy = self
            .copies
            .then(|| Ok::<_, Error>(self.draft.copy(stretch, &(self.load)(stretch, first)?)?))
            .transpose()?;
        let stretch = copy.as_ref().unwrap_or(stretch);
        for run in batch.records.chunk_by(|first, second| first.address + first.size == second.address) {
            let (offset, len) = (storage.base + run[0].address, run.iter().map(|record| record.size).sum::<u64>());
            storage.store.place(offset..offset + len, stretch, skipped)?;
            skipped += len;
        }
        batch.records.iter().filter(|_| backing.has_sums()).try_for_each(|record| {
            let own = sums.split_off(..record.size.div_ceil(UNIT as u64) as usize).unwrap_or_default();
            backing.record_sums(record.address, record.size, own)
        })
    }
}
