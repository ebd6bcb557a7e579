//! Pipeline steps for the built-in filters, with the flags and parameters that libhdf5, h5py and the usual plugins use.

use crate::{FilterSpec, id};

/// Deflate at a `level` from 0 to 9.
pub fn deflate(level: u32) -> FilterSpec {
    FilterSpec::new(id::DEFLATE, true, &[level])
}

/// Byte shuffling, which helps the compressor after it.
pub fn shuffle() -> FilterSpec {
    FilterSpec::new(id::SHUFFLE, true, &[])
}

/// The Fletcher32 checksum.
pub fn fletcher32() -> FilterSpec {
    FilterSpec::new(id::FLETCHER32, false, &[])
}

/// Stores only the significant bits of each number.
pub fn nbit() -> FilterSpec {
    FilterSpec::new(id::NBIT, true, &[])
}

/// What the scale-offset filter keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Integers in this many bits; 0 chooses enough to lose nothing.
    Integer(u32),
    /// Floats to this many decimal places, which is lossy.
    Decimal(i32),
}

/// Stores each number's difference from the chunk's minimum.
pub fn scale_offset(scale: Scale) -> FilterSpec {
    let parameters = match scale {
        Scale::Decimal(places) => [0, places as u32],
        Scale::Integer(bits) => [2, bits],
    };
    FilterSpec::new(id::SCALE_OFFSET, true, &parameters)
}

/// What szip codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SzipCoding {
    /// The values themselves.
    Entropy = 4,
    /// The differences between neighbours.
    NearestNeighbor = 32,
}

/// Szip, with an even number of up to 32 elements in a block.
pub fn szip(coding: SzipCoding, pixels_per_block: u32) -> FilterSpec {
    // libhdf5 always sets the options "raw" and "allow k = 13".
    FilterSpec::new(id::SZIP, true, &[coding as u32 | 128 | 1, pixels_per_block])
}

/// LZF.
pub fn lzf() -> FilterSpec {
    FilterSpec::new(id::LZF, true, &[])
}

/// Zstandard at a `level` of up to 22.
pub fn zstd(level: i32) -> FilterSpec {
    FilterSpec::new(id::ZSTD, true, &[level as u32])
}

/// LZ4.
pub fn lz4() -> FilterSpec {
    FilterSpec::new(id::LZ4, true, &[0])
}

/// bzip2 at a `level` from 1 to 9.
pub fn bzip2(level: u32) -> FilterSpec {
    FilterSpec::new(id::BZIP2, true, &[level])
}

/// What follows bit shuffling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitshuffleCodec {
    /// No compression.
    None,
    /// LZ4.
    Lz4,
    /// Zstandard at this level.
    Zstd(i32),
}

/// Bit shuffling.
pub fn bitshuffle(codec: BitshuffleCodec) -> FilterSpec {
    let parameters: &[u32] = match codec {
        BitshuffleCodec::None => &[0, 0],
        BitshuffleCodec::Lz4 => &[0, 2],
        BitshuffleCodec::Zstd(level) => &[0, 3, level as u32],
    };
    FilterSpec::new(id::BITSHUFFLE, true, parameters)
}

/// The compressor inside Blosc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BloscCodec {
    /// Blosc's own.
    BloscLz,
    /// LZ4.
    Lz4,
    /// LZ4 with a longer search.
    Lz4Hc,
    /// Snappy.
    Snappy,
    /// Deflate.
    Zlib,
    /// Zstandard.
    Zstd,
}

/// What Blosc does before it compresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BloscShuffle {
    /// Nothing.
    None,
    /// Byte shuffling.
    Byte,
    /// Bit shuffling.
    Bit,
}

/// Blosc at a `level` from 0 to 9.
pub fn blosc(codec: BloscCodec, level: u32, shuffle: BloscShuffle) -> FilterSpec {
    FilterSpec::new(id::BLOSC, true, &[0, 0, 0, 0, level, shuffle as u32, codec as u32])
}
