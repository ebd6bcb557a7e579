//! One opening of a file. Several may share the engine's file, and each has its own name, settings and id.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pentad_engine::{File, Transaction};

use super::OpenFile;
use crate::driver::Handle;
use crate::fast_forward::OpenContainer;
use crate::location::{Location, Moves};
use crate::plist::file_access::FileAccess;
use crate::plist::file_hints::FileHints;
use crate::plist::{Parts, Shared};
use crate::prelude::*;

pub struct Opening {
    pub file: File,
    pub name: PathBuf,
    /// The access list that it was opened with.
    pub settings: Parts,
    /// Those of its hints, which may change.
    pub hints: Mutex<Shared<FileHints>>,
    /// Whether new datasets' headers have no room to spare.
    pub minimal_headers: AtomicBool,
    pub handle: Mutex<Handle>,
    pub moves: Mutex<Moves>,
    /// The objects that `H5Odisable_mdc_flushes` was called on.
    pub corked: Mutex<BTreeSet<haddr_t>>,
    /// What `pentad_begin` began. It lasts no longer than the file's id.
    pub transaction: Mutex<Option<Transaction>>,
    /// What `H5Fcreate_ff` or the like opened. Its objects then lie in many of the engine's files, one for each version.
    pub container: OnceLock<Arc<OpenContainer>>,
    /// Its latest id, which may be stale.
    id: AtomicI64,
}

impl Opening {
    pub fn new(file: File, name: PathBuf, settings: Parts) -> Arc<Self> {
        let (hints, id) = (settings.share::<FileHints>().into(), H5I_INVALID_HID.into());
        Arc::new(Self {
            file,
            name,
            settings,
            hints,
            minimal_headers: false.into(),
            handle: Mutex::default(),
            moves: Mutex::default(),
            corked: Mutex::default(),
            transaction: Mutex::default(),
            container: OnceLock::new(),
            id,
        })
    }

    /// The opening of a file that a path has led into from `origin`, across a mount or an external link.
    #[cold]
    pub fn adopt(file: &File, origin: Option<&Self>) -> Arc<Self> {
        let is_mounted = matches!(file.mount_point(), Ok(Some(_))) || file.mounted().is_ok_and(|all| !all.is_empty());
        let known = is_mounted.then(|| id::list(|open: &OpenFile| open.0.file() == file).first().copied()).flatten();
        if let Some(open) = known.and_then(id::find::<OpenFile>) {
            return open.0.opening().clone();
        }
        let mut settings = origin.map(|origin| origin.settings.clone()).unwrap_or_default();
        let inherited = settings.get_mut::<FileAccess>();
        (inherited.image, inherited.close_degree) = (Default::default(), H5F_CLOSE_DEFAULT);
        inherited.set_locking(file.access().store.locking);
        Self::new(file.clone(), file.name().to_owned(), settings)
    }

    /// A new reference to its id, or a new id if the last one was closed.
    pub fn id(self: &Arc<Self>) -> Result<hid_t> {
        let latest = self.id.load(Relaxed);
        if id::is_valid(latest) && id::retain(latest).is_ok() {
            return Ok(latest);
        }
        id::create(OpenFile(Location::root(self.clone())?)).inspect(|&id| self.id.store(id, Relaxed))
    }

    pub fn close_degree(&self) -> H5F_close_degree_t {
        self.settings.get::<FileAccess>().close_degree.max(H5F_CLOSE_WEAK)
    }

    #[cold]
    pub fn close(self) -> Result<()> {
        Ok(self.file.close()?)
    }
}
