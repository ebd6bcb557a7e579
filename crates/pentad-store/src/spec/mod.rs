//! The value that chooses a driver, and its settings.

mod multi;
pub(crate) mod names;
mod remote;

use std::fmt::{self, Debug};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::multi::{KINDS, MemberSpec, MultiSpec};
pub use self::remote::{Credentials, RemoteSpec};
use crate::driver::{Direct, Loaded};
use crate::{Disk, Driver, Family, Memory, Mode, Multi};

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

impl CoreSpec {
    fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        let is_stored = self.backing_store && mode != Mode::Read;
        Ok(match &self.image {
            _ if mode.creates() && !is_stored => Box::new(Memory::new()),
            Some(image) if !is_stored => Box::new(Memory::from(image.clone())),
            Some(image) if !mode.creates() => {
                // The image must not take the place of a file that exists.
                let loaded = Loaded::new(Disk::open(name, Mode::CreateNew)?, true);
                loaded.write(0, image).and_then(|()| loaded.flush())?;
                Box::new(loaded)
            }
            _ => {
                Box::new(Loaded::new(Disk::open(name, if is_stored { mode } else { Mode::Read })?, self.backing_store))
            }
        })
    }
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
            Self::Core(spec) => spec.open(name, mode)?,
            Self::Direct(spec) => Box::new(Direct::open(name, mode, *spec)?),
            Self::Family(spec) => Box::new(Family::open(name, mode, spec)?),
            Self::Multi(spec) => Box::new(Multi::open(name, mode, spec)?),
            Self::Remote(spec) => spec.open(name, mode)?,
            Self::Custom(custom) => custom.open(name, mode)?,
        })
    }

    /// The name that libhdf5's tools know it by.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Sec2 => "sec2",
            Self::Stdio => "stdio",
            Self::Core(_) => "core",
            Self::Direct(_) => "direct",
            Self::Family(_) => "family",
            Self::Multi(spec) if spec.homes == MultiSpec::split("", "").homes => "split",
            Self::Multi(_) => "multi",
            Self::Remote(_) => "ros3",
            Self::Custom(_) => "custom",
        }
    }

    /// Whether names are paths on this machine.
    pub(crate) fn is_local(&self) -> bool {
        !matches!(self, Self::Remote(_) | Self::Custom(_))
    }

    /// The files on this machine that hold the one called `name`, as far as they exist.
    pub fn members(&self, name: &Path) -> Vec<PathBuf> {
        match self {
            Self::Family(spec) => {
                let Some(pattern) = names::Numbered::parse(name) else { return Vec::new() };
                let members = (0..).map(|index| spec.member.members(&pattern.with(index)));
                members.take_while(|files| !files.is_empty()).flatten().collect()
            }
            Self::Multi(spec) => {
                let used = spec.members.iter().enumerate().filter(|(index, _)| spec.homes.contains(index));
                used.flat_map(|(_, member)| member.driver.members(&names::substitute(&member.name, name))).collect()
            }
            _ => (self.is_local() && name.exists()).then(|| name.to_owned()).into_iter().collect(),
        }
    }

    /// Deletes the file called `name`, with all its members.
    pub fn remove(&self, name: &Path) -> io::Result<()> {
        let is_there = |outcome: io::Result<()>| match outcome {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            outcome => outcome.map(|()| true),
        };
        match self {
            Self::Core(CoreSpec { backing_store: false, .. }) => Ok(()),
            Self::Sec2 | Self::Stdio | Self::Core(_) | Self::Direct(_) => std::fs::remove_file(name),
            Self::Family(spec) => {
                let pattern = names::Numbered::require(name)?;
                spec.member.remove(&pattern.with(0))?;
                let mut next = 1;
                while pattern.with(next).exists() && is_there(spec.member.remove(&pattern.with(next)))? {
                    next += 1;
                }
                Ok(())
            }
            Self::Multi(spec) => {
                let members = spec.homes.iter().filter_map(|&home| spec.members.get(home));
                let mut outcomes = members.map(|member| member.driver.remove(&names::substitute(&member.name, name)));
                outcomes.next().transpose()?;
                outcomes.try_for_each(|outcome| is_there(outcome).map(drop))
            }
            Self::Remote(_) | Self::Custom(_) => {
                Err(io::Error::new(io::ErrorKind::Unsupported, "this driver cannot delete files"))
            }
        }
    }
}
