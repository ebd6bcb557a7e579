//! Making a new file.

use std::path::Path;
use std::sync::Arc;

use pentad_format::Bounds;
use pentad_format::superblock::{BTreeK, Superblock};
use pentad_store::{Driver, Mode, Store};

use super::commit::fence;
use super::open::fit_bounds;
use super::registry::{self, Claim};
use super::{Core, File, driver, together};
use crate::meta::Meta;
use crate::storage::Storage;
use crate::{Access, Creation, Error, ErrorKind, IfExists, Result, object, space};

impl File {
    /// Creates a file at `path`, open for writing. If that fails, a file that was there is untouched.
    pub fn create(path: impl AsRef<Path>, if_exists: IfExists, creation: &Creation, access: &Access) -> Result<Self> {
        let (path, mode) = (path.as_ref(), if if_exists == IfExists::Fail { Mode::CreateNew } else { Mode::Create });
        if let Some(ranks) = &access.ranks {
            return together::join(&**ranks, path, (mode, Some(creation)), access).map_err(|error| error.in_file(path));
        }
        let driver = plan(creation, access).and_then(|_| Ok(access.driver.open(path, mode)?));
        Self::create_on(driver.map_err(|error| error.in_file(&driver::public_name(path)))?, path, creation, access)
    }

    /// Creates a file in what `driver` holds, giving up its content.
    pub fn create_on(driver: Box<dyn Driver>, name: &Path, creation: &Creation, access: &Access) -> Result<Self> {
        let has_buffer = access.has_buffer_for(&*driver);
        let create = || match registry::claim(driver.identity()) {
            Claim::Open(_) => {
                Err(ErrorKind::InUse("this process has it open, so it cannot be truncated".into()).into())
            }
            Claim::Vacant(registration) => {
                build(driver, name, creation, access).map(|core| Self::new(core, registration))
            }
        };
        let created = if has_buffer { access.buffer.start_anew(name, create) } else { create() };
        let file = created.map_err(|error| error.in_file(name))?;
        if has_buffer && !access.store.swmr {
            // The buffer stands in front of a whole file, which is what a lost one leaves.
            let access = file.access().clone();
            return file.close().and_then(|()| Self::open(name, &access));
        }
        if access.store.swmr {
            file.start_swmr()?;
        } else if !file.driver().traits().unbuffered {
            // From here on, a killed writer leaves an empty HDF5 file.
            file.flush()?;
        }
        Ok(file)
    }
}

/// Checks the options, and chooses the superblock.
pub(super) fn plan(creation: &Creation, access: &Access) -> Result<(Superblock, Bounds)> {
    let Creation { user_block, widths, btree_k, .. } = *creation;
    if user_block != 0 && !(user_block >= 512 && user_block.is_power_of_two()) {
        return Err(Error::invalid("a user block's size must be a power of two, and at least 512"));
    }
    if ![widths.address, widths.length].iter().all(|width| [2, 4, 8, 16].contains(width)) {
        return Err(Error::invalid("addresses and lengths must be 2, 4, 8 or 16 bytes wide"));
    }
    if !btree_k.is_valid() {
        return Err(Error::invalid("a B-tree's K must be from 1 to 32,767"));
    }
    object::check_shared_indexes(&creation.shared_indexes)?;
    creation.root.check()?;
    driver::plan(creation, access)?;
    let needed =
        if creation.shared_indexes.is_empty() { u8::from(btree_k.chunk != BTreeK::default().chunk) } else { 2 };
    let needed = needed.max(space::plan(creation, access.bounds)?);
    let needed = if access.store.swmr { 3 } else { needed };
    let superblock = Superblock {
        version: access.bounds.version("superblock", [0, 2, 3, 3, 3, 3], needed).unwrap_or(needed),
        widths,
        status: 0,
        btree_k,
        base: user_block,
        end: user_block,
        extension: None,
        driver_info: None,
        root: 0,
        root_table: None,
    };
    let bounds = fit_bounds(access.bounds, &superblock)?;
    Ok((superblock, bounds))
}

pub(super) fn build(driver: Box<dyn Driver>, name: &Path, creation: &Creation, access: &Access) -> Result<Core> {
    let (superblock, bounds) = plan(creation, access)?;
    let mut access = access.clone();
    access.store.writable = true;
    let storage = Storage::new(Store::create(driver, &access.store)?, superblock.base, &access);
    storage.store.set_fence(fence(&superblock));
    let mut meta = Meta::new(Arc::new(storage), superblock, bounds);
    driver::divide(&mut meta);
    space::create(&mut meta, creation.file_space, &access)?;
    meta.objects.allow_changes();
    driver::record(&mut meta)?;
    object::build_root(&mut meta, creation)?;
    Core::new(name, access, meta)
}
