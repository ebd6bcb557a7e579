//! Decoding the datatype message.

use std::sync::Arc;

use super::{
    Bits, ByteOrder, Charset, Class, Datatype, Float, MAX_NESTING, Member, Normalization, Padding, ReferenceKind, Text,
    Variant,
};
use crate::field::until_terminator;
use crate::{Cause, Decoder, Dims, Result, bytes_for};

impl Datatype {
    /// Decodes a datatype message.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        let datatype = decode_nested(input, 0)?;
        datatype.validate().map_err(|why| input.invalid(why))?;
        Ok(datatype)
    }
}

/// The fields that every class starts with.
struct Prefix {
    version: u8,
    flags: u32,
    size: usize,
    depth: usize,
}

impl Prefix {
    fn bit(&self, position: u32) -> bool {
        self.flags >> position & 1 != 0
    }

    fn nibble(&self, position: u32) -> u32 {
        self.flags >> position & 0xf
    }

    fn order(&self) -> ByteOrder {
        if self.bit(0) { ByteOrder::Big } else { ByteOrder::Little }
    }

    fn member_count(&self) -> usize {
        self.flags as usize & 0xffff
    }
}

fn decode_nested(input: &mut Decoder, depth: usize) -> Result<Datatype> {
    input.require(depth <= MAX_NESTING, "a datatype is nested more than 128 deep")?;
    let first = input.u32()?;
    let prefix = Prefix { version: first as u8 >> 4, flags: first >> 8, size: input.u32()? as usize, depth };
    if !(1..=5).contains(&prefix.version) {
        return Err(input.error(Cause::Version(prefix.version)));
    }
    let class = match first & 0xf {
        0 => Class::Integer { bits: bits(input, &prefix)?, signed: prefix.bit(3) },
        1 => Class::Float(float(input, &prefix)?),
        2 => Class::Time(Bits { precision: input.u16()?, ..Bits::whole(0, prefix.order()) }),
        3 => Class::String(text(input, prefix.nibble(0), prefix.nibble(4))?),
        4 => Class::Bitfield(bits(input, &prefix)?),
        5 => Class::Opaque(Arc::new(until_terminator(input.bytes(prefix.flags as usize & 0xff)?).into())),
        6 => compound(input, &prefix)?,
        7 => Class::Reference(match prefix.nibble(0) {
            0 => ReferenceKind::Object,
            1 => ReferenceKind::Region,
            2..=4 => ReferenceKind::Revised,
            _ => return Err(input.invalid("the kind of reference is unknown")),
        }),
        8 => enumeration(input, &prefix)?.class,
        9 => {
            let base = decode_nested(input, depth + 1)?;
            match prefix.nibble(0) {
                0 => Class::Sequence(Arc::new(base)),
                1 => Class::VarString(text(input, prefix.nibble(4), prefix.nibble(8))?),
                _ => return Err(input.invalid("the kind of variable-length data is unknown")),
            }
        }
        10 => array(input, &prefix)?.class,
        11 => {
            input.require(prefix.flags & 7 == 1, "only homogeneous, rectangular complex numbers are supported")?;
            Class::Complex(Arc::new(decode_nested(input, depth + 1)?))
        }
        _ => return Err(input.invalid("the datatype's class is unknown")),
    };
    Ok(Datatype { size: prefix.size, class })
}

fn bits(input: &mut Decoder, prefix: &Prefix) -> Result<Bits> {
    let (offset, precision) = (input.u16()?, input.u16()?);
    Ok(Bits { order: prefix.order(), offset, precision, low_pad: prefix.bit(1), high_pad: prefix.bit(2) })
}

fn float(input: &mut Decoder, prefix: &Prefix) -> Result<Float> {
    let mut bits = bits(input, prefix)?;
    if prefix.version >= 3 && prefix.bit(6) {
        input.require(prefix.bit(0), "the byte order is unknown")?;
        bits.order = ByteOrder::Vax;
    }
    let normalization = match prefix.flags >> 4 & 3 {
        0 => Normalization::None,
        1 => Normalization::MsbSet,
        2 => Normalization::Implied,
        _ => return Err(input.invalid("the mantissa's normalization is unknown")),
    };
    let [exponent_position, exponent_size, mantissa_position, mantissa_size] = input.array()?;
    Ok(Float {
        bits,
        inner_pad: prefix.bit(3),
        normalization,
        sign_position: (prefix.flags >> 8) as u8,
        exponent_position,
        exponent_size,
        mantissa_position,
        mantissa_size,
        exponent_bias: input.u32()?,
    })
}

fn text(input: &Decoder, padding: u32, charset: u32) -> Result<Text> {
    let padding = match padding {
        0 => Padding::NullTerminated,
        1 => Padding::NullPadded,
        2 => Padding::SpacePadded,
        _ => return Err(input.invalid("the string padding is unknown")),
    };
    let charset = match charset {
        0 => Charset::Ascii,
        1 => Charset::Utf8,
        _ => return Err(input.invalid("the character set is unknown")),
    };
    Ok(Text { padding, charset })
}

fn name(input: &mut Decoder, prefix: &Prefix) -> Result<bstr::BString> {
    let start = input.position();
    let name = input.c_string()?;
    if prefix.version < 3 {
        input.align_from(start)?;
    }
    Ok(name.into())
}

fn dims(input: &mut Decoder, rank: u8) -> Result<Dims> {
    (0..rank).map(|_| input.u32().map(u64::from)).collect()
}

#[inline(never)]
fn compound(input: &mut Decoder, prefix: &Prefix) -> Result<Class> {
    (0..prefix.member_count()).map(|_| member(input, prefix)).collect::<Result<_>>().map(Class::Compound)
}

fn member(input: &mut Decoder, prefix: &Prefix) -> Result<Member> {
    let name = name(input, prefix)?;
    let offset = input.uint(if prefix.version < 3 { 4 } else { bytes_for(prefix.size as u64) })? as usize;
    let mut shape = Dims::new();
    if prefix.version == 1 {
        // Before the array class, a member carried up to four axes of its own.
        let rank = input.u8()?;
        input.require(rank <= 4, "a member has more than four axes")?;
        input.skip(11)?;
        shape = dims(input, 4)?;
        shape.truncate(rank.into());
    }
    let datatype = decode_nested(input, prefix.depth + 1)?;
    Ok(Member { name, offset, datatype: if shape.is_empty() { datatype } else { Datatype::array(datatype, &shape) } })
}

#[inline(never)]
fn enumeration(input: &mut Decoder, prefix: &Prefix) -> Result<Datatype> {
    let base = decode_nested(input, prefix.depth + 1)?;
    let names: Vec<_> = (0..prefix.member_count()).map(|_| name(input, prefix)).collect::<Result<_>>()?;
    let variants = names.into_iter().map(|name| Ok(Variant { name, value: input.bytes(base.size)?.into() }));
    let variants = variants.collect::<Result<_>>()?;
    Ok(Datatype::enumeration(base, variants))
}

#[inline(never)]
fn array(input: &mut Decoder, prefix: &Prefix) -> Result<Datatype> {
    let rank = input.u8()?;
    let (reserved, permutation) = if prefix.version < 3 { (3, 4 * usize::from(rank)) } else { (0, 0) };
    input.skip(reserved)?;
    let shape = dims(input, rank)?;
    input.skip(permutation)?;
    Ok(Datatype::array(decode_nested(input, prefix.depth + 1)?, &shape))
}
