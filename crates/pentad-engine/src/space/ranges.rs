//! A set of disjoint ranges that merges neighbours and finds the best fit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub(crate) struct Ranges {
    ends: BTreeMap<u64, u64>,
    /// Each range's length and start.
    by_len: BTreeSet<(u64, u64)>,
    total: u64,
    /// Ranges do not merge across multiples of this, unless it is zero.
    page: u64,
}

impl Ranges {
    /// A set whose ranges each stay within one page.
    pub fn within_pages(page: u64) -> Self {
        Self { page, ..Self::default() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    /// The sum of the lengths.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The length of the longest range.
    #[inline]
    pub fn longest(&self) -> u64 {
        self.by_len.last().map_or(0, |&(len, _)| len)
    }

    /// The highest range.
    #[inline]
    pub fn last(&self) -> Option<Range<u64>> {
        self.ends.last_key_value().map(|(&start, &end)| start..end)
    }

    /// The ranges in order.
    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.ends.iter().map(|(&start, &end)| start..end)
    }

    /// The ranges of at least `len`, shortest first, and among equals lowest first.
    #[inline]
    pub fn fitting(&self, len: u64) -> impl Iterator<Item = Range<u64>> {
        self.by_len.range((len, 0)..).map(|&(len, start)| start..start + len)
    }

    /// The last range that shares something with `range`.
    pub fn overlap(&self, range: &Range<u64>) -> Option<Range<u64>> {
        let last = self.ends.range(..range.end).next_back();
        last.map(|(&start, &end)| start..end).filter(|found| found.end > range.start && !range.is_empty())
    }

    /// The range that holds `at`.
    pub fn holding(&self, at: u64) -> Option<Range<u64>> {
        self.overlap(&(at..at.saturating_add(1)))
    }

    /// Adds `range` and gives what it merged into. If it overlaps another, nothing changes.
    pub fn insert(&mut self, range: Range<u64>) -> Option<Range<u64>> {
        let before = self.ends.range(..range.end).next_back().map(|(&start, &end)| start..end);
        if range.is_empty() || before.as_ref().is_some_and(|before| before.end > range.start) {
            return range.is_empty().then_some(range);
        }
        let (page, mut merged) = (self.page, range.clone());
        let joins = |at: u64| page == 0 || !at.is_multiple_of(page);
        if let Some(before) = before.filter(|before| before.end == range.start && joins(range.start)) {
            merged.start = before.start;
            self.unlist(before);
        }
        if let Some(&end) = self.ends.get(&range.end).filter(|_| joins(range.end)) {
            merged.end = end;
            self.unlist(range.end..end);
        }
        self.list(merged.clone());
        Some(merged)
    }

    /// Takes out whatever lies in `range`.
    pub fn remove(&mut self, range: Range<u64>) {
        while let Some(found) = self.overlap(&range) {
            self.unlist(found.clone());
            self.list(found.start..range.start);
            self.list(range.end..found.end);
        }
    }

    fn list(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.ends.insert(range.start, range.end);
            self.by_len.insert((range.end - range.start, range.start));
            self.total += range.end - range.start;
        }
    }

    fn unlist(&mut self, range: Range<u64>) {
        self.ends.remove(&range.start);
        self.by_len.remove(&(range.end - range.start, range.start));
        self.total -= range.end - range.start;
    }
}
