//! Segments: files that only grow, and hold the bytes of versions in checksummed stretches.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::folder::blame;
use super::record::{Id, Place, Stretch};
use super::{Folder, new_id};
use crate::checksum::{self, UNIT};
use crate::ranges::{copy_overlap, window};
use crate::{Driver, Mode, PAGE, system};

/// How many bytes are summed and then moved, or the reverse, while they are in the processor's cache.
const PIECE: usize = 4 * UNIT;

/// A read of units that take this many bytes is made through a buffer.
const SHORT: u64 = 32 << 10;

/// How many segments a member keeps open to read.
const MOST_OPEN: usize = 32;

pub(super) fn name(id: Id) -> String {
    format!("{id:016x}.data")
}

/// Gives back the room of bytes that nothing will read, where the file system can.
pub(super) fn discard(file: &dyn Driver, range: Range<u64>) {
    file.system_file().into_iter().for_each(|file| _ = system::punch_hole(file, range.start, range.end - range.start));
}

/// Bytes of a version whose copy in the buffer has changed.
#[derive(Debug, thiserror::Error)]
#[error("bytes {} to {} are damaged in the burst buffer: they fail their checksum", .0.start, .0.end.saturating_sub(1))]
pub struct Damage(pub Range<u64>);

/// A segment that this member writes. Its file is made when it is first needed.
pub struct Segment {
    folder: Arc<dyn Folder>,
    id: Id,
    file: OnceLock<Box<dyn Driver>>,
    len: AtomicU64,
}

impl Segment {
    pub(super) fn new(folder: &Arc<dyn Folder>) -> Self {
        Self { folder: folder.clone(), id: new_id(), file: OnceLock::new(), len: 0.into() }
    }

    pub(super) fn id(&self) -> Id {
        self.id
    }

    fn file(&self) -> io::Result<&dyn Driver> {
        if self.file.get().is_none() {
            _ = self.file.set(self.folder.open(&name(self.id), Mode::Create)?);
        }
        Ok(&**self.file.wait())
    }

    /// Adds `bytes`. Any number of threads may do so at once.
    pub fn append(&self, bytes: &[u8]) -> io::Result<Stretch> {
        self.append_in_units(bytes, UNIT)
    }

    pub(super) fn append_in_units(&self, bytes: &[u8], unit: usize) -> io::Result<Stretch> {
        let mut sums = Vec::with_capacity(bytes.len().div_ceil(unit));
        let place = self.write(bytes, PIECE, |piece| sums.extend(piece.chunks(unit).map(checksum::of)))?;
        Ok(Stretch { place, len: bytes.len() as u64, unit: unit as u32, sums, is_verified: true })
    }

    /// Like [`append`](Self::append), but has `both` make its two calls, which may run side by side.
    pub fn append_with(&self, bytes: &[u8], both: impl FnOnce(&(dyn Fn(usize) + Sync))) -> io::Result<Stretch> {
        let (place, sums) = (OnceLock::new(), OnceLock::new());
        both(&|call| match call {
            0 => _ = place.set(self.write(bytes, usize::MAX, |_| ())),
            _ => _ = sums.set(checksum::of_units(bytes).collect()),
        });
        let (place, sums) = place.into_inner().zip(sums.into_inner()).expect("both calls have been made");
        Ok(Stretch { place: place?, len: bytes.len() as u64, unit: UNIT as u32, sums, is_verified: true })
    }

    /// Writes `bytes` in pieces of `size`, and shows `look` each one first.
    fn write(&self, bytes: &[u8], size: usize, mut look: impl FnMut(&[u8])) -> io::Result<Place> {
        let len = bytes.len() as u64;
        // A long stretch shares no page, so that all its room can be given back.
        let span = |end: u64| match bytes.len() < UNIT / 4 {
            true => end..end + len,
            false => end.next_multiple_of(PAGE)..end.next_multiple_of(PAGE) + len.next_multiple_of(PAGE),
        };
        let before = self.len.update(Relaxed, Relaxed, |end| span(end).end);
        let Range { start: offset, end } = span(before);
        let outcome = self.file().and_then(|file| {
            if let Some(file) = file.system_file().filter(|_| bytes.len() > size) {
                system::reserve(file, offset, len);
            }
            let written = bytes.chunks(size).try_fold(offset, |at, piece| {
                look(piece);
                file.write(at, piece).map(|()| at + piece.len() as u64)
            });
            written.inspect_err(|_| {
                discard(file, offset..offset + len);
                // Another try then takes the same room, where none could be given back.
                _ = self.len.compare_exchange(end, before, Relaxed, Relaxed);
            })
        });
        outcome.map(|_| Place { segment: self.id, offset }).map_err(|error| blame(&*self.folder, error))
    }

    /// Whether commits should go on in another. Room comes back sooner from short files, if not from parts of them.
    pub(super) fn is_long(&self) -> bool {
        let has_holes = system::PUNCHES_HOLES && self.file.get().is_some_and(|file| file.system_file().is_some());
        self.len.load(Relaxed) >= if has_holes { 32 << 20 } else { 256 << 10 }
    }

