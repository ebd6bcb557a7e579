//! The versions that a buffer keeps, each as a map that is laid over the file.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::record::{Extents, Key, Source};
use crate::ranges::RangeMap;

/// Clones share it until one changes.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Extents", into = "Extents")]
pub(super) struct Map(Arc<RangeMap<Source>>);

impl Map {
    pub fn lay(&mut self, extents: &Extents) {
        let map = Arc::make_mut(&mut self.0);
        extents.iter().for_each(|(range, source)| map.set(range.clone(), *source));
    }

    pub fn extents(&self) -> impl Iterator<Item = (Range<u64>, Source)> {
        self.within(0..u64::MAX)
    }

    /// Removes what it has in common with `extents`.
    fn evict(&mut self, extents: &Extents) {
        for (range, source) in extents {
            let same: Vec<_> = self.within(range.clone()).filter(|found| found.1 == *source).collect();
            same.into_iter().for_each(|(part, _)| Arc::make_mut(&mut self.0).remove(part));
        }
    }
}

impl Deref for Map {
    type Target = RangeMap<Source>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl From<Extents> for Map {
    fn from(extents: Extents) -> Self {
        let mut map = Self::default();
        map.lay(&extents);
        map
    }
}

impl From<Map> for Extents {
    fn from(map: Map) -> Self {
        map.extents().collect()
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Layer {
    pub end: u64,
    /// How it differs from the layer before. The base and older ones have none.
    pub changes: Extents,
    /// The whole of it. The base, the head and pinned layers have one.
    pub map: Option<Map>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Layers {
    pub all: BTreeMap<Key, Layer>,
    /// The last one that a persist has begun to move into the file. Older ones are kept only while they are pinned.
    pub base: Key,
    /// What the file may not yet have of the base.
    pub unwritten: Map,
    /// Where the file may have ended instead, before the persists that are unfinished. Empty if none is.
    pub earlier_ends: Vec<u64>,
}

impl Layers {
    pub fn new(key: Key, end: u64, map: Map) -> Self {
        let layer = Layer { end, changes: Vec::new(), map: Some(map) };
        Self { all: [(key, layer)].into(), base: key, ..Self::default() }
    }

    pub fn head(&self) -> Key {
        self.all.last_key_value().map_or(self.base, |(key, _)| *key)
    }

    pub fn end_of(&self, key: Key) -> u64 {
        self.all.get(&key).map_or(0, |layer| layer.end)
    }

    /// The layers of these versions, oldest first.
    pub fn between(&self, first: u64, last: u64) -> impl DoubleEndedIterator<Item = Key> {
        let keys = Key { version: first, revision: 0 }..=Key { version: last, revision: u32::MAX };
        self.all.range(keys).map(|(key, _)| *key)
    }

    /// Whether a persist has begun and not ended.
    pub fn is_in_doubt(&self) -> bool {
        !self.earlier_ends.is_empty()
    }

    /// Whether the file holds the newest version.
    pub fn is_drained(&self) -> bool {
        self.head() == self.base && !self.is_in_doubt()
    }

    /// The map of a layer, if that is kept.
    pub fn map(&self, key: Key) -> Option<Map> {
        self.all.get(&key)?;
        let (first, mut map) = self.all.range(..=key).rev().find_map(|(key, it)| Some((*key, it.map.clone()?)))?;
        self.all.range(first..=key).skip(1).for_each(|(_, layer)| map.lay(&layer.changes));
        Some(map)
    }

    /// Makes the layers of `version` quick to read.
    pub fn hold(&mut self, version: u64) {
        for key in self.between(version, version).collect::<Vec<_>>() {
            let map = self.map(key);
            self.all.entry(key).and_modify(|layer| layer.map = map);
        }
    }

    /// Undoes [`hold`](Self::hold), and drops the layers that only a pin kept.
    pub fn release(&mut self, version: u64) {
        for key in self.between(version, version).collect::<Vec<_>>() {
            if key < self.base {
                self.all.remove(&key);
            } else if key != self.base && key != self.head() {
                self.all.entry(key).and_modify(|layer| layer.map = None);
            }
        }
    }

    /// Adds a head. The one before keeps its map if it `is_pinned`.
    pub fn push(&mut self, key: Key, end: u64, changes: Extents, is_pinned: bool) {
        let before = self.head();
        let mut map = self.map(before).unwrap_or_default();
        if !is_pinned && before != self.base {
            self.all.entry(before).and_modify(|layer| layer.map = None);
        }
        map.lay(&changes);
        self.all.insert(key, Layer { end, changes, map: Some(map) });
    }

    /// Makes a later layer the base.
    pub fn advance(&mut self, key: Key, is_pinned: impl Fn(u64) -> bool) {
        let Some(map) = self.map(key).filter(|_| key > self.base) else { return };
        self.earlier_ends.push(self.end_of(self.base));
        for (_, layer) in self.all.range_mut(self.base..=key) {
            self.unwritten.lay(&std::mem::take(&mut layer.changes));
        }
        self.all.entry(key).and_modify(|layer| layer.map = Some(map));
        self.all.retain(|other, _| *other >= key || is_pinned(other.version));
        self.base = key;
    }

    pub fn evict(&mut self, extents: &Extents) {
        self.all.values_mut().filter_map(|layer| layer.map.as_mut()).for_each(|map| map.evict(extents));
    }

    /// Every extent that some layer needs.
    pub fn extents(&self) -> impl Iterator<Item = (Range<u64>, Source)> {
        // Later maps are made of the base's and of changes.
        let maps = self.all.range(..=self.base).filter_map(|(_, layer)| layer.map.as_ref()).flat_map(Map::extents);
        maps.chain(self.all.values().flat_map(|layer| layer.changes.iter().cloned()))
    }
}
