//! Committing the transactions that are due, each by replaying its steps on the newest version.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use pentad_format::Address;
use pentad_store::buffer::{Buffer, Draft, Due, Key, Life, Purpose, Role, Turn, is_full};

use super::container::Shared;
use super::steps::{Stage, Step};
use crate::dataset::Adoption;
use crate::space::Ranges;
use crate::{Dataset, DatasetAccess, Error, ErrorKind, File, Kind, Object, Outcome, Result, space};

/// How many datasets a replay keeps open, so that small writes to one gather in its cache.
const MOST_OPEN: usize = 256;

/// A transaction with this many bytes of elements, or fewer, leaves no segment of its own.
const MOST_COPIED: u64 = 256 << 10;

/// A transaction whose steps take this many bytes, or fewer, is read only once.
const MOST_HELD: usize = if cfg!(debug_assertions) { 16 << 10 } else { 16 << 20 };

/// Commits or aborts every transaction that is due. One that the buffer has no room for stays due.
pub(super) fn commit_due(container: &Shared) -> Result<()> {
    let buffer = &container.buffer;
    while buffer.has_due()? {
        let turn = buffer.turn_to_commit()?;
        // A reader has waited for whoever was committing.
        let due = if buffer.role() == Role::Reader { None } else { buffer.due(&turn)? };
        let Some(due) = due else { break };
        match commit(container, &turn, &due) {
            Ok(()) => buffer.forget(&due),
            Err(error) if matches!(error.kind(), ErrorKind::Io(cause) if is_full(cause)) => return Err(error),
            Err(error) => {
                let object = error.object().map(|path| format!("{path:?}: ")).unwrap_or_default();
                buffer.abort(due.number, &format!("{object}{}", error.kind()))?;
            }
        }
    }
    Ok(())
}

/// Gives the newest version another form, through `change`, which is told its number. Returns that number.
pub(super) fn revise(container: &Shared, change: impl FnOnce(&File, u64) -> Result<()>) -> Result<u64> {
    if container.buffer.role() == Role::Reader {
        return Err(ErrorKind::ReadOnly.into());
    }
    let turn = container.buffer.turn_to_commit()?;
    let (file, draft) = open_head(container, &turn, |_| Vec::new())?;
    let Key { version, revision } = draft.base();
    // A named version is made of the checksums of whole blocks.
    draft.clear_free();
    change(&file, version)?;
    publish(file, &draft, Key { version, revision: revision.saturating_add(1) }).map(|()| version)
}

/// Opens the newest version to write. Of each block that is set aside, `unused` says which parts are free again.
fn open_head(
    container: &Shared,
    turn: &Turn,
    unused: impl Fn((u64, Range<Address>)) -> Vec<Range<Address>>,
) -> Result<(File, Draft)> {
    let reservations = container.buffer.reservations(turn)?;
    let draft = Draft::new(&container.buffer, Purpose::Commit);
    let file = container.file_on(draft.clone(), true)?;
    let address = |offset: u64| offset.saturating_sub(file.user_block());
    let addresses = |block: &Range<u64>| address(block.start)..address(block.end);
    file.edit(|meta| {
        meta.objects.reserved = Some(Box::default());
        meta.hold_aside(reservations.open.iter().map(|(_, block)| addresses(block)))?;
        let unused = reservations.open.iter().flat_map(|(number, block)| unused((*number, addresses(block))));
        let mut free = unused.chain(reservations.abandoned.iter().map(addresses));
        free.try_for_each(|range| meta.free(Kind::Header, range.start, range.end - range.start))
    })?;
    Ok((file, draft))
}

fn publish(file: File, draft: &Draft, key: Key) -> Result<()> {
    let (base, reserved) = (file.user_block(), file.view(|meta| Ok(meta.objects.reserved.take()))?);
    let deaths = reserved.into_iter().flat_map(|it| it.deaths).map(|address| base + address).collect();
    draft.mark_free(&file.close_for_free_space()?);
    Ok(draft.publish(key, deaths)?)
}

/// What a commit must know of a transaction before it takes the first step.
#[derive(Default)]
struct Survey {
    /// Those of the new objects, in order.
    headers: Vec<Range<Address>>,
    /// The bytes that are adopted in each contiguous dataset.
    runs: HashMap<Address, Vec<Range<u64>>>,
    /// How many bytes are adopted in all.
    adopted: u64,
    /// How many steps each part has. A participant that is no leader may yet add some, which come too late.
    counts: Vec<usize>,
    /// All the steps, unless they take too much memory.
    steps: Option<Vec<Step>>,
}

impl Survey {
    fn of(buffer: &Buffer, due: &Due) -> Result<Self> {
        let (mut survey, mut held) = (Self { steps: Some(Vec::new()), ..Self::default() }, 0);
        for part in &due.parts {
            let mut count = 0;
            buffer.for_each_operation(part, |step: Step, size| {
                count += 1;
                survey.headers.extend(step.header());
                if let Step::Adopt { dataset, portion } = &step {
                    survey.runs.entry(*dataset).or_default().extend(portion.run());
                    survey.adopted += portion.stretch().len();
                }
                held += size + size_of::<Step>();
                match &mut survey.steps {
                    Some(steps) if held <= MOST_HELD => steps.push(step),
                    steps => *steps = None,
                }
                Ok::<_, Error>(())
            })?;
            survey.counts.push(count);
        }
        survey.headers.sort_unstable_by_key(|header| header.start);
        Ok(survey)
    }

