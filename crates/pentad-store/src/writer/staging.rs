//! Small writes, held in memory page by page.

use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::ranges::{copy_overlap, intersect};
use crate::{PAGE, extent};

/// How many emptied pages are kept for reuse after a commit.
const SPARE_PAGES: usize = 512;

/// Up to this many pages are searched rather than looked up.
const FEW_PAGES: usize = 8;

type Bytes = Box<[u8; PAGE as usize]>;

pub(super) struct Page {
    pub offset: u64,
    /// Only the dirty parts mean anything.
    bytes: Bytes,
    /// In order, and apart.
    dirty: SmallVec<[(u16, u16); 4]>,
    /// Whether every write was of a dataset's elements.
    pub raw: bool,
}

impl Page {
    #[inline]
    pub fn dirty(&self) -> impl Iterator<Item = Range<u64>> {
        self.dirty.iter().map(|&(start, end)| self.offset + u64::from(start)..self.offset + u64::from(end))
    }

    /// From the first dirty byte to the last.
    #[inline]
    pub fn span(&self) -> Range<u64> {
        self.offset + u64::from(self.dirty[0].0)..self.offset + u64::from(self.dirty[self.dirty.len() - 1].1)
    }

    #[inline]
    pub fn is_dirty_throughout(&self, range: &Range<u64>) -> bool {
        self.dirty().any(|dirty| intersect(&dirty, range) == *range)
    }

    #[inline]
    pub fn slice(&self, range: &Range<u64>) -> &[u8] {
        &self.bytes[(range.start - self.offset) as usize..(range.end - self.offset) as usize]
    }

    /// Lays the dirty bytes over `buffer`, which belongs at `offset`.
    fn overlay(&self, offset: u64, buffer: &mut [u8]) {
        self.dirty().for_each(|dirty| copy_overlap((dirty.start, self.slice(&dirty)), (offset, buffer)));
    }

    /// Takes the bytes that are not dirty from `stored`, which belongs at `offset`.
    pub fn fill_gaps(&mut self, offset: u64, stored: &[u8]) {
        let mut next = 0;
        for &(start, end) in self.dirty.iter().chain(&[(PAGE as u16, 0)]) {
            copy_overlap((offset, stored), (self.offset + u64::from(next), &mut self.bytes[next.into()..start.into()]));
            next = end;
        }
    }

    fn mark(&mut self, start: u16, end: u16) {
        match self.dirty.last_mut() {
            None => self.dirty.push((start, end)),
            Some(last) if (last.0..=last.1).contains(&start) => last.1 = last.1.max(end),
            _ => {
                let met =
                    self.dirty.partition_point(|old| old.1 < start)..self.dirty.partition_point(|old| old.0 <= end);
                let merged =
                    self.dirty.drain(met.clone()).fold((start, end), |new, old| (new.0.min(old.0), new.1.max(old.1)));
                self.dirty.insert(met.start, merged);
            }
        }
    }

    fn unmark(&mut self, range: &Range<u64>) {
        let [start, end] = [range.start, range.end].map(|at| at.saturating_sub(self.offset).min(PAGE) as u16);
        let sides = self.dirty.iter().flat_map(|old| [(old.0, old.1.min(start)), (old.0.max(end), old.1)]);
        self.dirty = sides.filter(|side| side.0 < side.1).collect();
    }
}

#[derive(Default)]
pub(super) struct Staging {
    pages: Vec<Page>,
    /// Each page's place, by its offset. It is empty while there are [`FEW_PAGES`] or fewer.
    places: HashMap<u64, usize>,
    spare: Vec<Bytes>,
    /// No staged byte lies at or past this.
    end: u64,
}

impl Staging {
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    /// The memory in use.
    pub fn size(&self) -> usize {
        self.pages.len() * PAGE as usize
    }

    pub fn pages(&self) -> impl Iterator<Item = &Page> {
        self.pages.iter()
    }

    #[inline]
    fn place_of(&self, offset: u64) -> Option<usize> {
        match self.pages.last()? {
            last if last.offset == offset => Some(self.pages.len() - 1),
            _ if self.places.is_empty() => self.pages.iter().position(|page| page.offset == offset),
            _ => self.places.get(&offset).copied(),
        }
    }

    #[inline]
    fn push(&mut self, page: Page) -> usize {
        self.pages.push(page);
        if self.pages.len() > FEW_PAGES || !self.places.is_empty() {
            let unlisted = self.pages.iter().enumerate().skip(self.places.len());
            self.places.extend(unlisted.map(|(place, page)| (page.offset, place)));
        }
        self.pages.len() - 1
    }

