//! One round of a read: asking the cache for some blocks, and sharing out the work on them.

use std::ops::Range;

use pentad_array::{Context, Part};
use smallvec::SmallVec;

use super::fetch::{self, Miss};
use super::{ONE_ROUND, Reader, SHARED_BYTES};
use crate::dataset::backing::count;
use crate::dataset::cache::{Cache, Found, Wish};
use crate::{Result, pool};

/// About how many bytes can be copied in the time that it takes to decode one.
const DECODING_COST: u64 = 8;

/// The same for following a descriptor, for each of its bytes.
const FOLLOWING_COST: u64 = 16;

/// A request is dense if its blocks have no more than this many times its elements.
const DENSE: u64 = 8;

impl Reader<'_, '_> {
    /// Starts the request, and says whether the caller is likely to return to blocks that it uses up.
    #[inline]
    pub(super) fn begin(&self, cache: &mut Cache) -> bool {
        cache.begin();
        self.backing.has_filters() && cache.expects_return(self.plan.part(0).coords(), self.plan.len())
    }

    /// What should become of a block that is not cached.
    fn wish(&self, part: &Part, returns: bool, is_sweep: bool) -> Wish {
        let is_costly = self.backing.has_filters() || self.is_remote;
        match part.covers_chunk() {
            _ if !self.may_keep => Wish::Pass,
            true if returns => Wish::Keep,
            true if is_costly && part.index() == 0 => Wish::Note,
            true => Wish::Pass,
            false if is_costly || is_sweep => Wish::Keep,
            false => fetch::rent(part, self.backing, self.plan.len() <= ONE_ROUND / 4),
        }
    }

    /// Reads some of the plan's parts. Without `returns`, they are all of it.
    pub(super) fn round(&self, parts: Range<usize>, returns: Option<bool>, context: &mut Context) -> Result<()> {
        let (backing, is_alone) = (self.backing, returns.is_none() || self.is_remote);
        let (mut hits, mut coming) = (SmallVec::<[_; 16]>::new(), SmallVec::<[_; 8]>::new());
        let (mut misses, mut coords) = (Vec::new(), Vec::new());
        let mut cache = self.cache.map(pool::take_turn);
        let returns = returns.unwrap_or_else(|| cache.as_mut().is_some_and(|cache| self.begin(cache)));
        let is_dense = is_alone && self.is_dense();
        let is_sweep = is_dense && cache.as_ref().is_some_and(|cache| cache.is_sweeping());
        let has_strips = backing.moves_in_strips() && !self.is_remote && cache.as_ref().is_none_or(|it| it.is_empty());
        let mut index = parts.start;
        while index < parts.end {
            let part = self.plan.part(index);
            if has_strips && part.covers_chunk() {
                let len = part.strip_len().min(parts.end - index);
                list_strip(&part, len, &mut misses, &mut coords);
                cache.iter_mut().for_each(|cache| cache.count_misses(len));
                index += len;
                continue;
            }
            index += 1;
            let wish = || self.wish(&part, returns, is_sweep);
            let find = |cache: &mut Cache| cache.find(part.coords(), part.count(), wish);
            match cache.as_deref_mut().map_or(Ok(Found::Missing(None)), find)? {
                Found::Held(bytes) => hits.push((part.index(), bytes)),
                Found::Coming(ticket) => coming.push((part.index(), ticket)),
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
            Some(cache) if needs_more && is_alone && self.is_box && self.may_keep && !self.is_remote => {
                cache.follow(self.plan.part(0).coords(), self.plan.part(self.plan.len() - 1).coords());
                if is_dense || !coming.is_empty() || backing.has_filters() || misses.iter().any(|it| it.need.is_some())
                {
                    cache.look_ahead()?;
                }
            }
            Some(_) => {}
            None => count(&backing.counters.bypasses, misses.len()),
        }
        drop(cache);

        // The hits go first, so that the misses can have their buffers.
        let share = self.plan.count() / self.plan.len() as u64 * self.conversion.dst_size() as u64;
        let share = if self.twins.is_some() { share.saturating_mul(FOLLOWING_COST) } else { share };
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
        coming.into_iter().try_for_each(|(index, ticket)| self.keep(index, ticket.redeem()?, context))
    }

    /// Whether the request is too small to share out, and takes so much of its blocks that they are best read whole.
    fn is_dense(&self) -> bool {
        let (count, blocks) = (self.plan.count(), self.plan.len() as u64);
        count < SHARED_BYTES / self.backing.element as u64
            && blocks.saturating_mul(self.backing.block_len) / DENSE <= count
    }

    /// Runs `work` with a context that any thread may have.
    #[inline]
    pub(super) fn aside(&self, work: impl FnOnce(&mut Context) -> Result<()>) -> Result<()> {
        match self.twins {
            Some(twins) => twins.lend(work),
            None => work(&mut Context::default()),
        }
    }

    /// Calls `work` on all of `items`, in pieces and on several threads if the `cost` of each makes that pay.
    #[inline]
    pub(super) fn spread<T: Sync>(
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
        pool::try_for_each(items.len().div_ceil(step), |number| self.aside(|context| work(piece(number), context)))
    }

    /// Puts a part's elements into memory, from `elements`, which start at position `first` of its block.
    #[inline]
    pub(super) fn deliver(&self, index: usize, elements: &[u8], first: u64, context: &mut Context) -> Result<()> {
        Ok(self.output.claim(index).scatter_converted(elements, first, self.conversion, context)?)
    }
}

/// Lists `len` blocks with no filters, from that of `first` on along the last axis, as missing and unwanted.
fn list_strip(first: &Part, len: usize, misses: &mut Vec<Miss>, coords: &mut Vec<u64>) {
    let (&last, outer) = first.coords().split_last().expect("a block has an axis");
    misses.extend((first.index()..).take(len).map(|index| Miss {
        index,
        record: None,
        need: None,
        is_filtered: false,
    }));
    coords.reserve(len * first.coords().len());
    for at in last..last + len as u64 {
        outer.iter().for_each(|&at| coords.push(at));
        coords.push(at);
    }
}
