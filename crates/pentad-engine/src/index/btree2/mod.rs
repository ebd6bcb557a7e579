//! Version 2 B-trees over raw records of one size. The caller's keys give them their order.

mod balance;
mod key;

use std::cmp::Ordering;
use std::ops::ControlFlow;
use std::sync::Arc;

pub(crate) use pentad_format::btree2::Parameters;
use pentad_format::btree2::{Child, HEADER, Header, Level, NODE, Node};
use pentad_format::{Address, bytes_for};
use smallvec::SmallVec;

pub(crate) use self::key::{Key, by_hash, by_record};
use super::{Flow, GO_ON, STOP, Visit, insert_bytes, release};
use crate::meta::{self, Meta, Sink, Source};
use crate::{Error, Kind, Result};

/// A copy of one record.
pub(crate) type Record = SmallVec<[u8; 40]>;

impl meta::Node for Header {
    type Context<'a> = ();

    fn load(source: &mut Source, address: Address, (): ()) -> Result<Self> {
        let header = Self::decode(&mut source.read(HEADER, address, Self::size(source.widths) as u64)?)?;
        // This bounds every walk, since each checks the totals on its way down.
        source.check(HEADER, 0, header.root.map_or(0, |root| root.total).saturating_mul(header.record_size.into()))?;
        Ok(header)
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.encode(out))
    }

    fn footprint(&self) -> usize {
        0
    }
}

impl meta::Node for Node {
    type Context<'a> = (Level, u16);

    fn load(source: &mut Source, address: Address, (level, count): (Level, u16)) -> Result<Self> {
        source.check(NODE, address, level.node_size.into())?;
        Ok(Self::decode(&mut source.read(NODE, address, level.used_size(count, source.widths) as u64)?, level, count)?)
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.encode(out))
    }

    fn footprint(&self) -> usize {
        self.level.node_size as usize
    }
}

/// A node on the way down, and the child or record that was chosen in it.
#[derive(Clone, Copy)]
struct Step {
    level: Level,
    child: Child,
    index: usize,
}

impl Step {
    fn record(self, meta: &mut Meta) -> Result<Record> {
        Ok(Record::from_slice(peek(meta, self.level, self.child)?.record(self.index)))
    }

    #[inline]
    fn modify(self, meta: &mut Meta) -> Result<&mut Node> {
        meta.modify(self.child.address, (self.level, self.child.count))
    }
}

/// Where a key is, or where it belongs. It lasts until the tree next gains or loses a record.
#[derive(Default)]
pub(super) struct Position {
    path: SmallVec<[Step; 4]>,
    pub found: bool,

    /// How many records may be inserted here at once.
    pub room: usize,
}

impl Position {
    /// The least record above the last node of the path that is greater than the key.
    pub fn fence(&self, meta: &mut Meta) -> Result<Option<Record>> {
        let above = self.path.iter().rev().skip(1).find(|step| step.index < step.child.count.into());
        above.map(|step| step.record(meta)).transpose()
    }

    /// The last node of the path and the key's index in it, unless the tree is empty.
    pub fn node(&self, meta: &mut Meta) -> Result<Option<(Arc<Node>, usize)>> {
        self.path.last().map(|step| Ok((load(meta, step.level, step.child)?, step.index))).transpose()
    }

    /// That node and index if the key was found, to change records without changing their order.
    pub fn modify<'a>(&self, meta: &'a mut Meta) -> Result<Option<(&'a mut Node, usize)>> {
        self.path.last().filter(|_| self.found).map(|step| Ok((step.modify(meta)?, step.index))).transpose()
    }

    fn record(&self, meta: &mut Meta) -> Result<Option<Record>> {
        self.path.last().filter(|_| self.found).map(|step| step.record(meta)).transpose()
    }
}

fn load(meta: &mut Meta, level: Level, child: Child) -> Result<Arc<Node>> {
    peek(meta, level, child)?;
    meta.get(child.address, (level, child.count))
}

#[inline(always)]
fn peek(meta: &mut Meta, level: Level, child: Child) -> Result<&Node> {
    let node = meta.peek::<Node>(child.address, (level, child.count))?;
    if node.level != level || node.records.len() != usize::from(child.count) * usize::from(level.record_size) {
        return Err(Error::damaged(NODE, child.address, "two pointers to it disagree"));
    }
    Ok(node)
}

/// A tree, by its header's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BTree2 {
    address: Address,
    record_size: usize,
}

impl BTree2 {
    pub fn create(meta: &mut Meta, kind: u8, record_size: usize, parameters: Parameters) -> Result<Self> {
        let header = Header::new(kind, u16::try_from(record_size).unwrap_or(0), parameters)?;
        let address = meta.allocate(Kind::BTree, Header::size(meta.widths) as u64)?;
        meta.insert(address, header);
        Ok(Self { address, record_size })
    }

