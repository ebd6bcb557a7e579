//! The forms of H5LT's functions that are named after a C type.

use super::attributes::{H5LT_set_attribute_numerical, H5LTget_attribute};
use super::{H5LTmake_dataset, H5LTread_dataset};
use crate::datatype::*;
use crate::prelude::*;

fn native_char() -> hid_t {
    if c_char::MIN == 0 { H5T_NATIVE_UCHAR.get() } else { H5T_NATIVE_SCHAR.get() }
}

/// Stores a dataset of `char`.
#[api]
pub fn H5LTmake_dataset_char(at: hid_t, name: Text, rank: c_int, dims: In<hsize_t>, data: In<c_char>) -> Result<()> {
    H5LTmake_dataset(at, name, rank, dims, native_char(), data.untyped())
}

/// Reads a dataset as `char`.
#[api]
pub fn H5LTread_dataset_char(at: hid_t, name: Text, data: Out<c_char>) -> Result<()> {
    H5LTread_dataset(at, name, native_char(), data.untyped())
}

/// Stores a dataset of `short`.
#[api]
pub fn H5LTmake_dataset_short(at: hid_t, name: Text, rank: c_int, dims: In<hsize_t>, data: In<c_short>) -> Result<()> {
    H5LTmake_dataset(at, name, rank, dims, H5T_NATIVE_SHORT.get(), data.untyped())
}

/// Reads a dataset as `short`.
#[api]
pub fn H5LTread_dataset_short(at: hid_t, name: Text, data: Out<c_short>) -> Result<()> {
    H5LTread_dataset(at, name, H5T_NATIVE_SHORT.get(), data.untyped())
}

/// Stores a dataset of `int`.
#[api]
pub fn H5LTmake_dataset_int(at: hid_t, name: Text, rank: c_int, dims: In<hsize_t>, data: In<c_int>) -> Result<()> {
    H5LTmake_dataset(at, name, rank, dims, H5T_NATIVE_INT.get(), data.untyped())
}

/// Reads a dataset as `int`.
#[api]
pub fn H5LTread_dataset_int(at: hid_t, name: Text, data: Out<c_int>) -> Result<()> {
    H5LTread_dataset(at, name, H5T_NATIVE_INT.get(), data.untyped())
}

/// Stores a dataset of `long`.
#[api]
pub fn H5LTmake_dataset_long(at: hid_t, name: Text, rank: c_int, dims: In<hsize_t>, data: In<c_long>) -> Result<()> {
    H5LTmake_dataset(at, name, rank, dims, H5T_NATIVE_LONG.get(), data.untyped())
}

/// Reads a dataset as `long`.
#[api]
pub fn H5LTread_dataset_long(at: hid_t, name: Text, data: Out<c_long>) -> Result<()> {
    H5LTread_dataset(at, name, H5T_NATIVE_LONG.get(), data.untyped())
}

/// Stores a dataset of `float`.
#[api]
pub fn H5LTmake_dataset_float(at: hid_t, name: Text, rank: c_int, dims: In<hsize_t>, data: In<f32>) -> Result<()> {
    H5LTmake_dataset(at, name, rank, dims, H5T_NATIVE_FLOAT.get(), data.untyped())
}

/// Reads a dataset as `float`.
#[api]
pub fn H5LTread_dataset_float(at: hid_t, name: Text, data: Out<f32>) -> Result<()> {
    H5LTread_dataset(at, name, H5T_NATIVE_FLOAT.get(), data.untyped())
}

/// Stores a dataset of `double`.
#[api]
pub fn H5LTmake_dataset_double(at: hid_t, name: Text, rank: c_int, dims: In<hsize_t>, data: In<f64>) -> Result<()> {
    H5LTmake_dataset(at, name, rank, dims, H5T_NATIVE_DOUBLE.get(), data.untyped())
}

/// Reads a dataset as `double`.
#[api]
pub fn H5LTread_dataset_double(at: hid_t, name: Text, data: Out<f64>) -> Result<()> {
    H5LTread_dataset(at, name, H5T_NATIVE_DOUBLE.get(), data.untyped())
}

/// Sets an attribute of `char`.
#[api]
pub fn H5LTset_attribute_char(at: hid_t, path: Text, name: Text, data: In<c_char>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, native_char(), data.untyped())
}

/// Reads an attribute as `char`.
#[api]
pub fn H5LTget_attribute_char(at: hid_t, path: Text, name: Text, data: Out<c_char>) -> Result<()> {
    H5LTget_attribute(at, path, name, native_char(), data.untyped())
}

/// Sets an attribute of `short`.
#[api]
pub fn H5LTset_attribute_short(at: hid_t, path: Text, name: Text, data: In<c_short>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_SHORT.get(), data.untyped())
}

