//! The filters that this process has.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use parking_lot::RwLock;

use crate::{Error, Filter, FilterSpec, Result, builtin};

type Loader = fn(u16) -> Option<Arc<dyn Filter>>;

static FILTERS: LazyLock<RwLock<BTreeMap<u16, Arc<dyn Filter>>>> =
    LazyLock::new(|| RwLock::new(builtin::all().into_iter().map(|filter| (filter.id(), filter)).collect()));

static LOADER: RwLock<Option<Loader>> = RwLock::new(None);

/// Makes `filter` available to the whole process, in place of any other with its id.
pub fn register(filter: Arc<dyn Filter>) {
    let _replaced = FILTERS.write().insert(filter.id(), filter);
}

/// Removes a filter, and says whether it was there.
pub fn unregister(id: u16) -> bool {
    let removed = FILTERS.write().remove(&id);
    removed.is_some()
}

/// Sets the function that [`lookup`] asks for filters that are not registered, such as a plugin loader.
pub fn on_missing(loader: Loader) {
    *LOADER.write() = Some(loader);
}

/// The built-in filter with this id, even if it has been replaced or removed.
pub fn built_in(id: u16) -> Option<Arc<dyn Filter>> {
    builtin::all().into_iter().find(|filter| filter.id() == id)
}

/// The filter with this id, if it is built in or registered.
pub fn registered(id: u16) -> Option<Arc<dyn Filter>> {
    FILTERS.read().get(&id).cloned()
}

/// The filter with this id. One that the [`on_missing`] function supplies is registered.
pub fn lookup(id: u16) -> Option<Arc<dyn Filter>> {
    registered(id).or_else(|| {
        let loader = (*LOADER.read())?;
        loader(id).inspect(|filter| register(filter.clone()))
    })
}

/// Like [`lookup`], with an error that names what is missing.
pub(crate) fn require(spec: &FilterSpec) -> Result<Arc<dyn Filter>> {
    lookup(spec.id).ok_or_else(|| {
        let name = match known_name(spec.id) {
            Some(name) => name.into(),
            None if spec.name.is_empty() => "unnamed".into(),
            // The name comes from the file, so its control characters are escaped.
            None => format!("{:?}", spec.name).into(),
        };
        Error::Missing { id: spec.id, name }
    })
}

/// The name under which The HDF Group has registered `id`.
pub fn known_name(id: u16) -> Option<&'static str> {
    Some(match id {
        1 => "deflate",
        2 => "shuffle",
        3 => "Fletcher32",
        4 => "szip",
        5 => "n-bit",
        6 => "scale-offset",
        305 => "LZO",
        307 => "bzip2",
        32000 => "LZF",
        32001 => "Blosc",
        32002 => "MAFISC",
        32003 => "Snappy",
        32004 => "LZ4",
        32005 => "APAX",
        32006 => "CBF",
        32007 => "JPEG-XR",
        32008 => "bitshuffle",
        32009 => "SPDP",
        32010 => "LPC-Rice",
        32011 => "CCSDS-123",
        32012 => "JPEG-LS",
        32013 => "ZFP",
        32014 => "fpzip",
        32015 => "Zstandard",
        32016 => "B3D",
        32017 => "SZ",
        32018 => "FCIDECOMP",
        32019 => "JPEG",
        32020 => "VBZ",
        32021 => "FAPEC",
        32022 => "BitGroom",
        32023 => "Granular BitRound",
        32024 => "SZ3",
        32025 => "Delta-Rice",
        32026 => "Blosc2",
        32027 => "FLAC",
        32028 => "SPERR",
        _ => return None,
    })
}