    /// Opens a tree that must be of type `kind`. Callers check [`record_size`](Self::record_size).
    #[inline]
    pub fn open(meta: &mut Meta, address: Address, kind: u8) -> Result<Self> {
        let header = meta.peek::<Header>(address, ())?;
        if header.kind != kind {
            return Err(Error::damaged(HEADER, address, format!("its type is {}, not {kind}", header.kind)));
        }
        Ok(Self { address, record_size: header.record_size.into() })
    }

    pub fn address(self) -> Address {
        self.address
    }

    pub fn record_size(self) -> usize {
        self.record_size
    }

    pub fn count(self, meta: &mut Meta) -> Result<u64> {
        Ok(meta.peek::<Header>(self.address, ())?.root.map_or(0, |root| root.total))
    }

    /// Goes down towards `key`, telling `pass` of each node on the way, and returns the record that has it.
    #[inline]
    fn descend(self, meta: &mut Meta, mut key: impl Key, mut pass: impl FnMut(Step)) -> Result<Option<Record>> {
        let header = meta.peek::<Header>(self.address, ())?;
        let (Some(mut child), mut level) = (header.root, header.level(header.depth())) else { return Ok(None) };
        let mut open = 0..usize::from(child.count);
        loop {
            let node = peek(meta, level, child)?;
            let (size, records) = (usize::from(level.record_size), &node.records[..]);
            let (index, is_tied) = key.search(&records[open.start * size..open.end * size], size)?;
            let step = Step { level, child, index: open.start + index };
            if is_tied {
                let record = Record::from_slice(node.record(step.index));
                match key.break_tie(meta, &record)? {
                    Ordering::Less => open.end = step.index,
                    Ordering::Greater => open.start = step.index + 1,
                    Ordering::Equal => {
                        pass(step);
                        return Ok(Some(record));
                    }
                }
                continue;
            }
            pass(step);
            let Some(depth) = level.depth.checked_sub(1) else { return Ok(None) };
            child = node.children[step.index];
            (level, open) = (meta.peek::<Header>(self.address, ())?.level(depth.into()), 0..child.count.into());
        }
    }

    #[inline]
    pub(super) fn seek(self, meta: &mut Meta, key: impl Key) -> Result<Position> {
        let (most, mut position) = (meta.peek::<Header>(self.address, ())?.most(0), Position::default());
        let found = self.descend(meta, key, |step| position.path.push(step))?;
        position.found = found.is_some();
        position.room =
            position.path.last().map_or(most.max(1), |last| most.saturating_sub(last.child.count.into()) + 1);
        Ok(position)
    }

    #[inline]
    pub fn find(self, meta: &mut Meta, key: impl Key) -> Result<Option<Record>> {
        self.descend(meta, key, drop)
    }

    /// Adds `record`. If its key is there already, changes nothing and returns the record that has it.
    pub fn insert(self, meta: &mut Meta, record: &[u8], key: impl Key) -> Result<Option<Record>> {
        if record.len() != self.record_size {
            return Err(Error::damaged(HEADER, self.address, "its record size does not suit its type"));
        }
        let position = self.seek(meta, key)?;
        if position.found { position.record(meta) } else { self.insert_at(meta, position, record).map(|()| None) }
    }

    /// Adds ascending `records`, no more than the position has room for, which all belong at it.
    pub(super) fn insert_at(self, meta: &mut Meta, mut position: Position, records: &[u8]) -> Result<()> {
        let total = position.path.first().map_or(0, |root| root.child.total);
        if meta.widths.length < 8 && bytes_for(total + (records.len() / self.record_size) as u64) > meta.widths.length {
            return Err(Error::limit("an index has more entries than the file's lengths can count"));
        }
        if position.path.is_empty() {
            let level = meta.peek::<Header>(self.address, ())?.level(0);
            let address = meta.allocate(Kind::BTree, level.node_size.into())?;
            meta.insert(address, Node { level, records: Vec::new(), children: Vec::new() });
            position.path.push(Step { level, child: Child { address, count: 0, total: 0 }, index: 0 });
        }
        let leaf = position.path[position.path.len() - 1];
        let held = &mut leaf.modify(meta)?.records;
        if held.capacity() < held.len() + records.len() {
            held.reserve_exact(
                (leaf.level.node_size as usize).min(4096).max(2 * held.len()) + records.len() - held.len(),
            );
        }
        insert_bytes(held, leaf.index * self.record_size, records);
        if records.len() == self.record_size && position.room > 1 && !meta.has_readers() {
            return self.count_one_more(meta, &position.path);
        }
        self.rebalance(meta, &position.path, leaf.index == usize::from(leaf.child.count))
    }

