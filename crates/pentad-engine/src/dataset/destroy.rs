//! Freeing the space of a dataset that is being deleted.

use std::ops::ControlFlow;

use pentad_filters::Codec;
use pentad_format::layout::{Chunking, Layout};
use pentad_format::{Address, product};

use super::backing::open_index;
use super::geometry::Geometry;
use super::mapped;
use super::messages::Messages;
use crate::heap::global;
use crate::heap::local::LocalHeap;
use crate::index::chunks::ChunkIndex;
use crate::meta::{Meta, zeroed};
use crate::{Kind, Result};

/// About how many bytes of elements are read at once.
const PIECE: u64 = 1 << 20;

/// Frees all that the header at `address` leads to, but for its attributes. The dataset has no handles.
pub(crate) fn destroy(meta: &mut Meta, address: Address) -> Result<()> {
    meta.datasets.unpark(address);
    meta.storage.ranks.get().into_iter().for_each(|ranks| drop(ranks.deferred.take(address)));
    let messages = Messages::load(meta, address)?;
    let datatype = &messages.datatype;
    messages.checksums.table.map_or(Ok(()), |table| table.destroy(meta))?;
    if let Some(files) = &messages.external {
        return LocalHeap(files.heap).destroy(meta);
    }
    match &messages.layout {
        Layout::Compact(data) => global::release(meta, datatype, data),
        Layout::Contiguous { address: None, .. } => Ok(()),
        &Layout::Contiguous { address: Some(start), size } => {
            let size = size.unwrap_or(messages.size());
            meta.source().check("dataset's storage", start, size)?;
            let step = PIECE.next_multiple_of(datatype.size as u64);
            let len = if datatype.is_indirect() { size.min(messages.size()) } else { 0 };
            for at in (0..len).step_by(step as usize) {
                let elements = meta.source().read_vec("dataset's storage", start + at, step.min(len - at))?;
                global::release(meta, datatype, &elements)?;
            }
            meta.free(Kind::Raw, start, size)
        }
        Layout::Chunked(chunking) => {
            let mut index = open_index(meta, &messages, chunking)?;
            if datatype.is_indirect() {
                release_chunks(meta, &messages, chunking, &index)?;
            }
            index.destroy(meta)
        }
        layout @ Layout::Virtual { .. } => mapped::destroy(meta, layout),
    }
}

/// Frees what the chunks' elements point to. Where a chunk cannot be decoded, that space is lost.
fn release_chunks(meta: &mut Meta, messages: &Messages, chunking: &Chunking, index: &ChunkIndex) -> Result<()> {
    let (codec, dims) = (Codec::new(&messages.pipeline), messages.dataspace.dims());
    // A program's own filter must not run under the lock.
    let is_ours = |id| pentad_filters::registered(id).is_some_and(|filter| filter.is_thread_safe());
    if !messages.pipeline.filters.iter().all(|filter| is_ours(filter.id)) {
        return Ok(());
    }
    let geometry = Geometry::chunked(messages.datatype.size, dims, &chunking.dims, true);
    let (mut chunks, mut scratch) = (Vec::new(), pentad_filters::Scratch::default());
    index.for_each(meta, None, &mut |coords: &[u64], record| {
        let is_raw_edge = chunking.raw_edges && geometry.live(coords, dims) < product(&chunking.dims);
        chunks.push((record, !codec.is_empty() && !is_raw_edge));
        ControlFlow::Continue(())
    })?;
    for (record, is_filtered) in chunks {
        let mut elements = meta.source().read_vec("chunk", record.address, record.size)?;
        if is_filtered {
            let Ok(decoded) = zeroed(geometry.block_bytes) else { break };
            let stored = std::mem::replace(&mut elements, decoded);
            if codec.decode(&stored, record.mask, &mut elements, &mut scratch).is_err() {
                continue;
            }
        }
        global::release(meta, &messages.datatype, &elements)?;
    }
    Ok(())
}
