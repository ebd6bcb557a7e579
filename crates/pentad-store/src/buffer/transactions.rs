//! Taking part in numbered transactions, and finding the one to commit.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::members::dismiss_dead;
use super::order::{Life, Reservations};
use super::record::{Id, Part, Place, Record, Stretch};
use super::{Buffer, Segment, Turn, frame, segment};
use crate::{Driver, Error, Mode, Result};

/// How many bytes of operations are written or read at once.
const BATCH: usize = 1 << 20;

pub(super) fn operations_name(part: Id) -> String {
    format!("{part:016x}.operations")
}

/// This member's end of one [`Part`]. Dropping it before it is done aborts the transaction.
pub struct Share {
    buffer: Arc<Buffer>,
    number: u64,
    part: Part,
    has_entered: bool,
    leads: bool,
    segment: Arc<Segment>,
    operations: Option<Box<dyn Driver>>,
    written: u64,
    waiting: Vec<u8>,
}

/// A finished transaction whose turn it is.
pub struct Due {
    /// Its number.
    pub number: u64,
    /// Its parts, in the order in which they apply.
    pub parts: Vec<Part>,
}

impl Buffer {
    /// A part in transaction `number`. Nobody learns of it before it is started or used.
    pub fn share(self: &Arc<Self>, number: u64, rank: u64) -> Result<Share> {
        self.check_writer()?;
        let segment = Arc::new(Segment::new(&self.folder));
        let part = Part { id: segment.id(), member: self.member, rank, is_done: false };
        let (has_entered, leads, operations, written, waiting) = Default::default();
        Ok(Share { buffer: self.clone(), number, part, has_entered, leads, segment, operations, written, waiting })
    }

    /// Discards a transaction that has not been committed, and those that depend on it.
    pub fn abort(&self, number: u64, cause: &str) -> Result<()> {
        self.check_writer()?;
        self.change(|log| {
            if log.order.check_not_aborted(number).is_err() {
                return Ok(());
            }
            if !log.order.open.contains_key(&number) {
                log.order.check_open(number)?;
            }
            log.append(Record::Aborted { number, cause: cause.into() })?;
            self.sweep(log)
        })
    }

    /// Retires numbers that no transaction will have.
    pub fn skip(&self, numbers: Range<u64>) -> Result<()> {
        self.check_writer()?;
        if numbers.is_empty() {
            return Ok(());
        }
        self.change(|log| log.order.check_skip(&numbers).and_then(|()| log.append(Record::Skipped { numbers })))
    }

    /// Whether `number` has been committed or skipped. It is an error if it was aborted.
    pub fn is_over(&self, number: u64) -> Result<bool> {
        self.look(|state| state.order.check_not_aborted(number).map(|()| number < state.order.next))?
    }

    /// Whether some transaction waits for nothing but its commit.
    pub fn has_due(&self) -> Result<bool> {
        Ok(self.look(|state| state.order.due().is_some())?)
    }

    /// Waits for the sole right to commit.
    pub fn turn_to_commit(&self) -> Result<Turn<'_>> {
        if self.is_inherited() {
            return Err(Error::Forked);
        }
        Ok(self.committing.wait().map_err(|error| self.blame(error))?)
    }

    /// The transaction to commit in this `turn`, once those that dead members took part in have been aborted.
    pub fn due(&self, _turn: &Turn) -> Result<Option<Due>> {
        self.change(|log| {
            dismiss_dead(log, self.member)?;
            Ok(log.order.due().map(|(number, open)| {
                let mut parts = open.parts.clone();
                parts.sort_by_key(|part| part.rank);
                Due { number, parts }
            }))
        })
    }

    /// The parts that an open transaction has so far.
    pub fn parts(&self, number: u64) -> Result<Vec<Part>> {
        Ok(self.look(|state| state.order.open.get(&number).map(|open| open.parts.clone()).unwrap_or_default())?)
    }

    /// Removes what the parts of a committed transaction wrote, but for the elements that its version reads.
    pub fn forget(&self, due: &Due) {
        for &Part { id, .. } in &due.parts {
            let places = Place { segment: id, offset: 0 }..Place { segment: id, offset: u64::MAX };
            let is_read = self.log.lock().state.stretches.range(places).next().is_some();
            // They go with the folder at the latest.
            let names = [Some(operations_name(id)), (!is_read).then(|| segment::name(id))];
            names.iter().flatten().for_each(|name| _ = self.folder.remove(name));
        }
    }

    /// Gives a transaction `len` offsets that no object has ever had, from `origin` plus a multiple of `alignment`.
    pub fn reserve(&self, number: u64, len: u64, origin: u64, alignment: u64) -> Result<Range<u64>> {
        let _turn = self.turn_to_commit()?;
        self.change(|log| {
            log.order.check_open(number)?;
            let start = origin + log.order.top.saturating_sub(origin).next_multiple_of(alignment);
            log.append(Record::Reserved { number, block: start..start + len }).map(|()| start..start + len)
        })
    }

    /// The offsets that are set aside. They stay as they are during a `turn`, but for aborts.
    pub fn reservations(&self, _turn: &Turn) -> Result<Reservations> {
        Ok(self.look(|state| state.order.reservations())?)
    }

    /// When the object at `offset` exists, as far as this member has heard.
    pub fn life(&self, offset: u64) -> Life {
        self.log.lock().state.order.life(offset)
    }

    /// The first version from which on no two objects have had the same offset, as far as this member has heard.
    pub fn tracked_since(&self) -> u64 {
        self.log.lock().state.order.tracked_since
    }

    /// Visits the operations that `part` has handed in, each with the bytes that it took.
    pub fn for_each_operation<T: DeserializeOwned, E: From<io::Error>>(
        &self,
        part: &Part,
        mut visit: impl FnMut(T, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let fault = |error| self.blame(error);
        let file = self.folder.open(&operations_name(part.id), Mode::Read).map_err(fault)?;
        let (len, mut offset, mut bytes) = (file.len().map_err(fault)?, 0, Vec::new());
        while offset < len {
            let (had, wanted) = (bytes.len(), frame::size(&bytes).map_err(fault)?.max(BATCH as u64).min(len - offset));
            bytes.resize(had + wanted as usize, 0);
            file.read(offset, &mut bytes[had..]).map_err(fault)?;
            offset += wanted;
            let (mut rest, mut left) = (&bytes[..], bytes.len());
            while let Some(operation) = frame::decode(&mut rest).map_err(fault)? {
                visit(operation, std::mem::replace(&mut left, rest.len()) - rest.len())?;
            }
            bytes.drain(..bytes.len() - rest.len());
        }
        if part.is_done && !bytes.is_empty() { Err(fault(frame::damaged()).into()) } else { Ok(()) }
    }

    /// Reads and verifies a stretch that a part has written. Damage is placed as if it began at `offset`.
    pub fn load(&self, stretch: &Stretch, offset: u64) -> io::Result<Vec<u8>> {
        let (fetch, mut bytes) = (stretch.fetch(0..stretch.len, true)?, Vec::new());
        bytes.try_reserve_exact(stretch.len.try_into().unwrap_or(usize::MAX))?;
        bytes.resize(stretch.len as usize, 0);
        self.shelf.read(&fetch, offset, &mut bytes).map(|()| bytes)
    }
}

