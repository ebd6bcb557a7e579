//! Stores variable-length data. A long transfer fills collections of its own, outside the file's lock.

use pentad_array::{Item, Sink};
use pentad_format::datatype::ReferenceKind;
use pentad_format::global_heap::{Collection, Descriptor, MIN_SIZE};
use pentad_format::reference::{Element, Reference};
use pentad_format::{Address, Encoder};

use super::{GlobalId, SOLE, UNCOUNTED, insert_counted};
use crate::{Core, Error, Kind, Result};

/// Whoever wants one object reads its whole collection, so libhdf5 too stops at this size.
const MAX_SIZE: usize = 64 << 10;

/// The file's side of a write of variable-length data or references. It must not be used under the metadata lock.
pub(crate) struct HeapSink<'a> {
    file: &'a Core,
    /// The reference count of variable-length data.
    owners: u16,
    /// A collection that no one else knows of yet.
    filling: Option<(Address, Collection)>,
    /// The room taken since the last [`finish`](Self::finish), apart from `filling`.
    stored: usize,
    scratch: Vec<u8>,
}

impl<'a> HeapSink<'a> {
    /// For the elements of datasets and attributes. Each descriptor must be stored only once.
    pub fn new(file: &'a Core) -> Self {
        Self { file, owners: SOLE, filling: None, stored: 0, scratch: Vec::new() }
    }

    /// For a fill value, whose descriptors are copied along with its message.
    pub fn lasting(file: &'a Core) -> Self {
        let mut sink = Self::new(file);
        sink.owners = UNCOUNTED;
        sink
    }

    /// Makes everything that was stored readable. The sink can be used again.
    pub fn finish(&mut self) -> Result<()> {
        self.seal(true)?;
        self.stored = 0;
        Ok(())
    }

    /// Writes the collection that is being filled, and gives back the space that it does not need.
    fn seal(&mut self, is_last: bool) -> Result<()> {
        let Some((address, mut collection)) = self.filling.take() else { return Ok(()) };
        let (reserved, size) = (collection.size(), collection.used().max(MIN_SIZE));
        collection.set_size(size);
        self.stored += size;
        self.scratch.clear();
        collection.encode(&mut Encoder::new(&mut self.scratch, self.file.widths()));
        self.write(address, &self.scratch)?;
        self.file.edit(|meta| {
            if is_last || collection.room() > 0 {
                meta.global_heap.note_room(address, collection.room());
            }
            meta.free(Kind::GlobalHeap, address + size as u64, (reserved - size) as u64)
        })
    }

    fn write(&self, address: Address, bytes: &[u8]) -> Result<()> {
        self.file.storage.write(address, bytes).map_err(|error| self.file.poison(error))
    }

    fn allocate(&self, size: usize) -> Result<Address> {
        self.file.edit(|meta| meta.allocate(Kind::GlobalHeap, size as u64))
    }

    #[inline]
    fn put(&mut self, data: &[u8], owners: u16) -> Result<GlobalId> {
        if let Some((address, collection)) = &mut self.filling
            && let Some(index) = collection.insert(data, owners)
        {
            return Ok(GlobalId { collection: *address, index });
        }
        self.put_elsewhere(data, owners)
    }

    #[inline(never)]
    fn put_elsewhere(&mut self, data: &[u8], owners: u16) -> Result<GlobalId> {
        let widths = self.file.widths();
        let need = Collection::need(data.len(), widths);
        let lone_size = Collection::header_size(widths) + need;
        if widths.length < 8 && lone_size as u64 >> (8 * widths.length) != 0 {
            return Err(Error::limit("a variable-length element is too large for the file's width of lengths"));
        }
        if lone_size > MAX_SIZE / 4 {
            let address = self.allocate(lone_size)?;
            self.scratch.clear();
            Collection::encode_lone_prefix(data.len(), owners, &mut Encoder::new(&mut self.scratch, widths));
            self.write(address, &self.scratch)?;
            self.write(address + self.scratch.len() as u64, data)?;
            return Ok(GlobalId { collection: address, index: 1 });
        }
        self.seal(false)?;
        if self.stored < MIN_SIZE || widths.address.min(widths.length) < 4 {
            self.stored += need;
            return self.file.edit(|meta| insert_counted(meta, data, owners));
        }
        let size = (2 * self.stored.max(lone_size)).min(MAX_SIZE);
        self.filling = Some((self.allocate(size)?, Collection::new(size, widths)));
        self.put(data, owners)
    }

    #[inline]
    fn data(&mut self, data: Option<&[u8]>, item: Item, descriptor: &mut [u8]) -> Result<()> {
        // libhdf5 keeps an empty string apart from a null one, but not an empty sequence.
        let Some(data) = data.filter(|data| item == Item::String || !data.is_empty()) else {
            descriptor.fill(0);
            return Ok(());
        };
        let count = if item == Item::String { data.len() } else { data.len() / item.unit().max(1) };
        let count = count.try_into().map_err(|_| Error::limit("a variable-length element has 2^32 items or more"))?;
        Descriptor { count, id: self.put(data, self.owners)? }.encode(descriptor);
        Ok(())
    }

    fn reference(&mut self, reference: &Reference, kind: ReferenceKind, descriptor: &mut [u8]) -> Result<()> {
        let (widths, mut bytes) = (self.file.widths(), std::mem::take(&mut self.scratch));
        bytes.clear();
        // Copying an object within a file copies its references as they are, so their objects are uncounted.
        let element = match reference.encode(kind, &mut Encoder::new(&mut bytes, widths))? {
            Some(form) => Element::InHeap(form, self.put(&bytes, UNCOUNTED)?),
            None => reference.object.map_or(Element::Null, Element::Object),
        };
        bytes.clear();
        element.encode(kind, &mut Encoder::new(&mut bytes, widths));
        bytes.resize(descriptor.len(), 0);
        descriptor.copy_from_slice(&bytes);
        self.scratch = bytes;
        Ok(())
    }
}

impl Sink for HeapSink<'_> {
    fn store(&mut self, data: Option<&[u8]>, item: Item, descriptor: &mut [u8]) -> pentad_array::Result<()> {
        self.data(data, item, descriptor).map_err(pentad_array::Error::external)
    }

    fn store_reference(
        &mut self,
        reference: &Reference,
        kind: ReferenceKind,
        descriptor: &mut [u8],
    ) -> pentad_array::Result<()> {
        self.reference(reference, kind, descriptor).map_err(pentad_array::Error::external)
    }
}

impl Drop for HeapSink<'_> {
    /// A write that failed halfway may have stored some of its descriptors.
    fn drop(&mut self) {
        // A failure here has poisoned the file.
        let _ = self.seal(true);
    }
}
