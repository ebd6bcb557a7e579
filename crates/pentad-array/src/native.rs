//! The type that a C program on this machine would hold a value in.

use pentad_format::Datatype;
use pentad_format::datatype::{ByteOrder, Class, Member, Placement, Variant};

use crate::{Context, Conversion, Error, Result, Rules};

/// C's `long double`.
pub const NATIVE_LONG_DOUBLE: Datatype = if cfg!(any(windows, all(target_vendor = "apple", target_arch = "aarch64"))) {
    Datatype::F64
} else if cfg!(target_arch = "x86_64") {
    Datatype::X87_EXTENDED
} else {
    Datatype::float(15, 112, ByteOrder::NATIVE)
};

static FLOATS: [Datatype; 4] = [Datatype::F16, Datatype::F32, Datatype::F64, NATIVE_LONG_DOUBLE];

/// Whether C has this very type.
pub(crate) fn is_native_number(datatype: &Datatype) -> bool {
    match datatype.class {
        Class::Integer { signed, .. } => {
            matches!(datatype.size, 1 | 2 | 4 | 8)
                && *datatype == Datatype::integer(datatype.size, signed, ByteOrder::NATIVE)
        }
        _ => FLOATS.contains(datatype),
    }
}

/// The smallest native type that holds `datatype`, laid out as C would, like `H5Tget_native_type`.
pub fn native(datatype: &Datatype) -> Result<Datatype> {
    native_with(datatype, Placement::C)
}

/// The same, with descriptors of another size.
pub fn native_with(datatype: &Datatype, placement: Placement) -> Result<Datatype> {
    let whole_size = |precision: u16| usize::from(precision).div_ceil(8).next_power_of_two().min(8);
    let inner = |base| native_with(base, placement);
    Ok(match &datatype.class {
        Class::Integer { bits, signed } => Datatype::integer(whole_size(bits.precision), *signed, ByteOrder::NATIVE),
        Class::Bitfield(bits) => Datatype::bitfield(whole_size(bits.precision), ByteOrder::NATIVE),
        // Few C programs know half precision, so it becomes `float`.
        Class::Float(_) => FLOATS[1..].iter().find(|native| native.size >= datatype.size).unwrap_or(&FLOATS[3]).clone(),
        Class::Time(_) => return Err(Error::Inconvertible("a time has no native type".into())),
        Class::String(_) | Class::Opaque(_) | Class::VarString(_) | Class::Reference(_) => datatype.placed(placement),
        Class::Sequence(base) => Datatype::sequence(inner(base)?, placement),
        Class::Array(array) => Datatype::array(inner(&array.base)?, &array.dims),
        Class::Complex(part) if part.size < 4 => Datatype::complex(Datatype::F32),
        Class::Complex(part) => Datatype::complex(inner(part)?),
        Class::Enum(enumeration) => {
            let base = inner(&enumeration.base)?;
            let conversion = Conversion::new(&enumeration.base, &base, Rules::Libhdf5)?;
            let variants = enumeration.variants.iter().map(|variant| {
                let mut value = smallvec::smallvec![0; base.size];
                conversion.run(&variant.value, &mut value, 1, &mut Context::default())?;
                Ok(Variant { name: variant.name.clone(), value })
            });
            Datatype::enumeration(base.clone(), variants.collect::<Result<_>>()?)
        }
        Class::Compound(members) => {
            let (mut end, mut widest) = (0_usize, 1);
            let members = members.iter().map(|member| {
                let datatype = inner(&member.datatype)?;
                let offset = end.next_multiple_of(alignment(&datatype));
                (end, widest) = (offset + datatype.size, widest.max(alignment(&datatype)));
                Ok(Member { name: member.name.clone(), offset, datatype })
            });
            let members = members.collect::<Result<Vec<_>>>()?;
            Datatype::compound(end.next_multiple_of(widest).max(1), members)
        }
    })
}

fn alignment(native: &Datatype) -> usize {
    use pentad_format::datatype::ReferenceKind::Region;
    match native.class {
        Class::String(_) | Class::Opaque(_) | Class::Reference(Region) => 1,
        Class::VarString(_) | Class::Sequence(_) | Class::Reference(_) => align_of::<usize>(),
        Class::Compound(_) | Class::Array(_) | Class::Complex(_) => native.parts().map(alignment).max().unwrap_or(1),
        _ => native.size,
    }
}
