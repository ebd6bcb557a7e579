//! Adding and removing links, and moving a group from one way of storing them to another.

use std::collections::VecDeque;

use pentad_format::datatype::Charset;
use pentad_format::header::{Message, MessageKind, flags};
use pentad_format::object::{Collection, LinkMessage};
use pentad_format::{Address, Encoder};

use super::{Style, compact_find, dense, group_info, list, pipeline};
use crate::index::symbols::{self, Symbol};
use crate::meta::Meta;
use crate::object::dense::Trees;
use crate::object::listing::Members;
use crate::object::{GroupInfo, Link, ObjectKind, Order, Place, Target, header, lifetime};
use crate::{Error, Result};

/// A name that is free, for a link that can be stored.
pub(in crate::object) struct Vacancy<'a>(Place<'a>);

impl<'a> Vacancy<'a> {
    /// Finds all that could be wrong with the link, and changes nothing.
    #[inline]
    pub fn check(meta: &mut Meta, place: Place<'a>, target: &Target) -> Result<Self> {
        if place.name.iter().any(|&byte| byte == 0 || byte == b'/') {
            return Err(Error::invalid("a link's name cannot contain a slash or a zero byte"));
        }
        if !matches!(target, Target::Hard(_)) {
            check_symbolic(target)?;
        }
        if matches!(place.name, b"" | b".") || super::target(meta, place.group, place.name)?.is_some() {
            return Err(Error::already_exists("link", place.name));
        }
        Ok(Self(place))
    }

    /// Makes the link. The caller has counted it, if it is hard.
    pub fn fill(self, meta: &mut Meta, target: &Target) -> Result<()> {
        let Place { group, name, charset } = self.0;
        meta.objects.listings.forget(group, Members::Links);
        let mut collection = match (Style::read(meta, group)?, symbol(target, charset)) {
            (Style::Old(table), Some(symbol)) => return symbols::insert(meta, table, name, &symbol).map(drop),
            (Style::Old(_), None) => modernise(meta, group)?,
            (Style::New(collection), _) => collection,
        };
        let before = collection;
        let order = collection.order.is_tracked().then_some(collection.next_order);
        collection.next_order = collection.next_order.saturating_add(order.is_some().into());
        insert(meta, group, &mut collection, name, charset, order, target)?;
        if collection != before {
            store(meta, group, &collection)?;
        }
        header::touch(meta, group)
    }
}

fn check_symbolic(target: &Target) -> Result<()> {
    let is_text = |text: &[u8]| !text.is_empty() && !text.contains(&0);
    let is_sound = match target {
        Target::Hard(_) => true,
        Target::Soft(path) => is_text(path),
        Target::External { file, path } => is_text(file) && is_text(path),
        Target::User { class, .. } if *class < Target::EXTERNAL_CLASS => {
            return Err(Error::invalid("link classes below 64 are reserved"));
        }
        Target::User { .. } => true,
    };
    if is_sound && target.value().len() <= usize::from(u16::MAX) {
        return Ok(());
    }
    Err(Error::invalid("a link's target must be shorter than 64 KiB, and its paths not empty and with no zero byte"))
}

/// The link as an old-style group stores it, if one can.
#[inline]
fn symbol(target: &Target, charset: Charset) -> Option<Symbol> {
    match (target, charset) {
        (Target::Hard(address), Charset::Ascii) => Some(Symbol::Hard(*address)),
        (Target::Soft(path), Charset::Ascii) => Some(Symbol::Soft(path.clone())),
        _ => None,
    }
}

fn store(meta: &mut Meta, group: Address, collection: &Collection) -> Result<()> {
    let mut bytes = Vec::with_capacity(64);
    collection.encode(MessageKind::LINK_INFO, &mut Encoder::new(&mut bytes, meta.widths));
    header::set(meta, group, &Message::new(MessageKind::LINK_INFO, 0, &bytes))
}

/// Adds a link to a new-style group, which becomes dense if it must.
#[inline]
fn insert(
    meta: &mut Meta,
    group: Address,
    collection: &mut Collection,
    name: &[u8],
    charset: Charset,
    order: Option<u64>,
    target: &Target,
) -> Result<()> {
    let mut bytes = Vec::with_capacity(32 + name.len());
    LinkMessage::encode(name, charset, order, target, &mut Encoder::new(&mut bytes, meta.widths))?;
    let storage = match collection.dense {
        Some(storage) => storage,
        None => {
            let header = header::peek(meta, group)?;
            let has_room = header.link_count() < group_info(header)?.phases.max_compact.into();
            if has_room && bytes.len() <= header.prefix().max_message_size() {
                return header::add_stored(meta, group, &Message::new(MessageKind::LINK, 0, &bytes));
            }
            *collection.dense.insert(make_dense(meta, group, collection)?)
        }
    };
    dense::insert(meta, storage, name, order, &bytes)
}

fn encode(meta: &Meta, link: &Link) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let out = &mut Encoder::new(&mut bytes, meta.widths);
    LinkMessage::encode(&link.name, link.charset, link.creation_order, &link.target, out)?;
    Ok(bytes)
}

