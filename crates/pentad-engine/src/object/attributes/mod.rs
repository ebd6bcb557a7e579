//! The attributes of one object, in its header or in dense storage.

mod dense;
mod edit;
mod handle;
mod renames;
mod replace;
mod verify;

use pentad_format::datatype::Charset;
use pentad_format::header::{Header, Message, MessageKind, Slot};
use pentad_format::object::{AttributeMessage, Collection, DenseStorage, Shared};
use pentad_format::{Address, Dataspace, Datatype, Decoder, Widths};

pub(super) use self::edit::{delete, destroy, rename};
pub use self::handle::Attribute;
pub(super) use self::handle::{create, write};
pub(super) use self::renames::{Branch, Renames};
pub(crate) use self::verify::verify_attributes;
use super::dense::Trees;
use super::header::HeaderNode;
use super::{Order, header, named_type, shared};
use crate::limits::Quota;
use crate::meta::Meta;
use crate::{Error, Result};

/// An attribute as it is stored.
pub(super) struct Stored {
    /// The whole message, even if the object holds only a pointer to it.
    bytes: Vec<u8>,
    /// Its id in the file's heap, if it is shared.
    shared: Option<[u8; 8]>,
    order: u32,
    home: Home,
}

#[derive(Clone, Copy)]
enum Home {
    Header(Slot),
    /// With the id that its records hold.
    Dense(DenseStorage, [u8; 8]),
}

/// All but the elements of an attribute.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Description {
    pub datatype: Datatype,
    named_type: Option<Address>,
    dataspace: Dataspace,
    charset: Charset,
}

impl Description {
    /// That of `message`, given what its parts stand for.
    #[inline]
    fn new(
        message: &AttributeMessage,
        datatype: (Datatype, Option<Address>),
        dataspace: &[u8],
        widths: Widths,
    ) -> Result<Self> {
        let dataspace = Dataspace::decode(&mut Decoder::new("dataspace message", dataspace, widths))?;
        let description = Self { datatype: datatype.0, named_type: datatype.1, dataspace, charset: message.charset };
        // Callers allocate by the description, so it must not promise more than the file holds.
        elements(message, description.size())?;
        Ok(description)
    }

    /// The bytes in all elements, saturating.
    #[inline]
    fn size(&self) -> usize {
        usize::try_from(self.dataspace.element_count()).unwrap_or(usize::MAX).saturating_mul(self.datatype.size)
    }
}

/// The `size` bytes of elements in `message`.
#[inline]
fn elements<'a>(message: &AttributeMessage<'a>, size: usize) -> Result<&'a [u8]> {
    let short = || pentad_format::Error::invalid("attribute message", "it is too short for its elements");
    Ok(message.data.get(..size).ok_or_else(short)?)
}

impl Stored {
    #[inline]
    fn message(&self) -> Result<AttributeMessage<'_>> {
        Ok(AttributeMessage::decode(&self.bytes)?)
    }

    /// Where the `size` bytes of elements are in the message.
    #[inline]
    fn elements(&self, size: usize) -> Result<std::ops::Range<usize>> {
        let message = self.message()?;
        let start = self.bytes.len() - message.data.len();
        elements(&message, size).map(|_| start..start + size)
    }

    #[inline]
    fn describe(&self, meta: &mut Meta) -> Result<Description> {
        let message = self.message()?;
        let datatype = named_type::decode(meta, message.datatype)?;
        let dataspace = shared::resolve(meta, &shared::part_message(MessageKind::DATASPACE, message.dataspace))?;
        Description::new(&message, datatype, &dataspace, meta.widths)
    }

    /// The type and the elements, if those point into the global heap. One that cannot be decoded has none.
    pub fn indirect_elements(&self, meta: &mut Meta) -> Option<(Datatype, &[u8])> {
        let description = self.describe(meta).ok().filter(|description| description.datatype.is_indirect())?;
        let elements = self.elements(description.size()).ok()?;
        Some((description.datatype, &self.bytes[elements]))
    }

    fn in_header(meta: &mut Meta, slot: Slot, message: &Message) -> Result<Self> {
        let shared = match message.is_shared().then(|| Shared::decode(message.data, meta.widths)).transpose()? {
            Some(Shared::Heap(id)) => Some(id),
            _ => None,
        };
        let bytes = shared::resolve(meta, message)?.into_owned();
        Ok(Self { bytes, shared, order: message.order.into(), home: Home::Header(slot) })
    }
}

