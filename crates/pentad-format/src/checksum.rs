//! Bob Jenkins' lookup3 hash, which the format uses for checksums and for names.

/// The checksum of a metadata block, and the hash of a link or attribute name.
pub fn checksum(bytes: &[u8]) -> u32 {
    lookup3(bytes, 0)
}

/// Whether a stored checksum is the computed one. A fuzzer's build takes any, so that its changes reach what lies behind.
#[inline]
pub fn checksum_holds<T: PartialEq>(stored: T, computed: T) -> bool {
    cfg!(fuzzing) || stored == computed
}

/// The little-endian lookup3 hash of `bytes` under `seed`.
pub fn lookup3(bytes: &[u8], seed: u32) -> u32 {
    let start = 0xdead_beef_u32.wrapping_add(bytes.len() as u32).wrapping_add(seed);
    let mut state = [start; 3];
    let Some(last_index) = bytes.len().checked_sub(1) else { return start };

    // The last block, even a full one, is finished differently from the others.
    let (body, tail) = bytes.split_at(last_index / 12 * 12);
    for block in body.as_chunks::<12>().0 {
        absorb(&mut state, block);
        for (round, turn) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
            let (x, y, z) = (round % 3, (round + 1) % 3, (round + 2) % 3);
            state[x] = state[x].wrapping_sub(state[z]) ^ state[z].rotate_left(turn);
            state[z] = state[z].wrapping_add(state[y]);
        }
    }
    let mut block = [0; 12];
    block[..tail.len()].copy_from_slice(tail);
    absorb(&mut state, &block);
    for (round, turn) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
        let (x, y) = ((round + 2) % 3, (round + 1) % 3);
        state[x] = (state[x] ^ state[y]).wrapping_sub(state[y].rotate_left(turn));
    }
    state[2]
}

#[inline(always)]
fn absorb(state: &mut [u32; 3], block: &[u8; 12]) {
    for (word, bytes) in state.iter_mut().zip(block.as_chunks::<4>().0) {
        *word = word.wrapping_add(u32::from_le_bytes(*bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::lookup3;

    #[test]
    fn gives_the_published_values() {
        assert_eq!(lookup3(b"", 0), 0xdead_beef);
        assert_eq!(lookup3(b"Four score and seven years ago", 0), 0x1777_0551);
        assert_eq!(lookup3(b"Four score and seven years ago", 1), 0xcd62_8161);
    }
}
