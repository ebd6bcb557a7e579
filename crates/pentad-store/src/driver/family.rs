//! One run of bytes, cut into numbered files of equal size: libhdf5's `family`.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Driver, DriverInfo, Identity, Lock, Locked, Mode, Traits, in_member};
use crate::spec::names::Numbered;
use crate::spec::{DriverSpec, FamilySpec};
use crate::{Piece, extent};

pub(super) const NAME: [u8; 8] = *b"NCSAfami";
const DEFAULT_SIZE: u64 = 100 << 20;

/// A family may have more members than a process may have files open.
const MOST_OPEN: usize = 32;

/// A family of files.
pub struct Family {
    folder: PathBuf,
    pattern: Numbered,
    spec: DriverSpec,
    mode: Mode,
    /// Stays open, since it holds the lock.
    first: Arc<dyn Driver>,
    state: Mutex<State>,
}

struct State {
    size: u64,
    /// The members up to the last that holds anything. All before that are full.
    count: usize,
    open: VecDeque<(usize, Arc<dyn Driver>)>,
    unsynced: BTreeSet<usize>,
    /// The first member that was not there at the start.
    absent: usize,
    is_surveyed: bool,
}

impl Family {
    pub(crate) fn open(name: &Path, mode: Mode, spec: &FamilySpec) -> io::Result<Self> {
        let (pattern, size) =
            (Numbered::require(name)?, spec.member_size.filter(|&size| size > 0).unwrap_or(DEFAULT_SIZE));
        let first =
            spec.member.open(&pattern.with(0), mode).map_err(|error| in_member(&pattern.with(0), error))?.into();
        let folder =
            if spec.member.is_local() && name.is_relative() { std::env::current_dir()? } else { PathBuf::new() };
        let state =
            State { size, count: 1, open: VecDeque::new(), unsynced: BTreeSet::new(), absent: 1, is_surveyed: false };
        Ok(Self { folder, pattern, spec: spec.member.clone(), mode, first, state: Mutex::new(state) })
    }

    /// The size of each member.
    pub fn member_size(&self) -> u64 {
        self.state.lock().size
    }

    /// The name of the member whose absence would leave the family shorter than `len`, if there is one.
    pub fn missing_member(&self, len: u64) -> Option<PathBuf> {
        let state = self.state.lock();
        (len > state.size.saturating_mul(state.absent as u64)).then(|| self.pattern.with(state.absent))
    }

    /// Counts the members, which must wait for the lock.
    fn survey(&self, state: &mut State) -> io::Result<()> {
        for index in 1.. {
            match self.open_member(state, index, self.reopening()) {
                Ok(member) if member.len()? > 0 => state.count = index + 1,
                Ok(_) => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound => break,
                Err(error) => return Err(error),
            }
            state.absent = index + 1;
        }
        // Old families record their size nowhere else. A new one keeps the size asked for.
        if matches!(self.mode, Mode::Read | Mode::ReadWrite) {
            let first = self.first.len()?;
            state.size = if state.count > 1 && first > 0 { first } else { state.size.max(first) };
        }
        state.is_surveyed = true;
        Ok(())
    }

    fn reopening(&self) -> Mode {
        if self.mode == Mode::Read { Mode::Read } else { Mode::ReadWrite }
    }

    fn member(&self, state: &mut State, index: usize) -> io::Result<Arc<dyn Driver>> {
        match state.open.iter().rfind(|(open, _)| *open == index) {
            Some((_, member)) => Ok(member.clone()),
            None if index == 0 => Ok(self.first.clone()),
            None => self.open_member(state, index, self.reopening()),
        }
    }

    fn open_member(&self, state: &mut State, index: usize, mode: Mode) -> io::Result<Arc<dyn Driver>> {
        let name = self.pattern.with(index);
        let member: Arc<dyn Driver> =
            self.spec.open(&self.folder.join(&name), mode).map_err(|error| in_member(&name, error))?.into();
        state.open.retain(|(open, _)| *open != index);
        // Other drivers would lose what they hold, or must be closed while no thread uses them.
        if state.open.len() >= MOST_OPEN
            && matches!(self.spec, DriverSpec::Sec2 | DriverSpec::Stdio | DriverSpec::Direct(_))
        {
            state.open.pop_front();
        }
        state.open.push_back((index, member.clone()));
        Ok(member)
    }

