//! Rust types as elements of datasets and attributes.
//!
//! | Rust | HDF5 |
//! |---|---|
//! | `i8` to `i128`, `u8` to `u128`, `isize`, `usize` | integer |
//! | [`f16`](struct@f16), [`bf16`], `f32`, `f64` | float |
//! | `bool` | the enum `FALSE`, `TRUE`, as in h5py |
//! | [`Complex`] | the compound `r`, `i`, as in h5py; HDF5's own complex class reads too |
//! | `String`, `&str`, [`BString`] | variable-length string; every kind of string reads as `String` |
//! | [`FixedAscii`], [`FixedUnicode`] | fixed-length string |
//! | `[T; N]` | array |
//! | `Vec<T>` | variable-length sequence |
//! | tuples, and structs that derive [`H5Type`](macro@crate::H5Type) | compound, matched by field name |
//! | enums that derive it | enum, matched by label |
//! | [`ObjectReference`], [`RegionReference`], [`Reference`] | references |
//!
//! For a type that is known only at run time, see [`Value`](crate::Value).

mod composite;
mod cursor;
mod number;
mod reference;
mod string;

pub use bstr::BString;
pub use half::{bf16, f16};
pub use num_complex::Complex;

pub use self::composite::{enumeration, sequence, unknown_variant};
pub use self::cursor::{Reader, Writer};
pub use self::reference::{ObjectReference, Reference, RegionReference};
pub use self::string::{FixedAscii, FixedString, FixedUnicode, var_string};
use crate::{Datatype, Result};

/// A variable-length sequence, under the name that hdf5-metno uses.
pub type VarLenArray<T> = Vec<T>;
/// A variable-length string, under the name that hdf5-metno uses.
pub type VarLenUnicode = String;
/// A variable-length string of bytes, under the name that hdf5-metno uses.
pub type VarLenAscii = BString;
/// A datatype, under the name that hdf5-metno uses.
pub type TypeDescriptor = Datatype;

/// A type that can be written. Derive [`H5Type`](macro@crate::H5Type) to get it.
pub trait Element: Sized + Sync {
    /// The size of [`datatype`](Self::datatype), which is how many bytes [`encode`](Self::encode) gives.
    const SIZE: usize;

    /// The HDF5 type of an encoded value.
    fn datatype() -> Datatype;

    /// Gives the value's bytes.
    fn encode(&self, out: &mut Writer) -> Result<()>;

    /// The values' own memory, if that is their encoding.
    fn as_bytes(_values: &[Self]) -> Option<&[u8]> {
        None
    }
}

/// A type that can be read and written.
///
/// ```
/// use pentad::{File, H5Type};
///
/// #[derive(H5Type, Clone, Copy, Debug, PartialEq)]
/// #[repr(u8)]
/// enum Quality { Good = 1, Suspect = 2 }
///
/// #[derive(H5Type, Debug, PartialEq)]
/// struct Sample {
///     station: String,
///     #[hdf5(rename = "T")]
///     temperature: f32,
///     quality: Quality,
/// }
///
/// # let folder = tempfile::tempdir()?;
/// let file = File::create(folder.path().join("samples.h5"))?;
/// let samples = vec![Sample { station: "Tromsø".into(), temperature: -3.5, quality: Quality::Good }];
/// let data = file.new_dataset_builder().with_data(&samples).create("samples")?;
/// assert_eq!(data.read_raw::<Sample>()?, samples);
/// # Ok::<(), pentad::Error>(())
/// ```
///
/// An enum that holds data has no HDF5 form:
///
/// ```compile_fail
/// #[derive(pentad::H5Type)]
/// enum Shape { Circle(f32) }
/// ```
pub trait H5Type: Element + Send {
    /// Takes a value from its bytes.
    fn decode(input: &mut Reader) -> Result<Self>;

    /// The values' own memory, if that is their encoding and any bytes are a value.
    fn as_bytes_mut(_values: &mut [Self]) -> Option<&mut [u8]> {
        None
    }

    /// `count` values of zero bytes, for a type with [`as_bytes_mut`](Self::as_bytes_mut). `None` if there is no
    /// such value, or no memory.
    fn zeroed(_count: usize) -> Option<Vec<Self>> {
        None
    }
}
