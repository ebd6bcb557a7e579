//! The common datatypes, and constructors for the rest.

use std::sync::Arc;

use super::{
    Array, Bits, ByteOrder, Charset, Class, Datatype, Enum, Float, Member, Normalization, Padding, Placement,
    ReferenceKind, Text, Variant,
};
use crate::Dims;

impl Bits {
    /// Every bit of a `size`-byte element.
    pub const fn whole(size: usize, order: ByteOrder) -> Self {
        Self { order, offset: 0, precision: (size * 8) as u16, low_pad: false, high_pad: false }
    }
}

impl Float {
    /// A sign, an exponent and a mantissa with an implied leading bit, in the manner of IEEE 754.
    pub const fn ieee(exponent_size: u8, mantissa_size: u8, order: ByteOrder) -> Self {
        let sign_position = exponent_size + mantissa_size;
        Self {
            bits: Bits { precision: sign_position as u16 + 1, ..Bits::whole(0, order) },
            inner_pad: false,
            normalization: Normalization::Implied,
            sign_position,
            exponent_position: mantissa_size,
            exponent_size,
            mantissa_position: 0,
            mantissa_size,
            exponent_bias: (1 << (exponent_size - 1)) - 1,
        }
    }
}

impl Datatype {
    /// Native `i8`.
    pub const I8: Self = Self::integer(1, true, ByteOrder::NATIVE);
    /// Native `i16`.
    pub const I16: Self = Self::integer(2, true, ByteOrder::NATIVE);
    /// Native `i32`.
    pub const I32: Self = Self::integer(4, true, ByteOrder::NATIVE);
    /// Native `i64`.
    pub const I64: Self = Self::integer(8, true, ByteOrder::NATIVE);
    /// Native `u8`.
    pub const U8: Self = Self::integer(1, false, ByteOrder::NATIVE);
    /// Native `u16`.
    pub const U16: Self = Self::integer(2, false, ByteOrder::NATIVE);
    /// Native `u32`.
    pub const U32: Self = Self::integer(4, false, ByteOrder::NATIVE);
    /// Native `u64`.
    pub const U64: Self = Self::integer(8, false, ByteOrder::NATIVE);
    /// Native IEEE half precision.
    pub const F16: Self = Self::float(5, 10, ByteOrder::NATIVE);
    /// Native bfloat16.
    pub const BF16: Self = Self::float(8, 7, ByteOrder::NATIVE);
    /// Native `f32`.
    pub const F32: Self = Self::float(8, 23, ByteOrder::NATIVE);
    /// Native `f64`.
    pub const F64: Self = Self::float(11, 52, ByteOrder::NATIVE);
    /// The 8-bit float with four exponent bits.
    pub const F8_E4M3: Self = Self::float(4, 3, ByteOrder::Little);
    /// The 8-bit float with five exponent bits.
    pub const F8_E5M2: Self = Self::float(5, 2, ByteOrder::Little);
    /// The 6-bit float with two exponent bits, one to a byte.
    pub const F6_E2M3: Self = Self::float(2, 3, ByteOrder::Little);
    /// The 6-bit float with three exponent bits, one to a byte.
    pub const F6_E3M2: Self = Self::float(3, 2, ByteOrder::Little);
    /// The 4-bit float, one to a byte.
    pub const F4_E2M1: Self = Self::float(2, 1, ByteOrder::Little);
    /// The 80-bit extended float in 16 bytes: `long double` on x86-64.
    pub const X87_EXTENDED: Self = Self {
        size: 16,
        class: Class::Float(Float { normalization: Normalization::None, ..Float::ieee(15, 64, ByteOrder::Little) }),
    };

    /// An integer that fills `size` bytes.
    pub const fn integer(size: usize, signed: bool, order: ByteOrder) -> Self {
        Self { size, class: Class::Integer { bits: Bits::whole(size, order), signed } }
    }

    /// An IEEE-style float in the fewest bytes that hold it.
    pub const fn float(exponent_size: u8, mantissa_size: u8, order: ByteOrder) -> Self {
        let float = Float::ieee(exponent_size, mantissa_size, order);
        Self { size: (float.bits.precision as usize).div_ceil(8), class: Class::Float(float) }
    }

    /// A bitfield that fills `size` bytes.
    pub const fn bitfield(size: usize, order: ByteOrder) -> Self {
        Self { size, class: Class::Bitfield(Bits::whole(size, order)) }
    }

    /// Text in a field of `size` bytes.
    pub const fn string(size: usize, padding: Padding, charset: Charset) -> Self {
        Self { size, class: Class::String(Text { padding, charset }) }
    }

    /// Text of any length.
    pub const fn var_string(charset: Charset, placement: Placement) -> Self {
        Self { size: placement.string, class: Class::VarString(Text { padding: Padding::NullTerminated, charset }) }
    }

    /// `size` bytes with a tag.
    pub fn opaque(size: usize, tag: impl Into<bstr::BString>) -> Self {
        Self { size, class: Class::Opaque(Arc::new(tag.into())) }
    }

    /// A record of `size` bytes.
    pub fn compound(size: usize, members: impl IntoIterator<Item = Member>) -> Self {
        Self { size, class: Class::Compound(members.into_iter().collect()) }
    }

    /// A record whose fields follow each other with no gap.
    pub fn packed<N: Into<bstr::BString>>(fields: impl IntoIterator<Item = (N, Datatype)>) -> Self {
        let mut size = 0;
        let members = fields.into_iter().map(|(name, datatype)| {
            let offset = size;
            size += datatype.size;
            Member { name: name.into(), offset, datatype }
        });
        let class = Class::Compound(members.collect());
        Self { size, class }
    }

    /// Labels for values of the integer type `base`.
    pub fn enumeration(base: Datatype, variants: Vec<Variant>) -> Self {
        Self { size: base.size, class: Class::Enum(Arc::new(Enum { base, variants })) }
    }

    /// Any number of `base`.
    pub fn sequence(base: Datatype, placement: Placement) -> Self {
        Self { size: placement.sequence, class: Class::Sequence(Arc::new(base)) }
    }

    /// A fixed array of `base`.
    pub fn array(base: Datatype, dims: &[u64]) -> Self {
        let array = Array { base, dims: Dims::from_slice(dims) };
        Self { size: array.base.size.saturating_mul(array.item_count()), class: Class::Array(Arc::new(array)) }
    }

    /// A complex number whose parts are the float `base`.
    pub fn complex(base: Datatype) -> Self {
        Self { size: 2 * base.size, class: Class::Complex(Arc::new(base)) }
    }

    /// A reference.
    pub const fn reference(kind: ReferenceKind, placement: Placement) -> Self {
        Self { size: placement.reference_size(kind), class: Class::Reference(kind) }
    }
}
