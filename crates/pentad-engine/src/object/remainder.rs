//! What a copy of an object takes from its header, beside links, attributes and elements.

use pentad_format::Address;
use pentad_format::header::{Message, MessageKind, flags};

use super::{Change, Object, ObjectSpec, Times, attributes, header, info};
use crate::meta::Meta;
use crate::{Error, Result};

/// An object's times, its comment, and the messages that Pentad does not know.
#[derive(Clone, Debug)]
pub struct Remainder {
    pub(crate) spec: ObjectSpec,
    pub(crate) has_attributes: bool,
    pub(crate) times: Times,
    pub(crate) messages: Vec<(MessageKind, u8, Vec<u8>)>,
}

impl Remainder {
    pub(crate) fn of(source: &Object) -> Result<Self> {
        source.file().view(|meta| {
            let header = header::peek(meta, source.address())?;
            let is_dense = attributes::dense_storage(header)?.is_some();
            let unknown = header.unknown().map(|(_, message)| message);
            let messages = header.find(MessageKind::COMMENT).into_iter().chain(unknown).map(|message| {
                if message.is_shared() {
                    return Err(Error::unsupported(format!("copying a shared message of type {}", message.kind.0)));
                }
                // It may hold addresses, which are wrong in the copy.
                let mark = if message.flags & flags::MARK_IF_UNKNOWN != 0 { flags::WAS_UNKNOWN } else { 0 };
                Ok((message.kind, message.flags | mark, message.data.to_vec()))
            });
            Ok(Self {
                spec: ObjectSpec { large_attributes: is_dense, ..info::spec(header) },
                has_attributes: is_dense || header.attribute_count() > 0,
                times: info::times(header)?,
                messages: messages.collect::<Result<_>>()?,
            })
        })
    }

    /// Gives it to `copy`, which is otherwise complete.
    pub(crate) fn give_to(&self, copy: &Object) -> Result<()> {
        if self.messages.is_empty() && !self.spec.track_times {
            return Ok(());
        }
        copy.file().change_object(Change::Inherit { object: copy.address(), remainder: self })
    }

    pub(super) fn apply(&self, meta: &mut Meta, object: Address) -> Result<()> {
        if self.spec.track_times {
            header::set_times(meta, object, self.times)?;
        }
        self.messages.iter().try_for_each(|(kind, flags, data)| {
            let message = Message::new(*kind, *flags, data);
            if kind.is_known() {
                header::set(meta, object, &message)
            } else {
                header::add_stored(meta, object, &message)
            }
        })
    }
}
