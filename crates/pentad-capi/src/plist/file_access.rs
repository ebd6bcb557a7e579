//! How a file is opened. Its driver's settings are in [`crate::driver`].

use pentad_engine::{Access, Alignment};
use pentad_format::{Bounds, Release};
use pentad_store::Locking;

use super::dataset_access::ChunkCache;
use super::file_hints::FileHints;
use super::{Kind, Parts, edit, read, view};
use crate::driver::{Choice, Image};
use crate::ffi::{Context, callback};
use crate::file::BufferChoice;
use crate::prelude::*;

#[derive(Clone, PartialEq)]
pub struct FileAccess {
    pub driver: Choice,
    #[cfg(feature = "mpi")]
    pub mpi: Option<std::sync::Arc<pentad_mpi::Mpi>>,
    pub image: Image,
    pub buffer: BufferChoice,
    pub bounds: Bounds,
    pub alignment: Alignment,
    pub close_degree: H5F_close_degree_t,
    pub chunk_cache: ChunkCache,
    pub locks: bool,
    pub ignores_missing_locks: bool,
    pub page_buffer: PageBuffer,
    pub on_flush: (H5F_flush_cb_t, Context),
    /// Which member of a family, or of a multi file, `H5Fget_vfd_handle` is asked about.
    pub family_offset: u64,
    pub multi_type: H5FD_mem_t,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct PageBuffer {
    pub size: usize,
    pub metadata_percent: c_uint,
    pub raw_percent: c_uint,
}

impl Default for FileAccess {
    fn default() -> Self {
        let Access { bounds, alignment, store, .. } = Access::default();
        Self {
            driver: Choice::default(),
            #[cfg(feature = "mpi")]
            mpi: None,
            image: Image::default(),
            buffer: BufferChoice::default(),
            bounds,
            alignment,
            close_degree: H5F_CLOSE_DEFAULT,
            chunk_cache: ChunkCache::STANDARD,
            locks: store.locking != Locking::Off,
            ignores_missing_locks: store.locking == Locking::BestEffort,
            page_buffer: PageBuffer::default(),
            on_flush: Default::default(),
            family_offset: 0,
            multi_type: H5FD_MEM_DEFAULT,
        }
    }
}

/// All that a file access list says.
#[track_caller]
pub fn settings(list: hid_t) -> Result<Parts> {
    view(list, Kind::FileAccess, Parts::clone)
}

impl Parts {
    /// The engine's options for opening a file with `flags`.
    pub fn access(&self, flags: c_uint) -> Result<Access> {
        let (own, hints) = (self.get::<FileAccess>(), self.get::<FileHints>());
        let mut access = Access {
            bounds: own.bounds,
            buffer: own.buffer.buffer(),
            alignment: own.alignment,
            chunk_cache: own.chunk_cache.chosen_size(),
            driver: crate::driver::spec(self)?,
            #[cfg(feature = "mpi")]
            ranks: own.ranks()?.map(|mpi| mpi as _),
            metadata_block: hints.chosen_metadata_block(),
            page_buffer: own.page_buffer.size,
            read_attempts: Some(hints.read_attempts).filter(|&attempts| attempts > 0),
            ..Access::default()
        };
        access.store.writable = flags & H5F_ACC_RDWR != 0;
        access.store.swmr = flags & (H5F_ACC_SWMR_READ | H5F_ACC_SWMR_WRITE) != 0;
        access.store.locking = Locking::from_environment().unwrap_or(match (own.locks, own.ignores_missing_locks) {
            (false, _) => Locking::Off,
            (true, true) => Locking::BestEffort,
            (true, false) => Locking::Required,
        });
        Ok(access)
    }
}

impl FileAccess {
    pub fn set_locking(&mut self, locking: Locking) {
        (self.locks, self.ignores_missing_locks) = (locking != Locking::Off, locking == Locking::BestEffort);
    }
}

/// The bounds that two of libhdf5's numbers stand for.
pub fn bounds(low: H5F_libver_t, high: H5F_libver_t) -> Result<Bounds> {
    let release = |number| Release::ALL.get(number as usize).copied().ok_or_else(|| Error::bad_value("invalid bound"));
    ensure!(low <= high && high != H5F_LIBVER_EARLIEST, "Invalid (low,high) combination of library version bound");
    Ok(Bounds { low: release(low)?, high: release(high)? })
}

/// Sets which versions of the format's structures may be written.
#[api]
pub fn H5Pset_libver_bounds(list: hid_t, low: H5F_libver_t, high: H5F_libver_t) -> Result<()> {
    let bounds = bounds(low, high)?;
    edit(list, |it: &mut FileAccess| it.bounds = bounds)
}

/// Tells which versions of the format's structures may be written.
#[api]
pub fn H5Pget_libver_bounds(list: hid_t, low: Out<H5F_libver_t>, high: Out<H5F_libver_t>) -> Result<()> {
    let bounds = read::<FileAccess>(list)?.bounds;
    low.set(bounds.low as H5F_libver_t);
    high.set(bounds.high as H5F_libver_t);
    Ok(())
}

/// Makes everything of at least `threshold` bytes start at a multiple of `alignment`.
#[api]
pub fn H5Pset_alignment(list: hid_t, threshold: hsize_t, alignment: hsize_t) -> Result<()> {
    ensure!(alignment > 0, "alignment must be positive");
    edit(list, |it: &mut FileAccess| it.alignment = Alignment { threshold, multiple: alignment })
}

/// Tells what is aligned, and to what.
#[api]
pub fn H5Pget_alignment(list: hid_t, threshold: Out<hsize_t>, alignment: Out<hsize_t>) -> Result<()> {
    let found = read::<FileAccess>(list)?.alignment;
    threshold.set(found.threshold);
    alignment.set(found.multiple);
    Ok(())
}

/// Sets what closing a file does about its open objects.
#[api]
pub fn H5Pset_fclose_degree(list: hid_t, degree: H5F_close_degree_t) -> Result<()> {
    edit(list, |it: &mut FileAccess| it.close_degree = degree)
}

/// Tells what closing a file does about its open objects.
#[api]
pub fn H5Pget_fclose_degree(list: hid_t, degree: Out<H5F_close_degree_t>) -> Result<()> {
    read::<FileAccess>(list).map(|it| degree.set(it.close_degree))
}

/// Sets the size of each dataset's chunk cache. The other values are hints.
#[api]
pub fn H5Pset_cache(list: hid_t, _unused: c_int, slots: usize, bytes: usize, preemption: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&preemption), "raw data cache w0 value must be between 0.0 and 1.0 inclusive");
    edit(list, |it: &mut FileAccess| it.chunk_cache = ChunkCache { slots, bytes, preemption })
}

