//! The commit layer: sorts writes by what they would destroy, and orders them so that a crash leaves a committed state.
//!
//! - *Fresh* bytes belong to no kept state, and go straight to their place.
//! - *Blank* bytes are elements that were never written. They go there after a journal entry, without the fence.
//! - *Live* bytes are the rest. They go there after a journal entry, and behind the fence unless one page holds them all.

mod commit;
mod drain;
mod logging;
mod overwrite;
mod staging;
mod vacancy;

use std::io;
use std::ops::Range;
use std::sync::{Arc, Weak};
use std::time::Instant;

use smallvec::SmallVec;

pub use self::commit::Commit;
use self::staging::Staging;
use crate::device::Device;
use crate::journal::{Fence, Log};
use crate::ranges::{Ranges, copy_overlap, intersect, window};
use crate::snapshot::Pin;
use crate::watch::Watch;
use crate::{Error, Options, Piece, Result, adjacent, extent};

/// A run of fresh bytes this long is written from the caller's memory.
const DIRECT: u64 = 32 << 10;

/// Staging this large is searched for long fresh runs, which are written while they are still in the CPU's cache.
const FIRST_RELIEF: usize = 512 << 10;

/// Past this many ranges, the store stops tracking which bytes are blank. That costs speed, never safety.
const MOST_RANGES: usize = 1 << 16;

/// How writes reach the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Protocol {
    /// Gathered, and committed atomically.
    Journalled,
    /// Gathered, with no journal: a commit that is cut short may leave a mixture.
    Gathered,
    /// At once, in the order made.
    Immediate,
}

/// A state that is on the device, and that a power cut must not damage.
#[derive(Clone, Copy)]
struct SyncPoint {
    /// The first epoch after the state.
    epoch: u64,
    end: u64,
}

/// The writes that the caller may make itself, outside the writer's lock.
pub(crate) type Direct<'a> = SmallVec<[Piece<'a>; 2]>;

pub(crate) struct Writer {
    device: Arc<Device>,
    options: Options,
    protocol: Protocol,
    staging: Staging,
    /// The size of staging at which some of it is next written out.
    relief_at: usize,

    committed_end: u64,
    /// No data lies at or past this, only perhaps a journal.
    data_end: u64,
    /// What an earlier writer left past `data_end` must be cut off before the file is changed.
    has_debris: bool,
    /// What may be written with no journal entry.
    fresh: Ranges,
    /// What reads as zeros, but is not yet zeros in the file.
    stale: Ranges,
    /// What was never written, and is zeros in the file.
    zeros: Ranges,
    /// What was declared to hold only a fill value.
    blank: Ranges,
    /// What a commit cut off the end while a kept state still reached it. It reads as zeros.
    dead: Range<u64>,

    log: Option<Box<Log>>,
    fence: Fence,
    /// The real superblock, while the fence is up.
    hidden: Option<Vec<u8>>,
    /// What the journal needs no further entry on the device for, in order to return to where it began.
    logged: Ranges,
    /// The file's length when it was opened, from which its pace of growth is judged.
    first_end: u64,

    sync_point: Option<SyncPoint>,
    last_sync: Instant,
    /// There are commits since the last sync point.
    unsynced: bool,
    /// A journal that was cut off may still be on the device (I6).
    journal_may_return: bool,
    sync_failed: bool,

    epoch: u64,
    /// The file was written to in this epoch.
    touched: bool,
    /// Bytes of the committed state were overwritten in this epoch.
    exposed: bool,
    pins: Vec<Weak<Pin>>,
    /// While there is one, all that a commit held stays live, since a block is saved only by the commit that changes it.
    pub watch: Option<Box<Watch>>,
    /// The caller may roll back, so nothing may be lost.
    in_transaction: bool,
    /// What a rollback restores, where there is no journal.
    savepoint: Option<Arc<Pin>>,
    failure: Option<String>,
    closed: bool,
}

