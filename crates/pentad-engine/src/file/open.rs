//! Opening a file that exists.

use std::path::Path;
use std::sync::Arc;

use pentad_format::superblock::{self, OPEN_FOR_SWMR, OPEN_FOR_WRITING, SIGNATURE, Superblock};
use pentad_format::{Bounds, Cause, Release};
use pentad_store::{Driver, Locking, Mode, Options, Recovery, Store};

use super::commit::fence;
use super::registry::{self, Claim};
use super::{Core, File, driver, swmr, together};
use crate::meta::{Meta, Rereading};
use crate::storage::Storage;
use crate::{Access, Error, ErrorKind, Result, object, space, tiers};

impl File {
    /// Opens the file at `path`. One that this process has open already is shared.
    pub fn open(path: impl AsRef<Path>, access: &Access) -> Result<Self> {
        let (path, mode) = (path.as_ref(), if access.store.writable { Mode::ReadWrite } else { Mode::Read });
        if let Some(ranks) = &access.ranks {
            return together::join(&**ranks, path, (mode, None), access).map_err(|error| error.in_file(path));
        }
        let name = driver::public_name(path);
        Self::open_on(access.driver.open(path, mode).map_err(|error| Error::from(error).in_file(&name))?, &name, access)
    }

    /// Whether the file at `path` has HDF5's signature. It may be in use, or damaged.
    pub fn has_signature(path: &Path, access: &Access) -> Result<bool> {
        let options = Options { locking: Locking::Off, ..Options::default() };
        let store = access.driver.open(path, Mode::Read).map_err(Into::into).and_then(|it| Store::open(it, &options));
        match find_superblock(&store.map_err(|error| Error::from(error).in_file(&driver::public_name(path)))?) {
            Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => Err(error),
            Err(error) => Ok(!matches!(error.kind(), ErrorKind::Empty | ErrorKind::NotHdf5)),
            Ok(_) => Ok(true),
        }
    }

    /// Opens the file that `driver` holds. `name` is for messages, and for finding the files that it names.
    pub fn open_on(driver: Box<dyn Driver>, name: &Path, access: &Access) -> Result<Self> {
        let identity = driver.identity();
        let opened = match registry::claim(identity) {
            // Something that takes no lock, such as `cp`, has rewritten it since it was opened for reading.
            Claim::Open(file) if !access.store.writable && file.stamp.is_some_and(|it| it.is_outdated(&*driver)) => {
                let core = open_store(driver, name, access).and_then(|store| load(store, name, access, driver::load));
                core.map(|core| Self::new(core, None))
            }
            Claim::Open(file) => share(file, access),
            Claim::Vacant(registration) => match open_store(driver, name, access) {
                Ok(store) => load(store, name, access, driver::load).map(|mut core| {
                    core.memory = core.recall(identity);
                    Self::new(core, registration)
                }),
                // A forked child can still read what its parent had open, as with libhdf5.
                Err(error) if matches!(error.kind(), ErrorKind::Store(pentad_store::Error::InUse { .. })) => {
                    registry::inherited(identity).map_or(Err(error), |file| share(file, access))
                }
                Err(error) => Err(error),
            },
        };
        let file = opened.map_err(|error| error.in_file(name))?;
        if access.is_swmr_writer() && !file.is_swmr() { file.start_swmr().map(|()| file) } else { Ok(file) }
    }
}

fn open_store(driver: Box<dyn Driver>, name: &Path, access: &Access) -> Result<Store> {
    Ok(Store::open(tiers::interpose(driver, name, access)?, &access.store)?)
}

fn share(file: File, access: &Access) -> Result<File> {
    let why = if access.store.writable && !file.is_writable() {
        "this process has it open read-only"
    } else if access.store.swmr && !file.is_swmr() && (access.store.writable || !file.is_writable()) {
        "this process has it open, and not in SWMR mode"
    } else {
        // The stamp misses a change within one tick of the system's clock.
        file.stamp.map_or(Ok(()), |_| file.storage.store.refresh())?;
        return Ok(file);
    };
    Err(ErrorKind::InUse(why.into()).into())
}

