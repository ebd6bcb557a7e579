//! The memory that blocks are kept in. A large cache takes it in huge pages, since faulting in small ones
//! costs more than reading or decoding their content.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use bytes::BytesMut;
use parking_lot::Mutex;
use pentad_array::pages;

use super::budget;
use crate::Result;
use crate::dataset::scratch::{HUGE_PAGE, in_huge_pages, in_small_pages};
use crate::pool::{self, Task};

/// Past the size up to which allocators recycle memory, so that a slab starts untouched and ends with the system.
const SLAB: usize = 16 * HUGE_PAGE;

/// How many pages ahead a cache that has twice as many has them faulted in.
const LEAD: usize = 2;

/// Makes and counts the buffers of one cache. Drop it before them, which spares giving back their pages one by one.
pub(super) struct Buffers {
    len: usize,
    /// What each takes from the process's budget.
    cost: usize,
    stock: Arc<Stock>,
}

#[derive(Default)]
struct Stock {
    /// How many buffers exist.
    count: AtomicUsize,
    unused: Mutex<Unused>,
}

/// Parts of slabs that take no memory.
#[derive(Default)]
struct Unused {
    /// Workers fault in the pages that come next. They end before the slab does.
    faults: VecDeque<Task<()>>,
    /// What is left of the latest slab.
    slab: BytesMut,
    /// Former buffers.
    vacant: Vec<BytesMut>,
}

/// Room for one block, with any content. It is counted until it is dropped.
pub(in crate::dataset) struct Buffer {
    bytes: BytesMut,
    cost: usize,
    stock: Weak<Stock>,
    is_in_slab: bool,
}

impl Buffers {
    pub fn new(len: usize, cost: usize) -> Self {
        Self { len, cost, stock: Arc::default() }
    }

    /// How many exist.
    #[inline]
    pub fn count(&self) -> usize {
        self.stock.count.load(Relaxed)
    }

    #[inline]
    pub fn cost(&self) -> usize {
        self.cost
    }

    pub fn make(&mut self) -> Result<Buffer> {
        let padded = self.len.checked_next_multiple_of(64).unwrap_or(usize::MAX);
        let is_in_slab = padded.saturating_mul(self.count() + 1) > HUGE_PAGE / 2;
        let is_large = padded < HUGE_PAGE && padded * self.count() >= 2 * LEAD * HUGE_PAGE;
        let mut bytes =
            if is_in_slab { self.stock.unused.lock().take(padded, is_large)? } else { in_small_pages(padded)? };
        bytes.truncate(self.len);
        self.stock.count.fetch_add(1, Relaxed);
        budget::take(self.cost);
        Ok(Buffer { bytes, cost: self.cost, stock: Arc::downgrade(&self.stock), is_in_slab })
    }
}

impl Unused {
    fn take(&mut self, len: usize, looks_ahead: bool) -> Result<BytesMut> {
        if let Some(bytes) = self.vacant.pop() {
            return Ok(bytes);
        }
        if self.slab.len() < len {
            self.faults.clear();
            self.slab = in_huge_pages(len.max(SLAB))?;
        }
        let (start, end) = (self.slab.as_ptr().addr(), self.slab.as_ptr().addr() + self.slab.len());
        let page = start.next_multiple_of(HUGE_PAGE);
        if looks_ahead && page < start + len && page + (LEAD + 1) * HUGE_PAGE <= end && pool::has_started() {
            self.faults.drain(..self.faults.len().saturating_sub(LEAD));
            self.faults.push_back(pool::spawn(move || pages::fault_in(page + LEAD * HUGE_PAGE, HUGE_PAGE)));
        }
        Ok(self.slab.split_to(len))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        budget::give_back(self.cost);
        let Some(stock) = self.stock.upgrade() else { return };
        if stock.count.fetch_sub(1, Relaxed) == 1 {
            *stock.unused.lock() = Unused::default();
        } else if self.is_in_slab {
            // Other buffers keep the slab, so these pages must go back to the system by themselves.
            pages::discard(&mut self.bytes);
            stock.unused.lock().vacant.push(std::mem::take(&mut self.bytes));
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }
}
