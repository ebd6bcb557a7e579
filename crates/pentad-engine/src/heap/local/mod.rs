//! Local heaps. A heap is one block of any size, so it is read and written a page at a time.

mod free;

use std::cmp::Ordering;
use std::sync::Arc;

use bstr::BString;
use pentad_format::local_heap::{FreeBlock, HEAP, Header};
use pentad_format::{Address, bytes_for};

use crate::index::Visit;
use crate::meta::{Meta, Node, Sink, Source};
use crate::{Error, Kind, Result};

const PAGE: u64 = 4096;

#[derive(Clone, Copy)]
struct Heap {
    header: Header,
    /// The free block after which the next search starts, so that searches do not pass the same scraps again.
    rover: Option<u64>,
}

impl Node for Heap {
    type Context<'a> = ();

    fn load(source: &mut Source, address: Address, (): ()) -> Result<Self> {
        let header = Header::decode(&mut source.read(HEAP, address, Header::size(source.widths) as u64)?)?;
        source.check(HEAP, header.data, header.size)?;
        Ok(Self { header, rover: None })
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.header.encode(out))
    }

    fn footprint(&self) -> usize {
        0
    }
}

#[derive(Clone)]
struct Page(Vec<u8>);

impl Node for Page {
    type Context<'a> = u64;

    fn load(source: &mut Source, address: Address, len: u64) -> Result<Self> {
        source.read_vec(HEAP, address, len).map(Self)
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put_bytes(address, &self.0)
    }

    fn footprint(&self) -> usize {
        self.0.len()
    }
}

/// A reader of one heap. Drop it before changing the heap.
pub(crate) struct Strings {
    address: Address,
    header: Header,
    /// The page last read, and its offset.
    page: Option<(u64, Arc<Page>)>,
    /// Holds a string that crosses pages.
    joined: Vec<u8>,
}

#[inline]
fn rest_of(page: &Page, heap: Address, offset: u64) -> Result<&[u8]> {
    page.0.get(offset as usize..).filter(|rest| !rest.is_empty()).ok_or_else(|| outside(heap))
}

#[cold]
fn outside(heap: Address) -> Error {
    Error::damaged(HEAP, heap, "an offset is past its end")
}

impl Strings {
    /// The bytes from `offset` to the end of its page: at least one.
    #[inline]
    fn rest_of_page(&mut self, meta: &mut Meta, offset: u64) -> Result<&[u8]> {
        let (start, len) = self.page_of(offset)?;
        let page = match self.page.take() {
            Some((held, page)) if held == start => page,
            _ => meta.get(self.header.data + start, len)?,
        };
        rest_of(&self.page.insert((start, page)).1, self.address, offset - start)
    }

    /// The start and the length of the page that holds `offset`.
    #[inline]
    fn page_of(&self, offset: u64) -> Result<(u64, u64)> {
        let start = offset / PAGE * PAGE;
        if offset < self.header.size {
            Ok((start, PAGE.min(self.header.size - start)))
        } else {
            Err(outside(self.address))
        }
    }

    /// The string at `offset`, without its terminator.
    pub fn get(&mut self, meta: &mut Meta, offset: u64) -> Result<&[u8]> {
        if let Some(len) = memchr::memchr(0, self.rest_of_page(meta, offset)?) {
            return Ok(&self.rest_of_page(meta, offset)?[..len]);
        }
        let mut joined = std::mem::take(&mut self.joined);
        joined.clear();
        loop {
            let rest = self.rest_of_page(meta, offset + joined.len() as u64)?;
            let end = memchr::memchr(0, rest);
            joined.extend_from_slice(&rest[..end.unwrap_or(rest.len())]);
            if end.is_some() {
                self.joined = joined;
                return Ok(&self.joined);
            }
        }
    }

    /// Orders `name` against the string at `offset`.
    #[inline]
    pub fn compare(&mut self, meta: &mut Meta, name: &[u8], offset: u64) -> Result<Ordering> {
        // A search goes from page to page, so holding on to one would gain nothing.
        let (start, len) = self.page_of(offset)?;
        let rest = rest_of(meta.peek(self.header.data + start, len)?, self.address, offset - start)?;
        // Nearly always the two differ, or both end, within this page.
        match name.iter().zip(rest).position(|(&ours, &theirs)| ours != theirs || theirs == 0) {
            Some(at) => Ok(name[at].cmp(&rest[at]).then(Ordering::Greater)),
            None if name.len() < rest.len() => Ok(0.cmp(&rest[name.len()])),
            None => Ok(name.cmp(self.get(meta, offset)?)),
        }
    }

    fn read(&mut self, meta: &mut Meta, mut offset: u64, mut into: &mut [u8]) -> Result<()> {
        while !into.is_empty() {
            let rest = self.rest_of_page(meta, offset)?;
            let (filled, unfilled) = into.split_at_mut(rest.len().min(into.len()));
            filled.copy_from_slice(&rest[..filled.len()]);
            (offset, into) = (offset + filled.len() as u64, unfilled);
        }
        Ok(())
    }
}

/// A heap, by its header's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LocalHeap(pub Address);

