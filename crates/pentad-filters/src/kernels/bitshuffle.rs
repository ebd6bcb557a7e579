//! Bit shuffling: the lowest bits of all elements, eight to a byte, then the next bits, and so on.

use super::shuffle::{shuffle, unshuffle};
use super::vectorised;

/// Shuffles a multiple of eight elements of `size` bytes. All three slices are equally long.
pub fn bitshuffle(input: &[u8], output: &mut [u8], spare: &mut [u8], size: usize) {
    let count = (input.len() / size).max(1);
    shuffle(input, spare, size);
    transpose_octets(spare);
    for (plane, rows) in spare.chunks(count).zip(output.chunks_mut(count)) {
        shuffle(plane, rows, 8);
    }
}

/// Undoes [`bitshuffle`].
pub fn bitunshuffle(input: &[u8], output: &mut [u8], spare: &mut [u8], size: usize) {
    let count = (input.len() / size).max(1);
    for (rows, plane) in input.chunks(count).zip(spare.chunks_mut(count)) {
        unshuffle(rows, plane, 8);
    }
    transpose_octets(spare);
    unshuffle(spare, output, size);
}

vectorised! {
    /// Transposes each eight bytes as a square of bits.
    fn transpose_octets(bytes: &mut [u8]) {
        for octet in bytes.as_chunks_mut().0 {
            let mut square = u64::from_le_bytes(*octet);
            for (shift, mask) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0x0000_0000_f0f0_f0f0)] {
                let swapped = (square ^ square >> shift) & mask;
                square ^= swapped ^ swapped << shift;
            }
            *octet = square.to_le_bytes();
        }
    }
}
