//! Groups, named types and objects of any kind in transactions and contexts.

use super::context::read;
use super::handles::unbind;
use super::transaction::{self, change};
use crate::event_set::Call;
use crate::prelude::*;
use crate::{datatype, group, location, object};

/// Creates a group in a transaction.
#[api(H5E_SYM, H5E_CANTCREATE, "unable to create group")]
pub fn H5Gcreate_ff(
    location: hid_t,
    name: Text,
    link_creation: hid_t,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<hid_t> {
    change(c"H5Gcreate_ff", (transaction, stack), [location], |[at]| {
        unbind(group::H5Gcreate2(at, name, link_creation, creation, access)?)
    })
}

/// Creates a group with no link to it, for `H5Olink_ff` to link in the same transaction.
#[api(H5E_SYM, H5E_CANTINIT, "unable to create group")]
pub fn H5Gcreate_anon_ff(
    location: hid_t,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<hid_t> {
    change(c"H5Gcreate_anon_ff", (transaction, stack), [location], |[at]| {
        unbind(group::H5Gcreate_anon(at, creation, access)?)
    })
}

/// Opens a group by its path in a context.
#[api(H5E_SYM, H5E_CANTOPENOBJ, "unable to open group")]
pub fn H5Gopen_ff(location: hid_t, name: Text, access: hid_t, context: hid_t, stack: hid_t) -> Result<hid_t> {
    read(c"H5Gopen_ff", (context, stack), [location], |[at]| unbind(group::H5Gopen2(at, name, access)?))
}

/// Describes a group in a context.
#[api(H5E_SYM, H5E_CANTGET, "unable to get group info")]
pub fn H5Gget_info_ff(group: hid_t, info: Out<H5G_info_t>, context: hid_t, stack: hid_t) -> Result<()> {
    read(c"H5Gget_info_ff", (context, stack), [group], |[group]| group::H5Gget_info(group, info))
}

/// Describes the group at a path in a context.
#[api(H5E_SYM, H5E_CANTGET, "unable to get group info")]
pub fn H5Gget_info_by_name_ff(
    location: hid_t,
    name: Text,
    info: Out<H5G_info_t>,
    access: hid_t,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    read(c"H5Gget_info_by_name_ff", (context, stack), [location], |[at]| {
        group::H5Gget_info_by_name(at, name, info, access)
    })
}

/// Closes a group.
#[api(H5E_SYM, H5E_CANTDEC, "decrementing group ID failed")]
pub fn H5Gclose_ff(group: hid_t, stack: hid_t) -> Result<()> {
    Call::new(c"H5Gclose_ff", stack)?.at_once(|| group::H5Gclose(group))
}

/// Stores a type under a name in a transaction.
#[api(H5E_DATATYPE, H5E_CANTINIT, "unable to commit datatype")]
pub fn H5Tcommit_ff(
    location: hid_t,
    name: Text,
    datatype: hid_t,
    link_creation: hid_t,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Tcommit_ff", (transaction, stack), [location], |[at]| {
        datatype::H5Tcommit2(at, name, datatype, link_creation, creation, access)?;
        unbind(datatype).map(drop)
    })
}

/// Opens a named type by its path in a context.
#[api(H5E_DATATYPE, H5E_CANTOPENOBJ, "unable to open named datatype")]
pub fn H5Topen_ff(location: hid_t, name: Text, access: hid_t, context: hid_t, stack: hid_t) -> Result<hid_t> {
    read(c"H5Topen_ff", (context, stack), [location], |[at]| unbind(datatype::H5Topen2(at, name, access)?))
}

/// Closes a type.
#[api]
pub fn H5Tclose_ff(datatype: hid_t, stack: hid_t) -> Result<()> {
    Call::new(c"H5Tclose_ff", stack)?.at_once(|| datatype::H5Tclose(datatype))
}

/// Opens an object by its path in a context.
#[api(H5E_OHDR, H5E_CANTOPENOBJ, "unable to open object")]
pub fn H5Oopen_ff(location: hid_t, name: Text, access: hid_t, context: hid_t, stack: hid_t) -> Result<hid_t> {
    read(c"H5Oopen_ff", (context, stack), [location], |[at]| unbind(object::H5Oopen(at, name, access)?))
}

/// Opens the object that a token names, even one that another rank is creating in this transaction or an earlier one.
#[api(H5E_OHDR, H5E_CANTOPENOBJ, "unable to open object")]
pub fn H5Oopen_by_token_ff(file: hid_t, token: H5O_token_t, transaction: hid_t, stack: hid_t) -> Result<hid_t> {
    let part = transaction::get(transaction)?;
    change(c"H5Oopen_by_token_ff", (transaction, stack), [file], |[root]| {
        let found = part.participant.object_at(object::token::address(token))?;
        unbind(location::id(location::get(root)?.moved_to(found.file().root()?.into()).at(found))?)
    })
}

