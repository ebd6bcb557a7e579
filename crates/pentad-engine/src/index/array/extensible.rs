//! The extensible array: blocks are made as their slots are first set, and stay until the array goes.

use pentad_format::array::{BlockShape, Element, ExtensibleHeader, ExtensibleParameters, Row, Statistics};
use pentad_format::{Address, Widths};

use super::{Array, BlockAt, RunAt, Span};
use crate::index::{Allowance, Visit};
use crate::meta::{Meta, Node, Sink, Source};
use crate::{Error, Kind, Result};

impl Node for ExtensibleHeader {
    type Context<'a> = ();

    fn load(source: &mut Source, address: Address, (): ()) -> Result<Self> {
        Ok(Self::decode(&mut source.read(Self::STRUCTURE, address, Self::size(source.widths) as u64)?)?)
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.encode(out))
    }

    fn footprint(&self) -> usize {
        0
    }
}

/// An array that is open for the length of one call.
pub(in crate::index) struct ExtensibleArray {
    address: Address,
    header: ExtensibleHeader,
}

fn add(total: &mut u64, amount: u64) {
    *total = total.saturating_add(amount);
}

fn count_secondary(statistics: &mut Statistics, shape: &BlockShape, widths: Widths) {
    add(&mut statistics.secondary_blocks, 1);
    add(&mut statistics.secondary_size, shape.size(widths));
}

fn count_data(statistics: &mut Statistics, row: &Row, widths: Widths) {
    add(&mut statistics.data_blocks, 1);
    add(&mut statistics.data_size, row.run.size(widths));
    add(&mut statistics.elements, row.run.elements);
}

impl ExtensibleArray {
    pub fn create(meta: &mut Meta, element: Element, parameters: ExtensibleParameters) -> Result<Address> {
        let address = meta.allocate(Kind::Header, ExtensibleHeader::size(meta.widths) as u64)?;
        let statistics = Statistics::default();
        meta.insert(address, ExtensibleHeader { element, parameters, statistics, len: 0, index: None });
        Ok(address)
    }

    pub fn open(meta: &mut Meta, address: Address, element: Element) -> Result<Self> {
        let header = *meta.peek::<ExtensibleHeader>(address, ())?;
        if header.element != element {
            return Err(Error::damaged(ExtensibleHeader::STRUCTURE, address, "its elements do not suit its dataset"));
        }
        Ok(Self { address, header })
    }

    fn at(&self, address: Address, shape: BlockShape) -> BlockAt {
        BlockAt { address, shape, owner: self.address }
    }

    fn save(&self, meta: &mut Meta) -> Result<()> {
        meta.modify(self.address, ()).map(|header| *header = self.header)
    }

    /// Data block `block` of `row`, whose pointer is in `parent`.
    fn run(&self, row: &Row, parent: BlockAt, block: u64, address: Address) -> RunAt {
        let (head, first) = (self.at(address, row.run.head), row.first + block * row.run.elements);
        RunAt { run: row.run, head, first, bitmap: (parent, block * row.run.pages) }
    }

    /// Blocks state their place as if the index block had no elements.
    fn offset(&self, slot: u64) -> u64 {
        slot - u64::from(self.header.parameters.index_elements)
    }

    fn index_block(&mut self, meta: &mut Meta, vacant: Option<&[u8]>) -> Result<Option<BlockAt>> {
        let shape = self.header.index_block();
        if let (None, Some(vacant)) = (self.header.index, vacant) {
            let address = meta.allocate(Kind::Header, shape.size(meta.widths))?;
            self.at(address, shape).fill(meta, 0, vacant)?;
            self.header.index = Some(address);
            add(&mut self.header.statistics.elements, shape.elements);
            self.save(meta)?;
        }
        Ok(self.header.index.map(|address| self.at(address, shape)))
    }

