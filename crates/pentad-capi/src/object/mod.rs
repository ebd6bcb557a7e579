//! Objects of any kind (H5O).

mod deprecated;
mod info;
#[cfg(test)]
mod tests;
pub mod token;

pub use info::{H5Oget_info_by_name3, H5Oget_info3, H5Ovisit3, index_size};
use pentad_engine::{ErrorKind, ObjectKind};

use crate::dataset::{self, OpenDataset};
use crate::location::{self, Location};
use crate::plist::copying::Copying;
use crate::plist::file_access::FileAccess;
use crate::prelude::*;
use crate::{datatype, link, plist};

/// Gives an object an id. A dataset access list serves both for the links to it and for a dataset.
#[inline]
pub fn open(object: Location, access: hid_t) -> Result<hid_t> {
    if access != H5P_DEFAULT && object.kind() == ObjectKind::Dataset && plist::is_dataset_access(access) {
        return dataset::open(object, access);
    }
    location::id(object)
}

/// The number by which programs know a kind of object. `H5G_obj_t` has the same.
#[inline]
pub fn kind(kind: ObjectKind) -> H5O_type_t {
    match kind {
        ObjectKind::Group => H5O_TYPE_GROUP,
        ObjectKind::Dataset => H5O_TYPE_DATASET,
        ObjectKind::NamedType => H5O_TYPE_NAMED_DATATYPE,
    }
}

/// Opens an object.
#[api(H5E_OHDR, H5E_CANTOPENOBJ, "unable to open object", async = H5Oopen_async)]
pub fn H5Oopen(location: hid_t, name: Text, access: hid_t) -> Result<hid_t> {
    open(location::find(location, name, access)?, access)
}

/// Opens the object at a position in a group.
#[api(H5E_OHDR, H5E_CANTOPENOBJ, "unable to open object", async = H5Oopen_by_idx_async)]
pub fn H5Oopen_by_idx(
    location: hid_t,
    group_name: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    access: hid_t,
) -> Result<hid_t> {
    open(link::member(location, group_name, index, order, position, access)?, access)
}

/// Opens the object that a token names.
#[api(H5E_OHDR, H5E_CANTOPENOBJ, "unable to open object")]
pub fn H5Oopen_by_token(location: hid_t, token: H5O_token_t) -> Result<hid_t> {
    H5Oopen_by_addr(location, token::address(token))
}

/// Opens the object at an address.
#[api(H5E_OHDR, H5E_CANTOPENOBJ, "unable to open object")]
pub fn H5Oopen_by_addr(location: hid_t, address: haddr_t) -> Result<hid_t> {
    ensure!(address != HADDR_UNDEF, "no address supplied");
    let location = location::get(location)?;
    location::id(location.at(location.file().object_at(address)?))
}

/// Closes a group, a dataset or a datatype.
#[api(H5E_OHDR, H5E_CANTRELEASE, "unable to close object", async = H5Oclose_async)]
pub fn H5Oclose(object: hid_t) -> Result<()> {
    match id::kind(object) {
        H5I_DATATYPE => datatype::H5Tclose(object),
        H5I_GROUP | H5I_DATASET => id::release(object).map(drop),
        _ => Err(Error::bad_type("not a valid file object ID (dataset, group, or datatype)")),
    }
}

/// Tells whether the link at a path leads to an object.
#[api(H5E_OHDR, H5E_CANTGET, "unable to determine if the object exists")]
pub fn H5Oexists_by_name(location: hid_t, name: Text, access: hid_t) -> Result<bool> {
    match location::get(location)?.open_with(name.name()?, &plist::link_access(access)?) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound { .. }) => Ok(false),
        outcome => Ok(outcome.map(|_| true)?),
    }
}

/// Makes a hard link to an open object.
#[api(H5E_OHDR, H5E_CANTCREATE, "unable to create link")]
pub fn H5Olink(object: hid_t, location: hid_t, name: Text, creation: hid_t, access: hid_t) -> Result<()> {
    let (object, spec) = (location::get(object)?, plist::link_spec(creation, access)?);
    Ok(location::get(location)?.group().link_object(name.name()?, &object, &spec)?)
}

