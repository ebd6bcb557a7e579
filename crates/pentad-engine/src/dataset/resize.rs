//! Changing a dataset's shape.

use std::ops::ControlFlow;
use std::sync::Arc;

use pentad_array::{Plan, Region, Selection};
use pentad_format::fill::AllocationTime;
use pentad_format::{Dataspace, Dims, Encoder, UNLIMITED, product};

use super::Dataset;
use super::backing::{Backing, Home};
use super::geometry::{Positions, beyond};
use super::scratch::Scratch;
use super::shared::{Elements, Shared, State};
use crate::heap::global;
use crate::{Error, Result};

/// Up to this many places are searched for chunks one by one. Past it, the index is walked.
const MOST_LOOK_UPS: u64 = 1 << 20;

pub(super) fn resize(dataset: &Dataset, dims: &[u64]) -> Result<()> {
    change(dataset, &mut dataset.shared().state.write(), dims)
}

pub(super) fn grow(dataset: &Dataset, axis: usize, count: u64) -> Result<u64> {
    if axis >= dataset.max_dims().len() {
        return Err(Error::invalid(format!("the dataset has no axis {axis}")));
    }
    let mut state = dataset.shared().state.write();
    let (mut dims, before) = (Dims::from_slice(&state.dims), state.dims[axis]);
    dims[axis] = before.saturating_add(count);
    change(dataset, &mut state, &dims).map(|()| before)
}

#[inline]
fn check(dataset: &Dataset, dims: &[u64]) -> Result<()> {
    let (max, widths) = (dataset.max_dims(), dataset.file().widths());
    if dims.len() != max.len() {
        return Err(Error::invalid(format!("the dataset has {} axes, not {}", max.len(), dims.len())));
    }
    if let Some(axis) = (0..max.len()).find(|&axis| dims[axis] > max[axis]) {
        let (size, max) = (dims[axis], max[axis]);
        return Err(Error::invalid(format!("axis {axis} cannot grow to {size}, since its maximum size is {max}")));
    }
    if dims.contains(&UNLIMITED) || product(dims) == u64::MAX {
        return Err(Error::limit("the dataset's number of elements would exceed 64 bits"));
    }
    if widths.length < 8 {
        Dataspace::growable(dims, max).encode(2, &mut Encoder::new(&mut Vec::new(), widths))?;
    }
    Ok(())
}

#[inline]
fn change(dataset: &Dataset, state: &mut State, dims: &[u64]) -> Result<()> {
    let (shared, core) = (dataset.shared(), dataset.file());
    state.check()?;
    check(dataset, dims)?;
    if dims.iter().zip(&state.dims[..]).all(|(new, old)| new == old) {
        return Ok(());
    }
    let backing = match &shared.elements {
        Elements::Blocks(backing) if backing.is_chunked() => backing,
        Elements::Blocks(backing) if let Home::External(files) = &backing.home => {
            if dims[1..] != state.dims[1..] || product(dims).saturating_mul(backing.element as u64) > files.room() {
                return Err(Error::invalid(
                    "with external files, only the first axis can change, as far as they reach",
                ));
            }
            return shared.reshape(core, state, dims);
        }
        Elements::Virtual(mapped) => return mapped.check_dims(dims).and_then(|()| shared.reshape(core, state, dims)),
        _ => return Err(Error::invalid("only a chunked dataset can change its shape")),
    };
    let shrinks = dims.iter().zip(&state.dims[..]).any(|(new, old)| new < old);
    let (cuts, is_early) = (shrinks || backing.has_raw_edges(), shared.fill.allocation == AllocationTime::Early);
    if is_early {
        backing.codec.check_writable()?;
    }
    if cuts {
        Cut { shared, backing, old: &state.dims, new: dims }.apply()?;
    } else if let Some(cache) = shared.existing_cache() {
        cache.lock().grow(dims);
    }
    if !is_early {
        return shared.reshape(core, state, dims);
    }
    let old = state.dims.clone();
    shared.reshape(core, state, dims)?;
    backing.allocate_growth(&old, dims).map_err(|error| core.poison(error))
}

/// A change of shape that stored chunks must follow.
struct Cut<'a> {
    shared: &'a Shared,
    backing: &'a Arc<Backing>,
    old: &'a [u64],
    new: &'a [u64],
}

