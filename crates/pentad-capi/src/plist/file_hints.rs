//! The settings of file access that only tune. Most are for mechanisms that Pentad lacks or sizes by itself.

use bstr::BString;

use super::{edit, read};
use crate::prelude::*;

const STANDARD_BLOCK: u64 = 2048;

#[derive(Clone, PartialEq)]
pub struct FileHints {
    pub metadata_block: u64,
    pub small_data_block: u64,
    pub sieve_buffer: usize,
    pub external_files: c_uint,
    pub evict_on_close: bool,
    pub collect_references: c_uint,
    /// Zero if it was never set.
    pub read_attempts: c_uint,
    pub relaxed_checks: u64,
    pub cache: H5AC_cache_config_t,
    pub cache_image: H5AC_cache_image_config_t,
    pub logs: bool,
    pub logs_at_once: bool,
    pub log_location: BString,
    pub reads_collectively: bool,
    pub writes_collectively: bool,
    pub tracks_writes: bool,
    pub tracking_page: usize,
}

impl Default for FileHints {
    fn default() -> Self {
        let cache = H5AC_cache_config_t {
            version: H5AC__CURR_CACHE_CONFIG_VERSION,
            evictions_enabled: true,
            set_initial_size: true,
            initial_size: 2 << 20,
            min_clean_fraction: 0.01,
            max_size: 32 << 20,
            min_size: 1 << 20,
            epoch_length: 50_000,
            incr_mode: H5C_incr__threshold,
            lower_hr_threshold: 0.9,
            increment: 2.0,
            apply_max_increment: true,
            max_increment: 4 << 20,
            flash_incr_mode: H5C_flash_incr__add_space,
            flash_multiple: 1.4,
            flash_threshold: 0.25,
            decr_mode: H5C_decr__age_out_with_threshold,
            upper_hr_threshold: 0.999,
            decrement: 0.9,
            apply_max_decrement: true,
            max_decrement: 1 << 20,
            epochs_before_eviction: 3,
            apply_empty_reserve: true,
            empty_reserve: 0.1,
            dirty_bytes_threshold: 256 << 10,
            metadata_write_strategy: H5AC_METADATA_WRITE_STRATEGY__DISTRIBUTED,
            ..Zeroable::zeroed()
        };
        let cache_image = H5AC_cache_image_config_t {
            version: H5AC__CURR_CACHE_IMAGE_CONFIG_VERSION,
            entry_ageout: H5AC__CACHE_IMAGE__ENTRY_AGEOUT__NONE,
            ..Zeroable::zeroed()
        };
        Self {
            metadata_block: STANDARD_BLOCK,
            small_data_block: STANDARD_BLOCK,
            sieve_buffer: 64 << 10,
            external_files: 0,
            evict_on_close: false,
            collect_references: 0,
            read_attempts: 0,
            relaxed_checks: 0,
            cache,
            cache_image,
            logs: false,
            logs_at_once: false,
            log_location: BString::default(),
            reads_collectively: false,
            writes_collectively: false,
            tracks_writes: false,
            tracking_page: 512 << 10,
        }
    }
}

impl FileHints {
    /// The size of a block of metadata, or zero if the program leaves that to the library.
    pub fn chosen_metadata_block(&self) -> u64 {
        if self.metadata_block == STANDARD_BLOCK { 0 } else { self.metadata_block }
    }

    pub fn set_cache(&mut self, config: In<H5AC_cache_config_t>) -> Result<()> {
        let config = config.get()?;
        ensure!(config.version == H5AC__CURR_CACHE_CONFIG_VERSION, "unknown config version");
        ensure!(config.min_size <= config.max_size, "min_size > max_size");
        self.cache = *config;
        Ok(())
    }
}

/// Sets the size of the blocks in which metadata is gathered.
#[api]
pub fn H5Pset_meta_block_size(list: hid_t, size: hsize_t) -> Result<()> {
    edit(list, |it: &mut FileHints| it.metadata_block = size)
}

/// Gives the size of the blocks in which metadata is gathered.
#[api]
pub fn H5Pget_meta_block_size(list: hid_t, size: Out<hsize_t>) -> Result<()> {
    read::<FileHints>(list).map(|it| size.set(it.metadata_block))
}

/// Sets the size of the blocks in which small datasets are gathered.
#[api(hint)]
pub fn H5Pset_small_data_block_size(list: hid_t, size: hsize_t) -> Result<()> {
    edit(list, |it: &mut FileHints| it.small_data_block = size)
}

/// Gives the size of the blocks in which small datasets are gathered.
#[api(hint)]
pub fn H5Pget_small_data_block_size(list: hid_t, size: Out<hsize_t>) -> Result<()> {
    read::<FileHints>(list).map(|it| size.set(it.small_data_block))
}

/// Sets the size of the buffer for reading ahead.
#[api(hint)]
pub fn H5Pset_sieve_buf_size(list: hid_t, size: usize) -> Result<()> {
    edit(list, |it: &mut FileHints| it.sieve_buffer = size)
}

/// Gives the size of the buffer for reading ahead.
#[api(hint)]
pub fn H5Pget_sieve_buf_size(list: hid_t, size: Out<usize>) -> Result<()> {
    read::<FileHints>(list).map(|it| size.set(it.sieve_buffer))
}

/// Sets how many external files are kept open.
#[api(hint)]
pub fn H5Pset_elink_file_cache_size(list: hid_t, count: c_uint) -> Result<()> {
    edit(list, |it: &mut FileHints| it.external_files = count)
}

