//! Chunks in a version 1 B-tree, whose keys count elements.

use std::cmp::Ordering;
use std::sync::Arc;

use pentad_format::btree1::{Node, Shape};
use pentad_format::chunk_record::{
    compare_place, decode_entry, encode_bound, encode_entry, key_place, place, update_entry,
};
use pentad_format::layout::Chunking;
use pentad_format::{Address, Dims, Encoder};

use super::{ChunkRecord, ChunkVisit, Table};
use crate::index::btree1::{BTree1, Key, Path};
use crate::index::{GO_ON, STOP, Visit, partition};
use crate::meta::Meta;
use crate::{Error, Kind, Result};

/// The most chunks that are inserted at once, so that their entries stay in the processor's cache.
const MAX_RUN: usize = 2048;

/// Who looks up this many chunks at once is going through the dataset, and will not soon be back.
const PASS: usize = 256;

pub(super) struct InBTree1<'a> {
    tree: BTree1,
    dims: &'a [u64],
    element_size: u64,
}

impl<'a> InBTree1<'a> {
    pub fn create(meta: &mut Meta, rank: usize) -> Result<Address> {
        Ok(BTree1::create(meta, Shape::chunks(meta.superblock.btree_k, rank, meta.widths))?.root)
    }

    pub fn open(meta: &Meta, root: Address, chunking: &'a Chunking) -> Self {
        let shape = Shape::chunks(meta.superblock.btree_k, chunking.dims.len(), meta.widths);
        Self { tree: BTree1 { root, shape }, dims: &chunking.dims, element_size: chunking.element_size }
    }

    #[inline]
    fn offsets(&self, coords: &[u64]) -> impl Iterator<Item = u64> {
        coords.iter().zip(self.dims).map(|(at, &dim)| at.saturating_mul(dim))
    }

    #[inline]
    fn compare(&self, coords: &[u64], key: &[u8]) -> Ordering {
        compare_place(self.offsets(coords), key_place(key))
    }

    /// The first child whose chunks do not all come before `coords`, going by its left key alone.
    #[inline]
    fn child_for(&self, coords: &[u64], node: &Node) -> usize {
        partition(node.count(), |index| self.compare(coords, node.key(index)).is_ge()).saturating_sub(1)
    }

    /// How many of a leaf's chunks come before `coords`.
    #[inline]
    fn count_before(&self, coords: &[u64], leaf: &Node) -> usize {
        partition(leaf.count(), |index| self.compare(coords, leaf.key(index)).is_gt())
    }

    fn descend(&self, meta: &mut Meta, coords: &[u64]) -> Result<(Path, Arc<Node>)> {
        self.tree.descend(meta, |_, node| Ok(self.child_for(coords, node)))
    }

    #[inline]
    fn is_before(&self, coords: &[u64], fence: Option<&Key>) -> bool {
        // Keeps the optimiser from testing the key before the option, which valgrind reports in C programs.
        fence.is_none_or(|fence| self.compare(coords, std::hint::black_box(fence)).is_lt())
    }
}

