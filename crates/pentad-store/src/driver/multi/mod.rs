//! A file for each kind of data, each with its own stretch of the addresses: libhdf5's `multi` and `split`.

mod layout;

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;

use self::layout::{Entry, Layout};
use super::{Driver, DriverInfo, Identity, Lock, Locked, Mode, Traits, in_member};
use crate::ranges::{intersect, window};
use crate::spec::names::substitute;
use crate::spec::{KINDS, MultiSpec};
use crate::{Piece, extent};

/// A set of files that reads as one, with zeros between the members.
pub struct Multi {
    name: PathBuf,
    spec: MultiSpec,
    mode: Mode,
    /// The superblock's member, which holds the lock.
    first: Arc<dyn Driver>,
    state: RwLock<State>,
}

struct State {
    layout: Layout,
    /// One for each of the layout's entries.
    members: Vec<Arc<Member>>,
}

struct Member {
    path: PathBuf,
    /// Nothing if the file is missing.
    driver: Option<Arc<dyn Driver>>,
    len: AtomicU64,
}

impl Member {
    fn open(spec: &MultiSpec, index: usize, path: PathBuf, mode: Mode) -> io::Result<Self> {
        let driver: Option<Arc<dyn Driver>> = match spec.members[index].driver.open(&path, mode) {
            Ok(driver) => Some(driver.into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound && index != spec.homes[0] && !mode.creates() => None,
            Err(error) => return Err(in_member(&path, error)),
        };
        Ok(Self { path, driver, len: AtomicU64::new(0) })
    }

    fn driver(&self) -> io::Result<&dyn Driver> {
        self.driver
            .as_deref()
            .ok_or_else(|| in_member(&self.path, io::Error::new(io::ErrorKind::NotFound, "it is missing")))
    }

    fn measure(&self) -> io::Result<u64> {
        self.driver.as_ref().map_or(Ok(0), |driver| driver.len()).inspect(|&len| self.len.store(len, Relaxed))
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        if self.len.load(Relaxed) != len {
            self.driver()?.set_len(len)?;
            self.len.store(len, Relaxed);
        }
        Ok(())
    }
}

impl State {
    fn each(&self) -> impl Iterator<Item = (&Entry, &Member)> {
        self.layout.entries.iter().zip(self.members.iter().map(|member| &**member))
    }

    /// The start of the member that `offset` belongs to.
    fn start_at(&self, offset: u64) -> u64 {
        self.layout.entries.iter().map(|entry| entry.start).filter(|&start| start <= offset).max().unwrap_or(0)
    }
}

impl Multi {
    /// What the superblock calls the driver.
    pub const NAME: [u8; 8] = *b"NCSAmult";

    pub(crate) fn open(name: &Path, mode: Mode, spec: &MultiSpec) -> io::Result<Self> {
        let mut spec = spec.clone();
        let entry = |index: usize| {
            spec.members.get(index).map(|member| Entry {
                index,
                start: member.start,
                len: 0,
                name: member.name.clone(),
            })
        };
        let layout = Layout::new(spec.homes, entry)?;
        let paths: Vec<_> = layout.entries.iter().map(|entry| substitute(&entry.name, name)).collect();
        if (1..paths.len()).any(|index| paths[..index].contains(&paths[index])) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "two members of the multi file have the same name",
            ));
        }
        spec.relax &= mode == Mode::Read;
        let members = layout
            .entries
            .iter()
            .zip(paths)
            .map(|(entry, path)| Member::open(&spec, entry.index, path, mode).map(Arc::new));
        let members: Vec<_> = members.collect::<io::Result<_>>()?;
        let first = members[0].driver.clone().ok_or(io::ErrorKind::NotFound)?;
        Ok(Self { name: name.to_owned(), spec, mode, first, state: RwLock::new(State { layout, members }) })
    }

    /// For each kind of data, the offsets that are allocated in its member.
    pub fn parts(&self) -> [Range<u64>; KINDS] {
        let layout = &self.state.read().layout;
        let of = |home| layout.entries.iter().find(|entry| entry.index == home);
        layout.homes.map(|home| of(home).map_or(0..0, |entry| entry.start..entry.start + entry.len))
    }

    /// Takes in where the allocated offsets of a `kind` of data now end, and lengthens its member to match.
    pub fn set_end(&self, kind: usize, end: u64) -> io::Result<()> {
        let State { layout: Layout { homes, entries }, members } = &mut *self.state.write();
        entries.iter_mut().zip(members).filter(|(entry, _)| entry.index == homes[kind]).try_for_each(
            |(entry, member)| {
                entry.len = end.saturating_sub(entry.start);
                member.set_len(entry.len.max(member.len.load(Relaxed)))
            },
        )
    }

    /// Until the superblock's record is accepted, takes the member of a `kind` of data to start at `offset`.
    pub fn assume_start(&self, kind: usize, offset: u64) {
        let Layout { homes, entries } = &mut self.state.write().layout;
        entries[1..].iter_mut().filter(|entry| entry.index == homes[kind]).for_each(|entry| entry.start = offset);
    }

    /// Cuts each member at its end. That must be part of a committed state.
    pub fn trim(&self) -> io::Result<()> {
        self.state.read().each().try_for_each(|(entry, member)| member.set_len(entry.len))
    }

    /// The member for an `entry` in the superblock. The user's name for it comes before the file's.
    fn find_member(&self, state: &State, entry: &Entry) -> io::Result<Arc<Member>> {
        let is_same = |given: &Entry| if entry.start == 0 { given.start == 0 } else { given.index == entry.index };
        let given = state.layout.entries.iter().zip(&state.members).find(|(given, _)| is_same(given));
        let path = substitute(&entry.name, &self.name);
        match given {
            Some((given, member)) if member.driver.is_some() || given.name == entry.name => Ok(member.clone()),
            _ if entry.is_beside_the_whole() && !path.is_symlink() => {
                Member::open(&self.spec, entry.index, path, self.mode).map(Arc::new)
            }
            _ => {
                let why = format!(
                    "the superblock names the member {:?}; to allow that, give that name to the driver",
                    entry.name
                );
                Err(io::Error::new(io::ErrorKind::PermissionDenied, why))
            }
        }
    }

    fn each_driver(&self, call: impl Fn(&dyn Driver) -> io::Result<()>) -> io::Result<()> {
        // The superblock's member goes last, since it leads to the rest.
        self.state.read().members.iter().rev().filter_map(|member| member.driver.as_deref()).try_for_each(call)
    }
}