#[cold]
fn make_dense(meta: &mut Meta, group: Address, collection: &Collection) -> Result<super::DenseStorage> {
    let filters = pipeline(meta, group)?;
    let storage = dense::create(meta, collection.order, &filters)?;
    while let Some(slot) = header::peek(meta, group)?.slot(MessageKind::LINK) {
        let header = header::get(meta, group)?;
        let bytes = header.get(slot).data;
        let link = LinkMessage::decode(bytes, meta.widths)?;
        dense::insert(meta, storage, link.name, link.creation_order, bytes)?;
        drop(header);
        header::remove_stored(meta, group, slot)?;
    }
    Ok(storage)
}

/// Turns an old-style group into a new-style one, for a link that only those can hold.
#[cold]
fn modernise(meta: &mut Meta, group: Address) -> Result<Collection> {
    let links = list(meta, group, Order::Native)?;
    if let Style::Old(table) = Style::read(meta, group)? {
        symbols::destroy(meta, table)?;
    }
    if group == meta.superblock.root {
        meta.superblock.root_table = None;
    }
    header::remove(meta, group, MessageKind::SYMBOL_TABLE)?;
    let (mut collection, mut info) = (Collection::default(), Vec::new());
    store(meta, group, &collection)?;
    GroupInfo::default().encode(&mut Encoder::new(&mut info, meta.widths));
    // A root group may have the message already, for the anchors that it holds.
    if !header::peek(meta, group)?.has(MessageKind::GROUP_INFO) {
        header::set(meta, group, &Message::new(MessageKind::GROUP_INFO, flags::CONSTANT, &info))?;
    }
    for link in links {
        insert(meta, group, &mut collection, &link.name, link.charset, None, &link.target)?;
    }
    store(meta, group, &collection)?;
    Ok(collection)
}

/// Removes the link `name`, which exists. The caller sees to the count, if it is hard.
pub(in crate::object) fn remove(meta: &mut Meta, group: Address, name: &[u8]) -> Result<()> {
    meta.objects.listings.note_removal(group, Members::Links, name);
    let mut collection = match Style::read(meta, group)? {
        Style::Old(table) => return symbols::remove(meta, table, name).map(drop),
        Style::New(collection) => collection,
    };
    let before = collection;
    let left = match collection.dense {
        Some(storage) => {
            dense::remove(meta, storage, name)?;
            let left = Trees::LINKS.count(meta, storage)?;
            if left < group_info(header::peek(meta, group)?)?.phases.min_dense.max(1).into() {
                make_compact(meta, group, &mut collection)?;
            }
            left
        }
        None => {
            if let Some((slot, _)) = compact_find(header::peek(meta, group)?, name)? {
                header::remove_stored(meta, group, slot)?;
            }
            header::peek(meta, group)?.link_count() as u64
        }
    };
    if left == 0 {
        collection.next_order = 0;
    }
    if collection != before {
        store(meta, group, &collection)?;
    }
    header::touch(meta, group)
}

/// Moves the links into the header, unless one is too large for it.
fn make_compact(meta: &mut Meta, group: Address, collection: &mut Collection) -> Result<()> {
    let messages = list(meta, group, Order::Name)?.iter().map(|link| encode(meta, link)).collect::<Result<Vec<_>>>()?;
    let limit = header::peek(meta, group)?.prefix().max_message_size();
    let Some(storage) = collection.dense.take_if(|_| messages.iter().all(|bytes| bytes.len() <= limit)) else {
        return Ok(());
    };
    meta.objects.listings.forget(group, Members::Links);
    Trees::LINKS.destroy(meta, storage)?;
    messages.iter().try_for_each(|bytes| header::add_stored(meta, group, &Message::new(MessageKind::LINK, 0, bytes)))
}

/// Gives up every link of a group that is being deleted, and frees their storage.
pub(in crate::object) fn destroy(meta: &mut Meta, group: Address) -> Result<()> {
    for link in list(meta, group, Order::Native)? {
        if let Target::Hard(address) = link.target {
            lifetime::release(meta, address)?;
            meta.trim()?;
        }
    }
    match Style::read(meta, group)? {
        Style::Old(table) => symbols::destroy(meta, table),
        Style::New(collection) => collection.dense.map_or(Ok(()), |storage| Trees::LINKS.destroy(meta, storage)),
    }
}

/// Whether moving the only link to `moved` into `destination` would cut both off, since only `moved` leads there.
/// The search is short, so that a move stays cheap; the caller has looked along the destination's path.
pub(in crate::object) fn would_strand(meta: &mut Meta, moved: Address, destination: Address) -> Result<bool> {
    let (mut pending, mut budget) = (VecDeque::from([moved]), 512_u64);
    while let Some(address) = pending.pop_front().filter(|_| destination != meta.superblock.root) {
        let header = header::peek(meta, address)?;
        if ObjectKind::of(header)? != ObjectKind::Group || lifetime::stored_count(header)? != 1 {
            continue;
        }
        if address == destination {
            return Ok(true);
        }
        if let Some(left) = budget.checked_sub(super::status(meta, address)?.links) {
            budget = left;
            let links = list(meta, address, Order::Native)?.into_iter();
            pending.extend(links.filter_map(|link| if let Target::Hard(to) = link.target { Some(to) } else { None }));
        }
    }
    Ok(false)
}
