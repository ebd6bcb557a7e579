//! The high-level library: what `libhdf5_hl` holds.

mod appending;
mod attributes;
mod image;
mod lite;
mod packet;
mod scale;
mod table;
#[cfg(test)]
mod tests;

use std::ops::Deref;

use pentad_array::{Memory, MemoryMut, Selection};
use pentad_engine::{Dataset, DatasetAccess, DatasetSpec, LinkSpec, Object};
use pentad_format::Datatype;
use pentad_format::datatype::Placement;

use crate::location::{self, Location};
use crate::prelude::*;
use crate::{dataset, datatype};

/// A dataset, for the length of a call.
struct Opened {
    dataset: Dataset,
    location: Location,
}

impl Deref for Opened {
    type Target = Dataset;

    fn deref(&self) -> &Dataset {
        &self.dataset
    }
}

impl Opened {
    fn at(location: Location) -> Result<Self> {
        Ok(Self { dataset: Object::clone(&location).into_dataset(&DatasetAccess::DEFAULT)?, location })
    }

    fn by_id(dataset: hid_t) -> Result<Self> {
        let open = dataset::get(dataset)?;
        Ok(Self { dataset: open.dataset.clone(), location: open.location.clone() })
    }

    fn by_name(location: hid_t, name: Text) -> Result<Self> {
        Self::at(object(location, name)?)
    }

    fn create(location: hid_t, name: Text, spec: &DatasetSpec) -> Result<Self> {
        let (parent, path) = (location::get(location)?, name.name()?);
        let dataset = parent.group().create_dataset(path, spec, &LinkSpec::default(), &DatasetAccess::DEFAULT)?;
        Ok(Self { location: parent.child(path, Object::clone(&dataset)), dataset })
    }

    fn native_type(&self) -> Result<Datatype> {
        Ok(pentad_array::native(self.datatype())?)
    }

    fn size_of(&self, selection: &Selection, datatype: hid_t) -> Result<usize> {
        let count = match selection {
            Selection::All => self.dataspace().element_count(),
            _ => selection.count(&[]),
        };
        bytes_in(count, datatype)
    }

    fn read_into(&self, selection: &Selection, datatype: hid_t, buffer: Out<c_void>) -> Result<()> {
        let bytes = buffer.bytes(self.size_of(selection, datatype)?)?;
        let read = |memory: MemoryMut| Ok(self.read(selection, memory)?);
        datatype::reading(datatype, H5P_DEFAULT, Some(&self.location), &[], &Selection::All, bytes, read)
    }

    fn write_from(&self, selection: &Selection, datatype: hid_t, buffer: In<c_void>) -> Result<()> {
        let bytes = buffer.bytes(self.size_of(selection, datatype)?)?;
        let write = |memory: Memory| Ok(self.write(selection, memory)?);
        datatype::writing(datatype, H5P_DEFAULT, Some(&self.location), &[], &Selection::All, bytes, write)
    }

    /// The number of records in a table.
    fn len(&self) -> Result<u64> {
        if let [len] = self.dims()[..] { Ok(len) } else { Err(Error::bad_value("a table must have one axis")) }
    }

    /// Adds records at the end of a table.
    fn append(&self, count: u64, datatype: hid_t, buffer: In<c_void>) -> Result<()> {
        self.len()?;
        // A call that cannot succeed must not leave blank records behind.
        buffer.bytes(bytes_in(count, datatype)?)?;
        together(self, || self.write_from(&records(self.grow(0, count)?, count), datatype, buffer))
    }
}

/// Makes changes to the file of `object` with no commit between them.
fn together(object: &Object, changes: impl FnOnce() -> Result<()>) -> Result<()> {
    object.file().together(|| Ok(changes()))?
}

fn records(start: u64, count: u64) -> Selection {
    Selection::block(&[start], &[count])
}

fn object(location: hid_t, name: Text) -> Result<Location> {
    location::find(location, name, H5P_DEFAULT)
}

fn bytes_in(count: u64, datatype: hid_t) -> Result<usize> {
    Ok((count as usize).saturating_mul(datatype::get(datatype)?.datatype().size))
}

/// An id for a stored type, as it is in memory.
fn in_memory(stored: &Datatype) -> Result<id::Owned> {
    datatype::lend(&stored.placed(Placement::C))
}
