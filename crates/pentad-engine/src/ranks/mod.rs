//! One file that the ranks of a parallel program share. `docs/mpi.md` describes the whole.
//!
//! Every rank makes every change to the metadata, in its own memory and with no messages, and so allocates the same
//! space. Elements go straight to the file. At a flush the ranks compare their calls, and the first rank commits.

mod calls;
mod communicator;
mod deferred;
mod meeting;
mod replica;
mod shared_file;
mod traffic;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub use self::communicator::Communicator;
pub(crate) use self::deferred::Deferred;
pub(crate) use self::meeting::Meetings;
pub(crate) use self::replica::Replica;
pub(crate) use self::shared_file::SharedFile;
pub use self::traffic::Traffic;
use crate::{Core, Error, File, Result, dataset};

/// What one rank keeps about a shared file.
pub(crate) struct Ranks {
    pub meetings: Meetings,
    pub file: Arc<SharedFile>,
    pub replica: Replica,
    pub deferred: Deferred,
    /// The first independent write that has failed since the last flush.
    pub failure: Mutex<Option<String>>,
    core: Weak<Core>,
    /// Space for elements that was in use before, and so may not hold zeros yet.
    reused: Mutex<Vec<Range<u64>>>,
    has_reused: AtomicBool,
    /// How many pieces of work have been dealt out, and whether the present call has dealt any.
    dealt: AtomicUsize,
    has_dealt: AtomicBool,
    is_in_step: AtomicBool,
}

impl Ranks {
    pub fn new(core: &Arc<Core>, meetings: Meetings, file: Arc<SharedFile>, replica: Replica) -> Self {
        Self {
            meetings,
            file,
            replica,
            deferred: Deferred::default(),
            failure: Mutex::default(),
            core: Arc::downgrade(core),
            reused: Mutex::default(),
            has_reused: false.into(),
            dealt: 0.into(),
            has_dealt: false.into(),
            is_in_step: false.into(),
        }
    }

    /// Takes in that a range of the file, which held something else, is now for elements.
    pub fn reuse(&self, range: Range<u64>) -> Result<()> {
        self.replica.forget(&range);
        if self.meetings.size == 1 {
            return self.file.clear(range);
        }
        let mut reused = self.reused.lock();
        self.has_reused.store(true, Relaxed);
        match reused.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => reused.push(range),
        }
        Ok(())
    }

    /// Says that the reused space is about to be overwritten whole, and that no rank still uses what it held.
    pub fn skip_clearing(&self) {
        self.reused.lock().clear();
    }

    /// Clears the reused space, once no rank can still be using what it held.
    pub fn clear_reused(&self) -> Result<()> {
        self.has_reused.store(false, Relaxed);
        let reused = std::mem::take(&mut *self.reused.lock());
        if reused.is_empty() {
            return Ok(());
        }
        self.meetings.meet(Ok(()))?;
        let own = reused.into_iter().skip(self.meetings.rank).step_by(self.meetings.size);
        self.meetings.meet(own.into_iter().try_for_each(|range| self.file.clear(range)))
    }

    /// Says whether a write that every rank could make falls to this one.
    pub fn deal(&self) -> Result<bool> {
        self.clear_reused()?;
        self.has_dealt.store(true, Relaxed);
        Ok(self.dealt.fetch_add(1, Relaxed) % self.meetings.size == self.meetings.rank)
    }

    /// Ends work that all ranks have done alike. If it has touched elements, none goes on before all are done.
    #[inline]
    pub fn conclude<T>(&self, outcome: Result<T>) -> Result<T> {
        if !self.has_reused.load(Relaxed) && !self.has_dealt.load(Relaxed) {
            return outcome;
        }
        let outcome = outcome.and_then(|value| self.clear_reused().map(|()| value));
        if self.has_dealt.swap(false, Relaxed) { self.meetings.meet(outcome) } else { outcome }
    }

    /// Whether the ranks are in a call that they entered together, and that all of them carry out alike.
    #[inline]
    pub fn is_in_step(&self) -> bool {
        self.is_in_step.load(Relaxed)
    }

    /// Runs a change that reads or moves elements, between the writes that come before it and those that follow.
    pub fn in_step<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_in_step() {
            return change();
        }
        self.catch_up(Ok(()))?;
        self.is_in_step.store(true, Relaxed);
        let outcome = change();
        self.is_in_step.store(false, Relaxed);
        self.catch_up(outcome)
    }

    /// Meets, and then merges the writes that any rank has put off.
    pub fn catch_up<T>(&self, outcome: Result<T>) -> Result<T> {
        let (value, [has_deferred]) = self.meetings.meet_with(outcome, [(!self.deferred.is_empty()).into()])?;
        if has_deferred > 0 { self.merge_deferred().map(|()| value) } else { Ok(value) }
    }

    pub fn merge_deferred(&self) -> Result<()> {
        let core = self.core.upgrade().expect("the file is open");
        dataset::merge_deferred(&core, self).map_err(|error| core.poison(error))
    }
}

impl Core {
    /// What this rank keeps about the file, if ranks share it.
    #[inline]
    pub(crate) fn ranks(&self) -> Option<&Ranks> {
        self.storage.ranks.get()
    }

    /// The same, if they may change it.
    #[inline]
    pub(crate) fn writing_ranks(&self) -> Option<&Ranks> {
        self.ranks().filter(|_| self.is_writable())
    }

    /// What this rank has sent and written since the ranks opened the file, if they share it.
    pub fn traffic(&self) -> Option<Traffic> {
        self.ranks().map(|ranks| ranks.meetings.counters.read())
    }

    /// Whether independent transfers are atomic, if ranks share the file.
    pub fn is_atomic(&self) -> Option<bool> {
        self.ranks().map(|ranks| ranks.file.is_atomic())
    }

    /// Chooses whether each transfer is atomic among the ranks, which must all call this.
    pub fn set_atomic(&self, is_atomic: bool) -> Result<()> {
        let ranks = self.ranks().ok_or_else(|| Error::invalid("only a file that ranks share has an atomic mode"));
        let outcome = ranks.and_then(|Ranks { meetings, file, .. }| {
            meetings.begin("setting the atomic mode", b"", &is_atomic)?;
            meetings.meet(file.set_atomic(&self.folder().join(self.name().file_name().unwrap_or_default()), is_atomic))
        });
        outcome.map_err(|error| error.in_file(self.name()))
    }
}

impl File {
    /// Like [`File::change`], for a change that moves elements and is made of several operations.
    pub(crate) fn change_in_step(&self, what: &'static str, change: impl FnOnce() -> Result<()>) -> Result<()> {
        self.change(|| match self.ranks() {
            Some(ranks) => ranks.meetings.begin(what, b"", &()).and_then(|_| ranks.in_step(change)),
            None => change(),
        })
    }
}
