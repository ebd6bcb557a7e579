//! What stands before the messages of an object header.

use crate::{Decoder, Encoder, Result};

const SIGNATURE: &[u8; 4] = b"OHDR";

/// Whether the order in which links or attributes were made is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum CreationOrder {
    /// It is not.
    #[default]
    Untracked,
    /// Each has a number.
    Tracked,
    /// Each has a number, and dense storage has an index of them.
    Indexed,
}

impl CreationOrder {
    /// From the two low bits, "tracked" and "indexed", which libhdf5's API uses too.
    pub fn from_bits(bits: u8) -> Self {
        [Self::Untracked, Self::Tracked, Self::Indexed, Self::Indexed][usize::from(bits & 3)]
    }

    /// The reverse of [`from_bits`](Self::from_bits).
    pub fn bits(self) -> u8 {
        [0, 1, 3][self as usize]
    }

    /// Whether each link or attribute has a number.
    #[inline]
    pub fn is_tracked(self) -> bool {
        self != Self::Untracked
    }
}

/// When links or attributes move between the header and dense storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Phases {
    /// The most that the header holds.
    pub max_compact: u16,
    /// The fewest that dense storage holds.
    pub min_dense: u16,
}

impl Default for Phases {
    fn default() -> Self {
        Self { max_compact: 8, min_dense: 6 }
    }
}

/// An object's times, in seconds since 1970. Zero stands for one that was not recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times {
    /// The last access.
    pub access: u32,
    /// The last change to the data.
    pub modification: u32,
    /// The last change to the metadata.
    pub change: u32,
    /// The creation.
    pub birth: u32,
}

/// The fields before the first message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prefix {
    /// 1 or 2.
    pub version: u8,
    /// In version 1, the number of hard links.
    pub links: u32,
    /// In version 2, the times if they are kept.
    pub times: Option<Times>,
    /// In version 2, whether attributes are numbered.
    pub attribute_order: CreationOrder,
    /// In version 2, the thresholds for attributes if they are stored.
    pub attribute_phases: Option<Phases>,
    /// In version 2, whether the first chunk's size takes eight bytes. In libhdf5's copy of a header it takes the fewest.
    pub has_wide_size: bool,
}

impl Prefix {
    /// No prefix is longer than this.
    pub const MAX_SIZE: usize = 34;

    /// The prefix of an object with one link and no options.
    #[inline]
    pub fn plain(version: u8) -> Self {
        let attribute_order = CreationOrder::Untracked;
        Self { version, links: 1, times: None, attribute_order, attribute_phases: None, has_wide_size: false }
    }

    /// The most data that one message can have.
    #[inline]
    pub fn max_message_size(&self) -> usize {
        if self.version == 1 { 0xfff8 } else { 0xffff }
    }

    /// The bytes that a message with `size` bytes of data takes.
    #[inline]
    pub fn footprint(&self, size: usize) -> usize {
        self.message_overhead() + self.aligned(size)
    }

    #[inline]
    pub(super) fn aligned(&self, size: usize) -> usize {
        if self.version == 1 { size.next_multiple_of(8) } else { size }
    }

    #[inline]
    pub(super) fn message_overhead(&self) -> usize {
        match self.version {
            1 => 8,
            _ if self.attribute_order.is_tracked() => 6,
            _ => 4,
        }
    }

    pub(super) fn flags(&self) -> u8 {
        self.attribute_order.bits() << 2
            | u8::from(self.attribute_phases.is_some()) << 4
            | u8::from(self.times.is_some()) << 5
    }

    /// Decodes the prefix and the size of the first chunk's messages.
    #[inline]
    pub(super) fn decode(input: &mut Decoder) -> Result<(Self, u64)> {
        if !input.rest().starts_with(SIGNATURE) {
            let version = input.version(1..=1)?;
            input.skip(3)?;
            let (links, size) = (input.u32()?, input.u32()?);
            input.skip(4)?;
            return Ok((Self { links, ..Self::plain(version) }, size.into()));
        }
        input.skip(SIGNATURE.len())?;
        let mut prefix = Self::plain(input.version(2..=2)?);
        let flags = input.u8()?;
        input.require(flags >> 6 == 0, "it has unknown flags")?;
        prefix.attribute_order = CreationOrder::from_bits(if flags & 4 == 0 { 0 } else { flags >> 2 });
        prefix.has_wide_size = flags & 3 == 3;
        if flags & 32 != 0 {
            let (access, modification, change, birth) = (input.u32()?, input.u32()?, input.u32()?, input.u32()?);
            prefix.times = Some(Times { access, modification, change, birth });
        }
        if flags & 16 != 0 {
            prefix.attribute_phases = Some(Phases { max_compact: input.u16()?, min_dense: input.u16()? });
        }
        Ok((prefix, input.uint(1 << (flags & 3))?))
    }

    /// Encodes the prefix of a first chunk that has `size` bytes of messages.
    pub(super) fn encode(&self, size: u32, out: &mut Encoder) {
        if self.version == 1 {
            return [1, self.links, size, 0].into_iter().for_each(|word| out.u32(word));
        }
        let width_code = if self.has_wide_size { 3 } else { u8::from(size > 0xff) + u8::from(size > 0xffff) };
        out.bytes(SIGNATURE);
        out.bytes(&[2, self.flags() | width_code]);
        if let Some(times) = self.times {
            out.bytes(times.to_bytes().as_flattened());
        }
        if let Some(phases) = self.attribute_phases {
            out.u16(phases.max_compact);
            out.u16(phases.min_dense);
        }
        out.uint(size.into(), 1 << width_code);
    }
}

impl Times {
    pub(super) fn to_bytes(self) -> [[u8; 4]; 4] {
        [self.access, self.modification, self.change, self.birth].map(u32::to_le_bytes)
    }
}
