//! Object headers in the metadata cache, and their messages as raw bytes.
//!
//! Reading resolves shared messages. Writing shares a message if the file asks for that, and keeps the counts of
//! what messages point to: a message that points to a named type counts as one of its links.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use pentad_format::header::{CreationOrder, Header, Message, MessageKind, Phases, Prefix, Slot, Times, flags};
use pentad_format::object::{AttributeMessage, encode_time};
use pentad_format::{Address, Decoder, Widths};

use super::spec::check_phases;
use super::{ObjectSpec, shared};
use crate::meta::{Meta, Node, Sink, Source};
use crate::space::Kind;
use crate::{Error, Result};

const STRUCTURE: &str = "object header";

/// A header, with an index of its attributes once it has too many to search.
#[derive(Clone)]
pub(crate) struct HeaderNode {
    header: Header,
    attributes: OnceLock<Box<AttributeIndex>>,
}

type AttributeIndex = HashMap<Box<[u8]>, Slot>;

impl std::ops::Deref for HeaderNode {
    type Target = Header;

    #[inline]
    fn deref(&self) -> &Header {
        &self.header
    }
}

impl Node for HeaderNode {
    type Context<'a> = ();

    fn load(source: &mut Source, address: Address, (): ()) -> Result<Self> {
        if source.revoked.contains(&address) {
            return Err(Error::invalid("the object was created in a transaction that was rolled back"));
        }
        let widths = source.widths;
        let start = source.read_up_to(STRUCTURE, address, 384)?.rest();
        let size = Header::first_chunk_size(start, widths)?;
        let image = match start.get(..size as usize) {
            Some(whole) => whole.to_vec(),
            None => source.read_vec(STRUCTURE, address, size)?,
        };
        let header = Header::decode(address, image, widths, |address, size, image| {
            // Chunks do not overlap, so together they fit in the file.
            source.check(STRUCTURE, 0, size + image.len() as u64)?;
            image.extend_from_slice(source.read(STRUCTURE, address, size)?.rest());
            Ok::<_, Error>(())
        })?;
        check_readable(&header)?;
        Ok(Self { header, attributes: OnceLock::new() })
    }

    fn store(&self, sink: &mut Sink, _: Address) -> Result<()> {
        // Later chunks first, so that a SWMR reader is never led to one that is not there yet.
        self.take_changed()
            .rev()
            .try_for_each(|(index, address)| sink.put(address, |out| self.encode_chunk(index, out)))
    }

    fn footprint(&self) -> usize {
        // Capped, so that one huge header is not evicted after each call.
        self.size().min(4 << 20)
    }

    fn is_passing(&self) -> bool {
        !super::links::has_index(self)
    }
}

impl HeaderNode {
    /// The attribute `name`, unless it is shared or absent.
    #[inline]
    pub fn attribute(&self, name: &[u8]) -> Option<(Slot, AttributeMessage<'_>)> {
        let mut all = self.all(MessageKind::ATTRIBUTE).filter_map(|(slot, found)| Some((slot, attribute_in(&found)?)));
        if self.attribute_count() <= 32 {
            return all.find(|(_, found)| found.name == name);
        }
        let index = self.attributes.get_or_init(|| Box::new(all.map(|(slot, it)| (it.name.into(), slot)).collect()));
        let slot = *index.get(name)?;
        Some((slot, attribute_in(&self.get(slot))?))
    }

    /// Keeps the index true when the message in `slot` has come, or is about to go.
    #[inline]
    fn track(&mut self, slot: Slot, has_come: bool) {
        if let Some(index) = self.attributes.get_mut()
            && let Some(AttributeMessage { name, .. }) = attribute_in(&self.header.get(slot))
        {
            if has_come {
                index.insert(name.into(), slot)
            } else {
                index.remove(name)
            };
        }
    }

    /// Runs a change that may move messages.
    fn rearrange(&mut self, change: impl FnOnce(&mut Header)) {
        let moves = self.header.moves();
        change(&mut self.header);
        if self.header.moves() != moves {
            self.attributes.take();
        }
    }
}

#[inline]
fn attribute_in<'a>(message: &Message<'a>) -> Option<AttributeMessage<'a>> {
    let is_inline_attribute = message.kind == MessageKind::ATTRIBUTE && !message.is_shared();
    is_inline_attribute.then(|| AttributeMessage::decode(message.data).ok())?
}

#[inline]
fn refuse_unknown(header: &Header, flag: u8, doing: &str) -> Result<()> {
    if header.has_unknown() { find_needed(header, flag, doing) } else { Ok(()) }
}

#[cold]
fn find_needed(header: &Header, flag: u8, doing: &str) -> Result<()> {
    match header.unknown().find(|(_, message)| message.flags & flag != 0) {
        Some((_, message)) => {
            Err(Error::unsupported(format!("{doing} an object that needs header message type {}", message.kind.0)))
        }
        None => Ok(()),
    }
}

/// Fails if the object has a message that every reader must understand, and we do not.
#[inline]
pub(super) fn check_readable(header: &Header) -> Result<()> {
    refuse_unknown(header, flags::NEEDED_TO_READ, "reading")
}

