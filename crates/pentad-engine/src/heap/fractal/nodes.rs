//! The parts of a fractal heap as the metadata cache keeps them.

use std::ops::Range;

use pentad_filters::{Codec, Scratch};
use pentad_format::fractal_heap::{Child, Header, IndirectBlock, Shape, open_direct, seal_direct};
use pentad_format::pipeline::Pipeline;
use pentad_format::{Address, Decoder, Encoder};

use super::FractalHeap;
use crate::meta::{Node, Sink, Source, zeroed};
use crate::{Error, Result};

#[derive(Clone)]
pub(super) struct Head {
    pub header: Header,
    pub codec: Option<Codec>,
}

impl Head {
    pub fn new(header: Header) -> Result<Self> {
        let mut input = Decoder::new("filter pipeline of a fractal heap", &header.pipeline, header.shape.widths());
        let pipeline = header.shape.is_filtered().then(|| Pipeline::decode(&mut input)).transpose()?;
        Ok(Self { codec: pipeline.as_ref().map(Codec::new), header })
    }
}

impl Node for Head {
    type Context<'a> = ();

    fn load(source: &mut Source, address: Address, (): ()) -> Result<Self> {
        const NAME: &str = "fractal heap header";
        let size = Header::decode_size(&mut source.read(NAME, address, Header::PREFIX)?)?;
        Self::new(Header::decode(&mut source.read(NAME, address, size)?)?)
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.header.encode(out))
    }

    fn footprint(&self) -> usize {
        self.header.pipeline.len()
    }
}

#[derive(Clone)]
pub(super) struct Indirect {
    pub heap: FractalHeap,
    pub block: IndirectBlock,
}

impl Node for Indirect {
    /// The heap, and the block's offset and rows.
    type Context<'a> = (&'a FractalHeap, u64, u32);

    fn load(source: &mut Source, address: Address, (heap, offset, rows): Self::Context<'_>) -> Result<Self> {
        let mut input = source.read("fractal heap indirect block", address, IndirectBlock::size(&heap.shape, rows))?;
        Ok(Self { heap: *heap, block: IndirectBlock::decode(&mut input, &heap.shape, heap.address, offset, rows)? })
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.block.encode(&self.heap.shape, self.heap.address, out))
    }

    fn footprint(&self) -> usize {
        size_of_val(&*self.block.children)
    }
}

/// What it takes to read a direct block or a huge object.
#[derive(Clone)]
pub(super) struct Stored {
    pub child: Child,
    /// The size before any filters.
    pub len: u64,
    pub codec: Option<Codec>,
}

impl Stored {
    fn read(&self, source: &mut Source, structure: &'static str) -> Result<Vec<u8>> {
        let stored = source.read_vec(structure, self.child.address, self.child.size)?;
        let Some(codec) = &self.codec else { return Ok(stored) };
        let mut plain = zeroed(self.len.try_into().map_err(|_| Error::limit("a heap object exceeds memory"))?)?;
        codec.decode(&stored, self.child.mask, &mut plain, &mut Scratch::default())?;
        Ok(plain)
    }
}

/// A direct block. While it is changed, it is stored unfiltered.
#[derive(Clone)]
pub(super) struct Direct {
    heap: FractalHeap,
    offset: u64,
    pub image: Vec<u8>,
    /// The objects' bytes outside this range are in the store already.
    changed: Range<usize>,
}

impl Direct {
    pub fn new(heap: &FractalHeap, offset: u64, image: Vec<u8>) -> Self {
        Self { heap: *heap, offset, changed: 0..image.len(), image }
    }

    #[inline]
    pub fn change(&mut self, range: Range<usize>) -> Option<&mut [u8]> {
        let start = if self.changed.is_empty() { range.start } else { self.changed.start.min(range.start) };
        self.changed = start..self.changed.end.max(range.end).min(self.image.len());
        self.image.get_mut(range)
    }

    pub fn encode(&self, out: &mut Encoder) {
        seal_direct(&self.image, self.shape(), self.heap.address, self.offset, out);
    }

    fn shape(&self) -> &Shape {
        &self.heap.shape
    }
}

impl Node for Direct {
    /// The heap, and the block's offset and place in the file.
    type Context<'a> = (&'a FractalHeap, u64, Stored);

    fn load(source: &mut Source, _: Address, (heap, offset, stored): Self::Context<'_>) -> Result<Self> {
        let mut image = stored.read(source, "fractal heap direct block")?;
        open_direct(&mut image, &heap.shape, heap.address, offset)?;
        Ok(Self { heap: *heap, offset, image, changed: 0..0 })
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        let (prefix, mut image) = (self.shape().direct_prefix() as usize, Vec::with_capacity(self.image.len()));
        self.encode(&mut Encoder::new(&mut image, sink.widths));
        if self.changed.start <= prefix {
            return sink.put_bytes(address, &image[..self.changed.end.max(prefix)]);
        }
        sink.put_bytes(address, &image[..prefix])?;
        sink.put_bytes(address + self.changed.start as u64, &image[self.changed.clone()])
    }

    fn footprint(&self) -> usize {
        self.image.len()
    }
}

/// A huge object that has been read. They are written directly, so this node never changes.
#[derive(Clone)]
pub(super) struct HugeObject(pub Vec<u8>);

impl Node for HugeObject {
    type Context<'a> = Stored;

    fn load(source: &mut Source, _: Address, stored: Stored) -> Result<Self> {
        stored.read(source, "huge heap object").map(Self)
    }

    fn store(&self, _: &mut Sink, _: Address) -> Result<()> {
        Ok(())
    }

    fn footprint(&self) -> usize {
        self.0.len()
    }
}
