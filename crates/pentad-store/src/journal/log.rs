//! Writes a journal, and keeps it where the file's length says that it is (I7).

use std::io;

use super::format::{Header, Record, SECTOR, SHORTFALL};
use crate::PAGE;
use crate::device::Device;
use crate::ranges::split;

/// A record is sent once it is this long, so that memory stays bounded.
const FULL_RECORD: usize = 256 << 10;

pub(crate) struct Log {
    pub start: u64,
    /// A power of two, or zero before anything is written.
    pub room: u64,
    /// The bytes written since the header was, itself included.
    pub used: u64,
    /// How many of the journal's commits were carried out in full.
    pub commits: u32,
    /// Nothing in the journal is needed any more. It still vouches for the file until it is retired.
    pub spent: bool,
    pub header: Header,
    record: Record,
}

impl Log {
    /// A journal that will start at or after `start`, which is not below the file's length.
    ///
    /// One that is `brief` shares the file's last page if it can. Allocating a block and freeing it again would cost the
    /// file system more than a sync does.
    pub fn new(start: u64, brief: bool, header: Header) -> Self {
        let start = start.next_multiple_of(if brief { SECTOR } else { PAGE });
        Self { start, room: 0, used: 0, commits: 0, spent: false, header, record: Record::default() }
    }

    /// Whether recovery could need the journal.
    pub fn is_active(&self) -> bool {
        self.used > 0 && !self.spent
    }

    /// Starts again from the front. The next record brings a new header with it.
    pub fn rewind(&mut self) {
        (self.used, self.commits, self.spent) = (0, 0, false);
        self.header.salt = self.header.salt.wrapping_add(1 << 40);
    }

    /// Makes the journal in the file void, and rewinds.
    pub fn retire(&mut self, device: &Device) -> io::Result<()> {
        void(device, self.start)?;
        self.rewind();
        Ok(())
    }

    /// The record to add the next entry to.
    pub fn record(&mut self, device: &Device) -> io::Result<&mut Record> {
        if self.record.bytes.len() >= FULL_RECORD {
            self.send(device, 0)?;
        }
        self.open_record();
        Ok(&mut self.record)
    }

    fn open_record(&mut self) {
        if self.record.bytes.is_empty() {
            if self.used == 0 {
                self.header.encode(self.start, &mut self.record.bytes);
            }
            self.record.begin();
        }
    }

    /// Writes the record.
    pub fn send(&mut self, device: &Device, flags: u8) -> io::Result<()> {
        self.open_record();
        self.record.finish(flags, self.header.salt, self.used);
        let bytes = &mut self.record.bytes;
        let used = self.used + bytes.len() as u64;
        if used + SHORTFALL > self.room {
            let least = if self.start.is_multiple_of(PAGE) { PAGE } else { SECTOR };
            self.room = (used + SHORTFALL).next_power_of_two().max(least);
            if self.used == 0 && self.start % PAGE + self.room <= PAGE {
                // One page sets the length by itself, which saves a small edit a system call.
                bytes.resize((self.room - SHORTFALL) as usize, 0);
            } else {
                device.set_len(self.start + self.room - SHORTFALL)?;
            }
        }
        device.write(self.start + self.used, bytes)?;
        bytes.clear();
        self.used = used;
        device.driver.flush()
    }

    /// Moves the journal to `floor` or beyond. The new length leads to both places, so one whole copy is always found.
    pub fn relocate(&mut self, device: &Device, floor: u64, sync: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let reach = (floor.saturating_sub(self.start).max(self.room) + self.room).checked_next_power_of_two();
        let end = reach.and_then(|reach| self.start.checked_add(reach)).ok_or(io::ErrorKind::FileTooLarge)?;
        let start = end - self.room;
        device.set_len(end - SHORTFALL)?;
        let mut bytes = Vec::new();
        for part in split(self.header.size() as u64..self.used, FULL_RECORD as u64) {
            bytes.resize((part.end - part.start) as usize, 0);
            device.read(self.start + part.start, &mut bytes)?;
            device.write(start + part.start, &bytes)?;
        }
        // The header comes last, so that a copy which fails halfway is never taken for a journal.
        bytes.clear();
        self.header.encode(start, &mut bytes);
        device.driver.flush()?;
        device.write(start, &bytes)?;
        sync()?;
        void(device, std::mem::replace(&mut self.start, start))
    }
}

fn void(device: &Device, start: u64) -> io::Result<()> {
    device.write(start, &[0; SECTOR as usize / 8])?;
    device.driver.flush()
}
