//! The reads of one request, and how they are verified.

use pentad_format::Address;
use pentad_store::checksum::UNIT;

use super::{Backing, CALL_COST};
use crate::Result;
use crate::dataset::checksums::{Audit, locate};
use crate::dataset::read::Checksums;

pub(in crate::dataset) struct Reading<'a> {
    backing: &'a Backing,
    checksums: Checksums,
    /// For the reads whose verification may wait until the request ends.
    audit: Option<Audit<'a>>,
}

impl Backing {
    /// Starts a request, during which nothing is written to the dataset if it `is_settled`.
    #[inline]
    pub fn reading(&self, checksums: Checksums, is_settled: bool) -> Reading<'_> {
        // Elements that point into the heap are followed at once.
        let may_wait = checksums == Checksums::Verify && is_settled && !self.is_indirect;
        let audit = self.sums.as_deref().filter(|_| may_wait).map(|sums| Audit::new(self, sums));
        Reading { backing: self, checksums, audit }
    }

    /// The most bytes between two blocks that one read of both may take in. Others' bytes cannot be verified.
    #[inline]
    pub fn longest_gap(&self) -> u64 {
        if self.has_sums() { 0 } else { CALL_COST }
    }

    /// How many bytes could be moved in the time of one more read.
    #[inline]
    pub fn read_cost(&self) -> u64 {
        if self.has_sums() { UNIT as u64 } else { CALL_COST }
    }
}

impl Reading<'_> {
    /// Reads stored bytes.
    #[inline]
    pub fn read(&self, address: Address, into: &mut [u8]) -> Result<()> {
        match self.checksums {
            Checksums::Verify => self.backing.read(address, into),
            Checksums::Ignore => self.backing.read_unverified(address, into),
        }
    }

    /// Reads stored bytes that only the request's caller gets to see, and so may be verified as late as
    /// [`finish`](Self::finish). Neighbouring bands then need not read the unit between them twice.
    #[inline]
    pub fn read_passing(&self, address: Address, into: &mut [u8]) -> Result<()> {
        let Some(audit) = self.audit.as_ref().filter(|_| into.len() >= UNIT) else { return self.read(address, into) };
        self.backing.read_unverified(address, into)?;
        audit.take(&[(address, into)]).map_err(|error| locate(self.backing, error))
    }

    /// Reads several ranges of the dataset's own file at once.
    pub fn read_batch(&self, ranges: &mut [(Address, &mut [u8])]) -> Result<()> {
        match self.checksums {
            Checksums::Verify => self.backing.read_batch(ranges),
            Checksums::Ignore => self.backing.read_batch_unverified(ranges),
        }
    }

    /// Ends the request.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        self.audit.as_ref().map_or(Ok(()), |audit| audit.finish().map_err(|error| locate(self.backing, error)))
    }
}
