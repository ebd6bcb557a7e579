//! Where the ranks wait for each other.
//!
//! Every wait begins with the same small reduction, whatever call a rank is in. So ranks that are in different calls
//! still meet, and learn that they differ. Other messages follow only a meeting at which all was well.

use std::hash::{BuildHasher, Hash};
use std::io;
use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::quality::FixedState;
use parking_lot::Mutex;

use super::Communicator;
use super::traffic::Counters;
use crate::{Error, ErrorKind, Result};

/// The most values that a meeting compares for its caller.
const VALUES: usize = 5;

/// The failures of the system that programs tell apart, and so must be the same on all ranks.
const KINDS: [io::ErrorKind; 5] = [
    io::ErrorKind::Other,
    io::ErrorKind::NotFound,
    io::ErrorKind::AlreadyExists,
    io::ErrorKind::PermissionDenied,
    io::ErrorKind::StorageFull,
];

pub(crate) struct Meetings {
    communicator: Arc<dyn Communicator>,
    pub rank: usize,
    pub size: usize,
    pub counters: Arc<Counters>,
    log: Mutex<Log>,
}

/// The collective calls since the last meeting, and the one that it was in.
#[derive(Default)]
struct Log {
    calls: Vec<Call>,
    names: Vec<u8>,
    /// Counts the calls, the allocations and the meetings.
    events: u64,
    /// Whether all ranks know that the present call has failed, so that none will meet in it again.
    has_failed: bool,
    /// Why the ranks cannot meet any more.
    end: Option<String>,
}

struct Call {
    /// Of its arguments, and of the space that it allocated.
    digest: u64,
    what: &'static str,
    /// Where its name starts in [`Log::names`].
    name: usize,
}

