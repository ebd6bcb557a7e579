//! Numbered transactions: who takes part in each, and which is due.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::record::{Id, Part};
use crate::{Error, Result};

/// A transaction that has been neither committed nor aborted.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Open {
    /// How many leaders it has, once one has started it.
    peers: Option<u32>,
    started: u32,
    finished: u32,
    needs: Vec<u64>,
    pub parts: Vec<Part>,
}

impl Open {
    fn is_finished(&self) -> bool {
        self.peers.is_some_and(|peers| self.finished >= peers)
    }
}

/// Offsets that a transaction has set aside for the objects that it creates.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Block {
    end: u64,
    number: u64,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Fate {
    Open,
    Committed,
    Abandoned,
}

/// What a commit must know of the offsets that are set aside.
#[derive(Default)]
pub struct Reservations {
    /// Those of transactions that are open, its own included, in order. They stay allocated.
    pub open: Vec<(u64, Range<u64>)>,
    /// Those of aborted transactions that the last commit left allocated.
    pub abandoned: Vec<Range<u64>>,
}

/// When the object at some offset exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    /// From the first of these versions on, and not in the second.
    Between(u64, u64),
    /// Once this transaction commits.
    Pending(u64),
    /// Its transaction was aborted.
    Never,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Order {
    /// Every lower number has been committed, aborted or skipped.
    pub next: u64,
    pub open: BTreeMap<u64, Open>,
    /// The end of each run that is skipped, by its start.
    skipped: BTreeMap<u64, u64>,
    aborted: BTreeMap<u64, String>,
    /// No offset from here on has ever been in use, so an object's offset is never another's.
    pub top: u64,
    blocks: BTreeMap<u64, Block>,
    /// The starts of the blocks that are open, or abandoned since the last commit. Each says whether that held it.
    unsettled: BTreeMap<u64, bool>,
    /// A sole writer made this version, so an offset may be another object's in an earlier one.
    pub tracked_since: u64,
    /// The version in which each deleted object went.
    deaths: BTreeMap<u64, u64>,
}

fn refusal(why: String) -> Result<()> {
    Err(Error::Buffer(why))
}

impl Order {
    pub fn new(version: u64, top: u64) -> Self {
        Self { next: version.saturating_add(1), top, ..Self::default() }
    }

    /// Starts anew after `version`, when no transaction is open.
    pub fn restart(&mut self, version: u64) {
        (self.next, self.skipped, self.aborted) = (version.saturating_add(1), BTreeMap::new(), BTreeMap::new());
    }

    pub fn is_skipped(&self, number: u64) -> bool {
        self.skipped.range(..=number).next_back().is_some_and(|(_, &end)| number < end)
    }

    pub fn check_not_aborted(&self, number: u64) -> Result<()> {
        self.aborted.get(&number).map_or(Ok(()), |cause| Err(Error::Aborted { number, cause: cause.clone() }))
    }

    /// Fails unless changes can still be made under `number`.
    pub fn check_open(&self, number: u64) -> Result<()> {
        self.check_not_aborted(number)?;
        match self.open.get(&number) {
            _ if self.is_skipped(number) => refusal(format!("transaction {number} was skipped")),
            _ if number < self.next => {
                refusal(format!("transaction {number} is over: the lowest number that is not is {}", self.next))
            }
            _ if number == u64::MAX => refusal(format!("a transaction's number must be below {number}")),
            Some(open) if open.is_finished() => refusal(format!("transaction {number} has been finished")),
            _ => Ok(()),
        }
    }

    /// Fails unless one more of `peers` leaders can start `number`.
    pub fn check_start(&self, number: u64, peers: u32) -> Result<()> {
        self.check_open(number)?;
        match self.open.get(&number).and_then(|open| Some((open.peers?, open.started))) {
            Some((agreed, _)) if agreed != peers => {
                refusal(format!("transaction {number} was started with {agreed} leaders, not {peers}"))
            }
            Some((_, started)) if started >= peers => refusal(format!("transaction {number} has been started already")),
            _ => Ok(()),
        }
    }

    pub fn check_skip(&self, numbers: &Range<u64>) -> Result<()> {
        let aborted = self.aborted.range(numbers.clone()).map(|(number, _)| number);
        match self.open.range(numbers.clone()).map(|(number, _)| number).chain(aborted).next() {
            Some(number) => refusal(format!("transaction {number} has been started, so it cannot be skipped")),
            None if numbers.start < self.next && !self.is_skipped(numbers.start) => self.check_open(numbers.start),
            None => Ok(()),
        }
    }

    /// The transaction whose turn it is, if it has been finished.
    pub fn due(&self) -> Option<(u64, &Open)> {
        self.open.get(&self.next).filter(|open| open.is_finished()).map(|open| (self.next, open))
    }

