//! The open datasets of one file.
//!
//! A dataset whose last handle closes is settled. It then stays parked for a while if it has a cache, since many
//! programs open a dataset anew for each access.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use pentad_format::Address;

use super::DatasetAccess;
use super::messages::Messages;
use super::shared::Shared;
use crate::file::WeakFile;
use crate::meta::Meta;
use crate::{Core, File, Result};

const MOST_PARKED: usize = 64;

#[derive(Default)]
pub(crate) struct Datasets {
    /// Each with the number of its handles.
    open: HashMap<Address, (Arc<Shared>, usize)>,
    /// The oldest first.
    parked: VecDeque<Arc<Shared>>,
    /// Those that have been parked. Dropping one waits for its workers, which may need the metadata lock.
    leaving: Vec<Arc<Shared>>,
    /// Every unsettled dataset, and some that have been settled since.
    unsettled: Vec<Address>,
    /// Whether any dataset has lost elements since the file was opened. A kept state may still have them.
    pub(super) has_shrunk: bool,
    /// The other files that were written through virtual datasets since the last flush, by id.
    written_sources: HashMap<usize, WeakFile>,
}

impl Datasets {
    #[inline]
    pub(super) fn note_unsettled(&mut self, address: Address) {
        self.unsettled.push(address);
    }

    #[inline]
    pub(super) fn note_settled(&mut self, address: Address) {
        self.unsettled.pop_if(|last| *last == address);
    }

    /// Counts the first handle of a dataset.
    #[inline]
    pub(super) fn insert(&mut self, shared: Arc<Shared>) {
        self.open.insert(shared.address, (shared, 1));
    }

    /// Removes the dataset at `address` from among the parked.
    #[inline]
    pub(super) fn unpark(&mut self, address: Address) -> Option<Arc<Shared>> {
        let shared = self.parked.remove(self.parked.iter().rposition(|shared| shared.address == address)?)?;
        self.leaving.push(shared.clone());
        Some(shared)
    }

    /// Counts a handle as closed, unless it is the last and the dataset `must_settle` first.
    #[inline]
    fn try_close(&mut self, shared: &Shared, must_settle: bool) -> bool {
        let Entry::Occupied(mut entry) = self.open.entry(shared.address) else { return true };
        if !std::ptr::eq(&*entry.get().0, shared) {
            return true;
        }
        if entry.get().1 > 1 {
            entry.get_mut().1 -= 1;
        } else if must_settle && shared.is_unsettled() {
            return false;
        } else if let (shared, _) = entry.remove()
            && shared.existing_cache().is_some()
            && shared.cache_size.is_none()
            && !shared.is_unsettled()
        {
            self.parked.push_back(shared);
            self.leaving.extend(self.parked.drain(..self.parked.len().saturating_sub(MOST_PARKED)));
        }
        true
    }
}

/// Counts one more handle of the dataset at `address`.
#[inline]
pub(super) fn open(core: &Arc<Core>, meta: &mut Meta, address: Address, access: &DatasetAccess) -> Result<Arc<Shared>> {
    if let Some((shared, handles)) = meta.datasets.open.get_mut(&address) {
        *handles += 1;
        return Ok(shared.clone());
    }
    let shared = match meta.datasets.unpark(address).filter(|shared| shared.access == *access) {
        Some(shared) => shared,
        None => {
            let messages = Messages::load(meta, address)?;
            Shared::new(core, meta, address, messages, access)?
        }
    };
    meta.datasets.insert(shared.clone());
    Ok(shared)
}

/// Counts a handle as closed. A failure to settle poisons the file, so the next flush reports it.
#[inline]
pub(super) fn close(core: &Core, shared: &Shared) {
    let mut can_settle = true;
    let attempt = |meta: &mut Meta, must_settle| {
        Ok((meta.datasets.try_close(shared, must_settle), std::mem::take(&mut meta.datasets.leaving)))
    };
    while core.view(|meta| attempt(meta, can_settle)).is_ok_and(|(is_closed, _leaving)| !is_closed) {
        can_settle = core.change_at_once(|| shared.settle(core)).is_ok();
    }
    if !can_settle {
        shared.discard();
    }
}

/// Brings the headers and the store up to date with every open dataset. The caller holds the gate.
#[inline]
pub(crate) fn settle_all(core: &Core) -> Result<()> {
    let unsettled: smallvec::SmallVec<[Arc<Shared>; 4]> = core.view(|meta| {
        let Datasets { open, unsettled, .. } = &mut meta.datasets;
        unsettled.retain(|address| open.get(address).is_some_and(|(shared, _)| shared.is_unsettled()));
        Ok(unsettled.iter().map(|address| open[address].0.clone()).collect())
    })?;
    unsettled.iter().try_for_each(|shared| shared.settle(core))
}

/// Lets go of the parked datasets, and returns the open ones.
fn unpark_all(core: &Core) -> Vec<Arc<Shared>> {
    let mut all = (Vec::new(), VecDeque::new());
    // Only what follows the look can fail.
    let _ = core.view(|meta| {
        all.0.extend(meta.datasets.open.values().map(|(shared, _)| shared.clone()));
        all.1 = std::mem::take(&mut meta.datasets.parked);
        all.1.extend(meta.datasets.leaving.drain(..));
        Ok(())
    });
    all.0
}

/// Forgets every cached block and unsettled change, so that nothing more is written. It precedes a close.
pub(crate) fn discard_all(core: &Core) {
    unpark_all(core).iter().for_each(|shared| shared.discard());
}

/// Forgets the same, runs `rollback` while no dataset is being read, and reads every open one's header again.
/// One that no longer exists fails from then on.
pub(crate) fn reload_after(core: &Core, rollback: impl FnOnce() -> Result<()>) -> Result<()> {
    let open = unpark_all(core);
    let states = loop {
        // A read of a virtual dataset holds two of these locks, so waiting for one for good could deadlock.
        let states = open.iter().map(|shared| shared.state.try_write_for(Duration::from_millis(100)));
        if let Some(states) = states.collect::<Option<Vec<_>>>() {
            break states;
        }
    };
    open.iter().zip(&states).for_each(|(shared, state)| shared.forget(state));
    let outcome = rollback();
    let held =
        open.iter().zip(states).map(|(shared, mut state)| (shared.address, shared.reload_into(core, &mut state)));
    let mut reloaded: HashMap<_, _> = held.collect();
    for shared in unpark_all(core) {
        if reloaded.remove(&shared.address).unwrap_or_else(|| shared.reload(core)).is_err() {
            // Another dataset may come to have its address.
            let _ = core.view(|meta| Ok(meta.datasets.open.remove(&shared.address).is_some()));
        }
    }
    outcome
}

impl Core {
    /// Makes the next flush of this file flush `source` too.
    pub(super) fn flush_along(&self, source: &File) -> Result<()> {
        if std::ptr::eq(self, &**source) {
            return Ok(());
        }
        self.view(|meta| Ok(meta.datasets.written_sources.insert(source.id(), source.downgrade()))).map(drop)
    }

    /// The files that [`flush_along`](Self::flush_along) has named, and that are still open.
    #[inline]
    pub(crate) fn take_written_sources(&self) -> Result<Vec<File>> {
        let sources = self.view(|meta| Ok(std::mem::take(&mut meta.datasets.written_sources)))?;
        Ok(sources.values().filter_map(WeakFile::upgrade).collect())
    }

    /// Brings the headers and the store up to date with every open dataset, and commits nothing.
    pub fn settle_datasets(&self) -> Result<()> {
        if self.is_writable() { self.change_at_once(|| settle_all(self)) } else { Ok(()) }
    }
}
