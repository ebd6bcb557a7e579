//! File drivers in general.

use super::*;

pub const H5FD_VFD_DEFAULT: c_int = 0;
pub const H5_VFD_INVALID: H5FD_class_value_t = -1;
pub const H5_VFD_SEC2: H5FD_class_value_t = 0;
pub const H5_VFD_CORE: H5FD_class_value_t = 1;
pub const H5_VFD_LOG: H5FD_class_value_t = 2;
pub const H5_VFD_FAMILY: H5FD_class_value_t = 3;
pub const H5_VFD_MULTI: H5FD_class_value_t = 4;
pub const H5_VFD_STDIO: H5FD_class_value_t = 5;
pub const H5_VFD_SPLITTER: H5FD_class_value_t = 6;
pub const H5_VFD_MPIO: H5FD_class_value_t = 7;
pub const H5_VFD_DIRECT: H5FD_class_value_t = 8;
pub const H5_VFD_MIRROR: H5FD_class_value_t = 9;
pub const H5_VFD_HDFS: H5FD_class_value_t = 10;
pub const H5_VFD_ROS3: H5FD_class_value_t = 11;
pub const H5_VFD_SUBFILING: H5FD_class_value_t = 12;
pub const H5_VFD_IOC: H5FD_class_value_t = 13;
pub const H5_VFD_ONION: H5FD_class_value_t = 14;
pub const H5_VFD_RESERVED: H5FD_class_value_t = 256;
pub const H5_VFD_MAX: H5FD_class_value_t = 65535;
pub const H5FD_FEAT_AGGREGATE_METADATA: c_ulong = 0x1;
pub const H5FD_FEAT_ACCUMULATE_METADATA_WRITE: c_ulong = 0x2;
pub const H5FD_FEAT_ACCUMULATE_METADATA_READ: c_ulong = 0x4;
pub const H5FD_FEAT_ACCUMULATE_METADATA: c_ulong =
    H5FD_FEAT_ACCUMULATE_METADATA_WRITE | H5FD_FEAT_ACCUMULATE_METADATA_READ;
pub const H5FD_FEAT_DATA_SIEVE: c_ulong = 0x8;
pub const H5FD_FEAT_AGGREGATE_SMALLDATA: c_ulong = 0x10;
pub const H5FD_FEAT_IGNORE_DRVRINFO: c_ulong = 0x20;
pub const H5FD_FEAT_DIRTY_DRVRINFO_LOAD: c_ulong = 0x40;
pub const H5FD_FEAT_POSIX_COMPAT_HANDLE: c_ulong = 0x80;
pub const H5FD_FEAT_HAS_MPI: c_ulong = 0x100;
pub const H5FD_FEAT_ALLOCATE_EARLY: c_ulong = 0x200;
pub const H5FD_FEAT_ALLOW_FILE_IMAGE: c_ulong = 0x400;
pub const H5FD_FEAT_CAN_USE_FILE_IMAGE_CALLBACKS: c_ulong = 0x800;
pub const H5FD_FEAT_SUPPORTS_SWMR_IO: c_ulong = 0x1000;
pub const H5FD_FEAT_USE_ALLOC_SIZE: c_ulong = 0x2000;
pub const H5FD_FEAT_PAGED_AGGR: c_ulong = 0x4000;
pub const H5FD_FEAT_DEFAULT_VFD_COMPATIBLE: c_ulong = 0x8000;
pub const H5FD_FEAT_MEMMANAGE: c_ulong = 0x10000;
pub const H5FD_CTL_OPC_RESERVED: u64 = 512;
pub const H5FD_CTL_OPC_EXPER_MIN: u64 = H5FD_CTL_OPC_RESERVED;
pub const H5FD_CTL_OPC_EXPER_MAX: u64 = H5FD_CTL_OPC_RESERVED + 511;
pub const H5FD_CTL_INVALID_OPCODE: u64 = 0;
pub const H5FD_CTL_TEST_OPCODE: u64 = 1;
pub const H5FD_CTL_GET_MPI_COMMUNICATOR_OPCODE: u64 = 2;
pub const H5FD_CTL_GET_MPI_INFO_OPCODE: u64 = 9;
pub const H5FD_CTL_GET_MPI_RANK_OPCODE: u64 = 3;
pub const H5FD_CTL_GET_MPI_SIZE_OPCODE: u64 = 4;
pub const H5FD_CTL_MEM_ALLOC: u64 = 5;
pub const H5FD_CTL_MEM_FREE: u64 = 6;
pub const H5FD_CTL_MEM_COPY: u64 = 7;
pub const H5FD_CTL_GET_MPI_FILE_SYNC_OPCODE: u64 = 8;
pub const H5FD_CTL_FAIL_IF_UNKNOWN_FLAG: u64 = 0x1;
pub const H5FD_CTL_ROUTE_TO_TERMINAL_VFD_FLAG: u64 = 0x2;
pub const H5FD_CLASS_VERSION: c_int = 0x1;
pub const H5FD_MEM_FHEAP_HDR: H5F_mem_t = H5FD_MEM_OHDR;
pub const H5FD_MEM_FHEAP_IBLOCK: H5F_mem_t = H5FD_MEM_OHDR;
pub const H5FD_MEM_FHEAP_DBLOCK: H5F_mem_t = H5FD_MEM_LHEAP;
pub const H5FD_MEM_FHEAP_HUGE_OBJ: H5F_mem_t = H5FD_MEM_DRAW;
pub const H5FD_MEM_FSPACE_HDR: H5F_mem_t = H5FD_MEM_OHDR;
pub const H5FD_MEM_FSPACE_SINFO: H5F_mem_t = H5FD_MEM_LHEAP;
pub const H5FD_MEM_SOHM_TABLE: H5F_mem_t = H5FD_MEM_OHDR;
pub const H5FD_MEM_SOHM_INDEX: H5F_mem_t = H5FD_MEM_BTREE;
pub const H5FD_MEM_EARRAY_HDR: H5F_mem_t = H5FD_MEM_OHDR;
pub const H5FD_MEM_EARRAY_IBLOCK: H5F_mem_t = H5FD_MEM_OHDR;
pub const H5FD_MEM_EARRAY_SBLOCK: H5F_mem_t = H5FD_MEM_BTREE;
pub const H5FD_MEM_EARRAY_DBLOCK: H5F_mem_t = H5FD_MEM_LHEAP;
pub const H5FD_MEM_EARRAY_DBLK_PAGE: H5F_mem_t = H5FD_MEM_LHEAP;
pub const H5FD_MEM_FARRAY_HDR: H5F_mem_t = H5FD_MEM_OHDR;
pub const H5FD_MEM_FARRAY_DBLOCK: H5F_mem_t = H5FD_MEM_LHEAP;
pub const H5FD_MEM_FARRAY_DBLK_PAGE: H5F_mem_t = H5FD_MEM_LHEAP;

