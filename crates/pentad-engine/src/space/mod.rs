//! Who has which bytes of the file.
//!
//! Freed space passes through a quarantine while a kept state of the file reaches it. What is free
//! at close goes into a ledger. `docs/file-space.md` describes the whole.

mod allocate;
mod anchors;
mod aside;
mod ledger;
mod manager;
mod persistent;
mod quarantine;
mod ranges;
mod record;
mod region;
mod report;
#[cfg(test)]
mod tests;

use std::ops::Range;

use pentad_format::file_space::{FileSpace, SpaceInfo, Usage};
use pentad_format::{Address, Bounds, Release, Widths, largest_in};
use smallvec::{SmallVec, smallvec};

pub(crate) use self::anchors::{history_anchor, set_history_anchor, set_version_number, version_number};
use self::ledger::Ledger;
pub(crate) use self::manager::StoredManager;
use self::quarantine::Quarantine;
pub(crate) use self::ranges::Ranges;
use self::region::Region;
pub use self::report::FreeSection;
pub(crate) use self::report::{extents, free_sections};
use crate::meta::Meta;
use crate::{Access, Creation, Error, Result};

/// In a file without pages, shorter free ranges count as space for metadata and longer ones for raw data.
const METADATA_RANGE: u64 = 2048;

/// What a range of the file is for. These are the classes of the multi driver and of free-space managers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// The superblock and driver information.
    Superblock,
    /// Nodes of B-trees, and symbol table nodes.
    BTree,
    /// Elements of datasets.
    Raw,
    /// Collections of variable-length data.
    GlobalHeap,
    /// Local heaps, and the direct blocks of fractal heaps.
    LocalHeap,
    /// Object headers, and the headers of other structures.
    Header,
}

impl Kind {
    #[inline]
    fn usage(self) -> Usage {
        if matches!(self, Self::Raw | Self::GlobalHeap) { Usage::Raw } else { Usage::Metadata }
    }
}

/// Where in the file larger allocations start. A paged file aligns to its pages instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alignment {
    /// Allocations of this size or more are aligned.
    pub threshold: u64,
    /// Their offsets are multiples of this.
    pub multiple: u64,
}

impl Default for Alignment {
    fn default() -> Self {
        Self { threshold: 1, multiple: 1 }
    }
}

#[derive(Clone)]
pub(crate) struct Space {
    info: SpaceInfo,
    alignment: Alignment,
    base: u64,
    /// The largest length that the file can state.
    max_len: u64,
    /// Whether freed space is ever used again.
    reuses: bool,
    /// In address order. There are several only if each kind of space has a file of its own.
    regions: SmallVec<[Region; 1]>,
    /// The region of each [`Kind`].
    homes: [u8; 6],
    /// The store's epoch when `committed_ends` and `recent` were started.
    epoch: u64,
    /// For each region, the address from which no kept state reaches anything.
    committed_ends: SmallVec<[Address; 1]>,
    /// For each region, its end when the file was opened.
    opened_ends: SmallVec<[Address; 1]>,
    /// What has been allocated below `committed_ends` in this epoch.
    recent: Ranges,
    quarantine: Quarantine,
    /// The bytes that went to the end of the file so that a large hole stayed whole.
    spared: u64,
    ledger: Ledger,
    is_closing: bool,
}

impl Space {
    pub fn new(end: Address, base: u64, widths: Widths) -> Self {
        let largest = |width: usize| largest_in(width).min(i64::MAX as u64);
        // The two highest values mean "undefined" and "a commit is under way".
        let limit = (largest(widths.address) - 2).saturating_sub(base);
        Self {
            info: SpaceInfo::new(FileSpace::default()),
            alignment: Alignment::default(),
            base,
            max_len: largest(widths.length),
            reuses: true,
            regions: smallvec![Region::new(0, end, limit, None)],
            homes: [0; 6],
            epoch: 0,
            committed_ends: smallvec![end],
            opened_ends: smallvec![end],
            recent: Ranges::default(),
            quarantine: Quarantine::default(),
            spared: 0,
            ledger: Ledger::default(),
            is_closing: false,
        }
    }

    fn configure(&mut self, mut info: SpaceInfo, access: &Access, epoch: u64) {
        info.settings.persist &= info.settings.strategy.tracks_free_space();
        (self.info, self.alignment, self.reuses, self.epoch) = (info, access.alignment, !access.store.swmr, epoch);
        for region in &mut self.regions {
            *region = Region::new(region.start, region.end, region.limit, info.settings.page());
            region.metadata_block = access.metadata_block;
        }
    }

