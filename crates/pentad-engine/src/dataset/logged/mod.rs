//! Elements that a numbered transaction puts in the burst buffer as the file will hold them, so that its commit
//! only has to say where they belong.

mod adoption;
mod division;

use std::ops::{ControlFlow, Range};

use pentad_array::Selection;
use pentad_store::buffer::Stretch;
use pentad_store::checksum::UNIT;
use serde::{Deserialize, Serialize};

pub(crate) use self::adoption::Adoption;
pub(crate) use self::division::Division;
use super::Dataset;
use super::backing::Home;
use super::shared::Elements;
use crate::Result;

/// Some of a dataset's stored bytes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Portion {
    stretch: Stretch,
    shape: Shape,
}

#[derive(Serialize, Deserialize)]
enum Shape {
    /// The bytes of a contiguous dataset from this one on.
    Run(u64),
    /// Whole chunks, end to end. They need a shape of at least `reach`. `sums` are those of each chunk's units,
    /// unless the stretch's serve.
    Chunks { reach: Vec<u64>, coords: Vec<u64>, sizes_and_masks: Vec<(u64, u32)>, sums: Vec<u32> },
}

impl Portion {
    /// The bytes of a contiguous dataset that it holds.
    pub fn run(&self) -> Option<Range<u64>> {
        if let Shape::Run(start) = self.shape { Some(start..start + self.stretch.len()) } else { None }
    }

    /// Whether reading it from the buffer verifies it there.
    pub fn set_verified(&mut self, is_verified: bool) {
        self.stretch.is_verified = is_verified;
    }

    fn coords(&self) -> &[u64] {
        if let Shape::Chunks { coords, .. } = &self.shape { coords } else { &[] }
    }

    pub fn stretch(&self) -> &Stretch {
        &self.stretch
    }
}

impl Dataset {
    /// Whether its elements lie in other datasets.
    pub(crate) fn is_virtual(&self) -> bool {
        matches!(self.shared().elements, Elements::Virtual(_))
    }

    /// Whether its elements lie in plain files.
    pub(crate) fn is_external(&self) -> bool {
        self.shared().backing().is_some_and(|backing| matches!(backing.home, Home::External(_)))
    }

    /// Whether a table of checksums covers its stored bytes.
    pub(crate) fn has_sums(&self) -> bool {
        self.shared().backing().is_some_and(|backing| backing.has_sums())
    }

    /// The bytes of a contiguous dataset.
    pub(crate) fn contiguous_size(&self) -> Option<u64> {
        if let Home::Contiguous(_, size) = self.shared().backing()?.home { Some(size) } else { None }
    }

    /// The offsets of the stored bytes that hold `selection`, in order.
    pub(crate) fn stored_ranges(&self, selection: &Selection) -> Result<Vec<Range<u64>>> {
        let (dims, mut ranges) = (self.shared().state.read_recursive().dims.clone(), Vec::new());
        selection.validate(&dims[..self.max_dims().len()])?;
        if let (Some(start), Some(size)) = (self.offset(), self.contiguous_size()) {
            let (element, unit) = (self.datatype().size as u64, UNIT as u64);
            let widen = |it: Range<u64>| it.start * element / unit * unit..(it.end * element).next_multiple_of(unit);
            selection.runs(&dims).for_each(&mut |run| {
                for part in run.stretches().map(widen).map(|it| start + it.start..start + it.end.min(size)) {
                    if ranges.last() != Some(&part) {
                        ranges.push(part);
                    }
                }
            });
        } else if let Some(chunk) = self.chunk_dims() {
            self.chunks(&mut |found| {
                let region: Vec<_> = found.start.iter().zip(chunk).map(|(&at, side)| at..at + side).collect();
                ranges.extend(selection.intersects(&region).then_some(found.offset..found.offset + found.size));
                ControlFlow::Continue(())
            })?;
        }
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            last.end = if joins { last.end.max(next.end) } else { last.end };
            joins
        });
        Ok(ranges)
    }
}
