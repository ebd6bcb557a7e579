//! Which elements of a block have been written.

use std::ops::Range;

use pentad_array::Pair;

/// A set with more patches than this takes to bits.
const MOST_PATCHES: usize = 4;

/// A set of positions in a block: a few rectangles, as rows and tiles make, or else one bit each.
#[derive(Default)]
pub(in crate::dataset) struct Coverage {
    /// The positions in a row; zero if there are never patches.
    width: u64,
    /// They do not overlap. While there are any, no bit is set.
    patches: Vec<Patch>,
    words: Vec<u64>,
    count: u64,
    span: Range<u64>,
}

struct Patch {
    rows: Range<u64>,
    columns: Range<u64>,
}

impl Patch {
    #[inline]
    fn meets(&self, other: &Self) -> bool {
        let meet = |a: &Range<u64>, b: &Range<u64>| a.start < b.end && b.start < a.end;
        meet(&self.rows, &other.rows) && meet(&self.columns, &other.columns)
    }

    /// Takes in `other` if the two make a rectangle.
    #[inline]
    fn absorb(&mut self, other: &Self) -> bool {
        let (side, more) = match () {
            () if self.columns == other.columns => (&mut self.rows, &other.rows),
            () if self.rows == other.rows => (&mut self.columns, &other.columns),
            () => return false,
        };
        let touch = side.end == more.start || more.end == side.start;
        if touch {
            *side = side.start.min(more.start)..side.end.max(more.end);
        }
        touch
    }
}

