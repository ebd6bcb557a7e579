//! Property lists (H5P).
//!
//! A list is a class, and one [`Part`] for each built-in class that it descends from. Parts are shared until they
//! change and absent while they have their defaults, so making, copying and reading a list allocates nothing.

mod class;
pub mod copying;
mod custom;
pub mod dataset;
pub mod dataset_access;
pub mod file_access;
pub mod file_create;
pub mod file_hints;
mod filters;
mod link;
mod mappings;
mod object;
mod serial;
pub mod transfer;

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use class::Class;
pub use class::{Kind, start};
use custom::Property;
pub use filters::H5Pmodify_filter;
pub use link::{LinkSettings, charset, for_name, link_access, link_spec};
pub use object::{for_group, for_object, group_spec, object_spec};
pub use transfer::Transfer;

use crate::prelude::*;

/// The settings that one built-in class adds to those of its parent.
pub trait Part: Clone + Default + PartialEq + Send + Sync + 'static {
    const KIND: Kind;

    fn standard() -> &'static Self;
    fn slot(parts: &Parts) -> &Option<Arc<Self>>;
    fn slot_mut(parts: &mut Parts) -> &mut Option<Arc<Self>>;
}

macro_rules! parts {
    ($($field:ident: $part:ty = $kind:ident,)*) => {
        #[derive(Clone, Default)]
        pub struct Parts {
            $($field: Option<Arc<$part>>,)*
        }

        impl PartialEq for Parts {
            fn eq(&self, other: &Self) -> bool {
                $(self.agrees::<$part>(other))&&*
            }
        }

        $(impl Part for $part {
            const KIND: Kind = Kind::$kind;

            #[inline]
            fn standard() -> &'static Self {
                static STANDARD: LazyLock<$part> = LazyLock::new(Default::default);
                &STANDARD
            }

            #[inline]
            fn slot(parts: &Parts) -> &Option<Arc<Self>> {
                &parts.$field
            }

            #[inline]
            fn slot_mut(parts: &mut Parts) -> &mut Option<Arc<Self>> {
                &mut parts.$field
            }
        })*
    };
}

parts! {
    object: object::ObjectCreation = ObjectCreate,
    group: object::GroupCreation = GroupCreate,
    file: file_create::FileCreation = FileCreate,
    file_access: file_access::FileAccess = FileAccess,
    file_hints: file_hints::FileHints = FileAccess,
    dataset: dataset::Storage = DatasetCreate,
    dataset_access: dataset_access::DatasetSettings = DatasetAccess,
    transfer: Transfer = Transfer,
    name: link::NameCreation = StringCreate,
    link: link::LinkCreation = LinkCreate,
    link_access: LinkSettings = LinkAccess,
    copying: copying::Copying = ObjectCopy,
    fast_forward: crate::fast_forward::Options = Root,
}

impl Parts {
    #[inline]
    pub fn get<P: Part>(&self) -> &P {
        P::slot(self).as_deref().unwrap_or_else(|| P::standard())
    }

    #[inline]
    pub fn get_mut<P: Part>(&mut self) -> &mut P {
        Arc::make_mut(P::slot_mut(self).get_or_insert_default())
    }

    #[inline]
    pub fn share<P: Part>(&self) -> Shared<P> {
        Shared(P::slot(self).clone())
    }

    fn agrees<P: Part>(&self, other: &Self) -> bool {
        std::ptr::eq(self.get::<P>(), other.get::<P>()) || self.get::<P>() == other.get::<P>()
    }

    /// The same, with `part` in its place.
    pub fn with<P: Part>(mut self, part: impl Into<Shared<P>>) -> Self {
        *P::slot_mut(&mut self) = part.into().0;
        self
    }
}

/// A part as it was when it was read. It outlives its list.
#[derive(Clone, Default)]
pub struct Shared<P>(Option<Arc<P>>);

impl<P: Part> Deref for Shared<P> {
    type Target = P;

    #[inline]
    fn deref(&self) -> &P {
        self.0.as_deref().unwrap_or_else(|| P::standard())
    }
}

impl<P: Part> From<P> for Shared<P> {
    fn from(part: P) -> Self {
        Self(Some(Arc::new(part)))
    }
}

#[derive(Clone)]
pub struct List {
    class: Arc<Class>,
    parts: Parts,
    /// The program's own properties.
    custom: Vec<Property>,
}

id::handle!(List, H5I_GENPROP_LST, "a property list", List::release);

impl List {
    #[inline]
    #[track_caller]
    fn require(&self, kind: Kind) -> Result<()> {
        if self.class.kind.is(kind) {
            return Ok(());
        }
        Err(Error::bad_type(format!("not a property list of the class \"{}\"", kind.name())))
    }

