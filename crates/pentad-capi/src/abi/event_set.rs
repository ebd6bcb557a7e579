//! Event sets.

use super::*;

pub const H5ES_NONE: hid_t = 0;
pub const H5ES_WAIT_FOREVER: u64 = u64::MAX;
pub const H5ES_WAIT_NONE: u64 = 0;

c_enum!(H5ES_status_t {
    H5ES_STATUS_IN_PROGRESS = 0,
    H5ES_STATUS_SUCCEED = 1,
    H5ES_STATUS_CANCELED = 2,
    H5ES_STATUS_FAIL = 3,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5ES_op_info_t {
    pub api_name: *const c_char,
    pub api_args: *mut c_char,
    pub app_file_name: *const c_char,
    pub app_func_name: *const c_char,
    pub app_line_num: c_uint,
    pub op_ins_count: u64,
    pub op_ins_ts: u64,
    pub op_exec_ts: u64,
    pub op_exec_time: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5ES_err_info_t {
    pub api_name: *mut c_char,
    pub api_args: *mut c_char,
    pub app_file_name: *mut c_char,
    pub app_func_name: *mut c_char,
    pub app_line_num: c_uint,
    pub op_ins_count: u64,
    pub op_ins_ts: u64,
    pub op_exec_ts: u64,
    pub op_exec_time: u64,
    pub err_stack_id: hid_t,
}

pub type H5ES_event_insert_func_t = Option<extern "C" fn(*const H5ES_op_info_t, *mut c_void) -> c_int>;
pub type H5ES_event_complete_func_t =
    Option<extern "C" fn(*const H5ES_op_info_t, H5ES_status_t, hid_t, *mut c_void) -> c_int>;
