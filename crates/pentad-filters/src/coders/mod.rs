//! Compressed streams, apart from the filters that frame them.

pub mod bits;
pub mod lz4;
pub mod lzf;
pub mod rice;
pub mod zlib;
pub mod zstd;

pub const TOO_LONG: &str = "it holds more than a chunk can";
pub const DAMAGED: &str = "its stream is damaged";
