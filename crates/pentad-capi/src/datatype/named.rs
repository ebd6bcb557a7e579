//! Types that are stored in a file as objects.

use pentad_engine::{NamedType, Object, ObjectSpec};
use pentad_format::Datatype;

use super::{State, Type, create, get, storable};
use crate::fast_forward::Movable;
use crate::location::{self, Location};
use crate::plist;
use crate::prelude::*;

pub(super) struct Named {
    pub location: Location,
    pub stored: NamedType,
}

impl Named {
    pub fn at(location: Location) -> Result<Box<Self>> {
        Ok(Box::new(Self { stored: Object::clone(&location).into_named_type()?, location }))
    }
}

impl Movable for Type {
    fn moved_to(&self, object: Object) -> Result<Self> {
        let location = self.location().ok_or_else(|| Error::bad_type("not a committed datatype"))?.moved_to(object);
        Ok(Self { datatype: self.datatype.clone(), state: State::Named(Named::at(location)?) })
    }
}

/// Has `store` put a type in a file, and turns its id into one for that object.
fn commit(datatype: hid_t, store: impl FnOnce(&Datatype) -> Result<Location>) -> Result<()> {
    let location = {
        let datatype = get(datatype)?;
        match datatype.state {
            State::Transient => store(storable(datatype.datatype())?)?,
            State::Locked => return Err(Error::bad_value("datatype is immutable")),
            State::Named(_) => return Err(Error::new(&H5E_ARGS, &H5E_CANTSET, "datatype is already committed")),
        }
    };
    id::get_mut::<Type>(datatype)?.state = State::Named(Named::at(location)?);
    Ok(())
}

fn location_of(datatype: hid_t) -> Result<Location> {
    get(datatype)?.location().cloned().ok_or_else(|| Error::bad_type("not a committed datatype"))
}

/// Stores a type under a name, for datasets and attributes to share.
#[api(H5E_DATATYPE, H5E_CANTINIT, "unable to commit datatype", async = H5Tcommit_async)]
pub fn H5Tcommit2(
    location: hid_t,
    name: Text,
    datatype: hid_t,
    link_creation: hid_t,
    creation: hid_t,
    access: hid_t,
) -> Result<()> {
    let (at, path) = (location::get(location)?, name.name()?);
    let (spec, link) = (plist::object_spec(creation)?, plist::link_spec(link_creation, access)?);
    commit(datatype, |datatype| Ok(at.child(path, at.group().commit_type(path, datatype, &spec, &link)?.into())))
}

/// Stores a type under a name, with default properties.
#[api(H5E_DATATYPE, H5E_CANTINIT, "unable to commit datatype")]
pub fn H5Tcommit1(location: hid_t, name: Text, datatype: hid_t) -> Result<()> {
    H5Tcommit2(location, name, datatype, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
}

/// Stores a type with no name.
#[api(H5E_DATATYPE, H5E_CANTINIT, "unable to commit datatype")]
pub fn H5Tcommit_anon(location: hid_t, datatype: hid_t, creation: hid_t, _access: hid_t) -> Result<()> {
    let (at, spec) = (location::get(location)?, plist::object_spec(creation)?);
    commit(datatype, |datatype| Ok(at.at(at.file().commit_anonymous_type(datatype, &spec)?.into())))
}

/// Opens a named type.
#[api(H5E_DATATYPE, H5E_CANTOPENOBJ, "unable to open named datatype", async = H5Topen_async)]
pub fn H5Topen2(location: hid_t, name: Text, access: hid_t) -> Result<hid_t> {
    let location = location::get(location)?.open(name.name()?, access)?;
    create(Object::clone(&location).into_named_type()?.datatype(), Some(location))
}

/// Opens a named type, with default properties.
#[api(H5E_DATATYPE, H5E_CANTOPENOBJ, "unable to open named datatype")]
pub fn H5Topen1(location: hid_t, name: Text) -> Result<hid_t> {
    H5Topen2(location, name, H5P_DEFAULT)
}

/// Tells whether a type is stored in a file as an object.
#[api]
pub fn H5Tcommitted(datatype: hid_t) -> Result<bool> {
    Ok(get(datatype)?.location().is_some())
}

/// Gives the properties that a type was stored with.
#[api(H5E_DATATYPE, H5E_CANTGET, "can't get object creation info")]
pub fn H5Tget_create_plist(datatype: hid_t) -> Result<hid_t> {
    let spec = get(datatype)?.location().map(|location| location.object_spec()).transpose()?;
    plist::for_object(spec.unwrap_or_else(ObjectSpec::default))
}

/// Commits the file that holds a named type.
#[api(H5E_DATATYPE, H5E_CANTFLUSH, "unable to flush datatype")]
pub fn H5Tflush(datatype: hid_t) -> Result<()> {
    location_of(datatype)?;
    crate::object::H5Oflush(datatype)
}

/// Reads a named type's header anew.
#[api(H5E_DATATYPE, H5E_CANTLOAD, "unable to refresh datatype")]
pub fn H5Trefresh(datatype: hid_t) -> Result<()> {
    location_of(datatype)?;
    crate::object::H5Orefresh(datatype)
}