/// Fails if the object has a message that every writer must understand, and we do not.
#[inline]
pub(crate) fn check_writable(header: &Header) -> Result<()> {
    refuse_unknown(header, flags::NEEDED_TO_WRITE, "changing")
}

/// Borrows the header at `address`.
#[inline]
pub(crate) fn peek(meta: &mut Meta, address: Address) -> Result<&HeaderNode> {
    meta.peek(address, ())
}

/// Shares the header at `address`. Drop it before changing the header.
#[inline]
pub(crate) fn get(meta: &mut Meta, address: Address) -> Result<Arc<HeaderNode>> {
    meta.get(address, ())
}

#[inline]
fn modify(meta: &mut Meta, address: Address) -> Result<&mut HeaderNode> {
    let node: &mut HeaderNode = meta.modify(address, ())?;
    check_writable(node)?;
    node.header.mark_unknown();
    Ok(node)
}

/// Decodes the first message of `kind`, wherever it is stored. Padding may follow its data.
#[inline]
pub(crate) fn decode<T>(
    meta: &mut Meta,
    header: &Header,
    kind: MessageKind,
    decode: impl FnOnce(&mut Decoder) -> pentad_format::Result<T>,
) -> Result<Option<T>> {
    decode_with(Some(meta), header, kind, decode)
}

/// The same, where a header that shares no message needs no `meta`.
#[inline(always)]
pub(crate) fn decode_with<T>(
    meta: Option<&mut Meta>,
    header: &Header,
    kind: MessageKind,
    decode: impl FnOnce(&mut Decoder) -> pentad_format::Result<T>,
) -> Result<Option<T>> {
    let Some(message) = header.find(kind) else { return Ok(None) };
    let data = meta.map_or(Ok(message.data.into()), |meta| shared::resolve(meta, &message))?;
    let decoded = decode(&mut Decoder::new("header message", &data, header.widths()));
    decoded.map(Some).map_err(|error| Error::from(error).at(header.address()))
}

/// The prefix of a new header. This finds every fault in `spec`, and changes nothing.
#[inline]
pub(crate) fn plan(meta: &Meta, spec: &ObjectSpec) -> Result<Prefix> {
    check_phases(spec.attribute_phases)?;
    let mut order = spec.attribute_order;
    if !order.is_tracked() && meta.objects.shares_attributes {
        // A shared attribute's number cannot be in the message.
        order = CreationOrder::Tracked;
    }
    let needed = 1 + u8::from(order.is_tracked() || spec.large_attributes);
    let mut prefix = Prefix::plain(meta.bounds.version(STRUCTURE, [1, 2, 2, 2, 2, 2], needed)?);
    if prefix.version > 1 {
        prefix.attribute_order = order;
        prefix.attribute_phases = Some(spec.attribute_phases).filter(|&phases| phases != Phases::default());
        prefix.times = spec.track_times.then(|| {
            let now = now();
            Times { access: now, modification: now, change: now, birth: now }
        });
    }
    Ok(prefix)
}

/// Makes the header of an object with one link, with at least `min_size` bytes for messages.
/// A fault in `spec`, or a message that is too large, is found before anything changes.
pub(crate) fn create(meta: &mut Meta, spec: &ObjectSpec, messages: &[Message], min_size: usize) -> Result<Address> {
    let prefix = plan(meta, spec)?;
    let time;
    let (mut messages, timed) = (messages, &mut Vec::new());
    if spec.track_times && prefix.version == 1 && messages.iter().any(|message| message.kind == MessageKind::LAYOUT) {
        time = encode_time(now());
        timed.extend(messages.iter().copied().chain([Message::new(MessageKind::MODIFICATION_TIME, 0, &time)]));
        messages = timed;
    }
    let mut header = lay_out(prefix, meta.widths, messages, min_size)?;
    if meta.objects.shared_table.is_some() || messages.iter().any(Message::is_shared) {
        let pointers = messages.iter().map(|message| shared::admit(meta, message)).collect::<Result<Vec<_>>>()?;
        let stored: Vec<_> = messages.iter().zip(&pointers).map(|(message, at)| shared::stored(message, at)).collect();
        header = lay_out(prefix, meta.widths, &stored, min_size)?;
    }
    let address = super::rollback::allocate_header(meta, header.size() as u64)?;
    header.place(address);
    meta.insert(address, HeaderNode { header, attributes: OnceLock::new() });
    Ok(address)
}

#[inline]
fn lay_out(prefix: Prefix, widths: Widths, messages: &[Message], min_size: usize) -> Result<Header> {
    let used: usize = messages.iter().map(|message| prefix.footprint(message.data.len())).sum();
    Ok(Header::new(prefix, widths, messages, min_size.saturating_sub(used))?)
}

/// Adds `message`, even if there is one of its kind.
pub(crate) fn add(meta: &mut Meta, address: Address, message: &Message) -> Result<()> {
    let pointer = shared::admit(meta, message)?;
    add_stored(meta, address, &shared::stored(message, &pointer))
}

