//! Reading and writing elements.

use std::borrow::Cow;

use pentad_array::{MemoryMut, Selection};
use pentad_engine::Dataset;
use pentad_format::Dims;
use pentad_store::checksum;

use super::{OpenDataset, get};
use crate::ffi::Context;
use crate::plist::{self, Kind, Parts, Transfer};
use crate::prelude::*;
use crate::{dataspace, datatype, driver};

/// Which elements go where.
struct Request<'a> {
    in_file: &'a Selection,
    /// The shape of the program's array. With no axes, its elements simply follow each other.
    dims: &'a [u64],
    in_memory: &'a Selection,
    /// The bytes of the array up to its last selected element.
    size: usize,
}

/// What "all" of a dataspace means in a dataset whose shape may be another.
#[inline]
fn all_of<'a>(dims: &[u64], dataset: &Dataset, room: &'a mut Option<Selection>) -> &'a Selection {
    let own = dataset.dims();
    if dims.len() != own.len() || *dims == *own {
        return &Selection::All;
    }
    room.insert(Selection::block(&Dims::from_elem(0, dims.len()), dims))
}

/// Makes sense of the ids of a transfer, and hands the result to `body`.
#[inline]
fn with_request(
    dataset: &Dataset,
    [datatype, memory_space, file_space]: [hid_t; 3],
    settings: &Transfer,
    body: impl FnOnce(Request) -> Result<()>,
) -> Result<()> {
    let (given, own, space);
    let (mut moved_in_file, mut clipped, mut moved_in_memory) = (None, None, None);
    let (extent, in_file) = match file_space {
        H5S_ALL | H5S_PLIST => {
            own = dataset.dataspace();
            let listed = || settings.selection.as_ref().ok_or_else(|| Error::bad_value("the list has no selection"));
            (&own, if file_space == H5S_ALL { &Selection::All } else { listed()? })
        }
        _ => {
            given = dataspace::get(file_space)?;
            match given.selection_in(&mut moved_in_file)? {
                Selection::All => (given.extent(), all_of(given.dims(), dataset, &mut clipped)),
                selection => (given.extent(), selection),
            }
        }
    };
    let count =
        || if matches!(*in_file, Selection::All) { extent.element_count() } else { in_file.count(extent.dims()) };
    let (dims, in_memory) = match memory_space {
        H5S_ALL if !matches!(*in_file, Selection::All) => (extent.dims(), in_file),
        H5S_ALL | H5S_BLOCK => (&[][..], &Selection::All),
        _ => {
            space = dataspace::get(memory_space)?;
            (space.dims(), space.selection_in(&mut moved_in_memory)?)
        }
    };
    let end = match in_memory {
        Selection::All if memory_space == H5S_ALL || memory_space == H5S_BLOCK => count(),
        Selection::All => in_memory.count(dims),
        _ => in_memory.validate(dims).map(|()| in_memory.runs(dims).end())?,
    };
    let size = (end as usize).saturating_mul(datatype::H5Tget_size(datatype)?);
    body(Request { in_file, dims, in_memory, size })
}

/// The same, together with the other ranks if the transfer list asks for that.
#[inline]
#[cfg_attr(not(feature = "mpi"), expect(unused_variables))]
fn with_shared_request(
    dataset: &Dataset,
    ids: [hid_t; 3],
    (list, settings): (hid_t, &Transfer),
    is_write: bool,
    body: impl FnOnce(Request) -> Result<()>,
) -> Result<()> {
    #[cfg(feature = "mpi")]
    return crate::mpi::transfer::share(dataset, (list, settings), is_write, || {
        with_request(dataset, ids, settings, body)
    });
    #[cfg(not(feature = "mpi"))]
    with_request(dataset, ids, settings, body)
}

/// The `ids` are those of the type in memory, the space in memory and the space in the file.
impl OpenDataset {
    #[inline]
    pub fn read(&self, ids: [hid_t; 3], transfer: hid_t, buffer: Out<c_void>) -> Result<()> {
        let (datatype, settings) = (ids[0], plist::transfer(transfer)?);
        with_shared_request(&self.dataset, ids, (transfer, &settings), false, |request| {
            let (Request { in_file, dims, in_memory, .. }, bytes) = (&request, buffer.bytes(request.size)?);
            let transform =
                settings.transform.as_ref().map(|it| it.on(datatype::get(datatype)?.datatype())).transpose()?;
            let read = if settings.verifies { Dataset::read } else { Dataset::read_unverified };
            datatype::reading(
                datatype,
                transfer,
                Some(&self.location),
                dims,
                in_memory,
                bytes,
                |memory: MemoryMut| Ok(read(&self.dataset, in_file, memory)?),
            )?;
            transform.inspect(|transform| transform.apply(dims, in_memory, bytes));
            Ok(())
        })
    }

    #[inline]
    pub fn write(&self, ids: [hid_t; 3], transfer: hid_t, buffer: In<c_void>) -> Result<()> {
        let (datatype, settings) = (ids[0], plist::transfer(transfer)?);
        with_shared_request(&self.dataset, ids, (transfer, &settings), true, |request| {
            let Request { in_file, dims, in_memory, size } = request;
            if self.dataset.datatype().is_indirect() {
                driver::check_readable(self.dataset.file().driver())?;
            }
            let mut bytes = Cow::Borrowed(buffer.bytes(size)?);
            if let Some(transform) = &settings.transform {
                transform.on(datatype::get(datatype)?.datatype())?.apply(dims, in_memory, bytes.to_mut());
            }
            datatype::writing(datatype, transfer, Some(&self.location), dims, in_memory, &bytes, |memory| {
                Ok(self.dataset.write(in_file, memory)?)
            })
        })
    }

