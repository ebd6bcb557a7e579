//! The messages that hold one value: a reference count or a modification time.

use crate::{Decoder, Error, Result, Widths};

/// Decodes a reference count message.
pub fn decode_count(bytes: &[u8]) -> Result<u32> {
    let mut input = Decoder::new("reference count message", bytes, Widths::default());
    input.version(0..=0)?;
    input.u32()
}

/// Encodes a reference count message.
pub fn encode_count(count: u32) -> [u8; 5] {
    let [a, b, c, d] = count.to_le_bytes();
    [0, a, b, c, d]
}

/// Decodes a modification time message, as seconds since 1970.
pub fn decode_time(bytes: &[u8]) -> Result<u32> {
    let mut input = Decoder::new("modification time message", bytes, Widths::default());
    input.version(1..=1)?;
    input.skip(3)?;
    input.u32()
}

/// Encodes a modification time message.
pub fn encode_time(seconds: u32) -> [u8; 8] {
    (u64::from(seconds) << 32 | 1).to_le_bytes()
}

/// Decodes the older modification time message, which is `YYYYMMDDhhmmss` in UTC.
pub fn decode_old_time(bytes: &[u8]) -> Result<u32> {
    let digits = bytes.get(..14).filter(|digits| digits.iter().all(u8::is_ascii_digit));
    let digits = digits.ok_or_else(|| Error::invalid("modification time message", "it is not a date"))?;
    let [century, year, month, day, hour, minute, second] =
        std::array::from_fn(|field| i64::from((digits[2 * field] - b'0') * 10 + (digits[2 * field + 1] - b'0')));
    // Years that start in March have their leap day last.
    let (year, month) = (century * 100 + year - i64::from(month < 3), (month + 9) % 12);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469;
    Ok((((days * 24 + hour) * 60 + minute) * 60 + second).clamp(0, u32::MAX.into()) as u32)
}

#[cfg(test)]
mod tests {
    #[test]
    fn old_times_are_utc() {
        assert_eq!(super::decode_old_time(b"19700101000000\0\0"), Ok(0));
        assert_eq!(super::decode_old_time(b"20000229123456\0\0"), Ok(951_827_696));
    }
}
