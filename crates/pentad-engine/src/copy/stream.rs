//! Reading a dataset's elements and writing them to its copy, box by box.

use parking_lot::Mutex;
use pentad_array::{Region, Selection, Slice, halves};
use pentad_format::reference::Reference;

use super::Copier;
use super::blocks::for_each_block;
use crate::elements::Elements;
use crate::{Dataset, Result, pool};

/// The most variable-length data that a thread holds at once, unless one element has more.
const MOST_HELD: usize = 32 << 20;

/// Fewer bytes than this, if they need no filters, are not worth another thread's while.
const SMALL: u64 = 64 << 10;

/// A box with more bytes than this keeps all cores busy by itself, or takes too much memory to have company.
const LARGE: u64 = 4 << 20;

/// How many boxes wait for each thread before they are moved.
const QUEUED: usize = 32;

/// A box of elements that is yet to be copied.
pub(super) struct Load {
    source: Dataset,
    copy: Dataset,
    block: Region,
}

impl Load {
    fn size(&self) -> u64 {
        self.block
            .iter()
            .fold(self.source.datatype().size as u64, |size, side| size.saturating_mul(side.end - side.start))
    }

    /// Moves the box through `elements`, in parts if they point to much.
    fn carry(&self, elements: &mut Elements, redirect: &mut dyn FnMut(&mut [Reference]) -> Result<()>) -> Result<()> {
        let (mut next, mut pending) = (Some(self.block.clone()), Vec::new());
        while let Some(block) = next.take().or_else(|| pending.pop()) {
            let selection =
                Selection::from_slices(block.iter().map(|side| Slice::span(side.start, side.end - side.start)))?;
            let count = selection.count(&[]);
            let limit = if count > 1 { MOST_HELD } else { usize::MAX };
            if elements.fetch_within(limit, count, |memory| self.source.read(&selection, memory))? {
                redirect(elements.arena.references_mut())?;
                elements.with_memory(|value| self.copy.write(&selection, value))?;
            } else {
                pending.extend(halves(&block).into_iter().flatten().rev());
            }
        }
        Ok(())
    }
}

impl Copier<'_> {
    /// Copies the elements of `source` to `copy`. Some may wait for [`unload`](Self::unload).
    pub(super) fn stream(&mut self, source: &Dataset, copy: &Dataset) -> Result<()> {
        let may_wait = self.hooks.is_order_free()
            && !source.datatype().has_references()
            && [source, copy].iter().all(|dataset| dataset.is_parallel());
        let least = if source.has_filters() || copy.has_filters() { 0 } else { SMALL };
        let mut elements = Elements::new(source.datatype());
        for_each_block(source, copy, may_wait, &mut |block| {
            let load = Load { source: source.clone(), copy: copy.clone(), block };
            if may_wait && (least..=LARGE).contains(&load.size()) {
                self.loads.push(load);
                return if self.loads.len() < QUEUED * pool::threads() { Ok(()) } else { self.unload() };
            }
            load.carry(&mut elements, &mut |references| self.redirect(source.file(), references))?;
            self.hooks.progress(load.size())
        })
    }

    /// Copies the boxes that wait, side by side.
    pub(super) fn unload(&mut self) -> Result<()> {
        let loads = std::mem::take(&mut self.loads);
        let spare = Mutex::new(std::mem::take(&mut self.spare));
        pool::try_for_each(loads.len(), |index| {
            let mut elements = Elements::new(loads[index].source.datatype());
            elements.bytes = spare.lock().pop().unwrap_or_default();
            loads[index].carry(&mut elements, &mut |_| Ok(())).map(|()| spare.lock().push(elements.bytes))
        })?;
        self.spare = spare.into_inner();
        self.hooks.progress(loads.iter().map(Load::size).sum())
    }
}
