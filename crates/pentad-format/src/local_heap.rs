//! Local heaps: one block of strings, with a list of its free parts threaded through it.

use crate::{Address, Decoder, Encoder, Result, Widths};

/// The name of the heap in errors.
pub const HEAP: &str = "local heap";

/// What ends the free list. The specification also allows the undefined address, but libhdf5 does not.
const NO_BLOCK: u64 = 1;

fn decode_link(input: &mut Decoder) -> Result<Option<u64>> {
    Ok(input.optional_uint(input.widths().length)?.filter(|&offset| offset != NO_BLOCK))
}

/// The fixed part of a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The block of strings, which moves when it must grow.
    pub data: Address,
    /// The block's size.
    pub size: u64,
    /// The offset of the first free part.
    pub first_free: Option<u64>,
}

impl Header {
    /// The encoded size, which is padded whatever the widths.
    pub fn size(widths: Widths) -> usize {
        (8 + 2 * widths.length + widths.address).next_multiple_of(8)
    }

    /// Decodes a header.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        input.signature(b"HEAP")?;
        input.version(0..=0)?;
        input.skip(3)?;
        let (size, first_free, data) = (input.length()?, decode_link(input)?, input.optional_address()?);
        input.require(data.is_some() || size == 0, "its data has no address")?;
        Ok(Self { data: data.unwrap_or(0), size, first_free })
    }

    /// Encodes the header.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(b"HEAP\0\0\0\0");
        out.length(self.size);
        out.length(self.first_free.unwrap_or(NO_BLOCK));
        out.address(self.data);
        out.align_from(0);
    }
}

/// The start of a free part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FreeBlock {
    /// The offset of the next one in the list.
    pub next: Option<u64>,
    /// The size of this one.
    pub size: u64,
}

impl FreeBlock {
    /// The smallest part that the list can hold.
    pub fn min_size(widths: Widths) -> u64 {
        (2 * widths.length as u64).next_multiple_of(8)
    }

    /// Decodes the start of a free part.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        Ok(Self { next: decode_link(input)?, size: input.length()? })
    }

    /// Encodes it.
    pub fn encode(self, out: &mut Encoder) {
        out.length(self.next.unwrap_or(NO_BLOCK));
        out.length(self.size);
    }
}
