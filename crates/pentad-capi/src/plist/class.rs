//! The classes of property lists: those that are built in, and those that a program derives from them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use bstr::BString;
use parking_lot::{RwLock, RwLockWriteGuard};

use super::{List, Parts, Property};
use crate::ffi::{Context, heap};
use crate::prelude::*;

/// A built-in class, under the number that stands for it in an encoded list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Root = 1,
    ObjectCreate,
    FileCreate,
    FileAccess,
    DatasetCreate,
    DatasetAccess,
    Transfer,
    FileMount,
    GroupCreate,
    GroupAccess,
    DatatypeCreate,
    DatatypeAccess,
    StringCreate,
    AttributeCreate,
    ObjectCopy,
    LinkCreate,
    LinkAccess,
    AttributeAccess,
    ConnectorStart,
    MapCreate,
    MapAccess,
    ReferenceAccess,
    TransactionStart,
    TransactionFinish,
    ContextAcquire,
}

/// Each kind in order, with its name and its parent.
const KINDS: [(Kind, &str, Option<Kind>); 25] = [
    (Kind::Root, "root", None),
    (Kind::ObjectCreate, "object create", Some(Kind::Root)),
    (Kind::FileCreate, "file create", Some(Kind::GroupCreate)),
    (Kind::FileAccess, "file access", Some(Kind::Root)),
    (Kind::DatasetCreate, "dataset create", Some(Kind::ObjectCreate)),
    (Kind::DatasetAccess, "dataset access", Some(Kind::LinkAccess)),
    (Kind::Transfer, "data transfer", Some(Kind::Root)),
    (Kind::FileMount, "file mount", Some(Kind::Root)),
    (Kind::GroupCreate, "group create", Some(Kind::ObjectCreate)),
    (Kind::GroupAccess, "group access", Some(Kind::LinkAccess)),
    (Kind::DatatypeCreate, "datatype create", Some(Kind::ObjectCreate)),
    (Kind::DatatypeAccess, "datatype access", Some(Kind::LinkAccess)),
    (Kind::StringCreate, "string create", Some(Kind::Root)),
    (Kind::AttributeCreate, "attribute create", Some(Kind::StringCreate)),
    (Kind::ObjectCopy, "object copy", Some(Kind::Root)),
    (Kind::LinkCreate, "link create", Some(Kind::StringCreate)),
    (Kind::LinkAccess, "link access", Some(Kind::Root)),
    (Kind::AttributeAccess, "attribute access", Some(Kind::LinkAccess)),
    (Kind::ConnectorStart, "VOL initialization", Some(Kind::Root)),
    (Kind::MapCreate, "map create", Some(Kind::ObjectCreate)),
    (Kind::MapAccess, "map access", Some(Kind::LinkAccess)),
    (Kind::ReferenceAccess, "reference access", Some(Kind::FileAccess)),
    (Kind::TransactionStart, "transaction start", Some(Kind::Root)),
    (Kind::TransactionFinish, "transaction finish", Some(Kind::Root)),
    (Kind::ContextAcquire, "read context acquire", Some(Kind::Root)),
];

impl Kind {
    pub fn numbered(number: u8) -> Option<Self> {
        KINDS.get(usize::from(number).checked_sub(1)?).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        KINDS[self as usize - 1].1
    }

    fn parent(self) -> Option<Self> {
        KINDS[self as usize - 1].2
    }

    /// Whether it is `ancestor`, or descends from it.
    #[inline]
    pub fn is(self, ancestor: Self) -> bool {
        std::iter::successors(Some(self), |kind| kind.parent()).any(|kind| kind == ancestor)
    }

    pub(super) fn class(self) -> &'static Arc<Class> {
        static CLASSES: LazyLock<[Arc<Class>; KINDS.len()]> = LazyLock::new(|| {
            KINDS.map(|(kind, ..)| Arc::new(Class { kind, derived: None, registered: RwLock::default() }))
        });
        &CLASSES[self as usize - 1]
    }
}

