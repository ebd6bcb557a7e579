//! The fractal heap: objects by id, in blocks that double in size.
//!
//! Reading needs only nodes. Changing also needs an [`Editor`](room::Editor), which knows the free
//! space and is written back by [`settle`] before each commit.

mod blocks;
mod huge;
mod nodes;
mod room;
#[cfg(test)]
mod tests;

use pentad_format::fractal_heap::{Header, Id, Shape};
pub(crate) use pentad_format::fractal_heap::{HeapId, Plan};
use pentad_format::free_space::Client;
use pentad_format::pipeline::Pipeline;
use pentad_format::{Address, Encoder, Widths};

use self::nodes::Head;
pub(crate) use self::room::{Editors, settle};
use crate::meta::Meta;
use crate::space::StoredManager;
use crate::{Error, Kind, Result};

/// A fractal heap of an open file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FractalHeap {
    address: Address,
    shape: Shape,
}

/// The sizes of blocks and the span of the root are powers of two, which are stored as lengths.
fn largest_size(widths: Widths) -> u64 {
    1 << (8 * widths.length.min(8) - 1)
}

impl FractalHeap {
    /// Makes an empty heap, whose blocks and huge objects pass through `pipeline`.
    pub fn create(meta: &mut Meta, plan: Plan, pipeline: Option<&Pipeline>) -> Result<Self> {
        let mut encoded = Vec::new();
        if let Some(pipeline) = pipeline.filter(|pipeline| !pipeline.is_empty()) {
            // In version 1, libhdf5 would add the filters' names when it rewrites the header, and overrun it.
            pipeline.encode(2, &mut Encoder::new(&mut encoded, meta.widths))?;
        }
        let max_direct = plan.max_direct.min(largest_size(meta.widths));
        let head = Head::new(Header::new(Plan { max_direct, ..plan }, encoded, meta.widths)?)?;
        let heap = Self { address: meta.allocate(Kind::Header, head.header.size())?, shape: head.header.shape };
        meta.insert(heap.address, head);
        Ok(heap)
    }

    /// The heap whose header is at `address`.
    #[inline]
    pub fn open(meta: &mut Meta, address: Address) -> Result<Self> {
        Ok(Self { address, shape: meta.peek::<Head>(address, ())?.header.shape })
    }

    /// The address of the header.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The size of an id.
    pub fn id_len(&self) -> usize {
        self.shape.plan().id_len.into()
    }

