//! The parts of an old-style group: its message, and the nodes that list its links.

use crate::superblock::BTreeK;
use crate::{Address, Decoder, Encoder, Result, Widths, field};

/// The name of a node in errors.
pub const NODE: &str = "symbol table node";

/// The symbol table message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolTable {
    /// The root of the version 1 B-tree, which never moves.
    pub tree: Address,
    /// The local heap that holds the names.
    pub heap: Address,
}

impl SymbolTable {
    /// Decodes the message.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        Ok(Self { tree: input.address()?, heap: input.address()? })
    }

    /// Encodes the message.
    pub fn encode(self, out: &mut Encoder) {
        out.address(self.tree);
        out.address(self.heap);
    }
}

/// The heap offset of the name that a key of the group's B-tree stands for.
#[inline]
pub fn key_name(key: &[u8]) -> u64 {
    field::load(key)
}

/// One link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The heap offset of its name.
    pub name: u64,
    /// What it leads to.
    pub target: EntryTarget,
}

/// What an [`Entry`] leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryTarget {
    /// An object header, and perhaps a copy of its symbol table message, which may be stale.
    Object(Address, Option<[u8; 16]>),
    /// The path at this heap offset.
    Path(u32),
}

/// A run of links in name order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// The most entries that it may have.
    pub capacity: usize,
    /// The links.
    pub entries: Vec<Entry>,
}

impl Node {
    /// The capacity of every node in a file.
    pub fn capacity_for(k: BTreeK) -> usize {
        2 * usize::from(k.group_leaf)
    }

    /// The encoded size.
    pub fn size(capacity: usize, widths: Widths) -> usize {
        8 + capacity * (widths.length + widths.address + 24)
    }

    /// Decodes a node.
    pub fn decode(input: &mut Decoder, capacity: usize) -> Result<Self> {
        input.signature(b"SNOD")?;
        input.version(1..=1)?;
        input.skip(1)?;
        let count = usize::from(input.u16()?);
        input.require(count <= capacity, "it has more entries than fit")?;
        let mut entries = Vec::with_capacity(count);
        for _ in 0..count {
            let (name, header, cache) = (input.length()?, input.optional_address()?, input.u32()?);
            input.skip(4)?;
            let scratch: [u8; 16] = input.array()?;
            let target = match (cache, header) {
                (0 | 1, Some(header)) => EntryTarget::Object(header, (cache == 1).then_some(scratch)),
                (2, _) => EntryTarget::Path(field::load(&scratch[..4]) as u32),
                _ => return Err(input.invalid("an entry is neither an object nor a soft link")),
            };
            entries.push(Entry { name, target });
        }
        Ok(Self { capacity, entries })
    }

    /// Encodes the node at its full size.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(b"SNOD\x01\0");
        out.u16(self.entries.len() as u16);
        for entry in &self.entries {
            let (header, cache, scratch) = match entry.target {
                EntryTarget::Object(header, copy) => (Some(header), copy.is_some().into(), copy.unwrap_or_default()),
                EntryTarget::Path(offset) => (None, 2, u128::from(offset).to_le_bytes()),
            };
            out.length(entry.name);
            out.address(header);
            out.u64(cache);
            out.bytes(&scratch);
        }
        out.pad_to(Self::size(self.capacity, out.widths()));
    }
}
