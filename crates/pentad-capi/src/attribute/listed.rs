//! Attributes by their positions.

use pentad_engine::{Attribute, Object, Order};

use super::{HERE, OpenAttribute, info, owner};
use crate::ffi::callback;
use crate::listing::{Members, Names, Sequence};
use crate::location;
use crate::prelude::*;

impl Members for Object {
    type Item = Attribute;

    fn count(&self) -> pentad_engine::Result<u64> {
        self.attribute_count()
    }

    fn at(&self, order: Order, position: u64) -> pentad_engine::Result<Attribute> {
        self.attribute_at(order, position)
    }

    fn all(&self, order: Order) -> pentad_engine::Result<Vec<Attribute>> {
        self.attributes(order)
    }
}

fn at(
    location: hid_t,
    path: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    link_access: hid_t,
) -> Result<OpenAttribute> {
    let owner = owner(location, path, link_access)?;
    Ok(OpenAttribute { attribute: Sequence::new(index, order)?.item(&*owner, position)?, owner })
}

/// Opens the attribute at a position.
#[api(H5E_ATTR, H5E_CANTOPENOBJ, "unable to open attribute", async = H5Aopen_by_idx_async)]
pub fn H5Aopen_by_idx(
    location: hid_t,
    path: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    _access: hid_t,
    link_access: hid_t,
) -> Result<hid_t> {
    id::create(at(location, path, index, order, position, link_access)?)
}

/// Opens the attribute at a position in creation order.
#[api(H5E_ATTR, H5E_CANTOPENOBJ, "unable to open attribute")]
pub fn H5Aopen_idx(object: hid_t, position: c_uint) -> Result<hid_t> {
    id::create(at(object, HERE.into(), H5_INDEX_CRT_ORDER, H5_ITER_INC, position.into(), H5P_DEFAULT)?)
}

/// Describes the attribute at a position.
#[api(H5E_ATTR, H5E_CANTGET, "unable to get attribute info")]
pub fn H5Aget_info_by_idx(
    location: hid_t,
    path: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    attribute_info: Out<H5A_info_t>,
    link_access: hid_t,
) -> Result<()> {
    attribute_info.put(info(&at(location, path, index, order, position, link_access)?.attribute))
}

/// Gives the name of the attribute at a position.
#[api(H5E_ATTR, H5E_CANTGET, "unable to get name")]
pub fn H5Aget_name_by_idx(
    location: hid_t,
    path: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    name: Out<c_char>,
    size: usize,
    link_access: hid_t,
) -> Result<isize> {
    Ok(name.text(size, at(location, path, index, order, position, link_access)?.attribute.name()))
}

/// Deletes the attribute at a position.
#[api(H5E_ATTR, H5E_CANTDELETE, "unable to delete attribute")]
pub fn H5Adelete_by_idx(
    location: hid_t,
    path: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: hsize_t,
    link_access: hid_t,
) -> Result<()> {
    let OpenAttribute { attribute, owner } = at(location, path, index, order, position, link_access)?;
    Ok(owner.delete_attribute(attribute.name())?)
}

/// Counts the attributes of an object.
#[api(H5E_ATTR, H5E_CANTGET, "unable to get attribute count for object")]
pub fn H5Aget_num_attrs(object: hid_t) -> Result<c_int> {
    Ok(location::get(object)?.attribute_count()? as c_int)
}

fn iterate(
    object: hid_t,
    sequence: Sequence,
    position: Out<hsize_t>,
    mut visit: impl FnMut(*const c_char, &Attribute) -> herr_t,
) -> Result<herr_t> {
    let (owner, mut names) = (owner(object, HERE.into(), H5P_DEFAULT)?, Names::default());
    sequence.iterate(&*owner, position, |attribute| Ok(visit(names.lend(attribute.name()), attribute)))
}

/// Calls a function for each attribute of an object.
#[api(H5E_ATTR, H5E_BADITER, "error iterating over attributes")]
pub fn H5Aiterate2(
    object: hid_t,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: Out<hsize_t>,
    callback: H5A_operator2_t,
    data: *mut c_void,
) -> Result<herr_t> {
    let callback = callback::required(callback)?;
    iterate(object, Sequence::new(index, order)?, position, |name, found| callback(object, name, &info(found), data))
}

/// Calls a function for each attribute of the object at a path.
#[api(H5E_ATTR, H5E_BADITER, "error iterating over attributes")]
pub fn H5Aiterate_by_name(
    location: hid_t,
    path: Text,
    index: H5_index_t,
    order: H5_iter_order_t,
    position: Out<hsize_t>,
    callback: H5A_operator2_t,
    data: *mut c_void,
    link_access: hid_t,
) -> Result<herr_t> {
    let object = id::Owned::new(location::id(owner(location, path, link_access)?)?);
    H5Aiterate2(object.get(), index, order, position, callback, data)
}

/// Calls a function with the name of each attribute, in creation order.
#[api(H5E_ATTR, H5E_BADITER, "error iterating over attributes")]
pub fn H5Aiterate1(
    object: hid_t,
    position: Out<c_uint>,
    callback: H5A_operator1_t,
    data: *mut c_void,
) -> Result<herr_t> {
    let (callback, mut next) = (callback::required(callback)?, position.get().unwrap_or(0).into());
    let sequence = Sequence { order: Order::Creation, is_reversed: false };
    let outcome = iterate(object, sequence, Out::from(&mut next), |name, _| callback(object, name, data));
    position.set(next as c_uint);
    outcome
}
