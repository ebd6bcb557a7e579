//! Bit fields of an element, whatever its size and byte order.

use pentad_format::datatype::{Bits, ByteOrder};
use smallvec::SmallVec;

/// The low `count` bits.
#[inline]
pub(crate) fn mask(count: usize) -> u128 {
    if count >= 128 { u128::MAX } else { (1 << count) - 1 }
}

/// An element in little-endian order, with spare bytes so that every field can be reached by whole words.
pub(super) struct Element(SmallVec<[u8; 32]>);

/// Turns little-endian bytes into `order`, or back.
#[inline]
fn reorder(bytes: &mut [u8], order: ByteOrder) {
    if order != ByteOrder::Little {
        bytes.reverse();
    }
    if order == ByteOrder::Vax {
        bytes.chunks_exact_mut(2).for_each(<[u8]>::reverse);
    }
}

impl Element {
    #[inline]
    fn zeros(size: usize) -> Self {
        Self(if size <= 16 { SmallVec::from_buf([0; 32]) } else { SmallVec::from_elem(0, size + 16) })
    }

    #[inline]
    pub fn load(bytes: &[u8], order: ByteOrder) -> Self {
        let mut element = Self::zeros(bytes.len());
        element.0[..bytes.len()].copy_from_slice(bytes);
        reorder(&mut element.0[..bytes.len()], order);
        element
    }

    /// Zeros in the significant bits, and padding around them.
    #[inline]
    pub fn padded(size: usize, bits: Bits) -> Self {
        let mut element = Self::zeros(size);
        if bits.low_pad {
            element.set_ones(0..bits.offset.into());
        }
        if bits.high_pad {
            element.set_ones(usize::from(bits.offset) + usize::from(bits.precision)..8 * size);
        }
        element
    }

    #[inline]
    pub fn store(&self, bytes: &mut [u8], order: ByteOrder) {
        bytes.copy_from_slice(&self.0[..bytes.len()]);
        reorder(bytes, order);
    }

    #[inline]
    fn word(&self, position: usize) -> u128 {
        u128::from_le_bytes(bytemuck::pod_read_unaligned(&self.0[position / 8..][..16]))
    }

    /// Up to 128 bits.
    #[inline]
    pub fn get(&self, position: impl Into<usize>, count: impl Into<usize>) -> u128 {
        let (position, count) = (position.into(), count.into());
        let shift = position % 8;
        let spill = if shift + count > 128 { u128::from(self.0[position / 8 + 16]) << (128 - shift) } else { 0 };
        (self.word(position) >> shift | spill) & mask(count)
    }

    /// Up to 128 bits.
    #[inline]
    pub fn set(&mut self, position: impl Into<usize>, count: impl Into<usize>, value: u128) {
        let (position, count) = (position.into(), count.into());
        let shift = position % 8;
        let word = self.word(position) & !(mask(count) << shift) | (value & mask(count)) << shift;
        self.0[position / 8..][..16].copy_from_slice(&word.to_le_bytes());
        if shift + count > 128 {
            self.set(position + 128 - shift, shift + count - 128, value >> (128 - shift));
        }
    }

    pub fn set_ones(&mut self, range: std::ops::Range<usize>) {
        range.clone().step_by(64).for_each(|at| self.set(at, (range.end - at).min(64), u128::MAX));
    }
}
