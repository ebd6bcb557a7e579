//! A driver behind its read cache.

mod batch;
mod cache;

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;

use self::cache::Cache;
use crate::ranges::window;
use crate::{Driver, Options, Piece, Traits, extent};

/// The stored bytes, followed by zeros without end. Writes go straight through, and keep the cache right.
pub(crate) struct Device {
    pub driver: Arc<dyn Driver>,
    pub traits: Traits,
    /// Shared by the writes that run outside the writer's lock.
    pub transfers: RwLock<()>,
    len: AtomicU64,
    /// Others change the storage meanwhile, so neither its bytes nor its length are remembered.
    volatile: bool,
    cache: Option<Cache>,
    /// Takes the place of `cache`.
    page_buffer: OnceLock<Cache>,
}

impl Device {
    pub fn new(driver: Arc<dyn Driver>, options: &Options) -> io::Result<Self> {
        let traits = driver.traits();
        let volatile = traits.shared || (options.swmr && !options.writable);
        let cache = (!volatile && !traits.in_memory && !traits.unbuffered)
            .then(|| Cache::new(&traits, options.cache_size.unwrap_or(cache::default_size(&traits)), 0));
        Ok(Self {
            len: driver.len()?.into(),
            driver,
            traits,
            transfers: RwLock::new(()),
            volatile,
            cache,
            page_buffer: OnceLock::new(),
        })
    }

    #[inline]
    fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref().map(|cache| self.page_buffer.get().unwrap_or(cache))
    }

    pub fn buffer_pages(&self, page: usize, size: usize) {
        self.page_buffer.get_or_init(|| Cache::new(&self.traits, size, page));
    }

    pub fn len(&self) -> u64 {
        self.len.load(Ordering::Acquire)
    }

    /// Forgets what was read, and asks for the length again.
    pub fn refresh(&self) -> io::Result<()> {
        self.cache().into_iter().for_each(Cache::clear);
        self.len.store(self.driver.len()?, Ordering::Release);
        Ok(())
    }

    /// Waits for the writes that run outside the writer's lock. Its holder calls this, so no more can start.
    pub fn settle(&self) {
        drop(self.transfers.write());
    }

    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        match self.cache() {
            Some(cache) if buffer.len() <= cache.largest_read => cache.read(self, offset, buffer),
            Some(cache) if self.traits.remote && cache.try_read(offset, buffer) => Ok(()),
            _ => self.read_uncached(offset, buffer),
        }
    }

    fn read_uncached(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let stored = self.zero_past_end(offset, buffer)?;
        if stored.is_empty() { Ok(()) } else { self.driver.read(offset, stored) }
    }

    /// Clears the part of `buffer` that lies past the end, and returns the rest.
    fn zero_past_end<'a>(&self, offset: u64, buffer: &'a mut [u8]) -> io::Result<&'a mut [u8]> {
        if self.volatile && extent(offset, buffer).end > self.len() {
            self.refresh()?;
        }
        let len = self.len();
        window(offset, buffer, &(len..u64::MAX)).fill(0);
        Ok(window(offset, buffer, &(0..len)))
    }

    pub fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.note_written(&[(offset, data)], self.driver.write(offset, data))
    }

    /// Writes pieces in any order.
    pub fn write_batch(&self, pieces: &[Piece]) -> io::Result<()> {
        match pieces {
            [] => Ok(()),
            [(offset, data)] => self.write(*offset, data),
            _ => self.note_written(pieces, self.driver.write_batch(pieces)),
        }
    }

    fn note_written(&self, pieces: &[Piece], outcome: io::Result<()>) -> io::Result<()> {
        // Any part of a failed write may have landed.
        outcome.inspect_err(|_| _ = self.refresh())?;
        let end = pieces.iter().map(|(offset, data)| extent(*offset, data).end).max().unwrap_or(0);
        if end > self.len() {
            self.len.fetch_max(end, Ordering::AcqRel);
        }
        self.cache().into_iter().for_each(|cache| cache.update(pieces));
        Ok(())
    }

    /// Makes `range` read as zeros.
    pub fn clear(&self, range: Range<u64>) -> io::Result<()> {
        let range = range.start..range.end.min(self.len());
        if range.is_empty() {
            return Ok(());
        }
        self.driver.clear(range.clone()).inspect_err(|_| _ = self.refresh())?;
        self.cache().into_iter().for_each(|cache| cache.zero(range.clone()));
        Ok(())
    }

    pub fn set_len(&self, len: u64) -> io::Result<()> {
        let old = self.len();
        if len != old {
            self.driver.set_len(len).inspect_err(|_| _ = self.refresh())?;
            self.len.store(len, Ordering::Release);
            self.cache().into_iter().filter(|_| len < old).for_each(|cache| cache.zero(len..old));
        }
        Ok(())
    }
}