impl Writer {
    pub fn new(device: Arc<Device>, options: &Options) -> Self {
        let (traits, len) = (device.traits, device.len());
        let protocol = match () {
            () if traits.shared || traits.unbuffered || (traits.in_memory && !traits.journal) => Protocol::Immediate,
            () if traits.journal => Protocol::Journalled,
            () => Protocol::Gathered,
        };
        let mut writer = Self {
            device,
            options: Options { swmr: false, ..options.clone() },
            protocol,
            staging: Staging::default(),
            relief_at: FIRST_RELIEF.min(options.staging_size),
            committed_end: len,
            data_end: len,
            has_debris: false,
            fresh: Ranges::default(),
            stale: Ranges::default(),
            zeros: Ranges::default(),
            blank: Ranges::default(),
            dead: 0..0,
            log: None,
            fence: Fence::default(),
            hidden: None,
            logged: Ranges::default(),
            first_end: len,
            sync_point: None,
            last_sync: Instant::now(),
            unsynced: false,
            journal_may_return: len > 0,
            sync_failed: false,
            epoch: 1,
            touched: false,
            exposed: false,
            pins: Vec::new(),
            watch: None,
            in_transaction: false,
            savepoint: None,
            failure: None,
            closed: false,
        };
        writer.set_committed_end(len);
        writer
    }

    pub fn set_committed_end(&mut self, end: u64) {
        (self.committed_end, self.data_end, self.first_end) = (end, end, end);
        self.has_debris = self.device.len() > end && !self.device.traits.shared;
        self.fresh.restart_at(end);
        self.zeros.restart_at(end);
        if end > 0 {
            self.mark_sync_point();
        }
    }

    pub fn set_fence(&mut self, mut fence: Fence) {
        // The seal must hold of the superblock that is there now, too.
        let mut stored = vec![0; if self.committed_end > 0 { fence.seal } else { 0 }];
        _ = self.device.read(fence.offset, &mut stored);
        fence.seal = stored.iter().zip(&fence.image).position(|(stored, ours)| stored != ours).unwrap_or(fence.seal);
        self.fence = fence;
    }

    pub fn keeps_committed_state(&self) -> bool {
        self.protocol == Protocol::Journalled && !self.options.in_place
    }

    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    pub fn oldest_kept_epoch(&self) -> u64 {
        let pinned = self.pins.iter().filter_map(Weak::upgrade).map(|pin| pin.epoch);
        pinned.chain(self.sync_point.map(|point| point.epoch)).fold(self.epoch, u64::min)
    }

    /// The length, not counting a journal.
    pub fn len(&self) -> u64 {
        if self.log.is_some() { self.data_end } else { self.device.len() }
    }

    pub fn check_usable(&self) -> Result<()> {
        match &self.failure {
            _ if self.closed => Err(Error::Closed),
            Some(failure) => Err(Error::Poisoned(failure.clone())),
            None => Ok(()),
        }
    }

    /// Runs a change. If it fails, the file goes back to the last commit and the writer is poisoned.
    pub fn attempt<T>(&mut self, change: impl FnOnce(&mut Self) -> io::Result<T>) -> Result<T> {
        self.check_usable()?;
        change(self).map_err(|error| self.fail(error))
    }

    pub fn fail(&mut self, error: io::Error) -> Error {
        self.failure.get_or_insert_with(|| error.to_string());
        // If this fails too, the journal stays for the next open.
        _ = self.undo_uncommitted();
        error.into()
    }

