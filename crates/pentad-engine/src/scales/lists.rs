//! The two attributes that record an attachment.

use pentad_array::Arena;
use pentad_format::datatype::{Class, Member, ReferenceKind};
use pentad_format::reference::Reference;
use pentad_format::{Dataspace, Datatype};

use super::{find, put};
use crate::elements::Elements;
use crate::{Error, Object, Result};

pub(super) const DIMENSION_LIST: &[u8] = b"DIMENSION_LIST";
const REFERENCE_LIST: &[u8] = b"REFERENCE_LIST";

const OBJECT: Datatype = Datatype::reference(ReferenceKind::Object, Arena::PLACEMENT);

fn is_reference(datatype: &Datatype) -> bool {
    matches!(datatype.class, Class::Reference(ReferenceKind::Object | ReferenceKind::Revised))
}

fn malformed(name: &[u8]) -> Error {
    Error::invalid(format!("the attribute {} is not as dimension scales need it", name.escape_ascii()))
}

fn remove(object: &Object, name: &[u8]) -> Result<()> {
    if object.has_attribute(name)? { object.delete_attribute(name) } else { Ok(()) }
}

/// The scales of each axis of a dataset.
pub(super) struct ScaleLists {
    datatype: Datatype,
    pub axes: Vec<Vec<Reference>>,
}

impl ScaleLists {
    pub fn of(dataset: &Object, axis_count: usize) -> Result<Self> {
        let Some(attribute) = find(dataset, DIMENSION_LIST)? else {
            let datatype = Datatype::sequence(OBJECT, Arena::PLACEMENT);
            return Ok(Self { datatype, axes: vec![Vec::new(); axis_count] });
        };
        if !matches!(&attribute.datatype().class, Class::Sequence(base) if is_reference(base)) {
            return Err(malformed(DIMENSION_LIST));
        }
        let Elements { datatype, bytes, arena } = attribute.elements()?;
        let list = |descriptor| {
            arena.get(descriptor)?.unwrap_or_default().chunks_exact(OBJECT.size).map(|at| arena.reference(at)).collect()
        };
        let mut axes = bytes.chunks_exact(datatype.size).map(list).collect::<pentad_array::Result<Vec<_>>>()?;
        axes.resize(axis_count, Vec::new());
        Ok(Self { datatype, axes })
    }

    pub fn store(self, dataset: &Object) -> Result<()> {
        if self.axes.iter().all(Vec::is_empty) {
            return remove(dataset, DIMENSION_LIST);
        }
        let (shape, mut value) = (Dataspace::fixed(&[self.axes.len() as u64]), Elements::new(&self.datatype));
        for list in self.axes {
            let items: Vec<u8> = list.into_iter().flat_map(|reference| value.arena.push_reference(reference)).collect();
            value.bytes.extend(value.arena.push(&items));
        }
        value.with_memory(|value| put(dataset, DIMENSION_LIST, &self.datatype, shape, value))
    }
}

/// The datasets that use a scale, each with its axis.
pub(super) struct Users {
    /// Writers differ in the members' names and in the integer.
    stored: Datatype,
    pub all: Vec<(Reference, u32)>,
}

impl Users {
    pub fn of(scale: &Object) -> Result<Self> {
        let Some(attribute) = find(scale, REFERENCE_LIST)? else {
            let member = |name: &str, offset, datatype| Member { name: name.into(), offset, datatype };
            let members = [member("dataset", 0, OBJECT), member("dimension", 8, Datatype::U32)];
            return Ok(Self { stored: Datatype::compound(16, members), all: Vec::new() });
        };
        let stored = attribute.datatype().clone();
        let Elements { datatype, bytes, arena } = attribute.elements_as(&Self::in_memory(&stored)?)?;
        let user = |record: &[u8]| {
            let (reference, axis) = record.split_at(OBJECT.size);
            Ok((arena.reference(reference)?, bytemuck::pod_read_unaligned(axis)))
        };
        Ok(Self { stored, all: bytes.chunks_exact(datatype.size).map(user).collect::<Result<_>>()? })
    }

    fn in_memory(stored: &Datatype) -> Result<Datatype> {
        match stored.members() {
            [dataset, axis] if is_reference(&dataset.datatype) => Ok(Datatype::packed([
                (dataset.name.clone(), dataset.datatype.placed(Arena::PLACEMENT)),
                (axis.name.clone(), Datatype::U32),
            ])),
            _ => Err(malformed(REFERENCE_LIST)),
        }
    }

    pub fn store(self, scale: &Object) -> Result<()> {
        if self.all.is_empty() {
            return remove(scale, REFERENCE_LIST);
        }
        let shape = Dataspace::fixed(&[self.all.len() as u64]);
        let mut value = Elements::new(&Self::in_memory(&self.stored)?);
        for (reference, axis) in self.all {
            value.bytes.extend(value.arena.push_reference(reference));
            value.bytes.extend(axis.to_ne_bytes());
        }
        value.with_memory(|value| put(scale, REFERENCE_LIST, &self.stored, shape, value))
    }
}
