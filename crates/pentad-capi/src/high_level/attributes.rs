//! The attributes with which the high-level library describes its objects.

use bstr::BString;
use pentad_array::{Memory, MemoryMut, Rules, Selection};
use pentad_engine::{Attribute, AttributeSpec, Object};
use pentad_format::datatype::{Charset, Class, Padding};
use pentad_format::{Dataspace, Datatype};

use super::bytes_in;
use crate::datatype;
use crate::ffi::heap::c_string;
use crate::location::Location;
use crate::prelude::*;

/// The type of a C string of this length.
pub fn string_type(len: usize) -> Datatype {
    Datatype::string(len + 1, Padding::NullTerminated, Charset::Ascii)
}

pub fn find(owner: &Object, name: &[u8]) -> Result<Option<Attribute>> {
    Ok(owner.has_attribute(name)?.then(|| owner.attribute(name)).transpose()?)
}

/// Creates an attribute, in place of any that has its name.
pub fn set(owner: &Object, name: &[u8], spec: &AttributeSpec, value: Memory) -> Result<()> {
    Ok(owner.replace_attribute(name, spec, Some(value)).map(drop)?)
}

pub fn set_values(owner: &Location, name: &[u8], datatype: hid_t, shape: Dataspace, values: In<c_void>) -> Result<()> {
    let bytes = values.bytes(bytes_in(shape.element_count(), datatype)?)?;
    let spec = AttributeSpec::new(datatype::spec(datatype)?, shape);
    let write = |memory: Memory| set(owner, name, &spec, memory);
    datatype::writing(datatype, H5P_DEFAULT, Some(owner), &[], &Selection::All, bytes, write)
}

pub fn get_values(attribute: &Attribute, home: &Location, datatype: hid_t, buffer: Out<c_void>) -> Result<()> {
    let bytes = buffer.bytes(bytes_in(attribute.dataspace().element_count(), datatype)?)?;
    let read = |memory: MemoryMut| Ok(attribute.read(memory)?);
    datatype::reading(datatype, H5P_DEFAULT, Some(home), &[], &Selection::All, bytes, read)
}

pub fn set_text(owner: &Object, name: &[u8], text: &[u8]) -> Result<()> {
    let (datatype, bytes) = (string_type(text.len()), [text, b"\0"].concat());
    set(owner, name, &AttributeSpec::new(datatype.clone(), Dataspace::Scalar), Memory::flat(&datatype, &bytes))
}

/// The text of an attribute, if there is one that holds a string of fixed size.
pub fn get_text(owner: &Object, name: &[u8]) -> Result<Option<BString>> {
    let is_text =
        |it: &Attribute| matches!(it.datatype().class, Class::String(_)) && it.dataspace().element_count() == 1;
    let Some(attribute) = find(owner, name)?.filter(is_text) else { return Ok(None) };
    let datatype = string_type(attribute.datatype().size);
    let mut text = vec![0; datatype.size];
    attribute.read(MemoryMut::flat(&datatype, &mut text).with_rules(Rules::Lossy))?;
    Ok(Some(c_string(text).into_bytes().into()))
}
