//! The fixed array: one run of slots, paged if it is long.

use pentad_format::array::{Element, FixedHeader};
use pentad_format::{Address, bytes_for};

use super::{Array, BlockAt, RunAt, Span};
use crate::index::Visit;
use crate::meta::{Meta, Node, Sink, Source};
use crate::{Error, Kind, Result};

impl Node for FixedHeader {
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
pub(in crate::index) struct FixedArray {
    address: Address,
    header: FixedHeader,
}

impl FixedArray {
    pub fn create(meta: &mut Meta, element: Element, page_bits: u8, len: u64) -> Result<Address> {
        if page_bits >= 64 || bytes_for(len) > meta.widths.length {
            return Err(Error::limit("the dataset's largest shape has too many chunks to index"));
        }
        let address = meta.allocate(Kind::Header, FixedHeader::size(meta.widths) as u64)?;
        meta.insert(address, FixedHeader { element, page_bits, len, data: None });
        Ok(address)
    }

    pub fn open(meta: &mut Meta, address: Address, element: Element) -> Result<Self> {
        let header = *meta.peek::<FixedHeader>(address, ())?;
        if header.element != element {
            return Err(Error::damaged(FixedHeader::STRUCTURE, address, "its elements do not suit its dataset"));
        }
        Ok(Self { address, header })
    }

    fn run(&self) -> Option<RunAt> {
        let run = self.header.run();
        let head = BlockAt { address: self.header.data?, shape: run.head, owner: self.address };
        Some(RunAt { run, head, first: 0, bitmap: (head, 0) })
    }
}

impl Array for FixedArray {
    fn len(&self) -> u64 {
        self.header.len
    }

    fn span(&mut self, meta: &mut Meta, slot: u64, vacant: Option<&[u8]>) -> Result<Span> {
        if slot >= self.header.len {
            return Ok(Span::new(self.header.len, u64::MAX, None));
        }
        if let (None, Some(vacant)) = (self.header.data, vacant) {
            let run = self.header.run();
            let address = meta.allocate(Kind::LocalHeap, run.size(meta.widths))?;
            BlockAt { address, shape: run.head, owner: self.address }.fill(meta, 0, vacant)?;
            self.header.data = Some(address);
            meta.insert(self.address, self.header);
        }
        self.run().map_or(Ok(Span::new(0, u64::MAX, None)), |run| run.span(meta, slot, vacant))
    }

    fn reach(&mut self, _: &mut Meta, _: u64) -> Result<()> {
        Ok(())
    }

    fn extents(&self, meta: &mut Meta, visit: Visit) -> Result<()> {
        visit(Kind::Header, self.address, FixedHeader::size(meta.widths) as u64);
        self.run().map_or(Ok(()), |run| run.extents(meta, visit))
    }
}
