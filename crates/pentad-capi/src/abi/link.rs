//! Links.

use super::*;

pub const H5L_MAX_LINK_NAME_LEN: u32 = u32::MAX;
pub const H5L_SAME_LOC: hid_t = 0;
pub const H5L_TYPE_BUILTIN_MAX: H5L_type_t = H5L_TYPE_SOFT;
pub const H5L_TYPE_UD_MIN: H5L_type_t = H5L_TYPE_EXTERNAL;
pub const H5L_TYPE_UD_MAX: H5L_type_t = H5L_TYPE_MAX;
pub const H5L_LINK_CLASS_T_VERS: c_int = 1;
pub const H5L_EXT_VERSION: c_int = 0;
pub const H5L_EXT_FLAGS_ALL: c_int = 0;
pub const H5L_LINK_CLASS_T_VERS_0: c_int = 0;

c_enum!(H5L_type_t {
    H5L_TYPE_ERROR = -1,
    H5L_TYPE_HARD = 0,
    H5L_TYPE_SOFT = 1,
    H5L_TYPE_EXTERNAL = 64,
    H5L_TYPE_MAX = 255,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub union H5L_info2_u_t {
    pub token: H5O_token_t,
    pub val_size: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5L_info2_t {
    pub type_: H5L_type_t,
    pub corder_valid: bool,
    pub corder: i64,
    pub cset: H5T_cset_t,
    pub u: H5L_info2_u_t,
}

pub type H5L_iterate2_t = Option<extern "C" fn(hid_t, *const c_char, *const H5L_info2_t, *mut c_void) -> herr_t>;
pub type H5L_elink_traverse_t = Option<
    extern "C" fn(
        *const c_char,
        *const c_char,
        *const c_char,
        *const c_char,
        *mut c_uint,
        hid_t,
        *mut c_void,
    ) -> herr_t,
>;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub union H5L_info1_u_t {
    pub address: haddr_t,
    pub val_size: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5L_info1_t {
    pub type_: H5L_type_t,
    pub corder_valid: bool,
    pub corder: i64,
    pub cset: H5T_cset_t,
    pub u: H5L_info1_u_t,
}

pub type H5L_iterate1_t = Option<extern "C" fn(hid_t, *const c_char, *const H5L_info1_t, *mut c_void) -> herr_t>;
pub type H5L_create_func_t = Option<extern "C" fn(*const c_char, hid_t, *const c_void, usize, hid_t) -> herr_t>;
pub type H5L_move_func_t = Option<extern "C" fn(*const c_char, hid_t, *const c_void, usize) -> herr_t>;
pub type H5L_copy_func_t = Option<extern "C" fn(*const c_char, hid_t, *const c_void, usize) -> herr_t>;
pub type H5L_traverse_func_t = Option<extern "C" fn(*const c_char, hid_t, *const c_void, usize, hid_t, hid_t) -> hid_t>;
pub type H5L_delete_func_t = Option<extern "C" fn(*const c_char, hid_t, *const c_void, usize) -> herr_t>;
pub type H5L_query_func_t = Option<extern "C" fn(*const c_char, *const c_void, usize, *mut c_void, usize) -> isize>;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5L_class_t {
    pub version: c_int,
    pub id: H5L_type_t,
    pub comment: *const c_char,
    pub create_func: H5L_create_func_t,
    pub move_func: H5L_move_func_t,
    pub copy_func: H5L_copy_func_t,
    pub trav_func: H5L_traverse_func_t,
    pub del_func: H5L_delete_func_t,
    pub query_func: H5L_query_func_t,
}

pub type H5L_traverse_0_func_t = Option<extern "C" fn(*const c_char, hid_t, *const c_void, usize, hid_t) -> hid_t>;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5L_class_0_t {
    pub version: c_int,
    pub id: H5L_type_t,
    pub comment: *const c_char,
    pub create_func: H5L_create_func_t,
    pub move_func: H5L_move_func_t,
    pub copy_func: H5L_copy_func_t,
    pub trav_func: H5L_traverse_0_func_t,
    pub del_func: H5L_delete_func_t,
    pub query_func: H5L_query_func_t,
}
