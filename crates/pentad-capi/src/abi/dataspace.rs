//! Dataspaces.

use super::*;

pub const H5S_ALL: hid_t = 0;
pub const H5S_BLOCK: hid_t = 1;
pub const H5S_PLIST: hid_t = 2;
pub const H5S_UNLIMITED: hsize_t = HSIZE_UNDEF;
pub const H5S_MAX_RANK: c_int = 32;
pub const H5S_SEL_ITER_GET_SEQ_LIST_SORTED: c_uint = 0x1;
pub const H5S_SEL_ITER_SHARE_WITH_DATASPACE: c_uint = 0x2;

c_enum!(H5S_class_t {
    H5S_NO_CLASS = -1,
    H5S_SCALAR = 0,
    H5S_SIMPLE = 1,
    H5S_NULL = 2,
});

c_enum!(H5S_seloper_t {
    H5S_SELECT_NOOP = -1,
    H5S_SELECT_SET = 0,
    H5S_SELECT_OR = 1,
    H5S_SELECT_AND = 2,
    H5S_SELECT_XOR = 3,
    H5S_SELECT_NOTB = 4,
    H5S_SELECT_NOTA = 5,
    H5S_SELECT_APPEND = 6,
    H5S_SELECT_PREPEND = 7,
    H5S_SELECT_INVALID = 8,
});

c_enum!(H5S_sel_type {
    H5S_SEL_ERROR = -1,
    H5S_SEL_NONE = 0,
    H5S_SEL_POINTS = 1,
    H5S_SEL_HYPERSLABS = 2,
    H5S_SEL_ALL = 3,
    H5S_SEL_N = 4,
});
