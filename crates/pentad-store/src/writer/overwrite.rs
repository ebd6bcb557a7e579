//! Changes bytes that a kept state reaches: journal, sync, fence, write, in that order (I1 to I4).

use std::io;
use std::ops::Range;

use smallvec::SmallVec;

use super::{Protocol, Writer};
use crate::journal::{Log, Record, Role};
use crate::ranges::{differences, intersect, split, widen};
use crate::{PAGE, Piece, extent};

/// The most bytes in one entry.
pub(super) const LONGEST_ENTRY: u64 = 256 << 10;

/// About how many bytes around its own a commit journals, so that the next ones need not wait for the device.
const NEIGHBOURHOOD: u64 = 128 << 10;

/// How far ahead bytes are journalled that are known to be zeros, which costs almost nothing.
const ZEROS_AHEAD: u64 = 64 << 20;

/// A piece up to this long is compared with the file before it is journalled.
const SHORT_PIECE: usize = 1024;

/// The ranges that a record has entries for.
type Touched = SmallVec<[Range<u64>; 4]>;

/// Pieces in order of their offsets.
pub(super) struct Overwrite<'a> {
    pub blank: &'a [Piece<'a>],
    pub live: &'a [Piece<'a>],
}

/// The commit that an overwrite completes.
pub(super) struct Ending {
    pub end: u64,
    /// Whether a sync point follows.
    pub durable: bool,
    pub closing: bool,
    /// The digests of what was written with no entry.
    pub checks: Vec<(Range<u64>, u64)>,
}

impl Writer {
    pub(super) fn overwrite(&mut self, pieces: Overwrite, ending: Option<Ending>) -> io::Result<()> {
        let Overwrite { blank, live } = pieces;
        if blank.is_empty() && live.is_empty() && ending.is_none() {
            return Ok(());
        }
        let is_atomic = ending.is_some() && !self.exposed && blank.len() + live.len() <= 1;
        let journalled = self.protocol == Protocol::Journalled && (self.sync_point.is_some() || !is_atomic);
        // Ahead of the commit, live bytes are journalled by whole pages, which from then on count as fresh.
        let loosen = journalled && ending.is_none();
        let raise = journalled
            && self.hidden.is_none()
            && !self.fence.image.is_empty()
            && live.len() > usize::from(ending.is_some());

        if !self.pins.is_empty() || self.watch.is_some() {
            let pages = live.iter().map(|&(offset, data)| widen(&extent(offset, data), PAGE));
            let others = blank.iter().map(|&(offset, data)| extent(offset, data)).chain([self.fence.range()]);
            pages.chain(others).try_for_each(|range| self.preserve(&range))?;
        }
        if journalled {
            self.journal(&pieces, raise, ending.as_ref())?;
        } else {
            self.retire_spent_log()?;
        }

        self.exposed |= !blank.is_empty() || !live.is_empty();
        if raise {
            let mut real = vec![0; self.fence.image.len()];
            self.read_stored(self.fence.offset, &mut real)?;
            self.hidden = Some(real);
            self.device.write(self.fence.offset, &self.fence.image)?;
            self.device.driver.flush()?;
        }
        self.device.write_batch(blank)?;
        let head = live.iter().position(|&(offset, data)| extent(offset, data).contains(&self.fence.offset));
        let (before, after) = head.map_or((live, &[][..]), |head| (&live[..head], &live[head + 1..]));
        self.device.driver.flush()?;
        self.device.write_batch(before)?;
        self.device.write_batch(after)?;
        self.device.driver.flush()?;
        if ending.is_some() {
            let real = self.hidden.as_deref().map(|real| (self.fence.offset, real));
            head.map(|head| live[head]).or(real).map_or(Ok(()), |(offset, data)| self.device.write(offset, data))?;
            self.hidden = None;
        } else if loosen {
            blank.iter().for_each(|&(offset, data)| self.fresh.remove(extent(offset, data)));
            live.iter().for_each(|&(offset, data)| self.fresh.insert(widen(&extent(offset, data), PAGE)));
        } else if let Some(head) = head {
            self.device.write(live[head].0, live[head].1)?;
        }
        Ok(())
    }

    /// Writes the entries for an overwrite, and waits for the device if any is the first on its bytes.
    fn journal(&mut self, pieces: &Overwrite, raise: bool, ending: Option<&Ending>) -> io::Result<()> {
        let guarding = self.sync_point.is_some();
        let durable = guarding && ending.is_some_and(|ending| ending.durable);
        if durable && self.exposed {
            // The commit will carry no checks, so what was written ahead of it must be on the device first.
            self.sync()?;
        }
        let mut log = self.take_log(ending.is_some_and(|ending| ending.closing))?;
        let outcome = self.fill_record(&mut log, pieces, raise, ending);
        let flags = ending.map_or(0, |ending| Record::COMMIT | if ending.durable { Record::LAST } else { 0 });
        let outcome = outcome.and_then(|first_touch| log.send(&self.device, flags).map(|()| first_touch));
        self.log = Some(log);
        let changes = !pieces.blank.is_empty() || !pieces.live.is_empty();
        if outcome? || (durable && changes) { self.sync() } else { Ok(()) }
    }