/// The attribute info message. Version 1 headers have none.
#[inline]
fn collection(header: &Header) -> Result<Option<Collection>> {
    let message = header.find(MessageKind::ATTRIBUTE_INFO).filter(|_| header.prefix().version > 1);
    Ok(message.map(|message| Collection::decode(message.kind, message.data, header.widths())).transpose()?)
}

/// The object's dense storage, if it has any.
#[inline]
pub(super) fn dense_storage(header: &Header) -> Result<Option<DenseStorage>> {
    Ok(collection(header)?.and_then(|collection| collection.dense))
}

pub(super) fn count(meta: &mut Meta, object: Address) -> Result<u64> {
    let header = header::peek(meta, object)?;
    match dense_storage(header)? {
        Some(storage) => Trees::ATTRIBUTES.count(meta, storage),
        None => Ok(header.attribute_count() as u64),
    }
}

/// The attribute `name`, if the header holds all of it. That is usual, and spares a copy.
#[inline]
fn find_whole<'a>(header: &'a HeaderNode, name: &[u8]) -> Result<Option<(Slot, AttributeMessage<'a>)>> {
    let found = header.attribute(name).filter(|(_, it)| !it.datatype.is_shared && !it.dataspace.is_shared);
    Ok(if found.is_some() && dense_storage(header)?.is_some() { None } else { found })
}

#[inline]
fn find(meta: &mut Meta, object: Address, name: &[u8]) -> Result<Option<Stored>> {
    let may_be_shared = meta.objects.shared_table.is_some();
    let header = header::peek(meta, object)?;
    if let Some(storage) = dense_storage(header)? {
        return dense::find(meta, storage, name);
    }
    if let Some((slot, _)) = header.attribute(name) {
        let Message { data, order, .. } = header.get(slot);
        return Ok(Some(Stored { bytes: data.to_vec(), shared: None, order: order.into(), home: Home::Header(slot) }));
    }
    if may_be_shared {
        let header = header::get(meta, object)?;
        for (slot, message) in header.all(MessageKind::ATTRIBUTE).filter(|(_, message)| message.is_shared()) {
            let stored = Stored::in_header(meta, slot, &message)?;
            if stored.message()?.name == name {
                return Ok(Some(stored));
            }
        }
    }
    Ok(None)
}

#[inline]
fn require(meta: &mut Meta, object: Address, name: &[u8]) -> Result<Stored> {
    find(meta, object, name)?.ok_or_else(|| Error::not_found("attribute", name))
}

/// Visits the attributes as they are stored. `visit` must not change them.
pub(super) fn for_each(
    meta: &mut Meta,
    object: Address,
    visit: &mut dyn FnMut(&mut Meta, Stored) -> Result<()>,
) -> Result<()> {
    let (header, mut quota) = (header::get(meta, object)?, Quota::new(meta));
    let visit = &mut |meta: &mut Meta, stored: Stored| {
        quota.take("the attributes", stored.bytes.len())?;
        visit(meta, stored)
    };
    if let Some(storage) = dense_storage(&header)? {
        return dense::for_each(meta, storage, visit);
    }
    header.all(MessageKind::ATTRIBUTE).try_for_each(|(slot, message)| {
        let stored = Stored::in_header(meta, slot, &message)?;
        visit(meta, stored)
    })
}

/// What `take` makes of each attribute, in `order`. `name` gives back the name of one of those.
fn list<T>(
    meta: &mut Meta,
    object: Address,
    order: Order,
    take: &mut dyn FnMut(&mut Meta, &Stored) -> Result<T>,
    name: fn(&T) -> &[u8],
) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for_each(meta, object, &mut |meta, stored| take(meta, &stored).map(|item| all.push((stored.order, item))))?;
    match order {
        Order::Name => all.sort_unstable_by(|a, b| name(&a.1).cmp(name(&b.1))),
        Order::Creation => all.sort_by_key(|(order, _)| *order),
        Order::Native => {}
    }
    Ok(all.into_iter().map(|(_, item)| item).collect())
}