    /// Gives back the room of a stretch that nothing will read.
    pub fn discard(&self, stretch: &Stretch) {
        let start = stretch.place.offset;
        self.file.get().into_iter().for_each(|file| discard(&**file, start..start + stretch.len));
    }

    /// Removes its file.
    pub(super) fn delete(&self) {
        if self.file.get().is_some() {
            // It goes with the folder at the latest.
            _ = self.folder.remove(&name(self.id));
        }
    }
}

#[allow(clippy::len_without_is_empty)]
impl Stretch {
    /// The bytes in it.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// The [`checksum`] of each [`UNIT`] of what [`Segment::append`] was given.
    pub fn sums(&self) -> &[u32] {
        &self.sums
    }

    /// The whole units around some of its bytes.
    pub(super) fn units_around(&self, bytes: &Range<u64>) -> Range<u64> {
        let unit = u64::from(self.unit.max(1));
        bytes.start / unit * unit..bytes.end.checked_next_multiple_of(unit).unwrap_or(u64::MAX).min(self.len)
    }

    /// How to read its `bytes`. They are verified if it asks for that, or the caller `insists`.
    pub(super) fn fetch(&self, bytes: Range<u64>, insists: bool) -> io::Result<Fetch> {
        let (unit, units) = (u64::from(self.unit), self.units_around(&bytes));
        let is_sound = (1..=UNIT as u64).contains(&unit) && self.place.offset.checked_add(self.len).is_some();
        if !is_sound
            || bytes.start > bytes.end
            || bytes.end > self.len
            || self.sums.len() as u64 != self.len.div_ceil(unit)
        {
            return Err(super::frame::damaged());
        }
        let sums = &self.sums[(units.start / unit) as usize..units.end.div_ceil(unit) as usize];
        let sums = if insists || self.is_verified { sums.into() } else { SmallVec::new() };
        Ok(Fetch { place: self.place, bytes, units, unit: unit as usize, sums })
    }
}

/// One read from a stretch, which needs no lock. Offsets count from the stretch's start.
#[derive(PartialEq)]
pub(super) struct Fetch {
    place: Place,
    bytes: Range<u64>,
    units: Range<u64>,
    unit: usize,
    /// Those of `units`, or none if nothing is verified.
    sums: SmallVec<[u32; 4]>,
}

/// The segments that were read last.
pub(super) struct Shelf {
    folder: Arc<dyn Folder>,
    open: Mutex<VecDeque<(Id, Arc<dyn Driver>)>>,
}

impl Shelf {
    pub fn new(folder: Arc<dyn Folder>) -> Self {
        Self { folder, open: Mutex::default() }
    }

    fn file(&self, segment: Id) -> io::Result<Arc<dyn Driver>> {
        if let Some((_, file)) = self.open.lock().iter().find(|(id, _)| *id == segment) {
            return Ok(file.clone());
        }
        let (file, mut open) =
            (Arc::<dyn Driver>::from(self.folder.open(&name(segment), Mode::Read)?), self.open.lock());
        open.truncate(MOST_OPEN - 1);
        open.push_front((segment, file.clone()));
        Ok(file)
    }

    /// Closes them all. A segment that has been removed takes room for as long as it is open.
    pub fn clear(&self) {
        self.open.lock().clear();
    }

    /// Fills `buffer`, which belongs at `offset` of a version.
    pub fn read(&self, fetch: &Fetch, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let outcome = self.file(fetch.place.segment).and_then(|file| match fetch.sums.is_empty() {
            true => file.read(fetch.place.offset + fetch.bytes.start, buffer),
            false => read_verified(&*file, fetch, offset, buffer),
        });
        outcome.map_err(|error| blame(&*self.folder, error))
    }
}

fn read_verified(file: &dyn Driver, fetch: &Fetch, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    let Fetch { place, bytes, units, unit, sums } = fetch;
    let (mut at, mut sums, mut edge) = (units.start, sums.iter(), Vec::new());
    let whole = if bytes.end == units.end { units.end } else { bytes.end / *unit as u64 * *unit as u64 };
    // A copy costs less than two more requests for the edges.
    let is_short = bytes != units && units.end - units.start <= SHORT;
    while at < units.end {
        let is_inside = !is_short && bytes.start <= at && at < whole;
        let end = match is_inside {
            true => whole.min(at + PIECE as u64),
            false => units.end.min(at + if is_short { SHORT } else { *unit as u64 }),
        };
        edge.resize(if is_inside { 0 } else { (end - at) as usize }, 0);
        let piece = if is_inside { window(bytes.start, buffer, &(at..end)) } else { &mut edge[..] };
        file.read(place.offset + at, piece)?;
        if let Some(index) = piece.chunks(*unit).zip(&mut sums).position(|(part, sum)| checksum::of(part) != *sum) {
            let start = at + (index * unit) as u64;
            let [first, end] = [start.max(bytes.start), (start + *unit as u64).min(bytes.end)];
            let damage = Damage(offset + (first - bytes.start)..offset + (end - bytes.start));
            return Err(io::Error::new(io::ErrorKind::InvalidData, damage));
        }
        copy_overlap((at, &edge), (bytes.start, buffer));
        at = end;
    }
    Ok(())
}
