//! Adding, changing and removing attributes, and moving them to dense storage and back.

use pentad_format::header::{Message, MessageKind, Prefix, flags};
use pentad_format::object::{AttributeMessage, Collection, DenseStorage, Part, Shared};
use pentad_format::{Address, Encoder};

use super::{Description, Home, Stored, collection, dense, dense_storage, find, for_each, require};
use crate::heap::global;
use crate::meta::Meta;
use crate::object::dense::Trees;
use crate::object::listing::Members;
use crate::object::{encode_datatype, header, shared};
use crate::{Error, Result};

/// The number that libhdf5 gives attributes whose order is not tracked, and so one more than it can track.
const UNNUMBERED: u16 = u16::MAX;

fn check_name(meta: &mut Meta, object: Address, name: &[u8]) -> Result<()> {
    if name.is_empty() || name.contains(&0) {
        return Err(Error::invalid("an attribute's name cannot be empty or contain a zero byte"));
    }
    let header = header::peek(meta, object)?;
    if !header.has(MessageKind::ATTRIBUTE) && !header.has(MessageKind::ATTRIBUTE_INFO) {
        return Ok(());
    }
    find(meta, object, name)?.map_or(Ok(()), |_| Err(Error::already_exists("attribute", name)))
}

fn encode(meta: &Meta, message: &AttributeMessage, prefix: &Prefix) -> Result<Vec<u8>> {
    let parts = [message.name, message.datatype.bytes, message.dataspace.bytes, message.data];
    let mut bytes = Vec::with_capacity(32 + parts.iter().map(|part| part.len()).sum::<usize>());
    message.encode(&mut Encoder::new(&mut bytes, meta.widths))?;
    if prefix.version == 1 && bytes.len() > prefix.max_message_size() {
        return Err(Error::limit(
            "the attribute's header message is too large: one of 64 KiB or more needs an object that was created \
             with a lower version bound of 1.8 or later, or that allows large attributes or tracks their order",
        ));
    }
    Ok(bytes)
}

/// Adds an attribute, and returns its number if the object tracks that.
pub(super) fn insert(
    meta: &mut Meta,
    object: Address,
    name: &[u8],
    what: &Description,
    data: &[u8],
) -> Result<Option<u32>> {
    check_name(meta, object, name)?;
    let header = header::peek(meta, object)?;
    let (prefix, before) = (*header.prefix(), collection(header)?);
    let mut collection = before.unwrap_or(Collection { order: prefix.attribute_order, ..Collection::default() });
    let order = collection.order.is_tracked().then_some(collection.next_order as u16);
    if order == Some(UNNUMBERED) {
        return Err(Error::limit("an object that tracks creation order can be given only 65,535 attributes"));
    }
    collection.next_order += u64::from(order.is_some());

    let mut parts = Vec::with_capacity(96);
    let is_shared = encode_datatype(meta, &what.datatype, what.named_type, &mut parts)? & flags::SHARED != 0;
    let type_size = parts.len();
    what.dataspace.encode(what.dataspace.version(meta.bounds)?, &mut Encoder::new(&mut parts, meta.widths))?;
    let message = AttributeMessage {
        version: AttributeMessage::version(meta.bounds, what.charset, is_shared)?,
        name,
        charset: what.charset,
        datatype: Part { is_shared, bytes: &parts[..type_size] },
        dataspace: Part { is_shared: false, bytes: &parts[type_size..] },
        data,
    };
    let mut bytes = encode(meta, &message, &prefix)?;
    if is_shared || meta.objects.shared_table.is_some() {
        bytes = admit_parts(meta, message, &prefix)?;
    }

    if prefix.version > 1 && before.is_none() {
        store(meta, object, &collection)?;
    }
    let stored = collection;
    put(meta, object, &mut collection, &bytes, order.unwrap_or(UNNUMBERED).into(), None)?;
    if prefix.version > 1 && collection != before.unwrap_or(stored) {
        store(meta, object, &collection)?;
    }
    header::touch(meta, object)?;
    Ok(order.map(u32::from))
}

