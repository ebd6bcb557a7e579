//! The object header, versions 1 and 2: a prefix, and messages in one or more chunks.
//!
//! A [`Header`] keeps the chunks' bytes as they are in the file, one after another, and edits them in place. So a
//! message costs no allocation, one that we do not understand survives untouched, and a change dirties one chunk.

mod decode;
mod edit;
mod message;
mod prefix;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smallvec::SmallVec;

pub use edit::Growth;
pub use message::{Message, MessageKind, flags};
pub use prefix::{CreationOrder, Phases, Prefix, Times};

use crate::data_sums::Anchor;
use crate::{Address, Encoder, Widths};

const STRUCTURE: &str = "object header";
const CHUNK_SIGNATURE: &[u8; 4] = b"OCHK";
const ABSENT: u32 = u32::MAX;

/// Where a message is in its header. It stays valid while the message exists and [`Header::moves`] is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);

/// An object header with all its chunks.
#[derive(Clone, Debug)]
pub struct Header {
    prefix: Prefix,
    widths: Widths,
    /// The bytes before each message's data.
    overhead: usize,
    image: Vec<u8>,
    chunks: SmallVec<[Chunk; 1]>,
    /// The null messages, in order.
    holes: SmallVec<[Range<u32>; 2]>,
    /// The first message of each known kind.
    first: [u32; MessageKind::KNOWN],
    counts: Counts,
    moves: u32,
    /// The flags of all the messages that it has had.
    flags: u8,
}

#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    /// All but the null messages.
    messages: u32,
    attributes: u32,
    links: u32,
    unknown: u32,
}

/// One run of file space. Positions count in the image.
#[derive(Clone, Debug)]
struct Chunk {
    address: Address,
    start: usize,
    body: Range<usize>,
    /// The bytes at the body's end that are too few for a message.
    gap: usize,
    dirty: Flag,
}

/// Whether a chunk has changed. Writing it back clears this through a shared reference.
#[derive(Debug)]
struct Flag(AtomicBool);

impl Flag {
    fn new(value: bool) -> Self {
        Self(value.into())
    }

    fn set(&mut self) {
        *self.0.get_mut() = true;
    }

    fn take(&self) -> bool {
        self.0.swap(false, Relaxed)
    }
}

impl Clone for Flag {
    fn clone(&self) -> Self {
        Self::new(self.0.load(Relaxed))
    }
}

/// How a header's bytes are spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The header's version.
    pub version: u8,
    /// The flags byte of version 2.
    pub flags: u8,
    /// The number of messages, null ones included.
    pub messages: u32,
    /// The number of chunks.
    pub chunks: u32,
    /// All the bytes.
    pub total: u64,
    /// Those of prefixes and continuations.
    pub overhead: u64,
    /// Those of the messages' data.
    pub data: u64,
    /// Those that are not in use.
    pub free: u64,
    /// A bit for each kind of message that is present.
    pub present: u64,
    /// A bit for each kind of message that is shared.
    pub shared: u64,
}

impl Header {
    /// The address of the object.
    #[inline]
    pub fn address(&self) -> Address {
        self.chunks[0].address
    }

    /// What stands before the messages.
    #[inline]
    pub fn prefix(&self) -> &Prefix {
        &self.prefix
    }

    /// The file's widths.
    #[inline]
    pub fn widths(&self) -> Widths {
        self.widths
    }

    /// The bytes in all chunks.
    #[inline]
    pub fn size(&self) -> usize {
        self.image.len()
    }

    /// How often messages have moved.
    #[inline]
    pub fn moves(&self) -> u32 {
        self.moves
    }

    /// The number of attribute messages.
    #[inline]
    pub fn attribute_count(&self) -> usize {
        self.counts.attributes as usize
    }

    /// The number of link messages.
    #[inline]
    pub fn link_count(&self) -> usize {
        self.counts.links as usize
    }

