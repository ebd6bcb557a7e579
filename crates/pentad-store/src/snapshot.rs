//! Keeps a committed state readable while the file moves on.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::device::Device;
use crate::patches::{Image, Patches};
use crate::ranges::{copy_overlap, split};
use crate::system::FileExt;
use crate::{Driver, Traits, extent};

/// What a state's saved bytes may take in memory. The rest goes to a temporary file.
const IN_MEMORY: usize = 16 << 20;

/// A committed state: the file, and whatever has been overwritten since.
pub(crate) struct Pin {
    /// The first epoch after the state.
    pub epoch: u64,
    pub end: u64,
    saved: RwLock<Saved>,
}

#[derive(Default)]
struct Saved {
    patches: Patches,
    /// The first images. Those in `file` are numbered from [`IN_MEMORY`].
    memory: Vec<u8>,
    file: Option<File>,
    in_file: u64,
}

impl Saved {
    fn push(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let image = if let Some(word) = Image::period(offset, bytes) {
            Image::Repeat(word)
        } else if self.memory.len() + bytes.len() < IN_MEMORY {
            self.memory.extend_from_slice(bytes);
            Image::stored(offset, (self.memory.len() - bytes.len()) as u64)
        } else {
            let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
            self.file.insert(file).write_all_at(bytes, self.in_file)?;
            self.in_file += bytes.len() as u64;
            Image::stored(offset, IN_MEMORY as u64 + self.in_file - bytes.len() as u64)
        };
        self.patches.set(extent(offset, bytes), image);
        Ok(())
    }

    fn apply(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.patches.apply(offset, buffer, &|source, part| match (&self.file, source.checked_sub(IN_MEMORY as u64)) {
            (Some(file), Some(source)) => file.read_exact_at(part, source),
            _ => {
                copy_overlap((0, &self.memory), (source, part));
                Ok(())
            }
        })
    }
}

impl Pin {
    pub fn new(epoch: u64, end: u64) -> Self {
        Self { epoch, end, saved: RwLock::default() }
    }

    /// Saves what `read` gives for the parts of `range` that are not saved yet. It comes before the overwrite (I9).
    pub fn save(&self, range: Range<u64>, read: &dyn Fn(u64, &mut [u8]) -> io::Result<()>) -> io::Result<()> {
        let (mut saved, mut bytes) = (self.saved.write(), Vec::new());
        for part in
            saved.patches.gaps(range.start..range.end.min(self.end)).into_iter().flat_map(|gap| split(gap, 1 << 20))
        {
            bytes.resize((part.end - part.start) as usize, 0);
            read(part.start, &mut bytes)?;
            saved.push(part.start, &bytes)?;
        }
        Ok(())
    }

    /// Whether all of `range` has been saved.
    pub fn holds(&self, range: Range<u64>) -> bool {
        self.saved.read().patches.gaps(range).is_empty()
    }

    /// Lays the saved bytes over `buffer`, which belongs at `offset`.
    pub fn apply(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.saved.read().apply(offset, buffer)
    }

    /// Writes the saved bytes back.
    pub fn restore(&self, device: &Device) -> io::Result<()> {
        let (saved, mut bytes) = (self.saved.read(), Vec::new());
        saved.patches.ranges().flat_map(|range| split(range, 1 << 20)).try_for_each(|part| {
            bytes.resize((part.end - part.start) as usize, 0);
            saved.apply(part.start, &mut bytes)?;
            device.write(part.start, &bytes)
        })
    }
}

/// Reads a pinned state, without the writer's lock.
pub(crate) struct Pinned {
    pub device: Arc<Device>,
    pub pin: Arc<Pin>,
}

impl Driver for Pinned {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        // In this order, any byte that changed during the read has been saved by its end.
        self.device.read(offset, buffer)?;
        self.pin.apply(offset, buffer)
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.pin.end)
    }

    fn traits(&self) -> Traits {
        Traits { in_memory: true, calling_thread_only: self.device.traits.calling_thread_only, ..Traits::default() }
    }
}
