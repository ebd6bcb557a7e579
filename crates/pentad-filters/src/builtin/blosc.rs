//! The Blosc filter: one Blosc 1 frame.
//!
//! Its parameters are two version numbers, the element size and the chunk size, then the level, the shuffle and
//! the compressor. A frame has a header, the offset of each block, and the blocks. A block is shuffled, and then
//! compressed either whole or as one stream for each byte of an element.

use pentad_format::datatype::Class;

use super::{DAMAGED, claim, if_shrunk, require_size, take, take_sized, with_spares};
use crate::coders::lzf::{self, Dialect};
use crate::coders::{lz4, zlib, zstd};
use crate::kernels::bitshuffle::{bitshuffle, bitunshuffle};
use crate::kernels::shuffle::{shuffle, unshuffle};
use crate::spec::{BloscCodec, BloscShuffle};
use crate::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step, id};

const FORMAT_VERSION: u8 = 2;
const HEADER_SIZE: usize = 16;
const LARGEST_FRAME: usize = i32::MAX as usize;
const SHORTEST_STREAM: usize = 128;

const BYTE_SHUFFLED: u8 = 1;
const STORED: u8 = 2;
const BIT_SHUFFLED: u8 = 4;
const UNSPLIT: u8 = 16;

pub struct Blosc;

#[derive(Clone, Copy)]
struct Frame {
    codec: BloscCodec,
    shuffle: BloscShuffle,
    element_size: usize,
    block_size: usize,
    may_split: bool,
}

impl Frame {
    /// The frame and the level that `parameters` ask for.
    fn planned(parameters: &[u32], size: usize) -> Result<(Self, u32), Failure> {
        use BloscCodec::{BloscLz, Lz4, Lz4Hc, Snappy, Zlib, Zstd};
        let parameter = |index: usize, default: u32| parameters.get(index).copied().unwrap_or(default) as usize;
        let element_size = Some(parameter(2, 1)).filter(|size| (1..256).contains(size)).unwrap_or(1);
        let level = parameter(4, 5);
        let kibibytes =
            [8, 16, 32, 64, 128, 128, 256, 256, 256, 256].get(level).ok_or("its level must be from 0 to 9")?;
        let shuffles = [BloscShuffle::None, BloscShuffle::Byte, BloscShuffle::Bit];
        let &shuffle = shuffles.get(parameter(5, 1)).ok_or("its shuffle must be 0, 1 or 2")?;
        let &codec =
            [BloscLz, Lz4, Lz4Hc, Snappy, Zlib, Zstd].get(parameter(6, 0)).ok_or("its compressor is unknown")?;

        // Slow compressors get longer streams, as in c-blosc.
        let stream = kibibytes << if matches!(codec, Lz4Hc | Zlib | Zstd) { 11 } else { 10 };
        let may_split = codec != Zstd && element_size <= 16;
        let block_size = usize::min(stream * if may_split { element_size } else { 1 }, 1 << 20).min(size);
        // Only a multiple of eight elements is bit-shuffled.
        let unit = element_size * if shuffle == BloscShuffle::Bit { 8 } else { 1 };
        let block_size = if block_size > unit { block_size / unit * unit } else { block_size.max(1) };
        Ok((Self { codec, shuffle, element_size, block_size, may_split }, level as u32))
    }

    fn flags(self) -> u8 {
        let format = [0, 1, 1, 2, 3, 4][self.codec as usize];
        format << 5 | [0, BYTE_SHUFFLED, BIT_SHUFFLED][self.shuffle as usize] | if self.may_split { 0 } else { UNSPLIT }
    }

    fn found(flags: u8, element_size: usize, block_size: usize) -> Result<Self, Failure> {
        use BloscCodec::{BloscLz, Lz4, Snappy, Zlib, Zstd};
        let &codec =
            [BloscLz, Lz4, Snappy, Zlib, Zstd].get(usize::from(flags >> 5)).ok_or("its compressor is unknown")?;
        let shuffle = match (flags & BYTE_SHUFFLED, flags & BIT_SHUFFLED) {
            (1.., _) if element_size > 1 => BloscShuffle::Byte,
            (_, 1..) => BloscShuffle::Bit,
            _ => BloscShuffle::None,
        };
        if element_size == 0 || block_size == 0 {
            return Err(DAMAGED.into());
        }
        Ok(Self { codec, shuffle, element_size, block_size, may_split: flags & UNSPLIT == 0 })
    }

