//! Version 1 B-tree nodes. Keys stay raw bytes, which each user of a tree interprets.

use crate::superblock::BTreeK;
use crate::{Address, Decoder, Encoder, Result, Widths, field};

/// The name of a node in errors.
pub const NODE: &str = "version 1 B-tree node";

/// What a tree indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Symbol table nodes. The key after a child is its greatest name.
    Symbols = 0,
    /// Chunks. The key before a child is its least chunk.
    Chunks = 1,
}

/// What all nodes of a tree have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// What the tree indexes.
    pub content: Content,
    capacity: u16,
    key_size: u16,
    address_width: u8,
}

impl Shape {
    /// The tree of an old-style group.
    pub fn symbols(k: BTreeK, widths: Widths) -> Self {
        let (key_size, address_width) = (widths.length as u16, widths.address as u8);
        Self { content: Content::Symbols, capacity: 2 * k.group_internal, key_size, address_width }
    }

    /// The tree of a dataset with `rank` axes. Its keys are the same whatever the file's widths.
    pub fn chunks(k: BTreeK, rank: usize, widths: Widths) -> Self {
        let (key_size, address_width) = (16 + 8 * rank as u16, widths.address as u8);
        Self { content: Content::Chunks, capacity: 2 * k.chunk, key_size, address_width }
    }

    /// The most children that a node may have.
    #[inline]
    pub fn capacity(self) -> usize {
        self.capacity.into()
    }

    /// The bytes in a key.
    #[inline]
    pub fn key_size(self) -> usize {
        self.key_size.into()
    }

    /// The bytes in a key and the child after it.
    #[inline]
    pub fn entry_size(self) -> usize {
        self.key_size() + usize::from(self.address_width)
    }

    /// The bytes in a node.
    pub fn node_size(self) -> usize {
        8 + 2 * usize::from(self.address_width) + self.capacity() * self.entry_size() + self.key_size()
    }
}

/// A node at any level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// The tree's shape.
    pub shape: Shape,
    /// The height above the leaves.
    pub level: u8,
    /// The node before this one on its level.
    pub left: Option<Address>,
    /// The node after this one on its level.
    pub right: Option<Address>,
    /// Keys and children in turn, as stored, with a key at each end.
    pub entries: Vec<u8>,
}

impl Node {
    /// The root of an empty tree.
    pub fn empty(shape: Shape) -> Self {
        Self { shape, level: 0, left: None, right: None, entries: vec![0; shape.key_size()] }
    }

    /// The number of children.
    #[inline]
    pub fn count(&self) -> usize {
        self.entries.len() / self.shape.entry_size()
    }

    /// The key before child `index`, or the last key.
    #[inline]
    pub fn key(&self, index: usize) -> &[u8] {
        &self.entries[index * self.shape.entry_size()..][..self.shape.key_size()]
    }

    /// That key, to change.
    #[inline]
    pub fn key_mut(&mut self, index: usize) -> &mut [u8] {
        &mut self.entries[index * self.shape.entry_size()..][..self.shape.key_size()]
    }

    /// Child `index` with the key before it.
    #[inline]
    pub fn entry(&self, index: usize) -> &[u8] {
        &self.entries[index * self.shape.entry_size()..][..self.shape.entry_size()]
    }

    /// That entry, to change.
    #[inline]
    pub fn entry_mut(&mut self, index: usize) -> &mut [u8] {
        &mut self.entries[index * self.shape.entry_size()..][..self.shape.entry_size()]
    }

    /// The address of child `index`.
    #[inline]
    pub fn child(&self, index: usize) -> Address {
        field::load(&self.entry(index)[self.shape.key_size()..])
    }

    /// Decodes a node.
    pub fn decode(input: &mut Decoder, shape: Shape) -> Result<Self> {
        input.signature(b"TREE")?;
        let ([content, level], count) = (input.array()?, input.u16()?);
        input.require(content == shape.content as u8, "its type is not its tree's")?;
        input.require(count <= shape.capacity, "it has more children than fit")?;
        let (left, right) = (input.optional_address()?, input.optional_address()?);
        let entries = input.bytes(usize::from(count) * shape.entry_size() + shape.key_size())?.to_vec();
        Ok(Self { shape, level: if count == 0 { 0 } else { level }, left, right, entries })
    }

    /// Encodes the node at its full size.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(b"TREE");
        out.bytes(&[self.shape.content as u8, self.level]);
        out.u16(self.count() as u16);
        out.address(self.left);
        out.address(self.right);
        out.bytes(&self.entries);
        out.pad_to(self.shape.node_size());
    }
}
