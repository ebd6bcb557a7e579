//! Cutting a write into the portions that go to the buffer as they are, and the rest.

use std::ops::Range;

use parking_lot::Mutex;
use pentad_array::{Part, Plan, Selection, SetOp, Slice};
use pentad_format::{Dims, product};
use pentad_store::buffer::{Segment, Stretch};
use pentad_store::checksum::{self, UNIT};

use super::{Portion, Shape};
use crate::dataset::backing::{Backing, Batch, Home};
use crate::dataset::scratch::Scratch;
use crate::dataset::{Dataset, first_of_stretch};
use crate::meta::zeroed;
use crate::{Error, Result, pool};

/// Shorter runs of a contiguous dataset are cheaper to copy than to keep track of.
const SHORTEST_RUN: u64 = 32 << 10;

/// A run this long is worth a second thread for its checksums, and its commit does not read it again.
const LONG_RUN: u64 = 512 << 10;

/// About how many bytes of chunks go to the buffer at once.
const BATCH: u64 = 1 << 20;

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
        let mut bytes = match first_of_stretch(self.place) {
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
            let portion = Scratch::with(backing, |scratch| {
                self.encode_chunks(backing, parts, scratch)?;
                self.store_batch(backing, &scratch.batch, &reach)
            })?;
            self.portions.lock().push(portion);
            Ok::<_, Error>(())
        };
        pool::try_for_each_if(plan.len() > step && backing.is_parallel(), plan.len().div_ceil(step), task)?;
        // So the chunks get their space in order, whichever thread was first.
        self.portions.lock().sort_by(|first, second| first.coords().cmp(second.coords()));
        let mut rest = self.selection.clone();
        rest.combine(SetOp::Difference, &covered, self.dims)?;
        Ok(rest)
    }

    /// Fills the scratch's batch with the chunks of `parts`, as the file will hold them.
    fn encode_chunks<'p>(
        &self,
        backing: &Backing,
        parts: impl Iterator<Item = Part<'p>>,
        Scratch { batch, block, codec, .. }: &mut Scratch,
    ) -> Result<()> {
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
        Ok(())
    }

    fn store_batch(&self, backing: &Backing, batch: &Batch, reach: &[u64]) -> Result<Portion> {
        let (mut sums, mut rest) = (Vec::new(), batch.bytes());
        if backing.has_sums() && batch.records.len() > 1 {
            for record in &batch.records {
                sums.extend(checksum::of_units(rest.split_off(..record.size as usize).unwrap_or_default()));
            }
        }
        let sizes_and_masks = batch.records.iter().map(|record| (record.size, record.mask)).collect();
        let shape = Shape::Chunks { reach: reach.to_vec(), coords: batch.coords.clone(), sizes_and_masks, sums };
        Ok(Portion { stretch: self.segment.append(batch.bytes())?, shape })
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
