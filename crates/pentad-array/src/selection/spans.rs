//! Span trees: any set of elements, in one canonical form.
//!
//! A level lists disjoint ranges of one axis in order, each with the set that it holds on the later axes. Ranges that
//! touch and hold the same set are joined, so equal sets have equal trees.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Region, SetOp, Slice};
use crate::{Error, Result};

/// The most ranges that one axis of a regular hyperslab may be expanded into.
const MAX_EXPANSION: u64 = 1 << 26;

/// A set of elements; `None` is the empty one.
pub(crate) type Tree = Option<Arc<Level>>;

/// The ranges of one axis. It is never empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Level {
    /// The number of elements, saturating.
    pub count: u64,
    /// The number of boxes, saturating.
    pub blocks: u64,
    pub spans: SmallVec<[Span; 1]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u64,
    pub end: u64,
    /// The elements in the level's earlier spans.
    pub before: u64,
    /// `None` on the last axis.
    pub below: Tree,
}

impl Span {
    /// The elements at each index.
    #[inline]
    pub fn weight(&self) -> u64 {
        self.below.as_ref().map_or(1, |below| below.count)
    }

    fn count(&self) -> u64 {
        self.weight().saturating_mul(self.end - self.start)
    }
}

impl Level {
    /// Adds a range that is not empty and starts at or after the last one's end.
    pub fn push(&mut self, range: Range<u64>, mut below: Tree) {
        let before = self.count;
        let weight = below.as_ref().map_or(1, |below| below.count);
        self.count = before.saturating_add(weight.saturating_mul(range.end - range.start));
        if let Some(last) = self.spans.last_mut().filter(|last| last.below == below) {
            if last.end == range.start {
                last.end = range.end;
                return;
            }
            below.clone_from(&last.below);
        }
        self.blocks = self.blocks.saturating_add(below.as_ref().map_or(1, |below| below.blocks));
        self.spans.push(Span { start: range.start, end: range.end, before, below });
    }

    /// Adds the elements of `other`, and rebuilds only the spans that touch it.
    pub fn unite(&mut self, other: &Self) {
        let (start, end) = (other.spans[0].start, other.spans[other.spans.len() - 1].end);
        let touched =
            self.spans.partition_point(|span| span.end < start)..self.spans.partition_point(|span| span.start <= end);
        let (old, first) = (Self::totals(&self.spans[touched.clone()]), touched.start);
        let len = match (&mut self.spans[touched.clone()], &other.spans[..]) {
            ([Span { start: from, end: to, below: Some(below), .. }], [Span { below: Some(more), .. }])
                if (*from, *to) == (start, end) =>
            {
                Arc::make_mut(below).unite(more);
                1
            }
            (spans, more) => {
                let merged = sweep(spans, SetOp::Union, more).expect("a union is not empty");
                self.spans.drain(touched);
                self.spans.insert_many(first, merged.spans.iter().cloned());
                merged.spans.len()
            }
        };
        let new = Self::totals(&self.spans[first..first + len]);
        // What has saturated stays so.
        let update =
            |total: u64, old: u64, new| if total == u64::MAX { total } else { (total - old).saturating_add(new) };
        let [count, blocks] = [update(self.count, old[0], new[0]), update(self.blocks, old[1], new[1])];
        let mut before =
            first.checked_sub(1).map_or(0, |at| self.spans[at].before.saturating_add(self.spans[at].count()));
        let (changed, later) = self.spans[first..].split_at_mut(len);
        for span in changed {
            (span.before, before) = (before, before.saturating_add(span.count()));
        }
        later.iter_mut().for_each(|span| span.before = span.before.saturating_add(count - self.count));
        (self.count, self.blocks) = (count, blocks);
    }

    /// The elements and the boxes in `spans`.
    fn totals(spans: &[Span]) -> [u64; 2] {
        spans.iter().fold([0; 2], |[count, blocks], span| {
            [count.saturating_add(span.count()), blocks.saturating_add(span.below.as_ref().map_or(1, |it| it.blocks))]
        })
    }

    pub fn finish(self) -> Tree {
        (!self.spans.is_empty()).then(|| Arc::new(self))
    }

    /// The product of ordered, disjoint ranges on each axis.
    pub fn product<R: Iterator<Item = Range<u64>>>(axes: impl DoubleEndedIterator<Item = R>) -> Tree {
        let mut below = None;
        for ranges in axes.rev() {
            let mut level = Self::default();
            ranges.for_each(|range| level.push(range, below.clone()));
            below = Some(level.finish()?);
        }
        below
    }

    pub fn from_slices(slices: &[Slice]) -> Result<Tree> {
        slices.iter().try_for_each(require_expandable)?;
        Ok(Self::product(slices.iter().map(|slice| slice.joined().blocks())))
    }

    /// The spans that meet `range`.
    pub fn meeting(&self, range: &Range<u64>) -> &[Span] {
        let rest = &self.spans[self.spans.partition_point(|span| span.end <= range.start)..];
        &rest[..rest.partition_point(|span| span.start < range.end)]
    }

    /// The levels below, without those that repeat their predecessor.
    fn children(&self) -> impl Iterator<Item = &Arc<Level>> {
        self.spans.chunk_by(|a, b| same(&a.below, &b.below)).filter_map(|alike| alike[0].below.as_ref())
    }

    /// Widens `bounds`, from `axis` on, to hold this level.
    pub fn widen(&self, bounds: &mut Region, axis: usize) {
        let own = self.spans[0].start..self.spans[self.spans.len() - 1].end;
        match bounds.get_mut(axis) {
            Some(range) => *range = range.start.min(own.start)..range.end.max(own.end),
            None => bounds.push(own),
        }
        self.children().for_each(|below| below.widen(bounds, axis + 1));
    }

