//! File drivers (H5FD): which there are, and choosing one by its id, name or number.

mod choice;
mod handle;
pub mod image;
mod raw;
mod remote;
pub mod settings;
mod user;

use std::sync::Arc;

use bstr::ByteSlice;
pub use choice::{Choice, choose, spec};
use choice::{chosen, lacking};
pub use handle::Handle;
pub use image::Image;
use pentad_engine::driver::Driver;

use crate::plist;
use crate::plist::file_access::{self, FileAccess};
use crate::prelude::*;

/// What a driver's id holds.
pub enum Registered {
    BuiltIn(&'static str, H5FD_class_value_t),
    User(Arc<user::Class>),
}

id::handle!(Registered, H5I_VFL, "a file driver");

id::predefined! {
    fn built_in() -> Registered;
    H5FD_SEC2 as H5FD_SEC2_id_g = Registered::BuiltIn("sec2", H5_VFD_SEC2);
    H5FD_CORE as H5FD_CORE_id_g = Registered::BuiltIn("core", H5_VFD_CORE);
    H5FD_LOG as H5FD_LOG_id_g = Registered::BuiltIn("log", H5_VFD_LOG);
    H5FD_FAMILY as H5FD_FAMILY_id_g = Registered::BuiltIn("family", H5_VFD_FAMILY);
    H5FD_MULTI as H5FD_MULTI_id_g = Registered::BuiltIn("multi", H5_VFD_MULTI);
    H5FD_STDIO as H5FD_STDIO_id_g = Registered::BuiltIn("stdio", H5_VFD_STDIO);
    H5FD_SPLITTER as H5FD_SPLITTER_id_g = Registered::BuiltIn("splitter", H5_VFD_SPLITTER);
    H5FD_DIRECT as H5FD_DIRECT_id_g = Registered::BuiltIn("direct", H5_VFD_DIRECT);
    H5FD_ROS3 as H5FD_ROS3_id_g = Registered::BuiltIn("ros3", H5_VFD_ROS3);
    H5FD_ONION as H5FD_ONION_id_g = Registered::BuiltIn("onion", H5_VFD_ONION);
}

pub fn start() {
    built_in().for_each(|(id, driver)| id.define(driver));
    #[cfg(feature = "mpi")]
    crate::mpi::drivers().for_each(|(id, driver)| id.define(driver));
}

impl Registered {
    fn name(&self) -> &[u8] {
        match self {
            Self::BuiltIn(name, _) => name.as_bytes(),
            Self::User(class) => class.name.as_bytes(),
        }
    }

