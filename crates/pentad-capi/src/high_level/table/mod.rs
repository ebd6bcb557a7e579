//! Tables: datasets of records along one axis (H5TB).

pub(super) mod reshape;
mod rows;

use bstr::{BString, ByteSlice};
use pentad_array::{Memory, Selection};
use pentad_engine::{DatasetCreation, DatasetSpec, Element, FillSpec, LayoutSpec};
use pentad_format::datatype::{Class, Member};
use pentad_format::{Dataspace, Datatype, UNLIMITED};

use super::Opened;
use super::attributes::{self, get_text, get_values, set_text, set_values};
use crate::prelude::*;
use crate::{datatype, location};

fn fill_name(field: usize) -> BString {
    format!("FIELD_{field}_FILL").into()
}

/// Whether `name` is that of the attribute with some field's name or fill value.
fn describes_field(name: &[u8]) -> bool {
    let parts = name.strip_prefix(b"FIELD_").and_then(|rest| rest.split_once_str("_"));
    matches!(parts, Some((number @ [_, ..], b"NAME" | b"FILL")) if number.iter().all(u8::is_ascii_digit))
}

impl Opened {
    fn table(location: hid_t, name: Text) -> Result<Self> {
        let table = Self::by_name(location, name)?;
        ensure!(matches!(table.datatype().class, Class::Compound(_)), "a table's elements must be compounds");
        table.len().map(|_| table)
    }

    /// Gives a new dataset the attributes of a table.
    fn mark_as_table(&self, title: &[u8], record: &Datatype) -> Result<()> {
        let notes = [("CLASS", &b"TABLE"[..]), ("VERSION", b"3.0"), ("TITLE", title)];
        notes.iter().try_for_each(|(name, text)| set_text(self, name.as_bytes(), text))?;
        let mut fields = record.members().iter().enumerate();
        fields.try_for_each(|(index, field)| set_text(self, format!("FIELD_{index}_NAME").as_bytes(), &field.name))
    }
}

/// A record in memory. It fails if the fields overlap, or do not fit.
fn record(size: usize, fields: impl Iterator<Item = Result<Member>>) -> Result<Datatype> {
    let record = Datatype::compound(size, fields.collect::<Result<Vec<_>>>()?);
    record.validate().map_err(Error::bad_value).map(|()| record)
}

/// Creates a table, and writes it unless `records` is null. `fill` is a record, or null.
#[api]
pub fn H5TBmake_table(
    title: Text,
    location: hid_t,
    name: Text,
    field_count: hsize_t,
    record_count: hsize_t,
    record_size: usize,
    field_names: Out<Text>,
    field_offsets: In<usize>,
    field_types: In<hid_t>,
    chunk: hsize_t,
    fill: Out<c_void>,
    compress: c_int,
    records: In<c_void>,
) -> Result<()> {
    let (title, count) = (title.bytes()?, field_count as usize);
    let (names, fill) = (In::from(field_names).slice(count)?, In::from(fill));
    let (offsets, types) = (field_offsets.slice(count)?, field_types.slice(count)?);
    let field = |index: usize| {
        let name = names[index].name()?.into();
        Ok(Member { name, offset: offsets[index], datatype: datatype::cloned(types[index])? })
    };
    let record = record(record_size, (0..count).map(field))?;
    let (in_memory, fill) = (datatype::lend(&record)?, (!fill.is_null()).then(|| fill.bytes(record_size)).transpose()?);
    let mut creation = DatasetCreation { layout: LayoutSpec::Chunked([chunk][..].into()), ..Default::default() };
    creation.pipeline.filters.extend((compress != 0).then(|| pentad_filters::spec::deflate(6)));
    if let Some(fill) = fill {
        let keep = |memory: Memory| Ok(FillSpec::Value(Element::new(memory)?));
        let home = location::get(location)?;
        creation.fill = datatype::writing(in_memory.get(), H5P_DEFAULT, Some(&home), &[], &Selection::All, fill, keep)?;
    }
    let dataspace = Dataspace::growable(&[record_count], &[UNLIMITED]);
    let spec = DatasetSpec { datatype: datatype::spec(in_memory.get())?, dataspace, creation };
    let table = Opened::create(location, name, &spec)?;
    if !records.is_null() {
        table.write_from(&Selection::All, in_memory.get(), records)?;
    }
    table.mark_as_table(title, &record)?;
    let Some(fill) = fill else { return Ok(()) };
    (0..count).try_for_each(|index| {
        let value = In::from(&fill[offsets[index]..]).untyped();
        set_values(&table.location, &fill_name(index), types[index], Dataspace::Scalar, value)
    })
}

/// Counts the fields and the records of a table.
#[api]
pub fn H5TBget_table_info(location: hid_t, name: Text, fields: Out<hsize_t>, records: Out<hsize_t>) -> Result<()> {
    let table = Opened::table(location, name)?;
    fields.set(table.datatype().members().len() as hsize_t);
    table.len().map(|len| records.set(len))
}

/// Gives the name of each field, and its size and offset in a C struct of them all.
#[api]
pub fn H5TBget_field_info(
    location: hid_t,
    name: Text,
    field_names: Out<*mut c_char>,
    field_sizes: Out<usize>,
    field_offsets: Out<usize>,
    record_size: Out<usize>,
) -> Result<()> {
    let native = Opened::table(location, name)?.native_type()?;
    let fields = native.members();
    for (field, &room) in fields.iter().zip(In::from(field_names).optional(fields.len()).unwrap_or_default()) {
        // SAFETY: the caller passed room for each name, or for the longest that a table should have.
        unsafe { Out::new(room) }.text(HLTB_MAX_FIELD_LEN as usize, &field.name);
    }
    field_sizes.set_all(&fields.iter().map(|field| field.datatype.size).collect::<Vec<_>>());
    field_offsets.set_all(&fields.iter().map(|field| field.offset).collect::<Vec<_>>());
    record_size.set(native.size);
    Ok(())
}

/// Gives the title of an open table.
#[api]
pub fn H5TBAget_title(table: hid_t, title: Out<c_char>) -> Result<()> {
    let found =
        get_text(&*location::get(table)?, b"TITLE")?.ok_or_else(|| Error::bad_value("the table has no title"))?;
    title.text(found.len() + 1, &found);
    Ok(())
}

/// Gives the fill values of an open table's fields, as a C struct, and tells whether there are any.
#[api]
pub fn H5TBAget_fill(location: hid_t, name: Text, table: hid_t, record: Out<c_uchar>) -> Result<bool> {
    let (native, table, mut any) = (Opened::table(location, name)?.native_type()?, location::get(table)?, false);
    for (index, field) in native.members().iter().enumerate() {
        if let Some(attribute) = attributes::find(&table, &fill_name(index))? {
            ensure!(attribute.dataspace().element_count() == 1, "a field's fill value is not one element");
            let room = Out::to(&mut record.slice(native.size)?[field.offset..]).untyped();
            get_values(&attribute, &table, datatype::lend(&field.datatype)?.get(), room)?;
            any = true;
        }
    }
    Ok(any)
}
