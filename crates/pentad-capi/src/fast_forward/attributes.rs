//! Attributes in transactions and contexts.

use super::context::read;
use super::handles::unbind;
use super::transaction::change;
use crate::attribute;
use crate::event_set::Call;
use crate::prelude::*;

/// Creates an attribute in a transaction.
#[api(H5E_ATTR, H5E_CANTCREATE, "unable to create attribute")]
pub fn H5Acreate_ff(
    object: hid_t,
    name: Text,
    datatype: hid_t,
    space: hid_t,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<hid_t> {
    change(c"H5Acreate_ff", (transaction, stack), [object], |[object]| {
        unbind(attribute::H5Acreate2(object, name, datatype, space, creation, access)?)
    })
}

/// Creates an attribute of the object at a path, in a transaction.
#[api(H5E_ATTR, H5E_CANTCREATE, "unable to create attribute")]
pub fn H5Acreate_by_name_ff(
    location: hid_t,
    path: Text,
    name: Text,
    datatype: hid_t,
    space: hid_t,
    creation: hid_t,
    access: hid_t,
    link_access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<hid_t> {
    change(c"H5Acreate_by_name_ff", (transaction, stack), [location], |[at]| {
        unbind(attribute::H5Acreate_by_name(at, path, name, datatype, space, creation, access, link_access)?)
    })
}

/// Opens an attribute in a context.
#[api(H5E_ATTR, H5E_CANTOPENOBJ, "unable to open attribute")]
pub fn H5Aopen_ff(object: hid_t, name: Text, access: hid_t, context: hid_t, stack: hid_t) -> Result<hid_t> {
    read(c"H5Aopen_ff", (context, stack), [object], |[object]| unbind(attribute::H5Aopen(object, name, access)?))
}

/// Opens an attribute of the object at a path, in a context.
#[api(H5E_ATTR, H5E_CANTOPENOBJ, "unable to open attribute")]
pub fn H5Aopen_by_name_ff(
    location: hid_t,
    path: Text,
    name: Text,
    access: hid_t,
    link_access: hid_t,
    context: hid_t,
    stack: hid_t,
) -> Result<hid_t> {
    read(c"H5Aopen_by_name_ff", (context, stack), [location], |[at]| {
        unbind(attribute::H5Aopen_by_name(at, path, name, access, link_access)?)
    })
}

/// Closes an attribute.
#[api(H5E_ATTR, H5E_CANTDEC, "decrementing attribute ID failed")]
pub fn H5Aclose_ff(attribute: hid_t, stack: hid_t) -> Result<()> {
    Call::new(c"H5Aclose_ff", stack)?.at_once(|| attribute::H5Aclose(attribute))
}

/// Writes all the elements of an attribute in a transaction.
#[api(H5E_ATTR, H5E_WRITEERROR, "unable to write attribute")]
pub fn H5Awrite_ff(
    attribute: hid_t,
    datatype: hid_t,
    buffer: In<c_void>,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Awrite_ff", (transaction, stack), [attribute], |[attribute]| {
        attribute::H5Awrite(attribute, datatype, buffer)
    })
}

/// Reads all the elements of an attribute in a context.
#[api(H5E_ATTR, H5E_READERROR, "unable to read attribute")]
pub fn H5Aread_ff(attribute: hid_t, datatype: hid_t, buffer: Out<c_void>, context: hid_t, stack: hid_t) -> Result<()> {
    read(c"H5Aread_ff", (context, stack), [attribute], |[attribute]| attribute::H5Aread(attribute, datatype, buffer))
}

/// Gives the shape that an attribute has in a context.
#[api]
pub fn H5Aget_space_ff(attribute: hid_t, context: hid_t, stack: hid_t) -> Result<hid_t> {
    read(c"H5Aget_space_ff", (context, stack), [attribute], |[attribute]| attribute::H5Aget_space(attribute))
}

