//! Objects of any kind.

use super::*;

pub const H5O_COPY_SHALLOW_HIERARCHY_FLAG: c_uint = 0x1;
pub const H5O_COPY_EXPAND_SOFT_LINK_FLAG: c_uint = 0x2;
pub const H5O_COPY_EXPAND_EXT_LINK_FLAG: c_uint = 0x4;
pub const H5O_COPY_EXPAND_REFERENCE_FLAG: c_uint = 0x8;
pub const H5O_COPY_WITHOUT_ATTR_FLAG: c_uint = 0x10;
pub const H5O_COPY_PRESERVE_NULL_FLAG: c_uint = 0x20;
pub const H5O_COPY_MERGE_COMMITTED_DTYPE_FLAG: c_uint = 0x40;
pub const H5O_COPY_ALL: c_uint = 0x7f;
pub const H5O_SHMESG_NONE_FLAG: c_uint = 0x0;
pub const H5O_SHMESG_SDSPACE_FLAG: c_uint = 1 << 0x1;
pub const H5O_SHMESG_DTYPE_FLAG: c_uint = 1 << 0x3;
pub const H5O_SHMESG_FILL_FLAG: c_uint = 1 << 0x5;
pub const H5O_SHMESG_PLINE_FLAG: c_uint = 1 << 0xb;
pub const H5O_SHMESG_ATTR_FLAG: c_uint = 1 << 0xc;
pub const H5O_SHMESG_ALL_FLAG: c_uint = H5O_SHMESG_SDSPACE_FLAG
    | H5O_SHMESG_DTYPE_FLAG
    | H5O_SHMESG_FILL_FLAG
    | H5O_SHMESG_PLINE_FLAG
    | H5O_SHMESG_ATTR_FLAG;
pub const H5O_HDR_CHUNK0_SIZE: c_uint = 0x3;
pub const H5O_HDR_ATTR_CRT_ORDER_TRACKED: c_uint = 0x4;
pub const H5O_HDR_ATTR_CRT_ORDER_INDEXED: c_uint = 0x8;
pub const H5O_HDR_ATTR_STORE_PHASE_CHANGE: c_uint = 0x10;
pub const H5O_HDR_STORE_TIMES: c_uint = 0x20;
pub const H5O_HDR_ALL_FLAGS: c_uint = H5O_HDR_CHUNK0_SIZE
    | H5O_HDR_ATTR_CRT_ORDER_TRACKED
    | H5O_HDR_ATTR_CRT_ORDER_INDEXED
    | H5O_HDR_ATTR_STORE_PHASE_CHANGE
    | H5O_HDR_STORE_TIMES;
pub const H5O_SHMESG_MAX_NINDEXES: c_uint = 8;
pub const H5O_SHMESG_MAX_LIST_SIZE: c_uint = 5000;
pub const H5O_INFO_BASIC: c_uint = 0x1;
pub const H5O_INFO_TIME: c_uint = 0x2;
pub const H5O_INFO_NUM_ATTRS: c_uint = 0x4;
pub const H5O_INFO_ALL: c_uint =
    H5O_INFO_BASIC | H5O_INFO_TIME | H5O_INFO_NUM_ATTRS | H5O_INFO_HDR | H5O_INFO_META_SIZE;
pub const H5O_NATIVE_INFO_HDR: c_uint = 0x8;
pub const H5O_NATIVE_INFO_META_SIZE: c_uint = 0x10;
pub const H5O_NATIVE_INFO_ALL: c_uint = H5O_NATIVE_INFO_HDR | H5O_NATIVE_INFO_META_SIZE;
pub const H5O_INFO_HDR: c_uint = 0x8;
pub const H5O_INFO_META_SIZE: c_uint = 0x10;

c_enum!(H5O_type_t {
    H5O_TYPE_UNKNOWN = -1,
    H5O_TYPE_GROUP = 0,
    H5O_TYPE_DATASET = 1,
    H5O_TYPE_NAMED_DATATYPE = 2,
    H5O_TYPE_MAP = 3,
    H5O_TYPE_NTYPES = 4,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5O_hdr_info_space_t {
    pub total: hsize_t,
    pub meta: hsize_t,
    pub mesg: hsize_t,
    pub free: hsize_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5O_hdr_info_mesg_t {
    pub present: u64,
    pub shared: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5O_hdr_info_t {
    pub version: c_uint,
    pub nmesgs: c_uint,
    pub nchunks: c_uint,
    pub flags: c_uint,
    pub space: H5O_hdr_info_space_t,
    pub mesg: H5O_hdr_info_mesg_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5O_info2_t {
    pub fileno: c_ulong,
    pub token: H5O_token_t,
    pub type_: H5O_type_t,
    pub rc: c_uint,
    pub atime: time_t,
    pub mtime: time_t,
    pub ctime: time_t,
    pub btime: time_t,
    pub num_attrs: hsize_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5O_native_info_meta_size_t {
    pub obj: H5_ih_info_t,
    pub attr: H5_ih_info_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5O_native_info_t {
    pub hdr: H5O_hdr_info_t,
    pub meta_size: H5O_native_info_meta_size_t,
}

pub type H5O_msg_crt_idx_t = u32;
pub type H5O_iterate2_t = Option<extern "C" fn(hid_t, *const c_char, *const H5O_info2_t, *mut c_void) -> herr_t>;

c_enum!(H5O_mcdt_search_ret_t {
    H5O_MCDT_SEARCH_ERROR = -1,
    H5O_MCDT_SEARCH_CONT = 0,
    H5O_MCDT_SEARCH_STOP = 1,
});

pub type H5O_mcdt_search_cb_t = Option<extern "C" fn(*mut c_void) -> H5O_mcdt_search_ret_t>;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5O_stat_t {
    pub size: hsize_t,
    pub free: hsize_t,
    pub nmesgs: c_uint,
    pub nchunks: c_uint,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5O_info1_meta_size_t {
    pub obj: H5_ih_info_t,
    pub attr: H5_ih_info_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5O_info1_t {
    pub fileno: c_ulong,
    pub addr: haddr_t,
    pub type_: H5O_type_t,
    pub rc: c_uint,
    pub atime: time_t,
    pub mtime: time_t,
    pub ctime: time_t,
    pub btime: time_t,
    pub num_attrs: hsize_t,
    pub hdr: H5O_hdr_info_t,
    pub meta_size: H5O_info1_meta_size_t,
}

pub type H5O_iterate1_t = Option<extern "C" fn(hid_t, *const c_char, *const H5O_info1_t, *mut c_void) -> herr_t>;
