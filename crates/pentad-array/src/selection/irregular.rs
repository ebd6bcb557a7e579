//! Set operations. They are queued, and applied together when the result is first needed, so that a long series
//! costs n log n in any order.

use std::sync::{Arc, OnceLock};

use super::spans::{self, Level, Tree};
use super::{Region, Selection, Slice};
use crate::{Error, Result};

/// A way to combine a selection with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SetOp {
    /// The elements of either.
    Union,
    /// The elements of both.
    Intersection,
    /// The elements of exactly one.
    SymmetricDifference,
    /// The elements of the first that the second lacks.
    Difference,
    /// The elements of the second that the first lacks.
    ReverseDifference,
}

impl SetOp {
    /// Whether an element is in the result, given whether it is in each operand.
    pub fn keeps(self, first: bool, second: bool) -> bool {
        match self {
            Self::Union => first || second,
            Self::Intersection => first && second,
            Self::SymmetricDifference => first != second,
            Self::Difference => first && !second,
            Self::ReverseDifference => second && !first,
        }
    }
}

/// Any set of elements. It may turn out to be empty or regular: see [`Selection::simplify`].
#[derive(Clone, Debug)]
pub struct Irregular {
    rank: usize,
    base: Tree,
    /// The box around `base`, if that is known.
    base_bounds: Option<Region>,
    /// Only operations that leave everything outside their operand alone.
    queued: Vec<(SetOp, Arc<Level>)>,
    settled: OnceLock<(Tree, Region)>,
}

impl PartialEq for Irregular {
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank && self.tree() == other.tree()
    }
}

impl Eq for Irregular {}

impl Irregular {
    fn new(rank: usize, base: Tree) -> Self {
        Self { rank, base, base_bounds: None, queued: Vec::new(), settled: OnceLock::new() }
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.rank
    }

    fn settled(&self) -> &(Tree, Region) {
        self.settled.get_or_init(|| {
            if let Some(bounds) = self.base_bounds.as_ref().filter(|_| self.queued.is_empty()) {
                return (self.base.clone(), bounds.clone());
            }
            let batches: Vec<_> =
                self.queued.chunk_by(|a, b| a.0 == b.0 && a.0 != SetOp::SymmetricDifference).collect();
            let tree = Edit::of(&batches).apply(&self.base);
            let mut bounds = Region::new();
            tree.iter().for_each(|root| root.widen(&mut bounds, 0));
            (tree, bounds)
        })
    }

    pub(crate) fn tree(&self) -> &Tree {
        &self.settled().0
    }

    pub(crate) fn root(&self) -> Option<&Level> {
        self.tree().as_deref()
    }

    pub(super) fn bounds(&self) -> Option<&Region> {
        Some(&self.settled().1).filter(|bounds| !bounds.is_empty())
    }

    fn combine(&mut self, op: SetOp, operand: Tree) {
        if !op.keeps(true, false) {
            *self = Self::new(self.rank, spans::combine(self.tree(), op, &operand));
        } else if let Some(operand) = operand {
            if let Some((tree, mut bounds)) = self.settled.take() {
                (self.base, self.base_bounds) = (tree, None);
                self.queued.clear();
                // A caller that looks at the result of each step must not pay for the whole set each time.
                if let Some(root) = self.base.as_mut().filter(|_| op == SetOp::Union) {
                    Arc::make_mut(root).unite(&operand);
                    operand.widen(&mut bounds, 0);
                    self.base_bounds = Some(bounds);
                    return;
                }
            }
            self.queued.push((op, operand));
        }
    }
}

/// Any series of queued operations comes to this: remove `cleared`, then toggle `toggled`.
struct Edit {
    cleared: Tree,
    toggled: Tree,
}

impl Edit {
    fn of(batches: &[&[(SetOp, Arc<Level>)]]) -> Self {
        match *batches {
            [] => Self { cleared: None, toggled: None },
            [batch] => {
                let operand = match batch {
                    [(_, only)] => Some(only.clone()),
                    _ => spans::union(&mut batch.iter().map(|(_, operand)| &**operand)),
                };
                let op = batch[0].0;
                let cleared = operand.clone().filter(|_| op != SetOp::SymmetricDifference);
                Self { cleared, toggled: operand.filter(|_| op != SetOp::Difference) }
            }
            _ => {
                let (early, late) = batches.split_at(batches.len() / 2);
                let (early, late) = (Self::of(early), Self::of(late));
                let cleared = spans::combine(&early.cleared, SetOp::Union, &late.cleared);
                Self { cleared, toggled: late.apply(&early.toggled) }
            }
        }
    }

