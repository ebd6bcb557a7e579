//! Descriptions of objects as they were before tokens.

use pentad_engine::Object;

use super::info::{descend, info, native_info};
use crate::ffi::callback;
use crate::prelude::*;
use crate::{link, location};

fn old_info(object: &Object, fields: c_uint) -> Result<H5O_info1_t> {
    let H5O_info2_t { fileno, type_, rc, atime, mtime, ctime, btime, num_attrs, .. } = info(object, fields)?;
    let H5O_native_info_t { hdr, meta_size: H5O_native_info_meta_size_t { obj, attr } } = native_info(object, fields)?;
    let (addr, meta_size) = (object.address(), H5O_info1_meta_size_t { obj, attr });
    Ok(H5O_info1_t { fileno, addr, type_, rc, atime, mtime, ctime, btime, num_attrs, hdr, meta_size })
}

/// Describes an object in part.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_info2(object: hid_t, object_info: Out<H5O_info1_t>, fields: c_uint) -> Result<()> {
    object_info.put(old_info(&*location::get(object)?, fields)?)
}

/// Describes the object at a path in part.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_info_by_name2(
    location: hid_t,
    name: Text,
    object_info: Out<H5O_info1_t>,
    fields: c_uint,
    access: hid_t,
) -> Result<()> {
    object_info.put(old_info(&*location::find(location, name, access)?, fields)?)
}

/// Describes the object at a position in a group in part.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_info_by_idx2(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    object_info: Out<H5O_info1_t>,
    fields: c_uint,
    access: hid_t,
) -> Result<()> {
    object_info.put(old_info(&*link::member(location, group_name, index, order, position, access)?, fields)?)
}

/// Describes an object in full.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_info1(object: hid_t, object_info: Out<H5O_info1_t>) -> Result<()> {
    H5Oget_info2(object, object_info, H5O_INFO_ALL)
}

/// Describes the object at a path in full.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_info_by_name1(location: hid_t, name: Text, object_info: Out<H5O_info1_t>, access: hid_t) -> Result<()> {
    H5Oget_info_by_name2(location, name, object_info, H5O_INFO_ALL, access)
}

/// Describes the object at a position in a group in full.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_info_by_idx1(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    object_info: Out<H5O_info1_t>,
    access: hid_t,
) -> Result<()> {
    H5Oget_info_by_idx2(location, group_name, index, order, position, object_info, H5O_INFO_ALL, access)
}

/// Calls a function for an object and for each one below it, described in part.
#[api(H5E_OHDR, H5E_BADITER, "object visitation failed")]
pub fn H5Ovisit2(
    object: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5O_iterate1_t,
    data: *mut c_void,
    fields: c_uint,
) -> Result<herr_t> {
    H5Ovisit_by_name2(object, c".".into(), index, order, callback, data, fields, H5P_DEFAULT)
}

/// Calls a function for the object at a path and for each one below it, described in part.
#[api(H5E_OHDR, H5E_BADITER, "object visitation failed")]
pub fn H5Ovisit_by_name2(
    location: hid_t,
    name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5O_iterate1_t,
    data: *mut c_void,
    fields: c_uint,
    access: hid_t,
) -> Result<herr_t> {
    let (start, callback) = (location::find(location, name, access)?, callback::required(callback)?);
    descend(start, index, order, &mut |id, path, object| {
        Ok(callback(id, path, &old_info(&object.open()?, fields)?, data))
    })
}

/// Calls a function for an object and for each one below it, described in full.
#[api(H5E_OHDR, H5E_BADITER, "object visitation failed")]
pub fn H5Ovisit1(
    object: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5O_iterate1_t,
    data: *mut c_void,
) -> Result<herr_t> {
    H5Ovisit_by_name1(object, c".".into(), index, order, callback, data, H5P_DEFAULT)
}

/// Calls a function for the object at a path and for each one below it, described in full.
#[api(H5E_OHDR, H5E_BADITER, "object visitation failed")]
pub fn H5Ovisit_by_name1(
    location: hid_t,
    name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5O_iterate1_t,
    data: *mut c_void,
    access: hid_t,
) -> Result<herr_t> {
    H5Ovisit_by_name2(location, name, index, order, callback, data, H5O_INFO_ALL, access)
}
