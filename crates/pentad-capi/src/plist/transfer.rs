//! How elements are read and written.

use pentad_array::Selection;
use pentad_format::Dataspace;

use super::{edit, transfer};
use crate::dataset::Transform;
use crate::dataspace;
use crate::ffi::Context;
use crate::prelude::*;

#[derive(Clone, PartialEq)]
pub struct Transfer {
    pub conversion_callback: (H5T_conv_except_func_t, Context),
    pub allocate: (H5MM_allocate_t, Context),
    pub free: (H5MM_free_t, Context),
    pub verifies: bool,
    pub transform: Option<Transform>,
    /// What `H5S_PLIST` stands for.
    pub selection: Option<Selection>,
    pub buffer_size: usize,
    pub buffers: (Context, Context),
    pub preserves: bool,
    pub split_ratios: [f64; 3],
    pub vector_size: usize,
    pub selection_mode: H5D_selection_io_mode_t,
    pub may_modify: bool,
    pub collective: Collective,
}

/// How the ranks of a parallel program share a transfer.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Collective {
    pub mode: H5FD_mpio_xfer_t,
    pub independently: H5FD_mpio_collective_opt_t,
    pub chunk_mode: H5FD_mpio_chunk_opt_t,
    pub chunk_count: c_uint,
    pub chunk_percent: c_uint,
    /// How the last one went.
    pub actual_mode: H5D_mpio_actual_io_mode_t,
    pub cause: H5D_mpio_no_collective_cause_t,
}

impl Default for Transfer {
    fn default() -> Self {
        Self {
            conversion_callback: Default::default(),
            allocate: Default::default(),
            free: Default::default(),
            verifies: true,
            transform: None,
            selection: None,
            buffer_size: 1 << 20,
            buffers: Default::default(),
            preserves: false,
            split_ratios: [0.1, 0.5, 0.9],
            vector_size: 1024,
            selection_mode: H5D_SELECTION_IO_MODE_DEFAULT,
            may_modify: false,
            collective: Collective { chunk_percent: 60, ..Collective::default() },
        }
    }
}

/// Sets a function that decides on values which do not convert exactly.
#[api]
pub fn H5Pset_type_conv_cb(list: hid_t, callback: H5T_conv_except_func_t, data: *mut c_void) -> Result<()> {
    edit(list, |it: &mut Transfer| it.conversion_callback = (callback, Context::new(data)))
}

/// Gives the function that decides on values which do not convert exactly.
#[api]
pub fn H5Pget_type_conv_cb(list: hid_t, callback: Out<H5T_conv_except_func_t>, data: Out<*mut c_void>) -> Result<()> {
    transfer(list).map(|it| callback.set_with(data, it.conversion_callback))
}

/// Sets the functions that allocate and free variable-length data.
#[api]
pub fn H5Pset_vlen_mem_manager(
    list: hid_t,
    allocate: H5MM_allocate_t,
    allocate_data: *mut c_void,
    free: H5MM_free_t,
    free_data: *mut c_void,
) -> Result<()> {
    let manager = ((allocate, Context::new(allocate_data)), (free, Context::new(free_data)));
    edit(list, |it: &mut Transfer| (it.allocate, it.free) = manager)
}

/// Gives the functions that allocate and free variable-length data.
#[api]
pub fn H5Pget_vlen_mem_manager(
    list: hid_t,
    allocate: Out<H5MM_allocate_t>,
    allocate_data: Out<*mut c_void>,
    free: Out<H5MM_free_t>,
    free_data: Out<*mut c_void>,
) -> Result<()> {
    let transfer = transfer(list)?;
    allocate.set_with(allocate_data, transfer.allocate);
    free.set_with(free_data, transfer.free);
    Ok(())
}

/// Sets whether checksums are verified in reading.
#[api]
pub fn H5Pset_edc_check(list: hid_t, check: H5Z_EDC_t) -> Result<()> {
    ensure!(check == H5Z_ENABLE_EDC || check == H5Z_DISABLE_EDC, "not a valid value");
    edit(list, |it: &mut Transfer| it.verifies = check == H5Z_ENABLE_EDC)
}

/// Tells whether checksums are verified in reading.
#[api]
pub fn H5Pget_edc_check(list: hid_t) -> Result<H5Z_EDC_t> {
    Ok(transfer(list)?.verifies.into())
}

/// Fails if it is given a function, which could let undecoded bytes pass as elements.
#[api(unsupported)]
pub fn H5Pset_filter_callback(list: hid_t, callback: H5Z_filter_func_t, _data: *mut c_void) -> Result<()> {
    transfer(list)?;
    callback.map_or(Ok(()), |_| Err(Error::unsupported("going on after a filter has failed")))
}

/// Sets an arithmetic expression that each number passes through.
#[api(H5E_PLINE, H5E_NOSPACE, "unable to create data transform info")]
pub fn H5Pset_data_transform(list: hid_t, expression: Text) -> Result<()> {
    let transform = Transform::parse(expression.bytes()?)?;
    edit(list, |it: &mut Transfer| it.transform = Some(transform))
}

/// Gives the arithmetic expression that each number passes through.
#[api]
pub fn H5Pget_data_transform(list: hid_t, expression: Out<c_char>, size: usize) -> Result<isize> {
    let transform = &transfer(list)?.transform;
    Ok(expression.text(size, transform.as_ref().ok_or_else(|| Error::bad_value("no transform has been set"))?.text()))
}

