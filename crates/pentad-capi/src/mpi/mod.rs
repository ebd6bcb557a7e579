//! What only the parallel library has. The serial headers leave out every folder and file named `mpi`.

mod access;
pub mod transfer;

use std::sync::Arc;

pub use access::H5Pset_fapl_mpio;
use pentad_mpi::ffi::{MPI_Comm, MPI_Info};
use pentad_mpi::{Communicator, Mpi};

use crate::driver::{Choice, Registered};
use crate::file;
use crate::plist::file_access::FileAccess;
use crate::prelude::*;

id::predefined! {
    fn drivers() -> Registered;
    H5FD_MPIO as H5FD_MPIO_id_g = Registered::BuiltIn("mpio", H5_VFD_MPIO);
}

/// Our own copy of a program's communicator and hints. All its ranks must call this.
pub fn communicator(communicator: MPI_Comm, info: MPI_Info) -> Result<Mpi> {
    static CLOSING: std::sync::Once = std::sync::Once::new();
    // SAFETY: the program vouches for its handles.
    let mpi = unsafe { Mpi::from_raw(communicator, info) }.map_err(failure)?;
    // Files that are left open must close while the ranks can still talk.
    CLOSING.call_once(|| drop(pentad_mpi::at_finalize(crate::library::close_all)));
    Ok(mpi)
}

pub fn failure(error: std::io::Error) -> Error {
    Error::new(&H5E_INTERNAL, &H5E_MPI, error.to_string())
}

impl FileAccess {
    /// The ranks that open a file with this list, if it chooses MPI-IO. By default that is this one alone.
    pub fn ranks(&self) -> Result<Option<Arc<Mpi>>> {
        // SAFETY: these are constants.
        let alone = || unsafe { communicator(pentad_mpi::ffi::RSMPI_COMM_SELF, pentad_mpi::ffi::RSMPI_INFO_NULL) };
        (self.driver == Choice::Mpi).then(|| self.mpi.clone().map_or_else(|| alone().map(Arc::new), Ok)).transpose()
    }
}

/// Runs `action` on the first rank, after all have called this. It fails on all or on none.
pub fn on_first_rank(mpi: &Mpi, action: impl FnOnce() -> Result<()>) -> Result<()> {
    mpi.max(&mut [0]).map_err(failure)?;
    let outcome = if mpi.rank() == 0 { action() } else { Ok(()) };
    let mut why =
        outcome.as_ref().err().map(|error| format!("rank 0 failed: {error}")).unwrap_or_default().into_bytes();
    mpi.broadcast(0, &mut why).map_err(failure)?;
    outcome?;
    if why.is_empty() { Ok(()) } else { Err(failure(std::io::Error::other(String::from_utf8_lossy(&why)))) }
}

/// Chooses whether each rank's transfers are atomic among the ranks.
#[api(H5E_FILE, H5E_CANTSET, "unable to set MPI atomicity")]
pub fn H5Fset_mpi_atomicity(file: hid_t, is_atomic: bool) -> Result<()> {
    Ok(file::get(file)?.file.set_atomic(is_atomic)?)
}

/// Tells whether each rank's transfers are atomic among the ranks.
#[api(H5E_FILE, H5E_CANTGET, "unable to get MPI atomicity")]
pub fn H5Fget_mpi_atomicity(file: hid_t, is_atomic: Out<bool>) -> Result<()> {
    is_atomic.put(file::get(file)?.file.is_atomic().ok_or_else(|| Error::bad_value("the file does not use MPI-IO"))?)
}
