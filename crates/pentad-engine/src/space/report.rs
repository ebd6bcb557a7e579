//! What the faces and `check` ask about a file's space.

use pentad_format::Address;
use pentad_format::file_space::{FileSpace, Usage};

use super::Kind;
use crate::meta::Meta;
use crate::{Core, Result};

/// A range of the file that holds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FreeSection {
    /// Where it starts.
    pub address: Address,
    /// Its length in bytes.
    pub size: u64,
    /// What it is set aside for. Only a paged file holds to that.
    pub usage: Usage,
}

impl Core {
    /// How the file manages its space.
    pub fn file_space(&self) -> Result<FileSpace> {
        self.view(|meta| Ok(meta.space.settings()))
    }

    /// The free ranges that are known of, in address order. Some may have to wait for a commit before they are reused.
    pub fn free_sections(&self) -> Result<Vec<FreeSection>> {
        self.view(free_sections)
    }

    /// The sum of the [`free_sections`](Self::free_sections).
    pub fn free_space(&self) -> Result<u64> {
        Ok(self.free_sections()?.iter().map(|section| section.size).sum())
    }

    /// The bytes that the file spends on storing its free ranges.
    pub fn free_space_overhead(&self) -> Result<u64> {
        self.view(|meta| Ok(meta.ledger_blocks()?.iter().map(|block| block.2).sum()))
    }
}

/// Verifies libhdf5's managers, and visits the space that they or Pentad's record take.
pub(crate) fn extents(meta: &mut Meta, visit: &mut dyn FnMut(Kind, Address, u64)) -> Result<()> {
    if meta.space.settings().persist {
        meta.find_ledger()?;
    }
    meta.ledger_blocks()?.into_iter().for_each(|(kind, address, len)| visit(kind, address, len));
    Ok(())
}

pub(crate) fn free_sections(meta: &mut Meta) -> Result<Vec<FreeSection>> {
    let mut space = meta.read_ledger().map(|()| meta.space.clone())?;
    space.release(u64::MAX);
    let ranges = if space.settings().strategy.tracks_free_space() { space.free_ranges(1) } else { Vec::new() };
    let section = |(usage, range): (Usage, std::ops::Range<Address>)| FreeSection {
        address: range.start,
        size: range.end - range.start,
        usage,
    };
    let mut sections: Vec<_> = ranges.into_iter().map(section).collect();
    sections.sort_unstable_by_key(|section| section.address);
    Ok(sections)
}