    fn remove(&mut self, place: usize) -> Page {
        let page = self.pages.swap_remove(place);
        if self.places.remove(&page.offset).is_some() {
            self.places.extend(self.pages.get(place).map(|moved| (moved.offset, place)));
        }
        page
    }

    pub fn write(&mut self, mut offset: u64, mut data: &[u8], raw: bool) {
        self.end = self.end.max(extent(offset, data).end);
        while !data.is_empty() {
            let start = (offset % PAGE) as usize;
            let (here, rest) = data.split_at(data.len().min(PAGE as usize - start));
            let place = self.place_of(offset - start as u64).unwrap_or_else(|| {
                let bytes = self.spare.pop().unwrap_or_else(|| Box::new([0; _]));
                self.push(Page { offset: offset - start as u64, bytes, dirty: SmallVec::new(), raw })
            });
            let page = &mut self.pages[place];
            page.bytes[start..][..here.len()].copy_from_slice(here);
            page.mark(start as u16, (start + here.len()) as u16);
            page.raw &= raw;
            (offset, data) = (offset + here.len() as u64, rest);
        }
    }

    /// The places of the pages that meet `range`, in any order.
    fn meeting(&self, range: &Range<u64>) -> impl Iterator<Item = usize> {
        let end = range.end.min(self.end);
        let numbers = if range.start < end { range.start / PAGE..end.div_ceil(PAGE) } else { 0..0 };
        let is_short = numbers.end - numbers.start <= self.pages.len() as u64;
        let (looked_up, scanned) = if is_short { (numbers.clone(), 0..0) } else { (0..0, 0..self.pages.len()) };
        let scanned = scanned.filter(move |&place| numbers.contains(&(self.pages[place].offset / PAGE)));
        looked_up.filter_map(|number| self.place_of(number * PAGE)).chain(scanned)
    }

    pub fn overlaps(&self, range: &Range<u64>) -> bool {
        self.meeting(range).any(|place| self.pages[place].dirty().any(|dirty| !intersect(&dirty, range).is_empty()))
    }

    /// Whether `range` is staged throughout.
    pub fn holds(&self, range: &Range<u64>) -> bool {
        (range.start / PAGE..range.end.div_ceil(PAGE)).all(|number| {
            let part = intersect(range, &(number * PAGE..(number + 1) * PAGE));
            self.place_of(number * PAGE).is_some_and(|place| self.pages[place].is_dirty_throughout(&part))
        })
    }

    pub fn overlay(&self, offset: u64, buffer: &mut [u8]) {
        self.meeting(&extent(offset, buffer)).for_each(|place| self.pages[place].overlay(offset, buffer));
    }

    /// Forgets what was staged in `range`.
    #[inline]
    pub fn discard(&mut self, range: &Range<u64>) {
        if range.start >= self.end {
            return;
        }
        for mut page in self.take(range, |_| true) {
            page.unmark(range);
            if page.dirty.is_empty() {
                self.spare.push(page.bytes);
            } else {
                self.push(page);
            }
        }
    }

    /// Removes the pages that meet `range` and that `wanted` picks, and returns them in order.
    pub fn take(&mut self, range: &Range<u64>, wanted: impl Fn(&Page) -> bool) -> Vec<Page> {
        let mut places: SmallVec<[usize; 8]> =
            self.meeting(range).filter(|&place| wanted(&self.pages[place])).collect();
        // From the back, since a removal moves the last page.
        places.sort_unstable();
        let mut taken: Vec<_> = places.iter().rev().map(|&place| self.remove(place)).collect();
        taken.sort_unstable_by_key(|page| page.offset);
        taken
    }

    /// Removes all the pages, and returns them in order.
    pub fn take_all(&mut self) -> Vec<Page> {
        self.end = 0;
        self.places.clear();
        self.pages.sort_unstable_by_key(|page| page.offset);
        std::mem::take(&mut self.pages)
    }

    /// Takes back the memory of pages that were written out.
    pub fn recycle(&mut self, mut pages: Vec<Page>) {
        self.spare.extend(pages.drain(..).map(|page| page.bytes));
        if self.pages.capacity() == 0 {
            self.pages = pages;
        }
    }

    /// Lets go of the memory that a large commit used.
    pub fn shrink(&mut self) {
        self.spare.truncate(SPARE_PAGES);
        self.pages.shrink_to(SPARE_PAGES);
        if self.places.capacity() > SPARE_PAGES {
            self.places.shrink_to_fit();
        }
    }
}
