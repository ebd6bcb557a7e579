//! The scale-offset filter, which packs each number's difference from the chunk's minimum.
//!
//! Floats are first scaled by a power of ten and rounded. The code of all ones stands for the fill value. A chunk
//! starts with the bits in a code and the minimum; if a code is as wide as a number, the numbers themselves follow.

use pentad_format::Datatype;
use pentad_format::datatype::{ByteOrder, Class};

use super::{BAD_PARAMETERS, DAMAGED, claim, take, word};
use crate::coders::bits::{BitReader, BitWriter, SLACK, ones};
use crate::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step, id};

const PARAMETER_COUNT: usize = 20;
const HEADER_SIZE: usize = 21;
const DECIMAL_SCALE: u32 = 0;
const INTEGER_SCALE: u32 = 2;

pub struct ScaleOffset;

#[derive(Clone, Copy)]
struct Settings {
    /// The decimal places of a float, or the bits of an integer with 0 for as many as it needs.
    factor: i32,
    count: usize,
    is_float: bool,
    size: usize,
    is_signed: bool,
    is_big_endian: bool,
    fill: Option<u64>,
}

/// How one chunk is packed.
#[derive(Clone, Copy)]
struct Packing {
    bits: u32,
    minimum: u64,
}

/// The arithmetic of one kind of number, on its bits.
trait Scale: Copy {
    fn is_fill(self, value: u64, fill: u64) -> bool;
    /// The least of `values` and the largest code, or `None` if they cannot be packed.
    fn range(self, values: impl Iterator<Item = u64>) -> Option<(u64, u64)>;
    fn code(self, value: u64, minimum: u64) -> u64;
    fn value(self, code: u64, minimum: u64) -> u64;
}

#[derive(Clone, Copy)]
struct Integer {
    /// The sign bit, or zero.
    sign: u64,
}

impl Scale for Integer {
    fn is_fill(self, value: u64, fill: u64) -> bool {
        value == fill
    }

    fn range(self, values: impl Iterator<Item = u64>) -> Option<(u64, u64)> {
        let ordered = values.map(|value| value ^ self.sign);
        let (least, most) = ordered.fold((u64::MAX, 0), |(least, most), value| (value.min(least), value.max(most)));
        Some(most.checked_sub(least).map_or((0, 0), |span| (least.wrapping_sub(self.sign), span)))
    }

    fn code(self, value: u64, minimum: u64) -> u64 {
        value.wrapping_sub(minimum)
    }

    fn value(self, code: u64, minimum: u64) -> u64 {
        code.wrapping_add(minimum)
    }
}

#[derive(Clone, Copy)]
struct Decimal<Float> {
    scale: Float,
    unit: Float,
}

// Each step is rounded to the number's own precision, which gives libhdf5's values to the bit.
macro_rules! decimal {
    ($float:ident, $bits:ident) => {
        impl Decimal<$float> {
            fn new(places: i32) -> Self {
                Self { scale: $float::powf(10.0, places as $float), unit: $float::powf(10.0, -(places as $float)) }
            }

            fn float(bits: u64) -> $float {
                $float::from_bits(bits as $bits)
            }

            /// How many units `value` is above `least`, and a hair less than half of one, so that truncating rounds.
            fn units(self, value: $float, least: $float) -> $float {
                value * self.scale - least * self.scale + $float::next_down(0.5)
            }
        }

        impl Scale for Decimal<$float> {
            fn is_fill(self, value: u64, fill: u64) -> bool {
                value == fill || (Self::float(value) - Self::float(fill)).abs() < self.unit
            }

            fn range(self, values: impl Iterator<Item = u64>) -> Option<(u64, u64)> {
                let (mut least, mut most, mut has_nan) = ($float::INFINITY, $float::NEG_INFINITY, false);
                for value in values.map(Self::float) {
                    least = if value < least { value } else { least };
                    most = if value > most { value } else { most };
                    has_nan |= value.is_nan();
                }
                let (least, span) = if least > most { (0.0, 0.0) } else { (least, self.units(most, least)) };
                let fits = !has_nan && self.scale.is_normal() && span < ($bits::MAX / 2) as $float;
                fits.then_some((least.to_bits().into(), span as u64))
            }

            fn code(self, value: u64, minimum: u64) -> u64 {
                self.units(Self::float(value), Self::float(minimum)) as i64 as u64
            }

            fn value(self, code: u64, minimum: u64) -> u64 {
                (code as i64 as $float / self.scale + Self::float(minimum)).to_bits().into()
            }
        }
    };
}
decimal!(f32, u32);
decimal!(f64, u64);