    /// Whether the file itself holds the current bytes of `range`.
    pub fn is_stored(&self, range: Range<u64>) -> bool {
        self.device.traits.shared
            || (range.end <= self.data_end
                && intersect(&range, &self.dead).is_empty()
                && (self.hidden.is_none() || intersect(&range, &self.fence.range()).is_empty())
                && !self.staging.overlaps(&range)
                && !self.stale.overlaps(range))
    }

    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if !self.staging.holds(&extent(offset, buffer)) {
            self.read_stored(offset, buffer)?;
            let stale = self.stale.parts(extent(offset, buffer)).chain([self.dead.clone()]);
            stale.for_each(|part| window(offset, buffer, &part).fill(0));
        }
        self.staging.overlay(offset, buffer);
        Ok(())
    }

    /// Reads what the file holds, were there no fence and no journal.
    fn read_stored(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if self.device.traits.shared {
            return self.device.read(offset, buffer);
        }
        let end = if self.zeros.contains(extent(offset, buffer)) { 0 } else { self.data_end };
        window(offset, buffer, &(end..u64::MAX)).fill(0);
        self.device.read(offset, window(offset, buffer, &(0..end)))?;
        self.hidden.iter().for_each(|real| copy_overlap((self.fence.offset, real), (offset, buffer)));
        Ok(())
    }

    /// Takes in the pieces, but for those that it clears for the caller to write.
    pub fn write<'a>(&mut self, pieces: &[Piece<'a>], raw: bool) -> io::Result<Direct<'a>> {
        let mut direct = Direct::new();
        for run in pieces.chunk_by(adjacent) {
            let (last, data) = run[run.len() - 1];
            let range = run[0].0..extent(last, data).end;
            if range.is_empty() {
                continue;
            }
            self.tell_watch(&range)?;
            if !self.dead.is_empty() {
                self.device.write_batch(&std::mem::take(&mut direct))?;
                self.revive(range.end)?;
            }
            if self.clear_for_writing(&range, raw)? {
                direct.extend(run.iter().copied().filter(|piece| !piece.1.is_empty()));
                continue;
            }
            for &(offset, data) in run {
                if self.staging.size() + data.len() < self.relief_at {
                    self.staging.write(offset, data, raw);
                } else {
                    // What follows reads the file, and trusts that cleared writes have landed.
                    self.device.write_batch(&std::mem::take(&mut direct))?;
                    self.write_under_pressure(offset, data, raw)?;
                }
            }
        }
        Ok(direct)
    }

    /// Prepares for `range` to be written at once with no journal entry, if that is both safe and worth while.
    fn clear_for_writing(&mut self, range: &Range<u64>, raw: bool) -> io::Result<bool> {
        if range.end - range.start < DIRECT && self.protocol != Protocol::Immediate {
            return Ok(false);
        }
        if self.fresh.contains(range.clone()) {
            // Nothing to protect.
        } else if self.protocol != Protocol::Journalled {
            self.preserve(range)?;
            self.exposed = true;
        } else if raw && self.may_write_in_place(range) {
            self.allow_unlogged_change()?;
        } else {
            return Ok(false);
        }
        self.staging.discard(range);
        self.make_room(range.end)?;
        self.note_written(range.clone());
        Ok(true)
    }

    fn may_write_in_place(&self, range: &Range<u64>) -> bool {
        let is_needed = self.in_transaction || !self.pins.is_empty() || self.watch.is_some();
        self.options.in_place && !is_needed && !self.logged.overlaps(range.clone())
    }

    #[inline]
    fn tell_watch(&mut self, range: &Range<u64>) -> io::Result<()> {
        let Some(mut watch) = self.watch.take() else { return Ok(()) };
        // Live bytes stay in the file until they have been preserved, which is mostly after the owner has read them.
        let may_wait = |blocks: &Range<u64>| {
            self.protocol == Protocol::Journalled
                && blocks.end - blocks.start >= DIRECT
                && range.end.max(blocks.end) < self.committed_end
                && intersect(blocks, &self.fence.range()).is_empty()
                && !self.fresh.overlaps(blocks.clone())
        };
        let outcome = watch.note(range, &|offset, buffer| self.read(offset, buffer), may_wait);
        self.watch = Some(watch);
        outcome
    }

    /// Has `put` give `range` its bytes through the driver, which writes at once and keeps no earlier state.
    pub fn write_aside(&mut self, range: Range<u64>, put: impl FnOnce()) -> io::Result<()> {
        debug_assert_eq!(self.protocol, Protocol::Immediate);
        self.tell_watch(&range)?;
        self.revive(range.end)?;
        self.make_room(range.end)?;
        self.exposed = true;
        self.note_written(range);
        put();
        self.device.refresh()
    }

    fn note_written(&mut self, range: Range<u64>) {
        self.touched = true;
        self.stale.remove(range.clone());
        self.forget_blank(range);
    }

    fn forget_blank(&mut self, range: Range<u64>) {
        self.zeros.remove(range.clone());
        self.blank.remove(range);
        if self.zeros.count() + self.blank.count() > MOST_RANGES {
            self.zeros.remove(0..self.data_end);
            self.blank.clear();
        }
    }

    /// Saves the stored bytes of `range` for the snapshots that reach them, and for the watch.
    fn preserve(&self, range: &Range<u64>) -> io::Result<()> {
        let read = &|offset, buffer: &mut [u8]| self.read_stored(offset, buffer);
        self.watch.iter().try_for_each(|watch| watch.preserve(range, read))?;
        self.pins.iter().filter_map(Weak::upgrade).try_for_each(|pin| pin.save(range.clone(), read))
    }
}
