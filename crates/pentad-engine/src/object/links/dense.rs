//! Links in dense storage. A record is a key, the name's hash or the link's number, and then a heap id.

use std::ops::ControlFlow;

use pentad_format::object::{DenseStorage, LinkMessage};
use pentad_format::pipeline::Pipeline;
use pentad_format::{Decoder, Widths, checksum};
use smallvec::SmallVec;

use super::list::LinkList;
use crate::heap::fractal::{FractalHeap, Plan};
use crate::index::btree2::{Key, by_hash, by_record};
use crate::meta::Meta;
use crate::object::CreationOrder;
use crate::object::dense::Trees;
use crate::{Error, Result};

type OnMatch<'a> = &'a mut dyn FnMut(&LinkMessage) -> pentad_format::Result<()>;

#[inline]
fn read<'a>(meta: &'a mut Meta, storage: DenseStorage, id: &'a [u8]) -> Result<LinkMessage<'a>> {
    let widths = meta.widths;
    Ok(LinkMessage::decode(FractalHeap::open(meta, storage.heap)?.get(meta, id)?, widths)?)
}

/// Compares `name` with a record of the index by name, and shows `on_match` the link that has it.
#[inline]
fn by_name(storage: DenseStorage, hash: u32, name: &[u8], on_match: OnMatch) -> impl Key {
    by_hash::<0>(hash, move |meta, record| {
        let link = read(meta, storage, &record[4..])?;
        let ordering = name.cmp(link.name);
        if ordering.is_eq() {
            on_match(&link)?;
        }
        Ok(ordering)
    })
}

fn by_order(order: u64) -> impl Key {
    by_record(move |record| Ok(order.cmp(&Decoder::new("link index record", record, Widths::default()).u64()?)))
}

pub(super) fn create(meta: &mut Meta, order: CreationOrder, filters: &Pipeline) -> Result<DenseStorage> {
    let filters = Some(filters).filter(|filters| !filters.is_empty());
    Trees::LINKS.create(meta, Plan::LINKS, filters, order, |id| [4 + id, 8 + id])
}

/// Shows `on_match` the link `name`, if there is one.
pub(super) fn find(meta: &mut Meta, storage: DenseStorage, name: &[u8], on_match: OnMatch) -> Result<()> {
    Trees::LINKS.by_name(meta, storage)?.find(meta, by_name(storage, checksum(name), name, on_match)).map(drop)
}

/// Adds all the links to `links`, ranked by the hashes of their names.
pub(super) fn list(meta: &mut Meta, storage: DenseStorage, links: &mut LinkList) -> Result<()> {
    let (tree, mut ids) = (Trees::LINKS.by_name(meta, storage)?, Vec::new());
    tree.for_each(meta, 0, &mut |_, record| {
        ids.extend_from_slice(record.get(4..).unwrap_or_default());
        Ok(ControlFlow::Continue(()))
    })?;
    let ids = ids.chunks_exact(tree.record_size().saturating_sub(4).max(1));
    links.reserve(ids.len());
    FractalHeap::open(meta, storage.heap)?.get_many(meta, ids, &mut |rank, message| links.push(rank, message))
}

/// Adds the `message` of a link whose name is free.
pub(super) fn insert(
    meta: &mut Meta,
    storage: DenseStorage,
    name: &[u8],
    order: Option<u64>,
    message: &[u8],
) -> Result<()> {
    let id = FractalHeap::open(meta, storage.heap)?.insert(meta, message)?;
    let record = |key: &[u8]| {
        let mut record = SmallVec::<[u8; 24]>::from_slice(key);
        record.extend_from_slice(&id);
        record
    };
    let (tree, hash) = (Trees::LINKS.by_name(meta, storage)?, checksum(name));
    let mut clash = tree.insert(meta, &record(&hash.to_le_bytes()), by_name(storage, hash, name, &mut |_| Ok(())))?;
    if let Some((tree, order)) = Trees::LINKS.by_order(meta, storage)?.zip(order) {
        clash = clash.or(tree.insert(meta, &record(&order.to_le_bytes()), by_order(order))?);
    }
    clash.map_or(Ok(()), |_| Err(Error::damaged("link index", storage.by_name, "two links share a name or a number")))
}

pub(super) fn remove(meta: &mut Meta, storage: DenseStorage, name: &[u8]) -> Result<()> {
    let mut order = None;
    let mut note_order = |link: &LinkMessage| {
        order = link.creation_order;
        Ok(())
    };
    let removed =
        Trees::LINKS.by_name(meta, storage)?.remove(meta, by_name(storage, checksum(name), name, &mut note_order))?;
    if let Some((tree, order)) = Trees::LINKS.by_order(meta, storage)?.zip(order) {
        tree.remove(meta, by_order(order))?;
    }
    removed.map_or(Ok(()), |record| FractalHeap::open(meta, storage.heap)?.remove(meta, &record[4..]))
}
