//! The program's filters (H5Z), and plugins (H5PL).

mod bridge;
mod foreign;
mod plugin;
#[cfg(target_os = "linux")]
mod stand_in;

use std::sync::Arc;

use foreign::Foreign;
pub use foreign::creating;
use pentad_filters::Filter;

use crate::prelude::*;
use crate::{dataset, location, plist};

/// Has filters that are missing looked for among the plugins.
pub fn start() {
    pentad_filters::on_missing(|id| Some(plugin::find(id)?));
}

fn filter_id(filter: H5Z_filter_t) -> Result<u16> {
    filter.try_into().map_err(|_| Error::bad_value("invalid filter identification number"))
}

fn replaceable(filter: H5Z_filter_t) -> Result<u16> {
    ensure!(!(0..H5Z_FILTER_RESERVED).contains(&filter), "unable to modify predefined filters");
    filter_id(filter)
}

/// Registers a filter, given an `H5Z_class2_t` or an `H5Z_class1_t`.
#[api]
pub fn H5Zregister(class: In<c_void>) -> Result<()> {
    crate::library::restore_variables();
    pentad_filters::register(Arc::new(Foreign::new(class)?));
    Ok(())
}

/// Removes a filter that no open dataset uses.
#[api(H5E_PLINE, H5E_CANTINIT, "unable to unregister filter")]
pub fn H5Zunregister(filter: H5Z_filter_t) -> Result<()> {
    let filter = replaceable(filter)?;
    for creation in id::all(H5I_DATASET).into_iter().filter_map(|open| dataset::H5Dget_create_plist(open).ok()) {
        if plist::dataset::pipeline(id::Owned::new(creation).get())?.filters.iter().any(|used| used.id == filter) {
            return Err(Error::new(&H5E_PLINE, &H5E_CANTRELEASE, "a dataset is still using the filter"));
        }
    }
    // Datasets that were closed may still have chunks that wait to be encoded.
    let files = [H5I_FILE, H5I_GROUP, H5I_DATASET].into_iter().flat_map(id::all);
    for file in files.filter_map(|open| location::view(open, |it| it.file().clone())) {
        if file.is_writable() && !file.is_inherited() && !file.is_numbered() {
            file.flush()?;
        }
    }
    if pentad_filters::unregister(filter) { Ok(()) } else { Err(not_registered()) }
}

fn not_registered() -> Error {
    Error::new(&H5E_PLINE, &H5E_NOTFOUND, "filter is not registered")
}

/// Tells whether a filter is built in, is registered, or has a plugin.
#[api]
pub fn H5Zfilter_avail(filter: H5Z_filter_t) -> Result<bool> {
    Ok(pentad_filters::lookup(filter_id(filter)?).is_some())
}

pub fn abilities_of(filter: &dyn Filter) -> c_uint {
    H5Z_FILTER_CONFIG_DECODE_ENABLED | if filter.can_encode() { H5Z_FILTER_CONFIG_ENCODE_ENABLED } else { 0 }
}

/// Tells whether a filter encodes and decodes.
#[api(H5E_PLINE, H5E_CANTGET, "Filter info not retrieved")]
pub fn H5Zget_filter_info(filter: H5Z_filter_t, abilities: Out<c_uint>) -> Result<()> {
    abilities.set(abilities_of(&*pentad_filters::lookup(filter_id(filter)?).ok_or_else(not_registered)?));
    Ok(())
}
