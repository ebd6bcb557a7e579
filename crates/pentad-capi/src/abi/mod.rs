//! The types and constants of the C interface. `cargo xtask dist` turns this folder into the headers.
//!
//! It understands `pub const`, `pub type`, `c_enum!` and `#[repr(C)]` structs and unions. A field
//! named after a Rust keyword ends in `_`, which C does not see.

// Much of this is here for C programs alone.
#![allow(dead_code, non_camel_case_types, non_upper_case_globals, unused_imports)]

pub use std::ffi::{
    CStr, c_char, c_int, c_long, c_longlong, c_short, c_uchar, c_uint, c_ulong, c_ulonglong, c_ushort, c_void,
};

pub use bytemuck::Zeroable;
pub use libc::{FILE, off_t, time_t};

/// A C enumeration. In Rust it is an integer with constants, since C may pass any value.
macro_rules! c_enum {
    ($name:ident { $($variant:ident = $value:expr,)* }) => {
        pub type $name = c_int;
        $(pub const $variant: $name = $value;)*
    };
}

mod attribute;
mod cache;
mod connector;
mod dataset;
mod dataspace;
mod datatype;
mod driver;
mod driver_config;
mod error;
mod event_set;
mod fast_forward;
mod file;
mod filter;
mod group;
mod high_level;
mod id;
mod library;
mod link;
mod object;
mod plist;
mod reference;

pub use attribute::*;
pub use cache::*;
pub use connector::*;
pub use dataset::*;
pub use dataspace::*;
pub use datatype::*;
pub use driver::*;
pub use driver_config::*;
pub use error::*;
pub use event_set::*;
pub use fast_forward::*;
pub use file::*;
pub use filter::*;
pub use group::*;
pub use high_level::*;
pub use id::*;
pub use library::*;
pub use link::*;
pub use object::*;
pub use plist::*;
pub use reference::*;
