//! The cursor that every encoder writes through.

use crate::{Address, Widths, checksum};

/// Appends one structure to a buffer.
#[derive(Debug)]
pub struct Encoder<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    widths: Widths,
}

impl<'a> Encoder<'a> {
    /// Starts a structure at the end of `out`.
    #[inline]
    pub fn new(out: &'a mut Vec<u8>, widths: Widths) -> Self {
        Self { start: out.len(), out, widths }
    }

    /// Starts an inner structure here, with positions and a checksum of its own.
    #[inline]
    pub fn nested(&mut self) -> Encoder<'_> {
        Encoder::new(self.out, self.widths)
    }

    /// The file's widths.
    #[inline]
    pub fn widths(&self) -> Widths {
        self.widths
    }

    /// How many bytes the structure has so far.
    #[inline]
    pub fn position(&self) -> usize {
        self.out.len() - self.start
    }

    /// The structure so far, to fill in a field whose value was not yet known.
    #[inline]
    pub fn written(&mut self) -> &mut [u8] {
        &mut self.out[self.start..]
    }

    /// Bytes as they are.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
    }

    /// `count` zero bytes.
    #[inline]
    pub fn zeros(&mut self, count: usize) {
        self.out.resize(self.out.len() + count, 0);
    }

    /// Zero bytes until the structure has `size` bytes.
    #[inline]
    pub fn pad_to(&mut self, size: usize) {
        self.zeros(size.saturating_sub(self.position()));
    }

    /// Zero bytes until those since position `start` are a multiple of eight.
    #[inline]
    pub fn align_from(&mut self, start: usize) {
        self.zeros((self.position() - start).wrapping_neg() % 8);
    }

    /// One byte.
    #[inline]
    pub fn u8(&mut self, value: u8) {
        self.out.push(value);
    }

    /// Two bytes.
    #[inline]
    pub fn u16(&mut self, value: u16) {
        self.bytes(&value.to_le_bytes());
    }

    /// Four bytes.
    #[inline]
    pub fn u32(&mut self, value: u32) {
        self.bytes(&value.to_le_bytes());
    }

    /// Eight bytes.
    #[inline]
    pub fn u64(&mut self, value: u64) {
        self.bytes(&value.to_le_bytes());
    }

    /// The low `width` bytes of `value`. The caller has checked that it fits.
    #[inline]
    pub fn uint(&mut self, value: u64, width: usize) {
        // All eight and then a cut is quicker than a copy of unknown length.
        self.u64(value);
        if width != 8 {
            self.out.resize(self.out.len() - 8 + width, 0);
        }
    }

    /// Like [`uint`](Self::uint), with all bits set for `None`.
    #[inline]
    pub fn optional_uint(&mut self, value: Option<u64>, width: usize) {
        match value {
            Some(value) => self.uint(value, width),
            None => self.out.resize(self.out.len() + width, 0xff),
        }
    }

    /// A length field.
    #[inline]
    pub fn length(&mut self, value: u64) {
        self.uint(value, self.widths.length);
    }

    /// An address, or the undefined address for `None`.
    #[inline]
    pub fn address(&mut self, address: impl Into<Option<Address>>) {
        self.optional_uint(address.into(), self.widths.address);
    }

    /// A string and its terminator.
    pub fn c_string(&mut self, text: &[u8]) {
        self.bytes(text);
        self.u8(0);
    }

    /// The checksum of the structure so far.
    pub fn checksum(&mut self) {
        let sum = checksum(self.written());
        self.u32(sum);
    }
}

/// The largest number that a field of `width` bytes holds, which is at least one.
#[inline]
pub fn largest_in(width: usize) -> u64 {
    u64::MAX >> (64 - 8 * width.min(8))
}

/// The fewest bytes that hold `value`, at least one.
#[inline]
pub fn bytes_for(value: u64) -> usize {
    (value | 1).ilog2() as usize / 8 + 1
}
