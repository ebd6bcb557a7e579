//! Verifying bytes that have been read.

use std::ops::{ControlFlow, Range};

use parking_lot::Mutex;
use pentad_format::Address;
use pentad_store::checksum;

use super::Sums;
use super::pieces::{Part, Parts, stored_sum, sum_or_zeros};
use crate::dataset::backing::{Backing, Ranges};
use crate::{Error, ErrorKind, Result};

/// The verification of several reads. A unit that two of them share is not read again for either.
pub(in crate::dataset) struct Audit<'a> {
    backing: &'a Backing,
    sums: &'a Sums,
    /// The units that have been read only in part.
    open: Mutex<Parts>,
}

impl<'a> Audit<'a> {
    pub fn new(backing: &'a Backing, sums: &'a Sums) -> Self {
        Self { backing, sums, open: Mutex::default() }
    }

    /// Verifies the units that are now complete. The rest waits for [`finish`](Self::finish).
    pub fn take(&self, ranges: &[(Address, &[u8])]) -> Result<()> {
        self.sums.pieces(&self.backing.core, ranges)?.iter().try_for_each(|piece| {
            let part = piece.part(checksum::of(piece.bytes));
            let due = if piece.is_whole() { Some(part) } else { self.open.lock().add(part) };
            due.map_or(Ok(()), |part| self.verify(&part))
        })
    }

    pub fn finish(&self) -> Result<()> {
        self.open.lock().0.values().try_for_each(|part| self.verify(part))
    }

    /// Reads the rest of a part's unit, and compares.
    #[inline]
    fn verify(&self, Part { unit, range, share }: &Part) -> Result<()> {
        let (core, mut sum) = (&self.backing.core, *share);
        if range.end - range.start < unit.len {
            sum ^= checksum::share(stored_sum(core, unit.address..range.start)?, (unit.end() - range.start) as usize);
            sum ^= stored_sum(core, range.end..unit.end())?;
        }
        if sum == sum_or_zeros(unit.sum, unit.len) {
            Ok(())
        } else {
            Err(mismatch(self.backing, unit.address..unit.end()))
        }
    }
}

impl Sums {
    /// Fills `ranges` by way of `fetch`, and verifies them.
    pub fn read(
        &self,
        backing: &Backing,
        ranges: &mut [(Address, &mut [u8])],
        fetch: impl Fn(&mut [(Address, &mut [u8])]) -> Result<()>,
    ) -> Result<()> {
        let mut attempt = || {
            fetch(&mut ranges.iter_mut().map(|(at, into)| (*at, &mut **into)).collect::<smallvec::SmallVec<[_; 1]>>())?;
            let audit = Audit::new(backing, self);
            audit.take(&ranges.iter().map(|(at, bytes)| (*at, &**bytes)).collect::<Ranges>())?;
            audit.finish()
        };
        match attempt() {
            // A worker may have been writing another block of the same unit back.
            Err(error) if matches!(error.kind(), ErrorKind::Checksum { .. }) => {
                let _alone = self.writing.write();
                attempt()
            }
            outcome => outcome,
        }
        .map_err(|error| locate(backing, error))
    }
}

#[cold]
fn mismatch(backing: &Backing, unit: Range<Address>) -> Error {
    let base = backing.core.storage.base;
    ErrorKind::Checksum { offsets: unit.start.saturating_add(base)..unit.end.saturating_add(base), place: None }.into()
}

/// Says which elements a mismatch concerns. For a chunk that takes a walk of the index.
#[cold]
pub(in crate::dataset) fn locate(backing: &Backing, error: Error) -> Error {
    let ErrorKind::Checksum { offsets, place: None } = error.kind() else { return error };
    let (first, last) = (offsets.start - backing.core.storage.base, offsets.end - 1 - backing.core.storage.base);
    let mut place = None;
    if let Some(start) = backing.address() {
        let element = |address: Address| {
            let mut position = backing.max.to_vec();
            let index = address.saturating_sub(start) / backing.element as u64;
            position.iter_mut().rev().fold(index, |rest, side| rest / std::mem::replace(side, rest % *side));
            position
        };
        place = Some(format!("elements {:?} to {:?}", element(first), element(last)));
    } else if backing.is_chunked() {
        // Without the chunk's name, the error is still the one that matters.
        let _ = backing.view(|meta, index| {
            index.for_each(meta, None, &mut |coords, record| {
                if first.checked_sub(record.address).is_none_or(|into| into >= record.size) {
                    return ControlFlow::Continue(());
                }
                let start: Vec<_> = backing.elements_of(coords).map(|side| side.start).collect();
                place = Some(format!("the chunk at {start:?}"));
                ControlFlow::Break(())
            })
        });
    }
    ErrorKind::Checksum { offsets: offsets.clone(), place }.into()
}
