//! Fixed and extensible arrays. Every block of either is a prefix and some of: a bitmap, elements, pointers.

mod extensible;
mod fixed;

use smallvec::SmallVec;

pub use self::extensible::{ExtensibleHeader, ExtensibleParameters, Row, Statistics};
pub use self::fixed::FixedHeader;
use crate::{Address, Decoder, Encoder, Result, Widths};

const CHECKSUM: u64 = 4;

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// 0 for unfiltered chunks, 1 for filtered ones.
    pub client: u8,
    /// The bytes in one.
    pub size: u8,
}

/// What a block must hold, which its array's header decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockShape {
    /// The name of the block in errors.
    pub structure: &'static str,
    /// The type of the elements.
    pub element: Element,
    /// How many elements it has.
    pub elements: u64,
    /// Pages have no prefix, and so no signature.
    signature: Option<&'static [u8; 4]>,
    offset_width: u8,
    bitmap_size: u64,
    pointers: u64,
}

impl BlockShape {
    fn page(structure: &'static str, element: Element, elements: u64) -> Self {
        Self { structure, element, elements, signature: None, offset_width: 0, bitmap_size: 0, pointers: 0 }
    }

    /// The encoded size, saturating.
    pub fn size(&self, widths: Widths) -> u64 {
        let prefix = self.signature.map_or(0, |_| 6 + widths.address as u64 + u64::from(self.offset_width));
        let elements = self.elements.saturating_mul(self.element.size.into());
        let pointers = self.pointers.saturating_mul(widths.address as u64);
        [self.bitmap_size, elements, pointers].into_iter().fold(prefix + CHECKSUM, u64::saturating_add)
    }

    /// Whether `block` has this shape.
    pub fn describes(&self, block: &Block) -> bool {
        block.bitmap.len() as u64 == self.bitmap_size
            && block.elements.len() as u64 == self.elements.saturating_mul(self.element.size.into())
            && block.pointers.len() as u64 == self.pointers
    }
}

/// A run of elements: one block if it is short, else a block without elements and then pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The block at its start.
    pub head: BlockShape,
    /// How many elements it has.
    pub elements: u64,
    /// How many pages follow the head.
    pub pages: u64,
    /// The logarithm of the number of elements in a full page.
    pub page_bits: u8,
}

impl Run {
    fn new(whole: BlockShape, page_bits: u8) -> Self {
        let elements = whole.elements;
        let pages = if elements > 1 << page_bits { elements.div_ceil(1 << page_bits) } else { 0 };
        Self { head: if pages == 0 { whole } else { BlockShape { elements: 0, ..whole } }, elements, pages, page_bits }
    }

    /// The bytes in the head and the first `pages` pages, saturating.
    pub fn size_up_to(&self, pages: u64, widths: Widths) -> u64 {
        let elements = pages.saturating_mul(1 << self.page_bits).min(self.elements);
        let parts = [elements.saturating_mul(self.head.element.size.into()), pages.saturating_mul(CHECKSUM)];
        parts.into_iter().fold(self.head.size(widths), u64::saturating_add)
    }

    /// The bytes in the head and all pages, saturating.
    pub fn size(&self, widths: Widths) -> u64 {
        self.size_up_to(self.pages, widths)
    }

    /// The shape of page `index`. The last may be short.
    pub fn page(&self, index: u64) -> BlockShape {
        let elements = (self.elements - (index << self.page_bits)).min(1 << self.page_bits);
        BlockShape::page("chunk array page", self.head.element, elements)
    }
}

/// An index block, a secondary block, a data block or a page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    prefix: SmallVec<[u8; 24]>,
    bitmap: Vec<u8>,
    /// The elements, as stored.
    pub elements: Vec<u8>,
    /// The blocks below this one.
    pub pointers: Vec<Option<Address>>,
}

impl Block {
    /// A block of `vacant` elements that starts at element `offset` of the array whose header is `owner`.
    pub fn new(shape: &BlockShape, owner: Address, offset: u64, vacant: &[u8], widths: Widths) -> Self {
        let mut prefix = Vec::new();
        if let Some(signature) = shape.signature {
            let mut out = Encoder::new(&mut prefix, widths);
            out.bytes(signature);
            out.bytes(&[0, shape.element.client]);
            out.address(owner);
            out.uint(offset, shape.offset_width.into());
        }
        Self {
            prefix: prefix.into(),
            bitmap: vec![0; shape.bitmap_size as usize],
            elements: vacant.repeat(shape.elements as usize),
            pointers: vec![None; shape.pointers as usize],
        }
    }

    /// Whether page number `index` of those below this block has been written.
    pub fn has_page(&self, index: u64) -> bool {
        self.bitmap[(index / 8) as usize] & 0x80 >> (index % 8) != 0
    }

    /// Records that it has.
    pub fn add_page(&mut self, index: u64) {
        self.bitmap[(index / 8) as usize] |= 0x80 >> (index % 8);
    }

    /// About how many bytes it keeps in memory.
    pub fn footprint(&self) -> usize {
        self.bitmap.len() + self.elements.len() + size_of_val(&self.pointers[..])
    }

    /// Decodes a block of the array whose header is `owner`, from exactly its bytes.
    pub fn decode(input: &mut Decoder, shape: &BlockShape, owner: Address) -> Result<Self> {
        let all = input.rest();
        let mut is_ours = true;
        if let Some(signature) = shape.signature {
            input.signature(signature)?;
            input.version(0..=0)?;
            is_ours = (input.u8()?, input.optional_address()?) == (shape.element.client, Some(owner));
            // libhdf5 miscounts the offset of the first few data blocks, and never reads one.
            input.skip(shape.offset_width.into())?;
        }
        let prefix = all[..input.position()].into();
        let bitmap = input.bytes(shape.bitmap_size as usize)?.to_vec();
        let elements = input.bytes(shape.elements as usize * usize::from(shape.element.size))?.to_vec();
        let pointers = (0..shape.pointers).map(|_| input.optional_address()).collect::<Result<_>>()?;
        input.checksum()?;
        input.require(is_ours, "it belongs to another array")?;
        Ok(Self { prefix, bitmap, elements, pointers })
    }

    /// Encodes the block.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(&self.prefix);
        out.bytes(&self.bitmap);
        out.bytes(&self.elements);
        self.pointers.iter().for_each(|&pointer| out.address(pointer));
        out.checksum();
    }
}
