//! Reading the blocks that the cache does not have, with few requests and few copies.

use std::ops::Range;

use pentad_array::{Context, Pair, Part};

use super::Reader;
use crate::Result;
use crate::dataset::backing::{Backing, CALL_COST};
use crate::dataset::cache::{Block, Need, Wish};
use crate::dataset::scratch::{Room, Scratch};
use crate::index::chunks::ChunkRecord;
use crate::meta::zeroed;

/// Neighbouring blocks are read together up to this many bytes.
const LONGEST_RUN: u64 = 512 << 10;

/// A block that is not cached.
pub(super) struct Miss {
    /// Its part in the plan.
    pub index: usize,
    pub record: Option<ChunkRecord>,
    /// How much the cache wants it.
    pub need: Option<Need>,
    pub is_filtered: bool,
}

/// Visits the ranges of a block in which it is cheapest to read `pair`.
#[inline]
fn pieces(pair: Pair, backing: &Backing, mut visit: impl FnMut(Range<u64>)) {
    if pair.file_stride.saturating_sub(pair.length) * backing.element as u64 <= backing.read_cost() {
        visit(pair.file..pair.file_end());
    } else {
        pair.starts().for_each(|(start, _)| visit(start..start + pair.length));
    }
}

/// What reading a part piece by piece costs, in bytes, unless reading all its span is no worse.
fn piecemeal_cost(part: &Part, span: &Range<u64>, backing: &Backing) -> Option<u64> {
    let (element, call) = (backing.element, backing.read_cost());
    let whole = (span.end - span.start) * element as u64;
    let pieces_at_least = if part.is_points() { part.count() } else { 1 };
    if whole <= call.saturating_mul(pieces_at_least) || part.count() > (span.end - span.start) / 2 {
        return None;
    }
    let mut cost = 0;
    part.for_each(&mut |pair| {
        if cost < whole {
            pieces(pair, backing, |piece| cost += call + (piece.end - piece.start) * element as u64);
        }
    });
    (cost < whole).then_some(cost)
}

/// The wish for a block with no filters, of which `part` is to be read.
pub(super) fn rent(part: &Part, backing: &Backing, is_small_request: bool) -> Wish {
    let (span, element) = (part.span(), backing.element);
    match piecemeal_cost(part, &span, backing) {
        Some(cost) => Wish::Rent { cost, is_piecemeal: is_small_request },
        None => {
            Wish::Rent { cost: backing.read_cost() + (span.end - span.start) * element as u64, is_piecemeal: false }
        }
    }
}

impl Reader<'_, '_> {
    /// Reads and delivers blocks of a local file.
    pub(super) fn fetch(&self, mut misses: &[Miss], context: &mut Context) -> Result<()> {
        Scratch::with(self.backing, |Scratch { stored, block, codec, .. }| {
            while let [first, rest @ ..] = misses {
                let Some(record) = first.record else {
                    self.deliver_fill(first.index, context)?;
                    misses = rest;
                    continue;
                };
                let (len, end) = self.run_from(record, misses);
                if len == 1 && !first.is_filtered {
                    self.fetch_plain(first, record, block, context)?;
                } else {
                    let bytes = stored.room((end - record.address) as usize)?;
                    self.reading.read(record.address, bytes)?;
                    let mut run = &misses[..len];
                    while let [miss @ Miss { record: Some(own), .. }, ..] = run {
                        let (bytes, len) = (&bytes[(own.address - record.address) as usize..], self.strip_len(run));
                        if len > 1 {
                            let mut target = self.output.claim_strip(miss.index, len);
                            target.scatter_converted(bytes, 0, self.conversion, context)?;
                        } else {
                            self.deliver_stored(miss, (&bytes[..own.size as usize], own.mask), block, codec, context)?;
                        }
                        run = &run[len..];
                    }
                }
                misses = &misses[len..];
            }
            Ok(())
        })
    }

    /// How many of `misses` are best read at once, and where they end. The `first` is stored.
    #[inline]
    fn run_from(&self, first: ChunkRecord, misses: &[Miss]) -> (usize, u64) {
        let (mut len, mut end) = (1, first.address + first.size);
        if self.backing.has_filters() || self.backing.block_bytes as u64 <= 4 * CALL_COST {
            while let Some(next) = misses.get(len).and_then(|miss| miss.record)
                && (end..=end + self.backing.longest_gap()).contains(&next.address)
                && next.address + next.size - first.address <= LONGEST_RUN
            {
                (len, end) = (len + 1, next.address + next.size);
            }
        }
        (len, end)
    }

    /// How many of a `run` of stored blocks lie end to end, and can be delivered as a strip.
    #[inline]
    fn strip_len(&self, run: &[Miss]) -> usize {
        let address = |miss: &Miss| miss.record.filter(|_| miss.need.is_none()).map(|record| record.address);
        let follows = |pair: &[Miss]| {
            let gap = address(&pair[1]).zip(address(&pair[0])).map(|(next, first)| next - first);
            pair[1].index == pair[0].index + 1 && gap == Some(self.backing.block_bytes as u64)
        };
        if !self.backing.moves_in_strips() || !run.get(..2).is_some_and(follows) {
            return 1;
        }
        1 + run.windows(2).take(self.plan.part(run[0].index).strip_len() - 1).take_while(|pair| follows(pair)).count()
    }

