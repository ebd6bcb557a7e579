//! An open file: its handle, its lock, and the gate between changes and commits.
//!
//! Locks are taken in this order: the gate, a dataset's own lock, the metadata.

mod commit;
mod create;
mod driver;
mod memory;
mod open;
mod poison;
mod recover;
mod registry;
mod snapshot;
mod swmr;
mod tiered;
mod together;
mod transaction;
mod user_block;
mod versions;

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::{Mutex, RwLock};
use pentad_format::datatype::Placement;
use pentad_format::superblock::Superblock;
use pentad_format::{Address, Bounds, Widths};

use self::commit::Committed;
use self::poison::Poison;
pub use self::recover::{Recovered, recover};
pub(crate) use self::tiered::Hdf5;
use self::transaction::Ticket;
pub use self::transaction::Transaction;
pub use self::versions::Version;
use crate::confine::Prefix;
use crate::driver::RemoteSpec;
use crate::meta::Meta;
use crate::storage::Storage;
use crate::tiers::Recorder;
use crate::{Access, Error, ErrorKind, Result};

/// An open HDF5 file. Clones share it; dropping the last one commits and closes it.
#[derive(Clone)]
pub struct File(Arc<Handle>, Standing);

/// What one handle, and each that is opened from it, may do.
#[derive(Clone, Copy, Default)]
struct Standing {
    ticket: Ticket,
    /// If it came through a link that may not write to the file, the setting that would allow that.
    confined_by: Option<Prefix>,
    /// Whether it only names and describes the objects of a container, whichever version it shows.
    is_unbound: bool,
}

/// What users' clones count. Background work holds the [`Core`] instead, so it never delays a close.
struct Handle {
    core: Arc<Core>,
    registration: Option<registry::Registration>,
    /// The file that this one is a snapshot of.
    _origin: Option<File>,
}

/// A file that may since have closed.
pub(crate) struct WeakFile(Weak<Handle>);

impl WeakFile {
    pub fn upgrade(&self) -> Option<File> {
        Some(File(self.0.upgrade()?, Standing::default()))
    }
}

/// The state of an open file.
pub struct Core {
    id: usize,
    name: PathBuf,
    /// The working directory when it was opened, if the name counts from there.
    start: PathBuf,
    folder: OnceLock<PathBuf>,
    /// What shows whether a file that is only read has been changed by others.
    stamp: Option<memory::Stamp>,
    memory: Option<memory::Memory>,
    access: Access,
    widths: Widths,
    root: Address,
    pub(crate) storage: Arc<Storage>,
    meta: Mutex<Meta>,
    /// Shared by changes, and taken alone by a commit.
    gate: RwLock<Committed>,
    poison: Poison,
    is_swmr: AtomicBool,
    recorder: OnceLock<Arc<Recorder>>,
}

impl Deref for File {
    type Target = Core;

    #[inline]
    fn deref(&self) -> &Core {
        &self.0.core
    }
}

/// Whether both are handles of the same open file.
impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.core, &other.0.core)
    }
}

impl Eq for File {}

impl std::fmt::Debug for File {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_tuple("File").field(&self.name).finish()
    }
}

impl File {
    fn new(core: Core, registration: Option<registry::Registration>) -> Self {
        let file = Self(Arc::new(Handle { core: Arc::new(core), registration, _origin: None }), Standing::default());
        if let Some(registration) = &file.0.registration {
            registration.publish(&file);
        }
        file
    }

    pub(crate) fn downgrade(&self) -> WeakFile {
        WeakFile(Arc::downgrade(&self.0))
    }

    /// A number that no other file of this process has had.
    #[inline]
    pub fn id(&self) -> usize {
        self.0.core.id
    }

    /// A handle that changes nothing, since the link to the file leads outside the folders that `setting` allows.
    pub(crate) fn confined_by(mut self, setting: Prefix) -> Self {
        self.1.confined_by = Some(setting);
        self
    }

    pub(crate) fn is_confined(&self) -> bool {
        self.1.confined_by.is_some()
    }

    /// Fails unless changes are allowed through this handle.
    #[inline]
    pub fn check_writable(&self) -> Result<()> {
        self.check_unconfined().and_then(|()| self.0.core.check_writable())
    }

    #[inline]
    fn check_unconfined(&self) -> Result<()> {
        self.check_bound()?;
        self.1.confined_by.map_or(Ok(()), |setting| Err(setting.refusal(&self.name).in_file(&self.name)))
    }

    /// The state alone, for work that must not keep the file open.
    pub(crate) fn core(&self) -> &Arc<Core> {
        &self.0.core
    }
}

impl Core {
    fn new(name: &Path, access: Access, meta: Meta) -> Result<Self> {
        let is_relative = name.is_relative() && !RemoteSpec::is_url(name);
        let start = if is_relative { std::env::current_dir()? } else { PathBuf::new() };
        static OPENED: AtomicUsize = AtomicUsize::new(0);
        Ok(Self {
            id: OPENED.fetch_add(1, Relaxed) + 1,
            name: name.to_owned(),
            start,
            folder: OnceLock::new(),
            stamp: if access.store.writable || access.store.swmr {
                None
            } else {
                memory::Stamp::of(meta.storage.store.driver())
            },
            memory: None,
            is_swmr: access.is_swmr_reader().into(),
            access: driver::fit_access(&meta, access),
            widths: meta.widths,
            root: meta.superblock.root,
            storage: meta.storage.clone(),
            gate: RwLock::new(Committed::new(&meta)),
            meta: Mutex::new(meta),
            poison: Poison::default(),
            recorder: OnceLock::new(),
        })
    }

