//! Strings, and the tags of opaque types.

use pentad_format::Datatype;
use pentad_format::datatype::{self as format, Charset, Class, Padding};

use super::{change_innermost, get, innermost, undefined};
use crate::ffi::heap;
use crate::prelude::*;

fn text(datatype: hid_t) -> Result<format::Text> {
    match innermost(get(datatype)?.datatype()).class {
        Class::String(text) | Class::VarString(text) => Ok(text),
        _ => Err(undefined()),
    }
}

fn change_text(datatype: hid_t, edit: impl FnOnce(&mut format::Text)) -> Result<()> {
    change_innermost(datatype, |inner| {
        let (Class::String(text) | Class::VarString(text)) = &mut inner.class else { return Err(undefined()) };
        edit(text);
        Ok(())
    })
}

/// Tells whether a type is a string of any length.
#[api]
pub fn H5Tis_variable_str(datatype: hid_t) -> Result<bool> {
    Ok(matches!(get(datatype)?.datatype().class, Class::VarString(_)))
}

/// Gives the encoding of a string.
#[api]
pub fn H5Tget_cset(datatype: hid_t) -> Result<H5T_cset_t> {
    Ok(if text(datatype)?.charset == Charset::Utf8 { H5T_CSET_UTF8 } else { H5T_CSET_ASCII })
}

/// Sets the encoding of a string.
#[api]
pub fn H5Tset_cset(datatype: hid_t, encoding: H5T_cset_t) -> Result<()> {
    ensure!(matches!(encoding, H5T_CSET_ASCII | H5T_CSET_UTF8), "illegal character set type");
    change_text(datatype, |text| text.charset = if encoding == H5T_CSET_UTF8 { Charset::Utf8 } else { Charset::Ascii })
}

/// Tells what follows the text in a string's field.
#[api]
pub fn H5Tget_strpad(datatype: hid_t) -> Result<H5T_str_t> {
    Ok(match text(datatype)?.padding {
        Padding::NullTerminated => H5T_STR_NULLTERM,
        Padding::NullPadded => H5T_STR_NULLPAD,
        Padding::SpacePadded => H5T_STR_SPACEPAD,
    })
}

/// Sets what follows the text in a string's field.
#[api]
pub fn H5Tset_strpad(datatype: hid_t, padding: H5T_str_t) -> Result<()> {
    let padding = match padding {
        H5T_STR_NULLTERM => Padding::NullTerminated,
        H5T_STR_NULLPAD => Padding::NullPadded,
        H5T_STR_SPACEPAD => Padding::SpacePadded,
        _ => return Err(Error::bad_value("illegal string pad type")),
    };
    change_text(datatype, |text| text.padding = padding)
}

/// Gives the tag of an opaque type, for the caller to free.
#[api]
pub fn H5Tget_tag(datatype: hid_t) -> Result<*mut c_char> {
    if let Class::Opaque(tag) = &innermost(get(datatype)?.datatype()).class {
        heap::text(tag)
    } else {
        Err(undefined())
    }
}

/// Sets the tag of an opaque type.
#[api]
pub fn H5Tset_tag(datatype: hid_t, tag: Text) -> Result<()> {
    let tag = tag.bytes()?;
    ensure!(tag.len() < H5T_OPAQUE_TAG_MAX as usize, "tag too long");
    change_innermost(datatype, |inner| {
        let Class::Opaque(_) = inner.class else { return Err(Error::bad_type("not an opaque data type")) };
        *inner = Datatype::opaque(inner.size, tag);
        Ok(())
    })
}
