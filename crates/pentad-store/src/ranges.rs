//! Sets and maps of byte ranges.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

/// Ranges that do not overlap, each with a value. Neighbours with equal values are one range.
#[derive(Clone, Debug)]
pub(crate) struct RangeMap<V> {
    /// Keyed by the end, so that filling a range from its front changes no key.
    by_end: BTreeMap<u64, (u64, V)>,
}

/// A set of offsets.
pub(crate) type Ranges = RangeMap<()>;

/// The offsets in both ranges, which may be none.
pub(crate) fn intersect(first: &Range<u64>, second: &Range<u64>) -> Range<u64> {
    first.start.max(second.start)..first.end.min(second.end)
}

/// The part of `buffer`, which belongs at `offset`, that lies in `range`.
pub(crate) fn window<'a>(offset: u64, buffer: &'a mut [u8], range: &Range<u64>) -> &'a mut [u8] {
    let len = buffer.len() as u64;
    let [start, end] = [range.start, range.end].map(|at| at.saturating_sub(offset).min(len) as usize);
    &mut buffer[start..end.max(start)]
}

/// Copies the bytes that `source` and `target` have in common, given where each belongs.
pub(crate) fn copy_overlap((from, source): (u64, &[u8]), (to, target): (u64, &mut [u8])) {
    let part = window(to, target, &crate::extent(from, source));
    if !part.is_empty() {
        part.copy_from_slice(&source[to.saturating_sub(from) as usize..][..part.len()]);
    }
}

/// Cuts `range` at the multiples of `size`.
pub(crate) fn split(mut range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let part = range.start..range.end.min((range.start / size + 1).saturating_mul(size));
        range.start = part.end;
        (!part.is_empty()).then_some(part)
    })
}

/// The smallest range around `range` whose ends are multiples of `size`.
pub(crate) fn widen(range: &Range<u64>, size: u64) -> Range<u64> {
    range.start / size * size..range.end.next_multiple_of(size)
}

/// The parts in which two slices of one length differ, to the nearest word. Parts that lie close together are one.
pub(crate) fn differences<'a>(old: &'a [u8], new: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    const CLOSE: usize = 32;
    let ((old_words, old_rest), (new_words, new_rest)) = (old.as_chunks::<8>(), new.as_chunks::<8>());
    let differs = old_words.iter().zip(new_words).map(|(old, new)| old != new).chain([old_rest != new_rest]);
    let mut starts = differs.enumerate().filter_map(|(word, differs)| differs.then_some(8 * word)).peekable();
    std::iter::from_fn(move || {
        let start = starts.next()?;
        let mut last = start;
        while let Some(next) = starts.next_if(|next| *next <= last + CLOSE) {
            last = next;
        }
        Some(start..old.len().min(last + 8))
    })
}

impl<V> Default for RangeMap<V> {
    fn default() -> Self {
        Self { by_end: BTreeMap::new() }
    }
}

impl<V: Copy + PartialEq> RangeMap<V> {
    pub fn is_empty(&self) -> bool {
        self.by_end.is_empty()
    }

    /// The number of separate ranges.
    pub fn count(&self) -> usize {
        self.by_end.len()
    }

    pub fn clear(&mut self) {
        self.by_end.clear();
    }

    fn ending_after(&self, offset: u64) -> impl Iterator<Item = (Range<u64>, V)> {
        self.by_end
            .range((Bound::Excluded(offset), Bound::Unbounded))
            .map(|(&end, &(start, value))| (start..end, value))
    }

    /// The ranges that meet `range`, in order and clipped to it.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, V)> {
        self.ending_after(range.start)
            .map(move |(found, value)| (intersect(&found, &range), value))
            .take_while(|(part, _)| !part.is_empty())
    }

    pub fn overlaps(&self, range: Range<u64>) -> bool {
        self.within(range).next().is_some()
    }

    pub fn remove(&mut self, range: Range<u64>) {
        while !range.is_empty() {
            let mut later = self.by_end.range_mut((Bound::Excluded(range.start), Bound::Unbounded));
            let Some((&end, entry)) = later.next().filter(|(_, entry)| entry.0 < range.end) else { return };
            let (start, value) = *entry;
            if end > range.end {
                entry.0 = range.end;
            } else {
                self.by_end.remove(&end);
            }
            if start < range.start {
                self.by_end.insert(range.start, (start, value));
            }
            if end >= range.end {
                return;
            }
        }
    }

    /// Gives `range` a value, replacing any that it had.
    pub fn set(&mut self, mut range: Range<u64>, value: V) {
        if range.is_empty() {
            return;
        }
        self.remove(range.clone());
        if let Some(&(start, _)) = self.by_end.get(&range.start).filter(|before| before.1 == value) {
            self.by_end.remove(&range.start);
            range.start = start;
        }
        let after = self.ending_after(range.end).next().filter(|after| after.0.start == range.end && after.1 == value);
        self.by_end.insert(after.map_or(range.end, |after| after.0.end), (range.start, value));
    }

    /// The parts of `range` that have no value.
    pub fn gaps(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let (mut gaps, mut next) = (Vec::new(), range.start);
        for part in self.within(range.clone()).map(|(part, _)| part).chain(std::iter::once(range.end..range.end)) {
            if next < part.start {
                gaps.push(next..part.start);
            }
            next = part.end;
        }
        gaps
    }
}

impl Ranges {
    /// Every offset from `start` on.
    pub fn starting_at(start: u64) -> Self {
        Self { by_end: BTreeMap::from([(u64::MAX, (start, ()))]) }
    }

    /// Becomes [`Ranges::starting_at`], without allocating.
    pub fn restart_at(&mut self, start: u64) {
        match self.by_end.first_entry() {
            Some(mut only) if *only.key() == u64::MAX => only.get_mut().0 = start,
            _ => *self = Self::starting_at(start),
        }
    }

    pub fn insert(&mut self, range: Range<u64>) {
        self.set(range, ());
    }

    pub fn contains(&self, range: Range<u64>) -> bool {
        self.ending_after(range.start).next().is_some_and(|(found, ())| intersect(&found, &range) == range)
    }

    pub fn parts(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        self.within(range).map(|(part, ())| part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_an_array() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut map, mut model) = (RangeMap::default(), [None; 64]);
        for _ in 0..2000 {
            let range = random.u64(..64)..random.u64(..=64);
            let value = random.bool().then(|| random.u8(..2));
            match value {
                Some(value) => map.set(range.clone(), value),
                None => map.remove(range.clone()),
            }
            range.for_each(|at| model[at as usize] = value);

            let mut found = [None; 64];
            map.within(0..64).for_each(|(part, value)| part.for_each(|at| found[at as usize] = Some(value)));
            assert_eq!(found, model);
            let runs = |present| model.chunk_by(|a, b| a == b).filter(|run| run[0].is_some() == present).count();
            assert_eq!((map.count(), map.gaps(0..64).len()), (runs(true), runs(false)));
        }
    }
}
