//! The attribute message, versions 1 to 3.

use super::until_terminator;
use crate::datatype::Charset;
use crate::{Bounds, Decoder, Encoder, Error, Result, Widths};

const STRUCTURE: &str = "attribute message";

/// An attribute's datatype or dataspace, still encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    /// Whether the bytes are a [`Shared`](super::Shared) pointer.
    pub is_shared: bool,
    /// The message, or the pointer to it.
    pub bytes: &'a [u8],
}

/// An attribute message, taken apart without copying.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttributeMessage<'a> {
    /// From 1 to 3.
    pub version: u8,
    /// The name.
    pub name: &'a [u8],
    /// The name's encoding.
    pub charset: Charset,
    /// The type of the elements.
    pub datatype: Part<'a>,
    /// Their shape.
    pub dataspace: Part<'a>,
    /// The elements. When decoded, padding may follow them.
    pub data: &'a [u8],
}

impl<'a> AttributeMessage<'a> {
    /// The version to write under `bounds`.
    #[inline]
    pub fn version(bounds: Bounds, charset: Charset, has_shared_part: bool) -> Result<u8> {
        let needed = if charset == Charset::Utf8 { 3 } else { 1 + u8::from(has_shared_part) };
        bounds.version(STRUCTURE, [1, 3, 3, 3, 3, 3], needed)
    }

    /// Takes an attribute message apart.
    #[inline]
    pub fn decode(bytes: &'a [u8]) -> Result<Self> {
        let mut input = Decoder::new(STRUCTURE, bytes, Widths::default());
        let version = input.version(1..=3)?;
        let flags = input.u8().map(|flags| if version == 1 { 0 } else { flags })?;
        input.require(flags < 4, "it has unknown flags")?;
        let sizes = [input.u16()?, input.u16()?, input.u16()?];
        let charset = if version == 3 && input.u8()? == 1 { Charset::Utf8 } else { Charset::Ascii };
        let sizes = sizes.map(usize::from);
        let [first, second, third] = if version == 1 { sizes.map(|size| size.next_multiple_of(8)) } else { sizes };
        let fields = input.bytes(first + second + third)?;
        let name = until_terminator(&fields[..sizes[0]]);
        let datatype = Part { is_shared: flags & 1 != 0, bytes: &fields[first..][..sizes[1]] };
        let dataspace = Part { is_shared: flags & 2 != 0, bytes: &fields[first + second..][..sizes[2]] };
        Ok(Self { version, name, charset, datatype, dataspace, data: input.rest() })
    }

    /// Encodes the message, which ends with its data.
    pub fn encode(&self, out: &mut Encoder) -> Result<()> {
        let start = out.position();
        out.bytes(&[self.version, u8::from(self.datatype.is_shared) | u8::from(self.dataspace.is_shared) << 1]);
        let fields = [(self.name, 1), (self.datatype.bytes, 0), (self.dataspace.bytes, 0)];
        for (bytes, terminator) in fields {
            let too_long = |_| Error::unencodable(STRUCTURE, "its name or its datatype is longer than 65,535 bytes");
            out.u16((bytes.len() + terminator).try_into().map_err(too_long)?);
        }
        if self.version == 3 {
            out.u8(u8::from(self.charset == Charset::Utf8));
        }
        for (bytes, terminator) in fields {
            out.bytes(bytes);
            out.zeros(terminator);
            if self.version == 1 {
                out.align_from(start);
            }
        }
        out.bytes(self.data);
        Ok(())
    }
}
