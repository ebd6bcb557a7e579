//! The interface of 1.6, in which groups also did the work of links and objects.

use pentad_engine::{GroupSpec, Target};

use super::{H5Gopen2, create, info};
use crate::ffi::callback;
use crate::link::{self, H5Lcreate_hard, H5Lcreate_soft, H5Ldelete, H5Lget_name_by_idx, H5Lget_val, H5Lmove};
use crate::location::{self, Location};
use crate::object::{H5Oget_comment_by_name, H5Oset_comment_by_name, kind};
use crate::prelude::*;

/// Creates a group with room for names of `size_hint` bytes in all.
#[api(H5E_SYM, H5E_CANTINIT, "unable to create group")]
pub fn H5Gcreate1(location: hid_t, name: Text, size_hint: usize) -> Result<hid_t> {
    let heap_size_hint = size_hint.try_into().map_err(|_| Error::bad_value("size_hint is too large"))?;
    create(location, name, &GroupSpec { heap_size_hint, ..GroupSpec::default() }, H5P_DEFAULT, H5P_DEFAULT)
}

/// Opens a group, with default properties.
#[api(H5E_SYM, H5E_CANTOPENOBJ, "unable to open group")]
pub fn H5Gopen1(location: hid_t, name: Text) -> Result<hid_t> {
    H5Gopen2(location, name, H5P_DEFAULT)
}

/// Makes a hard or a soft link.
#[api(H5E_SYM, H5E_CANTINIT, "unable to create link")]
pub fn H5Glink(location: hid_t, kind: H5L_type_t, target: Text, name: Text) -> Result<()> {
    H5Glink2(location, target, kind, H5L_SAME_LOC, name)
}

/// Makes a hard or a soft link, whose name may start elsewhere than its target.
#[api(H5E_SYM, H5E_CANTINIT, "unable to create link")]
pub fn H5Glink2(location: hid_t, target: Text, kind: H5L_type_t, new_location: hid_t, name: Text) -> Result<()> {
    let start = if new_location == H5L_SAME_LOC { location } else { new_location };
    match kind {
        H5L_TYPE_HARD => H5Lcreate_hard(location, target, new_location, name, H5P_DEFAULT, H5P_DEFAULT),
        H5L_TYPE_SOFT => H5Lcreate_soft(target, start, name, H5P_DEFAULT, H5P_DEFAULT),
        _ => Err(Error::bad_value("not a valid link type")),
    }
}

/// Moves a link.
#[api(H5E_SYM, H5E_CANTMOVE, "couldn't move link")]
pub fn H5Gmove(location: hid_t, name: Text, new_name: Text) -> Result<()> {
    H5Gmove2(location, name, H5L_SAME_LOC, new_name)
}

/// Moves a link to a name that may start elsewhere.
#[api(H5E_SYM, H5E_CANTMOVE, "couldn't move link")]
pub fn H5Gmove2(location: hid_t, name: Text, new_location: hid_t, new_name: Text) -> Result<()> {
    H5Lmove(location, name, new_location, new_name, H5P_DEFAULT, H5P_DEFAULT)
}

/// Removes a link.
#[api(H5E_SYM, H5E_CANTDELETE, "couldn't delete link")]
pub fn H5Gunlink(location: hid_t, name: Text) -> Result<()> {
    H5Ldelete(location, name, H5P_DEFAULT)
}

/// Gives the path in a soft link.
#[api(H5E_SYM, H5E_CANTGET, "unable to get link value")]
pub fn H5Gget_linkval(location: hid_t, name: Text, size: usize, value: Out<c_char>) -> Result<()> {
    H5Lget_val(location, name, value.untyped(), size, H5P_DEFAULT)
}

/// Sets the comment of the object at a path.
#[api(H5E_SYM, H5E_CANTSET, "unable to set comment value")]
pub fn H5Gset_comment(location: hid_t, name: Text, comment: Text) -> Result<()> {
    H5Oset_comment_by_name(location, name, comment, H5P_DEFAULT)
}

/// Gives the comment of the object at a path.
#[api(H5E_SYM, H5E_CANTGET, "unable to get comment value")]
pub fn H5Gget_comment(location: hid_t, name: Text, size: usize, comment: Out<c_char>) -> Result<c_int> {
    Ok(H5Oget_comment_by_name(location, name, comment, size, H5P_DEFAULT)? as c_int)
}

/// Calls a function with each name in a group.
#[api(H5E_SYM, H5E_BADITER, "error iterating over group's links")]
pub fn H5Giterate(
    location: hid_t,
    name: Text,
    position: Out<c_int>,
    callback: H5G_iterate_t,
    data: *mut c_void,
) -> Result<herr_t> {
    let callback = callback::required(callback)?;
    let mut next = u64::try_from(position.get().unwrap_or(0)).map_err(|_| Error::bad_value("invalid index"))?;
    let (group, out) = (location::find(location, name, H5P_DEFAULT)?, Out::from(&mut next));
    let outcome = link::iterate(group, H5_INDEX_NAME, H5_ITER_INC, out, |id, name, _| Ok(callback(id, name, data)));
    position.set(next as c_int);
    outcome
}

/// Counts the links in a group.
#[api(H5E_SYM, H5E_CANTGET, "unable to get group info")]
pub fn H5Gget_num_objs(group: hid_t, count: Out<hsize_t>) -> Result<()> {
    count.put(info(location::get(group)?)?.nlinks)
}

fn status(object: &Location) -> Result<H5G_stat_t> {
    let (info, usage) = (object.info()?, object.header_usage()?);
    Ok(H5G_stat_t {
        fileno: [object.file().id() as c_ulong, 0],
        objno: [object.address() as c_ulong, 0],
        nlink: info.link_count,
        type_: kind(object.kind()),
        mtime: info.times.change.into(),
        linklen: 0,
        ohdr: H5O_stat_t { size: usage.total, free: usage.free, nmesgs: usage.messages, nchunks: usage.chunks },
    })
}

/// Describes the object at a path, or the link there.
#[api(H5E_SYM, H5E_CANTGET, "can't get info for object")]
pub fn H5Gget_objinfo(location: hid_t, name: Text, follow_link: bool, info: Out<H5G_stat_t>) -> Result<()> {
    let start = location::get(location)?;
    let link = if follow_link { None } else { start.group().link(name.name()?).ok() };
    let symbolic =
        |type_, linklen| H5G_stat_t { fileno: [start.file().id() as _, 0], type_, linklen, ..Zeroable::zeroed() };
    info.set(match link.map(|link| link.target) {
        None | Some(Target::Hard(_)) => status(&location::find(location, name, H5P_DEFAULT)?)?,
        Some(Target::Soft(path)) => symbolic(H5G_LINK, path.len() + 1),
        Some(other) => symbolic(H5G_UDLINK, other.value().len()),
    });
    Ok(())
}

/// Gives the name at a position in a group.
#[api(H5E_SYM, H5E_CANTGET, "can't get object name")]
pub fn H5Gget_objname_by_idx(group: hid_t, position: hsize_t, name: Out<c_char>, size: usize) -> Result<isize> {
    H5Lget_name_by_idx(group, c".".into(), H5_INDEX_NAME, H5_ITER_INC, position, name, size, H5P_DEFAULT)
}

/// Tells what is at a position in a group.
#[api(H5E_SYM, H5E_BADTYPE, "can't get object info")]
pub fn H5Gget_objtype_by_idx(group: hid_t, position: hsize_t) -> Result<H5G_obj_t> {
    Ok(kind(link::member(group, c".".into(), H5_INDEX_NAME, H5_ITER_INC, position, H5P_DEFAULT)?.kind()))
}
