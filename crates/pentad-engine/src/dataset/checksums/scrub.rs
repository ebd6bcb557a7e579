//! Verifying all of a dataset's stored bytes.

use std::ops::ControlFlow;

use parking_lot::Mutex;
use pentad_format::Address;
use pentad_store::checksum::UNIT;

use crate::dataset::Dataset;
use crate::dataset::backing::{Backing, Home};
use crate::dataset::scratch::Scratch;
use crate::{Error, ErrorKind, Result, pool};

/// The most bytes that are read at once.
const READ: u64 = 8 * UNIT as u64;

/// How many reads are listed before they are made.
const ROUND: usize = 1024;

/// The search ends at this many faults.
const MOST_FAULTS: usize = 100;

/// Reads that wait to be made, and the faults so far.
struct Scrub<'a> {
    backing: &'a Backing,
    /// Each is units that lie end to end.
    reads: Vec<Vec<(Address, u64)>>,
    faults: Mutex<Vec<(Address, Error)>>,
}

impl Scrub<'_> {
    /// Takes a stored chunk, or the contiguous storage. It breaks off with an error, or at the limit of faults.
    fn add(&mut self, start: Address, len: u64) -> ControlFlow<Result<()>> {
        if let Err(error) = self.backing.core.view(|meta| meta.source().check("data", start, len)) {
            return ControlFlow::Break(Err(error));
        }
        for address in (start..start + len).step_by(UNIT) {
            let unit = (address, (start + len - address).min(UNIT as u64));
            let follows = |units: &&mut Vec<(Address, u64)>| {
                units.last().is_some_and(|(last, len)| last + len == address) && address - units[0].0 < READ
            };
            match self.reads.last_mut().filter(follows) {
                Some(units) => units.push(unit),
                None => self.reads.push(vec![unit]),
            }
            if self.reads.len() > ROUND {
                self.run()?;
            }
        }
        ControlFlow::Continue(())
    }

    fn run(&mut self) -> ControlFlow<Result<()>> {
        let (backing, reads) = (self.backing, std::mem::take(&mut self.reads));
        let has_room = || self.faults.lock().len() < MOST_FAULTS;
        let read =
            |address, len: u64| Scratch::with(backing, |it| backing.read(address, it.stored.room(len as usize)?));
        let task = |number: usize| {
            let units = &reads[number];
            if !has_room() || read(units[0].0, units.iter().map(|unit| unit.1).sum()).is_ok() {
                return Ok(());
            }
            units.iter().filter(|_| has_room()).try_for_each(|&(address, len)| match read(address, len) {
                Err(error) if matches!(error.kind(), ErrorKind::Checksum { .. }) => {
                    self.faults.lock().push((address, error));
                    Ok(())
                }
                outcome => outcome,
            })
        };
        match pool::try_for_each_if(backing.is_parallel(), reads.len(), task) {
            Ok(()) if has_room() => ControlFlow::Continue(()),
            outcome => ControlFlow::Break(outcome),
        }
    }
}

impl Dataset {
    /// Reads all its stored bytes if it has checksums, and returns the first units that do not match, in order.
    /// It must be settled, and not be changed meanwhile.
    pub(crate) fn checksum_faults(&self) -> Result<Vec<Error>> {
        let Some(backing) = self.shared().backing().filter(|backing| backing.has_sums()) else { return Ok(Vec::new()) };
        let (mut scrub, mut flow) =
            (Scrub { backing, reads: Vec::new(), faults: Mutex::default() }, ControlFlow::Continue(()));
        if let Home::Contiguous(_, size) = backing.home {
            flow = backing.address().map_or(flow, |address| scrub.add(address, size));
        } else {
            self.chunks(&mut |chunk| {
                flow = scrub.add(chunk.offset - self.file().user_block(), chunk.size);
                if flow.is_break() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        }
        flow.break_value().or_else(|| scrub.run().break_value()).transpose()?;
        let mut faults = scrub.faults.into_inner();
        faults.sort_unstable_by_key(|fault| fault.0);
        Ok(faults.into_iter().map(|fault| fault.1).collect())
    }
}
