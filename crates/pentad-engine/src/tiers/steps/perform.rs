//! Making a step, on a trial or in a commit.

use std::ops::Range;

use pentad_array::Selection;
use pentad_format::{Address, Datatype};
use pentad_store::buffer::Buffer;

use super::Step;
use super::specs::{Blueprint, Name};
use super::values::{decode, encode_type};
use crate::dataset::Origin;
use crate::{
    AttributeSpec, Dataset, DatasetAccess, DatasetChange, Error, File, ObjectChange, ObjectSpec, Operation, Outcome,
    Result,
};

/// Where steps are made.
pub(in crate::tiers) struct Stage<'a> {
    file: &'a File,
    buffer: &'a Buffer,
}

impl<'a> Stage<'a> {
    pub fn new(file: &'a File, buffer: &'a Buffer) -> Self {
        Self { file, buffer }
    }

    fn change(&self, change: ObjectChange) -> Result<Outcome> {
        self.file.carry_out(Operation::Object(change))
    }

    fn change_dataset(&self, change: DatasetChange) -> Result<Outcome> {
        self.file.carry_out(Operation::Dataset(change))
    }

    fn dataset(&self, address: Address) -> Result<Dataset> {
        self.file.object_at(address)?.into_unmeasured_dataset(&DatasetAccess::DEFAULT)
    }

    /// Makes `step`, and logs nothing. A dataset that it creates is opened with `access`. The caller holds the gate.
    pub fn perform(&self, step: &Step, access: &DatasetAccess) -> Result<Outcome> {
        let Self { file, buffer } = *self;
        match step {
            Step::Follow(_) => Ok(Outcome::Done),
            Step::Create { header, name, options, what } => {
                self.at(header.clone(), || self.create(name.as_ref(), options.0, what, access))
            }
            Step::AddLink { name, target } => {
                self.change(ObjectChange::AddLink { place: name.place(), target: &target.target() })
            }
            Step::Unlink { name } => self.change(ObjectChange::Unlink { group: name.group, name: &name.name }),
            &Step::MoveLink { ref from, ref to, keep } => {
                self.change(ObjectChange::MoveLink { group: from.group, name: &from.name, to: to.place(), keep })
            }
            Step::CreateAttribute { name, shape, value } => {
                let ((datatype, dataspace), object) = (shape.resolve(file)?, &file.object_at(name.group)?);
                let (spec, name) =
                    (&AttributeSpec { datatype, dataspace, charset: name.place().charset }, &name.name[..]);
                match value {
                    None => self.change(ObjectChange::CreateAttribute { object, name, spec, value: None }),
                    Some(value) => value.lend(spec.datatype.datatype(), buffer, |value| {
                        self.change(ObjectChange::CreateAttribute { object, name, spec, value: Some(value.shorten()) })
                    }),
                }
            }
            Step::WriteAttribute { name, datatype, value } => {
                let attribute = &file.object_at(name.group)?.attribute(&name.name)?;
                if encode_type(attribute.datatype(), file)? != *datatype {
                    return Err(Error::invalid(format!(
                        "the attribute {:?} has been replaced by one of another type",
                        attribute.name()
                    )));
                }
                value.lend(attribute.datatype(), buffer, |value| {
                    self.change(ObjectChange::WriteAttribute { attribute, value: value.shorten() })
                })
            }
            Step::RenameAttribute { name, new_name } => {
                self.change(ObjectChange::RenameAttribute { object: name.group, name: &name.name, new_name })
            }
            Step::DeleteAttribute { name } => {
                self.change(ObjectChange::DeleteAttribute { object: name.group, name: &name.name })
            }
            &Step::SetComment { object, ref comment } => self.change(ObjectChange::SetComment { object, comment }),
            &Step::Inherit { object, ref rest } => {
                self.change(ObjectChange::Inherit { object, remainder: &rest.remainder() })
            }
            &Step::AdjustLinkCount { object, up } => self.change(ObjectChange::AdjustLinkCount { object, up }),
            Step::UserBlock { offset, bytes } => file.carry_out(Operation::UserBlock(*offset, &bytes.load(buffer)?)),
            Step::Resize { dataset, dims } => {
                self.change_dataset(DatasetChange::Resize { dataset: &self.dataset(*dataset)?, dims })
            }
            &Step::Lengthen { dataset, axis, len } => {
                let dataset = &self.dataset(dataset)?;
                let count = len.saturating_sub(dataset.dims().get(axis).copied().unwrap_or(0));
                self.change_dataset(DatasetChange::Grow { dataset, axis, count })
            }
            Step::Write { dataset, selection, value } => {
                let (dataset, selection) = (&self.dataset(*dataset)?, &decode(selection, Selection::decode)?);
                value.lend(dataset.datatype(), buffer, |value| {
                    self.change_dataset(DatasetChange::Write { dataset, selection, value: value.shorten() })
                })
            }
            &Step::WriteChunk { dataset, ref start, mask, ref bytes } => {
                let (dataset, bytes) = (&self.dataset(dataset)?, &bytes.load(buffer)?[..]);
                self.change_dataset(DatasetChange::WriteChunk { dataset, start, mask, bytes })
            }
            Step::Adopt { .. } => unreachable!("only a commit adopts"),
        }
    }

    fn create(
        &self,
        name: Option<&Name>,
        spec: ObjectSpec,
        what: &Blueprint,
        access: &DatasetAccess,
    ) -> Result<Outcome> {
        let place = name.map(Name::place);
        match what {
            Blueprint::Group(group) => self.change(ObjectChange::CreateGroup { place, spec: &group.spec(spec) }),
            Blueprint::Type(bytes) => self.change(ObjectChange::CommitType {
                place,
                datatype: &decode(bytes, Datatype::decode)?,
                spec: &spec,
            }),
            Blueprint::Dataset(dataset) => {
                let spec = &dataset.spec(spec, self.file, self.buffer)?;
                // A commit replays a log that anyone may have written, which vouches for no name.
                let is_hearsay = dataset.origin == Origin::Program && !self.file.is_numbered();
                let origin = if is_hearsay { Origin::Recast } else { dataset.origin };
                self.change_dataset(DatasetChange::Create { place, spec, access, origin })
            }
        }
    }

    /// Has `create` put its object's header at `header`, if that has been decided.
    fn at(&self, header: Option<Range<Address>>, create: impl FnOnce() -> Result<Outcome>) -> Result<Outcome> {
        let Some(header) = header else { return create() };
        let swap = |other| self.file.view(|meta| Ok(std::mem::replace(&mut meta.objects.reserved, other)));
        let own = swap(Some(Box::new(crate::object::Reserved { block: header.clone(), ..Default::default() })))?;
        let outcome = create();
        let used = swap(own)?.and_then(|reserved| reserved.last);
        match used {
            _ if outcome.is_err() => outcome,
            Some(used) if used.start == header.start => {
                self.file.edit(|meta| meta.free(crate::Kind::Header, used.end, header.end - used.end)).and(outcome)
            }
            _ => Err(Error::invalid("a new object's header has outgrown its place: open the file alike everywhere")),
        }
    }
}