/// Calls a method that is generic over the size and the [`Scale`] of the numbers.
macro_rules! by_number {
    ($settings:ident.$method:ident($($argument:expr),*)) => {{
        let integer = Integer { sign: u64::from($settings.is_signed) << ($settings.width() - 1) };
        match ($settings.is_float, $settings.size) {
            (true, 4) => $settings.$method::<4>(Decimal::<f32>::new($settings.factor), $($argument),*),
            (true, _) => $settings.$method::<8>(Decimal::<f64>::new($settings.factor), $($argument),*),
            (false, 1) => $settings.$method::<1>(integer, $($argument),*),
            (false, 2) => $settings.$method::<2>(integer, $($argument),*),
            (false, 4) => $settings.$method::<4>(integer, $($argument),*),
            (false, _) => $settings.$method::<8>(integer, $($argument),*),
        }
    }};
}

impl Settings {
    fn new(parameters: &[u32]) -> Result<Self, Failure> {
        let &[method, factor, count, class, size, sign, order, has_fill, fill_low, fill_high, ..] = parameters else {
            return Err(BAD_PARAMETERS.into());
        };
        let factor = match (class, method, size) {
            (1, DECIMAL_SCALE, 4 | 8) => factor as i32,
            (0, INTEGER_SCALE, 1 | 2 | 4 | 8) if factor as i32 <= 8 * size as i32 => (factor as i32).max(0),
            (0, INTEGER_SCALE, 1 | 2 | 4 | 8) => return Err("it is asked for more bits than the type has".into()),
            _ => {
                return Err(
                    "it takes floats of 4 or 8 bytes by decimal places, and integers of 1, 2, 4 or 8 by bits".into()
                );
            }
        };
        let fill = (has_fill == 1).then_some((u64::from(fill_high) << 32 | u64::from(fill_low)) & ones(8 * size));
        let (count, size) = (count as usize, size as usize);
        Ok(Self { factor, count, is_float: class == 1, size, is_signed: sign == 1, is_big_endian: order == 1, fill })
    }

    fn width(self) -> u32 {
        8 * self.size as u32
    }

    /// Whether the user asked for every bit, in which case chunks have no header.
    fn is_idle(self) -> bool {
        !self.is_float && self.factor as u32 == self.width()
    }

    /// Packs `input` into `output`, unless that would need every bit.
    fn pack<const SIZE: usize>(self, scale: impl Scale, input: &[u8], output: &mut [u8]) -> Option<Packing> {
        let values = input.as_chunks::<SIZE>().0.iter().map(|&bytes| word::load(bytes, self.is_big_endian));
        let is_fill = |value: u64| self.fill.is_some_and(|fill| scale.is_fill(value, fill));
        let (minimum, span) = scale.range(values.clone().filter(|&value| !is_fill(value)))?;
        let bits = match self.factor {
            asked @ 1.. if !self.is_float => asked as u32,
            _ => u64::BITS - span.saturating_add(self.fill.is_some().into()).leading_zeros(),
        };
        (bits < self.width()).then(|| {
            let mut out = BitWriter::new(output);
            values.for_each(|value| out.put(if is_fill(value) { u64::MAX } else { scale.code(value, minimum) }, bits));
            Packing { bits, minimum }
        })
    }

