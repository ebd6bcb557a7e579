//! Groups.

use super::*;

pub const H5G_SAME_LOC: hid_t = H5L_SAME_LOC;
pub const H5G_LINK_ERROR: H5L_type_t = H5L_TYPE_ERROR;
pub const H5G_LINK_HARD: H5L_type_t = H5L_TYPE_HARD;
pub const H5G_LINK_SOFT: H5L_type_t = H5L_TYPE_SOFT;
pub const H5G_NTYPES: c_int = 256;
pub const H5G_NLIBTYPES: c_int = 8;
pub const H5G_NUSERTYPES: c_int = H5G_NTYPES - H5G_NLIBTYPES;

c_enum!(H5G_storage_type_t {
    H5G_STORAGE_TYPE_UNKNOWN = -1,
    H5G_STORAGE_TYPE_SYMBOL_TABLE = 0,
    H5G_STORAGE_TYPE_COMPACT = 1,
    H5G_STORAGE_TYPE_DENSE = 2,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5G_info_t {
    pub storage_type: H5G_storage_type_t,
    pub nlinks: hsize_t,
    pub max_corder: i64,
    pub mounted: bool,
}

c_enum!(H5G_obj_t {
    H5G_UNKNOWN = -1,
    H5G_GROUP = 0,
    H5G_DATASET = 1,
    H5G_TYPE = 2,
    H5G_LINK = 3,
    H5G_UDLINK = 4,
    H5G_RESERVED_5 = 5,
    H5G_RESERVED_6 = 6,
    H5G_RESERVED_7 = 7,
});

pub type H5G_iterate_t = Option<extern "C" fn(hid_t, *const c_char, *mut c_void) -> herr_t>;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5G_stat_t {
    pub fileno: [c_ulong; 2],
    pub objno: [c_ulong; 2],
    pub nlink: c_uint,
    pub type_: H5G_obj_t,
    pub mtime: time_t,
    pub linklen: usize,
    pub ohdr: H5O_stat_t,
}
