//! h5py's LZF filter: one stream. Its parameters are two version numbers and the size of a chunk.

use super::if_shrunk;
use crate::coders::lzf::{self, Dialect};
use crate::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step, id};

pub struct Lzf;

impl Filter for Lzf {
    fn id(&self) -> u16 {
        id::LZF
    }

    fn name(&self) -> &str {
        "lzf"
    }

    fn set_local(&self, parameters: &mut Parameters, chunk: &ChunkShape) -> Result<(), Failure> {
        *parameters = Parameters::from_slice(&[4, 0x0105, chunk.size().try_into().unwrap_or(0)]);
        Ok(())
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        if_shrunk(step, input, lzf::compress(input, Dialect::Lzf, output.room(lzf::bound(input.len()))?))
    }

    fn decode(&self, _: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        lzf::decompress(input, Dialect::Lzf, output).map(Output::Written)
    }
}
