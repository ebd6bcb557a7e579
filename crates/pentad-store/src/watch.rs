//! Tells the owner of a store which blocks it changes, and what some of them held before.

use std::io;
use std::ops::Range;

use crate::ranges::{Ranges, widen};
use crate::snapshot::Pin;

/// Blocks are `block` bytes long, and count from the offset `base`.
pub(crate) struct Watch {
    base: u64,
    block: u64,
    /// The blocks whose bytes are saved when they are first written to.
    guarded: Ranges,
    changed: Ranges,
    saved: Option<Pin>,
}

/// What guarded blocks held before they were written to.
pub struct Overwritten(Pin);

impl Overwritten {
    /// The blocks' offsets, in order.
    pub fn ranges(&self) -> Vec<Range<u64>> {
        self.0.saved_ranges()
    }

    /// Reads from within one of the [`ranges`](Self::ranges).
    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.apply(offset, buffer)
    }
}

impl Watch {
    pub fn new(base: u64, block: u64) -> Self {
        Self { base, block, guarded: Ranges::default(), changed: Ranges::default(), saved: None }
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

    pub fn take_overwritten(&mut self) -> Option<Overwritten> {
        self.saved.take().map(Overwritten)
    }

    pub fn take_changed(&mut self) -> Vec<Range<u64>> {
        std::mem::take(&mut self.changed).parts(0..u64::MAX).collect()
    }

    /// Takes in that `range` is about to change. `read` gives what it holds now.
    pub fn note(&mut self, range: &Range<u64>, read: &dyn Fn(u64, &mut [u8]) -> io::Result<()>) -> io::Result<()> {
        let blocks = widen(&(range.start.saturating_sub(self.base)..range.end.saturating_sub(self.base)), self.block);
        if blocks.is_empty() {
            return Ok(());
        }
        let blocks = self.base + blocks.start..self.base + blocks.end;
        for part in self.guarded.parts(blocks.clone()) {
            self.saved.get_or_insert_with(|| Pin::new(0, u64::MAX)).save(part, read)?;
        }
        self.guarded.remove(blocks.clone());
        self.changed.insert(blocks);
        Ok(())
    }
}
