//! Inserting and deleting a table's records and fields.

use std::ops::Range;

use pentad_array::{Arena, Memory, MemoryMut, Rules, Selection};
use pentad_engine::{Attribute, Dataset, DatasetAccess, DatasetSpec, FillSpec, LinkSpec, Object};
use pentad_format::datatype::Member;
use pentad_format::{Dataspace, Datatype};

use super::rows::{Fields, Layout};
use super::{describes_field, fill_name, record};
use crate::high_level::attributes::{self, set_values};
use crate::high_level::{Opened, records, together};
use crate::prelude::*;
use crate::{datatype, location};

/// Records are moved this many bytes at a time.
const BLOCK: usize = 4 << 20;

/// Copies records, field by field of the same name. The two ranges may overlap.
fn copy(source: &Dataset, range: Range<u64>, destination: &Dataset, start: u64) -> Result<()> {
    let datatype = source.datatype().placed(Arena::PLACEMENT);
    let (step, total) = ((BLOCK / datatype.size).max(1) as u64, range.end - range.start);
    let (blocks, mut bytes, mut arena) = (total.div_ceil(step), Vec::new(), Arena::new());
    for block in 0..blocks {
        let first = step * if start > range.start { blocks - 1 - block } else { block };
        let count = step.min(total - first);
        bytes.resize(count as usize * datatype.size, 0);
        arena.clear();
        source
            .read(&records(range.start + first, count), MemoryMut::flat(&datatype, &mut bytes).with_sink(&mut arena))?;
        let memory = Memory::flat(&datatype, &bytes).with_source(&mut arena).with_rules(Rules::Lossy);
        destination.write(&records(start + first, count), memory)?;
    }
    Ok(())
}

impl Opened {
    fn range(&self, start: u64, count: u64) -> Result<Range<u64>> {
        let len = self.len()?;
        ensure!(start <= len && count <= len - start, "the table has only {len} records");
        Ok(start..start + count)
    }

    /// Moves the records from `start` on up by `count`.
    fn open_gap(&self, start: u64, count: u64) -> Result<()> {
        self.range(start, 0)?;
        copy(self, start..self.grow(0, count)?, self, start + count)
    }

    /// A table with no name that is laid out like this one, and has the fill values of the fields that both have.
    fn sibling(&self, title: &[u8], record: &Datatype, len: u64) -> Result<Self> {
        let dataspace = Dataspace::growable(&[len], &[self.max_dims()[0].max(len)]);
        let mut spec = DatasetSpec { datatype: record.clone().into(), dataspace, creation: self.creation()? };
        if let FillSpec::Value(value) = &mut spec.creation.fill {
            let (mut source, memory) = (value.arena(), Memory::flat(value.datatype(), value.bytes()));
            *value = pentad_engine::Element::new(memory.with_source(&mut source).with_rules(Rules::Lossy))?;
        }
        let dataset = self.file().create_anonymous_dataset(&spec, &DatasetAccess::DEFAULT)?;
        let made = Self { location: self.location.at(Object::clone(&dataset)), dataset };
        made.mark_as_table(title, record)?;
        for (old, field) in self.datatype().members().iter().enumerate() {
            if let Some(new) = record.members().iter().position(|other| other.name == field.name)
                && let Some(fill) = attributes::find(self, &fill_name(old))?
            {
                copy_attribute(&fill, &made, &fill_name(new))?;
            }
        }
        Ok(made)
    }
}

fn copy_attribute(attribute: &Attribute, owner: &Object, name: &[u8]) -> Result<()> {
    let (datatype, mut arena) = (attribute.datatype().placed(Arena::PLACEMENT), Arena::new());
    let mut bytes = vec![0; attribute.dataspace().element_count() as usize * datatype.size];
    attribute.read(MemoryMut::flat(&datatype, &mut bytes).with_sink(&mut arena))?;
    attributes::set(owner, name, &attribute.spec()?, Memory::flat(&datatype, &bytes).with_source(&mut arena))
}

/// Replaces a table by one with other fields, packed, which `complete` may add to. A failure leaves the old one.
fn rebuild(
    location: hid_t,
    name: Text,
    change: impl FnOnce(&mut Vec<Member>) -> Result<()>,
    complete: impl FnOnce(&Opened) -> Result<()>,
) -> Result<()> {
    let (old, parent) = (Opened::table(location, name)?, location::get(location)?);
    let mut fields = old.datatype().members().to_vec();
    change(&mut fields)?;
    ensure!(!fields.is_empty(), "a table needs a field");
    let record = Datatype::packed(fields.into_iter().map(|field| (field.name, field.datatype)));
    let new = old.sibling(b"", &record, old.len()?)?;
    copy(&old, 0..old.len()?, &new, 0)?;
    for attribute in old.attributes(Default::default())? {
        let name = attribute.name();
        if name != "CLASS" && name != "VERSION" && !describes_field(name) {
            copy_attribute(&attribute, &new, name)?;
        }
    }
    complete(&new)?;
    together(&old, || {
        parent.group().unlink(name.name()?)?;
        Ok(parent.group().link_object(name.name()?, &new, &LinkSpec::default())?)
    })
}

