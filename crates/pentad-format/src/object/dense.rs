//! The link info and attribute info messages, which say where an object's links or attributes are.

use crate::header::{CreationOrder, MessageKind};
use crate::{Address, Decoder, Encoder, Result, Widths};

/// The state of an object's links, or of its attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collection {
    /// Whether the members are numbered.
    pub order: CreationOrder,
    /// The number for the next member.
    pub next_order: u64,
    /// Where the members are, if not in the header.
    pub dense: Option<DenseStorage>,
}

/// A heap of messages with its indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DenseStorage {
    /// The fractal heap.
    pub heap: Address,
    /// The version 2 B-tree by hash of name.
    pub by_name: Address,
    /// The version 2 B-tree by creation order.
    pub by_order: Option<Address>,
}

/// The two messages differ only in the width of `next_order`.
fn describe(kind: MessageKind) -> (&'static str, usize) {
    if kind == MessageKind::LINK_INFO { ("link info message", 8) } else { ("attribute info message", 2) }
}

impl Collection {
    /// Decodes a link info or attribute info message.
    #[inline]
    pub fn decode(kind: MessageKind, bytes: &[u8], widths: Widths) -> Result<Self> {
        let (structure, order_width) = describe(kind);
        let mut input = Decoder::new(structure, bytes, widths);
        input.version(0..=0)?;
        let flags = input.u8()?;
        input.require(flags < 4, "it has unknown flags")?;
        let next_order = if flags & 1 != 0 { input.uint(order_width)? } else { 0 };
        let (heap, by_name) = (input.optional_address()?, input.optional_address()?);
        let by_order = if flags & 2 != 0 { input.optional_address()? } else { None };
        input.require(heap.is_none() || by_name.is_some(), "its dense storage has no index")?;
        let dense = heap.zip(by_name).map(|(heap, by_name)| DenseStorage { heap, by_name, by_order });
        Ok(Self { order: CreationOrder::from_bits(flags), next_order, dense })
    }

    /// Encodes a link info or attribute info message.
    pub fn encode(&self, kind: MessageKind, out: &mut Encoder) {
        out.bytes(&[0, self.order.bits()]);
        if self.order.is_tracked() {
            out.uint(self.next_order, describe(kind).1);
        }
        out.address(self.dense.map(|dense| dense.heap));
        out.address(self.dense.map(|dense| dense.by_name));
        if self.order == CreationOrder::Indexed {
            out.address(self.dense.and_then(|dense| dense.by_order));
        }
    }
}

/// A record in the indexes of dense attributes. The index by creation order lacks the hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttributeRecord {
    /// The message's id in the object's heap or, if it is shared, in the file's.
    pub id: [u8; 8],
    /// The message's flags.
    pub flags: u8,
    /// The place in creation order.
    pub order: u32,
    /// The hash of the name.
    pub hash: u32,
}

impl AttributeRecord {
    /// The size of a record in the index by name.
    pub const BY_NAME_SIZE: usize = 17;
    /// The size of a record in the index by creation order.
    pub const BY_ORDER_SIZE: usize = 13;

    /// Decodes a record of either index.
    #[inline]
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut input = Decoder::new("attribute index record", bytes, Widths::default());
        let (id, flags, order) = (input.array()?, input.u8()?, input.u32()?);
        Ok(Self { id, flags, order, hash: if input.rest().is_empty() { 0 } else { input.u32()? } })
    }

    /// The record of the index by name, which starts with that of the other.
    pub fn encode(&self) -> [u8; Self::BY_NAME_SIZE] {
        let mut bytes = [self.flags; _];
        bytes[..8].copy_from_slice(&self.id);
        bytes[9..13].copy_from_slice(&self.order.to_le_bytes());
        bytes[13..].copy_from_slice(&self.hash.to_le_bytes());
        bytes
    }
}
