//! What an `MPI_Info` holds.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_int};
use std::io;

use mpi::ffi::{self, MPI_Info};

use super::{check, check_running, output};

/// Hints for MPI-IO, such as `striping_factor`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hints(BTreeMap<Vec<u8>, Vec<u8>>);

impl Hints {
    /// # Safety
    /// MPI must be running, and `info` valid or null.
    pub(super) unsafe fn from_raw(info: MPI_Info) -> io::Result<Self> {
        let (mut hints, room) = (Self::default(), ffi::MPI_MAX_INFO_VAL as usize);
        // SAFETY: the caller promises it, and the buffers have the sizes that MPI asks for.
        unsafe {
            let count = if info == ffi::RSMPI_INFO_NULL { 0 } else { output(|it| ffi::MPI_Info_get_nkeys(info, it))? };
            for number in 0..count {
                let (mut key, mut value) = (vec![0; ffi::MPI_MAX_INFO_KEY as usize + 1], vec![0; room + 1]);
                check(ffi::MPI_Info_get_nthkey(info, number, key.as_mut_ptr()))?;
                output(|found| ffi::MPI_Info_get(info, key.as_ptr(), room as c_int, value.as_mut_ptr(), found))?;
                let [key, value] = [key, value].map(|text| CStr::from_ptr(text.as_ptr()).to_bytes().to_vec());
                hints.0.insert(key, value);
            }
        }
        Ok(hints)
    }

    pub(super) fn set(&mut self, key: &str, value: &str) {
        self.0.insert(key.into(), value.into());
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A new `MPI_Info`, which the caller must free, or `MPI_INFO_NULL` if there are no hints.
    pub fn to_raw(&self) -> io::Result<MPI_Info> {
        check_running()?;
        let pair = |(key, value): (&Vec<u8>, &Vec<u8>)| {
            // MPI would end the process over these.
            let fits = |text: &[u8], room| (1..room).contains(&text.len());
            if !fits(key, ffi::MPI_MAX_INFO_KEY as usize) || !fits(value, ffi::MPI_MAX_INFO_VAL as usize) {
                return Err(io::Error::new(io::ErrorKind::InvalidInput, "a hint for MPI-IO is empty or too long"));
            }
            Ok((CString::new(&**key)?, CString::new(&**value)?))
        };
        let pairs = self.0.iter().map(pair).collect::<io::Result<Vec<_>>>()?;
        // SAFETY: MPI is running, and the texts end in a zero.
        unsafe {
            let info = if pairs.is_empty() { ffi::RSMPI_INFO_NULL } else { output(|new| ffi::MPI_Info_create(new))? };
            pairs.iter().try_for_each(|(key, value)| check(ffi::MPI_Info_set(info, key.as_ptr(), value.as_ptr())))?;
            Ok(info)
        }
    }
}
