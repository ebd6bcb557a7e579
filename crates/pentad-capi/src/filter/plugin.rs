//! Finding filters in the shared libraries of the plugin folders.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use parking_lot::Mutex;
use pentad_filters::Filter;

use super::Foreign;
use crate::ffi::heap::c_string;
use crate::prelude::*;

const DEFAULT_FOLDER: &str = "/usr/local/hdf5/lib/plugin";

struct Plugins {
    folders: Vec<PathBuf>,
    /// The kinds of plugin that may be loaded.
    kinds: c_uint,
    /// The environment forbids plugins, whatever the program says.
    are_forbidden: bool,
    /// Each library that has been tried, and its filter if it has one.
    tried: HashMap<PathBuf, Option<Arc<Foreign>>>,
}

static PLUGINS: LazyLock<Mutex<Plugins>> = LazyLock::new(|| {
    let variable = |name: &CStr| std::env::var_os(OsStr::from_bytes(name.to_bytes()));
    let list = variable(HDF5_PLUGIN_PATH).unwrap_or(DEFAULT_FOLDER.into());
    let folders = std::env::split_paths(&list).filter(|folder| !folder.as_os_str().is_empty()).collect();
    let are_forbidden = variable(HDF5_PLUGIN_PRELOAD).is_some_and(|it| it.as_bytes() == H5PL_NO_PLUGIN.to_bytes());
    let kinds = if are_forbidden { 0 } else { H5PL_ALL_PLUGIN as c_uint };
    Mutex::new(Plugins { folders, kinds, are_forbidden, tried: HashMap::new() })
});

/// The first plugin that has this filter.
pub(super) fn find(filter: u16) -> Option<Arc<Foreign>> {
    let folders = Some(PLUGINS.lock()).filter(|it| it.kinds & H5PL_FILTER_PLUGIN as c_uint != 0)?.folders.clone();
    folders.iter().flat_map(|folder| libraries(folder)).find_map(|path| {
        // A library may call us as it loads, so the lock is not held meanwhile.
        let known = PLUGINS.lock().tried.get(&path).cloned();
        let found = known.unwrap_or_else(|| load(&path).map(Arc::new));
        PLUGINS.lock().tried.insert(path, found.clone());
        found.filter(|found| found.id() == filter)
    })
}

fn libraries(folder: &Path) -> Vec<PathBuf> {
    let is_library =
        |name: &[u8]| name.starts_with(b"lib") && (name.contains_str(".so") || name.contains_str(".dylib"));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.filter(|it| is_library(it.file_name().as_bytes())).map(|it| it.path()).collect();
    paths.retain(|path| path.is_file());
    paths.sort();
    paths
}

fn load(path: &Path) -> Option<Foreign> {
    #[cfg(target_os = "linux")]
    super::stand_in::prepare(path)?;
    // SAFETY: the user named this folder as one of plugins, whose two functions have these types.
    unsafe {
        let library = libc::dlopen(c_string(path.as_os_str().as_bytes()).as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL);
        if library.is_null() {
            return None;
        }
        let [kind, class] =
            [c"H5PLget_plugin_type", c"H5PLget_plugin_info"].map(|it| libc::dlsym(library, it.as_ptr()));
        let kind = std::mem::transmute::<*mut c_void, Option<extern "C" fn() -> H5PL_type_t>>(kind);
        let class = std::mem::transmute::<*mut c_void, Option<extern "C" fn() -> *const c_void>>(class);
        let found = class.filter(|_| kind.is_some_and(|kind| kind() == H5PL_TYPE_FILTER));
        let found = found.and_then(|class| Foreign::new(In::new(class())).ok());
        if found.is_none() {
            libc::dlclose(library);
        }
        found
    }
}

fn folder(path: Text) -> Result<PathBuf> {
    Ok(OsStr::from_bytes(path.name()?).into())
}

/// Lends the list of folders, if `index` is within it or, with `may_append`, at its end.
fn at<T>(index: c_uint, may_append: bool, body: impl FnOnce(&mut Vec<PathBuf>, usize) -> T) -> Result<T> {
    let (folders, index) = (&mut PLUGINS.lock().folders, index as usize);
    if index >= folders.len() + usize::from(may_append) {
        return Err(Error::bad_range("index path out of bounds for table"));
    }
    Ok(body(folders, index))
}

/// Sets which kinds of plugin may be loaded.
#[api]
pub fn H5PLset_loading_state(kinds: c_uint) -> Result<()> {
    let mut plugins = PLUGINS.lock();
    plugins.kinds = if plugins.are_forbidden { 0 } else { kinds };
    Ok(())
}

/// Tells which kinds of plugin may be loaded.
#[api]
pub fn H5PLget_loading_state(kinds: Out<c_uint>) -> Result<()> {
    kinds.put(PLUGINS.lock().kinds)
}

/// Adds a folder to be searched last.
#[api]
pub fn H5PLappend(path: Text) -> Result<()> {
    folder(path).map(|path| PLUGINS.lock().folders.push(path))
}

/// Adds a folder to be searched first.
#[api]
pub fn H5PLprepend(path: Text) -> Result<()> {
    H5PLinsert(path, 0)
}

/// Adds a folder at a place in the list.
#[api]
pub fn H5PLinsert(path: Text, index: c_uint) -> Result<()> {
    folder(path).and_then(|path| at(index, true, |folders, index| folders.insert(index, path)))
}

/// Replaces a folder in the list.
#[api]
pub fn H5PLreplace(path: Text, index: c_uint) -> Result<()> {
    folder(path).and_then(|path| at(index, false, |folders, index| folders[index] = path))
}

/// Removes a folder from the list.
#[api]
pub fn H5PLremove(index: c_uint) -> Result<()> {
    at(index, false, Vec::remove).map(drop)
}

/// Gives a folder in the list, and returns the length of its path.
#[api]
pub fn H5PLget(index: c_uint, path: Out<c_char>, size: usize) -> Result<isize> {
    at(index, false, |folders, index| path.text(size, folders[index].as_os_str().as_bytes()))
}

/// Counts the folders in the list.
#[api]
pub fn H5PLsize(count: Out<c_uint>) -> Result<()> {
    count.put(PLUGINS.lock().folders.len() as c_uint)
}