impl Driver for Multi {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (state, wanted) = (self.state.read(), extent(offset, buffer));
        let held = |(entry, member): (&Entry, &Member)| {
            let len = if member.driver.is_some() { member.len.load(Relaxed) } else { entry.len };
            intersect(&wanted, &(entry.start..entry.start.saturating_add(len)))
        };
        if !state.each().any(|each| held(each) == wanted) {
            buffer.fill(0);
        }
        for (entry, member) in state.each() {
            let part = held((entry, member));
            if !part.is_empty() {
                let read = member.driver()?.read(part.start - entry.start, window(offset, buffer, &part));
                read.map_err(|error| in_member(&member.path, error))?;
            }
        }
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.write_batch(&[(offset, data)])
    }

    fn write_batch(&self, ranges: &[(u64, &[u8])]) -> io::Result<()> {
        let state = self.state.read();
        for (entry, member) in state.each().collect::<Vec<_>>().into_iter().rev() {
            let starts = state.layout.entries.iter().map(|other| other.start);
            let span = entry.start..starts.filter(|&start| start > entry.start).min().unwrap_or(u64::MAX);
            let parts = ranges.iter().map(|&(offset, data)| (offset, data, intersect(&extent(offset, data), &span)));
            let pieces: Vec<Piece> = parts
                .filter(|(.., part)| !part.is_empty())
                .map(|(offset, data, part)| {
                    (part.start - span.start, &data[(part.start - offset) as usize..(part.end - offset) as usize])
                })
                .collect();
            if let Some(end) = pieces.iter().map(|piece| extent(piece.0, piece.1).end).max() {
                member.driver()?.write_batch(&pieces)?;
                member.len.fetch_max(end, Relaxed);
            }
        }
        Ok(())
    }

    fn len(&self) -> io::Result<u64> {
        let state = self.state.read();
        state.each().try_fold(0, |end, (entry, member)| {
            let len = if member.driver.is_some() { member.measure()? } else { entry.len };
            Ok(end.max(entry.start.saturating_add(len)))
        })
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        let state = self.state.read();
        let from = state.start_at(len);
        let mut changed = state.each().filter(|(entry, _)| entry.start >= from);
        changed.try_for_each(|(entry, member)| member.set_len(len.saturating_sub(entry.start)))
    }

    fn flush(&self) -> io::Result<()> {
        self.each_driver(|member| member.flush())
    }

    fn sync(&self) -> io::Result<()> {
        self.each_driver(|member| member.sync())
    }

    fn lock(&self, lock: Lock) -> io::Result<Locked> {
        self.first.lock(lock)
    }

    fn unlock(&self) -> io::Result<()> {
        self.first.unlock()
    }

    fn close(&self) -> io::Result<()> {
        self.each_driver(|member| member.close())
    }

    fn identity(&self) -> Option<Identity> {
        self.first.identity()
    }

    fn traits(&self) -> Traits {
        let state = self.state.read();
        let members = || state.members.iter().filter_map(|member| Some(member.driver.as_ref()?.traits()));
        Traits {
            remote: members().any(|traits| traits.remote),
            calling_thread_only: members().any(|traits| traits.calling_thread_only),
            ..Traits::default()
        }
    }

    fn info(&self) -> Option<DriverInfo> {
        Some(DriverInfo { name: Self::NAME, data: self.state.read().layout.encode() })
    }

    fn accept_info(&self, info: &DriverInfo) -> io::Result<()> {
        if info.name != Self::NAME {
            return super::refuse_foreign(info);
        }
        let (layout, mut state) = (Layout::decode(&info.data)?, self.state.write());
        let members = layout.entries.iter().map(|entry| {
            let member = self.find_member(&state, entry)?;
            let len = member.measure()?;
            if !self.spec.relax {
                member.driver()?;
            }
            if member.driver.is_some() && len < entry.len {
                let why = format!("it is truncated: it has {len} bytes, but should have at least {}", entry.len);
                return Err(in_member(&member.path, io::Error::new(io::ErrorKind::InvalidData, why)));
            }
            Ok(member)
        });
        let members = members.collect::<io::Result<_>>()?;
        *state = State { layout, members };
        Ok(())
    }
}
