//! Chunks in a version 2 B-tree, whose records end in the chunk's coordinates.

use std::cmp::Ordering;

use pentad_format::btree2::{HEADER, Node, Parameters};
use pentad_format::chunk_record::{RecordFormat, compare_place, place};
use pentad_format::{Address, Dims, Encoder};

use super::{ChunkRecord, ChunkVisit, Table};
use crate::index::btree2::{BTree2, Position, Record, by_record};
use crate::index::{GO_ON, Visit, partition};
use crate::meta::Meta;
use crate::{Error, Kind, Result};

fn record_type(format: RecordFormat) -> u8 {
    if format.is_filtered() { 11 } else { 10 }
}

pub(super) struct InBTree2 {
    tree: BTree2,
    rank: usize,
    format: RecordFormat,
}

impl InBTree2 {
    pub fn create(meta: &mut Meta, rank: usize, format: RecordFormat, parameters: Parameters) -> Result<Address> {
        Ok(BTree2::create(meta, record_type(format), format.size() + 8 * rank, parameters)?.address())
    }

    pub fn open(meta: &mut Meta, address: Address, rank: usize, format: RecordFormat) -> Result<Self> {
        let tree = BTree2::open(meta, address, record_type(format))?;
        if tree.record_size() != format.size() + 8 * rank {
            return Err(Error::damaged(HEADER, address, "its records do not suit its dataset"));
        }
        Ok(Self { tree, rank, format })
    }

    #[inline]
    fn compare(&self, coords: &[u64], record: &[u8]) -> Ordering {
        compare_place(coords.iter().copied(), &record[self.format.size()..])
    }

    fn seek(&self, meta: &mut Meta, coords: &[u64]) -> Result<Position> {
        self.tree.seek(meta, by_record(|record| Ok(self.compare(coords, record))))
    }

    #[inline]
    fn is_at(&self, coords: &[u64], node: &Node, count: usize, index: usize) -> bool {
        index < count && self.compare(coords, node.record(index)).is_eq()
    }

    #[inline]
    fn is_before(&self, coords: &[u64], fence: Option<&Record>) -> bool {
        fence.is_none_or(|fence| self.compare(coords, fence).is_lt())
    }
}

impl Table for InBTree2 {
    fn get(&mut self, meta: &mut Meta, coords: &[u64], found: &mut [Option<ChunkRecord>]) -> Result<()> {
        let mut items = coords.chunks_exact(self.rank).zip(found).peekable();
        while let Some((first, found)) = items.next() {
            let position = self.seek(meta, first)?;
            let Some((node, mut index)) = position.node(meta)? else { break };
            if position.found {
                *found = self.format.decode(node.record(index));
                index += 1;
            }
            let (count, fence) = (node.count(), items.peek().map_or(Ok(None), |_| position.fence(meta))?);
            while let Some((coords, found)) = items.peek_mut().filter(|_| node.level.depth == 0) {
                // Neighbours in a batch are mostly neighbours in the leaf.
                let mut exists = self.is_at(coords, &node, count, index);
                if !exists {
                    if *coords < first || !self.is_before(coords, fence.as_ref()) {
                        break;
                    }
                    if index < count || count > 0 && self.compare(coords, node.record(count - 1)).is_le() {
                        index = partition(count, |index| self.compare(coords, node.record(index)).is_gt());
                        exists = self.is_at(coords, &node, count, index);
                    }
                }
                if exists {
                    **found = self.format.decode(node.record(index));
                    index += 1;
                }
                items.next();
            }
        }
        Ok(())
    }

    fn set(&mut self, meta: &mut Meta, coords: &[u64], records: &[ChunkRecord]) -> Result<()> {
        let mut run = Vec::new();
        let mut items = coords.chunks_exact(self.rank).zip(records.iter().copied()).peekable();
        while let Some((first, record)) = items.next() {
            let position = self.seek(meta, first)?;
            if let Some((node, mut index)) = position.modify(meta)? {
                let (count, mut next) = (node.count(), Some(record));
                while next.is_some() {
                    self.format.encode(next, node.record_mut(index));
                    index += 1;
                    next = items.next_if(|&(coords, _)| self.is_at(coords, node, count, index)).map(|item| item.1);
                }
                continue;
            }

            // Take as many of the chunks that belong in the same gap as the leaf has room for.
            let fence = match position.node(meta)? {
                Some((leaf, index)) if index < leaf.count() => Some(Record::from_slice(leaf.record(index))),
                _ => position.fence(meta)?,
            };
            run.clear();
            let (mut next, mut room) = (Some((first, record)), position.room);
            while let Some((last, record)) = next {
                let mut out = Encoder::new(&mut run, meta.widths);
                out.zeros(self.format.size());
                self.format.encode(Some(record), out.written());
                last.iter().for_each(|&at| out.u64(at));
                room -= 1;
                next =
                    items.next_if(|&(coords, _)| room > 0 && coords > last && self.is_before(coords, fence.as_ref()));
            }
            self.tree.insert_at(meta, position, &run)?;
        }
        Ok(())
    }

    fn remove(&mut self, meta: &mut Meta, coords: &[u64]) -> Result<()> {
        self.tree.remove(meta, by_record(|record| Ok(self.compare(coords, record)))).map(drop)
    }

    fn for_each(&mut self, meta: &mut Meta, from: &[u64], visit: ChunkVisit) -> Result<()> {
        let (position, mut coords) = (self.seek(meta, from)?, Dims::from_slice(from));
        let skip = self.tree.rank(meta, &position)?;
        self.tree.for_each(meta, skip, &mut |_, record| {
            coords.iter_mut().zip(place(&record[self.format.size()..])).for_each(|(at, stored)| *at = stored);
            self.format.decode(record).map_or(GO_ON, |record| Ok(visit(&coords, record)))
        })
    }

    fn extents(&mut self, meta: &mut Meta, visit: Visit) -> Result<()> {
        self.tree.extents(meta, visit)?;
        let mut before = Dims::new();
        self.tree.for_each(meta, 0, &mut |_, record| {
            if !before.is_empty() && self.compare(&before, record).is_ge() {
                return Err(Error::damaged(HEADER, self.tree.address(), "its chunks are out of order"));
            }
            before.clear();
            before.extend(place(&record[self.format.size()..]));
            self.format.decode(record).into_iter().for_each(|chunk| visit(Kind::Raw, chunk.address, chunk.size));
            GO_ON
        })
    }
}
