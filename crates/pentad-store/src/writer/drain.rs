//! Empties staging into the file.

use std::io;
use std::ops::Range;

use smallvec::SmallVec;

use super::overwrite::{Ending, Overwrite};
use super::staging::Page;
use super::{FIRST_RELIEF, Protocol, Writer};
use crate::ranges::{differences, intersect, widen};
use crate::{PAGE, Piece, extent};

const EVERYTHING: Range<u64> = 0..u64::MAX;

/// Up to this many live pages are compared with the file, so that only the bytes that changed are written.
const MOST_COMPARED: usize = 64;

/// A shorter run of pages stays staged, since its neighbours may yet come.
const LONG_RUN: usize = 16;

/// A run of blank bytes this long is worth an entry of its own, which saves staging it.
const LONG_BLANK: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Fresh,
    Blank,
    Live,
}

impl Writer {
    /// Takes in a piece that staging has no room for.
    pub(super) fn write_under_pressure(&mut self, offset: u64, mut data: &[u8], raw: bool) -> io::Result<()> {
        let (range, mut next) = (extent(offset, data), offset);
        let start = offset.next_multiple_of(PAGE).max(self.head_page().end);
        let pages = start..(range.end / PAGE * PAGE).max(start);
        let is_blank = self.is_blank(&pages);
        // A sync for each would cost more than the copy.
        let is_free = is_blank && (self.sync_point.is_none() || self.logged.contains(pages.clone()));
        let worth = if is_free { LONG_BLANK } else { (self.options.staging_size as u64 / 4).max(PAGE) };
        if self.protocol == Protocol::Journalled && pages.end - pages.start >= worth {
            let (front, rest) = data.split_at((pages.start - offset) as usize);
            let (middle, back) = rest.split_at((pages.end - pages.start) as usize);
            self.staging.write(offset, front, raw);
            self.staging.discard(&pages);
            self.write_pages(pages.start, middle, raw && is_blank)?;
            (next, data) = (pages.end, back);
        }
        for part in data.chunks(FIRST_RELIEF / 2) {
            self.staging.write(next, part, raw);
            next += part.len() as u64;
            if self.staging.size() >= self.relief_at {
                self.relieve()?;
            }
        }
        Ok(())
    }

    /// Writes whole pages from the caller's memory, ahead of the commit.
    fn write_pages(&mut self, offset: u64, data: &[u8], is_blank: bool) -> io::Result<()> {
        self.device.settle();
        self.make_room(extent(offset, data).end)?;
        let (mut fresh, mut others, mut next) = (Vec::new(), Vec::new(), offset);
        let piece =
            |range: Range<u64>| (range.start, &data[(range.start - offset) as usize..(range.end - offset) as usize]);
        for gap in self.fresh.gaps(extent(offset, data)) {
            let pages = widen(&gap, PAGE);
            let pages = pages.start.max(next)..pages.end;
            fresh.push(piece(next..pages.start));
            next = pages.end;
            others.push(piece(pages));
        }
        fresh.push(piece(next..extent(offset, data).end));
        [&mut fresh, &mut others].into_iter().for_each(|pieces| pieces.retain(|piece| !piece.1.is_empty()));
        let (blank, live) = if is_blank { (&others[..], &[][..]) } else { (&[][..], &others[..]) };
        self.overwrite(Overwrite { blank, live }, None)?;
        self.note_written(extent(offset, data));
        self.device.write_batch(&fresh)
    }

    /// Makes room in staging: first by writing what costs nothing extra, and at the limit by writing everything.
    fn relieve(&mut self) -> io::Result<()> {
        // Filling a few holes later costs less than the memory for all the pages around them.
        let is_ripe = |page: &&Page| page.dirty().map(|dirty| dirty.end - dirty.start).sum::<u64>() >= PAGE / 2;
        let mut ripe: Vec<u64> = self.staging.pages().filter(is_ripe).map(|page| page.offset).collect();
        ripe.sort_unstable();
        for run in ripe.chunk_by(|first, second| first + PAGE == *second).filter(|run| run.len() >= LONG_RUN) {
            self.write_out_fresh(&(run[0]..run[run.len() - 1] + PAGE))?;
        }
        let limit = self.options.staging_size;
        if self.staging.size() >= limit / 4 * 3 {
            self.write_out_fresh(&EVERYTHING)?;
        }
        if self.staging.size() >= limit / 2 && self.relief_at >= limit {
            self.drain(None)?;
        }
        self.relief_at = (2 * self.staging.size()).max(FIRST_RELIEF).min(limit);
        Ok(())
    }

    /// The page of the superblock, which waits for the commit since the fence may be standing in it.
    fn head_page(&self) -> Range<u64> {
        widen(&self.fence.range(), PAGE)
    }