    pub fn enter(&mut self, number: u64, part: Part, peers: Option<u32>) {
        let open = self.open.entry(number).or_default();
        if !open.parts.iter().any(|other| other.id == part.id) {
            open.parts.push(part);
        }
        (open.peers, open.started) = (open.peers.or(peers), open.started.saturating_add(peers.is_some().into()));
    }

    pub fn done(&mut self, number: u64, part: Id, leads: bool) {
        self.open.entry(number).and_modify(|open| {
            open.parts.iter_mut().filter(|it| it.id == part).for_each(|part| part.is_done = true);
            open.finished = open.finished.saturating_add(leads.into());
        });
    }

    /// Returns the parts that are discarded, as [`abort`](Self::abort) does.
    pub fn depend(&mut self, number: u64, lower: u64) -> Vec<Part> {
        self.open.entry(number).or_default().needs.push(lower);
        if self.aborted.contains_key(&lower) { self.abort(number, orphaned(lower)) } else { Vec::new() }
    }

    pub fn reserve(&mut self, number: u64, block: Range<u64>) {
        self.top = self.top.max(block.end);
        self.blocks.insert(block.start, Block { end: block.end, number, fate: Fate::Open });
        self.unsettled.insert(block.start, false);
    }

    pub fn skip(&mut self, mut numbers: Range<u64>) {
        while let Some((&start, &end)) =
            self.skipped.range(..=numbers.end).next_back().filter(|(_, end)| **end >= numbers.start)
        {
            self.skipped.remove(&start);
            numbers = numbers.start.min(start)..numbers.end.max(end);
        }
        self.skipped.insert(numbers.start, numbers.end);
        self.pass_retired();
    }

    /// Discards a transaction and those that depend on it, and returns their parts.
    pub fn abort(&mut self, number: u64, cause: String) -> Vec<Part> {
        let (mut doomed, mut parts) = (vec![(number, cause)], Vec::new());
        while let Some((number, cause)) = doomed.pop() {
            parts.extend(self.open.remove(&number).into_iter().flat_map(|open| open.parts));
            self.aborted.entry(number).or_insert(cause);
            self.seal_blocks(number, Fate::Abandoned);
            for (&later, open) in self.open.iter_mut().filter(|(_, open)| open.needs.contains(&number)) {
                open.needs.clear();
                doomed.push((later, orphaned(number)));
            }
        }
        self.pass_retired();
        parts
    }

    /// Takes in a commit of `version`, whose bytes reach `end`, and returns its parts.
    pub fn commit(&mut self, version: u64, end: u64, deaths: &[u64]) -> Vec<Part> {
        self.seal_blocks(version, Fate::Committed);
        self.unsettled.retain(|start, is_held| {
            *is_held = true;
            self.blocks.get(start).is_some_and(|block| block.fate == Fate::Open)
        });
        self.deaths.extend(deaths.iter().map(|&offset| (offset, version)));
        (self.top, self.next) = (self.top.max(end), self.next.max(version.saturating_add(1)));
        self.pass_retired();
        self.open.remove(&version).map(|open| open.parts).unwrap_or_default()
    }

    fn seal_blocks(&mut self, number: u64, fate: Fate) {
        for start in self.unsettled.keys() {
            let block = self.blocks.get_mut(start).filter(|it| it.number == number && it.fate == Fate::Open);
            block.into_iter().for_each(|block| block.fate = fate);
        }
    }

    fn pass_retired(&mut self) {
        while self.next < u64::MAX {
            match self.skipped.range(..=self.next).next_back() {
                Some((_, &end)) if end > self.next => self.next = end,
                _ if self.aborted.contains_key(&self.next) => self.next += 1,
                _ => break,
            }
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = Range<u64>> {
        self.blocks.iter().map(|(&start, block)| start..block.end)
    }

    pub fn reservations(&self) -> Reservations {
        let mut found = Reservations::default();
        for (&start, &is_held) in &self.unsettled {
            match self.blocks.get(&start) {
                Some(&Block { end, number, fate: Fate::Open }) => found.open.push((number, start..end)),
                Some(block) if is_held => found.abandoned.push(start..block.end),
                _ => {}
            }
        }
        found
    }

    pub fn life(&self, offset: u64) -> Life {
        let death = self.deaths.get(&offset).copied().unwrap_or(u64::MAX);
        match self.blocks.range(..=offset).next_back().map(|(_, block)| block).filter(|block| offset < block.end) {
            Some(&Block { number, fate: Fate::Open, .. }) => Life::Pending(number),
            Some(Block { fate: Fate::Abandoned, .. }) => Life::Never,
            block => Life::Between(block.map_or(0, |block| block.number), death),
        }
    }
}

fn orphaned(lower: u64) -> String {
    format!("it depends on transaction {lower}, which was aborted")
}
