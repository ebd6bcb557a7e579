//! Whole blocks on their way into the file.

use std::ops::Range;

use bytes::BytesMut;

use super::{Backing, Ranges, count};
use crate::Result;
use crate::dataset::scratch::{HUGE_PAGE, in_huge_pages, in_small_pages};
use crate::index::chunks::ChunkRecord;

/// Several blocks of more bytes than this are likely to go on and fill a huge page.
const LONG: usize = 256 << 10;

#[derive(Default)]
pub(in crate::dataset) struct Batch {
    pub coords: Vec<u64>,
    /// Their addresses are set by [`Backing::place`].
    pub records: Vec<ChunkRecord>,
    /// Where each block was before that.
    pub old: Vec<Option<ChunkRecord>>,
    /// The numbers of the chunks that get new space though their old would do, in order.
    pub(super) moving: Vec<usize>,
    /// For each block, where the caller's memory holds it; otherwise it is the next in `bytes`.
    lent: Vec<Option<usize>>,
    bytes: BytesMut,
    used: usize,
}

impl Batch {
    pub fn clear(&mut self) {
        self.coords.clear();
        self.records.clear();
        self.old.clear();
        self.moving.clear();
        self.lent.clear();
        self.used = 0;
    }

    /// The bytes that it holds itself.
    pub fn size(&self) -> usize {
        self.used
    }

    /// Those bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.used]
    }

    /// Adds a block whose bytes are written by other means, or that starts at `lent` in the caller's memory.
    #[inline]
    pub fn push(&mut self, coords: &[u64], size: u64, mask: u32, lent: Option<usize>) {
        coords.iter().for_each(|&at| self.coords.push(at));
        self.records.push(ChunkRecord { address: 0, size, mask });
        self.lent.push(lent);
    }

    /// Adds a block, and returns the room for its stored bytes.
    #[inline]
    pub fn room(&mut self, coords: &[u64], size: usize, mask: u32) -> Result<&mut [u8]> {
        let start = self.used;
        if self.bytes.len() - start < size {
            self.grow(size)?;
        }
        self.push(coords, size as u64, mask, None);
        self.used += size;
        Ok(&mut self.bytes[start..self.used])
    }

    #[cold]
    fn grow(&mut self, size: usize) -> Result<()> {
        let len = (self.used + size).max(2 * self.used);
        let is_long = len > if self.used > 0 { LONG } else { HUGE_PAGE };
        let mut bytes = if is_long { in_huge_pages(len.next_multiple_of(HUGE_PAGE)) } else { in_small_pages(len) }?;
        bytes[..self.used].copy_from_slice(self.bytes());
        self.bytes = bytes;
        Ok(())
    }

    /// The last `size` bytes of the room that it has given.
    pub fn tail(&mut self, size: usize) -> &mut [u8] {
        &mut self.bytes[self.used - size..self.used]
    }

    /// Adds a chunk of a dataset of `dims`, through the filters if it passes through them.
    pub fn encode(
        &mut self,
        backing: &Backing,
        (coords, dims): (&[u64], &[u64]),
        elements: &[u8],
        scratch: &mut pentad_filters::Scratch,
    ) -> Result<()> {
        let (mut stored, mut mask) = (elements, 0);
        if backing.is_filtered_at(coords, dims) {
            count(&backing.counters.encoded, elements.len());
            (stored, mask) = backing.codec.encode(elements, scratch)?;
        }
        self.room(coords, stored.len(), mask)?.copy_from_slice(stored);
        Ok(())
    }

    /// Adds another chunk that is stored as the last one is.
    pub fn repeat(&mut self, coords: &[u64]) -> Result<()> {
        let ChunkRecord { size, mask, .. } = self.records[self.records.len() - 1];
        let last = self.used - size as usize..self.used;
        self.room(coords, last.len(), mask)?;
        self.bytes.copy_within(last.clone(), last.end);
        Ok(())
    }

    /// Each block's bytes.
    pub(super) fn blocks<'a>(&'a self, memory: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let mut own = &self.bytes[..];
        self.records.iter().zip(&self.lent).map(move |(record, lent)| match lent {
            Some(start) => &memory[*start..][..record.size as usize],
            None => own.split_off(..record.size as usize).unwrap_or_default(),
        })
    }

    /// Writes the blocks once they are placed, with neighbours in one piece.
    pub fn write(&self, backing: &Backing, memory: &[u8]) -> Result<()> {
        let mut pieces = smallvec::SmallVec::<[(u64, bool, Range<usize>); 8]>::new();
        let mut own = 0;
        for (record, lent) in self.records.iter().zip(&self.lent) {
            let (start, len) = (lent.unwrap_or(own), record.size as usize);
            own += if lent.is_none() { len } else { 0 };
            match pieces.last_mut() {
                Some((address, is_lent, range))
                    if (*address + range.len() as u64, *is_lent, range.end)
                        == (record.address, lent.is_some(), start) =>
                {
                    range.end += len;
                }
                _ => pieces.push((record.address, lent.is_some(), start..start + len)),
            }
        }
        let source = |is_lent| if is_lent { memory } else { &self.bytes[..] };
        let mut ranges: Ranges = pieces.into_iter().map(|(at, is_lent, range)| (at, &source(is_lent)[range])).collect();
        backing.write(&mut ranges)
    }
}
