//! The checksum that guards raw data: CRC-32C, one for each unit of stored bytes.

#[cfg(target_arch = "x86_64")]
mod fused;

/// The bytes that one sum covers. The last unit of a range may be shorter.
pub const UNIT: usize = 64 << 10;

/// The CRC-32C of `bytes`.
#[inline]
pub fn of(bytes: &[u8]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(sum) = fused::of(bytes) {
        return sum;
    }
    crc_fast::crc32_iscsi(bytes)
}

/// The sum of each unit of `bytes`.
#[inline]
pub fn of_units(bytes: &[u8]) -> impl ExactSizeIterator<Item = u32> {
    bytes.chunks(UNIT).map(of)
}

/// What a piece of a unit, whose own sum is `sum`, adds to the unit's if `after` bytes follow it there.
/// The unit's sum is the exclusive or of its pieces' shares.
#[inline]
pub fn share(sum: u32, after: usize) -> u32 {
    const BYTES: [u32; 257] = powers(ONE >> 8);
    static STEPS: [[u32; 257]; 2] = [BYTES, powers(BYTES[256])];
    if after == 0 { sum } else { multiply(multiply(sum, STEPS[0][after % 256]), STEPS[1][after / 256]) }
}

/// The sum of `len` zeros, which are at most a unit.
pub fn of_zeros(len: usize) -> u32 {
    !share(!0, len)
}

/// The polynomial 1. The highest power has the lowest bit.
const ONE: u32 = 1 << 31;

/// The product of two polynomials, modulo Castagnoli's.
const fn multiply(mut first: u32, mut second: u32) -> u32 {
    let mut product = 0;
    while first != 0 {
        product ^= second * (first >> 31);
        (first, second) = (first << 1, (second >> 1) ^ (0x82f6_3b78 * (second & 1)));
    }
    product
}

const fn powers(base: u32) -> [u32; 257] {
    let (mut powers, mut next) = ([ONE; 257], 1);
    while next < powers.len() {
        powers[next] = multiply(powers[next - 1], base);
        next += 1;
    }
    powers
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From RFC 3720, appendix B.4.
    #[test]
    fn sums_are_crc_32c() {
        assert_eq!(of(&[0; 32]), 0x8a91_36aa);
        assert_eq!(of(&[0xff; 32]), 0x62a8_ab43);
    }

    #[test]
    fn shares_add_up_to_the_sum() {
        let bytes: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(UNIT).collect();
        assert_eq!(of(&bytes), crc_fast::crc32_iscsi(&bytes));
        for cut in [0, 1, 255, 256, 257, 40_000, UNIT - 1, UNIT] {
            assert_eq!(share(of(&bytes[..cut]), UNIT - cut) ^ of(&bytes[cut..]), of(&bytes));
            assert_eq!(of_zeros(cut), of(&vec![0; cut]));
        }
    }
}
