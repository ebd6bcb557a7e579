//! Messages that several objects share: named datatypes, and those in the file's heaps of shared messages.

mod index;
mod table;

use std::borrow::Cow;

use pentad_format::Encoder;
use pentad_format::header::{Message, MessageKind, flags};
use pentad_format::object::{AttributeMessage, Part, Shared};
use smallvec::SmallVec;

pub(super) use self::index::read;
pub(crate) use self::table::check_specs;
pub(super) use self::table::{create_table, extents, load_table, specs};
use super::{header, lifetime};
use crate::meta::Meta;
use crate::{Error, Result};

/// The data of a message that says where the real one is.
pub(super) type Pointer = Vec<u8>;

pub(super) fn pointer(meta: &Meta, shared: Shared) -> Pointer {
    let mut bytes = Vec::new();
    shared.encode(&mut Encoder::new(&mut bytes, meta.widths));
    bytes
}

/// An attribute's datatype or dataspace, as a message of its own.
#[inline]
pub(super) fn part_message(kind: MessageKind, part: Part) -> Message {
    Message::new(kind, if part.is_shared { flags::SHARED } else { 0 }, part.bytes)
}

fn parts<'a>(attribute: &AttributeMessage<'a>) -> [Message<'a>; 2] {
    [part_message(MessageKind::DATATYPE, attribute.datatype), part_message(MessageKind::DATASPACE, attribute.dataspace)]
}

/// The data of `message`, from wherever it is.
#[inline]
pub(super) fn resolve<'a>(meta: &mut Meta, message: &Message<'a>) -> Result<Cow<'a, [u8]>> {
    if message.is_shared() { fetch(meta, message.kind, message.data).map(Cow::Owned) } else { Ok(message.data.into()) }
}

fn fetch(meta: &mut Meta, kind: MessageKind, pointer: &[u8]) -> Result<Vec<u8>> {
    let (mut shared, widths) = (Shared::decode(pointer, meta.widths)?, meta.widths);
    if let Shared::Committed(address) = shared {
        let damaged = |why| Error::damaged("object header", address, why);
        let message =
            header::peek(meta, address)?.find(kind).ok_or_else(|| damaged("it lacks a message that it shares"))?;
        if !message.is_shared() {
            return Ok(message.data.to_vec());
        }
        shared = Shared::decode(message.data, widths)?;
    }
    match shared {
        Shared::Heap(id) => index::read(meta, kind, id),
        Shared::Committed(address) => Err(Error::damaged("shared message", address, "it leads to another pointer")),
    }
}

/// Counts a new use of `message`. If the file shares it, this returns the pointer to store in its place.
/// An attribute's parts have been admitted already.
#[inline]
pub(super) fn admit(meta: &mut Meta, message: &Message) -> Result<Option<Pointer>> {
    if message.is_shared() {
        return retain(meta, message).map(|()| None);
    }
    if meta.objects.shared_table.is_none() || message.flags & flags::NEVER_SHARE != 0 {
        return Ok(None);
    }
    let Some((id, is_first)) = index::share(meta, message.kind, message.data)? else { return Ok(None) };
    if !is_first && message.kind == MessageKind::ATTRIBUTE {
        // A shared attribute uses its parts once, however many objects have it.
        release_parts(meta, message.data)?;
    }
    Ok(Some(pointer(meta, Shared::Heap(id))))
}

/// What goes in the header for a message that was [admitted](admit).
#[inline]
pub(super) fn stored<'a>(message: &Message<'a>, pointer: &'a Option<Pointer>) -> Message<'a> {
    let flags = message.flags & !flags::SHAREABLE;
    match pointer {
        Some(data) => Message { flags: flags | flags::SHARED, data, ..*message },
        None => Message { flags, ..*message },
    }
}

fn retain(meta: &mut Meta, pointer: &Message) -> Result<()> {
    match Shared::decode(pointer.data, meta.widths)? {
        Shared::Committed(address) => lifetime::retain(meta, address),
        Shared::Heap(id) => {
            let data = index::read(meta, pointer.kind, id)?;
            index::share(meta, pointer.kind, &data).map(drop)
        }
    }
}

/// Counts a new use of what an attribute message points to.
pub(super) fn retain_parts(meta: &mut Meta, attribute: &[u8]) -> Result<()> {
    parts(&AttributeMessage::decode(attribute)?)
        .iter()
        .filter(|part| part.is_shared())
        .try_for_each(|part| retain(meta, part))
}

/// Gives up what an attribute message points to.
pub(super) fn release_parts(meta: &mut Meta, attribute: &[u8]) -> Result<()> {
    parts(&AttributeMessage::decode(attribute)?).iter().try_for_each(|part| Claim::of(part).release(meta))
}

/// Gives up one use of the message with this id in the file's heap for `kind`.
pub(super) fn release_id(meta: &mut Meta, kind: MessageKind, id: [u8; 8]) -> Result<()> {
    let data = index::read(meta, kind, id)?;
    if index::unshare(meta, kind, &data)? == Some(0) && kind == MessageKind::ATTRIBUTE {
        release_parts(meta, &data)?;
    }
    Ok(())
}

/// What a stored message is counted in.
pub(super) enum Claim {
    None,
    /// It is this pointer.
    Pointer(MessageKind, SmallVec<[u8; 24]>),
    /// It is this data, which an index lists in case another object wants it too.
    Listed(MessageKind, Vec<u8>),
}

impl Claim {
    #[inline]
    pub fn of(message: &Message) -> Self {
        match message.flags {
            _ if !message.kind.is_shareable() => Self::None,
            bits if bits & flags::SHARED != 0 => Self::Pointer(message.kind, message.data.into()),
            bits if bits & flags::SHAREABLE != 0 => Self::Listed(message.kind, message.data.to_vec()),
            _ => Self::None,
        }
    }

    /// Counts the message as gone.
    #[inline]
    pub fn release(self, meta: &mut Meta) -> Result<()> {
        match self {
            Self::None => Ok(()),
            Self::Pointer(kind, pointer) => match Shared::decode(&pointer, meta.widths)? {
                Shared::Committed(address) => lifetime::release(meta, address),
                Shared::Heap(id) => release_id(meta, kind, id),
            },
            Self::Listed(kind, data) => {
                // It was listed without the padding that its header may have given it.
                for padding in 0..data.len().min(8) {
                    if index::unshare(meta, kind, &data[..data.len() - padding])?.is_some() {
                        break;
                    }
                }
                Ok(())
            }
        }
    }
}
