//! The doubling table: which block each offset of a heap belongs to.

use std::ops::Range;

use super::{NAME, Plan};
use crate::free_space::{Run, Section, SectionClass};
use crate::{Error, Result, Widths, bytes_for};

/// A checked [`Plan`], with the geometry that follows from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    plan: Plan,
    widths: Widths,
    filtered: bool,
    /// The logarithm of the offsets that the first row covers.
    row_bits: u32,
    direct_rows: u32,
}

/// One entry of an indirect block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// Its row.
    pub row: u32,
    /// Its number, counted along the rows.
    pub entry: usize,
    /// The first offset of the block that belongs there.
    pub offset: u64,
    /// The offsets that this block covers.
    pub size: u64,
}

impl Place {
    /// The offset past the block.
    pub fn end(&self) -> u64 {
        self.offset + self.size
    }
}

impl Shape {
    pub(super) fn new(plan: Plan, filtered: bool, widths: Widths) -> Result<Self> {
        let impossible = || Error::invalid(NAME, "its doubling table is impossible");
        if ![plan.width.into(), plan.first_block, plan.max_direct].iter().all(|size| size.is_power_of_two()) {
            return Err(impossible());
        }
        let (first_bits, direct_bits) = (plan.first_block.ilog2(), plan.max_direct.ilog2());
        let (row_bits, direct_rows) = (first_bits + plan.width.ilog2(), (direct_bits + 2).saturating_sub(first_bits));
        let shape = Self { plan, widths, filtered, row_bits, direct_rows };
        let sound = (first_bits..32).contains(&direct_bits)
            && (row_bits..=64).contains(&plan.offset_bits.into())
            && (row_bits <= direct_bits + 1 || shape.max_rows() <= direct_rows)
            && plan.first_block > shape.direct_prefix()
            && usize::from(plan.id_len) > shape.offset_width() + shape.length_width();
        if sound { Ok(shape) } else { Err(impossible()) }
    }

    /// The choices made at creation.
    #[inline]
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The file's widths.
    #[inline]
    pub fn widths(&self) -> Widths {
        self.widths
    }

    /// Whether direct blocks and huge objects pass through filters.
    #[inline]
    pub fn is_filtered(&self) -> bool {
        self.filtered
    }

    /// The bytes of an encoded offset.
    #[inline]
    pub fn offset_width(&self) -> usize {
        usize::from(self.plan.offset_bits).div_ceil(8)
    }

    /// The bytes of the length in a managed object's id.
    #[inline]
    pub(super) fn length_width(&self) -> usize {
        (self.plan.max_direct.ilog2().div_ceil(8) as usize).min(bytes_for(self.plan.max_managed.into()))
    }

    /// The bytes of a direct block before its objects.
    #[inline]
    pub fn direct_prefix(&self) -> u64 {
        (5 + self.widths.address + self.offset_width() + if self.plan.checksummed { 4 } else { 0 }) as u64
    }

    /// Whether the blocks of `row` hold objects, not further blocks.
    #[inline]
    pub fn is_direct(&self, row: u32) -> bool {
        row < self.direct_rows
    }

    /// The most rows that the root can have. Offsets stay below 2^62, so sums of them cannot overflow.
    pub fn max_rows(&self) -> u32 {
        u32::from(self.plan.offset_bits).min(62) + 1 - self.row_bits
    }

    /// The offsets that the first `rows` rows of an indirect block cover.
    #[inline]
    pub fn span(&self, rows: u32) -> u64 {
        if rows == 0 { 0 } else { 1 << (self.row_bits + rows - 1) }
    }

    /// The rows of the indirect block that belongs at `place`.
    #[inline]
    pub fn rows_at(&self, place: Place) -> u32 {
        place.size.ilog2() + 1 - self.row_bits
    }

    #[inline]
    fn block_size(&self, row: u32) -> u64 {
        self.plan.first_block << row.saturating_sub(1)
    }

    /// The entry that covers `offset`, in the indirect block that starts at `base`.
    #[inline]
    pub fn place(&self, base: u64, offset: u64) -> Place {
        let within = offset - base;
        let row = u64::BITS - (within >> self.row_bits).leading_zeros();
        let size = self.block_size(row);
        let column = (within - self.span(row)) >> size.trailing_zeros();
        let entry = row as usize * usize::from(self.plan.width) + column as usize;
        Place { row, entry, offset: offset - (within & (size - 1)), size }
    }

