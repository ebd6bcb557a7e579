//! Numbers, whose memory is their encoding, and `bool`.

use half::{bf16, f16};
use num_complex::Complex;
use pentad_format::datatype::ByteOrder;

use super::{Element, H5Type, Reader, Writer, enumeration};
use crate::{Datatype, Result};

macro_rules! plain {
    ($($type:ty => $datatype:expr,)*) => {$(
        impl Element for $type {
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn datatype() -> Datatype {
                $datatype
            }

            #[inline]
            fn encode(&self, out: &mut Writer) -> Result<()> {
                out.put(bytemuck::bytes_of(self));
                Ok(())
            }

            #[inline]
            fn as_bytes(values: &[Self]) -> Option<&[u8]> {
                Some(bytemuck::cast_slice(values))
            }
        }

        impl H5Type for $type {
            #[inline]
            fn decode(input: &mut Reader) -> Result<Self> {
                Ok(bytemuck::pod_read_unaligned(input.take(Self::SIZE)))
            }

            #[inline]
            fn as_bytes_mut(values: &mut [Self]) -> Option<&mut [u8]> {
                Some(bytemuck::cast_slice_mut(values))
            }

            fn zeroed(count: usize) -> Option<Vec<Self>> {
                pentad_array::pages::zeroed_vec(count)
            }
        }
    )*};
}

plain! {
    i8 => Datatype::I8,
    i16 => Datatype::I16,
    i32 => Datatype::I32,
    i64 => Datatype::I64,
    i128 => Datatype::integer(Self::SIZE, true, ByteOrder::NATIVE),
    isize => Datatype::integer(Self::SIZE, true, ByteOrder::NATIVE),
    u8 => Datatype::U8,
    u16 => Datatype::U16,
    u32 => Datatype::U32,
    u64 => Datatype::U64,
    u128 => Datatype::integer(Self::SIZE, false, ByteOrder::NATIVE),
    usize => Datatype::integer(Self::SIZE, false, ByteOrder::NATIVE),
    f16 => Datatype::F16,
    bf16 => Datatype::BF16,
    f32 => Datatype::F32,
    f64 => Datatype::F64,
    Complex<f32> => Datatype::packed([("r", Datatype::F32), ("i", Datatype::F32)]),
    Complex<f64> => Datatype::packed([("r", Datatype::F64), ("i", Datatype::F64)]),
}

impl Element for bool {
    const SIZE: usize = 1;

    fn datatype() -> Datatype {
        enumeration(&[("FALSE", 0_i8), ("TRUE", 1)])
    }

    #[inline]
    fn encode(&self, out: &mut Writer) -> Result<()> {
        u8::from(*self).encode(out)
    }

    #[inline]
    fn as_bytes(values: &[Self]) -> Option<&[u8]> {
        Some(bytemuck::cast_slice(values))
    }
}

impl H5Type for bool {
    #[inline]
    fn decode(input: &mut Reader) -> Result<Self> {
        match i8::decode(input)? {
            0 => Ok(false),
            1 => Ok(true),
            other => Err(super::unknown_variant::<Self>(other.into())),
        }
    }
}
