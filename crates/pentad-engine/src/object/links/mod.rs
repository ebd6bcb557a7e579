//! The links of one group, in whichever of the three ways it stores them.

mod dense;
mod edit;
mod list;
mod verify;

use std::ops::ControlFlow;

use pentad_format::header::{Header, Message, MessageKind, flags};
use pentad_format::object::{Collection, DenseStorage, LinkMessage};
use pentad_format::pipeline::Pipeline;
use pentad_format::symbols::SymbolTable;
use pentad_format::{Address, Decoder, Encoder, Release};

pub(super) use self::edit::{Vacancy, destroy, remove, would_strand};
pub(super) use self::list::LinkList;
pub(crate) use self::verify::verified_links;
use super::dense::Trees;
use super::{CreationOrder, GroupInfo, GroupSpec, IndexSize, Link, ObjectKind, ObjectSpec, Order, Target, header};
use crate::index::symbols::{self, Symbol};
use crate::limits::Listed;
use crate::meta::Meta;
use crate::space::Kind;
use crate::{Error, Result};

/// How a group stores its links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkStorage {
    /// In the old style: a version 1 B-tree and a local heap.
    SymbolTable,
    /// As messages in its header.
    Compact,
    /// In a fractal heap with version 2 B-trees.
    Dense,
}

/// The state of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupStatus {
    /// How it stores its links.
    pub storage: LinkStorage,
    /// The number of links.
    pub links: u64,
    /// Whether they are numbered.
    pub order: CreationOrder,
    /// The number that the next one gets.
    pub next_order: u64,
    /// Whether it is the root of a mounted file, or has one mounted on it.
    pub is_mount_point: bool,
}

#[derive(Clone, Copy)]
enum Style {
    Old(SymbolTable),
    New(Collection),
}

impl Style {
    #[inline]
    fn of(header: &Header) -> Result<Self> {
        let style = if let Some(info) = header.find(MessageKind::LINK_INFO) {
            Collection::decode(info.kind, info.data, header.widths()).map(Self::New)
        } else if let Some(table) = header.find(MessageKind::SYMBOL_TABLE) {
            SymbolTable::decode(&mut Decoder::new("symbol table message", table.data, header.widths())).map(Self::Old)
        } else {
            return Err(ObjectKind::of(header)?.mismatch(ObjectKind::Group));
        };
        style.map_err(|error| Error::from(error).at(header.address()))
    }

    #[inline]
    fn read(meta: &mut Meta, group: Address) -> Result<Self> {
        Self::of(header::peek(meta, group)?)
    }
}

/// Whether `header` is that of a group whose links lie outside it.
#[inline]
pub(super) fn has_index(header: &Header) -> bool {
    let is_dense = || matches!(Style::of(header), Ok(Style::New(Collection { dense: Some(_), .. })));
    header.has(MessageKind::SYMBOL_TABLE) || (header.has(MessageKind::LINK_INFO) && is_dense())
}

fn symbol_link(name: &[u8], symbol: Symbol) -> Link {
    Link { name: name.into(), charset: Default::default(), creation_order: None, target: symbol_target(symbol) }
}

#[inline]
fn symbol_target(symbol: Symbol) -> Target {
    match symbol {
        Symbol::Hard(address) => Target::Hard(address),
        Symbol::Soft(path) => Target::Soft(path),
    }
}

/// The message of the link `name` in a compact group.
#[inline]
fn compact_find<'a>(header: &'a Header, name: &[u8]) -> Result<Option<(pentad_format::header::Slot, LinkMessage<'a>)>> {
    for (slot, message) in header.all(MessageKind::LINK) {
        let link = LinkMessage::decode(message.data, header.widths())?;
        if link.name == name {
            return Ok(Some((slot, link)));
        }
    }
    Ok(None)
}

