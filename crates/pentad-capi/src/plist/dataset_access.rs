//! How a dataset is opened.

use std::path::PathBuf;

use pentad_engine::{DatasetAccess, VirtualView};
use pentad_format::Dims;

use super::{edit, read};
use crate::ffi::{Context, callback};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub struct ChunkCache {
    pub slots: usize,
    pub bytes: usize,
    pub preemption: f64,
}

impl ChunkCache {
    /// What libhdf5 gives each dataset.
    pub const STANDARD: Self = Self { slots: 8191, bytes: 8 << 20, preemption: 0.75 };
    const UNSET: Self = Self {
        slots: H5D_CHUNK_CACHE_NSLOTS_DEFAULT,
        bytes: H5D_CHUNK_CACHE_NBYTES_DEFAULT,
        preemption: H5D_CHUNK_CACHE_W0_DEFAULT,
    };

    /// These settings, with those of `file` for the ones that are not set.
    #[inline]
    pub fn or(self, file: Self) -> Self {
        Self {
            slots: if self.slots == Self::UNSET.slots { file.slots } else { self.slots },
            bytes: if self.bytes == Self::UNSET.bytes { file.bytes } else { self.bytes },
            preemption: if self.preemption < 0.0 { file.preemption } else { self.preemption },
        }
    }

    /// The size, if the program chose one. Clients pass the standard size back in, which is no choice of theirs.
    #[inline]
    pub fn chosen_size(self) -> Option<usize> {
        (self.bytes != Self::UNSET.bytes && self.bytes != Self::STANDARD.bytes).then_some(self.bytes)
    }

    pub fn report(self, slots: Out<usize>, bytes: Out<usize>, preemption: Out<f64>) {
        slots.set(self.slots);
        bytes.set(self.bytes);
        preemption.set(self.preemption);
    }
}

#[derive(Clone, PartialEq)]
pub struct DatasetSettings {
    pub chunk_cache: ChunkCache,
    pub view: VirtualView,
    pub printf_gap: u64,
    pub external_prefix: Option<PathBuf>,
    pub virtual_prefix: Option<PathBuf>,
    pub spatial_tree: bool,
    /// At which multiples of each axis `H5DOappend` flushes.
    pub append_boundary: Dims,
    pub on_append: (H5D_append_cb_t, Context),
}

impl Default for DatasetSettings {
    fn default() -> Self {
        Self {
            chunk_cache: ChunkCache::UNSET,
            view: VirtualView::default(),
            printf_gap: 0,
            external_prefix: None,
            virtual_prefix: None,
            spatial_tree: true,
            append_boundary: Dims::new(),
            on_append: Default::default(),
        }
    }
}

impl DatasetSettings {
    #[inline]
    pub fn access(&self) -> DatasetAccess {
        DatasetAccess {
            chunk_cache: self.chunk_cache.chosen_size(),
            view: self.view,
            printf_gap: self.printf_gap,
            external_prefix: self.external_prefix.clone(),
            virtual_prefix: self.virtual_prefix.clone(),
        }
    }
}

/// Sets the size of a dataset's chunk cache. The other values are hints.
#[api]
pub fn H5Pset_chunk_cache(list: hid_t, slots: usize, bytes: usize, preemption: f64) -> Result<()> {
    ensure!(preemption <= 1.0, "raw data cache w0 value must be between 0.0 and 1.0 inclusive, or the default");
    edit(list, |it: &mut DatasetSettings| it.chunk_cache = ChunkCache { slots, bytes, preemption })
}

/// Gives the settings of a dataset's chunk cache.
#[api]
pub fn H5Pget_chunk_cache(list: hid_t, slots: Out<usize>, bytes: Out<usize>, preemption: Out<f64>) -> Result<()> {
    read::<DatasetSettings>(list).map(|it| it.chunk_cache.or(ChunkCache::STANDARD).report(slots, bytes, preemption))
}

/// Sets how far a virtual dataset with unlimited mappings reaches.
#[api]
pub fn H5Pset_virtual_view(list: hid_t, view: H5D_vds_view_t) -> Result<()> {
    let view = match view {
        H5D_VDS_FIRST_MISSING => VirtualView::FirstMissing,
        H5D_VDS_LAST_AVAILABLE => VirtualView::LastAvailable,
        _ => return Err(Error::bad_value("not a valid bounds option")),
    };
    edit(list, |it: &mut DatasetSettings| it.view = view)
}

