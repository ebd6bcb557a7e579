//! Version 1 B-trees, of groups and of chunks alike.
//!
//! A key between two subtrees is stored in their parent and at the facing ends of the nodes on both sides, at every
//! level; libhdf5 relies on all the copies. Nodes are never merged, only dropped when empty. The root never moves.

use std::cmp::Ordering;
use std::sync::Arc;

use pentad_format::btree1::{Content, NODE, Node, Shape};
use pentad_format::{Address, Encoder};
use smallvec::SmallVec;

use super::{Allowance, Flow, GO_ON, STOP, Visit, insert_bytes};
use crate::meta::{self, Meta, Sink, Source};
use crate::{Error, Kind, Result};

/// A copy of one key.
pub(super) type Key = SmallVec<[u8; 48]>;

type CompareKeys<'a> = &'a mut dyn FnMut(&mut Meta, &[u8], &[u8]) -> Result<Ordering>;

impl meta::Node for Node {
    type Context<'a> = Shape;

    fn load(source: &mut Source, address: Address, shape: Shape) -> Result<Self> {
        Ok(Self::decode(&mut source.read(NODE, address, shape.node_size() as u64)?, shape)?)
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.encode(out))
    }

    fn footprint(&self) -> usize {
        self.shape.node_size()
    }
}

/// The way down to a leaf. It lasts until the tree next gains or loses a child.
pub(super) struct Path {
    /// Each node above the leaf, with the child that was entered.
    above: SmallVec<[(Address, usize); 4]>,
    pub leaf: Address,
    /// The key between the leaf and the next, unless it is the last.
    pub fence: Option<Key>,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    First,
    Last,
}

#[derive(Clone, Copy)]
pub(super) struct BTree1 {
    pub root: Address,
    pub shape: Shape,
}

impl BTree1 {
    pub fn create(meta: &mut Meta, shape: Shape) -> Result<Self> {
        let root = meta.allocate(Kind::BTree, shape.node_size() as u64)?;
        meta.insert(root, Node::empty(shape));
        Ok(Self { root, shape })
    }

    /// Loads the root, or else a node that must be at `level`. Levels only fall, so no path has a cycle.
    fn load(self, meta: &mut Meta, address: Address, level: Option<u8>) -> Result<Arc<Node>> {
        let node = meta.get::<Node>(address, self.shape)?;
        let is_empty = node.entries.len() == self.shape.key_size();
        if node.shape != self.shape || level.is_some_and(|level| level != node.level || is_empty) {
            return Err(Error::damaged(NODE, address, "it does not fit its place in the tree"));
        }
        Ok(node)
    }

    /// Borrows a node of a path to change it.
    pub fn modify(self, meta: &mut Meta, address: Address) -> Result<&mut Node> {
        meta.modify(address, self.shape)
    }

    fn modify_sibling(self, meta: &mut Meta, address: Address, level: u8) -> Result<&mut Node> {
        self.load(meta, address, Some(level))?;
        self.modify(meta, address)
    }

    /// Goes down to a leaf, entering the child that `choose` names, or else the last, in each node above it.
    #[inline]
    pub fn descend(
        self,
        meta: &mut Meta,
        mut choose: impl FnMut(&mut Meta, &Node) -> Result<usize>,
    ) -> Result<(Path, Arc<Node>)> {
        let mut path = Path { above: SmallVec::new(), leaf: self.root, fence: None };
        let mut node = self.load(meta, self.root, None)?;
        while let Some(level) = node.level.checked_sub(1) {
            let last = node.count() - 1;
            let index = choose(meta, &node)?.min(last);
            if index < last {
                path.fence = Some(Key::from_slice(node.key(index + 1)));
            }
            path.above.push((path.leaf, index));
            path.leaf = node.child(index);
            node = self.load(meta, path.leaf, Some(level))?;
        }
        Ok((path, node))
    }

    /// Sets key `index` of the leaf, and every copy of it.
    pub fn set_key(self, meta: &mut Meta, path: &Path, index: usize, key: &[u8]) -> Result<()> {
        let leaf = self.modify(meta, path.leaf)?;
        leaf.key_mut(index).copy_from_slice(key);
        match index {
            0 => self.spread(meta, path, End::First, key),
            _ if index == leaf.count() => self.spread(meta, path, End::Last, key),
            _ => Ok(()),
        }
    }

