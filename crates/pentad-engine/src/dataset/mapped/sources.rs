//! Opening the sources of a virtual dataset, and keeping some of them open.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use pentad_format::mapping::OWN_FILE;

use super::{Mapping, names};
use crate::dataset::Dataset;
use crate::object::{Search, is_trusted_name, trust_name};
use crate::{ErrorKind, File, Result};

/// Each may hold a file descriptor, of which a process often has only 1,024.
const MOST_OPEN: usize = 128;

/// The names of a source's file and of its path there.
type Names = (Vec<u8>, Vec<u8>);

/// The sources that one handle has open.
#[derive(Default)]
pub(in crate::dataset) struct Sources(Mutex<Option<Box<HashMap<Names, Dataset>>>>);

impl Sources {
    /// The source of `mapping` for its numbered `block`, unless it is missing. One that is missing is sought each time.
    pub(super) fn get(&self, owner: &Dataset, mapping: &Mapping, block: u64) -> Result<Option<Dataset>> {
        let names = (names::expand(&mapping.file, block), names::expand(&mapping.dataset, block));
        if let Some(source) = self.0.lock().as_ref().and_then(|open| open.get(&names)) {
            return Ok(Some(source.clone()));
        }
        let Some(source) = open(owner, &mapping.file, &names)? else { return Ok(None) };
        let mut guard = self.0.lock();
        let open = guard.get_or_insert_default();
        // Always the same corner of the table, so that a pass over many sources leaves most of it as it is.
        let evicted = (open.len() >= MOST_OPEN).then(|| open.extract_if(|_, _| true).next()).flatten();
        let replaced = open.insert(names, source.clone());
        drop(guard);
        evicted.map(|(_, evicted)| evicted).into_iter().chain(replaced).for_each(|old| release(owner.file(), old));
        Ok(Some(source))
    }

    /// Those that are open.
    pub fn all(&self) -> Vec<Dataset> {
        self.0.lock().iter().flat_map(|open| open.values().cloned()).collect()
    }

    /// Closes them, for a dataset in `owner`.
    #[inline]
    pub fn close(&mut self, owner: &File) {
        if let Some(open) = self.0.get_mut().take() {
            open.into_values().for_each(|source| release(owner, source));
        }
    }
}

/// If what was written through `owner` cannot be stored, the next flush of `owner` says so.
fn release(owner: &File, source: Dataset) {
    let file = source.file().clone();
    drop(source);
    if let Err(error) = file.release()
        && owner.is_writable()
    {
        owner.poison(error);
    }
}

fn open(owner: &Dataset, pattern: &Arc<[u8]>, (name, path): &Names) -> Result<Option<Dataset>> {
    let parent = owner.file();
    if parent.is_writable() && name[..] != pattern[..] && is_trusted_name(parent, pattern) {
        trust_name(parent, name);
    }
    let search = Search::for_sources(owner.access().virtual_prefix.as_deref());
    let file =
        if name == OWN_FILE { Some(parent.clone()) } else { search.open(parent, name, &parent.linked_access())? };
    // Only this handle of the parent may belong to a transaction.
    match file.as_ref().map(|file| if file == parent { parent } else { file }.root()?.open(path)).transpose() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound { .. }) => Ok(None),
        found => found?.map(|object| object.into_unmeasured_dataset(owner.access())).transpose(),
    }
}
