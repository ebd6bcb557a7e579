//! The n-bit filter, which packs the significant bits of each number and drops all padding.
//!
//! Its parameters are their own count, whether there is nothing to pack, the elements in a chunk, and then a
//! description of the type.

use pentad_format::Datatype;
use pentad_format::datatype::{ByteOrder, Class, MAX_NESTING};

use super::{BAD_PARAMETERS, claim, word};
use crate::coders::bits::{BitReader, BitWriter, SLACK};
use crate::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step, id};

const NUMBER: u32 = 1;
const ARRAY: u32 = 2;
const COMPOUND: u32 = 3;
const BYTES: u32 = 4;
const MOST_PARAMETERS: usize = 4096;

pub struct Nbit;

/// Appends the description of `datatype`, and says whether any number in it has padding.
fn describe(datatype: &Datatype, out: &mut Parameters) -> Result<bool, Failure> {
    let size = datatype.size.try_into()?;
    match (&datatype.class, datatype.bits()) {
        (Class::Integer { .. } | Class::Float(_), Some(bits)) => {
            let order = [ByteOrder::Little, ByteOrder::Big].iter().position(|&order| order == bits.order);
            let order = order.ok_or("it does not work on VAX order")? as u32;
            out.extend([NUMBER, size, order, bits.precision.into(), bits.offset.into()]);
            Ok(usize::from(bits.precision) != 8 * datatype.size)
        }
        (Class::Array(array), _) => {
            out.extend([ARRAY, size]);
            describe(&array.base, out)
        }
        (Class::Compound(members), _) => {
            out.extend([COMPOUND, size, members.len() as u32]);
            members.iter().try_fold(false, |is_padded, member| {
                out.push(member.offset.try_into()?);
                Ok(describe(&member.datatype, out)? || is_padded)
            })
        }
        _ => {
            out.extend([BYTES, size]);
            Ok(false)
        }
    }
}

/// The significant bits of a number.
#[derive(Clone, Copy)]
struct Number {
    size: usize,
    is_big_endian: bool,
    precision: usize,
    offset: usize,
}

impl Number {
    const BYTE: Self = Self { size: 1, is_big_endian: false, precision: 8, offset: 0 };

    /// For each byte with significant bits, highest first: its index, and the lowest and the number of those bits.
    fn bytes(self) -> impl Iterator<Item = (usize, u32, u32)> {
        let end = self.offset + self.precision;
        (self.offset / 8..end.div_ceil(8)).rev().map(move |byte| {
            let (low, high) = (self.offset.max(8 * byte), end.min(8 * byte + 8));
            (if self.is_big_endian { self.size - 1 - byte } else { byte }, low as u32 % 8, (high - low) as u32)
        })
    }

    fn pack(self, numbers: &[u8], out: &mut BitWriter) {
        fn whole<const SIZE: usize>(number: Number, numbers: &[u8], out: &mut BitWriter) {
            for bytes in numbers.as_chunks::<SIZE>().0 {
                out.put(word::load(*bytes, number.is_big_endian) >> number.offset, number.precision as u32);
            }
        }
        match self.size {
            2 => whole::<2>(self, numbers, out),
            4 => whole::<4>(self, numbers, out),
            8 => whole::<8>(self, numbers, out),
            size => numbers.chunks(size).for_each(|number| {
                self.bytes().for_each(|(byte, low, count)| out.put((number[byte] >> low).into(), count));
            }),
        }
    }

    fn unpack(self, input: &mut BitReader, numbers: &mut [u8]) {
        fn whole<const SIZE: usize>(number: Number, input: &mut BitReader, numbers: &mut [u8]) {
            for bytes in numbers.as_chunks_mut::<SIZE>().0 {
                *bytes = word::store(input.get(number.precision as u32) << number.offset, number.is_big_endian);
            }
        }
        match self.size {
            2 => whole::<2>(self, input, numbers),
            4 => whole::<4>(self, input, numbers),
            8 => whole::<8>(self, input, numbers),
            size => numbers.chunks_mut(size).for_each(|number| {
                self.bytes().for_each(|(byte, low, count)| number[byte] = (input.get(count) << low) as u8);
            }),
        }
    }
}

