//! The fixed array: a header and one run of elements.

use super::{BlockShape, Element, Run};
use crate::{Address, Decoder, Encoder, Result, Widths};

/// The header of a fixed array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedHeader {
    /// The type of the elements.
    pub element: Element,
    /// The logarithm of the number of elements in a page; below 64.
    pub page_bits: u8,
    /// How many elements the array has.
    pub len: u64,
    /// The data block, once an element is set.
    pub data: Option<Address>,
}

impl FixedHeader {
    /// The name of the header in errors.
    pub const STRUCTURE: &str = "fixed array header";

    /// The encoded size.
    pub fn size(widths: Widths) -> usize {
        12 + widths.length + widths.address
    }

    /// The shape of the data block and its pages.
    pub fn run(&self) -> Run {
        let whole = BlockShape::page("fixed array data block", self.element, self.len);
        let mut run = Run::new(BlockShape { signature: Some(b"FADB"), ..whole }, self.page_bits);
        run.head.bitmap_size = run.pages.div_ceil(8);
        run
    }

    /// Decodes a header.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        input.signature(b"FAHD")?;
        input.version(0..=0)?;
        let ([client, size, page_bits], len, data) = (input.array()?, input.length()?, input.optional_address()?);
        input.checksum()?;
        input.require(page_bits < 64, "its page size is impossible")?;
        Ok(Self { element: Element { client, size }, page_bits, len, data })
    }

    /// Encodes the header.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(b"FAHD\0");
        out.bytes(&[self.element.client, self.element.size, self.page_bits]);
        out.length(self.len);
        out.address(self.data);
        out.checksum();
    }
}
