//! The link message: one name in a group.

use bstr::{BString, ByteSlice};

use super::until_terminator;
use crate::datatype::Charset;
use crate::{Address, Decoder, Encoder, Error, Result, Widths, bytes_for};

const STRUCTURE: &str = "link message";

/// One name in a group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    /// The name.
    pub name: BString,
    /// The name's encoding.
    pub charset: Charset,
    /// The link's number, if the group tracks creation order.
    pub creation_order: Option<u64>,
    /// What the name stands for.
    pub target: Target,
}

/// What a link leads to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// The object whose header is at this address.
    Hard(Address),
    /// Whatever is at this path, which may start from the link's group.
    Soft(BString),
    /// Whatever is at a path in another file.
    External {
        /// The file's name.
        file: BString,
        /// The path in it.
        path: BString,
    },
    /// Something that a program defines.
    User {
        /// The link class, from 65 up.
        class: u8,
        /// What the program stored.
        data: Vec<u8>,
    },
}

impl Target {
    /// The class of external links, and the lowest of those that a program may define.
    pub const EXTERNAL_CLASS: u8 = 64;

    /// The number that stands for this kind of link, in files and in libhdf5's API.
    pub fn class(&self) -> u8 {
        match self {
            Self::Hard(_) => 0,
            Self::Soft(_) => 1,
            Self::External { .. } => Self::EXTERNAL_CLASS,
            Self::User { class, .. } => *class,
        }
    }

    /// An external or user-defined link, from its class and stored [`value`](Self::value).
    pub fn from_value(class: u8, data: &[u8]) -> Self {
        if class == Self::EXTERNAL_CLASS
            && let [0, names @ ..] = data
            && let Some((file, path)) = names.split_once_str(b"\0")
        {
            return Self::External { file: file.into(), path: until_terminator(path).into() };
        }
        Self::User { class, data: data.to_vec() }
    }

    /// The bytes that are stored for any link but a hard one.
    pub fn value(&self) -> Vec<u8> {
        match self {
            Self::Hard(_) => Vec::new(),
            Self::Soft(path) => path.to_vec(),
            Self::External { file, path } => [&[0], file.as_slice(), &[0], path.as_slice(), &[0]].concat(),
            Self::User { data, .. } => data.clone(),
        }
    }
}

/// A link message, decoded without copying.
#[derive(Clone, Copy, Debug)]
pub struct LinkMessage<'a> {
    /// The name.
    pub name: &'a [u8],
    /// The name's encoding.
    pub charset: Charset,
    /// The link's number, if the group tracks creation order.
    pub creation_order: Option<u64>,
    class: u8,
    rest: &'a [u8],
    widths: Widths,
}

impl<'a> LinkMessage<'a> {
    /// Decodes a link message as far as its name.
    #[inline]
    pub fn decode(bytes: &'a [u8], widths: Widths) -> Result<Self> {
        let mut input = Decoder::new(STRUCTURE, bytes, widths);
        input.version(1..=1)?;
        let flags = input.u8()?;
        input.require(flags < 32, "it has unknown flags")?;
        let class = if flags & 8 != 0 { input.u8()? } else { 0 };
        let creation_order = if flags & 4 != 0 { Some(input.u64()?) } else { None };
        let charset = if flags & 16 != 0 && input.u8()? == 1 { Charset::Utf8 } else { Charset::Ascii };
        let length = if flags & 3 == 0 { input.u8()?.into() } else { input.uint(1 << (flags & 3))? };
        input.require(length > 0, "its name is empty")?;
        let name = input.bytes(usize::try_from(length).unwrap_or(usize::MAX))?;
        Ok(Self { name, charset, creation_order, class, rest: input.rest(), widths })
    }

    /// What the link leads to.
    #[inline]
    pub fn target(&self) -> Result<Target> {
        let mut input = Decoder::new(STRUCTURE, self.rest, self.widths);
        if self.class == 0 {
            return input.address().map(Target::Hard);
        }
        let length = input.u16()?;
        let value = input.bytes(length.into())?;
        match self.class {
            1 => Ok(Target::Soft(until_terminator(value).into())),
            Target::EXTERNAL_CLASS.. => Ok(Target::from_value(self.class, value)),
            _ => Err(input.invalid("its class is reserved")),
        }
    }

    /// The link as a value of its own.
    pub fn to_link(&self) -> Result<Link> {
        let Self { name, charset, creation_order, .. } = *self;
        Ok(Link { name: name.into(), charset, creation_order, target: self.target()? })
    }

    /// The same, in the memory of another.
    #[inline]
    pub fn copy_to(&self, link: &mut Link) -> Result<()> {
        self.name.clone_into(&mut link.name);
        (link.charset, link.creation_order, link.target) = (self.charset, self.creation_order, self.target()?);
        Ok(())
    }

    /// Encodes a link message.
    pub fn encode(
        name: &[u8],
        charset: Charset,
        creation_order: Option<u64>,
        target: &Target,
        out: &mut Encoder,
    ) -> Result<()> {
        let width = bytes_for(name.len() as u64).next_power_of_two();
        let (class, is_utf8) = (target.class(), charset == Charset::Utf8);
        let optional = u8::from(creation_order.is_some()) << 2 | u8::from(class != 0) << 3 | u8::from(is_utf8) << 4;
        out.bytes(&[1, width.ilog2() as u8 | optional]);
        if class != 0 {
            out.u8(class);
        }
        if let Some(order) = creation_order {
            out.u64(order);
        }
        if is_utf8 {
            out.u8(1);
        }
        out.uint(name.len() as u64, width);
        out.bytes(name);
        if let Target::Hard(address) = target {
            out.address(*address);
        } else {
            let value = target.value();
            let too_long = |_| Error::unencodable(STRUCTURE, "its target is longer than 65,535 bytes");
            out.u16(value.len().try_into().map_err(too_long)?);
            out.bytes(&value);
        }
        Ok(())
    }
}
