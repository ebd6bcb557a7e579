//! The layout message: where a dataset's elements are, and which index finds its chunks.

use crate::array::ExtensibleParameters;
use crate::{
    Address, Bounds, Dataspace, Decoder, Dims, Encoder, Error, MAX_RANK, Result, UNLIMITED, Widths, btree2, bytes_for,
};

const STRUCTURE: &str = "layout message";

const RAW_EDGES: u8 = 1;
const FILTERED_SINGLE: u8 = 2;

/// How a dataset's elements are stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    /// In the message itself.
    Compact(Vec<u8>),
    /// In one block, or in external files.
    Contiguous {
        /// The block, once it is allocated.
        address: Option<Address>,
        /// Its size. Versions 1 and 2 leave that to the dataspace and the datatype.
        size: Option<u64>,
    },
    /// In chunks of one shape.
    Chunked(Chunking),
    /// In other datasets, as a list of mappings in the global heap says.
    Virtual {
        /// The collection that holds the list, unless there are no mappings.
        collection: Option<Address>,
        /// The list's number in that collection.
        index: u32,
    },
}

/// The shape of a dataset's chunks, and their index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunking {
    /// The message's version, which decides how the index stores sizes. Versions 1 and 2 are rewritten as 3.
    pub version: u8,
    /// A chunk's size along each axis, in elements.
    pub dims: Dims,
    /// An element's size as the message states it. Some writers state it wrongly: trust the datatype.
    pub element_size: u64,
    /// Whether chunks that reach past the dataset's edge skip the filters.
    pub raw_edges: bool,
    /// The kind of index.
    pub index: IndexKind,
    /// The index, or the chunks themselves if it is single or implicit. `None` until a chunk is written.
    pub address: Option<Address>,
}

/// The six chunk indexes, with the parameters for creating each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexKind {
    /// A version 1 B-tree, the only index before version 4.
    BTree1,
    /// The dataset is one chunk.
    Single {
        /// The chunk's stored size and filter mask, if the dataset has filters.
        filtered: Option<(u64, u32)>,
    },
    /// All chunks lie in order in one block.
    Implicit,
    /// An array with a slot for every chunk of the largest shape.
    FixedArray {
        /// The logarithm of the number of slots in a page.
        page_bits: u8,
    },
    /// An array that grows with the one unlimited axis.
    ExtensibleArray(ExtensibleParameters),
    /// A version 2 B-tree.
    BTree2(btree2::Parameters),
}

/// What decides a new dataset's index.
#[derive(Clone, Copy, Debug)]
pub struct ChunkPlan<'a> {
    /// A chunk's size along each axis.
    pub dims: &'a [u64],
    /// An element's size in the file.
    pub element_size: u64,
    /// The dataset's shape.
    pub dataspace: &'a Dataspace,
    /// Whether the dataset has filters.
    pub filtered: bool,
    /// Whether every chunk is allocated when the dataset is created.
    pub early: bool,
    /// Whether chunks that reach past the dataset's edge skip the filters.
    pub raw_edges: bool,
}

impl Chunking {
    /// Chooses the version and the index as libhdf5 does.
    pub fn choose(plan: &ChunkPlan, bounds: Bounds) -> Result<Self> {
        let size = chunk_size(plan.dims, plan.element_size)
            .ok_or_else(|| Error::unencodable(STRUCTURE, "a chunk must hold from 1 to 2^64 - 1 bytes"))?;
        let is_huge = size > u64::from(u32::MAX);
        let needed = if is_huge { 5 } else { 3 + u8::from(plan.raw_edges) };
        let mut version = bounds.version(STRUCTURE, [3, 3, 4, 4, 4, 5], needed)?;
        if !is_huge && !plan.filtered {
            version = version.min(4);
        }
        let (dims, max) = (plan.dataspace.dims(), plan.dataspace.max_dims());
        let index = match max.iter().filter(|&&max| max == UNLIMITED).count() {
            _ if version < 4 => IndexKind::BTree1,
            0 if dims == max && dims == plan.dims => IndexKind::Single { filtered: plan.filtered.then_some((0, 0)) },
            0 if plan.early && !plan.filtered => IndexKind::Implicit,
            0 => IndexKind::FixedArray { page_bits: 10 },
            1 => IndexKind::ExtensibleArray(ExtensibleParameters::default()),
            _ => IndexKind::BTree2(btree2::Parameters::with_node_size(2048)),
        };
        let ChunkPlan { element_size, raw_edges, .. } = *plan;
        Ok(Self { version, dims: plan.dims.into(), element_size, raw_edges, index, address: None })
    }

    /// The bytes in an unfiltered chunk by the stated element size, saturating.
    pub fn chunk_size(&self) -> u64 {
        chunk_size(&self.dims, self.element_size).unwrap_or(u64::MAX)
    }

