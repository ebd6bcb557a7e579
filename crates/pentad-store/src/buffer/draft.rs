//! The next version while it is being written: changes that are laid over an earlier one.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::record::{Extents, Key, Patch, Place, Record, Source, Stretch};
use super::view::{Step, Steps};
use super::{Buffer, Segment, View};
use crate::ranges::{RangeMap, window};
use crate::{Driver, PAGE, Result, Traits, extent};

/// A write this long goes straight to a segment.
const DIRECT: usize = 32 << 10;

/// The most bytes of shorter ones that wait in memory.
const MOST_HELD: usize = 8 << 20;

/// What a draft is for.
pub enum Purpose {
    /// It follows the newest version, and is published. Its maker has the turn to commit, or is the sole writer.
    Commit,
    /// It follows this version, and is thrown away.
    Trial(View),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Settled(Source),
    /// In memory, this far from its own offset, modulo 2^64.
    Held(u64),
}

struct Changes {
    base: Key,
    base_end: u64,
    end: u64,
    map: RangeMap<Content>,
    held: Vec<u8>,
    stretches: BTreeMap<Place, Stretch>,
    segment: Arc<Segment>,
}

struct Shared {
    buffer: Arc<Buffer>,
    purpose: Purpose,
    changes: Mutex<Changes>,
}

/// A driver whose writes change no version. Clones share it.
#[derive(Clone)]
pub struct Draft(Arc<Shared>);

impl Changes {
    fn new(buffer: &Buffer, purpose: &Purpose) -> Self {
        let log = buffer.log.lock();
        let (base, segment) = match purpose {
            Purpose::Trial(view) => (view.key(), Arc::new(Segment::new(&buffer.folder))),
            Purpose::Commit => {
                let mut rolling = buffer.rolling.lock();
                if rolling.is_long() {
                    *rolling = Arc::new(Segment::new(&buffer.folder));
                }
                (log.state.layers.head(), rolling.clone())
            }
        };
        let (end, (map, held, stretches)) = (log.state.layers.end_of(base), Default::default());
        Self { base, base_end: end, end, map, held, stretches, segment }
    }

    fn set(&mut self, range: Range<u64>, content: Content) {
        self.resize(self.end.max(range.end));
        self.map.set(range, content);
    }

    fn resize(&mut self, end: u64) {
        let source = if end > self.end { Source::Zeros } else { Source::Free };
        self.map.set(self.end.min(end)..self.end.max(end), Content::Settled(source));
        self.end = end;
    }

    fn place(&mut self, range: Range<u64>, stretch: &Stretch, skipped: u64) {
        self.stretches.entry(stretch.place).or_insert_with(|| stretch.clone());
        self.set(range.clone(), Content::Settled(Source::Stored(stretch.place, range.start.wrapping_sub(skipped))));
    }

    fn hold(&mut self, offset: u64, data: &[u8]) -> io::Result<()> {
        let range = extent(offset, data);
        if let Some((_, Content::Held(shift))) = self.map.within(range.clone()).next().filter(|it| it.0 == range) {
            self.held[offset.wrapping_add(shift) as usize..][..data.len()].copy_from_slice(data);
            return Ok(());
        }
        if self.held.len() >= MOST_HELD {
            self.settle()?;
        }
        self.set(range, Content::Held((self.held.len() as u64).wrapping_sub(offset)));
        self.held.extend_from_slice(data);
        Ok(())
    }

    /// Moves what is in memory to the segment, in the order of its offsets.
    fn settle(&mut self) -> io::Result<()> {
        let (mut bytes, mut ranges) = (Vec::with_capacity(self.held.len()), Vec::new());
        for (range, content) in self.map.within(0..u64::MAX) {
            if let Content::Held(shift) = content {
                ranges.push((range.clone(), bytes.len() as u64));
                bytes.extend_from_slice(
                    &self.held[range.start.wrapping_add(shift) as usize..][..(range.end - range.start) as usize],
                );
            }
        }
        if !bytes.is_empty() {
            // It is mostly metadata, which is read in small pieces.
            let stretch = self.segment.append_in_units(&bytes, PAGE as usize)?;
            ranges.into_iter().for_each(|(range, skipped)| self.place(range, &stretch, skipped));
        }
        self.held.clear();
        Ok(())
    }

    fn patch(&mut self) -> io::Result<Patch> {
        self.settle()?;
        let extents = self.map.within(0..self.end.max(self.base_end)).filter_map(|(range, content)| match content {
            Content::Settled(source) => Some((range, source)),
            Content::Held(_) => None,
        });
        Ok(Patch { extents: extents.collect::<Extents>(), stretches: self.stretches.values().cloned().collect() })
    }

    /// Gives back the room of what it has written, which will never be published.
    fn discard(&mut self) {
        let own = self.stretches.values().filter(|stretch| stretch.place.segment == self.segment.id());
        own.for_each(|stretch| self.segment.discard(stretch));
        self.stretches.clear();
    }
}

impl Draft {
    /// A draft with no changes yet.
    pub fn new(buffer: &Arc<Buffer>, purpose: Purpose) -> Self {
        Self(Arc::new(Shared { changes: Mutex::new(Changes::new(buffer, &purpose)), buffer: buffer.clone(), purpose }))
    }

    /// The state that it follows.
    pub fn base(&self) -> Key {
        self.0.changes.lock().base
    }

    /// The version that it is a trial on, if it is one.
    pub fn trial_base(&self) -> Option<&View> {
        if let Purpose::Trial(view) = &self.0.purpose { Some(view) } else { None }
    }

