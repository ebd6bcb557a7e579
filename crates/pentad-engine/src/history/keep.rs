//! Adds to each commit the blocks that it takes from the versions.

use pentad_format::history::{Entry, Link, Record, Saved};
use pentad_format::{Address, Encoder};
use pentad_store::{Overwritten, digest};

use super::History;
use super::table::{ABSENT, batches, checksum, runs};
use crate::meta::Meta;
use crate::{Result, space};

/// Moving a range may cost space for one in this many of its blocks, which need not have been copied.
const SPARED: u64 = 16;

/// Stores what has been overwritten so far, while free space can still be used.
#[inline]
pub(crate) fn keep_early(meta: &mut Meta) -> Result<()> {
    while meta.history.is_some() && meta.write_back().and_then(|()| keep(meta, true))? {}
    Ok(())
}

/// Stores what the last steps of a commit have overwritten. If there was any, they must be taken again.
#[inline]
pub(crate) fn keep_late(meta: &mut Meta) -> Result<bool> {
    if meta.history.is_some() { keep(meta, false) } else { Ok(false) }
}

#[inline(never)]
fn keep(meta: &mut Meta, reuses: bool) -> Result<bool> {
    let overwritten = meta.storage.store.take_overwritten()?;
    let Some(mut history) = meta.history.take() else { return Ok(false) };
    history.epoch = meta.storage.store.epoch();
    let copies = overwritten.map_or(Ok(Vec::new()), |overwritten| history.copy(meta, &overwritten, reuses));
    let outcome = copies.and_then(|mut saved| {
        saved.extend(reuses.then(|| history.adopt(meta)).into_iter().flatten());
        if saved.is_empty() { Ok(false) } else { history.append(meta, Vec::new(), saved, reuses).map(|()| true) }
    });
    meta.history = Some(history);
    outcome
}

/// What the versions need of the whole blocks in a range that is about to be overwritten.
pub(crate) struct Expected {
    block: usize,
    /// The bytes before the first block.
    skipped: usize,
    sums: Vec<u64>,
}

impl Expected {
    /// Whether the file has versions, and a range of `len` bytes has enough of their blocks to be worth moving.
    pub fn is_worth_asking(meta: &Meta, len: u64) -> bool {
        meta.history.as_ref().is_some_and(|history| len >= SPARED * history.block)
    }

    pub fn at(meta: &Meta, address: Address, len: u64) -> Option<Self> {
        let History { block, in_place, .. } = meta.history.as_deref()?;
        let numbers = address.div_ceil(*block)..address.checked_add(len)? / block;
        let sums = in_place.0.get(numbers.start as usize..numbers.end as usize)?.to_vec();
        Some(Self { block: *block as usize, skipped: (numbers.start * block - address) as usize, sums })
    }

    /// Whether `new` bytes would have nearly all the blocks copied. They are then better written elsewhere.
    pub fn is_lost_to(&self, new: &[u8]) -> bool {
        let blocks = new.get(self.skipped..).unwrap_or_default().chunks_exact(self.block).zip(&self.sums);
        let mut spared = blocks.filter(|&(block, &sum)| sum == ABSENT || checksum(block) == sum);
        spared.nth(self.sums.len() / SPARED as usize).is_none()
    }
}

impl History {
    /// Copies the blocks that some version needs and that no longer hold what they did.
    fn copy(&mut self, meta: &mut Meta, overwritten: &Overwritten, reuses: bool) -> Result<Vec<Saved>> {
        let (storage, block, size) = (meta.storage.clone(), self.block, self.block as usize);
        let (mut saved, mut old, mut new) = (Vec::new(), Vec::new(), Vec::new());
        let offset = |number: u64| storage.base + number * block;
        for range in overwritten.ranges() {
            for batch in batches((range.start - storage.base) / block..(range.end - storage.base) / block, block) {
                let len = (batch.end - batch.start) as usize * size;
                old.resize(len, 0);
                new.resize(len, 0);
                overwritten.read(offset(batch.start), &mut old)?;
                storage.store.read(offset(batch.start), &mut new)?;
                let (mut still_needed, mut lost) = (Vec::new(), Vec::new());
                for (number, (old, new)) in batch.clone().zip(old.chunks(size).zip(new.chunks(size))) {
                    match self.in_place.get(number) {
                        ABSENT => {}
                        sum if old != new && checksum(old) == sum => lost.push((number, sum)),
                        // If another library has overwritten it, this may have put it right.
                        _ => still_needed.push(offset(number)..offset(number + 1)),
                    }
                }
                storage.store.guard(still_needed)?;
                lost.iter().for_each(|&(number, _)| self.in_place.clear(number..number + 1));
                self.store_copies(meta, (batch.start, &old), lost.into_iter(), reuses, &mut saved)?;
            }
        }
        Ok(saved)
    }

    /// Keeps the blocks that some version needs and that have been freed. Each is then its own copy.
    fn adopt(&mut self, meta: &mut Meta) -> Vec<Saved> {
        let (freed, block) = (meta.newly_freed(), self.block);
        let needed = runs(freed.iter().flat_map(|it| self.in_place.present(it.start.div_ceil(block)..it.end / block)));
        if !needed.is_empty() {
            meta.retain_freed(needed.iter().map(|run| run.first * block..run.numbers().end * block));
        }
        needed.iter().for_each(|run| self.in_place.clear(run.numbers()));
        needed.into_iter().map(|run| Saved { address: run.first * block, run }).collect()
    }

    /// Stores copies of `blocks`, which are among the `bytes` that start with the block `first`.
    pub(super) fn store_copies(
        &self,
        meta: &mut Meta,
        (first, bytes): (u64, &[u8]),
        blocks: impl Iterator<Item = (u64, u64)>,
        reuses: bool,
        saved: &mut Vec<Saved>,
    ) -> Result<()> {
        for run in runs(blocks) {
            let bytes = &bytes[((run.first - first) * self.block) as usize..][..run.sums.len() * self.block as usize];
            saved.push(Saved { address: self.store(meta, bytes, reuses)?, run });
        }
        Ok(())
    }

    fn store(&self, meta: &mut Meta, blocks: &[u8], reuses: bool) -> Result<Address> {
        let address = meta.allocate_unguarded(blocks.len() as u64, self.block, reuses)?;
        meta.storage.write(address, blocks).map(|()| address)
    }

    /// Puts one more record at the head of the chain.
    pub(super) fn append(
        &mut self,
        meta: &mut Meta,
        versions: Vec<Entry>,
        saved: Vec<Saved>,
        reuses: bool,
    ) -> Result<()> {
        let record = Record { block: self.block, previous: self.records.last().copied(), versions, saved };
        let mut bytes = Vec::new();
        record.encode(&mut Encoder::new(&mut bytes, meta.widths));
        let (size, checksum) = (bytes.len() as u64, digest(&bytes));
        bytes.resize(size.next_multiple_of(self.block) as usize, 0);
        // Some part of the history always lies past every version, so that no library cuts the file below one's end.
        let is_held =
            record.versions.iter().all(|version| record.saved.iter().rev().any(|saved| saved.address >= version.end));
        let link = Link { address: self.store(meta, &bytes, reuses && is_held)?, size, checksum };
        self.take_in(link, record);
        space::set_history_anchor(meta, Some(link))
    }
}
