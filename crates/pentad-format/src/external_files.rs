//! The external data files message: raw data that lies in other, plain files.

use crate::{Address, Decoder, Encoder, Result, UNLIMITED};

/// The files that hold a dataset's bytes, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalFiles {
    /// The local heap that holds the files' names.
    pub heap: Address,
    /// One piece of the dataset after another; at most 65,535.
    pub slots: Vec<Slot>,
}

/// A range of one external file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// Where the file's name starts in the heap.
    pub name: u64,
    /// Where the range starts in the file.
    pub offset: u64,
    /// The bytes in the range, or [`UNLIMITED`].
    pub size: u64,
}

impl ExternalFiles {
    /// Decodes the message.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        input.version(1..=1)?;
        input.skip(3)?;
        let (allocated, used) = (input.u16()?, input.u16()?);
        input.require(used <= allocated, "it uses more slots than it has")?;
        let heap = input.address()?;
        let slot = |_| {
            let (name, offset) = (input.length()?, input.length()?);
            Ok(Slot { name, offset, size: input.optional_uint(input.widths().length)?.unwrap_or(UNLIMITED) })
        };
        Ok(Self { heap, slots: (0..used).map(slot).collect::<Result<_>>()? })
    }

    /// Encodes the message.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(&[1, 0, 0, 0]);
        out.u16(self.slots.len() as u16);
        out.u16(self.slots.len() as u16);
        out.address(self.heap);
        for slot in &self.slots {
            out.length(slot.name);
            out.length(slot.offset);
            out.optional_uint((slot.size != UNLIMITED).then_some(slot.size), out.widths().length);
        }
    }
}
