//! The filters that are built in: their parameters and the frames around their streams.

mod bitshuffle;
mod blosc;
mod bzip2;
mod deflate;
mod fletcher32;
mod lz4;
mod lzf;
mod nbit;
mod scale_offset;
mod shuffle;
mod szip;
mod word;
mod zstd;

use std::cell::RefCell;
use std::sync::Arc;

use crate::coders::{DAMAGED, TOO_LONG};
use crate::{Buffer, Failure, Filter, Output, Step};

const BAD_PARAMETERS: &str = "its parameters are not valid";

pub fn all() -> Vec<Arc<dyn Filter>> {
    vec![
        Arc::new(deflate::Deflate),
        Arc::new(shuffle::Shuffle),
        Arc::new(fletcher32::Fletcher32),
        Arc::new(szip::Szip),
        Arc::new(nbit::Nbit),
        Arc::new(scale_offset::ScaleOffset),
        Arc::new(bzip2::Bzip2),
        Arc::new(lzf::Lzf),
        Arc::new(blosc::Blosc),
        Arc::new(lz4::Lz4),
        Arc::new(bitshuffle::Bitshuffle),
        Arc::new(zstd::Zstd),
    ]
}

/// The part of a decoder's `output` that a result of `size` bytes fills.
fn claim(output: &mut [u8], size: impl TryInto<usize>) -> Result<&mut [u8], Failure> {
    Ok(size.try_into().ok().and_then(|size| output.get_mut(..size)).ok_or(TOO_LONG)?)
}

/// The result of a filter that, where it is optional, is skipped unless it shrinks the chunk.
fn if_shrunk(step: &Step, input: &[u8], size: usize) -> Result<Output, Failure> {
    if step.optional && size >= input.len() { Err("it does not shrink".into()) } else { Ok(Output::Written(size)) }
}

/// The next `N` bytes of a frame.
fn take<const N: usize>(input: &mut &[u8]) -> Result<[u8; N], Failure> {
    Ok(input.split_off(..N).ok_or(DAMAGED)?.try_into()?)
}

/// The next part of a frame, whose size comes first and is read by `size`.
fn take_sized<'a>(input: &mut &'a [u8], size: fn([u8; 4]) -> u32) -> Result<&'a [u8], Failure> {
    let size = size(take(input)?) as usize;
    Ok(input.split_off(..size).ok_or(DAMAGED)?)
}

/// Fails unless a part of a frame decoded to the `expected` size.
fn require_size(size: usize, expected: usize) -> Result<(), Failure> {
    if size == expected { Ok(()) } else { Err(DAMAGED.into()) }
}

/// Lends this thread's two spare buffers of `size` bytes.
fn with_spares<T>(size: usize, work: impl FnOnce(&mut [u8], &mut [u8]) -> Result<T, Failure>) -> Result<T, Failure> {
    thread_local!(static SPARES: RefCell<[Buffer; 2]> = RefCell::default());
    SPARES.with_borrow_mut(|[first, second]| work(first.room(size)?, second.room(size)?))
}
