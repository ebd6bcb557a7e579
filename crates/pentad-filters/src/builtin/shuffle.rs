//! The shuffle filter. Its one parameter is the size of an element.

use super::claim;
use crate::kernels::shuffle::{shuffle, unshuffle};
use crate::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step, id};

pub struct Shuffle;

/// The size of an element, unless shuffling would change nothing.
fn element_size(step: &Step, input: &[u8]) -> Result<Option<usize>, Failure> {
    let &[size] = step.parameters else { return Err("it needs the size of an element as its one parameter".into()) };
    Ok(Some(size as usize).filter(|&size| size > 1 && input.len() / size > 1))
}

impl Filter for Shuffle {
    fn id(&self) -> u16 {
        id::SHUFFLE
    }

    fn name(&self) -> &str {
        "shuffle"
    }

    fn set_local(&self, parameters: &mut Parameters, chunk: &ChunkShape) -> Result<(), Failure> {
        *parameters = Parameters::from_slice(&[chunk.datatype.size.try_into()?]);
        Ok(())
    }

    fn bound(&self, _: &[u32], size: usize) -> usize {
        size
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let Some(size) = element_size(step, input)? else { return Ok(Output::Kept(input.len())) };
        shuffle(input, output.room(input.len())?, size);
        Ok(Output::Written(input.len()))
    }

    fn decode(&self, step: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        let Some(size) = element_size(step, input)? else { return Ok(Output::Kept(input.len())) };
        unshuffle(input, claim(output, input.len())?, size);
        Ok(Output::Written(input.len()))
    }
}
