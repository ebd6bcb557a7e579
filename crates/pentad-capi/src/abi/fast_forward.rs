//! What `pentad_ff.h` adds.

use super::*;

pub const H5_EVENT_STACK_NULL: hid_t = -1;
pub const H5ES_STATUS_CANCEL: H5ES_status_t = H5ES_STATUS_CANCELED;

pub const H5I_TR: H5I_type_t = 126;
pub const H5I_RC: H5I_type_t = 127;

pub const H5_CHECKSUM_NONE: c_uint = 0;
pub const H5_CHECKSUM_TRANSFER: c_uint = 1;
pub const H5_CHECKSUM_IOD: c_uint = 2;
pub const H5_CHECKSUM_MEMORY: c_uint = 4;
pub const H5_CHECKSUM_ALL: c_uint = 7;

c_enum!(H5RC_request_t {
    H5RC_EXACT = 0,
    H5RC_NEXT = 1,
    H5RC_LAST = 2,
    H5RC_PREV = 3,
});

pub type hrpl_t = u64;
pub type H5L_ff_info_t = H5L_info2_t;
pub type H5O_ff_info_t = H5O_info2_t;
