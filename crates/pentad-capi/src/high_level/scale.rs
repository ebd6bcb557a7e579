//! Dimension scales (H5DS).

use pentad_engine::Object;

use super::Opened;
use crate::ffi::callback;
use crate::location;
use crate::prelude::*;

/// Tells that scales are attached with the original references, which every release reads.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSwith_new_ref(object: hid_t, with_new_references: Out<bool>) -> Result<()> {
    location::get(object)?;
    with_new_references.put(false)
}

/// Marks a dataset as a scale, with a name unless that is null.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSset_scale(scale: hid_t, name: Text) -> Result<()> {
    Ok(Opened::by_id(scale)?.make_scale(name.optional())?)
}

/// Tells whether a dataset is a scale.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSis_scale(dataset: hid_t) -> Result<bool> {
    Ok(Opened::by_id(dataset)?.is_scale()?)
}

/// Gives the name of a scale, and returns its length.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSget_scale_name(scale: hid_t, name: Out<c_char>, size: usize) -> Result<isize> {
    Ok(name.text(size, &Opened::by_id(scale)?.scale_name()?.unwrap_or_default()))
}

/// Attaches a scale to an axis of a dataset.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSattach_scale(dataset: hid_t, scale: hid_t, axis: c_uint) -> Result<()> {
    Ok(Opened::by_id(dataset)?.attach_scale(axis as usize, &*Opened::by_id(scale)?)?)
}

/// Detaches a scale from an axis of a dataset.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSdetach_scale(dataset: hid_t, scale: hid_t, axis: c_uint) -> Result<()> {
    Ok(Opened::by_id(dataset)?.detach_scale(axis as usize, &*Opened::by_id(scale)?)?)
}

/// Tells whether a scale is attached to an axis of a dataset.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSis_attached(dataset: hid_t, scale: hid_t, axis: c_uint) -> Result<bool> {
    Ok(Opened::by_id(dataset)?.has_scale(axis as usize, &*Opened::by_id(scale)?)?)
}

/// Counts the scales of an axis.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSget_num_scales(dataset: hid_t, axis: c_uint) -> Result<c_int> {
    Ok(Opened::by_id(dataset)?.scale_count(axis as usize)? as c_int)
}

/// Calls a function for each scale of an axis from `index` on, until it returns something other than zero.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSiterate_scales(
    dataset: hid_t,
    axis: c_uint,
    index: Out<c_int>,
    visitor: H5DS_iterate_t,
    context: *mut c_void,
) -> Result<c_int> {
    let visitor = callback::required(visitor)?;
    let opened = Opened::by_id(dataset)?;
    let (scales, first) = (opened.scales(axis as usize)?, index.get().unwrap_or(0) as usize);
    ensure!(first < scales.len() || index.is_null(), "the axis has no scale {first}");
    for (position, scale) in scales.iter().enumerate().skip(first) {
        let scale = id::Owned::new(location::id(opened.location.at(Object::clone(scale)))?);
        index.set(position as c_int);
        match visitor(dataset, axis, scale.get(), context) {
            0 => {}
            verdict => return Ok(verdict),
        }
    }
    Ok(0)
}

/// Labels an axis of a dataset.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSset_label(dataset: hid_t, axis: c_uint, label: Text) -> Result<()> {
    Ok(Opened::by_id(dataset)?.set_axis_label(axis as usize, label.bytes()?)?)
}

/// Gives the label of an axis, and returns its length.
#[api(H5E_DATASET, H5E_CANTOPERATE, "dimension scale operation failed", always)]
pub fn H5DSget_label(dataset: hid_t, axis: c_uint, label: Out<c_char>, size: usize) -> Result<isize> {
    Ok(label.text(size, &Opened::by_id(dataset)?.axis_label(axis as usize)?.unwrap_or_default()))
}
