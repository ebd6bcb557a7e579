//! The undo journal, which lies in the file past the end of allocation.

mod format;
mod inspect;
mod log;
mod recovery;

pub use format::digest;
pub(crate) use format::{Header, Record, Role};
pub(crate) use inspect::Journal;
pub(crate) use log::Log;
pub use recovery::Recovery;
pub(crate) use recovery::recover;

/// An image of the superblock that other libraries refuse to open. It stands in for the real one while the file holds
/// parts of two states.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fence {
    /// Where the superblock lies. It must not cross a multiple of 512.
    pub offset: u64,
    /// The image, of at most 256 bytes.
    pub image: Vec<u8>,
    /// How many of its leading bytes every superblock that we write shares with it. Another writer gives itself away
    /// by changing them.
    pub seal: usize,
}

impl Fence {
    pub(crate) fn range(&self) -> std::ops::Range<u64> {
        crate::extent(self.offset, &self.image)
    }
}
