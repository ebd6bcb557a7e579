//! Reading elements: from the cache where it has them, and otherwise from the file, on all cores.

mod fetch;
mod round;

use std::sync::Arc;

use parking_lot::Mutex;
use pentad_array::{Context, Conversion, MemoryMut, Output, Plan, Rules, Selection, Twins};
use pentad_filters::Codec;
use pentad_format::fill::{FillTime, FillValue};
use pentad_format::product;
use pentad_store::Lock;

use super::Dataset;
use super::backing::{Backing, Home, Reading};
use super::cache::Cache;
use super::ranked::read_deferred;
use super::shared::{Elements, Shared, State, blank_element};
use crate::heap::global::HeapSource;
use crate::{Core, Error, Result, pool};

/// A request of up to this many blocks is looked up at once, and only then shared out.
const ONE_ROUND: usize = 256;

/// Copying fewer bytes than this is not worth waking another thread for.
const SHARED_BYTES: u64 = 512 << 10;

/// Variable-length elements are followed on all cores from this many on.
const MANY_INDIRECT: u64 = 1 << 15;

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
    if conversion.is_identity()
        && let Some((cache, stretch)) = shared.cached_stretch(&state, selection)
        && memory.validate(stretch.count).is_ok()
        && let Some(first) = super::first_of_stretch((memory.selection, memory.dims))
        && cache.lock().read_stretch(&stretch, &mut memory.bytes[first * conversion.dst_size()..])
    {
        return Ok(());
    }
    let count = super::selected(shared, &state, selection)?;
    memory.validate(count)?;
    if count == 0 {
        return Ok(());
    }
    let is_undefined = shared.fill.value == FillValue::Undefined && shared.fill.time != FillTime::Never;
    if is_undefined && memory.rules == Rules::Libhdf5 && !has_elements(shared) {
        return Err(Error::invalid("the dataset was never written, and has no fill value"));
    }
    source.iter_mut().filter(|_| count >= MANY_INDIRECT).for_each(HeapSource::pass_cache_by);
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
        self.run_blocks(backing, bytes, context)
    }

    #[inline(never)]
    fn run_blocks(&self, backing: &Arc<Backing>, bytes: &mut [u8], context: &mut Context) -> Result<()> {
        let Self { state: State { dims, .. }, selection, place, .. } = *self;
        let plan = Plan::new(selection, dims, &backing.block, place.0, place.1)?;
        let reading = backing.reading(self.checksums, !self.shared.is_unsettled());
        let is_many = self.conversion.takes_twins() && plan.count() >= MANY_INDIRECT && backing.is_parallel();
        let twins = is_many.then(|| Twins::of(context, pool::threads() + 1)).flatten();
        let outcome = if let Some(twins) = &twins {
            twins.lend(|context| self.run_plan(backing, &reading, &plan, bytes, context, Some(twins)))
        } else {
            drop(twins);
            self.run_plan(backing, &reading, &plan, bytes, context, None)
        };
        if let Home::External(files) = &backing.home {
            files.close();
        }
        outcome.and_then(|()| reading.finish())
    }

    fn run_plan(
        &self,
        backing: &Arc<Backing>,
        reading: &Reading,
        plan: &Plan,
        bytes: &mut [u8],
        context: &mut Context,
        twins: Option<&Twins>,
    ) -> Result<()> {
        let Self { shared, state: State { dims, .. }, selection, conversion, .. } = *self;
        let is_external = matches!(backing.home, Home::External(_));
        let is_remote = backing.traits.remote && !is_external;
        let is_whole = !matches!(selection, Selection::Points(_)) && plan.count() == product(dims);
        let may_keep = self.checksums == Checksums::Verify
            && !is_external
            && (backing.has_filters() || !(backing.is_shared || is_whole));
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
            may_share: twins.is_some() || (conversion.is_thread_safe() && context.exceptions.is_none()),
            twins,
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
            pool::try_for_each(plan.len().div_ceil(step), |number| reader.aside(|context| round(number, context)))
        } else {
            (0..plan.len().div_ceil(step)).try_for_each(|number| round(number, context))
        }
    }
}

/// A read of blocks that is under way.
struct Reader<'a, 'b> {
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
    /// What they need to follow descriptors.
    twins: Option<&'a Twins<'b>>,
    /// Whether the first and the last block are opposite corners of all that are read.
    is_box: bool,
    is_remote: bool,
}