impl LocalHeap {
    /// Makes a heap of at least `size` bytes, all free. The first string goes to offset 0.
    pub fn create(meta: &mut Meta, size: u64) -> Result<Self> {
        let size = checked_size(meta, size.max(8 + FreeBlock::min_size(meta.widths)))?;
        let heap = Self(meta.allocate(Kind::LocalHeap, Header::size(meta.widths) as u64)?);
        let data = meta.allocate(Kind::LocalHeap, size)?;
        meta.insert(heap.0, Heap { header: Header { data, size, first_free: Some(0) }, rover: None });
        meta.insert(data, Page(vec![0; size.min(PAGE) as usize]));
        heap.write_free(meta, 0, FreeBlock { next: None, size })?;
        Ok(heap)
    }

    fn state(self, meta: &mut Meta) -> Result<Heap> {
        meta.peek(self.0, ()).copied()
    }

    pub fn strings(self, meta: &mut Meta) -> Result<Strings> {
        Ok(Strings { address: self.0, header: self.state(meta)?.header, page: None, joined: Vec::new() })
    }

    pub fn string(self, meta: &mut Meta, offset: u64) -> Result<BString> {
        Ok(self.strings(meta)?.get(meta, offset)?.into())
    }

    /// Stores `text`, which has no zero byte, and returns its offset.
    pub fn insert(self, meta: &mut Meta, text: &[u8]) -> Result<u64> {
        let size = stored_size(text.len());
        let offset = self.take(meta, size)?;
        self.change(meta, offset, size, |done, bytes| {
            let text = text.get(done..).unwrap_or_default();
            let (filled, padding) = bytes.split_at_mut(text.len().min(bytes.len()));
            filled.copy_from_slice(&text[..filled.len()]);
            padding.fill(0);
        })?;
        Ok(offset)
    }

    /// Frees the string at `offset`.
    pub fn remove(self, meta: &mut Meta, offset: u64) -> Result<()> {
        let mut strings = self.strings(meta)?;
        let (size, heap_size) = (stored_size(strings.get(meta, offset)?.len()), strings.header.size);
        drop(strings);
        // A writer that does not pad its strings may have put another in the padding.
        if !offset.is_multiple_of(8) || offset + size > heap_size {
            return Ok(());
        }
        self.change(meta, offset, size, |_, bytes| bytes.fill(0))?;
        self.give(meta, offset, size)
    }

    /// Shows `change` each page's share of `len` bytes at `offset`, after the count of the bytes before it.
    fn change(self, meta: &mut Meta, offset: u64, len: u64, mut change: impl FnMut(usize, &mut [u8])) -> Result<()> {
        let (header, mut at, end) = (self.state(meta)?.header, offset, offset + len);
        while at < end {
            let start = at / PAGE * PAGE;
            let stop = end.min(start + PAGE);
            let page = meta.modify::<Page>(header.data + start, PAGE.min(header.size.saturating_sub(start)))?;
            let bytes = page.0.get_mut((at - start) as usize..(stop - start) as usize);
            change((at - offset) as usize, bytes.ok_or_else(|| outside(self.0))?);
            at = stop;
        }
        Ok(())
    }

    /// Lengthens the data by at least `extra` bytes, moving it if need be, and returns the new size.
    fn grow(self, meta: &mut Meta, extra: u64) -> Result<u64> {
        let old = self.state(meta)?.header;
        let needed = checked_size(meta, old.size.saturating_add(extra))?;
        let size = checked_size(meta, old.size.saturating_mul(2)).map_or(needed, |double| double.max(needed));
        let stays = old.size > 0 && meta.try_extend(Kind::LocalHeap, old.data, old.size, size - old.size)?;
        let data = if stays { old.data } else { meta.allocate(Kind::LocalHeap, size)? };
        let first_changed = if stays { old.size / PAGE * PAGE } else { 0 };
        for start in (first_changed..old.size).step_by(PAGE as usize) {
            let mut page = meta.peek::<Page>(old.data + start, PAGE.min(old.size - start))?.clone();
            page.0.resize(PAGE.min(size - start) as usize, 0);
            meta.forget(old.data + start);
            meta.insert(data + start, page);
            meta.trim()?;
        }
        if !stays && old.size > 0 {
            meta.free(Kind::LocalHeap, old.data, old.size)?;
        }
        meta.modify::<Heap>(self.0, ())?.header = Header { data, size, ..old };
        Ok(size)
    }

    /// Visits the header and the data, and verifies the free list.
    pub fn extents(self, meta: &mut Meta, visit: Visit) -> Result<()> {
        let header = self.state(meta)?.header;
        visit(Kind::LocalHeap, self.0, Header::size(meta.widths) as u64);
        if header.size > 0 {
            visit(Kind::LocalHeap, header.data, header.size);
        }
        self.free_ranges(meta).map(drop)
    }

    pub fn destroy(self, meta: &mut Meta) -> Result<()> {
        let header = self.state(meta)?.header;
        (0..header.size).step_by(PAGE as usize).for_each(|start| meta.forget(header.data + start));
        if header.size > 0 {
            meta.free(Kind::LocalHeap, header.data, header.size)?;
        }
        meta.free(Kind::LocalHeap, self.0, Header::size(meta.widths) as u64)
    }

    fn damaged(self, why: &'static str) -> Error {
        Error::damaged(HEAP, self.0, why)
    }
}

fn stored_size(len: usize) -> u64 {
    (len as u64 + 1).next_multiple_of(8)
}

fn checked_size(meta: &Meta, size: u64) -> Result<u64> {
    let size = size.checked_next_multiple_of(8).filter(|&size| bytes_for(size) <= meta.widths.length);
    size.ok_or_else(|| Error::limit("a group's names need more bytes than the file's lengths can count"))
}