/// Counts or shares the datatype and the dataspace, and encodes the message as it then is.
fn admit_parts(meta: &mut Meta, mut message: AttributeMessage, prefix: &Prefix) -> Result<Vec<u8>> {
    let datatype = shared::admit(meta, &shared::part_message(MessageKind::DATATYPE, message.datatype))?;
    let dataspace = shared::admit(meta, &shared::part_message(MessageKind::DATASPACE, message.dataspace))?;
    message.version = message.version.max(1 + u8::from(datatype.is_some() || dataspace.is_some()));
    let pointer = |bytes| Part { is_shared: true, bytes };
    let datatype = datatype.as_deref().map_or(message.datatype, pointer);
    let dataspace = dataspace.as_deref().map_or(message.dataspace, pointer);
    encode(meta, &AttributeMessage { datatype, dataspace, ..message }, prefix)
}

fn store(meta: &mut Meta, object: Address, collection: &Collection) -> Result<()> {
    let mut bytes = Vec::with_capacity(32);
    collection.encode(MessageKind::ATTRIBUTE_INFO, &mut Encoder::new(&mut bytes, meta.widths));
    header::set(meta, object, &Message::new(MessageKind::ATTRIBUTE_INFO, flags::NEVER_SHARE, &bytes))
}

/// Stores a message whose parts are counted, in place of `old` if that is given. The object may become dense.
fn put(
    meta: &mut Meta,
    object: Address,
    collection: &mut Collection,
    bytes: &[u8],
    order: u32,
    old: Option<&Stored>,
) -> Result<()> {
    meta.objects.listings.forget(object, Members::Attributes);
    let message = Message { order: order as u16, ..Message::new(MessageKind::ATTRIBUTE, 0, bytes) };
    let pointer = shared::admit(meta, &message)?;
    let message = shared::stored(&message, &pointer);
    let header = header::peek(meta, object)?;
    let prefix = header.prefix();
    let has_room =
        old.is_some() || header.attribute_count() < prefix.attribute_phases.unwrap_or_default().max_compact.into();
    let fits = prefix.version == 1 || (has_room && bytes.len() <= prefix.max_message_size());
    match old.map(|old| (old, old.home)) {
        Some((_, Home::Header(slot))) if fits => return header::replace_stored(meta, object, slot, &message),
        Some((old, _)) => take_out(meta, object, old)?,
        None => {}
    }
    let storage = match collection.dense {
        Some(storage) => storage,
        None if fits => return header::add_stored(meta, object, &message),
        None => *collection.dense.insert(make_dense(meta, object, collection)?),
    };
    let id = match pointer.map(|pointer| Shared::decode(&pointer, meta.widths)).transpose()? {
        Some(Shared::Heap(id)) => Some(id),
        _ => None,
    };
    dense::insert(meta, storage, AttributeMessage::decode(bytes)?.name, order, bytes, id)
}

fn take_out(meta: &mut Meta, object: Address, stored: &Stored) -> Result<()> {
    match stored.home {
        Home::Header(slot) => header::remove_stored(meta, object, slot),
        Home::Dense(storage, id) => dense::remove(meta, storage, id, stored),
    }
}

#[cold]
fn make_dense(meta: &mut Meta, object: Address, collection: &Collection) -> Result<DenseStorage> {
    let storage = dense::create(meta, collection.order)?;
    while let Some(slot) = header::peek(meta, object)?.slot(MessageKind::ATTRIBUTE) {
        let header = header::get(meta, object)?;
        let stored = Stored::in_header(meta, slot, &header.get(slot))?;
        drop(header);
        let order = if collection.order.is_tracked() { stored.order } else { UNNUMBERED.into() };
        dense::insert(meta, storage, stored.message()?.name, order, &stored.bytes, stored.shared)?;
        header::remove_stored(meta, object, slot)?;
    }
    Ok(storage)
}

/// Moves the attributes into the header, unless one is too large for it.
fn make_compact(meta: &mut Meta, object: Address, collection: &mut Collection) -> Result<()> {
    let (limit, mut all, mut fit) = (header::peek(meta, object)?.prefix().max_message_size(), Vec::new(), true);
    for_each(meta, object, &mut |_, stored| {
        fit &= stored.bytes.len() <= limit;
        all.extend(fit.then_some(stored));
        Ok(())
    })?;
    let Some(storage) = collection.dense.take_if(|_| fit) else { return Ok(()) };
    meta.objects.listings.forget(object, Members::Attributes);
    Trees::ATTRIBUTES.destroy(meta, storage)?;
    all.sort_by_key(|stored| stored.order);
    for stored in all {
        let message = Message { order: stored.order as u16, ..Message::new(MessageKind::ATTRIBUTE, 0, &stored.bytes) };
        let pointer = stored.shared.map(|id| shared::pointer(meta, Shared::Heap(id)));
        header::add_stored(meta, object, &shared::stored(&message, &pointer))?;
    }
    Ok(())
}

