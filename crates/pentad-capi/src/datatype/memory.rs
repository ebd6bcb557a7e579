//! Variable-length data and references in the program's memory.

use std::ptr;

use pentad_array::{Item, Sink, Source};
use pentad_format::Datatype;
use pentad_format::datatype::{Class, ReferenceKind};
use pentad_format::reference::Reference;

use crate::ffi::Context;
use crate::location::Location;
use crate::prelude::*;
use crate::reference;

/// The program's side of a transfer: pointers to blocks from its allocator, or from libc's.
#[derive(Clone, Copy, Default)]
pub(super) struct Pointers<'a> {
    pub allocate: (H5MM_allocate_t, Context),
    pub free: (H5MM_free_t, Context),
    /// An object in the file that the other side is in.
    pub home: Option<&'a Location>,
}

/// The count and the address in a `char *` or an `hvl_t`. A string's count is not known.
#[inline]
fn parts(descriptor: &[u8], item: Item) -> (usize, *mut c_void) {
    let word = |index: usize| bytemuck::pod_read_unaligned::<usize>(&descriptor[index * WORD..][..WORD]);
    let (count, address) = if item == Item::String { (0, word(0)) } else { (word(0), word(1)) };
    (count, ptr::with_exposed_provenance_mut(address))
}

const WORD: usize = size_of::<usize>();

impl Pointers<'_> {
    /// Copies `data` into a new block, of `size` bytes, with a zero after it if there is room.
    #[inline]
    fn keep(&self, data: &[u8], size: usize) -> Result<usize> {
        let block = match self.allocate {
            (Some(allocate), context) => allocate(size, context.get()),
            // SAFETY: any size may be asked for.
            (None, _) => unsafe { libc::malloc(size) },
        };
        if block.is_null() {
            return Err(Error::new(&H5E_RESOURCE, &H5E_NOSPACE, "no memory was given for variable-length data"));
        }
        // SAFETY: the block is new, and has `size` bytes, which is no fewer than `data` has.
        unsafe {
            block.cast::<u8>().copy_from_nonoverlapping(data.as_ptr(), data.len());
            if size > data.len() {
                block.cast::<u8>().add(data.len()).write(0);
            }
        }
        Ok(block.expose_provenance())
    }

    /// Frees what `elements` point to, and makes them null.
    pub fn reclaim(&self, datatype: &Datatype, elements: &mut [u8]) -> Result<()> {
        if !datatype.is_indirect() {
            return Ok(());
        }
        elements.chunks_exact_mut(datatype.size).try_for_each(|element| match &datatype.class {
            Class::Array(array) => self.reclaim(&array.base, element),
            Class::Compound(members) => members
                .iter()
                .try_for_each(|it| self.reclaim(&it.datatype, &mut element[it.offset..][..it.datatype.size])),
            Class::VarString(_) => {
                self.release(parts(element, Item::String).1, element);
                Ok(())
            }
            Class::Sequence(base) => {
                // An empty sequence's pointer means nothing.
                if let (count @ 1.., block) = parts(element, Item::Sequence(base.size))
                    && !block.is_null()
                {
                    // SAFETY: an `hvl_t` points to as many items as it says.
                    self.reclaim(base, unsafe { Out::new(block) }.bytes(count.saturating_mul(base.size))?)?;
                    self.release(block, element);
                }
                Ok(())
            }
            Class::Reference(ReferenceKind::Revised) => reference::destroy(element),
            _ => Ok(()),
        })
    }

    fn release(&self, block: *mut c_void, descriptor: &mut [u8]) {
        match self.free {
            _ if block.is_null() => {}
            (Some(free), context) => free(block, context.get()),
            // SAFETY: with no function of the program's, the block is libc's.
            (None, _) => unsafe { libc::free(block) },
        }
        descriptor.fill(0);
    }
}

impl Source for Pointers<'_> {
    #[inline]
    fn load(&mut self, descriptor: &[u8], item: Item) -> pentad_array::Result<Option<&[u8]>> {
        match parts(descriptor, item) {
            // SAFETY: the program's type says that this is null or a C string.
            (_, text) if item == Item::String => Ok(unsafe { Text::new(text.cast()) }.optional()),
            (count, block) if count == 0 || block.is_null() => Ok(None),
            // SAFETY: an `hvl_t` points to as many items as it says.
            (count, block) => Ok(Some(unsafe { In::new(block) }.bytes(count.saturating_mul(item.unit()))?)),
        }
    }

    fn load_reference(&mut self, descriptor: &[u8], kind: ReferenceKind) -> pentad_array::Result<Reference> {
        Ok(reference::load(descriptor, kind, self.home)?)
    }

    fn twin(&self) -> Option<Box<dyn Source + Send + '_>> {
        Some(Box::new(*self))
    }
}

impl Sink for Pointers<'_> {
    #[inline]
    fn store(&mut self, data: Option<&[u8]>, item: Item, descriptor: &mut [u8]) -> pentad_array::Result<()> {
        match (data, item) {
            (Some(text), Item::String) => descriptor.copy_from_slice(&self.keep(text, text.len() + 1)?.to_ne_bytes()),
            (Some(items @ [_, ..]), Item::Sequence(size)) => {
                descriptor.copy_from_slice(bytemuck::bytes_of(&[items.len() / size, self.keep(items, items.len())?]));
            }
            _ => descriptor.fill(0),
        }
        Ok(())
    }

    fn store_reference(
        &mut self,
        value: &Reference,
        kind: ReferenceKind,
        descriptor: &mut [u8],
    ) -> pentad_array::Result<()> {
        Ok(reference::store(value, kind, self.home, descriptor)?)
    }

    fn twin(&self) -> Option<Box<dyn Sink + Send + '_>> {
        // The program's own allocator need not be ready for threads.
        self.allocate.0.is_none().then(|| Box::new(ManyBlocks::default()) as _)
    }
}

/// Blocks from libc's allocator, for a long transfer. Each thread has one, in a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct ManyBlocks {
    /// About how many more bytes the allocator has at hand.
    ready: usize,
}

impl ManyBlocks {
    /// Makes the allocator grow its heap, and the system supply the pages, in one step and not page by page.
    #[inline(never)]
    fn stock_up(&mut self) {
        // glibc maps the first block of this size apart. From then on it keeps twice as much free in its heap.
        self.ready = 256 << 10;
        // SAFETY: any size may be asked for, and nothing keeps the block.
        unsafe {
            let block = std::hint::black_box(libc::malloc(self.ready));
            pentad_array::pages::fault_in(block.addr(), self.ready);
            libc::free(block);
        }
    }
}

impl Sink for ManyBlocks {
    fn store(&mut self, data: Option<&[u8]>, item: Item, descriptor: &mut [u8]) -> pentad_array::Result<()> {
        if self.ready == 0 {
            self.stock_up();
        }
        self.ready =
            self.ready.saturating_sub(data.map_or(0, |data| (data.len() + 1 + WORD).next_multiple_of(16).max(32)));
        Pointers::default().store(data, item, descriptor)
    }

    fn store_reference(
        &mut self,
        value: &Reference,
        kind: ReferenceKind,
        descriptor: &mut [u8],
    ) -> pentad_array::Result<()> {
        Pointers::default().store_reference(value, kind, descriptor)
    }
}
