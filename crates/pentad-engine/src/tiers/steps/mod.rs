//! Steps: operations that own all that they need, so that another process can make them later.
//!
//! They live only as long as their transaction is open, so their encoding is no format that has to last.

mod perform;
mod specs;
mod values;

use std::ops::Range;

use pentad_format::Address;
use pentad_store::buffer::Segment;
use serde::{Deserialize, Serialize};

pub(super) use self::perform::Stage;
use self::specs::{Blueprint, Header, Name, Pointer, Rest, Shape};
pub(super) use self::values::{Payload, Value, encode_selection};
use super::container::Shared;
use crate::dataset::Portion;
use crate::{DatasetChange, File, Object, ObjectChange, ObjectSpec, Operation, Place, Result, Target};

#[derive(Serialize, Deserialize)]
pub(super) enum Step {
    /// The transaction must directly follow this version.
    Follow(u64),
    /// `header` is known once the object has been made in the trial.
    Create {
        header: Option<Range<Address>>,
        name: Option<Name>,
        options: Header,
        what: Blueprint,
    },
    AddLink {
        name: Name,
        target: Pointer,
    },
    Unlink {
        name: Name,
    },
    MoveLink {
        from: Name,
        to: Name,
        keep: bool,
    },
    /// The name's group is the attribute's owner, here and below.
    CreateAttribute {
        name: Name,
        shape: Shape,
        value: Option<Value>,
    },
    WriteAttribute {
        name: Name,
        datatype: Vec<u8>,
        value: Value,
    },
    RenameAttribute {
        name: Name,
        new_name: Vec<u8>,
    },
    DeleteAttribute {
        name: Name,
    },
    SetComment {
        object: Address,
        comment: Vec<u8>,
    },
    Inherit {
        object: Address,
        rest: Rest,
    },
    AdjustLinkCount {
        object: Address,
        up: bool,
    },
    UserBlock {
        offset: u64,
        bytes: Payload,
    },
    Resize {
        dataset: Address,
        dims: Vec<u64>,
    },
    /// Makes an axis at least this long.
    Lengthen {
        dataset: Address,
        axis: usize,
        len: u64,
    },
    Write {
        dataset: Address,
        selection: Vec<u8>,
        value: Value,
    },
    WriteChunk {
        dataset: Address,
        start: Vec<u64>,
        mask: u32,
        bytes: Payload,
    },
    Adopt {
        dataset: Address,
        portion: Portion,
    },
}

impl Step {
    /// The step for an operation on the trial `file` that moves no elements of a dataset.
    pub fn of(operation: Operation, file: &File, container: &Shared, segment: &Segment) -> Result<Self> {
        let create = |place: Option<_>, options: &ObjectSpec, what| Self::Create {
            header: None,
            name: place.map(Name::of),
            options: Header(*options),
            what,
        };
        Ok(match operation {
            Operation::UserBlock(offset, bytes) => Self::UserBlock { offset, bytes: Payload::new(bytes, segment)? },
            Operation::Dataset(DatasetChange::Create { place, spec, origin, .. }) => {
                create(place, &spec.creation.object, Blueprint::dataset(spec, origin, (file, container), segment)?)
            }
            Operation::Dataset(DatasetChange::Resize { dataset, dims }) => {
                Self::Resize { dataset: dataset.address(), dims: dims.to_vec() }
            }
            Operation::Dataset(_) | Operation::Object(ObjectChange::DeleteOrphan { .. }) => {
                unreachable!("the recorder sees to it")
            }
            Operation::Object(ObjectChange::CreateGroup { place, spec }) => {
                create(place, &spec.object, Blueprint::group(spec))
            }
            Operation::Object(ObjectChange::CommitType { place, datatype, spec }) => {
                create(place, spec, Blueprint::Type(values::encode_type(datatype, file)?))
            }
            Operation::Object(ObjectChange::AddLink { place, target }) => {
                Self::AddLink { name: Name::of(place), target: Pointer::of(target) }
            }
            Operation::Object(ObjectChange::Unlink { group, name }) => Self::Unlink { name: Name::new(group, name) },
            Operation::Object(ObjectChange::MoveLink { group, name, to, keep }) => {
                Self::MoveLink { from: Name::new(group, name), to: Name::of(to), keep }
            }
            Operation::Object(ObjectChange::CreateAttribute { object, name, spec, value }) => {
                let shape = Shape::of(&spec.datatype, &spec.dataspace, (file, container))?;
                let (stored, count) =
                    (spec.datatype.datatype().placed(file.placement()), spec.dataspace.element_count());
                let value =
                    value.map(|mut value| Value::new(&mut value, count, (&stored, file), segment)).transpose()?;
                let name = Name::of(Place { group: object.address(), name, charset: spec.charset });
                Self::CreateAttribute { name, shape, value }
            }
            Operation::Object(ObjectChange::WriteAttribute { attribute, mut value }) => {
                let (stored, count) = (attribute.datatype(), attribute.dataspace().element_count());
                let name = Name::new(attribute.owner().address(), attribute.present_name()?);
                let value = Value::new(&mut value, count, (stored, file), segment)?;
                Self::WriteAttribute { name, datatype: values::encode_type(stored, file)?, value }
            }
            Operation::Object(ObjectChange::RenameAttribute { object, name, new_name }) => {
                Self::RenameAttribute { name: Name::new(object, name), new_name: new_name.to_vec() }
            }
            Operation::Object(ObjectChange::DeleteAttribute { object, name }) => {
                Self::DeleteAttribute { name: Name::new(object, name) }
            }
            Operation::Object(ObjectChange::SetComment { object, comment }) => {
                Self::SetComment { object, comment: comment.to_vec() }
            }
            Operation::Object(ObjectChange::Inherit { object, remainder }) => {
                Self::Inherit { object, rest: Rest::of(remainder) }
            }
            Operation::Object(ObjectChange::AdjustLinkCount { object, up }) => Self::AdjustLinkCount { object, up },
        })
    }

