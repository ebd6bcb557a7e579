//! Zstandard frames, with one context for each thread.

use std::cell::RefCell;

use zstd::zstd_safe::{self, CCtx, DCtx};

use crate::Failure;

pub const DEFAULT_LEVEL: i32 = 3;

thread_local! {
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

pub use zstd_safe::compress_bound as bound;

fn failure(code: usize) -> Failure {
    zstd_safe::get_error_name(code).into()
}

pub fn compress(input: &[u8], level: i32, output: &mut [u8]) -> Result<usize, Failure> {
    COMPRESSOR.with_borrow_mut(|context| context.compress(output, input, level)).map_err(failure)
}

pub fn decompress(input: &[u8], output: &mut [u8]) -> Result<usize, Failure> {
    DECOMPRESSOR.with_borrow_mut(|context| context.decompress(output, input)).map_err(failure)
}