    /// Sets the copies of the key at one end of the leaf.
    fn spread(self, meta: &mut Meta, path: &Path, end: End, key: &[u8]) -> Result<()> {
        let mut address = path.leaf;
        for &(parent, child) in path.above.iter().rev() {
            let &Node { left, right, level, .. } = meta.peek(address, self.shape)?;
            match (end, left, right) {
                (End::First, Some(left), _) => {
                    let sibling = self.modify_sibling(meta, left, level)?;
                    sibling.key_mut(sibling.count()).copy_from_slice(key);
                }
                // In a tree of chunks, a node's first key is a chunk's own, so it is never a copy.
                (End::Last, _, Some(right)) if self.shape.content == Content::Symbols => {
                    self.modify_sibling(meta, right, level)?.key_mut(0).copy_from_slice(key);
                }
                _ => {}
            }
            let (node, index) = (self.modify(meta, parent)?, child + usize::from(end == End::Last));
            node.key_mut(index).copy_from_slice(key);
            if index != 0 && index != node.count() {
                break;
            }
            address = parent;
        }
        Ok(())
    }

    /// Inserts any number of `entries`, each a key and a child, before key `index` of the leaf.
    pub fn insert(self, meta: &mut Meta, path: &Path, mut index: usize, entries: &[u8]) -> Result<()> {
        let (key_size, entry_size) = (self.shape.key_size(), self.shape.entry_size());
        if index == 0 {
            self.spread(meta, path, End::First, &entries[..key_size])?;
        }
        let (mut address, mut above) = (path.leaf, path.above.iter().rev());
        let (mut entries, mut promoted) = (entries, Vec::new());
        let mut is_append = path.fence.is_none();
        loop {
            let node = self.modify(meta, address)?;
            is_append &= index == node.count();
            insert_bytes(&mut node.entries, index * entry_size, entries);
            if node.count() <= self.shape.capacity() {
                return Ok(());
            }
            let (parent, child) = match above.next() {
                Some(&step) => step,
                None => {
                    address = self.push_down_root(meta)?;
                    (self.root, 0)
                }
            };
            promoted.clear();
            self.split(meta, address, is_append, &mut promoted)?;
            (address, index, entries) = (parent, child + 1, &promoted);
        }
    }

    /// Moves the root's content to a new node, which becomes its only child.
    fn push_down_root(self, meta: &mut Meta) -> Result<Address> {
        let (address, widths) = (meta.allocate(Kind::BTree, self.shape.node_size() as u64)?, meta.widths);
        let root = self.modify(meta, self.root)?;
        let level = root.level.checked_add(1).ok_or_else(|| Error::limit("a B-tree is too deep to grow"))?;
        let mut entries = Vec::new();
        let mut out = Encoder::new(&mut entries, widths);
        out.bytes(root.key(0));
        out.address(address);
        out.bytes(root.key(root.count()));
        let old = std::mem::replace(root, Node { shape: self.shape, level, left: None, right: None, entries });
        meta.insert(address, old);
        Ok(address)
    }

    /// Cuts an overfull node into as many as it needs, and lists the new ones for its parent.
    fn split(self, meta: &mut Meta, address: Address, is_append: bool, promoted: &mut Vec<u8>) -> Result<()> {
        let (shape, widths) = (self.shape, meta.widths);
        let node = self.modify(meta, address)?;
        let (count, level, outer_left, outer_right) = (node.count(), node.level, node.left, node.right);
        let all = std::mem::take(&mut node.entries);
        // Nothing will be inserted behind an append, so it leaves full nodes.
        let share = if is_append { shape.capacity() } else { count.div_ceil(count.div_ceil(shape.capacity())) };
        let (mut left, mut here) = (outer_left, address);
        for start in (0..count).step_by(share) {
            let end = count.min(start + share);
            let next = (end < count).then(|| meta.allocate(Kind::BTree, shape.node_size() as u64)).transpose()?;
            let entries = all[start * shape.entry_size()..end * shape.entry_size() + shape.key_size()].to_vec();
            let piece = Node { shape, level, left, right: next.or(outer_right), entries };
            if start > 0 {
                let mut out = Encoder::new(promoted, widths);
                out.bytes(piece.key(0));
                out.address(here);
            }
            meta.insert(here, piece);
            (left, here) = (Some(here), next.unwrap_or(here));
        }
        if let Some(right) = outer_right {
            self.modify_sibling(meta, right, level)?.left = Some(here);
        }
        Ok(())
    }

