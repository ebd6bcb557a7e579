//! Transactions, snapshots, live readers and recovery.

use std::path::Path;
use std::time::Duration;

use pentad_engine as engine;

use crate::{Dataset, File, FileBuilder, Recovered, Result};

impl File {
    /// Flushes, then runs `changes` as one commit. If it returns an error or panics, they are all undone.
    ///
    /// The transaction holds what this thread changes, and what any thread changes through the file that `changes`
    /// is given or a handle opened from it. Other changes wait for it to end, so `changes` must not wait for them.
    /// Reads see its changes at once, unless they go through a [`snapshot`](Self::snapshot).
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let file = pentad::File::create(folder.path().join("runs.h5"))?;
    /// let outcome = file.transaction(|file| {
    ///     file.create_group("run")?;
    ///     file.unlink("missing")
    /// });
    /// assert!(outcome.is_err() && file.member_names()?.is_empty());
    /// # Ok::<(), pentad::Error>(())
    /// ```
    pub fn transaction<T>(&self, changes: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        let transaction = self.begin()?;
        let value = changes(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    /// Flushes, and begins a [`transaction`](Self::transaction) that the caller ends.
    pub fn begin(&self) -> Result<Transaction> {
        let inner = self.engine().begin()?;
        Ok(Transaction { file: Self::from_engine(inner.file())?, inner })
    }

    /// A read-only view of the last flush, which stays the same while this file is written. It keeps the file open.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let file = pentad::File::create(folder.path().join("runs.h5"))?;
    /// file.create_group("first")?;
    /// file.flush()?;
    /// let before = file.snapshot()?;
    /// file.unlink("first")?;
    /// file.flush()?;
    /// assert_eq!(before.member_names()?, ["first"]);
    /// # Ok::<(), pentad::Error>(())
    /// ```
    pub fn snapshot(&self) -> Result<File> {
        Self::from_engine(&self.engine().snapshot()?)
    }

    /// Flushes, and lets readers in other processes open the file with [`FileBuilder::swmr`].
    ///
    /// The file needs a lower version bound of 1.10. From here on, commits are not atomic and space is not reused.
    pub fn start_swmr(&self) -> Result<()> {
        self.engine().start_swmr()
    }

    /// Makes a dead writer's file plain HDF5 again, for libhdf5. Pentad opens its own crashed files without this.
    pub fn recover(path: impl AsRef<Path>) -> Result<Recovered> {
        Self::with_options().recover(path, false)
    }
}

impl Dataset {
    /// In a file that is read with [`FileBuilder::swmr`], shows the shape and the elements that were flushed since.
    pub fn refresh(&self) -> Result<()> {
        self.inner.refresh()
    }
}

impl FileBuilder {
    /// How long after the open, or the last sync point, a flush makes another. The default is five seconds.
    pub fn sync_interval(mut self, interval: Duration) -> Self {
        self.access.store.sync_interval = interval;
        self
    }

    /// The most bytes of uncommitted writes that wait in memory. The default is 64 MiB.
    pub fn staging_size(mut self, size: usize) -> Self {
        self.access.store.staging_size = size;
        self
    }

    /// Whether to follow libhdf5's protocol for a single writer and multiple readers.
    ///
    /// A reader then sees what was flushed each time it refreshes a dataset. A writer calls [`File::start_swmr`].
    pub fn swmr(mut self, swmr: bool) -> Self {
        self.access.store.swmr = swmr;
        self
    }

    /// As [`File::recover`]. With `force`, it goes ahead although no lock proves that the writer is dead.
    pub fn recover(&self, path: impl AsRef<Path>, force: bool) -> Result<Recovered> {
        let mut access = self.access.clone();
        access.store.force = force;
        engine::recover(path, &access)
    }
}

/// An open transaction, which acts as its [`File`]. Dropping it rolls it back.
#[must_use = "dropping a transaction rolls it back"]
pub struct Transaction {
    file: File,
    inner: engine::Transaction,
}

impl Transaction {
    /// Commits every change at once. If that fails, they are rolled back.
    pub fn commit(self) -> Result<()> {
        self.inner.commit()
    }

    /// Undoes every change. Handles of the objects that it created, and of the attributes that it opened, then give errors.
    pub fn rollback(self) -> Result<()> {
        self.inner.rollback()
    }
}

impl std::ops::Deref for Transaction {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}
