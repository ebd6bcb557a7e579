//! The global heap block that says where a virtual dataset's elements come from.
//!
//! Selections have their own codec in a higher layer, so the caller supplies it.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Bounds, Decoder, Encoder, Error, Release};

const SHARED_FILE: u8 = 1;
const SHARED_DATASET: u8 = 2;
const SAME_FILE: u8 = 4;

/// The file name that stands for the virtual dataset's own file.
pub const OWN_FILE: &[u8] = b".";

/// One part of a virtual dataset, with selections of type `S`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping<S> {
    /// The source's file, or [`OWN_FILE`]. In both names `%b` stands for a block's number and `%%` for `%`.
    pub file: Arc<[u8]>,
    /// The source's path in that file.
    pub dataset: Arc<[u8]>,
    /// The elements of the source.
    pub source: S,
    /// Where they appear in the virtual dataset.
    pub target: S,
}

/// Decodes a block.
pub fn decode<S, E: From<Error>>(
    input: &mut Decoder,
    mut selection: impl FnMut(&mut Decoder) -> Result<S, E>,
) -> Result<Vec<Mapping<S>>, E> {
    let version = input.version(0..=1)?;
    let mut mappings: Vec<Mapping<S>> = Vec::new();
    for _ in 0..input.length()? {
        let flags = if version == 0 { 0 } else { input.u8()? };
        input.require(flags < 8, "a mapping's flags are unknown")?;
        let earlier = |input: &mut Decoder| {
            let position = usize::try_from(input.length()?).unwrap_or(usize::MAX);
            mappings.get(position).ok_or_else(|| input.invalid("a mapping takes a name from a later one"))
        };
        let file = if flags & SAME_FILE != 0 {
            OWN_FILE.into()
        } else if flags & SHARED_FILE != 0 {
            earlier(input)?.file.clone()
        } else {
            input.c_string()?.into()
        };
        let dataset =
            if flags & SHARED_DATASET != 0 { earlier(input)?.dataset.clone() } else { input.c_string()?.into() };
        mappings.push(Mapping { file, dataset, source: selection(input)?, target: selection(input)? });
    }
    input.checksum()?;
    Ok(mappings)
}

/// Encodes a block. From 2.0 on, a name that an earlier mapping has is stored once.
pub fn encode<S, E>(
    mappings: &[Mapping<S>],
    bounds: Bounds,
    out: &mut Encoder,
    mut selection: impl FnMut(&S, &mut Encoder) -> Result<(), E>,
) -> Result<(), E> {
    let shares = bounds.low >= Release::V2_0;
    out.u8(shares.into());
    out.length(mappings.len() as u64);
    let mut first_uses = [HashMap::new(), HashMap::new()];
    for (position, mapping) in mappings.iter().enumerate() {
        let flags_at = out.position();
        out.zeros(shares.into());
        let names = [(&*mapping.file, SHARED_FILE), (&*mapping.dataset, SHARED_DATASET)];
        for ((name, flag), first_use) in names.into_iter().zip(&mut first_uses) {
            let first = *first_use.entry(name).or_insert(position);
            if shares && flag == SHARED_FILE && name == OWN_FILE {
                out.written()[flags_at] |= SAME_FILE;
            } else if shares && first < position && name.len() >= out.widths().length {
                out.written()[flags_at] |= flag;
                out.length(first as u64);
            } else {
                out.c_string(name);
            }
        }
        selection(&mapping.source, out)?;
        selection(&mapping.target, out)?;
    }
    out.checksum();
    Ok(())
}
