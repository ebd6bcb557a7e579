//! How names are encoded, and how links are made and followed.

use std::path::PathBuf;

use pentad_engine::{LinkAccess, LinkSpec};
use pentad_format::datatype::Charset;

use super::file_access::settings;
use super::{Kind, Parts, create, edit, read, view};
use crate::ffi::{Context, callback};
use crate::link::hooks;
use crate::prelude::*;

#[derive(Clone, Default, PartialEq)]
pub struct NameCreation {
    pub charset: Charset,
}

#[derive(Clone, Default, PartialEq)]
pub struct LinkCreation {
    pub create_intermediate: bool,
}

#[derive(Clone, PartialEq)]
pub struct LinkSettings {
    pub max_links: usize,
    pub prefix: Option<PathBuf>,
    pub flags: c_uint,
    /// The access list for external files.
    pub file_access: Option<Parts>,
    pub callback: (H5L_elink_traverse_t, Context),
    pub reads_collectively: bool,
}

impl Default for LinkSettings {
    fn default() -> Self {
        let (max_links, callback) = (LinkAccess::DEFAULT.max_links, Default::default());
        Self { max_links, prefix: None, flags: H5F_ACC_DEFAULT, file_access: None, callback, reads_collectively: false }
    }
}

/// The encoding of names in an attribute's or a link's creation list.
#[inline]
pub fn charset(list: hid_t) -> Result<Charset> {
    view(list, Kind::StringCreate, |parts| parts.get::<NameCreation>().charset)
}

/// The creation list of an attribute.
pub fn for_name(charset: Charset) -> Result<hid_t> {
    create(Kind::AttributeCreate, Parts::default().with(NameCreation { charset }))
}

/// How an access list of any object says to follow links.
#[inline]
pub fn link_access(list: hid_t) -> Result<LinkAccess> {
    let settings = read::<LinkSettings>(list)?;
    Ok(LinkAccess {
        max_links: settings.max_links,
        external_prefix: settings.prefix.clone(),
        external_writable: (settings.flags != H5F_ACC_DEFAULT).then(|| settings.flags & H5F_ACC_RDWR != 0),
        hooks: hooks::if_needed(&settings),
    })
}

#[inline]
pub fn link_spec(creation: hid_t, access: hid_t) -> Result<LinkSpec> {
    let (charset, create_intermediate) = view(creation, Kind::LinkCreate, |parts| {
        (parts.get::<NameCreation>().charset, parts.get::<LinkCreation>().create_intermediate)
    })?;
    Ok(LinkSpec { charset, create_intermediate, access: link_access(access)? })
}

/// Sets the encoding of a new link's or attribute's name.
#[api]
pub fn H5Pset_char_encoding(list: hid_t, encoding: H5T_cset_t) -> Result<()> {
    let charset = match encoding {
        H5T_CSET_ASCII => Charset::Ascii,
        H5T_CSET_UTF8 => Charset::Utf8,
        _ => return Err(Error::bad_range("character encoding is not valid")),
    };
    edit(list, |it: &mut NameCreation| it.charset = charset)
}

/// Gives the encoding of a new link's or attribute's name.
#[api]
pub fn H5Pget_char_encoding(list: hid_t, encoding: Out<H5T_cset_t>) -> Result<()> {
    charset(list).map(|charset| encoding.set(charset as H5T_cset_t))
}

/// Sets whether missing groups on the way to a new link are created.
#[api]
pub fn H5Pset_create_intermediate_group(list: hid_t, create: c_uint) -> Result<()> {
    edit(list, |it: &mut LinkCreation| it.create_intermediate = create > 0)
}

/// Tells whether missing groups on the way to a new link are created.
#[api]
pub fn H5Pget_create_intermediate_group(list: hid_t, create: Out<c_uint>) -> Result<()> {
    read::<LinkCreation>(list).map(|it| create.set(it.create_intermediate.into()))
}

/// Sets how many soft and external links a path may pass through.
#[api]
pub fn H5Pset_nlinks(list: hid_t, count: usize) -> Result<()> {
    ensure!(count > 0, "number of links must be positive");
    edit(list, |it: &mut LinkSettings| it.max_links = count)
}

/// Tells how many soft and external links a path may pass through.
#[api]
pub fn H5Pget_nlinks(list: hid_t, count: Out<usize>) -> Result<()> {
    count.put(read::<LinkSettings>(list)?.max_links)
}

/// Sets a folder in which external files are looked for.
#[api]
pub fn H5Pset_elink_prefix(list: hid_t, prefix: Text) -> Result<()> {
    edit(list, |it: &mut LinkSettings| it.prefix = prefix.optional_path())
}

/// Gives the folder in which external files are looked for.
#[api]
pub fn H5Pget_elink_prefix(list: hid_t, prefix: Out<c_char>, size: usize) -> Result<isize> {
    Ok(prefix.path(size, read::<LinkSettings>(list)?.prefix.as_deref()))
}

/// Sets whether external files are opened for writing.
#[api]
pub fn H5Pset_elink_acc_flags(list: hid_t, flags: c_uint) -> Result<()> {
    let known = [H5F_ACC_RDONLY, H5F_ACC_RDWR, H5F_ACC_SWMR_READ, H5F_ACC_RDWR | H5F_ACC_SWMR_WRITE, H5F_ACC_DEFAULT];
    ensure!(known.contains(&flags), "invalid file open flags");
    edit(list, |it: &mut LinkSettings| it.flags = flags)
}

/// Tells whether external files are opened for writing.
#[api]
pub fn H5Pget_elink_acc_flags(list: hid_t, flags: Out<c_uint>) -> Result<()> {
    read::<LinkSettings>(list).map(|it| flags.set(it.flags))
}

/// Sets the access list of external files.
#[api]
pub fn H5Pset_elink_fapl(list: hid_t, file_access: hid_t) -> Result<()> {
    let parts = (file_access != H5P_DEFAULT).then(|| settings(file_access)).transpose()?;
    edit(list, |it: &mut LinkSettings| it.file_access = parts)
}

/// Gives the access list of external files.
#[api]
pub fn H5Pget_elink_fapl(list: hid_t) -> Result<hid_t> {
    read::<LinkSettings>(list)?.file_access.clone().map_or(Ok(H5P_DEFAULT), |parts| create(Kind::FileAccess, parts))
}

/// Sets a function that is called before an external link is followed.
#[api]
pub fn H5Pset_elink_cb(list: hid_t, callback: H5L_elink_traverse_t, data: *mut c_void) -> Result<()> {
    let callback = callback::optional(callback, data)?;
    edit(list, |it: &mut LinkSettings| it.callback = callback)
}

/// Gives the function that is called before an external link is followed.
#[api]
pub fn H5Pget_elink_cb(list: hid_t, callback: Out<H5L_elink_traverse_t>, data: Out<*mut c_void>) -> Result<()> {
    read::<LinkSettings>(list).map(|it| callback.set_with(data, it.callback))
}
