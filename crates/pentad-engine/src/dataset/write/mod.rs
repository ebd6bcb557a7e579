//! Writing elements. A conversion that may fail or call the user comes first, so that its failure changes nothing.

mod bulk;
mod convert;
mod through;

use std::sync::Arc;

use parking_lot::RwLockUpgradableReadGuard;
use pentad_array::{Context, Conversion, Memory, Part, Plan, Selection};
use pentad_format::fill::AllocationTime;
use pentad_format::layout::IndexKind;
use pentad_format::product;

use super::Dataset;
use super::backing::{Backing, CALL_COST, Home};
use super::cache::Cache;
use super::shared::{Elements, Shared, State};
use crate::heap::global;
use crate::{Core, Result, pool};

/// A request of this many bytes, if they need no filters, gains nothing from the cache.
const LARGE_PLAIN: u64 = 128 << 10;

/// The first write after a flush goes straight to the store if that costs no more than this.
const LONE_COST: u64 = 8 * CALL_COST;

/// With filters, one of this many bytes for each thread keeps all of them busy by itself.
const LARGE_FILTERED: u64 = 4 << 20;

#[inline]
pub(super) fn write(dataset: &Dataset, selection: &Selection, mut value: Memory) -> Result<()> {
    let (shared, core) = (dataset.shared(), &**dataset.file());
    if let Elements::Virtual(mapped) = &shared.elements {
        return mapped.write(dataset, selection, value);
    }
    let conversion = value.conversion_to(&shared.datatype)?;
    let (place, is_indirect) = ((value.selection, value.dims), shared.datatype.is_indirect());
    if !is_indirect && convert::is_harmless(&conversion, &value) {
        let mut state = shared.state.write();
        if conversion.is_identity()
            && let Some((cache, stretch)) = shared.cached_stretch(&state, selection)
            && value.validate(stretch.count).is_ok()
            && let Some(first) = super::first_of_stretch(place)
            && let mut cache = cache.lock()
            && cache.write_stretch(&stretch, &value.bytes[first * conversion.src_size()..])
        {
            return cache.end_write().map_err(|error| core.poison(error));
        }
        value.validate(super::selected(shared, &state, selection)?)?;
        return Writer { core, shared, selection, place, bytes: value.bytes, conversion: &conversion }.run(&mut state);
    }

    // Readers go on while the user's code runs, and that code may itself look at the dataset.
    let state = shared.state.upgradable_read();
    let count = super::selected(shared, &state, selection)?;
    value.validate(count)?;
    if count == 0 {
        return Ok(());
    }
    if !is_indirect && convert::passes_trial(&conversion, &value, count)? {
        let writer = Writer { core, shared, selection, place, bytes: value.bytes, conversion: &conversion };
        return writer.run(&mut RwLockUpgradableReadGuard::upgrade(state));
    }
    let (old, new) = convert::stage(dataset, &state, selection, &mut value, &conversion, count)?;
    let (place, conversion) = ((&Selection::All, &[][..]), &Conversion::identity(shared.datatype.size));
    let mut state = RwLockUpgradableReadGuard::upgrade(state);
    Writer { core, shared, selection, place, bytes: &new, conversion }.run(&mut state)?;
    if old.is_empty() { Ok(()) } else { core.edit(|meta| global::release_replaced(meta, &shared.datatype, &old, &new)) }
}

/// Allocates what is due at a dataset's first write, which may be about to overwrite `all` of it.
#[inline]
pub(super) fn prepare(shared: &Shared, backing: &Backing, dims: &[u64], all: bool) -> Result<()> {
    let is_due = !backing.is_chunked() || shared.fill.allocation != AllocationTime::Incremental;
    if is_due && !backing.has_space() { backing.allocate_all(dims, all) } else { Ok(()) }
}