    fn value(&self) -> H5FD_class_value_t {
        match self {
            Self::BuiltIn(_, value) => *value,
            Self::User(class) => class.functions.value,
        }
    }
}

/// The first driver that passes `test`.
fn search(test: impl Fn(&Registered) -> bool) -> Option<hid_t> {
    let mut all = built_in();
    #[cfg(feature = "mpi")]
    let mut all = all.by_ref().chain(crate::mpi::drivers());
    all.find(|(_, driver)| test(driver)).map(|(id, _)| id.get()).or_else(|| id::list(test).first().copied())
}

/// Fails if a program's driver cannot read. Replacing variable-length data reads the old, and clients count on
/// hearing at the first such write that their file is open only for writing.
pub fn check_readable(driver: &dyn Driver) -> Result<()> {
    if driver.traits().unbuffered { Ok(driver.read(0, &mut [0])?) } else { Ok(()) }
}

/// Chooses a driver, with its settings if it is the program's own.
#[api(H5E_PLIST, H5E_CANTSET, "can't set driver info")]
pub fn H5Pset_driver(list: hid_t, driver: hid_t, settings: In<c_void>) -> Result<()> {
    let class = match &*id::get::<Registered>(driver)? {
        Registered::BuiltIn(..) if !settings.is_null() => {
            return Err(Error::unsupported("raw settings for a built-in driver; call its H5Pset_fapl function"));
        }
        Registered::BuiltIn(name, _) => return choose(list, Choice::named(name.as_bytes())?),
        Registered::User(class) => class.clone(),
    };
    choose(list, Choice::User(Arc::new(user::Chosen::new(driver, class, settings, None)?)))
}

fn set_configured(list: hid_t, driver: hid_t, configuration: Text) -> Result<()> {
    let class = match &*id::get::<Registered>(driver)? {
        Registered::BuiltIn(..) => None,
        Registered::User(class) => Some(class.clone()),
    };
    let Some(class) = class else { return H5Pset_driver(list, driver, In::NULL) };
    choose(list, Choice::User(Arc::new(user::Chosen::new(driver, class, In::NULL, configuration.optional())?)))
}

/// Chooses a driver by its name.
#[api(H5E_PLIST, H5E_CANTSET, "can't set driver")]
pub fn H5Pset_driver_by_name(list: hid_t, name: Text, configuration: Text) -> Result<()> {
    let name = name.name()?;
    match search(|driver| driver.name() == name) {
        Some(driver) => set_configured(list, driver, configuration),
        None => choose(list, Choice::named(name)?),
    }
}

/// Chooses a driver by its number.
#[api(H5E_PLIST, H5E_CANTSET, "can't set driver")]
pub fn H5Pset_driver_by_value(list: hid_t, value: H5FD_class_value_t, configuration: Text) -> Result<()> {
    let driver = search(|driver| driver.value() == value).ok_or_else(|| lacking(value.to_string().as_bytes()))?;
    set_configured(list, driver, configuration)
}

/// Gives the chosen driver.
#[api]
pub fn H5Pget_driver(list: hid_t) -> Result<hid_t> {
    plist::read::<FileAccess>(list)?.driver.id()
}

/// Gives the settings of a driver of the program's own.
#[api]
pub fn H5Pget_driver_info(list: hid_t) -> Result<*mut c_void> {
    Ok(if let Choice::User(chosen) = chosen(list)? { chosen.settings.get() } else { std::ptr::null_mut() })
}

/// Gives the text that a driver of the program's own was chosen with.
#[api]
pub fn H5Pget_driver_config_str(list: hid_t, configuration: Out<c_char>, size: usize) -> Result<isize> {
    let Choice::User(chosen) = chosen(list)? else { return Ok(configuration.text(size, b"")) };
    Ok(configuration.text(size, &chosen.configuration))
}

/// Registers a driver.
#[api]
pub fn H5FDregister(class: In<H5FD_class_t>) -> Result<hid_t> {
    id::create(Registered::User(Arc::new(user::Class::new(class.get()?)?)))
}

/// Releases a driver. The lists and files that use it keep it.
#[api]
pub fn H5FDunregister(driver: hid_t) -> Result<()> {
    id::close::<Registered>(driver)
}

/// Tells whether there is a driver of a name.
#[api]
pub fn H5FDis_driver_registered_by_name(name: Text) -> Result<bool> {
    let name = name.bytes()?;
    Ok(search(|driver| driver.name() == name).is_some())
}

/// Tells whether there is a driver of a number.
#[api]
pub fn H5FDis_driver_registered_by_value(value: H5FD_class_value_t) -> Result<bool> {
    Ok(search(|driver| driver.value() == value).is_some())
}

/// Tells what a driver can do.
#[api]
pub fn H5FDdriver_query(driver: hid_t, flags: Out<c_ulong>) -> Result<()> {
    let ordinary = H5FD_FEAT_DEFAULT_VFD_COMPATIBLE;
    flags.put(match &*id::get::<Registered>(driver)? {
        Registered::BuiltIn(_, H5_VFD_SEC2) => ordinary | H5FD_FEAT_POSIX_COMPAT_HANDLE | H5FD_FEAT_SUPPORTS_SWMR_IO,
        Registered::BuiltIn(_, H5_VFD_STDIO | H5_VFD_DIRECT) => ordinary,
        Registered::BuiltIn(_, H5_VFD_CORE) => H5FD_FEAT_ALLOW_FILE_IMAGE | H5FD_FEAT_CAN_USE_FILE_IMAGE_CALLBACKS,
        Registered::BuiltIn(..) => 0,
        Registered::User(class) => class.features(std::ptr::null()),
    })
}

/// Deletes a file, whatever it holds.
#[api(H5E_VFL, H5E_CANTDELETEFILE, "unable to delete file")]
pub fn H5FDdelete(name: Text, access: hid_t) -> Result<()> {
    let (path, settings) = (name.name()?.to_path_lossy(), file_access::settings(access)?);
    let Choice::User(chosen) = &settings.get::<FileAccess>().driver else { return Ok(spec(&settings)?.remove(&path)?) };
    let delete = chosen.class.functions.del.ok_or_else(|| Error::unsupported("deleting with this driver"))?;
    if delete(name.as_ptr(), access) < 0 { Err(Error::callback("driver's delete")) } else { Ok(()) }
}
