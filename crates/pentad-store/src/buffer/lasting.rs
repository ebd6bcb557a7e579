//! The file behind a buffer, and how the buffer knows that nobody else has changed it (S6).

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use super::Buffer;
use super::record::{Record, Stamp};
use super::state::State;
use crate::{Driver, Locking, Options, Result, Store, Traits};

/// How old the log's note of a write to the file may be when the next one begins, in nanoseconds.
const NOTICE: u64 = 10_000_000;

/// How long after that note the file's time may lie, for a write that was slow to begin.
const LATENESS: u64 = 25 * NOTICE;

/// What a buffer needs to know of the file's format.
pub trait Format: Send + Sync {
    /// Finds the outline of the file in `store`, and readies that for commits if it is writable.
    fn outline(&self, store: &Store) -> io::Result<Outline>;

    /// The number of the version that the file in `driver` holds.
    fn version(&self, driver: Box<dyn Driver>) -> io::Result<u64>;
}

/// The extent of a file.
pub struct Outline {
    /// The first offset past all that is allocated.
    pub end: u64,
    /// Where the fence goes.
    pub fenced: Range<u64>,
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

pub(super) fn stamp(file: &dyn Driver) -> Option<Stamp> {
    let facts = file.system_file()?.metadata().ok()?;
    Some(Stamp { len: facts.len(), time: nanoseconds(facts.modified().ok()?) })
}

impl State {
    /// Whether a file with this stamp is as members of the buffer have left it.
    pub(super) fn knows(&self, stamp: Option<Stamp>) -> bool {
        let is_ours = |stamp: Stamp| {
            self.layers.is_in_doubt() && (self.has_writers() || stamp.time <= self.touched.saturating_add(LATENESS))
        };
        stamp == self.stamp || stamp.is_some_and(is_ours)
    }
}

/// The file, lent to a store. With a buffer, each burst of writes is announced in its log.
pub(super) struct Lent {
    file: Arc<dyn Driver>,
    buffer: Option<Arc<Buffer>>,
    announced: AtomicU64,
}

impl Lent {
    pub fn new(file: &Arc<dyn Driver>, buffer: Option<&Arc<Buffer>>) -> Box<Self> {
        Box::new(Self { file: file.clone(), buffer: buffer.cloned(), announced: 0.into() })
    }

    /// Opens a store on it, and recovers it. The buffer sees to the lock.
    pub fn open(self: Box<Self>, format: &dyn Format, options: &Options) -> Result<(Store, Outline)> {
        let store = Store::open(self, &Options { locking: Locking::Off, in_place: false, ..options.clone() })?;
        Ok(format.outline(&store).map(|outline| (store, outline))?)
    }

    fn announce(&self) -> io::Result<()> {
        let time = nanoseconds(SystemTime::now());
        let is_due = time.abs_diff(self.announced.load(Relaxed)) >= NOTICE && self.file.system_file().is_some();
        let Some(buffer) = self.buffer.as_ref().filter(|_| is_due) else { return Ok(()) };
        buffer.append(Record::Touching { time }).map_err(io::Error::other)?;
        self.announced.store(time, Relaxed);
        Ok(())
    }
}

impl Driver for Lent {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read(offset, buffer)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.write_batch(&[(offset, data)])
    }

    fn write_batch(&self, ranges: &[(u64, &[u8])]) -> io::Result<()> {
        // Each page of a long batch would move the file's time on.
        ranges.chunks(256).try_for_each(|some| self.announce().and_then(|()| self.file.write_batch(some)))
    }

    fn clear(&self, range: Range<u64>) -> io::Result<()> {
        self.announce().and_then(|()| self.file.clear(range))
    }

    fn len(&self) -> io::Result<u64> {
        self.file.len()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.announce().and_then(|()| self.file.set_len(len))
    }

    fn flush(&self) -> io::Result<()> {
        self.file.flush()
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync()
    }

    fn incarnation(&self) -> Option<u64> {
        self.file.incarnation()
    }

    fn traits(&self) -> Traits {
        self.file.traits()
    }
}
