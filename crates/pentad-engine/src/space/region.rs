//! One run of addresses, with its end and its free ranges. This is arithmetic only.

use std::ops::Range;

use pentad_format::Address;
use pentad_format::file_space::Usage;

use super::Ranges;

/// Raw data of this size or more is not grouped.
const SMALL_RAW: u64 = 2048;

/// Where small allocations of one usage go, one after another.
#[derive(Clone, Default)]
struct Pool {
    rest: Range<Address>,
    /// The bytes handed out since the file was opened.
    given: u64,
}

#[derive(Clone)]
pub(super) struct Region {
    pub start: Address,
    /// The first address past all that is allocated.
    pub end: Address,
    pub limit: Address,
    /// Nothing from here on has been committed or freed, so what is not allocated there reads as zeros.
    pub untouched: Address,
    /// Free ranges that any allocation may take. In a paged file they are whole pages.
    free: Ranges,
    page: Option<u64>,
    /// In a paged file, the free parts of pages that are in use, by [`Usage`].
    scraps: [Ranges; 3],
    pools: [Pool; 2],
    /// The least size of the pool for metadata.
    pub metadata_block: u64,
}

impl Region {
    pub fn new(start: Address, end: Address, limit: Address, page: Option<u64>) -> Self {
        let scraps = std::array::from_fn(|_| Ranges::within_pages(page.unwrap_or(0)));
        let (free, pools) = Default::default();
        Self { start, end, limit, untouched: end, free, page, scraps, pools, metadata_block: 0 }
    }

    /// Whether some free range has `len` bytes.
    #[inline]
    pub fn has_hole(&self, len: u64) -> bool {
        !self.free.is_empty() && self.free.has_room(len)
    }

    /// The free ranges of at least `len` bytes, best fit first.
    pub fn holes(&self, len: u64) -> impl Iterator<Item = Range<Address>> {
        self.free.fitting(len)
    }

    /// Takes a part of one of the [`holes`](Self::holes).
    pub fn take(&mut self, address: Address, len: u64) -> Address {
        self.free.remove(address..address + len);
        address
    }

    /// Takes `len` bytes at the end.
    #[inline]
    pub fn append(&mut self, len: u64) -> Option<Address> {
        let (address, end) = (self.end, self.end.checked_add(len).filter(|&end| end <= self.limit)?);
        self.end = end;
        Some(address)
    }

    /// Takes `len` bytes at the end, after the gap that `align` makes.
    pub fn append_aligned(&mut self, len: u64, align: impl Fn(Address) -> Option<Address>) -> Option<Address> {
        let (gap, address) = (self.end, align(self.end)?);
        self.append((address - gap).checked_add(len)?)?;
        self.put_back(Usage::Large, gap..address);
        Some(address)
    }

    /// Takes `len` bytes next to earlier small allocations of their usage, or else at the end.
    #[inline]
    pub fn append_grouped(&mut self, usage: Usage, len: u64) -> Option<Address> {
        let pool = &mut self.pools[usage as usize];
        if usage == Usage::Raw && len >= SMALL_RAW {
            if pool.rest.end == self.end {
                (self.end, pool.rest.end) = (pool.rest.start, pool.rest.start);
            }
            return self.append(len);
        }
        let (address, room) = (pool.rest.start, pool.rest.end - pool.rest.start);
        if room < len {
            if pool.rest.end != self.end || (usage == Usage::Metadata && self.metadata_block > 0) {
                return self.start_pool(usage, len);
            }
            self.append(len - room)?;
            self.pools[usage as usize].rest.end = self.end;
        }
        let pool = &mut self.pools[usage as usize];
        (pool.rest.start, pool.given) = (address + len, pool.given + len);
        Some(address)
    }

    /// The reserve is a small share of what there is already, so that a close finds next to nothing unused.
    #[inline(never)]
    fn start_pool(&mut self, usage: Usage, len: u64) -> Option<Address> {
        let given = self.pools[usage as usize].given;
        let share = (given / 64).max((self.end - self.start) / 512).min(8 * given).min(1 << 20);
        let address = self.append(len)?;
        let least = if usage == Usage::Metadata { self.metadata_block.saturating_sub(len) } else { 0 };
        self.append(least.max(if share < 512 { 0 } else { share }));
        let pool = Pool { rest: address + len..self.end, given: given + len };
        let rest = std::mem::replace(&mut self.pools[usage as usize], pool).rest;
        self.free.insert(rest);
        Some(address)
    }

