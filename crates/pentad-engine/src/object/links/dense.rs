//! Links in dense storage. A record is a key, the name's hash or the link's number, and then a heap id.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use pentad_format::object::{DenseStorage, LinkMessage};
use pentad_format::pipeline::Pipeline;
use pentad_format::{Decoder, Widths, checksum};
use smallvec::SmallVec;

use crate::heap::fractal::{FractalHeap, Plan};
use crate::limits::Quota;
use crate::meta::Meta;
use crate::object::dense::Trees;
use crate::object::{CreationOrder, Link};
use crate::{Error, Result};

type OnMatch<'a> = &'a mut dyn FnMut(&LinkMessage) -> pentad_format::Result<()>;

#[inline]
fn fields(record: &[u8]) -> Decoder<'_> {
    Decoder::new("link index record", record, Widths::default())
}

#[inline]
fn read<'a>(meta: &'a mut Meta, storage: DenseStorage, id: &'a [u8]) -> Result<LinkMessage<'a>> {
    let widths = meta.widths;
    Ok(LinkMessage::decode(FractalHeap::open(meta, storage.heap)?.get(meta, id)?, widths)?)
}

/// Compares `name` with a record of the index by name, and shows `on_match` the link that has it.
#[inline]
fn by_name(storage: DenseStorage, name: &[u8], on_match: OnMatch) -> impl FnMut(&mut Meta, &[u8]) -> Result<Ordering> {
    let hash = checksum(name);
    move |meta, record| {
        let mut record = fields(record);
        let by_hash = hash.cmp(&record.u32()?);
        if by_hash.is_ne() {
            return Ok(by_hash);
        }
        let link = read(meta, storage, record.rest())?;
        if link.name == name {
            on_match(&link)?;
        }
        Ok(name.cmp(link.name))
    }
}

fn by_order(order: u64) -> impl FnMut(&mut Meta, &[u8]) -> Result<Ordering> {
    move |_, record| Ok(order.cmp(&fields(record).u64()?))
}

pub(super) fn create(meta: &mut Meta, order: CreationOrder, filters: &Pipeline) -> Result<DenseStorage> {
    let filters = Some(filters).filter(|filters| !filters.is_empty());
    Trees::LINKS.create(meta, Plan::LINKS, filters, order, |id| [4 + id, 8 + id])
}

/// Shows `on_match` the link `name`, if there is one.
pub(super) fn find(meta: &mut Meta, storage: DenseStorage, name: &[u8], on_match: OnMatch) -> Result<()> {
    Trees::LINKS.by_name(meta, storage)?.find(meta, &mut by_name(storage, name, on_match)).map(drop)
}

/// All the links, by the hashes of their names.
pub(super) fn list(meta: &mut Meta, storage: DenseStorage, quota: &mut Quota) -> Result<Vec<Link>> {
    let mut links = Vec::new();
    Trees::LINKS.by_name(meta, storage)?.for_each(meta, 0, &mut |meta, record| {
        quota.take_link(links.push_mut(read(meta, storage, record.get(4..).unwrap_or_default())?.to_link()?))?;
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(links)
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
    let (tree, key) = (Trees::LINKS.by_name(meta, storage)?, checksum(name).to_le_bytes());
    let mut clash = tree.insert(meta, &record(&key), &mut by_name(storage, name, &mut |_| Ok(())))?;
    if let Some((tree, order)) = Trees::LINKS.by_order(meta, storage)?.zip(order) {
        clash = clash.or(tree.insert(meta, &record(&order.to_le_bytes()), &mut by_order(order))?);
    }
    clash.map_or(Ok(()), |_| Err(Error::damaged("link index", storage.by_name, "two links share a name or a number")))
}

pub(super) fn remove(meta: &mut Meta, storage: DenseStorage, name: &[u8]) -> Result<()> {
    let mut order = None;
    let mut note_order = |link: &LinkMessage| {
        order = link.creation_order;
        Ok(())
    };
    let removed = Trees::LINKS.by_name(meta, storage)?.remove(meta, &mut by_name(storage, name, &mut note_order))?;
    if let Some((tree, order)) = Trees::LINKS.by_order(meta, storage)?.zip(order) {
        tree.remove(meta, &mut by_order(order))?;
    }
    removed.map_or(Ok(()), |record| FractalHeap::open(meta, storage.heap)?.remove(meta, &record[4..]))
}
