//! Datatypes as run-time values.

mod constants;
mod decode;
mod encode;
mod members;
mod placement;
mod validate;

use std::sync::Arc;

use bstr::BString;

pub use members::Members;
pub use placement::Placement;

use crate::Dims;

/// The deepest nesting of compounds, arrays and sequences that is accepted.
pub const MAX_NESTING: usize = 128;

/// The type of an element. Cloning is cheap: nested parts are shared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Datatype {
    /// The bytes in one element. Where the type holds variable-length data or references, this
    /// counts their descriptors, whose size depends on the [`Placement`].
    pub size: usize,
    /// What the bytes mean.
    pub class: Class,
}

/// The classes of datatype.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// A fixed-point number.
    Integer {
        /// Where the number lies in the element.
        bits: Bits,
        /// Whether it is in two's complement.
        signed: bool,
    },
    /// A floating-point number.
    Float(Float),
    /// A time, whose meaning the format leaves open.
    Time(Bits),
    /// Text in a field of fixed size.
    String(Text),
    /// Text of any length, stored apart from the element.
    VarString(Text),
    /// Bits with no numeric meaning.
    Bitfield(Bits),
    /// Bytes with no meaning but a tag.
    Opaque(Arc<BString>),
    /// A record, with its members in the order of their definition.
    Compound(Members),
    /// A pointer to an object, a region or an attribute.
    Reference(ReferenceKind),
    /// Named integers.
    Enum(Arc<Enum>),
    /// Any number of elements, stored apart from the element that describes them.
    Sequence(Arc<Datatype>),
    /// A fixed array of elements.
    Array(Arc<Array>),
    /// A real and then an imaginary part, both of this floating-point type.
    Complex(Arc<Datatype>),
}

/// The order of a number's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
    /// Little-endian 16-bit words, most significant word first. Only floats use it.
    Vax,
}

impl ByteOrder {
    /// This machine's order.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

/// Which bits of an element are significant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits {
    /// The order of the element's bytes.
    pub order: ByteOrder,
    /// The position of the lowest significant bit.
    pub offset: u16,
    /// The number of significant bits.
    pub precision: u16,
    /// Whether the unused bits below are ones.
    pub low_pad: bool,
    /// Whether the unused bits above are ones.
    pub high_pad: bool,
}

/// The fields of a floating-point number. Positions count from bit 0 of the element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    /// Where the number lies in the element.
    pub bits: Bits,
    /// Whether unused bits between the fields are ones.
    pub inner_pad: bool,
    /// How the mantissa's leading bit is kept.
    pub normalization: Normalization,
    /// The position of the sign bit.
    pub sign_position: u8,
    /// The position of the exponent's lowest bit.
    pub exponent_position: u8,
    /// The number of bits in the exponent.
    pub exponent_size: u8,
    /// The position of the mantissa's lowest bit.
    pub mantissa_position: u8,
    /// The number of bits in the mantissa.
    pub mantissa_size: u8,
    /// What is subtracted from the stored exponent.
    pub exponent_bias: u32,
}

/// How a mantissa's leading bit is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Normalization {
    /// It is stored, and may be clear.
    None,
    /// It is stored, and set in every number but zero.
    MsbSet,
    /// It is not stored.
    Implied,
}

/// How text is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    /// What follows the text in its field.
    pub padding: Padding,
    /// The encoding.
    pub charset: Charset,
}

/// What follows text in a fixed field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Padding {
    /// A zero byte, as in C.
    NullTerminated,
    /// Zero bytes, if there is room.
    NullPadded,
    /// Spaces, as in Fortran.
    SpacePadded,
}

/// The encoding of text or of a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Charset {
    /// US-ASCII, though real files put anything here.
    #[default]
    Ascii,
    /// UTF-8.
    Utf8,
}

/// One field of a compound.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// The field's name.
    pub name: BString,
    /// Where it starts in the record.
    pub offset: usize,
    /// Its type.
    pub datatype: Datatype,
}

/// What a reference points to, and how it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReferenceKind {
    /// The address of an object in the same file.
    Object,
    /// A selection in a dataset of the same file.
    Region,
    /// The form that 1.12 brought: an object, a region or an attribute, in any file.
    Revised,
}

