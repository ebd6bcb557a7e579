//! Values with no plain memory layout, which pass through bytes a piece at a time, on all cores where they may.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pentad_array::{Arena, Conversion, Memory, MemoryMut, Selection as Elements, Slice, pages};
use pentad_engine::pool;

use super::Transfer;
use crate::{Datatype, Error, Result};

/// The bytes that are staged at a time.
const STAGE: usize = 1 << 20;

/// The most bytes in a piece that is staged beside another. A larger one keeps all cores busy by itself.
const LARGEST_BESIDE: usize = 8 * STAGE;

/// Some consecutive elements of a transfer, and their number.
type Piece = (Elements, usize);

/// Takes in a piece's bytes, and what they point to.
type Take<'a, P> = &'a (dyn Fn(&[u8], &Arena, &mut P) -> Result<()> + Sync);

#[derive(Default)]
struct Stage {
    bytes: Vec<u8>,
    arena: Arena,
}

impl Stage {
    /// Room for `count` elements of `datatype`, and an empty arena.
    fn room(&mut self, count: usize, datatype: &Datatype) -> Result<(&mut [u8], &mut Arena)> {
        let len = count.saturating_mul(datatype.size);
        if self.bytes.len() < len {
            self.bytes = pages::zeroed_vec(len).ok_or_else(|| super::too_many(count))?;
        }
        self.arena.clear();
        Ok((&mut self.bytes[..len], &mut self.arena))
    }
}

/// Puts the values of pieces in order, whichever is ready first.
struct Assembly<T> {
    values: Vec<T>,
    /// Pieces that are ready before their turn, by their first index.
    waiting: BTreeMap<usize, Vec<T>>,
    /// Emptied vectors, for further pieces.
    spare: Vec<Vec<T>>,
}

impl<T> Assembly<T> {
    fn add(&mut self, first: usize, piece: Vec<T>) {
        self.waiting.insert(first, piece);
        while let Some(mut piece) = self.waiting.remove(&self.values.len()) {
            self.values.append(&mut piece);
            self.spare.push(piece);
        }
    }
}