    fn apply(&self, tree: &Tree) -> Tree {
        if spans::same(&self.cleared, &self.toggled) {
            return spans::combine(tree, SetOp::Union, &self.toggled);
        }
        spans::combine(
            &spans::combine(tree, SetOp::Difference, &self.cleared),
            SetOp::SymmetricDifference,
            &self.toggled,
        )
    }
}

impl Selection {
    /// Replaces the selection by its combination with `other`, in an array of `dims`. Points lose their order.
    pub fn combine(&mut self, op: SetOp, other: &Self, dims: &[u64]) -> Result<()> {
        let rank = dims.len();
        if let Some(selection) = [self.rank(), other.rank()].into_iter().flatten().find(|&given| given != rank) {
            return Err(Error::Rank { selection, array: rank });
        }
        if let Some(result) = self.combine_simply(op, other, dims)? {
            *self = result;
            return Ok(());
        }
        let operand = other.tree(dims)?;
        if let Self::Irregular(irregular) = self {
            Arc::make_mut(irregular).combine(op, operand);
        } else {
            let mut irregular = Irregular::new(rank, self.tree(dims)?);
            irregular.combine(op, operand);
            *self = Self::Irregular(Arc::new(irregular));
        }
        Ok(())
    }

    /// The cases that need no tree, and so also work on vast and unlimited hyperslabs.
    fn combine_simply(&self, op: SetOp, other: &Self, dims: &[u64]) -> Result<Option<Self>> {
        let keep = |selection: &Self, kept: bool| Some(if kept { selection.clone() } else { Self::None });
        Ok(match (self, other) {
            (Self::None, _) => keep(other, op.keeps(false, true)),
            (_, Self::None) => keep(self, op.keeps(true, false)),
            (Self::All, Self::All) => keep(self, op.keeps(true, true)),
            (Self::Slab(slab), window) | (window, Self::Slab(slab))
                if op == SetOp::Intersection && window.is_bounded_box() =>
            {
                Some(window.bounds(dims).map_or(Ok(Self::None), |region| Self::cut(slab.slices(), &region))?)
            }
            _ => None,
        })
    }

    fn is_bounded_box(&self) -> bool {
        match self {
            Self::Slab(slab) => slab.is_box() && slab.unlimited_axis().is_none(),
            _ => *self == Self::All,
        }
    }

    /// The part of a hyperslab that lies in `region`.
    pub(super) fn cut(slices: &[Slice], region: &[std::ops::Range<u64>]) -> Result<Self> {
        let axes = || slices.iter().zip(region).map(|(slice, range)| slice.joined().within(range.clone()));
        if axes().any(|pieces| pieces.count() == 0) {
            Ok(Self::None)
        } else if axes().all(|pieces| pieces.count() == 1) {
            Self::from_slices(axes().flatten().map(|piece| piece.joined()))
        } else {
            axes().flatten().try_for_each(|piece| spans::require_expandable(&piece))?;
            let tree = Level::product(axes().map(|pieces| pieces.flat_map(|piece| piece.joined().blocks())));
            Ok(Self::from_tree(slices.len(), tree))
        }
    }

    /// Turns an irregular selection that is empty or regular into `None` or `Slab`.
    pub fn simplify(&mut self) {
        if let Self::Irregular(irregular) = self
            && irregular.root().is_none_or(|root| root.as_slices().is_some())
        {
            *self = Self::from_tree(irregular.rank, irregular.tree().clone());
        }
    }

    /// The simplest selection of the elements of `tree`.
    pub(crate) fn from_tree(rank: usize, tree: Tree) -> Self {
        let Some(root) = &tree else { return Self::None };
        let regular = root.as_slices().and_then(|slices| Self::from_slices(slices).ok());
        regular.unwrap_or_else(|| Self::Irregular(Arc::new(Irregular::new(rank, tree))))
    }

    /// The selected elements as a set.
    pub(crate) fn tree(&self, dims: &[u64]) -> Result<Tree> {
        Ok(match self {
            Self::All => Level::product(dims.iter().map(|&dim| (dim > 0).then_some(0..dim).into_iter())),
            Self::None => None,
            Self::Points(points) => {
                let single = |point: &[u64]| Level::product(point.iter().map(|&at| std::iter::once(at..at + 1)));
                let singles: Vec<_> = points.iter().filter_map(single).collect();
                spans::union(&mut singles.iter().map(|single| &**single))
            }
            Self::Slab(slab) => Level::from_slices(slab.slices())?,
            Self::Irregular(irregular) => irregular.tree().clone(),
        })
    }
}
