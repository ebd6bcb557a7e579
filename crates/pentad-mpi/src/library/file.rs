//! MPI-IO as a driver.
//!
//! Each rank opens the file by itself. The engine aggregates on its own, and so no call here waits for another rank.

use std::ffi::{CString, c_int};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use mpi::ffi::{self, MPI_File, MPI_Offset};
use parking_lot::Mutex;
use pentad_engine::driver::{Disk, Driver, Lock, Locked, Mode, Traits};

use super::messages::PIECE;
use super::{Hints, check, check_running, output};

/// The prefixes by which MPI-IO lets a name choose its file system.
const FILE_SYSTEMS: [&str; 10] =
    ["daos:", "gpfs:", "ime:", "lustre:", "nfs:", "panfs:", "pvfs2:", "quobyte:", "ufs:", "xfs:"];

pub fn names_a_file_system(name: &Path) -> bool {
    FILE_SYSTEMS.iter().any(|prefix| name.as_os_str().as_bytes().to_ascii_lowercase().starts_with(prefix.as_bytes()))
}

pub struct File {
    raw: Mutex<MPI_File>,
    name: PathBuf,
    /// What holds the lock on the file.
    holder: Mutex<Option<Disk>>,
}

// SAFETY: the lock keeps calls apart, and the traits ask that only the program's own threads make them.
unsafe impl Send for File {}
// SAFETY: as above.
unsafe impl Sync for File {}

impl File {
    pub fn open(name: &Path, mode: Mode, hints: &Hints) -> io::Result<Self> {
        let flags = match mode {
            Mode::Read => ffi::MPI_MODE_RDONLY,
            Mode::ReadWrite => ffi::MPI_MODE_RDWR,
            Mode::Create => ffi::MPI_MODE_RDWR | ffi::MPI_MODE_CREATE,
            Mode::CreateNew => ffi::MPI_MODE_RDWR | ffi::MPI_MODE_CREATE | ffi::MPI_MODE_EXCL,
        };
        let (text, mut info) = (CString::new(name.as_os_str().as_bytes())?, hints.to_raw()?);
        // SAFETY: MPI is running, since it has made `info`, which is ours to free.
        let raw = unsafe {
            let raw = output(|new| ffi::MPI_File_open(ffi::RSMPI_COMM_SELF, text.as_ptr(), flags as c_int, info, new));
            if info != ffi::RSMPI_INFO_NULL {
                ffi::MPI_Info_free(&mut info);
            }
            raw?
        };
        Ok(Self { raw: raw.into(), name: name.to_owned(), holder: Mutex::default() })
    }

    fn with<T>(&self, call: impl FnOnce(MPI_File) -> io::Result<T>) -> io::Result<T> {
        let raw = self.raw.lock();
        check_running().and_then(|()| call(*raw))
    }

    /// Repeats `call`, which moves some bytes from a position on, until `len` are moved.
    fn transfer(
        &self,
        len: usize,
        short: io::ErrorKind,
        call: impl Fn(MPI_File, usize, c_int, *mut ffi::MPI_Status) -> c_int,
    ) -> io::Result<()> {
        let mut done = 0;
        while done < len {
            // SAFETY: a status is plain numbers, which the call fills.
            let moved = self.with(|raw| unsafe {
                let mut status = std::mem::zeroed();
                check(call(raw, done, (len - done).min(PIECE) as c_int, &mut status))?;
                output(|count| ffi::MPI_Get_count(&status, ffi::RSMPI_UINT8_T, count))
            })?;
            done += usize::try_from(moved).ok().filter(|&moved| moved > 0).ok_or(short)?;
        }
        Ok(())
    }
}

impl Driver for File {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let start = buffer.as_mut_ptr();
        // SAFETY: `len` bytes from `done` on lie in the buffer.
        self.transfer(buffer.len(), io::ErrorKind::UnexpectedEof, |raw, done, len, status| unsafe {
            let at = (offset + done as u64) as MPI_Offset;
            ffi::MPI_File_read_at(raw, at, start.add(done).cast(), len, ffi::RSMPI_UINT8_T, status)
        })
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        // SAFETY: `len` bytes from `done` on lie in the data.
        self.transfer(data.len(), io::ErrorKind::WriteZero, |raw, done, len, status| unsafe {
            let at = (offset + done as u64) as MPI_Offset;
            ffi::MPI_File_write_at(raw, at, data[done..].as_ptr().cast(), len, ffi::RSMPI_UINT8_T, status)
        })
    }

    fn len(&self) -> io::Result<u64> {
        // SAFETY: the file is open.
        self.with(|raw| unsafe { output(|len| ffi::MPI_File_get_size(raw, len)) }).map(|len| len as u64)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        // SAFETY: the file is open.
        self.with(|raw| check(unsafe { ffi::MPI_File_set_size(raw, len as MPI_Offset) }))
    }

    fn sync(&self) -> io::Result<()> {
        // SAFETY: the file is open.
        self.with(|raw| check(unsafe { ffi::MPI_File_sync(raw) }))
    }

    /// Goes without a lock where the system cannot open the name, or where one would block MPI-IO's own, as on NFS.
    fn lock(&self, lock: Lock) -> io::Result<Locked> {
        let open = || Disk::open(&self.name, if lock == Lock::Shared { Mode::Read } else { Mode::ReadWrite });
        let (Ok(holder), Ok(other)) = (open(), open()) else { return Ok(Locked::Needless) };
        match holder.lock(lock)? {
            Locked::Held if other.is_range_locked() => Ok(Locked::Needless),
            outcome => {
                *self.holder.lock() = Some(holder);
                Ok(outcome)
            }
        }
    }

    fn unlock(&self) -> io::Result<()> {
        self.holder.lock().take().map_or(Ok(()), |holder| holder.unlock())
    }

    fn traits(&self) -> Traits {
        Traits { shared: true, calling_thread_only: true, ..Traits::default() }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: MPI is running, and the file is open. What had to reach the file has been synced.
        _ = check_running().map(|()| unsafe { ffi::MPI_File_close(self.raw.get_mut()) });
    }
}
