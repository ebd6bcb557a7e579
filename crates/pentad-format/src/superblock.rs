//! The superblock, which says where everything else is, and the driver information that goes with it.

use crate::{Address, Decoder, Encoder, Result, Widths};

/// The eight bytes that a superblock starts with.
pub const SIGNATURE: [u8; 8] = *b"\x89HDF\r\n\x1a\n";

/// No superblock is longer than this.
pub const MAX_SIZE: usize = 256;

/// The status flag of a file that libhdf5 has open for writing.
pub const OPEN_FOR_WRITING: u8 = 1;

/// The status flag of a file that is open for single-writer, multiple-reader writing.
pub const OPEN_FOR_SWMR: u8 = 4;

/// Half the capacity of each kind of version 1 B-tree node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BTreeK {
    /// Symbol table nodes.
    pub group_leaf: u16,
    /// The tree of an old-style group.
    pub group_internal: u16,
    /// The tree of a chunked dataset.
    pub chunk: u16,
}

impl Default for BTreeK {
    fn default() -> Self {
        Self { group_leaf: 4, group_internal: 16, chunk: 32 }
    }
}

impl BTreeK {
    /// Whether a node's two-byte entry count can hold each capacity.
    pub fn is_valid(self) -> bool {
        [self.group_leaf, self.group_internal, self.chunk].iter().all(|k| (1..0x8000).contains(k))
    }

    /// Decodes the message that carries these values in a superblock extension.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        input.version(0..=0)?;
        let k = Self { chunk: input.u16()?, group_internal: input.u16()?, group_leaf: input.u16()? };
        input.require(k.is_valid(), "a B-tree's node size is impossible")?;
        Ok(k)
    }

    /// Encodes that message.
    pub fn encode(self, out: &mut Encoder) {
        out.u8(0);
        [self.chunk, self.group_internal, self.group_leaf].into_iter().for_each(|k| out.u16(k));
    }
}

/// A superblock of any version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Superblock {
    /// From 0 to 3.
    pub version: u8,
    /// The widths of addresses and lengths.
    pub widths: Widths,
    /// [`OPEN_FOR_WRITING`] and [`OPEN_FOR_SWMR`], which count from version 3 on.
    pub status: u8,
    /// The node sizes. Versions 2 and 3 keep them in the extension.
    pub btree_k: BTreeK,
    /// The offset in the file that addresses count from.
    pub base: u64,
    /// The offset in the file, not the address, of the first byte that is not allocated.
    pub end: u64,
    /// The object header that holds file-wide messages.
    pub extension: Option<Address>,
    /// The driver information block of versions 0 and 1.
    pub driver_info: Option<Address>,
    /// The root group's header.
    pub root: Address,
    /// In versions 0 and 1, a copy of the addresses of the root group's B-tree and heap.
    pub root_table: Option<(Address, Address)>,
}

impl Superblock {
    /// Decodes the superblock that `bytes` start with.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut start = Decoder::new("superblock", bytes, Widths::default());
        start.signature(&SIGNATURE)?;
        let version = start.version(0..=3)?;
        if version < 2 {
            start.skip(4)?;
        }
        let [address, length] = start.array()?.map(usize::from);
        let known = |width| [2, 4, 8, 16, 32].contains(&width);
        start.require(known(address) && known(length), "the width of addresses or lengths is impossible")?;

