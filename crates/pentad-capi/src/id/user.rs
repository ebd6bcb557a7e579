//! Kinds of id that the program defines for its own objects.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::null_mut;

use parking_lot::Mutex;

use super::table::AnyTable;
use super::{Handle, Ref, with_kind};
use crate::ffi::{Context, callback};
use crate::prelude::*;

/// A kind must fit in seven bits of an id, and the last two are those of `pentad_ff.h`.
pub const KINDS: Range<H5I_type_t> = H5I_NTYPES..H5I_TR;

struct Kind {
    free: H5I_free_t,
    references: c_int,
}

static RECORDS: Mutex<BTreeMap<H5I_type_t, Kind>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy)]
struct Content {
    object: Context,
    free: H5I_free_t,
    /// How to turn the object into the real one, or to give it up.
    future: Option<(H5I_future_realize_func_t, H5I_future_discard_func_t)>,
}

pub struct Entry {
    kind: H5I_type_t,
    content: Mutex<Content>,
}

id::handle!(Entry, H5I_NTYPES, "an object of the program's", Entry::free);

impl Entry {
    fn free(self) -> Result<()> {
        let status = match self.content.into_inner() {
            Content { object, future: Some((_, discard)), .. } => discard.map(|discard| discard(object.get())),
            Content { object, free, .. } => free.map(|free| free(object.get(), null_mut())),
        };
        if status.is_some_and(|status| status < 0) { Err(Error::callback("free")) } else { Ok(()) }
    }

    fn object(&self) -> Result<*mut c_void> {
        let content = *self.content.lock();
        let Some((Some(realize), Some(discard))) = content.future else { return Ok(content.object.get()) };
        let mut actual = H5I_INVALID_HID;
        if realize(content.object.get(), &mut actual) < 0 {
            return Err(Error::callback("realize"));
        }
        let object = H5Iremove_verify(actual, self.kind)?;
        *self.content.lock() = Content { object: Context::new(object), future: None, ..content };
        if discard(content.object.get()) < 0 { Err(Error::callback("discard")) } else { Ok(object) }
    }
}

pub fn find(id: hid_t) -> Option<Ref<Entry>> {
    Entry::table().lend(id, false).filter(|entry| entry.kind == id::kind(id))
}

fn with_kind_record<T>(kind: H5I_type_t, body: impl FnOnce(&mut Kind) -> T) -> Result<T> {
    if (H5I_FILE..H5I_NTYPES).contains(&kind) {
        return Err(Error::new(&H5E_ID, &H5E_BADGROUP, "the function is not for the library's own kinds of id"));
    }
    RECORDS.lock().get_mut(&kind).map(body).ok_or_else(|| Error::bad_range("no such kind of id"))
}

fn members(kind: H5I_type_t) -> Result<Vec<hid_t>> {
    with_kind_record(kind, |_| ())?;
    Ok(Entry::table().ids().into_iter().map(|id| with_kind(id, kind)).filter(|&id| find(id).is_some()).collect())
}

fn register(kind: H5I_type_t, content: Content) -> Result<hid_t> {
    let free = with_kind_record(kind, |kind| kind.free)?;
    Ok(with_kind(super::insert(|| Entry { kind, content: Mutex::new(Content { free, ..content }) }, false)?, kind))
}

fn verified(id: hid_t, kind: H5I_type_t) -> Result<Ref<Entry>> {
    with_kind_record(kind, |_| ())?;
    find(id).filter(|entry| entry.kind == kind).ok_or_else(super::stale)
}

/// Defines a kind of id.
#[api]
pub fn H5Iregister_type2(_reserved: c_uint, free: H5I_free_t) -> Result<H5I_type_t> {
    let mut kinds = RECORDS.lock();
    let kind = KINDS.into_iter().find(|kind| !kinds.contains_key(kind));
    let kind = kind.ok_or_else(|| Error::new(&H5E_ID, &H5E_NOSPACE, "there are too many kinds of id"))?;
    kinds.insert(kind, Kind { free, references: 1 });
    Ok(kind)
}

/// Defines a kind of id.
#[api]
pub fn H5Iregister_type1(_hash_size: usize, reserved: c_uint, free: H5I_free_t) -> Result<H5I_type_t> {
    H5Iregister_type2(reserved, free)
}

