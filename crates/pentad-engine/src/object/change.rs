//! Changes to objects, links and attributes, as values.

use pentad_array::Memory;
use pentad_format::datatype::Charset;
use pentad_format::header::{Message, MessageKind};
use pentad_format::{Address, Datatype};

use super::{
    Attribute, AttributeSpec, GroupSpec, Object, ObjectKind, ObjectSpec, Pinned, Remainder, Target, attributes, header,
    lifetime, links, named_type,
};
use crate::meta::Meta;
use crate::{Error, File, Operation, Outcome, Result};

pub(super) const STRANDED: &str = "a group cannot be moved into itself, where nothing would lead to it";

/// A name in a group.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The group, which is open.
    pub group: Address,
    /// The name: one part of a path.
    pub name: &'a [u8],
    /// Its encoding.
    pub charset: Charset,
}

/// A change to links, attributes or an object's header. Every object that it names by address is open.
#[expect(missing_docs, reason = "the fields are the arguments of the methods that make these")]
pub enum Change<'a> {
    /// Makes a group, with a link or without.
    CreateGroup { place: Option<Place<'a>>, spec: &'a GroupSpec },
    /// Makes a named type, with a link or without.
    CommitType { place: Option<Place<'a>>, datatype: &'a Datatype, spec: &'a ObjectSpec },
    /// Makes a link.
    AddLink { place: Place<'a>, target: &'a Target },
    /// Removes a link, and deletes what only it led to.
    Unlink { group: Address, name: &'a [u8] },
    /// Copies a link, and removes the original unless `keep` is set.
    MoveLink { group: Address, name: &'a [u8], to: Place<'a>, keep: bool },
    /// Makes an attribute.
    CreateAttribute { object: &'a Object, name: &'a [u8], spec: &'a AttributeSpec, value: Option<Memory<'a>> },
    /// Writes an attribute's elements.
    WriteAttribute { attribute: &'a Attribute, value: Memory<'a> },
    /// Renames an attribute.
    RenameAttribute { object: Address, name: &'a [u8], new_name: &'a [u8] },
    /// Deletes an attribute.
    DeleteAttribute { object: Address, name: &'a [u8] },
    /// Sets a comment. An empty one is removed.
    SetComment { object: Address, comment: &'a [u8] },
    /// Gives the copy of an object the rest of the original's header.
    Inherit { object: Address, remainder: &'a Remainder },
    /// Counts one link more or fewer, without making or removing one.
    AdjustLinkCount { object: Address, up: bool },
    /// Deletes an object that has no link, now that its last handle has closed.
    DeleteOrphan { object: Address },
}

impl File {
    #[inline]
    pub(crate) fn change_object(&self, change: Change) -> Result<()> {
        self.apply(Operation::Object(change)).map(drop)
    }

    #[inline]
    pub(crate) fn create_object(&self, change: Change) -> Result<Object> {
        match self.apply(Operation::Object(change))? {
            Outcome::Object(object) => Ok(object),
            _ => unreachable!("a change that creates an object returns it"),
        }
    }
}

/// Makes an object and its link, or an anonymous one if there is no `place`. The name is checked before
/// `build` runs, which returns the address from [`header::create`].
#[inline]
pub(crate) fn create(
    meta: &mut Meta,
    place: Option<Place>,
    kind: ObjectKind,
    build: impl FnOnce(&mut Meta) -> Result<Address>,
) -> Result<Pinned> {
    let vacancy = place.map(|place| links::Vacancy::check(meta, place, &Target::Hard(0))).transpose()?;
    let address = build(meta)?;
    let pinned = Pinned::known(meta, address, kind);
    match vacancy {
        Some(vacancy) => vacancy.fill(meta, &Target::Hard(address))?,
        None => lifetime::release(meta, address)?,
    }
    Ok(pinned)
}

/// Makes a change. The caller holds the gate.
pub(crate) fn apply(file: &File, change: Change) -> Result<Outcome> {
    let created = |pinned: Pinned| Outcome::Object(pinned.into_object(file));
    match change {
        Change::CreateGroup { place, spec } => file
            .edit(|meta| create(meta, place, ObjectKind::Group, |meta| links::create_group(meta, spec)))
            .map(created),
        Change::CommitType { place, datatype, spec } => file
            .edit(|meta| create(meta, place, ObjectKind::NamedType, |meta| named_type::create(meta, datatype, spec)))
            .map(created),
        Change::AddLink { place, target } => edit(file, &mut |meta| add_link(meta, place, target)),
        Change::Unlink { group, name } => edit(file, &mut |meta| unlink(meta, group, name)),
        Change::MoveLink { group, name, to, keep } => edit(file, &mut |meta| move_link(meta, group, name, to, keep)),
        Change::CreateAttribute { object, name, spec, value } => {
            attributes::create(object, name, spec, value).map(Outcome::Attribute)
        }
        Change::WriteAttribute { attribute, value } => attributes::write(attribute, value).map(|()| Outcome::Done),
        Change::RenameAttribute { object, name, new_name } => {
            edit(file, &mut |meta| attributes::rename(meta, object, name, new_name))
        }
        Change::DeleteAttribute { object, name } => edit(file, &mut |meta| attributes::delete(meta, object, name)),
        Change::SetComment { object, comment } => edit(file, &mut |meta| set_comment(meta, object, comment)),
        Change::Inherit { object, remainder } => edit(file, &mut |meta| remainder.apply(meta, object)),
        Change::AdjustLinkCount { object, up } => edit(file, &mut |meta| match up {
            true => lifetime::retain(meta, object),
            false if lifetime::count(meta, object)? == 0 => Err(Error::invalid("the object has no link to take away")),
            false => lifetime::release(meta, object),
        }),
        Change::DeleteOrphan { object } => edit(file, &mut |meta| {
            lifetime::delete_orphan(meta, object);
            Ok(())
        }),
    }
}

/// Runs a change under the lock, and deletes what it leaves without a link.
fn edit(file: &File, change: &mut dyn FnMut(&mut Meta) -> Result<()>) -> Result<Outcome> {
    file.edit(|meta| change(meta).and_then(|()| lifetime::reap(meta))).map(|()| Outcome::Done)
}

fn add_link(meta: &mut Meta, place: Place, target: &Target) -> Result<()> {
    let vacancy = links::Vacancy::check(meta, place, target)?;
    if let Target::Hard(address) = *target {
        ObjectKind::of(header::peek(meta, address)?)?;
        lifetime::retain(meta, address)?;
    }
    vacancy.fill(meta, target)
}

fn unlink(meta: &mut Meta, group: Address, name: &[u8]) -> Result<()> {
    let target = links::target(meta, group, name)?.ok_or_else(|| Error::not_found("link", name))?;
    if let Target::Hard(address) = target {
        lifetime::release(meta, address)?;
    }
    links::remove(meta, group, name)
}

fn move_link(meta: &mut Meta, group: Address, name: &[u8], to: Place, keep: bool) -> Result<()> {
    let target = links::target(meta, group, name)?.ok_or_else(|| Error::not_found("link", name))?;
    if keep {
        return add_link(meta, to, &target);
    }
    let vacancy = links::Vacancy::check(meta, to, &target)?;
    if let Target::Hard(moved) = target
        && to.group != group
        && links::would_strand(meta, moved, to.group)?
    {
        return Err(Error::invalid(STRANDED));
    }
    vacancy.fill(meta, &target)?;
    links::remove(meta, group, name)
}

fn set_comment(meta: &mut Meta, object: Address, comment: &[u8]) -> Result<()> {
    if comment.contains(&0) || comment.len() >= header::peek(meta, object)?.prefix().max_message_size() {
        return Err(Error::invalid("a comment must be shorter than 64 KiB, with no zero byte"));
    }
    header::remove(meta, object, MessageKind::COMMENT)?;
    if !comment.is_empty() {
        header::add(meta, object, &Message::new(MessageKind::COMMENT, 0, &[comment, &[0]].concat()))?;
    }
    header::touch(meta, object)
}