impl Table for InBTree1<'_> {
    fn get(&mut self, meta: &mut Meta, coords: &[u64], found: &mut [Option<ChunkRecord>]) -> Result<()> {
        let (key_size, is_pass) = (self.tree.shape.key_size(), found.len() >= PASS);
        let mut items = coords.chunks_exact(self.dims.len()).zip(found).peekable();
        while let Some(&(first, _)) = items.peek() {
            let (path, leaf) = self.descend(meta, first)?;
            let (count, mut index) = (leaf.count(), self.count_before(first, &leaf));
            let (mut is_first, mut taken) = (true, 0);
            while let Some((coords, found)) = items.peek_mut() {
                // Neighbours in a batch are mostly neighbours in the leaf.
                let is_at = |index| index < count && self.compare(coords, leaf.key(index)).is_eq();
                let mut exists = is_at(index);
                if !exists && !is_first {
                    if *coords < first || !self.is_before(coords, path.fence.as_ref()) {
                        break;
                    }
                    if index < count || count > 0 && self.compare(coords, leaf.key(count - 1)).is_le() {
                        index = self.count_before(coords, &leaf);
                        exists = is_at(index);
                    }
                }
                if exists {
                    **found = decode_entry(leaf.entry(index), key_size);
                    (index, taken) = (index + 1, taken + 1);
                }
                is_first = false;
                items.next();
            }
            // The next leaf then has this one's memory, which is warm.
            if is_pass && taken == count {
                meta.let_go(path.leaf);
            }
        }
        Ok(())
    }

    fn set(&mut self, meta: &mut Meta, coords: &[u64], records: &[ChunkRecord]) -> Result<()> {
        let (shape, mut entries) = (self.tree.shape, Vec::new());
        let mut items = coords.chunks_exact(self.dims.len()).zip(records.iter().copied()).peekable();
        while let Some((first, record)) = items.next() {
            let (path, leaf) = self.descend(meta, first)?;
            let (count, mut index) = (leaf.count(), self.count_before(first, &leaf));
            if index < count && self.compare(first, leaf.key(index)).is_eq() {
                drop(leaf);
                let (leaf, mut next) = (self.tree.modify(meta, path.leaf)?, Some(record));
                while let Some(record) = next {
                    update_entry(leaf.entry_mut(index), shape.key_size(), record);
                    index += 1;
                    let is_next = |coords| index < count && self.compare(coords, leaf.key(index)).is_eq();
                    next = items.next_if(|&(coords, _)| is_next(coords)).map(|(_, record)| record);
                }
                continue;
            }

            // Take all the chunks that belong in the same gap.
            let fence = if index < count { Some(Key::from_slice(leaf.key(index))) } else { path.fence.clone() };
            entries.clear();
            let (mut out, mut last) = (Encoder::new(&mut entries, meta.widths), first);
            encode_entry(&mut out, self.offsets(first), record);
            for _ in 1..MAX_RUN {
                let next = items.next_if(|&(coords, _)| coords > last && self.is_before(coords, fence.as_ref()));
                let Some((coords, record)) = next else { break };
                encode_entry(&mut out, self.offsets(coords), record);
                last = coords;
            }
            let run = out.position();
            let is_bounded = count > 0 && (index < count || self.compare(last, leaf.key(count)).is_lt());
            drop(leaf);
            if !is_bounded {
                match &fence {
                    Some(fence) => out.bytes(fence),
                    None => encode_bound(&mut out, self.offsets(last), self.element_size),
                }
                self.tree.set_key(meta, &path, count, &entries[run..])?;
            }
            self.tree.insert(meta, &path, index, &entries[..run])?;
        }
        Ok(())
    }

    fn remove(&mut self, meta: &mut Meta, coords: &[u64]) -> Result<()> {
        let (path, leaf) = self.descend(meta, coords)?;
        let index = self.count_before(coords, &leaf);
        drop(leaf);
        self.tree.remove(meta, &path, index)
    }

    fn for_each(&mut self, meta: &mut Meta, from: &[u64], visit: ChunkVisit) -> Result<()> {
        let mut coords = Dims::from_slice(from);
        self.tree.for_each_leaf(meta, &|node| self.child_for(from, node), &mut |_, leaf| {
            for index in self.count_before(from, leaf)..leaf.count() {
                let Some(record) = decode_entry(leaf.entry(index), leaf.shape.key_size()) else { continue };
                for ((at, offset), dim) in coords.iter_mut().zip(place(key_place(leaf.key(index)))).zip(self.dims) {
                    *at = offset / dim;
                }
                if visit(&coords, record).is_break() {
                    return STOP;
                }
            }
            GO_ON
        })
    }

    fn extents(&mut self, meta: &mut Meta, visit: Visit) -> Result<()> {
        let mut compare = |_: &mut Meta, a: &[u8], b: &[u8]| Ok(compare_place(place(key_place(a)), key_place(b)));
        let mut visit_chunks = |_: &mut Meta, leaf: &Node, visit: Visit| {
            for index in 0..leaf.count() {
                let Some(record) = decode_entry(leaf.entry(index), leaf.shape.key_size()) else { continue };
                if place(key_place(leaf.key(index))).zip(self.dims).any(|(offset, dim)| offset % dim != 0) {
                    return Err(Error::damaged("chunk", record.address, "its key is not on the grid of chunks"));
                }
                visit(Kind::Raw, record.address, record.size);
            }
            Ok(())
        };
        self.tree.extents(meta, &mut compare, &mut visit_chunks, visit)
    }
}
