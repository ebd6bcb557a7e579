//! Numbers and text that stay encoded in memory. Each slice is exactly one field.

use crate::{Address, largest_in};

#[inline]
pub(crate) fn load(field: &[u8]) -> u64 {
    match field.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => field.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

#[inline]
pub(crate) fn load_address(field: &[u8]) -> Option<Address> {
    Some(load(field)).filter(|&address| address != largest_in(field.len()))
}

#[inline]
pub(crate) fn store(field: &mut [u8], value: u64) {
    if let Ok(field) = <&mut [u8; 8]>::try_from(&mut *field) {
        *field = value.to_le_bytes();
    } else {
        field.iter_mut().zip(value.to_le_bytes().into_iter().chain([0; 24])).for_each(|(byte, value)| *byte = value);
    }
}

/// The text of a comment message, or of any field that may end in a terminator and padding.
#[inline]
pub fn until_terminator(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())]
}
