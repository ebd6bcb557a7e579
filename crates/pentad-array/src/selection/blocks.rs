//! Questions about a selection's shape: its blocks, what it meets, and what it resembles.

use std::ops::{ControlFlow, Range};

use super::{Hyperslab, Level, Region, Selection};
use crate::Result;

type Visit<'a> = &'a mut dyn FnMut(&[Range<u64>]) -> ControlFlow<()>;

impl Selection {
    /// The selection as a regular hyperslab, if it is a hyperslab or an irregular selection that comes to one.
    pub fn as_regular(&self) -> Option<Hyperslab> {
        let mut simple = self.clone();
        simple.simplify();
        if let Self::Slab(slab) = simple { Some(slab) } else { None }
    }

    /// The same, with a hyperslab's blocks that touch joined into one.
    pub(super) fn joined(&self) -> Self {
        let Self::Slab(slab) = self else { return self.clone() };
        Self::from_slices(slab.slices().iter().map(|slice| slice.joined())).unwrap_or_else(|_| self.clone())
    }

    /// The number of boxes that a hyperslab or an irregular selection is listed as, saturating; zero for the rest.
    pub fn block_count(&self) -> u64 {
        match self {
            Self::Slab(slab) => slab.slices().iter().fold(1, |count, slice| count.saturating_mul(slice.count)),
            Self::Irregular(set) => set.root().map_or(0, |root| root.blocks),
            _ => 0,
        }
    }

    /// Visits those boxes in libhdf5's order, from the `first`th on.
    pub fn for_each_block(&self, mut first: u64, visit: Visit) {
        match self {
            Self::Slab(slab) => {
                let mut block: Region = slab.slices().iter().map(|_| 0..0).collect();
                let _ = (first..self.block_count()).try_for_each(|mut rest| {
                    for (range, slice) in block.iter_mut().zip(slab.slices()).rev() {
                        let start = slice.start + rest % slice.count * slice.stride;
                        (*range, rest) = (start..start.saturating_add(slice.block), rest / slice.count);
                    }
                    visit(&block)
                });
            }
            Self::Irregular(set) => {
                let _ = set.root().map(|root| walk(root, &mut Region::new(), &mut first, visit));
            }
            _ => {}
        }
    }

    /// Whether any element lies in `region`, which has the selection's rank. `All` meets every region.
    pub fn intersects(&self, region: &[Range<u64>]) -> bool {
        match self {
            _ if region.iter().any(Range::is_empty) => false,
            Self::All => true,
            Self::None => false,
            Self::Points(points) => {
                points.iter().any(|point| point.iter().zip(region).all(|(at, range)| range.contains(at)))
            }
            Self::Slab(slab) => {
                let mut axes = slab.slices().iter().zip(region);
                axes.all(|(slice, range)| slice.count_below(range.start) < slice.count_below(range.end))
            }
            Self::Irregular(set) => set.root().is_some_and(|root| meets(root, region)),
        }
    }

    /// Whether moving the one selection gives the other, in the same order. Extra leading axes must be flat.
    pub fn has_same_shape(&self, dims: &[u64], other: &Self, other_dims: &[u64]) -> Result<bool> {
        let count = self.count(dims);
        if count != other.count(other_dims) || count <= 1 {
            return Ok(count == other.count(other_dims));
        }
        let rank = dims.len().min(other_dims.len());
        let (Some(ours), Some(theirs)) = (self.at_origin(dims, rank)?, other.at_origin(other_dims, rank)?) else {
            return Ok(false);
        };
        let (Self::Points(points), set) =
            (if matches!(ours, Self::Points(_)) { (&ours, &theirs) } else { (&theirs, &ours) })
        else {
            return Ok(ours == theirs);
        };
        let is_ordered = points.iter().is_sorted_by(|a, b| a < b);
        let is_mixed = !matches!(set, Self::Points(_));
        Ok(ours == theirs || (is_mixed && is_ordered && ours.tree(&[])? == theirs.tree(&[])?))
    }

    /// The canonical form of the last `rank` axes, moved to the origin; `None` unless the others are flat.
    fn at_origin(&self, dims: &[u64], rank: usize) -> Result<Option<Self>> {
        let extra = dims.len() - rank;
        let Some(bounds) =
            self.bounds(dims).filter(|bounds| bounds[..extra].iter().all(|range| range.end - range.start == 1))
        else {
            return Ok(None);
        };
        let kept = match self {
            Self::All | Self::None => return Ok(Some(Self::block(&vec![0; rank], &dims[extra..]))),
            Self::Points(points) => {
                Self::points(rank, points.iter().flat_map(|point| &point[extra..]).copied().collect::<Vec<_>>())?
            }
            Self::Slab(slab) => Self::from_slices(slab.slices()[extra..].iter().map(|slice| slice.joined()))?,
            Self::Irregular(set) => {
                Self::from_tree(rank, (0..extra).fold(set.tree().clone(), |tree, _| tree?.spans[0].below.clone()))
            }
        };
        let offset: Vec<_> = bounds[extra..].iter().map(|range| (range.start as i64).wrapping_neg()).collect();
        kept.shifted(&offset).map(Some)
    }
}

fn walk(level: &Level, block: &mut Region, skip: &mut u64, visit: Visit) -> ControlFlow<()> {
    let leaves = if level.spans[0].below.is_none() { std::mem::take(skip).min(level.blocks) } else { 0 };
    for span in &level.spans[leaves as usize..] {
        block.push(span.start..span.end);
        match &span.below {
            Some(below) if *skip >= below.blocks => *skip -= below.blocks,
            Some(below) => walk(below, block, skip, visit)?,
            None => visit(block)?,
        }
        block.pop();
    }
    ControlFlow::Continue(())
}

fn meets(level: &Level, region: &[Range<u64>]) -> bool {
    let Some((range, later)) = region.split_first() else { return true };
    level.meeting(range).iter().any(|span| span.below.as_ref().is_none_or(|below| meets(below, later)))
}
