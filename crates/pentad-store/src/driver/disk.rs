use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, IoSlice, Seek, SeekFrom},
    ops::Range,
    path::{self, Path, PathBuf},
};

use parking_lot::Mutex;

use super::{Driver, Identity, Lock, Locked, Traits, write_zeros};
use crate::system::{self, FileExt};
use crate::{Piece, adjacent};

/// From this size on, it pays to tell the file system of a whole range at once.
const LARGE: u64 = 512 << 10;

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
    /// Whether a missing file is made.
    pub fn creates(self) -> bool {
        matches!(self, Self::Create | Self::CreateNew)
    }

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
    /// The path of a new file, until its name has been synced.
    unsynced_name: Mutex<Option<PathBuf>>,
}

impl Disk {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>, mode: Mode) -> io::Result<Self> {
        let file = mode.options().open(&path)?;
        let name = mode.creates().then(|| path::absolute(path)).transpose()?;
        Ok(Self { file, unsynced_name: Mutex::new(name) })
    }

    /// The open file.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Waits for a lock on the byte at `offset`, or gives it up.
    pub fn lock_byte(&self, offset: u64, lock: Option<Lock>) -> io::Result<()> {
        system::lock_byte(&self.file, offset, lock)
    }

    /// Whether a lock on the first byte would have to wait. On NFS, another opening's lock on the file has that effect.
    pub fn is_range_locked(&self) -> bool {
        system::is_range_locked(&self.file)
    }

    /// Writes pieces that follow each other without a gap.
    fn write_run(&self, run: &[Piece]) -> io::Result<()> {
        let (mut offset, len) = (run[0].0, run.iter().map(|piece| piece.1.len() as u64).sum());
        if len >= LARGE {
            system::reserve(&self.file, offset, len);
        }
        if let [(offset, data)] = run {
            return self.file.write_all_at(data, *offset);
        }
        let mut slices: Vec<_> =
            run.iter().filter(|piece| !piece.1.is_empty()).map(|piece| IoSlice::new(piece.1)).collect();
        let mut rest = &mut slices[..];
        while !rest.is_empty() {
            match system::write_gathered(&self.file, rest, offset) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => {
                    IoSlice::advance_slices(&mut rest, written);
                    offset += written as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl Driver for Disk {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(buffer, offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => super::shrunk(),
            _ => error,
        })
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.write_run(&[(offset, data)])
    }

    fn write_batch(&self, ranges: &[(u64, &[u8])]) -> io::Result<()> {
        ranges.chunk_by(adjacent).try_for_each(|run| self.write_run(run))
    }

    fn clear(&self, range: Range<u64>) -> io::Result<()> {
        let len = range.end - range.start;
        if len >= LARGE && system::punch_hole(&self.file, range.start, len) {
            return Ok(());
        }
        write_zeros(range, |offset, zeros| self.write(offset, zeros))
    }

    fn len(&self) -> io::Result<u64> {
        (&self.file).seek(SeekFrom::End(0))
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.file.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync_data()?;
        if let Some(folder) = self.unsynced_name.lock().take().as_deref().and_then(Path::parent) {
            // A folder that we may write to need not be one that we may open, and not every file system syncs one.
            _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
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
        system::identity(&self.file)
    }

    fn system_file(&self) -> Option<&File> {
        Some(&self.file)
    }

    fn incarnation(&self) -> Option<u64> {
        system::incarnation(&self.file)
    }

    fn traits(&self) -> Traits {
        Traits { journal: true, ..Traits::default() }
    }
}
