//! Operations as the collective calls that every rank must make alike.

use std::mem::discriminant;

use pentad_array::Memory;
use pentad_format::datatype::Class;

use super::{Meetings, Ranks};
use crate::{DatasetChange, Error, FillSpec, LayoutSpec, ObjectChange, Operation, Outcome, Place, Result};

impl Ranks {
    /// Has `carry_out` make `operation` on this rank, and keeps what is needed to tell whether the others did too.
    pub fn mirror<'a>(
        &self,
        operation: Operation<'a>,
        carry_out: impl FnOnce(Operation<'a>) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let (mut reshaped, mut moves_elements) = (None, false);
        let begun = match &operation {
            // These allocate nothing by themselves, and need not happen at the same point.
            Operation::Dataset(DatasetChange::Write { .. }) | Operation::Object(ObjectChange::DeleteOrphan { .. }) => {
                return carry_out(operation);
            }
            Operation::Object(change) => begin_object(&self.meetings, change),
            Operation::UserBlock(offset, bytes) => self.meetings.begin("writing the user block", b"", &(offset, bytes)),
            Operation::Dataset(DatasetChange::Create { place, spec, .. }) => {
                let (at, name, creation) = (place.map(|it| it.group), name_of(place), &spec.creation);
                let chunk = if let LayoutSpec::Chunked(chunk) = &creation.layout { &chunk[..] } else { &[] };
                let fill = match &creation.fill {
                    FillSpec::Value(it) => numbers(&Memory::flat(it.datatype(), it.bytes())),
                    _ => &[],
                };
                let storage = (discriminant(&creation.layout), chunk, &creation.pipeline, fill, creation.fill_time);
                let arguments = (at, spec.datatype.datatype(), &spec.dataspace, storage);
                self.meetings.begin("creating the dataset", name, &arguments)
            }
            &Operation::Dataset(DatasetChange::Resize { dataset, dims }) => {
                (reshaped, moves_elements) = (Some(dataset), dataset.is_cut_by(dims));
                self.meetings.begin("resizing a dataset", b"", &(dataset.address(), dims))
            }
            &Operation::Dataset(DatasetChange::Grow { dataset, axis, count }) => {
                (reshaped, moves_elements) = (Some(dataset), dataset.is_cut_by(&dataset.dims()));
                self.meetings.begin("lengthening a dataset", b"", &(dataset.address(), axis, count))
            }
            Operation::Dataset(DatasetChange::WriteChunk { .. }) => {
                Err(Error::unsupported("storing a chunk as it is in a file that ranks share"))
            }
            Operation::Dataset(DatasetChange::CopyChunks { dataset, .. }) => {
                moves_elements = true;
                self.meetings.begin("copying a dataset's chunks", b"", &dataset.address())
            }
        }?;
        let change = || {
            // Storing a shape may allocate, so it must not wait for a handle that only some ranks close.
            let settle = |outcome| reshaped.map_or(Ok(()), |dataset| dataset.settle()).map(|()| outcome);
            self.conclude(carry_out(operation).and_then(settle))
        };
        (if moves_elements { self.in_step(change) } else { change() }).inspect_err(|_| self.meetings.retract(begun))
    }
}

fn name_of<'a>(place: &Option<Place<'a>>) -> &'a [u8] {
    place.map_or(&[], |place| place.name)
}

/// The bytes of plain numbers. Other values have padding or pointers, which differ from rank to rank.
fn numbers<'a>(value: &Memory<'a>) -> &'a [u8] {
    let is_number = matches!(value.datatype.class, Class::Integer { .. } | Class::Float(_) | Class::Enum(_));
    if is_number && value.datatype.size <= 8 { value.bytes } else { &[] }
}

fn begin_object(meetings: &Meetings, change: &ObjectChange) -> Result<u64> {
    match change {
        ObjectChange::CreateGroup { place, .. } => {
            meetings.begin("creating the group", name_of(place), &place.map(|it| it.group))
        }
        ObjectChange::CommitType { place, datatype, .. } => {
            meetings.begin("committing the type", name_of(place), &(place.map(|it| it.group), datatype))
        }
        ObjectChange::AddLink { place, target } => {
            meetings.begin("making the link", place.name, &(place.group, target))
        }
        ObjectChange::Unlink { group, name } => meetings.begin("deleting the link", name, group),
        ObjectChange::MoveLink { group, name, to, keep } => {
            meetings.begin("moving or copying the link", name, &(group, to.group, to.name, keep))
        }
        ObjectChange::CreateAttribute { object, name, spec, value } => {
            let arguments = (object.address(), spec.datatype.datatype(), &spec.dataspace, value.as_ref().map(numbers));
            meetings.begin("creating the attribute", name, &arguments)
        }
        ObjectChange::WriteAttribute { attribute, value } => {
            meetings.begin("writing the attribute", attribute.name(), &numbers(value))
        }
        ObjectChange::RenameAttribute { object, name, new_name } => {
            meetings.begin("renaming the attribute", name, &(object, new_name))
        }
        ObjectChange::DeleteAttribute { object, name } => meetings.begin("deleting the attribute", name, object),
        ObjectChange::SetComment { object, comment } => meetings.begin("setting the comment", comment, object),
        ObjectChange::AdjustLinkCount { object, up } => meetings.begin("changing a link count", b"", &(object, up)),
        ObjectChange::Inherit { object, .. } | ObjectChange::DeleteOrphan { object } => {
            meetings.begin("changing an object", b"", object)
        }
    }
}
