//! A set of disjoint ranges that merges neighbours and finds the best fit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::OnceLock;

#[derive(Clone, Debug, Default)]
pub(crate) struct Ranges {
    ends: BTreeMap<u64, u64>,
    /// Each range's length and start, once a fit has been looked for. Deleting alone never does that.
    by_len: OnceLock<BTreeSet<(u64, u64)>>,
    total: u64,
    /// No range is longer, and `end` is the end of the highest. Every allocation asks for both.
    longest: u64,
    end: u64,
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

    /// Whether some range has `len` bytes.
    #[inline]
    pub fn has_room(&self, len: u64) -> bool {
        self.longest >= len && self.by_len().last().is_some_and(|&(longest, _)| longest >= len)
    }

    fn by_len(&self) -> &BTreeSet<(u64, u64)> {
        self.by_len.get_or_init(|| self.iter().map(|range| (range.end - range.start, range.start)).collect())
    }

    /// Whether the highest range ends at `end`.
    #[inline]
    pub fn ends_at(&self, end: u64) -> bool {
        self.end == end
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
        self.by_len().range((len, 0)..).map(|&(len, start)| start..start + len)
    }

    /// The last range that shares something with `range`.
    pub fn overlap(&self, range: &Range<u64>) -> Option<Range<u64>> {
        if range.start >= self.end {
            return None;
        }
        let last = self.ends.range(..range.end).next_back();
        last.map(|(&start, &end)| start..end).filter(|found| found.end > range.start && !range.is_empty())
    }

    /// The range that holds `at`.
    pub fn holding(&self, at: u64) -> Option<Range<u64>> {
        self.overlap(&(at..at.saturating_add(1)))
    }

    /// Adds `range` and gives what it merged into. If it overlaps another, nothing changes.
    pub fn insert(&mut self, range: Range<u64>) -> Option<Range<u64>> {
        if range.is_empty() {
            return Some(range);
        }
        let (page, mut merged) = (self.page, range.clone());
        let joins = |at: u64| page == 0 || !at.is_multiple_of(page);
        let mut near = self.ends.range_mut(..=range.end).rev().peekable();
        let after = near.next_if(|(start, _)| **start == range.end).map(|(_, end)| *end).filter(|_| joins(range.end));
        merged.end = after.unwrap_or(range.end);
        match near.next() {
            Some((_, end)) if *end > range.start => return None,
            Some((&start, end)) if *end == range.start && joins(range.start) => {
                (merged.start, *end) = (start, merged.end)
            }
            _ => _ = self.ends.insert(merged.start, merged.end),
        }
        after.and_then(|_| self.ends.remove(&range.end));
        self.total += range.end - range.start;
        (self.longest, self.end) = (self.longest.max(merged.end - merged.start), self.end.max(merged.end));
        if let Some(by_len) = self.by_len.get_mut() {
            for old in [merged.start..range.start, range.end..merged.end].into_iter().filter(|old| !old.is_empty()) {
                by_len.remove(&(old.end - old.start, old.start));
            }
            by_len.insert((merged.end - merged.start, merged.start));
        }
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
            self.by_len.get_mut().map(|by_len| by_len.insert((range.end - range.start, range.start)));
            self.total += range.end - range.start;
            (self.longest, self.end) = (self.longest.max(range.end - range.start), self.end.max(range.end));
        }
    }

    fn unlist(&mut self, range: Range<u64>) {
        self.ends.remove(&range.start);

        self.total -= range.end - range.start;
        if let Some(by_len) = self.by_len.get_mut() {
            by_len.remove(&(range.end - range.start, range.start));
            self.longest = by_len.last().map_or(0, |&(len, _)| len);
        }
        if range.end == self.end {
            self.end = self.last().map_or(0, |last| last.end);
        }
    }
}