impl Cut<'_> {
    fn apply(&self) -> Result<()> {
        let (backing, rank) = (self.backing, self.backing.rank());
        let cache = self.shared.cache(backing, self.old);
        cache.lock().write_back()?;
        backing.core.view(|meta| {
            meta.datasets.has_shrunk = true;
            Ok(())
        })?;
        let chunks = self.chunks()?;
        let is_kept = |chunk: &&[u64]| backing.elements_of(chunk).zip(self.new).all(|(side, &dim)| side.start < dim);
        let (kept, lost): (Vec<_>, Vec<_>) = chunks.chunks_exact(rank).partition(is_kept);
        if backing.has_filters() {
            // A missing filter or a damaged chunk must be found while nothing has changed.
            kept.first().map_or(Ok(()), |_| backing.codec.check_writable())?;
            kept.iter().try_for_each(|chunk| self.with_elements(chunk, &mut |_, _| Ok(())))?;
        }
        let outcome = (|| {
            lost.iter().try_for_each(|chunk| self.remove(chunk))?;
            kept.iter().try_for_each(|chunk| self.trim(chunk))?;
            cache.lock().write_back()?;
            kept.iter().try_for_each(|chunk| self.refilter(chunk))
        })();
        cache.lock().reset(self.new);
        outcome.map_err(|error| backing.core.poison(error))
    }

    /// The stored chunks that are not wholly inside both shapes, on the axes where that matters.
    fn chunks(&self) -> Result<Vec<u64>> {
        let (backing, grid) = (self.backing, self.backing.chunk_grid(self.old));
        let safe = |axis: usize| match (self.old[axis], self.new[axis]) {
            (old, new) if new < old || (new > old && backing.has_raw_edges()) => old.min(new) / backing.chunk[axis],
            _ => grid[axis],
        };
        let ends: Dims = (0..grid.len()).map(safe).collect();
        let regions = beyond(grid.iter().map(|&count| 0..count).collect(), &ends);
        let (mut chunks, mut coords, mut found) = (Vec::new(), Vec::new(), Vec::new());
        if regions.iter().any(|region| pentad_array::volume(region) > MOST_LOOK_UPS) {
            backing.view(|meta, index| {
                index.for_each(meta, None, &mut |coords, _| {
                    let holds = |region: &Region| region.iter().zip(coords).all(|(side, at)| side.contains(at));
                    chunks.extend(coords.iter().filter(|_| regions.iter().any(holds)));
                    ControlFlow::Continue(())
                })
            })?;
            return Ok(chunks);
        }
        for region in &regions {
            let mut positions = Positions::new(region);
            while positions.next_batch(1024, &mut coords) {
                found.clear();
                backing.view(|meta, index| index.get_many(meta, &coords, &mut found))?;
                let stored = coords.chunks_exact(grid.len()).zip(&found).filter(|(_, record)| record.is_some());
                chunks.extend(stored.flat_map(|(coords, _)| coords));
            }
        }
        Ok(chunks)
    }

    /// Shows `visit` the elements of a block, if it is stored.
    fn with_elements(
        &self,
        coords: &[u64],
        visit: &mut dyn FnMut(&[u8], &mut pentad_filters::Scratch) -> Result<()>,
    ) -> Result<()> {
        let backing = self.backing;
        let Some(record) = backing.locate_one(coords, self.old)? else { return Ok(()) };
        Scratch::with(backing, |Scratch { block, stored, codec, .. }| {
            let elements = block.room(backing.block_bytes)?;
            backing.load(record, backing.is_filtered_at(coords, self.old), elements, stored, codec)?;
            visit(elements, codec)
        })
    }

    fn release(&self, elements: &[u8]) -> Result<()> {
        self.backing.core.edit(|meta| global::release(meta, &self.shared.datatype, elements))
    }

    /// Frees a chunk that is wholly outside the new shape, or blanks it if its index cannot let go of it.
    fn remove(&self, chunk: &[u64]) -> Result<()> {
        let backing = self.backing;
        if backing.index().lock().chunking().index == pentad_format::layout::IndexKind::Implicit {
            return self.trim(chunk);
        }
        let region = backing.blocks_of(chunk);
        let mut blocks = Positions::new(&region);
        while let Some(coords) = blocks.next().filter(|_| self.shared.datatype.is_indirect()) {
            match self.with_elements(coords, &mut |elements, _| self.release(elements)) {
                // What an undecodable chunk points to is lost space, and no reason to keep the chunk.
                Err(error) if matches!(error.kind(), crate::ErrorKind::Filter(_)) => {}
                outcome => outcome?,
            }
        }
        backing.edit(&mut backing.index().lock(), |meta, index| {
            index.remove(meta, chunk)?.map_or(Ok(()), |record| backing.free_chunk(meta, record))
        })
    }

    /// Blanks the elements that a chunk loses, so that growing again does not bring them back.
    fn trim(&self, chunk: &[u64]) -> Result<()> {
        let (backing, is_indirect) = (self.backing, self.shared.datatype.is_indirect());
        let inside = backing.elements_of(chunk).zip(self.old).map(|(side, &dim)| side.start..side.end.min(dim));
        let mut cache = self.shared.cache(backing, self.old).lock();
        cache.begin();
        for region in beyond(inside.collect(), self.new) {
            let (start, count): (Dims, Dims) = region.iter().map(|side| (side.start, side.end - side.start)).unzip();
            let plan = Plan::new(&Selection::block(&start, &count), self.old, &backing.block, &Selection::All, &[])?;
            for part in plan.parts() {
                let block = cache.modify(part.coords(), part.count(), is_indirect)?;
                part.try_for_each(|pair| {
                    pair.starts().try_for_each(|(at, _)| {
                        block.mark(at..at + pair.length);
                        let elements = &mut block.bytes_mut()[at as usize * backing.element..];
                        let elements = &mut elements[..pair.length as usize * backing.element];
                        if is_indirect {
                            self.release(elements)?;
                        }
                        backing.blank(elements)
                    })
                })?;
            }
        }
        cache.end_write()
    }

    /// Stores a chunk anew if it becomes, or ceases to be, an edge that skips the filters.
    fn refilter(&self, chunk: &[u64]) -> Result<()> {
        let backing = self.backing;
        if !backing.has_raw_edges()
            || backing.is_filtered_at(chunk, self.old) == backing.is_filtered_at(chunk, self.new)
        {
            return Ok(());
        }
        let mut batch = super::backing::Batch::default();
        self.with_elements(chunk, &mut |elements, codec| batch.encode(backing, (chunk, self.new), elements, codec))?;
        backing.place_chunks(&mut batch)?;
        batch.write(backing, &[])
    }
}
