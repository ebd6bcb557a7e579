//! A store seen through HDF5 addresses, which count from the end of the user block.

use std::sync::OnceLock;

use pentad_format::Address;
use pentad_format::object::CacheImage;
use pentad_store::Store;

use crate::meta::Rereading;
use crate::ranks::Ranks;
use crate::{Access, Error, Result};

/// The bytes of one file. It needs no lock, so raw data moves through it outside the file's.
pub(crate) struct Storage {
    pub store: Store,
    /// The size of the user block.
    pub base: u64,
    /// Metadata that libhdf5 left in a cache image, in a file that is only read.
    pub cache_image: OnceLock<CacheImage>,
    /// Whether a SWMR writer may be adding to the file.
    pub is_followed: bool,
    pub rereading: Rereading,
    /// Set once ranks have opened the file together.
    pub ranks: OnceLock<Ranks>,
}

impl Storage {
    pub fn new(store: Store, base: u64, access: &Access) -> Self {
        Self {
            store,
            base,
            cache_image: OnceLock::new(),
            is_followed: access.is_swmr_reader(),
            rereading: Rereading::new(access),
            ranks: OnceLock::new(),
        }
    }

    /// The offset in the store of `len` bytes at `address`.
    #[inline]
    pub fn offset(&self, address: Address, len: usize) -> Result<u64> {
        let end = address.checked_add(self.base).and_then(|offset| offset.checked_add(len as u64));
        end.map(|_| address + self.base)
            .ok_or_else(|| Error::damaged("pointer", address, "it lies past any file's end"))
    }

    #[inline]
    pub fn read(&self, address: Address, into: &mut [u8]) -> Result<()> {
        self.store.read(self.offset(address, into.len())?, into)?;
        if let Some(image) = self.cache_image.get() {
            image.patch(address, into);
        }
        Ok(())
    }

    #[inline]
    pub fn write(&self, address: Address, bytes: &[u8]) -> Result<()> {
        Ok(self.store.write(self.offset(address, bytes.len())?, bytes)?)
    }
}