/// Tells how many external files are kept open.
#[api(hint)]
pub fn H5Pget_elink_file_cache_size(list: hid_t, count: Out<c_uint>) -> Result<()> {
    read::<FileHints>(list).map(|it| count.set(it.external_files))
}

/// Sets whether a closed object leaves the cache.
#[api(hint)]
pub fn H5Pset_evict_on_close(list: hid_t, evict: bool) -> Result<()> {
    edit(list, |it: &mut FileHints| it.evict_on_close = evict)
}

/// Tells whether a closed object leaves the cache.
#[api(hint)]
pub fn H5Pget_evict_on_close(list: hid_t, evict: Out<bool>) -> Result<()> {
    read::<FileHints>(list).map(|it| evict.set(it.evict_on_close))
}

/// Sets whether the space of overwritten references is reused.
#[api(hint)]
pub fn H5Pset_gc_references(list: hid_t, collect: c_uint) -> Result<()> {
    edit(list, |it: &mut FileHints| it.collect_references = collect)
}

/// Tells whether the space of overwritten references is reused.
#[api(hint)]
pub fn H5Pget_gc_references(list: hid_t, collect: Out<c_uint>) -> Result<()> {
    read::<FileHints>(list).map(|it| collect.set(it.collect_references))
}

/// Sets how often a SWMR reader tries to read a structure that is being written.
#[api]
pub fn H5Pset_metadata_read_attempts(list: hid_t, attempts: c_uint) -> Result<()> {
    ensure!(attempts > 0, "number of metadata read attempts must be greater than 0");
    edit(list, |it: &mut FileHints| it.read_attempts = attempts)
}

/// Tells how often a SWMR reader tries to read a structure that is being written.
#[api]
pub fn H5Pget_metadata_read_attempts(list: hid_t, attempts: Out<c_uint>) -> Result<()> {
    read::<FileHints>(list).map(|it| attempts.set(it.read_attempts.max(1)))
}

/// Sets which unusual but valid structures are accepted. Pentad accepts them all.
#[api(hint)]
pub fn H5Pset_relax_file_integrity_checks(list: hid_t, flags: u64) -> Result<()> {
    ensure!(flags & !u64::from(H5F_RFIC_ALL) == 0, "invalid flags");
    edit(list, |it: &mut FileHints| it.relaxed_checks = flags)
}

/// Tells which unusual but valid structures are accepted.
#[api(hint)]
pub fn H5Pget_relax_file_integrity_checks(list: hid_t, flags: Out<u64>) -> Result<()> {
    read::<FileHints>(list).map(|it| flags.set(it.relaxed_checks))
}

/// Sets how the metadata cache is sized.
#[api(hint)]
pub fn H5Pset_mdc_config(list: hid_t, config: In<H5AC_cache_config_t>) -> Result<()> {
    edit(list, |it: &mut FileHints| it.set_cache(config))?
}

/// Tells how the metadata cache is sized.
#[api(hint)]
pub fn H5Pget_mdc_config(list: hid_t, config: Out<H5AC_cache_config_t>) -> Result<()> {
    config.put(read::<FileHints>(list)?.cache)
}

/// Sets whether the metadata cache is saved in the file, to speed up opening.
#[api(hint)]
pub fn H5Pset_mdc_image_config(list: hid_t, config: In<H5AC_cache_image_config_t>) -> Result<()> {
    let config = *config.get()?;
    ensure!(config.version == H5AC__CURR_CACHE_IMAGE_CONFIG_VERSION, "unknown image config version");
    edit(list, |it: &mut FileHints| it.cache_image = config)
}

/// Tells whether the metadata cache is saved in the file.
#[api(hint)]
pub fn H5Pget_mdc_image_config(list: hid_t, config: Out<H5AC_cache_image_config_t>) -> Result<()> {
    config.put(read::<FileHints>(list)?.cache_image)
}

/// Sets where the metadata cache would be logged.
#[api(hint)]
pub fn H5Pset_mdc_log_options(list: hid_t, is_enabled: bool, location: Text, start_on_access: bool) -> Result<()> {
    let options = (is_enabled, location.bytes()?.into(), start_on_access);
    edit(list, |it: &mut FileHints| (it.logs, it.log_location, it.logs_at_once) = options)
}

/// Tells where the metadata cache would be logged.
#[api(hint)]
pub fn H5Pget_mdc_log_options(
    list: hid_t,
    is_enabled: Out<bool>,
    location: Out<c_char>,
    location_size: Out<usize>,
    start_on_access: Out<bool>,
) -> Result<()> {
    let hints = read::<FileHints>(list)?;
    is_enabled.set(hints.logs);
    start_on_access.set(hints.logs_at_once);
    let length = location.text(location_size.get().unwrap_or(0), &hints.log_location) as usize;
    location_size.set(if length == 0 { 0 } else { length + 1 });
    Ok(())
}

/// Sets whether the core driver writes only changed pages to its file. Pentad writes only what changed.
#[api(hint)]
pub fn H5Pset_core_write_tracking(list: hid_t, is_enabled: bool, page_size: usize) -> Result<()> {
    ensure!(page_size > 0, "page_size cannot be zero");
    edit(list, |it: &mut FileHints| (it.tracks_writes, it.tracking_page) = (is_enabled, page_size))
}

/// Tells whether the core driver writes only changed pages to its file.
#[api(hint)]
pub fn H5Pget_core_write_tracking(list: hid_t, is_enabled: Out<bool>, page_size: Out<usize>) -> Result<()> {
    let hints = read::<FileHints>(list)?;
    is_enabled.set(hints.tracks_writes);
    page_size.set(hints.tracking_page);
    Ok(())
}
