//! The invariants of a datatype, which conversions rely on to stay inside an element.

use super::{Bits, ByteOrder, Class, Datatype, Float, MAX_NESTING, Member};
use crate::MAX_RANK;

type Verdict = Result<(), &'static str>;

fn require(holds: bool, why: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(why) }
}

impl Datatype {
    /// Says what makes the type impossible, if anything does.
    pub fn validate(&self) -> Verdict {
        self.validate_at(0)
    }

    fn validate_at(&self, depth: usize) -> Verdict {
        require(depth <= MAX_NESTING, "a datatype is nested more than 128 deep")?;
        require(self.size > 0, "a datatype has no size")?;
        require(u32::try_from(self.size).is_ok(), "a datatype is 4 GiB or larger")?;
        if self.has_parts() {
            self.parts().try_for_each(|part| part.validate_at(depth + 1))?;
        }
        match &self.class {
            Class::Integer { bits, .. } | Class::Bitfield(bits) | Class::Time(bits) => {
                require(bits.order != ByteOrder::Vax, "only floats may be in VAX order")?;
                self.validate_bits(*bits)
            }
            Class::Float(float) => self.validate_float(float),
            Class::Opaque(tag) => require(tag.len() <= 248, "an opaque type's tag is over 248 bytes long"),
            Class::Compound(members) => self.validate_members(members),
            Class::Enum(enumeration) => {
                let is_integer = matches!(enumeration.base.class, Class::Integer { .. } | Class::Bitfield(_));
                require(
                    is_integer && enumeration.base.size == self.size,
                    "an enum's base is not an integer of its size",
                )?;
                require(enumeration.variants.len() <= 0xffff, "an enum has over 65,535 labels")?;
                let sized = enumeration.variants.iter().all(|variant| variant.value.len() == self.size);
                require(sized, "an enum's value differs in size from its base")
            }
            Class::Array(array) => {
                require((1..=MAX_RANK).contains(&array.dims.len()), "an array type has no axes, or more than 32")?;
                let size = array.base.size.checked_mul(array.item_count());
                require(size == Some(self.size), "an array type's size is not that of its items")
            }
            Class::Complex(base) => {
                let sound = matches!(base.class, Class::Float(_)) && self.size == 2 * base.size;
                require(sound, "a complex number is not made of two floats")
            }
            Class::String(_) | Class::VarString(_) | Class::Sequence(_) | Class::Reference(_) => Ok(()),
        }
    }

    #[inline(always)]
    fn holds_bits(&self, position: impl Into<u64>, count: impl Into<u64>) -> bool {
        position.into() + count.into() <= 8 * self.size as u64
    }

    #[inline(always)]
    fn validate_bits(&self, bits: Bits) -> Verdict {
        // Its offset and its precision reach no further, and each conversion would go through all the rest.
        require(self.size <= 16 << 10, "a number takes more than 16 KiB")?;
        require(bits.precision > 0, "a number has no significant bits")?;
        require(self.holds_bits(bits.offset, bits.precision), "a number's bits lie outside its bytes")
    }

    #[inline(always)]
    fn validate_float(&self, float: &Float) -> Verdict {
        self.validate_bits(float.bits)?;
        require(float.exponent_size > 0 && float.mantissa_size > 0, "a float has no exponent or no mantissa")?;
        require(float.bits.order != ByteOrder::Vax || self.size.is_multiple_of(2), "a VAX float has an odd size")?;
        let inside = self.holds_bits(float.sign_position, 1_u8)
            && self.holds_bits(float.exponent_position, float.exponent_size)
            && self.holds_bits(float.mantissa_position, float.mantissa_size);
        require(inside, "a float's fields lie outside its bytes")
    }

    #[inline(never)]
    fn validate_members(&self, members: &[Member]) -> Verdict {
        require(members.len() <= 0xffff, "a compound has over 65,535 members")?;
        let span = |member: &Member| (member.offset, member.offset.saturating_add(member.datatype.size));
        let mut spans: smallvec::SmallVec<[_; 16]> = members.iter().map(span).collect();
        spans.sort_unstable();
        require(spans.iter().all(|&(_, end)| end <= self.size), "a member lies outside its compound")?;
        require(spans.windows(2).all(|pair| pair[0].1 <= pair[1].0), "two members of a compound overlap")
    }
}