    /// The parts of `block` that hold no header.
    fn unused(&self, block: Range<Address>) -> Vec<Range<Address>> {
        let mut free = Ranges::default();
        free.insert(block.clone());
        let inside = &self.headers[self.headers.partition_point(|header| header.start < block.start)..];
        inside.iter().take_while(|header| header.start < block.end).for_each(|header| free.remove(header.clone()));
        free.iter().collect()
    }
}

fn commit(container: &Shared, turn: &Turn, due: &Due) -> Result<()> {
    let buffer = &container.buffer;
    let survey = Survey::of(buffer, due)?;
    let unused = |(number, block)| if number == due.number { survey.unused(block) } else { Vec::new() };
    let (file, draft) = open_head(container, turn, unused)?;
    let (copies, (made, held, open)) = (survey.adopted <= MOST_COPIED, Default::default());
    let mut replay =
        Replay { buffer, file: &file, draft: &draft, number: due.number, copies, runs: survey.runs, made, held, open };
    match survey.steps {
        Some(steps) => steps.iter().try_for_each(|step| replay.take(step)),
        None => due.parts.iter().zip(survey.counts).try_for_each(|(part, count)| {
            let mut surveyed = 0..count;
            buffer.for_each_operation(part, |step, _| surveyed.next().map_or(Ok(()), |_| replay.take(&step)))
        }),
    }?;
    // This reports what dropping the handles would hide.
    file.settle_datasets()?;
    drop(replay);
    file.edit(|meta| space::set_version_number(meta, due.number))?;
    publish(file, &draft, Key { version: due.number, revision: 0 })
}

struct Replay<'a> {
    buffer: &'a Buffer,
    file: &'a File,
    draft: &'a Draft,
    number: u64,
    copies: bool,
    /// The bytes that are adopted in each contiguous dataset, until the first are.
    runs: HashMap<Address, Vec<Range<u64>>>,
    made: HashSet<Address>,
    /// Objects that may have no link for now. A participant can have had them open, so they last until the end.
    held: Vec<Object>,
    open: HashMap<Address, Dataset>,
}

impl Replay<'_> {
    fn take(&mut self, step: &Step) -> Result<()> {
        let (file, buffer) = (self.file, self.buffer);
        step.objects().into_iter().flatten().try_for_each(|address| self.check_exists(address))?;
        self.held.extend(step.endangered(file)?);
        let dataset = step.dataset().map(|address| self.dataset(address)).transpose()?;
        match (step, dataset) {
            (Step::Follow(base), _) if *base != self.draft.base().version => {
                let head = self.draft.base().version;
                Err(Error::invalid(format!("its base is version {base}, but version {head} has been committed since")))
            }
            (Step::Adopt { portion, .. }, Some(dataset)) => {
                let runs = self.runs.remove(&dataset.address());
                let begins_all = runs.zip(dataset.contiguous_size()).is_some_and(|(runs, size)| covers(runs, size));
                let load = &|stretch: &_, offset| Ok(buffer.load(stretch, offset)?);
                Adoption { dataset: &dataset, draft: self.draft, load, copies: self.copies }.run(portion, begins_all)
            }
            (_, dataset) => {
                let outcome = file.change(|| Stage::new(file, buffer).perform(step, &DatasetAccess::DEFAULT));
                let outcome = outcome.map_err(|error| dataset.iter().fold(error, |error, it| it.blame(error)))?;
                self.made.extend(step.header().map(|header| header.start));
                match outcome {
                    Outcome::Object(object) if step.is_anonymous() => self.held.push(object),
                    Outcome::Dataset(dataset) if step.is_anonymous() => self.held.push(dataset.into()),
                    _ => {}
                }
                Ok(())
            }
        }
    }

    fn check_exists(&self, address: Address) -> Result<()> {
        let why = match self.buffer.life(self.file.user_block().saturating_add(address)) {
            Life::Between(_, u64::MAX) => return Ok(()),
            Life::Pending(number) if number == self.number && self.made.contains(&address) => return Ok(()),
            Life::Between(_, death) => format!("transaction {death} has deleted"),
            Life::Pending(number) if number == self.number => "a part of higher rank creates".into(),
            Life::Pending(number) => format!("only transaction {number} creates"),
            Life::Never => "an aborted transaction created".into(),
        };
        Err(Error::invalid(format!("it changes an object that {why}")))
    }

    fn dataset(&mut self, address: Address) -> Result<Dataset> {
        if let Some(dataset) = self.open.get(&address) {
            return Ok(dataset.clone());
        }
        if self.open.len() == MOST_OPEN {
            self.file.settle_datasets()?;
            self.open.clear();
        }
        let dataset = self.file.object_at(address)?.into_unmeasured_dataset(&DatasetAccess::DEFAULT)?;
        Ok(self.open.entry(address).or_insert(dataset).clone())
    }
}

fn covers(mut runs: Vec<Range<u64>>, size: u64) -> bool {
    runs.sort_unstable_by_key(|run| run.start);
    runs.iter().try_fold(0, |end, run| (run.start <= end).then_some(end.max(run.end))) == Some(size)
}
