//! Error classes and their major and minor messages.

use bstr::BString;

use crate::prelude::*;

/// A library that raises errors.
pub struct Class {
    pub name: BString,
    pub library: BString,
    pub version: BString,
}

pub struct Message {
    pub class: hid_t,
    pub kind: H5E_type_t,
    pub text: BString,
}

id::handle!(Class, H5I_ERROR_CLASS, "an error class");
id::handle!(Message, H5I_ERROR_MSG, "an error message");

id::predefined! {
    fn classes() -> Class;
    H5E_ERR_CLS = Class { name: "HDF5".into(), library: "HDF5".into(), version: version() };
}

fn version() -> BString {
    format!("{H5_VERS_MAJOR}.{H5_VERS_MINOR}.{H5_VERS_RELEASE}, Pentad {}", env!("CARGO_PKG_VERSION")).into()
}

/// Defines the library's class and its codes.
pub fn start() {
    classes().for_each(|(name, class)| name.define(class));
    let class = H5E_ERR_CLS.get();
    major().for_each(|(name, text)| name.define(Message { class, kind: H5E_MAJOR, text: text.into() }));
    minor().for_each(|(name, text)| name.define(Message { class, kind: H5E_MINOR, text: text.into() }));
}

/// Registers a library that raises errors of its own.
#[api]
pub fn H5Eregister_class(name: Text, library: Text, version: Text) -> Result<hid_t> {
    id::create(Class { name: name.bytes()?.into(), library: library.bytes()?.into(), version: version.bytes()?.into() })
}

/// Removes an error class with its messages.
#[api]
pub fn H5Eunregister_class(class: hid_t) -> Result<()> {
    id::close::<Class>(class)?;
    if !id::is_valid(class) {
        for message in id::list::<Message>(|message| message.class == class) {
            id::close::<Message>(message)?;
        }
    }
    Ok(())
}

/// Gives the name of an error class.
#[api]
pub fn H5Eget_class_name(class: hid_t, name: Out<c_char>, size: usize) -> Result<isize> {
    Ok(name.text(size, &id::get::<Class>(class)?.name))
}

/// Adds a major or minor message to an error class.
#[api]
pub fn H5Ecreate_msg(class: hid_t, kind: H5E_type_t, text: Text) -> Result<hid_t> {
    ensure!(kind == H5E_MAJOR || kind == H5E_MINOR, "a message is major or minor");
    id::get::<Class>(class)?;
    id::create(Message { class, kind, text: text.bytes()?.into() })
}

/// Releases a message.
#[api]
pub fn H5Eclose_msg(message: hid_t) -> Result<()> {
    id::close::<Message>(message)
}

/// Gives the kind and the text of a message.
#[api(keeps_errors)]
pub fn H5Eget_msg(message: hid_t, kind: Out<H5E_type_t>, text: Out<c_char>, size: usize) -> Result<isize> {
    let message = id::get::<Message>(message)?;
    kind.set(message.kind);
    Ok(text.text(size, &message.text))
}
