//! Pentad's checksums of a dataset's stored bytes. `docs/checksums.md` gives the layout.

use crate::header::{Message, MessageKind, flags};
use crate::{Address, Decoder, Encoder, Result};

const KIND: MessageKind = MessageKind(0xf5);
const SIGNATURE: &[u8; 4] = b"PFCS";

/// The type of the version 2 B-tree that holds the [`Entry`]s.
pub const TREE: u8 = 0xf5;

/// The header message that leads to a dataset's checksums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    /// The header that it was written for.
    pub owner: Address,
    /// The tree. A compact dataset has none.
    pub table: Option<Address>,
}

impl Anchor {
    /// Whether `message` is one, of any version.
    #[inline]
    pub fn is_in(message: &Message) -> bool {
        message.kind == KIND && message.data.starts_with(SIGNATURE)
    }

    /// The message for an encoded anchor.
    pub fn message(data: &[u8]) -> Message<'_> {
        Message::new(KIND, flags::MARK_IF_UNKNOWN, data)
    }

    /// Decodes a message's data.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        input.signature(SIGNATURE)?;
        input.version(1..=1)?;
        Ok(Self { owner: input.u64()?, table: Some(input.u64()?).filter(|&table| table != 0) })
    }

    /// Encodes a message's data.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(SIGNATURE);
        out.u8(1);
        out.u64(self.owner);
        out.u64(self.table.unwrap_or(0));
    }
}

/// A range of the file, and what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its first byte.
    pub address: Address,
    /// Its size.
    pub len: u64,
    /// Its CRC-32C, or `None` if it was never written, and so holds zeros.
    pub sum: Option<u32>,
}

impl Entry {
    /// The encoded size.
    pub const SIZE: usize = 21;

    /// The first address past it.
    #[inline]
    pub fn end(&self) -> Address {
        self.address.saturating_add(self.len)
    }

    /// Decodes a record of [`SIZE`](Self::SIZE) bytes.
    #[inline]
    pub fn decode(record: &[u8]) -> Self {
        let (words, halves) = (record[..16].as_chunks().0, record[16..20].as_chunks().0);
        let sum = (record[20] != 0).then(|| u32::from_le_bytes(halves[0]));
        Self { address: u64::from_le_bytes(words[0]), len: u64::from_le_bytes(words[1]), sum }
    }

    /// The record.
    #[inline]
    pub fn encode(&self) -> [u8; Self::SIZE] {
        let mut record = [self.sum.is_some().into(); Self::SIZE];
        record[..8].copy_from_slice(&self.address.to_le_bytes());
        record[8..16].copy_from_slice(&self.len.to_le_bytes());
        record[16..20].copy_from_slice(&self.sum.unwrap_or(0).to_le_bytes());
        record
    }
}
