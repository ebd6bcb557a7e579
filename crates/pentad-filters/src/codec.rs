//! Running a pipeline on chunks.

use std::borrow::Cow;
use std::mem::swap;
use std::sync::{Arc, OnceLock};

use pentad_format::pipeline::FIRST_NAMED_ID;

use crate::{Buffer, Error, Failure, Filter, FilterSpec, Output, Pipeline, Result, Step, id, registry};

/// A pipeline, ready to run.
#[derive(Clone)]
pub struct Codec {
    stages: Box<[Stage]>,
    verify: bool,
}

#[derive(Clone)]
struct Stage {
    spec: FilterSpec,
    /// Only the format's own filters are kept: a program may register, replace or unload the others at any time.
    reserved: OnceLock<Arc<dyn Filter>>,
}

/// One thread's working memory. Keep it from chunk to chunk; it serves any codec.
#[derive(Debug, Default)]
pub struct Scratch {
    front: Buffer,
    back: Buffer,
}

impl Stage {
    fn filter(&self) -> Result<Cow<'_, Arc<dyn Filter>>> {
        if let Some(filter) = self.reserved.get() {
            return Ok(Cow::Borrowed(filter));
        }
        let found = registry::require(&self.spec)?;
        Ok(if self.spec.id < FIRST_NAMED_ID {
            Cow::Borrowed(self.reserved.get_or_init(|| found))
        } else {
            Cow::Owned(found)
        })
    }

    fn step(&self, verify: bool, planes: usize) -> Step<'_> {
        Step { parameters: &self.spec.parameters, optional: self.spec.optional, verify, planes }
    }
}

impl Codec {
    /// Prepares `pipeline`. A missing filter is an error only for a chunk that needs it.
    pub fn new(pipeline: &Pipeline) -> Self {
        let stage = |spec: &FilterSpec| Stage { spec: spec.clone(), reserved: OnceLock::new() };
        Self { stages: pipeline.filters.iter().map(stage).collect(), verify: true }
    }

    /// The same codec, but decoding ignores checksum filters.
    pub fn without_verification(&self) -> Self {
        Self { verify: false, ..self.clone() }
    }

    /// Whether there are no filters.
    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }

    /// Whether chunks may be encoded and decoded on threads other than the caller's.
    pub fn is_thread_safe(&self) -> bool {
        self.stages.iter().all(|stage| stage.filter().map_or(true, |filter| filter.is_thread_safe()))
    }

    /// Whether no filter is missing.
    pub fn is_complete(&self) -> bool {
        self.stages.iter().all(|stage| stage.filter().is_ok())
    }

    /// Fails if a filter that writing requires is missing, so that a write can be refused before it is cached.
    pub fn check_writable(&self) -> Result<()> {
        self.stages.iter().filter(|stage| !stage.spec.optional).try_for_each(|stage| stage.filter().map(drop))
    }

    /// Decodes a chunk that fills `out` exactly, passing over the filters whose bit is set in `mask`.
    pub fn decode(&self, stored: &[u8], mask: u32, out: &mut [u8], scratch: &mut Scratch) -> Result<()> {
        let applied = || self.stages.iter().zip(0..u32::BITS).filter(|(_, bit)| mask >> bit & 1 == 0);
        let Scratch { front, back } = scratch;
        let (mut size, mut in_scratch, mut in_out) = (stored.len(), false, false);
        // Each filter's bound is generous, and those of a long pipeline would multiply.
        let most = out.len().saturating_mul(8).saturating_add(1 << 20);
        for (stage, bit) in applied().rev() {
            let filter = stage.filter()?;
            let failed = |why: Failure| Error::Decode {
                id: stage.spec.id,
                name: filter.name().into(),
                why: why.to_string().into(),
            };
            let mut limit = None;
            for (earlier, _) in applied().take_while(|&(_, earlier)| earlier < bit) {
                limit = Some(earlier.filter()?.bound(&earlier.spec.parameters, limit.unwrap_or(out.len())));
            }
            let input = &(if in_scratch { front.bytes() } else { stored })[..size];
            let output = match limit {
                Some(limit) => back.room(limit.min(most)).map_err(failed)?,
                None => &mut *out,
            };
            match filter.decode(&stage.step(self.verify, 1), input, output).map_err(failed)? {
                Output::Kept(kept) => size = kept,
                Output::Written(written) if limit.is_none() => (size, in_out) = (written, true),
                Output::Written(written) => {
                    swap(front, back);
                    (size, in_scratch) = (written, true);
                }
            }
        }
        if size != out.len() {
            return Err(Error::Size { expected: out.len(), found: size });
        }
        if !in_out {
            out.copy_from_slice(&(if in_scratch { front.bytes() } else { stored })[..size]);
        }
        Ok(())
    }

    /// Encodes a chunk. Returns its bytes, and the mask of the optional filters that were missing or failed.
    pub fn encode<'a>(&self, raw: &'a [u8], scratch: &'a mut Scratch) -> Result<(&'a [u8], u32)> {
        let Scratch { front, back } = scratch;
        let (mut size, mut in_scratch, mut mask, mut planes) = (raw.len(), false, 0, 1);
        for (stage, bit) in self.stages.iter().zip(0..u32::BITS) {
            let input = &(if in_scratch { front.bytes() } else { raw })[..size];
            let outcome = stage.filter().and_then(|filter| {
                filter.encode(&stage.step(true, planes), input, back).map_err(|why| Error::Encode {
                    id: stage.spec.id,
                    name: filter.name().into(),
                    why: why.to_string().into(),
                })
            });
            match outcome {
                Ok(Output::Kept(kept)) => size = kept,
                Ok(Output::Written(written)) => {
                    swap(front, back);
                    (size, in_scratch) = (written, true);
                    planes = match (stage.spec.id, &stage.spec.parameters[..]) {
                        (id::SHUFFLE, &[element_size]) => element_size.max(1) as usize,
                        (id::FLETCHER32, _) => planes,
                        _ => 1,
                    };
                }
                Err(_) if stage.spec.optional => mask |= 1 << bit,
                Err(error) => return Err(error),
            }
        }
        Ok((&(if in_scratch { front.bytes() } else { raw })[..size], mask))
    }
}

impl std::fmt::Debug for Codec {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_list().entries(self.stages.iter().map(|stage| &stage.spec)).finish()
    }
}
