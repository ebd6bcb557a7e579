//! zlib streams (RFC 1950 and 1951).
//!
//! Shuffled numbers are a row of byte planes, some constant, some noise and some worth a search. The
//! [`encoder`] tells them apart and is several times as fast on them as a general one. libdeflate does the rest.

mod block;
mod encoder;
mod huffman;
mod matcher;
mod survey;
mod token;

use std::cell::RefCell;

use libdeflater::{CompressionLvl, Compressor, DecompressionError, Decompressor, adler32};

use self::encoder::Encoder;
use self::matcher::Effort;
use super::{DAMAGED, TOO_LONG};
use crate::Failure;

/// Below this size, telling planes apart costs more than it saves.
const SMALL: usize = 2048;

/// libdeflate goes byte by byte once the input's end is this near, and so little can stand for a whole constant plane.
const MARGIN: usize = 64;
/// Up to this size, copying a stream to give it a margin costs less than that.
const MOST_COPIED: usize = 192 << 10;

thread_local! {
    static ENCODER: RefCell<Encoder> = RefCell::new(Encoder::new());
    static COMPRESSORS: RefCell<[Option<Compressor>; 10]> = RefCell::default();
    static DECOMPRESSOR: RefCell<(Decompressor, Vec<u8>)> = RefCell::default();
}

/// The room that [`compress`] needs for `size` bytes.
pub fn bound(size: usize) -> usize {
    size + size / 32 + 128
}

/// Compresses `input`, which is `planes` byte planes, at a `level` from 0 to 9.
pub fn compress(input: &[u8], planes: usize, level: u32, output: &mut [u8]) -> Result<usize, Failure> {
    let (header, body) = output.split_at_mut(2);
    header.copy_from_slice(&[0x78, [0x01, 0x01, 0x5e, 0x5e, 0x5e, 0x5e, 0x9c, 0xda, 0xda, 0xda][level as usize]]);
    let own = (level > 0 && input.len() >= SMALL)
        .then(|| ENCODER.with_borrow_mut(|encoder| encoder.encode(input, planes, Effort::at(level), body)));
    let size = match own.flatten() {
        Some(size) => size,
        None => COMPRESSORS.with_borrow_mut(|compressors| {
            let new = || Compressor::new(CompressionLvl::new(level as i32).unwrap_or_default());
            compressors[level as usize].get_or_insert_with(new).deflate_compress(input, body)
        })?,
    };
    body[size..size + 4].copy_from_slice(&adler32(input).to_be_bytes());
    Ok(2 + size + 4)
}

/// Bytes past the stream's end are ignored, as zlib does.
pub fn decompress(input: &[u8], output: &mut [u8]) -> Result<usize, Failure> {
    let inflate = |(decompressor, padded): &mut (Decompressor, Vec<u8>)| {
        let is_padded = input.len() <= MOST_COPIED && input.len() < output.len();
        if is_padded {
            input.clone_into(padded);
            padded.extend([0; MARGIN]);
        }
        decompressor.zlib_decompress(if is_padded { padded } else { input }, output)
    };
    DECOMPRESSOR.with_borrow_mut(inflate).map_err(|error| match error {
        DecompressionError::InsufficientSpace => TOO_LONG.into(),
        DecompressionError::BadData => DAMAGED.into(),
    })
}
