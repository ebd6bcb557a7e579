//! Properties by name, and those that a program adds to a list or a class.

use std::ffi::CString;

use bstr::ByteSlice;

use super::serial::BuiltIn;
use super::{List, class};
use crate::ffi::callback;
use crate::ffi::heap::c_string;
use crate::prelude::*;

/// A property of the program's own.
#[derive(Clone)]
pub struct Property {
    pub name: CString,
    value: Vec<u8>,
    create: H5P_prp_create_func_t,
    set: H5P_prp_set_func_t,
    get: H5P_prp_get_func_t,
    delete: H5P_prp_delete_func_t,
    copy: H5P_prp_copy_func_t,
    compare: H5P_prp_compare_func_t,
    close: H5P_prp_close_func_t,
}

impl PartialEq for Property {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.value, &other.value);
        let by_program = |compare: extern "C" fn(_, _, _) -> c_int| {
            compare(ours.as_ptr().cast::<c_void>(), theirs.as_ptr().cast::<c_void>(), ours.len()) == 0
        };
        self.name == other.name && ours.len() == theirs.len() && self.compare.map_or_else(|| ours == theirs, by_program)
    }
}

fn check(status: Option<herr_t>) -> Result<()> {
    if status.is_some_and(|status| status < 0) { Err(Error::callback("property's")) } else { Ok(()) }
}

impl Property {
    fn tell(&mut self, callback: H5P_prp_cb1_t) -> Result<()> {
        check(callback.map(|call| call(self.name.as_ptr(), self.value.len(), self.value.as_mut_ptr().cast())))
    }

    fn tell_in(&mut self, list: hid_t, callback: H5P_prp_cb2_t) -> Result<()> {
        check(callback.map(|call| call(list, self.name.as_ptr(), self.value.len(), self.value.as_mut_ptr().cast())))
    }

    pub fn create(&mut self) -> Result<()> {
        self.tell(self.create)
    }

    pub fn copied(&mut self) -> Result<()> {
        self.tell(self.copy)
    }

    pub fn close(&mut self) -> Result<()> {
        self.tell(self.close)
    }
}

fn position(properties: &[Property], name: &[u8]) -> Option<usize> {
    properties.iter().position(|property| property.name.as_bytes() == name)
}

fn missing(name: &[u8]) -> Error {
    Error::new(&H5E_PLIST, &H5E_NOTFOUND, format!("the property {:?} does not exist", name.as_bstr()))
}

fn add(properties: &mut Vec<Property>, property: Property) -> Result<()> {
    if position(properties, property.name.as_bytes()).is_some() {
        return Err(Error::new(&H5E_PLIST, &H5E_EXISTS, format!("the property {:?} already exists", property.name)));
    }
    properties.push(property);
    Ok(())
}

fn take(properties: &mut Vec<Property>, name: &[u8]) -> Result<Property> {
    Ok(properties.remove(position(properties, name).ok_or_else(|| missing(name))?))
}

/// A copy of the program's properties in a list or a class.
fn all(owner: hid_t) -> Result<Vec<Property>> {
    Ok(match id::kind(owner) {
        H5I_GENPROP_CLS => class::get(owner)?.properties(),
        _ => id::get::<List>(owner)?.custom.clone(),
    })
}

fn find(owner: hid_t, name: &[u8]) -> Result<Property> {
    take(&mut all(owner)?, name)
}

fn kind(owner: hid_t) -> Result<class::Kind> {
    Ok(if id::kind(owner) == H5I_GENPROP_CLS { class::get(owner)?.kind } else { id::get::<List>(owner)?.class.kind })
}

fn built_in(owner: hid_t, name: &[u8]) -> Result<Option<&'static BuiltIn>> {
    Ok(BuiltIn::named(kind(owner)?, name))
}

