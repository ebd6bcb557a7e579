//! Turns the operations on a trial copy into steps, and logs them.

use std::ops::ControlFlow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use pentad_array::{Memory, Selection};
use pentad_format::{Address, Dims};
use pentad_store::buffer::{Life, Segment, Share};

use super::container::Shared;
use super::steps::{Payload, Stage, Step, Value, encode_selection};
use crate::dataset::{Division, Portion};
use crate::file::WeakFile;
use crate::meta::zeroed;
use crate::{Dataset, DatasetAccess, DatasetChange, Error, File, Operation, Outcome, Result};

pub(crate) struct Recorder {
    pub(super) container: Arc<Shared>,
    pub(super) number: u64,
    /// Held while a step is made and logged, so that the log has the order of the trial.
    share: Mutex<Option<Share>>,
    segment: Arc<Segment>,
    /// The datasets whose elements the trial does not show.
    written: Mutex<HashSet<Address>>,
    /// The trial that holds each object that this part has created.
    made: Mutex<HashMap<Address, WeakFile>>,
}

impl Recorder {
    pub(super) fn new(container: &Arc<Shared>, share: Share) -> Self {
        let (number, segment, (written, made)) = (share.number(), share.segment().clone(), Default::default());
        Self { container: container.clone(), number, share: Mutex::new(Some(share)), segment, written, made }
    }

    pub(super) fn over(&self) -> Error {
        match self.container.buffer.is_over(self.number) {
            Err(aborted) => aborted.into(),
            Ok(_) => Error::invalid(format!("this part of transaction {} has ended", self.number)),
        }
    }

    pub(super) fn with_share<T>(&self, work: impl FnOnce(&mut Share) -> pentad_store::Result<T>) -> Result<T> {
        Ok(work(self.share.lock().as_mut().ok_or_else(|| self.over())?)?)
    }

    pub(super) fn end(&self) {
        self.share.lock().take();
    }

    pub(super) fn has_ended(&self) -> bool {
        self.share.lock().is_none()
    }

    pub(super) fn note_written(&self, dataset: Address) {
        self.written.lock().insert(dataset);
    }

    pub(super) fn maker_of(&self, object: Address) -> Option<File> {
        self.made.lock().get(&object)?.upgrade()
    }

    /// Fails if a read of `dataset` would miss what the transaction has written.
    #[cold]
    pub fn check_readable(&self, dataset: &Dataset) -> Result<()> {
        let written = self.written.lock();
        if written.contains(&dataset.address()) {
            let why = format!("what transaction {} has written is read through a context of its version", self.number);
            return Err(Error::invalid(why));
        }
        Ok(())
    }

    /// Takes the place of making `operation` on the trial `file`. The caller holds the gate.
    pub fn record(&self, file: &File, operation: Operation) -> Result<Outcome> {
        match operation {
            // It becomes writes to its sources.
            Operation::Dataset(DatasetChange::Write { dataset, .. }) if dataset.is_virtual() => {
                file.carry_out(operation)
            }
            Operation::Dataset(DatasetChange::Write { dataset, selection, value }) => {
                self.write(dataset, selection, value).map(|()| Outcome::Done)
            }
            Operation::Dataset(DatasetChange::WriteChunk { dataset, start, mask, bytes }) => {
                self.write_chunk(dataset, start, mask, bytes).map(|()| Outcome::Done)
            }
            Operation::Dataset(DatasetChange::CopyChunks { dataset, source, progress }) => {
                let (mut outcome, mut bytes) = (Ok(()), Vec::new());
                source.chunks(&mut |chunk| {
                    outcome = source
                        .read_listed_chunk(chunk, &mut bytes)
                        .and_then(|()| self.write_chunk(dataset, &chunk.start, chunk.mask, &bytes))
                        .and_then(|()| progress(chunk.size));
                    if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                })?;
                outcome.map(|()| Outcome::Done)
            }
            Operation::Dataset(DatasetChange::Grow { dataset, axis, count }) => self.try_out(|| {
                let outcome = file.carry_out(operation)?;
                let (dataset, len) = (dataset.address(), dataset.dims()[axis]);
                Ok(((count > 0).then_some(Step::Lengthen { dataset, axis, len }), outcome))
            }),
            _ => {
                let access = match &operation {
                    Operation::Dataset(DatasetChange::Create { access, .. }) => (*access).clone(),
                    _ => DatasetAccess::DEFAULT,
                };
                let mut step = Step::of(operation, file, &self.container, &self.segment)?;
                self.try_out(|| {
                    let outcome = Stage::new(file, &self.container.buffer).perform(&step, &access)?;
                    step.place_header(|| {
                        file.view(|meta| Ok(meta.objects.reserved.as_mut().and_then(|it| it.last.take())))
                    })?;
                    self.made.lock().extend(step.header().map(|header| (header.start, file.downgrade())));
                    Ok((Some(step), outcome))
                })
            }
        }
    }

