//! Encoding the datatype message.

use super::{Bits, ByteOrder, Class, Datatype, Float, Member, ReferenceKind, Text};
use crate::{Bounds, Encoder, Error, Release, Result, bytes_for};

const STRUCTURE: &str = "datatype message";

impl Datatype {
    /// The message version to write under `bounds`. It fails for a type that no file can hold.
    pub fn version(&self, bounds: Bounds) -> Result<u8> {
        self.validate().map_err(|why| Error::unencodable(STRUCTURE, why))?;
        let lowest = self.lowest_version();
        bounds.version(STRUCTURE, [1, 3, 3, 4, 4, 5], lowest)?;
        // Versions past 3 only add classes, so a type that lacks those stays readable by 1.8.
        let packed = bounds.low >= Release::V1_8 && self.contains(&has_packed_form);
        Ok(lowest.max(if packed { 3 } else { 1 }))
    }

    fn lowest_version(&self) -> u8 {
        let own = match self.class {
            Class::Complex(_) => 5,
            Class::Reference(ReferenceKind::Revised) => 4,
            Class::Float(Float { bits: Bits { order: ByteOrder::Vax, .. }, .. }) => 3,
            Class::Array(_) => 2,
            _ => 1,
        };
        if self.has_parts() { self.parts().map(Self::lowest_version).fold(own, u8::max) } else { own }
    }

    /// Encodes a datatype message of the given [`version`](Self::version).
    pub fn encode(&self, version: u8, out: &mut Encoder) {
        let version = if self.contains(&has_packed_form) { version } else { self.lowest_version() };
        let (class, flags) = self.class_and_flags();
        out.u64(u64::from(self.size as u32) << 32 | u64::from(flags << 8 | u32::from(version) << 4 | class));
        match &self.class {
            Class::Integer { bits, .. } | Class::Bitfield(bits) => encode_bits(*bits, out),
            Class::Float(float) => {
                encode_bits(float.bits, out);
                out.bytes(&[
                    float.exponent_position,
                    float.exponent_size,
                    float.mantissa_position,
                    float.mantissa_size,
                ]);
                out.u32(float.exponent_bias);
            }
            Class::Time(bits) => out.u16(bits.precision),
            Class::String(_) | Class::Reference(_) => {}
            Class::VarString(_) => Self::integer(1, false, ByteOrder::Little).encode(version, out),
            Class::Opaque(tag) => {
                let start = out.position();
                out.bytes(tag);
                out.align_from(start);
            }
            Class::Compound(members) => members.iter().for_each(|member| self.encode_member(member, version, out)),
            Class::Enum(enumeration) => {
                enumeration.base.encode(version, out);
                enumeration.variants.iter().for_each(|variant| encode_name(&variant.name, version, out));
                enumeration.variants.iter().for_each(|variant| out.bytes(&variant.value));
            }
            Class::Sequence(base) | Class::Complex(base) => base.encode(version, out),
            Class::Array(array) => {
                out.uint(array.dims.len() as u64, if version < 3 { 4 } else { 1 });
                array.dims.iter().for_each(|&dim| out.u32(dim as u32));
                if version < 3 {
                    (0..array.dims.len()).for_each(|axis| out.u32(axis as u32));
                }
                array.base.encode(version, out);
            }
        }
    }

    fn class_and_flags(&self) -> (u32, u32) {
        match &self.class {
            Class::Integer { bits, signed } => (0, bit_flags(*bits) | u32::from(*signed) << 3),
            Class::Float(float) => {
                let vax = u32::from(float.bits.order == ByteOrder::Vax) << 6;
                let fields = u32::from(float.inner_pad) << 3 | (float.normalization as u32) << 4;
                (1, bit_flags(float.bits) | fields | vax | u32::from(float.sign_position) << 8)
            }
            Class::Time(bits) => (2, bit_flags(*bits) & 1),
            Class::String(text) => (3, text_flags(*text)),
            Class::Bitfield(bits) => (4, bit_flags(*bits)),
            Class::Opaque(tag) => (5, tag.len().next_multiple_of(8) as u32),
            Class::Compound(members) => (6, members.len() as u32),
            Class::Reference(ReferenceKind::Object) => (7, 0),
            Class::Reference(ReferenceKind::Region) => (7, 1),
            Class::Reference(ReferenceKind::Revised) => (7, 2 | 1 << 4),
            Class::Enum(enumeration) => (8, enumeration.variants.len() as u32),
            Class::Sequence(_) => (9, 0),
            Class::VarString(text) => (9, 1 | text_flags(*text) << 4),
            Class::Array(_) => (10, 0),
            Class::Complex(_) => (11, 1),
        }
    }

    #[inline(never)]
    fn encode_member(&self, member: &Member, version: u8, out: &mut Encoder) {
        encode_name(&member.name, version, out);
        out.uint(member.offset as u64, if version < 3 { 4 } else { bytes_for(self.size as u64) });
        if version == 1 {
            out.zeros(28);
        }
        member.datatype.encode(version, out);
    }
}

/// Whether version 3 stores the class in fewer bytes.
fn has_packed_form(class: &Class) -> bool {
    matches!(class, Class::Compound(_) | Class::Enum(_) | Class::Array(_))
}

fn bit_flags(bits: Bits) -> u32 {
    u32::from(bits.order != ByteOrder::Little) | u32::from(bits.low_pad) << 1 | u32::from(bits.high_pad) << 2
}

fn text_flags(text: Text) -> u32 {
    text.padding as u32 | (text.charset as u32) << 4
}

fn encode_bits(bits: Bits, out: &mut Encoder) {
    out.u16(bits.offset);
    out.u16(bits.precision);
}

fn encode_name(name: &[u8], version: u8, out: &mut Encoder) {
    let start = out.position();
    out.c_string(name);
    if version < 3 {
        out.align_from(start);
    }
}
