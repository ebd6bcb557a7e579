use std::{
    fs::{File, OpenOptions, TryLockError},
    io,
    os::unix::fs::{FileExt, MetadataExt},
    path::Path,
};

use super::{Driver, Identity, Lock, Locked, Traits};

/// How a file is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// An existing file, for reading.
    Read,
    /// An existing file, for reading and writing.
    ReadWrite,
    /// A file that is created if it is missing. It is not truncated: the store does that once it holds the lock.
    Create,
    /// A file that must not exist yet.
    CreateNew,
}

impl Mode {
    /// The options that open a file in this mode.
    pub fn options(self) -> OpenOptions {
        let mut options = OpenOptions::new();
        options.read(true).write(self != Self::Read).create(self == Self::Create).create_new(self == Self::CreateNew);
        options
    }
}

/// An ordinary file, read and written with positional system calls: libhdf5's `sec2`.
#[derive(Debug)]
pub struct Disk {
    file: File,
}

impl Disk {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>, mode: Mode) -> io::Result<Self> {
        Ok(Self { file: mode.options().open(path)? })
    }

    /// The open file.
    pub fn file(&self) -> &File {
        &self.file
    }
}

impl Driver for Disk {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(buffer, offset)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.file.write_all_at(data, offset)
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.file.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    fn lock(&self, lock: Lock) -> io::Result<Locked> {
        let attempt = match lock {
            Lock::Shared => self.file.try_lock_shared(),
            Lock::Exclusive => self.file.try_lock(),
        };
        match attempt {
            Ok(()) => Ok(Locked::Held),
            Err(TryLockError::WouldBlock) => Ok(Locked::Busy),
            Err(TryLockError::Error(_)) => Ok(Locked::Unsupported),
        }
    }

    fn unlock(&self) -> io::Result<()> {
        self.file.unlock()
    }

    fn identity(&self) -> Option<Identity> {
        self.file.metadata().ok().map(|status| Identity(status.dev(), status.ino()))
    }

    fn traits(&self) -> Traits {
        Traits { journal: true, ..Traits::default() }
    }
}