    /// Whether nothing has been written to it.
    pub fn is_blank(&self) -> bool {
        self.0.changes.lock().map.is_empty()
    }

    /// Gives `range` the bytes of `stretch` from `skipped` on, without reading them.
    pub(crate) fn place(&self, range: Range<u64>, stretch: &Stretch, skipped: u64) {
        self.0.changes.lock().place(range, stretch, skipped);
    }

    /// A copy of `stretch`, whose `bytes` have been loaded, in the draft's own segment.
    pub fn copy(&self, stretch: &Stretch, bytes: &[u8]) -> io::Result<Stretch> {
        let segment = self.0.changes.lock().segment.clone();
        Ok(Stretch { is_verified: stretch.is_verified, ..segment.append(bytes)? })
    }

    /// Whether no version since the one in the file has changed the byte at `offset`, so that a persist that changes
    /// it must keep the old one in its journal.
    pub fn is_lasting(&self, offset: u64) -> bool {
        let (changes, byte) = (self.0.changes.lock(), offset..offset + 1);
        let layers = &self.0.buffer.log.lock().state.layers;
        let source = |key| layers.map(key).map(|map| map.within(byte.clone()).next());
        !changes.map.overlaps(byte.clone()) && source(layers.base) == source(changes.base)
    }

    /// Says that nothing reaches `ranges`, so that a persist need not write them, nor keep what they hold.
    pub fn mark_free(&self, ranges: &[Range<u64>]) {
        let mut changes = self.0.changes.lock();
        let base = self.0.buffer.log.lock().state.layers.map(changes.base).unwrap_or_default();
        for range in ranges {
            changes.map.remove(range.clone());
            let used = base.within(range.clone()).filter(|it| it.1 != Source::Free).map(|it| it.0);
            used.chain(base.gaps(range.clone())).for_each(|part| changes.set(part, Content::Settled(Source::Free)));
        }
    }

    /// Makes the file's free space, once this is persisted, hold the zeros that it reads as here.
    pub fn clear_free(&self) {
        let mut changes = self.0.changes.lock();
        let base = self.0.buffer.log.lock().state.layers.map(changes.base).unwrap_or_default();
        for (free, _) in base.within(0..changes.end).filter(|it| it.1 == Source::Free) {
            changes.map.gaps(free).into_iter().for_each(|part| changes.set(part, Content::Settled(Source::Zeros)));
        }
    }

    /// Makes it the newest state, in which the objects at `deaths` are gone, and starts on the next.
    pub fn publish(&self, key: Key, deaths: Vec<u64>) -> Result<()> {
        let (Shared { buffer, purpose, .. }, mut changes) = (&*self.0, self.0.changes.lock());
        let (patch, end) = (changes.patch()?, changes.end);
        let rolling = Some(changes.segment.id()).filter(|_| !changes.segment.is_long());
        buffer.change(|log| {
            log.order.check_not_aborted(key.version)?;
            log.append(Record::Committed { key, end, patch, member: buffer.member, rolling, deaths })
        })?;
        *changes = Changes::new(buffer, purpose);
        Ok(())
    }

    /// Forgets all that has been written to it.
    pub fn reset(&self) {
        let mut changes = self.0.changes.lock();
        changes.discard();
        *changes = Changes::new(&self.0.buffer, &self.0.purpose);
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        match self.purpose {
            _ if self.buffer.is_inherited() => {}
            Purpose::Commit => self.changes.get_mut().discard(),
            Purpose::Trial(_) => self.changes.get_mut().segment.delete(),
        }
    }
}

impl Driver for Draft {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        loop {
            let (changes, mut steps) = (self.0.changes.lock(), Steps::new());
            for (part, content) in changes.map.within(extent(offset, buffer)) {
                match content {
                    Content::Held(shift) => {
                        let into = window(offset, buffer, &part);
                        into.copy_from_slice(&changes.held[part.start.wrapping_add(shift) as usize..][..into.len()]);
                    }
                    Content::Settled(Source::Stored(place, origin)) => {
                        let bytes = part.start.wrapping_sub(origin)..part.end.wrapping_sub(origin);
                        steps.push((part, Step::Segment(changes.stretches[&place].fetch(bytes, false)?)));
                    }
                    Content::Settled(_) => steps.push((part, Step::Zeros)),
                }
            }
            window(offset, buffer, &(changes.end..u64::MAX)).fill(0);
            let (base, gaps) = (changes.base, changes.map.gaps(offset..extent(offset, buffer).end.min(changes.end)));
            drop(changes);
            let from = &self.0.buffer;
            let outcome = from.take_steps(&steps, offset, buffer).and_then(|()| {
                gaps.iter().try_for_each(|gap| from.read((base, None), gap.start, window(offset, buffer, gap), false))
            });
            // Once it has been published, what was being read may be persisted and evicted at any time.
            if self.base() == base {
                return outcome;
            }
        }
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        let mut changes = self.0.changes.lock();
        if data.len() < DIRECT {
            return changes.hold(offset, data);
        }
        let segment = changes.segment.clone();
        drop(changes);
        segment.append(data).map(|stretch| self.place(extent(offset, data), &stretch, 0))
    }

    fn clear(&self, range: Range<u64>) -> io::Result<()> {
        self.0.changes.lock().set(range, Content::Settled(Source::Zeros));
        Ok(())
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.0.changes.lock().end)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.0.changes.lock().resize(len);
        Ok(())
    }

    fn traits(&self) -> Traits {
        Traits { in_memory: true, ..Traits::default() }
    }
}
