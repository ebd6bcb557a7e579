//! libhdf5's stored free-space managers, and the file-space info message that points to them.

use pentad_format::Address;
use pentad_format::file_space::{FileSpace, SpaceInfo, Usage};
use pentad_format::free_space::{Client, Manager, Section, SectionClass};
use pentad_format::header::{MessageKind, flags};

use super::ledger::Entries;
use super::{Kind, Ranges, StoredManager};
use crate::Result;
use crate::meta::Meta;
use crate::object::{self, header};

/// The place in the message of the manager of each [`Usage`].
const SLOTS: [usize; 3] = [0, 2, 6];

/// Room for the sections that allocating the managers themselves can add to a list.
const SLACK: u64 = 4 * 25;

/// The message of a file that was opened. One that an older library has passed over is void.
pub(super) fn read_info(meta: &mut Meta) -> Result<SpaceInfo> {
    let plain = SpaceInfo::new(FileSpace::default());
    let Some(address) = meta.superblock.extension else { return Ok(plain) };
    let extension = header::get(meta, address)?;
    if extension.find(MessageKind::FILE_SPACE_INFO).is_some_and(|found| found.flags & flags::WAS_UNKNOWN != 0) {
        return Ok(plain);
    }
    Ok(header::decode(meta, &extension, MessageKind::FILE_SPACE_INFO, SpaceInfo::decode)?.unwrap_or(plain))
}

pub(super) fn write_info(meta: &mut Meta) -> Result<()> {
    let info = meta.space.info;
    object::set_file_message(meta, MessageKind::FILE_SPACE_INFO, flags::MARK_IF_UNKNOWN, &|out| info.encode(out))
}

/// Makes the message name `managers`, and the present end.
pub(super) fn point_to(meta: &mut Meta, managers: [Option<Address>; 12]) -> Result<()> {
    let info = SpaceInfo { managers, end: Some(meta.space.end()), ..meta.space.info };
    if std::mem::replace(&mut meta.space.info, info) == info { Ok(()) } else { write_info(meta) }
}

pub(super) fn read(meta: &mut Meta) -> Result<Entries> {
    let (info, mut entries) = (meta.space.info, Entries::default());
    // Another end means that a writer died after the managers were stored. Before libhdf5 1.10.5, the
    // message gave the end without the managers that follow it.
    let is_current = |end| end == meta.space.end() || info.managers.iter().flatten().any(|&manager| manager >= end);
    if info.version > 0 && !info.end.is_some_and(is_current) {
        return Ok(entries);
    }
    for (slot, address) in info.managers.into_iter().enumerate() {
        let Some(address) = address else { continue };
        let manager = StoredManager::open(meta, address, Client::File)?;
        let usage = match slot {
            2 | 3 => Usage::Raw,
            0..6 => Usage::Metadata,
            _ => Usage::Large,
        };
        entries.blocks.extend(manager.extents(meta));
        entries.free.extend(manager.sections(meta)?.iter().map(|free| (usage, free.offset..free.offset + free.size)));
    }
    Ok(entries)
}

/// The sections of the manager of `usage`.
fn sections(meta: &Meta, usage: Usage) -> Vec<Section> {
    let page = meta.space.info.settings.page();
    let class = match (page, usage) {
        (None, _) => SectionClass::Bytes,
        (_, Usage::Large) => SectionClass::Large,
        _ => SectionClass::Small,
    };
    let mut merged = Ranges::within_pages(page.filter(|_| usage != Usage::Large).unwrap_or(0));
    for (_, range) in meta.space.free_ranges(0).into_iter().filter(|(found, _)| *found == usage) {
        merged.insert(range);
    }
    let sections = merged.iter().map(|range| Section { offset: range.start, size: range.end - range.start, class });
    let fits = |section: &Section| (meta.space.info.settings.threshold..=meta.space.max_len).contains(&section.size);
    sections.filter(fits).collect()
}

pub(super) fn write(meta: &mut Meta) -> Result<()> {
    let header = Manager::new(Client::File, 63, i64::MAX as u64, meta.widths);
    let mut planned = Vec::new();
    for usage in Usage::ALL {
        let (mut manager, mut sections) = (StoredManager { address: 0, header }, sections(meta, usage));
        let size = manager.encode_list(meta, &mut sections, 0).len() as u64 + SLACK;
        if !sections.is_empty() && meta.space.has_room(size + Manager::size(meta.widths)) {
            manager.address = meta.allocate_aside(Kind::Header, Manager::size(meta.widths))?;
            planned.push((usage, manager, meta.allocate_aside(Kind::LocalHeap, size)?, size));
        }
    }
    let mut managers = [None; 12];
    for (usage, mut manager, place, size) in planned {
        let mut sections = sections(meta, usage);
        let list = manager.encode_list(meta, &mut sections, size);
        if !sections.is_empty() && list.len() as u64 == size {
            manager.write(meta, &list, place)?;
            managers[SLOTS[usage as usize]] = Some(manager.address);
        }
    }
    point_to(meta, managers)
}