/// Gives an object of the program's an id.
#[api]
pub fn H5Iregister(kind: H5I_type_t, object: *const c_void) -> Result<hid_t> {
    register(kind, Content { object: Context::new(object), free: None, future: None })
}

/// Gives an id to an object that is made only when it is first asked for.
#[api]
pub fn H5Iregister_future(
    kind: H5I_type_t,
    object: *const c_void,
    realize: H5I_future_realize_func_t,
    discard: H5I_future_discard_func_t,
) -> Result<hid_t> {
    ensure!(realize.is_some() && discard.is_some(), "a future needs both of its callbacks");
    register(kind, Content { object: Context::new(object), free: None, future: Some((realize, discard)) })
}

/// Gives the object behind an id.
#[api]
pub fn H5Iobject_verify(id: hid_t, kind: H5I_type_t) -> Result<*mut c_void> {
    verified(id, kind)?.object()
}

/// Ends an id and hands its object back without freeing it.
#[api]
pub fn H5Iremove_verify(id: hid_t, kind: H5I_type_t) -> Result<*mut c_void> {
    let emptied = Content { object: Context::NULL, free: None, future: None };
    let content = std::mem::replace(&mut *verified(id, kind)?.content.lock(), emptied);
    id::release_all(id)?;
    Ok(content.object.get())
}

/// Closes the ids of a kind: all of them, or those with one reference.
#[api]
pub fn H5Iclear_type(kind: H5I_type_t, force: bool) -> Result<()> {
    for id in members(kind)? {
        if force || id::references(id) == Some(1) {
            // As in libhdf5, an object that cannot be freed does not stop the rest.
            let _ = id::release_all(id);
        }
    }
    Ok(())
}

/// Ends a kind of id with all its ids.
#[api]
pub fn H5Idestroy_type(kind: H5I_type_t) -> Result<()> {
    H5Iclear_type(kind, true)?;
    RECORDS.lock().remove(&kind);
    Ok(())
}

fn count(kind: H5I_type_t, change: c_int) -> Result<c_int> {
    with_kind_record(kind, |kind| {
        kind.references += change;
        kind.references
    })
}

/// Adds a reference to a kind of id.
#[api]
pub fn H5Iinc_type_ref(kind: H5I_type_t) -> Result<c_int> {
    count(kind, 1)
}

/// Drops a reference to a kind of id, ending it with the last.
#[api]
pub fn H5Idec_type_ref(kind: H5I_type_t) -> Result<c_int> {
    let left = count(kind, -1)?;
    if left == 0 {
        H5Idestroy_type(kind)?;
    }
    Ok(left)
}

/// Counts the references to a kind of id.
#[api]
pub fn H5Iget_type_ref(kind: H5I_type_t) -> Result<c_int> {
    count(kind, 0)
}

/// Finds the first object of a kind that a function accepts.
#[api]
pub fn H5Isearch(kind: H5I_type_t, test: H5I_search_func_t, key: *mut c_void) -> Result<*mut c_void> {
    let test = callback::required(test)?;
    for id in members(kind)? {
        let Some(object) = find(id).map(|entry| entry.content.lock().object.get()) else { continue };
        match test(object, id, key) {
            0 => {}
            1.. => return Ok(object),
            _ => break,
        }
    }
    Ok(null_mut())
}

/// Calls a function for each id of a kind, which may be one of the library's.
#[api]
pub fn H5Iiterate(kind: H5I_type_t, visit: H5I_iterate_func_t, context: *mut c_void) -> Result<()> {
    let visit = callback::required(visit)?;
    let ids = if (H5I_FILE..H5I_NTYPES).contains(&kind) { id::all(kind) } else { members(kind)? };
    match ids.into_iter().filter(|&id| id::is_valid(id)).map(|id| visit(id, context)).find(|&status| status != 0) {
        Some(..0) => Err(Error::new(&H5E_ID, &H5E_BADITER, "can't iterate over ids")),
        _ => Ok(()),
    }
}

/// Counts the ids of a kind.
#[api]
pub fn H5Inmembers(kind: H5I_type_t, count: Out<hsize_t>) -> Result<()> {
    count.set(members(kind)?.len() as hsize_t);
    Ok(())
}

/// Tells whether the program has defined a kind of id.
#[api]
pub fn H5Itype_exists(kind: H5I_type_t) -> Result<bool> {
    ensure!(KINDS.contains(&kind), "not one of the program's kinds of id");
    Ok(RECORDS.lock().contains_key(&kind))
}