/// Closes a group, a dataset or a named type.
#[api(H5E_OHDR, H5E_CANTRELEASE, "unable to close object")]
pub fn H5Oclose_ff(object: hid_t, stack: hid_t) -> Result<()> {
    Call::new(c"H5Oclose_ff", stack)?.at_once(|| object::H5Oclose(object))
}

/// Tells whether the link at a path leads to an object in a context.
#[api(H5E_OHDR, H5E_CANTGET, "unable to determine if the object exists")]
pub fn H5Oexists_by_name_ff(
    location: hid_t,
    name: Text,
    exists: Out<htri_t>,
    access: hid_t,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    read(c"H5Oexists_by_name_ff", (context, stack), [location], |[at]| {
        exists.put(object::H5Oexists_by_name(at, name, access)?.into())
    })
}

/// Describes an object in a context.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_info_ff(object: hid_t, info: Out<H5O_ff_info_t>, context: hid_t, stack: hid_t) -> Result<()> {
    read(c"H5Oget_info_ff", (context, stack), [object], |[object]| object::H5Oget_info3(object, info, H5O_INFO_ALL))
}

/// Describes the object at a path in a context.
#[api(H5E_OHDR, H5E_CANTGET, "can't get info for object")]
pub fn H5Oget_info_by_name_ff(
    location: hid_t,
    name: Text,
    info: Out<H5O_ff_info_t>,
    access: hid_t,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    read(c"H5Oget_info_by_name_ff", (context, stack), [location], |[at]| {
        object::H5Oget_info_by_name3(at, name, info, H5O_INFO_ALL, access)
    })
}

/// Calls a function for an object and for each one below it in a context.
#[api(H5E_OHDR, H5E_BADITER, "object visitation failed")]
pub fn H5Ovisit_ff(
    object: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5O_iterate2_t,
    data: *mut c_void,
    context: hid_t,
    stack: hid_t,
) -> Result<herr_t> {
    read(c"H5Ovisit_ff", (context, stack), [object], |[object]| {
        object::H5Ovisit3(object, index, order, callback, data, H5O_INFO_ALL)
    })
}

/// Makes a hard link to an open object in a transaction.
#[api(H5E_OHDR, H5E_CANTCREATE, "unable to create link")]
pub fn H5Olink_ff(
    object: hid_t,
    location: hid_t,
    name: Text,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Olink_ff", (transaction, stack), [object, location], |[object, at]| {
        object::H5Olink(object, at, name, creation, access)
    })
}

/// Copies an object of this file or of an ordinary one, in a transaction.
#[api(H5E_OHDR, H5E_CANTCOPY, "unable to copy object")]
pub fn H5Ocopy_ff(
    location: hid_t,
    name: Text,
    new_location: hid_t,
    new_name: Text,
    copying: hid_t,
    link_creation: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    let copy = |from, to| object::H5Ocopy(from, name, to, new_name, copying, link_creation);
    match super::container::get(location) {
        Ok(_) => change(c"H5Ocopy_ff", (transaction, stack), [location, new_location], |[from, to]| copy(from, to)),
        Err(_) => change(c"H5Ocopy_ff", (transaction, stack), [new_location], |[to]| copy(location, to)),
    }
}

/// Sets an object's comment in a transaction.
#[api(H5E_OHDR, H5E_CANTSET, "can't set comment for object")]
pub fn H5Oset_comment_ff(object: hid_t, comment: Text, transaction: hid_t, stack: hid_t) -> Result<()> {
    change(c"H5Oset_comment_ff", (transaction, stack), [object], |[object]| object::H5Oset_comment(object, comment))
}

/// Sets the comment of the object at a path, in a transaction.
#[api(H5E_OHDR, H5E_CANTSET, "can't set comment for object")]
pub fn H5Oset_comment_by_name_ff(
    location: hid_t,
    name: Text,
    comment: Text,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    change(c"H5Oset_comment_by_name_ff", (transaction, stack), [location], |[at]| {
        object::H5Oset_comment_by_name(at, name, comment, access)
    })
}

/// Gives an object's comment in a context, and its length.
#[api(H5E_OHDR, H5E_CANTGET, "can't get comment for object")]
pub fn H5Oget_comment_ff(
    object: hid_t,
    comment: Out<c_char>,
    size: usize,
    length: Out<isize>,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    read(c"H5Oget_comment_ff", (context, stack), [object], |[object]| {
        object::H5Oget_comment(object, comment, size).map(|found| length.set(found))
    })
}

/// Gives the comment of the object at a path in a context, and its length.
#[api(H5E_OHDR, H5E_CANTGET, "can't get comment for object")]
pub fn H5Oget_comment_by_name_ff(
    location: hid_t,
    name: Text,
    comment: Out<c_char>,
    size: usize,
    length: Out<isize>,
    access: hid_t,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    read(c"H5Oget_comment_by_name_ff", (context, stack), [location], |[at]| {
        object::H5Oget_comment_by_name(at, name, comment, size, access).map(|found| length.set(found))
    })
}
