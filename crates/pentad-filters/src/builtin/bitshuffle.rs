//! The bitshuffle filter, which shuffles block by block and may compress each.
//!
//! Its parameters are two version numbers and the element size, then the user's: the elements in a block, the
//! compressor and its level. A compressed frame is laid out like the LZ4 filter's. Elements past the last multiple
//! of eight follow as they are.

use super::{BAD_PARAMETERS, DAMAGED, claim, require_size, take, take_sized, with_spares};
use crate::coders::{lz4, zstd};
use crate::kernels::bitshuffle::{bitshuffle, bitunshuffle};
use crate::spec::BitshuffleCodec;
use crate::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step, id};

pub struct Bitshuffle;

struct Settings {
    element_size: usize,
    /// In bytes.
    block_size: usize,
    codec: BitshuffleCodec,
}

impl Settings {
    fn new(parameters: &[u32]) -> Result<Self, Failure> {
        let parameter = |index: usize| parameters.get(index).copied().unwrap_or(0);
        let element_size = Some(parameter(2) as usize).filter(|&size| size > 0).ok_or(BAD_PARAMETERS)?;
        let block = match parameter(3) as usize {
            0 => (8192 / element_size / 8 * 8).max(128),
            block if block % 8 == 0 => block,
            _ => return Err("its block size must be a multiple of 8".into()),
        };
        let codec = match parameter(4) {
            0 => BitshuffleCodec::None,
            2 => BitshuffleCodec::Lz4,
            3 => BitshuffleCodec::Zstd(parameter(5) as i32),
            _ => return Err("its compressor must be 0 (none), 2 (LZ4) or 3 (Zstandard)".into()),
        };
        Ok(Self { element_size, block_size: block.saturating_mul(element_size), codec })
    }

    /// How many of `size` bytes are shuffled.
    fn shuffled(&self, size: usize) -> Result<usize, Failure> {
        if !size.is_multiple_of(self.element_size) {
            return Err("it is not a whole number of elements".into());
        }
        Ok(size - size % (8 * self.element_size))
    }
}

impl Filter for Bitshuffle {
    fn id(&self) -> u16 {
        id::BITSHUFFLE
    }

    fn name(&self) -> &str {
        "bitshuffle"
    }

    fn set_local(&self, parameters: &mut Parameters, chunk: &ChunkShape) -> Result<(), Failure> {
        // Parameters that were copied from another dataset have the three leading ones already.
        if !matches!(parameters[..], [] | [_] | [_, _] | [_, 0 | 2 | 3, _]) {
            parameters.drain(..3);
        }
        parameters.insert_from_slice(0, &[0, 4, chunk.datatype.size.try_into()?]);
        Settings::new(parameters).map(drop)
    }

    fn bound(&self, _: &[u32], size: usize) -> usize {
        size.saturating_mul(4).saturating_add(64)
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let settings = Settings::new(step.parameters)?;
        let (blocks, rest) = input.split_at(settings.shuffled(input.len())?);
        let (blocks, largest) = (blocks.chunks(settings.block_size), settings.block_size.min(input.len()));
        let output =
            output.room(12 + blocks.len() * (4 + zstd::bound(largest).max(lz4::bound(largest))) + rest.len())?;
        let mut end = 0;
        if settings.codec != BitshuffleCodec::None {
            output[..8].copy_from_slice(&(input.len() as u64).to_be_bytes());
            output[8..12].copy_from_slice(&u32::try_from(settings.block_size)?.to_be_bytes());
            end = 12;
        }
        with_spares(largest, |shuffled, spare| {
            for block in blocks {
                let (shuffled, spare) = (&mut shuffled[..block.len()], &mut spare[..block.len()]);
                if settings.codec == BitshuffleCodec::None {
                    bitshuffle(block, &mut output[end..][..block.len()], spare, settings.element_size);
                    end += block.len();
                    continue;
                }
                bitshuffle(block, shuffled, spare, settings.element_size);
                let (prefix, body) = output[end..].split_at_mut(4);
                let size = match settings.codec {
                    BitshuffleCodec::Zstd(level) => zstd::compress(shuffled, level, body)?,
                    _ => lz4::compress(shuffled, lz4::Mode::DEFAULT, body)?,
                };
                prefix.copy_from_slice(&u32::try_from(size)?.to_be_bytes());
                end += 4 + size;
            }
            output[end..][..rest.len()].copy_from_slice(rest);
            Ok(Output::Written(end + rest.len()))
        })
    }

    fn decode(&self, step: &Step, mut input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        let mut settings = Settings::new(step.parameters)?;
        let mut size = input.len() as u64;
        if settings.codec != BitshuffleCodec::None {
            size = u64::from_be_bytes(take(&mut input)?);
            match u32::from_be_bytes(take(&mut input)?) as usize {
                0 => settings = Settings { codec: settings.codec, ..Settings::new(&step.parameters[..3])? },
                block_size if block_size % (8 * settings.element_size) == 0 => settings.block_size = block_size,
                _ => return Err(DAMAGED.into()),
            }
        }
        let output = claim(output, size)?;
        let size = output.len();
        let (blocks, rest) = output.split_at_mut(settings.shuffled(size)?);
        with_spares(settings.block_size.min(size), |unpacked, spare| {
            for block in blocks.chunks_mut(settings.block_size) {
                let (unpacked, spare) = (&mut unpacked[..block.len()], &mut spare[..block.len()]);
                let shuffled = if settings.codec == BitshuffleCodec::None {
                    input.split_off(..block.len()).ok_or(DAMAGED)?
                } else {
                    let stream = take_sized(&mut input, u32::from_be_bytes)?;
                    let decompress =
                        if settings.codec == BitshuffleCodec::Lz4 { lz4::decompress } else { zstd::decompress };
                    require_size(decompress(stream, unpacked)?, block.len())?;
                    unpacked
                };
                bitunshuffle(shuffled, block, spare, settings.element_size);
            }
            rest.copy_from_slice(input.get(..rest.len()).ok_or(DAMAGED)?);
            Ok(Output::Written(size))
        })
    }
}
