//! The boxes in which a dataset's elements are copied.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use pentad_array::{Blocks, Region};
use pentad_format::{Dims, product};

use crate::{Allocated, Dataset, Result, pool};

/// A box of elements that need no filters: small enough to stay in the processor's cache.
const PLAIN_BYTES: u64 = 1 << 20;

/// A box of chunks, for each thread that encodes or decodes them.
const CHUNKED_BYTES: u64 = 8 << 20;

/// A box may grow to this size to hold whole chunks of both datasets.
const MOST_BYTES: u64 = 256 << 20;

/// Visits boxes that hold all that `copy` must be given. They are made of its whole chunks.
///
/// Boxes that are copied side by side can be small, unless they are encoded: a dataset takes one write at a time.
pub(super) fn for_each_block(
    source: &Dataset,
    copy: &Dataset,
    are_side_by_side: bool,
    visit: &mut dyn FnMut(Region) -> Result<()>,
) -> Result<()> {
    let (dims, size) = (source.dims(), source.datatype().size as u64);
    let (old, new) = (source.creation()?, copy.creation()?);
    let may_skip = old.has_own_elements() && (&old.fill, old.fill_time) == (&new.fill, new.fill_time);
    let is_filtered = !old.pipeline.is_empty() || !new.pipeline.is_empty();
    let needs_all_cores = if are_side_by_side { !new.pipeline.is_empty() } else { is_filtered };
    let limit = if needs_all_cores { CHUNKED_BYTES * pool::threads() as u64 } else { PLAIN_BYTES } / size;
    match (source.allocated()?, source.chunk_dims()) {
        _ if source.dataspace().element_count() == 0 => Ok(()),
        (Allocated::None, _) if may_skip => Ok(()),
        (Allocated::Part, Some(chunk)) if may_skip => {
            for_each_stored(source, chunk, copy.chunk_dims().unwrap_or(chunk), limit, visit)
        }
        (_, chunk) => {
            let fits = |unit: &&[u64]| is_filtered || product(unit) <= MOST_BYTES / size;
            match (chunk.filter(fits), copy.chunk_dims().filter(fits)) {
                (Some(old), Some(new)) => Blocks::across(&dims, new, old, limit, MOST_BYTES / size),
                (old, new) => Blocks::new(&dims, new.or(old), limit),
            }
            .try_for_each(visit)
        }
    }
}

/// Visits the cells of a grid that the stored chunks meet, joining neighbours along the last axis up to `limit` elements.
fn for_each_stored(
    source: &Dataset,
    chunk: &[u64],
    cell: &[u64],
    limit: u64,
    visit: &mut dyn FnMut(Region) -> Result<()>,
) -> Result<()> {
    let (dims, last, mut starts) = (source.dims(), cell.len() - 1, BTreeSet::new());
    source.chunks(&mut |stored| {
        let first: Dims = (0..=last).map(|axis| stored.start[axis] / cell[axis] * cell[axis]).collect();
        let end = |axis: usize| stored.start[axis].saturating_add(chunk[axis]).min(dims[axis]);
        let reach: Dims = (0..=last).map(|axis| end(axis).saturating_sub(first[axis])).collect();
        let start =
            |region: Region| region.iter().zip(&first).map(|(side, first)| first + side.start).collect::<Dims>();
        starts.extend(Blocks::new(&reach, Some(cell), 0).map(start));
        ControlFlow::Continue(())
    })?;
    let mut starts = starts.into_iter().peekable();
    while let Some(start) = starts.next() {
        let end = |axis: usize, start: u64| start.saturating_add(cell[axis]).min(dims[axis]);
        let mut region: Region = (0..=last).map(|axis| start[axis]..end(axis, start[axis])).collect();
        for _ in 1..limit / product(cell) {
            let follows = |next: &Dims| next[..last] == start[..last] && next[last] == region[last].end;
            let Some(next) = starts.next_if(follows) else { break };
            region[last].end = end(last, next[last]);
        }
        visit(region)?;
    }
    Ok(())
}
