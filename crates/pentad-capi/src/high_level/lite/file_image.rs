//! Opening a file that is in the program's memory.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::driver::image::{H5Pset_file_image, H5Pset_file_image_callbacks};
use crate::driver::settings::H5Pset_fapl_core;
use crate::ffi::heap::c_string;
use crate::plist::{self, Kind, Parts};
use crate::prelude::*;

const INCREMENT: usize = 64 << 10;

/// Callbacks under which every copy of the image is `buffer` itself. If that is ours, it can grow and is freed.
fn in_place(buffer: *mut c_void, is_ours: bool) -> H5FD_file_image_callbacks_t {
    extern "C" fn allocate(_: usize, _: H5FD_file_image_op_t, buffer: *mut c_void) -> *mut c_void {
        buffer
    }
    extern "C" fn copy(
        to: *mut c_void,
        _: *const c_void,
        _: usize,
        _: H5FD_file_image_op_t,
        _: *mut c_void,
    ) -> *mut c_void {
        to
    }
    extern "C" fn refuse(_: *mut c_void, _: usize, _: H5FD_file_image_op_t, _: *mut c_void) -> *mut c_void {
        std::ptr::null_mut()
    }
    extern "C" fn keep(_: *mut c_void, _: H5FD_file_image_op_t, _: *mut c_void) -> herr_t {
        0
    }
    extern "C" fn free(block: *mut c_void, occasion: H5FD_file_image_op_t, _: *mut c_void) -> herr_t {
        if occasion == H5FD_FILE_IMAGE_OP_FILE_CLOSE {
            // SAFETY: the program handed over a block of libc's, and the file closes once.
            unsafe { libc::free(block) };
        }
        0
    }
    extern "C" fn share(buffer: *mut c_void) -> *mut c_void {
        buffer
    }
    extern "C" fn forget(_: *mut c_void) -> herr_t {
        0
    }
    H5FD_file_image_callbacks_t {
        image_malloc: Some(allocate),
        image_memcpy: Some(copy),
        image_realloc: if is_ours { None } else { Some(refuse) },
        image_free: Some(if is_ours { free } else { keep }),
        udata_copy: Some(share),
        udata_free: Some(forget),
        udata: buffer,
    }
}

/// Opens the file that a buffer holds. The flags say whether it may change, is copied, and is freed.
#[api]
pub fn H5LTopen_file_image(buffer: Out<c_void>, size: usize, flags: c_uint) -> Result<hid_t> {
    static OPENED: AtomicU64 = AtomicU64::new(0);
    ensure!(!buffer.is_null() && flags & !H5LT_FILE_IMAGE_ALL == 0, "there is no image, or the flags are unknown");
    let access = id::Owned::new(plist::create(Kind::FileAccess, Parts::default())?);
    H5Pset_fapl_core(access.get(), INCREMENT.max(size / 10), false)?;
    if flags & H5LT_FILE_IMAGE_DONT_COPY != 0 {
        let callbacks = [in_place(buffer.as_ptr(), flags & H5LT_FILE_IMAGE_DONT_RELEASE == 0)];
        H5Pset_file_image_callbacks(access.get(), callbacks[..].into())?;
    }
    H5Pset_file_image(access.get(), buffer.into(), size)?;
    let name = c_string(format!("file_image_{}", OPENED.fetch_add(1, Relaxed)));
    let intent = if flags & H5LT_FILE_IMAGE_OPEN_RW == 0 { H5F_ACC_RDONLY } else { H5F_ACC_RDWR };
    crate::file::H5Fopen(name.as_c_str().into(), intent, access.get())
}
