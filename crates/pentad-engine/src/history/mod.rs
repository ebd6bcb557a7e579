//! Named versions that outlive the process. `docs/versions.md` describes the whole.
//!
//! A version is a checksum for each block of the file. A block stays where it is until it is overwritten, and the
//! commit that does so also stores a copy. One that is freed becomes its own copy. Every read is verified, so a change by
//! anyone else never goes unnoticed.

mod atlas;
mod earlier;
mod image;
mod keep;
mod names;
mod scan;
mod table;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pentad_format::history::{Entry, Link, Record, Saved};
use pentad_format::{Address, Cause, Decoder, checksum_holds};
use pentad_store::digest;

use self::atlas::Atlas;
pub(crate) use self::earlier::{Earlier, add_earlier};
pub(crate) use self::image::Image;
pub(crate) use self::keep::{Expected, keep_early, keep_late};
pub(crate) use self::names::{add, checksums, remove};
use self::table::Table;
use crate::meta::Meta;
use crate::{Error, ErrorKind, Kind, Result, space};

const NAME: &str = "record of versions";

/// All that a file's records say.
pub(crate) struct History {
    block: u64,
    /// Oldest first.
    records: Vec<Link>,
    pub versions: Vec<Entry>,
    saved: Vec<Saved>,
    /// The same, once a version has been opened.
    atlas: OnceLock<Arc<Atlas>>,
    /// The newest version. This and what follows serve only a writer.
    newest: Table,
    /// What some version expects in each block's own place, having no copy of it.
    in_place: Table,
    /// The file as it was when this process last named a version.
    named: Option<Table>,
    /// The store's epoch when any of this last changed.
    epoch: u64,
}

impl History {
    fn new(block: u64) -> Self {
        let (records, versions, saved, atlas, newest, in_place) = Default::default();
        Self { block, records, versions, saved, atlas, newest, in_place, named: None, epoch: 0 }
    }

    /// Follows the chain of records. In a version's own bytes they read as zeros, so it has no history.
    fn read(meta: &mut Meta) -> Result<Option<Self>> {
        let (mut chain, mut next, mut total) = (Vec::new(), space::history_anchor(meta)?, 0_u64);
        while let Some(link) = next {
            let bytes = meta.source().read_vec(NAME, link.address, link.size)?;
            if chain.is_empty() && bytes.iter().all(|&byte| byte == 0) {
                return Ok(None);
            }
            total = total.saturating_add(link.size);
            if !checksum_holds(link.checksum, digest(&bytes)) || total > meta.space.end() {
                return Err(Error::damaged(NAME, link.address, "it is not the one that its link describes"));
            }
            let record =
                Record::decode(&mut Decoder::new(NAME, &bytes, meta.widths)).map_err(|error| match error.cause() {
                    Cause::Version(_) => Error::unsupported("a record of versions from a later release of Pentad"),
                    _ => Error::from(error).at(link.address),
                })?;
            next = record.previous;
            chain.push((link, record));
        }
        let Some((head, block)) = chain.first().map(|(link, record)| (link.address, record.block)) else {
            return Ok(None);
        };
        let (mut history, is_uniform) = (Self::new(block), chain.iter().all(|(_, record)| record.block == block));
        chain.into_iter().rev().for_each(|(link, record)| history.take_in(link, record));
        if !is_uniform || !history.lies_below(meta.space.end()) {
            return Err(Error::damaged(NAME, head, "it describes blocks that the file does not have"));
        }
        Ok(Some(history))
    }

    fn take_in(&mut self, link: Link, record: Record) {
        self.atlas.take();
        self.records.push(link);
        self.versions.extend(record.versions);
        self.saved.extend(record.saved);
    }

    fn lies_below(&self, end: Address) -> bool {
        let fits = |version: &Entry| {
            let count = version.end.div_ceil(self.block);
            version.end <= end && version.changes.iter().all(|run| run.numbers().end <= count)
        };
        self.versions.iter().all(fits) && self.extents().all(|extent| extent.end <= end)
    }

    fn derive_tables(&mut self) {
        (self.newest, self.in_place) = Default::default();
        for version in &self.versions {
            self.newest.advance(version, self.block);
            self.in_place.expect(&version.changes);
        }
        for (number, sum) in self.saved.iter().flat_map(|saved| saved.run.blocks()) {
            if self.in_place.get(number) == sum {
                self.in_place.clear(number..number + 1);
            }
        }
    }

    /// The checksums of the first `count` versions' last.
    fn table_after(&self, count: usize) -> Table {
        let mut table = Table::default();
        self.versions[..count].iter().for_each(|version| table.advance(version, self.block));
        table
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.versions.iter().position(|version| version.name == name)
    }

    /// The space that the records and the copies take, in whole blocks.
    fn extents(&self) -> impl Iterator<Item = Range<Address>> {
        let records = self.records.iter().map(|link| (link.address, link.size.next_multiple_of(self.block)));
        let copies = self.saved.iter().map(|saved| (saved.address, saved.run.sums.len() as u64 * self.block));
        records.chain(copies).map(|(address, len)| address..address.saturating_add(len))
    }

    /// Has the store save whatever a version needs in its place, before it is overwritten.
    fn guard(&self, meta: &Meta) -> Result<()> {
        let base = meta.storage.base;
        let ranges = self.in_place.occupied().map(|run| base + run.start * self.block..base + run.end * self.block);
        meta.storage.store.guard_nothing()?;
        Ok(meta.storage.store.guard(ranges)?)
    }
}

impl Meta {
    /// The file's history, which is read when it is first needed.
    pub fn history(&mut self) -> Result<Option<&History>> {
        if self.history.is_none() {
            self.history = History::read(self)?.map(Box::new);
        }
        Ok(self.history.as_deref())
    }

    /// Starts to keep the versions of a file that is about to be changed. Damaged ones are past keeping.
    pub fn guard_history(&mut self) -> Result<()> {
        self.history = match History::read(self) {
            Ok(None) => None,
            Ok(Some(_)) if self.storage.store.driver().traits().shared => {
                return Err(Error::unsupported("writing from several processes to a file with named versions"));
            }
            Ok(Some(mut history)) => {
                history.derive_tables();
                self.storage.store.watch(self.storage.base, history.block)?;
                history.guard(self).map(|()| Some(Box::new(history)))?
            }
            Err(error) if matches!(error.kind(), ErrorKind::Damaged { .. }) => None,
            Err(error) => return Err(error),
        };
        Ok(())
    }

    /// After the store has gone back to the start of `epoch`, forgets what a failed commit added to the history.
    pub fn revert_history(&mut self, epoch: u64) -> Result<()> {
        if self.history.as_ref().is_some_and(|history| history.epoch == epoch) { self.guard_history() } else { Ok(()) }
    }
}

/// Visits the space that the history takes.
pub(crate) fn extents(meta: &mut Meta, visit: &mut dyn FnMut(Kind, Address, u64)) -> Result<()> {
    let extents = meta.history()?.into_iter().flat_map(History::extents);
    extents.for_each(|extent| visit(Kind::Raw, extent.start, extent.end - extent.start));
    Ok(())
}
