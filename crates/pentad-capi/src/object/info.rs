//! What an object can say of itself, and walks that ask each object.

use pentad_engine::{DatasetAccess, Flow, IndexSize, Object, ObjectKind, Visited};

use super::{kind, token};
use crate::ffi::callback;
use crate::link;
use crate::listing::{Names, Sequence, verdict};
use crate::location::{self, Location};
use crate::prelude::*;

pub fn index_size(size: IndexSize) -> H5_ih_info_t {
    H5_ih_info_t { index_size: size.index, heap_size: size.heap }
}

/// The basic fields, which a walk knows without opening the object.
#[inline]
fn basics(object: Visited) -> H5O_info2_t {
    let (fileno, token) = (object.file.id() as c_ulong, token::of(object.address));
    H5O_info2_t { fileno, token, type_: kind(object.kind), rc: object.link_count, ..Zeroable::zeroed() }
}

fn sight(object: &Object, link_count: u32) -> Visited<'_> {
    Visited { file: object.file(), address: object.address(), kind: object.kind(), link_count, is_first: true }
}

pub fn info(object: &Object, fields: c_uint) -> Result<H5O_info2_t> {
    ensure!(fields & !H5O_INFO_ALL == 0, "invalid fields");
    let found = object.info()?;
    Ok(H5O_info2_t {
        atime: found.times.access.into(),
        mtime: found.times.modification.into(),
        ctime: found.times.change.into(),
        btime: found.times.birth.into(),
        num_attrs: found.attribute_count,
        ..basics(sight(object, found.link_count))
    })
}

#[inline]
fn visited_info(object: Visited, fields: c_uint) -> Result<H5O_info2_t> {
    if fields & !H5O_INFO_BASIC == 0 { Ok(basics(object)) } else { info(&object.open()?, fields) }
}

pub fn native_info(object: &Object, fields: c_uint) -> Result<H5O_native_info_t> {
    let mut info = H5O_native_info_t::zeroed();
    if fields & H5O_NATIVE_INFO_HDR != 0 {
        let usage = object.header_usage()?;
        info.hdr = H5O_hdr_info_t {
            version: usage.version.into(),
            nmesgs: usage.messages,
            nchunks: usage.chunks,
            flags: usage.flags.into(),
            space: H5O_hdr_info_space_t {
                total: usage.total,
                meta: usage.overhead,
                mesg: usage.data,
                free: usage.free,
            },
            mesg: H5O_hdr_info_mesg_t { present: usage.present, shared: usage.shared },
        };
    }
    if fields & H5O_NATIVE_INFO_META_SIZE != 0 {
        info.meta_size.attr = index_size(object.attribute_storage_size()?);
        info.meta_size.obj = index_size(match object.kind() {
            ObjectKind::Group => object.as_location().link_storage_size()?,
            ObjectKind::Dataset => object.clone().into_dataset(&DatasetAccess::DEFAULT)?.index_size()?,
            ObjectKind::NamedType => IndexSize::default(),
        });
    }
    Ok(info)
}

/// Calls `visit` with an id of `start`, and the path to each object from there, until it returns anything but zero.
pub fn descend(
    start: Location,
    index: H5_index_t,
    order: H5_iter_order_t,
    visit: &mut dyn FnMut(hid_t, *const c_char, Visited) -> Result<herr_t>,
) -> Result<herr_t> {
    let (sequence, mut names) = (Sequence::new(index, order)?, Names::default());
    let id = id::Owned::new(location::id(start.clone())?);
    let mut outcome = visit(id.get(), c".".as_ptr(), sight(&start, start.info()?.link_count)).map(verdict);
    if matches!(outcome, Ok(0)) && start.kind() == ObjectKind::Group {
        start.group().visit_with(sequence.order, sequence.is_reversed, &mut |step| {
            if let Some(object) = step.object.filter(|object| object.is_first) {
                outcome = visit(id.get(), names.lend(step.path), object).map(verdict);
            }
            Ok(if matches!(outcome, Ok(0)) { Flow::Continue } else { Flow::Stop })
        })?;
    }
    outcome
}

/// Describes an object.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_info3(object: hid_t, object_info: Out<H5O_info2_t>, fields: c_uint) -> Result<()> {
    object_info.put(info(&*location::get(object)?, fields)?)
}

/// Describes the object at a path.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object", async = H5Oget_info_by_name_async)]
pub fn H5Oget_info_by_name3(
    location: hid_t,
    name: Text,
    object_info: Out<H5O_info2_t>,
    fields: c_uint,
    access: hid_t,
) -> Result<()> {
    object_info.put(info(&*location::find(location, name, access)?, fields)?)
}

/// Describes the object at a position in a group.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_info_by_idx3(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    object_info: Out<H5O_info2_t>,
    fields: c_uint,
    access: hid_t,
) -> Result<()> {
    object_info.put(info(&*link::member(location, group_name, index, order, position, access)?, fields)?)
}

/// Tells what space the metadata of an object takes.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_native_info(object: hid_t, object_info: Out<H5O_native_info_t>, fields: c_uint) -> Result<()> {
    object_info.put(native_info(&*location::get(object)?, fields)?)
}

/// Tells what space the metadata of the object at a path takes.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_native_info_by_name(
    location: hid_t,
    name: Text,
    object_info: Out<H5O_native_info_t>,
    fields: c_uint,
    access: hid_t,
) -> Result<()> {
    object_info.put(native_info(&*location::find(location, name, access)?, fields)?)
}

/// Tells what space the metadata of the object at a position in a group takes.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_native_info_by_idx(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    object_info: Out<H5O_native_info_t>,
    fields: c_uint,
    access: hid_t,
) -> Result<()> {
    object_info.put(native_info(&*link::member(location, group_name, index, order, position, access)?, fields)?)
}

/// Calls a function for an object and for each one below it.
#[api(H5E_OHDR, H5E_BADITER, "object visitation failed")]
pub fn H5Ovisit3(
    object: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5O_iterate2_t,
    data: *mut c_void,
    fields: c_uint,
) -> Result<herr_t> {
    H5Ovisit_by_name3(object, c".".into(), index, order, callback, data, fields, H5P_DEFAULT)
}

/// Calls a function for the object at a path and for each one below it.
#[api(H5E_OHDR, H5E_BADITER, "object visitation failed")]
pub fn H5Ovisit_by_name3(
    location: hid_t,
    name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5O_iterate2_t,
    data: *mut c_void,
    fields: c_uint,
    access: hid_t,
) -> Result<herr_t> {
    let (start, callback) = (location::find(location, name, access)?, callback::required(callback)?);
    descend(start, index, order, &mut |id, path, object| Ok(callback(id, path, &visited_info(object, fields)?, data)))
}
