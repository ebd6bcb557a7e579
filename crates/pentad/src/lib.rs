//! HDF5 in Rust: fast, crash-safe and compatible with libhdf5.
//!
//! ```
//! use pentad::ndarray::Array2;
//! use pentad::{File, s};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("weather.h5");
//! let grid = Array2::from_shape_fn((200, 300), |(row, column)| (row + column) as f32);
//! let file = File::create(&path)?;
//! let data = file.new_dataset_builder().with_data(&grid).shuffle().deflate(4).create("day 1/temperature")?;
//! data.set_attr("units", &"K")?;
//! file.close()?;
//! # drop(data);
//!
//! let data = File::open(&path)?.dataset("day 1/temperature")?;
//! assert_eq!(data.read_slice_1d::<f64>(s![10, 5..8])?.to_vec(), [15.0, 16.0, 17.0]);
//! assert_eq!(data.attr("units")?.read_scalar::<String>()?, "K");
//! # Ok::<(), pentad::Error>(())
//! ```
//!
//! A [`File`] is a tree of [`Group`]s whose leaves are [`Dataset`]s, and each of those may have [`Attribute`]s.
//! All four are `Clone + Send + Sync`, and keep their file open. [`types`] lists what elements can be, and
//! [`Selection`] how to name some of them.
//!
//! Elements are converted between the file's type and yours. A conversion that would change a value is an error,
//! unless you ask for it with [`Dataset::lossy`]. Narrowing a float may round.

#![warn(missing_docs)]
#![forbid(unsafe_code)]

/// Calls a macro for tuples of one to eight items, with a type name and an index for each.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        $apply!(A 0);
        $apply!(A 0, B 1);
        $apply!(A 0, B 1, C 2);
        $apply!(A 0, B 1, C 2, D 3);
        $apply!(A 0, B 1, C 2, D 3, E 4);
        $apply!(A 0, B 1, C 2, D 3, E 4, F 5);
        $apply!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $apply!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
    };
}

#[macro_use]
mod container;
#[macro_use]
mod object;

mod attribute;
mod content;
mod copy;
mod dataset;
pub mod diff;
mod extents;
mod file;
mod group;
pub mod parallel;
mod references;
mod selection;
pub mod tiers;
mod transfer;
pub mod types;
mod value;

pub use ndarray::{self, s};
pub use pentad_derive::H5Type;
pub use pentad_engine::{
    CopyOptions, Error, ErrorKind, Link, LinkAccess, ObjectInfo, ObjectKind, Order, Recovered, Recovery, Result,
    SharedIndexSpec, Target, Version, check, driver,
};
pub use pentad_filters as filters;
pub use pentad_format::file_space::{FileSpace, Strategy};
pub use pentad_format::{Bounds, Datatype, Release, datatype};
pub use pentad_store::Locking;

pub use self::attribute::{Attribute, AttributeBuilder};
pub use self::dataset::*;
pub use self::extents::{Extent, Extents};
pub use self::file::{File, FileBuilder, Transaction};
pub use self::group::{Group, GroupBuilder, Member};
pub use self::object::{NamedType, Object};
pub use self::selection::{Axis, Selection};
pub use self::types::H5Type;
pub use self::value::Value;

const _: () = {
    const fn is_shareable<T: Clone + Send + Sync>() {}
    is_shareable::<(File, Group, Dataset, Attribute, Object, NamedType)>();
};