/// Looks `name` up, and takes from it what the caller wants.
#[inline]
fn look_up<T>(
    meta: &mut Meta,
    group: Address,
    name: &[u8],
    from_symbol: impl FnOnce(Symbol) -> T,
    from_message: impl Fn(&LinkMessage) -> pentad_format::Result<T>,
) -> Result<Option<T>> {
    let header = header::peek(meta, group)?;
    match Style::of(header)? {
        Style::Old(table) => Ok(symbols::find(meta, table, name)?.map(from_symbol)),
        Style::New(Collection { dense: None, .. }) => {
            Ok(compact_find(header, name)?.map(|(_, link)| from_message(&link)).transpose()?)
        }
        Style::New(Collection { dense: Some(storage), .. }) => {
            let mut found = None;
            dense::find(meta, storage, name, &mut |link| from_message(link).map(|value| found = Some(value)))?;
            Ok(found)
        }
    }
}

/// What the link `name` leads to.
pub(crate) fn target(meta: &mut Meta, group: Address, name: &[u8]) -> Result<Option<Target>> {
    look_up(meta, group, name, symbol_target, |link| link.target())
}

/// The link `name`.
pub(super) fn find(meta: &mut Meta, group: Address, name: &[u8]) -> Result<Option<Link>> {
    look_up(meta, group, name, |symbol| symbol_link(name, symbol), |link| link.to_link())
}

/// All the links.
pub(super) fn list(meta: &mut Meta, group: Address, order: Order) -> Result<Vec<Link>> {
    let links = packed_list(meta, group, order)?;
    let mut all = Vec::with_capacity(links.len());
    for index in 0..links.len() {
        all.push(links.get(index)?.to_link()?);
    }
    Ok(all)
}

/// The same, in less memory.
pub(super) fn packed_list(meta: &mut Meta, group: Address, order: Order) -> Result<LinkList> {
    let style = Style::read(meta, group)?;
    if order == Order::Creation && !matches!(style, Style::New(collection) if collection.order.is_tracked()) {
        return Err(Error::invalid("the group does not track the order in which its links were created"));
    }
    let (mut links, mut message) = (LinkList::new(meta), Vec::new());
    match style {
        Style::Old(table) => symbols::for_each(meta, table, &mut |meta, name, symbol| {
            message.clear();
            let out = &mut Encoder::new(&mut message, meta.widths);
            LinkMessage::encode(name, Default::default(), None, &symbol_target(symbol), out)?;
            links.push(links.len(), &message).map(ControlFlow::Continue)
        })?,
        Style::New(Collection { dense: Some(storage), .. }) => dense::list(meta, storage, &mut links)?,
        Style::New(_) => {
            let header = header::peek(meta, group)?;
            for (_, message) in header.all(MessageKind::LINK) {
                links.push(links.len(), message.data)?;
            }
        }
    }
    Listed::add(meta, group, links.quota)?;
    links.sort(order)?;
    Ok(links)
}

pub(super) fn status(meta: &mut Meta, group: Address) -> Result<GroupStatus> {
    let (storage, links, collection) = match Style::read(meta, group)? {
        Style::Old(table) => (LinkStorage::SymbolTable, symbols::count(meta, table)?, Collection::default()),
        Style::New(collection) => match collection.dense {
            Some(storage) => (LinkStorage::Dense, Trees::LINKS.count(meta, storage)?, collection),
            None => (LinkStorage::Compact, header::peek(meta, group)?.link_count() as u64, collection),
        },
    };
    let is_mount_point = meta.objects.mounts.involves(group, meta.superblock.root);
    Ok(GroupStatus { storage, links, order: collection.order, next_order: collection.next_order, is_mount_point })
}

/// Whether the group's links are numbered.
pub(super) fn link_order(meta: &mut Meta, group: Address) -> Result<CreationOrder> {
    Ok(if let Style::New(collection) = Style::read(meta, group)? { collection.order } else { Default::default() })
}

/// Some writers leave the message out, and mean the defaults.
fn group_info(header: &Header) -> Result<GroupInfo> {
    Ok(header.find(MessageKind::GROUP_INFO).map(|info| GroupInfo::decode(info.data)).transpose()?.unwrap_or_default())
}

