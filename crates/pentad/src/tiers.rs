//! Numbered transactions, read contexts and the burst buffer.
//!
//! ```
//! use pentad::tiers::{Container, Request};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("run.h5");
//! let container = Container::create(&path)?;
//! let first = container.acquire(Request::Last)?;
//! let (second, third) = (container.start(&first, 2)?, container.start(&first, 3)?);
//! third.create_group("later")?;
//! third.finish()?;
//! second.new_dataset_builder().with_data(&[1, 2, 3]).create("counts")?;
//! second.finish()?;
//!
//! let version = container.acquire(Request::Exact(2))?;
//! assert_eq!(version.member_names()?, ["counts"]);
//! version.persist()?;
//! container.close()?;
//! assert_eq!(pentad::File::open(&path)?.member_names()?, ["counts", "later"]);
//! # Ok::<(), pentad::Error>(())
//! ```

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pentad_engine::{self as engine, IfExists};
pub use pentad_engine::{BurstBuffer, Pending, Replica, Request};
pub use pentad_store::buffer::Folder;

use crate::{Dataset, File, FileBuilder, Group, Result, Selection};

impl FileBuilder {
    /// Has commits land in a burst buffer inside `folder`. The default is the one that `PENTAD_BURST_BUFFER` names.
    ///
    /// The flushes of an ordinary file then drain behind it, and a [`Container`] that is opened to read can follow.
    pub fn burst_buffer(self, folder: impl Into<PathBuf>) -> Self {
        self.buffer(BurstBuffer::In(folder.into()))
    }

    /// Chooses where commits land.
    pub fn buffer(mut self, buffer: BurstBuffer) -> Self {
        self.access.buffer = buffer;
        self
    }

    /// As [`Container::create`].
    pub fn create_container(&self, path: impl AsRef<Path>) -> Result<Container> {
        engine::Container::create(path, IfExists::Truncate, &self.creation, &self.access).map(Container)
    }

    /// As [`Container::open`].
    pub fn open_container(&self, path: impl AsRef<Path>) -> Result<Container> {
        engine::Container::open(path, &self.access).map(Container)
    }

    /// As [`Container::open_rw`].
    pub fn open_container_rw(&self, path: impl AsRef<Path>) -> Result<Container> {
        engine::Container::open(path, &self.writable()).map(Container)
    }
}

/// A file with its burst buffer. Any number of threads and processes may have it open at once.
///
/// Dropping it persists nothing: the versions stay in the buffer for the next program that opens it.
#[derive(Clone, Debug)]
pub struct Container(engine::Container);

impl Container {
    /// Creates a file at version 1, in place of any of that name.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        File::with_options().create_container(path)
    }

    /// Opens a file to read its versions. It follows whoever writes to the file through the same buffer.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        File::with_options().open_container(path)
    }

    /// Opens a file to read its versions and add more.
    pub fn open_rw(path: impl AsRef<Path>) -> Result<Self> {
        File::with_options().open_container_rw(path)
    }

    /// The folder that holds its buffer.
    pub fn buffer_folder(&self) -> &Path {
        self.0.buffer_folder()
    }

    /// The versions that can be acquired, oldest first.
    pub fn versions(&self) -> Result<Vec<u64>> {
        self.0.versions()
    }

    /// The version that the file itself holds, unless a persist is under way or has failed.
    pub fn persisted(&self) -> Result<Option<u64>> {
        self.0.persisted()
    }

    /// Pins a version, once the transactions that are due have been committed.
    pub fn acquire(&self, request: Request) -> Result<Context> {
        self.0.acquire(request).and_then(Context::new)
    }

    /// Waits for a version that is later than `version`, and pins the newest. It gives none once no writer is left,
    /// or at the `timeout`.
    pub fn acquire_after(&self, version: u64, timeout: Duration) -> Result<Option<Context>> {
        self.0.acquire_after(version, timeout)?.map(Context::new).transpose()
    }

    /// Starts transaction `number` as its only leader. It resolves names in `base`.
    pub fn start(&self, base: &Context, number: u64) -> Result<Transaction> {
        self.transaction(base, number).start(1)
    }

    /// Begins to take part in transaction `number`, with options.
    pub fn transaction<'a>(&'a self, base: &'a Context, number: u64) -> TransactionBuilder<'a> {
        TransactionBuilder { container: self, base, number, rank: None }
    }

    /// Retires `count` numbers from `first` on, so that later transactions need not wait for them.
    pub fn skip(&self, first: u64, count: u64) -> Result<()> {
        self.0.skip(first, count)
    }

    /// Discards a transaction that has not been committed, and those that depend on it.
    pub fn abort(&self, number: u64) -> Result<()> {
        self.0.abort(number)
    }

    /// Waits until transaction `number` has been committed or skipped, and says whether it has by the `timeout`.
    /// It is an error if the transaction is aborted.
    pub fn wait(&self, number: u64, timeout: Duration) -> Result<bool> {
        self.0.wait(number, timeout)
    }

    /// Frees a replica, unless it is gone.
    pub fn evict_replica(&self, replica: Replica) -> Result<()> {
        self.0.evict_replica(replica)
    }

    /// Frees all that the buffer holds and the file has too.
    pub fn evict_persisted(&self) -> Result<()> {
        self.0.evict_persisted()
    }

    /// Persists the newest version, and leaves the buffer. All that came from the container stops working.
    pub fn close(self) -> Result<()> {
        self.0.close(true)
    }
}

/// A pinned version, which acts as a read-only [`File`]. It lasts until all that was opened through it is dropped.
#[derive(Clone, Debug)]
pub struct Context {
    file: File,
    inner: engine::Context,
}

