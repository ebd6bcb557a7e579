//! Windows, and targets such as wasm whose standard library has no positional calls.

use std::fs::File;
use std::io::{self, IoSlice};
use std::time::SystemTime;

use super::ForkHandlers;
use crate::{Identity, Lock};

/// Positional reads and writes, by the names that they have on Unix. They may move the file's cursor.
pub trait FileExt {
    /// Reads some bytes, and says how many.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// Writes some bytes, and says how many.
    fn write_at(&self, data: &[u8], offset: u64) -> io::Result<usize>;

    /// Fills `buffer`.
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        io::Read::read_exact(&mut Cursor { file: self, offset }, buffer)
    }

    /// Writes all of `data`.
    fn write_all_at(&self, data: &[u8], offset: u64) -> io::Result<()> {
        io::Write::write_all(&mut Cursor { file: self, offset }, data)
    }
}

struct Cursor<'a, F: ?Sized> {
    file: &'a F,
    offset: u64,
}

impl<F: FileExt + ?Sized> io::Read for Cursor<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.offset).inspect(|&count| self.offset += count as u64)
    }
}

impl<F: FileExt + ?Sized> io::Write for Cursor<'_, F> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.file.write_at(data, self.offset).inspect(|&count| self.offset += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(windows)]
impl FileExt for File {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::windows::fs::FileExt::seek_read(self, buffer, offset)
    }

    fn write_at(&self, data: &[u8], offset: u64) -> io::Result<usize> {
        std::os::windows::fs::FileExt::seek_write(self, data, offset)
    }
}

#[cfg(not(windows))]
impl FileExt for File {
    fn read_at(&self, _: &mut [u8], _offset: u64) -> io::Result<usize> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn write_at(&self, _: &[u8], _offset: u64) -> io::Result<usize> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(windows)]
pub fn identity(file: &File) -> Option<Identity> {
    winapi_util::file::information(file).ok().map(|status| Identity(status.volume_serial_number(), status.file_index()))
}

#[cfg(not(windows))]
pub fn identity(_: &File) -> Option<Identity> {
    None
}

/// Makes a folder, unless it exists. It inherits who may enter it.
pub fn create_private_folder(path: &std::path::Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn write_gathered(file: &File, slices: &[IoSlice], offset: u64) -> io::Result<usize> {
    file.write_at(&slices[0], offset)
}

pub fn lock_byte(_: &File, _offset: u64, _: Option<Lock>) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn is_range_locked(_: &File) -> bool {
    false
}

/// Does nothing, since nothing forks here.
pub fn on_fork(_: ForkHandlers) {}

/// The seconds since 1970.
pub fn seconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs())
}

/// The bytes of memory of the machine, which are not known here.
pub fn memory() -> Option<u64> {
    None
}
