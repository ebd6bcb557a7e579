//! Attributes (H5A): making, opening, reading and writing them.

mod listed;

pub use listed::H5Aiterate2;
use pentad_array::Selection;
use pentad_engine::{Attribute, AttributeSpec, Object};

use crate::fast_forward::Movable;
use crate::location::{self, Location};
use crate::prelude::*;
use crate::{dataspace, datatype, event_set, plist};

/// What an attribute's id holds.
pub struct OpenAttribute {
    attribute: Attribute,
    pub owner: Location,
}

id::handle!(OpenAttribute, H5I_ATTR, "an attribute", |OpenAttribute { attribute, owner }| {
    drop(attribute);
    owner.close()
});

impl Movable for OpenAttribute {
    fn moved_to(&self, owner: Object) -> Result<Self> {
        Ok(Self { attribute: owner.attribute(self.attribute.name())?, owner: self.owner.moved_to(owner) })
    }
}

/// The path that leads nowhere else.
const HERE: &CStr = c".";

#[inline]
#[track_caller]
fn get(attribute: hid_t) -> Result<id::Ref<OpenAttribute>> {
    id::get(attribute)
}

/// The object at `path`, whose attributes are meant.
#[inline]
fn owner(location: hid_t, path: Text, access: hid_t) -> Result<Location> {
    if id::kind(location) == H5I_ATTR {
        return Err(Error::bad_type("location is not valid for an attribute"));
    }
    location::find(location, path, access)
}

fn info(attribute: &Attribute) -> H5A_info_t {
    H5A_info_t {
        corder_valid: attribute.creation_order().is_some(),
        corder: attribute.creation_order().unwrap_or(0),
        cset: attribute.charset() as H5T_cset_t,
        data_size: attribute.storage_size(),
    }
}

/// Creates an attribute of the object at a path.
#[api(H5E_ATTR, H5E_CANTCREATE, "unable to create attribute", async = H5Acreate_by_name_async)]
pub fn H5Acreate_by_name(
    location: hid_t,
    path: Text,
    name: Text,
    datatype: hid_t,
    space: hid_t,
    creation: hid_t,
    _access: hid_t,
    link_access: hid_t,
) -> Result<hid_t> {
    let (owner, dataspace) = (owner(location, path, link_access)?, dataspace::get(space)?.extent().clone());
    let spec = AttributeSpec { datatype: datatype::spec(datatype)?, dataspace, charset: plist::charset(creation)? };
    id::create(OpenAttribute { attribute: owner.create_attribute(name.name()?, &spec, None)?, owner })
}

/// Creates an attribute.
#[api(H5E_ATTR, H5E_CANTCREATE, "unable to create attribute", async = H5Acreate_async)]
pub fn H5Acreate2(
    object: hid_t,
    name: Text,
    datatype: hid_t,
    space: hid_t,
    creation: hid_t,
    access: hid_t,
) -> Result<hid_t> {
    H5Acreate_by_name(object, HERE.into(), name, datatype, space, creation, access, H5P_DEFAULT)
}

/// Creates an attribute, with no access list.
#[api(H5E_ATTR, H5E_CANTINIT, "unable to create attribute")]
pub fn H5Acreate1(object: hid_t, name: Text, datatype: hid_t, space: hid_t, creation: hid_t) -> Result<hid_t> {
    H5Acreate2(object, name, datatype, space, creation, H5P_DEFAULT)
}

/// Opens an attribute of the object at a path.
#[api(H5E_ATTR, H5E_CANTOPENOBJ, "unable to open attribute", async = H5Aopen_by_name_async)]
pub fn H5Aopen_by_name(location: hid_t, path: Text, name: Text, _access: hid_t, link_access: hid_t) -> Result<hid_t> {
    let owner = owner(location, path, link_access)?;
    id::create(OpenAttribute { attribute: owner.attribute(name.name()?)?, owner })
}

/// Opens an attribute.
#[api(H5E_ATTR, H5E_CANTOPENOBJ, "unable to open attribute", async = H5Aopen_async)]
pub fn H5Aopen(object: hid_t, name: Text, access: hid_t) -> Result<hid_t> {
    H5Aopen_by_name(object, HERE.into(), name, access, H5P_DEFAULT)
}

/// Opens an attribute, with no access list.
#[api(H5E_ATTR, H5E_CANTOPENOBJ, "unable to open attribute")]
pub fn H5Aopen_name(object: hid_t, name: Text) -> Result<hid_t> {
    H5Aopen(object, name, H5P_DEFAULT)
}

/// Closes an attribute.
#[api(H5E_ATTR, H5E_CANTDEC, "decrementing attribute ID failed", async = H5Aclose_async)]
pub fn H5Aclose(attribute: hid_t) -> Result<()> {
    id::close::<OpenAttribute>(attribute)
}

impl OpenAttribute {
    /// The bytes that its elements take as `datatype`.
    #[inline]
    fn size_as(&self, datatype: hid_t) -> Result<usize> {
        Ok((self.attribute.dataspace().element_count() as usize).saturating_mul(datatype::H5Tget_size(datatype)?))
    }
}

/// Reads all the elements of an attribute.
#[api(H5E_ATTR, H5E_READERROR, "unable to read attribute", async = H5Aread_async)]
pub fn H5Aread(attribute: hid_t, datatype: hid_t, buffer: Out<c_void>) -> Result<()> {
    let open = get(attribute)?;
    let bytes = buffer.bytes(open.size_as(datatype)?)?;
    datatype::reading(datatype, H5P_DEFAULT, Some(&open.owner), &[], &Selection::All, bytes, |memory| {
        Ok(open.attribute.read(memory)?)
    })
}

