//! The filter pipeline message: what is done to each chunk on its way into the file.

use bstr::BString;
use smallvec::SmallVec;

use crate::field::until_terminator;
use crate::{Bounds, Decoder, Encoder, Error, Result};

const STRUCTURE: &str = "filter pipeline message";

/// The most filters in one pipeline: a chunk's mask has a bit for each.
pub const MAX_FILTERS: usize = 32;

/// Ids below this belong to the format, and version 2 of the message stores no names for them.
pub const FIRST_NAMED_ID: u16 = 256;

/// The registered ids of well-known filters.
pub mod id {
    /// zlib's deflate.
    pub const DEFLATE: u16 = 1;
    /// Byte shuffling.
    pub const SHUFFLE: u16 = 2;
    /// The Fletcher32 checksum.
    pub const FLETCHER32: u16 = 3;
    /// Adaptive Rice coding.
    pub const SZIP: u16 = 4;
    /// Packing of significant bits.
    pub const NBIT: u16 = 5;
    /// Packing of differences from the minimum.
    pub const SCALE_OFFSET: u16 = 6;
    /// bzip2.
    pub const BZIP2: u16 = 307;
    /// LZF, as h5py writes it.
    pub const LZF: u16 = 32000;
    /// Blosc, version 1.
    pub const BLOSC: u16 = 32001;
    /// LZ4.
    pub const LZ4: u16 = 32004;
    /// Bit shuffling, with or without compression.
    pub const BITSHUFFLE: u16 = 32008;
    /// Zstandard.
    pub const ZSTD: u16 = 32015;
}

/// The numbers that configure a filter: the specification's "client data".
pub type Parameters = SmallVec<[u32; 4]>;

/// One step of a pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FilterSpec {
    /// The filter's registered id.
    pub id: u16,
    /// Whether a chunk on which the filter fails is stored without it.
    pub optional: bool,
    /// The name that the writer recorded; often empty.
    pub name: BString,
    /// The filter's parameters.
    pub parameters: Parameters,
}

/// The filters of a dataset or a heap, in the order in which writing applies them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pipeline {
    /// The steps. Bit `n` of a chunk's mask says that step `n` was skipped.
    pub filters: Vec<FilterSpec>,
}

impl FilterSpec {
    /// A step with no name.
    pub fn new(id: u16, optional: bool, parameters: &[u32]) -> Self {
        Self { id, optional, name: BString::default(), parameters: Parameters::from_slice(parameters) }
    }

    fn decode(version: u8, input: &mut Decoder) -> Result<Self> {
        let id = input.u16()?;
        let name_size = if version == 1 || id >= FIRST_NAMED_ID { input.u16()? } else { 0 };
        let (flags, count) = (input.u16()?, input.u16()?);
        let name = until_terminator(input.bytes(name_size.into())?);
        let parameters = input.bytes(4 * usize::from(count))?.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        if version == 1 && count % 2 == 1 {
            input.skip(4)?;
        }
        Ok(Self { id, optional: flags & 1 != 0, name: name.into(), parameters: parameters.collect() })
    }

    fn encode(&self, version: u8, out: &mut Encoder) -> Result<()> {
        let field = |size: usize| {
            u16::try_from(size).map_err(|_| Error::unencodable(STRUCTURE, "a filter's name or parameters are too long"))
        };
        out.u16(self.id);
        let mut name_size = 0;
        if version == 1 || self.id >= FIRST_NAMED_ID {
            if !self.name.is_empty() {
                name_size = (self.name.len() + 1).next_multiple_of(if version == 1 { 8 } else { 1 });
            }
            out.u16(field(name_size)?);
        }
        out.u16(self.optional.into());
        out.u16(field(self.parameters.len())?);
        if name_size > 0 {
            out.bytes(&self.name);
            out.zeros(name_size - self.name.len());
        }
        self.parameters.iter().for_each(|&parameter| out.u32(parameter));
        if version == 1 && self.parameters.len() % 2 == 1 {
            out.zeros(4);
        }
        Ok(())
    }
}

impl Pipeline {
    /// Whether there are no filters.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.filters.is_empty()
    }

    /// The first step that uses the filter `id`.
    pub fn find(&self, id: u16) -> Option<&FilterSpec> {
        self.filters.iter().find(|filter| filter.id == id)
    }

    /// Decodes a filter pipeline message.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        let version = input.version(1..=2)?;
        let count = input.u8()?;
        input.require(usize::from(count) <= MAX_FILTERS, "it has more than 32 filters")?;
        if version == 1 {
            input.skip(6)?;
        }
        (0..count).map(|_| FilterSpec::decode(version, input)).collect()
    }

    /// The message version to write under `bounds`.
    pub fn version(&self, bounds: Bounds) -> Result<u8> {
        bounds.version(STRUCTURE, [1, 2, 2, 2, 2, 2], 1)
    }

    /// Encodes a filter pipeline message of the given [`version`](Self::version).
    pub fn encode(&self, version: u8, out: &mut Encoder) -> Result<()> {
        if self.filters.len() > MAX_FILTERS {
            return Err(Error::unencodable(STRUCTURE, "it has more than 32 filters"));
        }
        out.bytes(&[version, self.filters.len() as u8]);
        if version == 1 {
            out.zeros(6);
        }
        self.filters.iter().try_for_each(|filter| filter.encode(version, out))
    }
}

impl FromIterator<FilterSpec> for Pipeline {
    fn from_iter<I: IntoIterator<Item = FilterSpec>>(filters: I) -> Self {
        Self { filters: filters.into_iter().collect() }
    }
}
