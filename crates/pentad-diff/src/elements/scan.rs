//! The quick pass: counting differences field by field over many elements, and marking those worth a closer look.

use pentad_engine::Result;

use super::{Items, Leaf, Matcher, Scope};

/// The most elements in one scan, so that its columns stay in the first cache.
pub(crate) const BATCH: usize = 1024;

/// Fewer numbers than this are not worth a kernel's setting up.
const FEW: usize = 4;

/// One value from each of a run of elements.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    /// From the first value on.
    pub bytes: &'a [u8],
    pub stride: usize,
}

/// Which differing elements a scan marks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Marking {
    Nothing,
    /// At least the first, and those with the largest gaps.
    Extremes,
    All,
}

pub(crate) struct Scan<'a> {
    scope: Scope<'a>,
    marking: Marking,
    room: [Vec<u8>; 2],
    /// Marks for the items of arrays and sequences, one list for each level of nesting.
    spare_marks: Vec<Vec<bool>>,
}

fn shifted(columns: [Column<'_>; 2], by: [usize; 2]) -> [Column<'_>; 2] {
    [0, 1].map(|side| Column { bytes: &columns[side].bytes[by[side]..], ..columns[side] })
}

#[inline]
fn nth(columns: [Column<'_>; 2], index: usize) -> [&[u8]; 2] {
    columns.map(|column| &column.bytes[index * column.stride..])
}

impl<'a> Scan<'a> {
    pub fn new(scope: Scope<'a>, marking: Marking) -> Self {
        Self { scope, marking, room: Default::default(), spare_marks: Vec::new() }
    }

    /// Counts the differing values in as many elements as there are `marks`. It clears no mark.
    pub fn run(&mut self, matcher: &Matcher, columns: [Column; 2], marks: &mut [bool]) -> Result<u64> {
        let scope = self.scope;
        match matcher {
            Matcher::Numbers(numbers) => {
                let is_worth_it = marks.len() >= FEW;
                match is_worth_it.then(|| numbers.scan(columns, self.marking, marks, &mut self.room)).flatten() {
                    Some(count) => Ok(count),
                    None => each(columns, marks, |pair| Ok(numbers.judge(&numbers.read(pair)).is_some().into())),
                }
            }
            Matcher::Leaf(leaf) => {
                if let Leaf::Complex(numbers, [Some(a), Some(b)]) = leaf {
                    let mut differing = vec![false; marks.len()];
                    let mut scan = |columns| numbers.scan(columns, Marking::All, &mut differing, &mut self.room);
                    if scan(columns).and_then(|_| scan(shifted(columns, [*a, *b]))).is_some() {
                        marks.iter_mut().zip(&differing).for_each(|(mark, differs)| *mark |= differs);
                        return Ok(differing.iter().filter(|&&differs| differs).count() as u64);
                    }
                }
                each(columns, marks, |pair| leaf.differs(pair, &scope).map(u64::from))
            }
            Matcher::Record(fields) => {
                fields.iter().map(|field| self.run(&field.matcher, shifted(columns, field.offsets), marks)).sum()
            }
            Matcher::Array(dims, items) => {
                let count = dims.iter().product::<u64>() as usize;
                if count > marks.len().min(16) {
                    return each(columns, marks, |pair| self.items(items, pair, count));
                }
                let column = |index| shifted(columns, items.sizes.map(|size| size * index));
                (0..count).map(|index| self.run(&items.matcher, column(index), marks)).sum()
            }
            Matcher::Sequence(items) => each(columns, marks, |pair| {
                let sequences = scope.follow(pair)?;
                let [a, b] = [0, 1].map(|side| sequences[side].len() / items.sizes[side]);
                Ok(u64::from(a != b) + self.items(items, sequences, a.min(b))?)
            }),
        }
    }

    /// Like [`run`](Self::run) for whole elements of one type. If few have other bytes, it looks only at those.
    pub fn run_on_unlike_bytes(&mut self, matcher: &Matcher, columns: [Column; 2], marks: &mut [bool]) -> Result<u64> {
        if matches!(matcher, Matcher::Numbers(_)) {
            return self.run(matcher, columns, marks);
        }
        let ([a, b], few) = (columns.map(|column| column.bytes.chunks_exact(column.stride)), marks.len() / 16);
        let unlike: Vec<_> = a.zip(b).enumerate().filter(|(_, (a, b))| a != b).take(few + 1).collect();
        if unlike.len() > few {
            return self.run(matcher, columns, marks);
        }
        let element = |index: usize| shifted(columns, columns.map(|column| index * column.stride));
        unlike.into_iter().map(|(index, _)| self.run(matcher, element(index), &mut marks[index..=index])).sum()
    }

    /// Counts the differences among the first `count` items of one array or sequence.
    fn items(&mut self, items: &Items, bytes: [&[u8]; 2], count: usize) -> Result<u64> {
        let columns = [0, 1].map(|side| Column { bytes: bytes[side], stride: items.sizes[side] });
        // Only whole elements are marked, so the items' own marks are of no use.
        let marking = std::mem::replace(&mut self.marking, Marking::Nothing);
        let mut marks = self.spare_marks.pop().unwrap_or_else(|| vec![false; BATCH]);
        let differing = (0..count).step_by(BATCH).map(|start| {
            let columns = shifted(columns, items.sizes.map(|size| size * start));
            self.run(&items.matcher, columns, &mut marks[..BATCH.min(count - start)])
        });
        let total = differing.sum();
        self.spare_marks.push(marks);
        self.marking = marking;
        total
    }
}

/// Sums `count` over the elements, and marks each where it is not zero.
#[inline]
fn each(columns: [Column; 2], marks: &mut [bool], mut count: impl FnMut([&[u8]; 2]) -> Result<u64>) -> Result<u64> {
    let mut total = 0;
    for (index, mark) in marks.iter_mut().enumerate() {
        let found = count(nth(columns, index))?;
        *mark |= found > 0;
        total += found;
    }
    Ok(total)
}
