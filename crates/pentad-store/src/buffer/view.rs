//! Reading a version while others commit, persist and evict.
//!
//! Whoever moves bytes logs that before their old place changes. So a read is right if the log leads to the same
//! places after it.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smallvec::SmallVec;

use super::lasting::stamp;
use super::record::{Id, Key, Place, Record, Role, Source};
use super::segment::Fetch;
use super::state::State;
use super::{Buffer, frame};
use crate::ranges::window;
use crate::{Driver, Error, Result, Traits, extent};

/// Which version to pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// This one.
    Exact(u64),
    /// The lowest at or above this number.
    Next(u64),
    /// The highest at or below this number.
    Previous(u64),
    /// The newest.
    Last,
}

/// Keeps a version in the buffer until it is released or dropped.
pub struct Pin {
    is_released: AtomicBool,
    buffer: Arc<Buffer>,
    version: u64,
}

/// The bytes of one version, as a driver.
pub struct View {
    pin: Arc<Pin>,
    key: Key,
    end: u64,
    replica: Option<Id>,
}

/// Where some bytes of a read come from.
#[derive(PartialEq)]
pub(super) enum Step {
    Zeros,
    File,
    Segment(Fetch),
}

pub(super) type Steps = SmallVec<[(Range<u64>, Step); 2]>;

impl State {
    /// How to read `range` of a version from the stretch at `place`, whose first byte would belong at `origin`.
    pub(super) fn fetch(&self, place: Place, origin: u64, range: &Range<u64>, insists: bool) -> io::Result<Fetch> {
        let stretch = self.stretches.get(&place).ok_or_else(frame::damaged)?;
        stretch.fetch(range.start.wrapping_sub(origin)..range.end.wrapping_sub(origin), insists)
    }

    fn plan(&self, (key, replica): (Key, Option<Id>), range: Range<u64>, insists: bool) -> io::Result<Steps> {
        let map = self.layers.map(key).ok_or_else(|| io::Error::other(self.why_not(key.version)))?;
        let replica = replica.and_then(|id| self.replicas.get(&id)).filter(|it| it.0.version == key.version);
        let (mut steps, mut rest) = (Steps::new(), vec![range]);
        for map in replica.map(|(_, map)| map).into_iter().chain([&map]) {
            for (part, source) in rest.iter().flat_map(|range| map.within(range.clone())) {
                let step = match source {
                    Source::Stored(place, origin) => Step::Segment(self.fetch(place, origin, &part, insists)?),
                    Source::Zeros | Source::Free => Step::Zeros,
                };
                steps.push((part, step));
            }
            rest = rest.into_iter().flat_map(|range| map.gaps(range)).collect();
        }
        steps.extend(rest.into_iter().map(|range| (range, Step::File)));
        Ok(steps)
    }

    /// Why `version` cannot be read.
    fn why_not(&self, version: u64) -> Error {
        let why = match self.order.check_not_aborted(version) {
            Err(aborted) => return aborted,
            Ok(()) if self.order.is_skipped(version) => "its number was skipped".into(),
            Ok(()) if version >= self.order.next => format!("transaction {} has not been finished", self.order.next),
            Ok(()) => "it is not kept".into(),
        };
        Error::Buffer(format!("version {version} cannot be read: {why}"))
    }
}

impl Buffer {
    /// Pins the version that `request` names.
    pub fn pin(self: &Arc<Self>, request: Request) -> Result<Pin> {
        self.change(|log| {
            let found = match request {
                Request::Exact(version) => log.layers.between(version, version).next(),
                Request::Next(version) => log.layers.between(version, u64::MAX).next(),
                Request::Previous(version) => log.layers.between(0, version).next_back(),
                Request::Last => Some(log.layers.head()),
            };
            let version = found.map(|key| key.version).ok_or_else(|| match request {
                Request::Exact(version) => log.why_not(version),
                Request::Next(version) => Error::Buffer(format!("no version from {version} on can be read")),
                _ => Error::Buffer("no version that early is kept".into()),
            })?;
            log.append(Record::Pinned { member: self.member, version })?;
            Ok(Pin { buffer: self.clone(), version, is_released: false.into() })
        })
    }

