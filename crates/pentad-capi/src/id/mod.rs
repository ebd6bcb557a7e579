//! Ids: the integers by which a program holds the library's values (H5I).

mod alone;
mod api;
mod table;
#[cfg(test)]
mod tests;
pub mod user;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, Ordering};

pub use alone::start;
use parking_lot::Mutex;
use table::{AnyTable, KIND_SHIFT};
pub use table::{Ref, RefMut, Table};

use crate::prelude::*;

/// A type whose values have ids. [`handle!`] implements it.
pub trait Handle: Send + Sync + Sized + 'static {
    /// One type has each kind.
    const KIND: H5I_type_t;
    /// What it is, after "not".
    const NAME: &'static str;

    fn table() -> &'static Table<Self>;

    /// What ends the value when its last reference goes, unless it is just dropped.
    const CLOSE: Option<fn(Self) -> Result<()>> = None;
}

/// `handle!(Type, H5I_KIND, "a thing")`, with a `fn(Type) -> Result<()>` after them if closing can fail.
macro_rules! handle {
    ($type:ty, $kind:expr, $name:literal $(, $close:expr)?) => {
        impl $crate::id::Handle for $type {
            const KIND: $crate::abi::H5I_type_t = $kind;
            const NAME: &'static str = $name;

            #[inline]
            fn table() -> &'static $crate::id::Table<Self> {
                static TABLE: $crate::id::Table<$type> = $crate::id::Table::new();
                &TABLE
            }

            $(const CLOSE: Option<fn(Self) -> $crate::error::Result<()>> = Some($close);)?
        }
    };
}
pub(crate) use handle;

/// The table of each kind that has had an id. The program's own kinds share the first of theirs.
static TABLES: [OnceLock<&dyn AnyTable>; H5I_RC as usize + 1] = [const { OnceLock::new() }; _];

/// The kind that an id claims, whether or not it is live.
#[inline]
pub fn kind(id: hid_t) -> H5I_type_t {
    (id >> KIND_SHIFT) as H5I_type_t
}

fn with_kind(id: hid_t, kind: H5I_type_t) -> hid_t {
    id | hid_t::from(kind) << KIND_SHIFT
}

fn table(kind: H5I_type_t) -> Option<&'static dyn AnyTable> {
    TABLES[usize::try_from(if user::KINDS.contains(&kind) { H5I_NTYPES } else { kind }).ok()?].get().copied()
}

#[inline]
fn insert<T: Handle>(value: impl FnOnce() -> T, permanent: bool) -> Result<hid_t> {
    TABLES[T::KIND as usize].get_or_init(|| T::table());
    T::table().insert(value, permanent).ok_or_else(|| Error::new(&H5E_ID, &H5E_NOIDS, "no ids are left"))
}

/// Gives `value` an id with one reference.
#[inline]
pub fn create<T: Handle>(value: T) -> Result<hid_t> {
    create_with(|| value)
}

/// The same for a large value, which is made in its place.
#[inline]
pub fn create_with<T: Handle>(value: impl FnOnce() -> T) -> Result<hid_t> {
    Ok(with_kind(insert(value, false)?, T::KIND))
}

#[cold]
#[track_caller]
fn wrong(id: hid_t, kind: H5I_type_t, name: &str) -> Error {
    Error::bad_type(match (self::kind(id) == kind, is_valid(id)) {
        (true, true) => format!("{name} that is predefined cannot be changed"),
        (_, true) => format!("not {name} ID"),
        (_, false) => format!("not {name} ID: invalid identifier"),
    })
}

/// Lends the value behind `id`, if that is a live id of this type.
#[inline]
pub fn find<T: Handle>(id: hid_t) -> Option<Ref<T>> {
    if kind(id) == T::KIND { T::table().lend(id, false) } else { None }
}

/// Lends the value behind `id`.
#[inline]
#[track_caller]
pub fn get<T: Handle>(id: hid_t) -> Result<Ref<T>> {
    match find(id) {
        Some(value) => Ok(value),
        None => Err(wrong(id, T::KIND, T::NAME)),
    }
}

/// Lends the value behind `id` for change, once every other loan has ended. Predefined values refuse.
#[inline]
#[track_caller]
pub fn get_mut<T: Handle>(id: hid_t) -> Result<RefMut<T>> {
    match if kind(id) == T::KIND { T::table().lend(id, true) } else { None } {
        Some(loan) => Ok(RefMut { loan }),
        None => Err(wrong(id, T::KIND, T::NAME)),
    }
}

