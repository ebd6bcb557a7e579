//! Shared messages: the pointer that stands in for one, and the file's table and indexes of them.

use smallvec::SmallVec;

use crate::header::MessageKind;
use crate::{Address, Decoder, Encoder, Result, Widths, lookup3};

/// Where a shared message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shared {
    /// In the header of another object, which is a named datatype.
    Committed(Address),
    /// In the file's heap for messages of its kind, under this id.
    Heap([u8; 8]),
}

impl Shared {
    /// Decodes the data of a message that is flagged as shared.
    pub fn decode(bytes: &[u8], widths: Widths) -> Result<Self> {
        let mut input = Decoder::new("shared message", bytes, widths);
        let (version, place) = (input.version(1..=3)?, input.u8()?);
        if version == 1 {
            // A symbol table entry follows, so a name offset precedes the address. The specification omits it.
            input.skip(6 + widths.length)?;
        }
        if version == 3 && place == 1 { input.array().map(Self::Heap) } else { input.address().map(Self::Committed) }
    }

    /// Encodes the pointer.
    pub fn encode(&self, out: &mut Encoder) {
        match self {
            Self::Committed(address) => {
                out.bytes(&[2, 2]);
                out.address(*address);
            }
            Self::Heap(id) => {
                out.bytes(&[3, 1]);
                out.bytes(id);
            }
        }
    }
}

/// Which messages an index shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SharedIndexSpec {
    /// The bit `1 << kind` for each [`MessageKind`], as in libhdf5's API. The specification's table is wrong.
    pub kinds: u16,
    /// The size below which a message is not shared.
    pub min_size: u32,
    /// The most messages that are kept in a list.
    pub max_list: u16,
    /// The fewest messages that are kept in a B-tree.
    pub min_btree: u16,
}

impl SharedIndexSpec {
    /// Whether messages of `kind` belong here.
    pub fn covers(&self, kind: MessageKind) -> bool {
        let kind = if kind == MessageKind::OLD_FILL_VALUE { MessageKind::FILL_VALUE } else { kind };
        kind.is_shareable() && self.kinds >> kind.0 & 1 != 0
    }

    /// The file space that the index takes while it is a list.
    pub fn list_size(&self, widths: Widths) -> usize {
        8 + usize::from(self.max_list) * SharedRecord::size(widths)
    }
}

/// One index of shared messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedIndex {
    /// Which messages it shares.
    pub spec: SharedIndexSpec,
    /// Whether it is a version 2 B-tree rather than a list.
    pub is_btree: bool,
    /// The number of messages, in 16 bits.
    pub count: u16,
    /// The list or B-tree.
    pub index: Option<Address>,
    /// The fractal heap of messages.
    pub heap: Option<Address>,
}

/// The table of a file's indexes of shared messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedTable(pub SmallVec<[SharedIndex; 2]>);

impl SharedTable {
    /// The most indexes that a file may have.
    pub const MAX_INDEXES: usize = 8;

    /// Decodes the superblock extension's message: the table's address and its number of indexes.
    pub fn decode_message(bytes: &[u8], widths: Widths) -> Result<(Address, usize)> {
        let mut input = Decoder::new("shared message table message", bytes, widths);
        input.version(0..=0)?;
        Ok((input.address()?, input.u8()?.into()))
    }

    /// Encodes that message for this table at `address`.
    pub fn encode_message(&self, address: Address, out: &mut Encoder) {
        out.u8(0);
        out.address(address);
        out.u8(self.0.len() as u8);
    }

    /// The size of a table of `count` indexes.
    pub fn size(count: usize, widths: Widths) -> usize {
        8 + count * (14 + 2 * widths.address)
    }