pub struct Class {
    /// The class itself if it is built in, or else its nearest ancestor that is.
    pub kind: Kind,
    derived: Option<Derived>,
    /// The properties that the program has added.
    registered: RwLock<Vec<Property>>,
}

/// Whether the program has ever added a property to a class. Few do.
static HAS_REGISTERED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, PartialEq)]
struct Derived {
    name: BString,
    parent: Arc<Class>,
    create: (H5P_cls_create_func_t, Context),
    copy: (H5P_cls_copy_func_t, Context),
    close: (H5P_cls_close_func_t, Context),
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        let registered = |class: &Self| class.registered.read().clone();
        self.kind == other.kind && self.derived == other.derived && registered(self) == registered(other)
    }
}

id::handle!(Arc<Class>, H5I_GENPROP_CLS, "a property list class");

impl Class {
    pub fn is_built_in(&self) -> bool {
        self.derived.is_none()
    }

    fn parent(&self) -> Option<&Arc<Self>> {
        self.derived.as_ref().map(|derived| &derived.parent).or_else(|| self.kind.parent().map(Kind::class))
    }

    /// The class and its ancestors.
    fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |class| class.parent().map(Arc::as_ref))
    }

    fn derivations(&self) -> impl Iterator<Item = &Derived> {
        self.lineage().map_while(|class| class.derived.as_ref())
    }

    /// The properties that the program has added, to change.
    pub fn registered_mut(&self) -> RwLockWriteGuard<'_, Vec<Property>> {
        HAS_REGISTERED.store(true, Ordering::Relaxed);
        self.registered.write()
    }

    /// The program's properties that a new list gets. A class hides those of its ancestors.
    #[inline]
    pub fn properties(&self) -> Vec<Property> {
        let mut all = Vec::<Property>::new();
        if !HAS_REGISTERED.load(Ordering::Relaxed) {
            return all;
        }
        for class in self.lineage() {
            for property in class.registered.read().iter() {
                if all.iter().all(|known| known.name != property.name) {
                    all.push(property.clone());
                }
            }
        }
        all
    }

    #[inline]
    pub fn created(&self, list: hid_t) -> Result<()> {
        let fails = |&Derived { create: (call, context), .. }| call.is_some_and(|call| call(list, context.get()) < 0);
        if self.derivations().any(fails) { Err(Error::callback("class's create")) } else { Ok(()) }
    }

    pub fn copied(&self, new: hid_t, old: hid_t) -> Result<()> {
        let fails = |&Derived { copy: (call, context), .. }| call.is_some_and(|call| call(new, old, context.get()) < 0);
        if self.derivations().any(fails) { Err(Error::callback("class's copy")) } else { Ok(()) }
    }

    pub fn closing(&self, list: hid_t) {
        for &Derived { close: (call, context), .. } in self.derivations() {
            _ = call.map(|call| call(list, context.get()));
        }
    }
}

