//! Elements that a numbered transaction puts in the burst buffer as the file will hold them, so that its commit
//! only has to say where they belong.

use std::ops::{ControlFlow, Range};

use parking_lot::Mutex;
use pentad_array::{Plan, Selection, SetOp, Slice};
use pentad_format::layout::IndexKind;
use pentad_format::{Address, Dims, product};
use pentad_store::buffer::{Draft, Segment, Stretch};
use pentad_store::checksum::{self, UNIT};
use serde::{Deserialize, Serialize};

use super::backing::{Backing, Batch, Home};
use super::scratch::Scratch;
use super::shared::{Elements, State};
use super::{Dataset, write};
use crate::index::chunks::ChunkRecord;
use crate::meta::zeroed;
use crate::{Error, Result, pool};

/// Shorter runs of a contiguous dataset are cheaper to copy than to keep track of.
const SHORTEST_RUN: u64 = 32 << 10;

/// A run this long is worth a second thread for its checksums, and its commit does not read it again.
const LONG_RUN: u64 = 512 << 10;

/// About how many bytes of chunks go to the buffer at once.
const BATCH: u64 = 1 << 20;

/// From this size on, storage that is overwritten whole moves, so that a persist need not journal what it held.
const SMALLEST_MOVED: u64 = 64 << 10;

/// Some of a dataset's stored bytes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Portion {
    stretch: Stretch,
    shape: Shape,
}

#[derive(Serialize, Deserialize)]
enum Shape {
    /// The bytes of a contiguous dataset from this one on.
    Run(u64),
    /// Whole chunks, end to end. They need a shape of at least `reach`. `sums` are those of each chunk's units,
    /// unless the stretch's serve.
    Chunks { reach: Vec<u64>, coords: Vec<u64>, sizes_and_masks: Vec<(u64, u32)>, sums: Vec<u32> },
}

impl Portion {
    /// The bytes of a contiguous dataset that it holds.
    pub fn run(&self) -> Option<Range<u64>> {
        if let Shape::Run(start) = self.shape { Some(start..start + self.stretch.len()) } else { None }
    }

    /// Whether reading it from the buffer verifies it there.
    pub fn set_verified(&mut self, is_verified: bool) {
        self.stretch.is_verified = is_verified;
    }

    pub fn stretch(&self) -> &Stretch {
        &self.stretch
    }
}

/// A write whose elements have the dataset's type.
pub(crate) struct Division<'a> {
    pub dataset: &'a Dataset,
    pub dims: &'a [u64],
    pub selection: &'a Selection,
    pub bytes: &'a [u8],
    /// The selection in memory, and the shape there.
    pub place: (&'a Selection, &'a [u64]),
    pub segment: &'a Segment,
    pub portions: &'a Mutex<Vec<Portion>>,
}