/// Stores another message for an attribute, with the same parts and number.
fn replace(meta: &mut Meta, object: Address, old: &Stored, bytes: &[u8]) -> Result<()> {
    if old.shared.is_some() {
        shared::retain_parts(meta, bytes)?;
    }
    let before = collection(header::peek(meta, object)?)?.unwrap_or_default();
    let mut collection = before;
    put(meta, object, &mut collection, bytes, old.order, Some(old))?;
    if collection != before {
        store(meta, object, &collection)?;
    }
    old.shared.map_or(Ok(()), |id| shared::release_id(meta, MessageKind::ATTRIBUTE, id))
}

/// Replaces an attribute's elements with as many others.
pub(super) fn overwrite(meta: &mut Meta, object: Address, mut stored: Stored, data: &[u8]) -> Result<()> {
    let elements = stored.elements(data.len())?;
    match stored.home {
        _ if stored.shared.is_some() => {
            replace(meta, object, &stored, &[&stored.bytes[..elements.start], data].concat())?
        }
        Home::Header(slot) => header::data_mut(meta, object, slot)?[elements].copy_from_slice(data),
        Home::Dense(storage, id) => {
            stored.bytes[elements].copy_from_slice(data);
            dense::rewrite(meta, storage, id, &stored)?;
        }
    }
    header::touch(meta, object)
}

pub(in crate::object) fn rename(meta: &mut Meta, object: Address, name: &[u8], new_name: &[u8]) -> Result<()> {
    let old = require(meta, object, name)?;
    if name == new_name {
        return Ok(());
    }
    check_name(meta, object, new_name)?;
    let size = old.describe(meta)?.size();
    let message = AttributeMessage { name: new_name, data: &old.bytes[old.elements(size)?], ..old.message()? };
    let prefix = *header::peek(meta, object)?.prefix();
    replace(meta, object, &old, &encode(meta, &message, &prefix)?)?;
    meta.objects.renames.record(object, name, Some(new_name));
    header::touch(meta, object)
}

/// Gives up what an attribute points to.
fn release(meta: &mut Meta, stored: &Stored) -> Result<()> {
    if let Some((datatype, elements)) = stored.indirect_elements(meta) {
        global::release(meta, &datatype, elements)?;
    }
    match stored.shared {
        Some(id) => shared::release_id(meta, MessageKind::ATTRIBUTE, id),
        None => shared::release_parts(meta, &stored.bytes),
    }
}

pub(in crate::object) fn delete(meta: &mut Meta, object: Address, name: &[u8]) -> Result<()> {
    let stored = require(meta, object, name)?;
    meta.objects.listings.note_removal(object, Members::Attributes, name);
    meta.objects.renames.record(object, name, None);
    take_out(meta, object, &stored)?;
    release(meta, &stored)?;

    let left = super::count(meta, object)?;
    let header = header::peek(meta, object)?;
    let min_dense = header.prefix().attribute_phases.unwrap_or_default().min_dense;
    if let Some(mut collection) = collection(header)? {
        if collection.dense.is_some() && left < min_dense.max(1).into() {
            make_compact(meta, object, &mut collection)?;
            store(meta, object, &collection)?;
        }
        if left == 0 {
            header::remove(meta, object, MessageKind::ATTRIBUTE_INFO)?;
        }
    }
    header::touch(meta, object)
}

/// Gives up the attributes of an object that is being deleted, and frees their storage.
pub(in crate::object) fn destroy(meta: &mut Meta, object: Address) -> Result<()> {
    for_each(meta, object, &mut |meta, stored| release(meta, &stored))?;
    dense_storage(header::peek(meta, object)?)?.map_or(Ok(()), |storage| Trees::ATTRIBUTES.destroy(meta, storage))
}
