//! Making and changing an object header. The caller allocates and frees the file space.

use std::ops::Range;

use super::{
    ABSENT, CHUNK_SIGNATURE, Chunk, Flag, Header, Message, MessageKind, Prefix, STRUCTURE, Slot, Times, flags,
};
use crate::data_sums::Anchor;
use crate::{Address, Decoder, Encoder, Error, Result, Widths};

/// No chunk grows past this, so that a small change stays cheap to write.
const MAX_EXTENDED_CHUNK: usize = 1 << 15;

/// A header of more bytes than this is large.
const LARGE: usize = 4096;

/// The two ways to make room for a message.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    /// The address and size of a chunk that could be lengthened, and by how much: see [`Header::extend`].
    pub extension: Option<(Address, u64, u64)>,
    /// The size of a new chunk: see [`Header::append_chunk`].
    pub chunk_size: u64,
    /// Where the continuation message would go. What is there moves to the new chunk.
    cut: usize,
    first_hole: usize,
}

impl Header {
    /// A header with these messages and `spare` bytes for later ones, to be [placed](Self::place).
    pub fn new(mut prefix: Prefix, widths: Widths, messages: &[Message], spare: usize) -> Result<Self> {
        let mut used = 0;
        for message in messages {
            check_size(&prefix, message)?;
            used += prefix.footprint(message.data.len());
            // This tells the anchor's own header from a copy that comes to have the same address.
            prefix.has_wide_size |= Anchor::is_in(message);
        }
        let continuation = prefix.footprint(widths.address + widths.length);
        let spare = prefix.aligned(spare.min(0xfff0).max(continuation.saturating_sub(used)));
        let size = used + if spare == 0 { 0 } else { spare.max(prefix.message_overhead()) };

        let mut image = Vec::with_capacity(Prefix::MAX_SIZE + size + 4);
        prefix.encode(size as u32, &mut Encoder::new(&mut image, widths));
        let body = image.len()..image.len() + size;
        let mut header = Self::empty(prefix, widths, image);
        header.image.resize(body.end + header.trailer(), 0);
        let mut at = body.start;
        for message in messages {
            let end = at + prefix.footprint(message.data.len());
            header.put_head(at..end, message.kind, message.flags, message.order);
            header.image[at + header.overhead..][..message.data.len()].copy_from_slice(message.data);
            header.note(at, message.kind);
            at = end;
        }
        if at < body.end {
            header.put_head(at..body.end, MessageKind::NULL, 0, 0);
            header.holes.push(at as u32..body.end as u32);
        }
        header.chunks.push(Chunk { address: 0, start: 0, body, gap: 0, dirty: Flag::new(true) });
        Ok(header)
    }

    /// Gives a new header the address of the [`size`](Self::size) bytes that were allocated for it.
    pub fn place(&mut self, address: Address) {
        self.chunks[0].address = address;
    }

    /// Sets the link count of a version 1 header.
    pub fn set_links(&mut self, links: u32) {
        debug_assert_eq!(self.prefix.version, 1);
        self.prefix.links = links;
        self.image[4..8].copy_from_slice(&links.to_le_bytes());
        self.chunks[0].dirty.set();
    }

    /// Sets the times, if the prefix has them.
    pub fn set_times(&mut self, times: Times) {
        if self.prefix.times.is_some_and(|old| old != times) {
            self.prefix.times = Some(times);
            self.image[6..22].copy_from_slice(times.to_bytes().as_flattened());
            self.chunks[0].dirty.set();
        }
    }

    /// Records in each unknown message that asks for it that the object has changed.
    #[inline]
    pub fn mark_unknown(&mut self) {
        if self.counts.unknown == 0 {
            return;
        }
        let asks = |flags| flags & (flags::MARK_IF_UNKNOWN | flags::WAS_UNKNOWN) == flags::MARK_IF_UNKNOWN;
        let slots: Vec<_> = self.unknown().filter(|(_, message)| asks(message.flags)).map(|(slot, _)| slot).collect();
        for slot in slots {
            let (message, span) = (self.get(slot), self.span(slot));
            self.put_head(span.clone(), message.kind, message.flags | flags::WAS_UNKNOWN, message.order);
            self.soil(span.start);
        }
    }

    /// The data of the message in `slot`, to change in place.
    #[inline]
    pub fn data_mut(&mut self, slot: Slot) -> &mut [u8] {
        let span = self.span(slot);
        self.soil(span.start);
        &mut self.image[span.start + self.overhead..span.end]
    }

    /// Puts `message` in place of the one of the same kind in `slot`, if it fits there.
    #[inline]
    pub fn overwrite(&mut self, slot: Slot, message: &Message) -> bool {
        let span = self.span(slot);
        let fits = self.overhead + message.data.len() <= span.len();
        if fits {
            self.soil(span.start);
            self.put(span, message);
        }
        fits
    }

