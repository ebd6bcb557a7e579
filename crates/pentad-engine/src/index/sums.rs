//! A dataset's checksums, in a version 2 B-tree that is ordered by address.
//!
//! The entries tile the dataset's storage. Each is one unit, or a run of units that were never written.

use std::cmp::Ordering;
use std::ops::Range;

use pentad_format::Address;
use pentad_format::btree2::{HEADER, Parameters};
use pentad_format::data_sums::{Entry, TREE};
use pentad_store::checksum;

use super::Visit;
use super::btree2::{BTree2, Position, by_record};
use crate::meta::Meta;
use crate::{Error, Result};

const UNIT: u64 = checksum::UNIT as u64;

/// A table, by its tree's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SumTable(pub Address);

/// The entries, none of them written, for the units of a range.
pub(crate) fn blank_units(range: Range<Address>) -> impl Iterator<Item = Entry> {
    let unit = move |address| Entry { address, len: UNIT.min(range.end - address), sum: None };
    (range.start..range.end).step_by(checksum::UNIT).map(unit)
}

/// The one entry for a range that was never written, unless that is empty.
pub(crate) fn blank_run(range: Range<Address>) -> Option<Entry> {
    (!range.is_empty()).then(|| Entry { address: range.start, len: range.end - range.start, sum: None })
}

#[inline]
fn compare(address: Address, record: &[u8]) -> Ordering {
    let entry = Entry::decode(record);
    if address >= entry.end() { Ordering::Greater } else { address.min(entry.address).cmp(&entry.address) }
}

#[cold]
fn uncovered(address: Address) -> Error {
    Error::damaged("data", address, "the dataset's checksums do not cover it")
}

impl SumTable {
    /// An empty table, whose nodes suit about `units` entries.
    pub fn create(meta: &mut Meta, units: u64) -> Result<Self> {
        let node_size = ((units.min(64) as u32 + 1) * Entry::SIZE as u32).next_power_of_two().max(128);
        Ok(Self(BTree2::create(meta, TREE, Entry::SIZE, Parameters::with_node_size(node_size))?.address()))
    }

    #[inline]
    fn tree(self, meta: &mut Meta) -> Result<BTree2> {
        let tree = Some(BTree2::open(meta, self.0, TREE)?).filter(|tree| tree.record_size() == Entry::SIZE);
        tree.ok_or_else(|| Error::damaged(HEADER, self.0, "its records are no checksums"))
    }

    fn seek(self, meta: &mut Meta, address: Address) -> Result<Position> {
        self.tree(meta)?.seek(meta, by_record(|record| Ok(compare(address, record))))
    }

    /// Visits the units that hold `range`, in order.
    pub fn units(self, meta: &mut Meta, mut range: Range<Address>, mut visit: impl FnMut(Entry)) -> Result<()> {
        while !range.is_empty() {
            let position = self.seek(meta, range.start)?;
            let (node, index) =
                position.node(meta)?.filter(|_| position.found).ok_or_else(|| uncovered(range.start))?;
            for record in (index..node.count()).map(|index| node.record(index)) {
                if range.is_empty() || compare(range.start, record).is_ne() {
                    break;
                }
                let entry = Entry::decode(record);
                if entry.len <= UNIT {
                    visit(entry);
                } else {
                    let first = range.start - (range.start - entry.address) % UNIT;
                    blank_units(first..entry.end()).take_while(|unit| unit.address < range.end).for_each(&mut visit);
                }
                range.start = entry.end();
            }
        }
        Ok(())
    }

    /// Adds entries for space that has none.
    pub fn insert(self, meta: &mut Meta, entries: impl Iterator<Item = Entry>) -> Result<()> {
        let (mut entries, mut run) = (entries.peekable(), Vec::new());
        while let Some(first) = entries.next() {
            let position = self.seek(meta, first.address)?;
            let fence = match position.node(meta)? {
                Some((node, index)) if index < node.count() => Some(Entry::decode(node.record(index))),
                _ => position.fence(meta)?.as_deref().map(Entry::decode),
            };
            let fits = |entry: &Entry| fence.is_none_or(|fence| entry.end() <= fence.address);
            if !fits(&first) {
                return Err(Error::damaged(HEADER, self.0, "it has checksums of free space"));
            }
            run.clear();
            let (mut next, mut room) = (Some(first), position.room);
            while let Some(last) = next {
                run.extend(last.encode());
                room -= 1;
                next = entries.next_if(|entry| room > 0 && entry.address >= last.end() && fits(entry));
            }
            self.tree(meta)?.insert_at(meta, position, &run)?;
        }
        Ok(())
    }

    /// Gives each of `units`, which may repeat, the sum that `change` makes of its place in the list and its last sum.
    pub fn update(
        self,
        meta: &mut Meta,
        units: &[Entry],
        mut change: impl FnMut(usize, Option<u32>) -> u32,
    ) -> Result<()> {
        let mut next = 0;
        while let Some(first) = units.get(next) {
            let (node, index) =
                self.seek(meta, first.address)?.modify(meta)?.ok_or_else(|| uncovered(first.address))?;
            let (found, before) = (Entry::decode(node.record(index)), next);
            if found.len > UNIT && (first.address - found.address).is_multiple_of(UNIT) {
                // Those that follow one another leave the run together.
                let wanted = units[next..].chunk_by(|a, b| (a.address..=a.end()).contains(&b.address)).next();
                let end = wanted.and_then(<[_]>::last).map_or(0, |last| last.end().min(found.end()));
                let (front, back) = (blank_run(found.address..first.address), blank_run(end..found.end()));
                let mut parts = front.into_iter().chain(blank_units(first.address..end)).chain(back);
                parts.next().into_iter().for_each(|part| node.record_mut(index).copy_from_slice(&part.encode()));
                self.insert(meta, parts)?;
                continue;
            }
            for index in index..node.count() {
                let (mut entry, start) = (Entry::decode(node.record(index)), next);
                while units.get(next).is_some_and(|unit| (unit.address, unit.len) == (entry.address, entry.len)) {
                    (entry.sum, next) = (Some(change(next, entry.sum)), next + 1);
                }
                if next == start {
                    break;
                }
                node.record_mut(index).copy_from_slice(&entry.encode());
            }
            if next == before {
                return Err(uncovered(first.address));
            }
        }
        Ok(())
    }

    /// Removes the entries that tile `range`.
    pub fn remove(self, meta: &mut Meta, mut range: Range<Address>) -> Result<()> {
        while !range.is_empty() {
            let removed = self.tree(meta)?.remove(meta, by_record(|record| Ok(compare(range.start, record))))?;
            range.start = Entry::decode(&removed.ok_or_else(|| uncovered(range.start))?).end();
        }
        Ok(())
    }

    /// Visits and verifies the tree's own space.
    pub fn extents(self, meta: &mut Meta, visit: Visit) -> Result<()> {
        self.tree(meta)?.extents(meta, visit)
    }

    pub fn destroy(self, meta: &mut Meta) -> Result<()> {
        self.tree(meta)?.destroy(meta)
    }
}
