//! Comparing one box of two arrays.

use parking_lot::Mutex;
use pentad_array::{Region, volume};
use pentad_engine::{Result, pool};

use super::Job;
use super::operand::Loaded;
use crate::elements::{BATCH, Column, Marking, Scan, Scope};
use crate::{Difference, Summary};

/// The most bytes of one side in a scan, so that the later fields of large records are still in the cache.
const SCAN: usize = 64 << 10;

/// A box of both arrays in memory, which is reused for the next.
#[derive(Default)]
pub(super) struct Block {
    pub region: Region,
    sides: [Loaded; 2],
    stored_chunks: [Vec<u8>; 2],
    /// A bit for each element that differs, when differences are met in order.
    pub marks: Vec<u64>,
    /// How many values differ in those.
    pub marked: u64,
}

/// What came of examining a box.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Done,
    /// Its differences wait to be met in order.
    Marked,
    /// Its variable-length data must be read in parts.
    TooLarge,
}

impl Block {
    /// About how much memory it holds.
    pub fn size(&self) -> u64 {
        self.sides.iter().map(|side| (side.bytes.len() + side.arena.size()) as u64).sum()
    }
}

impl Job<'_> {
    /// Reads and compares `region`. Differences go into `summary`, unless they must be met in order.
    pub(super) fn examine(&self, region: Region, block: &mut Block, summary: &mut Summary) -> Result<State> {
        block.marked = 0;
        if self.versions.as_ref().map_or(Ok(false), |versions| versions.agree_on(&region))? {
            return Ok(State::Done);
        }
        block.region = match &self.twins {
            None => region,
            Some(twins) => match twins.narrow(&region, &mut block.stored_chunks)? {
                None => return Ok(State::Done),
                Some(region) => region,
            },
        };
        if !self.load(block)? {
            return Ok(State::TooLarge);
        }
        self.scan(block, summary)?;
        Ok(if block.marked > 0 { State::Marked } else { State::Done })
    }

    fn load(&self, block: &mut Block) -> Result<bool> {
        let Block { region, sides: [first, second], .. } = block;
        if !self.reads_sides_at_once {
            return Ok(self.sides[0].load(region, first)? && self.sides[1].load(region, second)?);
        }
        let sides = [first, second].map(|loaded| Mutex::new((loaded, false)));
        pool::try_for_each(2, |side| {
            let (loaded, fits) = &mut *sides[side].lock();
            self.sides[side].load(region, loaded).map(|outcome| *fits = outcome)
        })?;
        Ok(sides.into_iter().all(|side| side.into_inner().1))
    }

    fn scan(&self, block: &mut Block, summary: &mut Summary) -> Result<()> {
        let (count, sizes) = (volume(&block.region) as usize, self.sides.each_ref().map(|side| side.datatype.size));
        let marking = match (self.options.is_ordered(), self.options.summarise) {
            (true, _) => Marking::All,
            (false, true) => Marking::Extremes,
            (false, false) => Marking::Nothing,
        };
        let (mut bits, mut found) = (std::mem::take(&mut block.marks), 0);
        bits.clear();
        let (mut scan, mut marks) = (Scan::new(self.scope(block), marking), Vec::new());
        let step = (SCAN / sizes[0].max(sizes[1])).clamp(1, BATCH);
        for start in (0..count).step_by(step) {
            let len = step.min(count - start);
            let bytes = [0, 1].map(|side| &block.sides[side].bytes[start * sizes[side]..][..len * sizes[side]]);
            if self.bytes_decide && bytes[0] == bytes[1] {
                continue;
            }
            marks.clear();
            marks.resize(len, false);
            let columns = [0, 1].map(|side| Column { bytes: bytes[side], stride: sizes[side] });
            let differing = match self.bytes_decide {
                true => scan.run_on_unlike_bytes(self.matcher(), columns, &mut marks)?,
                false => scan.run(self.matcher(), columns, &mut marks)?,
            };
            found += differing;
            if differing == 0 || marking == Marking::Nothing {
                continue;
            }
            for index in memchr::memchr_iter(1, bytemuck::cast_slice(&marks)).map(|index| start + index) {
                if marking == Marking::All {
                    bits.resize(index / 64 + 1, 0);
                    bits[index / 64] |= 1 << (index % 64);
                } else {
                    self.walk(block, index, |difference| summary.consider(difference))?;
                }
            }
            if self.options.limit.is_some_and(|limit| found >= limit) {
                break;
            }
        }
        block.marks = bits;
        *(if marking == Marking::All { &mut block.marked } else { &mut summary.count }) += found;
        Ok(())
    }

    /// Calls `found` for each value that differs in one element of `block`.
    pub(super) fn walk(&self, block: &Block, index: usize, found: impl FnMut(&Difference)) -> Result<()> {
        let elements = [0, 1].map(|side| &block.sides[side].bytes[index * self.sides[side].datatype.size..]);
        self.matcher().walk(elements, self.sides[0].position(&block.region, index as u64), &self.scope(block), found)
    }

    fn scope<'a>(&'a self, block: &'a Block) -> Scope<'a> {
        Scope { arenas: block.sides.each_ref().map(|side| &side.arena), referents: self.referents }
    }
}
