//! Classes of links that a program defines.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bstr::ByteSlice;
use parking_lot::RwLock;
use pentad_engine::{Link, Object, Target};

use super::add;
use crate::ffi::heap::c_string;
use crate::location::{self, Location};
use crate::plist::{self, Kind, LinkSettings, Parts};
use crate::prelude::*;

/// The functions of an `H5L_class_t`.
#[derive(Clone, Copy)]
pub struct Class {
    create_func: H5L_create_func_t,
    pub move_func: H5L_move_func_t,
    pub copy_func: H5L_copy_func_t,
    trav_func: H5L_traverse_func_t,
    del_func: H5L_delete_func_t,
    query_func: H5L_query_func_t,
}

static CLASSES: RwLock<BTreeMap<H5L_type_t, Class>> = RwLock::new(BTreeMap::new());

/// Spares most programs the lock.
static HAS_HAD_CLASSES: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn any() -> bool {
    HAS_HAD_CLASSES.load(Relaxed) && !CLASSES.read().is_empty()
}

fn class(number: H5L_type_t) -> Result<Class> {
    let class = CLASSES.read().get(&number).copied();
    class.ok_or_else(|| Error::new(&H5E_LINK, &H5E_NOTREGISTERED, format!("link class {number} is not registered")))
}

fn check(status: herr_t) -> Result<()> {
    if status < 0 { Err(Error::callback("link class's")) } else { Ok(()) }
}

/// The link at `path` with its class and data, if it is of a registered class.
fn find(start: &Location, path: &[u8], access: hid_t) -> Result<Option<(Link, Class, Vec<u8>)>> {
    if !any() {
        return Ok(None);
    }
    let link = start.group().link_with(path, &plist::link_access(access)?)?;
    let (class, data) = (class(link.target.class().into()).ok(), link.target.value());
    Ok(class.map(|class| (link, class, data)))
}

/// An id of the group that holds the last part of `path`.
fn holder(start: &Location, path: &[u8], access: hid_t) -> Result<id::Owned> {
    let folder = path.trim_end_with(|c| c == '/').rfind_byte(b'/').map_or(&b"."[..], |slash| &path[..=slash]);
    location::id(start.open(folder, access)?).map(id::Owned::new)
}

/// Tells the class of the link at `path` that it has been moved or copied there.
pub fn arrived(start: &Location, path: &[u8], access: hid_t, choose: fn(Class) -> H5L_move_func_t) -> Result<()> {
    let Some((link, class, data)) = find(start, path, access)? else { return Ok(()) };
    let Some(call) = choose(class) else { return Ok(()) };
    check(call(c_string(link.name).as_ptr(), holder(start, path, access)?.get(), data.as_ptr().cast(), data.len()))
}

/// Tells the class of the link at `path` that it is about to be removed.
pub fn leaving(start: &Location, path: &[u8], access: hid_t) -> Result<()> {
    let Some((link, Class { del_func: Some(call), .. }, data)) = find(start, path, access)? else { return Ok(()) };
    let file = id::Owned::new(start.opening().id()?);
    check(call(c_string(link.name).as_ptr(), file.get(), data.as_ptr().cast(), data.len()))
}

/// The value that a link's class makes of its data.
pub fn value(name: &[u8], number: u8, data: &[u8]) -> Result<Vec<u8>> {
    let Ok(Class { query_func: Some(query), .. }) = class(number.into()) else { return Ok(Vec::new()) };
    let name = c_string(name);
    let ask = |buffer, size| query(name.as_ptr(), data.as_ptr().cast(), data.len(), buffer, size);
    let size = usize::try_from(ask(std::ptr::null_mut(), 0)).map_err(|_| Error::callback("link class's"))?;
    let mut value = vec![0_u8; size];
    check(ask(value.as_mut_ptr().cast(), size).min(0) as herr_t).map(|()| value)
}

/// Has a link's class follow it.
pub fn follow(parent: Location, name: &[u8], number: u8, data: &[u8], settings: LinkSettings) -> Result<Object> {
    let traverse = class(number.into())?.trav_func.ok_or_else(|| Error::callback("link class's"))?;
    let parent = id::Owned::new(location::id(parent)?);
    let access = id::Owned::new(plist::create(Kind::LinkAccess, Parts::default().with(settings))?);
    let (name, bytes) = (c_string(name), data.as_ptr().cast());
    let found = traverse(name.as_ptr(), parent.get(), bytes, data.len(), access.get(), H5P_DEFAULT);
    check(found.min(0) as herr_t)?;
    Ok(Object::clone(&*location::get(id::Owned::new(found).get())?))
}

/// Registers a class of links.
#[api]
pub fn H5Lregister(class: In<H5L_class_t>) -> Result<()> {
    let &H5L_class_t { version, id, create_func, move_func, copy_func, trav_func, del_func, query_func, .. } =
        class.get()?;
    ensure!(version <= H5L_LINK_CLASS_T_VERS, "invalid H5L_class_t version number");
    ensure!((H5L_TYPE_UD_MIN..=H5L_TYPE_MAX).contains(&id), "invalid link identification number");
    ensure!(trav_func.is_some(), "no traversal function specified");
    if id == H5L_TYPE_EXTERNAL {
        return Err(Error::unsupported("replacing the class of external links"));
    }
    HAS_HAD_CLASSES.store(true, Relaxed);
    CLASSES.write().insert(id, Class { create_func, move_func, copy_func, trav_func, del_func, query_func });
    Ok(())
}

/// Removes a class of links.
#[api]
pub fn H5Lunregister(number: H5L_type_t) -> Result<()> {
    class(number).map(|_| _ = CLASSES.write().remove(&number))
}

/// Tells whether a class of links is registered.
#[api]
pub fn H5Lis_registered(number: H5L_type_t) -> Result<bool> {
    ensure!((0..=H5L_TYPE_MAX).contains(&number), "invalid link type id number");
    Ok(number == H5L_TYPE_EXTERNAL || class(number).is_ok())
}

/// Makes a link of a registered class.
#[api(H5E_LINK, H5E_CANTINIT, "unable to create link")]
pub fn H5Lcreate_ud(
    location: hid_t,
    name: Text,
    number: H5L_type_t,
    data: In<c_void>,
    size: usize,
    creation: hid_t,
    access: hid_t,
) -> Result<()> {
    let create = if number == H5L_TYPE_EXTERNAL { None } else { class(number)?.create_func };
    add(location, name, &Target::from_value(number as u8, data.bytes(size)?), creation, access)?;
    let Some(create) = create else { return Ok(()) };
    let (start, path) = (location::get(location)?, name.name()?);
    let own_name = c_string(start.group().link_with(path, &plist::link_access(access)?)?.name);
    let outcome = check(create(own_name.as_ptr(), holder(&start, path, access)?.get(), data.as_ptr(), size, creation));
    outcome.inspect_err(|_| drop(start.group().unlink(path)))
}
