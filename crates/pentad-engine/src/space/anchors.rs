//! Pentad's own fields at the end of the root group's group info message, where libhdf5 does not look.

use std::ops::Range;

use pentad_format::Encoder;
use pentad_format::file_space::Anchor;
use pentad_format::header::{Message, MessageKind, flags};
use pentad_format::history::Link;

use crate::Result;
use crate::meta::Meta;
use crate::object::header;

const NUMBER_SIGNATURE: &[u8] = b"PFVN";
const NUMBER_SLOT: Range<usize> = Anchor::SIZE + Link::SIZE..Anchor::SIZE + Link::SIZE + 12;

/// The root group's message with the anchors. libhdf5 adds a second, without any, when it converts an old-style group.
fn holder(meta: &mut Meta) -> Result<Option<Message<'_>>> {
    let root = meta.superblock.root;
    let messages = header::peek(meta, root)?.all(MessageKind::GROUP_INFO).map(|(_, message)| message);
    Ok(messages.min_by_key(|message| std::cmp::Reverse(message.data.len())))
}

/// Where the record of free space is.
pub(super) fn record_anchor(meta: &mut Meta) -> Result<Option<Anchor>> {
    Ok(holder(meta)?.and_then(|message| Anchor::decode(message.data)))
}

pub(super) fn set_record_anchor(meta: &mut Meta, anchor: Option<Anchor>) -> Result<()> {
    set_slot(meta, 0..Anchor::SIZE, |out| anchor.into_iter().for_each(|anchor| anchor.encode(out)))
}

/// The link to the newest record of versions, which follows the anchor.
pub(crate) fn history_anchor(meta: &mut Meta) -> Result<Option<Link>> {
    Ok(holder(meta)?.and_then(|it| Link::decode(it.data.get(Anchor::position(it.data) + Anchor::SIZE..)?)))
}

pub(crate) fn set_history_anchor(meta: &mut Meta, link: Option<Link>) -> Result<()> {
    set_slot(meta, Anchor::SIZE..Anchor::SIZE + Link::SIZE, |out| Link::encode(link, out))
}

/// The number of the last numbered transaction, which follows the link.
pub(crate) fn version_number(meta: &mut Meta) -> Result<Option<u64>> {
    let slot = holder(meta)?.and_then(|it| it.data.get(Anchor::position(it.data) + NUMBER_SLOT.start..));
    Ok(slot.and_then(|slot| slot.strip_prefix(NUMBER_SIGNATURE)?.first_chunk().copied().map(u64::from_le_bytes)))
}

pub(crate) fn set_version_number(meta: &mut Meta, number: u64) -> Result<()> {
    set_slot(meta, NUMBER_SLOT, |out| {
        out.bytes(NUMBER_SIGNATURE);
        out.u64(number);
    })
}

/// Replaces some of the bytes that follow the message's own fields.
fn set_slot(meta: &mut Meta, slot: Range<usize>, encode: impl FnOnce(&mut Encoder)) -> Result<()> {
    let root = meta.superblock.root;
    // An old-style group has no such message, and pays no heed to one with the default values.
    let found = holder(meta)?;
    let (flags, mut data) = found.map_or((flags::CONSTANT, vec![0, 0]), |found| (found.flags, found.data.to_vec()));
    let (start, mut bytes) = (Anchor::position(&data), Vec::new());
    encode(&mut Encoder::new(&mut bytes, meta.widths));
    bytes.resize(slot.len(), 0);
    data.resize(data.len().max(start + slot.end), 0);
    data[start..][slot].copy_from_slice(&bytes);
    while header::peek(meta, root)?.all(MessageKind::GROUP_INFO).count() > 1 {
        header::remove(meta, root, MessageKind::GROUP_INFO)?;
    }
    header::set(meta, root, &Message::new(MessageKind::GROUP_INFO, flags, &data))
}
