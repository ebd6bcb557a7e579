//! The ids of a fractal heap's objects, and the records of its huge ones.

use smallvec::SmallVec;

use super::{Child, Shape};
use crate::{Decoder, Encoder, Result, largest_in};

/// An encoded id.
pub type HeapId = SmallVec<[u8; 16]>;

/// A decoded id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id<'a> {
    /// An object in a direct block.
    Managed {
        /// Its offset in the heap.
        offset: u64,
        /// Its size.
        len: u64,
    },
    /// An object on its own, by its key in the heap's B-tree.
    Huge(u64),
    /// An object that lies in its id.
    Tiny(&'a [u8]),
}

/// The B-tree record of a huge object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Huge {
    /// Where it is stored.
    pub stored: Child,
    /// Its size before any filters.
    pub len: u64,
    /// What the tree is ordered by: a serial number, or the address if ids are wide enough for that.
    pub key: u64,
}

impl Shape {
    fn id_len(&self) -> usize {
        self.plan().id_len.into()
    }

    /// The largest object that lies in its id.
    #[inline]
    pub fn max_tiny(&self) -> usize {
        if self.id_len() <= 18 { (self.id_len() - 1).min(16) } else { (self.id_len() - 2).min(4096) }
    }

    /// The bytes of a huge object's record without its serial number.
    fn locator_size(&self) -> usize {
        let widths = self.widths();
        widths.address + widths.length + if self.is_filtered() { 4 + widths.length } else { 0 }
    }

    /// The largest serial number of a huge object, or `None` if its id holds its address instead.
    pub fn max_huge_key(&self) -> Option<u64> {
        let width = (self.id_len() - 1).min(8).min(self.widths().length);
        (self.locator_size() >= self.id_len()).then(|| largest_in(width))
    }

    /// The type and the record size of the B-tree of huge objects.
    pub fn huge_tree(&self) -> (u8, usize) {
        match self.max_huge_key() {
            Some(_) => (1 + u8::from(self.is_filtered()), self.locator_size() + self.widths().length),
            None => (3 + u8::from(self.is_filtered()), self.locator_size()),
        }
    }

    /// Decodes an id.
    #[inline]
    pub fn decode_id<'a>(&self, id: &'a [u8]) -> Result<Id<'a>> {
        let mut input = Decoder::new("fractal heap id", id, self.widths());
        let first = input.u8()?;
        match first >> 4 {
            0 => Ok(Id::Managed { offset: input.uint(self.offset_width())?, len: input.uint(self.length_width())? }),
            1 if self.max_huge_key().is_some() => input.uint((self.id_len() - 1).min(8)).map(Id::Huge),
            1 => input.address().map(Id::Huge),
            2 => {
                let low = usize::from(first & 15);
                let len = if self.id_len() <= 18 { low } else { low << 8 | usize::from(input.u8()?) };
                input.bytes(len + 1).map(Id::Tiny)
            }
            _ => Err(input.invalid("its version or type is unknown")),
        }
    }

    fn padded(&self, mut id: HeapId) -> HeapId {
        id.resize(self.id_len(), 0);
        id
    }

    /// The id of an object in a direct block.
    #[inline]
    pub fn managed_id(&self, offset: u64, len: u64) -> HeapId {
        let fields = (u128::from(offset) | u128::from(len) << (8 * self.offset_width())) << 8;
        self.padded(HeapId::from_buf_and_len(fields.to_le_bytes(), self.id_len().min(16)))
    }

    /// The id that holds `data`, which has from one to [`max_tiny`](Self::max_tiny) bytes.
    pub fn tiny_id(&self, data: &[u8]) -> HeapId {
        let [high, low] = (data.len() as u16 - 1).to_be_bytes();
        let prefix: &[u8] = if self.id_len() <= 18 { &[0x20 | low] } else { &[0x20 | high, low] };
        self.padded(prefix.iter().chain(data).copied().collect())
    }

    /// The id and the record of a huge object.
    pub fn encode_huge(&self, huge: Huge) -> (HeapId, Vec<u8>) {
        let mut record = Vec::new();
        let mut out = Encoder::new(&mut record, self.widths());
        out.address(huge.stored.address);
        out.length(huge.stored.size);
        if self.is_filtered() {
            out.u32(huge.stored.mask);
            out.length(huge.len);
        }
        let mut id = HeapId::from_slice(&[0x10]);
        if self.max_huge_key().is_some() {
            out.length(huge.key);
            id.extend_from_slice(&huge.key.to_le_bytes());
        } else {
            id.extend_from_slice(&record);
        }
        (self.padded(id), record)
    }

    /// Decodes the record of a huge object.
    pub fn decode_huge(&self, record: &[u8]) -> Result<Huge> {
        let mut input = Decoder::new("record of a huge heap object", record, self.widths());
        let (address, size) = (input.address()?, input.length()?);
        let (mask, len) = if self.is_filtered() { (input.u32()?, input.length()?) } else { (0, size) };
        let key = if self.max_huge_key().is_some() { input.length()? } else { address };
        Ok(Huge { stored: Child { address, size, mask }, len, key })
    }
}
