//! Taking the checksums of a file's blocks, on all cores.

use std::ops::Range;

use parking_lot::Mutex;

use super::table::{ABSENT, Table, checksum};
use crate::meta::Meta;
use crate::{Error, Result, pool, space};

/// About how many bytes are read at once: few enough to stay in the processor's cache until they are summed.
const PIECE: u64 = 256 << 10;

/// Brings `table` up to date with the file. It is right already but for the `stale` blocks, which are in order.
pub(super) fn scan(meta: &mut Meta, block: u64, table: &mut Table, stale: &[Range<u64>]) -> Result<()> {
    let (storage, count) = (meta.storage.clone(), meta.space.end().div_ceil(block) as usize);
    table.0.resize(count, ABSENT);
    let mut is_used = vec![true; count];
    let free = space::free_sections(meta)?.into_iter().map(|free| free.address..free.address + free.size);
    for unused in free.chain(meta.history()?.into_iter().flat_map(|history| history.extents())) {
        let numbers = unused.start.div_ceil(block)..unused.end / block;
        is_used.get_mut(numbers.start as usize..numbers.end as usize).unwrap_or_default().fill(false);
        table.clear(numbers);
    }

    let (mut pieces, mut rest) = (Vec::new(), &mut table.0[..]);
    for numbers in
        stale.iter().map(|range| range.start.min(count as u64) as usize..range.end.min(count as u64) as usize)
    {
        _ = rest.split_off_mut(..numbers.start - (count - rest.len()));
        for run in is_used[numbers].chunks(PIECE.div_ceil(block) as usize).flat_map(|it| it.chunk_by(|a, b| a == b)) {
            let offset = storage.base + (count - rest.len()) as u64 * block;
            pieces.extend(rest.split_off_mut(..run.len()).filter(|_| run[0]).map(|sums| (offset, sums)));
        }
    }
    let size = pieces.iter().map(|(_, sums)| sums.len() as u64 * block).sum::<u64>();
    let helpers = if storage.store.driver().traits().calling_thread_only { 0 } else { size / (2 * PIECE) };
    let pieces = Mutex::new(pieces.into_iter());
    pool::share::<Error>(helpers as usize, &|| {
        let mut room = Vec::new();
        std::iter::from_fn(|| pieces.lock().next()).try_for_each(|(offset, sums)| {
            let len = sums.len() * block as usize;
            room.resize(room.len().max(len), 0);
            storage.store.read(offset, &mut room[..len])?;
            sums.iter_mut().zip(room.chunks(block as usize)).for_each(|(sum, bytes)| *sum = checksum(bytes));
            Ok(())
        })
    })
}
