//! Fixed and extensible arrays. Both map a slot to the block that holds it, and all else is common.

mod extensible;
mod fixed;

use std::sync::Arc;

use pentad_format::Address;
use pentad_format::array::{Block, BlockShape, Run};

pub(super) use self::extensible::ExtensibleArray;
pub(super) use self::fixed::FixedArray;
use super::{Allowance, Flow, Visit};
use crate::meta::{Meta, Node, Sink, Source};
use crate::{Error, Kind, Result};

/// The largest single block that is made, since all of it is kept in memory.
const MAX_BLOCK: u64 = 1 << 28;

impl Node for Block {
    type Context<'a> = &'a BlockAt;

    fn load(source: &mut Source, address: Address, at: &BlockAt) -> Result<Self> {
        let mut input = source.read(at.shape.structure, address, at.shape.size(source.widths))?;
        Ok(Self::decode(&mut input, &at.shape, at.owner)?)
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.encode(out))
    }

    fn footprint(&self) -> usize {
        Block::footprint(self)
    }
}

/// A block's address, with all that is needed to load it.
#[derive(Clone, Copy)]
pub(crate) struct BlockAt {
    address: Address,
    shape: BlockShape,
    owner: Address,
}

impl BlockAt {
    pub(super) fn get(&self, meta: &mut Meta) -> Result<Arc<Block>> {
        let block = meta.get(self.address, self)?;
        if !self.shape.describes(&block) {
            return Err(Error::damaged(self.shape.structure, self.address, "two pointers to it disagree"));
        }
        Ok(block)
    }

    pub(super) fn modify<'a>(&self, meta: &'a mut Meta) -> Result<&'a mut Block> {
        self.get(meta)?;
        meta.modify(self.address, self)
    }

    /// Makes this block, in space that is allocated, with `vacant` in every element.
    fn fill(&self, meta: &mut Meta, offset: u64, vacant: &[u8]) -> Result<()> {
        if self.shape.size(meta.widths) > MAX_BLOCK {
            return Err(Error::limit("the dataset's largest shape has too many chunks to index"));
        }
        meta.insert(self.address, Block::new(&self.shape, self.owner, offset, vacant, meta.widths));
        Ok(())
    }
}

/// Consecutive slots that one block holds, or that no block does.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: u64,
    pub end: u64,
    pub block: Option<BlockAt>,
}

impl Span {
    fn new(first: u64, len: u64, block: Option<BlockAt>) -> Self {
        Self { first, end: first.saturating_add(len), block }
    }

    #[inline]
    pub fn holds(&self, slot: u64) -> bool {
        (self.first..self.end).contains(&slot)
    }
}

/// A run of elements that exists.
struct RunAt {
    run: Run,
    head: BlockAt,
    first: u64,
    /// The block that says which pages are written, and the first page's number there.
    bitmap: (BlockAt, u64),
}

impl RunAt {
    fn page(&self, meta: &Meta, index: u64) -> BlockAt {
        let address = self.head.address.saturating_add(self.run.size_up_to(index, meta.widths));
        BlockAt { address, shape: self.run.page(index), ..self.head }
    }

    /// The span around `slot`. A page that is missing is made if `vacant` is given.
    fn span(&self, meta: &mut Meta, slot: u64, vacant: Option<&[u8]>) -> Result<Span> {
        if self.run.pages == 0 {
            return Ok(Span::new(self.first, self.run.elements, Some(self.head)));
        }
        let size = self.run.size(meta.widths);
        meta.source().check(self.head.shape.structure, self.head.address, size)?;
        let (index, (bitmap, first_bit)) = ((slot - self.first) >> self.run.page_bits, self.bitmap);
        let (page, mut exists) = (self.page(meta, index), bitmap.get(meta)?.has_page(first_bit + index));
        if let (false, Some(vacant)) = (exists, vacant) {
            page.fill(meta, 0, vacant)?;
            bitmap.modify(meta)?.add_page(first_bit + index);
            exists = true;
        }
        Ok(Span::new(self.first + (index << self.run.page_bits), page.shape.elements, exists.then_some(page)))
    }

    fn extents(&self, meta: &mut Meta, visit: Visit) -> Result<()> {
        self.head.get(meta)?;
        visit(Kind::LocalHeap, self.head.address, self.run.size(meta.widths));
        meta.trim()
    }
}

/// What the two arrays have in common.
pub(super) trait Array {
    /// The slot from which all are vacant.
    fn len(&self) -> u64;

    /// The span around `slot`. With `vacant`, any blocks that are missing are made, full of that element.
    fn span(&mut self, meta: &mut Meta, slot: u64, vacant: Option<&[u8]>) -> Result<Span>;

    /// Records that a slot just below `end` has been set.
    fn reach(&mut self, meta: &mut Meta, end: u64) -> Result<()>;

    /// Visits and verifies the header and the blocks. Pages count as part of their block, and are not read.
    fn extents(&self, meta: &mut Meta, visit: Visit) -> Result<()>;
}

impl dyn Array + '_ {
    /// Visits in order the blocks that hold slots from `slot` on, each with its span.
    pub fn for_each_block(
        &mut self,
        meta: &mut Meta,
        mut slot: u64,
        visit: &mut dyn FnMut(Span, &Block) -> Flow,
    ) -> Result<()> {
        let mut allowance = Allowance::new(meta);
        while slot < self.len() {
            let span = self.span(meta, slot, None)?;
            if let Some(at) = span.block {
                let block = at.get(meta)?;
                allowance.spend(at.shape.structure, at.address, at.shape.size(meta.widths))?;
                if visit(span, &block)?.is_break() {
                    break;
                }
                meta.trim()?;
            }
            slot = span.end;
        }
        Ok(())
    }

    /// The addresses of the blocks and pages that hold elements. Freeing a block does not forget its pages.
    pub fn element_blocks(&mut self, meta: &mut Meta) -> Result<Vec<Address>> {
        let mut addresses = Vec::new();
        self.for_each_block(meta, 0, &mut |span, _| {
            addresses.extend(span.block.map(|at| at.address));
            super::GO_ON
        })?;
        Ok(addresses)
    }
}