    /// The block that points at the data blocks of `row`, and which of its pointers is the first of them.
    fn parent(
        &mut self,
        meta: &mut Meta,
        index: BlockAt,
        row: &Row,
        vacant: Option<&[u8]>,
    ) -> Result<Option<(BlockAt, usize)>> {
        let Some(shape) = row.secondary else { return Ok(Some((index, row.pointer))) };
        let mut pointer = index.get(meta)?.pointers[row.pointer];
        if let (None, Some(vacant)) = (pointer, vacant) {
            let address = *pointer.insert(meta.allocate(Kind::BTree, shape.size(meta.widths))?);
            self.at(address, shape).fill(meta, self.offset(row.first), vacant)?;
            index.modify(meta)?.pointers[row.pointer] = pointer;
            count_secondary(&mut self.header.statistics, &shape, meta.widths);
            self.save(meta)?;
        }
        Ok(pointer.map(|address| (self.at(address, shape), 0)))
    }
}

impl Array for ExtensibleArray {
    fn len(&self) -> u64 {
        self.header.len
    }

    fn span(&mut self, meta: &mut Meta, slot: u64, vacant: Option<&[u8]>) -> Result<Span> {
        let Some(index) = self.index_block(meta, vacant)? else { return Ok(Span::new(0, u64::MAX, None)) };
        if slot < index.shape.elements {
            return Ok(Span::new(0, index.shape.elements, Some(index)));
        }
        let Some(row) = self.header.row_of(slot) else { return Ok(Span::new(slot, u64::MAX, None)) };
        let Some((parent, first_pointer)) = self.parent(meta, index, &row, vacant)? else {
            return Ok(Span::new(row.first, row.blocks * row.run.elements, None));
        };
        let block = (slot - row.first) / row.run.elements;
        let (first, pointer) = (row.first + block * row.run.elements, first_pointer + block as usize);
        let existing = parent.get(meta)?.pointers[pointer];
        let address = match (existing, vacant) {
            (Some(address), _) => address,
            (None, None) => return Ok(Span::new(first, row.run.elements, None)),
            (None, Some(vacant)) => {
                let address = meta.allocate(Kind::LocalHeap, row.run.size(meta.widths))?;
                self.at(address, row.run.head).fill(meta, self.offset(first), vacant)?;
                parent.modify(meta)?.pointers[pointer] = Some(address);
                count_data(&mut self.header.statistics, &row, meta.widths);
                self.save(meta)?;
                address
            }
        };
        self.run(&row, parent, block, address).span(meta, slot, vacant)
    }

    fn reach(&mut self, meta: &mut Meta, end: u64) -> Result<()> {
        if end <= self.header.len {
            return Ok(());
        }
        self.header.len = end;
        self.save(meta)
    }

    fn extents(&self, meta: &mut Meta, visit: Visit) -> Result<()> {
        let (widths, mut allowance) = (meta.widths, Allowance::new(meta));
        visit(Kind::Header, self.address, ExtensibleHeader::size(widths) as u64);
        let Some(index) = self.header.index.map(|address| self.at(address, self.header.index_block())) else {
            return Ok(());
        };
        let top = index.get(meta)?;
        visit(Kind::Header, index.address, index.shape.size(widths));
        let mut found = Statistics { elements: index.shape.elements, ..Statistics::default() };
        for row in self.header.rows() {
            let (parent, first_pointer) = match (row.secondary, top.pointers[row.pointer]) {
                (None, _) => (index, row.pointer),
                (Some(_), None) => continue,
                (Some(shape), Some(address)) => {
                    visit(Kind::BTree, address, shape.size(widths));
                    count_secondary(&mut found, &shape, widths);
                    (self.at(address, shape), 0)
                }
            };
            for (block, &pointer) in (0..row.blocks).zip(&parent.get(meta)?.pointers[first_pointer..]) {
                let Some(address) = pointer else { continue };
                allowance.spend(row.run.head.structure, address, row.run.size(widths))?;
                self.run(&row, parent, block, address).extents(meta, visit)?;
                count_data(&mut found, &row, widths);
            }
        }
        // Narrow lengths cannot hold every total.
        if found != self.header.statistics && widths.length >= 8 {
            return Err(Error::damaged(ExtensibleHeader::STRUCTURE, self.address, "its totals are wrong"));
        }
        Ok(())
    }
}