impl Share {
    /// The transaction's number.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Where its elements go.
    pub fn segment(&self) -> &Arc<Segment> {
        &self.segment
    }

    fn enter(&mut self, peers: Option<u32>) -> Result<()> {
        let (number, part, buffer) = (self.number, self.part, &self.buffer);
        if self.operations.is_none() {
            let file = buffer.folder.open(&operations_name(part.id), Mode::Create);
            self.operations = Some(file.map_err(|error| buffer.blame(error))?);
        }
        buffer.change(|log| {
            peers.map_or_else(|| log.order.check_open(number), |peers| log.order.check_start(number, peers))?;
            log.append(Record::Entered { number, part, peers })
        })?;
        (self.has_entered, self.leads) = (true, peers.is_some());
        Ok(())
    }

    /// Starts the transaction, as one of its `peers` leaders.
    pub fn start(&mut self, peers: u32) -> Result<()> {
        match self.check_undone() {
            Ok(()) if self.leads => Err(Error::Buffer(format!("transaction {} has been started already", self.number))),
            outcome => outcome.and_then(|()| self.enter(Some(peers.max(1)))),
        }
    }

    fn check_undone(&self) -> Result<()> {
        let why = || Error::Buffer(format!("this part of transaction {} has been finished", self.number));
        if self.part.is_done { Err(why()) } else { Ok(()) }
    }

    /// Fails unless it can take more changes.
    pub fn prepare(&mut self) -> Result<()> {
        self.check_undone().and_then(|()| if self.has_entered { Ok(()) } else { self.enter(None) })
    }

    /// Has the transaction aborted if `lower` is.
    pub fn depend_on(&mut self, lower: u64) -> Result<()> {
        let number = self.number;
        if lower >= number {
            return Err(Error::Buffer(format!("transaction {number} can depend only on a lower number, not {lower}")));
        }
        self.prepare()?;
        self.buffer
            .change(|log| log.order.check_open(number).and_then(|()| log.append(Record::Depends { number, lower })))
    }

    /// Adds an operation. If that fails, the transaction is aborted.
    ///
    /// The leaders may finish as soon as the call of a participant that is not one returns, so it is handed in at once.
    pub fn push(&mut self, operation: &impl Serialize, is_urgent: bool) -> Result<()> {
        self.prepare()?;
        frame::encode(operation, &mut self.waiting)?;
        if self.leads && !is_urgent && self.waiting.len() < BATCH {
            return Ok(());
        }
        self.hand_in()?;
        self.buffer.look(|state| state.order.check_open(self.number))?
    }

    fn hand_in(&mut self) -> Result<()> {
        let Some(file) = &self.operations else { return Ok(()) };
        if let Err(error) = file.write(self.written, &self.waiting).map_err(|error| self.buffer.blame(error)) {
            return self.buffer.abort(self.number, &error.to_string()).and(Err(error.into()));
        }
        self.written += self.waiting.len() as u64;
        self.waiting.clear();
        Ok(())
    }

    /// Ends this part. Once every leader has, the transaction is finished.
    pub fn finish(&mut self) -> Result<()> {
        self.check_undone()?;
        let (number, part, leads) = (self.number, self.part.id, self.leads);
        if self.has_entered {
            self.hand_in()?;
            self.buffer.change(|log| {
                log.order.check_not_aborted(number)?;
                log.append(Record::Done { number, part, leads })
            })?;
        }
        self.part.is_done = true;
        Ok(())
    }

    /// Whether it has started the transaction.
    pub fn leads(&self) -> bool {
        self.leads
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        if self.buffer.is_inherited() {
            return;
        }
        if self.has_entered && !self.part.is_done {
            // It is aborted when this member leaves at the latest.
            _ = self.buffer.abort(self.number, "a participant gave up its part");
        }
        if !self.has_entered || self.buffer.is_over(self.number).is_err_and(|it| matches!(it, Error::Aborted { .. })) {
            self.segment.delete();
            _ = self.buffer.folder.remove(&operations_name(self.part.id));
        }
    }
}
