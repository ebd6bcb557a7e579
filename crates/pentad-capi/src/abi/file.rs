//! Files.

use super::*;

pub const H5F_ACC_RDONLY: c_uint = 0x0;
pub const H5F_ACC_RDWR: c_uint = 0x1;
pub const H5F_ACC_TRUNC: c_uint = 0x2;
pub const H5F_ACC_EXCL: c_uint = 0x4;
pub const H5F_ACC_CREAT: c_uint = 0x10;
pub const H5F_ACC_SWMR_WRITE: c_uint = 0x20;
pub const H5F_ACC_SWMR_READ: c_uint = 0x40;
pub const H5F_ACC_DEFAULT: c_uint = 0xffff;
pub const H5F_OBJ_FILE: c_uint = 0x1;
pub const H5F_OBJ_DATASET: c_uint = 0x2;
pub const H5F_OBJ_GROUP: c_uint = 0x4;
pub const H5F_OBJ_DATATYPE: c_uint = 0x8;
pub const H5F_OBJ_ATTR: c_uint = 0x10;
pub const H5F_OBJ_ALL: c_uint = H5F_OBJ_FILE | H5F_OBJ_DATASET | H5F_OBJ_GROUP | H5F_OBJ_DATATYPE | H5F_OBJ_ATTR;
pub const H5F_OBJ_LOCAL: c_uint = 0x20;
pub const H5F_FAMILY_DEFAULT: hsize_t = 0;
pub const H5F_PAGE_BUFFER_SIZE_DEFAULT: usize = usize::MAX;
pub const H5F_UNLIMITED: hsize_t = HSIZE_UNDEF;
pub const H5F_NUM_METADATA_READ_RETRY_TYPES: c_int = 21;
pub const H5F_RFIC_UNUSUAL_NUM_UNUSED_NUMERIC_BITS: c_uint = 0x1;
pub const H5F_RFIC_ALL: c_uint = H5F_RFIC_UNUSUAL_NUM_UNUSED_NUMERIC_BITS;
pub const H5F_ACC_DEBUG: c_uint = 0x0;

c_enum!(H5F_scope_t {
    H5F_SCOPE_LOCAL = 0,
    H5F_SCOPE_GLOBAL = 1,
});

c_enum!(H5F_close_degree_t {
    H5F_CLOSE_DEFAULT = 0,
    H5F_CLOSE_WEAK = 1,
    H5F_CLOSE_SEMI = 2,
    H5F_CLOSE_STRONG = 3,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5F_info2_super_t {
    pub version: c_uint,
    pub super_size: hsize_t,
    pub super_ext_size: hsize_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5F_info2_free_t {
    pub version: c_uint,
    pub meta_size: hsize_t,
    pub tot_space: hsize_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5F_info2_sohm_t {
    pub version: c_uint,
    pub hdr_size: hsize_t,
    pub msgs_info: H5_ih_info_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5F_info2_t {
    pub super_: H5F_info2_super_t,
    pub free: H5F_info2_free_t,
    pub sohm: H5F_info2_sohm_t,
}

c_enum!(H5F_mem_t {
    H5FD_MEM_NOLIST = -1,
    H5FD_MEM_DEFAULT = 0,
    H5FD_MEM_SUPER = 1,
    H5FD_MEM_BTREE = 2,
    H5FD_MEM_DRAW = 3,
    H5FD_MEM_GHEAP = 4,
    H5FD_MEM_LHEAP = 5,
    H5FD_MEM_OHDR = 6,
    H5FD_MEM_NTYPES = 7,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5F_sect_info_t {
    pub addr: haddr_t,
    pub size: hsize_t,
}

c_enum!(H5F_libver_t {
    H5F_LIBVER_ERROR = -1,
    H5F_LIBVER_EARLIEST = 0,
    H5F_LIBVER_V18 = 1,
    H5F_LIBVER_V110 = 2,
    H5F_LIBVER_V112 = 3,
    H5F_LIBVER_V114 = 4,
    H5F_LIBVER_V200 = 5,
    H5F_LIBVER_LATEST = 5,
    H5F_LIBVER_NBOUNDS = 6,
});

c_enum!(H5F_fspace_strategy_t {
    H5F_FSPACE_STRATEGY_FSM_AGGR = 0,
    H5F_FSPACE_STRATEGY_PAGE = 1,
    H5F_FSPACE_STRATEGY_AGGR = 2,
    H5F_FSPACE_STRATEGY_NONE = 3,
    H5F_FSPACE_STRATEGY_NTYPES = 4,
});

c_enum!(H5F_file_space_type_t {
    H5F_FILE_SPACE_DEFAULT = 0,
    H5F_FILE_SPACE_ALL_PERSIST = 1,
    H5F_FILE_SPACE_ALL = 2,
    H5F_FILE_SPACE_AGGR_VFD = 3,
    H5F_FILE_SPACE_VFD = 4,
    H5F_FILE_SPACE_NTYPES = 5,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5F_retry_info_t {
    pub nbins: c_uint,
    pub retries: [*mut u32; 21],
}

pub type H5F_flush_cb_t = Option<extern "C" fn(hid_t, *mut c_void) -> herr_t>;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5F_info1_sohm_t {
    pub hdr_size: hsize_t,
    pub msgs_info: H5_ih_info_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5F_info1_t {
    pub super_ext_size: hsize_t,
    pub sohm: H5F_info1_sohm_t,
}
