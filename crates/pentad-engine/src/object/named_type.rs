//! Named datatypes, and the datatype messages that may point to one.

use std::ops::Deref;

use pentad_format::datatype::Class;
use pentad_format::header::{Header, Message, MessageKind, flags};
use pentad_format::object::{Part, Shared};
use pentad_format::{Address, Datatype, Decoder, Encoder, Widths};

use super::{Object, ObjectKind, ObjectSpec, TypeSpec, header, shared};
use crate::meta::Meta;
use crate::{Error, File, Result};

/// A datatype that is stored as an object, for datasets and attributes to share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedType {
    object: Object,
    datatype: Datatype,
}

impl NamedType {
    /// The type, as it is in the file.
    #[inline]
    pub fn datatype(&self) -> &Datatype {
        &self.datatype
    }
}

impl Deref for NamedType {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.object
    }
}

impl From<NamedType> for Object {
    fn from(named: NamedType) -> Self {
        named.object
    }
}

impl Object {
    /// It as a named type, if it is one.
    pub fn into_named_type(self) -> Result<NamedType> {
        self.require(ObjectKind::NamedType)?;
        let (datatype, _) = self.file().view(|meta| {
            let header = header::get(meta, self.address())?;
            datatype_of(meta, &header)
        })?;
        Ok(NamedType { object: self, datatype })
    }

    /// The address of the named type that a dataset uses, if it uses one. This is quicker than opening the dataset.
    pub fn named_type_address(&self) -> Result<Option<Address>> {
        self.file().view(|meta| {
            let widths = meta.widths;
            let message = header::peek(meta, self.address())?.find(MessageKind::DATATYPE);
            message.map_or(Ok(None), |message| {
                committed(Part { is_shared: message.is_shared(), bytes: message.data }, widths)
            })
        })
    }

    /// The bytes in the message for its type once libhdf5 has read that, if it is a dataset or a named type.
    pub fn datatype_message_size(&self) -> Result<usize> {
        self.file().view(|meta| {
            let header = header::get(meta, self.address())?;
            let size = header::decode(meta, &header, MessageKind::DATATYPE, |input| {
                let is_oldest = input.rest().first().is_some_and(|first| first >> 4 == 1);
                let datatype = Datatype::decode(input)?;
                if !is_oldest || !datatype.contains(&|class| matches!(class, Class::Array(_))) {
                    return Ok(input.position());
                }
                // libhdf5 turns members with axes into arrays, which need the next version.
                let mut upgraded = Vec::new();
                datatype.encode(2, &mut Encoder::new(&mut upgraded, input.widths()));
                Ok(upgraded.len())
            })?;
            size.ok_or_else(|| ObjectKind::Group.mismatch(ObjectKind::Dataset))
        })
    }
}

/// The datatype of a dataset or named type, and the named type that it points to, if it does.
#[inline]
pub(crate) fn datatype_of(meta: &mut Meta, header: &Header) -> Result<(Datatype, Option<Address>)> {
    let missing = || Error::damaged("object header", header.address(), "it has no datatype");
    let message = header.find(MessageKind::DATATYPE).ok_or_else(missing)?;
    decode(meta, Part { is_shared: message.is_shared(), bytes: message.data }).map_err(|why| why.at(header.address()))
}

/// Like [`datatype_of`], for a message's data.
#[inline]
pub(super) fn decode(meta: &mut Meta, part: Part) -> Result<(Datatype, Option<Address>)> {
    let named = committed(part, meta.widths)?;
    let bytes = shared::resolve(meta, &shared::part_message(MessageKind::DATATYPE, part))?;
    Ok((Datatype::decode(&mut Decoder::new("datatype message", &bytes, meta.widths))?, named))
}

#[inline]
fn committed(part: Part, widths: Widths) -> Result<Option<Address>> {
    let shared = part.is_shared.then(|| Shared::decode(part.bytes, widths)).transpose()?;
    Ok(if let Some(Shared::Committed(address)) = shared { Some(address) } else { None })
}

impl TypeSpec {
    /// The address of the named type, if it is one in `file`.
    #[inline]
    pub(crate) fn address_in(&self, file: &File) -> Option<Address> {
        if let Self::Named(named) = self { (named.file() == file).then(|| named.address()) } else { None }
    }
}

/// Appends the message for a type that is placed for the file, or the pointer to its `named` form.
/// Returns the message's flags.
#[inline]
pub(crate) fn encode_datatype(
    meta: &Meta,
    datatype: &Datatype,
    named: Option<Address>,
    out: &mut Vec<u8>,
) -> Result<u8> {
    let out = &mut Encoder::new(out, meta.widths);
    match named {
        Some(address) => Shared::Committed(address).encode(out),
        None => datatype.encode(datatype.version(meta.bounds)?, out),
    }
    Ok(flags::CONSTANT | if named.is_some() { flags::SHARED } else { 0 })
}

/// Makes the header of a named type.
pub(super) fn create(meta: &mut Meta, datatype: &Datatype, spec: &ObjectSpec) -> Result<Address> {
    let mut bytes = Vec::new();
    let placed = datatype.placed(pentad_format::datatype::Placement::file(meta.widths));
    let flags = encode_datatype(meta, &placed, None, &mut bytes)? | flags::NEVER_SHARE;
    header::create(meta, spec, &[Message::new(MessageKind::DATATYPE, flags, &bytes)], 0)
}
