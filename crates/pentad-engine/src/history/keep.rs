//! Adds to each commit the blocks that it takes from the versions.

use pentad_format::history::{Entry, Link, Record, Saved};
use pentad_format::{Address, Encoder};
use pentad_store::{Overwritten, digest};

use super::History;
use super::table::{batches, checksum, runs};
use crate::meta::Meta;
use crate::{Result, space};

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
    let Some(overwritten) = meta.storage.store.take_overwritten()? else { return Ok(false) };
    let Some(mut history) = meta.history.take() else { return Ok(false) };
    history.epoch = meta.storage.store.epoch();
    let outcome = history.copy(meta, &overwritten, reuses).and_then(|saved| match saved.is_empty() {
        true => Ok(false),
        false => history.append(meta, Vec::new(), saved, reuses).map(|()| true),
    });
    meta.history = Some(history);
    outcome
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
                let (mut same, mut lost) = (Vec::new(), Vec::new());
                for (number, (old, new)) in batch.clone().zip(old.chunks(size).zip(new.chunks(size))) {
                    if old == new {
                        same.push(offset(number)..offset(number + 1));
                    } else if checksum(old) == self.in_place.get(number) {
                        lost.push((number, self.in_place.get(number)));
                    }
                }
                storage.store.guard(same)?;
                for run in runs(lost.into_iter()) {
                    let bytes = &old[(run.first - batch.start) as usize * size..][..run.sums.len() * size];
                    let address = self.store(meta, bytes, reuses)?;
                    self.in_place.clear(run.first..run.first + run.sums.len() as u64);
                    saved.push(Saved { address, run });
                }
            }
        }
        Ok(saved)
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
