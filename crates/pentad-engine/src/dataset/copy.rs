//! Taking over another dataset's chunks as they are stored.

use std::ops::ControlFlow;

use parking_lot::Mutex;
use pentad_format::{Address, Dims};

use super::backing::{Backing, Batch};
use super::scratch::Room;
use super::{Dataset, DatasetCreation, LayoutSpec};
use crate::index::chunks::ChunkRecord;
use crate::{Error, Result, pool};

/// About how many bytes move at once: few enough to stay in the processor's cache between the read and the write.
const BATCH_BYTES: u64 = 1 << 20;

const BATCH_CHUNKS: usize = 8192;

/// How many batches move between two reports of progress.
const ROUND: usize = 128;

/// How far a copy has come.
#[derive(Default)]
struct Cursor {
    /// The next chunk, unless none or all have been fetched.
    from: Option<Dims>,
    /// How many more batches this round takes.
    batches: usize,
    /// The bytes that it has fetched.
    bytes: u64,
}

/// Carries out [`Change::CopyChunks`](super::Change::CopyChunks).
pub(super) fn copy_chunks(
    dataset: &Dataset,
    source: &Dataset,
    progress: &mut dyn FnMut(u64) -> Result<()>,
) -> Result<()> {
    let (backing, cursor) = (dataset.chunked()?, Mutex::new(Cursor::default()));
    // One thread reads a batch while another writes the one before.
    let work = || {
        let (mut batch, mut room) = (Batch::default(), Room::default());
        loop {
            let mut cursor = cursor.lock();
            if cursor.batches == 0 {
                return Ok(());
            }
            let left = std::mem::take(&mut cursor.batches) - 1;
            let bytes =
                source.with_chunks(|source, dims| fetch(source, dims, &mut cursor.from, &mut batch, &mut room))?;
            // Taken before the cursor is let go, so that batches get their space in order.
            let _state = dataset.shared().state.write();
            (cursor.batches, cursor.bytes) =
                (cursor.from.as_ref().map_or(0, |_| left), cursor.bytes + bytes.len() as u64);
            drop(cursor);
            batch
                .coords
                .chunks_exact(backing.rank())
                .try_for_each(|chunk| backing.index().lock().check_place(chunk))?;
            let outcome =
                backing.place_chunks(&mut batch).and_then(|()| backing.take_turns(|| batch.write(backing, bytes)));
            outcome.map_err(|error| backing.core.poison(error))?;
        }
    };
    let (mut batches, mut helpers) = (1, 0);
    loop {
        cursor.lock().batches = batches;
        pool::share::<Error>(helpers, &work)?;
        let bytes = std::mem::take(&mut cursor.lock().bytes);
        progress(bytes)?;
        if cursor.lock().from.is_none() {
            return Ok(());
        }
        (batches, helpers) = (ROUND, usize::from(dataset.is_parallel() && source.is_parallel()));
    }
}

impl DatasetCreation {
    /// Whether the elements lie in the dataset's own storage, and not in external files or other datasets.
    pub(crate) fn has_own_elements(&self) -> bool {
        self.external.is_empty() && !matches!(self.layout, LayoutSpec::Virtual(_))
    }
}

impl Dataset {
    /// Whether any thread may read and write its elements.
    pub fn is_parallel(&self) -> bool {
        self.shared().backing().is_some_and(|backing| backing.is_parallel())
    }

    pub(crate) fn has_filters(&self) -> bool {
        self.shared().backing().is_some_and(|backing| backing.has_filters())
    }
}

/// Lists some chunks in `batch`, starting at `from`, and returns their bytes. `from` moves on to the next, if any.
fn fetch<'a>(
    source: &Backing,
    dims: &[u64],
    from: &mut Option<Dims>,
    batch: &mut Batch,
    room: &'a mut Room,
) -> Result<&'a [u8]> {
    let (start, grid) = (from.take(), source.chunk_grid(dims));
    let (mut ranges, mut total) = (Vec::<(Address, u64)>::new(), 0_u64);
    batch.clear();
    source.view(|meta, index| {
        let mut short = None;
        index.for_each(meta, start.as_deref(), &mut |coords, ChunkRecord { address, mut size, mask }| {
            if total >= BATCH_BYTES || batch.records.len() == BATCH_CHUNKS {
                *from = Some(coords.into());
                return ControlFlow::Break(());
            }
            if coords.iter().zip(&grid).any(|(at, count)| at >= count) {
                return ControlFlow::Continue(());
            }
            if !source.is_filtered_at(coords, dims) {
                short = short.or((size < source.chunk_bytes).then_some(address));
                size = source.chunk_bytes;
            }
            batch.push(coords, size, mask, Some(total as usize));
            total = total.saturating_add(size);
            match ranges.last_mut() {
                Some((first, len)) if first.checked_add(*len) == Some(address) => *len = len.saturating_add(size),
                _ => ranges.push((address, size)),
            }
            ControlFlow::Continue(())
        })?;
        ranges.iter().try_for_each(|&(address, len)| meta.source().check("chunk", address, len))?;
        short.map_or(Ok(()), |address| Err(Error::damaged("chunk", address, "it is too small for its elements")))
    })?;
    let bytes = room.room(total as usize)?;
    let mut rest = &mut *bytes;
    let reads = ranges.iter().filter_map(|&(address, len)| Some((address, rest.split_off_mut(..len as usize)?)));
    source.read_batch(&mut reads.collect::<Vec<_>>())?;
    Ok(bytes)
}
