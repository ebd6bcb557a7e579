//! The blocks of a fractal heap. A direct one holds objects, an indirect one further blocks.

use super::Shape;
use crate::{Address, Cause, Decoder, Encoder, Error, Result, checksum, checksum_holds};

const DIRECT: &str = "fractal heap direct block";

/// A pointer to a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Child {
    /// Where it is.
    pub address: Address,
    /// The size of a direct block in the file, after any filters.
    pub size: u64,
    /// The filters that it skipped.
    pub mask: u32,
}

impl Child {
    /// A block that is stored as it is.
    pub fn unfiltered(address: Address, size: u64) -> Self {
        Self { address, size, mask: u32::MAX }
    }
}

/// An indirect block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndirectBlock {
    /// The first offset that it covers.
    pub offset: u64,
    /// Its entries, row by row.
    pub children: Vec<Option<Child>>,
}

impl IndirectBlock {
    /// The encoded size of one with `rows` rows.
    pub fn size(shape: &Shape, rows: u32) -> u64 {
        let widths = shape.widths();
        let filtered_rows = (0..rows).filter(|&row| shape.is_filtered() && shape.is_direct(row)).count();
        let column = rows as usize * widths.address + filtered_rows * (widths.length + 4);
        (9 + widths.address + shape.offset_width() + column * usize::from(shape.plan().width)) as u64
    }

    /// Decodes the block at `offset` of the heap whose header is at `heap`.
    pub fn decode(input: &mut Decoder, shape: &Shape, heap: Address, offset: u64, rows: u32) -> Result<Self> {
        decode_prefix(input, b"FHIB", shape, heap, offset)?;
        let children = (0..rows as usize * usize::from(shape.plan().width)).map(|entry| {
            let (place, address) = (shape.entry(0, entry), input.optional_address()?);
            let is_filtered = shape.is_filtered() && shape.is_direct(place.row);
            let (size, mask) = if is_filtered { (input.length()?, input.u32()?) } else { (place.size, 0) };
            Ok(address.map(|address| Child { address, size, mask }))
        });
        let children = children.collect::<Result<_>>()?;
        input.checksum()?;
        Ok(Self { offset, children })
    }

    /// Encodes the block.
    pub fn encode(&self, shape: &Shape, heap: Address, out: &mut Encoder) {
        encode_prefix(b"FHIB", shape, heap, self.offset, out);
        for (entry, child) in self.children.iter().enumerate() {
            out.address(child.map(|child| child.address));
            if shape.is_filtered() && shape.is_direct(shape.entry(0, entry).row) {
                out.length(child.map_or(0, |child| child.size));
                out.u32(child.map_or(0, |child| child.mask));
            }
        }
        out.checksum();
    }
}

/// Verifies the unfiltered image of the direct block at `offset`. Its checksum field is left zero.
pub fn open_direct(image: &mut [u8], shape: &Shape, heap: Address, offset: u64) -> Result<()> {
    let mut input = Decoder::new(DIRECT, image, shape.widths());
    decode_prefix(&mut input, b"FHDB", shape, heap, offset)?;
    if shape.plan().checksummed {
        let (at, stored) = (input.position(), input.u32()?);
        image[at..at + 4].fill(0);
        let computed = checksum(image);
        if !checksum_holds(stored, computed) {
            return Err(Error::new(DIRECT, Cause::Checksum { stored, computed }));
        }
    }
    Ok(())
}

/// Encodes the direct block at `offset`, whose objects lie in `image` after the room for its prefix.
pub fn seal_direct(image: &[u8], shape: &Shape, heap: Address, offset: u64, out: &mut Encoder) {
    encode_prefix(b"FHDB", shape, heap, offset, out);
    let (at, prefix) = (out.position(), shape.direct_prefix() as usize);
    out.pad_to(prefix);
    out.bytes(&image[prefix..]);
    if shape.plan().checksummed {
        let sum = checksum(out.written());
        out.written()[at..prefix].copy_from_slice(&sum.to_le_bytes());
    }
}

fn decode_prefix(input: &mut Decoder, signature: &[u8; 4], shape: &Shape, heap: Address, offset: u64) -> Result<()> {
    input.signature(signature)?;
    input.version(0..=0)?;
    let found = (input.address()?, input.uint(shape.offset_width())?);
    input.require(found == (heap, offset), "it belongs to another heap, or to another place in this one")
}

fn encode_prefix(signature: &[u8; 4], shape: &Shape, heap: Address, offset: u64, out: &mut Encoder) {
    out.bytes(signature);
    out.u8(0);
    out.address(heap);
    out.uint(offset, shape.offset_width());
}
