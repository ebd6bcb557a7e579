//! The settings of particular file drivers.

use super::*;

// The drivers that this library lacks.
pub const H5FD_HDFS: hid_t = H5I_INVALID_HID;
pub const H5FD_HDFS_VALUE: c_int = H5_VFD_INVALID;
pub const H5FD_IOC: hid_t = H5I_INVALID_HID;
pub const H5FD_IOC_NAME: &CStr = c"ioc";
pub const H5FD_MIRROR: hid_t = H5I_INVALID_HID;
pub const H5FD_MPIO: hid_t = H5I_INVALID_HID;
pub const H5FD_SUBFILING: hid_t = H5I_INVALID_HID;
pub const H5FD_SUBFILING_NAME: &CStr = c"subfiling";

pub const H5FD_CORE_VALUE: H5FD_class_value_t = H5_VFD_CORE;
pub const H5FD_DIRECT_VALUE: H5FD_class_value_t = H5_VFD_DIRECT;
pub const MBOUNDARY_DEF: c_int = 4096;
pub const FBSIZE_DEF: c_int = 4096;
pub const CBSIZE_DEF: c_int = 16 * 1024 * 1024;
pub const H5FD_FAMILY_VALUE: H5FD_class_value_t = H5_VFD_FAMILY;
pub const H5FD_LOG_VALUE: H5FD_class_value_t = H5_VFD_LOG;
pub const H5FD_LOG_TRUNCATE: c_ulonglong = 0x1;
pub const H5FD_LOG_META_IO: c_ulonglong = H5FD_LOG_TRUNCATE;
pub const H5FD_LOG_LOC_READ: c_ulonglong = 0x2;
pub const H5FD_LOG_LOC_WRITE: c_ulonglong = 0x4;
pub const H5FD_LOG_LOC_SEEK: c_ulonglong = 0x8;
pub const H5FD_LOG_LOC_IO: c_ulonglong = H5FD_LOG_LOC_READ | H5FD_LOG_LOC_WRITE | H5FD_LOG_LOC_SEEK;
pub const H5FD_LOG_FILE_READ: c_ulonglong = 0x10;
pub const H5FD_LOG_FILE_WRITE: c_ulonglong = 0x20;
pub const H5FD_LOG_FILE_IO: c_ulonglong = H5FD_LOG_FILE_READ | H5FD_LOG_FILE_WRITE;
pub const H5FD_LOG_FLAVOR: c_ulonglong = 0x40;
pub const H5FD_LOG_NUM_READ: c_ulonglong = 0x80;
pub const H5FD_LOG_NUM_WRITE: c_ulonglong = 0x100;
pub const H5FD_LOG_NUM_SEEK: c_ulonglong = 0x200;
pub const H5FD_LOG_NUM_TRUNCATE: c_ulonglong = 0x400;
pub const H5FD_LOG_NUM_IO: c_ulonglong =
    H5FD_LOG_NUM_READ | H5FD_LOG_NUM_WRITE | H5FD_LOG_NUM_SEEK | H5FD_LOG_NUM_TRUNCATE;
pub const H5FD_LOG_TIME_OPEN: c_ulonglong = 0x800;
pub const H5FD_LOG_TIME_STAT: c_ulonglong = 0x1000;
pub const H5FD_LOG_TIME_READ: c_ulonglong = 0x2000;
pub const H5FD_LOG_TIME_WRITE: c_ulonglong = 0x4000;
pub const H5FD_LOG_TIME_SEEK: c_ulonglong = 0x8000;
pub const H5FD_LOG_TIME_TRUNCATE: c_ulonglong = 0x10000;
pub const H5FD_LOG_TIME_CLOSE: c_ulonglong = 0x20000;
pub const H5FD_LOG_TIME_IO: c_ulonglong = H5FD_LOG_TIME_OPEN
    | H5FD_LOG_TIME_STAT
    | H5FD_LOG_TIME_READ
    | H5FD_LOG_TIME_WRITE
    | H5FD_LOG_TIME_SEEK
    | H5FD_LOG_TIME_TRUNCATE
    | H5FD_LOG_TIME_CLOSE;
pub const H5FD_LOG_ALLOC: c_ulonglong = 0x40000;
pub const H5FD_LOG_FREE: c_ulonglong = 0x80000;
pub const H5FD_LOG_ALL: c_ulonglong = H5FD_LOG_FREE
    | H5FD_LOG_ALLOC
    | H5FD_LOG_TIME_IO
    | H5FD_LOG_NUM_IO
    | H5FD_LOG_FLAVOR
    | H5FD_LOG_FILE_IO
    | H5FD_LOG_LOC_IO
    | H5FD_LOG_META_IO;
pub const H5FD_SEC2_VALUE: H5FD_class_value_t = H5_VFD_SEC2;
pub const H5FD_ROS3_VALUE: H5FD_class_value_t = H5_VFD_ROS3;
pub const H5FD_CURR_ROS3_FAPL_T_VERSION: c_int = 1;
pub const H5FD_ROS3_MAX_REGION_LEN: c_int = 32;
pub const H5FD_ROS3_MAX_SECRET_ID_LEN: c_int = 128;
pub const H5FD_ROS3_MAX_SECRET_KEY_LEN: c_int = 128;
pub const H5FD_ROS3_MAX_SECRET_TOK_LEN: c_int = 4096;
pub const H5FD_ROS3_VFD_DEFAULT_LOG_FILE: &CStr = c"hdf5_ros3_vfd.log";
pub const H5FD_ONION_VALUE: H5FD_class_value_t = H5_VFD_ONION;
pub const H5FD_ONION_FAPL_INFO_VERSION_CURR: c_int = 1;
pub const H5FD_ONION_FAPL_INFO_CREATE_FLAG_ENABLE_PAGE_ALIGNMENT: c_uint = 0x1;
pub const H5FD_ONION_FAPL_INFO_COMMENT_MAX_LEN: c_int = 255;
pub const H5FD_ONION_FAPL_INFO_REVISION_ID_LATEST: u64 = u64::MAX;
pub const H5FD_SPLITTER_VALUE: H5FD_class_value_t = H5_VFD_SPLITTER;
pub const H5FD_CURR_SPLITTER_VFD_CONFIG_VERSION: c_int = 1;
pub const H5FD_SPLITTER_PATH_MAX: c_int = 4096;
pub const H5FD_SPLITTER_MAGIC: c_int = 0x2b916880;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5FD_ros3_fapl_t {
    pub version: i32,
    pub authenticate: bool,
    pub aws_region: [c_char; 33],
    pub secret_id: [c_char; 129],
    pub secret_key: [c_char; 129],
}

c_enum!(H5FD_onion_target_file_constant_t {
    H5FD_ONION_STORE_TARGET_ONION = 0,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5FD_onion_fapl_info_t {
    pub version: u8,
    pub backing_fapl_id: hid_t,
    pub page_size: u32,
    pub store_target: H5FD_onion_target_file_constant_t,
    pub revision_num: u64,
    pub force_write_open: u8,
    pub creation_flags: u8,
    pub comment: [c_char; 256],
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5FD_splitter_vfd_config_t {
    pub magic: i32,
    pub version: c_uint,
    pub rw_fapl_id: hid_t,
    pub wo_fapl_id: hid_t,
    pub wo_path: [c_char; 4097],
    pub log_file_path: [c_char; 4097],
    pub ignore_wo_errs: bool,
}
