//! The metadata cache image: blocks of metadata that libhdf5 saved together, in place of writing them where they
//! belong. The specification leaves it out; this follows libhdf5's `H5Cimage.c`.

use std::ops::Range;

use crate::{Address, Decoder, Result, Widths};

const DIRTY: u8 = 1;

/// The blocks of a cache image that are newer than the bytes at their own addresses.
#[derive(Clone, Debug)]
pub struct CacheImage {
    bytes: Vec<u8>,
    /// In order of address, with no overlap.
    blocks: Vec<(Address, Range<usize>)>,
}

impl CacheImage {
    /// Decodes the superblock extension's message: the image's address and size, if it was written.
    pub fn decode_message(input: &mut Decoder) -> Result<Option<(Address, u64)>> {
        input.version(0..=0)?;
        Ok(input.optional_address()?.zip(Some(input.length()?)))
    }

    /// Decodes an image.
    pub fn decode(bytes: Vec<u8>, widths: Widths) -> Result<Self> {
        let mut input = Decoder::new("metadata cache image", &bytes, widths);
        input.signature(b"MDCI")?;
        input.version(0..=0)?;
        input.skip(1 + widths.length)?;
        let mut blocks = Vec::new();
        for _ in 0..input.u32()? {
            // Beside the flags stands what only libhdf5's cache needs: type, ring, age, children and rank.
            let [_, flags, ..] = input.array::<8>()?;
            let parents = usize::from(input.u16()?);
            input.skip(4)?;
            let (address, size) = (input.address()?, input.length()?);
            input.require(address.checked_add(size).is_some(), "a block lies past any file's end")?;
            input.skip(parents * widths.address)?;
            let start = input.position();
            input.skip(usize::try_from(size).unwrap_or(usize::MAX))?;
            if flags & DIRTY != 0 {
                blocks.push((address, start..input.position()));
            }
        }
        input.checksum()?;
        blocks.sort_unstable_by_key(|(address, _)| *address);
        let are_apart = blocks.windows(2).all(|pair| pair[0].0 + pair[0].1.len() as u64 <= pair[1].0);
        input.require(are_apart, "its blocks overlap")?;
        Ok(Self { bytes, blocks })
    }

    /// The address and bytes of each block.
    pub fn blocks(&self) -> impl Iterator<Item = (Address, &[u8])> {
        self.blocks.iter().map(|(address, range)| (*address, &self.bytes[range.clone()]))
    }

    /// Corrects `bytes`, which were read at `address`.
    pub fn patch(&self, address: Address, bytes: &mut [u8]) {
        let end = address.saturating_add(bytes.len() as u64);
        let first = self.blocks.partition_point(|(start, range)| start + range.len() as u64 <= address);
        for (start, range) in self.blocks[first..].iter().take_while(|(start, _)| *start < end) {
            let block = &self.bytes[range.clone()][address.saturating_sub(*start) as usize..];
            let target = &mut bytes[start.saturating_sub(address) as usize..];
            let len = block.len().min(target.len());
            target[..len].copy_from_slice(&block[..len]);
        }
    }
}
