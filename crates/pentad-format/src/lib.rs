//! The structures of the HDF5 file format, to and from bytes.
//!
//! Each module holds one structure of the File Format Specification 4.0, with its decoder beside its
//! encoder. Nothing here does I/O, and no input makes a decoder panic.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod checksum;
mod dataspace;
mod decoder;
mod encoder;
mod error;
mod field;
mod profile;

pub mod array;
pub mod btree1;
pub mod btree2;
pub mod chunk_record;
pub mod data_sums;
pub mod datatype;
pub mod external_files;
pub mod file_space;
pub mod fill;
pub mod fractal_heap;
pub mod free_space;
pub mod global_heap;
pub mod header;
pub mod history;
pub mod layout;
pub mod local_heap;
pub mod mapping;
pub mod object;
pub mod pipeline;
pub mod reference;
pub mod superblock;
pub mod symbols;

pub use checksum::{checksum, checksum_holds, lookup3};
pub use dataspace::{Dataspace, Dims, MAX_RANK, UNLIMITED, product};
pub use datatype::Datatype;
pub use decoder::Decoder;
pub use encoder::{Encoder, bytes_for, largest_in};
pub use error::{Cause, Error, Result};
pub use profile::{Address, Bounds, Release, Widths};
