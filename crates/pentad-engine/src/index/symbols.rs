//! The links of an old-style group: a B-tree over symbol table nodes, with the names in a local heap.

use bstr::BString;
use pentad_format::btree1::{self, Shape};
use pentad_format::symbols::{Entry, EntryTarget, NODE, Node, SymbolTable, key_name};
use pentad_format::{Address, Encoder};

use super::btree1::{BTree1, Path};
use super::{Allowance, Flow, GO_ON, STOP, Visit, release, search};
use crate::heap::local::{LocalHeap, Strings};
use crate::meta::{self, Meta, Sink, Source};
use crate::{Error, Kind, Result};

/// What a name stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Symbol {
    Hard(Address),
    Soft(BString),
}

impl meta::Node for Node {
    type Context<'a> = usize;

    fn load(source: &mut Source, address: Address, capacity: usize) -> Result<Self> {
        Ok(Self::decode(&mut source.read(NODE, address, Self::size(capacity, source.widths) as u64)?, capacity)?)
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.encode(out))
    }

    fn footprint(&self) -> usize {
        self.capacity * size_of::<Entry>()
    }
}

fn tree(meta: &Meta, table: SymbolTable) -> BTree1 {
    BTree1 { root: table.tree, shape: Shape::symbols(meta.superblock.btree_k, meta.widths) }
}

fn capacity(meta: &Meta) -> usize {
    Node::capacity_for(meta.superblock.btree_k)
}

fn node_size(meta: &Meta) -> u64 {
    Node::size(capacity(meta), meta.widths) as u64
}

/// The key for the name at `offset`, then `child` if there is one.
fn encode_key(meta: &Meta, offset: u64, child: Option<Address>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut out = Encoder::new(&mut bytes, meta.widths);
    out.length(offset);
    child.into_iter().for_each(|child| out.address(child));
    bytes
}

fn symbol(meta: &mut Meta, strings: &mut Strings, entry: Entry) -> Result<Symbol> {
    Ok(match entry.target {
        EntryTarget::Object(header, _) => Symbol::Hard(header),
        EntryTarget::Path(offset) => Symbol::Soft(strings.get(meta, offset.into())?.into()),
    })
}

/// Where a name is or belongs, in a table that is not empty.
struct Place {
    /// Which child of the tree's leaf, and its address.
    child: usize,
    node: Address,
    /// Which entry of that child, and the entry if it has the name.
    index: usize,
    entry: Option<Entry>,
    /// Whether the name is greater than every key.
    is_beyond: bool,
}

fn locate(meta: &mut Meta, table: SymbolTable, name: &[u8]) -> Result<(Path, Option<Place>)> {
    let mut strings = LocalHeap(table.heap).strings(meta)?;
    let mut choose = |meta: &mut Meta, node: &btree1::Node| {
        Ok(search(node.count(), |child| strings.compare(meta, name, key_name(node.key(child + 1))))?.0)
    };
    let (path, leaf) = tree(meta, table).descend(meta, &mut choose)?;
    let Some(last) = leaf.count().checked_sub(1) else { return Ok((path, None)) };
    let chosen = choose(meta, &leaf)?;
    let (child, is_beyond) = (chosen.min(last), chosen > last);
    let node = meta.get::<Node>(leaf.child(child), capacity(meta))?;
    let (index, found) = search(node.entries.len(), |index| strings.compare(meta, name, node.entries[index].name))?;
    let entry = found.then(|| node.entries[index]);
    Ok((path, Some(Place { child, node: leaf.child(child), index, entry, is_beyond })))
}

/// Makes an empty table whose heap has room for about `heap_size` bytes of names.
pub(crate) fn create(meta: &mut Meta, heap_size: u64) -> Result<SymbolTable> {
    let tree = BTree1::create(meta, Shape::symbols(meta.superblock.btree_k, meta.widths))?;
    let heap = LocalHeap::create(meta, heap_size)?;
    // The tree's first key is the empty name, which must be at offset 0.
    heap.insert(meta, b"")?;
    Ok(SymbolTable { tree: tree.root, heap: heap.0 })
}

pub(crate) fn find(meta: &mut Meta, table: SymbolTable, name: &[u8]) -> Result<Option<Symbol>> {
    let Some(entry) = locate(meta, table, name)?.1.and_then(|place| place.entry) else { return Ok(None) };
    if let EntryTarget::Object(header, _) = entry.target {
        return Ok(Some(Symbol::Hard(header)));
    }
    let mut strings = LocalHeap(table.heap).strings(meta)?;
    symbol(meta, &mut strings, entry).map(Some)
}

/// Adds a link, whose name is not empty and has no zero byte. If the name is taken, changes nothing and returns false.
pub(crate) fn insert(meta: &mut Meta, table: SymbolTable, name: &[u8], symbol: &Symbol) -> Result<bool> {
    let (path, place) = locate(meta, table, name)?;
    if place.as_ref().is_some_and(|place| place.entry.is_some()) {
        return Ok(false);
    }
    let (tree, heap, capacity) = (tree(meta, table), LocalHeap(table.heap), capacity(meta));
    let name = heap.insert(meta, name)?;
    let target = match symbol {
        Symbol::Hard(header) => EntryTarget::Object(*header, None),
        Symbol::Soft(path) => EntryTarget::Path(
            u32::try_from(heap.insert(meta, path)?)
                .map_err(|_| Error::limit("an old-style group cannot take soft links past 4 GiB of names"))?,
        ),
    };
    let entry = Entry { name, target };

    // What goes into a new node, which child that becomes, and the greatest name before it.
    let (entries, child, before) = if let Some(Place { child, node, index, is_beyond, .. }) = place {
        if is_beyond {
            tree.set_key(meta, &path, child + 1, &encode_key(meta, name, None))?;
        }
        let entries = &mut meta.modify::<Node>(node, capacity)?.entries;
        entries.insert(index, entry);
        if entries.len() <= capacity {
            return Ok(true);
        }
        // Names that come in order leave full nodes.
        let kept = if is_beyond { capacity } else { entries.len().div_ceil(2) };
        (entries.split_off(kept), child + 1, entries[kept - 1].name)
    } else {
        tree.set_key(meta, &path, 0, &encode_key(meta, name, None))?;
        (vec![entry], 0, 0)
    };
    let address = meta.allocate(Kind::BTree, node_size(meta))?;
    meta.insert(address, Node { capacity, entries });
    tree.insert(meta, &path, child, &encode_key(meta, before, Some(address)))?;
    Ok(true)
}

