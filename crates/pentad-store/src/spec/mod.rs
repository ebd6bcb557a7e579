//! The value that chooses a driver, and its settings.

mod multi;
pub(crate) mod names;
mod remote;

use std::fmt::{self, Debug};
use std::io;
use std::path::Path;
use std::sync::Arc;

pub use self::multi::{KINDS, MemberSpec, MultiSpec};
pub use self::remote::{Credentials, RemoteSpec};
use crate::{Disk, Driver, Mode};

/// Where a file's bytes live. Each variant exchanges files with libhdf5's driver of that name.
#[derive(Clone, Debug, Default)]
pub enum DriverSpec {
    /// One ordinary file.
    #[default]
    Sec2,
    /// One ordinary file. Small transfers are buffered under every driver, so it works as `Sec2` does.
    Stdio,
    /// The whole file in memory.
    Core(CoreSpec),
    /// One ordinary file, read and written around the system's cache.
    Direct(DirectSpec),
    /// Numbered files of equal size. The name holds a `%d`, or the like of `%05d`.
    Family(Box<FamilySpec>),
    /// A file for each kind of data, or with [`MultiSpec::split`] one for metadata and one for elements.
    Multi(Box<MultiSpec>),
    /// An `http://`, `https://` or `s3://` URL, for reading: libhdf5's `ros3`.
    Remote(RemoteSpec),
    /// A driver of the user's own.
    Custom(Arc<dyn OpenDriver>),
}

/// Opens a driver of the user's own on a named file.
pub trait OpenDriver: std::any::Any + Debug + Send + Sync {
    /// Opens `name`. It must not truncate: the store does that once it holds the lock.
    fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>>;
}

/// The settings of [`DriverSpec::Core`].
#[derive(Clone, Default)]
pub struct CoreSpec {
    /// Whether each flush writes the changes to the named file. Otherwise that is only read, if it is touched at all.
    pub backing_store: bool,
    /// What an opened file holds, in place of the named one's content. It is copied when it is first changed.
    pub image: Option<Arc<Vec<u8>>>,
}

impl Debug for CoreSpec {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let image_size = self.image.as_ref().map(|image| image.len());
        out.debug_struct("CoreSpec")
            .field("backing_store", &self.backing_store)
            .field("image_size", &image_size)
            .finish()
    }
}

/// The settings of [`DriverSpec::Direct`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DirectSpec {
    /// What the device needs addresses in memory to be multiples of: a power of two.
    pub memory_alignment: usize,
    /// What it needs offsets and lengths to be multiples of: a power of two.
    pub block_size: usize,
    /// The most bytes that are copied at once for a transfer that is not aligned.
    pub buffer_size: usize,
}

impl Default for DirectSpec {
    fn default() -> Self {
        Self { memory_alignment: 4096, block_size: 4096, buffer_size: 16 << 20 }
    }
}

/// The settings of [`DriverSpec::Family`].
#[derive(Clone, Debug, Default)]
pub struct FamilySpec {
    /// The size of a new family's members: 100 MiB by default. One that exists keeps its own.
    pub member_size: Option<u64>,
    /// The members' driver.
    pub member: DriverSpec,
}

impl DriverSpec {
    /// The driver that libhdf5 and its tools call `name`, with its default settings.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "sec2" => Self::Sec2,
            "stdio" => Self::Stdio,
            "core" => Self::Core(CoreSpec { backing_store: true, image: None }),
            "direct" => Self::Direct(DirectSpec::default()),
            "family" => Self::Family(Box::default()),
            "multi" => Self::Multi(Box::default()),
            "split" => Self::Multi(Box::new(MultiSpec::split("-m.h5", "-r.h5"))),
            "ros3" => Self::Remote(RemoteSpec::default()),
            _ => return None,
        })
    }

    /// The driver that `name` suggests: it may be a URL, a family's pattern, or the stem of a split or multi file.
    pub fn detect(name: &Path) -> Self {
        if RemoteSpec::is_url(name) {
            return Self::Remote(RemoteSpec::default());
        }
        if name.is_file() {
            return Self::Sec2;
        }
        let layouts = [MultiSpec::split("-m.h5", "-r.h5"), MultiSpec::split(".meta", ".raw"), MultiSpec::default()];
        match layouts.into_iter().find(|layout| names::substitute(&layout.members[0].name, name).is_file()) {
            Some(layout) => Self::Multi(Box::new(layout)),
            None if names::Numbered::parse(name).is_some_and(|name| name.with(0).is_file()) => {
                Self::Family(Box::default())
            }
            None => Self::Sec2,
        }
    }

    /// Opens the driver on `name`. Nothing is truncated yet.
    pub fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        Ok(match self {
            Self::Sec2 | Self::Stdio => Box::new(Disk::open(name, mode)?),
            Self::Custom(custom) => custom.open(name, mode)?,
            _ => return Err(io::Error::new(io::ErrorKind::Unsupported, "this driver is not supported")),
        })
    }
}