pub type H5FD_class_value_t = c_int;
pub type H5FD_mem_t = H5F_mem_t;

c_enum!(H5FD_file_image_op_t {
    H5FD_FILE_IMAGE_OP_NO_OP = 0,
    H5FD_FILE_IMAGE_OP_PROPERTY_LIST_SET = 1,
    H5FD_FILE_IMAGE_OP_PROPERTY_LIST_COPY = 2,
    H5FD_FILE_IMAGE_OP_PROPERTY_LIST_GET = 3,
    H5FD_FILE_IMAGE_OP_PROPERTY_LIST_CLOSE = 4,
    H5FD_FILE_IMAGE_OP_FILE_OPEN = 5,
    H5FD_FILE_IMAGE_OP_FILE_RESIZE = 6,
    H5FD_FILE_IMAGE_OP_FILE_CLOSE = 7,
});

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5FD_file_image_callbacks_t {
    pub image_malloc: Option<extern "C" fn(usize, H5FD_file_image_op_t, *mut c_void) -> *mut c_void>,
    pub image_memcpy:
        Option<extern "C" fn(*mut c_void, *const c_void, usize, H5FD_file_image_op_t, *mut c_void) -> *mut c_void>,
    pub image_realloc: Option<extern "C" fn(*mut c_void, usize, H5FD_file_image_op_t, *mut c_void) -> *mut c_void>,
    pub image_free: Option<extern "C" fn(*mut c_void, H5FD_file_image_op_t, *mut c_void) -> herr_t>,
    pub udata_copy: Option<extern "C" fn(*mut c_void) -> *mut c_void>,
    pub udata_free: Option<extern "C" fn(*mut c_void) -> herr_t>,
    pub udata: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5FD_ctl_memcpy_args_t {
    pub dstbuf: *mut c_void,
    pub dst_off: hsize_t,
    pub srcbuf: *const c_void,
    pub src_off: hsize_t,
    pub len: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5FD_class_t {
    pub version: c_uint,
    pub value: H5FD_class_value_t,
    pub name: *const c_char,
    pub maxaddr: haddr_t,
    pub fc_degree: H5F_close_degree_t,
    pub terminate: Option<extern "C" fn() -> herr_t>,
    pub sb_size: Option<extern "C" fn(*mut H5FD_t) -> hsize_t>,
    pub sb_encode: Option<extern "C" fn(*mut H5FD_t, *mut c_char, *mut u8) -> herr_t>,
    pub sb_decode: Option<extern "C" fn(*mut H5FD_t, *const c_char, *const u8) -> herr_t>,
    pub fapl_size: usize,
    pub fapl_get: Option<extern "C" fn(*mut H5FD_t) -> *mut c_void>,
    pub fapl_copy: Option<extern "C" fn(*const c_void) -> *mut c_void>,
    pub fapl_free: Option<extern "C" fn(*mut c_void) -> herr_t>,
    pub dxpl_size: usize,
    pub dxpl_copy: Option<extern "C" fn(*const c_void) -> *mut c_void>,
    pub dxpl_free: Option<extern "C" fn(*mut c_void) -> herr_t>,
    pub open: Option<extern "C" fn(*const c_char, c_uint, hid_t, haddr_t) -> *mut H5FD_t>,
    pub close: Option<extern "C" fn(*mut H5FD_t) -> herr_t>,
    pub cmp: Option<extern "C" fn(*const H5FD_t, *const H5FD_t) -> c_int>,
    pub query: Option<extern "C" fn(*const H5FD_t, *mut c_ulong) -> herr_t>,
    pub get_type_map: Option<extern "C" fn(*const H5FD_t, *mut H5FD_mem_t) -> herr_t>,
    pub alloc: Option<extern "C" fn(*mut H5FD_t, H5FD_mem_t, hid_t, hsize_t) -> haddr_t>,
    pub free: Option<extern "C" fn(*mut H5FD_t, H5FD_mem_t, hid_t, haddr_t, hsize_t) -> herr_t>,
    pub get_eoa: Option<extern "C" fn(*const H5FD_t, H5FD_mem_t) -> haddr_t>,
    pub set_eoa: Option<extern "C" fn(*mut H5FD_t, H5FD_mem_t, haddr_t) -> herr_t>,
    pub get_eof: Option<extern "C" fn(*const H5FD_t, H5FD_mem_t) -> haddr_t>,
    pub get_handle: Option<extern "C" fn(*mut H5FD_t, hid_t, *mut *mut c_void) -> herr_t>,
    pub read: Option<extern "C" fn(*mut H5FD_t, H5FD_mem_t, hid_t, haddr_t, usize, *mut c_void) -> herr_t>,
    pub write: Option<extern "C" fn(*mut H5FD_t, H5FD_mem_t, hid_t, haddr_t, usize, *const c_void) -> herr_t>,
    pub read_vector: Option<
        extern "C" fn(*mut H5FD_t, hid_t, u32, *mut H5FD_mem_t, *mut haddr_t, *mut usize, *mut *mut c_void) -> herr_t,
    >,
    pub write_vector: Option<
        extern "C" fn(*mut H5FD_t, hid_t, u32, *mut H5FD_mem_t, *mut haddr_t, *mut usize, *mut *const c_void) -> herr_t,
    >,
    pub read_selection: Option<
        extern "C" fn(
            *mut H5FD_t,
            H5FD_mem_t,
            hid_t,
            usize,
            *mut hid_t,
            *mut hid_t,
            *mut haddr_t,
            *mut usize,
            *mut *mut c_void,
        ) -> herr_t,
    >,
    pub write_selection: Option<
        extern "C" fn(
            *mut H5FD_t,
            H5FD_mem_t,
            hid_t,
            usize,
            *mut hid_t,
            *mut hid_t,
            *mut haddr_t,
            *mut usize,
            *mut *const c_void,
        ) -> herr_t,
    >,
    pub flush: Option<extern "C" fn(*mut H5FD_t, hid_t, bool) -> herr_t>,
    pub truncate: Option<extern "C" fn(*mut H5FD_t, hid_t, bool) -> herr_t>,
    pub lock: Option<extern "C" fn(*mut H5FD_t, bool) -> herr_t>,
    pub unlock: Option<extern "C" fn(*mut H5FD_t) -> herr_t>,
    pub del: Option<extern "C" fn(*const c_char, hid_t) -> herr_t>,
    pub ctl: Option<extern "C" fn(*mut H5FD_t, u64, u64, *const c_void, *mut *mut c_void) -> herr_t>,
    pub fl_map: [H5FD_mem_t; H5FD_MEM_NTYPES as usize],
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5FD_free_t {
    pub addr: haddr_t,
    pub size: hsize_t,
    pub next: *mut H5FD_free_t,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5FD_t {
    pub driver_id: hid_t,
    pub cls: *const H5FD_class_t,
    pub fileno: c_ulong,
    pub access_flags: c_uint,
    pub feature_flags: c_ulong,
    pub maxaddr: haddr_t,
    pub base_addr: haddr_t,
    pub threshold: hsize_t,
    pub alignment: hsize_t,
    pub paged_aggr: bool,
}

pub type H5FD_init_t = Option<extern "C" fn() -> hid_t>;
