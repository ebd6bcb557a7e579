//! The types that programs know by name.

use pentad_array::NATIVE_LONG_DOUBLE;
use pentad_format::Datatype;
use pentad_format::datatype::ByteOrder::{self, Big, Little};
use pentad_format::datatype::{Bits, Charset, Class, Float, Padding, Placement, ReferenceKind};

use crate::prelude::*;

fn native(size: usize, signed: bool) -> Datatype {
    Datatype::integer(size, signed, ByteOrder::NATIVE)
}

/// C's `int_fast16_t` and its kin, which glibc makes as wide as a pointer.
fn fast(size: usize, signed: bool) -> Datatype {
    native(if cfg!(target_env = "gnu") { size_of::<usize>() } else { size }, signed)
}

fn vax(exponent_size: u8, mantissa_size: u8) -> Datatype {
    let float = Float::ieee(exponent_size, mantissa_size, ByteOrder::Vax);
    let class = Class::Float(Float { exponent_bias: float.exponent_bias + 2, ..float });
    Datatype { size: usize::from(float.bits.precision / 8), class }
}

fn time(size: usize, order: ByteOrder) -> Datatype {
    Datatype { size, class: Class::Time(Bits::whole(size, order)) }
}

id::predefined! {
    fn all() -> Datatype;

    H5T_STD_I8BE = Datatype::integer(1, true, Big);
    H5T_STD_U8BE = Datatype::integer(1, false, Big);
    H5T_STD_B8BE = Datatype::bitfield(1, Big);
    H5T_STD_I8LE = Datatype::integer(1, true, Little);
    H5T_STD_U8LE = Datatype::integer(1, false, Little);
    H5T_STD_B8LE = Datatype::bitfield(1, Little);
    H5T_STD_I16BE = Datatype::integer(2, true, Big);
    H5T_STD_U16BE = Datatype::integer(2, false, Big);
    H5T_STD_B16BE = Datatype::bitfield(2, Big);
    H5T_STD_I16LE = Datatype::integer(2, true, Little);
    H5T_STD_U16LE = Datatype::integer(2, false, Little);
    H5T_STD_B16LE = Datatype::bitfield(2, Little);
    H5T_STD_I32BE = Datatype::integer(4, true, Big);
    H5T_STD_U32BE = Datatype::integer(4, false, Big);
    H5T_STD_B32BE = Datatype::bitfield(4, Big);
    H5T_STD_I32LE = Datatype::integer(4, true, Little);
    H5T_STD_U32LE = Datatype::integer(4, false, Little);
    H5T_STD_B32LE = Datatype::bitfield(4, Little);
    H5T_STD_I64BE = Datatype::integer(8, true, Big);
    H5T_STD_U64BE = Datatype::integer(8, false, Big);
    H5T_STD_B64BE = Datatype::bitfield(8, Big);
    H5T_STD_I64LE = Datatype::integer(8, true, Little);
    H5T_STD_U64LE = Datatype::integer(8, false, Little);
    H5T_STD_B64LE = Datatype::bitfield(8, Little);

    H5T_IEEE_F16BE = Datatype::float(5, 10, Big);
    H5T_COMPLEX_IEEE_F16BE = Datatype::complex(Datatype::float(5, 10, Big));
    H5T_IEEE_F16LE = Datatype::float(5, 10, Little);
    H5T_COMPLEX_IEEE_F16LE = Datatype::complex(Datatype::float(5, 10, Little));
    H5T_IEEE_F32BE = Datatype::float(8, 23, Big);
    H5T_COMPLEX_IEEE_F32BE = Datatype::complex(Datatype::float(8, 23, Big));
    H5T_IEEE_F32LE = Datatype::float(8, 23, Little);
    H5T_COMPLEX_IEEE_F32LE = Datatype::complex(Datatype::float(8, 23, Little));
    H5T_IEEE_F64BE = Datatype::float(11, 52, Big);
    H5T_COMPLEX_IEEE_F64BE = Datatype::complex(Datatype::float(11, 52, Big));
    H5T_IEEE_F64LE = Datatype::float(11, 52, Little);
    H5T_COMPLEX_IEEE_F64LE = Datatype::complex(Datatype::float(11, 52, Little));
    H5T_FLOAT_BFLOAT16BE = Datatype::float(8, 7, Big);
    H5T_FLOAT_BFLOAT16LE = Datatype::float(8, 7, Little);
    H5T_FLOAT_F8E4M3 = Datatype::F8_E4M3;
    H5T_FLOAT_F8E5M2 = Datatype::F8_E5M2;
    H5T_FLOAT_F6E2M3 = Datatype::F6_E2M3;
    H5T_FLOAT_F6E3M2 = Datatype::F6_E3M2;
    H5T_FLOAT_F4E2M1 = Datatype::F4_E2M1;
    H5T_VAX_F32 = vax(8, 23);
    H5T_VAX_F64 = vax(11, 52);

    H5T_UNIX_D32BE = time(4, Big);
    H5T_UNIX_D32LE = time(4, Little);
    H5T_UNIX_D64BE = time(8, Big);
    H5T_UNIX_D64LE = time(8, Little);
    H5T_C_S1 = Datatype::string(1, Padding::NullTerminated, Charset::Ascii);
    H5T_FORTRAN_S1 = Datatype::string(1, Padding::SpacePadded, Charset::Ascii);
    H5T_STD_REF_OBJ = Datatype::reference(ReferenceKind::Object, Placement::C);
    H5T_STD_REF_DSETREG = Datatype::reference(ReferenceKind::Region, Placement::C);
    H5T_STD_REF = Datatype::reference(ReferenceKind::Revised, Placement::C);

    H5T_NATIVE_SCHAR = Datatype::I8;
    H5T_NATIVE_UCHAR = Datatype::U8;
    H5T_NATIVE_SHORT = Datatype::I16;
    H5T_NATIVE_USHORT = Datatype::U16;
    H5T_NATIVE_INT = Datatype::I32;
    H5T_NATIVE_UINT = Datatype::U32;
    H5T_NATIVE_LLONG = Datatype::I64;
    H5T_NATIVE_ULLONG = Datatype::U64;
    H5T_NATIVE_HADDR = Datatype::U64;
    H5T_NATIVE_HSIZE = Datatype::U64;
    H5T_NATIVE_HSSIZE = Datatype::I64;
    H5T_NATIVE_HERR = Datatype::I32;
    H5T_NATIVE_HBOOL = Datatype::U8;
    H5T_NATIVE_FLOAT16 = Datatype::F16;
    H5T_NATIVE_FLOAT = Datatype::F32;
    H5T_NATIVE_DOUBLE = Datatype::F64;
    H5T_NATIVE_LONG = native(size_of::<c_long>(), true);
    H5T_NATIVE_ULONG = native(size_of::<c_ulong>(), false);
    H5T_NATIVE_LDOUBLE = NATIVE_LONG_DOUBLE;
    H5T_NATIVE_FLOAT_COMPLEX = Datatype::complex(Datatype::F32);
    H5T_NATIVE_DOUBLE_COMPLEX = Datatype::complex(Datatype::F64);
    H5T_NATIVE_LDOUBLE_COMPLEX = Datatype::complex(NATIVE_LONG_DOUBLE);
    H5T_NATIVE_OPAQUE = Datatype::opaque(1, "");
    H5T_NATIVE_B8 = Datatype::bitfield(1, ByteOrder::NATIVE);
    H5T_NATIVE_INT8 = Datatype::I8;
    H5T_NATIVE_INT_LEAST8 = Datatype::I8;
    H5T_NATIVE_INT_FAST8 = Datatype::I8;
    H5T_NATIVE_UINT8 = Datatype::U8;
    H5T_NATIVE_UINT_LEAST8 = Datatype::U8;
    H5T_NATIVE_UINT_FAST8 = Datatype::U8;
    H5T_NATIVE_B16 = Datatype::bitfield(2, ByteOrder::NATIVE);
    H5T_NATIVE_INT16 = Datatype::I16;
    H5T_NATIVE_INT_LEAST16 = Datatype::I16;
    H5T_NATIVE_INT_FAST16 = fast(2, true);
    H5T_NATIVE_UINT16 = Datatype::U16;
    H5T_NATIVE_UINT_LEAST16 = Datatype::U16;
    H5T_NATIVE_UINT_FAST16 = fast(2, false);
    H5T_NATIVE_B32 = Datatype::bitfield(4, ByteOrder::NATIVE);
    H5T_NATIVE_INT32 = Datatype::I32;
    H5T_NATIVE_INT_LEAST32 = Datatype::I32;
    H5T_NATIVE_INT_FAST32 = fast(4, true);
    H5T_NATIVE_UINT32 = Datatype::U32;
    H5T_NATIVE_UINT_LEAST32 = Datatype::U32;
    H5T_NATIVE_UINT_FAST32 = fast(4, false);
    H5T_NATIVE_B64 = Datatype::bitfield(8, ByteOrder::NATIVE);
    H5T_NATIVE_INT64 = Datatype::I64;
    H5T_NATIVE_INT_LEAST64 = Datatype::I64;
    H5T_NATIVE_INT_FAST64 = Datatype::I64;
    H5T_NATIVE_UINT64 = Datatype::U64;
    H5T_NATIVE_UINT_LEAST64 = Datatype::U64;
    H5T_NATIVE_UINT_FAST64 = Datatype::U64;
}
