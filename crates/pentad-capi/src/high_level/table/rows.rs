//! Reading and writing a table's records, or some fields of them.

use bstr::ByteSlice;
use pentad_array::Selection;
use pentad_format::datatype::Member;

use super::record;
use crate::datatype;
use crate::high_level::{Opened, records};
use crate::prelude::*;

/// Which fields a call is about.
#[derive(Clone, Copy)]
pub enum Fields<'a> {
    All,
    /// Those in a list with commas, in the table's order.
    Named(&'a [u8]),
    Numbered(&'a [c_int]),
}

/// How the program lays out a record.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub size: usize,
    /// For each chosen field. Null means zero.
    pub offsets: In<'a, usize>,
    pub sizes: In<'a, usize>,
}

impl Layout<'_> {
    /// The type in memory of some fields of `table`.
    pub fn of(self, table: &Opened, fields: Fields) -> Result<id::Owned> {
        let all = table.datatype().members();
        let chosen: Option<Vec<_>> = match fields {
            Fields::All => Some(all.iter().collect()),
            Fields::Named(list) => {
                Some(all.iter().filter(|it| list.split_str(",").any(|name| it.name == name)).collect())
            }
            Fields::Numbered(numbers) => numbers.iter().map(|&number| all.get(number as usize)).collect(),
        };
        let chosen = chosen.filter(|chosen| !chosen.is_empty());
        let chosen = chosen.ok_or_else(|| Error::bad_value("the table has no such field"))?;
        let (offsets, sizes) = (self.offsets.optional(chosen.len()), self.sizes.slice(chosen.len())?);
        let field = |(index, stored): (usize, &&Member)| {
            let mut datatype = pentad_array::native(&stored.datatype)?;
            if sizes[index] < datatype.size {
                datatype::resize(&mut datatype, sizes[index])?;
            }
            Ok(Member { name: stored.name.clone(), offset: offsets.map_or(0, |offsets| offsets[index]), datatype })
        };
        datatype::lend(&record(self.size, chosen.iter().enumerate().map(field))?)
    }

    fn read(self, location: hid_t, name: Text, fields: Fields, which: Selection, buffer: Out<c_void>) -> Result<()> {
        let table = Opened::table(location, name)?;
        table.read_into(&which, self.of(&table, fields)?.get(), buffer)
    }

    fn write(self, location: hid_t, name: Text, fields: Fields, which: Selection, buffer: In<c_void>) -> Result<()> {
        let table = Opened::table(location, name)?;
        table.write_from(&which, self.of(&table, fields)?.get(), buffer)
    }
}

/// Reads every record.
#[api]
pub fn H5TBread_table(
    at: hid_t,
    name: Text,
    size: usize,
    offsets: In<usize>,
    sizes: In<usize>,
    buffer: Out<c_void>,
) -> Result<()> {
    Layout { size, offsets, sizes }.read(at, name, Fields::All, Selection::All, buffer)
}

/// Adds records at the end.
#[api]
pub fn H5TBappend_records(
    at: hid_t,
    name: Text,
    count: hsize_t,
    size: usize,
    offsets: In<usize>,
    sizes: In<usize>,
    buffer: In<c_void>,
) -> Result<()> {
    let table = Opened::table(at, name)?;
    table.append(count, Layout { size, offsets, sizes }.of(&table, Fields::All)?.get(), buffer)
}

/// Reads `count` records from `start` on.
#[api]
pub fn H5TBread_records(
    at: hid_t,
    name: Text,
    start: hsize_t,
    count: hsize_t,
    size: usize,
    offsets: In<usize>,
    sizes: In<usize>,
    buffer: Out<c_void>,
) -> Result<()> {
    Layout { size, offsets, sizes }.read(at, name, Fields::All, records(start, count), buffer)
}

/// Reads the fields in a list with commas. `offsets` and `sizes` follow the table's order.
#[api]
pub fn H5TBread_fields_name(
    at: hid_t,
    name: Text,
    fields: Text,
    start: hsize_t,
    count: hsize_t,
    size: usize,
    offsets: In<usize>,
    sizes: In<usize>,
    buffer: Out<c_void>,
) -> Result<()> {
    let fields = Fields::Named(fields.bytes()?);
    Layout { size, offsets, sizes }.read(at, name, fields, records(start, count), buffer)
}

/// Reads the fields with these numbers.
#[api]
pub fn H5TBread_fields_index(
    at: hid_t,
    name: Text,
    field_count: hsize_t,
    fields: In<c_int>,
    start: hsize_t,
    count: hsize_t,
    size: usize,
    offsets: In<usize>,
    sizes: In<usize>,
    buffer: Out<c_void>,
) -> Result<()> {
    let fields = Fields::Numbered(fields.slice(field_count as usize)?);
    Layout { size, offsets, sizes }.read(at, name, fields, records(start, count), buffer)
}

/// Overwrites `count` records from `start` on.
#[api]
pub fn H5TBwrite_records(
    at: hid_t,
    name: Text,
    start: hsize_t,
    count: hsize_t,
    size: usize,
    offsets: In<usize>,
    sizes: In<usize>,
    buffer: In<c_void>,
) -> Result<()> {
    Layout { size, offsets, sizes }.write(at, name, Fields::All, records(start, count), buffer)
}

/// Overwrites the fields in a list with commas. `offsets` and `sizes` follow the table's order.
#[api]
pub fn H5TBwrite_fields_name(
    at: hid_t,
    name: Text,
    fields: Text,
    start: hsize_t,
    count: hsize_t,
    size: usize,
    offsets: In<usize>,
    sizes: In<usize>,
    buffer: In<c_void>,
) -> Result<()> {
    let fields = Fields::Named(fields.bytes()?);
    Layout { size, offsets, sizes }.write(at, name, fields, records(start, count), buffer)
}

/// Overwrites the fields with these numbers.
#[api]
pub fn H5TBwrite_fields_index(
    at: hid_t,
    name: Text,
    field_count: hsize_t,
    fields: In<c_int>,
    start: hsize_t,
    count: hsize_t,
    size: usize,
    offsets: In<usize>,
    sizes: In<usize>,
    buffer: In<c_void>,
) -> Result<()> {
    let fields = Fields::Numbered(fields.slice(field_count as usize)?);
    Layout { size, offsets, sizes }.write(at, name, fields, records(start, count), buffer)
}
