//! Writing a rank's own elements, and no others, into blocks that have their space and no filters.

use std::ops::Range;

use pentad_array::Part;
use pentad_format::Address;

use super::pieces::Assembly;
use crate::Result;
use crate::dataset::backing::{Backing, CALL_COST, Ranges};
use crate::dataset::first_of_stretch;
use crate::dataset::write::Writer;
use crate::index::chunks::ChunkRecord;

/// About how many bytes are gathered for one batch of writes.
const BATCH: usize = 1 << 20;

/// Where the block of each part is stored, if it is.
pub(super) fn locate<'a>(
    backing: &Backing,
    dims: &[u64],
    parts: impl Iterator<Item = Part<'a>>,
) -> Result<Vec<Option<ChunkRecord>>> {
    let (mut coords, mut found) = (Vec::new(), Vec::new());
    parts.for_each(|part| coords.extend_from_slice(part.coords()));
    backing.locate(&coords, dims, &mut found).map(|()| found)
}

/// Makes a write that is one stretch both in memory and in a contiguous array, and says whether it was one.
#[inline]
pub(super) fn write_stretch(writer: &Writer, backing: &Backing, dims: &[u64]) -> Result<bool> {
    let Some(address) = backing.address().filter(|_| writer.conversion.is_identity()) else { return Ok(false) };
    let Some((to, from)) = first_of_stretch((writer.selection, dims)).zip(first_of_stretch(writer.place)) else {
        return Ok(false);
    };
    let (size, count) = (backing.element, writer.selection.count(dims) as usize);
    store(backing, &mut [(address + (to * size) as u64, &writer.bytes[from * size..][..count * size])]).map(|()| true)
}

/// Nobody knows what a write that failed has left, so no commit may follow it.
pub(super) fn store(backing: &Backing, ranges: &mut [(Address, &[u8])]) -> Result<()> {
    backing.write(ranges).map_err(|error| backing.core.poison(error))
}

/// Writes `parts`, each given with the address of its block.
pub(super) fn write<'a>(
    writer: &Writer,
    backing: &Backing,
    parts: impl Iterator<Item = (Address, Part<'a>)>,
) -> Result<()> {
    let (size, mut assembly, mut gathered, mut used) = (backing.element, Assembly::default(), Vec::new(), 0);
    // Each with whether it lies in the caller's memory, or else in `gathered`.
    let mut runs = Vec::<(Address, bool, Range<usize>)>::new();
    let flush = |runs: &mut Vec<(Address, bool, Range<usize>)>, gathered: &[u8]| {
        let source = |is_lent| if is_lent { writer.bytes } else { gathered };
        store(backing, &mut runs.drain(..).map(|(at, is_lent, run)| (at, &source(is_lent)[run])).collect::<Ranges>())
    };
    for (address, part) in parts {
        let mut add = |position: u64, is_lent, start: usize, count: u64| {
            let (at, end) = (address + position * size as u64, start + count as usize * size);
            match runs.last_mut() {
                Some((last, was_lent, run))
                    if (*last + run.len() as u64, *was_lent, run.end) == (at, is_lent, start) =>
                {
                    run.end = end;
                }
                _ => runs.push((at, is_lent, start..end)),
            }
        };
        let may_lend = writer.conversion.is_identity() && part.count() * size as u64 >= CALL_COST;
        if let Some(pair) = part.contiguous().filter(|_| may_lend) {
            add(pair.file, true, pair.memory as usize * size, pair.length);
            continue;
        }
        let span = part.span();
        let end = used + (span.end - span.start) as usize * size;
        gathered.resize(end.max(gathered.len()), 0);
        writer.gather(&part, &mut gathered[used..end], span.start)?;
        assembly.covered.clear();
        part.for_each(&mut |pair| assembly.mark(pair));
        for run in assembly.covered.runs() {
            add(run.start, false, used + (run.start - span.start) as usize * size, run.end - run.start);
        }
        used = end;
        if used >= BATCH {
            flush(&mut runs, &gathered)?;
            used = 0;
        }
    }
    flush(&mut runs, &gathered)
}
