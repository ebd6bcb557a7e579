//! Small writes to blocks with no filters that are better made at once than kept in the cache.

use pentad_array::{Part, Selection};
use pentad_format::Address;

use super::Writer;
use crate::Result;
use crate::dataset::backing::{Backing, Batch, CALL_COST, Ranges};
use crate::dataset::scratch::Scratch;

/// What writing a part piece by piece costs, in bytes. Counting stops past `limit`.
pub(super) fn cost(part: &Part, element: usize, limit: u64) -> u64 {
    let mut cost = part.count().saturating_mul(element as u64);
    if cost <= limit {
        part.for_each(&mut |pair| cost += pair.repeat * CALL_COST);
    }
    cost
}

impl Writer<'_> {
    /// Writes a part's elements and no others, unless its chunk is new and must be filled. Says whether it did.
    pub(super) fn write_through(&self, backing: &Backing, dims: &[u64], part: &Part) -> Result<bool> {
        let address = match backing.locate_one(part.coords(), dims)? {
            Some(record) => record.address,
            None if backing.fill.is_empty() => {
                let mut batch = Batch::default();
                batch.push(part.coords(), backing.block_bytes as u64, 0, None);
                backing.place(&mut batch, dims, None)?;
                batch.records[0].address
            }
            None => return Ok(false),
        };
        let size = backing.element;
        if let Some(pair) = part.contiguous().filter(|_| self.conversion.is_identity()) {
            let bytes = &self.bytes[pair.memory as usize * size..][..pair.length as usize * size];
            return self.write_ranges(backing, &mut [(address + pair.file * size as u64, bytes)]).map(|()| true);
        }
        Scratch::with(backing, |scratch| {
            let span = part.span();
            let (elements, mut ranges) = (scratch.block.room((span.end - span.start) as usize * size)?, Ranges::new());
            self.gather(part, elements, span.start)?;
            part.for_each(&mut |pair| {
                let bytes = |at: u64| &elements[(at - span.start) as usize * size..][..pair.length as usize * size];
                ranges.extend(pair.starts().map(|(at, _)| (address + at * size as u64, bytes(at))));
            });
            // Points may repeat.
            ranges.sort_unstable_by_key(|range| range.0);
            ranges.dedup_by_key(|range| range.0);
            self.write_ranges(backing, &mut ranges).map(|()| true)
        })
    }

    fn write_ranges(&self, backing: &Backing, ranges: &mut [(Address, &[u8])]) -> Result<()> {
        // No committed state has appended rows, so the store need not keep other readers out while it writes them.
        if let Selection::Slab(slab) = self.selection
            && backing.is_chunked()
            && slab.slices()[0].start >= self.shared.settled_rows()
            && !self.core.view(|meta| Ok(meta.datasets.has_shrunk))?
        {
            ranges.iter().for_each(|(address, bytes)| backing.declare_blank(*address, bytes.len() as u64));
        }
        backing.write(ranges)
    }
}
