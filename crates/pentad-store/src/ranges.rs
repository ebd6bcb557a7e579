//! Sets and maps of byte ranges.

use std::ops::Range;

/// The most ranges in one leaf.
const LEAF: usize = if cfg!(test) { 4 } else { 256 };

/// Ranges that do not overlap, each with a value. Neighbours with equal values are one range.
#[derive(Clone, Debug)]
pub(crate) struct RangeMap<V> {
    /// In order, and none is empty. Most maps hold a few ranges, for which a tree would cost ten times as much.
    leaves: Vec<Vec<(Range<u64>, V)>>,
    count: usize,
}

/// A set of offsets.
pub(crate) type Ranges = RangeMap<()>;

/// The offsets in both ranges, which may be none.
#[inline]
pub(crate) fn intersect(first: &Range<u64>, second: &Range<u64>) -> Range<u64> {
    first.start.max(second.start)..first.end.min(second.end)
}

/// The part of `buffer`, which belongs at `offset`, that lies in `range`.
#[inline]
pub(crate) fn window<'a>(offset: u64, buffer: &'a mut [u8], range: &Range<u64>) -> &'a mut [u8] {
    let len = buffer.len() as u64;
    let [start, end] = [range.start, range.end].map(|at| at.saturating_sub(offset).min(len) as usize);
    &mut buffer[start..end.max(start)]
}

/// Copies the bytes that `source` and `target` have in common, given where each belongs.
#[inline]
pub(crate) fn copy_overlap((from, source): (u64, &[u8]), (to, target): (u64, &mut [u8])) {
    let part = window(to, target, &crate::extent(from, source));
    if !part.is_empty() {
        part.copy_from_slice(&source[to.saturating_sub(from) as usize..][..part.len()]);
    }
}

/// Cuts `range` at the multiples of `size`.
#[inline]
pub(crate) fn split(mut range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let part = range.start..range.end.min((range.start / size + 1).saturating_mul(size));
        range.start = part.end;
        (!part.is_empty()).then_some(part)
    })
}

/// The smallest range around `range` whose ends are multiples of `size`.
#[inline]
pub(crate) fn widen(range: &Range<u64>, size: u64) -> Range<u64> {
    range.start / size * size..range.end.next_multiple_of(size)
}

/// The parts in which two slices of one length differ, to the nearest word. Parts that lie close together are one.
pub(crate) fn differences<'a>(old: &'a [u8], new: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    const CLOSE: usize = 4;
    let ((old_words, old_rest), (new_words, new_rest)) = (old.as_chunks::<8>(), new.as_chunks::<8>());
    let find = move |from: usize| {
        let mut pairs = old_words.get(from..)?.iter().zip(&new_words[from..]);
        let found = pairs.position(|(old, new)| u64::from_ne_bytes(*old) != u64::from_ne_bytes(*new));
        found.map(|index| from + index).or_else(|| (old_rest != new_rest).then_some(old_words.len()))
    };
    let mut next = find(0);
    std::iter::from_fn(move || {
        let (first, mut last) = (next?, next?);
        loop {
            next = find(last + 1);
            match next {
                Some(word) if word <= last + CLOSE => last = word,
                _ => return Some(8 * first..old.len().min(8 * last + 8)),
            }
        }
    })
}

impl<V> Default for RangeMap<V> {
    fn default() -> Self {
        Self { leaves: Vec::new(), count: 0 }
    }
}

