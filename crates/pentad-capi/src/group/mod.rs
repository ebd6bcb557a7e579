//! Groups (H5G).

mod deprecated;

use pentad_engine::{GroupSpec, LinkStorage, Object};

use crate::location::{self, Location};
use crate::prelude::*;
use crate::{link, object, plist};

/// What a group's id holds.
pub struct OpenGroup(pub Location);

id::handle!(OpenGroup, H5I_GROUP, "a group", |group: OpenGroup| group.0.close());

/// `location`, if it is a group.
#[inline]
pub fn require(location: Location) -> Result<Location> {
    Object::require(&location, pentad_engine::ObjectKind::Group)?;
    Ok(location)
}

fn create(location: hid_t, name: Text, spec: &GroupSpec, link_creation: hid_t, access: hid_t) -> Result<hid_t> {
    let (parent, path) = (location::get(location)?, name.name()?);
    let group = parent.group().create_group(path, spec, &plist::link_spec(link_creation, access)?)?;
    id::create(OpenGroup(parent.child(path, group.into())))
}

/// Creates a group.
#[api(H5E_SYM, H5E_CANTCREATE, "unable to create group", async = H5Gcreate_async)]
pub fn H5Gcreate2(location: hid_t, name: Text, link_creation: hid_t, creation: hid_t, access: hid_t) -> Result<hid_t> {
    create(location, name, &plist::group_spec(creation)?, link_creation, access)
}

/// Creates a group with no link to it.
#[api(H5E_SYM, H5E_CANTINIT, "unable to create group")]
pub fn H5Gcreate_anon(location: hid_t, creation: hid_t, _access: hid_t) -> Result<hid_t> {
    let location = location::get(location)?;
    id::create(OpenGroup(location.at(location.file().create_anonymous_group(&plist::group_spec(creation)?)?.into())))
}

/// Opens a group.
#[api(H5E_SYM, H5E_CANTCREATE, "unable to open group", async = H5Gopen_async)]
pub fn H5Gopen2(location: hid_t, name: Text, access: hid_t) -> Result<hid_t> {
    id::create(OpenGroup(require(location::find(location, name, access)?)?))
}

/// Closes a group.
#[api(H5E_SYM, H5E_CANTDEC, "decrementing group ID failed", async = H5Gclose_async)]
pub fn H5Gclose(group: hid_t) -> Result<()> {
    id::close::<OpenGroup>(group)
}

/// Gives what a group was created with.
#[api(H5E_SYM, H5E_CANTGET, "can't get group's creation property list")]
pub fn H5Gget_create_plist(group: hid_t) -> Result<hid_t> {
    plist::for_group(id::get::<OpenGroup>(group)?.0.group().spec()?)
}

fn info(location: Location) -> Result<H5G_info_t> {
    let status = require(location)?.group().status()?;
    let storage_type = match status.storage {
        LinkStorage::SymbolTable => H5G_STORAGE_TYPE_SYMBOL_TABLE,
        LinkStorage::Compact => H5G_STORAGE_TYPE_COMPACT,
        LinkStorage::Dense => H5G_STORAGE_TYPE_DENSE,
    };
    Ok(H5G_info_t {
        storage_type,
        nlinks: status.links,
        max_corder: status.next_order as i64,
        mounted: status.is_mount_point,
    })
}

/// Tells how many links a group has, and how they are stored.
#[api(H5E_SYM, H5E_CANTGET, "unable to get group info", async = H5Gget_info_async)]
pub fn H5Gget_info(group: hid_t, group_info: Out<H5G_info_t>) -> Result<()> {
    group_info.put(info(location::get(group)?)?)
}

/// Tells the same of the group at a path.
#[api(H5E_SYM, H5E_CANTGET, "unable to get group info", async = H5Gget_info_by_name_async)]
pub fn H5Gget_info_by_name(location: hid_t, name: Text, group_info: Out<H5G_info_t>, access: hid_t) -> Result<()> {
    group_info.put(info(location::find(location, name, access)?)?)
}

/// Tells the same of the group at a position in another.
#[api(H5E_SYM, H5E_CANTGET, "unable to get group info", async = H5Gget_info_by_idx_async)]
pub fn H5Gget_info_by_idx(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    group_info: Out<H5G_info_t>,
    access: hid_t,
) -> Result<()> {
    group_info.put(info(link::member(location, group_name, index, order, position, access)?)?)
}

/// Commits the file that holds a group.
#[api(H5E_SYM, H5E_CANTFLUSH, "unable to flush group")]
pub fn H5Gflush(group: hid_t) -> Result<()> {
    id::get::<OpenGroup>(group).map(drop).and_then(|()| object::H5Oflush(group))
}

/// Shows a SWMR reader what the writer has flushed.
#[api(H5E_SYM, H5E_CANTLOAD, "unable to refresh group")]
pub fn H5Grefresh(group: hid_t) -> Result<()> {
    id::get::<OpenGroup>(group).map(drop).and_then(|()| object::H5Orefresh(group))
}