/// Tells how far a virtual dataset with unlimited mappings reaches.
#[api]
pub fn H5Pget_virtual_view(list: hid_t, view: Out<H5D_vds_view_t>) -> Result<()> {
    read::<DatasetSettings>(list).map(|it| view.set(it.view as H5D_vds_view_t))
}

/// Sets how many sources of a printf-style mapping may be missing in a row.
#[api]
pub fn H5Pset_virtual_printf_gap(list: hid_t, gap: hsize_t) -> Result<()> {
    ensure!(gap != HSIZE_UNDEF, "not a valid printf gap size");
    edit(list, |it: &mut DatasetSettings| it.printf_gap = gap)
}

/// Tells how many sources of a printf-style mapping may be missing in a row.
#[api]
pub fn H5Pget_virtual_printf_gap(list: hid_t, gap: Out<hsize_t>) -> Result<()> {
    read::<DatasetSettings>(list).map(|it| gap.set(it.printf_gap))
}

/// Sets a folder in which the sources of a virtual dataset are looked for.
#[api]
pub fn H5Pset_virtual_prefix(list: hid_t, prefix: Text) -> Result<()> {
    edit(list, |it: &mut DatasetSettings| it.virtual_prefix = prefix.optional_path())
}

/// Gives the folder in which the sources of a virtual dataset are looked for.
#[api]
pub fn H5Pget_virtual_prefix(list: hid_t, prefix: Out<c_char>, size: usize) -> Result<isize> {
    Ok(prefix.path(size, read::<DatasetSettings>(list)?.virtual_prefix.as_deref()))
}

/// Sets the folder that the names of external raw files count from.
#[api]
pub fn H5Pset_efile_prefix(list: hid_t, prefix: Text) -> Result<()> {
    edit(list, |it: &mut DatasetSettings| it.external_prefix = prefix.optional_path())
}

/// Gives the folder that the names of external raw files count from.
#[api]
pub fn H5Pget_efile_prefix(list: hid_t, prefix: Out<c_char>, size: usize) -> Result<isize> {
    Ok(prefix.path(size, read::<DatasetSettings>(list)?.external_prefix.as_deref()))
}

/// Sets whether the mappings of a virtual dataset are indexed.
#[api(hint)]
pub fn H5Pset_virtual_spatial_tree(list: hid_t, use_tree: bool) -> Result<()> {
    edit(list, |it: &mut DatasetSettings| it.spatial_tree = use_tree)
}

/// Tells whether the mappings of a virtual dataset are indexed.
#[api(hint)]
pub fn H5Pget_virtual_spatial_tree(list: hid_t, use_tree: Out<bool>) -> Result<()> {
    use_tree.put(read::<DatasetSettings>(list)?.spatial_tree)
}

/// Sets when `H5DOappend` calls a function and flushes.
#[api]
pub fn H5Pset_append_flush(
    list: hid_t,
    rank: c_uint,
    boundary: In<hsize_t>,
    callback: H5D_append_cb_t,
    data: *mut c_void,
) -> Result<()> {
    ensure!((1..=H5S_MAX_RANK as c_uint).contains(&rank), "the rank must be from 1 to 32");
    let choice = (boundary.slice(rank as usize)?.into(), callback::optional(callback, data)?);
    edit(list, |it: &mut DatasetSettings| (it.append_boundary, it.on_append) = choice)
}

/// Tells when `H5DOappend` calls a function and flushes.
#[api]
pub fn H5Pget_append_flush(
    list: hid_t,
    rank: c_uint,
    boundary: Out<hsize_t>,
    callback: Out<H5D_append_cb_t>,
    data: Out<*mut c_void>,
) -> Result<()> {
    let settings = read::<DatasetSettings>(list)?;
    let padded = settings.append_boundary.iter().copied().chain(std::iter::repeat(0));
    boundary.set_all(&padded.take(rank as usize).collect::<Dims>());
    callback.set_with(data, settings.on_append);
    Ok(())
}
