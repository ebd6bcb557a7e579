//! The deflate filter: one zlib stream. Its one parameter is the level.

use std::cell::RefCell;

use libdeflater::{CompressionLvl, Compressor, DecompressionError, Decompressor};

use super::TOO_LONG;
use crate::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step, id};

thread_local! {
    static DECOMPRESSOR: RefCell<Decompressor> = RefCell::new(Decompressor::new());
    static COMPRESSORS: RefCell<[Option<Compressor>; 10]> = RefCell::default();
}

pub struct Deflate;

fn level(parameters: &[u32]) -> Result<usize, Failure> {
    match *parameters {
        [level @ 0..=9] => Ok(level as usize),
        _ => Err("it needs a level from 0 to 9 as its one parameter".into()),
    }
}

impl Filter for Deflate {
    fn id(&self) -> u16 {
        id::DEFLATE
    }

    fn name(&self) -> &str {
        "deflate"
    }

    fn set_local(&self, parameters: &mut Parameters, _: &ChunkShape) -> Result<(), Failure> {
        level(parameters).map(drop)
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let level = level(step.parameters)?;
        COMPRESSORS.with_borrow_mut(|compressors| {
            let compressor = compressors[level]
                .get_or_insert_with(|| Compressor::new(CompressionLvl::new(level as i32).unwrap_or_default()));
            let output = output.room(compressor.zlib_compress_bound(input.len()))?;
            Ok(Output::Written(compressor.zlib_compress(input, output)?))
        })
    }

    fn decode(&self, _: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        match DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.zlib_decompress(input, output)) {
            Ok(size) => Ok(Output::Written(size)),
            Err(DecompressionError::InsufficientSpace) => Err(TOO_LONG.into()),
            Err(DecompressionError::BadData) => Err("its stream is damaged".into()),
        }
    }
}
