//! A fractal heap's header.

use super::{Child, Shape};
use crate::{Address, Decoder, Encoder, Result, Widths};

const IDS_WRAPPED: u8 = 1;
const CHECKSUMMED: u8 = 2;

/// What is chosen when a heap is created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The size of an object's id.
    pub id_len: u16,
    /// Whether direct blocks have a checksum.
    pub checksummed: bool,
    /// Larger objects are stored on their own.
    pub max_managed: u32,
    /// The number of blocks in a row.
    pub width: u16,
    /// The size of the blocks in the first two rows.
    pub first_block: u64,
    /// Larger blocks are indirect.
    pub max_direct: u64,
    /// The number of bits in an offset.
    pub offset_bits: u16,
    /// The rows that the root indirect block starts with. Zero means all.
    pub first_rows: u16,
}

impl Plan {
    /// The heap of a group's links.
    pub const LINKS: Self = Self {
        id_len: 7,
        checksummed: true,
        max_managed: 4096,
        width: 4,
        first_block: 512,
        max_direct: 65_536,
        offset_bits: 32,
        first_rows: 1,
    };

    /// The heap of an object's attributes, or of shared messages.
    pub const ATTRIBUTES: Self = Self { id_len: 8, first_block: 1024, offset_bits: 40, ..Self::LINKS };
}

/// The header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The choices made at creation, and what follows from them.
    pub shape: Shape,
    /// The encoded filter pipeline. It is empty if the heap is not filtered.
    pub pipeline: Vec<u8>,
    /// Whether the keys of huge objects have run out.
    pub ids_wrapped: bool,
    /// The last key given to a huge object.
    pub last_huge_key: u64,
    /// The B-tree of huge objects.
    pub huge_tree: Option<Address>,
    /// The free bytes of every direct block that the root has a place for, allocated or not.
    pub free: u64,
    /// The free-space manager.
    pub manager: Option<Address>,
    /// The offsets that the root covers.
    pub span: u64,
    /// The bytes of the direct blocks that are allocated.
    pub allocated: u64,
    /// The offset past the last direct block, or zero while the root is one.
    pub frontier: u64,
    /// The number of objects in direct blocks.
    pub managed_count: u64,
    /// The bytes of huge objects.
    pub huge_size: u64,
    /// The number of huge objects.
    pub huge_count: u64,
    /// The bytes of objects that lie in their ids.
    pub tiny_size: u64,
    /// The number of those.
    pub tiny_count: u64,
    /// The root block.
    pub root: Option<Child>,
    /// Its rows, or zero if it is direct.
    pub root_rows: u32,
}

impl Header {
    /// The header of an empty heap.
    pub fn new(plan: Plan, pipeline: Vec<u8>, widths: Widths) -> Result<Self> {
        Ok(Self {
            shape: Shape::new(plan, !pipeline.is_empty(), widths)?,
            pipeline,
            ids_wrapped: false,
            last_huge_key: 0,
            huge_tree: None,
            free: 0,
            manager: None,
            span: 0,
            allocated: 0,
            frontier: 0,
            managed_count: 0,
            huge_size: 0,
            huge_count: 0,
            tiny_size: 0,
            tiny_count: 0,
            root: None,
            root_rows: 0,
        })
    }

    /// The bytes that [`decode_size`](Self::decode_size) needs.
    pub const PREFIX: u64 = 9;

    /// The size of the header that starts here.
    pub fn decode_size(input: &mut Decoder) -> Result<u64> {
        input.signature(b"FRHP")?;
        input.skip(3)?;
        Ok(encoded_size(input.u16()?.into(), input.widths()))
    }

    /// The encoded size.
    pub fn size(&self) -> u64 {
        encoded_size(self.pipeline.len(), self.shape.widths())
    }

    /// Decodes the header.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        input.signature(b"FRHP")?;
        input.version(0..=0)?;
        let (id_len, pipeline_len, flags, max_managed) = (input.u16()?, input.u16()?, input.u8()?, input.u32()?);
        let (last_huge_key, huge_tree) = (input.length()?, input.optional_address()?);
        let (free, manager) = (input.length()?, input.optional_address()?);
        let mut counters = [0; 8];
        for counter in &mut counters {
            *counter = input.length()?;
        }
        let [span, allocated, frontier, managed_count, huge_size, huge_count, tiny_size, tiny_count] = counters;
        let plan = Plan {
            id_len,
            checksummed: flags & CHECKSUMMED != 0,
            max_managed,
            width: input.u16()?,
            first_block: input.length()?,
            max_direct: input.length()?,
            offset_bits: input.u16()?,
            first_rows: input.u16()?,
        };
        let (root, root_rows) = (input.optional_address()?, input.u16()?.into());
        let (size, mask) = if pipeline_len > 0 { (input.length()?, input.u32()?) } else { (plan.first_block, 0) };
        let pipeline = input.bytes(pipeline_len.into())?.to_vec();
        input.checksum()?;

        let shape = Shape::new(plan, pipeline_len > 0, input.widths())?;
        input.require(root_rows <= shape.max_rows(), "its root has more rows than its offsets allow")?;
        Ok(Self {
            shape,
            pipeline,
            ids_wrapped: flags & IDS_WRAPPED != 0,
            last_huge_key,
            huge_tree,
            free,
            manager,
            span,
            allocated,
            frontier,
            managed_count,
            huge_size,
            huge_count,
            tiny_size,
            tiny_count,
            root: root.map(|address| Child { address, size, mask }),
            root_rows,
        })
    }

    /// Encodes the header.
    pub fn encode(&self, out: &mut Encoder) {
        let plan = self.shape.plan();
        out.bytes(b"FRHP\0");
        out.u16(plan.id_len);
        out.u16(self.pipeline.len() as u16);
        out.u8(if self.ids_wrapped { IDS_WRAPPED } else { 0 } | if plan.checksummed { CHECKSUMMED } else { 0 });
        out.u32(plan.max_managed);
        out.length(self.last_huge_key);
        out.address(self.huge_tree);
        out.length(self.free);
        out.address(self.manager);
        [self.span, self.allocated, self.frontier, self.managed_count].into_iter().for_each(|n| out.length(n));
        [self.huge_size, self.huge_count, self.tiny_size, self.tiny_count].into_iter().for_each(|n| out.length(n));
        out.u16(plan.width);
        out.length(plan.first_block);
        out.length(plan.max_direct);
        out.u16(plan.offset_bits);
        out.u16(plan.first_rows);
        out.address(self.root.map(|root| root.address));
        out.u16(self.root_rows as u16);
        if !self.pipeline.is_empty() {
            let direct = self.root.filter(|_| self.root_rows == 0);
            out.length(direct.map_or(0, |root| root.size));
            out.u32(direct.map_or(0, |root| root.mask));
            out.bytes(&self.pipeline);
        }
        out.checksum();
    }
}

fn encoded_size(pipeline_len: usize, widths: Widths) -> u64 {
    let filtered = if pipeline_len > 0 { widths.length + 4 + pipeline_len } else { 0 };
    (26 + 12 * widths.length + 3 * widths.address + filtered) as u64
}
