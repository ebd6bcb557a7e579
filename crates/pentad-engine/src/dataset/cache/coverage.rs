//! Which elements of a block have been written.

use std::ops::Range;

/// A set of positions in a block, one bit each.
#[derive(Default)]
pub(in crate::dataset) struct Coverage {
    words: Vec<u64>,
    count: u64,
    span: Range<u64>,
}

impl Coverage {
    /// The number of positions in the set.
    #[inline]
    pub fn count(&self) -> u64 {
        self.count
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// From the lowest position to one past the highest.
    pub fn span(&self) -> Range<u64> {
        self.span.clone()
    }

    /// Adds a range that is not empty.
    #[inline]
    pub fn insert(&mut self, range: Range<u64>) {
        let (first, last) = ((range.start / 64) as usize, ((range.end - 1) / 64) as usize);
        if last >= self.words.len() {
            self.words.resize(last + 1, 0);
        }
        self.span = if self.count == 0 {
            range.clone()
        } else {
            self.span.start.min(range.start)..self.span.end.max(range.end)
        };
        let (head, tail) = (u64::MAX << (range.start % 64), u64::MAX >> (range.end.wrapping_neg() % 64));
        let mut repeated = 0;
        let mut set = |word: &mut u64, mask: u64| {
            if *word & mask != 0 {
                repeated += u64::from((*word & mask).count_ones());
            }
            *word |= mask;
        };
        match &mut self.words[first..=last] {
            [only] => set(only, head & tail),
            [start, middle @ .., end] => {
                set(start, head);
                middle.iter_mut().for_each(|word| set(word, u64::MAX));
                set(end, tail);
            }
            [] => {}
        }
        self.count += range.end - range.start - repeated;
    }

    pub fn clear(&mut self) {
        self.words[(self.span.start / 64) as usize..self.span.end.div_ceil(64) as usize].fill(0);
        (self.count, self.span) = (0, 0..0);
    }

    /// The longest ranges in the set, in order.
    pub fn runs(&self) -> impl Iterator<Item = Range<u64>> {
        let (mut at, is_solid) = (self.span.start, self.count == self.span.end - self.span.start);
        std::iter::from_fn(move || {
            let start = self.seek(at, 0);
            at = if is_solid { self.span.end } else { self.seek(start, u64::MAX) };
            (start < at).then_some(start..at)
        })
    }

    /// The longest ranges below `len` that are not in the set.
    pub fn gaps(&self, len: u64) -> impl Iterator<Item = Range<u64>> {
        let mut at = 0;
        let runs = self.runs().chain(std::iter::once(len..len));
        runs.map(move |run| std::mem::replace(&mut at, run.end)..run.start).filter(|gap| !gap.is_empty())
    }

    /// The first position from `at` whose bit differs from those of `skipped`, or the span's end.
    fn seek(&self, mut at: u64, skipped: u64) -> u64 {
        while at < self.span.end {
            let different = (self.words[(at / 64) as usize] ^ skipped) >> (at % 64);
            if different != 0 {
                return self.span.end.min(at + u64::from(different.trailing_zeros()));
            }
            at = (at / 64 + 1) * 64;
        }
        self.span.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_list_of_flags() {
        let (mut random, mut coverage) = (fastrand::Rng::with_seed(1), Coverage::default());
        for _ in 0..300 {
            let mut flags = [false; 400];
            for _ in 0..random.usize(..8) {
                let start = random.usize(..400);
                let end = random.usize(start + 1..=400.min(start + 150));
                flags[start..end].fill(true);
                coverage.insert(start as u64..end as u64);
            }
            let those = |wanted| (0..400).filter(|&at| flags[at as usize] == wanted).collect::<Vec<u64>>();
            assert_eq!(coverage.runs().flatten().collect::<Vec<_>>(), those(true));
            assert_eq!(coverage.gaps(400).flatten().collect::<Vec<_>>(), those(false));
            assert_eq!(coverage.count(), those(true).len() as u64);
            coverage.clear();
        }
    }
}
