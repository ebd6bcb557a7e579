//! Text.

use std::fmt;
use std::str::FromStr;

use bstr::{BString, ByteSlice};
use pentad_array::Arena;
use pentad_format::datatype::{Charset, Padding};
use pentad_format::object::until_terminator;

use super::{Element, H5Type, Reader, Writer};
use crate::{Datatype, Error, Result};

/// The variable-length string type. `String` is stored as UTF-8 unless a builder is given another.
pub fn var_string(charset: Charset) -> Datatype {
    Datatype::var_string(charset, Arena::PLACEMENT)
}

#[cold]
fn inexact(text: &[u8], why: &str) -> Error {
    pentad_array::Error::Inexact(format!("the string {:?} {why}", text[..text.len().min(60)].as_bstr())).into()
}

/// Goes by words, since most strings are too short for a library's search to pay.
#[inline]
fn has_nul(text: &[u8]) -> bool {
    const ONES: u64 = u64::MAX / 255;
    let holds = |word: &[u8; 8]| {
        let word = u64::from_ne_bytes(*word);
        word.wrapping_sub(ONES) & !word & (ONES << 7) != 0
    };
    text.last_chunk().map_or_else(|| text.contains(&0), |last| holds(last) || text.as_chunks().0.iter().any(holds))
}

#[inline]
fn check_unbroken(text: &[u8]) -> Result<()> {
    if has_nul(text) { Err(inexact(text, "holds a NUL, at which every HDF5 reader would cut it")) } else { Ok(()) }
}

#[inline]
fn as_utf8(text: &[u8]) -> Result<&str> {
    str::from_utf8(text).map_err(|_| inexact(text, "is not UTF-8; read it as a BString"))
}

macro_rules! variable {
    ($($type:ty => $charset:ident,)*) => {$(
        impl Element for $type {
            const SIZE: usize = Arena::PLACEMENT.string;

            fn datatype() -> Datatype {
                var_string(Charset::$charset)
            }

            #[inline]
            fn encode(&self, out: &mut Writer) -> Result<()> {
                check_unbroken(self.as_bytes()).map(|()| out.put_indirect(self.as_bytes()))
            }
        }
    )*};
}

variable! {
    &str => Utf8,
    String => Utf8,
    BString => Ascii,
}

impl H5Type for String {
    #[inline]
    fn decode(input: &mut Reader) -> Result<Self> {
        as_utf8(input.take_indirect()?).map(Self::from)
    }
}

impl H5Type for BString {
    #[inline]
    fn decode(input: &mut Reader) -> Result<Self> {
        input.take_indirect().map(Self::from)
    }
}

/// Text of at most `N` bytes, stored in a field of that size. Make one with `parse`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FixedString<const N: usize, const UTF8: bool>([u8; N]);

/// ASCII text of at most `N` bytes.
pub type FixedAscii<const N: usize> = FixedString<N, false>;
/// UTF-8 text of at most `N` bytes.
pub type FixedUnicode<const N: usize> = FixedString<N, true>;

impl<const N: usize, const UTF8: bool> FixedString<N, UTF8> {
    /// The text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("checked when it was made").trim_end_matches('\0')
    }
}

impl<const N: usize, const UTF8: bool> FromStr for FixedString<N, UTF8> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (text, mut field) = (text.as_bytes(), [0; N]);
        check_unbroken(text)?;
        if !UTF8 && !text.is_ascii() {
            return Err(inexact(text, "is not ASCII"));
        }
        field
            .get_mut(..text.len())
            .ok_or_else(|| inexact(text, &format!("is over {N} bytes long")))?
            .copy_from_slice(text);
        Ok(Self(field))
    }
}

impl<const N: usize, const UTF8: bool> Default for FixedString<N, UTF8> {
    fn default() -> Self {
        Self([0; N])
    }
}

impl<const N: usize, const UTF8: bool> std::ops::Deref for FixedString<N, UTF8> {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<const N: usize, const UTF8: bool> fmt::Display for FixedString<N, UTF8> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

impl<const N: usize, const UTF8: bool> fmt::Debug for FixedString<N, UTF8> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

impl<const N: usize, const UTF8: bool> Element for FixedString<N, UTF8> {
    const SIZE: usize = N;

    fn datatype() -> Datatype {
        Datatype::string(N, Padding::NullPadded, if UTF8 { Charset::Utf8 } else { Charset::Ascii })
    }

    #[inline]
    fn encode(&self, out: &mut Writer) -> Result<()> {
        self.0.encode(out)
    }
}

impl<const N: usize, const UTF8: bool> H5Type for FixedString<N, UTF8> {
    fn decode(input: &mut Reader) -> Result<Self> {
        let mut field = [0; N];
        let text = until_terminator(input.take(N));
        field[..text.len()].copy_from_slice(as_utf8(text)?.as_bytes());
        Ok(Self(field))
    }
}
