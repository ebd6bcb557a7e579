//! What any object is created with, and what a group is.

use pentad_engine::{CreationOrder, GroupInfo, GroupSpec, ObjectSpec, Phases};
use pentad_format::pipeline::Pipeline;

use super::{Kind, Parts, create, edit, narrow, read, view};
use crate::prelude::*;

#[derive(Clone, Default, PartialEq)]
pub struct ObjectCreation {
    pub spec: ObjectSpec,
    pub pipeline: Pipeline,
}

#[derive(Clone, Default, PartialEq)]
pub struct GroupCreation {
    pub link_order: CreationOrder,
    pub info: GroupInfo,
    pub heap_size_hint: u32,
}

impl Parts {
    pub fn group_spec(&self) -> GroupSpec {
        let (ObjectCreation { spec, pipeline }, &GroupCreation { link_order, info, heap_size_hint }) =
            (self.get(), self.get());
        GroupSpec { object: *spec, link_order, info, heap_size_hint, pipeline: pipeline.clone() }
    }
}

impl From<GroupSpec> for Parts {
    fn from(GroupSpec { object, link_order, info, heap_size_hint, pipeline }: GroupSpec) -> Self {
        let group = GroupCreation { link_order, info, heap_size_hint };
        Self::default().with(ObjectCreation { spec: object, pipeline }).with(group)
    }
}

/// What a creation list of any object says of all objects.
pub fn object_spec(list: hid_t) -> Result<ObjectSpec> {
    Ok(read::<ObjectCreation>(list)?.spec)
}

/// The creation list of a named type.
pub fn for_object(spec: ObjectSpec) -> Result<hid_t> {
    create(Kind::DatatypeCreate, Parts::default().with(ObjectCreation { spec, ..Default::default() }))
}

pub fn group_spec(list: hid_t) -> Result<GroupSpec> {
    view(list, Kind::GroupCreate, Parts::group_spec)
}

pub fn for_group(spec: GroupSpec) -> Result<hid_t> {
    create(Kind::GroupCreate, spec.into())
}

fn order(flags: c_uint) -> Result<CreationOrder> {
    ensure!(flags & 3 != H5P_CRT_ORDER_INDEXED, "tracking creation order is required for index");
    Ok(CreationOrder::from_bits(flags as u8))
}

fn phases(max_compact: c_uint, min_dense: c_uint) -> Result<Phases> {
    if max_compact < min_dense {
        return Err(Error::bad_range("max compact value must be >= min dense value"));
    }
    Ok(Phases { max_compact: narrow(max_compact, "the max compact value")?, min_dense: min_dense as u16 })
}

/// Sets whether an object's times are recorded.
#[api]
pub fn H5Pset_obj_track_times(list: hid_t, track_times: bool) -> Result<()> {
    edit(list, |it: &mut ObjectCreation| it.spec.track_times = track_times)
}

/// Tells whether an object's times are recorded.
#[api]
pub fn H5Pget_obj_track_times(list: hid_t, track_times: Out<bool>) -> Result<()> {
    object_spec(list).map(|spec| track_times.set(spec.track_times))
}

/// Sets whether the creation order of attributes is tracked and indexed.
#[api]
pub fn H5Pset_attr_creation_order(list: hid_t, flags: c_uint) -> Result<()> {
    let order = order(flags)?;
    edit(list, |it: &mut ObjectCreation| it.spec.attribute_order = order)
}

/// Tells whether the creation order of attributes is tracked and indexed.
#[api]
pub fn H5Pget_attr_creation_order(list: hid_t, flags: Out<c_uint>) -> Result<()> {
    object_spec(list).map(|spec| flags.set(spec.attribute_order.bits().into()))
}

/// Sets when attributes move to dense storage and back.
#[api]
pub fn H5Pset_attr_phase_change(list: hid_t, max_compact: c_uint, min_dense: c_uint) -> Result<()> {
    let phases = phases(max_compact, min_dense)?;
    edit(list, |it: &mut ObjectCreation| it.spec.attribute_phases = phases)
}

/// Tells when attributes move to dense storage and back.
#[api]
pub fn H5Pget_attr_phase_change(list: hid_t, max_compact: Out<c_uint>, min_dense: Out<c_uint>) -> Result<()> {
    let phases = object_spec(list)?.attribute_phases;
    max_compact.set(phases.max_compact.into());
    min_dense.set(phases.min_dense.into());
    Ok(())
}

/// Sets whether the creation order of links is tracked and indexed.
#[api]
pub fn H5Pset_link_creation_order(list: hid_t, flags: c_uint) -> Result<()> {
    let order = order(flags)?;
    edit(list, |it: &mut GroupCreation| it.link_order = order)
}

/// Tells whether the creation order of links is tracked and indexed.
#[api]
pub fn H5Pget_link_creation_order(list: hid_t, flags: Out<c_uint>) -> Result<()> {
    read::<GroupCreation>(list).map(|it| flags.set(it.link_order.bits().into()))
}

/// Sets when links move to dense storage and back.
#[api]
pub fn H5Pset_link_phase_change(list: hid_t, max_compact: c_uint, min_dense: c_uint) -> Result<()> {
    let phases = phases(max_compact, min_dense)?;
    edit(list, |it: &mut GroupCreation| it.info.phases = phases)
}

/// Tells when links move to dense storage and back.
#[api]
pub fn H5Pget_link_phase_change(list: hid_t, max_compact: Out<c_uint>, min_dense: Out<c_uint>) -> Result<()> {
    let phases = read::<GroupCreation>(list)?.info.phases;
    max_compact.set(phases.max_compact.into());
    min_dense.set(phases.min_dense.into());
    Ok(())
}

/// Sets how many links, with names how long, a new group has room for.
#[api]
pub fn H5Pset_est_link_info(list: hid_t, links: c_uint, name_length: c_uint) -> Result<()> {
    let estimate = (narrow(links, "the number of links")?, narrow(name_length, "the length of names")?);
    edit(list, |it: &mut GroupCreation| (it.info.estimated_links, it.info.estimated_name_length) = estimate)
}

/// Tells how many links, with names how long, a new group has room for.
#[api]
pub fn H5Pget_est_link_info(list: hid_t, links: Out<c_uint>, name_length: Out<c_uint>) -> Result<()> {
    let info = read::<GroupCreation>(list)?.info;
    links.set(info.estimated_links.into());
    name_length.set(info.estimated_name_length.into());
    Ok(())
}

/// Sets the room for names in a new old-style group.
#[api]
pub fn H5Pset_local_heap_size_hint(list: hid_t, size: usize) -> Result<()> {
    let size = narrow(size, "the heap's size")?;
    edit(list, |it: &mut GroupCreation| it.heap_size_hint = size)
}

/// Gives the room for names in a new old-style group.
#[api]
pub fn H5Pget_local_heap_size_hint(list: hid_t, size: Out<usize>) -> Result<()> {
    read::<GroupCreation>(list).map(|it| size.set(it.heap_size_hint as usize))
}
