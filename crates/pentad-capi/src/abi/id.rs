//! Ids.

use super::*;

pub const H5I_INVALID_HID: hid_t = -1;

c_enum!(H5I_type_t {
    H5I_UNINIT = -2,
    H5I_BADID = -1,
    H5I_FILE = 1,
    H5I_GROUP = 2,
    H5I_DATATYPE = 3,
    H5I_DATASPACE = 4,
    H5I_DATASET = 5,
    H5I_MAP = 6,
    H5I_ATTR = 7,
    H5I_VFL = 8,
    H5I_VOL = 9,
    H5I_GENPROP_CLS = 10,
    H5I_GENPROP_LST = 11,
    H5I_ERROR_CLASS = 12,
    H5I_ERROR_MSG = 13,
    H5I_ERROR_STACK = 14,
    H5I_SPACE_SEL_ITER = 15,
    H5I_EVENTSET = 16,
    H5I_NTYPES = 17,
});

pub type hid_t = i64;
pub type H5I_free_t = Option<extern "C" fn(*mut c_void, *mut *mut c_void) -> herr_t>;
pub type H5I_search_func_t = Option<extern "C" fn(*mut c_void, hid_t, *mut c_void) -> c_int>;
pub type H5I_iterate_func_t = Option<extern "C" fn(hid_t, *mut c_void) -> herr_t>;
pub type H5I_future_realize_func_t = Option<extern "C" fn(*mut c_void, *mut hid_t) -> herr_t>;
pub type H5I_future_discard_func_t = Option<extern "C" fn(*mut c_void) -> herr_t>;