#[inline]
fn digest(value: &impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl Log {
    fn describe(&self, index: usize) -> String {
        let Some(call) = self.calls.get(index) else { return "making no call".into() };
        match &self.names[call.name..self.calls.get(index + 1).map_or(self.names.len(), |next| next.name)] {
            [] => call.what.into(),
            name => format!("{} {:?}", call.what, name.as_bstr()),
        }
    }

    fn check(&self) -> Result<()> {
        self.end.clone().map_or(Ok(()), |why| Err(ErrorKind::Ranks(why).into()))
    }
}

impl Meetings {
    pub fn new(communicator: Arc<dyn Communicator>) -> Self {
        let (rank, size) = (communicator.rank(), communicator.size());
        Self { communicator, rank, size, counters: Arc::default(), log: Mutex::default() }
    }

    /// Records a call that all ranks must make with equal `arguments`. The result is for [`retract`](Self::retract).
    #[inline]
    pub fn begin(&self, what: &'static str, name: &[u8], arguments: &impl Hash) -> Result<u64> {
        let mut log = self.log.lock();
        log.check()?;
        let call = Call { digest: digest(&(what, name, arguments)), what, name: log.names.len() };
        log.calls.push(call);
        log.names.extend_from_slice(name);
        (log.events, log.has_failed) = (log.events + 1, false);
        Ok(log.events)
    }

    /// Forgets a call that has failed, if it had no effect.
    pub fn retract(&self, begun: u64) {
        let mut log = self.log.lock();
        if log.events == begun
            && let Some(call) = log.calls.pop()
        {
            log.names.truncate(call.name);
        }
    }

    /// Records an allocation, which every rank must make too.
    #[inline]
    pub fn note_allocation(&self, start: u64, end: u64) {
        let mut log = self.log.lock();
        log.events += 1;
        log.calls.last_mut().into_iter().for_each(|call| call.digest = digest(&(call.digest, start, end)));
    }

    /// Rules out any further meeting.
    pub fn end(&self, why: &str) {
        self.log.lock().end.get_or_insert_with(|| why.into());
    }

    /// Waits for all ranks. It fails on all if any has failed, or if their calls differ.
    pub fn meet<T>(&self, outcome: Result<T>) -> Result<T> {
        self.meet_with(outcome, []).map(|(value, [])| value)
    }

    /// The same, and gives the greatest of each of the ranks' `values`.
    pub fn meet_with<T, const N: usize>(&self, outcome: Result<T>, values: [u64; N]) -> Result<(T, [u64; N])> {
        let mut log = self.log.lock();
        let outcome = match outcome {
            Err(error) if log.has_failed || log.end.is_some() => return Err(error),
            outcome => log.check().map(|()| outcome)?,
        };
        let own = log.calls.iter().fold(0, |all, call| digest(&(all, call.digest)));
        let mut all = [0; 3 + VALUES];
        all[..3].copy_from_slice(&[own, !own, if outcome.is_err() { (self.size - self.rank) as u64 } else { 0 }]);
        all[3..][..N].copy_from_slice(&values);
        (log.events, log.has_failed) = (log.events + 1, true);
        self.max(&mut all).inspect_err(|error| log.end = Some(error.to_string()))?;
        if all[0] != !all[1] {
            log.end = Some(self.find_difference(&log)?);
        }
        // The call goes on, so the next meeting must still be able to name it.
        if let Some(call) = log.calls.pop() {
            log.names.drain(..call.name);
            log.calls.clear();
            log.calls.push(Call { name: 0, ..call });
        }
        let value = if all[2] == 0 { outcome? } else { self.share_failure(self.size - all[2] as usize, outcome)? };
        log.check()?;
        log.has_failed = false;
        Ok((value, std::array::from_fn(|index| all[3 + index])))
    }

    /// Names the first call in which the ranks differ.
    fn find_difference(&self, log: &Log) -> Result<String> {
        let own: Vec<u64> = log.calls.iter().map(|call| call.digest).collect();
        let first: Vec<u64> = bytemuck::pod_collect_to_vec(&self.broadcast(0, bytemuck::pod_collect_to_vec(&own))?);
        let differs = (0..own.len().max(first.len())).find(|&index| own.get(index) != first.get(index));
        let mut earliest = [!differs.map_or(u64::MAX, |index| index as u64)];
        self.max(&mut earliest)?;
        let index = !earliest[0] as usize;
        let mut lowest = [if differs == Some(index) { (self.size - self.rank) as u64 } else { 0 }];
        self.max(&mut lowest)?;
        let other = (self.size - lowest[0] as usize) % self.size;
        let call_of = |rank| self.broadcast(rank, log.describe(index).into());
        let (first, theirs) = (call_of(0)?, call_of(other)?);
        let (first, theirs) = (first.as_bstr(), theirs.as_bstr());
        Ok(if first == theirs {
            format!("the ranks' collective calls differ: ranks 0 and {other} were {first}, but not in the same way")
        } else {
            format!("the ranks' collective calls differ: rank 0 was {first}, while rank {other} was {theirs}")
        })
    }

    /// Tells all why `rank` has failed. A rank that has failed too keeps its own error.
    fn share_failure<T>(&self, rank: usize, outcome: Result<T>) -> Result<T> {
        let report = |error: &Error| {
            let kind = match error.kind() {
                ErrorKind::Io(cause) => KINDS.iter().position(|&kind| kind == cause.kind()).unwrap_or(0),
                _ => KINDS.len(),
            };
            [&[kind as u8], error.kind().to_string().as_bytes()].concat()
        };
        let report = self.broadcast(rank, outcome.as_ref().err().map(report).unwrap_or_default())?;
        let why = format!("rank {rank} failed: {}", report[1..].as_bstr());
        outcome.and(Err(match KINDS.get(usize::from(report[0])) {
            Some(&kind) => io::Error::new(kind, why).into(),
            None => ErrorKind::Ranks(why).into(),
        }))
    }

    fn max(&self, values: &mut [u64]) -> Result<()> {
        self.counters.note_collective(0, size_of_val(values), size_of_val(values));
        Ok(self.communicator.max(values)?)
    }

    /// Gives the `bytes` of the rank `root`.
    pub fn broadcast(&self, root: usize, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        self.communicator.broadcast(root, &mut bytes)?;
        let (sent, received) = if root == self.rank { (bytes.len(), 0) } else { (0, bytes.len()) };
        self.counters.note_collective(0, sent, received);
        Ok(bytes)
    }

    /// Gives every rank's `numbers`.
    pub fn gather(&self, numbers: &[u64]) -> Result<Vec<Vec<u64>>> {
        let (all, own) = (self.communicator.gather(bytemuck::cast_slice(numbers))?, size_of_val(numbers));
        self.counters.note_collective(0, own, all.iter().map(Vec::len).sum::<usize>() - own);
        Ok(all.iter().map(|bytes| bytemuck::pod_collect_to_vec(bytes)).collect())
    }

    /// Sends each rank its entry of `outgoing`, which is left empty. No rank returns before all have called.
    pub fn exchange(&self, outgoing: &mut [Vec<u8>], incoming: &mut [Vec<u8>]) -> Result<()> {
        let own = std::mem::take(&mut outgoing[self.rank]);
        self.communicator.exchange(outgoing, incoming)?;
        let bytes = |all: &[Vec<u8>]| all.iter().map(Vec::len).sum();
        let messages = outgoing.iter().filter(|bytes| !bytes.is_empty()).count();
        self.counters.note_collective(messages, bytes(outgoing), bytes(incoming));
        outgoing[self.rank] = std::mem::replace(&mut incoming[self.rank], own);
        outgoing.iter_mut().for_each(Vec::clear);
        Ok(())
    }
}