    /// The entry of this number, in the indirect block that starts at `base`.
    pub fn entry(&self, base: u64, entry: usize) -> Place {
        let width = usize::from(self.plan.width);
        let (row, column) = ((entry / width) as u32, (entry % width) as u64);
        let size = self.block_size(row);
        Place { row, entry, offset: base + self.span(row) + column * size, size }
    }

    /// The direct block that covers `offset`, and where its parent starts.
    fn direct_place(&self, offset: u64) -> (u64, Place) {
        let (mut base, mut place) = (0, self.place(0, offset));
        while !self.is_direct(place.row) {
            (base, place) = (place.offset, self.place(place.offset, offset));
        }
        (base, place)
    }

    /// The first direct block of at least `size` bytes that lies within `offsets`.
    pub fn first_fit(&self, offsets: Range<u64>, size: u64) -> Option<Place> {
        let (mut at, end) = (offsets.start, offsets.end.min(self.span(self.max_rows())));
        while at < end && size <= self.plan.max_direct {
            let (base, place) = self.direct_place(at);
            if place.size < size {
                at = base + self.span(place.row + 1);
            } else if place.offset < at {
                at = place.end();
            } else {
                return (place.end() <= end).then_some(place);
            }
        }
        None
    }

    /// Adds up, over each row of direct blocks under an indirect block of `rows` rows, `value(block size)`.
    fn sum_rows(&self, rows: u32, value: impl Fn(u64) -> u64) -> u64 {
        let mut sums = [0_u64; 65];
        for row in 0..rows {
            let place = self.entry(0, row as usize * usize::from(self.plan.width));
            let added = match self.is_direct(row) {
                true => value(place.size),
                false => sums[self.rows_at(place) as usize] * u64::from(self.plan.width),
            };
            sums[row as usize + 1] = sums[row as usize] + added;
        }
        sums[rows as usize]
    }

    /// The bytes for objects under a root of `rows` rows, were all its blocks allocated.
    pub fn capacity(&self, rows: u32) -> u64 {
        let room = |size| size - self.direct_prefix();
        match rows {
            0 => room(self.plan.first_block),
            _ => self.sum_rows(rows, |size| room(size) * u64::from(self.plan.width)),
        }
    }

    /// The offsets that a section of unallocated blocks stands for, if it is a possible one.
    pub fn run_offsets(&self, run: Run) -> Option<Range<u64>> {
        let width = usize::from(self.plan.width);
        let first = usize::from(run.row) * width + usize::from(run.column);
        let end = first + usize::from(run.count);
        let possible = run.base < self.span(self.max_rows()) && first < end && end <= self.max_rows() as usize * width;
        possible.then(|| self.entry(run.base, first).offset..self.entry(run.base, end - 1).end())
    }

    /// Describes the unallocated blocks at `offsets` as libhdf5 does: one section for each run of
    /// entries in an indirect block, at the highest level that has whole entries.
    pub fn describe_runs(&self, offsets: Range<u64>, sections: &mut Vec<Section>) {
        let mut at = offsets.start;
        while at < offsets.end {
            let is_inside = |place: Place| place.offset == at && place.end() <= offsets.end;
            let (mut base, mut limit, mut first) = (0, u64::MAX, self.place(0, at));
            while !is_inside(first) && !self.is_direct(first.row) {
                (base, limit, first) = (first.offset, first.end(), self.place(first.offset, at));
            }
            if !is_inside(first) {
                at = first.end();
                continue;
            }
            let places = (first.entry..).map(|entry| self.entry(base, entry)).take(u16::MAX.into());
            let (mut count, mut rows, mut space) = (0, 0, 0);
            for place in places.take_while(|place| place.end() <= offsets.end.min(limit)) {
                if !self.is_direct(place.row) {
                    rows += self.sum_rows(self.rows_at(place), |_| 1);
                    space += self.sum_rows(self.rows_at(place), |size| size - self.direct_prefix());
                } else if count == 0 || place.entry % usize::from(self.plan.width) == 0 {
                    (rows, space) = (rows + 1, space + place.size - self.direct_prefix());
                }
                (count, at) = (count + 1, place.end());
            }
            let size = self.direct_place(first.offset).1.size - self.direct_prefix();
            let run =
                Run { base, row: first.row as u16, column: (first.entry % usize::from(self.plan.width)) as u16, count };
            let class = SectionClass::Blocks { run, further_rows: rows - 1, further_space: space - size };
            sections.push(Section { offset: first.offset, size, class });
        }
    }
}
