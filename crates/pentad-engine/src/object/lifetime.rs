//! Link counts, and deleting an object once it has neither a link nor a handle.

use std::collections::hash_map::Entry;

use foldhash::HashSet;
use pentad_format::Address;
use pentad_format::header::{Header, Message, MessageKind, flags};
use pentad_format::object::{decode_count, encode_count};

use super::{ObjectKind, Objects, attributes, header, links, shared};
use crate::meta::Meta;
use crate::{Error, ErrorKind, Result};

/// An open object.
#[derive(Default)]
pub(super) struct Pin {
    pub handles: usize,
    /// It has no link. A version 2 header cannot say so, so the header still counts one.
    pub is_orphan: bool,
}

impl Objects {
    /// Counts a handle as closed, and says whether the object must now be deleted.
    #[inline]
    pub(super) fn unpin(&mut self, address: Address) -> bool {
        let Entry::Occupied(mut entry) = self.pins.entry(address) else { return false };
        let pin = entry.get_mut();
        pin.handles -= 1;
        if pin.handles == 0 && !self.revoked.is_empty() {
            self.revoked.remove(&address);
        }
        pin.handles == 0 && (pin.is_orphan || entry.remove().is_orphan)
    }
}

#[inline]
pub(crate) fn stored_count(header: &Header) -> Result<u32> {
    match header.find(MessageKind::REFERENCE_COUNT) {
        Some(message) if header.prefix().version > 1 => Ok(decode_count(message.data)?),
        _ => Ok(header.prefix().links),
    }
}

fn store_count(meta: &mut Meta, address: Address, count: u32) -> Result<()> {
    if header::peek(meta, address)?.prefix().version == 1 {
        header::set_prefix_links(meta, address, count)
    } else if count == 1 {
        header::remove(meta, address, MessageKind::REFERENCE_COUNT).map(drop)
    } else {
        header::set(
            meta,
            address,
            &Message::new(MessageKind::REFERENCE_COUNT, flags::NEVER_SHARE, &encode_count(count)),
        )
    }
}

/// The number of hard links to an object, and of uses if it is a named type.
pub(super) fn count(meta: &mut Meta, address: Address) -> Result<u32> {
    if meta.objects.pins.get(&address).is_some_and(|pin| pin.is_orphan) {
        return Ok(0);
    }
    stored_count(header::peek(meta, address)?)
}

/// Counts one more link to an object.
pub(super) fn retain(meta: &mut Meta, address: Address) -> Result<()> {
    if let Some(pin) = meta.objects.pins.get_mut(&address).filter(|pin| pin.is_orphan) {
        pin.is_orphan = false;
        return Ok(());
    }
    let count = stored_count(header::peek(meta, address)?)?.checked_add(1);
    store_count(meta, address, count.ok_or_else(|| Error::limit("the object has too many links"))?)
}

/// Counts one link fewer. The change must end with [`reap`].
pub(super) fn release(meta: &mut Meta, address: Address) -> Result<()> {
    let count = stored_count(header::peek(meta, address)?)?;
    if count > 1 {
        return store_count(meta, address, count - 1);
    }
    if address == meta.superblock.root {
        return Err(Error::invalid("the root group cannot lose its last link"));
    }
    match meta.objects.pins.get_mut(&address) {
        Some(pin) => pin.is_orphan = true,
        None => meta.objects.doomed.push(address),
    }
    Ok(())
}

/// Deletes an object whose last handle has closed, unless it has been opened or linked since.
pub(super) fn delete_orphan(meta: &mut Meta, address: Address) {
    if let Entry::Occupied(entry) = meta.objects.pins.entry(address)
        && entry.get().handles == 0
        && entry.remove().is_orphan
    {
        meta.objects.doomed.push(address);
    }
}

/// Deletes the objects that have lost their last link, and those that only they led to.
#[inline]
pub(crate) fn reap(meta: &mut Meta) -> Result<()> {
    if meta.objects.doomed.is_empty() {
        return Ok(());
    }
    let mut deleted = HashSet::default();
    while let Some(address) = meta.objects.doomed.pop() {
        if !deleted.insert(address) {
            return Err(Error::damaged("object header", address, "it has more links than it counts"));
        }
        let before = meta.changes();
        match delete(meta, address) {
            // A damaged object can be got rid of. Its space is lost.
            Err(error) if meta.changes() == before && matches!(error.kind(), ErrorKind::Damaged { .. }) => {}
            outcome => outcome?,
        }
        meta.trim()?;
    }
    Ok(())
}

fn delete(meta: &mut Meta, address: Address) -> Result<()> {
    let header = header::get(meta, address)?;
    match ObjectKind::of(&header)? {
        ObjectKind::Group => links::destroy(meta, address)?,
        ObjectKind::Dataset => crate::dataset::destroy(meta, address)?,
        ObjectKind::NamedType => {}
    }
    attributes::destroy(meta, address)?;
    if header.may_share() || meta.objects.shared_table.is_some() {
        for (_, message) in header.messages().filter(|(_, message)| message.kind != MessageKind::ATTRIBUTE) {
            shared::Claim::of(&message).release(meta)?;
        }
    }
    meta.objects.listings.forget_object(address);
    meta.objects.reserved.iter_mut().for_each(|reserved| reserved.deaths.push(address));
    header::free(meta, address)
}
