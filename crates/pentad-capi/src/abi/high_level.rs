//! The high-level library.

use super::*;

pub const DIMENSION_SCALE_CLASS: &CStr = c"DIMENSION_SCALE";
pub const DIMENSION_LIST: &CStr = c"DIMENSION_LIST";
pub const REFERENCE_LIST: &CStr = c"REFERENCE_LIST";
pub const DIMENSION_LABELS: &CStr = c"DIMENSION_LABELS";
pub const H5LT_FILE_IMAGE_OPEN_RW: c_uint = 0x1;
pub const H5LT_FILE_IMAGE_DONT_COPY: c_uint = 0x2;
pub const H5LT_FILE_IMAGE_DONT_RELEASE: c_uint = 0x4;
pub const H5LT_FILE_IMAGE_ALL: c_uint = 0x7;
pub const HLTB_MAX_FIELD_LEN: c_int = 255;

c_enum!(H5LT_lang_t {
    H5LT_LANG_ERR = -1,
    H5LT_DDL = 0,
    H5LT_C = 1,
    H5LT_FORTRAN = 2,
    H5LT_NO_LANG = 3,
});

pub type H5DS_iterate_t = Option<extern "C" fn(hid_t, c_uint, hid_t, *mut c_void) -> herr_t>;
