//! Each thread's working memory.

use std::cell::Cell;

use bytes::{Buf, Bytes, BytesMut};
use pentad_array::pages;

use super::backing::{Backing, Batch};
use crate::meta::zeroed;
use crate::{Error, Result};

pub(super) const HUGE_PAGE: usize = 2 << 20;

/// Memory that served blocks larger than this is not kept.
const LARGEST_KEPT: usize = 16 << 20;

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

#[derive(Default)]
pub(super) struct Scratch {
    /// For bytes as the file has them.
    pub stored: Room,
    /// For a block's elements.
    pub block: Room,
    pub codec: pentad_filters::Scratch,
    pub batch: Batch,
}

/// Memory that is reused and never cleared.
#[derive(Default)]
pub(super) struct Room {
    buffer: pentad_filters::Buffer,
    /// The most that has been asked for.
    len: usize,
}

impl Room {
    #[inline]
    pub fn room(&mut self, len: usize) -> Result<&mut [u8]> {
        crate::limits::afford(len)?;
        let room = self.buffer.room(len).map_err(|why| Error::limit(why.to_string()))?;
        if len > self.len && len <= LARGEST_KEPT {
            self.len = len;
            pages::fault_in(room.as_ptr().addr(), len);
        }
        Ok(room)
    }
}

pub(super) fn in_small_pages(len: usize) -> Result<BytesMut> {
    Ok(Bytes::from(zeroed(len)?).into())
}

/// Memory that starts a huge page, which is ten times as quick to fault in as so many small ones.
pub(super) fn in_huge_pages(len: usize) -> Result<BytesMut> {
    let mut bytes = in_small_pages(len.saturating_add(HUGE_PAGE))?;
    bytes.advance(bytes.as_ptr().addr().wrapping_neg() % HUGE_PAGE);
    bytes.truncate(len);
    pages::prefer_huge(&mut bytes);
    Ok(bytes)
}

impl Scratch {
    /// Lends this thread's to `work` on blocks of `backing`. A nested call gets its own.
    #[inline]
    pub fn with<T>(backing: &Backing, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // Files are also closed as a thread ends, when its memory may be gone.
        let mut scratch = SCRATCH.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let outcome = work(&mut scratch);
        if backing.block_bytes <= LARGEST_KEPT {
            let _ = SCRATCH.try_with(|kept| kept.set(Some(scratch)));
        }
        outcome
    }
}
