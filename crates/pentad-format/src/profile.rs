//! The per-file choices that every encoder and decoder depends on.

/// An offset from the file's base address. The format's "undefined address" is `None`.
pub type Address = u64;

/// How many bytes a file spends on an address and on a length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Widths {
    /// The specification's "size of offsets".
    pub address: usize,
    /// The specification's "size of lengths".
    pub length: usize,
}

impl Default for Widths {
    fn default() -> Self {
        Self { address: 8, length: 8 }
    }
}

/// A release of libhdf5, standing for the structure versions that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Release {
    /// The oldest structures that can express each thing.
    Earliest,
    /// libhdf5 1.8.
    V1_8,
    /// libhdf5 1.10.
    V1_10,
    /// libhdf5 1.12.
    V1_12,
    /// libhdf5 1.14.
    V1_14,
    /// libhdf5 2.0.
    V2_0,
}

impl Release {
    /// The newest structures.
    pub const LATEST: Self = Self::V2_0;
    /// Every release, oldest first.
    pub const ALL: [Self; 6] = [Self::Earliest, Self::V1_8, Self::V1_10, Self::V1_12, Self::V1_14, Self::V2_0];
}

/// New structures are no older than `low` writes them, and never newer than `high` reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// The release whose structures are preferred.
    pub low: Release,
    /// The release that must be able to read the result.
    pub high: Release,
}

impl Default for Bounds {
    /// What libhdf5 2.x uses.
    fn default() -> Self {
        Self { low: Release::V1_8, high: Release::LATEST }
    }
}

impl Bounds {
    /// Chooses a version of `structure`, given the version that each of [`Release::ALL`] writes
    /// and the lowest one that can express the content.
    #[inline]
    pub fn version(self, structure: &'static str, by_release: [u8; 6], needed: u8) -> crate::Result<u8> {
        let version = needed.max(by_release[self.low as usize]);
        if version > by_release[self.high as usize] {
            return Err(past_bound(structure, version));
        }
        Ok(version)
    }
}

#[cold]
fn past_bound(structure: &'static str, version: u8) -> crate::Error {
    let why = format!("it needs version {version}, which is past the file's upper version bound");
    crate::Error::unencodable(structure, why)
}
