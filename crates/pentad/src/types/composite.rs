//! Arrays, sequences, tuples and enums.

use pentad_array::Arena;
use pentad_format::datatype::{Class, Variant};

use super::{Element, H5Type, Reader, Writer};
use crate::{Datatype, Error, Result};

/// The enum with these labels, whose base is the integer type `T`.
pub fn enumeration<T: Element + bytemuck::NoUninit>(labels: &[(&str, T)]) -> Datatype {
    let variant = |(name, value): &(&str, T)| Variant { name: (*name).into(), value: bytemuck::bytes_of(value).into() };
    Datatype::enumeration(T::datatype(), labels.iter().map(variant).collect())
}

/// The variable-length sequence of `base`.
pub fn sequence(base: Datatype) -> Datatype {
    Datatype::sequence(base, Arena::PLACEMENT)
}

/// The error for a stored value that is no variant of the enum `T`.
#[cold]
pub fn unknown_variant<T>(value: i128) -> Error {
    pentad_array::Error::Inexact(format!("{value} is not a value of {}", std::any::type_name::<T>())).into()
}

impl<T: Element, const N: usize> Element for [T; N] {
    const SIZE: usize = N * T::SIZE;

    /// Nested arrays make one array with several axes.
    fn datatype() -> Datatype {
        let item = T::datatype();
        match &item.class {
            Class::Array(inner) => Datatype::array(inner.base.clone(), &[&[N as u64], &inner.dims[..]].concat()),
            _ => Datatype::array(item, &[N as u64]),
        }
    }

    #[inline]
    fn encode(&self, out: &mut Writer) -> Result<()> {
        self.iter().try_for_each(|item| item.encode(out))
    }

    #[inline]
    fn as_bytes(values: &[Self]) -> Option<&[u8]> {
        T::as_bytes(values.as_flattened())
    }
}

impl<T: H5Type, const N: usize> H5Type for [T; N] {
    #[inline]
    fn decode(input: &mut Reader) -> Result<Self> {
        let items: smallvec::SmallVec<[T; N]> = (0..N).map(|_| T::decode(input)).collect::<Result<_>>()?;
        Ok(items.into_inner().unwrap_or_else(|_| unreachable!("N items were decoded")))
    }

    #[inline]
    fn as_bytes_mut(values: &mut [Self]) -> Option<&mut [u8]> {
        T::as_bytes_mut(values.as_flattened_mut())
    }
}

impl<T: Element> Element for Vec<T> {
    const SIZE: usize = Arena::PLACEMENT.sequence;

    fn datatype() -> Datatype {
        sequence(T::datatype())
    }

    fn encode(&self, out: &mut Writer) -> Result<()> {
        if let Some(bytes) = T::as_bytes(self) {
            out.put_indirect(bytes);
        } else {
            let mut bytes = vec![0; self.len() * T::SIZE];
            Writer::pack(self.iter(), &mut bytes, out.arena)?;
            out.put_indirect(&bytes);
        }
        Ok(())
    }
}

impl<T: H5Type> H5Type for Vec<T> {
    fn decode(input: &mut Reader) -> Result<Self> {
        Reader::unpack(input.take_indirect()?, input.arena).collect()
    }
}

/// Tuples are compounds whose fields are named by their positions.
macro_rules! tuple {
    ($($item:ident $index:tt),+) => {
        impl<$($item: Element),+> Element for ($($item,)+) {
            const SIZE: usize = 0 $(+ $item::SIZE)+;

            fn datatype() -> Datatype {
                Datatype::packed([$((stringify!($index), $item::datatype())),+])
            }

            #[inline]
            fn encode(&self, out: &mut Writer) -> Result<()> {
                $(self.$index.encode(out)?;)+
                Ok(())
            }
        }

        impl<$($item: H5Type),+> H5Type for ($($item,)+) {
            #[inline]
            fn decode(input: &mut Reader) -> Result<Self> {
                Ok(($($item::decode(input)?,)+))
            }
        }
    };
}

for_each_tuple!(tuple);