    /// The length of each stream in a block of `size` bytes.
    fn stream_size(self, size: usize) -> usize {
        let is_split = self.may_split && self.element_size <= 16 && size == self.block_size;
        Some(size / self.element_size).filter(|&size| is_split && size >= SHORTEST_STREAM).unwrap_or(size)
    }

    /// What is done to a block of `size` bytes.
    fn shuffle_of(self, size: usize) -> BloscShuffle {
        let is_ragged = !(size / self.element_size).is_multiple_of(8);
        if self.shuffle == BloscShuffle::Bit && is_ragged { BloscShuffle::None } else { self.shuffle }
    }

    /// Runs `bytes` or `bits`, or nothing, as a block's shuffle requires.
    fn rearrange(self, (bytes, bits): Direction, from: &[u8], to: &mut [u8], spare: &mut [u8]) {
        if self.shuffle == BloscShuffle::Byte {
            return bytes(from, to, self.element_size);
        }
        let whole = from.len() - from.len() % self.element_size;
        bits(&from[..whole], &mut to[..whole], &mut spare[..whole], self.element_size);
        to[whole..].copy_from_slice(&from[whole..]);
    }

    fn compress(self, input: &[u8], level: u32, output: &mut [u8]) -> Result<usize, Failure> {
        let signed = level as i32;
        match self.codec {
            BloscCodec::BloscLz => Ok(lzf::compress(input, Dialect::BloscLz, output)),
            BloscCodec::Lz4 => lz4::compress(input, lz4::Mode::FAST(10 - signed), output),
            BloscCodec::Lz4Hc => lz4::compress(input, lz4::Mode::HIGHCOMPRESSION(signed), output),
            BloscCodec::Snappy => Ok(snap::raw::Encoder::new().compress(input, output)?),
            // As two halves of one plane, a shuffled stream gets the encoder for planes.
            BloscCodec::Zlib => {
                zlib::compress(input, if self.shuffle == BloscShuffle::Byte { 2 } else { 1 }, level, output)
            }
            BloscCodec::Zstd => zstd::compress(input, if level < 9 { 2 * signed - 1 } else { 22 }, output),
        }
    }

    fn decompress(self, input: &[u8], output: &mut [u8]) -> Result<usize, Failure> {
        match self.codec {
            BloscCodec::BloscLz => lzf::decompress(input, Dialect::BloscLz, output),
            BloscCodec::Lz4 | BloscCodec::Lz4Hc => lz4::decompress(input, output),
            BloscCodec::Snappy => Ok(snap::raw::Decoder::new().decompress(input, output)?),
            BloscCodec::Zlib => zlib::decompress(input, output),
            BloscCodec::Zstd => zstd::decompress(input, output),
        }
    }

    /// Writes the offsets and the blocks after the header, and returns where they end.
    fn write_blocks(self, input: &[u8], level: u32, output: &mut [u8]) -> Result<usize, Failure> {
        with_spares(self.block_size, |shuffled, spare| {
            let mut end = HEADER_SIZE + 4 * input.len().div_ceil(self.block_size);
            for (index, mut block) in input.chunks(self.block_size).enumerate() {
                output[HEADER_SIZE + 4 * index..][..4].copy_from_slice(&(end as u32).to_le_bytes());
                if self.shuffle_of(block.len()) != BloscShuffle::None {
                    self.rearrange((shuffle, bitshuffle), block, &mut shuffled[..block.len()], spare);
                    block = &shuffled[..block.len()];
                }
                for stream in block.chunks(self.stream_size(block.len())) {
                    let (prefix, body) = output[end..].split_at_mut(4);
                    let size = self.compress(stream, level, body)?.min(stream.len());
                    if size == stream.len() {
                        body[..size].copy_from_slice(stream);
                    }
                    prefix.copy_from_slice(&(size as u32).to_le_bytes());
                    end += 4 + size;
                }
            }
            Ok(end)
        })
    }

