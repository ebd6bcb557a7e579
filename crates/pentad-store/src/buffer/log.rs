//! The log, which every member follows, and to which one at a time adds.
//!
//! A log that has grown long ends with [`Record::Moved`], and the next one starts with the state that it led to.

use std::io;

use super::record::Record;
use super::state::State;
use super::{Folder, frame, is_full};
use crate::{Driver, Mode};

const SIGNATURE: &[u8] = b"PFBB";
const VERSION: u8 = 1;

/// The signature, the version, and the incarnation of the file's storage.
const HEADER: usize = 13;

/// A log moves once it is this much longer than four times its first record.
const LONG: u64 = if cfg!(debug_assertions) { 16 << 10 } else { 1 << 20 };

/// A file that gives way to the log in a full buffer, since it takes records to free anything.
const SPARE: (&str, usize) = ("spare", 64 << 10);

pub(super) struct Log {
    pub state: State,
    file: Box<dyn Driver>,
    number: u64,
    /// The end of the first record, and of the last that has been read.
    first: u64,
    end: u64,
    has_moved: bool,
    /// Whether the machine may have stopped since it was written, so that any part of the buffer may be lost.
    pub is_suspect: bool,
}

fn name(number: u64) -> String {
    format!("log.{number}")
}

/// The numbers of the logs in `folder`, highest first.
fn numbers(folder: &dyn Folder) -> io::Result<Vec<u64>> {
    let mut numbers: Vec<_> = folder.list()?.iter().filter_map(|it| it.strip_prefix("log.")?.parse().ok()).collect();
    numbers.sort_unstable_by(|first: &u64, second| second.cmp(first));
    Ok(numbers)
}

impl Log {
    /// Starts the first log in `folder`.
    pub fn create(folder: &dyn Folder, state: State) -> io::Result<Self> {
        folder.open(SPARE.0, Mode::Create)?.write(0, &vec![0; SPARE.1])?;
        let (file, end) = Self::start(folder, 1, &state)?;
        Ok(Self { state, file, number: 1, first: end, end, has_moved: false, is_suspect: false })
    }

    fn start(folder: &dyn Folder, number: u64, state: &State) -> io::Result<(Box<dyn Driver>, u64)> {
        let file = folder.open(&name(number), Mode::Create)?;
        let mut bytes = [SIGNATURE, &[VERSION], &file.incarnation().unwrap_or(0).to_le_bytes()].concat();
        // The first variant of a record, with no copy of the state.
        frame::encode(&(0_u8, state), &mut bytes)?;
        file.set_len(0).and_then(|()| file.write(0, &bytes))?;
        Ok((file, bytes.len() as u64))
    }

    /// Reads the newest log that has its first record whole, if its number is above `after`.
    pub fn find(folder: &dyn Folder, after: u64) -> io::Result<Option<Self>> {
        for number in numbers(folder)?.into_iter().take_while(|&number| number > after) {
            let file = match folder.open(&name(number), Mode::ReadWrite) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Self::find(folder, number),
                file => file?,
            };
            let mut header = [0; HEADER];
            if file.len()? < HEADER as u64 || file.read(0, &mut header).map(|()| header == [0; HEADER])? {
                continue;
            }
            match header.strip_prefix(SIGNATURE) {
                Some([VERSION, ..]) => {}
                Some(_) => return Err(io::Error::other("a later release of Pentad has made it")),
                None => return Err(frame::damaged()),
            }
            let is_suspect = file.incarnation().is_none_or(|now| !header.ends_with(&now.to_le_bytes()));
            let (state, end) = (State::default(), HEADER as u64);
            let mut log = Self { state, file, number, first: 0, end, has_moved: false, is_suspect };
            match log.read() {
                Err(error) if error.kind() == io::ErrorKind::InvalidData && is_suspect => {}
                outcome => outcome?,
            }
            if log.first > 0 {
                return Ok(Some(log));
            }
        }
        Ok(None)
    }

    fn read(&mut self) -> io::Result<()> {
        let len = self.file.len()?.saturating_sub(self.end);
        if len == 0 {
            return Ok(());
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len.try_into().unwrap_or(usize::MAX))?;
        bytes.resize(len as usize, 0);
        match self.file.read(self.end, &mut bytes) {
            // Half a record has been cut off meanwhile.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return self.read(),
            outcome => outcome?,
        }
        let (start, mut rest) = (self.end, &bytes[..]);
        while let Some(record) = frame::decode(&mut rest)? {
            if matches!(record, Record::State(_)) != (self.first == 0) {
                return Err(frame::damaged());
            }
            self.take(record, start + len - rest.len() as u64)?;
        }
        Ok(())
    }

    fn take(&mut self, record: Record, end: u64) -> io::Result<()> {
        self.has_moved |= matches!(record, Record::Moved);
        self.state.apply(record)?;
        (self.first, self.end) = (if self.first == 0 { end } else { self.first }, end);
        Ok(())
    }

    /// Takes in what others have added.
    pub fn refresh(&mut self, folder: &dyn Folder) -> io::Result<()> {
        self.read()?;
        while self.has_moved
            && let Some(mut next) = Self::find(folder, self.number)?
        {
            next.state.moves += self.state.moves + 1;
            *self = next;
        }
        Ok(())
    }

    /// Cuts off what follows the last record that could be read.
    pub fn cut(&self) -> io::Result<()> {
        self.file.set_len(self.end)
    }

    /// Readies it for [`append`](Self::append), by the one member whose turn it is.
    pub fn prepare(&mut self, folder: &dyn Folder) -> io::Result<()> {
        self.refresh(folder)?;
        if self.file.len()? > self.end {
            self.cut()?;
        }
        // A full buffer has no room for another log, and a short one is no reason to fail.
        if !self.has_moved && self.end > 4 * self.first + LONG && folder.open(SPARE.0, Mode::Read).is_ok() {
            self.append(folder, Record::Moved)?;
        }
        if self.has_moved { self.renew(folder) } else { Ok(()) }
    }

    /// Goes on in a new log, which holds only the present state.
    pub fn renew(&mut self, folder: &dyn Folder) -> io::Result<()> {
        let number = self.number.saturating_add(1);
        (self.file, self.end) = sparing(folder, || Self::start(folder, number, &self.state))?;
        (self.number, self.first, self.has_moved, self.is_suspect) = (number, self.end, false, false);
        numbers(folder)?.into_iter().filter(|&old| old < number).try_for_each(|old| folder.remove(&name(old)))
    }

    pub fn append(&mut self, folder: &dyn Folder, record: Record) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(128);
        frame::encode(&record, &mut bytes)?;
        sparing(folder, || self.file.write(self.end, &bytes))?;
        self.take(record, self.end + bytes.len() as u64)
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync()
    }

    /// Sets the spare room aside again, now that the buffer may have some.
    pub fn restock(folder: &dyn Folder) {
        if let Ok(spare) = folder.open(SPARE.0, Mode::CreateNew)
            && spare.write(0, &vec![0; SPARE.1]).is_err()
        {
            _ = folder.remove(SPARE.0);
        }
    }
}

fn sparing<T>(folder: &dyn Folder, write: impl Fn() -> io::Result<T>) -> io::Result<T> {
    write().or_else(|error| if is_full(&error) && folder.remove(SPARE.0).is_ok() { write() } else { Err(error) })
}