/// Copies an object, within a file or to another.
#[api(H5E_OHDR, H5E_CANTCOPY, "unable to copy object", async = H5Ocopy_async)]
pub fn H5Ocopy(
    location: hid_t,
    name: Text,
    new_location: hid_t,
    new_name: Text,
    copying: hid_t,
    link_creation: hid_t,
) -> Result<()> {
    let (source, destination) = (location::find(location, name, H5P_DEFAULT)?, location::get(new_location)?);
    let (copying, link) = (plist::read::<Copying>(copying)?, plist::link_spec(link_creation, H5P_DEFAULT)?);
    Ok(destination.group().copy_with(new_name.name()?, &source, &copying.options(), &link, &mut &*copying)?)
}

/// Counts one more link to an object.
#[api(H5E_OHDR, H5E_LINKCOUNT, "modifying object link count failed")]
pub fn H5Oincr_refcount(object: hid_t) -> Result<()> {
    Ok(location::get(object)?.adjust_link_count(true)?)
}

/// Counts one link fewer to an object.
#[api(H5E_OHDR, H5E_LINKCOUNT, "modifying object link count failed")]
pub fn H5Odecr_refcount(object: hid_t) -> Result<()> {
    Ok(location::get(object)?.adjust_link_count(false)?)
}

/// Sets an object's comment.
#[api(H5E_OHDR, H5E_CANTSET, "can't set comment for object")]
pub fn H5Oset_comment(object: hid_t, comment: Text) -> Result<()> {
    H5Oset_comment_by_name(object, c".".into(), comment, H5P_DEFAULT)
}

/// Sets the comment of the object at a path.
#[api(H5E_OHDR, H5E_CANTSET, "can't set comment for object")]
pub fn H5Oset_comment_by_name(location: hid_t, name: Text, comment: Text, access: hid_t) -> Result<()> {
    Ok(location::find(location, name, access)?.set_comment(comment.optional().unwrap_or_default())?)
}

/// Gives an object's comment.
#[api(H5E_OHDR, H5E_CANTGET, "can't get comment for object")]
pub fn H5Oget_comment(object: hid_t, comment: Out<c_char>, size: usize) -> Result<isize> {
    H5Oget_comment_by_name(object, c".".into(), comment, size, H5P_DEFAULT)
}

/// Gives the comment of the object at a path.
#[api(H5E_OHDR, H5E_CANTGET, "can't get comment for object")]
pub fn H5Oget_comment_by_name(
    location: hid_t,
    name: Text,
    comment: Out<c_char>,
    size: usize,
    access: hid_t,
) -> Result<isize> {
    Ok(comment.text(size, &location::find(location, name, access)?.comment()?.unwrap_or_default()))
}

/// Commits the file that holds an object.
#[api(H5E_OHDR, H5E_CANTFLUSH, "unable to flush object", async = H5Oflush_async)]
pub fn H5Oflush(object: hid_t) -> Result<()> {
    let location = location::get(object)?;
    location.file().flush()?;
    match location.opening().settings.get::<FileAccess>().on_flush {
        (Some(callback), context) if callback(object, context.get()) < 0 => Err(Error::callback("object flush")),
        _ => Ok(()),
    }
}

/// Shows a SWMR reader what the writer has flushed.
#[api(H5E_OHDR, H5E_CANTLOAD, "unable to refresh object", async = H5Orefresh_async)]
pub fn H5Orefresh(object: hid_t) -> Result<()> {
    match id::find::<OpenDataset>(object) {
        Some(open) => Ok(open.dataset.refresh()?),
        None => Ok(location::get(object)?.refresh()?),
    }
}

/// Asks that an object's changes stay unseen until a flush, as all changes do.
#[api(hint)]
pub fn H5Odisable_mdc_flushes(object: hid_t) -> Result<()> {
    let object = location::get(object)?;
    ensure!(object.opening().corked.lock().insert(object.address()), "the object's flushes are disabled already");
    Ok(())
}

/// Takes that request back.
#[api(hint)]
pub fn H5Oenable_mdc_flushes(object: hid_t) -> Result<()> {
    let object = location::get(object)?;
    ensure!(object.opening().corked.lock().remove(&object.address()), "the object's flushes are not disabled");
    Ok(())
}

/// Tells whether that request stands.
#[api(hint)]
pub fn H5Oare_mdc_flushes_disabled(object: hid_t, are_disabled: Out<bool>) -> Result<()> {
    let object = location::get(object)?;
    are_disabled.put(object.opening().corked.lock().contains(&object.address()))
}