impl Division<'_> {
    /// Puts what it can in the segment, and returns the selection that is left.
    pub fn run(&self) -> Result<Selection> {
        match self.dataset.shared().backing().filter(|_| !matches!(self.selection, Selection::Points(_))) {
            Some(backing) if backing.is_chunked() => self.store_chunks(backing),
            Some(backing) if self.has_long_runs(backing) => self.store_runs(backing).map(|()| Selection::None),
            _ => Ok(self.selection.clone()),
        }
    }

    fn has_long_runs(&self, backing: &Backing) -> bool {
        let (runs, mut count) = (self.selection.runs(self.dims), 0_u64);
        runs.for_each(&mut |run| count += run.repeat);
        runs.count().saturating_mul(backing.element as u64) / count.max(1) >= SHORTEST_RUN
    }

    fn store_runs(&self, backing: &Backing) -> Result<()> {
        let (size, runs) = (backing.element, self.selection.runs(self.dims));
        let mut packed;
        let len = runs.count() as usize * size;
        let mut bytes = match super::first_of_stretch(self.place) {
            Some(first) => &self.bytes[first * size..][..len],
            None => {
                packed = zeroed(len)?;
                let count = [runs.count()];
                let plan = Plan::new(&Selection::All, &count, &count, self.place.0, self.place.1)?;
                plan.parts().for_each(|part| part.gather(self.bytes, &mut packed, 0, size));
                &packed
            }
        };
        let (mut ranges, Home::Contiguous(_, whole)) = (Vec::new(), &backing.home) else { return Ok(()) };
        runs.for_each(&mut |run| ranges.extend(run.stretches().map(|it| it.start * size as u64..it.end * size as u64)));
        for Range { start, end } in ranges {
            // The sums of whole units serve the dataset's table too.
            let first = start.next_multiple_of(UNIT as u64).min(end);
            let last = if end == *whole { end } else { (end / UNIT as u64 * UNIT as u64).max(first) };
            let cuts = if backing.has_sums() && end - start >= LONG_RUN {
                [start, first, last, end]
            } else {
                [start, start, end, end]
            };
            for part in cuts.windows(2).filter(|part| part[0] < part[1]) {
                let stretch = self.append(bytes.split_off(..(part[1] - part[0]) as usize).unwrap_or_default())?;
                self.portions.lock().push(Portion { stretch, shape: Shape::Run(part[0]) });
            }
        }
        Ok(())
    }

    fn append(&self, bytes: &[u8]) -> Result<Stretch> {
        if (bytes.len() as u64) < LONG_RUN || pool::threads() == 1 {
            return Ok(self.segment.append(bytes)?);
        }
        Ok(self.segment.append_with(bytes, |call| {
            let Ok(()) = pool::try_for_each(2, |number| {
                call(number);
                Ok::<_, std::convert::Infallible>(())
            });
        })?)
    }

    /// The box of the chunks that are written whole, whatever shape the dataset has by the commit.
    fn covered_box(&self, backing: &Backing) -> Option<Selection> {
        let bounds = self.selection.bounds(self.dims)?;
        let sides = bounds.iter().zip(&backing.chunk).zip(&backing.max).map(|((side, &chunk), &max)| {
            let (start, end) = (side.start.next_multiple_of(chunk), side.end);
            let end = if end == max { end } else { end / chunk * chunk };
            (start < end).then(|| Slice { start, stride: 1, count: 1, block: end - start })
        });
        let is_box = pentad_array::volume(&bounds) == self.selection.count(self.dims);
        Selection::from_slices(sides.collect::<Option<Vec<_>>>().filter(|_| is_box)?).ok()
    }

    fn store_chunks(&self, backing: &Backing) -> Result<Selection> {
        let Some(covered) = self.covered_box(backing) else { return Ok(self.selection.clone()) };
        backing.codec.check_writable()?;
        let (place, place_dims) = self.place_of(&covered)?;
        let plan = Plan::new(&covered, self.dims, &backing.chunk, &place, &place_dims)?;
        let reach: Vec<_> = covered.bounds(self.dims).iter().flatten().map(|side| side.end).collect();
        let step = (if backing.has_filters() { BATCH / 4 } else { BATCH } / backing.chunk_bytes).max(1) as usize;
        let task = |number: usize| {
            let parts = (number * step..plan.len().min((number + 1) * step)).map(|index| plan.part(index));
            let (mut coords, mut sizes_and_masks, mut sums) = (Vec::new(), Vec::new(), Vec::new());
            let stretch = Scratch::with(backing, |Scratch { batch, block, codec, .. }| {
                batch.clear();
                for part in parts {
                    let (size, at) = (backing.chunk_bytes as usize, part.coords());
                    let gather = |elements: &mut [u8]| {
                        if part.count() < product(&backing.chunk) {
                            backing.blank(elements)?;
                        }
                        part.gather(self.bytes, elements, 0, backing.element);
                        Ok::<_, Error>(())
                    };
                    if backing.is_filtered_at(at, self.dims) {
                        let elements = block.room(size)?;
                        gather(elements)?;
                        batch.encode(backing, (at, self.dims), elements, codec)?;
                    } else {
                        gather(batch.room(at, size, 0)?)?;
                    }
                }
                let mut rest = batch.bytes();
                for record in &batch.records {
                    let stored = rest.split_off(..record.size as usize).unwrap_or_default();
                    let needs_own = backing.has_sums() && batch.records.len() > 1;
                    sums.extend(checksum::of_units(if needs_own { stored } else { &[] }));
                    sizes_and_masks.push((record.size, record.mask));
                }
                coords.clone_from(&batch.coords);
                Ok(self.segment.append(batch.bytes())?)
            })?;
            let shape = Shape::Chunks { reach: reach.clone(), coords, sizes_and_masks, sums };
            self.portions.lock().push(Portion { stretch, shape });
            Ok::<_, Error>(())
        };
        match plan.len().div_ceil(step) {
            tasks if tasks > 1 && backing.is_parallel() => pool::try_for_each(tasks, task)?,
            tasks => (0..tasks).try_for_each(task)?,
        }
        // So the chunks get their space in order, whichever thread was first.
        self.portions.lock().sort_by(|first, second| first.coords().cmp(second.coords()));
        let mut rest = self.selection.clone();
        rest.combine(SetOp::Difference, &covered, self.dims)?;
        Ok(rest)
    }

    /// Where in memory the elements of `part` of the selection lie, and the shape there.
    pub fn place_of(&self, part: &Selection) -> Result<(Selection, Dims)> {
        let count = self.selection.count(self.dims);
        if part.count(self.dims) == count {
            return Ok((self.place.0.clone(), self.place.1.into()));
        }
        // Elements that follow each other have the shape of their box.
        let sides = || self.selection.bounds(self.dims).iter().flatten().map(|side| side.end - side.start).collect();
        let dims = if self.place.1.is_empty() { sides() } else { Dims::from_slice(self.place.1) };
        Ok((self.selection.project(self.dims, part, self.place.0, &dims)?, dims))
    }
}