/// Drops one reference to an id of this type. Predefined ids stay as they are.
#[inline]
#[track_caller]
pub fn close<T: Handle>(id: hid_t) -> Result<()> {
    match if kind(id) == T::KIND { T::table().release(id) } else { None } {
        Some(result) => result.map(drop),
        None => Err(wrong(id, T::KIND, T::NAME)),
    }
}

/// The live ids of this type, predefined ones aside, whose values pass `test`.
pub fn list<T: Handle>(mut test: impl FnMut(&T) -> bool) -> Vec<hid_t> {
    let mut ids = all(T::KIND);
    ids.retain(|&id| find::<T>(id).is_some_and(|value| test(&value)));
    ids
}

/// The live ids of one of the library's kinds, predefined ones aside.
pub fn all(kind: H5I_type_t) -> Vec<hid_t> {
    table(kind).map_or_else(Vec::new, |table| table.ids().into_iter().map(|id| with_kind(id, kind)).collect())
}

/// The count of references to an id of any kind, unless it is stale.
pub fn references(id: hid_t) -> Option<u32> {
    if user::KINDS.contains(&kind(id)) {
        user::find(id)?;
    }
    table(kind(id))?.references(id)
}

pub fn is_valid(id: hid_t) -> bool {
    references(id).is_some()
}

#[track_caller]
fn stale() -> Error {
    Error::new(&H5E_ID, &H5E_BADID, "can't locate ID")
}

/// Adds a reference to an id of any kind, and says how many there are.
pub fn retain(id: hid_t) -> Result<u32> {
    references(id).and_then(|_| table(kind(id))?.retain(id)).ok_or_else(stale)
}

/// Drops a reference to an id of any kind, and says how many are left.
pub fn release(id: hid_t) -> Result<u32> {
    references(id).and_then(|_| table(kind(id))?.release(id)).unwrap_or_else(|| Err(stale()))
}

/// Drops every reference to an id that is not predefined.
pub fn release_all(id: hid_t) -> Result<()> {
    (0..references(id).unwrap_or(0)).try_for_each(|_| release(id).map(drop))
}

/// One reference that the library holds, as for an id that it passes to a callback.
pub struct Owned(hid_t);

impl Owned {
    /// Takes over the reference of a new id.
    pub fn new(id: hid_t) -> Self {
        Self(id)
    }

    pub fn get(&self) -> hid_t {
        self.0
    }

    /// Hands the reference to the program.
    pub fn into_id(self) -> hid_t {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // The program may have closed it.
        let _ = release(self.0);
    }
}

/// An id that programs know by name, and read from an exported variable.
#[repr(transparent)]
pub struct Predefined(AtomicI64);

/// What each variable was given, since other libraries can write to them.
static DEFINED: Mutex<Vec<(&Predefined, hid_t)>> = Mutex::new(Vec::new());

impl Predefined {
    pub const fn new() -> Self {
        Self(AtomicI64::new(H5I_INVALID_HID))
    }

    #[inline]
    pub fn get(&self) -> hid_t {
        self.0.load(Ordering::Relaxed)
    }

    /// Gives the id its value for the life of the process.
    pub fn define<T: Handle>(&'static self, value: T) {
        let id = insert(|| value, true).map_or(H5I_INVALID_HID, |id| with_kind(id, T::KIND));
        self.0.store(id, Ordering::Relaxed);
        DEFINED.lock().push((self, id));
    }

    /// Puts every predefined id back in its variable.
    pub fn restore_all() {
        DEFINED.lock().iter().for_each(|(variable, id)| variable.0.store(*id, Ordering::Relaxed));
    }
}

/// Declares predefined ids, and a function that pairs each with a value from which to define it.
///
/// `NAME = value;` exports `NAME_g`, and `NAME as SYMBOL = value;` exports `SYMBOL`. The headers get both names.
macro_rules! predefined {
    (fn $function:ident() -> $type:ty; $($name:ident $(as $symbol:ident)? = $value:expr;)*) => {
        $($crate::id::predefined!(@static $name $($symbol)?);)*

        pub fn $function() -> impl Iterator<Item = (&'static $crate::id::Predefined, $type)> {
            vec![$((&$name, $value)),*].into_iter()
        }
    };
    (@static $name:ident) => {
        #[unsafe(export_name = concat!(stringify!($name), "_g"))]
        pub static $name: $crate::id::Predefined = $crate::id::Predefined::new();
    };
    (@static $name:ident $symbol:ident) => {
        #[unsafe(export_name = stringify!($symbol))]
        pub static $name: $crate::id::Predefined = $crate::id::Predefined::new();
    };
}
pub(crate) use predefined;