    /// The name that the file was opened by.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The folder that holds the file.
    pub fn folder(&self) -> &Path {
        self.folder.get_or_init(|| {
            let path = self.start.join(&self.name);
            let mut folder = if RemoteSpec::is_url(&path) { path } else { std::path::absolute(&path).unwrap_or(path) };
            folder.pop();
            folder
        })
    }

    /// How the file was opened.
    pub fn access(&self) -> &Access {
        &self.access
    }

    /// The driver underneath. Writing through it damages the file.
    pub fn driver(&self) -> &dyn pentad_store::Driver {
        self.storage.store.driver()
    }

    /// Whether the file was opened before this process forked, so that only the parent may change it.
    pub fn is_inherited(&self) -> bool {
        self.storage.store.is_inherited()
    }

    /// Whether the file can be changed.
    #[inline]
    pub fn is_writable(&self) -> bool {
        self.access.store.writable
    }

    /// The widths of addresses and lengths.
    #[inline]
    pub fn widths(&self) -> Widths {
        self.widths
    }

    /// The sizes of this file's descriptors of variable-length data and references.
    #[inline]
    pub fn placement(&self) -> Placement {
        Placement::file(self.widths)
    }

    /// The address of the root group's header.
    #[inline]
    pub fn root_address(&self) -> Address {
        self.root
    }

    /// The size of the user block.
    pub fn user_block(&self) -> u64 {
        self.storage.base
    }

    /// The file's size, were it closed now without allocating more.
    pub fn size(&self) -> u64 {
        self.storage.base + self.meta.lock().space.parts().map(|part| part.end - part.start).sum::<u64>()
    }

    /// The file's size as it is stored, with whatever follows its last allocation.
    pub fn stored_size(&self) -> u64 {
        self.size().max(self.storage.store.len())
    }

    /// The superblock as it stands.
    pub fn superblock(&self) -> Superblock {
        self.meta.lock().superblock.clone()
    }

    /// Which structure versions are written.
    pub fn bounds(&self) -> Bounds {
        self.meta.lock().bounds
    }

    /// Changes which structure versions are written from here on.
    pub fn set_bounds(&self, bounds: Bounds) -> Result<()> {
        self.view(|meta| open::fit_bounds(bounds, &meta.superblock).map(|bounds| meta.bounds = bounds))
    }

    /// Runs `look` under the metadata lock. No user callback may run in it.
    #[inline]
    pub(crate) fn view<T>(&self, look: impl FnOnce(&mut Meta) -> Result<T>) -> Result<T> {
        let mut meta = self.meta.lock();
        let found = look(&mut meta).map_err(|error| error.in_file(&self.name))?;
        meta.trim().map_err(|error| self.poison(error))?;
        Ok(found)
    }

    /// Like [`view`](Self::view), for changing. An error or a panic after the first change poisons the file.
    #[inline]
    pub(crate) fn edit<T>(&self, change: impl FnOnce(&mut Meta) -> Result<T>) -> Result<T> {
        self.view(|meta| {
            let before = meta.changes();
            let outcome = self.poison.guard(|| change(meta));
            outcome.map_err(|error| if meta.changes() == before { error } else { self.poison(error) })
        })
    }

    /// Like [`File::change`], for tidying up: it joins any transaction that is open, rather than wait.
    pub(crate) fn change_at_once<T>(&self, operation: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_may_write()?;
        let _gate = self.gate.read_recursive();
        self.run_change(operation)
    }

    /// The caller shares the gate.
    #[inline]
    fn run_change<T>(&self, operation: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_unpoisoned()?;
        self.poison.guard(operation).map_err(|error| error.in_file(&self.name))
    }

    /// Fails unless changes are allowed.
    #[inline]
    pub fn check_writable(&self) -> Result<()> {
        self.check_may_write().and_then(|()| self.check_unpoisoned())
    }

    /// It comes before any lock, since a forked child may have inherited one that is held.
    #[inline]
    fn check_may_write(&self) -> Result<()> {
        let kind = match self.is_writable() {
            true if !self.storage.store.is_inherited() => return Ok(()),
            true => ErrorKind::Store(pentad_store::Error::Forked),
            false => ErrorKind::ReadOnly,
        };
        Err(Error::from(kind).in_file(&self.name))
    }

    #[inline]
    fn check_unpoisoned(&self) -> Result<()> {
        self.poison.cause().map_or(Ok(()), |cause| Err(Error::from(ErrorKind::Poisoned(cause)).in_file(&self.name)))
    }

    /// Has the next commit report that a change had no effect, and go ahead with the others.
    #[cold]
    pub(crate) fn note_setback(&self, cause: Error) {
        self.poison.note_setback(cause.in_file(&self.name));
    }

    /// Rules out committing what has changed since the last flush, because of `cause`.
    #[cold]
    pub(crate) fn poison(&self, cause: Error) -> Error {
        self.poison.set(cause.kind().to_string());
        cause.in_file(&self.name)
    }
}
