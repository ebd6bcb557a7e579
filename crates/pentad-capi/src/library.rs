//! Starting and ending the library, its version, and its allocator (H5, H5TS).

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::ffi::{Context, Site, callback};
use crate::prelude::*;

/// The headers call `H5open` before reading a predefined id while both of these are false.
#[unsafe(export_name = "H5_libinit_g")]
static STARTED: AtomicBool = AtomicBool::new(false);
#[unsafe(export_name = "H5_libterm_g")]
static ENDING: AtomicBool = AtomicBool::new(false);

static CLOSES_AT_EXIT: AtomicBool = AtomicBool::new(true);
static AT_CLOSE: Mutex<Vec<(extern "C" fn(*mut c_void), Context)>> = Mutex::new(Vec::new());

/// Defines the predefined ids, once.
#[inline]
pub fn start() {
    static START: Once = Once::new();
    START.call_once(|| {
        crate::ffi::allocator::start();
        id::start();
        crate::error::start();
        crate::datatype::start();
        crate::filter::start();
        crate::plist::start();
        crate::driver::start();
        crate::connector::start();
        // SAFETY: the library is never unloaded, so the handler stays valid.
        unsafe { libc::atexit(at_exit) };
        STARTED.store(true, Ordering::Release);
    });
}

/// Undoes what others have written to our exported variables.
///
/// Just before it is registered, a plugin of hdf5plugin's copies its own `H5E_ARGS_g` and the like from the libhdf5
/// that h5py names. When we are preloaded those variables are ours, and the libhdf5 in h5py's wheel has never started.
pub fn restore_variables() {
    id::Predefined::restore_all();
    STARTED.store(true, Ordering::Release);
}

extern "C" fn at_exit() {
    close_all();
}

/// Closes what the program has left open, unless it has asked us not to.
pub fn close_all() {
    static SITE: Site = Site::named("exit");
    if CLOSES_AT_EXIT.load(Ordering::Relaxed) {
        SITE.run(&mut H5close);
    }
}

/// Starts the library. Every function does that by itself.
#[api(keeps_errors)]
pub fn H5open() -> Result<()> {
    Ok(())
}

/// Closes every id. The library stays usable.
#[api]
pub fn H5close() -> Result<()> {
    ENDING.store(true, Ordering::Relaxed);
    let callbacks = std::mem::take(&mut *AT_CLOSE.lock());
    callbacks.into_iter().rev().for_each(|(callback, context)| callback(context.get()));
    // Objects go before their files, and files before their drivers.
    let kinds = [H5I_EVENTSET, H5I_TR, H5I_RC, H5I_ATTR, H5I_DATASET, H5I_GROUP, H5I_DATATYPE, H5I_FILE].into_iter();
    let kinds = kinds.chain([H5I_SPACE_SEL_ITER, H5I_DATASPACE, H5I_GENPROP_LST, H5I_GENPROP_CLS, H5I_VFL]);
    let kinds = kinds.chain([H5I_ERROR_STACK, H5I_ERROR_MSG, H5I_ERROR_CLASS]);
    let results: Vec<_> = kinds.flat_map(id::all).map(id::release_all).collect();
    ENDING.store(false, Ordering::Relaxed);
    results.into_iter().collect()
}

/// Registers a function to be called when the library closes.
#[api]
pub fn H5atclose(callback: H5_atclose_func_t, context: *mut c_void) -> Result<()> {
    let callback = callback::required(callback)?;
    AT_CLOSE.lock().push((callback, Context::new(context)));
    Ok(())
}

/// Leaves it to the program to call `H5close` before it exits.
#[api]
pub fn H5dont_atexit() -> Result<()> {
    CLOSES_AT_EXIT.store(false, Ordering::Relaxed);
    Ok(())
}

/// Tells whether `H5close` is running.
#[api(keeps_errors)]
pub fn H5is_library_terminating(is_terminating: Out<bool>) -> Result<()> {
    is_terminating.put(ENDING.load(Ordering::Relaxed))
}

/// Tells that the library may be called from many threads at once.
#[api]
pub fn H5is_library_threadsafe(is_thread_safe: Out<bool>) -> Result<()> {
    is_thread_safe.put(true)
}

/// Gives the version of libhdf5 whose interface this is.
#[api]
pub fn H5get_libversion(major: Out<c_uint>, minor: Out<c_uint>, release: Out<c_uint>) -> Result<()> {
    major.set(H5_VERS_MAJOR);
    minor.set(H5_VERS_MINOR);
    release.set(H5_VERS_RELEASE);
    Ok(())
}

/// Fails unless a program built for this version of libhdf5 can use the library.
#[api]
pub fn H5check_version(major: c_uint, minor: c_uint, release: c_uint) -> Result<()> {
    ensure!(major == H5_VERS_MAJOR, "the program was built for HDF5 {major}.{minor}.{release}, not for HDF5 2");
    Ok(())
}

/// Does nothing, since the library keeps no free lists.
#[api(hint)]
pub fn H5garbage_collect() -> Result<()> {
    Ok(())
}

/// Does nothing, since the library keeps no free lists.
#[api(hint)]
pub fn H5set_free_list_limits(
    _regular_total: c_int,
    _regular_each: c_int,
    _array_total: c_int,
    _array_each: c_int,
    _block_total: c_int,
    _block_each: c_int,
) -> Result<()> {
    Ok(())
}

/// Gives zeros, since the library keeps no free lists.
#[api(hint)]
pub fn H5get_free_list_sizes(
    regular: Out<usize>,
    array: Out<usize>,
    block: Out<usize>,
    factory: Out<usize>,
) -> Result<()> {
    [regular, array, block, factory].into_iter().for_each(|size| size.set(0));
    Ok(())
}

/// Allocates memory that the library may free.
#[api(keeps_errors)]
pub fn H5allocate_memory(size: usize, clear: bool) -> Result<*mut c_void> {
    // SAFETY: any size may be asked for.
    Ok(unsafe {
        match (size, clear) {
            (0, _) => std::ptr::null_mut(),
            (_, true) => libc::calloc(1, size),
            (_, false) => libc::malloc(size),
        }
    })
}

/// Resizes memory that the library allocated.
#[api(keeps_errors)]
pub fn H5resize_memory(memory: *mut c_void, size: usize) -> Result<*mut c_void> {
    if size == 0 {
        return H5free_memory(memory).map(|()| std::ptr::null_mut());
    }
    // SAFETY: the caller passed null or a block of libc's.
    Ok(unsafe { libc::realloc(memory, size) })
}

/// Frees memory that the library allocated.
#[api(keeps_errors)]
pub fn H5free_memory(memory: *mut c_void) -> Result<()> {
    // SAFETY: the caller passed null or a block of libc's.
    unsafe { libc::free(memory) };
    Ok(())
}

/// Fails, since the library has no global lock.
#[api(unsupported)]
pub fn H5TSmutex_acquire(_count: c_uint, _acquired: Out<bool>) -> Result<()> {
    Err(Error::unsupported("the global lock, having none"))
}

/// Fails, since the library has no global lock.
#[api(unsupported)]
pub fn H5TSmutex_release(_count: Out<c_uint>) -> Result<()> {
    Err(Error::unsupported("the global lock, having none"))
}

/// Gives zero, since the library has no global lock.
#[api(hint)]
pub fn H5TSmutex_get_attempt_count(count: Out<c_uint>) -> Result<()> {
    count.put(0)
}
