//! Links in transactions and contexts.

use super::context::read;
use super::transaction::change;
use crate::link;
use crate::prelude::*;

/// Makes a hard link in a transaction.
#[api(H5E_LINK, H5E_CANTCREATE, "unable to create hard link")]
pub fn H5Lcreate_hard_ff(
    location: hid_t,
    name: Text,
    new_location: hid_t,
    new_name: Text,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Lcreate_hard_ff", (transaction, stack), [location, new_location], |[from, to]| {
        link::H5Lcreate_hard(from, name, to, new_name, creation, access)
    })
}

/// Makes a soft link in a transaction.
#[api(H5E_LINK, H5E_CANTCREATE, "unable to create soft link")]
pub fn H5Lcreate_soft_ff(
    target: Text,
    location: hid_t,
    name: Text,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Lcreate_soft_ff", (transaction, stack), [location], |[at]| {
        link::H5Lcreate_soft(target, at, name, creation, access)
    })
}

/// Makes a link to an object in another file, in a transaction.
#[api(H5E_LINK, H5E_CANTINIT, "unable to create external link")]
pub fn H5Lcreate_external_ff(
    file: Text,
    path: Text,
    location: hid_t,
    name: Text,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Lcreate_external_ff", (transaction, stack), [location], |[at]| {
        link::H5Lcreate_external(file, path, at, name, creation, access)
    })
}

/// Moves a link in a transaction.
#[api(H5E_LINK, H5E_CANTMOVE, "unable to move link")]
pub fn H5Lmove_ff(
    location: hid_t,
    name: Text,
    new_location: hid_t,
    new_name: Text,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Lmove_ff", (transaction, stack), [location, new_location], |[from, to]| {
        link::H5Lmove(from, name, to, new_name, creation, access)
    })
}

/// Copies a link in a transaction.
#[api(H5E_LINK, H5E_CANTMOVE, "unable to copy link")]
pub fn H5Lcopy_ff(
    location: hid_t,
    name: Text,
    new_location: hid_t,
    new_name: Text,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Lcopy_ff", (transaction, stack), [location, new_location], |[from, to]| {
        link::H5Lcopy(from, name, to, new_name, creation, access)
    })
}

/// Removes a link in a transaction.
#[api(H5E_LINK, H5E_CANTDELETE, "unable to delete link")]
pub fn H5Ldelete_ff(location: hid_t, name: Text, access: hid_t, transaction: hid_t, stack: hid_t) -> Result<()> {
    change(c"H5Ldelete_ff", (transaction, stack), [location], |[at]| link::H5Ldelete(at, name, access))
}

/// Tells whether a path ends in a link in a context.
#[api(H5E_LINK, H5E_CANTGET, "unable to check link existence")]
pub fn H5Lexists_ff(
    location: hid_t,
    name: Text,
    access: hid_t,
    exists: Out<htri_t>,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    read(c"H5Lexists_ff", (context, stack), [location], |[at]| exists.put(link::H5Lexists(at, name, access)?.into()))
}

/// Describes a link in a context.
#[api(H5E_LINK, H5E_CANTGET, "unable to get link info")]
pub fn H5Lget_info_ff(
    location: hid_t,
    name: Text,
    info: Out<H5L_ff_info_t>,
    access: hid_t,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    read(c"H5Lget_info_ff", (context, stack), [location], |[at]| link::H5Lget_info2(at, name, info, access))
}

/// Gives the value of any link but a hard one, in a context.
#[api(H5E_LINK, H5E_CANTGET, "unable to get link value")]
pub fn H5Lget_val_ff(
    location: hid_t,
    name: Text,
    buffer: Out<c_void>,
    size: usize,
    access: hid_t,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    read(c"H5Lget_val_ff", (context, stack), [location], |[at]| link::H5Lget_val(at, name, buffer, size, access))
}

/// Calls a function for each link that a group has in a context.
#[api(H5E_LINK, H5E_BADITER, "link iteration failed")]
pub fn H5Literate_ff(
    group: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: Out<hsize_t>,
    callback: H5L_iterate2_t,
    data: *mut c_void,
    context: hid_t,
    stack: hid_t,
) -> Result<herr_t> {
    read(c"H5Literate_ff", (context, stack), [group], |[group]| {
        link::H5Literate2(group, index, order, position, callback, data)
    })
}
