//! Moving stored bytes. All of a dataset's pass through here, which keeps their checksums true.

use pentad_format::Address;

use super::{Backing, Home, Ranges, count};
use crate::Result;

impl Backing {
    #[inline]
    pub fn has_sums(&self) -> bool {
        self.sums.is_some()
    }

    /// Reads stored bytes, and verifies them if they have checksums. The metadata must not be locked.
    #[inline]
    pub fn read(&self, address: Address, into: &mut [u8]) -> Result<()> {
        let Some(sums) = &self.sums else { return self.read_unverified(address, into) };
        sums.read(self, &mut [(address, into)], |one| self.read_unverified(address, one[0].1))
    }

    #[inline]
    pub(super) fn read_unverified(&self, address: Address, into: &mut [u8]) -> Result<()> {
        count(&self.counters.read, into.len());
        match &self.home {
            Home::External(files) => files.read(address, into),
            _ if let Some(ranks) = self.sharing_ranks() => {
                Ok(ranks.file.read(self.core.storage.offset(address, into.len())?, into)?)
            }
            _ => Ok(self.core.storage.store.read(self.core.storage.offset(address, into.len())?, into)?),
        }
    }

    /// Reads several ranges of the dataset's own file at once.
    pub fn read_batch(&self, ranges: &mut [(Address, &mut [u8])]) -> Result<()> {
        let Some(sums) = &self.sums else { return self.read_batch_unverified(ranges) };
        sums.read(self, ranges, |ranges| self.read_batch_unverified(ranges))
    }

    pub(super) fn read_batch_unverified(&self, ranges: &mut [(Address, &mut [u8])]) -> Result<()> {
        if self.is_shared {
            return ranges.iter_mut().try_for_each(|(address, into)| self.read_unverified(*address, into));
        }
        for (address, into) in ranges.iter_mut() {
            count(&self.counters.read, into.len());
            *address = self.core.storage.offset(*address, into.len())?;
        }
        Ok(self.core.storage.store.read_batch(ranges)?)
    }

    /// Writes stored bytes, and their checksums if they have any. The metadata must not be locked.
    #[inline]
    pub fn write(&self, ranges: &mut [(Address, &[u8])]) -> Result<()> {
        let Some(sums) = &self.sums else { return self.write_bytes(ranges) };
        sums.write(self, ranges, || self.write_bytes(&mut Ranges::from_slice(ranges)))
    }

    /// Like [`write`](Self::write), but `put` gives the ranges their bytes.
    pub fn write_by(&self, ranges: &[(Address, &[u8])], put: impl Fn() -> Result<()> + Sync) -> Result<()> {
        if let Some(sums) = &self.sums { sums.write(self, ranges, put) } else { put() }
    }

    /// Records the checksums of a range that has its space, and is written by other means: one for each unit.
    pub fn record_sums(&self, address: Address, len: u64, sums: &[u32]) -> Result<()> {
        self.sums.as_ref().map_or(Ok(()), |own| own.record(&self.core, address, len, sums))
    }

    #[inline]
    fn write_bytes(&self, ranges: &mut [(Address, &[u8])]) -> Result<()> {
        count(&self.counters.written, ranges.iter().map(|(_, bytes)| bytes.len()).sum());
        if let Home::External(files) = &self.home {
            return ranges.iter().try_for_each(|(address, bytes)| files.write(*address, bytes));
        }
        for (address, bytes) in ranges.iter_mut() {
            *address = self.core.storage.offset(*address, bytes.len())?;
        }
        if let Some(ranks) = self.sharing_ranks() {
            return if ranks.is_in_step() { ranks.clear_reused() } else { Ok(()) }
                .and_then(|()| ranks.file.write(ranges));
        }
        // Elements that point into the heap are metadata: one that is seen too early makes its dataset unreadable.
        let store = &self.core.storage.store;
        // So does one that is seen ahead of its checksum.
        Ok(if self.is_indirect || self.has_sums() { store.write_batch(ranges) } else { store.write_raw(ranges) }?)
    }
}
