//! MPI-IO as a program uses it without HDF5: one file that all ranks open together.

use std::ffi::{CString, c_int};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use pentad_mpi::{Mpi, check, ffi};

pub struct File(ffi::MPI_File);

impl File {
    pub fn open(ranks: &Mpi, path: &Path, create: bool) -> Result<Self> {
        let mode = if create { ffi::MPI_MODE_RDWR | ffi::MPI_MODE_CREATE } else { ffi::MPI_MODE_RDONLY };
        let (name, mut info) = (CString::new(path.as_os_str().as_bytes())?, ranks.hints().to_raw()?);
        // SAFETY: the handles are valid, and `info` is ours to free.
        unsafe {
            let mut file = ffi::RSMPI_FILE_NULL;
            let opened = ffi::MPI_File_open(ranks.as_raw(), name.as_ptr(), mode as c_int, info, &mut file);
            if info != ffi::RSMPI_INFO_NULL {
                ffi::MPI_Info_free(&mut info);
            }
            Ok(check(opened).map(|()| Self(file))?)
        }
    }

    /// Moves `bytes` to or from `offset`, on this rank alone.
    pub fn transfer(&self, offset: u64, bytes: &mut [u8], is_write: bool) -> Result<()> {
        let (at, start, len) = (offset.try_into()?, bytes.as_mut_ptr().cast(), bytes.len().try_into()?);
        // SAFETY: the file is open, and the buffer has `len` bytes.
        Ok(check(unsafe {
            match is_write {
                true => ffi::MPI_File_write_at(self.0, at, start, len, ffi::RSMPI_UINT8_T, ffi::RSMPI_STATUS_IGNORE),
                false => ffi::MPI_File_read_at(self.0, at, start, len, ffi::RSMPI_UINT8_T, ffi::RSMPI_STATUS_IGNORE),
            }
        })?)
    }

    /// Moves `bytes` to or from `ranges`, which are equally long and have as many bytes, together with the other ranks.
    pub fn transfer_all(&self, ranges: &[Range<u64>], bytes: &mut [u8], is_write: bool) -> Result<()> {
        let starts: Vec<_> = ranges.iter().map(|range| range.start as ffi::MPI_Aint).collect();
        let (count, each) = (ranges.len().try_into()?, (bytes.len() / ranges.len()).try_into()?);
        let (start, len) = (bytes.as_mut_ptr().cast(), bytes.len().try_into()?);
        // SAFETY: the file is open, the buffer has `len` bytes, and the type is freed once the view holds it.
        unsafe {
            let (mut view, byte) = (ffi::RSMPI_DATATYPE_NULL, ffi::RSMPI_UINT8_T);
            check(ffi::MPI_Type_create_hindexed_block(count, each, starts.as_ptr(), byte, &mut view))?;
            check(ffi::MPI_Type_commit(&mut view))?;
            check(ffi::MPI_File_set_view(self.0, 0, byte, view, c"native".as_ptr(), ffi::RSMPI_INFO_NULL))?;
            check(ffi::MPI_Type_free(&mut view))?;
            Ok(check(match is_write {
                true => ffi::MPI_File_write_at_all(self.0, 0, start, len, byte, ffi::RSMPI_STATUS_IGNORE),
                false => ffi::MPI_File_read_at_all(self.0, 0, start, len, byte, ffi::RSMPI_STATUS_IGNORE),
            })?)
        }
    }

    pub fn close(mut self) -> Result<()> {
        // SAFETY: the file is open.
        Ok(check(unsafe { ffi::MPI_File_close(&mut self.0) })?)
    }
}
