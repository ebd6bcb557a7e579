//! The trait that every filter implements.

use pentad_format::{Datatype, product};

use crate::{Buffer, Failure, Parameters};

/// The chunks of a dataset that is being created.
#[derive(Clone, Copy, Debug)]
pub struct ChunkShape<'a> {
    /// The type of an element, as the file stores it.
    pub datatype: &'a Datatype,
    /// The size of a chunk along each axis.
    pub dims: &'a [u64],
    /// The fill value, if the user gave one.
    pub fill: Option<&'a [u8]>,
}

impl ChunkShape<'_> {
    /// The elements in a chunk.
    pub fn element_count(&self) -> u64 {
        product(self.dims)
    }

    /// The bytes in a chunk.
    pub fn size(&self) -> u64 {
        self.element_count().saturating_mul(self.datatype.size as u64)
    }
}

/// What a filter knows of its place in a pipeline.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The parameters in the pipeline.
    pub parameters: &'a [u32],
    /// Whether a chunk on which encoding fails is stored without this filter.
    pub optional: bool,
    /// Whether decoding should verify checksums.
    pub verify: bool,
    /// A hint for encoding: the input is this many byte planes of one length, as shuffling leaves it.
    pub planes: usize,
}

/// Where a filter's result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// In this many bytes at the start of the output.
    Written(usize),
    /// In this many bytes at the start of the input, which needed no change.
    Kept(usize),
}

/// A reversible transformation of a chunk's bytes.
pub trait Filter: Send + Sync {
    /// The id by which files name the filter.
    fn id(&self) -> u16;

    /// The name that is recorded in files and shown in errors.
    fn name(&self) -> &str;

    /// Whether the filter suits such chunks. If not, only a pipeline in which it is optional may hold it.
    fn can_apply(&self, _chunk: &ChunkShape) -> Result<bool, Failure> {
        Ok(true)
    }

    /// Checks the user's parameters, and adds those that follow from the dataset.
    fn set_local(&self, _parameters: &mut Parameters, _chunk: &ChunkShape) -> Result<(), Failure> {
        Ok(())
    }

    /// The most bytes that any writer's encoding of `size` bytes can take. Later filters may not decode to more.
    fn bound(&self, _parameters: &[u32], size: usize) -> usize {
        size.saturating_mul(2).saturating_add(1 << 16)
    }

    /// Encodes `input` into [`Buffer::room`] of `output`.
    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure>;

    /// Decodes `input`. `output` is as long as the result can be, and a longer result is a failure.
    fn decode(&self, step: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure>;

    /// Whether it encodes as well as decodes.
    fn can_encode(&self) -> bool {
        true
    }

    /// Whether the filter may run on several threads at once. If not, it runs on the caller's.
    fn is_thread_safe(&self) -> bool {
        true
    }
}
