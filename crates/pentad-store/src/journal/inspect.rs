//! Reads a journal, and compares the file with it.

use std::io;
use std::ops::Range;

use super::format::{self, Entry, Header, LONGEST_RECORD, RECORD_PREFIX, Record, Role, SECTOR};
use crate::Result;
use crate::device::Device;
use crate::patches::Patches;
use crate::ranges::split;

/// The records up to and including a commit's last, or those after the last commit.
struct Group {
    entries: Range<usize>,
    flags: u8,
}

/// The valid part of a journal in a file.
pub(crate) struct Journal {
    pub(super) start: u64,
    pub(super) header: Header,
    entries: Vec<Entry>,
    groups: Vec<Group>,
    len: u64,
}

/// What the file holds of one group's writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Found {
    /// All of them, and the group is a commit.
    Whole,
    /// Some or none, and elsewhere what was there before.
    Part,
    /// Bytes that the journal does not know.
    Unknown,
}

impl Journal {
    /// Reads the file's journal, if it has one.
    pub fn find(device: &Device) -> Result<Option<Self>> {
        let mut best: Option<Self> = None;
        for start in format::candidates(device.len()) {
            let mut sector = [0; SECTOR as usize];
            device.read(start, &mut sector)?;
            if let Some(header) = Header::decode(start, &sector)? {
                // A move that was cut short leaves two copies.
                let found = Self::read(device, start, header)?;
                let rank = |journal: &Self| (journal.header.verdict.is_some(), journal.len);
                best = best.into_iter().chain([found]).max_by_key(rank);
            }
        }
        Ok(best)
    }

    fn read(device: &Device, start: u64, header: Header) -> io::Result<Self> {
        let mut journal = Self { start, len: header.size() as u64, header, entries: Vec::new(), groups: Vec::new() };
        let mut bytes = Vec::new();
        loop {
            let (position, first) = (journal.len, journal.entries.len());
            let mut size = [0; 4];
            device.read(start + position, &mut size)?;
            let size = u64::from(u32::from_le_bytes(size));
            if size < RECORD_PREFIX as u64 || size > LONGEST_RECORD || start + position + size > device.len() {
                return Ok(journal);
            }
            bytes.resize(size as usize, 0);
            device.read(start + position, &mut bytes)?;
            let Some(flags) = Record::decode(&bytes, journal.header.salt, start, position, &mut journal.entries) else {
                return Ok(journal);
            };
            let unfinished = journal.groups.pop_if(|group| group.flags & Record::COMMIT == 0);
            let first = unfinished.map_or(first, |group| group.entries.start);
            journal.groups.push(Group { entries: first..journal.entries.len(), flags });
            journal.len += size;
        }
    }

    pub(super) fn groups(&self) -> usize {
        self.groups.len()
    }

    fn entries(&self, group: usize) -> &[Entry] {
        &self.entries[self.groups[group].entries.clone()]
    }

    /// Whether the journal knows every image that its writer can have left, even after a power cut.
    pub(super) fn is_exhaustive(&self) -> bool {
        matches!(&self.groups[..], [only] if only.flags & Record::LAST != 0)
            && self.entries(0).iter().all(|entry| entry.role != Role::Loosen)
    }

    /// What turns the file back into the state after the first `kept` commits.
    pub fn patches(&self, kept: usize) -> Patches {
        let mut patches = Patches::default();
        let undone = (kept..self.groups.len()).flat_map(|group| self.entries(group));
        undone
            .rev()
            .filter(|entry| entry.role != Role::Check)
            .for_each(|entry| patches.set(entry.range.clone(), entry.image));
        patches
    }
}

/// A walk back through the groups, which undoes each in memory once it has been compared.
pub(super) struct Walk<'a> {
    journal: &'a Journal,
    device: &'a Device,
    undone: Patches,
    present: Vec<u8>,
    old: Vec<u8>,
    sums: Vec<u8>,
}

impl<'a> Walk<'a> {
    pub fn new(journal: &'a Journal, device: &'a Device) -> Self {
        Self { journal, device, undone: Patches::default(), present: Vec::new(), old: Vec::new(), sums: Vec::new() }
    }

    /// Compares the file with a group. `fenced` says that the fence is up, which only the last group can explain.
    pub fn step(&mut self, group: usize, fenced: bool) -> io::Result<Found> {
        let entries = self.journal.entries(group);
        let is_commit = self.journal.groups[group].flags & Record::COMMIT != 0;
        if fenced {
            let Some(hidden) = entries.iter().find(|entry| entry.role == Role::Fence) else {
                return Ok(Found::Unknown);
            };
            self.undone.set(hidden.range.clone(), hidden.image);
        }
        // A write from the caller's own memory can be torn anywhere, but those are made only before a commit.
        let mut tears = usize::from(!is_commit);
        let (mut whole, mut checks_hold, mut loose_changed) = (is_commit && !fenced, true, false);
        for entry in entries.iter().rev() {
            self.load(entry)?;
            match entry.role {
                Role::Check => checks_hold &= format::digest(&self.present).to_le_bytes()[..] == self.sums,
                Role::Keep | Role::Fence if self.present != self.old => return Ok(Found::Unknown),
                Role::Keep | Role::Fence => {}
                Role::Loosen => loose_changed |= self.present != self.old,
                Role::Change => {
                    for (sector, sum) in split(entry.range.clone(), SECTOR).zip(self.sums.chunks(4)) {
                        let part =
                            (sector.start - entry.range.start) as usize..(sector.end - entry.range.start) as usize;
                        let (present, old) = (&self.present[part.clone()], &self.old[part]);
                        if format::sector_sum(present) == sum {
                            continue;
                        }
                        whole = false;
                        if present != old {
                            if tears == 0 || present.last() != old.last() {
                                return Ok(Found::Unknown);
                            }
                            tears -= 1;
                        }
                    }
                }
            }
            if entry.role != Role::Check {
                self.undone.set(entry.range.clone(), entry.image);
            }
        }
        Ok(match whole {
            true if checks_hold => Found::Whole,
            false if fenced || !loose_changed => Found::Part,
            _ => Found::Unknown,
        })
    }

    fn load(&mut self, entry: &Entry) -> io::Result<()> {
        let read = |offset, buffer: &mut [u8]| self.device.read(offset, buffer);
        let (offset, len) = (entry.range.start, (entry.range.end - entry.range.start) as usize);
        self.present.resize(len, 0);
        read(offset, &mut self.present)?;
        self.undone.apply(offset, &mut self.present, &read)?;
        if entry.role != Role::Check {
            self.old.resize(len, 0);
            entry.image.read(offset, &mut self.old, &read)?;
        }
        let sums = match entry.role {
            Role::Change => 4 * split(entry.range.clone(), SECTOR).count(),
            Role::Check => 8,
            _ => 0,
        };
        self.sums.resize(sums, 0);
        read(entry.sums, &mut self.sums)
    }
}
