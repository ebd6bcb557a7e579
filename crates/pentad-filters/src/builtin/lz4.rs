//! The LZ4 filter. Its one parameter, which may be left out or zero, is the size of a block.
//!
//! A frame has the total size in eight bytes and the block size in four, then each block after its own size in
//! four, all big-endian. A block that does not shrink stands as it is.

use super::{DAMAGED, claim, require_size, take, take_sized};
use crate::coders::lz4::{self, Mode};
use crate::{Buffer, Failure, Filter, Output, Step, id};

const LARGEST_BLOCK: usize = 1 << 30;

pub struct Lz4;

impl Filter for Lz4 {
    fn id(&self) -> u16 {
        id::LZ4
    }

    fn name(&self) -> &str {
        "lz4"
    }

    fn bound(&self, _: &[u32], size: usize) -> usize {
        size.saturating_mul(5).saturating_add(12)
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let asked = step.parameters.first().filter(|&&size| size != 0).map_or(LARGEST_BLOCK, |&size| size as usize);
        let block_size = asked.min(LARGEST_BLOCK).min(input.len()).max(1);
        let output = output.room(12 + 4 * input.len().div_ceil(block_size) + lz4::bound(input.len()))?;
        output[..8].copy_from_slice(&(input.len() as u64).to_be_bytes());
        output[8..12].copy_from_slice(&(block_size as u32).to_be_bytes());
        let mut end = 12;
        for block in input.chunks(block_size) {
            let (prefix, body) = output[end..].split_at_mut(4);
            let size = lz4::compress(block, Mode::DEFAULT, body)?.min(block.len());
            if size == block.len() {
                body[..size].copy_from_slice(block);
            }
            prefix.copy_from_slice(&(size as u32).to_be_bytes());
            end += 4 + size;
        }
        Ok(Output::Written(end))
    }

    fn decode(&self, _: &Step, mut input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        let output = claim(output, u64::from_be_bytes(take(&mut input)?))?;
        let block_size = u32::from_be_bytes(take(&mut input)?) as usize;
        if block_size == 0 {
            return Err(DAMAGED.into());
        }
        for block in output.chunks_mut(block_size) {
            match take_sized(&mut input, u32::from_be_bytes)? {
                stored if stored.len() == block.len() => block.copy_from_slice(stored),
                stream => require_size(lz4::decompress(stream, block)?, block.len())?,
            }
        }
        Ok(Output::Written(output.len()))
    }
}
