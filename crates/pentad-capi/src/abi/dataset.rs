//! Datasets.

use super::*;

pub const H5D_CHUNK_CACHE_NSLOTS_DEFAULT: usize = usize::MAX;
pub const H5D_CHUNK_CACHE_NBYTES_DEFAULT: usize = usize::MAX;
pub const H5D_CHUNK_CACHE_W0_DEFAULT: f64 = -1.0;
pub const H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS: c_uint = 0x2;
pub const H5D_CHUNK_BTREE: H5D_chunk_index_t = H5D_CHUNK_IDX_BTREE;
pub const H5D_XFER_DIRECT_CHUNK_WRITE_FLAG_NAME: &CStr = c"direct_chunk_flag";
pub const H5D_XFER_DIRECT_CHUNK_WRITE_FILTERS_NAME: &CStr = c"direct_chunk_filters";
pub const H5D_XFER_DIRECT_CHUNK_WRITE_OFFSET_NAME: &CStr = c"direct_chunk_offset";
pub const H5D_XFER_DIRECT_CHUNK_WRITE_DATASIZE_NAME: &CStr = c"direct_chunk_datasize";
pub const H5D_XFER_DIRECT_CHUNK_READ_FLAG_NAME: &CStr = c"direct_chunk_read_flag";
pub const H5D_XFER_DIRECT_CHUNK_READ_OFFSET_NAME: &CStr = c"direct_chunk_read_offset";
pub const H5D_XFER_DIRECT_CHUNK_READ_FILTERS_NAME: &CStr = c"direct_chunk_read_filters";

c_enum!(H5D_layout_t {
    H5D_LAYOUT_ERROR = -1,
    H5D_COMPACT = 0,
    H5D_CONTIGUOUS = 1,
    H5D_CHUNKED = 2,
    H5D_VIRTUAL = 3,
    H5D_NLAYOUTS = 4,
});

c_enum!(H5D_chunk_index_t {
    H5D_CHUNK_IDX_BTREE = 0,
    H5D_CHUNK_IDX_SINGLE = 1,
    H5D_CHUNK_IDX_NONE = 2,
    H5D_CHUNK_IDX_FARRAY = 3,
    H5D_CHUNK_IDX_EARRAY = 4,
    H5D_CHUNK_IDX_BT2 = 5,
    H5D_CHUNK_IDX_NTYPES = 6,
});

c_enum!(H5D_alloc_time_t {
    H5D_ALLOC_TIME_ERROR = -1,
    H5D_ALLOC_TIME_DEFAULT = 0,
    H5D_ALLOC_TIME_EARLY = 1,
    H5D_ALLOC_TIME_LATE = 2,
    H5D_ALLOC_TIME_INCR = 3,
});

c_enum!(H5D_space_status_t {
    H5D_SPACE_STATUS_ERROR = -1,
    H5D_SPACE_STATUS_NOT_ALLOCATED = 0,
    H5D_SPACE_STATUS_PART_ALLOCATED = 1,
    H5D_SPACE_STATUS_ALLOCATED = 2,
});

c_enum!(H5D_fill_time_t {
    H5D_FILL_TIME_ERROR = -1,
    H5D_FILL_TIME_ALLOC = 0,
    H5D_FILL_TIME_NEVER = 1,
    H5D_FILL_TIME_IFSET = 2,
});

c_enum!(H5D_fill_value_t {
    H5D_FILL_VALUE_ERROR = -1,
    H5D_FILL_VALUE_UNDEFINED = 0,
    H5D_FILL_VALUE_DEFAULT = 1,
    H5D_FILL_VALUE_USER_DEFINED = 2,
});

c_enum!(H5D_vds_view_t {
    H5D_VDS_ERROR = -1,
    H5D_VDS_FIRST_MISSING = 0,
    H5D_VDS_LAST_AVAILABLE = 1,
});

pub type H5D_append_cb_t = Option<extern "C" fn(hid_t, *mut hsize_t, *mut c_void) -> herr_t>;
pub type H5D_operator_t = Option<extern "C" fn(*mut c_void, hid_t, c_uint, *const hsize_t, *mut c_void) -> herr_t>;
pub type H5D_scatter_func_t = Option<extern "C" fn(*mut *const c_void, *mut usize, *mut c_void) -> herr_t>;
pub type H5D_gather_func_t = Option<extern "C" fn(*const c_void, usize, *mut c_void) -> herr_t>;
pub type H5D_chunk_iter_op_t = Option<extern "C" fn(*const hsize_t, c_uint, haddr_t, hsize_t, *mut c_void) -> c_int>;