    /// Pins a version that need not exist yet.
    pub fn pin_ahead(self: &Arc<Self>, version: u64) -> Result<Pin> {
        self.append(Record::Pinned { member: self.member, version })?;
        Ok(Pin { buffer: self.clone(), version, is_released: false.into() })
    }

    /// Reads a state, through a replica if one is given and still there. It `insists` on verifying all that it can.
    pub(super) fn read(
        &self,
        what: (Key, Option<Id>),
        offset: u64,
        buffer: &mut [u8],
        insists: bool,
    ) -> io::Result<()> {
        loop {
            if self.has_left() {
                return Err(io::Error::other(Error::Closed));
            }
            let log = self.log.lock();
            let (moves, steps) = (log.state.moves, log.state.plan(what, extent(offset, buffer), insists)?);
            drop(log);
            let outcome = self.take_steps(&steps, offset, buffer);
            // Anyone may change the file once the member that has its lock is gone.
            let is_exposed = !self.keeps_file.load(Relaxed) && steps.iter().any(|step| matches!(step.1, Step::File));
            let stamp = is_exposed.then(|| stamp(&*self.file));
            let is_same = |state: &State| state.plan(what, extent(offset, buffer), insists).is_ok_and(|it| it == steps);
            let check =
                |state: &State| (state.moves == moves || is_same(state), stamp.is_none_or(|it| state.knows(it)));
            // Nobody else moves a sole writer's bytes, but for the parent of a forked child.
            let is_alone = self.role == Role::SoleWriter && !self.is_inherited();
            match if is_alone { check(&self.log.lock().state) } else { self.look(check)? } {
                (true, true) => return outcome,
                (true, false) if stamp == Some(self::stamp(&*self.file)) && !self.look(|it| check(it).1)? => {
                    return Err(self.changed());
                }
                _ => {}
            }
        }
    }

    pub(super) fn take_steps(&self, steps: &Steps, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        steps.iter().try_for_each(|(range, step)| match (step, window(offset, buffer, range)) {
            (Step::Zeros, part) => {
                part.fill(0);
                Ok(())
            }
            (Step::File, part) => self.file.read(range.start, part),
            (Step::Segment(fetch), part) => self.shelf.read(fetch, range.start, part),
        })
    }
}

impl Pin {
    /// The version's number.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// The version's bytes, with those of `replica` in front while that lasts.
    pub fn view(self: &Arc<Self>, replica: Option<Id>) -> Result<View> {
        self.buffer.look(|state| {
            let key = state.layers.between(self.version, self.version).next_back();
            let key = key.ok_or_else(|| state.why_not(self.version))?;
            Ok(View { pin: self.clone(), key, end: state.layers.end_of(key), replica })
        })?
    }

    /// Whether it has been released.
    pub fn is_released(&self) -> bool {
        self.is_released.load(Relaxed)
    }

    /// Lets the version go. Its views work for as long as something else keeps it.
    pub fn release(&self) -> Result<()> {
        let Self { buffer, version, .. } = self;
        if self.is_released.swap(true, Relaxed) || buffer.has_left() {
            return Ok(());
        }
        buffer.change(|log| {
            let kept = log.layers.all.len();
            log.append(Record::Released { member: buffer.member, version: *version })?;
            if log.layers.all.len() < kept { buffer.sweep(log) } else { Ok(()) }
        })
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        // It ends with the member at the latest.
        _ = self.release();
    }
}

impl View {
    /// The state that it shows.
    pub fn key(&self) -> Key {
        self.key
    }

    /// Whether its pin has been released.
    pub fn is_released(&self) -> bool {
        self.pin.is_released()
    }

    /// The buffer that it lies in.
    pub fn buffer(&self) -> &Arc<Buffer> {
        &self.pin.buffer
    }
}

impl Driver for View {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.pin.buffer.read((self.key, self.replica), offset, buffer, false)
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.end)
    }

    fn system_file(&self) -> Option<&std::fs::File> {
        self.pin.buffer.file.system_file()
    }

    fn traits(&self) -> Traits {
        Traits::default()
    }
}
