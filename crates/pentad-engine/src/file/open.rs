//! Opening a file that exists.

use std::path::Path;
use std::sync::Arc;

use pentad_format::superblock::{self, OPEN_FOR_SWMR, OPEN_FOR_WRITING, SIGNATURE, Superblock};
use pentad_format::{Bounds, Cause, Release};
use pentad_store::{Driver, Mode, Store};

use super::commit::fence;
use super::registry::{self, Claim};
use super::{Core, File};
use crate::meta::Meta;
use crate::storage::Storage;
use crate::{Access, Error, ErrorKind, Result, object, space};

impl File {
    /// Opens the file at `path`. One that this process has open already is shared.
    pub fn open(path: impl AsRef<Path>, access: &Access) -> Result<Self> {
        let (path, mode) = (path.as_ref(), if access.store.writable { Mode::ReadWrite } else { Mode::Read });
        let driver = access.driver.open(path, mode).map_err(|error| Error::from(error).in_file(path))?;
        Self::open_on(driver, path, access)
    }

    /// Opens the file that `driver` holds. `name` is for messages, and for finding the files that it names.
    pub fn open_on(driver: Box<dyn Driver>, name: &Path, access: &Access) -> Result<Self> {
        let opened = match registry::claim(driver.identity()) {
            Claim::Open(file) if file.is_writable() || !access.store.writable => Ok(file),
            Claim::Open(_) => Err(ErrorKind::InUse("this process has it open read-only".into()).into()),
            Claim::Vacant(registration) => load(driver, name, access).map(|core| Self::new(core, registration)),
        };
        opened.map_err(|error| error.in_file(name))
    }
}

fn load(driver: Box<dyn Driver>, name: &Path, access: &Access) -> Result<Core> {
    let store = Store::open(driver, &access.store)?;
    let superblock = find_superblock(&store)?;
    if superblock.version >= 3 && superblock.status & (OPEN_FOR_WRITING | OPEN_FOR_SWMR) != 0 {
        let why = "libhdf5 marked it as open for writing; if that writer has died, run `pentad recover` on it";
        return Err(ErrorKind::InUse(why.into()).into());
    }
    if store.len() < superblock.end {
        return Err(ErrorKind::Truncated { actual: store.len(), expected: superblock.end }.into());
    }
    if access.store.writable {
        store.set_committed_end(superblock.end);
        store.set_fence(fence(&superblock));
    }

    let bounds = if access.store.writable { fit_bounds(access.bounds, &superblock)? } else { access.bounds };
    let mut meta = Meta::new(Arc::new(Storage::new(store, superblock.base)), superblock, bounds);
    object::load_extension(&mut meta, access.store.writable)?;
    space::load(&mut meta, access)?;
    object::drop_cache_image(&mut meta)?;
    Core::new(name, access.clone(), meta)
}

/// Looks at offset 0, then at each power of two from 512.
fn find_superblock(store: &Store) -> Result<Superblock> {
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
