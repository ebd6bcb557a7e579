//! The folder that holds one file's buffer.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Damage;
use crate::{Disk, Driver, Mode, digest, system};

/// Named storage that every member of a buffer reaches, with locks that hold between them.
pub trait Folder: Debug + Send + Sync {
    /// Where it is, for messages.
    fn path(&self) -> &Path;

    /// Makes the folder, unless it exists.
    fn create(&self) -> io::Result<()>;

    /// Opens one of its files. Each opening has a lock of its own.
    fn open(&self, name: &str, mode: Mode) -> io::Result<Box<dyn Driver>>;

    /// Removes a file. Whoever has it open can still use it.
    fn remove(&self, name: &str) -> io::Result<()>;

    /// The names of its files.
    fn list(&self) -> io::Result<Vec<String>>;

    /// Removes the folder, if it is empty.
    fn delete(&self) -> io::Result<()>;
}

/// A folder of the file system.
#[derive(Clone, Debug)]
pub struct DiskFolder {
    path: PathBuf,
}

impl DiskFolder {
    /// The folder for `file`, which must exist: one inside `root`, or else one beside the file.
    pub fn of(file: &Path, root: Option<&Path>) -> io::Result<Self> {
        let file = fs::canonicalize(file)?;
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let short = &name[..name.floor_char_boundary(200)];
        let path = match root {
            None if short == name => file.with_added_extension("buffer"),
            _ => {
                let parent = root.map_or_else(|| Ok(file.with_file_name("")), std::path::absolute)?;
                parent.join(format!("{short}.{:016x}.buffer", digest(file.as_os_str().as_encoded_bytes())))
            }
        };
        Ok(Self { path })
    }
}

impl Folder for DiskFolder {
    fn path(&self) -> &Path {
        &self.path
    }

    fn create(&self) -> io::Result<()> {
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        // It may lie where everyone can look, though the file does not.
        system::create_private_folder(&self.path)
    }

    fn open(&self, name: &str, mode: Mode) -> io::Result<Box<dyn Driver>> {
        // The folder may have come with the file, from a stranger.
        let (path, kind) = (self.path.join(name), |path: &Path| path.symlink_metadata().map(|it| it.file_type()));
        if kind(&self.path)?.is_symlink() || kind(&path).is_ok_and(|kind| !kind.is_file()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("{name} is not a plain file in it")));
        }
        Ok(Box::new(Disk::open(path, mode)?))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        fs::remove_file(self.path.join(name))
    }

    fn list(&self) -> io::Result<Vec<String>> {
        fs::read_dir(&self.path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    fn delete(&self) -> io::Result<()> {
        fs::remove_dir(&self.path)
    }
}

/// Makes the folder, or says that it is the buffer that cannot be made.
pub(super) fn create(folder: &dyn Folder) -> io::Result<()> {
    folder.create().map_err(|error| {
        io::Error::new(error.kind(), format!("the burst buffer {:?} cannot be made: {error}", folder.path()))
    })
}

/// Says in `error` that it is the buffer that has failed.
pub(super) fn blame(folder: &dyn Folder, error: io::Error) -> io::Error {
    let path = folder.path();
    let why = match error.kind() {
        _ if error.get_ref().is_some_and(|cause| cause.is::<Damage>()) => return error,
        _ if is_full(&error) => {
            format!("the burst buffer {path:?} is full: persist a version and evict its data, or name a larger buffer")
        }
        io::ErrorKind::NotFound | io::ErrorKind::UnexpectedEof => {
            return io::Error::new(io::ErrorKind::InvalidData, format!("part of the burst buffer {path:?} is lost"));
        }
        _ => format!("the burst buffer {path:?}: {error}"),
    };
    io::Error::new(error.kind(), why)
}

/// Whether `error` says that storage has no room.
pub fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}
