//! The shape of a virtual dataset, where its sources decide that.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pentad_format::product;
use smallvec::{SmallVec, smallvec};

use super::descent::Descent;
use super::rules::{Endless, Reach};
use super::{Mapped, Mapping};
use crate::dataset::shared::Elements;
use crate::dataset::{Dataset, VirtualView};
use crate::{Error, Result};

/// After this many numbered sources, it is worth a look whether they ever end.
const MANY: u64 = 256;

impl Dataset {
    /// Gives a virtual dataset with unlimited mappings the shape that its sources now call for.
    /// Opening it does that too. Other datasets stay as they are.
    #[inline]
    pub fn follow_sources(&self) -> Result<()> {
        match &self.shared().elements {
            Elements::Virtual(mapped) if mapped.is_unlimited() => {
                mapped.measure(self).map_err(|error| self.blame(error))
            }
            _ => Ok(()),
        }
    }

    /// The same, unless it has been done since the dataset was opened.
    #[inline]
    pub(in crate::dataset) fn measure_once(&self) -> Result<()> {
        match &self.shared().elements {
            Elements::Virtual(mapped) if !mapped.is_measured.load(Relaxed) => mapped.measure(self),
            _ => Ok(()),
        }
    }

    pub(in crate::dataset) fn refresh_sources(&self) -> Result<()> {
        self.sources().all().iter().try_for_each(Dataset::refresh)?;
        self.follow_sources()
    }
}

/// How many of the indexes along its unlimited axis `source` has.
pub(super) fn available(source: &Dataset, selection: Endless) -> Result<u64> {
    match source.dims() {
        dims if dims.len() == selection.slab.slices().len() => Ok(selection.slice().count_below(dims[selection.axis])),
        _ => Err(source.blame(Error::invalid("it differs in rank from the selection that a virtual dataset maps"))),
    }
}

impl Mapped {
    fn measure(&self, dataset: &Dataset) -> Result<()> {
        let _descent = Descent::begin(dataset, 1)?;
        let is_first_missing = dataset.access().view == VirtualView::FirstMissing;
        let mut sizes: SmallVec<[Option<u64>; 4]> = smallvec![None; self.least_dims.len()];
        for (index, found) in &self.unlimited {
            let mapping = &self.mappings[*index];
            let (target, count) = match Reach::of(mapping) {
                Reach::Limited => continue,
                Reach::Numbered(target) => {
                    let gap = if is_first_missing { 0 } else { dataset.access().printf_gap };
                    let blocks = count_numbered(dataset, mapping, found, gap)?;
                    (target, (blocks > 0).then(|| blocks.saturating_mul(target.slice().block)))
                }
                Reach::Growing { target, source: selection } => {
                    let source = dataset.sources().get(dataset, mapping, 0)?;
                    source.iter().try_for_each(Dataset::follow_sources)?;
                    (target, source.map(|source| available(&source, selection)).transpose()?)
                }
            };
            let size = count.map_or(0, |count| target.slice().extent_for(count, is_first_missing));
            let merge = if is_first_missing { u64::min } else { u64::max };
            sizes[target.axis] = Some(sizes[target.axis].map_or(size, |other| merge(size, other)));
        }
        let mut state = dataset.shared().state.write();
        let mut dims = state.dims.clone();
        for (axis, size) in sizes.into_iter().enumerate() {
            dims[axis] = size.map_or(dims[axis], |size| size.max(self.least_dims[axis]).min(dataset.max_dims()[axis]));
        }
        if product(&dims) == u64::MAX {
            return Err(Error::limit("the dataset's number of elements would exceed 64 bits"));
        }
        state.dims = dims;
        self.is_measured.store(true, Relaxed);
        Ok(())
    }
}

/// One more than the number of the last source that comes after no more than `gap` missing ones.
fn count_numbered(dataset: &Dataset, mapping: &Mapping, found: &AtomicU64, gap: u64) -> Result<u64> {
    let mut count = Some(found.load(Relaxed)).filter(|&count| count != u64::MAX).unwrap_or(0);
    let mut next = count;
    while next - count <= gap {
        next += 1;
        if dataset.sources().get(dataset, mapping, next - 1)?.is_some() {
            count = next;
            // Where the number is in the folder of an absolute name, the search for the file may ignore it.
            if count == MANY && dataset.sources().get(dataset, mapping, u64::MAX)?.is_some() {
                return Err(Error::invalid("the name of a mapping's source leads to a dataset for every number"));
            }
        }
    }
    found.store(count, Relaxed);
    Ok(count)
}
