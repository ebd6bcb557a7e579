//! Moving bytes between the tiers: into the file, out of the buffer, and back into it as replicas.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::lasting::{Lent, stamp};
use super::layers::Map;
use super::members::dismiss_dead;
use super::record::{Extents, Id, Key, Patch, Record, Source};
use super::state::State;
use super::{Buffer, Segment, View};
use crate::ranges::{Ranges, split, window};
use crate::{Commit, Error, Options, Result, Store, system};

/// How many bytes move at once.
const PIECE: u64 = 1 << 20;

/// What a persist has to write.
struct Task {
    key: Key,
    end: u64,
    map: Map,
    changed: Ranges,
    /// The version in the file, if it is known which that is.
    before: Option<Map>,
    is_durable: bool,
}

impl State {
    /// The base's extents in `ranges` of which the file has a copy.
    pub(super) fn evictable(&self, ranges: &[Range<u64>]) -> Extents {
        let base = self.layers.map(self.layers.base).unwrap_or_default();
        let mut needed = Ranges::default();
        self.layers.unwritten.extents().for_each(|(range, _)| needed.insert(range));
        needed.insert(self.fenced.clone());
        ranges.iter().flat_map(|range| needed.gaps(range.clone())).flat_map(|range| base.within(range)).collect()
    }
}

impl Buffer {
    /// Moves `version` into the file in one commit, unless a later one is there. Without one, it moves the newest.
    /// If it is to be `durable`, it waits for the device. Older versions that nobody has pinned are dropped.
    pub fn persist(self: &Arc<Self>, version: Option<u64>, durable: bool) -> Result<()> {
        self.check_writer()?;
        let _turn = self.persisting.wait().map_err(|error| self.blame(error))?;
        if self.has_left() {
            return Err(Error::Closed);
        }
        self.keep_file()?;
        let Some(task) = self.begin_persist(version, durable)? else {
            return Ok(if durable { self.file.sync() } else { Ok(()) }?);
        };
        self.save_for_older(&task)?;
        let options = Options { sync: durable, ..self.options.clone() };
        let (store, outline) = Lent::new(&self.file, Some(self)).open(&*self.format, &options)?;
        self.write_changes(&task, &store, outline.end)?;
        store.close(Some(&Commit { end: task.end, durable }))?;
        self.change(|log| log.append(Record::Persisted { stamp: stamp(&*self.file) }).and_then(|()| self.sweep(log)))
    }

    fn begin_persist(&self, version: Option<u64>, durable: bool) -> Result<Option<Task>> {
        self.change(|log| {
            dismiss_dead(log, self.member)?;
            let asked = version.and_then(|it| log.layers.between(0, it).next_back());
            let key = version.map_or(log.layers.head(), |_| asked.unwrap_or_default()).max(log.layers.base);
            if key == log.layers.base && !log.layers.is_in_doubt() {
                return Ok(None);
            }
            let before = log.layers.map(log.layers.base).filter(|_| !log.layers.is_in_doubt());
            log.append(Record::Persisting { key })?;
            if durable {
                // Otherwise the log could come back from a power cut with versions that no longer fit the file.
                log.log.sync()?;
            }
            let (layers, mut changed) = (&log.layers, Ranges::default());
            layers.unwritten.extents().for_each(|(range, _)| changed.insert(range));
            Ok(Some(Task {
                key,
                end: layers.end_of(key),
                map: layers.map(key).unwrap_or_default(),
                changed,
                before,
                is_durable: durable,
            }))
        })
    }

    /// Copies into the buffer what older versions read from the file, and `task` will overwrite.
    fn save_for_older(&self, task: &Task) -> Result<()> {
        let older: Vec<_> = self.look(|state| {
            let layers = state.layers.all.range(..task.key);
            layers.filter_map(|(key, layer)| Some((*key, layer.end, layer.map.clone()?))).collect()
        })?;
        // Versions that read the same bytes share one copy.
        let mut saved = Map::default();
        for (key, end, map) in older {
            let needed: Vec<_> = task.changed.parts(0..end).flat_map(|range| map.gaps(range)).collect();
            if needed.is_empty() {
                continue;
            }
            let missing: Vec<_> = needed.iter().flat_map(|range| saved.gaps(range.clone())).collect();
            let (_, mut patch) = self.copy(&missing, true, |offset, bytes| self.file.read(offset, bytes))?;
            saved.lay(&patch.extents);
            patch.extents = needed.into_iter().flat_map(|range| saved.within(range)).collect();
            let is_logged = self.change(|log| {
                // A sweep may have taken an earlier copy, along with its version.
                let known =
                    |place| log.stretches.contains_key(place) || patch.stretches.iter().any(|it| it.place == *place);
                let is_whole = patch.extents.iter().all(|it| matches!(&it.1, Source::Stored(place, _) if known(place)));
                if is_whole { log.append(Record::Saved { key, patch }).map(|()| true) } else { Ok(false) }
            })?;
            if !is_logged {
                return self.save_for_older(task);
            }
        }
        Ok(())
    }