    /// Adds `message` in the first hole that can hold it, if there is one.
    pub fn insert(&mut self, message: &Message) -> Result<Option<Slot>> {
        check_size(&self.prefix, message)?;
        let needed = self.prefix.footprint(message.data.len());
        // A large header keeps room for its next continuation, since moving a message would cost a pass over it.
        let kept = if self.image.len() > LARGE { self.continuation_size() } else { 0 };
        let last_end = self.chunks[self.chunks.len() - 1].body.end as u32;
        let fits = |hole: &Range<u32>| hole.len() >= needed + if hole.end == last_end { kept } else { 0 };
        let Some(index) = self.holes.iter().position(fits) else { return Ok(None) };
        let (start, hole_end) = (self.holes[index].start as usize, self.holes[index].end as usize);
        let mut end = start + needed;
        if hole_end - end < self.overhead {
            // Too little is left for a null message, so it becomes padding.
            end = hole_end;
            self.holes.remove(index);
        } else {
            self.put_head(end..hole_end, MessageKind::NULL, 0, 0);
            self.holes[index].start = end as u32;
        }
        self.put(start..end, message);
        self.note(start, message.kind);
        self.soil(start);
        Ok(Some(Slot(start as u32)))
    }

    /// How to make room for a message with `size` bytes of data, for which there is no hole.
    pub fn growth(&self, size: usize) -> Result<Growth> {
        let needed = self.prefix.footprint(size);
        // Room for the next continuation, and enough more that a huge header has few chunks.
        let spare = self.prefix.aligned(self.continuation_size() + (self.image.len() / 64).min(MAX_EXTENDED_CHUNK));
        let cut = self.chunks.iter().rev().find_map(|chunk| self.cut(chunk));
        let cut = cut.ok_or_else(|| Error::unencodable(STRUCTURE, "it has no room for a continuation"))?;
        let moved: usize = self.tail(cut).map(|span| span.len()).sum();
        let spare = spare.min(self.prefix.max_message_size() - self.prefix.aligned(size)).max(self.continuation_size());
        // Most small headers grow only once.
        let is_first = self.chunks.len() == 1 && self.image.len() + 2 * self.trailer() + moved + needed <= LARGE;
        let spare = if is_first && needed + moved >= self.continuation_size() { 0 } else { spare };
        let first_hole = if needed + spare > self.prefix.max_message_size() { needed } else { needed + spare };
        let chunk_size = (2 * self.trailer() + moved + needed + spare) as u64;

        let last = &self.chunks[self.chunks.len() - 1];
        let hole = self.holes.last().filter(|hole| hole.end as usize == last.body.end).map_or(0, |hole| hole.len());
        let extra = needed + if self.image.len() + needed > LARGE { spare } else { 0 } - hole;
        let narrow = self.chunks.len() == 1 && self.size_field().len() == 1;
        let limit = if narrow { 0xff } else { MAX_EXTENDED_CHUNK };
        let extension = (last.gap == 0 && last.body.len() + extra <= limit)
            .then(|| (last.address, (self.end_of(last) - last.start) as u64, extra as u64));
        Ok(Growth { extension, chunk_size, cut, first_hole })
    }

    /// Takes in the `extra` bytes that were allocated after the last chunk.
    pub fn extend(&mut self, extra: u64) {
        let last = self.chunks.len() - 1;
        let old_end = self.chunks[last].body.end;
        let end = old_end + extra as usize;
        let start = match self.holes.last() {
            Some(hole) if hole.end as usize == old_end => self.holes.pop().map_or(old_end, |hole| hole.start as usize),
            _ => old_end,
        };
        self.image.resize(end + self.trailer(), 0);
        self.chunks[last].body.end = end;
        self.put_hole(start..end);
        self.holes.push(start as u32..end as u32);
        self.record_size(last);
    }

