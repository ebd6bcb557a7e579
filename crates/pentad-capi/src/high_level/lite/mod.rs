//! Common jobs in one call each (H5LT).

mod attributes;
mod file_image;
mod parse;
mod print;
mod typed;

use bstr::ByteSlice;
use pentad_array::Selection;
use pentad_engine::{DatasetSpec, ObjectKind};
use pentad_format::{Dataspace, Datatype};

use super::attributes::string_type;
use super::{Opened, in_memory};
use crate::prelude::*;
use crate::{datatype, location};

/// Gives what `H5LTget_dataset_info` and `H5LTget_attribute_info` do.
fn describe(shape: &Dataspace, stored: &Datatype, dims: Out<hsize_t>, class: Out<H5T_class_t>, size: Out<usize>) {
    dims.set_all(shape.dims());
    class.set(datatype::class(&stored.class));
    size.set(stored.placed(pentad_format::datatype::Placement::C).size);
}

/// Creates a dataset, and writes it unless `data` is null.
#[api]
pub fn H5LTmake_dataset(
    location: hid_t,
    name: Text,
    rank: c_int,
    dims: In<hsize_t>,
    datatype: hid_t,
    data: In<c_void>,
) -> Result<()> {
    ensure!((0..=H5S_MAX_RANK).contains(&rank), "the rank {rank} is not between 0 and 32");
    let spec = DatasetSpec::new(datatype::spec(datatype)?, Dataspace::fixed(dims.slice(rank as usize)?));
    let made = Opened::create(location, name, &spec)?;
    if data.is_null() { Ok(()) } else { made.write_from(&Selection::All, datatype, data) }
}

/// Stores a dataset of one string.
#[api]
pub fn H5LTmake_dataset_string(location: hid_t, name: Text, text: Text) -> Result<()> {
    let text = text.c_str().unwrap_or_default().to_bytes_with_nul();
    let datatype = datatype::lend(&string_type(text.len() - 1))?;
    H5LTmake_dataset(location, name, 0, In::NULL, datatype.get(), In::from(text).untyped())
}

/// Reads all of a dataset.
#[api]
pub fn H5LTread_dataset(location: hid_t, name: Text, datatype: hid_t, data: Out<c_void>) -> Result<()> {
    Opened::by_name(location, name)?.read_into(&Selection::All, datatype, data)
}

/// Reads a dataset of text, in its own type.
#[api]
pub fn H5LTread_dataset_string(location: hid_t, name: Text, text: Out<c_char>) -> Result<()> {
    let dataset = Opened::by_name(location, name)?;
    dataset.read_into(&Selection::All, in_memory(dataset.datatype())?.get(), text.untyped())
}

/// Gives the number of axes of a dataset.
#[api]
pub fn H5LTget_dataset_ndims(location: hid_t, name: Text, rank: Out<c_int>) -> Result<()> {
    rank.put(Opened::by_name(location, name)?.dims().len() as c_int)
}

/// Gives the shape of a dataset, and the class and size of its type.
#[api]
pub fn H5LTget_dataset_info(
    location: hid_t,
    name: Text,
    dims: Out<hsize_t>,
    class: Out<H5T_class_t>,
    size: Out<usize>,
) -> Result<()> {
    Opened::by_name(location, name).map(|it| describe(&it.dataspace(), it.datatype(), dims, class, size))
}

/// Tells whether a group has a link of this name.
#[api]
pub fn H5LTfind_dataset(group: hid_t, name: Text) -> Result<bool> {
    let (group, name) = (location::get(group)?, name.bytes()?);
    Ok(!matches!(name, b"" | b".") && !name.contains(&b'/') && group.group().exists(name)?)
}

/// Tells whether a path ends in a link, or with `must_resolve` in an object.
#[api]
pub fn H5LTpath_valid(location: hid_t, path: Text, must_resolve: bool) -> Result<bool> {
    let (mut at, path) = (location::get(location)?, path.name()?);
    if path.starts_with(b"/") {
        at = at.open(b"/", H5P_DEFAULT)?;
    }
    let mut names = path.split_str("/").filter(|name| !matches!(*name, b"" | b".")).peekable();
    while let Some(name) = names.next() {
        if at.kind() != ObjectKind::Group || !at.group().exists(name)? {
            return Ok(false);
        }
        if must_resolve || names.peek().is_some() {
            let Ok(next) = at.open(name, H5P_DEFAULT) else { return Ok(false) };
            at = next;
        }
    }
    Ok(true)
}

fn check_language(language: H5LT_lang_t) -> Result<()> {
    if language == H5LT_DDL { Ok(()) } else { Err(Error::unsupported("any language for types but H5LT_DDL")) }
}

/// Makes a type from its description in the language of `h5dump`.
#[api]
pub fn H5LTtext_to_dtype(text: Text, language: H5LT_lang_t) -> Result<hid_t> {
    check_language(language)?;
    datatype::transient(parse::parse(text.bytes()?)?)
}

/// Describes a type in the language of `h5dump`. With no buffer, it gives the size that one needs.
#[api]
pub fn H5LTdtype_to_text(datatype: hid_t, text: Out<c_char>, language: H5LT_lang_t, size: Out<usize>) -> Result<()> {
    check_language(language)?;
    let printed = print::print(datatype::get(datatype)?.datatype())?;
    match size.get().filter(|_| !text.is_null()) {
        Some(room) => _ = text.text(room, &printed),
        None => size.put(printed.len() + 1)?,
    }
    Ok(())
}
