//! Numbers of up to eight bytes in either order.

#[inline(always)]
pub fn load<const SIZE: usize>(bytes: [u8; SIZE], is_big_endian: bool) -> u64 {
    let mut all = [0; 8];
    all[..SIZE].copy_from_slice(&bytes);
    if is_big_endian { u64::from_be_bytes(all) >> (64 - 8 * SIZE) } else { u64::from_le_bytes(all) }
}

#[inline(always)]
pub fn store<const SIZE: usize>(value: u64, is_big_endian: bool) -> [u8; SIZE] {
    let all = if is_big_endian { (value << (64 - 8 * SIZE)).to_be_bytes() } else { value.to_le_bytes() };
    std::array::from_fn(|byte| all[byte])
}