/// Changes the selection that `H5S_PLIST` stands for.
#[api]
pub fn H5Pset_dataset_io_hyperslab_selection(
    list: hid_t,
    rank: c_uint,
    operation: H5S_seloper_t,
    start: In<hsize_t>,
    stride: In<hsize_t>,
    count: In<hsize_t>,
    block: In<hsize_t>,
) -> Result<()> {
    ensure!((1..=H5S_MAX_RANK as c_uint).contains(&rank), "invalid rank value: {rank}");
    let old = transfer(list)?.selection.clone().filter(|_| operation != H5S_SELECT_SET).unwrap_or_default();
    ensure!(old.rank().is_none_or(|old| old == rank as usize), "different rank for previous and new selections");
    let everything = Dataspace::fixed(&vec![H5S_UNLIMITED - 1; rank as usize]);
    let space = id::Owned::new(dataspace::create(everything, old)?);
    dataspace::H5Sselect_hyperslab(space.get(), operation, start, stride, count, block)?;
    let selection = dataspace::get(space.get())?.selection()?.into_owned();
    edit(list, |it: &mut Transfer| it.selection = Some(selection))
}

/// Offers buffers for conversion, which Pentad does in small pieces of its own.
#[api(hint)]
pub fn H5Pset_buffer(list: hid_t, size: usize, conversion: *mut c_void, background: *mut c_void) -> Result<()> {
    ensure!(size > 0, "buffer size must not be zero");
    let buffers = (Context::new(conversion), Context::new(background));
    edit(list, |it: &mut Transfer| (it.buffer_size, it.buffers) = (size, buffers))
}

/// Gives the buffers for conversion, and returns their size.
#[api(hint)]
pub fn H5Pget_buffer(list: hid_t, conversion: Out<*mut c_void>, background: Out<*mut c_void>) -> Result<usize> {
    let transfer = transfer(list)?;
    conversion.set(transfer.buffers.0.get());
    background.set(transfer.buffers.1.get());
    Ok(transfer.buffer_size)
}

/// Asks that members which a transfer leaves out keep their values, as they always do.
#[api(hint)]
pub fn H5Pset_preserve(list: hid_t, preserve: bool) -> Result<()> {
    edit(list, |it: &mut Transfer| it.preserves = preserve)
}

/// Tells what `H5Pset_preserve` was given.
#[api(hint)]
pub fn H5Pget_preserve(list: hid_t) -> Result<c_int> {
    Ok(transfer(list)?.preserves.into())
}

/// Sets how full nodes of chunk indexes are divided.
#[api(hint)]
pub fn H5Pset_btree_ratios(list: hid_t, left: f64, middle: f64, right: f64) -> Result<()> {
    let ratios = [left, middle, right];
    ensure!(ratios.iter().all(|ratio| (0.0..=1.0).contains(ratio)), "split ratio must satisfy 0.0 <= X <= 1.0");
    edit(list, |it: &mut Transfer| it.split_ratios = ratios)
}

/// Tells how full nodes of chunk indexes are divided.
#[api(hint)]
pub fn H5Pget_btree_ratios(list: hid_t, left: Out<f64>, middle: Out<f64>, right: Out<f64>) -> Result<()> {
    [left, middle, right].into_iter().zip(transfer(list)?.split_ratios).for_each(|(out, ratio)| out.set(ratio));
    Ok(())
}

/// Sets how many runs of a selection are handled at once.
#[api(hint)]
pub fn H5Pset_hyper_vector_size(list: hid_t, size: usize) -> Result<()> {
    ensure!(size > 0, "vector size too small");
    edit(list, |it: &mut Transfer| it.vector_size = size)
}

/// Tells how many runs of a selection are handled at once.
#[api(hint)]
pub fn H5Pget_hyper_vector_size(list: hid_t, size: Out<usize>) -> Result<()> {
    transfer(list).map(|it| size.set(it.vector_size))
}

/// Sets whether drivers are handed whole selections.
#[api(hint)]
pub fn H5Pset_selection_io(list: hid_t, mode: H5D_selection_io_mode_t) -> Result<()> {
    edit(list, |it: &mut Transfer| it.selection_mode = mode)
}

/// Tells whether drivers are handed whole selections.
#[api(hint)]
pub fn H5Pget_selection_io(list: hid_t, mode: Out<H5D_selection_io_mode_t>) -> Result<()> {
    transfer(list).map(|it| mode.set(it.selection_mode))
}

/// Tells that drivers are handed plain ranges.
#[api(hint)]
pub fn H5Pget_actual_selection_io_mode(list: hid_t, mode: Out<u32>) -> Result<()> {
    transfer(list).map(|_| mode.set(H5D_SCALAR_IO))
}

/// Tells why drivers are handed plain ranges.
#[api(hint)]
pub fn H5Pget_no_selection_io_cause(list: hid_t, cause: Out<u32>) -> Result<()> {
    let is_off = transfer(list)?.selection_mode == H5D_SELECTION_IO_MODE_OFF;
    cause.set(if is_off { H5D_SEL_IO_DISABLE_BY_API } else { H5D_SEL_IO_DEFAULT_OFF });
    Ok(())
}

/// Allows a write to change the program's buffer, which Pentad never does.
#[api(hint)]
pub fn H5Pset_modify_write_buf(list: hid_t, may_modify: bool) -> Result<()> {
    edit(list, |it: &mut Transfer| it.may_modify = may_modify)
}

/// Tells whether a write may change the program's buffer.
#[api(hint)]
pub fn H5Pget_modify_write_buf(list: hid_t, may_modify: Out<bool>) -> Result<()> {
    transfer(list).map(|it| may_modify.set(it.may_modify))
}