type Visitor<'a> = dyn FnMut(Number, std::ops::Range<usize>) -> Result<(), Failure> + 'a;

/// Reads the description of a type, and visits each row of numbers in `count` elements of it from `start`.
fn walk(
    description: &mut &[u32],
    start: usize,
    count: usize,
    depth: usize,
    visit: &mut Visitor,
) -> Result<(), Failure> {
    let next =
        |description: &mut &[u32]| description.split_off_first().map(|&value| value as usize).ok_or(BAD_PARAMETERS);
    let require = |holds: bool| if holds { Ok(()) } else { Err(BAD_PARAMETERS) };
    let next_size = |description: &[u32]| {
        description.get(1).map(|&size| size as usize).filter(|&size| size > 0).ok_or(BAD_PARAMETERS)
    };
    let (class, size) = (next(description)? as u32, next(description)?);
    require(size > 0 && depth <= MAX_NESTING)?;
    let extent = start..start + count * size;
    match class {
        NUMBER => {
            let (order, precision, offset) = (next(description)?, next(description)?, next(description)?);
            require(precision > 0 && precision + offset <= 8 * size)?;
            visit(Number { size, is_big_endian: order == 1, precision, offset }, extent)
        }
        BYTES => visit(Number::BYTE, extent),
        ARRAY => {
            let item_size = next_size(description)?;
            require(size.is_multiple_of(item_size))?;
            walk(description, start, extent.len() / item_size, depth + 1, visit)
        }
        COMPOUND => {
            let (member_count, members) = (next(description)?, *description);
            require(member_count > 0)?;
            for element in extent.step_by(size) {
                *description = members;
                // Members that overlapped could make a chunk grow without bound.
                let mut taken = 0;
                for _ in 0..member_count {
                    let (offset, member_size) = (next(description)?, next_size(description)?);
                    taken += member_size;
                    require(offset + member_size <= size && taken <= size)?;
                    walk(description, element + offset, 1, depth + 1, visit)?;
                }
            }
            Ok(())
        }
        _ => Err(BAD_PARAMETERS.into()),
    }
}

/// The elements in a chunk, its size and its type's description.
type Settings<'a> = (usize, u64, &'a [u32]);

/// The settings, unless there is nothing to pack.
fn settings(parameters: &[u32]) -> Result<Option<Settings<'_>>, Failure> {
    match *parameters {
        [_, (1..), ..] => Ok(None),
        [_, 0, count, _, size, ..] => Ok(Some((count as usize, u64::from(count) * u64::from(size), &parameters[3..]))),
        _ => Err(BAD_PARAMETERS.into()),
    }
}

impl Filter for Nbit {
    fn id(&self) -> u16 {
        id::NBIT
    }

    fn name(&self) -> &str {
        "nbit"
    }

    fn set_local(&self, parameters: &mut Parameters, chunk: &ChunkShape) -> Result<(), Failure> {
        *parameters = Parameters::from_slice(&[0, 0, chunk.element_count().try_into()?]);
        parameters[1] = (!describe(chunk.datatype, parameters)?).into();
        if parameters[3] == BYTES {
            parameters.truncate(3);
        }
        parameters[0] = parameters.len() as u32;
        if parameters.len() > MOST_PARAMETERS { Err("the type has too many members".into()) } else { Ok(()) }
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let Some((count, size, mut description)) = settings(step.parameters)? else {
            return Ok(Output::Kept(input.len()));
        };
        if size != input.len() as u64 {
            return Err("it must come before any filter that changes a chunk's size".into());
        }
        let mut out = BitWriter::new(output.room(input.len() + SLACK)?);
        walk(&mut description, 0, count, 0, &mut |number, range| {
            number.pack(&input[range], &mut out);
            Ok(())
        })?;
        Ok(Output::Written(out.bits() / 8 + 1))
    }

    fn decode(&self, step: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        let Some((count, size, mut description)) = settings(step.parameters)? else {
            return Ok(Output::Kept(input.len()));
        };
        let (mut input, output) = (BitReader::new(input), claim(output, size)?);
        output.fill(0);
        walk(&mut description, 0, count, 0, &mut |number, range| {
            number.unpack(&mut input, &mut output[range]);
            Ok(())
        })?;
        input.check().map(|()| Output::Written(output.len()))
    }
}