    /// The member that is to be changed. Those before it are filled first, so that a kill leaves no gap.
    fn member_to_change(&self, state: &mut State, index: usize) -> io::Result<Arc<dyn Driver>> {
        while state.count <= index {
            let last = state.count - 1;
            self.member(state, last)?.set_len(state.size)?;
            let mode = if self.mode == Mode::CreateNew { Mode::CreateNew } else { Mode::Create };
            let next = self.open_member(state, last + 1, mode)?;
            if next.len()? > 0 {
                next.set_len(0)?;
            }
            state.unsynced.extend([last, last + 1]);
            state.count += 1;
        }
        state.unsynced.insert(index);
        self.member(state, index)
    }

    /// Cuts `range` at the members' ends. Gives each part's member, its offset in that, and its place in `range`.
    fn parts(size: u64, range: Range<u64>) -> impl Iterator<Item = (usize, u64, Range<usize>)> {
        let mut next = range.start;
        std::iter::from_fn(move || {
            let start = Some(next).filter(|&start| start < range.end)?;
            next = range.end.min((start - start % size).saturating_add(size));
            Some(((start / size) as usize, start % size, (start - range.start) as usize..(next - range.start) as usize))
        })
    }

    fn each_open(&self, call: impl Fn(&dyn Driver) -> io::Result<()>) -> io::Result<()> {
        self.state.lock().open.iter().try_for_each(|(_, member)| call(&**member))?;
        call(&*self.first)
    }
}

impl Driver for Family {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        for (index, offset, place) in Self::parts(self.member_size(), extent(offset, buffer)) {
            let member = self.member(&mut self.state.lock(), index)?;
            member.read(offset, &mut buffer[place]).map_err(|error| in_member(&self.pattern.with(index), error))?;
        }
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.write_batch(&[(offset, data)])
    }

    fn write_batch(&self, ranges: &[(u64, &[u8])]) -> io::Result<()> {
        let size = self.member_size();
        let parts: Vec<(usize, Piece)> = ranges
            .iter()
            .flat_map(|&(offset, data)| {
                Self::parts(size, extent(offset, data)).map(|(index, at, place)| (index, (at, &data[place])))
            })
            .collect();
        parts.chunk_by(|first, second| first.0 == second.0).try_for_each(|parts| {
            let member = self.member_to_change(&mut self.state.lock(), parts[0].0)?;
            member.write_batch(&parts.iter().map(|part| part.1).collect::<Vec<_>>())
        })
    }

    fn len(&self) -> io::Result<u64> {
        let state = &mut *self.state.lock();
        if !state.is_surveyed {
            self.survey(state)?;
        }
        let last = state.count - 1;
        Ok(state.size.saturating_mul(last as u64).saturating_add(self.member(state, last)?.len()?))
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        let state = &mut *self.state.lock();
        let last = (len.saturating_sub(1) / state.size) as usize;
        while state.count > last + 1 {
            let index = state.count - 1;
            self.member(state, index)?.set_len(0)?;
            state.open.retain(|(open, _)| *open != index);
            state.unsynced.remove(&index);
            state.count = index;
            // An empty member that stays does no harm.
            _ = self.spec.remove(&self.folder.join(self.pattern.with(index)));
        }
        self.member_to_change(state, last)?.set_len(len - last as u64 * state.size)
    }

    fn flush(&self) -> io::Result<()> {
        self.each_open(|member| member.flush())
    }

    fn sync(&self) -> io::Result<()> {
        let state = &mut *self.state.lock();
        std::mem::take(&mut state.unsynced).into_iter().try_for_each(|index| self.member(state, index)?.sync())
    }

    fn lock(&self, lock: Lock) -> io::Result<Locked> {
        self.first.lock(lock)
    }

    fn unlock(&self) -> io::Result<()> {
        self.first.unlock()
    }

    fn close(&self) -> io::Result<()> {
        self.each_open(|member| member.close())
    }

    fn identity(&self) -> Option<Identity> {
        self.first.identity()
    }

    fn incarnation(&self) -> Option<u64> {
        self.first.incarnation()
    }

    fn traits(&self) -> Traits {
        self.first.traits()
    }

    fn info(&self) -> Option<DriverInfo> {
        Some(DriverInfo { name: NAME, data: self.member_size().to_le_bytes().into() })
    }

    fn accept_info(&self, info: &DriverInfo) -> io::Result<()> {
        if info.name != NAME {
            return super::refuse_foreign(info);
        }
        let (state, first) = (&mut *self.state.lock(), self.first.len()?);
        let size = info.data.first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        if size == 0 || first > size || (first < size && state.count > 1) {
            let why = format!("it has {first} bytes, but the superblock gives the members {size}");
            return Err(in_member(&self.pattern.with(0), io::Error::new(io::ErrorKind::InvalidData, why)));
        }
        state.size = size;
        Ok(())
    }
}
