//! LZ4 blocks.

pub use lz4::block::CompressionMode as Mode;

use super::DAMAGED;
use crate::Failure;

pub fn bound(size: usize) -> usize {
    size + size / 255 + 16
}

pub fn compress(input: &[u8], mode: Mode, output: &mut [u8]) -> Result<usize, Failure> {
    let room = output.len().min(i32::MAX as usize);
    Ok(lz4::block::compress_to_buffer(input, Some(mode), false, &mut output[..room])?)
}

pub fn decompress(input: &[u8], output: &mut [u8]) -> Result<usize, Failure> {
    i32::try_from(input.len())?;
    lz4::block::decompress_to_buffer(input, Some(output.len().try_into()?), output).map_err(|_| DAMAGED.into())
}
