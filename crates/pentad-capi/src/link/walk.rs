//! Going through the links of a group, and of the groups below it.

use pentad_engine::{Flow, Link};

use super::query::{info, old_info};
use crate::ffi::callback;
use crate::group::{self, OpenGroup};
use crate::listing::{Names, Sequence, verdict};
use crate::location::{self, Location};
use crate::prelude::*;

/// Calls `visit` with an id of `group`, and each link's name, until it returns anything but zero.
pub fn iterate(
    group: Location,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: Out<hsize_t>,
    mut visit: impl FnMut(hid_t, *const c_char, &Link) -> Result<herr_t>,
) -> Result<herr_t> {
    let (group, mut names) = (group::require(group)?, Names::default());
    let id = id::Owned::new(id::create(OpenGroup(group.clone()))?);
    Sequence::new(index, order)?.iterate(group.group(), position, |link| visit(id.get(), names.lend(&link.name), link))
}

/// The same for all the links below `group`, with their paths.
fn descend(
    group: Location,
    index: H5_index_t,
    order: H5_iter_order_t,
    visit: &mut dyn FnMut(hid_t, *const c_char, &Link) -> Result<herr_t>,
) -> Result<herr_t> {
    let (group, sequence, mut names) = (group::require(group)?, Sequence::new(index, order)?, Names::default());
    let (id, mut outcome) = (id::Owned::new(id::create(OpenGroup(group.clone()))?), Ok(0));
    group.group().visit_with(sequence.order, sequence.is_reversed, &mut |step| {
        outcome = visit(id.get(), names.lend(step.path), step.link).map(verdict);
        Ok(if matches!(outcome, Ok(0)) { Flow::Continue } else { Flow::Stop })
    })?;
    outcome
}

/// Calls a function for each link in a group.
#[api(H5E_LINK, H5E_BADITER, "link iteration failed", async = H5Literate_async)]
pub fn H5Literate2(
    group: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: Out<hsize_t>,
    callback: H5L_iterate2_t,
    data: *mut c_void,
) -> Result<herr_t> {
    H5Literate_by_name2(group, c".".into(), index, order, position, callback, data, H5P_DEFAULT)
}

/// Calls a function for each link in the group at a path.
#[api(H5E_LINK, H5E_BADITER, "link iteration failed")]
pub fn H5Literate_by_name2(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: Out<hsize_t>,
    callback: H5L_iterate2_t,
    data: *mut c_void,
    access: hid_t,
) -> Result<herr_t> {
    let (group, callback) = (location::find(location, group_name, access)?, callback::required(callback)?);
    iterate(group, index, order, position, |id, name, link| Ok(callback(id, name, &info(link)?, data)))
}

/// Calls a function for each link in and below a group.
#[api(H5E_LINK, H5E_BADITER, "link visitation failed")]
pub fn H5Lvisit2(
    group: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5L_iterate2_t,
    data: *mut c_void,
) -> Result<herr_t> {
    H5Lvisit_by_name2(group, c".".into(), index, order, callback, data, H5P_DEFAULT)
}

/// Calls a function for each link in and below the group at a path.
#[api(H5E_LINK, H5E_BADITER, "link visitation failed")]
pub fn H5Lvisit_by_name2(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5L_iterate2_t,
    data: *mut c_void,
    access: hid_t,
) -> Result<herr_t> {
    let (group, callback) = (location::find(location, group_name, access)?, callback::required(callback)?);
    descend(group, index, order, &mut |id, path, link| Ok(callback(id, path, &info(link)?, data)))
}

/// Calls a function for each link in a group, with addresses for tokens.
#[api(H5E_LINK, H5E_BADITER, "link iteration failed")]
pub fn H5Literate1(
    group: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: Out<hsize_t>,
    callback: H5L_iterate1_t,
    data: *mut c_void,
) -> Result<herr_t> {
    H5Literate_by_name1(group, c".".into(), index, order, position, callback, data, H5P_DEFAULT)
}

/// Calls a function for each link in the group at a path, with addresses for tokens.
#[api(H5E_LINK, H5E_BADITER, "link iteration failed")]
pub fn H5Literate_by_name1(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: Out<hsize_t>,
    callback: H5L_iterate1_t,
    data: *mut c_void,
    access: hid_t,
) -> Result<herr_t> {
    let (group, callback) = (location::find(location, group_name, access)?, callback::required(callback)?);
    iterate(group, index, order, position, |id, name, link| Ok(callback(id, name, &old_info(link)?, data)))
}

/// Calls a function for each link in and below a group, with addresses for tokens.
#[api(H5E_LINK, H5E_BADITER, "link visitation failed")]
pub fn H5Lvisit1(
    group: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5L_iterate1_t,
    data: *mut c_void,
) -> Result<herr_t> {
    H5Lvisit_by_name1(group, c".".into(), index, order, callback, data, H5P_DEFAULT)
}

/// Calls a function for each link in and below the group at a path, with addresses for tokens.
#[api(H5E_LINK, H5E_BADITER, "link visitation failed")]
pub fn H5Lvisit_by_name1(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    callback: H5L_iterate1_t,
    data: *mut c_void,
    access: hid_t,
) -> Result<herr_t> {
    let (group, callback) = (location::find(location, group_name, access)?, callback::required(callback)?);
    descend(group, index, order, &mut |id, path, link| Ok(callback(id, path, &old_info(link)?, data)))
}