    /// Reads and delivers blocks of a remote file, all in one batch.
    pub(super) fn fetch_remote(&self, misses: &[Miss], cost: u64, context: &mut Context) -> Result<()> {
        let room = |miss| zeroed(Miss::stored_size(miss)).map(|bytes| (miss, bytes));
        let mut all = misses.iter().map(room).collect::<Result<Vec<_>>>()?;
        let ranges = all.iter_mut().filter_map(|(miss, bytes)| Some((miss.record?.address, &mut bytes[..])));
        self.reading.read_batch(&mut ranges.collect::<Vec<_>>())?;
        self.spread(&all, cost, context, &|some, context| {
            Scratch::with(self.backing, |Scratch { block, codec, .. }| {
                some.iter().try_for_each(|(miss, bytes)| match miss.record {
                    Some(record) => self.deliver_stored(miss, (bytes, record.mask), block, codec, context),
                    None => self.deliver_fill(miss.index, context),
                })
            })
        })
    }

    /// A buffer for a block that the cache wants, if it can have one.
    #[inline]
    fn acquire(&self, miss: &Miss) -> Result<Option<Block>> {
        miss.need.zip(self.cache).map_or(Ok(None), |(need, cache)| cache.lock().acquire(need))
    }

    /// Delivers a loaded block, and hands it to the cache.
    pub(super) fn keep(&self, index: usize, block: Block, context: &mut Context) -> Result<()> {
        self.deliver(index, block.bytes(), 0, context)?;
        if let Some(cache) = self.cache {
            cache.lock().admit(self.plan.part(index).coords(), block);
        }
        Ok(())
    }

    /// Delivers a block from its stored bytes and its mask.
    #[inline]
    fn deliver_stored(
        &self,
        miss: &Miss,
        stored: (&[u8], u32),
        room: &mut Room,
        scratch: &mut pentad_filters::Scratch,
        context: &mut Context,
    ) -> Result<()> {
        let backing = self.backing;
        if let Some(mut block) = self.acquire(miss)? {
            if miss.is_filtered {
                backing.decode(self.codec, stored, block.bytes_mut(), scratch)?;
            } else {
                let len = stored.0.len().min(backing.block_bytes);
                block.bytes_mut()[..len].copy_from_slice(&stored.0[..len]);
            }
            return self.keep(miss.index, block, context);
        }
        if !miss.is_filtered {
            return self.deliver(miss.index, stored.0, 0, context);
        }
        let mut target = self.output.claim(miss.index);
        let fits = |out: &&mut [u8]| self.conversion.is_identity() && out.len() == backing.block_bytes;
        if let Some(out) = target.contiguous().filter(fits) {
            return backing.decode(self.codec, stored, out, scratch);
        }
        let elements = room.room(backing.block_bytes)?;
        backing.decode(self.codec, stored, elements, scratch)?;
        Ok(target.scatter_converted(elements, 0, self.conversion, context)?)
    }

    /// Reads and delivers no more of a block with no filters than is worth it.
    fn fetch_plain(&self, miss: &Miss, record: ChunkRecord, room: &mut Room, context: &mut Context) -> Result<()> {
        let (backing, element) = (self.backing, self.backing.element);
        if let Some(mut block) = self.acquire(miss)? {
            let (address, room) = block.landing(record);
            backing.read(address, room)?;
            return self.keep(miss.index, block, context);
        }
        let mut target = self.output.claim(miss.index);
        let (span, address) = (target.part().span(), |at: u64| record.address + at * element as u64);
        if let Some(out) = target.contiguous().filter(|_| self.conversion.is_identity()) {
            return self.reading.read_passing(address(span.start), out);
        }
        let elements = room.room((span.end - span.start) as usize * element)?;
        if piecemeal_cost(target.part(), &span, backing).is_some() {
            let (mut outcome, offset) = (Ok(()), |at: u64| (at - span.start) as usize * element);
            target.part().for_each(&mut |pair| {
                pieces(pair, backing, |Range { start, end }| {
                    if outcome.is_ok() {
                        outcome = self.reading.read(address(start), &mut elements[offset(start)..offset(end)]);
                    }
                });
            });
            outcome?;
        } else {
            self.reading.read_passing(address(span.start), elements)?;
        }
        Ok(target.scatter_converted(elements, span.start, self.conversion, context)?)
    }

    fn deliver_fill(&self, index: usize, context: &mut Context) -> Result<()> {
        let element = match [0; 64].get(..self.backing.element) {
            _ if !self.fill.is_empty() => self.fill,
            Some(zeros) => zeros,
            None => &zeroed(self.backing.element)?,
        };
        Ok(self.output.claim(index).fill_converted(element, self.conversion, context)?)
    }
}

impl Miss {
    fn stored_size(&self) -> usize {
        self.record.map_or(0, |record| record.size as usize)
    }
}
