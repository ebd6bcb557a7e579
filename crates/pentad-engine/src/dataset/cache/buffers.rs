//! The memory that blocks are kept in. A large cache takes it in huge pages, since faulting in small ones
//! costs more than reading or decoding their content.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::{Buf, Bytes, BytesMut};

use pentad_array::pages;

use super::budget;
use crate::Result;
use crate::meta::zeroed;

const HUGE_PAGE: usize = 2 << 20;
const SLAB: usize = 8 * HUGE_PAGE;

/// Makes and counts the buffers of one cache.
pub(super) struct Buffers {
    len: usize,
    /// What each takes from the process's budget.
    cost: usize,
    count: Arc<AtomicUsize>,
    /// What is left of the latest slab.
    slab: BytesMut,
}

/// Room for one block, with any content. It is counted until it is dropped.
pub(in crate::dataset) struct Buffer {
    bytes: BytesMut,
    cost: usize,
    count: Arc<AtomicUsize>,
    is_in_slab: bool,
}

impl Buffers {
    pub fn new(len: usize, cost: usize) -> Self {
        Self { len, cost, count: Arc::default(), slab: BytesMut::new() }
    }

    /// How many exist.
    #[inline]
    pub fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    #[inline]
    pub fn cost(&self) -> usize {
        self.cost
    }

    pub fn make(&mut self) -> Result<Buffer> {
        let padded = self.len.checked_next_multiple_of(64).unwrap_or(usize::MAX);
        let is_in_slab = padded.saturating_mul(self.count() + 1) > HUGE_PAGE / 2;
        if self.slab.len() < padded {
            self.slab = if is_in_slab { slab(padded.max(SLAB - SLAB % padded))? } else { owned(padded)? };
        }
        let mut bytes = self.slab.split_to(padded);
        bytes.truncate(self.len);
        if self.slab.is_empty() {
            self.slab = BytesMut::new();
        }
        self.count.fetch_add(1, Relaxed);
        budget::take(self.cost);
        Ok(Buffer { bytes, cost: self.cost, count: self.count.clone(), is_in_slab })
    }

    /// Drops `buffer` while others may keep its slab, so its pages go back to the system first.
    pub fn release(&mut self, mut buffer: Buffer) {
        if buffer.is_in_slab {
            pages::discard(&mut buffer);
        }
        if self.count() == 1 {
            self.slab = BytesMut::new();
        }
    }
}

fn owned(len: usize) -> Result<BytesMut> {
    Ok(Bytes::from(zeroed(len)?).into())
}

fn slab(len: usize) -> Result<BytesMut> {
    let mut slab = owned(len.saturating_add(HUGE_PAGE))?;
    slab.advance(slab.as_ptr().addr().wrapping_neg() % HUGE_PAGE);
    slab.truncate(len);
    pages::prefer_huge(&mut slab);
    Ok(slab)
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.count.fetch_sub(1, Relaxed);
        budget::give_back(self.cost);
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
