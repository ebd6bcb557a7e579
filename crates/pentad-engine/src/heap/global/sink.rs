//! Stores variable-length data. A long transfer fills collections of its own, outside the file's lock, and a
//! worker writes them.

use std::ops::Range;

use pentad_array::{Item, Sink};
use pentad_format::datatype::ReferenceKind;
use pentad_format::global_heap::{Collection, Descriptor, MIN_SIZE};
use pentad_format::reference::{Element, Reference};
use pentad_format::{Address, Encoder};

use super::load::{LONE_SIZE, Load, MAX_SIZE};
use super::{GlobalId, SOLE, UNCOUNTED, insert_counted};
use crate::pool::{self, Task};
use crate::{Core, Error, Kind, Result};

/// About how many bytes of collections are written at once.
const LOAD: usize = 512 << 10;

/// The file's side of a write of variable-length data or references. It must not be used under the metadata lock.
pub(crate) struct HeapSink<'a> {
    file: &'a Core,
    /// The reference count of variable-length data.
    owners: u16,
    load: Load,
    /// The load before, on its way into the file.
    departure: Option<Task<Result<Load>>>,
    /// The space of the load's open collection.
    filling: Option<Range<Address>>,
    /// The room taken since the last [`finish`](Self::finish), apart from `filling`.
    stored: usize,
    scratch: Vec<u8>,
}

impl<'a> HeapSink<'a> {
    /// For the elements of datasets and attributes. Each descriptor must be stored only once.
    pub fn new(file: &'a Core) -> Self {
        Self {
            file,
            owners: SOLE,
            load: Load::new(file),
            departure: None,
            filling: None,
            stored: 0,
            scratch: Vec::new(),
        }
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

    /// Ends the collection that is being filled, and gives back the space that it does not need.
    fn seal(&mut self, is_last: bool) -> Result<()> {
        let Some(Range { start, end }) = self.filling.take() else {
            return if is_last { self.write_all() } else { Ok(()) };
        };
        let (size, room) = self.load.packer.seal();
        let used = start + size as u64;
        self.stored += size;
        self.load.place(start..used);
        // Others may add to a collection only once it is in the store.
        let is_offered = is_last || room > 0;
        if is_offered {
            self.write_all()?;
        } else if self.load.packer.sealed().len() >= LOAD {
            self.send()?;
        }
        self.file.edit(|meta| {
            if is_offered {
                meta.global_heap.note_room(start, room);
            }
            meta.free(Kind::GlobalHeap, used, end - used)
        })
    }

    /// Has the load written, by a worker where that may be.
    fn send(&mut self) -> Result<()> {
        if self.file.ranks().is_some() || self.file.storage.store.driver().traits().calling_thread_only {
            return self.write_all();
        }
        let (empty, storage) = (self.land()?.unwrap_or_else(|| Load::new(self.file)), self.file.storage.clone());
        let mut load = std::mem::replace(&mut self.load, empty);
        self.departure = Some(pool::spawn(move || load.write(&storage).map(|()| load)));
        Ok(())
    }

    fn land(&mut self) -> Result<Option<Load>> {
        self.departure.take().map(Task::join).transpose().map_err(|error| self.file.poison(error))
    }

    fn write_all(&mut self) -> Result<()> {
        self.land()?;
        self.load.write(&self.file.storage).map_err(|error| self.file.poison(error))
    }

    fn write(&self, address: Address, bytes: &[u8]) -> Result<()> {
        self.file.storage.write(address, bytes).map_err(|error| self.file.poison(error))
    }

    fn allocate(&self, size: usize) -> Result<Address> {
        self.file.edit(|meta| meta.allocate(Kind::GlobalHeap, size as u64))
    }

    #[inline(always)]
    fn put(&mut self, data: &[u8], owners: u16) -> Result<GlobalId> {
        if let Some(space) = &self.filling
            && let Some(index) = self.load.packer.push(data, owners)
        {
            return Ok(GlobalId { collection: space.start, index });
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
        if lone_size > LONE_SIZE {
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
        self.filling = Some(self.allocate(size).map(|address| address..address + size as u64)?);
        self.load.packer.open(size);
        self.put(data, owners)
    }

    #[inline]
    fn data(&mut self, data: Option<&[u8]>, item: Item, descriptor: &mut [u8]) -> Result<()> {
        describe(data, item, descriptor, |data| self.put(data, self.owners))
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

/// Has `put` keep `data`, unless that is null, and writes its `descriptor`.
#[inline(always)]
pub(super) fn describe(
    data: Option<&[u8]>,
    item: Item,
    descriptor: &mut [u8],
    put: impl FnOnce(&[u8]) -> Result<GlobalId>,
) -> Result<()> {
    // libhdf5 keeps an empty string apart from a null one, but not an empty sequence.
    let Some(data) = data.filter(|data| item == Item::String || !data.is_empty()) else {
        descriptor.fill(0);
        return Ok(());
    };
    let count = if item == Item::String { data.len() } else { data.len() / item.unit().max(1) };
    let count = count.try_into().map_err(|_| Error::limit("a variable-length element has 2^32 items or more"))?;
    Descriptor { count, id: put(data)? }.encode(descriptor);
    Ok(())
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
