//! Operations on the selected elements of a buffer in memory.

use std::ops::Range;

use pentad_array::{Selection, Strides};
use pentad_format::Dims;

use super::get;
use crate::datatype::{self, Transfer};
use crate::ffi::callback;
use crate::prelude::*;

/// The elements that a dataspace selects in a buffer.
struct Selected {
    selection: Selection,
    dims: Dims,
    size: usize,
    count: u64,
    /// The bytes up to the end of the last element.
    reach: usize,
}

impl Selected {
    fn new(space: hid_t, datatype: hid_t) -> Result<Self> {
        let (space, size) = (get(space)?, datatype::get(datatype)?.datatype().size);
        let selection = space.valid_selection()?.into_owned();
        let runs = selection.runs(space.dims());
        let (count, reach) = (runs.count(), (runs.end() as usize).saturating_mul(size));
        Ok(Self { selection, dims: space.dims().into(), size, count, reach })
    }

    /// Visits the bytes of the elements with these ordinals, a stretch at a time, until `visit` fails.
    fn each<E>(
        &self,
        ordinals: Range<u64>,
        mut visit: impl FnMut(Range<usize>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (mut result, size) = (Ok(()), self.size);
        self.selection.runs(&self.dims).for_each_in(ordinals, &mut |run| {
            if result.is_ok() {
                result = run.stretches().try_for_each(|at| visit(at.start as usize * size..at.end as usize * size));
            }
        });
        result
    }
}

/// Sets the selected elements of a buffer to one value, or to zeros if that is null.
#[api(H5E_DATASET, H5E_CANTENCODE, "filling selection failed")]
pub fn H5Dfill(value: In<c_void>, value_type: hid_t, buffer: Out<c_void>, datatype: hid_t, space: hid_t) -> Result<()> {
    let selected = Selected::new(space, datatype)?;
    let (from, to) = (datatype::cloned(value_type)?, datatype::cloned(datatype)?);
    let buffer = buffer.bytes(selected.reach)?;
    if value.is_null() || !to.is_indirect() {
        let element =
            if value.is_null() { Vec::new() } else { datatype::convert(&from, &to, value.bytes(from.size)?)? };
        return selected.each(0..selected.count, |at| {
            pentad_array::fill(&mut buffer[at], &element);
            Ok(())
        });
    }
    // Each element gets variable-length data of its own.
    let transfer = Transfer::new(H5P_DEFAULT, None)?;
    let (conversion, value) = (transfer.compile(&from, &to)?, value.bytes(from.size)?);
    selected.each(0..selected.count, |at| {
        let count = at.len() / to.size;
        transfer.run(&conversion, value, &mut buffer[at], Strides { src: 0, dst: to.size }, count)
    })
}

/// Calls a function for each selected element of a buffer, until it returns something other than zero.
#[api]
pub fn H5Diterate(
    buffer: *mut c_void,
    datatype: hid_t,
    space: hid_t,
    callback: H5D_operator_t,
    context: *mut c_void,
) -> Result<c_int> {
    let callback = callback::required(callback)?;
    ensure!(!buffer.is_null(), "invalid buffer");
    let selected = Selected::new(space, datatype)?;
    let mut point = selected.dims.clone();
    let stopped = selected.each(0..selected.count, |stretch| {
        stretch.step_by(selected.size).try_for_each(|at| {
            let mut rest = (at / selected.size) as u64;
            for (coordinate, size) in point.iter_mut().zip(&selected.dims).rev() {
                (*coordinate, rest) = (rest % size, rest / size);
            }
            match callback(buffer.wrapping_byte_add(at), datatype, point.len() as c_uint, point.as_ptr(), context) {
                0 => Ok(()),
                verdict => Err(verdict),
            }
        })
    });
    Ok(stopped.err().unwrap_or(0))
}

/// Fills the selected elements of a buffer from the pieces that a function supplies.
#[api(H5E_DATASET, H5E_CANTCOPY, "scatter failed")]
pub fn H5Dscatter(
    callback: H5D_scatter_func_t,
    context: *mut c_void,
    datatype: hid_t,
    space: hid_t,
    buffer: Out<c_void>,
) -> Result<()> {
    let callback = callback::required(callback)?;
    let (selected, mut done) = (Selected::new(space, datatype)?, 0);
    while done < selected.count {
        let (mut piece, mut len) = (std::ptr::null(), 0);
        if callback(&mut piece, &mut len, context) < 0 {
            return Err(Error::callback("scatter"));
        }
        let count = (len / selected.size) as u64;
        ensure!(len > 0 && len.is_multiple_of(selected.size), "the callback gave no whole number of elements");
        ensure!(count <= selected.count - done, "the callback gave more elements than are selected");
        // SAFETY: the callback says how long its piece is.
        let (mut piece, buffer) = (unsafe { In::new(piece) }.bytes(len)?, buffer.bytes(selected.reach)?);
        selected.each(done..done + count, |at| -> Result<()> {
            buffer[at.clone()].copy_from_slice(piece.split_off(..at.len()).unwrap_or_default());
            Ok(())
        })?;
        done += count;
    }
    Ok(())
}

/// Packs the selected elements of `source` into `buffer`, and calls a function each time that is full.
#[api(H5E_DATASET, H5E_CANTCOPY, "gather failed")]
pub fn H5Dgather(
    space: hid_t,
    source: In<c_void>,
    datatype: hid_t,
    buffer_size: usize,
    buffer: Out<c_void>,
    callback: H5D_gather_func_t,
    context: *mut c_void,
) -> Result<()> {
    let selected = Selected::new(space, datatype)?;
    let (source, room) = (source.bytes(selected.reach)?, buffer_size / selected.size);
    ensure!(room > 0, "destination buffer is not large enough to hold one element");
    ensure!(
        callback.is_some() || selected.count <= room as u64,
        "no callback supplied and destination buffer too small"
    );
    for first in (0..selected.count).step_by(room) {
        let (out, mut len) = (buffer.bytes(buffer_size)?, 0);
        selected.each(first..selected.count.min(first + room as u64), |at| -> Result<()> {
            out[len..][..at.len()].copy_from_slice(&source[at.clone()]);
            len += at.len();
            Ok(())
        })?;
        if callback.is_some_and(|callback| callback(buffer.as_ptr(), len, context) < 0) {
            return Err(Error::callback("gather"));
        }
    }
    Ok(())
}

/// Frees the variable-length data and the references in the selected elements of a buffer.
#[api]
pub fn H5Treclaim(datatype: hid_t, space: hid_t, transfer: hid_t, buffer: Out<c_void>) -> Result<()> {
    let (selected, datatype) = (Selected::new(space, datatype)?, datatype::cloned(datatype)?);
    let (transfer, buffer) = (Transfer::new(transfer, None)?, buffer.bytes(selected.reach)?);
    selected.each(0..selected.count, |at| transfer.reclaim(&datatype, &mut buffer[at]))
}

/// The older name of `H5Treclaim`.
#[api]
pub fn H5Dvlen_reclaim(datatype: hid_t, space: hid_t, transfer: hid_t, buffer: Out<c_void>) -> Result<()> {
    H5Treclaim(datatype, space, transfer, buffer)
}
