//! Open files.

mod builder;
mod commits;
mod storage;
mod versions;

use std::ops::Deref;
use std::path::Path;

use pentad_engine as engine;

pub use self::builder::FileBuilder;
pub use self::commits::Transaction;
use crate::{Bounds, Group, Result};

/// An open HDF5 file, which acts as its root [`Group`].
///
/// Changes reach the file all at once, at [`flush`](Self::flush) and at [`close`](Self::close). Whenever the program
/// dies, the file holds the state of one of those. Dropping the last handle to the file or to anything in it closes it.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("log.h5");
/// let file = pentad::File::create(&path)?;
/// let log = file.new_dataset::<f64>().shape((0.., 3)).create("log")?;
/// for step in 0..10 {
///     log.append(&[f64::from(step), 0.5, 0.25])?;
///     file.flush()?;
/// }
/// assert_eq!(log.shape(), [10, 3]);
/// # Ok::<(), pentad::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct File {
    root: Group,
}

impl File {
    /// Opens a file to read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_options().open(path)
    }

    /// Opens a file to read and change.
    pub fn open_rw(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_options().open_rw(path)
    }

    /// Creates a file, in place of any of that name.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_options().create(path)
    }

    /// Creates a file, unless one of that name exists.
    pub fn create_excl(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_options().create_excl(path)
    }

    /// Opens a file to read and change, and creates it if it is missing.
    pub fn append(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_options().append(path)
    }

    /// Begins to open or create a file with options.
    pub fn with_options() -> FileBuilder {
        FileBuilder::default()
    }

    pub(crate) fn from_engine(file: &engine::File) -> Result<Self> {
        Ok(Self { root: Group { inner: file.root()? } })
    }

    pub(crate) fn engine(&self) -> &engine::File {
        self.root.inner.file()
    }

    /// The name that it was opened by.
    pub fn filename(&self) -> &Path {
        self.engine().name()
    }

    /// Whether it cannot be changed.
    pub fn is_read_only(&self) -> bool {
        !self.engine().is_writable()
    }

    /// Its size in bytes, without data that still waits in a cache.
    pub fn size(&self) -> u64 {
        self.engine().size()
    }

    /// The size of the block at its start that HDF5 leaves to the user.
    pub fn userblock(&self) -> u64 {
        self.engine().user_block()
    }

    /// The releases of libhdf5 whose structures are written.
    pub fn libver_bounds(&self) -> Bounds {
        self.engine().bounds()
    }

    /// Verifies every structure, checksum and chunk, and looks for overlapping and leaked space.
    pub fn check(&self) -> Result<crate::check::Report> {
        self.engine().check()
    }

    /// Commits every completed change, all or nothing.
    pub fn flush(&self) -> Result<()> {
        self.engine().flush()
    }

    /// Commits, and waits until the device holds the result, so that it outlives a power cut.
    pub fn sync(&self) -> Result<()> {
        self.engine().sync()
    }

    /// Commits, and closes the file unless other handles remain. Dropping does the same, but hides errors.
    pub fn close(self) -> Result<()> {
        let file = self.engine().clone();
        drop(self);
        file.close()
    }
}

impl Deref for File {
    type Target = Group;

    fn deref(&self) -> &Group {
        &self.root
    }
}

impl std::fmt::Debug for File {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.engine().fmt(out)
    }
}
