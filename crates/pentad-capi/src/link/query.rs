//! What a link says.

use pentad_engine::{Link, Target};

use super::{at, user};
use crate::object::token;
use crate::prelude::*;
use crate::{location, plist};

fn find(location: hid_t, name: Text, access: hid_t) -> Result<Link> {
    Ok(location::get(location)?.group().link_with(name.name()?, &plist::link_access(access)?)?)
}

/// The value of any link but a hard one, as programs see it.
fn value(link: &Link) -> Result<Vec<u8>> {
    match &link.target {
        Target::Hard(_) => Err(Error::new(&H5E_LINK, &H5E_BADTYPE, "object is not a symbolic or user-defined link")),
        Target::Soft(path) => Ok([path, &[0][..]].concat()),
        Target::External { .. } => Ok(link.target.value()),
        Target::User { class, data } => user::value(&link.name, *class, data),
    }
}

fn give_value(link: &Link, buffer: Out<c_void>, size: usize) -> Result<()> {
    let mut value = value(link)?;
    if let (Target::Soft(_), Some(last)) = (&link.target, size.checked_sub(1).and_then(|last| value.get_mut(last))) {
        *last = 0;
    }
    buffer.set_bytes(size, &value);
    Ok(())
}

#[inline]
pub fn info(link: &Link) -> Result<H5L_info2_t> {
    let mut info = H5L_info2_t {
        type_: link.target.class().into(),
        corder_valid: link.creation_order.is_some(),
        corder: link.creation_order.unwrap_or(0) as i64,
        cset: link.charset as H5T_cset_t,
        ..Zeroable::zeroed()
    };
    match link.target {
        Target::Hard(address) => info.u.token = token::of(address),
        _ => info.u.val_size = value(link)?.len(),
    }
    Ok(info)
}

pub fn old_info(link: &Link) -> Result<H5L_info1_t> {
    let H5L_info2_t { type_, corder_valid, corder, cset, .. } = info(link)?;
    let u = match link.target {
        Target::Hard(address) => H5L_info1_u_t { address },
        _ => H5L_info1_u_t { val_size: value(link)?.len() },
    };
    Ok(H5L_info1_t { type_, corder_valid, corder, cset, u })
}

/// Tells whether a path ends in a link, even one that leads nowhere.
#[api(H5E_LINK, H5E_CANTGET, "unable to check link existence")]
pub fn H5Lexists(location: hid_t, name: Text, access: hid_t) -> Result<bool> {
    Ok(location::get(location)?.group().exists_with(name.name()?, &plist::link_access(access)?)?)
}

/// Tells the same, through a pointer.
#[api(H5E_LINK, H5E_CANTGET, "unable to check link existence")]
pub fn H5Lexists_async(
    _app_file: Text,
    _app_function: Text,
    _app_line: c_uint,
    location: hid_t,
    name: Text,
    exists: Out<bool>,
    access: hid_t,
    event_set: hid_t,
) -> Result<()> {
    crate::event_set::check(event_set)?;
    exists.put(H5Lexists(location, name, access)?)
}

/// Describes a link.
#[api(H5E_LINK, H5E_CANTGET, "unable to get link info")]
pub fn H5Lget_info2(location: hid_t, name: Text, link_info: Out<H5L_info2_t>, access: hid_t) -> Result<()> {
    info(&find(location, name, access)?).map(|info| link_info.set(info))
}

/// Describes a link, with an address for a token.
#[api(H5E_LINK, H5E_CANTGET, "unable to get link info")]
pub fn H5Lget_info1(location: hid_t, name: Text, link_info: Out<H5L_info1_t>, access: hid_t) -> Result<()> {
    old_info(&find(location, name, access)?).map(|info| link_info.set(info))
}

/// Describes the link at a position in a group.
#[api(H5E_LINK, H5E_CANTGET, "unable to get link info")]
pub fn H5Lget_info_by_idx2(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    link_info: Out<H5L_info2_t>,
    access: hid_t,
) -> Result<()> {
    info(&at(location, group_name, index, order, position, access)?.1).map(|info| link_info.set(info))
}

/// Describes the link at a position in a group, with an address for a token.
#[api(H5E_LINK, H5E_CANTGET, "unable to get link info")]
pub fn H5Lget_info_by_idx1(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    link_info: Out<H5L_info1_t>,
    access: hid_t,
) -> Result<()> {
    old_info(&at(location, group_name, index, order, position, access)?.1).map(|info| link_info.set(info))
}

/// Gives the name of the link at a position in a group.
#[api(H5E_LINK, H5E_CANTGET, "unable to get link name")]
pub fn H5Lget_name_by_idx(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    name: Out<c_char>,
    size: usize,
    access: hid_t,
) -> Result<isize> {
    Ok(name.text(size, &at(location, group_name, index, order, position, access)?.1.name))
}

/// Gives the value of any link but a hard one.
#[api(H5E_LINK, H5E_CANTGET, "unable to get link value")]
pub fn H5Lget_val(location: hid_t, name: Text, buffer: Out<c_void>, size: usize, access: hid_t) -> Result<()> {
    give_value(&find(location, name, access)?, buffer, size)
}

/// Gives the value of the link at a position in a group.
#[api(H5E_LINK, H5E_CANTGET, "unable to get link value")]
pub fn H5Lget_val_by_idx(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    buffer: Out<c_void>,
    size: usize,
    access: hid_t,
) -> Result<()> {
    give_value(&at(location, group_name, index, order, position, access)?.1, buffer, size)
}

/// Finds the two names in the value of an external link.
#[api]
pub fn H5Lunpack_elink_val(
    value: In<c_void>,
    size: usize,
    flags: Out<c_uint>,
    file: Out<*const c_char>,
    path: Out<*const c_char>,
) -> Result<()> {
    let [0, names @ .., 0] = value.bytes(size)? else { return Err(Error::bad_value("not an external link's value")) };
    let split = names.iter().position(|&byte| byte == 0).ok_or_else(|| Error::bad_value("the value has no path"))?;
    flags.set(0);
    file.set(names.as_ptr().cast());
    path.set(names[split + 1..].as_ptr().cast());
    Ok(())
}