    pub fn shifted(&self, offset: &[i64]) -> Arc<Self> {
        let mut level = Self::default();
        for alike in self.spans.chunk_by(|a, b| same(&a.below, &b.below)) {
            let below = alike[0].below.as_ref().map(|below| below.shifted(&offset[1..]));
            for Span { start, end, .. } in alike {
                level.push(start.wrapping_add_signed(offset[0])..end.wrapping_add_signed(offset[0]), below.clone());
            }
        }
        Arc::new(level)
    }

    /// The set as a regular hyperslab, if it is one.
    pub fn as_slices(&self) -> Option<SmallVec<[Slice; 4]>> {
        let mut slices = SmallVec::new();
        let mut next = Some(self);
        while let Some(Self { spans, .. }) = next {
            let (first, block) = (&spans[0], spans[0].end - spans[0].start);
            let stride = spans.get(1).map_or(1, |second| second.start - first.start);
            let follows = |pair: &[Span]| {
                pair[1].start - pair[0].start == stride
                    && pair[1].end - pair[1].start == block
                    && pair[1].below == first.below
            };
            if !spans.windows(2).all(follows) {
                return None;
            }
            slices.push(Slice { start: first.start, stride, count: spans.len() as u64, block });
            next = first.below.as_deref();
        }
        Some(slices)
    }
}

pub(super) fn require_expandable(slice: &Slice) -> Result<()> {
    if slice.is_unlimited() {
        Err(Error::selection("the operation is not defined for an unlimited selection"))
    } else if slice.joined().count > MAX_EXPANSION {
        Err(Error::selection("a hyperslab with over 2^26 blocks on one axis cannot be made irregular"))
    } else {
        Ok(())
    }
}

/// Whether two trees are one allocation.
pub(crate) fn same(a: &Tree, b: &Tree) -> bool {
    a.as_ref().map(Arc::as_ptr) == b.as_ref().map(Arc::as_ptr)
}

/// Applies `op` in time linear in the two trees.
pub(crate) fn combine(a: &Tree, op: SetOp, b: &Tree) -> Tree {
    match (a, b) {
        (Some(a), Some(b)) => sweep(&a.spans, op, &b.spans),
        _ => {
            if op.keeps(a.is_some(), b.is_some()) {
                a.as_ref().or(b.as_ref()).cloned()
            } else {
                None
            }
        }
    }
}

fn sweep<'a>(mut a: &'a [Span], op: SetOp, mut b: &'a [Span]) -> Tree {
    let mut level = Level::default();
    let mut at = 0;
    // Products repeat the same pair of children, which must not be combined anew each time.
    let mut last: Option<(&Tree, &Tree, Tree)> = None;
    while !(a.is_empty() && b.is_empty()) {
        let start = |spans: &[Span]| spans.first().map_or(u64::MAX, |span| span.start.max(at));
        let (start_a, start_b) = (start(a), start(b));
        at = start_a.min(start_b);
        let (in_a, in_b) = (a.first().filter(|_| start_a == at), b.first().filter(|_| start_b == at));
        let end = in_a.map_or(start_a, |span| span.end).min(in_b.map_or(start_b, |span| span.end));
        match (in_a, in_b) {
            (Some(Span { below: x @ Some(_), .. }), Some(Span { below: y, .. })) => {
                let known = last.take().filter(|(p, q, _)| same(p, x) && same(q, y));
                let (.., below) = last.insert(known.unwrap_or_else(|| (x, y, combine(x, op, y))));
                if below.is_some() {
                    level.push(at..end, below.clone());
                }
            }
            _ if op.keeps(in_a.is_some(), in_b.is_some()) => {
                level.push(at..end, in_a.or(in_b).and_then(|span| span.below.clone()));
            }
            _ => {}
        }
        at = end;
        for spans in [&mut a, &mut b] {
            if spans.first().is_some_and(|span| span.end <= at) {
                *spans = &spans[1..];
            }
        }
    }
    level.finish()
}

/// The union of many sets. One sort separates those that do not meet, so only true overlaps are merged in pairs.
pub(crate) fn union(levels: &mut dyn Iterator<Item = &Level>) -> Tree {
    let spans = levels.flat_map(|level| &level.spans);
    let mut spans: SmallVec<[_; 8]> = spans.map(|span| (span.start, span.end, span)).collect();
    spans.sort_unstable_by_key(|&(start, ..)| start);
    let mut level = Level::default();
    let mut rest = spans.as_slice();
    while let Some(&(start, mut end, first)) = rest.first() {
        let (mut taken, mut aligned) = (1, true);
        while let Some(next) = rest.get(taken).filter(|next| next.0 < end) {
            aligned &= (next.0, next.1) == (start, end);
            end = end.max(next.1);
            taken += 1;
        }
        let cluster;
        (cluster, rest) = rest.split_at(taken);
        if taken == 1 || first.below.is_none() {
            level.push(start..end, first.below.clone());
        } else if aligned {
            level.push(start..end, union(&mut cluster.iter().filter_map(|(.., span)| span.below.as_deref())));
        } else {
            for span in merge_in_pairs(cluster).iter().flat_map(|merged| &merged.spans) {
                level.push(span.start..span.end, span.below.clone());
            }
        }
    }
    level.finish()
}

fn merge_in_pairs(cluster: &[(u64, u64, &Span)]) -> Tree {
    if let [(start, end, span)] = *cluster {
        let mut level = Level::default();
        level.push(start..end, span.below.clone());
        return level.finish();
    }
    let (early, late) = cluster.split_at(cluster.len() / 2);
    combine(&merge_in_pairs(early), SetOp::Union, &merge_in_pairs(late))
}
