//! Whether ranks read and write together.

use pentad_engine::{Dataset, LayoutSpec};

use crate::plist::transfer::Collective;
use crate::plist::{self, Transfer};
use crate::prelude::*;

fn edit(list: hid_t, change: impl FnOnce(&mut Collective)) -> Result<()> {
    plist::edit(list, |it: &mut Transfer| change(&mut it.collective))
}

fn read(list: hid_t) -> Result<Collective> {
    Ok(plist::transfer(list)?.collective)
}

/// Runs a transfer as `list` asks, whose `settings` are given, and records in it how that went.
#[inline]
pub fn share(
    dataset: &Dataset,
    (list, settings): (hid_t, &Transfer),
    is_write: bool,
    transfer: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let (mut done, is_chunked) = (settings.collective, dataset.chunk_dims().is_some());
    match done.mode {
        H5FD_MPIO_INDEPENDENT => transfer(),
        _ if is_write => dataset.write_collectively(transfer),
        _ => dataset.read_collectively(transfer),
    }?;
    if list == H5P_DEFAULT || list == plist::default_transfer() {
        return Ok(());
    }
    let is_contiguous =
        || dataset.creation().is_ok_and(|it| it.layout == LayoutSpec::Contiguous && it.external.is_empty());
    (done.actual_mode, done.cause) = match done.mode {
        H5FD_MPIO_INDEPENDENT => (H5D_MPIO_NO_COLLECTIVE, H5D_MPIO_SET_INDEPENDENT),
        _ if is_chunked => (H5D_MPIO_CHUNK_COLLECTIVE, H5D_MPIO_COLLECTIVE),
        _ if dataset.offset().is_some() || is_contiguous() => (H5D_MPIO_CONTIGUOUS_COLLECTIVE, H5D_MPIO_COLLECTIVE),
        _ => (H5D_MPIO_NO_COLLECTIVE, H5D_MPIO_NOT_CONTIGUOUS_OR_CHUNKED_DATASET),
    };
    if done == settings.collective { Ok(()) } else { edit(list, |it| *it = done) }
}

/// Chooses whether all ranks make a transfer together.
#[api]
pub fn H5Pset_dxpl_mpio(list: hid_t, mode: H5FD_mpio_xfer_t) -> Result<()> {
    ensure!(matches!(mode, H5FD_MPIO_INDEPENDENT | H5FD_MPIO_COLLECTIVE), "incorrect xfer_mode");
    edit(list, |it| it.mode = mode)
}

/// Tells whether all ranks make a transfer together.
#[api]
pub fn H5Pget_dxpl_mpio(list: hid_t, mode: Out<H5FD_mpio_xfer_t>) -> Result<()> {
    read(list).map(|it| mode.set(it.mode))
}

/// Asks for independent calls to MPI-IO beneath a collective transfer, which is what Pentad always makes.
#[api(hint)]
pub fn H5Pset_dxpl_mpio_collective_opt(list: hid_t, mode: H5FD_mpio_collective_opt_t) -> Result<()> {
    edit(list, |it| it.independently = mode)
}

/// Chooses between one collective call for all chunks and one for each. Pentad takes all chunks together.
#[api(hint)]
pub fn H5Pset_dxpl_mpio_chunk_opt(list: hid_t, mode: H5FD_mpio_chunk_opt_t) -> Result<()> {
    edit(list, |it| it.chunk_mode = mode)
}

/// Sets from how many chunks for each rank on they are taken together.
#[api(hint)]
pub fn H5Pset_dxpl_mpio_chunk_opt_num(list: hid_t, chunks: c_uint) -> Result<()> {
    edit(list, |it| it.chunk_count = chunks)
}

/// Sets what share of the ranks must touch a chunk for it to be moved collectively.
#[api(hint)]
pub fn H5Pset_dxpl_mpio_chunk_opt_ratio(list: hid_t, percent: c_uint) -> Result<()> {
    edit(list, |it| it.chunk_percent = percent)
}

/// Tells whether the last transfer with this list took chunks together.
#[api]
pub fn H5Pget_mpio_actual_chunk_opt_mode(list: hid_t, mode: Out<H5D_mpio_actual_chunk_opt_mode_t>) -> Result<()> {
    let is_linked = read(list)?.actual_mode == H5D_MPIO_CHUNK_COLLECTIVE;
    mode.set(if is_linked { H5D_MPIO_LINK_CHUNK } else { H5D_MPIO_NO_CHUNK_OPTIMIZATION });
    Ok(())
}

/// Tells how the last transfer with this list was made.
#[api]
pub fn H5Pget_mpio_actual_io_mode(list: hid_t, mode: Out<H5D_mpio_actual_io_mode_t>) -> Result<()> {
    read(list).map(|it| mode.set(it.actual_mode))
}

/// Tells why the last transfer with this list was not collective. The cause is the same on all ranks.
#[api]
pub fn H5Pget_mpio_no_collective_cause(list: hid_t, local: Out<u32>, global: Out<u32>) -> Result<()> {
    read(list).map(|it| [local, global].into_iter().for_each(|cause| cause.set(it.cause as u32)))
}