    /// Has `make` change a trial, and logs the step that it gives.
    pub(super) fn try_out(&self, make: impl FnOnce() -> Result<(Option<Step>, Outcome)>) -> Result<Outcome> {
        let mut share = self.share.lock();
        let share = share.as_mut().ok_or_else(|| self.over())?;
        share.prepare()?;
        let (step, outcome) = make()?;
        // Another part may need a new object at once.
        step.map_or(Ok(()), |step| share.push(&step, step.header().is_some()))?;
        Ok(outcome)
    }

    fn write_chunk(&self, dataset: &Dataset, start: &[u64], mask: u32, bytes: &[u8]) -> Result<()> {
        self.with_share(Share::prepare)?;
        if dataset.chunk_dims().is_none_or(|chunk| chunk.len() != start.len()) {
            return Err(Error::invalid("the dataset has no chunks of this rank"));
        }
        let (bytes, start) = (Payload::new(bytes, &self.segment)?, start.to_vec());
        self.note_written(dataset.address());
        self.with_share(|share| share.push(&Step::WriteChunk { dataset: dataset.address(), start, mask, bytes }, false))
    }

    fn write(&self, dataset: &Dataset, selection: &Selection, mut value: Memory) -> Result<()> {
        self.with_share(Share::prepare)?;
        if dataset.is_external() {
            return Err(Error::unsupported("writing to external raw data files in a numbered transaction"));
        }
        let (selection, dims) = fit(dataset, selection)?;
        let (stored, count, address) = (dataset.datatype(), selection.count(&dims), dataset.address());
        value.validate(count)?;
        let (conversion, portions) = (value.conversion_to(stored)?, Mutex::new(Vec::<Portion>::new()));
        let rest = |rest: &Selection, value: &mut Memory| match rest.count(&dims) {
            0 => Ok(None),
            count => {
                let value = Value::new(value, count, (stored, dataset.file()), &self.segment)?;
                Ok::<_, Error>(Some(Step::Write { dataset: address, selection: encode_selection(rest)?, value }))
            }
        };
        let divide = |value: &Memory| {
            let (bytes, place) = (value.bytes, (value.selection, value.dims));
            let division = Division {
                dataset,
                dims: &dims,
                selection: &selection,
                bytes,
                place,
                segment: &self.segment,
                portions: &portions,
            };
            let left = division.run()?;
            if left.count(&dims) == 0 {
                return Ok(None);
            }
            let (place, place_dims) = division.place_of(&left)?;
            rest(&left, &mut Memory { selection: &place, dims: &place_dims, ..Memory::flat(stored, value.bytes) })
        };
        let rest = if stored.is_indirect() || conversion.needs_background() {
            rest(&selection, &mut value)
        } else if conversion.is_identity() {
            divide(&value)
        } else {
            let mut packed = zeroed(usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(stored.size))?;
            value.pack(stored, &mut packed, None)?;
            divide(&Memory::flat(stored, &packed))
        };
        let portions = portions.into_inner();
        let rest = rest.inspect_err(|_| portions.iter().for_each(|portion| self.segment.discard(portion.stretch())))?;

        // A dataset that was created here without a table was meant to have no checksums.
        let is_old = matches!(self.container.buffer.life(dataset.file().user_block() + address), Life::Between(0, _));
        let portions = portions.into_iter().map(|mut portion| {
            portion.set_verified(is_old && !dataset.has_sums());
            Step::Adopt { dataset: address, portion }
        });
        self.note_written(address);
        self.with_share(|share| portions.chain(rest).try_for_each(|step| share.push(&step, false)))
    }
}

/// The selection as it is logged, and a shape that holds it. Another part may make the dataset that large.
fn fit(dataset: &Dataset, selection: &Selection) -> Result<(Selection, Dims)> {
    let mut dims = dataset.dims();
    if dims.is_empty() {
        selection.validate(&dims)?;
        let count = dataset.dataspace().element_count().min(selection.count(&[1]));
        return Ok((if count == 0 { Selection::None } else { Selection::All }, [1][..].into()));
    }
    if let Selection::All = selection {
        return Ok((Selection::block(&vec![0; dims.len()], &dims), dims));
    }
    for ((dim, side), &max) in dims.iter_mut().zip(selection.bounds(&[]).iter().flatten()).zip(dataset.max_dims()) {
        *dim = (*dim).max(side.end.min(max));
    }
    selection.validate(&dims)?;
    Ok((selection.clone(), dims))
}
