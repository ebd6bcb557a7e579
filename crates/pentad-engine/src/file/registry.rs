//! The files that this process has open. Opening one again shares it, since its lock is already ours.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::{Condvar, Mutex};
use pentad_store::Identity;

use super::{File, Handle};

static OPEN: Mutex<BTreeMap<Identity, Weak<Handle>>> = Mutex::new(BTreeMap::new());
static CHANGED: Condvar = Condvar::new();

/// The sole right to open one file, until it is dropped.
pub(super) struct Registration(Identity);

pub(super) enum Claim {
    Open(File),
    Vacant(Option<Registration>),
}

/// Finds the file with this identity, waiting while another thread opens or closes it.
pub(super) fn claim(identity: Option<Identity>) -> Claim {
    let Some(identity) = identity else { return Claim::Vacant(None) };
    let mut open = OPEN.lock();
    while let Some(entry) = open.get(&identity) {
        match entry.upgrade() {
            Some(handle) => return Claim::Open(File(handle)),
            None => CHANGED.wait(&mut open),
        }
    }
    open.insert(identity, Weak::new());
    Claim::Vacant(Some(Registration(identity)))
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
