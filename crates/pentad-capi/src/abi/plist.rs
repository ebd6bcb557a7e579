//! Property lists.

use super::*;

pub const H5P_CRT_ORDER_TRACKED: c_uint = 0x1;
pub const H5P_CRT_ORDER_INDEXED: c_uint = 0x2;
pub const H5P_DEFAULT: hid_t = 0;
pub const H5D_SEL_IO_DISABLE_BY_API: c_uint = 0x1;
pub const H5D_SEL_IO_NOT_CONTIGUOUS_OR_CHUNKED_DATASET: c_uint = 0x2;
pub const H5D_SEL_IO_CONTIGUOUS_SIEVE_BUFFER: c_uint = 0x4;
pub const H5D_SEL_IO_NO_VECTOR_OR_SELECTION_IO_CB: c_uint = 0x8;
pub const H5D_SEL_IO_PAGE_BUFFER: c_uint = 0x10;
pub const H5D_SEL_IO_DATASET_FILTER: c_uint = 0x20;
pub const H5D_SEL_IO_CHUNK_CACHE: c_uint = 0x40;
pub const H5D_SEL_IO_TCONV_BUF_TOO_SMALL: c_uint = 0x80;
pub const H5D_SEL_IO_BKG_BUF_TOO_SMALL: c_uint = 0x100;
pub const H5D_SEL_IO_DEFAULT_OFF: c_uint = 0x200;
pub const H5D_MPIO_NO_SELECTION_IO_CAUSES: c_uint = H5D_SEL_IO_DISABLE_BY_API
    | H5D_SEL_IO_TCONV_BUF_TOO_SMALL
    | H5D_SEL_IO_BKG_BUF_TOO_SMALL
    | H5D_SEL_IO_DATASET_FILTER
    | H5D_SEL_IO_CHUNK_CACHE;
pub const H5D_SCALAR_IO: c_uint = 0x1;
pub const H5D_VECTOR_IO: c_uint = 0x2;
pub const H5D_SELECTION_IO: c_uint = 0x4;
pub const H5D_ONE_LINK_CHUNK_IO_THRESHOLD: c_int = 0;
pub const H5D_MULTI_CHUNK_IO_COL_THRESHOLD: c_int = 60;

pub type H5P_cls_create_func_t = Option<extern "C" fn(hid_t, *mut c_void) -> herr_t>;
pub type H5P_cls_copy_func_t = Option<extern "C" fn(hid_t, hid_t, *mut c_void) -> herr_t>;
pub type H5P_cls_close_func_t = Option<extern "C" fn(hid_t, *mut c_void) -> herr_t>;
pub type H5P_prp_cb1_t = Option<extern "C" fn(*const c_char, usize, *mut c_void) -> herr_t>;
pub type H5P_prp_cb2_t = Option<extern "C" fn(hid_t, *const c_char, usize, *mut c_void) -> herr_t>;
pub type H5P_prp_create_func_t = H5P_prp_cb1_t;
pub type H5P_prp_set_func_t = H5P_prp_cb2_t;
pub type H5P_prp_get_func_t = H5P_prp_cb2_t;
pub type H5P_prp_encode_func_t = Option<extern "C" fn(*const c_void, *mut *mut c_void, *mut usize) -> herr_t>;
pub type H5P_prp_decode_func_t = Option<extern "C" fn(*mut *const c_void, *mut c_void) -> herr_t>;
pub type H5P_prp_delete_func_t = H5P_prp_cb2_t;
pub type H5P_prp_copy_func_t = H5P_prp_cb1_t;
pub type H5P_prp_compare_func_t = Option<extern "C" fn(*const c_void, *const c_void, usize) -> c_int>;
pub type H5P_prp_close_func_t = H5P_prp_cb1_t;
pub type H5P_iterate_t = Option<extern "C" fn(hid_t, *const c_char, *mut c_void) -> herr_t>;

c_enum!(H5D_mpio_actual_chunk_opt_mode_t {
    H5D_MPIO_NO_CHUNK_OPTIMIZATION = 0,
    H5D_MPIO_LINK_CHUNK = 1,
    H5D_MPIO_MULTI_CHUNK = 2,
});

c_enum!(H5D_mpio_actual_io_mode_t {
    H5D_MPIO_NO_COLLECTIVE = 0,
    H5D_MPIO_CHUNK_INDEPENDENT = 1,
    H5D_MPIO_CHUNK_COLLECTIVE = 2,
    H5D_MPIO_CHUNK_MIXED = 3,
    H5D_MPIO_CONTIGUOUS_COLLECTIVE = 4,
});

c_enum!(H5D_mpio_no_collective_cause_t {
    H5D_MPIO_COLLECTIVE = 0,
    H5D_MPIO_SET_INDEPENDENT = 1,
    H5D_MPIO_DATATYPE_CONVERSION = 2,
    H5D_MPIO_DATA_TRANSFORMS = 4,
    H5D_MPIO_MPI_OPT_TYPES_ENV_VAR_DISABLED = 8,
    H5D_MPIO_NOT_SIMPLE_OR_SCALAR_DATASPACES = 16,
    H5D_MPIO_NOT_CONTIGUOUS_OR_CHUNKED_DATASET = 32,
    H5D_MPIO_PARALLEL_FILTERED_WRITES_DISABLED = 64,
    H5D_MPIO_ERROR_WHILE_CHECKING_COLLECTIVE_POSSIBLE = 128,
    H5D_MPIO_NO_SELECTION_IO = 256,
    H5D_MPIO_NO_COLLECTIVE_MAX_CAUSE = 512,
});

c_enum!(H5D_selection_io_mode_t {
    H5D_SELECTION_IO_MODE_DEFAULT = 0,
    H5D_SELECTION_IO_MODE_OFF = 1,
    H5D_SELECTION_IO_MODE_ON = 2,
});

c_enum!(H5FD_mpio_xfer_t {
    H5FD_MPIO_INDEPENDENT = 0,
    H5FD_MPIO_COLLECTIVE = 1,
});

c_enum!(H5FD_mpio_chunk_opt_t {
    H5FD_MPIO_CHUNK_DEFAULT = 0,
    H5FD_MPIO_CHUNK_ONE_IO = 1,
    H5FD_MPIO_CHUNK_MULTI_IO = 2,
});

c_enum!(H5FD_mpio_collective_opt_t {
    H5FD_MPIO_COLLECTIVE_IO = 0,
    H5FD_MPIO_INDIVIDUAL_IO = 1,
});
