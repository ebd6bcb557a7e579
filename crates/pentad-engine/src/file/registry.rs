//! The files that this process has open. Opening one again shares it, since its lock is already ours.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::{Condvar, Mutex};
use pentad_store::Identity;

use super::{File, Handle};

/// With the process that opened it, since a forked child must not take its parent's view for the present one.
type Key = (Identity, u32);

static OPEN: Mutex<BTreeMap<Key, Weak<Handle>>> = Mutex::new(BTreeMap::new());
static CHANGED: Condvar = Condvar::new();

/// The sole right to open one file, until it is dropped.
pub(super) struct Registration(Key);

pub(super) enum Claim {
    Open(File),
    Vacant(Option<Registration>),
}

/// Finds the file with this identity, waiting while another thread opens or closes it.
pub(super) fn claim(identity: Option<Identity>) -> Claim {
    let Some(identity) = identity else { return Claim::Vacant(None) };
    let (key, mut open) = ((identity, std::process::id()), OPEN.lock());
    while let Some(entry) = open.get(&key) {
        match entry.upgrade() {
            Some(handle) => return Claim::Open(File(handle, Default::default())),
            None => CHANGED.wait(&mut open),
        }
    }
    open.insert(key, Weak::new());
    Claim::Vacant(Some(Registration(key)))
}

/// The file with this identity that was open when this process was forked.
pub(super) fn inherited(identity: Option<Identity>) -> Option<File> {
    let keys = (identity?, 0)..=(identity?, u32::MAX);
    OPEN.lock().range(keys).find_map(|(_, entry)| Some(File(entry.upgrade()?, Default::default())))
}

impl Registration {
    pub fn publish(&self, file: &File) {
        OPEN.lock().insert(self.0, Arc::downgrade(&file.0));
        CHANGED.notify_all();
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        OPEN.lock().remove(&self.0);
        CHANGED.notify_all();
    }
}
