//! The checked cursor that every decoder reads through.

use std::borrow::Cow;

use crate::{Address, Cause, Error, Result, Widths, checksum, checksum_holds};

/// A cursor over one structure's bytes. Reading past the end is an error, never a panic.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    all: &'a [u8],
    rest: &'a [u8],
    widths: Widths,
    structure: &'static str,
}

impl<'a> Decoder<'a> {
    /// Starts at the first of `bytes`. Errors name `structure`.
    #[inline(always)]
    pub fn new(structure: &'static str, bytes: &'a [u8], widths: Widths) -> Self {
        Self { all: bytes, rest: bytes, widths, structure }
    }

    /// The file's widths.
    #[inline]
    pub fn widths(&self) -> Widths {
        self.widths
    }

    /// How many bytes have been read.
    #[inline]
    pub fn position(&self) -> usize {
        self.all.len() - self.rest.len()
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// An error in this structure.
    #[inline]
    pub fn error(&self, cause: Cause) -> Error {
        Error::new(self.structure, cause)
    }

    /// An error for a field with an impossible value.
    #[inline]
    pub fn invalid(&self, why: impl Into<Cow<'static, str>>) -> Error {
        Error::invalid(self.structure, why)
    }

    /// Fails with `why` unless `holds`.
    #[inline(always)]
    pub fn require(&self, holds: bool, why: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.invalid(why)) }
    }

    /// The next `count` bytes.
    #[inline(always)]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(|| self.error(Cause::Short))
    }

    /// The next `N` bytes.
    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (head, rest) = self.rest.split_first_chunk().ok_or_else(|| self.error(Cause::Short))?;
        self.rest = rest;
        Ok(*head)
    }

    /// Passes over `count` bytes.
    #[inline(always)]
    pub fn skip(&mut self, count: usize) -> Result<()> {
        self.bytes(count).map(drop)
    }

    /// Passes over the padding that brings the bytes since position `start` to a multiple of eight.
    #[inline]
    pub fn align_from(&mut self, start: usize) -> Result<()> {
        self.skip((self.position() - start).wrapping_neg() % 8)
    }

    /// One byte.
    #[inline(always)]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    /// Two bytes, little-endian like all metadata.
    #[inline(always)]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    /// Four bytes.
    #[inline(always)]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// Eight bytes.
    #[inline(always)]
    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// An unsigned integer of `width` bytes.
    #[inline(always)]
    pub fn uint(&mut self, width: usize) -> Result<u64> {
        match width {
            8 => self.u64(),
            4 => self.u32().map(u64::from),
            2 => self.u16().map(u64::from),
            1 => self.u8().map(u64::from),
            _ => self.odd_uint(width),
        }
    }

    #[inline]
    fn odd_uint(&mut self, width: usize) -> Result<u64> {
        let bytes = self.bytes(width)?;
        self.require(bytes.iter().skip(8).all(|&byte| byte == 0), "a number exceeds 64 bits")?;
        Ok(bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// An unsigned integer of `width` bytes, or `None` if all its bits are set.
    #[inline(always)]
    pub fn optional_uint(&mut self, width: usize) -> Result<Option<u64>> {
        if width == 8 {
            return self.u64().map(|value| (value != u64::MAX).then_some(value));
        }
        self.narrow_optional_uint(width)
    }

    #[inline]
    fn narrow_optional_uint(&mut self, width: usize) -> Result<Option<u64>> {
        if self.rest.get(..width).is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0xff)) {
            return self.skip(width).map(|()| None);
        }
        self.uint(width).map(Some)
    }

    /// A length field.
    #[inline(always)]
    pub fn length(&mut self) -> Result<u64> {
        self.uint(self.widths.length)
    }

    /// An address that may be undefined.
    #[inline(always)]
    pub fn optional_address(&mut self) -> Result<Option<Address>> {
        self.optional_uint(self.widths.address)
    }

    /// An address that must be defined.
    #[inline(always)]
    pub fn address(&mut self) -> Result<Address> {
        self.optional_address()?.ok_or_else(|| self.invalid("a required address is undefined"))
    }

    /// A string up to its terminator, which is consumed and not returned.
    pub fn c_string(&mut self) -> Result<&'a [u8]> {
        let end = bstr::ByteSlice::find_byte(self.rest, 0).ok_or_else(|| self.error(Cause::Short))?;
        Ok(&self.bytes(end + 1)?[..end])
    }

    /// Checks the structure's signature.
    #[inline]
    pub fn signature<const N: usize>(&mut self, expected: &[u8; N]) -> Result<()> {
        if self.array()? == *expected { Ok(()) } else { Err(self.error(Cause::Signature)) }
    }

    /// A version byte within `known`.
    #[inline(always)]
    pub fn version(&mut self, known: std::ops::RangeInclusive<u8>) -> Result<u8> {
        let version = self.u8()?;
        if known.contains(&version) { Ok(version) } else { Err(self.error(Cause::Version(version))) }
    }

    /// Reads a checksum and holds it against every byte before it.
    pub fn checksum(&mut self) -> Result<()> {
        let computed = checksum(&self.all[..self.position()]);
        let stored = self.u32()?;
        if checksum_holds(stored, computed) { Ok(()) } else { Err(self.error(Cause::Checksum { stored, computed })) }
    }
}
