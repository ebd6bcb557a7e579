//! Fixed versions of a file that is being written.

use std::sync::Arc;

use pentad_store::Store;

use super::commit::Occasion;
use super::{File, Handle, driver, open};
use crate::{Error, Result};

impl File {
    /// A read-only file that stays as the last commit left this one, whatever is written later. It keeps this one open.
    ///
    /// Where a commit is not atomic, under some drivers and with elements written in place, it flushes first.
    pub fn snapshot(&self) -> Result<Self> {
        if self.is_swmr() {
            return Err(Error::unsupported("a snapshot of a file in SWMR mode").in_file(self.name()));
        }
        if !self.is_writable() {
            return Ok(self.clone());
        }
        self.check_may_write()?;
        let store = &self.storage.store;
        let gate = (!store.keeps_committed_state()).then(|| self.gate.write());
        let gate = gate.map(|mut committed| match committed.transaction {
            Some(_) => Ok(committed),
            None => self.commit(&mut committed, Occasion::Flush).map(|()| committed),
        });
        let pinned = gate.transpose().and_then(|_gate| Ok(store.snapshot()?));
        self.show(pinned, |meta, _| Ok(driver::divide(meta)))
    }

    /// A read-only file on a store that shows some state of this one.
    pub(super) fn show(&self, store: Result<Store>, fit_driver: open::FitDriver) -> Result<Self> {
        let mut access = self.access.clone();
        access.store.writable = false;
        let core = store.and_then(|store| open::load(store, self.name(), &access, fit_driver));
        let mut core = core.map_err(|error| error.in_file(self.name()))?;
        core.folder = self.folder().to_owned().into();
        let handle = Handle { core: Arc::new(core), registration: None, _origin: Some(self.clone()) };
        Ok(Self(Arc::new(handle), Default::default()))
    }
}
