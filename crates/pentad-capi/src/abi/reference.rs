//! References.

use super::*;

pub const H5R_OBJ_REF_BUF_SIZE: usize = 8;
pub const H5R_DSET_REG_REF_BUF_SIZE: usize = 12;
pub const H5R_REF_BUF_SIZE: c_int = 64;
pub const H5R_OBJECT: H5R_type_t = H5R_OBJECT1;
pub const H5R_DATASET_REGION: H5R_type_t = H5R_DATASET_REGION1;

c_enum!(H5R_type_t {
    H5R_BADTYPE = -1,
    H5R_OBJECT1 = 0,
    H5R_DATASET_REGION1 = 1,
    H5R_OBJECT2 = 2,
    H5R_DATASET_REGION2 = 3,
    H5R_ATTR = 4,
    H5R_MAXTYPE = 5,
});

pub type hobj_ref_t = haddr_t;

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct hdset_reg_ref_t {
    pub __data: [u8; 12],
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub union H5R_ref_u_t {
    pub __data: [u8; 64],
    pub align: i64,
}

#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct H5R_ref_t {
    pub u: H5R_ref_u_t,
}
