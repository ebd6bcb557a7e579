//! Headers at addresses that a numbered transaction has set aside, so that references to its objects work at once.

use std::ops::Range;

use pentad_format::Address;

use crate::Result;

/// Sets aside a block of at least this many bytes.
pub(crate) type Refill = Box<dyn FnMut(u64) -> Result<Range<Address>> + Send>;

#[derive(Default)]
pub(crate) struct Reserved {
    /// Where the next headers go.
    pub block: Range<Address>,
    /// Without it, a header that does not fit is allocated as any other.
    pub refill: Option<Refill>,
    /// The size of the file's pages, across which no smaller header may lie.
    pub page: Option<u64>,
    /// The newest header.
    pub last: Option<Range<Address>>,
    /// The objects that have been deleted.
    pub deaths: Vec<Address>,
}

impl Reserved {
    #[cold]
    pub(super) fn take(&mut self, size: u64) -> Result<Option<Address>> {
        let crosses = |page: &u64| self.block.start / page != (self.block.start + size - 1) / page;
        let mut start =
            self.page.filter(crosses).map_or(self.block.start, |page| self.block.start.next_multiple_of(page));
        if start + size > self.block.end {
            let Some(refill) = &mut self.refill else { return Ok(None) };
            self.block = refill(size)?;
            start = self.block.start;
        }
        // What follows a header of a page or more starts a page too.
        self.block.start = (start + size).next_multiple_of(self.page.filter(|&page| size >= page).unwrap_or(1));
        self.last = Some(start..start + size);
        Ok(Some(start))
    }
}