    fn release(mut self) -> Result<()> {
        self.custom.iter_mut().try_for_each(Property::close)
    }
}

/// Lends `look` the parts of a list of the class `kind`, or those of `H5P_DEFAULT`. It must not call the program.
#[inline]
#[track_caller]
pub fn view<T>(list: hid_t, kind: Kind, look: impl FnOnce(&Parts) -> T) -> Result<T> {
    static STANDARD: LazyLock<Parts> = LazyLock::new(Parts::default);
    if list == H5P_DEFAULT {
        return Ok(look(&STANDARD));
    }
    let list = id::get::<List>(list)?;
    list.require(kind)?;
    Ok(look(&list.parts))
}

/// One part of a list, or of `H5P_DEFAULT`.
#[inline]
#[track_caller]
pub fn read<P: Part>(list: hid_t) -> Result<Shared<P>> {
    view(list, P::KIND, Parts::share)
}

/// Changes one part of a list. `change` must not call the program.
#[inline]
#[track_caller]
pub fn edit<P: Part, T>(list: hid_t, change: impl FnOnce(&mut P) -> T) -> Result<T> {
    let mut list = id::get_mut::<List>(list)?;
    list.require(P::KIND)?;
    Ok(change(list.parts.get_mut()))
}

/// What a transfer list says.
#[inline]
pub fn transfer(list: hid_t) -> Result<Shared<Transfer>> {
    read(list)
}

pub fn default_transfer() -> hid_t {
    class::H5P_DATASET_XFER_DEFAULT.get()
}

pub fn is_dataset_access(list: hid_t) -> bool {
    id::find::<List>(list).is_some_and(|list| list.class.kind == Kind::DatasetAccess)
}

/// Which versions of structures a file access list allows.
pub fn bounds(list: hid_t) -> Result<pentad_format::Bounds> {
    Ok(read::<file_access::FileAccess>(list)?.bounds)
}

/// Makes a list of a built-in class.
pub fn create(kind: Kind, parts: Parts) -> Result<hid_t> {
    id::create(List { class: kind.class().clone(), parts, custom: Vec::new() })
}

/// Fails unless `value` fits the narrower field of the file that will hold it.
#[track_caller]
fn narrow<T: TryFrom<U>, U>(value: U, what: &str) -> Result<T> {
    T::try_from(value).map_err(|_| Error::bad_range(format!("{what} is too large")))
}

/// Creates a property list of a class.
#[api(H5E_PLIST, H5E_CANTCREATE, "unable to create property list")]
pub fn H5Pcreate(class: hid_t) -> Result<hid_t> {
    let class = id::get::<Arc<Class>>(class)?;
    let mut custom = class.properties();
    custom.iter_mut().try_for_each(Property::create)?;
    let list = id::create(List { class: class.clone(), parts: Parts::default(), custom })?;
    class.created(list).inspect_err(|_| drop(id::release(list)))?;
    Ok(list)
}

/// Copies a property list or a class.
#[api(H5E_PLIST, H5E_CANTCOPY, "can't copy property list")]
pub fn H5Pcopy(original: hid_t) -> Result<hid_t> {
    if original == H5P_DEFAULT {
        return Ok(H5P_DEFAULT);
    }
    if id::kind(original) == H5I_GENPROP_CLS {
        return class::copy(original);
    }
    let mut list = id::get::<List>(original)?.clone();
    list.custom.iter_mut().try_for_each(Property::copied)?;
    let (class, copy) = (list.class.clone(), id::create(list)?);
    class.copied(copy, original).inspect_err(|_| drop(id::release(copy)))?;
    Ok(copy)
}

/// Releases a property list.
#[api(H5E_PLIST, H5E_CANTFREE, "can't close")]
pub fn H5Pclose(list: hid_t) -> Result<()> {
    if list == H5P_DEFAULT {
        return Ok(());
    }
    let class = id::find::<List>(list).and_then(|list| (!list.class.is_built_in()).then(|| list.class.clone()));
    if let Some(class) = class.filter(|_| id::references(list) == Some(1)) {
        class.closing(list);
    }
    id::close::<List>(list)
}

/// Tells whether two property lists, or two classes, are equal.
#[api]
pub fn H5Pequal(first: hid_t, second: hid_t) -> Result<bool> {
    if id::kind(first) == H5I_GENPROP_CLS {
        return Ok(class::get(first)? == class::get(second)?);
    }
    let [first, second] = [id::get::<List>(first)?.clone(), id::get::<List>(second)?.clone()];
    Ok(first.class == second.class && first.parts == second.parts && first.custom == second.custom)
}