    /// Decodes a table of `count` indexes.
    pub fn decode(bytes: &[u8], count: usize, widths: Widths) -> Result<Self> {
        let mut input = Decoder::new("shared message table", bytes, widths);
        input.signature(b"SMTB")?;
        let mut indexes = SmallVec::new();
        for _ in 0..count {
            input.version(0..=0)?;
            let is_btree = input.u8()? == 1;
            let (kinds, min_size, max_list, min_btree) = (input.u16()?, input.u32()?, input.u16()?, input.u16()?);
            let spec = SharedIndexSpec { kinds, min_size, max_list, min_btree };
            let (count, index, heap) = (input.u16()?, input.optional_address()?, input.optional_address()?);
            indexes.push(SharedIndex { spec, is_btree, count, index, heap });
        }
        input.checksum()?;
        Ok(Self(indexes))
    }

    /// Encodes the table.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(b"SMTB");
        for index in &self.0 {
            out.bytes(&[0, index.is_btree.into()]);
            out.u16(index.spec.kinds);
            out.u32(index.spec.min_size);
            [index.spec.max_list, index.spec.min_btree, index.count].into_iter().for_each(|word| out.u16(word));
            out.address(index.index);
            out.address(index.heap);
        }
        out.checksum();
    }
}

/// An index's entry for one message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedRecord {
    /// See [`SharedRecord::hash`].
    pub hash: u32,
    /// Where the message is.
    pub location: SharedLocation,
}

/// Where an indexed message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedLocation {
    /// In the index's heap.
    Heap {
        /// The number of its uses.
        uses: u32,
        /// Its heap id.
        id: [u8; 8],
    },
    /// In the header of the one object that uses it so far.
    Header {
        /// The message's kind.
        kind: MessageKind,
        /// Its place among the messages of that kind.
        index: u16,
        /// The object.
        address: Address,
    },
}

impl SharedRecord {
    /// The hash under which a message is indexed.
    pub fn hash(kind: MessageKind, message: &[u8]) -> u32 {
        lookup3(message, kind.0.into())
    }

    /// The size of a record.
    pub fn size(widths: Widths) -> usize {
        5 + (4 + widths.address).max(12)
    }

    /// Decodes a record.
    pub fn decode(bytes: &[u8], widths: Widths) -> Result<Self> {
        let mut input = Decoder::new("shared message record", bytes, widths);
        let (place, hash) = (input.u8()?, input.u32()?);
        input.require(place < 2, "its location is unknown")?;
        let location = if place == 0 {
            SharedLocation::Heap { uses: input.u32()?, id: input.array()? }
        } else {
            let [_, kind] = input.array()?;
            SharedLocation::Header { kind: MessageKind(kind.into()), index: input.u16()?, address: input.address()? }
        };
        Ok(Self { hash, location })
    }

    /// Encodes a record.
    pub fn encode(&self, out: &mut Encoder) {
        let end = out.position() + Self::size(out.widths());
        out.u8(matches!(self.location, SharedLocation::Header { .. }).into());
        out.u32(self.hash);
        match self.location {
            SharedLocation::Heap { uses, id } => {
                out.u32(uses);
                out.bytes(&id);
            }
            SharedLocation::Header { kind, index, address } => {
                out.bytes(&[0, kind.0 as u8]);
                out.u16(index);
                out.address(address);
            }
        }
        out.pad_to(end);
    }

    /// Decodes a list of `count` records.
    pub fn decode_list(bytes: &[u8], count: usize, widths: Widths) -> Result<Vec<Self>> {
        let mut input = Decoder::new("shared message list", bytes, widths);
        input.signature(b"SMLI")?;
        let records = input.bytes(count * Self::size(widths))?;
        input.checksum()?;
        records.chunks(Self::size(widths)).map(|record| Self::decode(record, widths)).collect()
    }

    /// Encodes a list, without the padding up to [`SharedIndexSpec::list_size`].
    pub fn encode_list(records: &[Self], out: &mut Encoder) {
        out.bytes(b"SMLI");
        records.iter().for_each(|record| record.encode(out));
        out.checksum();
    }
}
