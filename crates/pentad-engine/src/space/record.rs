//! Pentad's record of free ranges, for files whose free space libhdf5 does not keep.
//!
//! To libhdf5 the ranges and the record are allocated, and nothing leads to them, so it can neither
//! free nor overwrite them. `docs/file-space.md` has the argument in full.

use pentad_format::Encoder;
use pentad_format::file_space::Record;

use super::Kind;
use super::anchors::{record_anchor, set_record_anchor};
use super::ledger::{Entries, total};
use crate::Result;
use crate::meta::Meta;
use crate::object::header;

const NAME: &str = "record of free space";

/// With less free space than this, a record would cost about as much as it saves.
pub(super) const MIN_TOTAL: u64 = 512;

/// A shorter range is not worth its entry.
const MIN_RANGE: u64 = 32;

/// Only the longest ranges are kept, so that a small edit never reads or writes much.
const MAX_RANGES: usize = 16_384;

/// How many ranges the allocations for a record can add.
const SLACK: usize = 1;

pub(super) fn read(meta: &mut Meta) -> Result<Entries> {
    let Some(anchor) = record_anchor(meta)? else { return Ok(Entries::default()) };
    let mut source = meta.source();
    let size = Record::decode_size(&mut source.read(NAME, anchor.address, Record::PREFIX)?)?;
    let size = size.min(Record::size_for(MAX_RANGES + SLACK)).into();
    let record = Record::decode(&mut source.read(NAME, anchor.address, size)?, anchor)?;
    Ok(Entries { free: record.ranges, blocks: vec![(Kind::Header, anchor.address, size)] })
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
    set_record_anchor(meta, None)?;
    meta.tidy();
    let size = draft(meta).size;
    let address = meta.allocate_aside(Kind::Header, size.into())?;
    meta.space.ledger.note_block(Kind::Header, address, size.into());
    let mut image = Vec::new();
    let anchor = Record { size, ..draft(meta) }.encode(address, &mut Encoder::new(&mut image, meta.widths));
    meta.storage.write(address, &image)?;
    set_record_anchor(meta, Some(anchor))
}