    /// A checksum of the elements that a write would take from `buffer`.
    pub fn sum(&self, ids: [hid_t; 3], transfer: hid_t, buffer: In<c_void>) -> Result<u64> {
        let (element, mut sum) = (datatype::H5Tget_size(ids[0])?, 0_u64);
        let mut add = |bytes: &[u8]| sum = sum.wrapping_mul(0x1_0000_0003).wrapping_add(checksum::of(bytes).into());
        with_request(&self.dataset, ids, &*plist::transfer(transfer)?, |Request { dims, in_memory, size, .. }| {
            let bytes = buffer.bytes(size)?;
            match in_memory {
                Selection::All => add(bytes),
                _ => in_memory.runs(dims).for_each(&mut |run| {
                    run.stretches().for_each(|it| add(&bytes[it.start as usize * element..it.end as usize * element]));
                }),
            }
            Ok(())
        })?;
        Ok(sum)
    }
}

/// Reads elements of a dataset.
#[api(H5E_DATASET, H5E_READERROR, "can't read data", always, async = H5Dread_async)]
pub fn H5Dread(
    dataset: hid_t,
    datatype: hid_t,
    memory_space: hid_t,
    file_space: hid_t,
    transfer: hid_t,
    buffer: Out<c_void>,
) -> Result<()> {
    get(dataset)?.read([datatype, memory_space, file_space], transfer, buffer)
}

/// Writes elements of a dataset.
#[api(H5E_DATASET, H5E_WRITEERROR, "can't write data", always, async = H5Dwrite_async)]
pub fn H5Dwrite(
    dataset: hid_t,
    datatype: hid_t,
    memory_space: hid_t,
    file_space: hid_t,
    transfer: hid_t,
    buffer: In<c_void>,
) -> Result<()> {
    get(dataset)?.write([datatype, memory_space, file_space], transfer, buffer)
}

/// Calls `transfer` with the items at each position of the arrays.
fn each<B: Copy>(
    count: usize,
    ids: [In<hid_t>; 4],
    buffers: In<B>,
    transfer: impl Fn([hid_t; 4], B) -> Result<()>,
) -> Result<()> {
    let [a, b, c, d] = ids.map(|ids| ids.slice(count));
    let ids = [a?, b?, c?, d?];
    buffers.slice(count)?.iter().enumerate().try_for_each(|(at, &buffer)| transfer(ids.map(|ids| ids[at]), buffer))
}

/// Reads elements of several datasets.
#[api(H5E_DATASET, H5E_READERROR, "can't read data", always, async = H5Dread_multi_async)]
pub fn H5Dread_multi(
    count: usize,
    datasets: In<hid_t>,
    datatypes: In<hid_t>,
    memory_spaces: In<hid_t>,
    file_spaces: In<hid_t>,
    transfer: hid_t,
    buffers: In<Out<c_void>>,
) -> Result<()> {
    each(
        count,
        [datasets, datatypes, memory_spaces, file_spaces],
        buffers,
        |[dataset, datatype, memory, file], buffer| H5Dread(dataset, datatype, memory, file, transfer, buffer),
    )
}

/// Writes elements of several datasets.
#[api(H5E_DATASET, H5E_WRITEERROR, "can't write data", always, async = H5Dwrite_multi_async)]
pub fn H5Dwrite_multi(
    count: usize,
    datasets: In<hid_t>,
    datatypes: In<hid_t>,
    memory_spaces: In<hid_t>,
    file_spaces: In<hid_t>,
    transfer: hid_t,
    buffers: In<In<c_void>>,
) -> Result<()> {
    each(
        count,
        [datasets, datatypes, memory_spaces, file_spaces],
        buffers,
        |[dataset, datatype, memory, file], buffer| H5Dwrite(dataset, datatype, memory, file, transfer, buffer),
    )
}

/// Gives the bytes that the variable-length data of the selected elements would take in memory.
#[api(H5E_DATASET, H5E_CANTGET, "unable to get vlen buf size")]
pub fn H5Dvlen_get_buf_size(dataset: hid_t, datatype: hid_t, space: hid_t, size: Out<hsize_t>) -> Result<()> {
    /// Hands out the same scratch space each time, since nothing is read back.
    extern "C" fn allocate(size: usize, context: *mut c_void) -> *mut c_void {
        // SAFETY: the context is the pair below, which outlives the read.
        let (total, scratch) = unsafe { &mut *context.cast::<(u64, Vec<u8>)>() };
        *total += size as u64;
        scratch.resize(scratch.len().max(size), 0);
        scratch.as_mut_ptr().cast()
    }
    let mut tally = (0_u64, Vec::<u8>::new());
    let settings =
        Transfer { allocate: (Some(allocate), Context::new((&raw mut tally).cast())), ..Transfer::default() };
    let list = id::Owned::new(plist::create(Kind::Transfer, Parts::default().with(settings))?);
    let count = dataspace::get(space)?.count() as usize;
    let mut elements = vec![0_u8; count.saturating_mul(datatype::H5Tget_size(datatype)?)];
    // SAFETY: there is room for the selected elements.
    H5Dread(dataset, datatype, H5S_BLOCK, space, list.get(), unsafe { Out::new(elements.as_mut_ptr().cast()) })?;
    size.put(tally.0)
}
