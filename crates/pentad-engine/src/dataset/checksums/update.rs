//! Keeping the sums true as space comes and goes, and as it is written.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use pentad_format::Address;
use pentad_format::data_sums::Entry;
use pentad_store::checksum;

use super::Sums;
use super::pieces::{Part, Piece, stored_sum, sum_or_zeros};
use crate::dataset::backing::Backing;
use crate::index::sums::{blank_run, blank_units};
use crate::meta::Meta;
use crate::{Core, Error, Result, pool};

/// New space up to this size gets an entry for each unit at once, so that writing it only changes entries.
const LARGEST_LISTED: u64 = 16 << 20;

/// About how many bytes are summed in one task.
const TASK: usize = 1 << 20;

/// Parts of more units than this are not followed up.
const MOST_REWRITTEN: usize = 4096;

impl Sums {
    /// Takes in new space, as addresses and sizes. Units count from the start of each.
    pub fn note_allocated(&self, meta: &mut Meta, ranges: impl Iterator<Item = (Address, u64)>) -> Result<()> {
        let entries = ranges.flat_map(|(address, len)| {
            let listed = address + if len <= LARGEST_LISTED { len } else { 0 };
            blank_units(address..listed).chain(blank_run(listed..address + len))
        });
        self.table.insert(meta, entries)
    }

    pub fn note_freed(&self, meta: &mut Meta, address: Address, len: u64) -> Result<()> {
        self.forget_parts();
        self.table.remove(meta, address..address + len)
    }

    /// Forgets which parts of units were written, since their bytes change by other means.
    pub fn forget_parts(&self) {
        self.rewritten.lock().0.clear();
    }

    /// Records the `sums` of the units of a range that was written by other means.
    pub fn record(&self, core: &Core, address: Address, len: u64, sums: &[u32]) -> Result<()> {
        let units: Vec<_> = blank_units(address..address + len).collect();
        if units.len() != sums.len() {
            return Err(Error::invalid(format!("{len} bytes cannot have {} checksums", sums.len())));
        }
        self.forget_parts();
        core.edit(|meta| self.table.update(meta, &units, |index, _| sums[index]))
    }

    /// Has `store` write `ranges`, and records their sums.
    ///
    /// A write of part of a unit replaces that part's share of the sum. So it needs none of the unit's other bytes,
    /// and hides no damage in them.
    pub fn write(
        &self,
        backing: &Backing,
        ranges: &[(Address, &[u8])],
        store: impl Fn() -> Result<()> + Sync,
    ) -> Result<()> {
        let (core, _writing) = (&*backing.core, self.writing.read_recursive());
        let pieces = self.pieces(core, ranges)?;
        let old_sum = |piece: &Piece| match self.is_unwritten(piece) {
            true => Ok(checksum::of_zeros(piece.bytes.len())),
            false => stored_sum(core, piece.range()),
        };
        let old = pieces.iter().filter(|piece| !piece.is_whole()).map(old_sum).collect::<Result<Vec<_>>>()?;

        // The sums are taken beside the write, or after it, while the bytes are in the processor's cache.
        let new: Vec<_> = pieces.iter().map(|_| AtomicU32::new(0)).collect();
        let size: usize = ranges.iter().map(|(_, bytes)| bytes.len()).sum();
        let step = pieces.len().div_ceil(size / TASK + 1).max(1);
        let task = |number: usize| {
            let Some(number) = number.checked_sub(1) else { return store() };
            let own = pieces[number * step..].iter().zip(&new[number * step..]).take(step);
            own.for_each(|(piece, sum)| sum.store(checksum::of(piece.bytes), Relaxed));
            Ok(())
        };
        let tasks = 1 + pieces.len().div_ceil(step);
        pool::try_for_each_if(size >= TASK && !backing.traits.calling_thread_only, tasks, task)
            .and_then(|()| core.edit(|meta| self.enter(meta, &pieces, &old, &new)))
            .map_err(|error| core.poison(error))
    }

    /// Whether a piece's bytes are known never to have been written. Reading such a hole would slow the write to it.
    fn is_unwritten(&self, piece: &Piece) -> bool {
        let (own, rewritten) = (piece.range(), self.rewritten.lock());
        let first_write = rewritten.0.get(&piece.unit.address).filter(|part| part.unit.sum.is_none());
        piece.unit.sum.is_none() || first_write.is_some_and(|it| it.range.end <= own.start || own.end <= it.range.start)
    }

    /// `new` has the sum of each piece, and `old` that of what it replaced for each that is not a whole unit.
    fn enter(&self, meta: &mut Meta, pieces: &[Piece], old: &[u32], new: &[AtomicU32]) -> Result<()> {
        let mut rewritten = self.rewritten.lock();
        if rewritten.0.len() > MOST_REWRITTEN {
            rewritten.0.clear();
        }
        let (units, mut old): (Vec<_>, _) = (pieces.iter().map(|piece| piece.unit).collect(), old.iter());
        self.table.update(meta, &units, |index, last| {
            let (piece, sum) = (&pieces[index], new[index].load(Relaxed));
            let Some(&old) = (!piece.is_whole()).then(|| old.next()).flatten() else {
                rewritten.0.remove(&piece.unit.address);
                return sum;
            };
            // Once all of a unit has been written anew, whatever damage it had is gone.
            match rewritten
                .add(Part { unit: Entry { sum: last, ..piece.unit }, ..piece.part(sum) })
                .filter(|part| part.is_whole())
            {
                Some(whole) => whole.share,
                None => sum_or_zeros(last, piece.unit.len) ^ piece.part(old ^ sum).share,
            }
        })
    }
}