id::predefined! {
    fn classes() -> Kind;
    H5P_ROOT as H5P_CLS_ROOT_ID_g = Kind::Root;
    H5P_OBJECT_CREATE as H5P_CLS_OBJECT_CREATE_ID_g = Kind::ObjectCreate;
    H5P_FILE_CREATE as H5P_CLS_FILE_CREATE_ID_g = Kind::FileCreate;
    H5P_FILE_ACCESS as H5P_CLS_FILE_ACCESS_ID_g = Kind::FileAccess;
    H5P_DATASET_CREATE as H5P_CLS_DATASET_CREATE_ID_g = Kind::DatasetCreate;
    H5P_DATASET_ACCESS as H5P_CLS_DATASET_ACCESS_ID_g = Kind::DatasetAccess;
    H5P_DATASET_XFER as H5P_CLS_DATASET_XFER_ID_g = Kind::Transfer;
    H5P_FILE_MOUNT as H5P_CLS_FILE_MOUNT_ID_g = Kind::FileMount;
    H5P_GROUP_CREATE as H5P_CLS_GROUP_CREATE_ID_g = Kind::GroupCreate;
    H5P_GROUP_ACCESS as H5P_CLS_GROUP_ACCESS_ID_g = Kind::GroupAccess;
    H5P_DATATYPE_CREATE as H5P_CLS_DATATYPE_CREATE_ID_g = Kind::DatatypeCreate;
    H5P_DATATYPE_ACCESS as H5P_CLS_DATATYPE_ACCESS_ID_g = Kind::DatatypeAccess;
    H5P_STRING_CREATE as H5P_CLS_STRING_CREATE_ID_g = Kind::StringCreate;
    H5P_ATTRIBUTE_CREATE as H5P_CLS_ATTRIBUTE_CREATE_ID_g = Kind::AttributeCreate;
    H5P_OBJECT_COPY as H5P_CLS_OBJECT_COPY_ID_g = Kind::ObjectCopy;
    H5P_LINK_CREATE as H5P_CLS_LINK_CREATE_ID_g = Kind::LinkCreate;
    H5P_LINK_ACCESS as H5P_CLS_LINK_ACCESS_ID_g = Kind::LinkAccess;
    H5P_ATTRIBUTE_ACCESS as H5P_CLS_ATTRIBUTE_ACCESS_ID_g = Kind::AttributeAccess;
    H5P_VOL_INITIALIZE as H5P_CLS_VOL_INITIALIZE_ID_g = Kind::ConnectorStart;
    H5P_MAP_CREATE as H5P_CLS_MAP_CREATE_ID_g = Kind::MapCreate;
    H5P_MAP_ACCESS as H5P_CLS_MAP_ACCESS_ID_g = Kind::MapAccess;
    H5P_REFERENCE_ACCESS as H5P_CLS_REFERENCE_ACCESS_ID_g = Kind::ReferenceAccess;
}

id::predefined! {
    fn default_lists() -> Kind;
    H5P_FILE_CREATE_DEFAULT as H5P_LST_FILE_CREATE_ID_g = Kind::FileCreate;
    H5P_FILE_ACCESS_DEFAULT as H5P_LST_FILE_ACCESS_ID_g = Kind::FileAccess;
    H5P_DATASET_CREATE_DEFAULT as H5P_LST_DATASET_CREATE_ID_g = Kind::DatasetCreate;
    H5P_DATASET_ACCESS_DEFAULT as H5P_LST_DATASET_ACCESS_ID_g = Kind::DatasetAccess;
    H5P_DATASET_XFER_DEFAULT as H5P_LST_DATASET_XFER_ID_g = Kind::Transfer;
    H5P_FILE_MOUNT_DEFAULT as H5P_LST_FILE_MOUNT_ID_g = Kind::FileMount;
    H5P_GROUP_CREATE_DEFAULT as H5P_LST_GROUP_CREATE_ID_g = Kind::GroupCreate;
    H5P_GROUP_ACCESS_DEFAULT as H5P_LST_GROUP_ACCESS_ID_g = Kind::GroupAccess;
    H5P_DATATYPE_CREATE_DEFAULT as H5P_LST_DATATYPE_CREATE_ID_g = Kind::DatatypeCreate;
    H5P_DATATYPE_ACCESS_DEFAULT as H5P_LST_DATATYPE_ACCESS_ID_g = Kind::DatatypeAccess;
    H5P_ATTRIBUTE_CREATE_DEFAULT as H5P_LST_ATTRIBUTE_CREATE_ID_g = Kind::AttributeCreate;
    H5P_OBJECT_COPY_DEFAULT as H5P_LST_OBJECT_COPY_ID_g = Kind::ObjectCopy;
    H5P_LINK_CREATE_DEFAULT as H5P_LST_LINK_CREATE_ID_g = Kind::LinkCreate;
    H5P_LINK_ACCESS_DEFAULT as H5P_LST_LINK_ACCESS_ID_g = Kind::LinkAccess;
    H5P_ATTRIBUTE_ACCESS_DEFAULT as H5P_LST_ATTRIBUTE_ACCESS_ID_g = Kind::AttributeAccess;
    H5P_VOL_INITIALIZE_DEFAULT as H5P_LST_VOL_INITIALIZE_ID_g = Kind::ConnectorStart;
    H5P_MAP_CREATE_DEFAULT as H5P_LST_MAP_CREATE_ID_g = Kind::MapCreate;
    H5P_MAP_ACCESS_DEFAULT as H5P_LST_MAP_ACCESS_ID_g = Kind::MapAccess;
    H5P_REFERENCE_ACCESS_DEFAULT as H5P_LST_REFERENCE_ACCESS_ID_g = Kind::ReferenceAccess;
}

