//! The extensible array: a few elements in an index block, then rows of data blocks.
//!
//! Each row holds twice the elements of the one before, by doubling in turn the size of its blocks and
//! their number. The index block points at the blocks of the first rows, and at a secondary block for each other row.

use super::{BlockShape, Element, Run};
use crate::{Address, Decoder, Encoder, Result, Widths};

/// What an array's creator chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExtensibleParameters {
    /// The logarithm of the most elements that the array may have.
    pub max_bits: u8,
    /// The elements in the index block.
    pub index_elements: u8,
    /// The elements in the smallest data block.
    pub min_elements: u8,
    /// The data blocks in the first row that has a secondary block.
    pub min_pointers: u8,
    /// The logarithm of the number of elements in a page.
    pub page_bits: u8,
}

impl Default for ExtensibleParameters {
    /// What libhdf5 uses for chunks.
    fn default() -> Self {
        Self { max_bits: 32, index_elements: 4, min_elements: 16, min_pointers: 4, page_bits: 10 }
    }
}

impl ExtensibleParameters {
    /// Whether the rows are well defined, and those without a secondary block need no bitmap of pages.
    pub fn is_valid(self) -> bool {
        let Self { max_bits, min_elements, min_pointers, page_bits, .. } = self;
        [min_elements, min_pointers].iter().all(|count| count.is_power_of_two())
            && (page_bits..63).contains(&max_bits)
            && u32::from(page_bits) >= min_elements.ilog2() + min_pointers.ilog2()
            && self.rows() >= self.direct_rows()
    }

    fn rows(self) -> u32 {
        1 + u32::from(self.max_bits) - self.min_elements.ilog2()
    }

    fn direct_rows(self) -> u32 {
        2 * self.min_pointers.ilog2()
    }

    fn direct_blocks(self) -> usize {
        2 * (usize::from(self.min_pointers) - 1)
    }
}

/// The totals that a header keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// How many secondary blocks exist.
    pub secondary_blocks: u64,
    /// Their bytes.
    pub secondary_size: u64,
    /// How many data blocks exist.
    pub data_blocks: u64,
    /// Their bytes, pages included.
    pub data_size: u64,
    /// How many elements the index block and the data blocks have room for.
    pub elements: u64,
}

/// The header of an extensible array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExtensibleHeader {
    /// The type of the elements.
    pub element: Element,
    /// The sizes of the blocks.
    pub parameters: ExtensibleParameters,
    /// Totals of the blocks.
    pub statistics: Statistics,
    /// One more than the greatest index that was ever set.
    pub len: u64,
    /// The index block, once an element is set.
    pub index: Option<Address>,
}

/// One row of equal data blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// The index of its first element.
    pub first: u64,
    /// How many data blocks it has.
    pub blocks: u64,
    /// The shape of each.
    pub run: Run,
    /// Which of the index block's pointers leads to its secondary block, or else to its first data block.
    pub pointer: usize,
    /// The shape of its secondary block, if it has one.
    pub secondary: Option<BlockShape>,
}

impl ExtensibleHeader {
    /// The name of the header in errors.
    pub const STRUCTURE: &str = "extensible array header";

    /// The encoded size.
    pub fn size(widths: Widths) -> usize {
        16 + 6 * widths.length + widths.address
    }

    /// The shape of the index block.
    pub fn index_block(&self) -> BlockShape {
        let it = self.parameters;
        let pointers = it.direct_blocks() as u64 + u64::from(it.rows() - it.direct_rows());
        let block = BlockShape::page("extensible array index block", self.element, it.index_elements.into());
        BlockShape { signature: Some(b"EAIB"), pointers, ..block }
    }

    /// Every row, in order.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        (0..self.parameters.rows()).map(|number| self.row(number))
    }

    /// The row that holds element `index`, unless the index block does or the array cannot.
    pub fn row_of(&self, index: u64) -> Option<Row> {
        let it = self.parameters;
        let number =
            (index.checked_sub(it.index_elements.into())? >> it.min_elements.ilog2()).saturating_add(1).ilog2();
        (number < it.rows()).then(|| self.row(number))
    }

    fn row(&self, number: u32) -> Row {
        let (it, min_elements) = (self.parameters, u64::from(self.parameters.min_elements));
        let blocks = 1 << (number / 2);
        let block = |structure, signature, elements| BlockShape {
            signature: Some(signature),
            offset_width: it.max_bits.div_ceil(8),
            ..BlockShape::page(structure, self.element, elements)
        };
        let run =
            Run::new(block("extensible array data block", b"EADB", min_elements << number.div_ceil(2)), it.page_bits);
        let (pointer, secondary) = match number.checked_sub(it.direct_rows()) {
            None => ((0..number).map(|earlier| 1 << (earlier / 2)).sum(), None),
            Some(indirect) => {
                // The bitmap is sized in whole bytes for each block, though its bits are packed.
                let bitmap_size = blocks * run.pages.div_ceil(8);
                let empty = block("extensible array secondary block", b"EASB", 0);
                (it.direct_blocks() + indirect as usize, Some(BlockShape { bitmap_size, pointers: blocks, ..empty }))
            }
        };
        Row {
            first: u64::from(it.index_elements) + min_elements * ((1 << number) - 1),
            blocks,
            run,
            pointer,
            secondary,
        }
    }

    /// Decodes a header.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        input.signature(b"EAHD")?;
        input.version(0..=0)?;
        let [client, size, max_bits, index_elements, min_elements, min_pointers, page_bits] = input.array()?;
        let parameters = ExtensibleParameters { max_bits, index_elements, min_elements, min_pointers, page_bits };
        let (secondary_blocks, secondary_size) = (input.length()?, input.length()?);
        let (data_blocks, data_size) = (input.length()?, input.length()?);
        let (len, elements, index) = (input.length()?, input.length()?, input.optional_address()?);
        input.checksum()?;
        input.require(parameters.is_valid(), "its parameters are impossible")?;
        let statistics = Statistics { secondary_blocks, secondary_size, data_blocks, data_size, elements };
        Ok(Self { element: Element { client, size }, parameters, statistics, len, index })
    }

    /// Encodes the header.
    pub fn encode(&self, out: &mut Encoder) {
        let ExtensibleParameters { max_bits, index_elements, min_elements, min_pointers, page_bits } = self.parameters;
        let Statistics { secondary_blocks, secondary_size, data_blocks, data_size, elements } = self.statistics;
        out.bytes(b"EAHD\0");
        out.bytes(&[self.element.client, self.element.size]);
        out.bytes(&[max_bits, index_elements, min_elements, min_pointers, page_bits]);
        for number in [secondary_blocks, secondary_size, data_blocks, data_size, self.len, elements] {
            out.length(number);
        }
        out.address(self.index);
        out.checksum();
    }
}
