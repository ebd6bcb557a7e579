//! Files (H5F): opening, flushing and closing them.

mod buffers;
mod hints;
mod info;
mod opening;
#[cfg(test)]
pub mod testing;
mod versions;

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
pub use buffers::BufferChoice;
pub use opening::Opening;
use pentad_engine::{Access, ErrorKind, File, IfExists};
pub use versions::version_name;

use crate::location::{self, Location};
use crate::plist;
use crate::plist::file_access::settings;
use crate::prelude::*;

/// What a file's id holds: its root group.
pub struct OpenFile(pub Location);

id::handle!(OpenFile, H5I_FILE, "a file", OpenFile::release);

impl OpenFile {
    fn release(self) -> Result<()> {
        let opening = self.0.opening();
        if opening.close_degree() == H5F_CLOSE_STRONG {
            objects_of(opening).into_iter().try_for_each(id::release_all)?;
        }
        drop(opening.transaction.lock().take());
        opening.container.get().map_or(Ok(()), |container| container.close())?;
        // Open objects keep the file open, but the program counts on it from now on.
        let lingers = Arc::strong_count(opening) > 1 && !opening.file.is_inherited();
        let flushed = if lingers { opening.file.clone().close() } else { Ok(()) };
        self.0.close().and(flushed.map_err(Error::from))
    }
}

/// The opening behind a file's id.
#[track_caller]
pub fn get(file: hid_t) -> Result<Arc<Opening>> {
    Ok(id::get::<OpenFile>(file)?.0.opening().clone())
}

/// The engine's file behind an id. For a container that is its newest version.
#[track_caller]
fn current(file: hid_t) -> Result<File> {
    let Opening { file, container, .. } = &*get(file)?;
    container.get().map_or_else(|| Ok(file.clone()), |container| Ok(container.newest()?.1))
}

/// The ids of the `kinds` (`H5F_OBJ_*`) that pass `test`. Only transient datatypes have no location.
fn ids(kinds: c_uint, test: impl Fn(Option<&Location>) -> bool) -> Vec<hid_t> {
    let flags = [H5F_OBJ_FILE, H5F_OBJ_DATASET, H5F_OBJ_GROUP, H5F_OBJ_DATATYPE, H5F_OBJ_ATTR];
    let all = flags.into_iter().zip([H5I_FILE, H5I_DATASET, H5I_GROUP, H5I_DATATYPE, H5I_ATTR]);
    let wanted = all.filter(|(flag, _)| kinds & flag != 0).flat_map(|(_, kind)| id::all(kind));
    wanted.filter(|&id| location::view(id, |location| test(Some(location))).unwrap_or_else(|| test(None))).collect()
}

fn objects_of(opening: &Arc<Opening>) -> Vec<hid_t> {
    ids(!H5F_OBJ_FILE, |location| location.is_some_and(|location| Arc::ptr_eq(location.opening(), opening)))
}

fn open_ids(file: hid_t, kinds: c_uint) -> Result<Vec<hid_t>> {
    ensure!(kinds & H5F_OBJ_ALL != 0, "not an object type");
    if file == hid_t::from(H5F_OBJ_ALL) {
        return Ok(ids(kinds, |_| true));
    }
    let opening = get(file)?;
    let is_wanted = |location: &Location| match kinds & H5F_OBJ_LOCAL {
        0 if opening.container.get().is_none() => *location.file() == opening.file,
        _ => Arc::ptr_eq(location.opening(), &opening),
    };
    Ok(ids(kinds, |location| location.is_some_and(is_wanted)))
}

/// The flags that open a file so.
pub fn intent(is_writable: bool, is_swmr: bool) -> c_uint {
    match (is_writable, is_swmr) {
        (false, false) => H5F_ACC_RDONLY,
        (false, true) => H5F_ACC_SWMR_READ,
        (true, false) => H5F_ACC_RDWR,
        (true, true) => H5F_ACC_RDWR | H5F_ACC_SWMR_WRITE,
    }
}