/// Checks a file against its driver, and returns where its bytes end.
pub(super) type FitDriver = fn(&mut Meta, &Access) -> Result<u64>;

pub(super) fn load(store: Store, name: &Path, access: &Access, fit_driver: FitDriver) -> Result<Core> {
    Core::new(name, access.clone(), load_meta(store, access, fit_driver)?)
}

pub(super) fn load_meta(store: Store, access: &Access, fit_driver: FitDriver) -> Result<Meta> {
    let mut superblock = Rereading::new(access).run(|| find_superblock(&store))?;
    swmr::check_status(&superblock, access)?;
    superblock.end = true_end(&store, &superblock);

    let bounds = if access.store.writable { fit_bounds(access.bounds, &superblock)? } else { access.bounds };
    let mut meta = Meta::new(Arc::new(Storage::new(store, superblock.base, access)), superblock, bounds);
    let end = fit_driver(&mut meta, access)?;
    if access.store.writable {
        driver::trim(&meta.storage.store)?;
        meta.storage.store.set_committed_end(end);
        meta.storage.store.set_fence(fence(&meta.superblock));
    }
    object::load_extension(&mut meta, access.store.writable)?;
    space::load(&mut meta, access)?;
    object::drop_cache_image(&mut meta)?;
    if access.store.writable {
        meta.guard_history()?;
    }
    Ok(meta)
}

/// A writer that marks the file may have put what the file points to past the end that the superblock states.
pub(super) fn true_end(store: &Store, superblock: &Superblock) -> u64 {
    let is_marked = superblock.status & (OPEN_FOR_WRITING | OPEN_FOR_SWMR) != 0;
    let may_reach_on = is_marked && store.recovery() == Recovery::Clean && store.driver().traits().journal;
    if may_reach_on { superblock.end.max(store.len()) } else { superblock.end }
}

/// Looks at offset 0, then at each power of two from 512.
pub(super) fn find_superblock(store: &Store) -> Result<Superblock> {
    let size = store.len();
    let offsets = std::iter::successors(Some(0_u64), |&offset| offset.max(256).checked_mul(2));
    for offset in offsets.take_while(|&offset| offset < size) {
        let mut buffer = [0; superblock::MAX_SIZE];
        let bytes = &mut buffer[..(size - offset).min(superblock::MAX_SIZE as u64) as usize];
        store.read(offset, bytes)?;
        if !bytes.starts_with(&SIGNATURE) {
            continue;
        }
        let found = Superblock::decode(bytes).map_err(|error| match error.cause() {
            Cause::Short => ErrorKind::Truncated { actual: size, expected: size + 1 }.into(),
            _ => Error::from(error).at(0),
        })?;
        // A user block that was added or cut off later has moved everything.
        let end = found.end.checked_sub(found.base).and_then(|len| len.checked_add(offset));
        let end = end.ok_or_else(|| Error::damaged("superblock", 0, "the file ends before it begins"))?;
        return Ok(Superblock { base: offset, end, ..found });
    }
    Err(if size == 0 { ErrorKind::Empty } else { ErrorKind::NotHdf5 }.into())
}

/// Raises the lower bound to what the superblock already demands of readers, as libhdf5 does.
pub(super) fn fit_bounds(bounds: Bounds, superblock: &Superblock) -> Result<Bounds> {
    if bounds.low > bounds.high || bounds.high == Release::Earliest {
        return Err(Error::invalid("the upper version bound must be 1.8 or later, and not below the lower bound"));
    }
    let floor = match superblock.version {
        0 | 1 => Release::Earliest,
        2 => Release::V1_8,
        _ => Release::V1_10,
    };
    if floor > bounds.high {
        return Err(Error::invalid("the file's superblock is newer than the upper version bound allows"));
    }
    Ok(Bounds { low: bounds.low.max(floor), ..bounds })
}
