//! Attributes in dense storage. A shared one has records, but its message is in the file's heap.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use pentad_format::checksum;
use pentad_format::header::{MessageKind, flags};
use pentad_format::object::{AttributeRecord, DenseStorage};

use super::{Home, Stored};
use crate::heap::fractal::{FractalHeap, Plan};
use crate::index::btree2::{Key, by_hash, by_record};
use crate::meta::Meta;
use crate::object::dense::Trees;
use crate::object::{CreationOrder, shared};
use crate::{Error, Result};

const TREES: Trees = Trees::ATTRIBUTES;

/// Where a record of the index by name has the hash.
const HASH: usize = AttributeRecord::BY_ORDER_SIZE;

fn read(meta: &mut Meta, storage: DenseStorage, record: AttributeRecord) -> Result<Stored> {
    let shared = (record.flags & flags::SHARED != 0).then_some(record.id);
    let bytes = match shared {
        Some(id) => shared::read(meta, MessageKind::ATTRIBUTE, id)?,
        None => FractalHeap::open(meta, storage.heap)?.get(meta, &record.id)?.to_vec(),
    };
    Ok(Stored { bytes, shared, order: record.order, home: Home::Dense(storage, record.id) })
}

/// Compares `name` with a record of the index by name, and leaves the attribute that has it in `found`.
fn by_name(storage: DenseStorage, name: &[u8], found: &mut Option<Stored>) -> impl Key {
    by_hash::<HASH>(checksum(name), move |meta, record| {
        let stored = read(meta, storage, AttributeRecord::decode(record)?)?;
        let ordering = name.cmp(stored.message()?.name);
        if ordering.is_eq() {
            *found = Some(stored);
        }
        Ok(ordering)
    })
}

fn by_order(order: u32) -> impl Key {
    by_record(move |record| Ok(order.cmp(&AttributeRecord::decode(record)?.order)))
}

pub(super) fn create(meta: &mut Meta, order: CreationOrder) -> Result<DenseStorage> {
    TREES.create(meta, Plan::ATTRIBUTES, None, order, |_| {
        [AttributeRecord::BY_NAME_SIZE, AttributeRecord::BY_ORDER_SIZE]
    })
}

pub(super) fn find(meta: &mut Meta, storage: DenseStorage, name: &[u8]) -> Result<Option<Stored>> {
    let mut found = None;
    TREES.by_name(meta, storage)?.find(meta, by_name(storage, name, &mut found))?;
    Ok(found)
}

pub(super) fn for_each(
    meta: &mut Meta,
    storage: DenseStorage,
    visit: &mut dyn FnMut(&mut Meta, Stored) -> Result<()>,
) -> Result<()> {
    TREES.by_name(meta, storage)?.for_each(meta, 0, &mut |meta, record| {
        let stored = read(meta, storage, AttributeRecord::decode(record)?)?;
        visit(meta, stored).map(ControlFlow::Continue)
    })
}

/// Adds an attribute whose name is free: its `message`, or only its id if it is `shared`.
pub(super) fn insert(
    meta: &mut Meta,
    storage: DenseStorage,
    name: &[u8],
    order: u32,
    message: &[u8],
    shared: Option<[u8; 8]>,
) -> Result<()> {
    let id = match shared {
        Some(id) => id,
        None => FractalHeap::open(meta, storage.heap)?.insert_message(meta, message)?,
    };
    let flags = if shared.is_some() { flags::SHARED } else { 0 };
    let record = AttributeRecord { id, flags, order, hash: checksum(name) }.encode();
    let mut clash = TREES.by_name(meta, storage)?.insert(meta, &record, by_name(storage, name, &mut None))?;
    if let Some(tree) = TREES.by_order(meta, storage)? {
        clash = clash.or(tree.insert(meta, &record[..AttributeRecord::BY_ORDER_SIZE], by_order(order))?);
    }
    let why = "two attributes share a name or a number";
    clash.map_or(Ok(()), |_| Err(Error::damaged("attribute index", storage.by_name, why)))
}

/// Takes an attribute out, leaving the counts of what it points to alone.
pub(super) fn remove(meta: &mut Meta, storage: DenseStorage, id: [u8; 8], stored: &Stored) -> Result<()> {
    TREES.by_name(meta, storage)?.remove(meta, by_name(storage, stored.message()?.name, &mut None))?;
    if let Some(tree) = TREES.by_order(meta, storage)? {
        tree.remove(meta, by_order(stored.order))?;
    }
    if stored.shared.is_some() { Ok(()) } else { FractalHeap::open(meta, storage.heap)?.remove(meta, &id) }
}

/// Stores the changed elements of an attribute that is not shared.
pub(super) fn rewrite(meta: &mut Meta, storage: DenseStorage, id: [u8; 8], stored: &Stored) -> Result<()> {
    let new_id = FractalHeap::open(meta, storage.heap)?.update(meta, &id, &stored.bytes)?;
    if new_id[..] == id {
        return Ok(());
    }
    let mut repoint = |record: &mut [u8]| record.iter_mut().zip(&new_id).for_each(|(old, new)| *old = *new);
    // The old id leads nowhere now, so its record is known by that id.
    let mut unmatched = None;
    let name = stored.message()?.name;
    let mut by_name = by_name(storage, name, &mut unmatched);
    let key = by_hash::<HASH>(checksum(name), |meta, record| {
        let is_own = AttributeRecord::decode(record).is_ok_and(|own| own.id == id && own.flags & flags::SHARED == 0);
        if is_own { Ok(Ordering::Equal) } else { by_name.break_tie(meta, record) }
    });
    TREES.by_name(meta, storage)?.update(meta, key, &mut repoint)?;
    if let Some(tree) = TREES.by_order(meta, storage)? {
        tree.update(meta, by_order(stored.order), &mut repoint)?;
    }
    Ok(())
}