/// What the flags of a call that creates a file say about one that is there.
pub fn if_exists(flags: c_uint) -> Result<IfExists> {
    ensure!(flags & !(H5F_ACC_EXCL | H5F_ACC_TRUNC | H5F_ACC_SWMR_WRITE) == 0, "invalid flags");
    ensure!(flags & H5F_ACC_EXCL == 0 || flags & H5F_ACC_TRUNC == 0, "mutually exclusive flags for file creation");
    Ok(if flags & H5F_ACC_TRUNC == 0 { IfExists::Fail } else { IfExists::Truncate })
}

/// Opens a file. As in libhdf5, an empty one that is opened for writing becomes a new file.
fn open(path: &Path, access: &Access) -> pentad_engine::Result<File> {
    match File::open(path, access) {
        Err(error) if access.store.writable && matches!(error.kind(), ErrorKind::Empty) => {
            File::create(path, IfExists::Truncate, &Default::default(), access)
        }
        outcome => outcome,
    }
}

/// Creates a file.
#[api(H5E_FILE, H5E_CANTCREATE, "unable to create file", always, async = H5Fcreate_async)]
pub fn H5Fcreate(name: Text, flags: c_uint, creation: hid_t, access: hid_t) -> Result<hid_t> {
    let (path, settings, if_exists) = (name.name()?.to_path_lossy(), settings(access)?, if_exists(flags)?);
    let (creation, access) = (plist::file_create::creation(creation)?, settings.access(flags | H5F_ACC_RDWR)?);
    Opening::new(File::create(&path, if_exists, &creation, &access)?, path.into(), settings).id()
}

/// Opens a file.
#[api(H5E_FILE, H5E_CANTOPENFILE, "unable to open file", always, async = H5Fopen_async)]
pub fn H5Fopen(name: Text, flags: c_uint, access: hid_t) -> Result<hid_t> {
    let (path, settings) = (name.name()?.to_path_lossy(), settings(access)?);
    let swmr = if flags & H5F_ACC_RDWR == 0 { H5F_ACC_SWMR_READ } else { H5F_ACC_SWMR_WRITE };
    ensure!(flags & !(H5F_ACC_RDWR | H5F_ACC_CREAT | swmr) == 0, "invalid file open flags");
    let access = settings.access(flags)?;
    let file = open(&path, &access)?;
    ensure!(file.access().store.locking == access.store.locking, "the file is open already, with other locking");
    Opening::new(file, path.into(), settings).id()
}

/// Gives another id for an open file.
#[api(H5E_FILE, H5E_CANTOPENFILE, "unable to reopen file", async = H5Freopen_async)]
pub fn H5Freopen(file: hid_t) -> Result<hid_t> {
    let opening = get(file)?;
    Opening::new(opening.file.clone(), opening.name.clone(), opening.settings.clone()).id()
}

/// Commits a file and lets go of it.
#[api(H5E_FILE, H5E_CANTCLOSEFILE, "unable to close file", async = H5Fclose_async)]
pub fn H5Fclose(file: hid_t) -> Result<()> {
    let opening = get(file)?;
    if opening.close_degree() == H5F_CLOSE_SEMI && id::references(file) == Some(1) && !objects_of(&opening).is_empty() {
        return Err(Error::new(&H5E_FILE, &H5E_OBJOPEN, "can't close file, there are objects still open"));
    }
    drop(opening);
    id::close::<OpenFile>(file)
}

fn flush_with_mounts(file: &File) -> Result<()> {
    file.mounted()?.iter().try_for_each(flush_with_mounts).and(Ok(file.flush()?))
}

/// Commits the file that holds an object: all of its changes, or none.
#[api(H5E_FILE, H5E_CANTFLUSH, "unable to flush file", async = H5Fflush_async)]
pub fn H5Fflush(object: hid_t, scope: H5F_scope_t) -> Result<()> {
    if scope != H5F_SCOPE_GLOBAL {
        return location::with(object, |location| Ok(location.file().flush()?));
    }
    let mut file = location::get(object)?.file().clone();
    while let Some(mount_point) = file.mount_point()? {
        file = mount_point.file().clone();
    }
    flush_with_mounts(&file)
}

