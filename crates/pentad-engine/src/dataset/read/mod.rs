//! Reading elements: from the cache where it has them, and otherwise from the file, on all cores.

mod fetch;

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use pentad_array::{Context, Conversion, MemoryMut, Output, Part, Plan, Rules, Selection};
use pentad_filters::Codec;
use pentad_format::fill::{FillTime, FillValue};
use pentad_store::Lock;
use smallvec::SmallVec;

use self::fetch::Miss;
use super::Dataset;
use super::backing::{Backing, Home, Reading, count};
use super::cache::{Cache, Found, Wish};
use super::ranked::read_deferred;
use super::shared::{Elements, Shared, State, blank_element};
use crate::heap::global::HeapSource;
use crate::{Core, Error, Result, pool};

/// A request of up to this many blocks is looked up at once, and only then shared out.
const ONE_ROUND: usize = 256;

/// Copying fewer bytes than this is not worth waking another thread for.
const SHARED_BYTES: u64 = 512 << 10;

/// About how many bytes can be copied in the time that it takes to decode one.
const DECODING_COST: u64 = 8;

/// About how many bytes are asked of a remote store at once.
const REMOTE_ROUND: usize = 128 << 20;

/// Whether stored checksums and checksum filters are heeded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Checksums {
    Verify,
    Ignore,
}

#[inline]
pub(super) fn read(
    dataset: &Dataset,
    selection: &Selection,
    mut memory: MemoryMut,
    checksums: Checksums,
) -> Result<()> {
    let shared = dataset.shared();
    if let Elements::Virtual(mapped) = &shared.elements {
        return mapped.read(dataset, selection, memory, checksums);
    }
    let conversion = memory.conversion_from(&shared.datatype)?;
    let mut source = conversion.is_indirect().then(|| HeapSource::new(dataset.file())).transpose()?;
    let state = shared.state.read_recursive();
    let count = super::selected(shared, &state, selection)?;
    memory.validate(count)?;
    if count == 0 {
        return Ok(());
    }
    let is_undefined = shared.fill.value == FillValue::Undefined && shared.fill.time != FillTime::Never;
    if is_undefined && memory.rules == Rules::Libhdf5 && !has_elements(shared) {
        return Err(Error::invalid("the dataset was never written, and has no fill value"));
    }
    let place = (memory.selection, memory.dims);
    let (bytes, mut context) = memory.split(source.as_mut().map(|source| source as _));
    Request { shared, state: &state, selection, place, conversion: &conversion, checksums }.run(
        dataset.file(),
        bytes,
        &mut context,
    )
}

fn has_elements(shared: &Shared) -> bool {
    shared.is_unsettled() || shared.backing().is_none_or(|backing| backing.has_space())
}

/// A read that has been validated, and selects something.
pub(super) struct Request<'a> {
    pub shared: &'a Shared,
    pub state: &'a State,
    pub selection: &'a Selection,
    /// The selection in memory, and the shape there.
    pub place: (&'a Selection, &'a [u64]),
    pub conversion: &'a Conversion,
    pub checksums: Checksums,
}