    /// Gives each [`Kind`], in their order, the part of the address space that is allocated for it so far.
    /// Kinds with the same start share a part, which may grow up to the next. Call it before any allocation.
    pub fn divide(&mut self, parts: &[Range<Address>; 6]) {
        let mut distinct = parts.to_vec();
        distinct.sort_unstable_by_key(|part| part.start);
        distinct.dedup_by_key(|part| part.start);
        // The multi driver spreads its members over all 64 bits.
        let last = self.regions.last().map_or(0, |region| region.limit);
        let last = if last > u64::from(u32::MAX) { u64::MAX - 2 - self.base } else { last };
        let limits = distinct.iter().skip(1).map(|next| next.start).chain([last]);
        let page = self.info.settings.page();
        self.regions =
            distinct.iter().zip(limits).map(|(part, limit)| Region::new(part.start, part.end, limit, page)).collect();
        self.homes = parts.each_ref().map(|part| self.region_at(part.start) as u8);
        self.committed_ends = distinct.iter().map(|part| part.end).collect();
        self.opened_ends = self.committed_ends.clone();
    }

    /// The first address past all that is allocated.
    #[inline]
    pub fn end(&self) -> Address {
        self.regions.last().map_or(0, |region| region.end)
    }

    /// What is allocated in each part of the address space, in order.
    pub fn parts(&self) -> impl Iterator<Item = Range<Address>> {
        self.regions.iter().map(|region| region.start..region.end)
    }

    /// The first address past all that is allocated, for the part of the address space that holds `kind`.
    pub fn end_of(&self, kind: Kind) -> Address {
        self.regions[self.region_for(kind)].end
    }

    /// The file's choices.
    pub fn settings(&self) -> FileSpace {
        self.info.settings
    }

    /// Takes in that a writer in another process has allocated up to `end`.
    pub fn follow(&mut self, end: Address) {
        self.regions.last_mut().into_iter().for_each(|region| region.end = region.end.max(end));
    }

    /// From here on freed space is given up, since readers in other processes may still reach it.
    pub fn stop_reuse(&mut self) {
        self.reuses = false;
    }

    #[inline]
    fn region_for(&self, kind: Kind) -> usize {
        self.homes[kind as usize].into()
    }

    #[inline]
    fn region_at(&self, address: Address) -> usize {
        self.regions.iter().rposition(|region| region.start <= address).unwrap_or(0)
    }

    /// Whether the end has been pulled in below where it was when the file was opened.
    fn has_shrunk(&self) -> bool {
        self.committed_ends.iter().zip(&self.opened_ends).any(|(end, opened)| end < opened)
    }

    /// Whether the addresses would last for `len` more bytes of metadata.
    fn has_room(&self, len: u64) -> bool {
        let (region, page) = (&self.regions[self.region_for(Kind::Header)], self.info.settings.page().unwrap_or(0));
        len <= self.max_len && region.limit.saturating_sub(region.end) >= len + 2 * page
    }

    /// The free ranges of at least `len` bytes, and at least the file's threshold if that is more.
    fn free_ranges(&self, len: u64) -> Vec<(Usage, Range<Address>)> {
        let least = if len == 0 { 0 } else { len.max(self.info.settings.threshold) };
        let ranges =
            self.regions.iter().flat_map(Region::free_ranges).filter(|(_, range)| range.end - range.start >= least);
        let usage_of = |usage, range: &Range<Address>| match self.info.settings.page() {
            Some(_) => usage,
            None if range.end - range.start < METADATA_RANGE => Usage::Metadata,
            None => Usage::Raw,
        };
        ranges.map(|(usage, range)| (usage_of(usage, &range), range)).collect()
    }
}

/// Checks the options about space for a new file, and gives the oldest superblock version that they allow.
pub(crate) fn plan(creation: &Creation, Bounds { high, .. }: Bounds) -> Result<u8> {
    let settings = creation.file_space;
    if settings == FileSpace::default() {
        return Ok(0);
    }
    if high < Release::V1_10 {
        return Err(Error::invalid("a file-space strategy needs an upper version bound of 1.10 or later"));
    }
    if !FileSpace::PAGE_SIZES.contains(&settings.page_size) {
        return Err(Error::invalid("a page's size must be from 512 bytes to 1 GiB"));
    }
    if settings.page_size.max(settings.threshold) > Space::new(0, 0, creation.widths).max_len {
        return Err(Error::invalid("the page size or threshold is too large for the file's width of lengths"));
    }
    if settings.page().is_some_and(|page| !creation.user_block.is_multiple_of(page)) {
        return Err(Error::invalid("the user block of a paged file must be a whole number of pages"));
    }
    Ok(2)
}

/// Sets up the space of a new file, and allocates its superblock.
pub(crate) fn create(meta: &mut Meta, settings: FileSpace, access: &Access) -> Result<()> {
    meta.space.configure(SpaceInfo::new(settings), access, meta.storage.store.epoch());
    meta.space.ledger = Ledger::empty();
    meta.allocate(Kind::Superblock, meta.superblock.size() as u64)?;
    if meta.space.settings() == FileSpace::default() { Ok(()) } else { persistent::write_info(meta) }
}

/// Takes in how a file that was opened manages its space.
pub(crate) fn load(meta: &mut Meta, access: &Access) -> Result<()> {
    let info = persistent::read_info(meta)?;
    meta.space.configure(info, access, meta.storage.store.epoch());
    Ok(())
}