/// Describes an attribute in a context.
#[api]
pub fn H5Aget_info_ff(attribute: hid_t, info: Out<H5A_info_t>, context: hid_t, stack: hid_t) -> Result<()> {
    read(c"H5Aget_info_ff", (context, stack), [attribute], |[attribute]| attribute::H5Aget_info(attribute, info))
}

/// Describes an attribute of the object at a path, in a context.
#[api(H5E_ATTR, H5E_CANTGET, "unable to get attribute info")]
pub fn H5Aget_info_by_name_ff(
    location: hid_t,
    path: Text,
    name: Text,
    info: Out<H5A_info_t>,
    link_access: hid_t,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    read(c"H5Aget_info_by_name_ff", (context, stack), [location], |[at]| {
        attribute::H5Aget_info_by_name(at, path, name, info, link_access)
    })
}

/// Tells whether an object has an attribute in a context.
#[api(H5E_ATTR, H5E_CANTGET, "unable to determine if attribute exists")]
pub fn H5Aexists_ff(object: hid_t, name: Text, exists: Out<htri_t>, context: hid_t, stack: hid_t) -> Result<()> {
    read(c"H5Aexists_ff", (context, stack), [object], |[object]| exists.put(attribute::H5Aexists(object, name)?.into()))
}

/// Tells whether the object at a path has an attribute in a context.
#[api(H5E_ATTR, H5E_CANTGET, "unable to determine if attribute exists")]
pub fn H5Aexists_by_name_ff(
    location: hid_t,
    path: Text,
    name: Text,
    link_access: hid_t,
    exists: Out<htri_t>,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    read(c"H5Aexists_by_name_ff", (context, stack), [location], |[at]| {
        exists.put(attribute::H5Aexists_by_name(at, path, name, link_access)?.into())
    })
}

/// Calls a function for each attribute that an object has in a context.
#[api(H5E_ATTR, H5E_BADITER, "error iterating over attributes")]
pub fn H5Aiterate_ff(
    object: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: Out<hsize_t>,
    callback: H5A_operator2_t,
    data: *mut c_void,
    context: hid_t,
    stack: hid_t,
) -> Result<herr_t> {
    read(c"H5Aiterate_ff", (context, stack), [object], |[object]| {
        attribute::H5Aiterate2(object, index, order, position, callback, data)
    })
}

/// Renames an attribute in a transaction.
#[api(H5E_ATTR, H5E_CANTRENAME, "can't rename attribute")]
pub fn H5Arename_ff(object: hid_t, name: Text, new_name: Text, transaction: hid_t, stack: hid_t) -> Result<()> {
    change(c"H5Arename_ff", (transaction, stack), [object], |[object]| attribute::H5Arename(object, name, new_name))
}

/// Renames an attribute of the object at a path, in a transaction.
#[api(H5E_ATTR, H5E_CANTRENAME, "can't rename attribute")]
pub fn H5Arename_by_name_ff(
    location: hid_t,
    path: Text,
    name: Text,
    new_name: Text,
    link_access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Arename_by_name_ff", (transaction, stack), [location], |[at]| {
        attribute::H5Arename_by_name(at, path, name, new_name, link_access)
    })
}

/// Deletes an attribute in a transaction.
#[api(H5E_ATTR, H5E_CANTDELETE, "unable to delete attribute")]
pub fn H5Adelete_ff(object: hid_t, name: Text, transaction: hid_t, stack: hid_t) -> Result<()> {
    change(c"H5Adelete_ff", (transaction, stack), [object], |[object]| attribute::H5Adelete(object, name))
}

/// Deletes an attribute of the object at a path, in a transaction.
#[api(H5E_ATTR, H5E_CANTDELETE, "unable to delete attribute")]
pub fn H5Adelete_by_name_ff(
    location: hid_t,
    path: Text,
    name: Text,
    link_access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Adelete_by_name_ff", (transaction, stack), [location], |[at]| {
        attribute::H5Adelete_by_name(at, path, name, link_access)
    })
}