/// Puts `message` in place of the first of its kind, or adds it.
#[inline]
pub(crate) fn set(meta: &mut Meta, address: Address, message: &Message) -> Result<()> {
    let header = peek(meta, address)?;
    let Some(slot) = header.slot(message.kind) else { return add(meta, address, message) };
    let old = shared::Claim::of(&header.get(slot));
    // The index of shared messages may refer to the old message, so that goes first.
    old.release(meta)?;
    let pointer = shared::admit(meta, message)?;
    replace_stored(meta, address, slot, &shared::stored(message, &pointer))
}

/// Removes the first message of `kind`, and says whether there was one.
pub(crate) fn remove(meta: &mut Meta, address: Address, kind: MessageKind) -> Result<bool> {
    let header = peek(meta, address)?;
    let Some(slot) = header.slot(kind) else { return Ok(false) };
    shared::Claim::of(&header.get(slot)).release(meta)?;
    remove_stored(meta, address, slot).map(|()| true)
}

/// Adds a message as it is, leaving the counts of what it points to alone.
pub(super) fn add_stored(meta: &mut Meta, address: Address, message: &Message) -> Result<()> {
    let node = modify(meta, address)?;
    if let Some(slot) = node.header.insert(message)? {
        node.track(slot, true);
        return Ok(());
    }
    let growth = node.growth(message.data.len())?;
    match growth.extension {
        Some((chunk, size, extra)) if meta.try_extend(Kind::Header, chunk, size, extra)? => {
            modify(meta, address)?.header.extend(extra);
        }
        _ => {
            let chunk = meta.allocate(Kind::Header, growth.chunk_size)?;
            modify(meta, address)?.rearrange(|header| header.append_chunk(chunk, &growth));
        }
    }
    let node = modify(meta, address)?;
    let slot = node.header.insert(message)?.ok_or_else(|| Error::damaged(STRUCTURE, address, "it cannot grow"))?;
    node.track(slot, true);
    Ok(())
}

/// Replaces the message in `slot` with one of the same kind, as it is.
#[inline]
pub(super) fn replace_stored(meta: &mut Meta, address: Address, slot: Slot, message: &Message) -> Result<()> {
    let node = modify(meta, address)?;
    node.track(slot, false);
    if node.header.overwrite(slot, message) {
        node.track(slot, true);
        return Ok(());
    }
    remove_stored(meta, address, slot)?;
    add_stored(meta, address, message)
}

/// Removes the message in `slot`, leaving the counts of what it points to alone.
pub(super) fn remove_stored(meta: &mut Meta, address: Address, slot: Slot) -> Result<()> {
    let node = modify(meta, address)?;
    node.track(slot, false);
    let mut released = Vec::new();
    node.rearrange(|header| header.remove(slot, &mut |address, size| released.push((address, size))));
    released.into_iter().try_for_each(|(address, size)| meta.free(Kind::Header, address, size))
}

/// The data of the message in `slot`, to change in place.
#[inline]
pub(crate) fn data_mut(meta: &mut Meta, address: Address, slot: Slot) -> Result<&mut [u8]> {
    Ok(modify(meta, address)?.header.data_mut(slot))
}

/// Sets the link count of a version 1 header.
pub(super) fn set_prefix_links(meta: &mut Meta, address: Address, links: u32) -> Result<()> {
    modify(meta, address)?.header.set_links(links);
    Ok(())
}

/// Records that the object has just changed, if it keeps times.
#[inline]
pub(crate) fn touch(meta: &mut Meta, address: Address) -> Result<()> {
    let header = peek(meta, address)?;
    if let Some(times) = header.prefix().times {
        let now = now();
        if times.change != now {
            modify(meta, address)?.header.set_times(Times { access: now, change: now, ..times });
        }
    } else if let Some(slot) = header.slot(MessageKind::MODIFICATION_TIME) {
        let time = encode_time(now());
        if !header.get(slot).data.starts_with(&time) {
            replace_stored(meta, address, slot, &Message::new(MessageKind::MODIFICATION_TIME, 0, &time))?;
        }
    }
    Ok(())
}

/// Sets the object's times, of which a version 1 header keeps only `change`.
pub(super) fn set_times(meta: &mut Meta, address: Address, times: Times) -> Result<()> {
    if peek(meta, address)?.prefix().times.is_some() {
        return modify(meta, address).map(|node| node.header.set_times(times));
    }
    set(meta, address, &Message::new(MessageKind::MODIFICATION_TIME, 0, &encode_time(times.change)))
}

/// Visits the header's chunks.
pub(crate) fn extents(meta: &mut Meta, address: Address, visit: &mut dyn FnMut(Kind, Address, u64)) -> Result<()> {
    peek(meta, address)?.extents().for_each(|(address, size)| visit(Kind::Header, address, size));
    Ok(())
}

/// Frees the header's chunks, and nothing that its messages point to.
pub(crate) fn free(meta: &mut Meta, address: Address) -> Result<()> {
    get(meta, address)?.extents().try_for_each(|(address, size)| meta.free(Kind::Header, address, size))
}

fn now() -> u32 {
    pentad_store::system::seconds() as u32
}