    /// Lets `change` alter the record with this key, if there is one. The key must stay the same.
    pub fn update(self, meta: &mut Meta, key: impl Key, change: &mut dyn FnMut(&mut [u8])) -> Result<bool> {
        Ok(self.seek(meta, key)?.modify(meta)?.map(|(node, index)| change(node.record_mut(index))).is_some())
    }

    pub fn remove(self, meta: &mut Meta, key: impl Key) -> Result<Option<Record>> {
        let position = self.seek(meta, key)?;
        let Some(record) = position.record(meta)? else { return Ok(None) };
        let mut path = position.path;
        let holder = path[path.len() - 1];
        // A record above the leaves gives way to the one before it, which is the last of some leaf.
        let mut step = holder;
        while let Some(depth) = step.level.depth.checked_sub(1) {
            let child = peek(meta, step.level, step.child)?.children[step.index];
            let level = meta.peek::<Header>(self.address, ())?.level(depth.into());
            let index = usize::from(child.count).checked_sub((depth == 0).into());
            let index = index.ok_or_else(|| Error::damaged(NODE, child.address, "it has no records"))?;
            step = Step { level, child, index };
            path.push(step);
        }
        let last = step.record(meta)?;
        holder.modify(meta)?.record_mut(holder.index).copy_from_slice(&last);
        step.modify(meta)?.records.drain(step.index * self.record_size..(step.index + 1) * self.record_size);
        self.rebalance(meta, &path, false)?;
        Ok(Some(record))
    }

    /// Visits the records in order, but for the first `skip`, which cost nothing. `visit` must not change this tree.
    pub fn for_each(self, meta: &mut Meta, skip: u64, visit: &mut dyn FnMut(&mut Meta, &[u8]) -> Flow) -> Result<()> {
        self.walk(meta, skip, &mut |_, _, _| {}, visit)
    }

    /// How many records come before `position`.
    pub(super) fn rank(self, meta: &mut Meta, position: &Position) -> Result<u64> {
        let mut rank = 0_u64;
        for (at, step) in position.path.iter().enumerate() {
            let passed = step.index + usize::from(position.found && at + 1 == position.path.len());
            let node = peek(meta, step.level, step.child)?;
            let totals = node.children.iter().take(passed).map(|child| child.total);
            rank = totals.chain([step.index as u64]).fold(rank, u64::saturating_add);
        }
        Ok(rank)
    }

    /// Visits and verifies the header and every node.
    pub fn extents(self, meta: &mut Meta, visit: Visit) -> Result<()> {
        visit(Kind::BTree, self.address, Header::size(meta.widths) as u64);
        self.walk(meta, 0, visit, &mut |_, _| GO_ON)
    }

    pub fn destroy(self, meta: &mut Meta) -> Result<()> {
        release(meta, |meta, visit| self.extents(meta, visit))
    }

    fn walk(
        self,
        meta: &mut Meta,
        skip: u64,
        nodes: Visit,
        records: &mut dyn FnMut(&mut Meta, &[u8]) -> Flow,
    ) -> Result<()> {
        let header = meta.get::<Header>(self.address, ())?;
        let Some(root) = header.root else { return Ok(()) };
        Walk { header: &header, skip, nodes, records }.enter(meta, root, header.depth()).map(drop)
    }
}

struct Walk<'a> {
    header: &'a Header,
    skip: u64,
    nodes: Visit<'a>,
    records: &'a mut dyn FnMut(&mut Meta, &[u8]) -> Flow,
}

impl Walk<'_> {
    fn enter(&mut self, meta: &mut Meta, child: Child, depth: usize) -> Flow {
        if self.skip > 0 && self.skip >= child.total {
            self.skip -= child.total;
            return GO_ON;
        }
        meta.trim()?;
        let node = load(meta, self.header.level(depth), child)?;
        if node.total() != child.total {
            return Err(Error::damaged(NODE, child.address, "the count of the records below it is wrong"));
        }
        (self.nodes)(Kind::BTree, child.address, node.level.node_size.into());
        for index in 0..=usize::from(child.count) {
            if depth > 0 && self.enter(meta, node.children[index], depth - 1)?.is_break() {
                return STOP;
            }
            if index == usize::from(child.count) {
                break;
            } else if self.skip > 0 {
                self.skip -= 1;
            } else if (self.records)(meta, node.record(index))? == ControlFlow::Break(()) {
                return STOP;
            }
        }
        GO_ON
    }
}