    fn is_blank(&self, range: &Range<u64>) -> bool {
        self.zeros.contains(range.clone()) || self.blank.contains(range.clone())
    }

    /// Writes out the staged pages that meet `range` and need no journal entry.
    pub(super) fn write_out_fresh(&mut self, range: &Range<u64>) -> io::Result<()> {
        let head = if self.hidden.is_some() { self.head_page() } else { 0..0 };
        let is_fresh =
            |page: &Page| !head.contains(&page.offset) && page.dirty().all(|dirty| self.fresh.contains(dirty));
        let pages = self.staging.take(range, is_fresh);
        if pages.is_empty() { Ok(()) } else { self.write_staged(pages, None) }
    }

    /// Writes out staging, as the end of a commit or ahead of one.
    pub(super) fn drain(&mut self, ending: Option<Ending>) -> io::Result<()> {
        let head = self.head_page();
        let pages = match ending {
            Some(_) => self.staging.take_all(),
            None => self.staging.take(&EVERYTHING, |page| !head.contains(&page.offset)),
        };
        self.write_staged(pages, ending)
    }

    fn write_staged(&mut self, mut pages: Vec<Page>, ending: Option<Ending>) -> io::Result<()> {
        self.device.settle();
        if let Some(last) = pages.last() {
            self.make_room(last.span().end)?;
        }
        let mut classes = SmallVec::<[Class; 8]>::new();
        for page in &pages {
            classes.push(self.classify(page)?);
        }
        // Finding that a page has not changed may save the fence, which a single one does not need.
        let live_pages = classes.iter().filter(|class| **class == Class::Live).count();
        let compare = ending.is_some() && (2..=MOST_COMPARED).contains(&live_pages);
        let mut pieces: [SmallVec<[Piece; 4]>; 3] = Default::default();
        for (class, page) in classes.iter().zip(&mut pages) {
            let range = self.complete(page, compare && *class == Class::Live)?;
            if !range.is_empty() {
                pieces[*class as usize].push((range.start, page.slice(&range)));
            }
        }
        let [fresh, blank, live] = &pieces;

        self.touched = true;
        self.device.write_batch(fresh)?;
        fresh.iter().for_each(|&(offset, data)| self.forget_blank(extent(offset, data)));
        if let Some(ending) = &ending
            && self.device.len() < ending.end
        {
            self.device.set_len(ending.end)?;
        }
        self.overwrite(Overwrite { blank, live }, ending)?;
        drop(pieces);
        for (page, class) in pages.iter().zip(&classes) {
            if !self.stale.is_empty() {
                page.dirty().for_each(|dirty| self.stale.remove(dirty));
            }
            if *class != Class::Fresh {
                self.forget_blank(page.span());
            }
        }
        self.staging.recycle(pages);
        Ok(())
    }

    fn classify(&mut self, page: &Page) -> io::Result<Class> {
        // Any write across the superblock takes the fence down, so it must be the last one.
        let spans_superblock = !intersect(&page.span(), &self.fence.range()).is_empty() && self.committed_end > 0;
        Ok(if spans_superblock {
            Class::Live
        } else if page.dirty().all(|dirty| self.fresh.contains(dirty)) {
            Class::Fresh
        } else if !page.raw || self.protocol != Protocol::Journalled {
            Class::Live
        } else if self.may_write_in_place(&page.span()) {
            self.allow_unlogged_change()?;
            Class::Fresh
        } else if self.is_blank(&page.span()) {
            Class::Blank
        } else {
            Class::Live
        })
    }

    /// Fills the gaps between a page's dirty bytes from the file, and returns the one range to write.
    fn complete(&self, page: &mut Page, compare: bool) -> io::Result<Range<u64>> {
        let with_superblock = |range: Range<u64>| match self.fence.range() {
            superblock if intersect(&range, &superblock).is_empty() => range,
            superblock => range.start.min(superblock.start)..range.end.max(superblock.end),
        };
        let mut range = with_superblock(page.span());
        if page.is_dirty_throughout(&range) && !compare {
            return Ok(range);
        }
        let mut buffer = SmallVec::<[u8; 512]>::from_elem(0, (range.end - range.start) as usize);
        self.read_stored(range.start, &mut buffer)?;
        page.fill_gaps(range.start, &buffer);
        if compare {
            let changed = differences(&buffer, page.slice(&range)).reduce(|first, last| first.start..last.end);
            let Some(changed) = changed else { return Ok(0..0) };
            range = with_superblock(range.start + changed.start as u64..range.start + changed.end as u64);
        }
        Ok(range)
    }
}
