//! Connectors of the virtual object layer (H5VL). The native one is the only one.

use crate::prelude::*;
use crate::{location, plist};

pub struct Connector;

id::handle!(Connector, H5I_VOL, "a VOL connector");

id::predefined! {
    fn all() -> Connector;
    H5VL_NATIVE = Connector;
}

/// Programs that name the pass-through connector load, and find that it is not there.
#[unsafe(export_name = "H5VL_PASSTHRU_g")]
static PASS_THROUGH: id::Predefined = id::Predefined::new();

const NAME: &[u8] = b"native";

pub fn start() {
    all().for_each(|(id, connector)| id.define(connector));
}

fn native_if(is_native: bool) -> Result<hid_t> {
    if is_native { Ok(H5VL_NATIVE.get()) } else { Err(Error::unsupported("VOL connectors other than the native one")) }
}

fn check_list(list: hid_t) -> Result<()> {
    plist::view(list, plist::Kind::FileAccess, |_| ())
}

/// Gives the native connector by its name, and fails for any other.
#[api]
pub fn H5VLregister_connector_by_name(name: Text, _list: hid_t) -> Result<hid_t> {
    H5VLget_connector_id_by_name(name)
}

/// Gives the native connector by its number, and fails for any other.
#[api]
pub fn H5VLregister_connector_by_value(value: H5VL_class_value_t, _list: hid_t) -> Result<hid_t> {
    H5VLget_connector_id_by_value(value)
}

/// Gives a connector by its name.
#[api]
pub fn H5VLget_connector_id_by_name(name: Text) -> Result<hid_t> {
    native_if(H5VLis_connector_registered_by_name(name)?)
}

/// Gives a connector by its number.
#[api]
pub fn H5VLget_connector_id_by_value(value: H5VL_class_value_t) -> Result<hid_t> {
    native_if(value == H5_VOL_NATIVE)
}

/// Tells whether there is a connector of a name.
#[api]
pub fn H5VLis_connector_registered_by_name(name: Text) -> Result<bool> {
    Ok(name.bytes()? == NAME)
}

/// Tells whether there is a connector of a number.
#[api]
pub fn H5VLis_connector_registered_by_value(value: H5VL_class_value_t) -> Result<bool> {
    Ok(value == H5_VOL_NATIVE)
}

/// Gives the connector of an object.
#[api]
pub fn H5VLget_connector_id(object: hid_t) -> Result<hid_t> {
    location::get(object).map(|_| H5VL_NATIVE.get())
}

/// Gives the name of an object's connector.
#[api]
pub fn H5VLget_connector_name(object: hid_t, name: Out<c_char>, size: usize) -> Result<isize> {
    location::get(object).map(|_| name.text(size, NAME))
}

/// Tells that an object's connector is the native one.
#[api]
pub fn H5VLobject_is_native(object: hid_t, is_native: Out<bool>) -> Result<()> {
    location::get(object).and_then(|_| is_native.put(true))
}

/// Tells that an object's connector has the native one's optional operations.
#[api]
pub fn H5VLquery_optional(object: hid_t, _subclass: H5VL_subclass_t, operation: c_int, flags: Out<u64>) -> Result<()> {
    /// Higher numbers are those of other connectors.
    const NATIVE_OPERATIONS: c_int = 1024;
    location::get(object)?;
    flags.put(if (0..NATIVE_OPERATIONS).contains(&operation) { H5VL_OPT_QUERY_SUPPORTED } else { 0 })
}

/// Compares two connectors.
#[api]
pub fn H5VLcmp_connector_cls(order: Out<c_int>, first: hid_t, second: hid_t) -> Result<()> {
    id::get::<Connector>(first).and(id::get::<Connector>(second)).map(|_| order.set(0))
}

/// Releases a connector's id.
#[api]
pub fn H5VLclose(connector: hid_t) -> Result<()> {
    id::close::<Connector>(connector)
}

/// Fails, since the native connector must stay.
#[api]
pub fn H5VLunregister_connector(_connector: hid_t) -> Result<()> {
    Err(Error::bad_value("unregistering the native VOL connector is not allowed"))
}

/// Does nothing, since the native connector has no settings.
#[api]
pub fn H5VLfree_connector_info(connector: hid_t, _info: *mut c_void) -> Result<()> {
    id::get::<Connector>(connector).map(drop)
}

/// Chooses the native connector, and fails for any other.
#[api]
pub fn H5Pset_vol(list: hid_t, connector: hid_t, _info: In<c_void>) -> Result<()> {
    check_list(list).and(native_if(connector == H5VL_NATIVE.get())).map(drop)
}

/// Gives the connector of a file access list.
#[api]
pub fn H5Pget_vol_id(list: hid_t, connector: Out<hid_t>) -> Result<()> {
    check_list(list).map(|()| connector.set(H5VL_NATIVE.get()))
}

/// Gives `NULL`, since the native connector has no settings.
#[api]
pub fn H5Pget_vol_info(list: hid_t, info: Out<*mut c_void>) -> Result<()> {
    check_list(list).map(|()| info.set(std::ptr::null_mut()))
}

/// Tells what the connector of a file access list can do.
#[api]
pub fn H5Pget_vol_cap_flags(list: hid_t, flags: Out<u64>) -> Result<()> {
    let lacking = H5VL_CAP_FLAG_THREADSAFE | H5VL_CAP_FLAG_ASYNC | H5VL_CAP_FLAG_MAP_BASIC | H5VL_CAP_FLAG_MAP_MORE;
    check_list(list).map(|()| flags.set((2 * H5VL_CAP_FLAG_FILL_VALUES - 1) & !lacking))
}
