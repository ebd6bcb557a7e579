//! What the chunk indexes store about a chunk.

use std::cmp::Ordering;

use crate::{Address, Encoder, Widths, field};

/// Where a chunk is, and how it was filtered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkRecord {
    /// Its first byte.
    pub address: Address,
    /// Its size as stored.
    pub size: u64,
    /// A bit for each filter that it skipped.
    pub mask: u32,
}

/// The encoding of a record in an array, or at the start of a version 2 B-tree's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordFormat {
    address_width: usize,
    size_width: Option<usize>,
    chunk_size: u64,
}

impl RecordFormat {
    /// For chunks of `chunk_size` bytes. Only filtered ones have a size, of `size_width` bytes, and a mask.
    pub fn new(widths: Widths, chunk_size: u64, size_width: Option<usize>) -> Self {
        Self { address_width: widths.address, size_width, chunk_size }
    }

    /// Whether records have a size and a mask.
    pub fn is_filtered(&self) -> bool {
        self.size_width.is_some()
    }

    /// The bytes in a record.
    #[inline]
    pub fn size(&self) -> usize {
        self.address_width + self.size_width.map_or(0, |width| width + 4)
    }

    /// Decodes the record that `bytes` start with, unless it is vacant.
    #[inline]
    pub fn decode(&self, bytes: &[u8]) -> Option<ChunkRecord> {
        let (address, rest) = bytes.split_at(self.address_width);
        let (size, mask) = match self.size_width {
            Some(width) => (field::load(&rest[..width]), field::load(&rest[width..width + 4]) as u32),
            None => (self.chunk_size, 0),
        };
        field::load_address(address).map(|address| ChunkRecord { address, size, mask })
    }

    /// Encodes a record, or a vacancy, at the start of `bytes`.
    #[inline]
    pub fn encode(&self, record: Option<ChunkRecord>, bytes: &mut [u8]) {
        let (address, rest) = bytes.split_at_mut(self.address_width);
        match record {
            Some(record) => field::store(address, record.address),
            None => address.fill(0xff),
        }
        if let Some(width) = self.size_width {
            let (size, mask) = record.map_or((0, 0), |record| (record.size, record.mask));
            field::store(&mut rest[..width], size);
            rest[width..width + 4].copy_from_slice(&mask.to_le_bytes());
        }
    }
}

/// The 64-bit numbers that give a chunk's place in either kind of B-tree.
#[inline]
pub fn place(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|number| u64::from_le_bytes(*number))
}

/// Orders `wanted` against the stored place in `bytes`, by the axes that `wanted` has.
#[inline]
pub fn compare_place(wanted: impl IntoIterator<Item = u64>, bytes: &[u8]) -> Ordering {
    let difference = wanted.into_iter().zip(place(bytes)).find(|(wanted, stored)| wanted != stored);
    difference.map_or(Ordering::Equal, |(wanted, stored)| wanted.cmp(&stored))
}

/// The place in a version 1 B-tree's key: the chunk's first element on each axis, then a byte offset in it.
#[inline]
pub fn key_place(key: &[u8]) -> &[u8] {
    &key[8..]
}

/// Decodes a version 1 B-tree's key of `key_size` bytes with the child after it, unless that is undefined.
#[inline]
pub fn decode_entry(entry: &[u8], key_size: usize) -> Option<ChunkRecord> {
    let both = field::load(&entry[..8]);
    let (size, mask) = (both & 0xffff_ffff, (both >> 32) as u32);
    field::load_address(&entry[key_size..]).map(|address| ChunkRecord { address, size, mask })
}

/// Puts `record` into such an entry, and leaves its place alone.
#[inline]
pub fn update_entry(entry: &mut [u8], key_size: usize, record: ChunkRecord) {
    field::store(&mut entry[..8], record.size | u64::from(record.mask) << 32);
    field::store(&mut entry[key_size..], record.address);
}

/// Encodes the entry of the chunk that starts at element `offsets`.
#[inline]
pub fn encode_entry(out: &mut Encoder, offsets: impl Iterator<Item = u64>, record: ChunkRecord) {
    out.u64(record.size | u64::from(record.mask) << 32);
    offsets.for_each(|offset| out.u64(offset));
    out.u64(0);
    out.address(record.address);
}

/// Encodes the least key that is greater than that chunk's.
pub fn encode_bound(out: &mut Encoder, offsets: impl Iterator<Item = u64>, element_size: u64) {
    out.u64(0);
    offsets.for_each(|offset| out.u64(offset));
    out.u64(element_size);
}