impl Request<'_> {
    #[inline]
    pub fn run(&self, core: &Core, bytes: &mut [u8], context: &mut Context) -> Result<()> {
        let Some(ranks) = core.writing_ranks() else { return self.run_stored(bytes, context) };
        ranks.file.in_turn(self.shared.address, Lock::Shared, || self.run_stored(bytes, context))?;
        if ranks.deferred.has(self.shared.address) { read_deferred(ranks, self, bytes, context) } else { Ok(()) }
    }

    #[inline]
    fn run_stored(&self, bytes: &mut [u8], context: &mut Context) -> Result<()> {
        let Self { shared, state: State { dims, compact, .. }, selection, place, conversion, .. } = *self;
        let Some(backing) = shared.backing() else {
            let plan = Plan::new(selection, dims, dims, place.0, place.1)?;
            return Ok(plan.part(0).scatter_converted(compact, 0, bytes, conversion, context)?);
        };
        if let Home::Contiguous(_, size @ ..SHARED_BYTES) = backing.home
            && matches!((selection, place.0), (Selection::All, Selection::All))
            && conversion.is_identity()
            && shared.existing_cache().is_none()
            && let Some(address) = backing.address()
        {
            return backing.reading(self.checksums, false).read(address, &mut bytes[..size as usize]);
        }
        // Ranks each read their own rows, once.
        if let Some(address) = backing.core.ranks().and_then(|_| backing.address())
            && conversion.is_identity()
            && let size @ ..SHARED_BYTES = selection.count(dims) * backing.element as u64
            && let Some((from, to)) = super::first_of_stretch((selection, dims)).zip(super::first_of_stretch(place))
            && shared.existing_cache().is_none()
        {
            let into = &mut bytes[to * backing.element..][..size as usize];
            return backing.reading(self.checksums, false).read(address + (from * backing.element) as u64, into);
        }
        if let Some(cache) = shared.existing_cache().filter(|_| conversion.is_identity())
            && let Some((coords, at)) = backing.stretch(selection)
            && let Some(first) = super::first_of_stretch(place)
            && cache.lock().read_stretch(&coords, at, selection.count(dims), &mut bytes[first * backing.element..])
        {
            return Ok(());
        }
        self.run_blocks(backing, bytes, context)
    }

    #[inline(never)]
    fn run_blocks(&self, backing: &Arc<Backing>, bytes: &mut [u8], context: &mut Context) -> Result<()> {
        let Self { state: State { dims, .. }, selection, place, .. } = *self;
        let plan = Plan::new(selection, dims, &backing.block, place.0, place.1)?;
        let reading = backing.reading(self.checksums, !self.shared.is_unsettled());
        let outcome = self.run_plan(backing, &reading, &plan, bytes, context).and_then(|()| reading.finish());
        if let Home::External(files) = &backing.home {
            files.close();
        }
        outcome
    }

    fn run_plan(
        &self,
        backing: &Arc<Backing>,
        reading: &Reading,
        plan: &Plan,
        bytes: &mut [u8],
        context: &mut Context,
    ) -> Result<()> {
        let Self { shared, state: State { dims, .. }, selection, conversion, .. } = *self;
        let is_external = matches!(backing.home, Home::External(_));
        let is_remote = backing.traits.remote && !is_external;
        let may_keep = self.checksums == Checksums::Verify
            && !is_external
            && (backing.has_filters() || !(backing.is_shared || matches!(selection, Selection::All)));
        let cache = if may_keep { Some(shared.cache(backing, dims)) } else { shared.existing_cache() };
        let unverified = (self.checksums == Checksums::Ignore).then(|| backing.codec.without_verification());
        let reader = Reader {
            backing,
            reading,
            dims,
            codec: unverified.as_ref().unwrap_or(&backing.codec),
            fill: blank_element(&shared.fill),
            cache,
            plan,
            output: Output::new(plan, bytes, conversion.dst_size()),
            conversion,
            may_keep,
            may_share: conversion.is_thread_safe() && context.exceptions.is_none(),
            is_box: matches!(selection, Selection::Slab(_)),
            is_remote,
        };
        if plan.len() <= ONE_ROUND && !is_remote {
            return reader.round(0..plan.len(), None, context);
        }
        let returns = Some(cache.is_some_and(|cache| reader.begin(&mut cache.lock())));
        let is_parallel = reader.may_share && !is_remote && backing.is_parallel();
        let step = match backing.blocks_per_task() {
            _ if is_remote => (REMOTE_ROUND / backing.block_bytes).clamp(1, 1 << 16),
            step if is_parallel => step.min(plan.len().div_ceil(4 * pool::threads())),
            step => step.max(ONE_ROUND),
        };
        let round = |number: usize, context: &mut Context| {
            reader.round(number * step..plan.len().min((number + 1) * step), returns, context)
        };
        if is_parallel {
            pool::try_for_each(plan.len().div_ceil(step), |number| round(number, &mut Context::default()))
        } else {
            (0..plan.len().div_ceil(step)).try_for_each(|number| round(number, context))
        }
    }
}

/// A read of blocks that is under way.
struct Reader<'a> {
    backing: &'a Backing,
    reading: &'a Reading<'a>,
    dims: &'a [u64],
    codec: &'a Codec,
    fill: &'a [u8],
    cache: Option<&'a Mutex<Cache>>,
    plan: &'a Plan<'a>,
    output: Output<'a>,
    conversion: &'a Conversion,
    /// Whether blocks may enter the cache.
    may_keep: bool,
    /// Whether other threads may convert.
    may_share: bool,
    /// Whether the first and the last block are opposite corners of all that are read.
    is_box: bool,
    is_remote: bool,
}

