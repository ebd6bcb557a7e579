//! One index of shared messages: a list or a B-tree of records, and the heap that they point into.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use pentad_format::header::MessageKind;
use pentad_format::object::{SharedIndex, SharedLocation, SharedRecord};
use pentad_format::{Address, Encoder};

use super::table;
use crate::heap::fractal::{FractalHeap, Plan};
use crate::index::btree2::{BTree2, Key, by_hash};
use crate::meta::{Meta, Node, Sink, Source};
use crate::object::dense::{NODES, summing};
use crate::object::{IndexSize, header};
use crate::space::Kind;
use crate::{Error, Result};

const TREE_KIND: u8 = 7;

#[derive(Clone)]
struct List(Vec<SharedRecord>);

impl Node for List {
    type Context<'a> = SharedIndex;

    fn load(source: &mut Source, address: Address, index: SharedIndex) -> Result<Self> {
        let widths = source.widths;
        let bytes = source.read("shared message list", address, index.spec.list_size(widths) as u64)?.rest();
        Ok(Self(SharedRecord::decode_list(bytes, index.count.into(), widths)?))
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| SharedRecord::encode_list(&self.0, out))
    }

    fn footprint(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

/// An index that has its records and its heap.
#[derive(Clone, Copy)]
struct Open {
    entry: SharedIndex,
    records: Address,
    heap: FractalHeap,
}

/// The data of the message with this id in the file's heap for `kind`.
pub(in crate::object) fn read(meta: &mut Meta, kind: MessageKind, id: [u8; 8]) -> Result<Vec<u8>> {
    let heap = table::find(meta, kind)?.and_then(|index| index.heap);
    let heap = heap.ok_or_else(|| pentad_format::Error::invalid("shared message", "the file has no heap for it"))?;
    Ok(FractalHeap::open(meta, heap)?.get(meta, &id)?.to_vec())
}

/// Counts a use of a message, if the file shares such. Returns its id, and whether it is new to the index.
pub(super) fn share(meta: &mut Meta, kind: MessageKind, data: &[u8]) -> Result<Option<([u8; 8], bool)>> {
    let Some(entry) = table::find(meta, kind)?.filter(|entry| data.len() as u64 >= entry.spec.min_size.into()) else {
        return Ok(None);
    };
    let mut index = match Open::of(meta, entry)? {
        Some(index) => index,
        None => Open::create(meta, entry)?,
    };
    let hash = SharedRecord::hash(kind, data);
    let found = index.find(meta, hash, data)?.map(|record| record.location);
    let (uses, id) = match found {
        Some(SharedLocation::Heap { uses, id }) => (uses.saturating_add(1), id),
        // Its first user keeps the copy in its header.
        Some(SharedLocation::Header { .. }) => (2, index.heap.insert_message(meta, data)?),
        // The table could not count another.
        None if entry.count == u16::MAX => return Ok(None),
        None => (1, index.heap.insert_message(meta, data)?),
    };
    let record = SharedRecord { hash, location: SharedLocation::Heap { uses, id } };
    if found.is_some() {
        index.replace(meta, data, record)?;
    } else {
        if !index.entry.is_btree && index.entry.count >= index.entry.spec.max_list {
            index.convert(meta)?;
        }
        index.insert(meta, data, record)?;
        index.save(meta)?;
    }
    Ok(Some((id, found.is_none())))
}

/// Gives up a use of a message. Returns how many are left, if it was in an index.
pub(super) fn unshare(meta: &mut Meta, kind: MessageKind, data: &[u8]) -> Result<Option<u32>> {
    let Some(entry) = table::find(meta, kind)? else { return Ok(None) };
    let Some(mut index) = Open::of(meta, entry)? else { return Ok(None) };
    let Some(record) = index.find(meta, SharedRecord::hash(kind, data), data)? else { return Ok(None) };
    if let SharedLocation::Heap { uses: uses @ 2.., id } = record.location {
        index.replace(meta, data, SharedRecord { location: SharedLocation::Heap { uses: uses - 1, id }, ..record })?;
        return Ok(Some(uses - 1));
    }
    index.remove(meta, data, record)?;
    if let SharedLocation::Heap { id, .. } = record.location {
        index.heap.remove(meta, &id)?;
    }
    let left = if index.entry.is_btree { index.tree(meta)?.count(meta)? } else { index.entry.count.into() };
    if left == 0 {
        index.free_records(meta)?;
        index.heap.destroy(meta)?;
        table::update(meta, SharedIndex { is_btree: false, count: 0, index: None, heap: None, ..entry })?;
        return Ok(Some(0));
    }
    if index.entry.is_btree && left < entry.spec.min_btree.into() && left <= entry.spec.max_list.into() {
        index.convert(meta)?;
    }
    index.save(meta).map(|()| Some(0))
}

pub(super) fn extents(
    meta: &mut Meta,
    entry: SharedIndex,
    size: &mut IndexSize,
    visit: &mut dyn FnMut(Kind, Address, u64),
) -> Result<()> {
    let Some(index) = Open::of(meta, entry)? else {
        // libhdf5 counts a list that is yet to be made.
        size.index += if entry.is_btree { 0 } else { entry.spec.list_size(meta.widths) as u64 };
        return Ok(());
    };
    index.all(meta)?;
    if entry.is_btree {
        index.tree(meta)?.extents(meta, &mut summing(&mut size.index, visit))?;
    } else {
        summing(&mut size.index, visit)(Kind::BTree, index.records, entry.spec.list_size(meta.widths) as u64);
    }
    index.heap.extents(meta, &mut summing(&mut size.heap, visit))
}

impl Open {
    fn of(meta: &mut Meta, entry: SharedIndex) -> Result<Option<Self>> {
        let Some((records, heap)) = entry.index.zip(entry.heap) else { return Ok(None) };
        Ok(Some(Self { entry, records, heap: FractalHeap::open(meta, heap)? }))
    }

    fn create(meta: &mut Meta, entry: SharedIndex) -> Result<Self> {
        let mut index = Self { entry, records: 0, heap: FractalHeap::create(meta, Plan::ATTRIBUTES, None)? };
        index.begin_records(meta, entry.spec.max_list == 0)?;
        Ok(index)
    }

    fn save(&self, meta: &mut Meta) -> Result<()> {
        table::update(meta, SharedIndex { index: Some(self.records), heap: Some(self.heap.address()), ..self.entry })
    }

    fn tree(&self, meta: &mut Meta) -> Result<BTree2> {
        BTree2::open(meta, self.records, TREE_KIND)
    }

    fn list_mut<'a>(&self, meta: &'a mut Meta) -> Result<&'a mut Vec<SharedRecord>> {
        Ok(&mut meta.modify::<List>(self.records, self.entry)?.0)
    }

    fn message(&self, meta: &mut Meta, location: SharedLocation) -> Result<Vec<u8>> {
        match location {
            SharedLocation::Heap { id, .. } => Ok(self.heap.get(meta, &id)?.to_vec()),
            SharedLocation::Header { kind, index, address } => {
                let found = header::peek(meta, address)?.all(kind).nth(index.into());
                let missing = || Error::damaged("object header", address, "it lacks a message that it shares");
                Ok(found.ok_or_else(missing)?.1.data.to_vec())
            }
        }
    }

    /// Records go by hash, then by length, then by bytes. A message in a header may be padded.
    fn compare(&self, meta: &mut Meta, hash: u32, data: &[u8], record: SharedRecord) -> Result<Ordering> {
        if hash != record.hash {
            return Ok(hash.cmp(&record.hash));
        }
        let mut other = self.message(meta, record.location)?;
        if let SharedLocation::Header { .. } = record.location {
            other.truncate(data.len());
        }
        Ok((data.len(), data).cmp(&(other.len(), &other)))
    }

    fn key(self, hash: u32, data: &[u8]) -> impl Key {
        by_hash::<1>(hash, move |meta, record| {
            self.compare(meta, hash, data, SharedRecord::decode(record, meta.widths)?)
        })
    }

    fn position(&self, meta: &mut Meta, hash: u32, data: &[u8]) -> Result<Option<(usize, SharedRecord)>> {
        for (position, &record) in meta.get::<List>(self.records, self.entry)?.0.iter().enumerate() {
            if self.compare(meta, hash, data, record)?.is_eq() {
                return Ok(Some((position, record)));
            }
        }
        Ok(None)
    }

    fn find(&self, meta: &mut Meta, hash: u32, data: &[u8]) -> Result<Option<SharedRecord>> {
        if !self.entry.is_btree {
            return Ok(self.position(meta, hash, data)?.map(|(_, record)| record));
        }
        let found = self.tree(meta)?.find(meta, self.key(hash, data))?;
        Ok(found.map(|record| SharedRecord::decode(&record, meta.widths)).transpose()?)
    }

    fn all(&self, meta: &mut Meta) -> Result<Vec<SharedRecord>> {
        if !self.entry.is_btree {
            return Ok(meta.peek::<List>(self.records, self.entry)?.0.clone());
        }
        let mut records = Vec::new();
        self.tree(meta)?.for_each(meta, 0, &mut |meta, record| {
            records.push(SharedRecord::decode(record, meta.widths)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(records)
    }

    fn insert(&mut self, meta: &mut Meta, data: &[u8], record: SharedRecord) -> Result<()> {
        if self.entry.is_btree {
            self.tree(meta)?.insert(meta, &encode(meta, record), self.key(record.hash, data))?;
        } else {
            self.list_mut(meta)?.push(record);
        }
        self.entry.count = self.entry.count.wrapping_add(1);
        Ok(())
    }

    fn replace(&self, meta: &mut Meta, data: &[u8], record: SharedRecord) -> Result<()> {
        if self.entry.is_btree {
            let bytes = encode(meta, record);
            let mut overwrite = |old: &mut [u8]| old.iter_mut().zip(&bytes).for_each(|(old, new)| *old = *new);
            self.tree(meta)?.update(meta, self.key(record.hash, data), &mut overwrite)?;
        } else if let Some((position, _)) = self.position(meta, record.hash, data)? {
            self.list_mut(meta)?[position] = record;
        }
        Ok(())
    }

    fn remove(&mut self, meta: &mut Meta, data: &[u8], record: SharedRecord) -> Result<()> {
        if self.entry.is_btree {
            self.tree(meta)?.remove(meta, self.key(record.hash, data))?;
        } else {
            self.list_mut(meta)?.retain(|other| *other != record);
        }
        self.entry.count = self.entry.count.wrapping_sub(1);
        Ok(())
    }

    fn begin_records(&mut self, meta: &mut Meta, is_btree: bool) -> Result<()> {
        (self.entry.is_btree, self.entry.count) = (is_btree, 0);
        if is_btree {
            self.records = BTree2::create(meta, TREE_KIND, SharedRecord::size(meta.widths), NODES)?.address();
        } else {
            self.records = meta.allocate(Kind::BTree, self.entry.spec.list_size(meta.widths) as u64)?;
            meta.insert(self.records, List(Vec::new()));
        }
        Ok(())
    }

    fn free_records(&self, meta: &mut Meta) -> Result<()> {
        if self.entry.is_btree {
            return self.tree(meta)?.destroy(meta);
        }
        meta.free(Kind::BTree, self.records, self.entry.spec.list_size(meta.widths) as u64)
    }

    /// Turns a list into a B-tree, or the reverse.
    fn convert(&mut self, meta: &mut Meta) -> Result<()> {
        let records = self.all(meta)?;
        self.free_records(meta)?;
        self.begin_records(meta, !self.entry.is_btree)?;
        records.into_iter().try_for_each(|record| {
            let data = self.message(meta, record.location)?;
            self.insert(meta, &data, record)
        })
    }
}

fn encode(meta: &Meta, record: SharedRecord) -> Vec<u8> {
    let mut bytes = Vec::new();
    record.encode(&mut Encoder::new(&mut bytes, meta.widths));
    bytes
}
