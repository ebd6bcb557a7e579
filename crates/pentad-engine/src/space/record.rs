//! Pentad's record of free ranges, for files whose free space libhdf5 does not keep.
//!
//! To libhdf5 the ranges and the record are allocated, and nothing leads to them, so it can neither
//! free nor overwrite them. `docs/file-space.md` has the argument in full.

use std::ops::Range;

use pentad_format::Encoder;
use pentad_format::file_space::{Anchor, Record};
use pentad_format::header::{Message, MessageKind, flags};
use pentad_format::history::Link;

use super::Kind;
use super::ledger::{Entries, total};
use crate::Result;
use crate::meta::Meta;
use crate::object::header;

const NAME: &str = "record of free space";

const NUMBER_SIGNATURE: &[u8] = b"PFVN";
const NUMBER_SLOT: Range<usize> = Anchor::SIZE + Link::SIZE..Anchor::SIZE + Link::SIZE + 12;

/// With less free space than this, a record would cost about as much as it saves.
pub(super) const MIN_TOTAL: u64 = 512;

/// A shorter range is not worth its entry.
const MIN_RANGE: u64 = 32;

/// Only the longest ranges are kept, so that a small edit never reads or writes much.
const MAX_RANGES: usize = 16_384;

/// How many ranges the allocations for a record can add.
const SLACK: usize = 1;

/// The root group's message with the anchors. libhdf5 adds a second, without any, when it converts an old-style group.
fn holder(meta: &mut Meta) -> Result<Option<Message<'_>>> {
    let root = meta.superblock.root;
    let messages = header::peek(meta, root)?.all(MessageKind::GROUP_INFO).map(|(_, message)| message);
    Ok(messages.min_by_key(|message| std::cmp::Reverse(message.data.len())))
}

pub(super) fn read(meta: &mut Meta) -> Result<Entries> {
    let message = holder(meta)?;
    let Some(anchor) = message.and_then(|message| Anchor::decode(message.data)) else { return Ok(Entries::default()) };
    let mut source = meta.source();
    let size = Record::decode_size(&mut source.read(NAME, anchor.address, Record::PREFIX)?)?;
    let size = size.min(Record::size_for(MAX_RANGES + SLACK)).into();
    let record = Record::decode(&mut source.read(NAME, anchor.address, size)?, anchor)?;
    Ok(Entries { free: record.ranges, blocks: vec![(Kind::Header, anchor.address, size)] })
}

/// Puts `anchor`, or zeros in its place, into the root group's group info message.
pub(super) fn set_anchor(meta: &mut Meta, anchor: Option<Anchor>) -> Result<()> {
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

fn draft(meta: &Meta) -> Record {
    let mut ranges = meta.space.free_ranges(MIN_RANGE);
    if ranges.len() > MAX_RANGES {
        ranges.select_nth_unstable_by_key(MAX_RANGES, |(_, range)| std::cmp::Reverse(range.end - range.start));
        ranges.truncate(MAX_RANGES);
    }
    Record { size: Record::size_for(ranges.len() + SLACK), ranges }
}

pub(super) fn write(meta: &mut Meta) -> Result<()> {
    let (root, Record { ranges, size }) = (meta.superblock.root, draft(meta));
    let is_worthwhile = total(&ranges) >= MIN_TOTAL;
    // A file that is all but full must still close.
    let is_possible = meta.space.info.page_slack == 0 && meta.space.has_room(u64::from(size) + MIN_TOTAL);
    if !is_worthwhile || !is_possible || header::check_writable(header::peek(meta, root)?).is_err() {
        return Ok(());
    }
    // Making room for the anchor can allocate and free, so it comes first.
    set_anchor(meta, None)?;
    meta.tidy();
    let size = draft(meta).size;
    let address = meta.allocate_aside(Kind::Header, size.into())?;
    meta.space.ledger.note_block(Kind::Header, address, size.into());
    let mut image = Vec::new();
    let anchor = Record { size, ..draft(meta) }.encode(address, &mut Encoder::new(&mut image, meta.widths));
    meta.storage.write(address, &image)?;
    set_anchor(meta, Some(anchor))
}