/// Deletes `count` records from `start` on.
#[api]
pub fn H5TBdelete_record(location: hid_t, name: Text, start: hsize_t, count: hsize_t) -> Result<()> {
    let table = Opened::table(location, name)?;
    let (gap, len) = (table.range(start, count)?, table.len()?);
    ensure!(table.chunk_dims().is_some(), "only a table in chunks can shrink");
    together(&table, || {
        copy(&table, gap.end..len, &table, gap.start)?;
        Ok(table.resize(&[len - count])?)
    })
}

/// Inserts `count` records before the one at `start`.
#[api]
pub fn H5TBinsert_record(
    location: hid_t,
    name: Text,
    start: hsize_t,
    count: hsize_t,
    size: usize,
    offsets: In<usize>,
    sizes: In<usize>,
    buffer: Out<c_void>,
) -> Result<()> {
    let table = Opened::table(location, name)?;
    let datatype = Layout { size, offsets, sizes }.of(&table, Fields::All)?;
    buffer.bytes((count as usize).saturating_mul(size))?;
    together(&table, || {
        table.open_gap(start, count)?;
        table.write_from(&records(start, count), datatype.get(), buffer.into())
    })
}

/// Inserts `count` records of one table, from `start` on, before the record at `position` in another.
#[api]
pub fn H5TBadd_records_from(
    location: hid_t,
    source: Text,
    start: hsize_t,
    count: hsize_t,
    destination: Text,
    position: hsize_t,
) -> Result<()> {
    let (source, table) = (Opened::table(location, source)?, Opened::table(location, destination)?);
    let range = source.range(start, count)?;
    pentad_array::Conversion::new(source.datatype(), table.datatype(), Rules::Lossy)?;
    // Within one table, the gap moves the records after it.
    let split = if *source.location == *table.location { position.clamp(range.start, range.end) } else { range.end };
    together(&table, || {
        table.open_gap(position, count)?;
        copy(&source, range.start..split, &table, position)?;
        copy(&source, split + count..range.end + count, &table, position + (split - range.start))
    })
}

/// Makes a table of the records of two others, beside the first.
#[api]
pub fn H5TBcombine_tables(
    first_location: hid_t,
    first: Text,
    second_location: hid_t,
    second: Text,
    name: Text,
) -> Result<()> {
    let (first, second) = (Opened::table(first_location, first)?, Opened::table(second_location, second)?);
    let (head, tail) = (first.len()?, second.len()?);
    let table = first.sibling(b"Merge table", first.datatype(), head.saturating_add(tail))?;
    copy(&first, 0..head, &table, 0)?;
    copy(&second, 0..tail, &table, head)?;
    Ok(location::get(first_location)?.group().link_object(name.name()?, &table, &LinkSpec::default())?)
}

/// Inserts a field, with a value for each record and a fill value unless those are null.
#[api]
pub fn H5TBinsert_field(
    location: hid_t,
    name: Text,
    field: Text,
    datatype: hid_t,
    position: hsize_t,
    fill: In<c_void>,
    values: In<c_void>,
) -> Result<()> {
    let field = Member { name: field.name()?.into(), offset: 0, datatype: datatype::cloned(datatype)? };
    let insert = |fields: &mut Vec<Member>| {
        ensure!(position <= fields.len() as u64, "the table has no field {position}");
        ensure!(fields.iter().all(|other| other.name != field.name), "member name is not unique");
        fields.insert(position as usize, field.clone());
        Ok(())
    };
    rebuild(location, name, insert, |table| {
        if !values.is_null() {
            let alone = datatype::lend(&record(field.datatype.size, [Ok(field.clone())].into_iter())?)?;
            table.write_from(&Selection::All, alone.get(), values)?;
        }
        if fill.is_null() {
            return Ok(());
        }
        set_values(&table.location, &fill_name(position as usize), datatype, Dataspace::Scalar, fill)
    })
}

/// Deletes a field.
#[api]
pub fn H5TBdelete_field(location: hid_t, name: Text, field: Text) -> Result<()> {
    let field = field.name()?;
    let delete = |fields: &mut Vec<Member>| {
        let position = fields.iter().position(|other| other.name == field);
        fields.remove(position.ok_or_else(|| Error::bad_value("the table has no such field"))?);
        Ok(())
    };
    rebuild(location, name, delete, |_| Ok(()))
}