/// A validated write whose conversion cannot fail, and needs no context.
pub(super) struct Writer<'a> {
    pub core: &'a Core,
    pub shared: &'a Shared,
    pub selection: &'a Selection,
    /// The selection in memory, and the shape there.
    pub place: (&'a Selection, &'a [u64]),
    pub bytes: &'a [u8],
    pub conversion: &'a Conversion,
}

impl Writer<'_> {
    #[inline]
    fn run(&self, state: &mut State) -> Result<()> {
        if let Some(ranks) = self.core.ranks().filter(|_| self.shared.is_divisible()) {
            return super::ranked::write(ranks, self, state);
        }
        let State { dims, compact, .. } = state;
        let count = self.selection.count(dims);
        if count == 0 {
            return Ok(());
        }
        let Some(backing) = self.shared.backing() else {
            self.shared.unsettle(self.core)?;
            return self.gather(&self.plan(dims, dims)?.part(0), compact, 0);
        };
        let size = count.saturating_mul(backing.element as u64);
        if let Home::Contiguous(_, whole) = backing.home
            && let Some((start, bytes)) = self.as_stretch(dims, size, size == whole)
        {
            prepare(self.shared, backing, dims, size == whole)?;
            let address = backing.address().expect("the dataset has its space") + start * backing.element as u64;
            let spoil = |error| if backing.traits.unbuffered { error } else { self.core.poison(error) };
            return backing.write(&mut [(address, bytes)]).map_err(spoil);
        }
        self.run_blocks(backing, dims, size)
    }

    #[inline(never)]
    fn run_blocks(&self, backing: &Arc<Backing>, dims: &[u64], size: u64) -> Result<()> {
        let plan = self.plan(dims, &backing.block)?;
        if let Home::External(files) = &backing.home {
            let outcome = plan.parts().try_for_each(|part| self.write_through(backing, dims, &part).map(drop));
            files.close();
            return outcome;
        }
        self.check(backing, dims, &plan)?;
        prepare(self.shared, backing, dims, matches!(self.selection, Selection::All))?;
        self.write_plan(backing, dims, &plan, size).map_err(|error| self.core.poison(error))
    }

    #[inline]
    fn write_plan(&self, backing: &Arc<Backing>, dims: &[u64], plan: &Plan, size: u64) -> Result<()> {
        // A program that flushes or closes after each small write has no use for the cache.
        if self.shared.note_write(self.core)?
            && !backing.has_filters()
            && plan.len() == 1
            && let part = plan.part(0)
            && through::cost(&part, backing.element, LONE_COST) <= LONE_COST
        {
            self.shared.existing_cache().map_or(Ok(()), |cache| cache.lock().discard(part.coords()))?;
            if self.write_through(backing, dims, &part)? {
                return Ok(());
            }
        }
        if self.is_bulk(backing, dims, plan, size) {
            return bulk::write(self, backing, dims, plan);
        }
        self.with_cache(backing, dims, |cache| {
            cache.begin();
            plan.parts().try_for_each(|part| self.write_cached(backing, dims, cache, &part))
        })
    }

    #[inline]
    pub fn plan<'a>(&'a self, dims: &'a [u64], block: &[u64]) -> Result<Plan<'a>> {
        Ok(Plan::new(self.selection, dims, block, self.place.0, self.place.1)?)
    }

    /// The first element and the `size` bytes of a write to a contiguous array that is best made as it is.
    #[inline]
    fn as_stretch(&self, dims: &[u64], size: u64, is_whole: bool) -> Option<(u64, &[u8])> {
        if !(is_whole || size >= LARGE_PLAIN)
            || !self.conversion.is_identity()
            || self.shared.existing_cache().is_some()
        {
            return None;
        }
        let first = super::first_of_stretch(self.place)? * self.conversion.src_size();
        Some((super::first_of_stretch((self.selection, dims))? as u64, &self.bytes[first..][..size as usize]))
    }

    /// Finds now what would otherwise make a chunk fail later, when that loses more than this write.
    #[inline]
    fn check(&self, backing: &Arc<Backing>, dims: &[u64], plan: &Plan) -> Result<()> {
        if !backing.is_chunked() {
            return Ok(());
        }
        let index = backing.index().lock();
        let is_bounded = !matches!(index.chunking().index, IndexKind::BTree1 | IndexKind::BTree2(_));
        if is_bounded && index.check_place(&backing.last_chunk(dims)).is_err() {
            plan.parts().try_for_each(|part| index.check_place(&backing.chunk_of(part.coords()).0))?;
        }
        drop(index);
        if !backing.has_filters() {
            return Ok(());
        }
        backing.codec.check_writable()?;
        if !backing.has_space() || (plan.count() == product(dims) && plan.parts().all(|part| part.covers_chunk())) {
            return Ok(());
        }
        let (mut cache, is_complete) = (self.shared.cache(backing, dims).lock(), backing.codec.is_complete());
        // A sweep is spared decoding the chunks that it goes on to replace.
        if is_complete && cache.expects_rest(plan.len(), || self.selection.bounds(dims).unwrap_or_default()) {
            return Ok(());
        }
        let mut doubtful = Vec::new();
        for part in
            plan.parts().filter(|part| !(part.covers_chunk() || (is_complete && cache.is_familiar(part.coords()))))
        {
            doubtful.extend_from_slice(part.coords());
        }
        if doubtful.is_empty() { Ok(()) } else { cache.examine(&doubtful) }
    }

    /// Whether the blocks that are written whole should pass the cache by.
    #[inline]
    fn is_bulk(&self, backing: &Arc<Backing>, dims: &[u64], plan: &Plan, size: u64) -> bool {
        // The rest of a plain chunk that is mostly empty stays unwritten, which makes appending to it cheap.
        let is_sparse = backing.is_chunked() && !backing.has_filters() && size < backing.block_bytes as u64 / 2;
        let is_whole = plan.count() == product(dims) && !is_sparse;
        match self.shared.cache_size {
            _ if backing.has_costly_fill() || (size < backing.block_bytes as u64 && !is_whole) => false,
            _ if is_whole && self.shared.existing_cache().is_none() => true,
            _ if !backing.has_filters() => size >= LARGE_PLAIN,
            Some(_) => !self.shared.cache(backing, dims).lock().has_room_for(plan),
            None => plan.len() >= 2 * pool::threads() && size >= LARGE_FILTERED * pool::threads() as u64,
        }
    }

    #[inline]
    fn with_cache(
        &self,
        backing: &Arc<Backing>,
        dims: &[u64],
        change: impl FnOnce(&mut Cache) -> Result<()>,
    ) -> Result<()> {
        let mut cache = self.shared.cache(backing, dims).lock();
        change(&mut cache)?;
        cache.end_write()
    }

    /// Puts a part's elements into `block`, which starts at position `first`.
    #[inline]
    pub fn gather(&self, part: &Part, block: &mut [u8], first: u64) -> Result<()> {
        Ok(part.gather_converted(self.bytes, block, first, self.conversion, &mut Context::default())?)
    }

    #[inline]
    fn write_cached(&self, backing: &Backing, dims: &[u64], cache: &mut Cache, part: &Part) -> Result<()> {
        let cost = |limit| through::cost(part, backing.element, limit);
        if !backing.has_filters()
            && cache.declines(part.coords(), part.count(), cost)
            && self.write_through(backing, dims, part)?
        {
            return Ok(());
        }
        let block = cache.modify(part.coords(), part.count(), false)?;
        self.gather(part, block.bytes_mut(), 0)?;
        if part.count() == backing.block_len && part.covers_chunk() {
            block.mark(0..backing.block_len);
        } else {
            part.for_each(&mut |pair| block.mark_pair(pair));
        }
        // Nothing of the stored chunk is needed, even if the dataset grows before this one is written back.
        if backing.has_filters() && part.covers_chunk() {
            block.complete(backing, part.coords(), dims, None)
        } else {
            Ok(())
        }
    }
}
