//! A chunk shape for a user who gives none.

use pentad_format::Dims;

/// Large enough to compress well, and small enough for libhdf5's oldest cache.
const MOST_BYTES: u64 = 1 << 20;
/// The least that is set aside for growth: a short log should not cost a megabyte.
const GROWTH_BYTES: u64 = 64 << 10;

pub(super) fn guess(dims: &[u64], max: &[u64], element_size: usize) -> Dims {
    let bytes = |chunk: &[u64]| chunk.iter().fold(element_size as u64, |bytes, &size| bytes.saturating_mul(size));
    let mut chunk: Dims = dims.iter().map(|&size| size.max(1)).collect();
    while bytes(&chunk) < GROWTH_BYTES {
        let Some(axis) = (0..chunk.len()).filter(|&axis| chunk[axis] < max[axis]).min_by_key(|&axis| chunk[axis])
        else {
            break;
        };
        chunk[axis] = max[axis].min(2 * chunk[axis]);
    }
    while bytes(&chunk) > MOST_BYTES {
        // Of equal axes the first is cut, which keeps rows long.
        let Some(longest) = chunk.iter_mut().rev().filter(|size| **size > 1).max() else { break };
        *longest = longest.div_ceil(2);
    }
    chunk
}

#[cfg(test)]
mod tests {
    use pentad_format::UNLIMITED;

    use super::guess;

    #[test]
    fn suits_the_shape() {
        assert_eq!(*guess(&[10, 20], &[10, 20], 4), [10, 20]);
        assert_eq!(*guess(&[8192, 8192], &[8192, 8192], 4), [512, 512]);
        assert_eq!(*guess(&[0, 4], &[UNLIMITED, 4], 8), [2048, 4]);
        assert_eq!(*guess(&[0, 4], &[100, 4], 8), [100, 4]);
        assert_eq!(*guess(&[0, 1024, 1024], &[UNLIMITED, 1024, 1024], 2), [1, 512, 1024]);
        assert_eq!(*guess(&[3], &[3], 8 << 20), [1]);
    }
}
