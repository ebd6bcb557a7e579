//! Packet tables: datasets of one axis that are appended to, and read in turn (H5PT).

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pentad_engine::{DatasetCreation, DatasetSpec, LayoutSpec};
use pentad_format::datatype::Class;
use pentad_format::{Dataspace, UNLIMITED};

use super::{Opened, bytes_in, records};
use crate::datatype::{self, Transfer};
use crate::id::user::{H5Iobject_verify, H5Iregister, H5Iregister_type2};
use crate::prelude::*;
use crate::{location, plist};

/// It holds only ids, so that closing the file or the library ends its hold on them.
struct Table {
    dataset: id::Owned,
    datatype: id::Owned,
    /// The packet that `H5PTget_next` reads.
    next: AtomicU64,
}

/// As in libhdf5, tables have a kind of id like those that programs register.
fn kind() -> Result<H5I_type_t> {
    extern "C" fn free(table: *mut c_void, _: *mut *mut c_void) -> herr_t {
        // SAFETY: `register` made this pointer of a box, and its id has ended.
        drop(unsafe { Box::from_raw(table.cast::<Table>()) });
        0
    }
    static KIND: OnceLock<Option<H5I_type_t>> = OnceLock::new();
    let kind = KIND.get_or_init(|| H5Iregister_type2(0, Some(free)).ok());
    kind.ok_or_else(|| Error::new(&H5E_ID, &H5E_NOIDS, "no kinds of id are left"))
}

fn register(opened: Opened, datatype: id::Owned) -> Result<hid_t> {
    let table = Table { dataset: id::Owned::new(location::id(opened.location)?), datatype, next: AtomicU64::new(0) };
    H5Iregister(kind()?, Box::into_raw(Box::new(table)).cast())
}

fn with<T>(table: hid_t, body: impl FnOnce(&Table) -> Result<T>) -> Result<T> {
    let pointer = H5Iobject_verify(table, kind()?)?.cast::<Table>();
    if pointer.is_null() {
        return Err(Error::bad_type("not a packet table ID"));
    }
    id::retain(table)?;
    let _held = id::Owned::new(table);
    // SAFETY: ids of this kind point to tables, which last while a reference to the id does.
    body(unsafe { &*pointer })
}

fn create(
    location: hid_t,
    name: Text,
    datatype: hid_t,
    chunk: hsize_t,
    mut creation: DatasetCreation,
) -> Result<hid_t> {
    if chunk > 0 {
        creation.layout = LayoutSpec::Chunked([chunk][..].into());
    }
    let spec = DatasetSpec {
        datatype: datatype::spec(datatype)?,
        dataspace: Dataspace::growable(&[0], &[UNLIMITED]),
        creation,
    };
    let opened = Opened::create(location, name, &spec)?;
    register(opened, datatype::lend(&datatype::cloned(datatype)?)?)
}

/// Creates a packet table, with `chunk` packets in each chunk.
#[api]
pub fn H5PTcreate(location: hid_t, name: Text, datatype: hid_t, chunk: hsize_t, creation: hid_t) -> Result<hid_t> {
    create(location, name, datatype, chunk, plist::dataset::creation(creation)?)
}

/// Creates a packet table, compressed at a deflate level from 0 to 9, or with -1 not at all.
#[api]
pub fn H5PTcreate_fl(
    location: hid_t,
    name: Text,
    datatype: hid_t,
    chunk: hsize_t,
    compression: c_int,
) -> Result<hid_t> {
    let mut creation = DatasetCreation::default();
    if (0..=9).contains(&compression) {
        creation.pipeline.filters.push(pentad_filters::spec::deflate(compression as u32));
    }
    create(location, name, datatype, chunk, creation)
}

/// Opens a packet table.
#[api]
pub fn H5PTopen(location: hid_t, name: Text) -> Result<hid_t> {
    let opened = Opened::by_name(location, name)?;
    let datatype = opened.len().and_then(|_| datatype::lend(&opened.native_type()?))?;
    register(opened, datatype)
}

/// Closes a packet table.
#[api]
pub fn H5PTclose(table: hid_t) -> Result<()> {
    // The dataset's id outlasts the table, so that a failure to write its chunks is heard of.
    let dataset = H5PTget_dataset(table)?;
    let held = id::retain(dataset);
    id::release(table).and(held.and_then(|_| id::release(dataset))).map(drop)
}

/// Fails unless an id is that of an open packet table.
#[api]
pub fn H5PTis_valid(table: hid_t) -> Result<c_int> {
    Ok(with(table, |_| Ok(0)).unwrap_or(-1))
}

/// Tells whether the packets are sequences of any length.
#[api]
pub fn H5PTis_varlen(table: hid_t) -> Result<bool> {
    with(table, |table| Ok(matches!(datatype::get(table.datatype.get())?.datatype().class, Class::Sequence(_))))
}

/// Gives the table's own id for its dataset.
#[api]
pub fn H5PTget_dataset(table: hid_t) -> Result<hid_t> {
    with(table, |table| Ok(table.dataset.get()))
}

/// Gives the table's own id for the type of its packets.
#[api]
pub fn H5PTget_type(table: hid_t) -> Result<hid_t> {
    with(table, |table| Ok(table.datatype.get()))
}

/// Counts the packets.
#[api]
pub fn H5PTget_num_packets(table: hid_t, count: Out<hsize_t>) -> Result<()> {
    with(table, |table| Opened::by_id(table.dataset.get())?.len()).map(|len| count.set(len))
}

/// Adds packets at the end.
#[api]
pub fn H5PTappend(table: hid_t, count: usize, packets: In<c_void>) -> Result<()> {
    with(table, |table| Opened::by_id(table.dataset.get())?.append(count as u64, table.datatype.get(), packets))
}

/// Reads `count` packets from `start` on.
#[api]
pub fn H5PTread_packets(table: hid_t, start: hsize_t, count: usize, packets: Out<c_void>) -> Result<()> {
    let selection = records(start, count as u64);
    with(table, |table| Opened::by_id(table.dataset.get())?.read_into(&selection, table.datatype.get(), packets))
}

/// Reads the next packets.
#[api]
pub fn H5PTget_next(table: hid_t, count: usize, packets: Out<c_void>) -> Result<()> {
    with(table, |it| {
        H5PTread_packets(table, it.next.load(Relaxed), count, packets)?;
        it.next.fetch_add(count as u64, Relaxed);
        Ok(())
    })
}

/// Makes the first packet the next to be read.
#[api]
pub fn H5PTcreate_index(table: hid_t) -> Result<()> {
    with(table, |table| Ok(table.next.swap(0, Relaxed))).map(drop)
}

/// Makes a packet the next to be read.
#[api]
pub fn H5PTset_index(table: hid_t, index: hsize_t) -> Result<()> {
    with(table, |table| {
        ensure!(index < Opened::by_id(table.dataset.get())?.len()?, "the table has no packet {index}");
        table.next.store(index, Relaxed);
        Ok(())
    })
}

/// Tells which packet is the next to be read.
#[api]
pub fn H5PTget_index(table: hid_t, index: Out<hsize_t>) -> Result<()> {
    with(table, |table| Ok(table.next.load(Relaxed))).map(|next| index.set(next))
}

/// Frees the variable-length data of packets that were read.
#[api]
pub fn H5PTfree_vlen_buff(table: hid_t, count: usize, packets: Out<c_void>) -> Result<()> {
    let datatype = H5PTget_type(table)?;
    Transfer::default().reclaim(&datatype::cloned(datatype)?, packets.bytes(bytes_in(count as u64, datatype)?)?)
}