    /// How many bytes the index spends on the size of a filtered chunk.
    pub fn size_width(&self, widths: Widths) -> usize {
        match self.index {
            IndexKind::BTree1 => 4,
            IndexKind::Single { .. } => widths.length,
            _ if self.version >= 5 => widths.length,
            // A spare byte, since a filter may expand a chunk.
            _ => (bytes_for(self.chunk_size()) + 1).min(8),
        }
    }

    /// Reads `count` numbers of `width` bytes: a chunk's dimensions, then the element size.
    fn decode_shape(input: &mut Decoder, version: u8, count: u8, width: usize) -> Result<Self> {
        input.require((2..=MAX_RANK + 1).contains(&count.into()), "the rank of its chunks is impossible")?;
        let dims = (1..count).map(|_| input.uint(width)).collect::<Result<Dims>>()?;
        let element_size = input.uint(width)?;
        input.require(chunk_size(&dims, element_size).is_some(), "the size of its chunks is impossible")?;
        Ok(Self { version, dims, element_size, raw_edges: false, index: IndexKind::BTree1, address: None })
    }

    fn decode(input: &mut Decoder, version: u8) -> Result<Self> {
        if version == 3 {
            let (count, address) = (input.u8()?, input.optional_address()?);
            return Ok(Self { address, ..Self::decode_shape(input, version, count, 4)? });
        }
        let [flags, count, width] = input.array()?;
        input.require(flags & !(RAW_EDGES | FILTERED_SINGLE) == 0, "it has unknown flags")?;
        input.require((1..=8).contains(&width), "the width of its dimensions is impossible")?;
        let shape = Self::decode_shape(input, version, count, width.into())?;
        let index = match input.u8()? {
            1 if flags & FILTERED_SINGLE != 0 => IndexKind::Single { filtered: Some((input.length()?, input.u32()?)) },
            1 => IndexKind::Single { filtered: None },
            2 => IndexKind::Implicit,
            3 => IndexKind::FixedArray { page_bits: input.u8()? },
            4 => {
                let [max_bits, index_elements, min_pointers, min_elements, page_bits] = input.array()?;
                let parameters =
                    ExtensibleParameters { max_bits, index_elements, min_elements, min_pointers, page_bits };
                input.require(parameters.is_valid(), "its extensible array's parameters are impossible")?;
                IndexKind::ExtensibleArray(parameters)
            }
            5 => IndexKind::BTree2(btree2::Parameters {
                node_size: input.u32()?,
                split_percent: input.u8()?,
                merge_percent: input.u8()?,
            }),
            other => return Err(input.invalid(format!("chunk index type {other} is unknown"))),
        };
        Ok(Self { raw_edges: flags & RAW_EDGES != 0, index, address: input.optional_address()?, ..shape })
    }

    fn encode(&self, out: &mut Encoder) {
        let numbers = || self.dims.iter().copied().chain([self.element_size]);
        let count = self.dims.len() as u8 + 1;
        let start = |out: &mut Encoder, single: u8, index_type: u8| {
            let width = numbers().map(bytes_for).fold(1, usize::max);
            let flags = single | if self.raw_edges { RAW_EDGES } else { 0 };
            out.bytes(&[self.version.max(4), 2, flags, count, width as u8]);
            numbers().for_each(|number| out.uint(number, width));
            out.u8(index_type);
        };
        match self.index {
            IndexKind::BTree1 => {
                out.bytes(&[3, 2, count]);
                out.address(self.address);
                return numbers().for_each(|number| out.uint(number, 4));
            }
            IndexKind::Single { filtered: None } => start(out, 0, 1),
            IndexKind::Single { filtered: Some((size, mask)) } => {
                start(out, FILTERED_SINGLE, 1);
                out.length(size);
                out.u32(mask);
            }
            IndexKind::Implicit => start(out, 0, 2),
            IndexKind::FixedArray { page_bits } => {
                start(out, 0, 3);
                out.u8(page_bits);
            }
            IndexKind::ExtensibleArray(it) => {
                start(out, 0, 4);
                out.bytes(&[it.max_bits, it.index_elements, it.min_pointers, it.min_elements, it.page_bits]);
            }
            IndexKind::BTree2(parameters) => {
                start(out, 0, 5);
                out.u32(parameters.node_size);
                out.bytes(&[parameters.split_percent, parameters.merge_percent]);
            }
        }
        out.address(self.address);
    }
}

fn chunk_size(dims: &[u64], element_size: u64) -> Option<u64> {
    dims.iter().try_fold(element_size, |size, &dim| size.checked_mul(dim)).filter(|&size| size > 0)
}

