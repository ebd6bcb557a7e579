//! Naming a version whose content is an earlier state of the file.

use std::sync::Arc;

use pentad_format::Address;
use pentad_format::history::{Run, Saved};

use super::History;
use super::names::Checksums;
use super::scan::scan;
use super::table::{ABSENT, Table, batches, checksum, runs};
use crate::meta::Meta;
use crate::storage::Storage;
use crate::{Error, Kind, Result};

/// An earlier state of a file, which does not change.
pub(crate) struct Earlier {
    storage: Arc<Storage>,
    end: Address,
    table: Table,
}

impl Earlier {
    /// Reads all of the state that `meta` shows, in the blocks of the `present` one.
    pub fn read(meta: &mut Meta, present: &Checksums) -> Result<Self> {
        let mut table = Table::default();
        scan(meta, present.block, &mut table, std::slice::from_ref(&(0..u64::MAX)))?;
        Ok(Self { storage: meta.storage.clone(), end: meta.space.end(), table })
    }
}

/// Makes a version of `earlier`, with copies of the blocks in which it differs from the `present` state.
pub(crate) fn add_earlier(meta: &mut Meta, present: Checksums, earlier: Earlier) -> Result<()> {
    let Checksums { name, block, table: present } = present;
    let mut history = History::take(meta, block)?;
    let changes = earlier.table.changes_since(&history.newest);
    let is_gone = |&(number, sum): &(u64, u64)| sum != ABSENT && present.get(number) != sum;
    let gone = runs(changes.iter().flat_map(Run::blocks).filter(is_gone));
    // A block's place serves only the newest version that brings that block, so older ones now need copies too.
    let displaced = runs(gone.iter().flat_map(|run| history.in_place.present(run.numbers())));
    let version = history.begin(meta, name, earlier.end, &earlier.table)?;

    // The history must lie past the version's end.
    let shortfall = earlier.end.saturating_sub(meta.space.end());
    let padding = (shortfall > 0).then(|| meta.allocate_unguarded(shortfall, 1, false)).transpose()?;
    let mut saved = history.copy_from(meta, &earlier.storage, &gone)?;
    if !saved.iter().flat_map(|saved| saved.run.blocks()).eq(gone.iter().flat_map(Run::blocks)) {
        return Err(Error::invalid("the version has changed while it was being named"));
    }
    saved.extend(history.copy_from(meta, &meta.storage.clone(), &displaced)?);
    gone.iter().for_each(|run| history.in_place.clear(run.numbers()));
    history.named = Some(present);
    history.append(meta, vec![version], saved, true)?;
    meta.history = Some(history);
    padding.map_or(Ok(()), |address| meta.free(Kind::Raw, address, shortfall))
}

impl History {
    /// Stores copies of those of the `wanted` blocks that `source` has.
    fn copy_from(&self, meta: &mut Meta, source: &Storage, wanted: &[Run]) -> Result<Vec<Saved>> {
        let (mut saved, mut bytes) = (Vec::new(), Vec::new());
        for (run, batch) in wanted.iter().flat_map(|run| batches(run.numbers(), self.block).map(move |it| (run, it))) {
            bytes.resize(((batch.end - batch.start) * self.block) as usize, 0);
            source.store.read(source.base + batch.start * self.block, &mut bytes)?;
            let found = batch.clone().zip(bytes.chunks(self.block as usize).map(checksum));
            let found = found.filter(|&(number, sum)| run.sums[(number - run.first) as usize] == sum);
            self.store_copies(meta, (batch.start, &bytes), found, true, &mut saved)?;
        }
        Ok(saved)
    }
}