    fn unpack<const SIZE: usize>(self, scale: impl Scale, packing: Packing, input: &mut BitReader, output: &mut [u8]) {
        for bytes in output.as_chunks_mut::<SIZE>().0 {
            let code = input.get(packing.bits);
            let value = self.fill.filter(|_| code == ones(packing.bits)).unwrap_or(scale.value(code, packing.minimum));
            *bytes = word::store(value, self.is_big_endian);
        }
    }

    /// Copies numbers that are not packed, which a chunk holds in little-endian order.
    fn copy(self, from: &[u8], to: &mut [u8]) {
        to.copy_from_slice(from);
        if self.is_big_endian {
            to.chunks_mut(self.size).for_each(<[u8]>::reverse);
        }
    }
}

impl Filter for ScaleOffset {
    fn id(&self) -> u16 {
        id::SCALE_OFFSET
    }

    fn name(&self) -> &str {
        "scaleoffset"
    }

    fn set_local(&self, parameters: &mut Parameters, chunk: &ChunkShape) -> Result<(), Failure> {
        let (class, is_signed, order) = match chunk.datatype.class {
            Class::Integer { bits, signed } => (0, signed, bits.order),
            Class::Float(float) => (1, false, float.bits.order),
            _ => return Err("it works only on integers and floats".into()),
        };
        let is_ieee = [Datatype::float(8, 23, order), Datatype::float(11, 52, order)].contains(chunk.datatype);
        if order == ByteOrder::Vax || class == 1 && !is_ieee {
            return Err("it works only on IEEE floats of 4 and 8 bytes".into());
        }
        let (is_big_endian, fill) = (order == ByteOrder::Big, chunk.fill.unwrap_or_default().iter());
        let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        let fill = if is_big_endian { fill.fold(0, append) } else { fill.rfold(0, append) };
        parameters.resize(2, 0);
        parameters.extend([chunk.element_count().try_into()?, class, chunk.datatype.size.try_into()?]);
        parameters.extend([is_signed.into(), is_big_endian.into(), 1, fill as u32, (fill >> 32) as u32]);
        parameters.resize(PARAMETER_COUNT, 0);
        Settings::new(parameters).map(drop)
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let settings = Settings::new(step.parameters)?;
        if settings.is_idle() {
            return Ok(Output::Kept(input.len()));
        }
        if settings.count * settings.size != input.len() {
            return Err("it must come before any filter that changes a chunk's size".into());
        }
        let (header, body) = output.room(HEADER_SIZE + input.len() + SLACK)?.split_at_mut(HEADER_SIZE);
        let (packing, size) = match by_number!(settings.pack(input, body)) {
            Some(packing) => (packing, settings.count * packing.bits as usize / 8 + 1),
            None => {
                settings.copy(input, &mut body[..input.len()]);
                (Packing { bits: settings.width(), minimum: 0 }, input.len())
            }
        };
        header.fill(0);
        (header[0], header[4]) = (packing.bits as u8, 8);
        header[5..13].copy_from_slice(&packing.minimum.to_le_bytes());
        Ok(Output::Written(HEADER_SIZE + size))
    }

    fn decode(&self, step: &Step, mut input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        let settings = Settings::new(step.parameters)?;
        if settings.is_idle() {
            return Ok(Output::Kept(input.len()));
        }
        let output = claim(output, settings.count * settings.size)?;
        let (bits, [minimum_size]) = (u32::from_le_bytes(take(&mut input)?), take(&mut input)?);
        let minimum = u128::from_le_bytes(take(&mut input)?) as u64 & ones(8 * u32::from(minimum_size));
        if bits < settings.width() {
            let mut codes = BitReader::new(input);
            by_number!(settings.unpack(Packing { bits, minimum }, &mut codes, output));
            codes.check()?;
        } else {
            settings.copy(input.get(..output.len()).filter(|_| bits == settings.width()).ok_or(DAMAGED)?, output);
        }
        Ok(Output::Written(output.len()))
    }
}