    /// Where the header of the object that it creates lies.
    pub fn header(&self) -> Option<Range<Address>> {
        if let Self::Create { header, .. } = self { header.clone() } else { None }
    }

    /// Notes where the object that it has just created lies, if it creates one.
    pub fn place_header(&mut self, last: impl FnOnce() -> Result<Option<Range<Address>>>) -> Result<()> {
        if let Self::Create { header, .. } = self {
            *header = last()?;
        }
        Ok(())
    }

    /// Whether it creates an object with no link.
    pub fn is_anonymous(&self) -> bool {
        matches!(self, Self::Create { name: None, .. })
    }

    /// Has it give the object that it creates no link, and returns the named type that this uses.
    pub fn make_anonymous(&mut self) -> Option<Address> {
        let Self::Create { name, what, .. } = self else { return None };
        *name = None;
        what.named_type()
    }

    /// The dataset whose shape or elements it changes.
    pub fn dataset(&self) -> Option<Address> {
        match *self {
            Self::Resize { dataset, .. }
            | Self::Lengthen { dataset, .. }
            | Self::Write { dataset, .. }
            | Self::WriteChunk { dataset, .. }
            | Self::Adopt { dataset, .. } => Some(dataset),
            _ => None,
        }
    }

    /// The objects that must exist.
    pub fn objects(&self) -> [Option<Address>; 2] {
        match self {
            Self::Create { name, what, .. } => [name.as_ref().map(|name| name.group), what.named_type()],
            Self::AddLink { name, target } => [Some(name.group), target.address()],
            Self::MoveLink { from, to, .. } => [Some(from.group), Some(to.group)],
            Self::CreateAttribute { name, shape, .. } => [Some(name.group), shape.named_type],
            Self::Unlink { name }
            | Self::WriteAttribute { name, .. }
            | Self::RenameAttribute { name, .. }
            | Self::DeleteAttribute { name } => [Some(name.group), None],
            Self::SetComment { object, .. } | Self::Inherit { object, .. } | Self::AdjustLinkCount { object, .. } => {
                [Some(*object), None]
            }
            _ => [self.dataset(), None],
        }
    }

    /// The object in `file` that it may take the last link from.
    pub fn endangered(&self, file: &File) -> Result<Option<Object>> {
        let address = match self {
            Self::AdjustLinkCount { object, up: false } => Some(*object),
            Self::Unlink { name } => {
                match file.view(|meta| crate::object::link_target(meta, name.group, &name.name))? {
                    Some(Target::Hard(address)) => Some(address),
                    _ => None,
                }
            }
            _ => None,
        };
        // A damaged object can be got rid of.
        Ok(address.and_then(|address| file.object_at(address).ok()))
    }
}
