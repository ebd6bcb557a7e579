//! How a file manages its space: the file-space info message, and Pentad's own record of free ranges.

use std::ops::Range;

use crate::{Address, Decoder, Encoder, Result, Widths};

/// How space is handed out and taken back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// Small allocations are grouped, and freed space is reused.
    #[default]
    Reuse,
    /// Small allocations share pages, large ones start a page, and freed space is reused.
    Paged,
    /// Small allocations are grouped. Freed space is reused only at the end of the file.
    Grouped,
    /// Everything is appended. Freed space is reused only at the end of the file.
    Append,
}

impl Strategy {
    /// Every strategy, by its number in the format and in libhdf5's API.
    pub const ALL: [Self; 4] = [Self::Reuse, Self::Paged, Self::Grouped, Self::Append];

    /// Whether freed space is kept track of.
    pub fn tracks_free_space(self) -> bool {
        matches!(self, Self::Reuse | Self::Paged)
    }
}

/// A file's choices about its space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileSpace {
    /// How space is handed out.
    pub strategy: Strategy,
    /// Whether free space is stored in managers that libhdf5 uses too.
    pub persist: bool,
    /// Smaller free ranges are not stored.
    pub threshold: u64,
    /// The size of a page, for [`Strategy::Paged`].
    pub page_size: u64,
}

impl Default for FileSpace {
    fn default() -> Self {
        Self { strategy: Strategy::Reuse, persist: false, threshold: 1, page_size: 4096 }
    }
}

impl FileSpace {
    /// The sizes that a page may have.
    pub const PAGE_SIZES: std::ops::RangeInclusive<u64> = 512..=1 << 30;

    /// The size of a page, if the file has pages.
    #[inline]
    pub fn page(&self) -> Option<u64> {
        (self.strategy == Strategy::Paged).then_some(self.page_size)
    }
}

/// The file-space info message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpaceInfo {
    /// 0, which only libhdf5 1.10.0 wrote, or 1.
    pub version: u8,
    /// The choices.
    pub settings: FileSpace,
    /// libhdf5 may take this many bytes at the end of a page without asking.
    pub page_slack: u16,
    /// The end of allocation when the managers were written, or just before.
    pub end: Option<Address>,
    /// The managers of the six kinds of space, then those of large allocations in a paged file.
    pub managers: [Option<Address>; 12],
}

impl SpaceInfo {
    /// The message of a new file.
    pub fn new(settings: FileSpace) -> Self {
        Self { version: 1, settings, page_slack: 0, end: None, managers: [None; 12] }
    }

    fn manager_count(&self) -> usize {
        if self.settings.persist { 6 << self.version } else { 0 }
    }

    /// Decodes the message.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        let mut info = Self { version: input.version(0..=1)?, ..Self::new(FileSpace::default()) };
        (info.settings.strategy, info.settings.persist) = match (info.version, input.u8()?) {
            (0, number @ 0..=2) => (Strategy::Reuse, number == 1),
            (0, number @ 3..=4) => (Strategy::ALL[usize::from(number) - 1], false),
            (1, number @ 0..=3) => (Strategy::ALL[usize::from(number)], input.u8()? != 0),
            _ => return Err(input.invalid("the file-space strategy is unknown")),
        };
        info.settings.threshold = input.length()?;
        if info.version == 1 {
            (info.settings.page_size, info.page_slack) = (input.length()?, input.u16()?);
            info.end = input.optional_address()?;
        }
        let is_possible = info.settings.page().is_none_or(|page| FileSpace::PAGE_SIZES.contains(&page));
        input.require(is_possible, "the page size is impossible")?;
        for manager in 0..info.manager_count() {
            info.managers[manager] = input.optional_address()?;
        }
        Ok(info)
    }

    /// Encodes the message.
    pub fn encode(&self, out: &mut Encoder) {
        let FileSpace { strategy, persist, threshold, page_size } = self.settings;
        if self.version == 0 {
            out.bytes(&[0, if strategy == Strategy::Reuse { 2 - u8::from(persist) } else { strategy as u8 + 1 }]);
            out.length(threshold);
        } else {
            out.bytes(&[1, strategy as u8, persist.into()]);
            out.length(threshold);
            out.length(page_size);
            out.u16(self.page_slack);
            out.address(self.end);
        }
        self.managers[..self.manager_count()].iter().for_each(|&manager| out.address(manager));
    }
}

