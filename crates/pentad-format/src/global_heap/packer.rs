//! Collections that are filled once and never searched, as a long write makes them.

use super::{Collection, MIN_SIZE, encode_free_space, encode_header, encode_object};
use crate::{Encoder, Widths};

/// Encodes collections one after another, in one buffer.
pub struct Packer {
    /// Past `used`, it holds whatever it held before.
    bytes: Vec<u8>,
    used: usize,
    /// Where the open collection starts, and where it must end. With none open, both are `used`.
    start: usize,
    limit: usize,
    count: u16,
    widths: Widths,
}

impl Packer {
    /// An empty one.
    pub fn new(widths: Widths) -> Self {
        Self { bytes: Vec::new(), used: 0, start: 0, limit: 0, count: 0, widths }
    }

    /// Opens a collection of up to `size` bytes, which are no fewer than [`MIN_SIZE`].
    pub fn open(&mut self, size: usize) {
        (self.limit, self.used, self.count) = (self.start + size, self.start + Collection::header_size(self.widths), 0);
        self.bytes.resize(self.bytes.len().max(self.limit), 0);
    }

    /// Adds an object with this reference count and gives its index, if a collection is open and has room.
    #[inline]
    pub fn push(&mut self, data: &[u8], owners: u16) -> Option<u32> {
        let (need, index) = (Collection::need(data.len(), self.widths), self.count.checked_add(1)?);
        let record = self.bytes[self.used..self.limit].get_mut(..need)?;
        encode_object(index, owners, data, Collection::header_size(self.widths), record);
        (self.used, self.count) = (self.used + need, index);
        Some(index.into())
    }

    /// Ends the open collection at the least size that it can have. Returns that size, and the room left in it.
    pub fn seal(&mut self) -> (usize, usize) {
        let (size, mut fields) = ((self.used - self.start).max(MIN_SIZE), Vec::new());
        let (end, room) = (self.start + size, self.start + size - self.used);
        encode_header(size, &mut Encoder::new(&mut fields, self.widths));
        self.bytes[self.start..][..fields.len()].copy_from_slice(&fields);
        fields.clear();
        encode_free_space(room, &mut Encoder::new(&mut fields, self.widths));
        fields.resize(room, 0);
        self.bytes[self.used..end].copy_from_slice(&fields);
        (self.start, self.used, self.limit) = (end, end, end);
        (size, room)
    }

    /// The sealed collections.
    pub fn sealed(&self) -> &[u8] {
        &self.bytes[..self.start]
    }

    /// Forgets all collections, and keeps the memory.
    pub fn clear(&mut self) {
        (self.start, self.used, self.limit) = (0, 0, 0);
    }
}