impl Layout {
    /// Decodes a message of any version.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        let version = input.version(1..=5)?;
        if version < 3 {
            return Self::decode_early(input, version);
        }
        Ok(match input.u8()? {
            0 => {
                let size = input.u16()?;
                Self::Compact(input.bytes(size.into())?.to_vec())
            }
            1 => Self::Contiguous { address: input.optional_address()?, size: Some(input.length()?) },
            2 => Self::Chunked(Chunking::decode(input, version)?),
            3 if version >= 4 => Self::Virtual { collection: input.optional_address()?, index: input.u32()? },
            class => return Err(input.invalid(format!("layout class {class} is unknown"))),
        })
    }

    fn decode_early(input: &mut Decoder, version: u8) -> Result<Self> {
        let [count, class, ..] = input.array::<7>()?;
        Ok(match class {
            0 => {
                input.skip(usize::from(count) * 4)?;
                let size = input.u32()?;
                Self::Compact(input.bytes(size as usize)?.to_vec())
            }
            // The dimensions that follow were cut to 32 bits, so they do not give the size.
            1 => Self::Contiguous { address: input.optional_address()?, size: None },
            2 => {
                let address = input.optional_address()?;
                Self::Chunked(Chunking { address, ..Chunking::decode_shape(input, version, count, 4)? })
            }
            _ => return Err(input.invalid(format!("layout class {class} is unknown"))),
        })
    }

    /// Encodes the message in version 3, or later if its content needs that. A contiguous layout needs its size.
    pub fn encode(&self, out: &mut Encoder) -> Result<()> {
        match self {
            Self::Compact(data) => {
                let size = u16::try_from(data.len())
                    .map_err(|_| Error::unencodable(STRUCTURE, "compact data must be smaller than 64 KiB"))?;
                out.bytes(&[3, 0]);
                out.u16(size);
                out.bytes(data);
            }
            Self::Contiguous { address, size } => {
                let size = size
                    .filter(|&size| bytes_for(size) <= out.widths().length)
                    .ok_or_else(|| Error::unencodable(STRUCTURE, "the data's size does not fit the file's lengths"))?;
                out.bytes(&[3, 1]);
                out.address(*address);
                out.length(size);
            }
            Self::Chunked(chunking) => chunking.encode(out),
            Self::Virtual { collection, index } => {
                out.bytes(&[4, 3]);
                out.address(*collection);
                out.u32(*index);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Release;

    fn encoded(layout: &Layout) -> Vec<u8> {
        let mut bytes = Vec::new();
        layout.encode(&mut Encoder::new(&mut bytes, Widths::default())).unwrap();
        assert_eq!(&Layout::decode(&mut Decoder::new(STRUCTURE, &bytes, Widths::default())).unwrap(), layout);
        bytes
    }

    #[test]
    fn chooses_and_encodes_as_libhdf5_does() {
        use Release::{Earliest, V1_10, V2_0};
        const U: u64 = UNLIMITED;
        // What libhdf5 2.2.0 wrote for each, less the address at the end.
        type Case<'a> = (Release, &'a [u64], &'a [u64], &'a [u64], bool, &'a [u8]);
        let cases: [Case; 7] = [
            (V1_10, &[10], &[10], &[10], true, &[4, 2, 2, 2, 1, 10, 8, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
            (V1_10, &[5], &[10], &[10], false, &[4, 2, 0, 2, 1, 10, 8, 3, 10]),
            (V2_0, &[10], &[10], &[2], false, &[4, 2, 0, 2, 1, 2, 8, 3, 10]),
            (V2_0, &[10], &[10], &[2], true, &[5, 2, 0, 2, 1, 2, 8, 3, 10]),
            (V1_10, &[10], &[U], &[2], true, &[4, 2, 0, 2, 1, 2, 8, 4, 32, 4, 4, 16, 10]),
            (V2_0, &[4, 4], &[U, U], &[2, 2], true, &[5, 2, 0, 3, 1, 2, 2, 8, 5, 0, 8, 0, 0, 100, 40]),
            (
                Earliest,
                &[1 << 33],
                &[1 << 33],
                &[1 << 32],
                false,
                &[5, 2, 0, 2, 5, 0, 0, 0, 0, 1, 8, 0, 0, 0, 0, 3, 10],
            ),
        ];
        for (low, shape, max, dims, filtered, expected) in cases {
            let dataspace = &Dataspace::growable(shape, max);
            let plan = ChunkPlan { dims, element_size: 8, dataspace, filtered, early: false, raw_edges: false };
            let chunking = Chunking::choose(&plan, Bounds { low, high: V2_0 }).unwrap();
            assert_eq!(encoded(&Layout::Chunked(chunking)), [expected, &[0xff; 8]].concat());
        }
    }

    #[test]
    fn reads_version_1_and_rewrites_it_as_3() {
        let bytes = [1, 2, 2, 0, 0, 0, 0, 0, 0x78, 5, 0, 0, 0, 0, 0, 0, 10, 0, 0, 0, 8, 0, 0, 0];
        let layout = Layout::decode(&mut Decoder::new(STRUCTURE, &bytes, Widths::default())).unwrap();
        let Layout::Chunked(chunking) = layout else { panic!("{layout:?} is not chunked") };
        let rewritten = encoded(&Layout::Chunked(Chunking { version: 3, ..chunking }));
        assert_eq!(rewritten, [&[3, 2, 2], &bytes[8..]].concat());
    }
}