pub(crate) fn remove(meta: &mut Meta, table: SymbolTable, name: &[u8]) -> Result<Option<Symbol>> {
    let (path, Some(Place { child, node, index, entry: Some(entry), .. })) = locate(meta, table, name)? else {
        return Ok(None);
    };
    let (tree, heap) = (tree(meta, table), LocalHeap(table.heap));
    let mut strings = heap.strings(meta)?;
    let removed = symbol(meta, &mut strings, entry)?;
    drop(strings);
    let entries = &mut meta.modify::<Node>(node, capacity(meta))?.entries;
    entries.remove(index);
    // No key may be left naming the string that is about to be freed.
    match (entries.last().copied(), index == entries.len()) {
        (None, _) => {
            meta.free(Kind::BTree, node, node_size(meta))?;
            tree.remove(meta, &path, child)?;
        }
        (Some(last), true) => tree.set_key(meta, &path, child + 1, &encode_key(meta, last.name, None))?,
        (Some(_), false) => {}
    }
    if let EntryTarget::Path(offset) = entry.target {
        heap.remove(meta, offset.into())?;
    }
    heap.remove(meta, entry.name)?;
    Ok(Some(removed))
}

fn for_each_node(meta: &mut Meta, table: SymbolTable, visit: &mut dyn FnMut(&mut Meta, &Node) -> Flow) -> Result<()> {
    let mut allowance = Allowance::new(meta);
    tree(meta, table).for_each_leaf(meta, &|_| 0, &mut |meta, leaf| {
        for address in (0..leaf.count()).map(|child| leaf.child(child)) {
            let node = meta.get::<Node>(address, capacity(meta))?;
            allowance.spend(NODE, address, node_size(meta))?;
            if visit(meta, &node)?.is_break() {
                return STOP;
            }
        }
        GO_ON
    })
}

/// Visits the links in name order. `visit` must not change this table.
pub(crate) fn for_each(
    meta: &mut Meta,
    table: SymbolTable,
    visit: &mut dyn FnMut(&mut Meta, &[u8], Symbol) -> Flow,
) -> Result<()> {
    let mut strings = LocalHeap(table.heap).strings(meta)?;
    for_each_node(meta, table, &mut |meta, node| {
        for &entry in &node.entries {
            let symbol = symbol(meta, &mut strings, entry)?;
            let name = strings.get(meta, entry.name)?;
            if visit(meta, name, symbol)?.is_break() {
                return STOP;
            }
        }
        GO_ON
    })
}

/// The number of links, which no node records: this reads them all.
pub(crate) fn count(meta: &mut Meta, table: SymbolTable) -> Result<u64> {
    let mut count = 0;
    for_each_node(meta, table, &mut |_, node| {
        count += node.entries.len() as u64;
        GO_ON
    })?;
    Ok(count)
}

/// Visits and verifies the tree, its symbol table nodes and the heap.
pub(crate) fn extents(meta: &mut Meta, table: SymbolTable, visit: Visit) -> Result<()> {
    LocalHeap(table.heap).extents(meta, visit)?;
    tree_extents(meta, table, visit)
}

fn tree_extents(meta: &mut Meta, table: SymbolTable, visit: Visit) -> Result<()> {
    let heap = LocalHeap(table.heap);
    let order = |meta: &mut Meta| -> Result<_> {
        let (mut left, mut right) = (heap.strings(meta)?, heap.strings(meta)?);
        Ok(move |meta: &mut Meta, a: u64, b: u64| left.get(meta, a).and_then(|a| right.compare(meta, a, b)))
    };
    let (mut order_keys, mut order_names) = (order(meta)?, order(meta)?);
    let mut allowance = Allowance::new(meta);
    let mut verify_leaf = |meta: &mut Meta, leaf: &btree1::Node, visit: Visit| {
        for child in 0..leaf.count() {
            let (address, mut before) = (leaf.child(child), key_name(leaf.key(child)));
            let mut is_sorted = true;
            for entry in &meta.get::<Node>(address, capacity(meta))?.entries {
                is_sorted &= order_names(meta, before, entry.name)?.is_lt();
                before = entry.name;
            }
            if !is_sorted || order_names(meta, before, key_name(leaf.key(child + 1)))?.is_gt() {
                return Err(Error::damaged(NODE, address, "its names are out of order"));
            }
            allowance.spend(NODE, address, node_size(meta))?;
            visit(Kind::BTree, address, node_size(meta));
        }
        Ok(())
    };
    let mut compare = |meta: &mut Meta, a: &[u8], b: &[u8]| order_keys(meta, key_name(a), key_name(b));
    tree(meta, table).extents(meta, &mut compare, &mut verify_leaf, visit)
}

/// Frees the table. The objects that it links to are the caller's concern.
pub(crate) fn destroy(meta: &mut Meta, table: SymbolTable) -> Result<()> {
    release(meta, |meta, visit| tree_extents(meta, table, visit))?;
    LocalHeap(table.heap).destroy(meta)
}
