//! A file that is open for numbered transactions and read contexts.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use pentad_store::buffer::{Buffer, Draft, Pin, Request, Role, View};
use pentad_store::{Driver, Mode};

use super::{Context, Participant, Replica, commit};
use crate::driver::DriverSpec;
use crate::file::Hdf5;
use crate::{Access, BurstBuffer, Creation, Error, ErrorKind, File, IfExists, Object, Result};

/// How long a wait for another process sleeps, at first and at most.
const NAPS: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(2));

/// A file with its burst buffer. Any number of threads and processes may have it open. Clones share it.
///
/// Dropping the last clone and all that came from it persists nothing. The versions stay in the buffer.
#[derive(Clone)]
pub struct Container(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub buffer: Arc<Buffer>,
    name: PathBuf,
    folder: PathBuf,
    access: Access,
    rank: u64,
}

impl Shared {
    /// Opens what `driver` shows of the file.
    pub fn file_on(&self, driver: impl Driver, writable: bool) -> Result<File> {
        File::open_unregistered(Box::new(driver), (&self.name, &self.folder), &self.access, writable)
    }

    /// The bytes of a pinned version, which may be that of a transaction that is due.
    pub fn view(&self, pin: &Arc<Pin>, replica: Option<Replica>) -> Result<View> {
        let view = || pin.view(replica.map(|replica| replica.0));
        view().or_else(|_| commit::commit_due(self).and_then(|()| Ok(view()?)))
    }

    /// Runs `work`, and names the file in its error.
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        work().map_err(|error| error.in_file(&self.name))
    }

    /// The version of this file that `file` shows, or that its transaction is based on.
    pub fn version_in(&self, file: &File) -> Option<u64> {
        let driver = file.driver() as &dyn Any;
        let view = driver.downcast_ref::<View>().or_else(|| driver.downcast_ref::<Draft>()?.trial_base())?;
        let (other, own) = (view.buffer(), self.buffer.file().identity());
        let is_fellow = !other.has_left() && own.is_some() && other.file().identity() == own;
        (is_fellow || Arc::ptr_eq(other, &self.buffer)).then_some(view.key().version)
    }

    /// Fails unless the address of `object` means the same object in `version`, if it means any.
    pub fn check_reachable(&self, object: &Object, version: u64) -> Result<()> {
        match self.version_in(object.file()) {
            None => Err(Error::invalid("the object belongs to another file")),
            Some(_) if object.address() == object.file().root_address() => Ok(()),
            Some(other) if other != version && other.min(version) < self.buffer.tracked_since() => Err(Error::invalid(
                "a handle does not last from one flush of an ordinary file to the next: open it by name",
            )),
            Some(_) => Ok(()),
        }
    }
}

impl Container {
    /// Creates a file at version 1. With [`Access::ranks`], every rank calls this.
    pub fn create(path: impl AsRef<Path>, if_exists: IfExists, creation: &Creation, access: &Access) -> Result<Self> {
        let path = path.as_ref();
        let mut access = access.clone();
        access.store.writable = true;
        Self::first_then_rest(path, &access, || {
            let plain = Access { ranks: None, buffer: BurstBuffer::Off, ..access.clone() };
            access.buffer.start_anew(path, || File::create(path, if_exists, creation, &plain))?.close()
        })
    }

    /// Opens a file, with the versions that its buffer holds. With [`Access::ranks`], every rank calls this.
    ///
    /// Opened for reading, it follows whoever writes to the file through the same buffer.
    pub fn open(path: impl AsRef<Path>, access: &Access) -> Result<Self> {
        Self::first_then_rest(path.as_ref(), access, || Ok(()))
    }