    #[inline]
    fn header<'a>(&self, meta: &'a mut Meta) -> Result<&'a Header> {
        Ok(&meta.peek::<Head>(self.address, ())?.header)
    }

    #[inline]
    fn header_mut<'a>(&self, meta: &'a mut Meta) -> Result<&'a mut Header> {
        Ok(&mut meta.modify::<Head>(self.address, ())?.header)
    }

    #[cold]
    fn damaged(&self, why: &'static str) -> Error {
        Error::damaged("fractal heap", self.address, why)
    }

    #[inline]
    fn decode_id<'a>(&self, id: &'a [u8]) -> Result<Id<'a>> {
        self.shape.decode_id(id).map_err(|error| Error::from(error).at(self.address))
    }

    /// An object's bytes.
    #[inline]
    pub fn get<'a>(&self, meta: &'a mut Meta, id: &'a [u8]) -> Result<&'a [u8]> {
        match self.decode_id(id)? {
            Id::Managed { offset, len } => {
                let (block, within) = self.find_object(meta, offset, len)?;
                Ok(&self.direct(meta, block)?[within])
            }
            Id::Huge(key) => self.get_huge(meta, key),
            Id::Tiny(data) => Ok(data),
        }
    }

    /// Shows `visit` each of many objects with the number of its id, block by block.
    pub fn get_many<'a>(
        &self,
        meta: &mut Meta,
        ids: impl ExactSizeIterator<Item = &'a [u8]>,
        visit: &mut dyn FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut managed = Vec::with_capacity(ids.len());
        for (number, id) in ids.enumerate() {
            match self.decode_id(id)? {
                Id::Managed { offset, len } => managed.push((offset, len, number)),
                _ => visit(number, self.get(meta, id)?).and_then(|()| meta.trim())?,
            }
        }
        managed.sort_unstable_by_key(|object| object.0);
        let mut rest = &managed[..];
        while let Some(&(first, len, _)) = rest.first() {
            let (block, _) = self.find_object(meta, first, len)?;
            let (image, place) = (self.direct(meta, block)?, block.place);
            let count = rest.iter().take_while(|&&(offset, len, _)| self.holds(place, offset, len)).count();
            for &(offset, len, number) in &rest[..count] {
                visit(number, &image[(offset - place.offset) as usize..][..len as usize])?;
            }
            rest = &rest[count..];
            meta.trim()?;
        }
        Ok(())
    }

    /// Adds an object, which must not be empty.
    pub fn insert(&self, meta: &mut Meta, data: &[u8]) -> Result<HeapId> {
        let (plan, len) = (self.shape.plan(), data.len() as u64);
        if data.is_empty() {
            return Err(Error::invalid("a heap cannot hold an empty object"));
        }
        if len > u64::from(plan.max_managed).min(plan.max_direct - self.shape.direct_prefix()) {
            return self.insert_huge(meta, data);
        }
        if data.len() <= self.shape.max_tiny() {
            let header = self.header_mut(meta)?;
            header.tiny_count = header.tiny_count.wrapping_add(1);
            header.tiny_size = header.tiny_size.wrapping_add(len);
            return Ok(self.shape.tiny_id(data));
        }
        let (block, offset) = self.take_room(meta, len)?;
        self.direct_mut(meta, block, (offset - block.place.offset) as usize, data.len())?.copy_from_slice(data);
        let header = self.header_mut(meta)?;
        (header.managed_count, header.free) = (header.managed_count.wrapping_add(1), header.free.wrapping_sub(len));
        Ok(self.shape.managed_id(offset, len))
    }

    /// Adds an attribute or a shared message, whose id is stored in eight bytes.
    #[inline]
    pub fn insert_message(&self, meta: &mut Meta, data: &[u8]) -> Result<[u8; 8]> {
        self.insert(meta, data)?[..].try_into().map_err(|_| self.damaged("its ids are not 8 bytes"))
    }

    /// Replaces an object. A managed one keeps its id if it keeps its size.
    pub fn update(&self, meta: &mut Meta, id: &[u8], data: &[u8]) -> Result<HeapId> {
        match self.decode_id(id)? {
            Id::Managed { offset, len } if len == data.len() as u64 => {
                let (block, within) = self.find_object(meta, offset, len)?;
                let block = self.make_writable(meta, block)?;
                self.direct_mut(meta, block, within.start, data.len())?.copy_from_slice(data);
                Ok(HeapId::from_slice(&id[..self.id_len().min(id.len())]))
            }
            _ => self.remove(meta, id).and_then(|()| self.insert(meta, data)),
        }
    }

    /// Removes an object.
    pub fn remove(&self, meta: &mut Meta, id: &[u8]) -> Result<()> {
        match self.decode_id(id)? {
            Id::Managed { offset, len } => {
                let (block, _) = self.find_object(meta, offset, len)?;
                let header = self.header_mut(meta)?;
                header.managed_count = header.managed_count.saturating_sub(1);
                header.free = header.free.wrapping_add(len);
                self.return_room(meta, block, offset..offset + len)
            }
            Id::Huge(key) => self.remove_huge(meta, key),
            Id::Tiny(data) => self.header_mut(meta).map(|header| {
                header.tiny_count = header.tiny_count.saturating_sub(1);
                header.tiny_size = header.tiny_size.saturating_sub(data.len() as u64);
            }),
        }
    }

    /// Frees the heap with all that it holds.
    pub fn destroy(&self, meta: &mut Meta) -> Result<()> {
        let mut owned = Vec::new();
        self.walk(meta, false, &mut |kind, address, len| owned.push((kind, address, len)))?;
        meta.fractal_heaps.remove(&self.address);
        owned.into_iter().try_for_each(|(kind, address, len)| meta.free(kind, address, len))
    }

    /// Verifies and visits all the space that the heap owns.
    pub fn extents(&self, meta: &mut Meta, visit: &mut dyn FnMut(Kind, Address, u64)) -> Result<()> {
        self.settle(meta)?;
        self.walk(meta, true, visit)?;
        self.verify_room(meta)
    }

    fn walk(&self, meta: &mut Meta, verify: bool, visit: &mut dyn FnMut(Kind, Address, u64)) -> Result<()> {
        let header = self.header(meta)?;
        visit(Kind::Header, self.address, header.size());
        if let Some(manager) = header.manager {
            let manager = StoredManager::open(meta, manager, Client::Heap)?;
            manager.extents(meta).for_each(|(kind, address, len)| visit(kind, address, len));
        }
        self.walk_blocks(meta, verify, visit)?;
        self.walk_huge(meta, verify, visit)
    }
}