/// Tells whether a file is an HDF5 file.
#[api(H5E_FILE, H5E_NOTHDF5, "unable to determine if file is accessible as HDF5")]
pub fn H5Fis_accessible(name: Text, access: hid_t) -> Result<bool> {
    Ok(File::has_signature(&name.name()?.to_path_lossy(), &settings(access)?.access(H5F_ACC_RDONLY)?)?)
}

/// Tells whether an ordinary file is an HDF5 file.
#[api(H5E_FILE, H5E_NOTHDF5, "unable to determine if file is accessible as HDF5")]
pub fn H5Fis_hdf5(name: Text) -> Result<bool> {
    H5Fis_accessible(name, H5P_DEFAULT)
}

/// Deletes an HDF5 file.
#[api(H5E_FILE, H5E_CANTDELETEFILE, "unable to delete the file")]
pub fn H5Fdelete(name: Text, access: hid_t) -> Result<()> {
    #[cfg(feature = "mpi")]
    if let Some(ranks) = settings(access)?.get::<plist::file_access::FileAccess>().ranks()? {
        return crate::mpi::on_first_rank(&ranks, || H5Fdelete(name, H5P_DEFAULT));
    }
    if !H5Fis_accessible(name, access)? {
        return Err(Error::new(&H5E_FILE, &H5E_NOTHDF5, "not an HDF5 file"));
    }
    crate::driver::H5FDdelete(name, access)
}

/// Makes a group show the root of another file.
#[api(H5E_FILE, H5E_MOUNT, "unable to mount file")]
pub fn H5Fmount(location: hid_t, name: Text, child: hid_t, _list: hid_t) -> Result<()> {
    Ok(location::get(location)?.group().mount(name.name()?, &get(child)?.file)?)
}

/// Ends a mount.
#[api(H5E_FILE, H5E_MOUNT, "unable to unmount file")]
pub fn H5Funmount(location: hid_t, name: Text) -> Result<()> {
    Ok(location::get(location)?.group().unmount(name.name()?)?.close()?)
}

/// Counts the open ids in a file, or in all files.
#[api]
pub fn H5Fget_obj_count(file: hid_t, kinds: c_uint) -> Result<isize> {
    Ok(open_ids(file, kinds)?.len() as isize)
}

/// Lists the open ids in a file, or in all files.
#[api]
pub fn H5Fget_obj_ids(file: hid_t, kinds: c_uint, room: usize, ids: Out<hid_t>) -> Result<isize> {
    let mut found = open_ids(file, kinds)?;
    found.truncate(room);
    ids.slice(found.len())?.copy_from_slice(&found);
    Ok(found.len() as isize)
}

/// Lets SWMR readers into a file that is open for writing.
#[api(H5E_FILE, H5E_SYSTEM, "unable to start SWMR writing")]
pub fn H5Fstart_swmr_write(file: hid_t) -> Result<()> {
    Ok(get(file)?.file.start_swmr()?)
}

/// Changes which versions of the format's structures are written from here on.
#[api(H5E_FILE, H5E_CANTSET, "can't set library version bounds")]
pub fn H5Fset_libver_bounds(file: hid_t, low: H5F_libver_t, high: H5F_libver_t) -> Result<()> {
    Ok(get(file)?.file.set_bounds(plist::file_access::bounds(low, high)?)?)
}

/// Chooses between the earliest and the latest versions of the format's structures.
#[api(H5E_FILE, H5E_CANTSET, "can't set library version bounds")]
pub fn H5Fset_latest_format(file: hid_t, latest: bool) -> Result<()> {
    H5Fset_libver_bounds(file, if latest { H5F_LIBVER_LATEST } else { H5F_LIBVER_EARLIEST }, H5F_LIBVER_LATEST)
}

/// Fails: `pentad repack` makes a copy for older readers.
#[api(unsupported)]
pub fn H5Fformat_convert(_file: hid_t) -> Result<()> {
    Err(Error::unsupported("converting a file in place; `pentad repack` makes a copy in an older format"))
}

/// Fails: `pentad recover` mends a file whose size is wrong.
#[api(unsupported)]
pub fn H5Fincrement_filesize(_file: hid_t, _increment: hsize_t) -> Result<()> {
    Err(Error::unsupported("moving the end of a file by hand; `pentad recover` mends it"))
}