fn is_modest(count: usize, datatype: &Datatype) -> bool {
    count.saturating_mul(datatype.size) <= LARGEST_BESIDE
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Transfer<'_> {
    /// Cuts the selection into rows, for elements of `datatype`. There are none if it had better stay whole.
    fn pieces(&self, datatype: &Datatype) -> Result<Vec<Piece>> {
        let limit = STAGE / datatype.size.max(1);
        let band = self.container.band().filter(|_| self.count > limit);
        let whole = |&dim: &u64| Slice::span(0, dim);
        let mut slices: Vec<Slice> = match &self.elements {
            Elements::All if band.is_some() => self.container.dims().iter().map(whole).collect(),
            Elements::Slab(slab) if band.is_some() => slab.slices().iter().map(Slice::joined).collect(),
            _ => Vec::new(),
        };
        let mut pieces = Vec::new();
        let Some((band, &rows)) = band.zip(slices.first().filter(|rows| rows.count == 1)) else { return Ok(pieces) };
        let per_row = self.count as u64 / rows.block;
        let step = (limit as u64 / per_row / band).max(1) * band;
        let mut start = rows.start;
        while start < rows.end() {
            let end = (start + 1).next_multiple_of(step).min(rows.end());
            slices[0] = Slice { start, block: end - start, ..rows };
            pieces.push((Elements::from_slices(slices.iter().copied())?, ((end - start) * per_row) as usize));
            start = end;
        }
        Ok(pieces)
    }

    /// The `pieces`, or else the whole.
    fn parts<'p>(&'p self, pieces: &'p [Piece]) -> impl Iterator<Item = (&'p Elements, usize)> + Send + use<'p> {
        let whole = pieces.is_empty().then_some((&self.elements, self.count));
        pieces.iter().map(|(elements, count)| (elements, *count)).chain(whole)
    }

    /// Reads the elements as `datatype`, and hands each piece in turn to `take`.
    pub(super) fn read_staged(
        &self,
        datatype: &Datatype,
        take: &mut dyn FnMut(&[u8], &Arena) -> Result<()>,
    ) -> Result<()> {
        let mut stage = Stage::default();
        self.parts(&self.pieces(datatype)?).try_for_each(|(elements, count)| {
            let (bytes, arena) = stage.room(count, datatype)?;
            let memory = MemoryMut::flat(datatype, bytes).with_rules(self.container.rules()).with_sink(arena);
            self.container.read_bytes(elements, memory)?;
            take(bytes, arena)
        })
    }

    /// Like [`read_staged`](Self::read_staged) on all cores, if that pays. `next` gives what goes with each piece of
    /// so many elements, in order.
    fn read_shared<P>(
        &self,
        datatype: &Datatype,
        next: &mut (dyn FnMut(usize) -> P + Send),
        take: Take<P>,
    ) -> Result<bool> {
        let pieces = self.pieces(datatype)?;
        let pays = pieces.len() > 1 && pieces.iter().all(|&(_, count)| is_modest(count, datatype));
        let Some(dataset) = pays.then(|| self.container.parallel()).flatten() else { return Ok(false) };
        let rules = self.container.rules();
        let queue = Mutex::new(Some(pieces.iter().map(|(elements, count)| (elements, *count, next(*count)))));
        let work = || {
            let mut stage = Stage::default();
            std::iter::from_fn(|| lock(&queue).as_mut()?.next()).try_for_each(|(elements, count, mut place)| {
                let (bytes, arena) = stage.room(count, datatype)?;
                dataset.read(elements, MemoryMut::flat(datatype, bytes).with_rules(rules).with_sink(arena))?;
                take(bytes, arena, &mut place)
            })
        };
        pool::share::<Error>(pieces.len() - 1, &|| work().inspect_err(|_| *lock(&queue) = None)).map(|()| true)
    }

    /// Reads the elements as `datatype`, and hands each piece to `take` with its share of `places`.
    pub(super) fn read_in_pieces<T: Send>(
        &self,
        datatype: &Datatype,
        mut places: &mut [T],
        take: Take<[T]>,
    ) -> Result<()> {
        let mut next = |count| places.split_off_mut(..count).expect("each element has its place");
        if self.read_shared(datatype, &mut next, &|bytes, arena, places| take(bytes, arena, places))? {
            return Ok(());
        }
        self.read_staged(datatype, &mut |bytes, arena| take(bytes, arena, next(bytes.len() / datatype.size)))
    }

    /// Reads the elements as `datatype`, and has `take` add the values of each piece to a vector.
    pub(super) fn collect<T: Send>(&self, datatype: &Datatype, take: Take<Vec<T>>) -> Result<Vec<T>> {
        let values = pages::roomy_vec(self.count).ok_or_else(|| super::too_many(self.count))?;
        let (assembly, mut end) = (Mutex::new(Assembly { values, waiting: BTreeMap::new(), spare: Vec::new() }), 0);
        let mut next = |count| {
            end += count;
            end - count
        };
        let is_done = self.read_shared(datatype, &mut next, &|bytes, arena, first| {
            let mut piece = lock(&assembly).spare.pop().unwrap_or_default();
            take(bytes, arena, &mut piece)?;
            lock(&assembly).add(*first, piece);
            Ok(())
        })?;
        let mut values = assembly.into_inner().unwrap_or_else(PoisonError::into_inner).values;
        if !is_done {
            self.read_staged(datatype, &mut |bytes, arena| take(bytes, arena, &mut values))?;
        }
        Ok(values)
    }

    /// Writes the elements as `datatype`. `give` supplies each piece in turn, while the one before is written.
    /// With several, `trial` first shows that it will not fail halfway.
    pub(super) fn write_staged(
        &self,
        datatype: &Datatype,
        trial: impl FnOnce() -> Result<()>,
        give: &mut (dyn FnMut(&mut [u8], &mut Arena) -> Result<()> + Send),
    ) -> Result<()> {
        let (mut pieces, [mut ready, mut other]) = (self.pieces(datatype)?, <[Stage; 2]>::default());
        if pieces.len() > 1 {
            // A conversion that fails changes nothing only within one write.
            let stored = self.container.stored_type().placed(Arena::PLACEMENT);
            if !datatype.is_equivalent(&stored)
                && Conversion::new(datatype, &stored, self.container.rules())?.can_fail()
            {
                pieces.clear();
            } else {
                trial()?;
            }
        }
        let mut fill =
            |stage: &mut Stage, count| stage.room(count, datatype).and_then(|(bytes, arena)| give(bytes, arena));
        let write = |Stage { bytes, arena }: &mut Stage, elements: &Elements, count: usize| {
            let memory = Memory::flat(datatype, &bytes[..count * datatype.size]);
            self.container.write_bytes(elements, memory.with_rules(self.container.rules()).with_source(arena))
        };
        self.container.together(&mut || {
            let (mut parts, mut is_ready) = (self.parts(&pieces).peekable(), false);
            while let Some((elements, count)) = parts.next() {
                if !is_ready {
                    fill(&mut ready, count)?;
                }
                let next = parts.peek().map(|&(_, next)| next).filter(|&next| is_modest(next, datatype));
                is_ready = next.is_some();
                if let Some(next) = next {
                    let (written, filled) =
                        pool::beside(|| write(&mut ready, elements, count), || fill(&mut other, next));
                    written.and(filled)?;
                    std::mem::swap(&mut ready, &mut other);
                } else {
                    write(&mut ready, elements, count)?;
                }
            }
            Ok(())
        })
    }
}