fn all_classes() -> impl Iterator<Item = (&'static id::Predefined, Kind)> {
    classes().chain(crate::fast_forward::classes())
}

/// Defines the ids of the built-in classes and of their default lists.
pub fn start() {
    all_classes().for_each(|(id, kind)| id.define(kind.class().clone()));
    for (id, kind) in default_lists() {
        id.define(List { class: kind.class().clone(), parts: Parts::default(), custom: Vec::new() });
    }
}

#[inline]
#[track_caller]
pub fn get(class: hid_t) -> Result<Arc<Class>> {
    Ok(id::get::<Arc<Class>>(class)?.clone())
}

fn id_of(class: &Arc<Class>) -> Result<hid_t> {
    static IDS: LazyLock<Vec<hid_t>> = LazyLock::new(|| all_classes().map(|(id, _)| id.get()).collect());
    if Arc::ptr_eq(class, class.kind.class()) { Ok(IDS[class.kind as usize - 1]) } else { id::create(class.clone()) }
}

pub fn copy(class: hid_t) -> Result<hid_t> {
    let Class { kind, derived, registered } = &*get(class)?;
    id::create(Arc::new(Class { kind: *kind, derived: derived.clone(), registered: registered.read().clone().into() }))
}

/// Derives a class of property lists from another.
#[api]
pub fn H5Pcreate_class(
    parent: hid_t,
    name: Text,
    create: H5P_cls_create_func_t,
    create_data: *mut c_void,
    copy: H5P_cls_copy_func_t,
    copy_data: *mut c_void,
    close: H5P_cls_close_func_t,
    close_data: *mut c_void,
) -> Result<hid_t> {
    let parent = if parent == H5P_DEFAULT { Kind::Root.class().clone() } else { get(parent)? };
    let (create, copy) = ((create, Context::new(create_data)), (copy, Context::new(copy_data)));
    let (kind, close) = (parent.kind, (close, Context::new(close_data)));
    let derived = Some(Derived { name: name.name()?.into(), parent, create, copy, close });
    id::create(Arc::new(Class { kind, derived, registered: RwLock::default() }))
}

/// Releases a class.
#[api]
pub fn H5Pclose_class(class: hid_t) -> Result<()> {
    id::close::<Arc<Class>>(class)
}

/// Gives the class of a list.
#[api]
pub fn H5Pget_class(list: hid_t) -> Result<hid_t> {
    id_of(&id::get::<List>(list)?.class)
}

/// Gives the parent of a class.
#[api]
pub fn H5Pget_class_parent(class: hid_t) -> Result<hid_t> {
    id_of(get(class)?.parent().ok_or_else(|| Error::new(&H5E_PLIST, &H5E_NOTFOUND, "the root class has no parent"))?)
}

/// Gives the name of a class, for the caller to free.
#[api]
pub fn H5Pget_class_name(class: hid_t) -> Result<*mut c_char> {
    let class = get(class)?;
    heap::text(class.derived.as_ref().map_or(class.kind.name().as_bytes(), |derived| &derived.name))
}

/// Tells whether a list is of a class, or of one that descends from it.
#[api]
pub fn H5Pisa_class(list: hid_t, class: hid_t) -> Result<bool> {
    let (own, class) = (id::get::<List>(list)?.class.clone(), get(class)?);
    Ok(own.lineage().any(|ancestor| *ancestor == *class))
}
