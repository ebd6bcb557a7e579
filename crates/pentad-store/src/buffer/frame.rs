//! Values that follow each other in a file, each behind its length and two checksums.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::checksum;

const HEADER: usize = 16;

/// Appends `value` to `out`.
pub fn encode(value: &impl Serialize, out: &mut Vec<u8>) -> io::Result<()> {
    let start = out.len();
    out.resize(start + HEADER, 0);
    postcard::to_io(value, &mut *out).map_err(io::Error::other)?;
    let (header, body) = out[start..].split_at_mut(HEADER);
    header[..8].copy_from_slice(&(body.len() as u64).to_le_bytes());
    header[8..12].copy_from_slice(&checksum::of(body).to_le_bytes());
    let sum = checksum::of(&header[..12]);
    header[12..].copy_from_slice(&sum.to_le_bytes());
    Ok(())
}

/// How many bytes the value at the start of `bytes` takes, as far as they tell.
pub fn size(bytes: &[u8]) -> io::Result<u64> {
    let Some(header) = bytes.first_chunk::<HEADER>() else { return Ok(HEADER as u64) };
    verify(&header[..12], &header[12..])?;
    Ok(header.first_chunk().map_or(0, |len| u64::from_le_bytes(*len)).saturating_add(HEADER as u64))
}

/// Takes the value at the start of `bytes`, unless they end inside it, as they do after a kill or during a write.
pub fn decode<T: DeserializeOwned>(bytes: &mut &[u8]) -> io::Result<Option<T>> {
    let Some((frame, rest)) = bytes.split_at_checked(size(bytes)?.try_into().unwrap_or(usize::MAX)) else {
        return Ok(None);
    };
    verify(&frame[HEADER..], &frame[8..12])?;
    let value = postcard::from_bytes(&frame[HEADER..]).map_err(|_| damaged())?;
    *bytes = rest;
    Ok(Some(value))
}

fn verify(bytes: &[u8], sum: &[u8]) -> io::Result<()> {
    if checksum::of(bytes).to_le_bytes() == sum { Ok(()) } else { Err(damaged()) }
}

pub(super) fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a record in its log is damaged")
}
