//! Version 2 B-trees. Records stay raw bytes, which each user of a tree interprets.

use smallvec::SmallVec;

use crate::{Address, Decoder, Encoder, Error, Result, Widths, bytes_for};

/// The name of the header in errors.
pub const HEADER: &str = "version 2 B-tree header";
/// The name of a node in errors.
pub const NODE: &str = "version 2 B-tree node";

/// A node's signature, version, type and checksum.
const OVERHEAD: usize = 10;

/// What a tree's creator chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameters {
    /// The bytes in every node.
    pub node_size: u32,
    /// How full a node may be.
    pub split_percent: u8,
    /// How full a node below the root must be.
    pub merge_percent: u8,
}

impl Parameters {
    /// The percentages that libhdf5 uses for all its trees.
    pub const fn with_node_size(node_size: u32) -> Self {
        Self { node_size, split_percent: 100, merge_percent: 40 }
    }
}

/// A pointer to a node, which does not store its own size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Child {
    /// The node.
    pub address: Address,
    /// The records in it.
    pub count: u16,
    /// The records in it and below it.
    pub total: u64,
}

/// The fixed entry point of a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The type of the records.
    pub kind: u8,
    /// The bytes in a record.
    pub record_size: u16,
    /// Node size and fill.
    pub parameters: Parameters,
    /// The root, unless the tree is empty.
    pub root: Option<Child>,
    /// The shape of the nodes at each depth, from the leaves to the root.
    levels: SmallVec<[Level; 4]>,
}

/// The shape of the nodes at one depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    /// The bytes in a node.
    pub node_size: u32,
    /// The bytes in a record.
    pub record_size: u16,
    /// The height above the leaves.
    pub depth: u8,
    kind: u8,
    capacity: u16,
    count_width: u8,
    total_width: u8,
    max_total: u64,
}

impl Header {
    /// The header of an empty tree.
    pub fn new(kind: u8, record_size: u16, parameters: Parameters) -> Result<Self> {
        let Parameters { node_size, split_percent, merge_percent } = parameters;
        let capacity = (node_size as usize).saturating_sub(OVERHEAD).checked_div(record_size.into());
        let capacity = capacity.and_then(|capacity| u16::try_from(capacity).ok()).filter(|&capacity| capacity > 0);
        let capacity = capacity.ok_or_else(|| Error::invalid(HEADER, "its node size does not suit its records"))?;
        if !(1..=100).contains(&split_percent) || merge_percent > 100 {
            return Err(Error::invalid(HEADER, "its percentages are impossible"));
        }
        let (max_total, count_width) = (capacity.into(), bytes_for(capacity.into()) as u8);
        let leaf = Level { node_size, record_size, depth: 0, kind, capacity, count_width, total_width: 0, max_total };
        Ok(Self { kind, record_size, parameters, root: None, levels: SmallVec::from_slice(&[leaf]) })
    }

    /// The encoded size.
    pub fn size(widths: Widths) -> usize {
        22 + widths.address + widths.length
    }

    /// The root's height above the leaves.
    #[inline]
    pub fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    /// The shape of the nodes at `depth`, which is at most the root's.
    #[inline]
    pub fn level(&self, depth: usize) -> Level {
        self.levels[depth]
    }

    /// The most records that a node at `depth` may be left with.
    #[inline]
    pub fn most(&self, depth: usize) -> usize {
        usize::from(self.levels[depth].capacity) * usize::from(self.parameters.split_percent) / 100
    }

    /// The fewest records that a node at `depth` below the root may be left with.
    /// libhdf5 merges at exactly this count, so it would empty a node that starts with fewer.
    #[inline]
    pub fn fewest(&self, depth: usize) -> usize {
        let merge = usize::from(self.levels[depth].capacity) * usize::from(self.parameters.merge_percent) / 100;
        merge.min(self.most(depth) / 2).max(1)
    }

    /// Adds a level above the root.
    pub fn deepen(&mut self, widths: Widths) -> Result<()> {
        let below = self.levels[self.depth()];
        let total_width = if below.depth == 0 { 0 } else { bytes_for(below.max_total) as u8 };
        let mut level = Level { depth: below.depth + 1, total_width, ..below };
        let pointer = level.pointer_size(widths);
        let room = (level.node_size as usize).saturating_sub(OVERHEAD + pointer);
        let capacity = (room / (usize::from(level.record_size) + pointer)) as u64;
        let max_total = (capacity + 1).checked_mul(below.max_total).and_then(|total| total.checked_add(capacity));
        level.capacity = capacity as u16;
        level.max_total =
            max_total.filter(|_| capacity > 0).ok_or_else(|| Error::invalid(HEADER, "the tree is impossibly deep"))?;
        self.levels.push(level);
        Ok(())
    }

