//! The prototype's calls that name ranks.

use pentad_mpi::ffi::{MPI_Comm, MPI_Info};

use crate::event_set::{self, EventSet};
use crate::mpi;
use crate::prelude::*;

/// Checks that the ranks can talk. No service needs starting, since they meet in the burst buffer.
#[api]
pub fn EFF_init(comm: MPI_Comm, info: MPI_Info) -> Result<()> {
    mpi::communicator(comm, info).map(drop)
}

/// Waits for the work on all event stacks.
#[api]
pub fn EFF_finalize() -> Result<()> {
    id::all(H5I_EVENTSET).into_iter().try_for_each(|stack| event_set::view(stack, |set: &EventSet| set.queued.wait()))
}

/// Has all ranks of a communicator create or open a file together. Nothing else on it is collective.
#[api(H5E_PLIST, H5E_CANTSET, "can't set the ranks")]
pub fn H5Pset_fapl_iod(list: hid_t, comm: MPI_Comm, info: MPI_Info) -> Result<()> {
    mpi::H5Pset_fapl_mpio(list, comm, info)
}