    fn first_then_rest(path: &Path, access: &Access, prepare: impl FnOnce() -> Result<()>) -> Result<Self> {
        let first = || check(access).and_then(|()| prepare()).and_then(|()| Self::join(path, access, 0));
        let Some(ranks) = &access.ranks else { return first().map_err(|error| error.in_file(path)) };
        let together = || {
            let ranks = ranks.duplicate()?;
            let made = (ranks.rank() == 0).then(first);
            let failure = made.as_ref().and_then(|made| made.as_ref().err());
            let mut why = failure.map(|error| error.kind().to_string().into_bytes()).unwrap_or_default();
            ranks.broadcast(0, &mut why)?;
            let joined = made.unwrap_or_else(|| match why.is_empty() {
                true => Self::join(path, access, ranks.rank() as u64),
                false => Err(ErrorKind::Ranks(format!("rank 0 failed: {}", String::from_utf8_lossy(&why))).into()),
            });
            let mut failed = [u64::from(joined.is_err())];
            ranks.max(&mut failed)?;
            joined.and_then(|joined| match failed {
                [0] => Ok(joined),
                _ => Err(ErrorKind::Ranks("another rank could not open the file or its burst buffer".into()).into()),
            })
        };
        together().map_err(|error: Error| error.in_file(path))
    }

    fn join(path: &Path, access: &Access, rank: u64) -> Result<Self> {
        let (mode, role) =
            if access.store.writable { (Mode::ReadWrite, Role::Writer) } else { (Mode::Read, Role::Reader) };
        let file = access.driver.open(path, mode)?;
        let buffer = Buffer::join((access.buffer.folder(path)?, file), Box::new(Hdf5), &access.store, role)?;
        let folder = std::path::absolute(path)?.with_file_name("");
        let access = Access { ranks: None, ..access.clone() };
        Ok(Self(Arc::new(Shared { buffer, name: path.to_owned(), folder, access, rank })))
    }

    /// The name that it was opened by.
    pub fn name(&self) -> &Path {
        &self.0.name
    }

    /// How it was opened.
    pub fn access(&self) -> &Access {
        &self.0.access
    }

    /// The folder that holds its buffer.
    pub fn buffer_folder(&self) -> &Path {
        self.0.buffer.folder().path()
    }

    /// Whether `file` shows one of its versions or transactions.
    pub fn shows(&self, file: &File) -> bool {
        self.0.version_in(file).is_some()
    }

    /// Whether `file` shows a context that has been released, or a part that has ended. It may soon be unreadable.
    pub fn has_let_go(file: &File) -> bool {
        let has_ended = file.recorder().is_some_and(|recorder| recorder.has_ended());
        has_ended || (file.driver() as &dyn Any).downcast_ref().is_some_and(View::is_released)
    }

    /// Whether a process that may make more versions has it open.
    pub fn has_writers(&self) -> Result<bool> {
        self.0.attempt(|| Ok(self.0.buffer.has_writers()?))
    }

    /// Pins a version, once the transactions that are due have been committed.
    pub fn acquire(&self, request: Request) -> Result<Context> {
        self.0.attempt(|| {
            let due = commit::commit_due(&self.0);
            // A full buffer must not stand in the way of the persist that empties it.
            let pin = self.0.buffer.pin(request).map_err(|error| due.err().unwrap_or(error.into()))?;
            Ok(Context::new(self, pin))
        })
    }

    /// Pins a version that need not have been committed yet. Whether it can be read shows when it is first used.
    pub fn context(&self, version: u64) -> Result<Context> {
        self.0.attempt(|| Ok(Context::new(self, self.0.buffer.pin_ahead(version)?)))
    }

    /// The versions that can be acquired, oldest first.
    pub fn versions(&self) -> Result<Vec<u64>> {
        self.0.attempt(|| Ok(self.0.buffer.versions()?))
    }

    /// The version that the file itself holds, unless a persist is under way or has failed.
    pub fn persisted(&self) -> Result<Option<u64>> {
        self.0.attempt(|| Ok(self.0.buffer.persisted()?))
    }

    /// A part in transaction `number`, which resolves names in `base`. Where parts overlap, that of the higher
    /// `rank` wins; the default is the process's rank.
    pub fn participate(&self, base: &Context, number: u64, rank: Option<u64>) -> Result<Participant> {
        self.0.attempt(|| Participant::new(self, base, number, rank.unwrap_or(self.0.rank)))
    }

