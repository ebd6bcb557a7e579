//! The szip filter: the chunk's size in four bytes, then its Rice-coded scanlines.
//!
//! Its parameters are the options, and the samples in a block, the bits in a sample and the samples in a scanline.

use pentad_format::Datatype;
use pentad_format::datatype::{Bits, ByteOrder, Class};
use smallvec::{SmallVec, smallvec};

use super::{BAD_PARAMETERS, claim, if_shrunk, take, with_spares};
use crate::coders::bits::{BitReader, BitWriter, SLACK, ones};
use crate::coders::rice::{Rice, decode_line, encode_line};
use crate::kernels::shuffle::{shuffle, unshuffle};
use crate::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step, id};

const LITTLE_ENDIAN: u32 = 8;
const BIG_ENDIAN: u32 = 16;
const NEAREST_NEIGHBOR: u32 = 32;
const LARGEST_BLOCK: u32 = 32;
const BLOCKS_PER_LINE: u32 = 128;

pub struct Szip;

/// A scanline, padded to whole blocks.
type Line = SmallVec<[u32; (LARGEST_BLOCK * BLOCKS_PER_LINE) as usize]>;

struct Settings {
    rice: Rice,
    /// Samples of 32 and 64 bits are shuffled into this many planes, and coded as bytes.
    planes: usize,
    sample_size: usize,
    is_big_endian: bool,
    line: usize,
}

impl Settings {
    fn new(parameters: &[u32]) -> Result<Self, Failure> {
        let &[options, block @ 2..=64, bits @ (1..=32 | 64), line @ 1..=0x4_0000] = parameters else {
            return Err(BAD_PARAMETERS.into());
        };
        if block % 2 == 1 {
            return Err(BAD_PARAMETERS.into());
        }
        let (planes, bits) = if bits >= 32 { (bits as usize / 8, 8) } else { (1, bits) };
        Ok(Self {
            rice: Rice { bits, block: block as usize, predicts: options & NEAREST_NEIGHBOR != 0 },
            planes,
            sample_size: bits.div_ceil(8).next_power_of_two() as usize,
            is_big_endian: options & BIG_ENDIAN != 0,
            line: line as usize,
        })
    }

    fn new_line(&self) -> Line {
        smallvec![0; self.line.next_multiple_of(self.rice.block)]
    }

    fn encode(&self, input: &[u8], output: &mut [u8]) -> Result<usize, Failure> {
        let (mut line, mut out) = (self.new_line(), BitWriter::new(output));
        for bytes in input.chunks(self.line * self.sample_size) {
            let (samples, padding) = line.split_at_mut(bytes.len() / self.sample_size);
            match (self.sample_size, self.is_big_endian) {
                (1, _) => load(bytes, samples, |[byte]| byte.into()),
                (2, false) => load(bytes, samples, |bytes| u16::from_le_bytes(bytes).into()),
                (2, true) => load(bytes, samples, |bytes| u16::from_be_bytes(bytes).into()),
                (_, false) => load(bytes, samples, u32::from_le_bytes),
                (_, true) => load(bytes, samples, u32::from_be_bytes),
            }
            if u64::from(samples.iter().fold(0, |all, sample| all | sample)) > ones(self.rice.bits) {
                return Err("a value has bits set beyond its type's precision".into());
            }
            padding.fill(if self.rice.predicts { samples[samples.len() - 1] } else { 0 });
            encode_line(self.rice, &mut line, &mut out);
        }
        Ok(out.bits().div_ceil(8))
    }

    fn decode(&self, input: &[u8], output: &mut [u8]) -> Result<(), Failure> {
        let (mut line, mut input) = (self.new_line(), BitReader::new(input));
        for bytes in output.chunks_mut(self.line * self.sample_size) {
            decode_line(self.rice, &mut input, &mut line, bytes.len() / self.sample_size)?;
            match (self.sample_size, self.is_big_endian) {
                (1, _) => store(&line, bytes, |sample| [sample as u8]),
                (2, false) => store(&line, bytes, |sample| (sample as u16).to_le_bytes()),
                (2, true) => store(&line, bytes, |sample| (sample as u16).to_be_bytes()),
                (_, false) => store(&line, bytes, u32::to_le_bytes),
                (_, true) => store(&line, bytes, u32::to_be_bytes),
            }
        }
        Ok(())
    }

