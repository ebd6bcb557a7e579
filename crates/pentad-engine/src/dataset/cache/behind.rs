//! Writing blocks back: behind the caller once they are used up, and otherwise when they must leave.
//!
//! Workers compress and write, but space is always allocated here and in order, so the file's layout does not
//! depend on timing. A failure loses written data, and so poisons the file that owns the block. But what was written
//! to part of a damaged chunk could never be read anyway: that chunk stays as it is, and the next commit says so.

use std::ops::Range;
use std::sync::Arc;

use pentad_format::Dims;
use smallvec::SmallVec;

use super::entries::{Content, Queue, Slot};
use super::writing::Manner;
use super::{Block, Cache};
use crate::dataset::backing::{Backing, Batch, CALL_COST, Ranges};
use crate::dataset::scratch::Scratch;
use crate::index::chunks::ChunkRecord;
use crate::pool::{self, Task};
use crate::{Error, ErrorKind, Result};

/// Used-up blocks beyond this many bytes leave even if the present request touched them.
const RIPE_BYTES: usize = 4 << 20;

/// About how many bytes with no filters are written back at once.
const TRIP_BYTES: usize = 1 << 20;

pub(super) type Departure = Task<Result<Trip>>;

/// Blocks that are written back together.
pub(super) struct Trip {
    dims: Dims,
    travellers: SmallVec<[Traveller; 1]>,
    /// With filters, the chunks once they are encoded.
    encoded: Option<Batch>,
}

struct Traveller {
    slot: Slot,
    coords: Dims,
    block: Block,
    /// The queue that it joins afterwards.
    destination: Queue,
    /// Where the block was in the file.
    old: Option<ChunkRecord>,
    /// Without filters, where it goes.
    address: u64,
    /// Whether the rest of its chunk turned out to be damaged.
    is_refused: bool,
}

impl Cache {
    /// Ends a request that wrote.
    #[inline]
    pub fn end_write(&mut self) -> Result<()> {
        if self.entries.len(Queue::Ripe) > 0 {
            self.send_ripe()?;
        }
        match self.capacity {
            Some(most) if self.buffers.count() > most => self.shrink_to(most),
            _ => Ok(()),
        }
    }

    /// Sends off used-up blocks, once the request after theirs has shown that the caller does not return to them.
    pub fn send_ripe(&mut self) -> Result<()> {
        let per_trip = self.per_trip();
        while self.entries.len(Queue::Ripe) >= per_trip {
            let is_pressing = self.entries.len(Queue::Ripe).saturating_mul(self.backing.block_bytes) >= RIPE_BYTES;
            let last = self.entries.iter(Queue::Ripe).nth(per_trip - 1);
            if !is_pressing && last.is_some_and(|slot| self.entries[slot].request == self.request) {
                break;
            }
            self.send_oldest(Queue::Ripe, per_trip)?;
        }
        Ok(())
    }

    fn per_trip(&self) -> usize {
        self.backing.blocks_per_write(TRIP_BYTES)
    }

    /// Whether anything written is not yet in the store.
    pub fn has_unwritten(&self) -> bool {
        !self.departures.is_empty()
            || self.entries.len(Queue::Ripe) > 0
            || self.entries.iter(Queue::Live).any(|slot| self.is_dirty(slot))
    }

    /// Writes every dirty block to the store, and keeps it.
    pub fn write_back(&mut self) -> Result<()> {
        // Whatever was written since the last time was touched since, and so is among the newest.
        let recent =
            self.entries.iter_newest(Queue::Live).take_while(|&slot| self.entries[slot].request > self.settled);
        let mut dirty: SmallVec<[Slot; 8]> =
            self.entries.iter(Queue::Ripe).chain(recent.filter(|&slot| self.is_dirty(slot))).collect();
        dirty.sort_unstable_by(|&first, &second| self.entries[first].coords.cmp(&self.entries[second].coords));
        let is_small = dirty.len() <= self.per_trip();
        for slots in dirty.chunks(self.per_trip()) {
            self.send(slots, false, is_small)?;
        }
        while !self.departures.is_empty() {
            self.land_oldest()?;
        }
        (self.settled, self.manner) = (self.request, Manner::Unknown);
        self.request += 1;
        Ok(())
    }

    /// Sends off the dirty ones among the `count` oldest of `queue`. They come back used up.
    pub(super) fn send_oldest(&mut self, queue: Queue, count: usize) -> Result<()> {
        let mut slots: SmallVec<[Slot; 32]> =
            self.entries.iter(queue).take(count).filter(|&slot| queue == Queue::Ripe || self.is_dirty(slot)).collect();
        slots.sort_unstable_by(|&first, &second| self.entries[first].coords.cmp(&self.entries[second].coords));
        slots.chunks(self.per_trip()).try_for_each(|slots| self.send(slots, true, false))
    }

    /// Waits for the block in `slot`, if it is being written back.
    #[inline]
    pub(super) fn recall(&mut self, slot: Slot) -> Result<()> {
        while matches!(self.entries[slot].content, Content::Leaving) {
            // After a failure, the block is lost.
            self.backing.core.check_writable()?;
            self.land_oldest()?;
        }
        Ok(())
    }

