//! Large writes. Every core gathers and compresses whole blocks, which then get their space in order.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use pentad_array::{Part, Plan, Selection};
use pentad_format::Dims;
use smallvec::SmallVec;

use super::Writer;
use crate::dataset::backing::{Backing, Batch, CALL_COST, count};
use crate::dataset::scratch::Scratch;
use crate::{Result, pool};

/// About how many bytes with no filters are written at once.
const RUN: usize = 2 << 20;

/// The most bytes that are gathered as one strip, so that they stay in a processor's own cache.
const STRIP: usize = 256 << 10;

/// When batches of this many bytes wait for a slow one, they stop waiting.
const MOST_WAITING: usize = 64 << 20;

/// The batches that are ready before their turn.
#[derive(Default)]
struct Line {
    /// The number of the task whose turn it is.
    next: usize,
    waiting: BTreeMap<usize, Batch>,
    waiting_bytes: usize,
    /// Emptied batches, whose memory can serve again.
    spare: Vec<Batch>,
}

impl Line {
    fn next_due(&mut self) -> Option<Batch> {
        let is_pressing = self.waiting_bytes > MOST_WAITING;
        let (number, batch) =
            self.waiting.first_entry().filter(|it| *it.key() <= self.next || is_pressing)?.remove_entry();
        self.next = self.next.max(number + 1);
        self.waiting_bytes -= batch.size();
        Some(batch)
    }
}

pub(super) fn write(writer: &Writer, backing: &std::sync::Arc<Backing>, dims: &[u64], plan: &Plan) -> Result<()> {
    let is_box = |bounds: &pentad_array::Region| {
        pentad_array::volume(bounds) == plan.count() && !matches!(writer.selection, Selection::Points(_))
    };
    let covered = backing.is_split().then(|| writer.selection.bounds(dims)).flatten().filter(is_box);
    let (line, step) = (Mutex::new(Line::default()), backing.blocks_per_write(RUN));
    writer.shared.existing_cache().into_iter().for_each(|cache| cache.lock().begin());

    let task = |number: usize| {
        let (mut index, end) = (number * step, plan.len().min((number + 1) * step));
        let mut partial = SmallVec::<[usize; 8]>::new();
        Scratch::with(backing, |scratch| {
            scratch.batch.clear();
            while index < end {
                let part = plan.part(index);
                let is_full = part.count() == backing.block_len && backing.moves_in_strips();
                let len = if is_full { part.strip_len().min(end - index).min(STRIP / backing.block_bytes) } else { 1 };
                if len > 1 {
                    add_strip(writer, backing, &plan.strip(index, len), len, &mut scratch.batch)?;
                } else if part.covers_chunk() {
                    add(writer, backing, dims, &part, scratch)?;
                } else {
                    partial.push(index);
                }
                index += len;
            }
            count(&backing.counters.bypasses, scratch.batch.records.len());
            if let Some(mut cache) = writer.shared.existing_cache().map(Mutex::lock) {
                scratch.batch.coords.chunks_exact(dims.len()).try_for_each(|coords| cache.discard(coords))?;
            }

            backing.spare_versions(&mut scratch.batch, writer.bytes)?;
            let mut due = SmallVec::<[Batch; 2]>::new();
            let mut turn = pool::take_turn(&line);
            turn.waiting_bytes += scratch.batch.size();
            turn.waiting.insert(number, std::mem::take(&mut scratch.batch));
            while let Some(mut batch) = turn.next_due() {
                backing.place(&mut batch, dims, covered.as_deref())?;
                due.push(batch);
            }
            drop(turn);
            due.iter().try_for_each(|batch| batch.write(backing, writer.bytes))?;
            let mut turn = pool::take_turn(&line);
            turn.spare.extend(due.into_iter().rev());
            scratch.batch = turn.spare.pop().unwrap_or_default();
            Ok(())
        })?;
        if partial.is_empty() {
            return Ok(());
        }
        writer.with_cache(backing, dims, |cache| {
            partial.iter().try_for_each(|&index| writer.write_cached(backing, dims, cache, &plan.part(index)))
        })
    };
    pool::try_for_each_if(plan.len() > step && backing.is_parallel(), plan.len().div_ceil(step), task)
}

/// Adds `len` full blocks with no filters to the thread's batch.
fn add_strip(writer: &Writer, backing: &Backing, strip: &Part, len: usize, batch: &mut Batch) -> Result<()> {
    let (mut coords, last) = (Dims::from_slice(strip.coords()), backing.rank() - 1);
    for _ in 0..len {
        batch.room(&coords, backing.block_bytes, 0)?;
        coords[last] += 1;
    }
    writer.gather(strip, batch.tail(len * backing.block_bytes), 0)
}

/// Adds a block that is written whole to the thread's batch.
#[inline]
fn add(writer: &Writer, backing: &Backing, dims: &[u64], part: &Part, scratch: &mut Scratch) -> Result<()> {
    let (Scratch { batch, block, codec, .. }, coords) = (scratch, part.coords());
    let len = backing.stored_len(coords, dims);
    let (size, is_full) = (len as usize * backing.element, part.count() == len);
    let may_lend = is_full && writer.conversion.is_identity() && size as u64 >= CALL_COST;
    let lent = may_lend.then(|| part.contiguous()).flatten().map(|pair| pair.memory as usize * backing.element);
    let gather = |elements: &mut [u8]| {
        if !is_full {
            backing.blank(elements)?;
        }
        writer.gather(part, elements, 0)
    };
    match (lent, backing.is_filtered_at(coords, dims)) {
        (Some(start), true) => batch.encode(backing, (coords, dims), &writer.bytes[start..][..size], codec),
        (None, true) => {
            let elements = block.room(size)?;
            gather(elements)?;
            batch.encode(backing, (coords, dims), elements, codec)
        }
        (Some(_), false) => {
            batch.push(coords, size as u64, 0, lent);
            Ok(())
        }
        (None, false) => gather(batch.room(coords, size, 0)?),
    }
}