    /// Takes in the new chunk that was allocated at `address`.
    pub fn append_chunk(&mut self, address: Address, growth: &Growth) {
        let start = self.image.len();
        self.image.extend_from_slice(&CHUNK_SIGNATURE[..self.trailer()]);
        let body = self.image.len()..start + growth.chunk_size as usize - self.trailer();
        let moved: Vec<_> = self.tail(growth.cut).collect();
        moved.iter().for_each(|span| self.image.extend_from_within(span.clone()));
        let hole = self.image.len()..body.end;
        self.image.resize(body.end + self.trailer(), 0);
        // One null message cannot span the largest message and the spare room.
        let split = hole.start + growth.first_hole;
        let holes = [self.put_holes(hole.start..split), self.put_holes(split..hole.end)].concat();

        let parent = self.chunk_of(growth.cut);
        let parent_end = self.chunks[parent].body.end;
        let mut pointer = Vec::new();
        let mut out = Encoder::new(&mut pointer, self.widths);
        out.address(address);
        out.length(growth.chunk_size);
        let rest = growth.cut + self.continuation_size()..parent_end;
        let rest = if rest.len() < self.overhead { parent_end..parent_end } else { rest };
        self.put(growth.cut..rest.start, &Message::new(MessageKind::CONTINUATION, 0, &pointer));
        let parent_holes = self.put_holes(rest);
        self.chunks[parent].gap = 0;
        self.chunks[parent].dirty.set();
        self.chunks.push(Chunk { address, start, body, gap: 0, dirty: Flag::new(true) });

        if moved.is_empty() && parent + 2 == self.chunks.len() {
            self.holes.retain(|hole| (hole.start as usize) < growth.cut);
            self.holes.extend(parent_holes.into_iter().chain(holes));
            self.note(growth.cut, MessageKind::CONTINUATION);
        } else {
            self.reindex();
        }
    }

    /// Removes the message in `slot`. `release` gets the address and size of file space that is no longer needed.
    pub fn remove(&mut self, slot: Slot, release: &mut dyn FnMut(Address, u64)) {
        let mut next = Some(slot);
        while let Some(slot) = next {
            next = self.remove_one(slot, release);
        }
    }

    /// Returns the continuation message that led to a chunk which is now gone.
    fn remove_one(&mut self, slot: Slot, release: &mut dyn FnMut(Address, u64)) -> Option<Slot> {
        let (kind, span) = (self.get(slot).kind, self.span(slot));
        let index = self.chunk_of(span.start);
        self.count(kind, -1);
        if self.slot(kind) == Some(slot) {
            let mut later = self.messages_from(span.start).skip(1);
            self.first[usize::from(kind.0)] =
                later.find(|(_, message)| message.kind == kind).map_or(ABSENT, |(slot, _)| slot.0);
        }
        let mut hole = self.absorb_neighbours(span);
        let Chunk { address, start, gap, ref body, .. } = self.chunks[index];
        let (body, end) = (body.clone(), self.end_of(&self.chunks[index]));
        self.chunks[index].dirty.set();

        if index > 0 && hole.len() + gap == body.len() {
            release(address, (end - start) as u64);
            self.chunks.remove(index);
            self.cut_out(start..end);
            if start < self.image.len() {
                self.reindex();
            }
            return self.pointer_to(address);
        }
        // libhdf5 refuses a chunk that has both a gap and a null message.
        if gap > 0 {
            self.image.copy_within(hole.end..body.end - gap, hole.end + gap);
            hole.end += gap;
        }
        // It also merges neighbouring null messages, and cannot store the result if that is too large.
        let is_huge = hole.len() - self.overhead > self.prefix.max_message_size();
        if is_huge {
            let excess = hole.start + self.continuation_size()..hole.end;
            release(address + (end - start - excess.len()) as u64, excess.len() as u64);
            hole.end = excess.start;
            self.chunks[index].body.end -= excess.len();
            self.cut_out(excess);
        }
        self.put_hole(hole.clone());
        if gap > 0 || is_huge {
            self.reindex();
            self.record_size(index);
        } else {
            let place = self.holes.partition_point(|other| (other.start as usize) < hole.start);
            self.holes.insert(place, hole.start as u32..hole.end as u32);
        }
        None
    }

    /// Widens `span` over the holes that touch it, and forgets those.
    fn absorb_neighbours(&mut self, mut span: Range<usize>) -> Range<usize> {
        let body = self.chunks[self.chunk_of(span.start)].body.clone();
        let mut low = self.holes.partition_point(|hole| (hole.start as usize) < span.start);
        let mut high = low;
        while low > 0 && span.start > body.start && self.holes[low - 1].end as usize == span.start {
            low -= 1;
            span.start = self.holes[low].start as usize;
        }
        while span.end < body.end && self.holes.get(high).is_some_and(|hole| hole.start as usize == span.end) {
            span.end = self.holes[high].end as usize;
            high += 1;
        }
        self.holes.drain(low..high);
        span
    }

    /// Takes bytes out of the image, and moves the chunks after them.
    fn cut_out(&mut self, range: Range<usize>) {
        for chunk in self.chunks.iter_mut().filter(|chunk| chunk.start >= range.end) {
            chunk.start -= range.len();
            chunk.body = chunk.body.start - range.len()..chunk.body.end - range.len();
        }
        self.image.drain(range);
    }

