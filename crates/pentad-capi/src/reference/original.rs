//! The original references, which a program holds as the bytes that a file holds.

use pentad_format::datatype::ReferenceKind;
use pentad_format::reference::Part;

use super::{Held, region};
use crate::prelude::*;
use crate::{location, object};

fn kind_and_size(kind: H5R_type_t) -> Result<(ReferenceKind, usize)> {
    match kind {
        H5R_OBJECT1 => Ok((ReferenceKind::Object, H5R_OBJ_REF_BUF_SIZE)),
        H5R_DATASET_REGION1 => Ok((ReferenceKind::Region, H5R_DSET_REG_REF_BUF_SIZE)),
        _ => Err(Error::bad_value("invalid reference type")),
    }
}

fn held(location: hid_t, kind: H5R_type_t, reference: In<c_void>) -> Result<Held> {
    let ((kind, size), home) = (kind_and_size(kind)?, location::get(location)?);
    Ok(Held { reference: home.file().load_reference(reference.bytes(size)?, kind)?, home: Some(home) })
}

/// Makes a reference to an object, or to the selection of `space` in a dataset.
#[api(H5E_REFERENCE, H5E_CANTCREATE, "unable to create reference")]
pub fn H5Rcreate(reference: Out<c_void>, location: hid_t, name: Text, kind: H5R_type_t, space: hid_t) -> Result<()> {
    let (kind, size) = kind_and_size(kind)?;
    let part = |target: &_| if kind == ReferenceKind::Region { region(space, target) } else { Ok(Part::Whole) };
    let held = Held::to(location, name, H5P_DEFAULT, part)?;
    Ok(held.home()?.file().store_reference(&held.reference, kind, reference.bytes(size)?)?)
}

/// Opens the object that a reference from the file of `location` points to.
#[api(H5E_REFERENCE, H5E_CANTOPENOBJ, "unable to open object by token")]
pub fn H5Rdereference2(location: hid_t, access: hid_t, kind: H5R_type_t, reference: In<c_void>) -> Result<hid_t> {
    object::open(held(location, kind, reference)?.open()?, access)
}

/// Like `H5Rdereference2`, with default properties.
#[api(H5E_REFERENCE, H5E_CANTOPENOBJ, "unable to open object by token")]
pub fn H5Rdereference1(location: hid_t, kind: H5R_type_t, reference: In<c_void>) -> Result<hid_t> {
    H5Rdereference2(location, H5P_DEFAULT, kind, reference)
}

/// Gives the dataspace of the dataset that a region reference points to, with the region selected.
#[api(H5E_REFERENCE, H5E_CANTGET, "unable to get dataspace")]
pub fn H5Rget_region(location: hid_t, kind: H5R_type_t, reference: In<c_void>) -> Result<hid_t> {
    held(location, kind, reference)?.open_region()
}

/// Tells what kind of object a reference points to.
#[api(H5E_REFERENCE, H5E_CANTGET, "can't retrieve object type")]
pub fn H5Rget_obj_type2(
    location: hid_t,
    kind: H5R_type_t,
    reference: In<c_void>,
    found: Out<H5O_type_t>,
) -> Result<()> {
    found.set(held(location, kind, reference)?.object_type()?);
    Ok(())
}

/// Like `H5Rget_obj_type2`, in the older terms.
#[api(H5E_REFERENCE, H5E_CANTGET, "can't retrieve object type")]
pub fn H5Rget_obj_type1(location: hid_t, kind: H5R_type_t, reference: In<c_void>) -> Result<H5G_obj_t> {
    held(location, kind, reference)?.object_type()
}

/// Gives a path to the object that a reference points to, and returns its length.
#[api(H5E_REFERENCE, H5E_CANTGET, "unable to get name")]
pub fn H5Rget_name(
    location: hid_t,
    kind: H5R_type_t,
    reference: In<c_void>,
    name: Out<c_char>,
    size: usize,
) -> Result<isize> {
    held(location, kind, reference)?.object_name(name, size)
}