/// Gives the settings of each dataset's chunk cache.
#[api]
pub fn H5Pget_cache(
    list: hid_t,
    unused: Out<c_int>,
    slots: Out<usize>,
    bytes: Out<usize>,
    preemption: Out<f64>,
) -> Result<()> {
    unused.set(0);
    read::<FileAccess>(list).map(|it| it.chunk_cache.report(slots, bytes, preemption))
}

/// Sets whether files are locked. `HDF5_USE_FILE_LOCKING` overrides it.
#[api]
pub fn H5Pset_file_locking(list: hid_t, locks: bool, ignore_when_disabled: bool) -> Result<()> {
    edit(list, |it: &mut FileAccess| (it.locks, it.ignores_missing_locks) = (locks, ignore_when_disabled))
}

/// Tells whether files are locked.
#[api]
pub fn H5Pget_file_locking(list: hid_t, locks: Out<bool>, ignore_when_disabled: Out<bool>) -> Result<()> {
    let access = read::<FileAccess>(list)?;
    locks.set(access.locks);
    ignore_when_disabled.set(access.ignores_missing_locks);
    Ok(())
}

/// Sets the size of a paged file's buffer. The shares are hints.
#[api]
pub fn H5Pset_page_buffer_size(list: hid_t, size: usize, metadata_percent: c_uint, raw_percent: c_uint) -> Result<()> {
    ensure!(metadata_percent.saturating_add(raw_percent) <= 100, "the minimum shares exceed 100 percent");
    let size = if size == H5F_PAGE_BUFFER_SIZE_DEFAULT { 0 } else { size };
    edit(list, |it: &mut FileAccess| it.page_buffer = PageBuffer { size, metadata_percent, raw_percent })
}

/// Gives the size of the page buffer.
#[api]
pub fn H5Pget_page_buffer_size(
    list: hid_t,
    size: Out<usize>,
    metadata_percent: Out<c_uint>,
    raw_percent: Out<c_uint>,
) -> Result<()> {
    let buffer = read::<FileAccess>(list)?.page_buffer;
    size.set(buffer.size);
    metadata_percent.set(buffer.metadata_percent);
    raw_percent.set(buffer.raw_percent);
    Ok(())
}

/// Sets a function that is called when one object is flushed.
#[api]
pub fn H5Pset_object_flush_cb(list: hid_t, callback: H5F_flush_cb_t, data: *mut c_void) -> Result<()> {
    let callback = callback::optional(callback, data)?;
    edit(list, |it: &mut FileAccess| it.on_flush = callback)
}

/// Gives the function that is called when one object is flushed.
#[api]
pub fn H5Pget_object_flush_cb(list: hid_t, callback: Out<H5F_flush_cb_t>, data: Out<*mut c_void>) -> Result<()> {
    read::<FileAccess>(list).map(|it| callback.set_with(data, it.on_flush))
}

/// Chooses, by an offset, the member of a family that `H5Fget_vfd_handle` is asked about.
#[api]
pub fn H5Pset_family_offset(list: hid_t, offset: hsize_t) -> Result<()> {
    edit(list, |it: &mut FileAccess| it.family_offset = offset)
}

/// Gives the offset that chooses a member of a family.
#[api]
pub fn H5Pget_family_offset(list: hid_t, offset: Out<hsize_t>) -> Result<()> {
    read::<FileAccess>(list).map(|it| offset.set(it.family_offset))
}

/// Chooses the member of a multi file that `H5Fget_vfd_handle` is asked about.
#[api]
pub fn H5Pset_multi_type(list: hid_t, kind: H5FD_mem_t) -> Result<()> {
    edit(list, |it: &mut FileAccess| it.multi_type = kind)
}

/// Gives the chosen member of a multi file.
#[api]
pub fn H5Pget_multi_type(list: hid_t, kind: Out<H5FD_mem_t>) -> Result<()> {
    read::<FileAccess>(list).map(|it| kind.set(it.multi_type))
}
