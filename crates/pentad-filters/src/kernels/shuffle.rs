//! Byte shuffling: the first bytes of all elements, then the second bytes, and so on.

use super::vectorised;

/// Wider elements are transposed this many at a time, so that both sides stay in the first cache.
const TILE: usize = 256;

vectorised! {
    /// Shuffles elements of `size` bytes. Bytes past the last whole element are copied.
    pub fn shuffle(input: &[u8], output: &mut [u8], size: usize) {
        let count = input.len() / size;
        let ((input, rest), (output, rest_out)) = (input.split_at(count * size), output.split_at_mut(count * size));
        rest_out.copy_from_slice(rest);
        match size {
            2 => split::<2>(input, output),
            4 => split::<4>(input, output),
            8 => split::<8>(input, output),
            _ => {
                for (tile, first) in input.chunks(TILE.saturating_mul(size)).zip((0..count).step_by(TILE)) {
                    for (byte, plane) in output.chunks_exact_mut(count).enumerate() {
                        for (to, element) in plane[first..].iter_mut().zip(tile.chunks_exact(size)) {
                            *to = element[byte];
                        }
                    }
                }
            }
        }
    }
}

vectorised! {
    /// Undoes [`shuffle`].
    pub fn unshuffle(input: &[u8], output: &mut [u8], size: usize) {
        let count = input.len() / size;
        let ((input, rest), (output, rest_out)) = (input.split_at(count * size), output.split_at_mut(count * size));
        rest_out.copy_from_slice(rest);
        match size {
            2 => weave::<2>(input, output),
            4 => weave::<4>(input, output),
            8 => weave::<8>(input, output),
            _ => {
                for (tile, first) in output.chunks_mut(TILE.saturating_mul(size)).zip((0..count).step_by(TILE)) {
                    for (byte, plane) in input.chunks_exact(count).enumerate() {
                        for (&from, element) in plane[first..].iter().zip(tile.chunks_exact_mut(size)) {
                            element[byte] = from;
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn split<const SIZE: usize>(input: &[u8], output: &mut [u8]) {
    let elements = input.as_chunks::<SIZE>().0;
    for (index, element) in elements.iter().enumerate() {
        for byte in 0..SIZE {
            output[byte * elements.len() + index] = element[byte];
        }
    }
}

#[inline(always)]
fn weave<const SIZE: usize>(input: &[u8], output: &mut [u8]) {
    let elements = output.as_chunks_mut::<SIZE>().0;
    let count = elements.len();
    let planes: [&[u8]; SIZE] = std::array::from_fn(|byte| &input[byte * count..][..count]);
    for (index, element) in elements.iter_mut().enumerate() {
        *element = std::array::from_fn(|byte| planes[byte][index]);
    }
}
