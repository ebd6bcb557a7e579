//! The Zstandard filter: one frame. Its one parameter, which may be left out, is the level.

use crate::coders::zstd;
use crate::{Buffer, Failure, Filter, Output, Step, id};

pub struct Zstd;

impl Filter for Zstd {
    fn id(&self) -> u16 {
        id::ZSTD
    }

    fn name(&self) -> &str {
        "zstd"
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let level = step.parameters.first().map_or(zstd::DEFAULT_LEVEL, |&level| level as i32);
        zstd::compress(input, level, output.room(zstd::bound(input.len()))?).map(Output::Written)
    }

    fn decode(&self, _: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        zstd::decompress(input, output).map(Output::Written)
    }
}
