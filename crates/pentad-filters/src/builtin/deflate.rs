//! The deflate filter: one zlib stream. Its one parameter is the level.

use crate::coders::zlib;
use crate::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step, id};

pub struct Deflate;

fn level(parameters: &[u32]) -> Result<u32, Failure> {
    match *parameters {
        [level @ 0..=9] => Ok(level),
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
        let output = output.room(zlib::bound(input.len()))?;
        zlib::compress(input, step.planes, level(step.parameters)?, output).map(Output::Written)
    }

    fn decode(&self, _: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        zlib::decompress(input, output).map(Output::Written)
    }
}