    fn check_size(&self, size: usize) -> Result<(), Failure> {
        let is_whole = size.is_multiple_of(self.planes * self.sample_size);
        if is_whole { Ok(()) } else { Err("it is not a whole number of samples".into()) }
    }
}

fn load<const SIZE: usize>(bytes: &[u8], samples: &mut [u32], read: impl Fn([u8; SIZE]) -> u32) {
    samples.iter_mut().zip(bytes.as_chunks().0).for_each(|(sample, &bytes)| *sample = read(bytes));
}

fn store<const SIZE: usize>(samples: &[u32], bytes: &mut [u8], write: impl Fn(u32) -> [u8; SIZE]) {
    samples.iter().zip(bytes.as_chunks_mut().0).for_each(|(&sample, bytes)| *bytes = write(sample));
}

/// The bits of the number that `datatype` is, or is made of.
fn sample_bits(datatype: &Datatype) -> Option<Bits> {
    match (datatype.base(), &datatype.class) {
        (Some(base), _) => sample_bits(base),
        (_, Class::VarString(_)) => Some(Bits::whole(1, ByteOrder::Little)),
        _ => datatype.bits().filter(|bits| bits.order != ByteOrder::Vax),
    }
}

impl Filter for Szip {
    fn id(&self) -> u16 {
        id::SZIP
    }

    fn name(&self) -> &str {
        "szip"
    }

    fn can_apply(&self, chunk: &ChunkShape) -> Result<bool, Failure> {
        Ok(matches!(chunk.datatype.size, 1..=4 | 8) && sample_bits(chunk.datatype).is_some())
    }

    fn set_local(&self, parameters: &mut Parameters, chunk: &ChunkShape) -> Result<(), Failure> {
        let [options, block @ 2..=LARGEST_BLOCK, ..] = parameters[..] else {
            return Err("it needs its options, and from 2 to 32 elements in a block".into());
        };
        let bits = sample_bits(chunk.datatype).ok_or("it works only on numbers")?;
        let precision = match if bits.offset == 0 { bits.precision.into() } else { 8 * chunk.datatype.size } {
            25..=32 => 32,
            33..=64 => 64,
            precision => precision.try_into()?,
        };
        if chunk.element_count() < block.into() {
            return Err("pixels per block greater than total number of elements in the chunk".into());
        }
        let row = chunk.dims.last().copied().filter(|&row| row >= block.into()).unwrap_or(chunk.element_count());
        let order = if bits.order == ByteOrder::Big { BIG_ENDIAN } else { LITTLE_ENDIAN };
        let options = options & !(LITTLE_ENDIAN | BIG_ENDIAN) | order;
        *parameters = smallvec![options, block, precision, row.min((block * BLOCKS_PER_LINE).into()) as u32];
        if block % 2 == 1 { Err("it needs an even number of elements in a block".into()) } else { Ok(()) }
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let settings = Settings::new(step.parameters)?;
        settings.check_size(input.len())?;
        let lines = input.len().div_ceil(settings.line * settings.sample_size);
        let line_bits = settings.rice.bound(settings.line.next_multiple_of(settings.rice.block));
        let (prefix, body) = output.room(4 + lines * line_bits / 8 + SLACK)?.split_at_mut(4);
        prefix.copy_from_slice(&u32::try_from(input.len())?.to_le_bytes());
        let size = match settings.planes {
            1 => settings.encode(input, body)?,
            planes => with_spares(input.len(), |shuffled, _| {
                shuffle(input, shuffled, planes);
                settings.encode(shuffled, body)
            })?,
        };
        if_shrunk(step, input, 4 + size)
    }

    fn decode(&self, step: &Step, mut input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        let settings = Settings::new(step.parameters)?;
        let output = claim(output, u32::from_le_bytes(take(&mut input)?))?;
        settings.check_size(output.len())?;
        match settings.planes {
            1 => settings.decode(input, output)?,
            planes => with_spares(output.len(), |shuffled, _| {
                settings.decode(input, shuffled).map(|()| unshuffle(shuffled, output, planes))
            })?,
        }
        Ok(Output::Written(output.len()))
    }
}
