//! The attributes that hold classes, names and labels.

use bstr::BString;
use pentad_array::{Arena, Memory};
use pentad_format::datatype::{Charset, Class, Padding};
use pentad_format::object::until_terminator;
use pentad_format::{Dataspace, Datatype};

use super::put;
use crate::elements::Elements;
use crate::{Attribute, Object, Result};

/// The strings in `attribute`. One of another type has none.
pub(super) fn all(attribute: &Attribute) -> Result<Vec<Option<BString>>> {
    let Elements { datatype, bytes, arena } = attribute.elements()?;
    let elements = bytes.chunks_exact(datatype.size);
    match datatype.class {
        Class::String(_) => Ok(elements.map(|text| Some(until_terminator(text).into())).collect()),
        Class::VarString(_) => elements.map(|descriptor| Ok(arena.get(descriptor)?.map(BString::from))).collect(),
        _ => Ok(Vec::new()),
    }
}

pub(super) fn first(attribute: &Attribute) -> Result<Option<BString>> {
    Ok(all(attribute)?.into_iter().next().flatten())
}

/// Stores one string of fixed size.
pub(super) fn store(object: &Object, name: &[u8], text: &[u8]) -> Result<()> {
    let datatype = Datatype::string(text.len() + 1, Padding::NullTerminated, Charset::Ascii);
    put(object, name, &datatype, Dataspace::Scalar, Memory::flat(&datatype, &[text, &[0]].concat()))
}

/// Stores strings of any size.
pub(super) fn store_list(object: &Object, name: &[u8], texts: &[Option<BString>]) -> Result<()> {
    let mut value = Elements::new(&Datatype::var_string(Charset::Ascii, Arena::PLACEMENT));
    for text in texts {
        value.bytes.extend(text.as_ref().map_or([0; 16], |text| value.arena.push(text)));
    }
    value.with_memory(|memory| put(object, name, &value.datatype, Dataspace::fixed(&[texts.len() as u64]), memory))
}
