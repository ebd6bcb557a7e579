//! Fletcher's checksum over big-endian 16-bit words, as libhdf5 folds it.

use super::vectorised;

const MODULUS: u64 = 65535;
const LANES: usize = 64;
/// The rows that a lane can take before its sum of sums outgrows 32 bits.
const ROWS: usize = 256;

vectorised! {
    /// The checksum of `bytes`. An odd last byte is the high half of a word.
    pub fn fletcher32(bytes: &[u8]) -> u32 {
        let (rows, rest) = bytes.as_chunks::<{ 2 * LANES }>();
        let (mut sum, mut sum_of_sums) = (0, 0);
        let mut is_zero = true;
        for rows in rows.chunks(ROWS) {
            let (mut sums, mut sums_of_sums) = ([0u32; LANES], [0u32; LANES]);
            for row in rows {
                let words = row.as_chunks().0;
                for lane in 0..LANES {
                    sums[lane] += u32::from(u16::from_le_bytes(words[lane]));
                    sums_of_sums[lane] += sums[lane];
                }
            }
            sum_of_sums += sum * (rows.len() * LANES) as u64;
            for lane in 0..LANES {
                sum += u64::from(sums[lane]);
                sum_of_sums += u64::from(sums_of_sums[lane]) * LANES as u64 - u64::from(sums[lane]) * lane as u64;
            }
            is_zero &= sum == 0;
            (sum, sum_of_sums) = (sum % MODULUS, sum_of_sums % MODULUS);
        }
        for word in rest.chunks(2) {
            sum += u64::from(u16::from_le_bytes([word[0], word.get(1).copied().unwrap_or(0)]));
            sum_of_sums += sum;
        }
        if is_zero && sum == 0 {
            return 0;
        }
        // Folding leaves 65535 where a remainder would be 0. Swapping bytes commutes with sums modulo 65535.
        let fold = |sum: u64| u32::from((((sum + MODULUS - 1) % MODULUS + 1) as u16).swap_bytes());
        fold(sum_of_sums) << 16 | fold(sum)
    }
}