/// Writes all the elements of an attribute.
#[api(H5E_ATTR, H5E_WRITEERROR, "unable to write attribute", async = H5Awrite_async)]
pub fn H5Awrite(attribute: hid_t, datatype: hid_t, buffer: In<c_void>) -> Result<()> {
    let open = get(attribute)?;
    let bytes = buffer.bytes(open.size_as(datatype)?)?;
    datatype::writing(datatype, H5P_DEFAULT, Some(&open.owner), &[], &Selection::All, bytes, |memory| {
        Ok(open.attribute.write(memory)?)
    })
}

/// Gives the shape of an attribute.
#[api]
pub fn H5Aget_space(attribute: hid_t) -> Result<hid_t> {
    let open = get(attribute)?;
    dataspace::create_whole(|| open.attribute.dataspace().clone())
}

/// Gives the type of an attribute's elements.
#[api(H5E_ATTR, H5E_CANTGET, "unable to get datatype of attribute")]
pub fn H5Aget_type(attribute: hid_t) -> Result<hid_t> {
    let OpenAttribute { attribute, owner } = &*get(attribute)?;
    datatype::create(attribute.datatype(), attribute.named_type()?.map(|named| owner.at(named.into())))
}

/// Gives what an attribute was created with.
#[api]
pub fn H5Aget_create_plist(attribute: hid_t) -> Result<hid_t> {
    plist::for_name(get(attribute)?.attribute.charset())
}

/// Gives the name of an attribute.
#[api]
pub fn H5Aget_name(attribute: hid_t, size: usize, name: Out<c_char>) -> Result<isize> {
    Ok(name.text(size, get(attribute)?.attribute.name()))
}

/// Gives the bytes that an attribute's elements take in the file.
#[api]
pub fn H5Aget_storage_size(attribute: hid_t) -> Result<hsize_t> {
    Ok(get(attribute)?.attribute.storage_size())
}

/// Describes an attribute.
#[api]
pub fn H5Aget_info(attribute: hid_t, attribute_info: Out<H5A_info_t>) -> Result<()> {
    attribute_info.put(info(&get(attribute)?.attribute))
}

/// Describes an attribute of the object at a path.
#[api(H5E_ATTR, H5E_CANTGET, "unable to get attribute info")]
pub fn H5Aget_info_by_name(
    location: hid_t,
    path: Text,
    name: Text,
    attribute_info: Out<H5A_info_t>,
    link_access: hid_t,
) -> Result<()> {
    attribute_info.put(info(&owner(location, path, link_access)?.attribute(name.name()?)?))
}

/// Tells whether the object at a path has an attribute.
#[api(H5E_ATTR, H5E_CANTGET, "unable to determine if attribute exists")]
pub fn H5Aexists_by_name(location: hid_t, path: Text, name: Text, link_access: hid_t) -> Result<bool> {
    Ok(owner(location, path, link_access)?.has_attribute(name.name()?)?)
}

/// Tells the same, through a pointer.
#[api(H5E_ATTR, H5E_CANTGET, "unable to determine if attribute exists")]
pub fn H5Aexists_by_name_async(
    _app_file: Text,
    _app_function: Text,
    _app_line: c_uint,
    location: hid_t,
    path: Text,
    name: Text,
    exists: Out<bool>,
    link_access: hid_t,
    event_set: hid_t,
) -> Result<()> {
    event_set::check(event_set)?;
    exists.put(H5Aexists_by_name(location, path, name, link_access)?)
}

/// Tells whether an object has an attribute.
#[api(H5E_ATTR, H5E_CANTGET, "unable to determine if attribute exists")]
pub fn H5Aexists(object: hid_t, name: Text) -> Result<bool> {
    H5Aexists_by_name(object, HERE.into(), name, H5P_DEFAULT)
}

/// Tells the same, through a pointer.
#[api(H5E_ATTR, H5E_CANTGET, "unable to determine if attribute exists")]
pub fn H5Aexists_async(
    app_file: Text,
    app_function: Text,
    app_line: c_uint,
    object: hid_t,
    name: Text,
    exists: Out<bool>,
    event_set: hid_t,
) -> Result<()> {
    H5Aexists_by_name_async(app_file, app_function, app_line, object, HERE.into(), name, exists, H5P_DEFAULT, event_set)
}

/// Renames an attribute of the object at a path.
#[api(H5E_ATTR, H5E_CANTRENAME, "can't rename attribute", async = H5Arename_by_name_async)]
pub fn H5Arename_by_name(location: hid_t, path: Text, name: Text, new_name: Text, link_access: hid_t) -> Result<()> {
    let (owner, name, new_name) = (owner(location, path, link_access)?, name.name()?, new_name.name()?);
    if name == new_name { Ok(()) } else { Ok(owner.rename_attribute(name, new_name)?) }
}

/// Renames an attribute.
#[api(H5E_ATTR, H5E_CANTRENAME, "can't rename attribute", async = H5Arename_async)]
pub fn H5Arename(object: hid_t, name: Text, new_name: Text) -> Result<()> {
    H5Arename_by_name(object, HERE.into(), name, new_name, H5P_DEFAULT)
}

/// Deletes an attribute of the object at a path.
#[api(H5E_ATTR, H5E_CANTDELETE, "unable to delete attribute")]
pub fn H5Adelete_by_name(location: hid_t, path: Text, name: Text, link_access: hid_t) -> Result<()> {
    Ok(owner(location, path, link_access)?.delete_attribute(name.name()?)?)
}

/// Deletes an attribute.
#[api(H5E_ATTR, H5E_CANTDELETE, "unable to delete attribute")]
pub fn H5Adelete(object: hid_t, name: Text) -> Result<()> {
    H5Adelete_by_name(object, HERE.into(), name, H5P_DEFAULT)
}
