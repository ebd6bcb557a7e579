//! One thread's or process's part in a numbered transaction.

use std::sync::Arc;

use parking_lot::Mutex;
use pentad_format::Address;
use pentad_store::buffer::{Draft, Life, Pin, Purpose};

use super::steps::{Stage, Step};
use super::{Container, Context, Recorder, commit};
use crate::object::Reserved;
use crate::{DatasetAccess, Error, File, Object, Outcome, Result};

/// The first and the largest block that a part sets aside for headers.
const BLOCKS: (u64, u64) = (4 << 10, 256 << 10);

/// A part in a numbered transaction. Dropping it before it is finished aborts the transaction, if it has been used.
///
/// Every change that is made through [`file`](Self::file), on any thread, belongs to it.
#[must_use = "dropping a participant aborts its transaction"]
pub struct Participant {
    container: Container,
    recorder: Arc<Recorder>,
    /// Trial copies of the base, and of a later version if this part has reached an object that is only there.
    trials: Mutex<Vec<Trial>>,
}

struct Trial {
    pin: Arc<Pin>,
    file: Option<File>,
    /// The objects of other parts that have been made here too.
    borrowed: Vec<Object>,
}

impl Participant {
    pub(super) fn new(container: &Container, base: &Context, number: u64, rank: u64) -> Result<Self> {
        if base.container() != container {
            return Err(Error::invalid("the read context belongs to another opening of a file"));
        }
        if base.version() < container.0.buffer.tracked_since() {
            return Err(Error::invalid("a transaction cannot be based on a flush of an ordinary file but the last"));
        }
        if number <= base.version() {
            return Err(Error::invalid(format!("transaction {number} cannot follow version {}", base.version())));
        }
        let buffer = &container.0.buffer;
        let recorder = Arc::new(Recorder::new(&container.0, buffer.share(number, rank)?));
        let base = Trial { pin: Arc::new(buffer.pin_ahead(base.version())?), file: None, borrowed: Vec::new() };
        Ok(Self { container: container.clone(), recorder, trials: Mutex::new(vec![base]) })
    }

    /// The transaction's number.
    pub fn number(&self) -> u64 {
        self.recorder.number
    }

    /// The container that it changes.
    pub fn container(&self) -> &Container {
        &self.container
    }

    fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.container.0.attempt(work)
    }

    /// Starts the transaction as one of `peers` leaders. Other parts need no start.
    pub fn start(&self, peers: u32) -> Result<()> {
        self.attempt(|| self.recorder.with_share(|share| share.start(peers)))
    }

    /// Whether it has started the transaction.
    pub fn leads(&self) -> bool {
        self.recorder.with_share(|share| Ok(share.leads())).unwrap_or(false)
    }

    /// Whether this part has been finished or aborted.
    pub fn has_ended(&self) -> bool {
        self.recorder.has_ended()
    }

    /// Has the transaction aborted if the `lower` one is.
    pub fn depend_on(&self, lower: u64) -> Result<()> {
        self.attempt(|| self.recorder.with_share(|share| share.depend_on(lower)))
    }

    /// Has the transaction aborted if any other commits between its base and itself.
    pub fn require_unchanged_base(&self) -> Result<()> {
        let base = self.trials.lock().first().map_or(0, |base| base.pin.version());
        self.attempt(|| self.recorder.with_share(|share| share.push(&Step::Follow(base), false)))
    }

    /// The base version with this part's changes, but for the elements that it has written.
    pub fn file(&self) -> Result<File> {
        self.attempt(|| self.open(self.trials.lock().first_mut().ok_or_else(|| self.recorder.over())?))
    }

    fn open(&self, trial: &mut Trial) -> Result<File> {
        if let Some(file) = &trial.file {
            return Ok(file.clone());
        }
        let (container, number) = (&self.container.0, self.number());
        let view = container.view(&trial.pin, None)?;
        let file = container.file_on(Draft::new(&container.buffer, Purpose::Trial(view)), true)?;
        if file.widths().address < 8 || file.widths().length < 8 {
            return Err(Error::unsupported("a numbered transaction on a file with addresses or lengths under 8 bytes"));
        }
        let (buffer, base, mut next) = (container.buffer.clone(), file.user_block(), BLOCKS.0);
        file.view(|meta| {
            let page = meta.space.settings().page();
            let refill = move |size: u64| {
                let (unit, len) = (page.unwrap_or(8), size.max(next));
                next = BLOCKS.1.min(2 * next);
                let block = buffer.reserve(number, len.next_multiple_of(unit), base, unit)?;
                Ok(block.start - base..block.end - base)
            };
            meta.objects.reserved =
                Some(Box::new(Reserved { refill: Some(Box::new(refill)), page, ..Reserved::default() }));
            meta.allocate_afar();
            Ok(())
        })?;
        file.start_recording(self.recorder.clone());
        Ok(trial.file.insert(file).clone())
    }

    /// A handle through which `object` is changed in this transaction. The object may come from any version of the
    /// container, or from any part of a transaction that is not later than this one.
    pub fn reach(&self, object: &Object) -> Result<Object> {
        self.attempt(|| match object.file().recorder() {
            Some(recorder) if Arc::ptr_eq(recorder, &self.recorder) => match object.file().is_unbound() {
                true => object.file().bound().object_at(object.address()),
                false => Ok(object.clone()),
            },
            _ => {
                self.container.0.check_reachable(object, self.number()).and_then(|()| self.object_at(object.address()))
            }
        })
    }

    /// The same, for the object that has its header at `address`.
    pub fn object_at(&self, address: Address) -> Result<Object> {
        self.attempt(|| self.find(&mut self.trials.lock(), address))
    }

    fn find(&self, trials: &mut Vec<Trial>, address: Address) -> Result<Object> {
        let (buffer, number) = (&self.container.0.buffer, self.number());
        let base = self.open(trials.first_mut().ok_or_else(|| self.recorder.over())?)?;
        if let Some(known) = trials.iter().flat_map(|trial| &trial.borrowed).find(|it| it.address() == address) {
            return Ok(known.clone());
        }
        if let Some(own) = self.recorder.maker_of(address) {
            return own.object_at(address);
        }
        loop {
            let head = buffer.head()?.version;
            match buffer.life(base.user_block().saturating_add(address)) {
                Life::Between(birth, death) => {
                    let is_there = |trial: &Trial| (birth..death).contains(&trial.pin.version());
                    if !trials.iter().any(is_there) && (birth..death).contains(&head) && birth < number {
                        let pin = Arc::new(buffer.pin(super::Request::Last)?);
                        trials.push(Trial { pin, file: None, borrowed: Vec::new() });
                    }
                    if let Some(trial) = trials.iter_mut().find(|trial| is_there(trial)) {
                        return self.open(trial)?.object_at(address);
                    }
                }
                Life::Pending(maker) if maker <= number => match self.borrow(trials, maker, address) {
                    // It has been committed or aborted meanwhile.
                    Err(_) if buffer.is_over(maker).unwrap_or(true) => continue,
                    outcome => return outcome,
                },
                Life::Pending(_) | Life::Never => {}
            }
            return Err(Error::invalid(format!("the object does not exist for transaction {number}")));
        }
    }

    /// Makes, with no link, the object that the open transaction `maker` creates at `address`.
    fn borrow(&self, trials: &mut Vec<Trial>, maker: u64, address: Address) -> Result<Object> {
        let (buffer, mut found) = (&self.container.0.buffer, None);
        for part in buffer.parts(maker)? {
            buffer.for_each_operation(&part, |step: Step, _| {
                found = found.take().or(step.header().is_some_and(|it| it.start == address).then_some(step));
                Ok::<_, Error>(())
            })?;
        }
        let mut step = found.ok_or_else(|| Error::invalid("the object has not been created"))?;
        let named_type = step.make_anonymous().map(|address| self.find(trials, address)).transpose()?;
        let file = named_type.map_or_else(|| self.open(&mut trials[0]), |named| Ok(named.file().clone()))?;
        let make = || Ok((None, Stage::new(&file, buffer).perform(&step, &DatasetAccess::DEFAULT)?));
        let object = match file.change(|| self.recorder.try_out(make))? {
            Outcome::Dataset(dataset) => Object::from(dataset),
            Outcome::Object(object) => object,
            _ => unreachable!("a step with a header creates an object"),
        };
        self.recorder.note_written(address);
        trials[0].borrowed.push(object.clone());
        Ok(object)
    }

    /// Ends this part. Once its leaders have, the transaction is committed as soon as every lower number is over.
    /// It is an error if the transaction is aborted by the time that this returns.
    pub fn finish(&self) -> Result<()> {
        self.attempt(|| {
            let (leads, finished) = (self.leads(), self.recorder.with_share(|share| share.finish()));
            self.end();
            let committed = if leads { commit::commit_due(&self.container.0) } else { Ok(()) };
            finished.and(committed)?;
            Ok(self.container.0.buffer.is_over(self.number()).map(drop)?)
        })
    }

    /// Discards the transaction, and those that depend on it.
    pub fn abort(&self) -> Result<()> {
        let aborted = self.container.abort(self.number());
        self.end();
        aborted
    }

    /// Handles may outlive it, but keep no version.
    fn end(&self) {
        self.recorder.end();
        let trials = std::mem::take(&mut *self.trials.lock());
        // A pin ends with the member at the latest.
        trials.iter().for_each(|trial| _ = trial.pin.release());
    }
}

impl Drop for Participant {
    fn drop(&mut self) {
        if !self.has_ended() {
            self.end();
            // Later transactions may have waited for this one. The next call that needs them tries again.
            _ = commit::commit_due(&self.container.0);
        }
    }
}

impl std::fmt::Debug for Participant {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "<transaction {} of {:?}>", self.number(), self.container.name())
    }
}