    /// Stores a chunk's size in the prefix, or in the message that leads to it.
    fn record_size(&mut self, index: usize) {
        self.chunks[index].dirty.set();
        let chunk = &self.chunks[index];
        let (size, field) = if index == 0 {
            (chunk.body.len(), self.size_field())
        } else {
            let Some(slot) = self.pointer_to(chunk.address) else { return };
            let start = slot.0 as usize + self.overhead + self.widths.address;
            (self.end_of(chunk) - chunk.start, start..start + self.widths.length)
        };
        self.soil(field.start);
        self.image[field].iter_mut().zip((size as u64).to_le_bytes()).for_each(|(byte, value)| *byte = value);
    }

    /// Where the first chunk's size is.
    fn size_field(&self) -> Range<usize> {
        let end = self.chunks[0].body.start;
        if self.prefix.version == 1 { 8..12 } else { end - (1 << (self.image[5] & 3))..end }
    }

    /// The continuation message that leads to `address`. The chunks nearest the end are the likeliest to hold it.
    fn pointer_to(&self, address: Address) -> Option<Slot> {
        let leads_there = |message: &Message| {
            message.kind == MessageKind::CONTINUATION
                && Decoder::new(STRUCTURE, message.data, self.widths).address() == Ok(address)
        };
        let mut messages = self.chunks.iter().rev().flat_map(|chunk| self.messages_within(chunk.body.clone()));
        messages.find(|(_, message)| leads_there(message)).map(|(slot, _)| slot)
    }

    /// The last boundary between messages in `chunk` that has room for a continuation after it.
    fn cut(&self, chunk: &Chunk) -> Option<usize> {
        let latest = chunk.body.end.checked_sub(self.continuation_size())?;
        self.messages_within(chunk.body.start..latest + 1).last().map(|(slot, _)| slot.0 as usize)
    }

    /// The messages in use from `cut` to the end of its chunk.
    fn tail(&self, cut: usize) -> impl Iterator<Item = Range<usize>> {
        let messages = self.messages_within(cut..self.chunks[self.chunk_of(cut)].body.end);
        messages.filter(|(_, message)| message.kind != MessageKind::NULL).map(|(slot, _)| self.span(slot))
    }

    fn messages_within(&self, range: Range<usize>) -> impl Iterator<Item = (Slot, Message<'_>)> {
        self.messages_from(range.start).take_while(move |(slot, _)| (slot.0 as usize) < range.end)
    }

    fn continuation_size(&self) -> usize {
        self.prefix.footprint(self.widths.address + self.widths.length)
    }

    #[inline]
    fn span(&self, slot: Slot) -> Range<usize> {
        slot.0 as usize..slot.0 as usize + self.overhead + self.get(slot).data.len()
    }

    #[inline]
    fn soil(&mut self, at: usize) {
        let chunk = self.chunk_of(at);
        self.chunks[chunk].dirty.set();
    }

    /// Fills `span` with null messages, and returns them.
    fn put_holes(&mut self, mut span: Range<usize>) -> Vec<Range<u32>> {
        let mut holes = Vec::new();
        while !span.is_empty() {
            let largest = self.overhead + self.prefix.max_message_size();
            let size = if span.len() <= largest { span.len() } else { largest.min(span.len() - self.overhead) };
            self.put_hole(span.start..span.start + size);
            holes.push(span.start as u32..(span.start + size) as u32);
            span.start += size;
        }
        holes
    }

    fn put_hole(&mut self, span: Range<usize>) {
        self.put(span, &Message::new(MessageKind::NULL, 0, &[]));
    }

    /// Writes `message`, padded with zeros to fill `span`.
    #[inline]
    fn put(&mut self, span: Range<usize>, message: &Message) {
        self.put_head(span.clone(), message.kind, message.flags, message.order);
        let (data, padding) = self.image[span.start + self.overhead..span.end].split_at_mut(message.data.len());
        data.copy_from_slice(message.data);
        if !padding.is_empty() {
            padding.fill(0);
        }
    }

    #[inline(always)]
    fn put_head(&mut self, span: Range<usize>, kind: MessageKind, flags: u8, order: u16) {
        let size = (span.len() - self.overhead) as u16;
        let ([k0, k1], [s0, s1], [o0, o1]) = (kind.0.to_le_bytes(), size.to_le_bytes(), order.to_le_bytes());
        let head = &mut self.image[span.start..];
        self.flags |= flags;
        match self.overhead {
            4 => head[..4].copy_from_slice(&[k0, s0, s1, flags]),
            6 => head[..6].copy_from_slice(&[k0, s0, s1, flags, o0, o1]),
            _ => head[..8].copy_from_slice(&[k0, k1, s0, s1, flags, 0, 0, 0]),
        }
    }
}

#[inline]
fn check_size(prefix: &Prefix, message: &Message) -> Result<()> {
    if message.data.len() > prefix.max_message_size() {
        return Err(Error::unencodable(STRUCTURE, "a message is larger than 64 KiB"));
    }
    Ok(())
}
