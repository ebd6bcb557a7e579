//! The bzip2 filter: one stream. Its one parameter, which may be left out, is the level.

use std::io::Read;

use bzip2::Compression;
use bzip2::bufread::{BzDecoder, BzEncoder};

use crate::coders::TOO_LONG;
use crate::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step, id};

pub struct Bzip2;

fn level(parameters: &[u32]) -> Result<Compression, Failure> {
    Ok(Compression::try_new(parameters.first().copied().unwrap_or(9)).ok_or("its level must be from 1 to 9")?)
}

/// Reads all of `stream` into `output`.
fn drain(mut stream: impl Read, output: &mut [u8]) -> Result<Output, Failure> {
    let mut size = 0;
    while size < output.len() {
        match stream.read(&mut output[size..])? {
            0 => return Ok(Output::Written(size)),
            read => size += read,
        }
    }
    if stream.read(&mut [0])? == 0 { Ok(Output::Written(size)) } else { Err(TOO_LONG.into()) }
}

impl Filter for Bzip2 {
    fn id(&self) -> u16 {
        id::BZIP2
    }

    fn name(&self) -> &str {
        "bzip2"
    }

    fn set_local(&self, parameters: &mut Parameters, _: &ChunkShape) -> Result<(), Failure> {
        level(parameters).map(drop)
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        drain(BzEncoder::new(input, level(step.parameters)?), output.room(input.len() + input.len() / 64 + 600)?)
    }

    fn decode(&self, _: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        drain(BzDecoder::new(input), output)
    }
}
