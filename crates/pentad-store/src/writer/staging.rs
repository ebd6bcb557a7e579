//! Small writes, held in memory page by page.

use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::ranges::{copy_overlap, intersect, split};
use crate::{PAGE, extent};

/// How many emptied pages are kept for reuse after a commit.
const SPARE_PAGES: usize = 512;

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
    pub fn dirty(&self) -> impl Iterator<Item = Range<u64>> {
        self.dirty.iter().map(|&(start, end)| self.offset + u64::from(start)..self.offset + u64::from(end))
    }

    /// From the first dirty byte to the last.
    pub fn span(&self) -> Range<u64> {
        self.offset + u64::from(self.dirty[0].0)..self.offset + u64::from(self.dirty[self.dirty.len() - 1].1)
    }

    pub fn is_dirty_throughout(&self, range: &Range<u64>) -> bool {
        self.dirty().any(|dirty| intersect(&dirty, range) == *range)
    }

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
    /// By page number.
    pages: HashMap<u64, Page>,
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
        self.pages.values()
    }

    pub fn write(&mut self, offset: u64, mut data: &[u8], raw: bool) {
        self.end = self.end.max(extent(offset, data).end);
        for part in split(extent(offset, data), PAGE) {
            let page = self.pages.entry(part.start / PAGE).or_insert_with(|| {
                let bytes = self.spare.pop().unwrap_or_else(|| Box::new([0; _]));
                Page { offset: part.start / PAGE * PAGE, bytes, dirty: SmallVec::new(), raw }
            });
            let (start, end) = ((part.start - page.offset) as usize, (part.end - page.offset) as usize);
            let (here, rest) = data.split_at(end - start);
            page.bytes[start..end].copy_from_slice(here);
            page.mark(start as u16, end as u16);
            page.raw &= raw;
            data = rest;
        }
    }

    /// The numbers of the staged pages that meet `range`, in any order.
    fn meeting(&self, range: &Range<u64>) -> impl Iterator<Item = u64> {
        let end = range.end.min(self.end);
        let numbers = if range.start < end { range.start / PAGE..end.div_ceil(PAGE) } else { 0..0 };
        let is_short = numbers.end - numbers.start <= self.pages.len() as u64;
        let looked_up = is_short.then(|| numbers.clone().filter(|number| self.pages.contains_key(number)));
        let scanned = (!is_short).then(|| self.pages.keys().copied().filter(move |number| numbers.contains(number)));
        looked_up.into_iter().flatten().chain(scanned.into_iter().flatten())
    }

    pub fn overlaps(&self, range: &Range<u64>) -> bool {
        self.meeting(range).any(|number| self.pages[&number].dirty().any(|dirty| !intersect(&dirty, range).is_empty()))
    }

    /// Whether `range` lies in one page, and is staged throughout.
    pub fn holds(&self, range: &Range<u64>) -> bool {
        self.pages.get(&(range.start / PAGE)).is_some_and(|page| page.is_dirty_throughout(range))
    }

    pub fn overlay(&self, offset: u64, buffer: &mut [u8]) {
        self.meeting(&extent(offset, buffer)).for_each(|number| self.pages[&number].overlay(offset, buffer));
    }

    /// Forgets what was staged in `range`.
    pub fn discard(&mut self, range: &Range<u64>) {
        if range.start >= self.end {
            return;
        }
        for mut page in self.take(range, |_| true) {
            page.unmark(range);
            if page.dirty.is_empty() {
                self.spare.push(page.bytes);
            } else {
                self.pages.insert(page.offset / PAGE, page);
            }
        }
    }

    /// Removes the pages that meet `range` and that `wanted` picks, and returns them in order.
    pub fn take(&mut self, range: &Range<u64>, wanted: impl Fn(&Page) -> bool) -> SmallVec<[Page; 4]> {
        let mut numbers: SmallVec<[u64; 8]> =
            self.meeting(range).filter(|number| wanted(&self.pages[number])).collect();
        numbers.sort_unstable();
        let taken = numbers.iter().filter_map(|number| self.pages.remove(number)).collect();
        if range.start == 0 && self.pages.is_empty() {
            self.end = 0;
        }
        taken
    }

    /// Takes back the memory of pages that were written out.
    pub fn recycle(&mut self, pages: impl IntoIterator<Item = Page>) {
        self.spare.extend(pages.into_iter().map(|page| page.bytes));
    }

    /// Lets go of the memory that a large commit used.
    pub fn shrink(&mut self) {
        self.spare.truncate(SPARE_PAGES);
        // A scan of the table costs its capacity, which small commits must not pay.
        if self.pages.capacity() > 64 {
            self.pages.shrink_to_fit();
        }
    }
}