impl Context {
    fn new(inner: engine::Context) -> Result<Self> {
        Ok(Self { file: File::from_engine(&inner.file()?)?, inner })
    }

    /// The version's number.
    pub fn version(&self) -> u64 {
        self.inner.version()
    }

    /// What `dataset`, which comes from any version or transaction of the container, is in this version.
    pub fn reach(&self, dataset: &Dataset) -> Result<Dataset> {
        self.inner.reach(&dataset.inner, None)?.into_dataset(dataset.inner.access()).map(Dataset::new)
    }

    /// The version with what `replica` holds read from there. One that is gone, or of another version, is ignored.
    pub fn through(&self, replica: Replica) -> Result<File> {
        File::from_engine(&self.inner.file_through(replica)?)
    }

    /// Moves the version into the file, in one durable commit, unless the file has a later one.
    /// Older versions that nobody has pinned are dropped.
    pub fn persist(&self) -> Result<()> {
        self.inner.persist()
    }

    /// Begins to [`persist`](Self::persist) in the background.
    pub fn persist_async(&self) -> Result<Pending<()>> {
        let context = self.inner.clone();
        Pending::spawn(move || context.persist())
    }

    /// Keeps the version in the file under `name`, for [`File::open_version`]. That persists the newest version too.
    pub fn keep_as(&self, name: &str) -> Result<()> {
        self.inner.name(name)
    }

    /// Frees what the buffer holds of the dataset's elements in this version. They are then read from the file, so
    /// it is an error if they have not been persisted.
    pub fn evict(&self, dataset: &Dataset) -> Result<()> {
        self.inner.evict(&dataset.inner)
    }

    /// Copies into the buffer the stored bytes that hold the selected elements; `..` selects all.
    /// The replica lasts until it is evicted, or the version is dropped.
    pub fn prefetch(&self, dataset: &Dataset, selection: impl Into<Selection>) -> Result<Replica> {
        self.prefetcher(dataset, selection.into())?()
    }

    /// Begins to [`prefetch`](Self::prefetch) in the background.
    pub fn prefetch_async(&self, dataset: &Dataset, selection: impl Into<Selection>) -> Result<Pending<Replica>> {
        Pending::spawn(self.prefetcher(dataset, selection.into())?)
    }

    fn prefetcher(&self, dataset: &Dataset, selection: Selection) -> Result<impl FnOnce() -> Result<Replica> + use<>> {
        let (context, dataset) = (self.inner.clone(), self.reach(dataset)?.inner);
        let elements = selection.resolve(&dataset.dims()).map_err(|error| dataset.blame(error))?.elements;
        Ok(move || context.prefetch(&dataset, &elements))
    }

    /// Lets the version go at once. What was opened through it works only while the buffer keeps it all the same.
    pub fn release(self) -> Result<()> {
        self.inner.release()
    }
}

impl Deref for Context {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

/// How to take part in a numbered transaction.
#[must_use]
pub struct TransactionBuilder<'a> {
    container: &'a Container,
    base: &'a Context,
    number: u64,
    rank: Option<u64>,
}

impl TransactionBuilder<'_> {
    /// Where parts overlap, that of the higher rank wins. The default is the rank in the communicator, or 0.
    pub fn rank(self, rank: u64) -> Self {
        Self { rank: Some(rank), ..self }
    }

    /// Starts it as one of so many `leaders`. It is finished once they all have finished.
    pub fn start(self, leaders: u32) -> Result<Transaction> {
        let transaction = self.join()?;
        transaction.inner.start(leaders).map(|()| transaction)
    }

    /// Takes part without leading. Each change counts if it returns before the last leader finishes.
    pub fn join(self) -> Result<Transaction> {
        let inner = self.container.0.participate(&self.base.inner, self.number, self.rank)?;
        Ok(Transaction { file: File::from_engine(&inner.file()?)?, inner })
    }
}

/// A part in a numbered transaction, which acts as a [`File`]. Dropping it aborts the transaction.
///
/// It shows its base version and its own changes, but elements that it has written are read through a later context.
/// The datasets that it creates have checksums, unless their builder says otherwise.
#[derive(Debug)]
#[must_use = "dropping a transaction aborts it"]
pub struct Transaction {
    file: File,
    inner: engine::Participant,
}

impl Transaction {
    /// Its number.
    pub fn number(&self) -> u64 {
        self.inner.number()
    }

    /// Has it aborted if the `lower` transaction is.
    pub fn depend_on(&self, lower: u64) -> Result<()> {
        self.inner.depend_on(lower)
    }

    /// Has it aborted if any other transaction commits between its base and itself.
    pub fn require_unchanged_base(&self) -> Result<()> {
        self.inner.require_unchanged_base()
    }

    /// A handle through which this transaction changes `dataset`. That may come from any version of the container,
    /// or from any part of a transaction that is not later than this one.
    pub fn reach(&self, dataset: &Dataset) -> Result<Dataset> {
        self.inner.reach(&dataset.inner)?.into_dataset(dataset.inner.access()).map(Dataset::new)
    }

    /// The same for a group.
    pub fn reach_group(&self, group: &Group) -> Result<Group> {
        Ok(Group { inner: self.inner.reach(&group.inner)?.into_group()? })
    }

    /// Ends this part. Once its leaders have, the transaction is committed as soon as every lower number is over.
    /// It is an error if the transaction has been aborted by the time that this returns.
    pub fn finish(self) -> Result<()> {
        self.inner.finish()
    }

    /// Begins to [`finish`](Self::finish) in the background.
    pub fn finish_async(self) -> Result<Pending<()>> {
        Pending::spawn(move || self.finish())
    }

    /// Discards the transaction, and those that depend on it.
    pub fn abort(self) -> Result<()> {
        self.inner.abort()
    }
}

impl Deref for Transaction {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}
