//! Free-space managers, which list the unused ranges of a fractal heap or of the file.

use crate::{Address, Decoder, Encoder, Result, Widths, bytes_for, largest_in};

/// Whose space a manager tracks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// A fractal heap's.
    Heap,
    /// The file's.
    File,
}

/// One free range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section {
    /// Where it starts.
    pub offset: u64,
    /// The largest request that it can meet.
    pub size: u64,
    /// What kind of range it is.
    pub class: SectionClass,
}

/// The kinds of free range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionClass {
    /// Bytes in a heap's block, or in a file without pages.
    Bytes,
    /// Bytes within one page of small allocations.
    Small,
    /// Bytes for allocations of a page or more.
    Large,
    /// Blocks of a heap that are not allocated. libhdf5 makes a section of each of their rows, and the
    /// header counts those. Only the first is stored, so decoding leaves the other two fields zero.
    Blocks {
        /// Which blocks.
        run: Run,
        /// The rows of direct blocks after the first.
        further_rows: u64,
        /// The sum of their sections' sizes.
        further_space: u64,
    },
}

/// Neighbouring entries of one indirect block of a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The indirect block's offset.
    pub base: u64,
    /// The row of the first entry.
    pub row: u16,
    /// Its column.
    pub column: u16,
    /// The number of entries.
    pub count: u16,
}

/// A manager's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Manager {
    client: Client,
    space: u64,
    stored_count: u64,
    derived_count: u64,
    classes: u16,
    offset_bits: u16,
    max_size: u64,
    /// Where the sections are listed.
    pub list: Option<Address>,
    /// The size of that list.
    pub list_size: u64,
    /// The bytes allocated for it.
    pub list_room: u64,
}

impl Manager {
    /// An empty manager for offsets of `offset_bits` bits and sections of up to `max_size` bytes.
    pub fn new(client: Client, offset_bits: u16, max_size: u64, widths: Widths) -> Self {
        Self {
            client,
            space: 0,
            stored_count: 0,
            derived_count: 0,
            classes: if client == Client::Heap { 4 } else { 1 },
            offset_bits,
            max_size: max_size.min(largest_in(widths.length)),
            list: None,
            list_size: 0,
            list_room: 0,
        }
    }

    /// The encoded size of a header.
    pub fn size(widths: Widths) -> u64 {
        (18 + 7 * widths.length + widths.address) as u64
    }

    /// Whether it lists nothing.
    pub fn is_empty(&self) -> bool {
        self.stored_count == 0
    }

    /// Decodes the header of one of `client`'s managers.
    pub fn decode(input: &mut Decoder, client: Client) -> Result<Self> {
        input.signature(b"FSHD")?;
        input.version(0..=0)?;
        let (found, space, _total) = (input.u8()?, input.length()?, input.length()?);
        let (stored_count, derived_count, classes) = (input.length()?, input.length()?, input.u16()?);
        input.skip(4)?;
        let (offset_bits, max_size, list) = (input.u16()?, input.length()?, input.optional_address()?);
        let (list_size, list_room) = (input.length()?, input.length()?);
        input.checksum()?;
        input.require(found == client as u8, "it manages another kind of space")?;
        let list_room = list_room.max(list_size);
        Ok(Self {
            client,
            space,
            stored_count,
            derived_count,
            classes,
            offset_bits,
            max_size,
            list,
            list_size,
            list_room,
        })
    }

    /// Encodes the header.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(b"FSHD\0");
        out.u8(self.client as u8);
        let total = self.stored_count + self.derived_count;
        [self.space, total, self.stored_count, self.derived_count].into_iter().for_each(|n| out.length(n));
        // libhdf5's percentages for shrinking and expanding the list.
        [self.classes, 80, 120, self.offset_bits].into_iter().for_each(|n| out.u16(n));
        out.length(self.max_size);
        out.address(self.list);
        out.length(self.list_size);
        out.length(self.list_room);
        out.checksum();
    }

    /// The widths of a count, a size and an offset in the list.
    fn field_widths(&self) -> [usize; 3] {
        [bytes_for(self.stored_count), bytes_for(self.max_size), usize::from(self.offset_bits).div_ceil(8)]
    }

    /// Decodes the list of the manager whose header is at `header`.
    pub fn decode_list(&self, input: &mut Decoder, header: Address) -> Result<Vec<Section>> {
        let mut again = input.clone();
        self.decode_list_with(input, header, self.field_widths()[1]).or_else(|error| {
            // Releases before 1.8.0 left no room for the largest size itself.
            self.decode_list_with(&mut again, header, bytes_for(self.max_size.saturating_sub(1))).map_err(|_| error)
        })
    }

    fn decode_list_with(&self, input: &mut Decoder, header: Address, size_width: usize) -> Result<Vec<Section>> {
        input.signature(b"FSSE")?;
        input.version(0..=0)?;
        let owner = input.address()?;
        input.require(owner == header, "it belongs to another manager")?;
        let ([count_width, _, offset_width], mut sections) = (self.field_widths(), Vec::new());
        while (sections.len() as u64) < self.stored_count {
            let (count, size) = (input.uint(count_width)?, input.uint(size_width)?);
            for _ in 0..count {
                let offset = input.uint(offset_width)?;
                let class = match (self.client, input.u8()?) {
                    (_, 0) => SectionClass::Bytes,
                    (Client::File, 1) => SectionClass::Small,
                    (Client::File, 2) => SectionClass::Large,
                    (Client::Heap, 1 | 3) => {
                        let base = input.uint(offset_width)?;
                        let run = Run { base, row: input.u16()?, column: input.u16()?, count: input.u16()? };
                        SectionClass::Blocks { run, further_rows: 0, further_space: 0 }
                    }
                    _ => return Err(input.invalid("a section's class is unknown")),
                };
                input.require(offset.checked_add(size).is_some(), "a section reaches past any end")?;
                sections.push(Section { offset, size, class });
            }
        }
        // libhdf5 may leave slack before the checksum.
        input.skip(input.rest().len().saturating_sub(4))?;
        input.checksum()?;
        Ok(sections)
    }

    /// Encodes the list of `sections` for a header at `header`, padded to `size`, and takes over their
    /// totals and its size.
    pub fn encode_list(&mut self, sections: &mut [Section], header: Address, size: u64, out: &mut Encoder) {
        sections.sort_unstable_by_key(|section| (section.size, section.offset));
        (self.stored_count, self.derived_count, self.space) = (sections.len() as u64, 0, 0);
        let [count_width, size_width, offset_width] = self.field_widths();
        out.bytes(b"FSSE\0");
        out.address(header);
        for equals in sections.chunk_by(|a, b| a.size == b.size) {
            out.uint(equals.len() as u64, count_width);
            out.uint(equals[0].size, size_width);
            for section in equals {
                self.space += section.size;
                out.uint(section.offset, offset_width);
                match section.class {
                    SectionClass::Bytes => out.u8(0),
                    SectionClass::Small | SectionClass::Large => {
                        self.classes = 3;
                        out.u8(if section.class == SectionClass::Small { 1 } else { 2 });
                    }
                    SectionClass::Blocks { run, further_rows, further_space } => {
                        self.derived_count += further_rows;
                        self.space += further_space;
                        out.u8(1);
                        out.uint(run.base, offset_width);
                        [run.row, run.column, run.count].into_iter().for_each(|n| out.u16(n));
                    }
                }
            }
        }
        out.pad_to(size.saturating_sub(4) as usize);
        out.checksum();
        (self.list_size, self.list_room) = (out.position() as u64, out.position() as u64);
    }
}
