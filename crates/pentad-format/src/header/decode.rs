//! Decoding an object header, chunk by chunk.

use std::collections::BTreeSet;
use std::ops::Range;

use smallvec::SmallVec;

use super::{ABSENT, CHUNK_SIGNATURE, Chunk, Counts, Flag, Header, MessageKind, Prefix, STRUCTURE, Slot, flags};
use crate::{Address, Cause, Decoder, Error, Result, Widths};

/// Positions in a header take 32 bits.
const MAX_SIZE: u64 = 1 << 31;

type Continuations = SmallVec<[(Address, u64); 4]>;

impl Header {
    /// The size of the first chunk, given its first [`Prefix::MAX_SIZE`] bytes or as many as the file has.
    pub fn first_chunk_size(start: &[u8], widths: Widths) -> Result<u64> {
        let mut input = Decoder::new(STRUCTURE, start, widths);
        let (prefix, size) = Prefix::decode(&mut input)?;
        input.require(size < MAX_SIZE, "it is larger than 2 GiB")?;
        Ok(input.position() as u64 + size + if prefix.version == 1 { 0 } else { 4 })
    }

    /// Decodes the header whose first chunk is `image`. `read` appends a further chunk, given its address and size.
    pub fn decode<E: From<Error>>(
        address: Address,
        image: Vec<u8>,
        widths: Widths,
        mut read: impl FnMut(Address, u64, &mut Vec<u8>) -> std::result::Result<(), E>,
    ) -> std::result::Result<Self, E> {
        let mut input = Decoder::new(STRUCTURE, &image, widths);
        let (prefix, _) = Prefix::decode(&mut input)?;
        let body_start = input.position();
        let mut header = Self::empty(prefix, widths, image);
        let mut pending = Continuations::new();
        header.accept_chunk(address, 0, body_start, &mut pending)?;
        if pending.is_empty() {
            return Ok(header);
        }

        let mut seen = BTreeSet::new();
        let mut next = 0;
        while let Some(&(address, size)) = pending.get(next) {
            next += 1;
            // A cycle goes on for ever, so short chains need no bookkeeping.
            if next > 4 && !seen.insert(address) {
                return Err(Error::invalid(STRUCTURE, "its continuations form a cycle").into());
            }
            let start = header.image.len();
            if size.saturating_add(start as u64) >= MAX_SIZE {
                return Err(Error::invalid(STRUCTURE, "it is larger than 2 GiB").into());
            }
            read(address, size, &mut header.image)?;
            if prefix.version > 1 {
                Decoder::new(STRUCTURE, &header.image[start..], widths).signature(CHUNK_SIGNATURE)?;
            }
            header.accept_chunk(address, start, start + header.trailer(), &mut pending)?;
        }
        header.check_chunks_are_apart()?;
        Ok(header)
    }

    /// Overlapping chunks would overwrite each other when changed.
    fn check_chunks_are_apart(&self) -> Result<()> {
        let mut extents: Continuations = self.extents().collect();
        extents.sort_unstable();
        if extents.windows(2).any(|pair| pair[0].0.saturating_add(pair[0].1) > pair[1].0) {
            return Err(Error::invalid(STRUCTURE, "its chunks overlap"));
        }
        Ok(())
    }

    /// Checks and indexes the chunk that ends the image.
    fn accept_chunk(&mut self, address: Address, start: usize, body: usize, pending: &mut Continuations) -> Result<()> {
        let end = self.image.len().checked_sub(self.trailer()).filter(|&end| end >= body);
        let end = end.ok_or_else(|| Error::new(STRUCTURE, Cause::Short))?;
        if self.prefix.version > 1 {
            let mut input = Decoder::new(STRUCTURE, &self.image[start..], self.widths);
            input.skip(end - start)?;
            input.checksum()?;
        }
        let overhead = self.overhead;
        let mut at = body;
        while at + overhead <= end {
            let (kind, size, flags, _) = self.head(at);
            let next = at + overhead + size;
            if next > end {
                return Err(Error::invalid(STRUCTURE, "a message runs past the end of its chunk"));
            }
            if kind == MessageKind::CONTINUATION {
                let mut input = Decoder::new(STRUCTURE, &self.image[at + overhead..next], self.widths);
                pending.push((input.address()?, input.length()?));
            } else if kind == MessageKind::NULL {
                // libhdf5 can leave a hole with the flags of the message that was there.
            } else if flags & flags::SHARED != 0 && kind.is_known() && !kind.is_shareable() {
                return Err(Error::invalid(STRUCTURE, "a message that cannot be shared is flagged as shared"));
            }

            self.flags |= flags;
            self.index(at..next, kind);
            at = next;
        }
        self.chunks.push(Chunk { address, start, body: body..end, gap: end - at, dirty: Flag::new(false) });
        Ok(())
    }

    /// Enters a message in the summaries.
    #[inline(always)]
    fn index(&mut self, span: Range<usize>, kind: MessageKind) {
        match kind {
            MessageKind::NULL => self.holes.push(span.start as u32..span.end as u32),
            kind => self.note(span.start, kind),
        }
    }

    /// Rebuilds the summaries after messages have moved.
    pub(super) fn reindex(&mut self) {
        (self.first, self.counts) = ([ABSENT; _], Counts::default());
        self.holes.clear();
        self.moves = self.moves.wrapping_add(1);
        for chunk in 0..self.chunks.len() {
            let body = self.chunks[chunk].body.clone();
            let mut at = body.start;
            while at + self.overhead <= body.end {
                let message = self.get(Slot(at as u32));
                let end = at + self.overhead + message.data.len();
                self.index(at..end, message.kind);
                at = end;
            }
            self.chunks[chunk].gap = body.end - at;
        }
    }
}
