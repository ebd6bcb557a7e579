//! Error stacks.

use super::*;

pub const H5E_DEFAULT: hid_t = 0;

c_enum!(H5E_type_t {
    H5E_MAJOR = 0,
    H5E_MINOR = 1,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5E_error2_t {
    pub cls_id: hid_t,
    pub maj_num: hid_t,
    pub min_num: hid_t,
    pub line: c_uint,
    pub func_name: *const c_char,
    pub file_name: *const c_char,
    pub desc: *const c_char,
}

c_enum!(H5E_direction_t {
    H5E_WALK_UPWARD = 0,
    H5E_WALK_DOWNWARD = 1,
});

pub type H5E_walk2_t = Option<extern "C" fn(c_uint, *const H5E_error2_t, *mut c_void) -> herr_t>;
pub type H5E_auto2_t = Option<extern "C" fn(hid_t, *mut c_void) -> herr_t>;
pub type H5E_major_t = hid_t;
pub type H5E_minor_t = hid_t;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5E_error1_t {
    pub maj_num: H5E_major_t,
    pub min_num: H5E_minor_t,
    pub func_name: *const c_char,
    pub file_name: *const c_char,
    pub line: c_uint,
    pub desc: *const c_char,
}

pub type H5E_walk1_t = Option<extern "C" fn(c_int, *mut H5E_error1_t, *mut c_void) -> herr_t>;
pub type H5E_auto1_t = Option<extern "C" fn(*mut c_void) -> herr_t>;
