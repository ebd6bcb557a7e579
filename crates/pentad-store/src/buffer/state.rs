//! All that the log has said so far. Every member reaches the same by applying the same records.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::frame::damaged;
use super::layers::{Layers, Map};
use super::order::Order;
use super::record::{Id, Key, Part, Patch, Place, Record, Role, Stamp, Stretch};

#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub role: Role,
    /// How often it has pinned each version.
    pins: BTreeMap<u64, u64>,
    /// The segment that its commits still add to.
    pub rolling: Option<Id>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    pub members: BTreeMap<Id, Member>,
    pub layers: Layers,
    pub order: Order,
    pub replicas: BTreeMap<Id, (Key, Map)>,
    pub stretches: BTreeMap<Place, Stretch>,
    /// The segments that can go once no stretch lies in them.
    pub segments: BTreeSet<Id>,
    /// The bytes that a persist writes a fence over, and that so never leave the buffer.
    pub fenced: Range<u64>,
    /// The file as the last persist left it.
    pub stamp: Option<Stamp>,
    /// When an unfinished persist last wrote to the file.
    pub touched: u64,
    /// It grows whenever bytes that were being read may have gone from their place.
    #[serde(skip)]
    pub moves: u64,
}

impl State {
    pub fn is_pinned(&self, version: u64) -> bool {
        is_pinned(&self.members, version)
    }

    pub fn has_writers(&self) -> bool {
        self.members.values().any(|member| member.role != Role::Reader)
    }

    pub fn apply(&mut self, record: Record) -> io::Result<()> {
        if !is_possible(&record) {
            return Err(damaged());
        }
        match record {
            Record::State(state) => *self = Self { moves: self.moves + 1, ..*state },
            Record::Moved => {}
            Record::Joined { member, role } => {
                if role != Role::Reader && !self.has_writers() {
                    self.order.restart(self.layers.head().version);
                }
                self.members.insert(member, Member { role, pins: BTreeMap::new(), rolling: None });
            }
            Record::Left { member } => self.dismiss(member),
            Record::Pinned { member, version } => {
                let count = self.members.get_mut(&member).ok_or_else(damaged)?.pins.entry(version).or_default();
                *count = count.saturating_add(1);
                self.layers.hold(version);
            }
            Record::Released { member, version } => {
                let pins = &mut self.members.get_mut(&member).ok_or_else(damaged)?.pins;
                let left = pins.remove(&version).filter(|&count| count > 1);
                pins.extend(left.map(|count| (version, count - 1)));
                self.release(version);
            }
            Record::Entered { number, part, peers } => self.order.enter(number, part, peers),
            Record::Done { number, part, leads } => self.order.done(number, part, leads),
            Record::Depends { number, lower } => self.retire(|order| order.depend(number, lower)),
            Record::Reserved { number, block } => self.order.reserve(number, block),
            Record::Aborted { number, cause } => self.retire(|order| order.abort(number, cause)),
            Record::Skipped { numbers } => self.order.skip(numbers),
            Record::Committed { key, end, patch, member, rolling, deaths } => {
                let before = self.layers.head();
                self.members.get_mut(&member).filter(|_| key > before).ok_or_else(damaged)?.rolling = rolling;
                self.segments.extend(rolling);
                self.take_in(patch.stretches);
                self.layers.push(key, end, patch.extents, is_pinned(&self.members, before.version));
                self.retire(|order| order.commit(key.version, end, &deaths));
                if self.members[&member].role == Role::SoleWriter {
                    self.order = Order::new(key.version, end);
                    self.order.tracked_since = key.version;
                }
            }
            Record::Persisting { key } => {
                self.layers.advance(key, |version| is_pinned(&self.members, version));
                self.drop_lone_replicas();
                self.moves += 1;
            }
            Record::Saved { key, patch: Patch { extents, stretches } } => {
                self.take_in(stretches);
                self.layers
                    .all
                    .get_mut(&key)
                    .and_then(|it| it.map.as_mut())
                    .into_iter()
                    .for_each(|it| it.lay(&extents));
                self.moves += 1;
            }
            Record::Touching { time } => self.touched = time,
            Record::Persisted { stamp } => {
                (self.stamp, self.touched) = (stamp, 0);
                (self.layers.unwritten, self.layers.earlier_ends) = Default::default();
            }
            Record::Evicted { extents } => {
                self.layers.evict(&extents);
                self.moves += 1;
            }
            Record::Replicated { replica, key, patch } => {
                self.take_in(patch.stretches);
                self.replicas.insert(replica, (key, patch.extents.into()));
            }
            Record::ReplicaEvicted { replica } => {
                self.replicas.remove(&replica);
                self.moves += 1;
            }
            Record::Swept { stretches, segments } => {
                stretches.iter().for_each(|place| _ = self.stretches.remove(place));
                segments.iter().for_each(|segment| _ = self.segments.remove(segment));
            }
        }
        Ok(())
    }

    pub fn take_in(&mut self, stretches: Vec<Stretch>) {
        self.segments.extend(stretches.iter().map(|stretch| stretch.place.segment));
        self.stretches.extend(stretches.into_iter().map(|stretch| (stretch.place, stretch)));
    }

    /// Runs a change that ends some transactions, whose segments are then up for sweeping.
    fn retire(&mut self, change: impl FnOnce(&mut Order) -> Vec<Part>) {
        self.segments.extend(change(&mut self.order).iter().map(|part| part.id));
    }

    fn release(&mut self, version: u64) {
        if !self.is_pinned(version) {
            self.moves += u64::from(version < self.layers.base.version);
            self.layers.release(version);
            self.drop_lone_replicas();
        }
    }

    fn drop_lone_replicas(&mut self) {
        self.replicas.retain(|_, (key, _)| self.layers.all.contains_key(key));
    }

    fn dismiss(&mut self, member: Id) {
        let pins = self.members.remove(&member).map(|member| member.pins).unwrap_or_default();
        pins.into_keys().for_each(|version| self.release(version));
        let is_over = !self.has_writers();
        let is_broken = |parts: &[Part]| is_over || parts.iter().any(|part| part.member == member && !part.is_done);
        let broken: Vec<_> = self.order.open.iter().filter(|it| is_broken(&it.1.parts)).map(|it| *it.0).collect();
        for number in broken {
            self.retire(|order| order.abort(number, "a process that took part in it has ended".into()));
        }
    }
}

/// Whether the ends and blocks in `record` are those of some file, so that sums and differences of them are too.
fn is_possible(record: &Record) -> bool {
    let fits = |block: Range<u64>| block.start <= block.end && block.end < 1 << 62;
    match record {
        Record::State(state) => {
            let ends = state.layers.all.values().map(|layer| layer.end).chain([state.order.top]);
            ends.map(|end| 0..end).chain(state.order.blocks()).all(fits)
        }
        Record::Reserved { block, .. } => fits(block.clone()),
        Record::Committed { end, .. } => fits(0..*end),
        _ => true,
    }
}

fn is_pinned(members: &BTreeMap<Id, Member>, version: u64) -> bool {
    members.values().any(|member| member.pins.contains_key(&version))
}