impl<V: Copy + PartialEq> RangeMap<V> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The number of separate ranges.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn clear(&mut self) {
        self.leaves.clear();
        self.count = 0;
    }

    /// The leaf and the index of the first range that ends after `offset`.
    #[inline]
    fn seek(&self, offset: u64) -> Option<(usize, usize)> {
        let leaf = self.leaves.partition_point(|leaf| leaf[leaf.len() - 1].0.end <= offset);
        Some((leaf, self.leaves.get(leaf)?.partition_point(|entry| entry.0.end <= offset)))
    }

    #[inline]
    fn ending_after(&self, offset: u64) -> Option<&(Range<u64>, V)> {
        self.seek(offset).map(|(leaf, index)| &self.leaves[leaf][index])
    }

    /// The ranges that meet `range`, in order and clipped to it.
    #[inline]
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, V)> {
        let (leaf, index) = self.seek(range.start).unwrap_or((self.leaves.len(), 0));
        let later = self.leaves[leaf..].iter().flatten().skip(index);
        later.map(move |(found, value)| (intersect(found, &range), *value)).take_while(|(part, _)| !part.is_empty())
    }

    #[inline]
    pub fn overlaps(&self, range: Range<u64>) -> bool {
        !range.is_empty() && self.ending_after(range.start).is_some_and(|(found, _)| found.start < range.end)
    }

    fn insert_at(&mut self, (leaf, index): (usize, usize), entry: (Range<u64>, V)) {
        if self.leaves.is_empty() {
            self.leaves.push(Vec::new());
        }
        self.leaves[leaf].insert(index, entry);
        self.count += 1;
        if self.leaves[leaf].len() > LEAF {
            let upper = self.leaves[leaf].split_off(LEAF / 2);
            self.leaves.insert(leaf + 1, upper);
        }
    }

    #[inline]
    pub fn remove(&mut self, range: Range<u64>) {
        while let Some((leaf, index)) = self.seek(range.start).filter(|_| !range.is_empty()) {
            let (found, value) = &mut self.leaves[leaf][index];
            match (found.start < range.start, found.end > range.end) {
                _ if found.start >= range.end => return,
                (false, true) => return found.start = range.end,
                (true, false) => found.end = range.start,
                (true, true) => {
                    let upper = (range.end..std::mem::replace(&mut found.end, range.start), *value);
                    return self.insert_at((leaf, index + 1), upper);
                }
                (false, false) => {
                    self.leaves[leaf].remove(index);
                    self.count -= 1;
                    if self.leaves[leaf].is_empty() {
                        self.leaves.remove(leaf);
                    }
                }
            }
        }
    }

    /// Gives `range` a value, replacing any that it had.
    pub fn set(&mut self, mut range: Range<u64>, value: V) {
        if range.is_empty() {
            return;
        }
        let alike = |at: u64| self.ending_after(at).filter(|found| found.0.start <= at && found.1 == value);
        range.end = alike(range.end).map_or(range.end, |after| after.0.end);
        range.start = range.start.checked_sub(1).and_then(alike).map_or(range.start, |before| before.0.start);
        self.remove(range.clone());
        let end = || self.leaves.last().map_or((0, 0), |last| (self.leaves.len() - 1, last.len()));
        self.insert_at(self.seek(range.start).unwrap_or_else(end), (range, value));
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
    /// Becomes the set of every offset from `start` on.
    #[inline]
    pub fn restart_at(&mut self, start: u64) {
        if self.count == 1 {
            self.leaves[0][0].0 = start..u64::MAX;
        } else {
            self.clear();
            self.insert(start..u64::MAX);
        }
    }

    pub fn insert(&mut self, range: Range<u64>) {
        self.set(range, ());
    }

    #[inline]
    pub fn contains(&self, range: Range<u64>) -> bool {
        self.ending_after(range.start).is_some_and(|(found, ())| intersect(found, &range) == range)
    }

    pub fn parts(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        self.within(range).map(|(part, ())| part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_cover_every_changed_byte() {
        let old = [0; 203];
        for (changed, parts) in
            [(&[][..], &[][..]), (&[3, 30, 202], &[0..32, 200..203]), (&[8, 100], &[8..16, 96..104])]
        {
            let mut new = old;
            changed.iter().for_each(|&at: &usize| new[at] = 1);
            assert_eq!(differences(&old, &new).collect::<Vec<_>>(), parts);
        }
    }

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