    fn read_blocks(self, frame: &[u8], output: &mut [u8]) -> Result<(), Failure> {
        let mut offsets = &frame[HEADER_SIZE..];
        with_spares(self.block_size.min(output.len()), |shuffled, spare| {
            for block in output.chunks_mut(self.block_size) {
                let mut input = frame.get(u32::from_le_bytes(take(&mut offsets)?) as usize..).ok_or(DAMAGED)?;
                let (size, is_shuffled) = (block.len(), self.shuffle_of(block.len()) != BloscShuffle::None);
                let streams = if is_shuffled { &mut shuffled[..size] } else { &mut *block };
                for stream in streams.chunks_mut(self.stream_size(size)) {
                    match take_sized(&mut input, u32::from_le_bytes)? {
                        stored if stored.len() == stream.len() => stream.copy_from_slice(stored),
                        packed => require_size(self.decompress(packed, stream)?, stream.len())?,
                    }
                }
                if is_shuffled {
                    self.rearrange((unshuffle, bitunshuffle), &shuffled[..size], block, spare);
                }
            }
            Ok(())
        })
    }
}

/// The kernels that shuffle bytes and bits, or those that undo it.
type Direction = (fn(&[u8], &mut [u8], usize), fn(&[u8], &mut [u8], &mut [u8], usize));

impl Filter for Blosc {
    fn id(&self) -> u16 {
        id::BLOSC
    }

    fn name(&self) -> &str {
        "blosc"
    }

    fn set_local(&self, parameters: &mut Parameters, chunk: &ChunkShape) -> Result<(), Failure> {
        let element = if let Class::Array(array) = &chunk.datatype.class { &array.base } else { chunk.datatype };
        let element_size = u8::try_from(element.size).unwrap_or(1);
        let size = i32::try_from(chunk.size()).map_err(|_| "it takes chunks of less than 2 GiB")?;
        parameters.resize(parameters.len().max(4), 0);
        parameters[..4].copy_from_slice(&[2, FORMAT_VERSION.into(), element_size.into(), size as u32]);
        Frame::planned(parameters, 0).map(drop)
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let (frame, level) = Frame::planned(step.parameters, input.len())?;
        let stored_size = HEADER_SIZE + input.len();
        if stored_size > LARGEST_FRAME {
            return Err("it takes chunks of less than 2 GiB".into());
        }
        // Sizes take a little for each stream, and the last stream needs room to grow before it is stored instead.
        let output = output.room(stored_size + input.len() / 16 + frame.block_size / 4 + 1024)?;
        let (mut size, mut flags) = (stored_size, frame.flags());
        if level > 0 && input.len() >= SHORTEST_STREAM {
            size = frame.write_blocks(input, level, output)?.min(stored_size);
        }
        if size == stored_size {
            output[HEADER_SIZE..size].copy_from_slice(input);
            flags |= STORED;
        }
        let sizes = [input.len(), frame.block_size, size].map(|size| (size as u32).to_le_bytes());
        output[..4].copy_from_slice(&[FORMAT_VERSION, 1, flags, frame.element_size as u8]);
        output[4..HEADER_SIZE].copy_from_slice(sizes.as_flattened());
        if_shrunk(step, input, size)
    }

    fn decode(&self, _: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        let mut rest = input;
        let [version, _, flags, element_size] = take(&mut rest)?;
        if version > FORMAT_VERSION {
            return Err(format!("its frame has version {version}, which Blosc 1 does not define").into());
        }
        let output = claim(output, u32::from_le_bytes(take(&mut rest)?))?;
        let (block_size, _frame_size) = (u32::from_le_bytes(take(&mut rest)?), take::<4>(&mut rest)?);
        if flags & STORED != 0 {
            output.copy_from_slice(rest.get(..output.len()).ok_or(DAMAGED)?);
        } else {
            Frame::found(flags, element_size.into(), block_size as usize)?.read_blocks(input, output)?;
        }
        Ok(Output::Written(output.len()))
    }
}
