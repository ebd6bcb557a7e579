//! Many elements as lines of text. The pool spells pieces of them while this thread reads, lays out and writes.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use pentad_array::native_with;
use pentad_engine::pool::{self, Task};
use pentad_format::datatype::Placement;

use super::extent::Run;
use super::pen::FILLER;
use super::read::Batch;
use super::{Extent, Pen, Source, Writer};
use crate::console::{Output, Text};

/// The bytes of elements in one piece of work.
const PIECE: usize = 1 << 16;

/// Spelled elements, each followed by the separator and a gap.
#[derive(Default)]
struct Piece {
    text: Vec<u8>,
    /// Where each separator ends.
    ends: Vec<usize>,
}

/// Writes the elements of `extent` with `pen`.
pub fn write_text(source: Source, extent: &Extent, writer: Writer, pen: &mut Pen, out: &mut Output) -> Result<()> {
    let (space, writer, gap) = (source.dataspace(), Arc::new(writer), pen.rules.gap);
    let (dims, size) = (space.dims(), writer.datatype.size);
    let size_in_c =
        if writer.datatype.is_indirect() { native_with(source.datatype(), Placement::C)?.size } else { size };
    let (runs, left) = (extent.runs(dims, size_in_c as u64), extent.count(dims));
    let shows_progress = !out.is_terminal();
    let mut layout =
        Layout { capacity: pen.rules.capacity, pen, out, dims, runs, run: Run::default(), done: 0, left, spare: None };
    let is_shared = !writer.needs_file();

    let mut tasks: VecDeque<Task<Result<Piece>>> = VecDeque::new();
    let outcome = source.read(extent, &writer.datatype, shows_progress, |batch| {
        let count = batch.bytes.len() / size;
        let step = (PIECE / (size + batch.arena.size() / count)).clamp(1, PIECE / 4);
        if tasks.is_empty() && count <= step && (count as u64 == layout.left || batch.bytes.len() < PIECE / 16) {
            return layout.place(spell(&writer, &batch, 0..count, gap, None)?, &writer);
        }
        let batch = Arc::new(batch);
        for range in (0..count).step_by(step).map(|start| start..count.min(start + step)) {
            if !is_shared {
                layout.place(spell(&writer, &batch, range, gap, None)?, &writer)?;
                continue;
            }
            let (task_writer, batch, spare) = (writer.clone(), batch.clone(), layout.spare.take());
            tasks.push_back(pool::spawn(move || spell(&task_writer, &batch, range, gap, spare)));
            if tasks.len() > 4 * pool::threads() {
                layout.place(tasks.pop_front().expect("there are tasks").join()?, &writer)?;
            }
        }
        Ok(())
    });
    // What was read before any damage is still shown.
    if outcome.as_ref().is_err_and(|error| !error.is::<pentad_engine::Error>()) {
        return outcome;
    }
    tasks.into_iter().try_for_each(|task| layout.place(task.join()?, &writer)).and(outcome)
}

/// Fills a `spare` piece, whose memory is mapped already.
fn spell(writer: &Writer, batch: &Batch, range: Range<usize>, gap: &str, spare: Option<Piece>) -> Result<Piece> {
    let size = writer.datatype.size;
    let elements = &batch.bytes[range.start * size..range.end * size];
    let Piece { mut text, mut ends } = spare.unwrap_or_default();
    text.clear();
    text.reserve(3 * elements.len() + 2 * range.len() + 64);
    ends.clear();
    ends.reserve(range.len());
    // Neither is longer than a byte.
    let (separator, mut after) = (writer.style.marks.separator, [0; 2]);
    after.iter_mut().zip(separator.bytes().chain(gap.bytes())).for_each(|(place, byte)| *place = byte);
    writer.write_all(elements, &batch.arena, &mut text, |text| {
        let end = text.len() + separator.len();
        text.extend_from_slice(&after);
        text.truncate(end + gap.len());
        ends.push(end);
    })?;
    Ok(Piece { text, ends })
}

struct Layout<'a> {
    pen: &'a mut Pen,
    out: &'a mut Output,
    dims: &'a [u64],
    /// The most elements on a line, whatever the length of a row.
    capacity: u64,
    runs: Box<dyn Iterator<Item = Run> + 'a>,
    run: Run,
    /// The elements of `run` that are written.
    done: u64,
    /// The elements of all runs that are not.
    left: u64,
    /// The piece that was placed last.
    spare: Option<Piece>,
}

impl Layout<'_> {
    fn place(&mut self, Piece { text, mut ends }: Piece, writer: &Writer) -> Result<()> {
        let (gap, separator) = (self.pen.rules.gap.len(), writer.style.marks.separator.len());
        let (mut start, mut rest, before) = (0, ends.as_mut_slice(), self.out.buffer().len());
        while !rest.is_empty() {
            let (first, most) = self.next_stretch();
            let ends = rest.split_off_mut(..most.min(rest.len() as u64) as usize).expect("that many are left");
            (self.done, self.left) = (self.done + ends.len() as u64, self.left - ends.len() as u64);
            let (last, next) = (ends.len() - 1, ends[ends.len() - 1] + gap);
            if self.left == 0 || (self.run.is_closed && self.done == self.run.len) {
                ends[last] -= separator;
            }
            if writer.is_breakable() {
                for &end in &*ends {
                    self.pen.put_element(&text[start..end], self.out.buffer());
                    start = end + gap;
                }
            } else {
                let index = |offset| Index { number: first + offset as u64, dims: self.dims };
                self.pen.put_elements(&text, start, ends, index, self.out.buffer());
            }
            start = next;
        }
        if writer.needs_file() {
            self.out.buffer().extract_if(before.., |byte| *byte == FILLER).for_each(drop);
        }
        self.spare = Some(Piece { text, ends });
        Ok(self.out.spill()?)
    }

    /// The number of the next element, and how many may follow before one must start a line.
    #[inline]
    fn next_stretch(&mut self) -> (u64, u64) {
        if self.done == self.run.len {
            (self.run, self.done) = (self.runs.next().expect("the runs cover the extent"), 0);
            self.pen.wants_line |= self.run.starts_line;
        }
        let mut most = self.run.len - self.done;
        if self.pen.rules.breaks_rows && self.run.row > 0 {
            let in_row = self.done % self.run.row;
            self.pen.wants_line |= in_row == 0 && self.done > 0;
            self.pen.rules.capacity = self.capacity.min(self.run.row);
            most = most.min(self.run.row - in_row);
        }
        (self.run.first + self.done, most)
    }
}

/// The position of an element, as in `(2,0): `.
struct Index<'a> {
    number: u64,
    dims: &'a [u64],
}

impl Text for Index<'_> {
    #[inline]
    fn append_to(&self, out: &mut Vec<u8>) {
        fn write(number: u64, faster: &[u64], out: &mut Vec<u8>) {
            let Some((dim, between)) = faster.split_last() else { return number.append_to(out) };
            write(number / dim, between, out);
            (",", number % dim).append_to(out);
        }
        out.push(b'(');
        write(self.number, self.dims.get(1..).unwrap_or_default(), out);
        "): ".append_to(out);
    }
}
