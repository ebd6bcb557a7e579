//! The heaps, which hold pieces of any size.

pub(crate) mod fractal;
pub(crate) mod global;
pub(crate) mod local;
