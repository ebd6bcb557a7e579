//! A file that is read into memory whole: libhdf5's `core`, on a named file.

use std::io::{self, Read, Seek};
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::{Disk, Driver, Identity, Lock, Locked, Memory, Traits};
use crate::ranges::Ranges;
use crate::{extent, system};

pub(crate) struct Loaded {
    disk: Disk,
    /// Filled on first use, by when the file is locked.
    memory: OnceLock<Memory>,
    /// What the next flush writes, if the disk is a backing store.
    dirty: Option<Mutex<Ranges>>,
}

impl Loaded {
    pub fn new(disk: Disk, is_backing_store: bool) -> Self {
        Self { disk, memory: OnceLock::new(), dirty: is_backing_store.then(Mutex::default) }
    }

    fn memory(&self) -> io::Result<&Memory> {
        if let Some(memory) = self.memory.get() {
            return Ok(memory);
        }
        let (len, mut file, mut bytes) = (self.disk.len()?, self.disk.file(), Vec::new());
        bytes.try_reserve_exact(usize::try_from(len).unwrap_or(usize::MAX))?;
        system::prefer_huge_pages(&bytes);
        file.rewind()?;
        file.take(len).read_to_end(&mut bytes)?;
        Ok(self.memory.get_or_init(|| bytes.into()))
    }
}

impl Driver for Loaded {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.memory()?.read(offset, buffer)
    }

    fn read_batch(&self, ranges: &mut [(u64, &mut [u8])]) -> io::Result<()> {
        self.memory()?.read_batch(ranges)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.memory()?.write(offset, data)?;
        self.dirty.iter().for_each(|dirty| dirty.lock().insert(extent(offset, data)));
        Ok(())
    }

    fn len(&self) -> io::Result<u64> {
        self.memory.get().map_or_else(|| self.disk.len(), Memory::len)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        if len == 0 {
            self.memory.get_or_init(Memory::new);
        }
        self.memory()?.set_len(len)?;
        let Some(dirty) = &self.dirty else { return Ok(()) };
        dirty.lock().remove(len..u64::MAX);
        self.disk.set_len(len)
    }

    fn flush(&self) -> io::Result<()> {
        let Some((dirty, memory)) = self.dirty.as_ref().zip(self.memory.get()) else { return Ok(()) };
        let (mut dirty, image) = (dirty.lock(), memory.image());
        for range in dirty.parts(0..image.len() as u64) {
            self.disk.write(range.start, &image[range.start as usize..range.end as usize])?;
        }
        dirty.clear();
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        self.flush()?;
        if self.dirty.is_some() { self.disk.sync() } else { Ok(()) }
    }

    fn lock(&self, lock: Lock) -> io::Result<Locked> {
        self.disk.lock(if self.dirty.is_some() { lock } else { Lock::Shared })
    }

    fn unlock(&self) -> io::Result<()> {
        self.disk.unlock()
    }

    fn identity(&self) -> Option<Identity> {
        // Without a backing store, this is a private copy.
        self.dirty.as_ref().and(self.disk.identity())
    }

    fn incarnation(&self) -> Option<u64> {
        self.disk.incarnation()
    }

    fn traits(&self) -> Traits {
        Traits { journal: self.dirty.is_some(), in_memory: true, ..Traits::default() }
    }
}