impl Portion {
    fn coords(&self) -> &[u64] {
        if let Shape::Chunks { coords, .. } = &self.shape { coords } else { &[] }
    }
}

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

impl Dataset {
    /// Whether its elements lie in other datasets.
    pub(crate) fn is_virtual(&self) -> bool {
        matches!(self.shared().elements, Elements::Virtual(_))
    }

    /// Whether its elements lie in plain files.
    pub(crate) fn is_external(&self) -> bool {
        self.shared().backing().is_some_and(|backing| matches!(backing.home, Home::External(_)))
    }

    /// Whether a table of checksums covers its stored bytes.
    pub(crate) fn has_sums(&self) -> bool {
        self.shared().backing().is_some_and(|backing| backing.has_sums())
    }

    /// The bytes of a contiguous dataset.
    pub(crate) fn contiguous_size(&self) -> Option<u64> {
        if let Home::Contiguous(_, size) = self.shared().backing()?.home { Some(size) } else { None }
    }

    /// The offsets of the stored bytes that hold `selection`, in order.
    pub(crate) fn stored_ranges(&self, selection: &Selection) -> Result<Vec<Range<u64>>> {
        let (dims, mut ranges) = (self.shared().state.read_recursive().dims.clone(), Vec::new());
        selection.validate(&dims[..self.max_dims().len()])?;
        if let (Some(start), Some(size)) = (self.offset(), self.contiguous_size()) {
            let (element, unit) = (self.datatype().size as u64, UNIT as u64);
            let widen = |it: Range<u64>| it.start * element / unit * unit..(it.end * element).next_multiple_of(unit);
            selection.runs(&dims).for_each(&mut |run| {
                for part in run.stretches().map(widen).map(|it| start + it.start..start + it.end.min(size)) {
                    if ranges.last() != Some(&part) {
                        ranges.push(part);
                    }
                }
            });
        } else if let Some(chunk) = self.chunk_dims() {
            self.chunks(&mut |found| {
                let region: Vec<_> = found.start.iter().zip(chunk).map(|(&at, side)| at..at + side).collect();
                ranges.extend(selection.intersects(&region).then_some(found.offset..found.offset + found.size));
                ControlFlow::Continue(())
            })?;
        }
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            last.end = if joins { last.end.max(next.end) } else { last.end };
            joins
        });
        Ok(ranges)
    }
}
