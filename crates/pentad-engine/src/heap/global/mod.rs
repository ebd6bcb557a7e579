//! The global heap: variable-length data, regions and the mappings of virtual datasets.
//!
//! An object is removed with its element only if its reference count is one. We write that count for
//! variable-length data, which every library copies by value. libhdf5 writes zero, which proves nothing.

mod elements;
mod load;
mod many;
mod references;
mod sink;
mod source;

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use pentad_format::Address;
pub(crate) use pentad_format::global_heap::GlobalId;
use pentad_format::global_heap::{Collection, MIN_SIZE};

pub(crate) use self::elements::{duplicate, extents, release, release_replaced, share};
pub(crate) use self::many::store_many;
pub(crate) use self::sink::HeapSink;
pub(crate) use self::source::HeapSource;
use crate::meta::{Meta, Node, Sink, Source};
use crate::{Error, Kind, Result};

const NAME: &str = "global heap collection";

/// The reference count of an object that belongs to one element.
const SOLE: u16 = 1;

/// The reference count of an object that anything may point to.
const UNCOUNTED: u16 = 0;

/// A collection that takes single objects grows to this size. Each flush writes it whole.
const MAX_SHARED_SIZE: usize = 16 << 10;

/// How many collections are remembered as places for new objects.
const MAX_OPEN: usize = 8;

/// What a file remembers of its global heap while it is open.
#[derive(Default)]
pub(crate) struct GlobalHeap {
    /// Collections and their room, the most recently used last.
    open: Vec<(Address, usize)>,
    /// Shared with each [`HeapSource`] made since objects were last doomed.
    readers: Arc<()>,
    /// Objects that no element points to, after the readers that may still have fetched one.
    doomed: VecDeque<(Weak<()>, Vec<GlobalId>)>,
}

impl GlobalHeap {
    fn note_room(&mut self, address: Address, room: usize) {
        self.open.retain(|open| open.0 != address);
        if self.open.len() == MAX_OPEN {
            let fullest = (0..MAX_OPEN).min_by_key(|&at| self.open[at].1);
            self.open.remove(fullest.unwrap_or(0));
        }
        self.open.push((address, room));
    }
}

impl Node for Collection {
    type Context<'a> = ();

    fn load(source: &mut Source, address: Address, (): ()) -> Result<Self> {
        Ok(Self::decode(read_image(source, address)?, source.widths)?)
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.encode(out))
    }

    fn footprint(&self) -> usize {
        Collection::footprint(self)
    }
}

fn read_size(source: &mut Source, address: Address) -> Result<u64> {
    let header = Collection::header_size(source.widths) as u64;
    Ok(Collection::decode_size(&mut source.read(NAME, address, header)?)?)
}

fn read_image(source: &mut Source, address: Address) -> Result<Vec<u8>> {
    let size = read_size(source, address)?;
    source.read_vec(NAME, address, size)
}

#[cold]
fn missing(id: GlobalId) -> Error {
    Error::damaged(NAME, id.collection, format!("it has no object {}", id.index))
}

/// An object's bytes.
pub(crate) fn get(meta: &mut Meta, id: GlobalId) -> Result<&[u8]> {
    meta.peek::<Collection>(id.collection, ())?.get(id.index).ok_or_else(|| missing(id))
}

/// Adds an object that stays until [`remove`] is called.
pub(crate) fn insert(meta: &mut Meta, data: &[u8]) -> Result<GlobalId> {
    insert_counted(meta, data, UNCOUNTED)
}

fn insert_counted(meta: &mut Meta, data: &[u8], owners: u16) -> Result<GlobalId> {
    let at = find_room(meta, Collection::need(data.len(), meta.widths))?;
    let address = meta.global_heap.open[at].0;
    let collection = meta.modify::<Collection>(address, ())?;
    let index = collection.insert(data, owners).ok_or_else(|| Error::damaged(NAME, address, "it is overfull"))?;
    meta.global_heap.open[at].1 = collection.room();
    Ok(GlobalId { collection: address, index })
}

/// The position, among the open collections, of one with `need` bytes of room.
fn find_room(meta: &mut Meta, need: usize) -> Result<usize> {
    if let Some(at) = meta.global_heap.open.iter().rposition(|&(_, room)| room >= need) {
        return Ok(at);
    }
    if let Some(&(address, _)) = meta.global_heap.open.last() {
        let collection = meta.peek::<Collection>(address, ())?;
        let (size, wanted) = (collection.size(), collection.used() + need);
        let may_grow = size < wanted && wanted <= MAX_SHARED_SIZE;
        if may_grow && meta.try_extend(Kind::GlobalHeap, address, size as u64, (wanted - size) as u64)? {
            meta.modify::<Collection>(address, ())?.set_size(wanted);
            return Ok(meta.global_heap.open.len() - 1);
        }
    }
    let size = MIN_SIZE.max(Collection::header_size(meta.widths) + need);
    let (address, collection) = (meta.allocate(Kind::GlobalHeap, size as u64)?, Collection::new(size, meta.widths));
    meta.global_heap.note_room(address, collection.room());
    meta.insert(address, collection);
    Ok(meta.global_heap.open.len() - 1)
}

/// Removes an object, and its collection with the last one.
pub(crate) fn remove(meta: &mut Meta, id: GlobalId) -> Result<()> {
    let collection = meta.modify::<Collection>(id.collection, ())?;
    collection.remove(id.index);
    let (count, size, room) = (collection.count(), collection.size(), collection.room());
    if count == 0 {
        meta.global_heap.open.retain(|open| open.0 != id.collection);
        return meta.free(Kind::GlobalHeap, id.collection, size as u64);
    }
    meta.global_heap.note_room(id.collection, room);
    Ok(())
}

/// Removes `ids` once no reader can still hold one.
fn doom(meta: &mut Meta, mut ids: Vec<GlobalId>) -> Result<()> {
    if !ids.is_empty() {
        // Each collection is then visited once, and an id that a damaged file repeats counts once.
        ids.sort_unstable_by_key(|id| (id.collection, id.index));
        ids.dedup();
        let readers = Arc::downgrade(&std::mem::take(&mut meta.global_heap.readers));
        meta.global_heap.doomed.push_back((readers, ids));
        meta.note_change();
    }
    settle(meta)
}

/// Removes the doomed objects whose readers have finished.
pub(crate) fn settle(meta: &mut Meta) -> Result<()> {
    while let Some((_, ids)) = meta.global_heap.doomed.pop_front_if(|(readers, _)| readers.strong_count() == 0) {
        for id in ids {
            remove(meta, id)?;
            meta.trim()?;
        }
    }
    Ok(())
}