    /// Turns the pools' reserves into free ranges, or cuts them off.
    pub fn drain_pools(&mut self) {
        let mut rests = self.pools.each_mut().map(|pool| std::mem::take(&mut pool.rest));
        rests.sort_unstable_by_key(|rest| std::cmp::Reverse(rest.end));
        for rest in rests {
            if rest.end == self.end {
                self.end = rest.start;
            } else {
                self.free.insert(rest);
            }
        }
    }

    /// Takes `len` bytes in a paged file: within one page, or from the start of one.
    pub fn take_paged(&mut self, usage: Usage, len: u64, page: u64, reuse: bool) -> Option<Address> {
        let scraps = &mut self.scraps[if len < page { usage } else { Usage::Large } as usize];
        let scrap = scraps.fitting(len).next();
        if let Some(scrap) = scrap {
            scraps.remove(scrap.start..scrap.start + len);
            return Some(scrap.start);
        }
        let pages = len.checked_next_multiple_of(page)?;
        let hole = self.holes(pages).next().filter(|_| reuse);
        let address = match hole {
            Some(hole) => self.take(hole.start, pages),
            None => self.append_aligned(pages, |end| end.checked_next_multiple_of(page))?,
        };
        self.scraps[if len < page { usage } else { Usage::Large } as usize].insert(address + len..address + pages);
        Some(address)
    }

    /// Takes the `extra` bytes after `block`, if they are free.
    pub fn extend(&mut self, usage: Usage, block: Range<Address>, extra: u64) -> Option<()> {
        let wanted = block.end..block.end.checked_add(extra)?;
        let take = |from: &mut Ranges| {
            from.holding(wanted.start).filter(|free| free.end >= wanted.end).map(|_| from.remove(wanted.clone()))
        };
        match self.page {
            Some(page) if block.end - block.start >= page => take(&mut self.scraps[Usage::Large as usize]),
            Some(page) if block.start / page != (wanted.end - 1) / page => None,
            Some(_) => take(&mut self.scraps[usage as usize]),
            None if block.end == self.end => self.append(extra).map(drop),
            None => match &mut self.pools[usage as usize].rest {
                rest if rest.start == wanted.start && rest.end >= wanted.end => {
                    rest.start = wanted.end;
                    Some(())
                }
                _ => take(&mut self.free),
            },
        }
    }

    /// Whether any of `range` is free.
    pub fn overlaps_free(&self, range: &Range<Address>) -> bool {
        std::iter::once(&self.free).chain(&self.scraps).any(|free| !free.is_empty() && free.overlap(range).is_some())
    }

    /// Makes `range` free. None of it may be so already.
    pub fn put_back(&mut self, usage: Usage, range: Range<Address>) {
        let Some(page) = self.page else {
            self.free.insert(range);
            return;
        };
        let first = range.start.next_multiple_of(page).min(range.end);
        let last = (range.end - range.end % page).max(first);
        self.free.insert(first..last);
        for scrap in [range.start..first, last..range.end].into_iter().filter(|scrap| !scrap.is_empty()) {
            let whole = scrap.start - scrap.start % page..scrap.start - scrap.start % page + page;
            self.scraps[usage as usize].insert(scrap);
            let mut at = whole.start;
            while let Some(free) = self.scraps.iter().find_map(|scraps| scraps.holding(at)).filter(|_| at < whole.end) {
                at = free.end;
            }
            if at == whole.end {
                self.scraps.iter_mut().for_each(|scraps| scraps.remove(whole.clone()));
                self.free.insert(whole);
            }
        }
    }

    /// Pulls the end in over a free range of at least `len` bytes.
    #[inline]
    pub fn trim(&mut self, len: u64) {
        if self.free.ends_at(self.end)
            && let Some(last) = self.free.last().filter(|last| last.end - last.start >= len)
        {
            self.end = last.start;
            self.free.remove(last);
        }
    }

    /// Every free range, the pools' reserves included.
    pub fn free_ranges(&self) -> impl Iterator<Item = (Usage, Range<Address>)> {
        let scraps = Usage::ALL.into_iter().zip(&self.scraps);
        let lists = scraps.chain([(Usage::Large, &self.free)]);
        let reserves = Usage::ALL.into_iter().zip(&self.pools).map(|(usage, pool)| (usage, pool.rest.clone()));
        let listed = lists.flat_map(|(usage, list)| list.iter().map(move |range| (usage, range)));
        listed.chain(reserves.filter(|(_, rest)| !rest.is_empty()))
    }
}
