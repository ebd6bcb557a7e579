//! The calls that tune or observe libhdf5's caches.

use super::get;
use crate::plist::file_hints::FileHints;
use crate::prelude::*;

/// Sets how the metadata cache is sized.
#[api(hint)]
pub fn H5Fset_mdc_config(file: hid_t, config: In<H5AC_cache_config_t>) -> Result<()> {
    let opening = get(file)?;
    let mut hints = FileHints::clone(&opening.hints.lock());
    hints.set_cache(config).map(|()| *opening.hints.lock() = hints.into())
}

/// Tells how the metadata cache is sized.
#[api(hint)]
pub fn H5Fget_mdc_config(file: hid_t, config: Out<H5AC_cache_config_t>) -> Result<()> {
    config.put(get(file)?.hints.lock().cache)
}

/// Gives the sizes that were asked of the metadata cache, and zeros for what it holds.
#[api(hint)]
pub fn H5Fget_mdc_size(
    file: hid_t,
    max_size: Out<usize>,
    min_clean_size: Out<usize>,
    size: Out<usize>,
    entries: Out<c_int>,
) -> Result<()> {
    let config = get(file)?.hints.lock().cache;
    max_size.set(config.initial_size);
    min_clean_size.set((config.initial_size as f64 * config.min_clean_fraction) as usize);
    size.set(0);
    entries.set(0);
    Ok(())
}

/// Gives zero, since hits are not counted.
#[api(hint)]
pub fn H5Fget_mdc_hit_rate(file: hid_t, rate: Out<f64>) -> Result<()> {
    get(file).and_then(|_| rate.put(0.0))
}

/// Does nothing, since hits are not counted.
#[api(hint)]
pub fn H5Freset_mdc_hit_rate_stats(file: hid_t) -> Result<()> {
    get(file).map(drop)
}

/// Tells that no image of the metadata cache is in use.
#[api(hint)]
pub fn H5Fget_mdc_image_info(file: hid_t, address: Out<haddr_t>, size: Out<hsize_t>) -> Result<()> {
    address.set(HADDR_UNDEF);
    get(file).map(|_| size.set(0))
}

/// Fails, since the metadata cache keeps no log.
#[api(unsupported)]
pub fn H5Fstart_mdc_logging(_file: hid_t) -> Result<()> {
    Err(Error::unsupported("logging the metadata cache"))
}

/// Fails, since the metadata cache keeps no log.
#[api(unsupported)]
pub fn H5Fstop_mdc_logging(file: hid_t) -> Result<()> {
    H5Fstart_mdc_logging(file)
}

/// Tells that the metadata cache keeps no log.
#[api(hint)]
pub fn H5Fget_mdc_logging_status(file: hid_t, is_enabled: Out<bool>, is_logging: Out<bool>) -> Result<()> {
    is_enabled.set(false);
    get(file).map(|_| is_logging.set(false))
}

/// Gives no counts of the reads that a SWMR reader had to repeat.
#[api(hint)]
pub fn H5Fget_metadata_read_retry_info(file: hid_t, info: Out<H5F_retry_info_t>) -> Result<()> {
    let bins = (get(file)?.file.read_attempts() - 1).checked_ilog10().map_or(0, |digits| digits + 1);
    info.put(H5F_retry_info_t { nbins: bins, ..Zeroable::zeroed() })
}

/// Gives zeros, since the uses of the page buffer are not counted.
#[api(hint)]
pub fn H5Fget_page_buffering_stats(
    file: hid_t,
    accesses: Out<c_uint>,
    hits: Out<c_uint>,
    misses: Out<c_uint>,
    evictions: Out<c_uint>,
    bypasses: Out<c_uint>,
) -> Result<()> {
    H5Freset_page_buffering_stats(file)?;
    [accesses, hits, misses, evictions, bypasses].into_iter().for_each(|counts| counts.set_all(&[0; 2]));
    Ok(())
}

/// Does nothing, since the uses of the page buffer are not counted.
#[api(hint)]
pub fn H5Freset_page_buffering_stats(file: hid_t) -> Result<()> {
    ensure!(get(file)?.file.access().page_buffer > 0, "page buffering not enabled on file");
    Ok(())
}

/// Does nothing, since an external file closes with its last object.
#[api(hint)]
pub fn H5Fclear_elink_file_cache(file: hid_t) -> Result<()> {
    get(file).map(drop)
}
