//! Links (H5L): making, moving and removing them.

pub mod hooks;
mod query;
mod user;
mod walk;

use pentad_engine::{Group, Link, Order, Target};
pub use query::{H5Lexists, H5Lget_info2, H5Lget_name_by_idx, H5Lget_val};
pub use walk::{H5Literate2, iterate};

use crate::listing::{Members, Sequence};
use crate::location::{self, Location};
use crate::prelude::*;
use crate::{group, plist};

impl Members for Group {
    type Item = Link;

    fn count(&self) -> pentad_engine::Result<u64> {
        self.len()
    }

    fn at(&self, order: Order, position: u64) -> pentad_engine::Result<Link> {
        self.link_at(order, position)
    }

    fn all(&self, order: Order) -> pentad_engine::Result<Vec<Link>> {
        self.links(order)
    }
}

/// The group at `path`, and the link at a position in it.
pub fn at(
    location: hid_t,
    path: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    access: hid_t,
) -> Result<(Location, Link)> {
    let group = group::require(location::find(location, path, access)?)?;
    let link = Sequence::new(index, order)?.item(group.group(), position)?;
    Ok((group, link))
}

/// What the link at a position in the group at `path` leads to.
pub fn member(
    location: hid_t,
    path: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    access: hid_t,
) -> Result<Location> {
    at(location, path, index, order, position, access).and_then(|(group, link)| group.open(&link.name, access))
}

/// Two locations, either of which may be given as the same as the other.
fn pair(first: hid_t, second: hid_t) -> Result<(Location, Location)> {
    let either = |id, other| location::get(if id == H5L_SAME_LOC { other } else { id });
    Ok((either(first, second)?, either(second, first)?))
}

fn add(location: hid_t, name: Text, target: &Target, creation: hid_t, access: hid_t) -> Result<()> {
    Ok(location::get(location)?.group().add_link(name.name()?, target, &plist::link_spec(creation, access)?)?)
}

/// Makes a hard link.
#[api(H5E_LINK, H5E_CANTCREATE, "unable to create hard link", async = H5Lcreate_hard_async)]
pub fn H5Lcreate_hard(
    location: hid_t,
    path: Text,
    new_location: hid_t,
    new_name: Text,
    creation: hid_t,
    access: hid_t,
) -> Result<()> {
    let ((from, to), spec) = (pair(location, new_location)?, plist::link_spec(creation, access)?);
    Ok(to.group().link_object(new_name.name()?, &from.open_with(path.name()?, &spec.access)?, &spec)?)
}

/// Makes a soft link.
#[api(H5E_LINK, H5E_CANTCREATE, "unable to create soft link", async = H5Lcreate_soft_async)]
pub fn H5Lcreate_soft(target: Text, location: hid_t, name: Text, creation: hid_t, access: hid_t) -> Result<()> {
    add(location, name, &Target::Soft(target.name()?.into()), creation, access)
}

/// Makes a link to an object in another file.
#[api(H5E_LINK, H5E_CANTINIT, "unable to create external link")]
pub fn H5Lcreate_external(
    file: Text,
    path: Text,
    location: hid_t,
    name: Text,
    creation: hid_t,
    access: hid_t,
) -> Result<()> {
    add(location, name, &Target::External { file: file.name()?.into(), path: path.name()?.into() }, creation, access)
}

/// Moves a link.
#[api(H5E_LINK, H5E_CANTMOVE, "unable to move link")]
pub fn H5Lmove(
    location: hid_t,
    name: Text,
    new_location: hid_t,
    new_name: Text,
    creation: hid_t,
    access: hid_t,
) -> Result<()> {
    let ((from, to), new_name) = (pair(location, new_location)?, new_name.name()?);
    from.group().move_link(name.name()?, to.group(), new_name, &plist::link_spec(creation, access)?)?;
    from.note_move(name.name()?, &to, new_name);
    user::arrived(&to, new_name, access, |class| class.move_func)
}

/// Copies a link.
#[api(H5E_LINK, H5E_CANTMOVE, "unable to copy link")]
pub fn H5Lcopy(
    location: hid_t,
    name: Text,
    new_location: hid_t,
    new_name: Text,
    creation: hid_t,
    access: hid_t,
) -> Result<()> {
    let ((from, to), new_name) = (pair(location, new_location)?, new_name.name()?);
    from.group().copy_link(name.name()?, to.group(), new_name, &plist::link_spec(creation, access)?)?;
    user::arrived(&to, new_name, access, |class| class.copy_func)
}

fn remove(start: &Location, path: &[u8], access: hid_t) -> Result<()> {
    user::leaving(start, path, access)?;
    Ok(start.group().unlink_with(path, &plist::link_access(access)?)?)
}

/// Removes a link. What only it led to is deleted once nothing has that open.
#[api(H5E_LINK, H5E_CANTDELETE, "unable to delete link", async = H5Ldelete_async)]
pub fn H5Ldelete(location: hid_t, name: Text, access: hid_t) -> Result<()> {
    remove(&location::get(location)?, name.name()?, access)
}

/// Removes the link at a position in a group.
#[api(H5E_LINK, H5E_CANTDELETE, "unable to delete link", async = H5Ldelete_by_idx_async)]
pub fn H5Ldelete_by_idx(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    access: hid_t,
) -> Result<()> {
    at(location, group_name, index, order, position, access)
        .and_then(|(group, link)| remove(&group, &link.name, access))
}
