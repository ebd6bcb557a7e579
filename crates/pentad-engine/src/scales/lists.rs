//! The two attributes that record an attachment.

use pentad_array::{Arena, Item, Memory, MemoryMut, Rules, Sink, Source};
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

/// The address of a dataset that uses a scale, and its axis.
pub(super) type User = [u8; 12];

pub(super) fn user(dataset: &Object, axis: usize) -> User {
    let mut user = User::default();
    user[..8].copy_from_slice(&dataset.address().to_le_bytes());
    user[8..].copy_from_slice(&(axis as u32).to_ne_bytes());
    user
}

/// The users of a scale. Each attachment rewrites them all, so they are kept close to their stored form.
pub(super) struct Users {
    /// Writers differ in the members' names, in the kind of reference and in the integer.
    stored: Datatype,
    pub all: Vec<User>,
}

impl Users {
    pub fn of(scale: &Object) -> Result<Self> {
        let Some(attribute) = find(scale, REFERENCE_LIST)? else {
            let member = |name: &str, offset, datatype| Member { name: name.into(), offset, datatype };
            let members = [member("dataset", 0, OBJECT), member("dimension", 8, Datatype::U32)];
            return Ok(Self { stored: Datatype::compound(16, members), all: Vec::new() });
        };
        let (stored, count) = (attribute.datatype().clone(), attribute.dataspace().element_count());
        let ((datatype, rules), mut all) = (Self::in_memory(&stored)?, vec![User::default(); count as usize]);
        attribute
            .read(MemoryMut::flat(&datatype, all.as_flattened_mut()).with_rules(rules).with_sink(&mut Addresses))?;
        Ok(Self { stored, all })
    }

    /// The type of a [`User`], and the rules under which an original reference is simply copied.
    fn in_memory(stored: &Datatype) -> Result<(Datatype, Rules)> {
        match stored.members() {
            [dataset, axis] if is_reference(&dataset.datatype) => Ok((
                Datatype::packed([(dataset.name.clone(), OBJECT), (axis.name.clone(), Datatype::U32)]),
                if dataset.datatype.class == OBJECT.class { Rules::Libhdf5 } else { Rules::Exact },
            )),
            _ => Err(malformed(REFERENCE_LIST)),
        }
    }

    pub fn store(self, scale: &Object) -> Result<()> {
        if self.all.is_empty() {
            return remove(scale, REFERENCE_LIST);
        }
        let (shape, (datatype, rules)) = (Dataspace::fixed(&[self.all.len() as u64]), Self::in_memory(&self.stored)?);
        let value = Memory::flat(&datatype, self.all.as_flattened()).with_rules(rules);
        put(scale, REFERENCE_LIST, &self.stored, shape, value.shorten().with_source(&mut Addresses))
    }
}

/// Holds revised references as the original ones are held: as addresses.
struct Addresses;

impl Source for Addresses {
    fn load(&mut self, _: &[u8], _: Item) -> pentad_array::Result<Option<&[u8]>> {
        Err(pentad_array::Error::external(malformed(REFERENCE_LIST)))
    }

    fn load_reference(&mut self, descriptor: &[u8], _: ReferenceKind) -> pentad_array::Result<Reference> {
        let address = u64::from_le(bytemuck::pod_read_unaligned(descriptor));
        Ok(Reference { object: (address != 0).then_some(address), ..Reference::default() })
    }
}

impl Sink for Addresses {
    fn store(&mut self, _: Option<&[u8]>, _: Item, _: &mut [u8]) -> pentad_array::Result<()> {
        Err(pentad_array::Error::external(malformed(REFERENCE_LIST)))
    }

    fn store_reference(
        &mut self,
        value: &Reference,
        _: ReferenceKind,
        descriptor: &mut [u8],
    ) -> pentad_array::Result<()> {
        descriptor.copy_from_slice(&value.object.unwrap_or(0).to_le_bytes());
        Ok(())
    }
}
