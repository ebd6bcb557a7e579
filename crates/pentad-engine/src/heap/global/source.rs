//! Follows stored descriptors, taking the file's lock only to fetch a collection.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;
use pentad_array::{Item, Source};
use pentad_format::Address;
use pentad_format::datatype::ReferenceKind;
use pentad_format::global_heap::{Collection, Descriptor};
use pentad_format::reference::{Element, Reference};

use super::elements::too_short;
use super::{GlobalId, NAME, missing, read_image, read_size};
use crate::limits::Quota;
use crate::meta::zeroed;
use crate::{Core, Error, Result};

/// The first collections of a transfer go through the file's cache. A long one would only flush it.
const CACHED_FETCHES: usize = 16;

/// The memory for collections that a transfer has left with objects unread.
const BUDGET: usize = 64 << 20;

/// A collection in hand.
struct Held {
    address: Address,
    collection: Arc<Collection>,
    /// How many objects have been read since it was taken up, or on the shelf in all.
    reads: usize,
}

/// The collections that a transfer has left with objects unread.
#[derive(Default)]
struct Shelf {
    unfinished: HashMap<Address, Held>,
    size: usize,
}

impl Shelf {
    fn put_back(&mut self, mut held: Held) {
        if let Some(old) = self.unfinished.remove(&held.address) {
            self.size -= old.collection.footprint();
            held.reads += old.reads;
        }
        if held.reads < held.collection.count() {
            if self.size > BUDGET {
                *self = Self::default();
            }
            self.size += held.collection.footprint();
            self.unfinished.insert(held.address, held);
        }
    }
}

/// The file's side of a read of variable-length data or references. Twins share no cache line.
#[repr(align(64))]
pub(crate) struct HeapSource<'a> {
    file: &'a Core,
    current: Option<Held>,
    /// Shared with its twins.
    shelf: OnceLock<Arc<Mutex<Shelf>>>,
    fetches: usize,
    /// How many sequences hold the descriptors that are being followed, and what the outermost may still lead to.
    depth: usize,
    left: Quota,
    quota: Quota,
    holds_off_removals: Arc<()>,
}

impl<'a> HeapSource<'a> {
    /// Descriptors that are fetched from now on stay good, whatever other threads overwrite.
    /// The caller must not hold the metadata lock.
    pub fn new(file: &'a Core) -> Result<Self> {
        let (readers, quota) = file.view(|meta| Ok((meta.global_heap.readers.clone(), Quota::new(meta))))?;
        Ok(Self {
            file,
            current: None,
            shelf: OnceLock::new(),
            fetches: 0,
            depth: 0,
            left: quota,
            quota,
            holds_off_removals: readers,
        })
    }

    /// An attribute cannot be read in parts, so all its elements count as one sequence.
    pub fn for_attribute(file: &'a Core) -> Result<Self> {
        Self::new(file).map(|source| Self { depth: 1, ..source })
    }

    /// Says that the transfer is a long one.
    pub fn pass_cache_by(&mut self) {
        self.fetches = CACHED_FETCHES;
    }

    fn shelf(&self) -> &Arc<Mutex<Shelf>> {
        self.shelf.get_or_init(Arc::default)
    }

    #[inline(always)]
    fn object(&mut self, id: GlobalId) -> Result<&[u8]> {
        if !self.current.as_ref().is_some_and(|held| held.address == id.collection && held.collection.has(id.index)) {
            self.turn_to(id)?;
        }
        let object = self.current.as_mut().and_then(|held| {
            held.reads += 1;
            held.collection.get(id.index)
        });
        object.ok_or_else(|| missing(id))
    }

    #[inline(never)]
    fn turn_to(&mut self, id: GlobalId) -> Result<()> {
        let kept = self.current.take().and_then(|left| {
            let mut shelf = self.shelf().lock();
            shelf.put_back(left);
            shelf.unfinished.get(&id.collection).map(|held| held.collection.clone())
        });
        // Another thread may have added the object since the collection was fetched.
        let collection = kept.filter(|kept| kept.has(id.index)).map_or_else(|| self.fetch(id.collection), Ok)?;
        self.current = Some(Held { address: id.collection, collection, reads: 0 });
        Ok(())
    }

    fn fetch(&mut self, address: Address) -> Result<Arc<Collection>> {
        self.fetches += 1;
        // Where nobody writes, the bytes cannot change once the lock is let go.
        let is_still = !self.file.is_writable() && !self.file.storage.is_followed;
        let (mut image, mut unread) = (Vec::new(), 0);
        let cached = self.file.view(|meta| {
            if self.fetches <= CACHED_FETCHES || meta.is_cached(address) {
                return meta.get(address, ()).map(Some);
            }
            let source = &mut meta.source();
            if is_still {
                unread = read_size(source, address).map_err(|error| error.at(address))?;
                source.check(NAME, address, unread)?;
            } else {
                image = read_image(source, address).map_err(|error| error.at(address))?;
            }
            Ok(None)
        })?;
        if unread > 0 {
            image = zeroed(unread as usize)?;
            self.file.storage.read(address, &mut image)?;
        }
        let decode = || Collection::decode(image, self.file.widths()).map_err(|error| Error::from(error).at(address));
        cached.map_or_else(|| decode().map(Arc::new), Ok)
    }

    #[inline]
    fn data(&mut self, descriptor: &[u8], item: Item) -> Result<Option<&[u8]>> {
        match Descriptor::decode(descriptor, self.file.widths())? {
            None => Ok(None),
            Some(Descriptor { count: 0, .. }) => Ok(Some(&[])),
            Some(Descriptor { count, id }) => {
                let len = item.unit().saturating_mul(count as usize);
                if self.depth > 0 {
                    self.left.take("the value", len)?;
                }
                self.object(id)?.get(..len).map(Some).ok_or_else(|| too_short(id))
            }
        }
    }

    fn reference(&mut self, descriptor: &[u8], kind: ReferenceKind) -> Result<Reference> {
        let widths = self.file.widths();
        Ok(match Element::decode(descriptor, kind, widths)? {
            Element::Null => Reference::default(),
            Element::Object(address) => Reference::to_object(address),
            Element::InHeap(form, id) => Reference::decode(self.object(id)?, form, widths)?,
        })
    }
}

impl Source for HeapSource<'_> {
    fn enter_sequence(&mut self) {
        if self.depth == 0 {
            self.left = self.quota;
        }
        self.depth += 1;
    }

    fn leave_sequence(&mut self) {
        self.depth -= 1;
    }

    fn load(&mut self, descriptor: &[u8], item: Item) -> pentad_array::Result<Option<&[u8]>> {
        self.data(descriptor, item).map_err(pentad_array::Error::external)
    }

    fn load_reference(&mut self, descriptor: &[u8], kind: ReferenceKind) -> pentad_array::Result<Reference> {
        self.reference(descriptor, kind).map_err(pentad_array::Error::external)
    }

    fn twin(&self) -> Option<Box<dyn Source + Send + '_>> {
        let (shelf, holds_off_removals) = (self.shelf().clone().into(), self.holds_off_removals.clone());
        Some(Box::new(HeapSource { current: None, shelf, holds_off_removals, ..*self }))
    }
}
