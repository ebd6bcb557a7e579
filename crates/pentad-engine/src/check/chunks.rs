//! Verifying chunks. Those that need decoding are queued, and decoded on all cores.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use pentad_filters::{Codec, Scratch};
use pentad_format::layout::Chunking;
use pentad_format::pipeline::Pipeline;
use pentad_format::{Dataspace, Datatype, Dims};

use super::{Checker, Id, Remark};
use crate::heap::global;
use crate::index::chunks::{ChunkIndex, ChunkRecord};
use crate::limits::affords_all_threads;
use crate::meta::{Meta, zeroed};
use crate::{Error, File, Result, pool};

/// How many chunks are queued before they are decoded.
const QUEUE: usize = 4096;

/// A dataset whose index is sound.
pub(super) struct Chunked {
    id: Id,
    index: ChunkIndex,
    datatype: Datatype,
    dataspace: Dataspace,
    codec: Codec,
    /// The bytes in a decoded chunk.
    size: u64,
}

pub(super) struct Job {
    dataset: Arc<Chunked>,
    coords: Dims,
    record: ChunkRecord,
}

#[derive(Default)]
struct Buffers {
    stored: Vec<u8>,
    decoded: Vec<u8>,
    scratch: Scratch,
}

fn first_bytes(buffer: &mut Vec<u8>, len: u64) -> Result<&mut [u8]> {
    let len = usize::try_from(len).unwrap_or(usize::MAX);
    if buffer.len() < len {
        *buffer = zeroed(len)?;
    }
    Ok(&mut buffer[..len])
}

impl Job {
    fn start(&self) -> impl Iterator<Item = u64> {
        self.coords.iter().zip(&self.dataset.index.chunking().dims).map(|(at, &dim)| at.saturating_mul(dim))
    }

    fn is_filtered(&self) -> bool {
        let chunking = self.dataset.index.chunking();
        let ends = self.start().zip(&chunking.dims).map(|(start, &dim)| start.saturating_add(dim));
        let is_raw_edge = chunking.raw_edges && ends.zip(self.dataset.dataspace.dims()).any(|(end, &dim)| end > dim);
        !self.dataset.codec.is_empty() && !is_raw_edge
    }

    /// Reads and decodes the chunk. Returns its elements, unless nothing in them could be wrong.
    fn decode<'a>(&self, file: &File, end: u64, buffers: &'a mut Buffers) -> Result<Option<&'a [u8]>> {
        let (Chunked { codec, datatype, size, .. }, record) = (&*self.dataset, self.record);
        let is_filtered = self.is_filtered();
        if !is_filtered && record.size < *size {
            return Err(Error::invalid(format!("it has {} bytes, but its elements need {size}", record.size)));
        }
        // The ledger reports a chunk that lies outside the file.
        if record.address.saturating_add(record.size) > end || !(is_filtered || datatype.is_indirect()) {
            return Ok(None);
        }
        let mut elements = first_bytes(&mut buffers.stored, if is_filtered { record.size } else { *size })?;
        file.storage.read(record.address, elements)?;
        if is_filtered {
            let decoded = first_bytes(&mut buffers.decoded, *size)?;
            codec.decode(elements, record.mask, decoded, &mut buffers.scratch)?;
            elements = decoded;
        }
        Ok(datatype.is_indirect().then_some(elements))
    }
}

impl Checker<'_> {
    pub(super) fn chunk_index(
        &mut self,
        meta: &mut Meta,
        id: Id,
        chunking: Chunking,
        datatype: Datatype,
        dataspace: Dataspace,
        pipeline: &Pipeline,
    ) -> Result<Chunked> {
        let (stated, actual) = (chunking.element_size, datatype.size as u64);
        if stated != actual {
            self.report.remarks.push(Remark::ElementSize { object: self.path(id), stated, actual });
        }
        let size = chunking.dims.iter().fold(actual, |size, &dim| size.saturating_mul(dim));
        let index = ChunkIndex::new(chunking, dataspace.max_dims(), !pipeline.is_empty(), meta.widths)?;
        index.extents(meta, &mut self.ledger.of(id))?;
        Ok(Chunked { id, index, datatype, dataspace, codec: Codec::new(pipeline), size })
    }

    pub(super) fn queue_chunks(&mut self, dataset: Chunked) -> Result<()> {
        let (dataset, mut from) = (Arc::new(dataset), None::<Dims>);
        let is_plain = dataset.codec.is_empty() && !dataset.datatype.is_indirect();
        loop {
            let mut next = None;
            self.attempt(dataset.id, |this, meta| {
                dataset.index.for_each(meta, from.as_deref(), &mut |coords, record| {
                    if this.jobs.len() >= QUEUE {
                        next = Some(coords.into());
                        return ControlFlow::Break(());
                    }
                    this.report.chunks += 1;
                    if !is_plain || record.size < dataset.size {
                        this.jobs.push(Job { dataset: dataset.clone(), coords: coords.into(), record });
                    }
                    ControlFlow::Continue(())
                })
            })?;
            if next.is_none() {
                return Ok(());
            }
            self.decode_chunks()?;
            from = next;
        }
    }

    pub(super) fn decode_chunks(&mut self) -> Result<()> {
        let (file, jobs, next) = (self.file, std::mem::take(&mut self.jobs), AtomicUsize::new(0));
        let end = file.size() - file.user_block();
        let may_share = !file.storage.store.driver().traits().calling_thread_only
            && jobs.iter().all(|job| job.dataset.codec.is_thread_safe() && affords_all_threads(job.dataset.size));
        let (heaps, failures) = (Mutex::new((&mut self.collections, &mut self.ledger)), Mutex::new(Vec::new()));
        pool::share::<Error>(if may_share { jobs.len().saturating_sub(1) } else { 0 }, &|| {
            let mut buffers = Buffers::default();
            for number in
                std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&number| number < jobs.len())
            {
                let Chunked { id, datatype, .. } = &*jobs[number].dataset;
                let outcome = jobs[number].decode(file, end, &mut buffers).and_then(|elements| {
                    let Some(elements) = elements else { return Ok(()) };
                    let (collections, ledger) = &mut *heaps.lock();
                    file.view(|meta| global::extents(meta, datatype, elements, collections, &mut ledger.of(*id)))
                });
                if let Err(error) = outcome {
                    failures.lock().push((number, error));
                }
            }
            Ok(())
        })?;
        let mut failures = failures.into_inner();
        failures.sort_unstable_by_key(|&(number, _)| number);
        failures.into_iter().try_for_each(|(number, error)| {
            let job = &jobs[number];
            self.note(job.dataset.id, Some((job.start().collect(), job.record.address)), error)
        })
    }
}
