//! Changes to datasets, as values.

use pentad_array::{Memory, Selection};

use super::{Dataset, DatasetAccess, DatasetSpec, Origin, chunks, copy, create, resize, write};
use crate::{File, Outcome, Place, Result};

/// A change to a dataset's shape or elements.
#[expect(missing_docs, reason = "the fields are the arguments of the methods that make these")]
pub enum Change<'a> {
    /// Makes a dataset, with a link or without.
    Create { place: Option<Place<'a>>, spec: &'a DatasetSpec, access: &'a DatasetAccess, origin: Origin },
    /// Writes the selected elements.
    Write { dataset: &'a Dataset, selection: &'a Selection, value: Memory<'a> },
    /// Sets the shape.
    Resize { dataset: &'a Dataset, dims: &'a [u64] },
    /// Lengthens one axis.
    Grow { dataset: &'a Dataset, axis: usize, count: u64 },
    /// Stores a chunk's bytes as they are.
    WriteChunk { dataset: &'a Dataset, start: &'a [u64], mask: u32, bytes: &'a [u8] },
    /// Gives a dataset that has just been made from [`Origin::Chunks`] the chunks of its original.
    CopyChunks { dataset: &'a Dataset, source: &'a Dataset, progress: &'a mut dyn FnMut(u64) -> Result<()> },
}

/// Makes a change. The caller holds the gate.
#[inline]
pub(crate) fn apply(file: &File, change: Change) -> Result<Outcome> {
    let done = |()| Outcome::Done;
    if let Change::Write { dataset, .. }
    | Change::Resize { dataset, .. }
    | Change::Grow { dataset, .. }
    | Change::WriteChunk { dataset, .. } = change
    {
        dataset.check_keeps_checksums()?;
    }
    match change {
        Change::Create { place, spec, access, origin } => {
            create::create(file, place, spec, access, origin).map(Outcome::Dataset)
        }
        Change::Write { dataset, selection, value } => match file.ranks() {
            Some(ranks) => dataset.write_among(ranks, || write::write(dataset, selection, value)).map(done),
            None => write::write(dataset, selection, value).map(done),
        },
        Change::Resize { dataset, dims } => resize::resize(dataset, dims).map(done),
        Change::Grow { dataset, axis, count } => resize::grow(dataset, axis, count).map(Outcome::Length),
        Change::WriteChunk { dataset, start, mask, bytes } => chunks::write(dataset, start, mask, bytes).map(done),
        Change::CopyChunks { dataset, source, progress } => copy::copy_chunks(dataset, source, progress).map(done),
    }
}