/// Reads an attribute as `short`.
#[api]
pub fn H5LTget_attribute_short(at: hid_t, path: Text, name: Text, data: Out<c_short>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_SHORT.get(), data.untyped())
}

/// Sets an attribute of `int`.
#[api]
pub fn H5LTset_attribute_int(at: hid_t, path: Text, name: Text, data: In<c_int>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_INT.get(), data.untyped())
}

/// Reads an attribute as `int`.
#[api]
pub fn H5LTget_attribute_int(at: hid_t, path: Text, name: Text, data: Out<c_int>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_INT.get(), data.untyped())
}

/// Sets an attribute of `long`.
#[api]
pub fn H5LTset_attribute_long(at: hid_t, path: Text, name: Text, data: In<c_long>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_LONG.get(), data.untyped())
}

/// Reads an attribute as `long`.
#[api]
pub fn H5LTget_attribute_long(at: hid_t, path: Text, name: Text, data: Out<c_long>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_LONG.get(), data.untyped())
}

/// Sets an attribute of `float`.
#[api]
pub fn H5LTset_attribute_float(at: hid_t, path: Text, name: Text, data: In<f32>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_FLOAT.get(), data.untyped())
}

/// Reads an attribute as `float`.
#[api]
pub fn H5LTget_attribute_float(at: hid_t, path: Text, name: Text, data: Out<f32>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_FLOAT.get(), data.untyped())
}

/// Sets an attribute of `double`.
#[api]
pub fn H5LTset_attribute_double(at: hid_t, path: Text, name: Text, data: In<f64>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_DOUBLE.get(), data.untyped())
}

/// Reads an attribute as `double`.
#[api]
pub fn H5LTget_attribute_double(at: hid_t, path: Text, name: Text, data: Out<f64>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_DOUBLE.get(), data.untyped())
}

/// Sets an attribute of `unsigned char`.
#[api]
pub fn H5LTset_attribute_uchar(at: hid_t, path: Text, name: Text, data: In<c_uchar>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_UCHAR.get(), data.untyped())
}

/// Reads an attribute as `unsigned char`.
#[api]
pub fn H5LTget_attribute_uchar(at: hid_t, path: Text, name: Text, data: Out<c_uchar>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_UCHAR.get(), data.untyped())
}

/// Sets an attribute of `unsigned short`.
#[api]
pub fn H5LTset_attribute_ushort(at: hid_t, path: Text, name: Text, data: In<c_ushort>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_USHORT.get(), data.untyped())
}

/// Reads an attribute as `unsigned short`.
#[api]
pub fn H5LTget_attribute_ushort(at: hid_t, path: Text, name: Text, data: Out<c_ushort>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_USHORT.get(), data.untyped())
}

/// Sets an attribute of `unsigned`.
#[api]
pub fn H5LTset_attribute_uint(at: hid_t, path: Text, name: Text, data: In<c_uint>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_UINT.get(), data.untyped())
}

/// Reads an attribute as `unsigned`.
#[api]
pub fn H5LTget_attribute_uint(at: hid_t, path: Text, name: Text, data: Out<c_uint>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_UINT.get(), data.untyped())
}

/// Sets an attribute of `unsigned long`.
#[api]
pub fn H5LTset_attribute_ulong(at: hid_t, path: Text, name: Text, data: In<c_ulong>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_ULONG.get(), data.untyped())
}

/// Reads an attribute as `unsigned long`.
#[api]
pub fn H5LTget_attribute_ulong(at: hid_t, path: Text, name: Text, data: Out<c_ulong>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_ULONG.get(), data.untyped())
}

/// Sets an attribute of `long long`.
#[api]
pub fn H5LTset_attribute_long_long(at: hid_t, path: Text, name: Text, data: In<c_longlong>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_LLONG.get(), data.untyped())
}

/// Reads an attribute as `long long`.
#[api]
pub fn H5LTget_attribute_long_long(at: hid_t, path: Text, name: Text, data: Out<c_longlong>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_LLONG.get(), data.untyped())
}

/// Sets an attribute of `unsigned long long`.
#[api]
pub fn H5LTset_attribute_ullong(at: hid_t, path: Text, name: Text, data: In<c_ulonglong>, len: usize) -> Result<()> {
    H5LT_set_attribute_numerical(at, path, name, len, H5T_NATIVE_ULLONG.get(), data.untyped())
}

/// Reads an attribute as `unsigned long long`.
#[api]
pub fn H5LTget_attribute_ullong(at: hid_t, path: Text, name: Text, data: Out<c_ulonglong>) -> Result<()> {
    H5LTget_attribute(at, path, name, H5T_NATIVE_ULLONG.get(), data.untyped())
}