/// What a free range may be used for. Only a paged file tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Usage {
    /// Small metadata.
    Metadata,
    /// Small raw data.
    Raw,
    /// Allocations of a page or more, or anything in a file without pages.
    Large,
}

impl Usage {
    /// All three, by number.
    pub const ALL: [Self; 3] = [Self::Metadata, Self::Raw, Self::Large];
}

/// Where the [`Record`] is. It follows the fields of the root group's group info message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    /// The record's address.
    pub address: Address,
    /// The record's checksum.
    pub checksum: u32,
}

impl Anchor {
    /// The encoded size.
    pub const SIZE: usize = 16;

    /// How many of a group info message's bytes are its own fields.
    pub fn position(group_info: &[u8]) -> usize {
        2 + 4 * group_info.get(1).map_or(0, |flags| (flags & 3).count_ones() as usize)
    }

    /// The anchor in a group info message, if it has one.
    pub fn decode(group_info: &[u8]) -> Option<Self> {
        let mut input = Decoder::new("anchor", group_info.get(Self::position(group_info)..)?, Widths::default());
        input.signature(b"PFRA").ok()?;
        Some(Self { address: input.u64().ok()?, checksum: input.u32().ok()? })
    }

    /// Encodes the anchor.
    pub fn encode(self, out: &mut Encoder) {
        out.bytes(b"PFRA");
        out.u64(self.address);
        out.u32(self.checksum);
    }
}

/// The free ranges of a file that has no stored managers. `docs/file-space.md` gives the layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The bytes that the record takes, which may be more than it needs.
    pub size: u32,
    /// The free ranges.
    pub ranges: Vec<(Usage, Range<Address>)>,
}

impl Record {
    /// The bytes that [`decode_size`](Self::decode_size) needs.
    pub const PREFIX: u64 = 9;

    /// The size of a record of `count` ranges.
    pub fn size_for(count: usize) -> u32 {
        25 + 17 * count as u32
    }

    /// The size of the record that starts here.
    pub fn decode_size(input: &mut Decoder) -> Result<u32> {
        input.signature(b"PFRR")?;
        input.version(1..=1)?;
        input.u32()
    }

    /// Decodes the record, which must be the one that `anchor` was made for.
    pub fn decode(input: &mut Decoder, anchor: Anchor) -> Result<Self> {
        let is_anchored = input.rest().ends_with(&anchor.checksum.to_le_bytes());
        let (size, address, count) = (Self::decode_size(input)?, input.u64()?, input.u32()?);
        input.require(is_anchored && address == anchor.address, "it is not the one that its anchor describes")?;
        let ranges = (0..count).map(|_| {
            let (usage, start, end) = (Usage::ALL.get(usize::from(input.u8()?)), input.u64()?, input.u64()?);
            usage
                .filter(|_| start < end)
                .map(|&usage| (usage, start..end))
                .ok_or_else(|| input.invalid("a range is impossible"))
        });
        let ranges = ranges.collect::<Result<_>>()?;
        input.skip(input.rest().len().saturating_sub(4))?;
        input.checksum()?;
        Ok(Self { size, ranges })
    }

    /// Encodes the record for `address`, and gives its anchor.
    pub fn encode(&self, address: Address, out: &mut Encoder) -> Anchor {
        out.bytes(b"PFRR\x01");
        out.u32(self.size);
        out.u64(address);
        out.u32(self.ranges.len() as u32);
        for (usage, range) in &self.ranges {
            out.u8(*usage as u8);
            out.u64(range.start);
            out.u64(range.end);
        }
        out.pad_to(self.size as usize - 4);
        let checksum = crate::checksum(out.written());
        out.u32(checksum);
        Anchor { address, checksum }
    }
}