/// The names and sizes of the properties of a list or a class, in order.
fn listing(owner: hid_t) -> Result<Vec<(CString, usize)>> {
    let mut listing: Vec<_> = all(owner)?.into_iter().map(|property| (property.name, property.value.len())).collect();
    listing.extend(BuiltIn::all(kind(owner)?).map(|property| (c_string(property.name), property.size)));
    listing.sort();
    Ok(listing)
}

/// Adds a property to a class.
#[api(H5E_PLIST, H5E_CANTREGISTER, "unable to register property in class")]
pub fn H5Pregister2(
    class: hid_t,
    name: Text,
    size: usize,
    default_value: Out<c_void>,
    create: H5P_prp_create_func_t,
    set: H5P_prp_set_func_t,
    get: H5P_prp_get_func_t,
    delete: H5P_prp_delete_func_t,
    copy: H5P_prp_copy_func_t,
    compare: H5P_prp_compare_func_t,
    close: H5P_prp_close_func_t,
) -> Result<()> {
    let (name, value) = (c_string(name.name()?), default_value.bytes(size)?.to_vec());
    let property = Property { name, value, create, set, get, delete, copy, compare, close };
    add(&mut class::get(class)?.registered_mut(), property)
}

/// Adds a property to a class, with no function to compare it.
#[api(H5E_PLIST, H5E_CANTREGISTER, "unable to register property in class")]
pub fn H5Pregister1(
    class: hid_t,
    name: Text,
    size: usize,
    default_value: Out<c_void>,
    create: H5P_prp_create_func_t,
    set: H5P_prp_set_func_t,
    get: H5P_prp_get_func_t,
    delete: H5P_prp_delete_func_t,
    copy: H5P_prp_copy_func_t,
    close: H5P_prp_close_func_t,
) -> Result<()> {
    H5Pregister2(class, name, size, default_value, create, set, get, delete, copy, None, close)
}

/// Removes a property from a class.
#[api(H5E_PLIST, H5E_CANTREGISTER, "unable to remove property from class")]
pub fn H5Punregister(class: hid_t, name: Text) -> Result<()> {
    take(&mut class::get(class)?.registered_mut(), name.name()?).map(drop)
}

/// Adds a property to one list.
#[api(H5E_PLIST, H5E_CANTREGISTER, "unable to register property in plist")]
pub fn H5Pinsert2(
    list: hid_t,
    name: Text,
    size: usize,
    value: Out<c_void>,
    set: H5P_prp_set_func_t,
    get: H5P_prp_get_func_t,
    delete: H5P_prp_delete_func_t,
    copy: H5P_prp_copy_func_t,
    compare: H5P_prp_compare_func_t,
    close: H5P_prp_close_func_t,
) -> Result<()> {
    let (name, value) = (c_string(name.name()?), value.bytes(size)?.to_vec());
    let property = Property { name, value, create: None, set, get, delete, copy, compare, close };
    add(&mut id::get_mut::<List>(list)?.custom, property)
}

/// Adds a property to one list, with no function to compare it.
#[api(H5E_PLIST, H5E_CANTREGISTER, "unable to register property in plist")]
pub fn H5Pinsert1(
    list: hid_t,
    name: Text,
    size: usize,
    value: Out<c_void>,
    set: H5P_prp_set_func_t,
    get: H5P_prp_get_func_t,
    delete: H5P_prp_delete_func_t,
    copy: H5P_prp_copy_func_t,
    close: H5P_prp_close_func_t,
) -> Result<()> {
    H5Pinsert2(list, name, size, value, set, get, delete, copy, None, close)
}

/// Removes one of the program's properties from a list.
#[api(H5E_PLIST, H5E_CANTDELETE, "unable to remove property")]
pub fn H5Premove(list: hid_t, name: Text) -> Result<()> {
    let mut property = take(&mut id::get_mut::<List>(list)?.custom, name.name()?)?;
    property.tell_in(list, property.delete)
}

