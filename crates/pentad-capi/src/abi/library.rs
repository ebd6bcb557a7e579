//! Basic types, the version, and how to iterate.

use super::*;

pub const H5_VERS_MAJOR: c_uint = 2;
pub const H5_VERS_MINOR: c_uint = 2;
pub const H5_VERS_RELEASE: c_uint = 0;
pub const H5_VERS_SUBRELEASE: &CStr = c"";
pub const HDF5_DRIVER: &CStr = c"HDF5_DRIVER";
pub const HDF5_DRIVER_CONFIG: &CStr = c"HDF5_DRIVER_CONFIG";
pub const HDF5_VOL_CONNECTOR: &CStr = c"HDF5_VOL_CONNECTOR";
pub const HDF5_PLUGIN_PATH: &CStr = c"HDF5_PLUGIN_PATH";
pub const HDF5_PLUGIN_PRELOAD: &CStr = c"HDF5_PLUGIN_PRELOAD";
pub const HDF5_USE_FILE_LOCKING: &CStr = c"HDF5_USE_FILE_LOCKING";
pub const HDF5_NOCLEANUP: &CStr = c"HDF5_NOCLEANUP";
pub const HDF5_PREFER_WINDOWS_CODE_PAGE: &CStr = c"HDF5_PREFER_WINDOWS_CODE_PAGE";
pub const HSIZE_UNDEF: hsize_t = u64::MAX;
pub const HADDR_UNDEF: haddr_t = u64::MAX;
pub const HADDR_MAX: haddr_t = HADDR_UNDEF - 1;
pub const H5_ITER_ERROR: c_int = -1;
pub const H5_ITER_CONT: c_int = 0;
pub const H5_ITER_STOP: c_int = 1;
pub const H5O_MAX_TOKEN_SIZE: c_int = 16;

pub type herr_t = c_int;
pub type hbool_t = bool;
pub type htri_t = c_int;
pub type hsize_t = u64;
pub type HDoff_t = off_t;
pub type hssize_t = i64;
pub type haddr_t = u64;

c_enum!(H5_iter_order_t {
    H5_ITER_UNKNOWN = -1,
    H5_ITER_INC = 0,
    H5_ITER_DEC = 1,
    H5_ITER_NATIVE = 2,
    H5_ITER_N = 3,
});

c_enum!(H5_index_t {
    H5_INDEX_UNKNOWN = -1,
    H5_INDEX_NAME = 0,
    H5_INDEX_CRT_ORDER = 1,
    H5_INDEX_N = 2,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5_ih_info_t {
    pub index_size: hsize_t,
    pub heap_size: hsize_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5O_token_t {
    pub __data: [u8; 16],
}

pub type H5_atclose_func_t = Option<extern "C" fn(*mut c_void)>;
pub type H5MM_allocate_t = Option<extern "C" fn(usize, *mut c_void) -> *mut c_void>;
pub type H5MM_free_t = Option<extern "C" fn(*mut c_void, *mut c_void)>;