        let mut input = Decoder::new("superblock", bytes, Widths { address, length });
        input.skip(start.position())?;
        if version < 2 { Self::decode_old(version, &mut input) } else { Self::decode_new(version, &mut input) }
    }

    fn decode_old(version: u8, input: &mut Decoder) -> Result<Self> {
        input.skip(1)?;
        let mut btree_k = BTreeK { group_leaf: input.u16()?, group_internal: input.u16()?, ..BTreeK::default() };
        let status = input.u32()? as u8;
        if version == 1 {
            btree_k.chunk = input.u16()?;
            input.skip(2)?;
        }
        input.require(btree_k.is_valid(), "a B-tree's node size is impossible")?;
        let (base, extension, end) = (input.address()?, input.optional_address()?, input.address()?);
        let driver_info = input.optional_address()?;
        input.length()?;
        let root = input.address()?;
        let caches_table = input.u32()? == 1;
        input.skip(4)?;
        let root_table = if caches_table { input.optional_address()?.zip(input.optional_address()?) } else { None };
        Ok(Self {
            version,
            widths: input.widths(),
            status,
            btree_k,
            base,
            end,
            extension,
            driver_info,
            root,
            root_table,
        })
    }

    fn decode_new(version: u8, input: &mut Decoder) -> Result<Self> {
        let (widths, status, btree_k) = (input.widths(), input.u8()?, BTreeK::default());
        let (base, extension) = (input.address()?, input.optional_address()?);
        let (end, root) = (input.address()?, input.address()?);
        input.checksum()?;
        Ok(Self { version, widths, status, btree_k, base, end, extension, driver_info: None, root, root_table: None })
    }

    /// The encoded size.
    pub fn size(&self) -> usize {
        match self.version {
            0 => 48 + 5 * self.widths.address + self.widths.length,
            1 => 52 + 5 * self.widths.address + self.widths.length,
            _ => 16 + 4 * self.widths.address,
        }
    }

    /// Encodes the superblock.
    pub fn encode(&self, out: &mut Encoder) {
        let widths = [self.widths.address as u8, self.widths.length as u8];
        out.bytes(&SIGNATURE);
        out.u8(self.version);
        if self.version >= 2 {
            out.bytes(&widths);
            out.u8(self.status);
            [Some(self.base), self.extension, Some(self.end), Some(self.root)]
                .into_iter()
                .for_each(|at| out.address(at));
            return out.checksum();
        }
        out.zeros(4);
        out.bytes(&widths);
        out.u8(0);
        out.u16(self.btree_k.group_leaf);
        out.u16(self.btree_k.group_internal);
        out.u32(self.status.into());
        if self.version == 1 {
            out.u32(self.btree_k.chunk.into());
        }
        [Some(self.base), self.extension, Some(self.end), self.driver_info].into_iter().for_each(|at| out.address(at));
        out.length(0);
        out.address(self.root);
        out.u64(self.root_table.is_some().into());
        if let Some((tree, heap)) = self.root_table {
            out.address(tree);
            out.address(heap);
        }
        out.pad_to(self.size());
    }
}

/// What a driver of several files needs in order to open them again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DriverInfo {
    /// The driver's mark, such as `NCSAfami`.
    pub name: [u8; 8],
    /// The driver's own data.
    pub data: Vec<u8>,
}

impl DriverInfo {
    /// The bytes of a block before its data.
    pub const BLOCK_PREFIX: usize = 16;

    /// The size of the whole block, given its prefix.
    pub fn block_size(prefix: &mut Decoder) -> Result<usize> {
        prefix.version(0..=0)?;
        prefix.skip(3)?;
        Ok(Self::BLOCK_PREFIX.saturating_add(prefix.u32()? as usize))
    }

    /// Decodes the block that superblocks 0 and 1 point to.
    pub fn decode_block(input: &mut Decoder) -> Result<Self> {
        let size = Self::block_size(input)? - Self::BLOCK_PREFIX;
        Ok(Self { name: input.array()?, data: input.bytes(size)?.to_vec() })
    }

    /// Encodes that block.
    pub fn encode_block(&self, out: &mut Encoder) {
        out.zeros(4);
        out.u32(self.data.len() as u32);
        out.bytes(&self.name);
        out.bytes(&self.data);
    }

    /// Decodes the message of a superblock extension.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        input.version(0..=0)?;
        let (name, size) = (input.array()?, input.u16()?);
        Ok(Self { name, data: input.bytes(size.into())?.to_vec() })
    }

    /// Encodes that message.
    pub fn encode(&self, out: &mut Encoder) {
        out.u8(0);
        out.bytes(&self.name);
        out.u16(self.data.len() as u16);
        out.bytes(&self.data);
    }
}