impl Reader<'_> {
    /// Starts the request, and says whether the caller is likely to return to blocks that it uses up.
    #[inline]
    fn begin(&self, cache: &mut Cache) -> bool {
        cache.begin();
        self.backing.has_filters() && cache.expects_return(self.plan.part(0).coords(), self.plan.len())
    }

    /// What should become of a block that is not cached.
    fn wish(&self, part: &Part, returns: bool) -> Wish {
        let is_costly = self.backing.has_filters() || self.is_remote;
        match part.covers_chunk() {
            _ if !self.may_keep => Wish::Pass,
            true if returns => Wish::Keep,
            true if is_costly && part.index() == 0 => Wish::Note,
            true => Wish::Pass,
            false if is_costly => Wish::Keep,
            false => fetch::rent(part, self.backing, self.plan.len() <= ONE_ROUND / 4),
        }
    }

    /// Reads some of the plan's parts. Without `returns`, they are all of it.
    fn round(&self, parts: Range<usize>, returns: Option<bool>, context: &mut Context) -> Result<()> {
        let (backing, is_alone) = (self.backing, returns.is_none() || self.is_remote);
        let (mut hits, mut coming) = (SmallVec::<[_; 8]>::new(), Vec::new());
        let (mut misses, mut coords) = (Vec::new(), Vec::new());
        let mut cache = self.cache.map(Mutex::lock);
        let returns = returns.unwrap_or_else(|| cache.as_mut().is_some_and(|cache| self.begin(cache)));
        for part in parts.map(|index| self.plan.part(index)) {
            let find = |cache: &mut Cache| cache.find(part.coords(), part.count(), || self.wish(&part, returns));
            match cache.as_deref_mut().map_or(Ok(Found::Missing(None)), find)? {
                Found::Held(bytes) => hits.push((part.index(), bytes)),
                Found::Coming(task) => coming.push((part.index(), task)),
                Found::Missing(need) => {
                    let (need, is_filtered) =
                        (need.filter(|_| self.may_keep), backing.is_filtered_at(part.coords(), self.dims));
                    part.coords().iter().for_each(|&at| coords.push(at));
                    misses.push(Miss { index: part.index(), record: None, need, is_filtered });
                }
            }
        }
        let surplus = cache.as_ref().map_or(0, |cache| cache.surplus(self.plan.len()));
        misses.iter_mut().take_while(|miss| miss.index < surplus).for_each(|miss| miss.need = None);
        let needs_more = !misses.is_empty() || !coming.is_empty();
        match &mut cache {
            Some(cache) if needs_more && is_alone && self.looks_ahead() => {
                cache.look_ahead(self.plan.part(0).coords(), self.plan.part(self.plan.len() - 1).coords())?;
            }
            Some(_) => {}
            None => count(&backing.counters.bypasses, misses.len()),
        }
        drop(cache);

        // The hits go first, so that the misses can have their buffers.
        let share = self.plan.count() / self.plan.len() as u64 * self.conversion.dst_size() as u64;
        self.spread(&hits, if is_alone { share } else { 0 }, context, &|hits, context| {
            hits.iter().try_for_each(|(index, bytes)| self.deliver(*index, bytes, 0, context))
        })?;
        drop(hits);
        if !misses.is_empty() {
            let mut records = Vec::with_capacity(misses.len());
            backing.locate(&coords, self.dims, &mut records)?;
            misses.iter_mut().zip(records).for_each(|(miss, record)| miss.record = record);
            let cost = match backing.block_bytes as u64 {
                _ if !is_alone => 0,
                bytes if backing.has_filters() => bytes.saturating_mul(DECODING_COST),
                bytes => share.max(bytes / 4),
            };
            if self.is_remote {
                self.fetch_remote(&misses, cost, context)?;
            } else {
                self.spread(&misses, cost, context, &|misses, context| self.fetch(misses, context))?;
            }
        }
        coming.into_iter().try_for_each(|(index, task)| self.keep(index, task.join()?, context))
    }

    fn looks_ahead(&self) -> bool {
        self.is_box && self.may_keep && self.backing.has_filters() && !self.is_remote && self.backing.is_parallel()
    }

    /// Calls `work` on all of `items`, in pieces and on several threads if the `cost` of each makes that pay.
    #[inline]
    fn spread<T: Sync>(
        &self,
        items: &[T],
        cost: u64,
        context: &mut Context,
        work: &(impl Fn(&[T], &mut Context) -> Result<()> + Sync),
    ) -> Result<()> {
        let pays = items.len() > 1 && cost.saturating_mul(items.len() as u64) >= SHARED_BYTES;
        if !(pays && self.may_share && self.backing.is_parallel()) {
            return work(items, context);
        }
        let step = (SHARED_BYTES / 2).div_ceil(cost) as usize;
        let piece = |number: usize| &items[number * step..items.len().min((number + 1) * step)];
        pool::try_for_each(items.len().div_ceil(step), |number| work(piece(number), &mut Context::default()))
    }

    /// Puts a part's elements into memory, from `elements`, which start at position `first` of its block.
    #[inline]
    fn deliver(&self, index: usize, elements: &[u8], first: u64, context: &mut Context) -> Result<()> {
        Ok(self.output.claim(index).scatter_converted(elements, first, self.conversion, context)?)
    }
}
