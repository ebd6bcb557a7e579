//! Files for this crate's own tests.

use super::H5Fcreate;
use crate::driver::settings::H5Pset_fapl_core;
use crate::plist::file_access::H5Pset_libver_bounds;
use crate::plist::{self, Kind, Parts};
use crate::prelude::*;

/// Starts the library, and creates a file of the earliest format that never reaches a disk.
pub fn file_in_memory(name: &CStr) -> Result<hid_t> {
    crate::library::start();
    let access = id::Owned::new(plist::create(Kind::FileAccess, Parts::default())?);
    H5Pset_fapl_core(access.get(), 1 << 16, false)?;
    H5Pset_libver_bounds(access.get(), H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST)?;
    H5Fcreate(name.into(), H5F_ACC_TRUNC, H5P_DEFAULT, access.get())
}
