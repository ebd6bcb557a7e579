//! The options that a file is opened or created with.

use std::path::Path;

use pentad_engine::{self as engine, Access, Alignment, Creation, IfExists, SharedIndexSpec};
use pentad_format::Widths;

use crate::driver::{DriverSpec, RemoteSpec};
use crate::group::{creation_order, group_spec};
use crate::{Bounds, ErrorKind, File, FileSpace, Locking, Release, Result};

/// The options of a file. Those that say "new" count only when it is created.
///
/// ```
/// use pentad::{File, Release};
///
/// # let folder = tempfile::tempdir()?;
/// let file = File::with_options().libver_bounds(Release::V1_10, Release::LATEST).userblock(512);
/// assert_eq!(file.create(folder.path().join("new.h5"))?.userblock(), 512);
/// # Ok::<(), pentad::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct FileBuilder {
    pub(crate) access: Access,
    pub(crate) creation: Creation,
}

impl Default for FileBuilder {
    fn default() -> Self {
        Self { access: Access::default(), creation: Creation { root: group_spec(), ..Creation::default() } }
    }
}

impl FileBuilder {
    /// Writes the structures of libhdf5 `low` where they serve, and none newer than those of `high`.
    /// The default is 1.8 to the latest.
    pub fn libver_bounds(mut self, low: Release, high: Release) -> Self {
        self.access.bounds = Bounds { low, high };
        self
    }

    /// Whether to guard against power cuts, at the cost of waiting for the device now and then.
    /// It is on unless `PENTAD_SYNC=off`.
    pub fn sync(mut self, sync: bool) -> Self {
        self.access.store.sync = sync;
        self
    }

    /// Whether elements are overwritten in place. That is quicker, but a crash may leave some old and some new.
    pub fn in_place(mut self, in_place: bool) -> Self {
        self.access.store.in_place = in_place;
        self
    }

    /// How the file is locked against other processes. The default follows `HDF5_USE_FILE_LOCKING`.
    pub fn locking(mut self, locking: Locking) -> Self {
        self.access.store.locking = locking;
        self
    }

    /// Leaves the first bytes of a new file to the user: a power of two, 512 or more.
    pub fn userblock(mut self, size: u64) -> Self {
        self.creation.user_block = size;
        self
    }

    /// The bytes that an address and a length take in a new file: 2, 4 or 8.
    pub fn sizes(mut self, address: usize, length: usize) -> Self {
        self.creation.widths = Widths { address, length };
        self
    }

    /// Whether the links and attributes of a new file's root can be listed in [`Order::Creation`](crate::Order).
    pub fn track_order(mut self, track: bool) -> Self {
        self.creation.root.link_order = creation_order(track);
        self.creation.root.object.attribute_order = creation_order(track);
        self
    }

    /// Which header messages a new file stores once, however many objects have them.
    pub fn shared_messages(mut self, indexes: &[SharedIndexSpec]) -> Self {
        self.creation.shared_indexes = indexes.to_vec();
        self
    }

    /// How a new file hands out and reuses its space; in pages, for instance.
    pub fn file_space(mut self, settings: FileSpace) -> Self {
        self.creation.file_space = settings;
        self
    }

    /// Starts whatever takes `threshold` bytes or more at a multiple of `multiple`.
    pub fn alignment(mut self, threshold: u64, multiple: u64) -> Self {
        self.access.alignment = Alignment { threshold, multiple };
        self
    }

    pub(crate) fn writable(&self) -> Access {
        let mut access = self.access.clone();
        access.store.writable = true;
        access
    }

    /// As [`File::open`].
    pub fn open(&self, path: impl AsRef<Path>) -> Result<File> {
        if matches!(self.access.driver, DriverSpec::Sec2) && RemoteSpec::is_url(path.as_ref()) {
            return self.clone().remote(RemoteSpec::default()).open(path);
        }
        File::from_engine(&engine::File::open(path, &self.access)?)
    }

    /// As [`File::open_rw`].
    pub fn open_rw(&self, path: impl AsRef<Path>) -> Result<File> {
        File::from_engine(&engine::File::open(path, &self.writable())?)
    }

    /// As [`File::create`].
    pub fn create(&self, path: impl AsRef<Path>) -> Result<File> {
        File::from_engine(&engine::File::create(path, IfExists::Truncate, &self.creation, &self.writable())?)
    }

    /// As [`File::create_excl`].
    pub fn create_excl(&self, path: impl AsRef<Path>) -> Result<File> {
        File::from_engine(&engine::File::create(path, IfExists::Fail, &self.creation, &self.writable())?)
    }

    /// As [`File::append`].
    pub fn append(&self, path: impl AsRef<Path>) -> Result<File> {
        self.open_rw(&path).or_else(|error| match error.kind() {
            _ if error.is_missing_file() => self.create_excl(path),
            ErrorKind::Empty => self.create(path),
            _ => Err(error),
        })
    }
}