    /// Drops the root's level.
    pub fn flatten(&mut self) {
        self.levels.truncate(self.depth().max(1));
    }

    /// Decodes a header.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        input.signature(b"BTHD")?;
        input.version(0..=0)?;
        let (kind, node_size, record_size, depth) = (input.u8()?, input.u32()?, input.u16()?, input.u16()?);
        let [split_percent, merge_percent] = input.array()?;
        let (root, count, total) = (input.optional_address()?, input.u16()?, input.length()?);
        input.checksum()?;
        let mut header = Self::new(kind, record_size, Parameters { node_size, split_percent, merge_percent })?;
        (0..depth).try_for_each(|_| header.deepen(input.widths()))?;
        input.require(root.is_some() || (total == 0 && depth == 0), "it has records but no root")?;
        header.root = root.map(|address| Child { address, count, total });
        Ok(header)
    }

    /// Encodes the header.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(b"BTHD\0");
        out.u8(self.kind);
        out.u32(self.parameters.node_size);
        out.u16(self.record_size);
        out.u16(self.depth() as u16);
        out.bytes(&[self.parameters.split_percent, self.parameters.merge_percent]);
        out.address(self.root.map(|root| root.address));
        out.u16(self.root.map_or(0, |root| root.count));
        out.length(self.root.map_or(0, |root| root.total));
        out.checksum();
    }
}

impl Level {
    fn pointer_size(self, widths: Widths) -> usize {
        if self.depth == 0 { 0 } else { widths.address + usize::from(self.count_width + self.total_width) }
    }

    fn signature(self) -> &'static [u8; 4] {
        if self.depth == 0 { b"BTLF" } else { b"BTIN" }
    }

    /// The bytes at the start of a node that are in use when it has `count` records.
    pub fn used_size(self, count: u16, widths: Widths) -> usize {
        let count = usize::from(count.min(self.capacity));
        OVERHEAD + count * usize::from(self.record_size) + (count + 1) * self.pointer_size(widths)
    }
}

/// A leaf or an internal node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// The node's shape.
    pub level: Level,
    /// The records, end to end.
    pub records: Vec<u8>,
    /// One more child than records; none in a leaf.
    pub children: Vec<Child>,
}

impl Node {
    /// The number of records.
    #[inline]
    pub fn count(&self) -> usize {
        self.records.len() / usize::from(self.level.record_size)
    }

    /// The number of records here and below, saturating.
    pub fn total(&self) -> u64 {
        self.children.iter().fold(self.count() as u64, |total, child| total.saturating_add(child.total))
    }

    /// Record number `index`.
    #[inline]
    pub fn record(&self, index: usize) -> &[u8] {
        let size = usize::from(self.level.record_size);
        &self.records[index * size..][..size]
    }

    /// Record number `index`, to change.
    #[inline]
    pub fn record_mut(&mut self, index: usize) -> &mut [u8] {
        let size = usize::from(self.level.record_size);
        &mut self.records[index * size..][..size]
    }

    /// Decodes a node that has `count` records by its parent's word.
    pub fn decode(input: &mut Decoder, level: Level, count: u16) -> Result<Self> {
        input.signature(level.signature())?;
        input.version(0..=0)?;
        let kind = input.u8()?;
        input.require(count <= level.capacity, "it has more records than fit")?;
        let records = input.bytes(usize::from(count) * usize::from(level.record_size))?.to_vec();
        let child_count = if level.depth == 0 { 0 } else { usize::from(count) + 1 };
        let mut pointers = input.clone();
        input.skip(child_count * level.pointer_size(input.widths()))?;
        input.checksum()?;
        input.require(kind == level.kind, "its type is not its tree's")?;
        let mut children = Vec::with_capacity(child_count);
        for _ in 0..child_count {
            let (address, count) = (pointers.address()?, pointers.uint(level.count_width.into())?);
            let total = if level.depth == 1 { count } else { pointers.uint(level.total_width.into())? };
            children.push(Child { address, count: count as u16, total });
        }
        Ok(Self { level, records, children })
    }

    /// Encodes the node at its full size.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(self.level.signature());
        out.bytes(&[0, self.level.kind]);
        out.bytes(&self.records);
        for child in &self.children {
            out.address(child.address);
            out.uint(child.count.into(), self.level.count_width.into());
            out.uint(child.total, self.level.total_width.into());
        }
        out.checksum();
        out.pad_to(self.level.node_size as usize);
    }
}