impl Coverage {
    /// An empty set, for a block whose last axis has `width` elements.
    pub fn in_rows_of(width: u64) -> Self {
        Self { width, ..Self::default() }
    }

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
        self.insert_stretches(range.start, range.end - range.start, self.width, 1);
    }

    /// Adds the positions that `pair` has in the block.
    #[inline]
    pub fn insert_pair(&mut self, pair: Pair) {
        if pair.file_stride == pair.length || pair.repeat == 1 {
            return self.insert(pair.file..pair.file_end());
        }
        self.insert_stretches(pair.file, pair.length, pair.file_stride, pair.repeat);
    }

    #[inline]
    fn insert_stretches(&mut self, start: u64, length: u64, stride: u64, repeat: u64) {
        let end = start + (repeat - 1) * stride + length;
        let has_bits = self.count > 0 && self.patches.is_empty();
        self.span = if self.count == 0 { start..end } else { self.span.start.min(start)..self.span.end.max(end) };
        if !has_bits && self.width > 0 && stride == self.width && self.add_patch(start, length, repeat) {
            self.count += length * repeat;
            return;
        }
        if !self.patches.is_empty() {
            self.take_to_bits();
        }
        (0..repeat).map(|n| start + n * stride).for_each(|start| self.count += self.set_bits(start..start + length));
    }

    /// Adds stretches that lie a row apart, if they make a new patch and there is room for it.
    #[inline]
    fn add_patch(&mut self, start: u64, length: u64, repeat: u64) -> bool {
        let (row, column) = (start / self.width, start % self.width);
        let mut new = if column + length <= self.width {
            Patch { rows: row..row + repeat, columns: column..column + length }
        } else if column == 0 && repeat == 1 && length.is_multiple_of(self.width) {
            Patch { rows: row..row + length / self.width, columns: 0..self.width }
        } else {
            return false;
        };
        if self.patches.len() == MOST_PATCHES || self.patches.iter().any(|old| old.meets(&new)) {
            return false;
        }
        while let Some(absorbed) = self.patches.iter().position(|old| new.absorb(old)) {
            self.patches.swap_remove(absorbed);
        }
        self.patches.push(new);
        true
    }

    #[cold]
    fn take_to_bits(&mut self) {
        while let Some(Patch { rows, columns }) = self.patches.pop() {
            for row in rows {
                self.set_bits(row * self.width + columns.start..row * self.width + columns.end);
            }
        }
    }

    /// Returns how many of the bits were clear.
    #[inline]
    fn set_bits(&mut self, range: Range<u64>) -> u64 {
        let (first, last) = ((range.start / 64) as usize, ((range.end - 1) / 64) as usize);
        if last >= self.words.len() {
            self.words.resize(last + 1, 0);
        }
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
        range.end - range.start - repeated
    }

    pub fn clear(&mut self) {
        if self.patches.is_empty() {
            self.words[(self.span.start / 64) as usize..self.span.end.div_ceil(64) as usize].fill(0);
        }
        self.patches.clear();
        (self.count, self.span) = (0, 0..0);
    }

    /// The longest ranges in the set, in order.
    pub fn runs(&self) -> impl Iterator<Item = Range<u64>> {
        let (mut at, is_solid) = (self.span.start, self.count == self.span.end - self.span.start);
        std::iter::from_fn(move || {
            let start = if is_solid { at } else { self.seek(at, true) };
            at = if is_solid { self.span.end } else { self.seek(start, false) };
            (start < at).then_some(start..at)
        })
    }

    /// The longest ranges below `len` that are not in the set.
    pub fn gaps(&self, len: u64) -> impl Iterator<Item = Range<u64>> {
        let mut at = 0;
        let runs = self.runs().chain(std::iter::once(len..len));
        runs.map(move |run| std::mem::replace(&mut at, run.end)..run.start).filter(|gap| !gap.is_empty())
    }

    /// The first position from `at` that `is_in` the set or not, or the span's end.
    fn seek(&self, at: u64, is_in: bool) -> u64 {
        match is_in {
            _ if self.patches.is_empty() => self.seek_bit(at, if is_in { 0 } else { u64::MAX }),
            true => self.patches.iter().filter_map(|patch| self.first_in(patch, at)).min().unwrap_or(self.span.end),
            false => self.pass_patches(at),
        }
    }

    fn first_in(&self, Patch { rows, columns }: &Patch, at: u64) -> Option<u64> {
        let row = rows.start.max(at / self.width + u64::from(at % self.width >= columns.end));
        (row < rows.end).then(|| at.max(row * self.width + columns.start))
    }

    fn pass_patches(&self, mut at: u64) -> u64 {
        while let Some(Patch { rows, columns }) = self.patches.iter().find(|patch| self.first_in(patch, at) == Some(at))
        {
            let row = if *columns == (0..self.width) { rows.end - 1 } else { at / self.width };
            at = row * self.width + columns.end;
        }
        at
    }

    fn seek_bit(&self, mut at: u64, skipped: u64) -> u64 {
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
        let (mut random, mut coverage) = (fastrand::Rng::with_seed(1), Coverage::in_rows_of(20));
        for round in 0..2000 {
            let mut flags = [false; 400];
            for _ in 0..random.usize(..8) {
                let (file, length, repeat) = if round % 4 == 0 && random.bool() {
                    let start = random.u64(..400);
                    (start, random.u64(1..=150.min(400 - start)), 1)
                } else {
                    // Tiles on a coarse grid often touch.
                    let [row, column] = [random.u64(..4), random.u64(..4)];
                    let [height, width] = [row, column].map(|at| if random.bool() { 5 } else { 20 - 5 * at });
                    (100 * row + 5 * column, width, height)
                };
                let pair = Pair { file, length, repeat, file_stride: 20, ..Pair::default() };
                pair.starts().for_each(|(start, _)| flags[start as usize..][..length as usize].fill(true));
                coverage.insert_pair(pair);
            }
            let those = |wanted| (0..400).filter(|&at| flags[at as usize] == wanted).collect::<Vec<u64>>();
            assert_eq!(coverage.runs().flatten().collect::<Vec<_>>(), those(true));
            assert_eq!(coverage.gaps(400).flatten().collect::<Vec<_>>(), those(false));
            assert_eq!(coverage.count(), those(true).len() as u64);
            coverage.clear();
        }
    }
}
