//! The checksum that guards raw data: CRC-32C, one for each unit of stored bytes.

/// The bytes that one sum covers. The last unit of a range may be shorter.
pub const UNIT: usize = 64 << 10;

/// The CRC-32C of `bytes`.
#[inline]
pub fn of(bytes: &[u8]) -> u32 {
    crc_fast::crc32_iscsi(bytes)
}

/// The sum of each unit of `bytes`.
#[inline]
pub fn of_units(bytes: &[u8]) -> impl ExactSizeIterator<Item = u32> {
    bytes.chunks(UNIT).map(of)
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
}
