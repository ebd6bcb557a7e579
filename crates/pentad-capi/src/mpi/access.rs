//! Which ranks open a file.

use std::sync::Arc;

use pentad_mpi::ffi::{self, MPI_Comm, MPI_Info};

use super::{communicator, failure};
use crate::driver::{Choice, choose};
use crate::plist::file_access::FileAccess;
use crate::plist::file_hints::FileHints;
use crate::plist::{LinkSettings, edit, read};
use crate::prelude::*;

/// Has all ranks of a communicator open files together, with hints for MPI-IO. All of them must call this.
#[api(H5E_PLIST, H5E_CANTSET, "can't set the MPI-IO driver")]
pub fn H5Pset_fapl_mpio(list: hid_t, comm: MPI_Comm, info: MPI_Info) -> Result<()> {
    H5Pset_mpi_params(list, comm, info).and_then(|()| choose(list, Choice::Mpi))
}

/// Gives copies of the MPI-IO driver's communicator and hints, which the caller must free.
#[api]
pub fn H5Pget_fapl_mpio(list: hid_t, comm: Out<MPI_Comm>, info: Out<MPI_Info>) -> Result<()> {
    ensure!(read::<FileAccess>(list)?.driver == Choice::Mpi, "VFL driver is not MPI-I/O");
    H5Pget_mpi_params(list, comm, info)
}

/// Sets the communicator and the hints, without choosing a driver.
#[api]
pub fn H5Pset_mpi_params(list: hid_t, comm: MPI_Comm, info: MPI_Info) -> Result<()> {
    let mpi = Arc::new(communicator(comm, info)?);
    edit(list, |it: &mut FileAccess| it.mpi = Some(mpi))
}

/// Gives copies of the communicator and the hints, which the caller must free, or null handles.
#[api]
pub fn H5Pget_mpi_params(list: hid_t, comm: Out<MPI_Comm>, info: Out<MPI_Info>) -> Result<()> {
    let mpi = read::<FileAccess>(list)?.mpi.clone();
    // SAFETY: these are constants.
    let (no_comm, no_info) = unsafe { (ffi::RSMPI_COMM_NULL, ffi::RSMPI_INFO_NULL) };
    if !comm.is_null() {
        comm.set(mpi.as_ref().map_or(Ok(no_comm), |mpi| mpi.to_raw()).map_err(failure)?);
    }
    if !info.is_null() {
        info.set(mpi.as_ref().map_or(Ok(no_info), |mpi| mpi.hints().to_raw()).map_err(failure)?);
    }
    Ok(())
}

/// Promises that all ranks read the same metadata. Pentad broadcasts the start of a file, and never needs the promise.
#[api(hint)]
pub fn H5Pset_all_coll_metadata_ops(list: hid_t, is_collective: bool) -> Result<()> {
    edit(list, |it: &mut FileHints| it.reads_collectively = is_collective)
        .or_else(|_| edit(list, |it: &mut LinkSettings| it.reads_collectively = is_collective))
}

/// Tells whether all ranks have promised to read the same metadata.
#[api(hint)]
pub fn H5Pget_all_coll_metadata_ops(list: hid_t, is_collective: Out<bool>) -> Result<()> {
    let of_file = read::<FileHints>(list).map(|it| it.reads_collectively);
    of_file.or_else(|_| read::<LinkSettings>(list).map(|it| it.reads_collectively)).map(|it| is_collective.set(it))
}

/// Asks for metadata to be written in one collective call. In Pentad the first rank always writes it, at a flush.
#[api(hint)]
pub fn H5Pset_coll_metadata_write(list: hid_t, is_collective: bool) -> Result<()> {
    edit(list, |it: &mut FileHints| it.writes_collectively = is_collective)
}

/// Tells whether metadata was asked to be written in one collective call.
#[api(hint)]
pub fn H5Pget_coll_metadata_write(list: hid_t, is_collective: Out<bool>) -> Result<()> {
    read::<FileHints>(list).map(|it| is_collective.set(it.writes_collectively))
}