    /// The message in `slot`. Its data may end in padding.
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Message<'_> {
        let (kind, size, flags, order) = self.head(slot.0 as usize);
        Message { kind, flags, order, data: &self.image[slot.0 as usize + self.overhead..][..size] }
    }

    /// The kind, size, flags and number of the message at `at`.
    #[inline(always)]
    fn head(&self, at: usize) -> (MessageKind, usize, u8, u16) {
        // Where the fields take fewer bytes, at least a checksum follows.
        let word = u64::from_le_bytes(*self.image[at..].first_chunk().expect("a message's fields lie in its chunk"));
        if self.overhead == 8 {
            return (MessageKind(word as u16), usize::from((word >> 16) as u16), (word >> 32) as u8, 0);
        }
        let order = if self.overhead == 6 { (word >> 32) as u16 } else { 0 };
        (MessageKind((word as u8).into()), usize::from((word >> 8) as u16), (word >> 24) as u8, order)
    }

    /// Where the first message of a known `kind` is.
    #[inline(always)]
    pub fn slot(&self, kind: MessageKind) -> Option<Slot> {
        self.first.get(usize::from(kind.0)).filter(|&&at| at != ABSENT).map(|&at| Slot(at))
    }

    /// The first message of a known `kind`.
    #[inline(always)]
    pub fn find(&self, kind: MessageKind) -> Option<Message<'_>> {
        self.slot(kind).map(|slot| self.get(slot))
    }

    /// Whether there is a message of a known `kind`.
    #[inline(always)]
    pub fn has(&self, kind: MessageKind) -> bool {
        self.slot(kind).is_some()
    }

    /// Every message, null ones and continuations included.
    #[inline]
    pub fn messages(&self) -> Messages<'_> {
        Messages { header: self, chunk: 0, at: self.chunks[0].body.start }
    }

    /// Every message of a known `kind`.
    #[inline]
    pub fn all(&self, kind: MessageKind) -> impl Iterator<Item = (Slot, Message<'_>)> {
        let start = self.slot(kind).map_or(self.image.len(), |slot| slot.0 as usize);
        let most = match kind {
            MessageKind::ATTRIBUTE => self.attribute_count(),
            MessageKind::LINK => self.link_count(),
            _ => usize::MAX,
        };
        self.messages_from(start).filter(move |(_, message)| message.kind == kind).take(most)
    }

    /// Whether any message may be shared.
    #[inline]
    pub fn may_share(&self) -> bool {
        self.flags & flags::SHARED != 0
    }

    /// Whether there are [`unknown`](Self::unknown) messages.
    #[inline]
    pub fn has_unknown(&self) -> bool {
        self.counts.unknown > 0
    }

    /// The messages that neither the specification nor Pentad defines.
    pub fn unknown(&self) -> impl Iterator<Item = (Slot, Message<'_>)> {
        self.private().filter(|(_, message)| !Anchor::is_in(message))
    }

    /// The message that leads to a dataset's checksums.
    #[inline]
    pub fn checksum_anchor(&self) -> Option<(Slot, Message<'_>)> {
        self.private().find(|(_, message)| Anchor::is_in(message))
    }

    /// The messages of kinds that the specification does not define.
    #[inline]
    fn private(&self) -> impl Iterator<Item = (Slot, Message<'_>)> {
        self.messages().filter(|(_, message)| !message.kind.is_known()).take(self.counts.unknown as usize)
    }

    /// The address and size of each chunk.
    pub fn extents(&self) -> impl Iterator<Item = (Address, u64)> {
        self.chunks.iter().map(|chunk| (chunk.address, (self.end_of(chunk) - chunk.start) as u64))
    }

    /// The number and address of each chunk that has changed since the last call.
    pub fn take_changed(&self) -> impl DoubleEndedIterator<Item = (usize, Address)> {
        // The first chunk of version 1 counts the messages in all of them.
        let has_changed = |index, chunk: &Chunk| chunk.dirty.take() || (index == 0 && self.prefix.version == 1);
        let chunks = self.chunks.iter().enumerate();
        chunks.filter(move |&(index, chunk)| has_changed(index, chunk)).map(|(index, chunk)| (index, chunk.address))
    }

    /// Encodes one chunk.
    pub fn encode_chunk(&self, index: usize, out: &mut Encoder) {
        let chunk = &self.chunks[index];
        out.bytes(&self.image[chunk.start..chunk.body.end]);
        if self.prefix.version > 1 {
            out.checksum();
        } else if index == 0 {
            // libhdf5 takes the count as a hint, and needs only that it is not zero.
            let count = u16::try_from(self.counts.messages as usize + self.holes.len()).unwrap_or(u16::MAX);
            out.written()[2..4].copy_from_slice(&count.to_le_bytes());
        }
    }

    /// How the bytes are spent, as libhdf5 counts them.
    pub fn usage(&self) -> Usage {
        let mut usage = Usage {
            version: self.prefix.version,
            flags: if self.prefix.version == 1 { self.prefix.flags() } else { self.image[5] },
            chunks: self.chunks.len() as u32,
            total: self.image.len() as u64,
            free: self.chunks.iter().map(|chunk| chunk.gap as u64).sum(),
            ..Usage::default()
        };
        for (_, message) in self.messages() {
            match message.kind {
                MessageKind::NULL => usage.free += (self.overhead + message.data.len()) as u64,
                MessageKind::CONTINUATION => {}
                _ => usage.data += message.data.len() as u64,
            }
            let bit = 1 << message.kind.0.min(MessageKind::KNOWN as u16);
            usage.messages += 1;
            usage.present |= bit;
            usage.shared |= if message.is_shared() { bit } else { 0 };
        }
        usage.overhead = usage.total - usage.free - usage.data;
        usage
    }

    #[inline]
    fn empty(prefix: Prefix, widths: Widths, image: Vec<u8>) -> Self {
        Self {
            overhead: prefix.message_overhead(),
            prefix,
            widths,
            image,
            chunks: SmallVec::new(),
            holes: SmallVec::new(),
            first: [ABSENT; _],
            counts: Counts::default(),
            moves: 0,
            flags: 0,
        }
    }

    #[inline]
    fn messages_from(&self, at: usize) -> Messages<'_> {
        Messages { header: self, chunk: self.chunk_of(at), at }
    }

    #[inline]
    fn chunk_of(&self, at: usize) -> usize {
        if self.chunks.len() == 1 { 0 } else { self.chunks.partition_point(|chunk| chunk.start <= at) - 1 }
    }

    /// The size of a chunk's checksum, and of a continuation chunk's signature.
    #[inline]
    fn trailer(&self) -> usize {
        if self.prefix.version == 1 { 0 } else { 4 }
    }

    fn end_of(&self, chunk: &Chunk) -> usize {
        chunk.body.end + self.trailer()
    }

    /// Enters a message that is not null in the summaries.
    #[inline(always)]
    fn note(&mut self, at: usize, kind: MessageKind) {
        self.count(kind, 1);
        if let Some(first) = self.first.get_mut(usize::from(kind.0)) {
            *first = (*first).min(at as u32);
        }
    }

    #[inline(always)]
    fn count(&mut self, kind: MessageKind, change: i32) {
        let add = |count: &mut u32| *count = count.wrapping_add_signed(change);
        add(&mut self.counts.messages);
        match kind {
            MessageKind::ATTRIBUTE => add(&mut self.counts.attributes),
            MessageKind::LINK => add(&mut self.counts.links),
            _ if !kind.is_known() => add(&mut self.counts.unknown),
            _ => {}
        }
    }
}

/// The messages of a header, in order.
#[derive(Clone, Debug)]
pub struct Messages<'a> {
    header: &'a Header,
    chunk: usize,
    at: usize,
}

impl<'a> Iterator for Messages<'a> {
    type Item = (Slot, Message<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        while self.at + self.header.overhead > self.header.chunks.get(self.chunk)?.body.end {
            self.chunk += 1;
            self.at = self.header.chunks.get(self.chunk)?.body.start;
        }
        let slot = Slot(self.at as u32);
        let message = self.header.get(slot);
        self.at += self.header.overhead + message.data.len();
        Some((slot, message))
    }
}

#[cfg(test)]
mod tests;