fn pipeline(meta: &mut Meta, group: Address) -> Result<Pipeline> {
    let header = header::get(meta, group)?;
    Ok(header::decode(meta, &header, MessageKind::PIPELINE, Pipeline::decode)?.unwrap_or_default())
}

pub(super) fn spec(meta: &mut Meta, group: Address, object: ObjectSpec) -> Result<GroupSpec> {
    let info = group_info(header::peek(meta, group)?)?;
    Ok(GroupSpec {
        object,
        link_order: link_order(meta, group)?,
        info,
        heap_size_hint: 0,
        pipeline: pipeline(meta, group)?,
    })
}

/// The addresses of an old-style group's tree and heap.
pub(super) fn symbol_table(meta: &mut Meta, group: Address) -> Result<Option<(Address, Address)>> {
    Ok(if let Style::Old(table) = Style::read(meta, group)? { Some((table.tree, table.heap)) } else { None })
}

/// Visits the file space that the links take outside the header, and adds it up.
pub(super) fn extents(meta: &mut Meta, group: Address, visit: &mut dyn FnMut(Kind, Address, u64)) -> Result<IndexSize> {
    let mut size = IndexSize::default();
    match Style::read(meta, group)? {
        Style::Old(table) => symbols::extents(meta, table, &mut |kind, address, len| {
            let sum = if kind == Kind::BTree { &mut size.index } else { &mut size.heap };
            *sum = sum.saturating_add(len);
            visit(kind, address, len);
        })?,
        Style::New(Collection { dense: Some(storage), .. }) => size = Trees::LINKS.extents(meta, storage, visit)?,
        Style::New(_) => {}
    }
    Ok(size)
}

/// Makes an empty group that counts one link.
pub(super) fn create_group(meta: &mut Meta, spec: &GroupSpec) -> Result<Address> {
    let prefix = header::plan(meta, &spec.object)?;
    let GroupInfo { phases, estimated_links, estimated_name_length } = spec.info;
    spec.check()?;
    let (links, name_length) = (usize::from(estimated_links), usize::from(estimated_name_length));
    let mut bytes = Vec::with_capacity(64);
    let out = &mut Encoder::new(&mut bytes, meta.widths);
    let is_filtered = !spec.pipeline.filters.is_empty();
    if meta.bounds.low == Release::Earliest && !spec.link_order.is_tracked() && !is_filtered {
        let estimate = 8 + links * (name_length + 1).next_multiple_of(8) + 2 * meta.widths.length;
        let hint = if spec.heap_size_hint == 0 { estimate.min(1 << 20) as u64 } else { spec.heap_size_hint.into() };
        symbols::create(meta, hint)?.encode(out);
        return header::create(meta, &spec.object, &[Message::new(MessageKind::SYMBOL_TABLE, 0, &bytes)], 0);
    }

    Collection { order: spec.link_order, ..Collection::default() }.encode(MessageKind::LINK_INFO, out);
    let first = out.position();
    spec.info.encode(out);
    let second = out.position();
    if is_filtered {
        spec.pipeline.encode(spec.pipeline.version(meta.bounds)?, &mut out.nested())?;
    }
    let messages = [
        Message::new(MessageKind::LINK_INFO, 0, &bytes[..first]),
        Message::new(MessageKind::GROUP_INFO, flags::CONSTANT, &bytes[first..second]),
        Message::new(MessageKind::PIPELINE, flags::CONSTANT, &bytes[second..]),
    ];
    let messages = &messages[..2 + usize::from(is_filtered)];
    let link_size = 3 + name_length + meta.widths.address + if spec.link_order.is_tracked() { 8 } else { 0 };
    let used: usize = messages.iter().map(|message| prefix.footprint(message.data.len())).sum();
    header::create(
        meta,
        &spec.object,
        messages,
        used + links.min(phases.max_compact.into()) * prefix.footprint(link_size),
    )
}
