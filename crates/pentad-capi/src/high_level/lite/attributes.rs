//! Attributes, by the path of their object.

use pentad_format::Dataspace;

use super::describe;
use crate::high_level::attributes::{get_values, set_text, set_values};
use crate::high_level::{in_memory, object};
use crate::location;
use crate::prelude::*;

/// Sets an attribute of one axis. The Fortran wrappers call this too.
#[api]
pub(super) fn H5LT_set_attribute_numerical(
    location: hid_t,
    path: Text,
    name: Text,
    len: usize,
    datatype: hid_t,
    data: In<c_void>,
) -> Result<()> {
    set_values(&object(location, path)?, name.name()?, datatype, Dataspace::fixed(&[len as u64]), data)
}

/// Sets an attribute of one string.
#[api]
pub fn H5LTset_attribute_string(location: hid_t, path: Text, name: Text, text: Text) -> Result<()> {
    set_text(&*object(location, path)?, name.name()?, text.bytes()?)
}

/// Reads an attribute.
#[api]
pub fn H5LTget_attribute(location: hid_t, path: Text, name: Text, datatype: hid_t, data: Out<c_void>) -> Result<()> {
    let owner = object(location, path)?;
    get_values(&owner.attribute(name.name()?)?, &owner, datatype, data)
}

/// Reads an attribute of text, in its own type.
#[api]
pub fn H5LTget_attribute_string(location: hid_t, path: Text, name: Text, text: Out<c_char>) -> Result<()> {
    let owner = object(location, path)?;
    let attribute = owner.attribute(name.name()?)?;
    get_values(&attribute, &owner, in_memory(attribute.datatype())?.get(), text.untyped())
}

/// Gives the number of axes of an attribute.
#[api]
pub fn H5LTget_attribute_ndims(location: hid_t, path: Text, name: Text, rank: Out<c_int>) -> Result<()> {
    rank.put(object(location, path)?.attribute(name.name()?)?.dataspace().rank() as c_int)
}

/// Gives the shape of an attribute, and the class and size of its type.
#[api]
pub fn H5LTget_attribute_info(
    location: hid_t,
    path: Text,
    name: Text,
    dims: Out<hsize_t>,
    class: Out<H5T_class_t>,
    size: Out<usize>,
) -> Result<()> {
    let attribute = object(location, path)?.attribute(name.name()?)?;
    describe(attribute.dataspace(), attribute.datatype(), dims, class, size);
    Ok(())
}

/// Tells whether an object has an attribute.
#[api]
pub fn H5LTfind_attribute(object: hid_t, name: Text) -> Result<bool> {
    Ok(location::get(object)?.has_attribute(name.name()?)?)
}