/// An enumeration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    /// The integer type of the values.
    pub base: Datatype,
    /// The labels, in the order of their definition.
    pub variants: Vec<Variant>,
}

/// One label of an enumeration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The label.
    pub name: BString,
    /// Its value, as an element of the base type.
    pub value: smallvec::SmallVec<[u8; 8]>,
}

/// A fixed array as one element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    /// The type of the array's items.
    pub base: Datatype,
    /// The size of each axis.
    pub dims: Dims,
}

impl Array {
    /// The number of items.
    pub fn item_count(&self) -> usize {
        self.dims.iter().fold(1, |count: usize, &dim| count.saturating_mul(dim as usize))
    }
}

impl Datatype {
    /// The type that an enumeration, sequence, array or complex number is made of.
    pub fn base(&self) -> Option<&Datatype> {
        match &self.class {
            Class::Enum(enumeration) => Some(&enumeration.base),
            Class::Array(array) => Some(&array.base),
            Class::Sequence(base) | Class::Complex(base) => Some(base),
            _ => None,
        }
    }

    /// A compound's members; empty for every other class.
    pub fn members(&self) -> &[Member] {
        if let Class::Compound(members) = &self.class { members } else { &[] }
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> impl Iterator<Item = &Datatype> {
        self.base().into_iter().chain(self.members().iter().map(|member| &member.datatype))
    }

    /// The significant bits of a number, bitfield or time.
    pub fn bits(&self) -> Option<Bits> {
        match &self.class {
            Class::Integer { bits, .. } | Class::Time(bits) | Class::Bitfield(bits) => Some(*bits),
            Class::Float(float) => Some(float.bits),
            _ => None,
        }
    }

    /// Whether `test` holds for this type's class or for any nested in it.
    #[inline]
    pub fn contains(&self, test: &impl Fn(&Class) -> bool) -> bool {
        test(&self.class) || (self.has_parts() && self.parts_contain(test))
    }

    fn parts_contain(&self, test: &impl Fn(&Class) -> bool) -> bool {
        self.parts().any(|part| part.contains(test))
    }

    #[inline]
    fn has_parts(&self) -> bool {
        use Class::*;
        matches!(self.class, Compound(_) | Enum(_) | Sequence(_) | Array(_) | Complex(_))
    }

    /// Equality as libhdf5 has it: the order of members, and the encoding of variable-length text, do not count.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        fn sorted<T>(items: &[T], name: impl Fn(&T) -> &[u8]) -> Vec<&T> {
            let mut items: Vec<_> = items.iter().collect();
            items.sort_by(|a, b| name(a).cmp(name(b)));
            items
        }
        match (&self.class, &other.class) {
            _ if self.size != other.size => false,
            (a, b) if a == b => true,
            (Class::VarString(_), Class::VarString(_)) => true,
            (Class::Sequence(a), Class::Sequence(b)) => a.is_equivalent(b),
            (Class::Array(a), Class::Array(b)) => a.dims == b.dims && a.base.is_equivalent(&b.base),
            (Class::Enum(a), Class::Enum(b)) => {
                a.base == b.base && sorted(&a.variants, |it| &it.name) == sorted(&b.variants, |it| &it.name)
            }
            (Class::Compound(a), Class::Compound(b)) if a.len() == b.len() => {
                let mut pairs = sorted(a, |it| &it.name).into_iter().zip(sorted(b, |it| &it.name));
                pairs.all(|(a, b)| a.name == b.name && a.offset == b.offset && a.datatype.is_equivalent(&b.datatype))
            }
            _ => false,
        }
    }

    /// Whether an element points outside itself: to variable-length data, or as a reference.
    #[inline]
    pub fn is_indirect(&self) -> bool {
        self.contains(&|class| matches!(class, Class::VarString(_) | Class::Sequence(_) | Class::Reference(_)))
    }

    /// Whether any part of it is a reference.
    pub fn has_references(&self) -> bool {
        self.contains(&|class| matches!(class, Class::Reference(_)))
    }
}