    /// Puts what `read` gives for `ranges` in a new segment.
    fn copy(
        &self,
        ranges: &[Range<u64>],
        is_verified: bool,
        read: impl Fn(u64, &mut [u8]) -> io::Result<()>,
    ) -> Result<(Id, Patch)> {
        let (segment, mut patch, mut bytes) = (Segment::new(&self.folder), Patch::default(), Vec::new());
        let mut pieces = ranges.iter().flat_map(|range| split(range.clone(), PIECE)).peekable();
        let mut fill = || {
            let mut placed = Vec::new();
            while let Some(piece) = pieces.next() {
                let had = bytes.len();
                bytes.resize(had + (piece.end - piece.start) as usize, 0);
                read(piece.start, &mut bytes[had..])?;
                placed.push((piece.start.wrapping_sub(had as u64), piece));
                if bytes.len() as u64 >= PIECE / 2 || pieces.peek().is_none() {
                    let mut stretch = segment.append(&bytes)?;
                    stretch.is_verified = is_verified;
                    patch
                        .extents
                        .extend(placed.drain(..).map(|(origin, it)| (it, Source::Stored(stretch.place, origin))));
                    patch.stretches.push(stretch);
                    bytes.clear();
                }
            }
            Ok::<_, io::Error>(())
        };
        fill().inspect_err(|_| segment.delete())?;
        Ok((segment.id(), patch))
    }

    /// Writes the changes to `store`, whose state ends at `old_end`.
    fn write_changes(&self, task: &Task, store: &Store, old_end: u64) -> Result<()> {
        let (mut stored, mut zeros, mut fresh) = (Ranges::default(), Vec::new(), Ranges::default());
        for (range, source) in task.changed.parts(0..task.end).flat_map(|range| task.map.within(range)) {
            match source {
                Source::Free => continue,
                Source::Zeros => zeros.push(range.start..range.end.min(old_end)),
                Source::Stored(..) => stored.insert(range.clone()),
            }
            let old = task.before.iter().flat_map(|before| before.within(range.start..range.end.min(old_end)));
            old.filter(|it| it.1 == Source::Free).for_each(|(part, _)| fresh.insert(part));
        }
        fresh.parts(0..old_end).try_for_each(|range| store.declare_fresh(range))?;
        let mut bytes = vec![0; PIECE as usize];
        for piece in zeros.into_iter().flat_map(|range| fresh.gaps(range)).flat_map(|range| split(range, PIECE)) {
            store.write(piece.start, window(piece.start, &mut bytes, &piece))?;
        }
        for piece in stored.parts(0..task.end).flat_map(|range| split(range, PIECE)) {
            let bytes = window(piece.start, &mut bytes, &piece);
            self.read((task.key, None), piece.start, bytes, true)?;
            store.write(piece.start, bytes)?;
            // The device works while the next piece is copied.
            let file = self.file.system_file().filter(|_| bytes.len() as u64 == PIECE && task.is_durable);
            file.into_iter().for_each(|file| system::start_writeback(file, piece.start, PIECE));
        }
        Ok(())
    }

    /// Frees what the buffer holds of `ranges` of a version, which is then read from the file. It is an error if the
    /// file does not have those bytes yet. What a later persist has overwritten stays until the version is released.
    pub fn evict(&self, key: Key, ranges: &[Range<u64>]) -> Result<()> {
        self.change(|log| {
            let (map, copied) = (log.layers.map(key).unwrap_or_default(), Map::from(log.evictable(ranges)));
            let mut extents = Extents::new();
            for (range, source) in ranges.iter().flat_map(|range| map.within(range.clone())) {
                let (had, len) = (extents.len(), |range: &Range<u64>| range.end - range.start);
                extents.extend(copied.within(range.clone()).filter(|it| it.1 == source));
                let is_short = extents[had..].iter().map(|it| len(&it.0)).sum::<u64>() < len(&range);
                if is_short && key >= log.layers.base && matches!(source, Source::Stored(..)) {
                    return Err(Error::Buffer(format!("its data in version {} has not been persisted", key.version)));
                }
            }
            log.append(Record::Evicted { extents }).and_then(|()| self.sweep(log))
        })
    }

    /// Frees all that the file has a copy of.
    pub fn evict_persisted(&self) -> Result<()> {
        self.change(|log| {
            let extents = log.evictable(std::slice::from_ref(&(0..u64::MAX)));
            log.append(Record::Evicted { extents }).and_then(|()| self.sweep(log))
        })
    }

    /// Copies `ranges` of a version into the buffer, and returns the replica's id. It lasts until it is evicted, or
    /// the version is dropped. Unless it `is_verified` whenever it is read, the caller has checksums of its own.
    pub fn prefetch(&self, view: &View, ranges: &[Range<u64>], is_verified: bool) -> Result<Id> {
        let key = view.key();
        let (replica, patch) = self.copy(ranges, is_verified, |at, bytes| self.read((key, None), at, bytes, true))?;
        self.append(Record::Replicated { replica, key, patch }).map(|()| replica)
    }

    /// The version that a replica is of, unless it has been evicted.
    pub fn replica_version(&self, replica: Id) -> Result<Option<u64>> {
        Ok(self.look(|state| state.replicas.get(&replica).map(|(key, _)| key.version))?)
    }

    /// Frees a replica, unless it is gone.
    pub fn evict_replica(&self, replica: Id) -> Result<()> {
        self.change(|log| log.append(Record::ReplicaEvicted { replica }).and_then(|()| self.sweep(log)))
    }
}
