//! Filters and plugins.

use super::*;

pub const H5Z_FILTER_ERROR: H5Z_filter_t = -1;
pub const H5Z_FILTER_NONE: H5Z_filter_t = 0;
pub const H5Z_FILTER_DEFLATE: H5Z_filter_t = 1;
pub const H5Z_FILTER_SHUFFLE: H5Z_filter_t = 2;
pub const H5Z_FILTER_FLETCHER32: H5Z_filter_t = 3;
pub const H5Z_FILTER_SZIP: H5Z_filter_t = 4;
pub const H5Z_FILTER_NBIT: H5Z_filter_t = 5;
pub const H5Z_FILTER_SCALEOFFSET: H5Z_filter_t = 6;
pub const H5Z_FILTER_RESERVED: H5Z_filter_t = 256;
pub const H5Z_FILTER_MAX: H5Z_filter_t = 65535;
pub const H5Z_FILTER_ALL: H5Z_filter_t = 0;
pub const H5Z_MAX_NFILTERS: c_int = 32;
pub const H5Z_FLAG_DEFMASK: c_uint = 0xff;
pub const H5Z_FLAG_MANDATORY: c_uint = 0x0;
pub const H5Z_FLAG_OPTIONAL: c_uint = 0x1;
pub const H5Z_FLAG_INVMASK: c_uint = 0xff00;
pub const H5Z_FLAG_REVERSE: c_uint = 0x100;
pub const H5Z_FLAG_SKIP_EDC: c_uint = 0x200;
pub const H5_SZIP_ALLOW_K13_OPTION_MASK: c_uint = 1;
pub const H5_SZIP_CHIP_OPTION_MASK: c_uint = 2;
pub const H5_SZIP_EC_OPTION_MASK: c_uint = 4;
pub const H5_SZIP_NN_OPTION_MASK: c_uint = 32;
pub const H5_SZIP_MAX_PIXELS_PER_BLOCK: c_uint = 32;
pub const H5Z_SHUFFLE_USER_NPARMS: c_int = 0;
pub const H5Z_SHUFFLE_TOTAL_NPARMS: c_int = 1;
pub const H5Z_SZIP_USER_NPARMS: c_int = 2;
pub const H5Z_SZIP_TOTAL_NPARMS: c_int = 4;
pub const H5Z_SZIP_PARM_MASK: c_int = 0;
pub const H5Z_SZIP_PARM_PPB: c_int = 1;
pub const H5Z_SZIP_PARM_BPP: c_int = 2;
pub const H5Z_SZIP_PARM_PPS: c_int = 3;
pub const H5Z_NBIT_USER_NPARMS: c_int = 0;
pub const H5Z_SCALEOFFSET_USER_NPARMS: c_int = 2;
pub const H5Z_SO_INT_MINBITS_DEFAULT: c_int = 0;
pub const H5Z_FILTER_CONFIG_ENCODE_ENABLED: c_uint = 0x1;
pub const H5Z_FILTER_CONFIG_DECODE_ENABLED: c_uint = 0x2;
pub const H5Z_CLASS_T_VERS: c_int = 1;
pub const H5PL_NO_PLUGIN: &CStr = c"::";
pub const H5PL_FILTER_PLUGIN: c_int = 0x1;
pub const H5PL_VOL_PLUGIN: c_int = 0x2;
pub const H5PL_VFD_PLUGIN: c_int = 0x4;
pub const H5PL_ALL_PLUGIN: c_int = 0xffff;

pub type H5Z_filter_t = c_int;

c_enum!(H5Z_SO_scale_type_t {
    H5Z_SO_FLOAT_DSCALE = 0,
    H5Z_SO_FLOAT_ESCALE = 1,
    H5Z_SO_INT = 2,
});

c_enum!(H5Z_EDC_t {
    H5Z_ERROR_EDC = -1,
    H5Z_DISABLE_EDC = 0,
    H5Z_ENABLE_EDC = 1,
    H5Z_NO_EDC = 2,
});

c_enum!(H5Z_cb_return_t {
    H5Z_CB_ERROR = -1,
    H5Z_CB_FAIL = 0,
    H5Z_CB_CONT = 1,
    H5Z_CB_NO = 2,
});

pub type H5Z_filter_func_t = Option<extern "C" fn(H5Z_filter_t, *mut c_void, usize, *mut c_void) -> H5Z_cb_return_t>;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5Z_cb_t {
    pub func: H5Z_filter_func_t,
    pub op_data: *mut c_void,
}

pub type H5Z_can_apply_func_t = Option<extern "C" fn(hid_t, hid_t, hid_t) -> htri_t>;
pub type H5Z_set_local_func_t = Option<extern "C" fn(hid_t, hid_t, hid_t) -> herr_t>;
pub type H5Z_func_t = Option<extern "C" fn(c_uint, usize, *const c_uint, usize, *mut usize, *mut *mut c_void) -> usize>;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5Z_class2_t {
    pub version: c_int,
    pub id: H5Z_filter_t,
    pub encoder_present: c_uint,
    pub decoder_present: c_uint,
    pub name: *const c_char,
    pub can_apply: H5Z_can_apply_func_t,
    pub set_local: H5Z_set_local_func_t,
    pub filter: H5Z_func_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5Z_class1_t {
    pub id: H5Z_filter_t,
    pub name: *const c_char,
    pub can_apply: H5Z_can_apply_func_t,
    pub set_local: H5Z_set_local_func_t,
    pub filter: H5Z_func_t,
}

c_enum!(H5PL_type_t {
    H5PL_TYPE_ERROR = -1,
    H5PL_TYPE_FILTER = 0,
    H5PL_TYPE_VOL = 1,
    H5PL_TYPE_VFD = 2,
    H5PL_TYPE_NONE = 3,
});