/// Sets a property by its name.
#[api(H5E_PLIST, H5E_CANTSET, "unable to set value in plist")]
pub fn H5Pset(list: hid_t, name: Text, value: In<c_void>) -> Result<()> {
    let name = name.name()?;
    if let Some(property) = built_in(list, name)? {
        return property.set(&mut id::get_mut::<List>(list)?.parts, value.bytes(property.size)?);
    }
    let mut old = find(list, name)?;
    ensure!(!old.value.is_empty(), "the property has no value");
    let mut new = Property { value: value.bytes(old.value.len())?.to_vec(), ..old.clone() };
    new.tell_in(list, new.set)?;
    old.tell_in(list, old.delete)?;
    let mut list = id::get_mut::<List>(list)?;
    take(&mut list.custom, name).and_then(|_| add(&mut list.custom, new))
}

/// Gives a property by its name.
#[api(H5E_PLIST, H5E_CANTGET, "unable to query property value")]
pub fn H5Pget(list: hid_t, name: Text, value: Out<c_void>) -> Result<()> {
    let name = name.name()?;
    if let Some(property) = built_in(list, name)? {
        return property.get(&id::get::<List>(list)?.parts, value.bytes(property.size)?);
    }
    let mut property = find(list, name)?;
    ensure!(!property.value.is_empty(), "the property has no value");
    property.tell_in(list, property.get)?;
    value.bytes(property.value.len())?.copy_from_slice(&property.value);
    Ok(())
}

/// Copies a property from one list to another, or from one class to another.
#[api(H5E_PLIST, H5E_CANTCOPY, "can't copy property")]
pub fn H5Pcopy_prop(destination: hid_t, source: hid_t, name: Text) -> Result<()> {
    ensure!(id::kind(destination) == id::kind(source), "not the same kind of property objects");
    if let Some(property) = built_in(source, name.name()?)?.filter(|_| id::kind(source) == H5I_GENPROP_LST) {
        built_in(destination, name.name()?)?.ok_or_else(|| missing(property.name.as_bytes()))?;
        let parts = id::get::<List>(source)?.parts.clone();
        return property.copy(&parts, &mut id::get_mut::<List>(destination)?.parts);
    }
    let mut property = find(source, name.name()?)?;
    if id::kind(source) == H5I_GENPROP_CLS {
        let class = class::get(destination)?;
        let mut registered = class.registered_mut();
        registered.retain(|old| old.name != property.name);
        return add(&mut registered, property);
    }
    if H5Pexist(destination, name)? {
        H5Premove(destination, name)?;
        property.copied()?;
    } else {
        property.create()?;
    }
    add(&mut id::get_mut::<List>(destination)?.custom, property)
}

/// Tells whether a list or a class has a property.
#[api]
pub fn H5Pexist(owner: hid_t, name: Text) -> Result<bool> {
    let name = name.name()?;
    Ok(listing(owner)?.iter().any(|(known, _)| known.as_bytes() == name))
}

/// Gives the size of a property's value.
#[api]
pub fn H5Pget_size(owner: hid_t, name: Text, size: Out<usize>) -> Result<()> {
    let name = name.name()?;
    size.put(listing(owner)?.iter().find(|(known, _)| known.as_bytes() == name).ok_or_else(|| missing(name))?.1)
}

/// Counts the properties of a list or a class.
#[api]
pub fn H5Pget_nprops(owner: hid_t, count: Out<usize>) -> Result<()> {
    count.put(listing(owner)?.len())
}

/// Calls a function with the name of each property of a list or a class.
#[api]
pub fn H5Piterate(owner: hid_t, index: Out<c_int>, callback: H5P_iterate_t, data: *mut c_void) -> Result<c_int> {
    let callback = callback::required(callback)?;
    let (listing, first) = (listing(owner)?, index.get().unwrap_or(0));
    for (at, (name, _)) in (0..).zip(&listing).skip_while(|(at, _)| *at < first) {
        index.set(at);
        match callback(owner, name.as_ptr(), data) {
            0 => {}
            verdict => return Ok(verdict),
        }
    }
    index.set(listing.len() as c_int);
    Ok(0)
}
