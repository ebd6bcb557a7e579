//! How objects are copied.

use bstr::BString;
use pentad_engine::{CopyHooks, CopyOptions};

use super::{edit, read};
use crate::ffi::{Context, callback};
use crate::prelude::*;

#[derive(Clone, Default, PartialEq)]
pub struct Copying {
    pub flags: c_uint,
    /// Where to look first for named types to merge with.
    pub type_paths: Vec<BString>,
    pub search: (H5O_mcdt_search_cb_t, Context),
}

impl Copying {
    pub fn options(&self) -> CopyOptions {
        let has = |flag| self.flags & flag != 0;
        CopyOptions {
            shallow: has(H5O_COPY_SHALLOW_HIERARCHY_FLAG),
            expand_soft_links: has(H5O_COPY_EXPAND_SOFT_LINK_FLAG),
            expand_external_links: has(H5O_COPY_EXPAND_EXT_LINK_FLAG),
            expand_references: has(H5O_COPY_EXPAND_REFERENCE_FLAG),
            without_attributes: has(H5O_COPY_WITHOUT_ATTR_FLAG),
            merge_named_types: has(H5O_COPY_MERGE_COMMITTED_DTYPE_FLAG),
        }
    }
}

impl CopyHooks for &Copying {
    fn named_type_paths(&mut self) -> Vec<BString> {
        self.type_paths.clone()
    }

    fn search_whole_file(&mut self) -> pentad_engine::Result<bool> {
        match self.search.0.map_or(H5O_MCDT_SEARCH_CONT, |search| search(self.search.1.get())) {
            H5O_MCDT_SEARCH_CONT => Ok(true),
            H5O_MCDT_SEARCH_STOP => Ok(false),
            _ => Err(Error::callback("named type search").into()),
        }
    }
}

/// Sets how objects are copied.
#[api]
pub fn H5Pset_copy_object(list: hid_t, flags: c_uint) -> Result<()> {
    ensure!(flags & !H5O_COPY_ALL == 0, "unknown option specified");
    edit(list, |it: &mut Copying| it.flags = flags)
}

/// Tells how objects are copied.
#[api]
pub fn H5Pget_copy_object(list: hid_t, flags: Out<c_uint>) -> Result<()> {
    read::<Copying>(list).map(|it| flags.set(it.flags))
}

/// Adds a place to look first for named types to merge with.
#[api]
pub fn H5Padd_merge_committed_dtype_path(list: hid_t, path: Text) -> Result<()> {
    let path = path.name()?.into();
    edit(list, |it: &mut Copying| it.type_paths.insert(0, path))
}

/// Forgets where to look for named types to merge with.
#[api]
pub fn H5Pfree_merge_committed_dtype_paths(list: hid_t) -> Result<()> {
    edit(list, |it: &mut Copying| it.type_paths.clear())
}

/// Sets a function that decides whether the whole destination is searched for named types to merge with.
#[api]
pub fn H5Pset_mcdt_search_cb(list: hid_t, callback: H5O_mcdt_search_cb_t, data: *mut c_void) -> Result<()> {
    let callback = callback::optional(callback, data)?;
    edit(list, |it: &mut Copying| it.search = callback)
}

/// Gives the function that decides whether the whole destination is searched for named types.
#[api]
pub fn H5Pget_mcdt_search_cb(list: hid_t, callback: Out<H5O_mcdt_search_cb_t>, data: Out<*mut c_void>) -> Result<()> {
    read::<Copying>(list).map(|it| callback.set_with(data, it.search))
}
