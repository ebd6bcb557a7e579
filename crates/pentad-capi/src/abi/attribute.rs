//! Attributes.

use super::*;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5A_info_t {
    pub corder_valid: bool,
    pub corder: H5O_msg_crt_idx_t,
    pub cset: H5T_cset_t,
    pub data_size: hsize_t,
}

pub type H5A_operator2_t = Option<extern "C" fn(hid_t, *const c_char, *const H5A_info_t, *mut c_void) -> herr_t>;
pub type H5A_operator1_t = Option<extern "C" fn(hid_t, *const c_char, *mut c_void) -> herr_t>;
