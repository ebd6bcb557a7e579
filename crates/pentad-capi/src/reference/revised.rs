//! The references that 1.12 brought, which know their file.

use bstr::BString;
use pentad_format::reference::Part;

use super::{Held, decode, destroy, region};
use crate::ffi::heap::c_string;
use crate::prelude::*;
use crate::{location, object};

fn optional<'a>(reference: In<'a, H5R_ref_t>) -> Result<Option<&'a Held>> {
    Held::read(reference.untyped().bytes(size_of::<H5R_ref_t>())?)
}

fn held<'a>(reference: impl Into<In<'a, H5R_ref_t>>) -> Result<&'a Held> {
    optional(reference.into())?.ok_or_else(|| Error::bad_value("the reference is null"))
}

fn bytes<'a>(reference: Out<'a, H5R_ref_t>) -> Result<&'a mut [u8]> {
    reference.untyped().bytes(size_of::<H5R_ref_t>())
}

fn attribute_name(held: &Held) -> Result<&BString> {
    if let Part::Attribute(name) = &held.reference.part {
        Ok(name)
    } else {
        Err(Error::bad_value("not an attribute reference"))
    }
}

/// Makes a reference to an object.
#[api(H5E_REFERENCE, H5E_CANTCREATE, "unable to create object reference")]
pub fn H5Rcreate_object(location: hid_t, name: Text, access: hid_t, reference: Out<H5R_ref_t>) -> Result<()> {
    Held::to(location, name, access, |_| Ok(Part::Whole))?.write(bytes(reference)?);
    Ok(())
}

/// Makes a reference to the selection of `space` in a dataset.
#[api(H5E_REFERENCE, H5E_CANTCREATE, "unable to create region reference")]
pub fn H5Rcreate_region(
    location: hid_t,
    name: Text,
    space: hid_t,
    access: hid_t,
    reference: Out<H5R_ref_t>,
) -> Result<()> {
    Held::to(location, name, access, |target| region(space, target))?.write(bytes(reference)?);
    Ok(())
}

/// Makes a reference to an attribute of an object.
#[api(H5E_REFERENCE, H5E_CANTCREATE, "unable to create attribute reference")]
pub fn H5Rcreate_attr(
    location: hid_t,
    name: Text,
    attribute: Text,
    access: hid_t,
    reference: Out<H5R_ref_t>,
) -> Result<()> {
    Held::to(location, name, access, |_| Ok(Part::Attribute(attribute.name()?.into())))?.write(bytes(reference)?);
    Ok(())
}

/// Ends a reference, which kept its file open.
#[api]
pub fn H5Rdestroy(reference: Out<H5R_ref_t>) -> Result<()> {
    destroy(bytes(reference)?)
}

/// Copies a reference. Each copy must be destroyed.
#[api]
pub fn H5Rcopy(source: In<H5R_ref_t>, destination: Out<H5R_ref_t>) -> Result<()> {
    match optional(source)?.cloned() {
        Some(copy) => copy.write(bytes(destination)?),
        None => bytes(destination)?.fill(0),
    }
    Ok(())
}

/// Tells whether a reference is to an object, a region or an attribute.
#[api]
pub fn H5Rget_type(reference: In<H5R_ref_t>) -> Result<H5R_type_t> {
    Ok(match optional(reference)?.map(|held| &held.reference.part) {
        None => H5R_OBJECT1,
        Some(Part::Whole) => H5R_OBJECT2,
        Some(Part::Region { .. }) => H5R_DATASET_REGION2,
        Some(Part::Attribute(_)) => H5R_ATTR,
    })
}

/// Tells whether two references point to the same thing.
#[api]
pub fn H5Requal(first: In<H5R_ref_t>, second: In<H5R_ref_t>) -> Result<bool> {
    Ok(match (optional(first)?, optional(second)?) {
        (Some(first), Some(second)) => {
            let same_part = match (&first.reference.part, &second.reference.part) {
                (Part::Region { selection: a, .. }, Part::Region { selection: b, .. }) => decode(a)? == decode(b)?,
                (a, b) => a == b,
            };
            same_part
                && first.reference.object == second.reference.object
                && first.file_name()? == second.file_name()?
        }
        (first, second) => first.is_none() && second.is_none(),
    })
}

/// Opens the object that a reference points to, or into.
#[api(H5E_REFERENCE, H5E_CANTOPENOBJ, "unable to open object by token", async = H5Ropen_object_async)]
pub fn H5Ropen_object(reference: Out<H5R_ref_t>, _reference_access: hid_t, access: hid_t) -> Result<hid_t> {
    object::open(held(reference)?.open()?, access)
}

/// Gives the dataspace of the dataset that a region reference points to, with the region selected.
#[api(H5E_REFERENCE, H5E_CANTOPENOBJ, "unable to open region", async = H5Ropen_region_async)]
pub fn H5Ropen_region(reference: Out<H5R_ref_t>, _reference_access: hid_t, _access: hid_t) -> Result<hid_t> {
    held(reference)?.open_region()
}

/// Opens the attribute that a reference points to.
#[api(H5E_REFERENCE, H5E_CANTOPENOBJ, "unable to open attribute", async = H5Ropen_attr_async)]
pub fn H5Ropen_attr(reference: Out<H5R_ref_t>, _reference_access: hid_t, access: hid_t) -> Result<hid_t> {
    let held = held(reference)?;
    let name = c_string(attribute_name(held)?.clone());
    let owner = id::Owned::new(location::id(held.open()?)?);
    crate::attribute::H5Aopen(owner.get(), name.as_c_str().into(), access)
}

/// Tells what kind of object a reference points to, or into.
#[api(H5E_REFERENCE, H5E_CANTGET, "can't retrieve object type")]
pub fn H5Rget_obj_type3(reference: Out<H5R_ref_t>, _reference_access: hid_t, found: Out<H5O_type_t>) -> Result<()> {
    found.set(held(reference)?.object_type()?);
    Ok(())
}

/// Gives the name of the file that a reference points into, and returns its length.
#[api(H5E_REFERENCE, H5E_CANTGET, "unable to retrieve file name")]
pub fn H5Rget_file_name(reference: In<H5R_ref_t>, name: Out<c_char>, size: usize) -> Result<isize> {
    Ok(name.text(size, held(reference)?.file_name()?))
}

/// Gives a path to the object that a reference points to, and returns its length.
#[api(H5E_REFERENCE, H5E_CANTGET, "can't retrieve object name")]
pub fn H5Rget_obj_name(
    reference: Out<H5R_ref_t>,
    _reference_access: hid_t,
    name: Out<c_char>,
    size: usize,
) -> Result<isize> {
    held(reference)?.object_name(name, size)
}

/// Gives the name of the attribute that a reference points to, and returns its length.
#[api]
pub fn H5Rget_attr_name(reference: In<H5R_ref_t>, name: Out<c_char>, size: usize) -> Result<isize> {
    Ok(name.text(size, attribute_name(held(reference)?)?))
}