    fn send(&mut self, slots: &[Slot], is_for_good: bool, is_awaited: bool) -> Result<()> {
        self.backing.core.check_writable()?;
        let sent = self.board(slots, is_for_good).and_then(|trip| {
            if is_awaited || !self.has_use_for_workers() {
                return self.land(trip.travel(&self.backing)?);
            }
            let backing = Arc::clone(&self.backing);
            self.departures.push_back(pool::spawn(move || trip.travel(&backing)));
            Ok(())
        });
        sent.map_err(|error| self.backing.core.poison(error))?;
        // File systems take one write to a file at a time, so only filters keep more threads busy.
        let most = if self.backing.has_filters() { 3 * pool::threads() } else { 2 };
        if self.departures.len() > most { self.land_oldest() } else { Ok(()) }
    }

    fn board(&mut self, slots: &[Slot], is_for_good: bool) -> Result<Trip> {
        let mut trip =
            Trip { dims: self.dims.clone(), travellers: SmallVec::with_capacity(slots.len()), encoded: None };
        for &slot in slots {
            let entry = &mut self.entries[slot];
            let Content::Held(block) = std::mem::replace(&mut entry.content, Content::Leaving) else {
                unreachable!("a dirty block is held");
            };
            let destination = if is_for_good || entry.queue == Queue::Ripe { Queue::Spent } else { Queue::Live };
            trip.travellers.push(Traveller {
                slot,
                coords: entry.coords.clone(),
                block,
                destination,
                old: None,
                address: 0,
                is_refused: false,
            });
            self.entries.requeue(slot, Queue::Away);
        }
        Scratch::with(&self.backing, |Scratch { batch, .. }| {
            batch.clear();
            for Traveller { coords, .. } in &trip.travellers {
                batch.push(coords, self.backing.stored_len(coords, &self.dims) * self.backing.element as u64, 0, None);
            }
            if self.backing.has_filters() {
                self.backing.locate(&batch.coords, &self.dims, &mut batch.old)?;
            } else {
                self.backing.place(batch, &self.dims, None)?;
            }
            for ((traveller, &old), new) in trip.travellers.iter_mut().zip(&batch.old).zip(&batch.records) {
                (traveller.old, traveller.address) = (old, new.address);
            }
            Ok(())
        })?;
        Ok(trip)
    }

    pub(super) fn land_oldest(&mut self) -> Result<()> {
        let Some(departure) = self.departures.pop_front() else { return Ok(()) };
        departure.join().and_then(|trip| self.land(trip)).map_err(|error| self.backing.core.poison(error))
    }

    fn land(&mut self, trip: Trip) -> Result<()> {
        if let Some(mut batch) = trip.encoded {
            self.backing.place_chunks(&mut batch)?;
            batch.write(&self.backing, &[])?;
        }
        for Traveller { slot, mut block, destination, is_refused, .. } in trip.travellers {
            block.dirty.clear();
            self.entries[slot].content = Content::Held(block);
            self.entries[slot].request = self.request;
            self.entries.requeue(slot, destination);
            self.entries[slot].is_sound = !is_refused;
            if is_refused {
                self.evict(slot);
            }
        }
        Ok(())
    }
}

impl Trip {
    /// The part of writing back that any thread can do.
    fn travel(mut self, backing: &Backing) -> Result<Self> {
        if backing.has_filters() { self.encode(backing) } else { self.write(backing) }?;
        Ok(self)
    }

    fn encode(&mut self, backing: &Backing) -> Result<()> {
        let batch = self.encoded.insert(Batch::default());
        for Traveller { coords, block, old, is_refused, .. } in &mut self.travellers {
            match (block.complete(backing, coords, &self.dims, *old), *old) {
                (Err(error), Some(old))
                    if matches!(error.kind(), ErrorKind::Filter(_) | ErrorKind::Checksum { .. }) =>
                {
                    let why = format!("writing part of it had no effect, since {error}");
                    backing.core.note_setback(Error::damaged("chunk", old.address, why));
                    *is_refused = true;
                    continue;
                }
                (outcome, _) => outcome?,
            }
            Scratch::with(backing, |scratch| {
                batch.encode(backing, (coords, &self.dims), block.bytes(), &mut scratch.codec)
            })?;
        }
        Ok(())
    }

    fn write(&mut self, backing: &Backing) -> Result<()> {
        let mut ranges = Ranges::new();
        let size = backing.element as u64;
        for Traveller { coords, block, old, address, .. } in &mut self.travellers {
            let (len, span) = (backing.stored_len(coords, &self.dims), block.dirty.span());
            let affordable = ((span.end - span.start) * size / CALL_COST) as usize;
            let whole = if old.is_none() && (!backing.fill.is_empty() || block.dirty.count() > len / 2) {
                Some(0..len)
            } else {
                // Writing what lies between many small pieces is cheaper than a call for each.
                block.dirty.runs().nth(affordable.max(1)).map(|_| span)
            };
            if whole.is_some() || block.dirty.count() == len {
                block.complete(backing, coords, &self.dims, *old)?;
            }
            let block = &*block;
            let mut add = |run: Range<u64>| {
                ranges.push((
                    *address + run.start * size,
                    &block.bytes[(run.start * size) as usize..(run.end * size) as usize],
                ));
            };
            match whole {
                Some(whole) => add(whole),
                None => block.dirty.runs().for_each(add),
            }
        }
        backing.write(&mut ranges)
    }
}
