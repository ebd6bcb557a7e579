//! Tells the owner of a store which blocks it changes, and what some of them held before.

use std::io;
use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::device::Device;
use crate::extent;
use crate::ranges::{Ranges, widen};
use crate::snapshot::Pin;

type Read<'a> = &'a dyn Fn(u64, &mut [u8]) -> io::Result<()>;

/// Blocks are `block` bytes long, and count from the offset `base`.
pub(crate) struct Watch {
    base: u64,
    block: u64,
    /// The blocks whose bytes are saved when they are first written to.
    guarded: Ranges,
    changed: Ranges,
    former: Option<Arc<Former>>,
    /// The one before, while its owner still reads it.
    taken: Weak<Former>,
}

/// Guarded blocks that have been written to. What they held is in the pin, or else still in the file.
struct Former {
    blocks: Mutex<Ranges>,
    pin: Pin,
}

/// What guarded blocks held before they were written to.
pub struct Overwritten(Arc<Former>, Arc<Device>);

impl Overwritten {
    /// The blocks' offsets, in order.
    pub fn ranges(&self) -> Vec<Range<u64>> {
        self.0.blocks.lock().parts(0..u64::MAX).collect()
    }

    /// Reads from within one of the [`ranges`](Self::ranges).
    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if !self.0.pin.holds(extent(offset, buffer)) {
            self.1.read(offset, buffer)?;
        }
        self.0.pin.apply(offset, buffer)
    }
}

impl Watch {
    pub fn new(base: u64, block: u64) -> Self {
        Self { base, block, guarded: Ranges::default(), changed: Ranges::default(), former: None, taken: Weak::new() }
    }

    pub fn guard(&mut self, range: Range<u64>) {
        self.guarded.insert(range);
    }

    pub fn guard_nothing(&mut self) {
        self.guarded.clear();
    }

    pub fn is_guarded(&self, range: Range<u64>) -> bool {
        self.guarded.overlaps(range)
    }

    pub fn take_overwritten(&mut self, device: &Arc<Device>) -> Option<Overwritten> {
        let former = self.former.take()?;
        self.taken = Arc::downgrade(&former);
        Some(Overwritten(former, device.clone()))
    }

    pub fn take_changed(&mut self) -> Vec<Range<u64>> {
        std::mem::take(&mut self.changed).parts(0..u64::MAX).collect()
    }

    /// Takes in that `range` is about to change. `read` gives what it holds now. Blocks of which `may_wait` says so
    /// are not read yet: [`preserve`](Self::preserve) comes before the file loses them.
    pub fn note(&mut self, range: &Range<u64>, read: Read, may_wait: impl Fn(&Range<u64>) -> bool) -> io::Result<()> {
        let blocks = widen(&(range.start.saturating_sub(self.base)..range.end.saturating_sub(self.base)), self.block);
        if blocks.is_empty() {
            return Ok(());
        }
        let blocks = self.base + blocks.start..self.base + blocks.end;
        for part in self.guarded.parts(blocks.clone()) {
            let new = || Arc::new(Former { blocks: Mutex::default(), pin: Pin::new(0, u64::MAX) });
            let former = self.former.get_or_insert_with(new);
            if !may_wait(&part) {
                former.pin.save(part.clone(), read)?;
            }
            former.blocks.lock().insert(part);
        }
        self.guarded.remove(blocks.clone());
        self.changed.insert(blocks);
        Ok(())
    }

    /// Saves what is still wanted of `range`, whose bytes in the file are about to be replaced. `read` gives those.
    pub fn preserve(&self, range: &Range<u64>, read: Read) -> io::Result<()> {
        self.former.iter().chain(&self.taken.upgrade()).try_for_each(|former| {
            former.blocks.lock().parts(range.clone()).try_for_each(|part| former.pin.save(part, read))
        })
    }
}
