//! Naming versions and dropping them. Each must directly follow a commit, and be followed by one.

use std::time::SystemTime;

use foldhash::HashSet;
use pentad_format::Address;
use pentad_format::file_space::Strategy;
use pentad_format::history::{Entry, Run, Saved};

use super::History;
use super::scan::scan;
use super::table::{Table, runs};
use crate::meta::Meta;
use crate::object::header;
use crate::{Error, Kind, Result, space};

/// A file gets blocks of 4 KiB, or larger ones if it would have more than this many.
const MOST_BLOCKS: u64 = 1 << 22;

/// The file's blocks, as a version of that name would have them.
pub(crate) struct Checksums {
    pub(super) name: String,
    pub(super) block: u64,
    pub(super) table: Table,
}

fn check_may_name(meta: &mut Meta, name: &str) -> Result<()> {
    if !(1..=255).contains(&name.len()) || name.contains(|letter: char| letter.is_control() || "/@".contains(letter)) {
        return Err(Error::invalid("a version's name has 1 to 255 bytes, and no `/`, `@` or control character"));
    }
    let (settings, driver, root) = (meta.space.settings(), meta.storage.store.driver(), meta.superblock.root);
    if settings.persist || settings.strategy == Strategy::Paged {
        return Err(Error::unsupported("naming a version of a file with pages or persistent free space"));
    }
    if driver.info().is_some() || driver.traits().shared {
        return Err(Error::unsupported("naming a version of a file that has several members or several writers"));
    }
    if meta.history()?.is_some_and(|history| history.position(name).is_some()) {
        return Err(Error::already_exists("version", name.as_bytes()));
    }
    header::check_writable(header::peek(meta, root)?)
}

/// Reads what has changed since this process last named a version. Before that, anyone may have changed anything.
pub(crate) fn checksums(meta: &mut Meta, name: &str) -> Result<Checksums> {
    check_may_name(meta, name)?;
    let (storage, end) = (meta.storage.clone(), meta.space.end());
    let fitting = (end / MOST_BLOCKS).next_power_of_two().clamp(1 << 12, 1 << 24);
    let block = meta.history.as_ref().map_or(fitting, |history| history.block);
    let number = |offset: u64| (offset - storage.base) / block;
    let changed = storage.store.take_changed()?.into_iter().map(|range| number(range.start)..number(range.end));
    let (mut table, stale) = match meta.history.as_mut().and_then(|history| history.named.take()) {
        Some(table) => (table, changed.collect()),
        None => (Table::default(), Vec::from_iter(Some(0..u64::MAX))),
    };
    scan(meta, block, &mut table, &stale).map(|()| Checksums { name: name.into(), block, table })
}

/// Makes a version of what [`checksums`] has just read.
pub(crate) fn add(meta: &mut Meta, Checksums { name, block, table }: Checksums) -> Result<()> {
    let mut history = History::take(meta, block)?;
    let version = history.begin(meta, name, meta.space.end(), &table)?;
    history.named = Some(table);
    history.append(meta, vec![version], Vec::new(), true)?;
    meta.history = Some(history);
    Ok(())
}

impl History {
    /// Takes the file's history out to change it, or starts one.
    pub(super) fn take(meta: &mut Meta, block: u64) -> Result<Box<Self>> {
        meta.note_change();
        match meta.history.take() {
            Some(history) => Ok(history),
            None => Ok(meta.storage.store.watch(meta.storage.base, block).map(|()| Box::new(Self::new(block)))?),
        }
    }

    /// Makes `table` the newest version's, and guards the blocks that it brings. Returns its entry for the record.
    pub(super) fn begin(&mut self, meta: &Meta, name: String, end: Address, table: &Table) -> Result<Entry> {
        let time = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        let version = Entry { name, time, end, changes: table.changes_since(&self.newest) };
        self.in_place.expect(&version.changes);
        self.newest.advance(&version, self.block);
        let offset = |number| meta.storage.base + number * self.block;
        let needed = runs(version.changes.iter().flat_map(|run| table.present(run.numbers())));
        meta.storage.store.guard(needed.iter().map(|run| offset(run.first)..offset(run.numbers().end)))?;
        Ok(version)
    }
}

/// Drops a version, frees the copies that only it needed, and writes one record in place of all.
pub(crate) fn remove(meta: &mut Meta, name: &str) -> Result<()> {
    let index = meta.history()?.and_then(|history| history.position(name));
    let Some((index, mut history)) = index.and_then(|index| Some((index, meta.history.take()?))) else {
        return Err(Error::not_found("version", name.as_bytes()));
    };
    meta.note_change();
    let block = history.block;
    if index + 1 < history.versions.len() {
        history.versions[index + 1].changes = history.table_after(index + 2).changes_since(&history.table_after(index));
    }
    history.versions.remove(index);

    let changes = history.versions.iter().flat_map(|version| &version.changes);
    let mut needed: HashSet<_> = changes.flat_map(Run::blocks).collect();
    let mut kept = Vec::new();
    for Saved { address, run } in std::mem::take(&mut history.saved) {
        let place = |number: u64| address + (number - run.first) * block;
        let (wanted, spare): (Vec<_>, Vec<_>) = run.blocks().partition(|copy| needed.remove(copy));
        kept.extend(runs(wanted.into_iter()).into_iter().map(|run| Saved { address: place(run.first), run }));
        for spare in runs(spare.into_iter()) {
            meta.free(Kind::Raw, place(spare.first), spare.sums.len() as u64 * block)?;
        }
    }
    for link in std::mem::take(&mut history.records) {
        meta.free(Kind::Raw, link.address, link.size.next_multiple_of(block))?;
    }
    history.saved = kept;
    history.derive_tables();
    history.guard(meta)?;
    if history.versions.is_empty() {
        return space::set_history_anchor(meta, None);
    }
    let (versions, saved) = (std::mem::take(&mut history.versions), std::mem::take(&mut history.saved));
    history.append(meta, versions, saved, true)?;
    meta.history = Some(history);
    Ok(())
}
