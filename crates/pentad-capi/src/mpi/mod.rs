//! What only the parallel library has. The serial headers leave out every folder and file named `mpi`.

use pentad_mpi::Mpi;
pub use pentad_mpi::ffi::{MPI_Comm, MPI_Info};

use crate::prelude::*;

/// Our own copy of a program's communicator and hints. All its ranks must call this.
#[allow(dead_code)]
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