    /// Removes child `index` of the leaf, with the key that describes it.
    pub fn remove(self, meta: &mut Meta, path: &Path, mut index: usize) -> Result<()> {
        // Once the keys on both sides of the child are equal, it and the nodes that it leaves empty can simply go.
        let (own, other) = if self.shape.content == Content::Chunks { (index, index + 1) } else { (index + 1, index) };
        let key = Key::from_slice(self.modify(meta, path.leaf)?.key(other));
        self.set_key(meta, path, own, &key)?;

        let (mut address, mut above) = (path.leaf, path.above.iter().rev());
        loop {
            let node = self.modify(meta, address)?;
            if node.count() > 1 {
                node.entries.drain(index * self.shape.entry_size()..(index + 1) * self.shape.entry_size());
                return Ok(());
            }
            let Some(&step) = above.next() else {
                *node = Node::empty(self.shape);
                return Ok(());
            };
            let (left, right, level) = (node.left, node.right, node.level);
            if let Some(left) = left {
                self.modify_sibling(meta, left, level)?.right = right;
            }
            if let Some(right) = right {
                self.modify_sibling(meta, right, level)?.left = left;
            }
            meta.free(Kind::BTree, address, self.shape.node_size() as u64)?;
            (address, index) = step;
        }
    }

    /// Visits the leaves in order, passing over the children before the one that `first` names in each node above.
    pub fn for_each_leaf(
        self,
        meta: &mut Meta,
        first: &dyn Fn(&Node) -> usize,
        visit: &mut dyn FnMut(&mut Meta, &Node) -> Flow,
    ) -> Result<()> {
        self.walk(meta, first, &mut |meta, _, node, _| if node.level == 0 { visit(meta, node) } else { GO_ON })
    }

    /// Visits every node and shows each leaf to `leaf`, verifying sibling links and, by `compare`, the keys.
    pub fn extents(
        self,
        meta: &mut Meta,
        compare: CompareKeys,
        leaf: &mut dyn FnMut(&mut Meta, &Node, Visit) -> Result<()>,
        visit: Visit,
    ) -> Result<()> {
        // The latest node on each level, and the node that it says comes next.
        let mut latest = vec![None; usize::from(self.load(meta, self.root, None)?.level) + 1];
        self.walk(meta, &|_| 0, &mut |meta, address, node, bounds| {
            visit(Kind::BTree, address, self.shape.node_size() as u64);
            let before = latest[usize::from(node.level)].replace((address, node.right));
            if node.left != before.map(|(left, _)| left) || before.is_some_and(|(_, next)| next != Some(address)) {
                return Err(Error::damaged(NODE, address, "it and its left sibling do not point at each other"));
            }
            let count = node.count();
            let mut is_sorted = match bounds {
                Some([low, high]) => {
                    compare(meta, low, node.key(0))?.is_le() && compare(meta, node.key(count), high)?.is_le()
                }
                None => true,
            };
            for index in 0..count {
                is_sorted &= compare(meta, node.key(index), node.key(index + 1))?.is_lt();
            }
            if !is_sorted {
                return Err(Error::damaged(NODE, address, "its keys are out of order"));
            }
            if node.level == 0 {
                leaf(meta, node, visit)?;
            }
            GO_ON
        })?;
        match latest.into_iter().flatten().find(|(_, next)| next.is_some()) {
            Some((address, _)) => Err(Error::damaged(NODE, address, "its right sibling is not in the tree")),
            None => Ok(()),
        }
    }

    fn walk(self, meta: &mut Meta, first: &dyn Fn(&Node) -> usize, visit: NodeVisit) -> Result<()> {
        Walk { tree: self, allowance: Allowance::new(meta), first, visit }.enter(meta, self.root, None).map(drop)
    }
}

/// Is shown each node before its children, with the keys around it in its parent.
type NodeVisit<'a> = &'a mut dyn FnMut(&mut Meta, Address, &Node, Option<[&[u8]; 2]>) -> Flow;

struct Walk<'a> {
    tree: BTree1,
    allowance: Allowance,
    first: &'a dyn Fn(&Node) -> usize,
    visit: NodeVisit<'a>,
}

impl Walk<'_> {
    fn enter(&mut self, meta: &mut Meta, address: Address, parent: Option<(&Node, usize)>) -> Flow {
        meta.trim()?;
        let node = self.tree.load(meta, address, parent.map(|(parent, _)| parent.level - 1))?;
        self.allowance.spend(NODE, address, node.shape.node_size() as u64)?;
        let bounds = parent.map(|(parent, index)| [parent.key(index), parent.key(index + 1)]);
        if (self.visit)(meta, address, &node, bounds)?.is_break() {
            return STOP;
        }
        if node.level > 0 {
            for index in (self.first)(&node)..node.count() {
                if self.enter(meta, node.child(index), Some((&node, index)))?.is_break() {
                    return STOP;
                }
            }
        }
        GO_ON
    }
}