    /// Returns whether any bytes of the sync point are about to change for the first time.
    fn fill_record(
        &mut self,
        log: &mut Log,
        pieces: &Overwrite,
        raise: bool,
        ending: Option<&Ending>,
    ) -> io::Result<bool> {
        let mut ranges = Touched::new();
        if raise {
            self.log_image(log, Role::Fence, self.fence.range())?;
            ranges.push(self.fence.range());
        }
        self.log_changes(log, pieces.blank, &mut ranges)?;
        if ending.is_some() {
            self.log_changes(log, pieces.live, &mut ranges)?;
        } else {
            let pages = |&(offset, data): &Piece| widen(&extent(offset, data), PAGE);
            for run in pieces.live.chunk_by(|first, second| pages(first).end == pages(second).start) {
                let range = pages(&run[0]).start..pages(&run[run.len() - 1]).end;
                split(range.clone(), LONGEST_ENTRY).try_for_each(|part| self.log_image(log, Role::Loosen, part))?;
                ranges.push(range);
            }
        }
        if self.sync_point.is_some() || ending.is_none() {
            ranges.retain(|range| !self.logged.contains(range.clone()));
            ranges.iter().for_each(|range| self.logged.insert(range.clone()));
        }
        let Some(point) = self.sync_point else { return Ok(false) };
        if !ending.is_some_and(|ending| ending.durable) {
            self.log_neighbours(log, &ranges, point.end)?;
        }
        for (range, digest) in ending.into_iter().flat_map(|ending| &ending.checks) {
            log.record(&self.device)?.check(range.clone(), *digest);
        }
        Ok(!ranges.is_empty())
    }

    fn log_changes(&self, log: &mut Log, pieces: &[Piece], ranges: &mut Touched) -> io::Result<()> {
        let meet_at_page =
            |first: &Piece, second: &Piece| crate::adjacent(first, second) && second.0.is_multiple_of(PAGE);
        for run in pieces.chunk_by(meet_at_page) {
            let (last, data) = run[run.len() - 1];
            let (range, mut rest) = (run[0].0..extent(last, data).end, run);
            let is_short = run.len() == 1 && data.len() <= SHORT_PIECE;
            if is_short && intersect(&range, &self.fence.range()).is_empty() && !self.zeros.contains(range.clone()) {
                self.log_differences(log, run[0], ranges)?;
                continue;
            }
            for part in split(range.clone(), LONGEST_ENTRY) {
                let record = self.image_entry(log, Role::Change, part.clone())?;
                while let [(offset, data), later @ ..] = rest
                    && *offset < part.end
                {
                    let inside = intersect(&extent(*offset, data), &part);
                    record.sums(inside.start, &data[(inside.start - offset) as usize..(inside.end - offset) as usize]);
                    if inside.end < extent(*offset, data).end {
                        break;
                    }
                    rest = later;
                }
            }
            ranges.push(range);
        }
        Ok(())
    }

    /// Journals only what a short piece changes, which in a header is often a size and a checksum.
    fn log_differences(&self, log: &mut Log, (offset, data): Piece, ranges: &mut Touched) -> io::Result<()> {
        let old = &mut [0; SHORT_PIECE][..data.len()];
        self.read_stored(offset, old)?;
        for part in differences(old, data) {
            let (range, record) = (extent(offset + part.start as u64, &data[part.clone()]), log.record(&self.device)?);
            record.change(range.start, &old[part.clone()], &data[part]);
            ranges.push(range);
        }
        Ok(())
    }

    /// Journals the bytes around `ranges`, while the device has to be waited for anyway.
    fn log_neighbours(&mut self, log: &mut Log, ranges: &[Range<u64>], end: u64) -> io::Result<()> {
        let reach = (NEIGHBOURHOOD / ranges.len().max(1) as u64).next_power_of_two().max(PAGE);
        for range in ranges {
            let mut around = widen(range, reach);
            let zeros = self.zeros.parts(around.end..around.end.saturating_add(ZEROS_AHEAD)).next();
            around.end = zeros.filter(|zeros| zeros.start == around.end).map_or(around.end, |zeros| zeros.end);
            for gap in self.logged.gaps(around.start..around.end.min(end)) {
                for part in self.fresh.gaps(gap).into_iter().flat_map(|part| split(part, LONGEST_ENTRY)) {
                    self.log_image(log, Role::Keep, part.clone())?;
                    self.logged.insert(part);
                }
            }
        }
        Ok(())
    }

    fn log_image(&self, log: &mut Log, role: Role, range: Range<u64>) -> io::Result<()> {
        self.image_entry(log, role, range).map(drop)
    }

    fn image_entry<'a>(&self, log: &'a mut Log, role: Role, range: Range<u64>) -> io::Result<&'a mut Record> {
        let record = log.record(&self.device)?;
        if self.zeros.contains(range.clone()) {
            record.zeros(role, range);
        } else {
            record.image(role, range.clone(), |buffer| self.read_stored(range.start, buffer))?;
        }
        Ok(record)
    }
}
