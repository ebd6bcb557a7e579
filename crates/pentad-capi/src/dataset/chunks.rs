//! Chunks as they are stored.

use std::ops::ControlFlow;

use pentad_engine::{ChunkInfo, Dataset};
use pentad_format::layout::IndexKind;

use super::get;
use crate::ffi::callback;
use crate::listing::verdict;
use crate::prelude::*;

fn position<'a>(dataset: &Dataset, offset: In<'a, hsize_t>) -> Result<&'a [u64]> {
    offset.slice(dataset.max_dims().len())
}

fn stored(dataset: &Dataset, offset: In<hsize_t>) -> Result<ChunkInfo> {
    let chunk = dataset.chunk_info(position(dataset, offset)?)?;
    chunk.ok_or_else(|| Error::new(&H5E_DATASET, &H5E_CANTGET, "chunk storage is not allocated"))
}

fn describe(chunk: Option<&ChunkInfo>, mask: Out<c_uint>, address: Out<haddr_t>, size: Out<hsize_t>) {
    chunk.inspect(|chunk| mask.set(chunk.mask));
    address.set(chunk.map_or(HADDR_UNDEF, |chunk| chunk.offset));
    size.set(chunk.map_or(0, |chunk| chunk.size));
}

/// Stores bytes as a chunk, past the filters.
#[api(H5E_DATASET, H5E_WRITEERROR, "can't write unprocessed chunk data")]
pub fn H5Dwrite_chunk(
    dataset: hid_t,
    _transfer: hid_t,
    mask: u32,
    offset: In<hsize_t>,
    size: usize,
    buffer: In<c_void>,
) -> Result<()> {
    ensure!(size > 0, "data_size cannot be zero");
    let dataset = &get(dataset)?.dataset;
    Ok(dataset.write_chunk(position(dataset, offset)?, mask, buffer.bytes(size)?)?)
}

/// Reads a chunk as it is stored if it fits in `size` bytes, and says how many it has.
#[api(H5E_DATASET, H5E_READERROR, "can't read unprocessed chunk data")]
pub fn H5Dread_chunk2(
    dataset: hid_t,
    _transfer: hid_t,
    offset: In<hsize_t>,
    mask: Out<u32>,
    buffer: Out<c_void>,
    size: Out<usize>,
) -> Result<()> {
    let (dataset, room) = (&get(dataset)?.dataset, size.get().unwrap_or(0));
    let chunk = stored(dataset, offset)?;
    ensure!(*chunk.start == *position(dataset, offset)?, "offset doesn't fall on chunk's boundary");
    if !buffer.is_null() && chunk.size <= room as u64 {
        let mut bytes = Vec::new();
        dataset.read_listed_chunk(&chunk, &mut bytes)?;
        buffer.set_bytes(room, &bytes);
    }
    mask.put(chunk.mask).and(size.put(chunk.size as usize))
}

/// Reads a chunk as it is stored, into a buffer that is known to be large enough.
#[api(H5E_DATASET, H5E_READERROR, "can't read unprocessed chunk data")]
pub fn H5Dread_chunk1(
    dataset: hid_t,
    transfer: hid_t,
    offset: In<hsize_t>,
    mask: Out<u32>,
    buffer: Out<c_void>,
) -> Result<()> {
    ensure!(!buffer.is_null(), "buf cannot be NULL");
    H5Dread_chunk2(dataset, transfer, offset, mask, buffer, Out::from(&mut { usize::MAX }))
}

/// Gives the size of a chunk as it is stored.
#[api(H5E_DATASET, H5E_CANTGET, "can't get storage size of chunk")]
pub fn H5Dget_chunk_storage_size(dataset: hid_t, offset: In<hsize_t>, size: Out<hsize_t>) -> Result<()> {
    let dataset = &get(dataset)?.dataset;
    // libhdf5 answers zero while there is no index.
    size.put(stored(dataset, offset).map(|it| it.size).or_else(|error| match dataset.chunk_count()? {
        0 => Ok(0),
        _ => Err(error),
    })?)
}

/// Counts the stored chunks.
#[api(H5E_DATASET, H5E_CANTGET, "can't get number of chunks")]
pub fn H5Dget_num_chunks(dataset: hid_t, _space: hid_t, count: Out<hsize_t>) -> Result<()> {
    count.put(get(dataset)?.dataset.chunk_count()?)
}

/// Describes the chunk that comes after `index` others.
#[api(H5E_DATASET, H5E_CANTGET, "can't get chunk info by index")]
pub fn H5Dget_chunk_info(
    dataset: hid_t,
    _space: hid_t,
    index: hsize_t,
    offset: Out<hsize_t>,
    mask: Out<c_uint>,
    address: Out<haddr_t>,
    size: Out<hsize_t>,
) -> Result<()> {
    let chunk = get(dataset)?.dataset.chunk_at(index)?;
    if chunk.is_none() && index > 0 {
        return Err(Error::new(&H5E_DATASET, &H5E_BADRANGE, "chunk index is out of range"));
    }
    chunk.iter().for_each(|chunk| offset.set_all(&chunk.start));
    describe(chunk.as_ref(), mask, address, size);
    Ok(())
}

/// Describes the chunk that holds an element.
#[api(H5E_DATASET, H5E_CANTGET, "can't get chunk info by its logical coordinates")]
pub fn H5Dget_chunk_info_by_coord(
    dataset: hid_t,
    offset: In<hsize_t>,
    mask: Out<c_uint>,
    address: Out<haddr_t>,
    size: Out<hsize_t>,
) -> Result<()> {
    let dataset = &get(dataset)?.dataset;
    describe(dataset.chunk_info(position(dataset, offset)?)?.as_ref(), mask, address, size);
    Ok(())
}

/// Calls a function for each stored chunk.
#[api(H5E_DATASET, H5E_BADITER, "error iterating over dataset chunks")]
pub fn H5Dchunk_iter(
    dataset: hid_t,
    _transfer: hid_t,
    callback: H5D_chunk_iter_op_t,
    data: *mut c_void,
) -> Result<herr_t> {
    let (dataset, callback, mut outcome) = (get(dataset)?.dataset.clone(), callback::required(callback)?, 0);
    dataset.chunks(&mut |chunk| {
        outcome = callback(chunk.start.as_ptr(), chunk.mask, chunk.offset, chunk.size, data);
        if outcome == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(verdict(outcome))
}

/// Tells how a dataset's chunks are found.
#[api(H5E_DATASET, H5E_CANTGET, "can't get chunk index type")]
pub fn H5Dget_chunk_index_type(dataset: hid_t, kind: Out<H5D_chunk_index_t>) -> Result<()> {
    kind.put(match get(dataset)?.dataset.index_kind()? {
        IndexKind::BTree1 => H5D_CHUNK_IDX_BTREE,
        IndexKind::Single { .. } => H5D_CHUNK_IDX_SINGLE,
        IndexKind::Implicit => H5D_CHUNK_IDX_NONE,
        IndexKind::FixedArray { .. } => H5D_CHUNK_IDX_FARRAY,
        IndexKind::ExtensibleArray { .. } => H5D_CHUNK_IDX_EARRAY,
        IndexKind::BTree2 { .. } => H5D_CHUNK_IDX_BT2,
    })
}
