//! The tree of a fractal heap's blocks: finding, adding and dropping direct ones.

use std::ops::Range;

use pentad_filters::Scratch;
use pentad_format::fractal_heap::{Child, IndirectBlock, Place};
use pentad_format::{Address, Encoder};
use smallvec::SmallVec;

use super::FractalHeap;
use super::nodes::{Direct, Head, Indirect, Stored};
use crate::meta::{Meta, zeroed};
use crate::{Error, Kind, Result};

/// A header may ask for blocks of 2 GiB, though libhdf5's have 64 KiB at most.
const LARGEST_NEW: u64 = 16 << 20;

/// A direct block that exists.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub place: Place,
    pub child: Child,
}

/// An indirect block that exists.
#[derive(Clone, Copy)]
struct Parent {
    address: Address,
    offset: u64,
    rows: u32,
}

impl FractalHeap {
    #[inline]
    fn children<'a>(&self, meta: &'a mut Meta, parent: Parent) -> Result<&'a [Option<Child>]> {
        let node = meta.peek::<Indirect>(parent.address, (self, parent.offset, parent.rows))?;
        let is_expected = (node.heap.address, node.block.offset, node.block.children.len())
            == (self.address, parent.offset, self.entries(parent.rows));
        is_expected.then_some(&*node.block.children).ok_or_else(|| self.damaged("it uses one block in two places"))
    }

    fn entries(&self, rows: u32) -> usize {
        rows as usize * usize::from(self.shape.plan().width)
    }

    /// Points the entry for `offset` in `parent`, or else the header, to `child`.
    fn attach(&self, meta: &mut Meta, parent: Option<Parent>, offset: u64, child: Option<Child>) -> Result<()> {
        let Some(parent) = parent else { return self.header_mut(meta).map(|header| header.root = child) };
        self.children(meta, parent)?;
        let node = meta.modify::<Indirect>(parent.address, (self, parent.offset, parent.rows))?;
        node.block.children[self.shape.place(parent.offset, offset).entry] = child;
        Ok(())
    }

    /// Goes down towards `offset`, telling `pass` of each indirect block, to the direct one if it exists.
    #[inline]
    fn descend(&self, meta: &mut Meta, offset: u64, mut pass: impl FnMut(Parent)) -> Result<Option<Block>> {
        let header = self.header(meta)?;
        let (Some(mut child), mut rows) = (header.root, header.root_rows) else { return Ok(None) };
        if rows == 0 {
            let place = self.shape.place(0, 0);
            return Ok((offset < place.size).then_some(Block { place, child }));
        }
        if offset >= self.shape.span(rows) {
            return Ok(None);
        }
        let mut base = 0;
        loop {
            let (parent, place) =
                (Parent { address: child.address, offset: base, rows }, self.shape.place(base, offset));
            pass(parent);
            let Some(next) = self.children(meta, parent)?[place.entry] else { return Ok(None) };
            if self.shape.is_direct(place.row) {
                return Ok(Some(Block { place, child: next }));
            }
            (child, base, rows) = (next, place.offset, self.shape.rows_at(place));
        }
    }

    pub(super) fn find_block(&self, meta: &mut Meta, offset: u64) -> Result<Option<Block>> {
        self.descend(meta, offset, drop)
    }

    /// The indirect blocks above `offset` that exist, from the root down.
    fn parents(&self, meta: &mut Meta, offset: u64) -> Result<SmallVec<[Parent; 8]>> {
        let mut parents = SmallVec::new();
        self.descend(meta, offset, |parent| parents.push(parent))?;
        Ok(parents)
    }

    /// Whether the direct block at `place` has an object's room of `len` bytes at `offset`.
    #[inline]
    pub(super) fn holds(&self, place: Place, offset: u64, len: u64) -> bool {
        offset >= place.offset + self.shape.direct_prefix() && (1..=place.end().saturating_sub(offset)).contains(&len)
    }

    /// The block that holds `len` bytes at `offset`, and their position in it.
    #[inline]
    pub(super) fn find_object(&self, meta: &mut Meta, offset: u64, len: u64) -> Result<(Block, Range<usize>)> {
        let block = self.descend(meta, offset, drop)?.filter(|block| self.holds(block.place, offset, len));
        let block = block.ok_or_else(|| self.damaged("an object or free range lies outside its blocks"))?;
        let start = (offset - block.place.offset) as usize;
        Ok((block, start..start + len as usize))
    }

    #[inline]
    pub(super) fn stored(&self, meta: &mut Meta, child: Child, len: u64) -> Result<Stored> {
        let codec = if self.shape.is_filtered() { meta.peek::<Head>(self.address, ())?.codec.clone() } else { None };
        Ok(Stored { child, len, codec })
    }

    #[inline]
    fn direct_node<'a>(&self, meta: &'a mut Meta, block: Block) -> Result<&'a Direct> {
        let stored = self.stored(meta, block.child, block.place.size)?;
        let node = meta.peek::<Direct>(block.child.address, (self, block.place.offset, stored))?;
        let is_expected = node.image.len() as u64 == block.place.size;
        is_expected.then_some(node).ok_or_else(|| self.damaged("it uses one block in two places"))
    }

    /// The image of a direct block.
    #[inline]
    pub(super) fn direct<'a>(&self, meta: &'a mut Meta, block: Block) -> Result<&'a [u8]> {
        Ok(&self.direct_node(meta, block)?.image)
    }

    /// Some bytes of a block that has been through [`make_writable`](Self::make_writable).
    #[inline]
    pub(super) fn direct_mut<'a>(
        &self,
        meta: &'a mut Meta,
        block: Block,
        at: usize,
        len: usize,
    ) -> Result<&'a mut [u8]> {
        let stored = Stored { child: block.child, len: block.place.size, codec: None };
        let node = meta.modify::<Direct>(block.child.address, (self, block.place.offset, stored))?;
        node.change(at..at + len).ok_or_else(|| self.damaged("it uses one block in two places"))
    }

    /// Moves a filtered block to where it fits unfiltered, until the heap is next settled.
    pub(super) fn make_writable(&self, meta: &mut Meta, block: Block) -> Result<Block> {
        if !self.shape.is_filtered() || block.child == Child::unfiltered(block.child.address, block.place.size) {
            return Ok(block);
        }
        let image = self.direct(meta, block)?.to_vec();
        meta.free(Kind::LocalHeap, block.child.address, block.child.size)?;
        let parent = self.parents(meta, block.place.offset)?.pop();
        self.put_direct(meta, parent, block.place, image)
    }

    fn put_direct(&self, meta: &mut Meta, parent: Option<Parent>, place: Place, image: Vec<u8>) -> Result<Block> {
        let child = Child::unfiltered(meta.allocate(Kind::LocalHeap, place.size)?, place.size);
        meta.insert(child.address, Direct::new(self, place.offset, image));
        self.attach(meta, parent, place.offset, Some(child))?;
        if self.shape.is_filtered() {
            self.editor(meta)?.unfiltered.push(place.offset);
        }
        Ok(Block { place, child })
    }

    /// Stores the block at `offset` filtered, if it still exists and is not.
    pub(super) fn filter_block(&self, meta: &mut Meta, offset: u64) -> Result<()> {
        let Some(block) = self.find_block(meta, offset)?.filter(|block| block.child.mask == u32::MAX) else {
            return Ok(());
        };
        let (widths, mut image) = (meta.widths, Vec::new());
        self.direct_node(meta, block)?.encode(&mut Encoder::new(&mut image, widths));
        meta.free(Kind::LocalHeap, block.child.address, block.child.size)?;
        let child = self.write_filtered(meta, Kind::LocalHeap, &image)?;
        let parent = self.parents(meta, offset)?.pop();
        self.attach(meta, parent, offset, Some(child))
    }

    /// Writes `data` to a new place, through the heap's filters.
    pub(super) fn write_filtered(&self, meta: &mut Meta, kind: Kind, data: &[u8]) -> Result<Child> {
        let (codec, mut scratch) = (meta.peek::<Head>(self.address, ())?.codec.clone(), Scratch::default());
        let (stored, mask) = codec.map_or(Ok((data, 0)), |codec| codec.encode(data, &mut scratch))?;
        let address = meta.allocate(kind, stored.len() as u64)?;
        meta.storage.write(address, stored)?;
        Ok(Child { address, size: stored.len() as u64, mask })
    }

    fn put_indirect(&self, meta: &mut Meta, offset: u64, rows: u32, mut children: Vec<Option<Child>>) -> Result<Child> {
        let address = meta.allocate(Kind::Header, IndirectBlock::size(&self.shape, rows))?;
        children.resize(self.entries(rows), None);
        meta.insert(address, Indirect { heap: *self, block: IndirectBlock { offset, children } });
        Ok(Child::unfiltered(address, 0))
    }

    fn free_indirect(&self, meta: &mut Meta, parent: Parent) -> Result<()> {
        meta.free(Kind::Header, parent.address, IndirectBlock::size(&self.shape, parent.rows))
    }

    /// Replaces the root, and accounts for the blocks that the new one has a place for.
    fn set_root(&self, meta: &mut Meta, root: Option<Child>, rows: u32) -> Result<()> {
        let header = self.header_mut(meta)?;
        let before = header.root.map_or(0, |_| self.shape.capacity(header.root_rows));
        header.free = root.map_or(0, |_| header.free.wrapping_add(self.shape.capacity(rows)).wrapping_sub(before));
        header.span = root.map_or(0, |_| self.shape.span(rows).max(self.shape.plan().first_block));
        (header.root, header.root_rows) = (root, rows);
        Ok(())
    }

    /// The offset past the last direct block.
    pub(super) fn frontier(&self, meta: &mut Meta) -> Result<u64> {
        let header = self.header(meta)?;
        Ok(header
            .root
            .map_or(0, |_| if header.root_rows == 0 { self.shape.plan().first_block } else { header.frontier }))
    }

    /// Makes the root an indirect block that covers `offset`.
    fn grow_root(&self, meta: &mut Meta, offset: u64) -> Result<()> {
        let (header, needed) = (self.header(meta)?, self.shape.place(0, offset).row + 1);
        let (root, rows) = (header.root, header.root.map_or(0, |_| header.root_rows));
        if rows >= needed {
            return Ok(());
        }
        let (children, wanted) = match root {
            Some(root) if rows > 0 => {
                let old = Parent { address: root.address, offset: 0, rows };
                let children = self.children(meta, old)?.to_vec();
                self.free_indirect(meta, old)?;
                (children, 2 * rows)
            }
            _ if self.shape.plan().first_rows == 0 => (vec![root], u32::MAX),
            _ => (vec![root], self.shape.plan().first_rows.into()),
        };
        let rows = wanted.min(self.shape.max_rows()).max(needed);
        let root = self.put_indirect(meta, 0, rows, children)?;
        self.set_root(meta, Some(root), rows)
    }

    /// Allocates the direct block at `place`, with the indirect ones above it.
    pub(super) fn add_block(&self, meta: &mut Meta, place: Place) -> Result<Block> {
        if self.find_block(meta, place.offset)?.is_some() {
            return Err(self.damaged("a block that it counts as free is in use"));
        }
        if place.size > LARGEST_NEW {
            return Err(Error::limit(format!("the heap asks for a new block of {} bytes", place.size)));
        }
        let (frontier, image) = (self.frontier(meta)?, zeroed(place.size as usize)?);
        let header = self.header_mut(meta)?;
        header.allocated = header.allocated.wrapping_add(place.size);
        if header.root.is_none() && place.offset == 0 {
            self.set_root(meta, Some(Child::unfiltered(0, 0)), 0)?;
            return self.put_direct(meta, None, place, image);
        }
        header.frontier = frontier.max(place.end());
        self.grow_root(meta, place.offset)?;
        loop {
            let parent = self.parents(meta, place.offset)?.pop().ok_or_else(|| self.damaged("it has no root"))?;
            let next = self.shape.place(parent.offset, place.offset);
            if self.shape.is_direct(next.row) {
                return self.put_direct(meta, Some(parent), place, image);
            }
            let child = self.put_indirect(meta, next.offset, self.shape.rows_at(next), Vec::new())?;
            self.attach(meta, Some(parent), place.offset, Some(child))?;
        }
    }

    /// Frees an empty direct block, and the indirect ones that are no longer needed.
    pub(super) fn drop_block(&self, meta: &mut Meta, Block { place, child }: Block) -> Result<()> {
        let mut parents = self.parents(meta, place.offset)?;
        meta.free(Kind::LocalHeap, child.address, child.size)?;
        let header = self.header_mut(meta)?;
        header.allocated = header.allocated.saturating_sub(place.size);
        let root = parents.first().copied();
        loop {
            let Some(parent) = parents.pop() else {
                self.header_mut(meta)?.frontier = 0;
                return self.set_root(meta, None, 0);
            };
            self.attach(meta, Some(parent), place.offset, None)?;
            if self.children(meta, parent)?.iter().any(Option::is_some) {
                break;
            }
            self.free_indirect(meta, parent)?;
        }
        if let Some(root) = root
            && let [Some(first), rest @ ..] = self.children(meta, root)?
            && rest.iter().all(Option::is_none)
        {
            let first = *first;
            self.free_indirect(meta, root)?;
            self.header_mut(meta)?.frontier = 0;
            self.set_root(meta, Some(first), 0)?;
        }
        Ok(())
    }

    pub(super) fn walk_blocks(
        &self,
        meta: &mut Meta,
        verify: bool,
        visit: &mut dyn FnMut(Kind, Address, u64),
    ) -> Result<()> {
        let header = self.header(meta)?;
        let mut waiting = Vec::from_iter(header.root.map(|root| (root, self.shape.place(0, 0), header.root_rows)));
        while let Some((child, place, rows)) = waiting.pop() {
            if rows == 0 {
                meta.source().check("fractal heap direct block", child.address, child.size)?;
                if verify {
                    self.direct(meta, Block { place, child })?;
                }
                visit(Kind::LocalHeap, child.address, child.size);
            } else {
                let children = self.children(meta, Parent { address: child.address, offset: place.offset, rows })?;
                waiting.extend(children.iter().enumerate().rev().filter_map(|(entry, child)| {
                    let place = self.shape.entry(place.offset, entry);
                    let rows = if self.shape.is_direct(place.row) { 0 } else { self.shape.rows_at(place) };
                    child.map(|child| (child, place, rows))
                }));
                visit(Kind::Header, child.address, IndirectBlock::size(&self.shape, rows));
            }
            meta.trim()?;
        }
        Ok(())
    }
}
