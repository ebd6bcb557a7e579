//! What a search of a tree looks for.

use std::cmp::Ordering;

use crate::Result;
use crate::index::search;
use crate::meta::Meta;

/// The size that libhdf5 gives the nodes that index links and attributes.
const SMALL_NODE: usize = 512;

/// Orders itself against records.
pub(crate) trait Key {
    /// The order, as far as the record alone tells it.
    fn order(&self, record: &[u8]) -> Result<Ordering>;

    /// Where it is or belongs among `records` of `size` bytes, and whether the record there leaves the order open.
    #[inline]
    fn search(&self, records: &[u8], size: usize) -> Result<(usize, bool)> {
        bisect(self, records, size)
    }

    /// The order against a record that leaves it open.
    #[inline]
    fn break_tie(&mut self, _meta: &mut Meta, _record: &[u8]) -> Result<Ordering> {
        Ok(Ordering::Equal)
    }
}

#[inline]
fn bisect(key: &(impl Key + ?Sized), records: &[u8], size: usize) -> Result<(usize, bool)> {
    search(records.len() / size.max(1), |index| key.order(&records[index * size..][..size]))
}

/// A key that the records hold in full.
pub(crate) fn by_record(order: impl Fn(&[u8]) -> Result<Ordering>) -> impl Key {
    struct ByRecord<F>(F);
    impl<F: Fn(&[u8]) -> Result<Ordering>> Key for ByRecord<F> {
        #[inline]
        fn order(&self, record: &[u8]) -> Result<Ordering> {
            self.0(record)
        }
    }
    ByRecord(order)
}

/// A key whose `hash` the records hold from byte `AT` on.
pub(crate) fn by_hash<const AT: usize>(
    hash: u32,
    break_tie: impl FnMut(&mut Meta, &[u8]) -> Result<Ordering>,
) -> impl Key {
    ByHash::<_, AT>(hash, break_tie)
}

struct ByHash<F, const AT: usize>(u32, F);

impl<F: FnMut(&mut Meta, &[u8]) -> Result<Ordering>, const AT: usize> Key for ByHash<F, AT> {
    #[inline(always)]
    fn order(&self, record: &[u8]) -> Result<Ordering> {
        let short = || pentad_format::Error::new("index record", pentad_format::Cause::Short);
        let stored = record.get(AT..).and_then(<[u8]>::first_chunk).ok_or_else(short)?;
        Ok(self.0.cmp(&u32::from_le_bytes(*stored)))
    }

    /// Loads that do not wait for each other get through a small node sooner than a bisection does.
    #[inline]
    fn search(&self, records: &[u8], size: usize) -> Result<(usize, bool)> {
        if records.len() > SMALL_NODE || size < AT + 4 {
            return bisect(self, records, size);
        }
        let hash = |record: &[u8]| u32::from_le_bytes(record[AT..AT + 4].try_into().unwrap_or_default());
        let index = records.chunks_exact(size).filter(|record| hash(record) < self.0).count();
        Ok((index, records.get(index * size..(index + 1) * size).is_some_and(|record| hash(record) == self.0)))
    }

    #[inline]
    fn break_tie(&mut self, meta: &mut Meta, record: &[u8]) -> Result<Ordering> {
        self.1(meta, record)
    }
}