    /// Retires `count` numbers from `first` on, so that later transactions need not wait for them.
    pub fn skip(&self, first: u64, count: u64) -> Result<()> {
        self.0.attempt(|| {
            self.0.buffer.skip(first..first.saturating_add(count))?;
            commit::commit_due(&self.0)
        })
    }

    /// Discards a transaction that has not been committed, and those that depend on it.
    pub fn abort(&self, number: u64) -> Result<()> {
        self.abort_because(number, "the program asked for that")
    }

    /// The same, with a `cause` for all who then meet the transaction.
    pub fn abort_because(&self, number: u64, cause: &str) -> Result<()> {
        self.0.attempt(|| {
            self.0.buffer.abort(number, cause)?;
            commit::commit_due(&self.0)
        })
    }

    /// Waits until transaction `number` has been committed or skipped, and says whether it has, by the `timeout`.
    /// It is an error if the transaction is aborted.
    pub fn wait(&self, number: u64, timeout: Duration) -> Result<bool> {
        let buffer = &self.0.buffer;
        self.poll(timeout, || {
            // This finds the members that have died, whose transactions nobody will finish.
            buffer.has_writers()?;
            commit::commit_due(&self.0)?;
            Ok(buffer.is_over(number)?.then_some(()))
        })
        .map(|outcome| outcome.is_some())
    }

    /// Pins the newest version once it is later than `version`. It gives none if no writer is left, or at the `timeout`.
    pub fn acquire_after(&self, version: u64, timeout: Duration) -> Result<Option<Context>> {
        let buffer = &self.0.buffer;
        let is_there = self.poll(timeout, || {
            let is_live = buffer.head()?.version > version || buffer.has_writers()?;
            let is_there = buffer.head()?.version > version;
            Ok((is_there || !is_live).then_some(is_there))
        })?;
        is_there.filter(|&is_there| is_there).map(|_| self.acquire(Request::Last)).transpose()
    }

    fn poll<T>(&self, timeout: Duration, look: impl Fn() -> Result<Option<T>>) -> Result<Option<T>> {
        let (start, mut nap) = (Instant::now(), NAPS.0);
        loop {
            let found = self.0.attempt(&look)?;
            if found.is_some() || start.elapsed() >= timeout {
                return Ok(found);
            }
            sleep(nap.min(timeout.saturating_sub(start.elapsed())));
            nap = NAPS.1.min(2 * nap);
        }
    }

    /// Frees a replica, unless it is gone.
    pub fn evict_replica(&self, replica: Replica) -> Result<()> {
        self.0.attempt(|| Ok(self.0.buffer.evict_replica(replica.0)?))
    }

    /// Frees all that the buffer holds and the file has too.
    pub fn evict_persisted(&self) -> Result<()> {
        self.0.attempt(|| Ok(self.0.buffer.evict_persisted()?))
    }

    /// Leaves the buffer, after moving the newest version into the file if it is to `persist`. The transactions in
    /// which this process has not done its part are aborted, and all that came from the container stops working.
    pub fn close(&self, persist: bool) -> Result<()> {
        let is_due = persist && self.0.access.store.writable;
        let persisted = match is_due {
            true => {
                let committed = self.0.attempt(|| commit::commit_due(&self.0));
                self.acquire(Request::Last).and_then(|newest| newest.persist()).and(committed)
            }
            false => Ok(()),
        };
        persisted.and(self.0.attempt(|| Ok(self.0.buffer.leave()?)))
    }
}

fn check(access: &Access) -> Result<()> {
    match access.driver {
        _ if access.store.swmr => Err(Error::unsupported("SWMR on a file with numbered transactions")),
        DriverSpec::Sec2 | DriverSpec::Stdio | DriverSpec::Custom(_) => Ok(()),
        _ => Err(Error::unsupported("a burst buffer with this driver")),
    }
}

/// Whether both are handles of the same opening.
impl PartialEq for Container {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Container {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_tuple("Container").field(&self.0.name).finish()
    }
}
