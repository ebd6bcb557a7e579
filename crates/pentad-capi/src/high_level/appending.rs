//! Appending to datasets (H5DO), and reading what was appended (H5LD).

use std::ops::Range;

use pentad_array::{Selection, SetOp};
use pentad_format::{Dataspace, Datatype, Dims};

use super::{Opened, bytes_in};
use crate::dataset::{self, H5Dflush, H5Dread_chunk1, H5Dwrite, H5Dwrite_chunk};
use crate::prelude::*;
use crate::{dataspace, datatype};

/// Grows a dataset along an axis and writes the new elements. It flushes at the boundaries of `H5Pset_append_flush`.
#[api]
pub fn H5DOappend(
    dataset: hid_t,
    transfer: hid_t,
    axis: c_uint,
    extension: usize,
    datatype: hid_t,
    buffer: In<c_void>,
) -> Result<()> {
    let (opened, along) = (Opened::by_id(dataset)?, axis as usize);
    let mut block = opened.dims();
    *block.get_mut(along).ok_or_else(|| Error::bad_value("the dataset has no such axis"))? = extension as u64;
    let count = Selection::All.count(&block);
    buffer.bytes(bytes_in(count, datatype)?)?;
    let mut start: Dims = block.iter().map(|_| 0).collect();
    start[along] = opened.grow(along, extension as u64)?;
    let in_file = id::Owned::new(dataspace::create(opened.dataspace(), Selection::block(&start, &block))?);
    let in_memory = id::Owned::new(dataspace::create(Dataspace::fixed(&[count]), Selection::All)?);
    H5Dwrite(dataset, datatype, in_memory.get(), in_file.get(), transfer, buffer)?;

    let settings = dataset::get(dataset)?.settings.clone();
    let (boundary, (callback, context)) =
        (settings.append_boundary.get(along).copied().unwrap_or(0), settings.on_append);
    if start[along].checked_div(boundary) == (start[along] + block[along]).checked_div(boundary) {
        return Ok(());
    }
    if callback.is_some_and(|callback| callback(dataset, opened.dims().as_mut_ptr(), context.get()) < 0) {
        return Err(Error::callback("append"));
    }
    H5Dflush(dataset)
}

/// The older name of `H5Dwrite_chunk`.
#[api]
pub fn H5DOwrite_chunk(
    dataset: hid_t,
    transfer: hid_t,
    mask: u32,
    start: In<hsize_t>,
    size: usize,
    buffer: In<c_void>,
) -> Result<()> {
    H5Dwrite_chunk(dataset, transfer, mask, start, size, buffer)
}

/// The older name of `H5Dread_chunk1`.
#[api]
pub fn H5DOread_chunk(
    dataset: hid_t,
    transfer: hid_t,
    start: In<hsize_t>,
    mask: Out<u32>,
    buffer: Out<c_void>,
) -> Result<()> {
    H5Dread_chunk1(dataset, transfer, start, mask, buffer)
}

/// Where the members of a list such as `a,b.c` lie in a record. A backslash takes the next byte as it is.
fn field_ranges(record: &Datatype, list: &[u8]) -> Result<Vec<Range<usize>>> {
    let (mut ranges, mut name, mut within, mut offset) = (Vec::new(), Vec::new(), record, 0);
    let mut bytes = list.iter().copied().chain(*b",");
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => name.extend(bytes.next()),
            b'.' | b',' => {
                let member = within.members().iter().find(|member| member.name == name);
                let member = member.ok_or_else(|| Error::bad_value("the dataset has no such field"))?;
                (within, offset) = (&member.datatype, offset + member.offset);
                name.clear();
            }
            _ => name.push(byte),
        }
        if byte == b',' {
            ranges.push(offset..offset + within.size);
            (within, offset) = (record, 0);
        }
    }
    ensure!(name.is_empty(), "the list of fields ends in a backslash");
    Ok(ranges)
}

/// Gives the present size of each axis of a dataset.
#[api]
pub fn H5LDget_dset_dims(dataset: hid_t, dims: Out<hsize_t>) -> Result<()> {
    let found = Opened::by_id(dataset)?.dims();
    dims.slice(found.len())?.copy_from_slice(&found);
    Ok(())
}

/// Gives the size in memory of an element, or of the fields in a list such as `a,b.c`.
#[api]
pub fn H5LDget_dset_type_size(dataset: hid_t, fields: Text) -> Result<usize> {
    let native = Opened::by_id(dataset)?.native_type()?;
    let Some(list) = fields.optional() else { return Ok(native.size) };
    Ok(field_ranges(&native, list)?.iter().map(Range::len).sum())
}

/// Reads the elements that a dataset gained between two shapes, or some fields of them.
#[api]
pub fn H5LDget_dset_elmts(
    dataset: hid_t,
    old_dims: In<hsize_t>,
    new_dims: In<hsize_t>,
    fields: Text,
    buffer: Out<c_void>,
) -> Result<()> {
    let opened = Opened::by_id(dataset)?;
    let (native, origin) = (opened.native_type()?, vec![0; opened.dims().len()]);
    let (old, new) = (old_dims.slice(origin.len())?, new_dims.slice(origin.len())?);
    ensure!(old.iter().zip(new).any(|(old, new)| old < new), "no axis has grown");
    let mut gained = Selection::block(&origin, new);
    gained.combine(SetOp::Difference, &Selection::block(&origin, old), new)?;
    gained.validate(&opened.dims())?;
    let datatype = datatype::lend(&native)?;
    let Some(list) = fields.optional() else { return opened.read_into(&gained, datatype.get(), buffer) };
    let ranges = field_ranges(&native, list)?;
    let mut elements = vec![0_u8; opened.size_of(&gained, datatype.get())?];
    opened.read_into(&gained, datatype.get(), Out::to(&mut elements[..]).untyped())?;
    let chosen = elements.chunks(native.size).flat_map(|element| ranges.iter().flat_map(|at| &element[at.clone()]));
    let chosen: Vec<_> = chosen.copied().collect();
    buffer.bytes(chosen.len())?.copy_from_slice(&chosen);
    Ok(())
}
