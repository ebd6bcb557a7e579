//! Joining and leaving a buffer. The first member makes its folder, and the last removes it if the file has it all.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::folder::{blame, create};
use super::lasting::{Lent, stamp};
use super::layers::{Layers, Map};
use super::log::Log;
use super::order::Order;
use super::record::{Extents, Id, Key, Record, Role, Source};
use super::segment::{Segment, Shelf};
use super::state::State;
use super::turn::{Turnstile, try_lock};
use super::{Appender, Buffer, Folder, Format, new_id};
use crate::fork::Process;
use crate::ranges::split;
use crate::{Driver, Error, Lock, Locked, Locking, Mode, Options, Recovery, Result, hold};

const APPENDING: &str = "append.lock";

fn badge_name(member: Id) -> String {
    format!("{member:016x}.member")
}

/// What a member needs before it is one.
struct Applicant<'a> {
    folder: &'a Arc<dyn Folder>,
    file: &'a Arc<dyn Driver>,
    format: &'a dyn Format,
    options: &'a Options,
    role: Role,
}

impl Buffer {
    /// Joins the buffer of `file` in `folder`, with the versions that earlier members have left there.
    pub fn join(
        (folder, file): (Arc<dyn Folder>, Box<dyn Driver>),
        format: Box<dyn Format>,
        options: &Options,
        role: Role,
    ) -> Result<Arc<Self>> {
        let (file, options) = (Arc::from(file), Options { writable: role != Role::Reader, ..options.clone() });
        let (member, fault) = (new_id(), |error| blame(&*folder, error));
        loop {
            create(&*folder)?;
            let appending = match Turnstile::open(&*folder, APPENDING) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened.map_err(fault)?,
            };
            let turn = appending.wait().map_err(fault)?;
            if !turn.is_still(&*folder, APPENDING) {
                continue;
            }
            let applicant = Applicant { folder: &folder, file: &file, format: &*format, options: &options, role };
            let (mut log, keeps_file) = applicant.apply()?;
            let badge = folder.open(&badge_name(member), Mode::CreateNew).map_err(fault)?;
            try_lock(&*badge).map_err(fault)?;
            log.append(&*folder, Record::Joined { member, role }).map_err(fault)?;
            let committing = Turnstile::open(&*folder, "commit.lock").map_err(fault)?;
            let persisting = Turnstile::open(&*folder, "persist.lock").map_err(fault)?;
            drop(turn);
            return Ok(Arc::new(Self {
                shelf: Shelf::new(folder.clone()),
                rolling: Mutex::new(Arc::new(Segment::new(&folder))),
                log: Mutex::new(log),
                has_left: false.into(),
                keeps_file: keeps_file.into(),
                process: Process::current(),
                swept: Mutex::default(),
                folder,
                file,
                format,
                options,
                member,
                role,
                badge,
                appending,
                committing,
                persisting,
            }));
        }
    }

    /// Fails if `folder` cannot be made.
    pub fn try_out(folder: &dyn Folder) -> io::Result<()> {
        // One that is in use is not empty, and stays.
        create(folder).map(|()| _ = folder.delete())
    }

    /// Whether `folder` holds a buffer.
    pub fn exists(folder: &dyn Folder) -> bool {
        folder.open(APPENDING, Mode::Read).is_ok()
    }

    /// Removes the buffer of a file whose content has been given up.
    pub fn discard(folder: &dyn Folder) -> Result<()> {
        if Self::exists(folder) {
            let turnstile = Turnstile::open(folder, APPENDING).map_err(|error| blame(folder, error))?;
            turnstile.wait().and_then(|_turn| remove_all(folder)).map_err(|error| blame(folder, error))?;
        }
        Ok(())
    }

    /// Whether a member that may make more versions is alive.
    pub fn has_writers(&self) -> Result<bool> {
        self.change(|log| dismiss_dead(log, self.member).map(|()| log.has_writers()))
    }

    /// Takes the file's lock, unless this member or another writer has it.
    pub(super) fn keep_file(&self) -> Result<()> {
        if self.options.locking != Locking::Off && self.file.lock(Lock::Exclusive)? == Locked::Held {
            self.keeps_file.store(true, Relaxed);
        }
        if self.look(|state| state.knows(stamp(&*self.file)))? { Ok(()) } else { Err(self.changed().into()) }
    }

    pub(super) fn changed(&self) -> io::Error {
        changed(&*self.folder)
    }

    /// Whether it has left.
    pub fn has_left(&self) -> bool {
        self.has_left.load(Relaxed)
    }

    /// Ends this member's pins, and aborts the transactions in which it has not done its part.
    pub fn leave(&self) -> Result<()> {
        if self.is_inherited() {
            return Ok(());
        }
        let _pause = (self.persisting.pause(), self.committing.pause());
        if self.has_left.swap(true, Relaxed) {
            return Ok(());
        }
        let outcome = self.change(|log| {
            // The file may have been created anew, and have another buffer in the same place.
            let is_ours = self.folder.remove(&badge_name(self.member)).is_ok();
            dismiss_dead(log, self.member)?;
            // In this order, the next writer never finds the file locked by one that has left.
            self.file.unlock()?;
            log.append(Record::Left { member: self.member })?;
            let is_spent = is_ours && log.members.is_empty() && log.layers.is_drained();
            Ok(if is_spent { remove_all(&*self.folder) } else { Ok(()) }.map_err(|error| self.blame(error))?)
        });
        self.shelf.clear();
        outcome.and(self.badge.unlock().and(self.file.unlock()).map_err(Error::from))
    }
}

fn changed(folder: &dyn Folder) -> io::Error {
    let why = format!(
        "another program has changed the file, so the versions in its burst buffer no longer fit it; \
         to go on without them, remove {:?}",
        folder.path()
    );
    io::Error::new(io::ErrorKind::InvalidData, why)
}

fn is_alive(folder: &dyn Folder, badge: &str) -> io::Result<bool> {
    match folder.open(badge, Mode::ReadWrite) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        badge => badge.and_then(|badge| try_lock(&*badge)).map(|is_ours| !is_ours),
    }
}

fn has_living(folder: &dyn Folder) -> io::Result<bool> {
    let mut badges = folder.list()?.into_iter().filter(|name| name.ends_with(".member"));
    badges.try_fold(false, |found, badge| Ok(found || is_alive(folder, &badge)?))
}

/// Logs that the members whose processes have ended are gone.
pub(super) fn dismiss_dead(log: &mut Appender, own: Id) -> Result<()> {
    for member in log.members.keys().copied().filter(|&member| member != own).collect::<Vec<_>>() {
        if !is_alive(log.folder, &badge_name(member)).map_err(|error| blame(log.folder, error))? {
            log.append(Record::Left { member })?;
            _ = log.folder.remove(&badge_name(member));
        }
    }
    Ok(())
}

/// Removes the files, the log first and the lock last.
fn empty(folder: &dyn Folder) -> io::Result<()> {
    let mut names = folder.list()?;
    names.sort_by_key(|name| !name.starts_with("log."));
    names.iter().filter(|name| *name != APPENDING).try_for_each(|name| folder.remove(name))
}

fn remove_all(folder: &dyn Folder) -> io::Result<()> {
    empty(folder).and_then(|()| folder.remove(APPENDING))?;
    // A new member may have come meanwhile.
    _ = folder.delete();
    Ok(())
}

impl Applicant<'_> {
    /// The log, ready for one more member, and whether that has locked the file.
    fn apply(&self) -> Result<(Log, bool)> {
        let (folder, fault) = (&**self.folder, |error| blame(&**self.folder, error));
        let mut found = Log::find(folder, 0).map_err(fault)?;
        let is_new = found.is_none();
        if let Some(log) = &mut found {
            // Another machine has another incarnation too.
            let is_suspect = log.is_suspect && !has_living(folder).map_err(fault)?;
            if is_suspect { log.cut() } else { Ok(()) }.and_then(|()| log.prepare(folder)).map_err(fault)?;
            dismiss_dead(&mut Appender { log, folder }, 0)?;
            log.is_suspect = is_suspect;
        }
        if let Some(log) = found.take_if(|log| log.state.has_writers()) {
            let mut roles = log.state.members.values().map(|member| member.role).chain([self.role]);
            let is_barred = self.role != Role::Reader && roles.any(|role| role == Role::SoleWriter);
            return if is_barred { Err(Error::InUse { writing: true }) } else { Ok((log, false)) };
        }
        let outcome =
            hold::lock(&**self.file, self.options).and_then(|_| found.map_or(Ok(None), |log| self.resume(log)));
        let is_new = is_new || matches!(outcome, Ok(None));
        let outcome = outcome.and_then(|resumed| resumed.map_or_else(|| self.begin(), Ok));
        // A reader only makes sure that nobody is writing past the buffer, so that it never keeps a writer out.
        if self.role == Role::Reader || outcome.is_err() {
            self.file.unlock()?;
        }
        if outcome.is_err() && is_new {
            remove_all(folder).map_err(fault)?;
        }
        outcome.map(|log| (log, self.role != Role::Reader))
    }

    /// Goes on from a log whose writers are gone, unless it has nothing that the file lacks.
    fn resume(&self, mut log: Log) -> Result<Option<Log>> {
        let (folder, state) = (&**self.folder, &log.state);
        // After a power cut, the last notes of a persist may be lost.
        let mut is_known = state.knows(stamp(&**self.file)) || (log.is_suspect && state.layers.is_in_doubt());
        if state.layers.is_drained() && (!is_known || state.members.is_empty()) {
            return Ok(None);
        }
        if is_known && state.layers.is_in_doubt() {
            let end = Lent::new(self.file, None).open(self.format, &Options::default())?.1.end;
            is_known = state.layers.earlier_ends.contains(&end) || end == state.layers.end_of(state.layers.base);
        }
        if !is_known {
            return Err(changed(folder).into());
        }
        if log.is_suspect {
            if !self.salvage(&mut log.state) {
                return Ok(None);
            }
            log.state.touched = log.state.touched.max(stamp(&**self.file).map_or(0, |stamp| stamp.time));
            log.renew(folder).map_err(|error| blame(folder, error))?;
        }
        Ok(Some(log))
    }

    /// Drops the versions from the first that has lost bytes. Returns `false` if the base has.
    fn salvage(&self, state: &mut State) -> bool {
        let (shelf, mut bytes) = (Shelf::new(self.folder.clone()), Vec::new());
        let mut is_whole = |extents: &Extents| {
            extents.iter().all(|(range, source)| {
                let Source::Stored(place, origin) = *source else { return true };
                split(range.clone(), 1 << 20).all(|piece| {
                    bytes.resize((piece.end - piece.start) as usize, 0);
                    let fetch = state.fetch(place, origin, &piece, true);
                    fetch.and_then(|fetch| shelf.read(&fetch, piece.start, &mut bytes)).is_ok()
                })
            })
        };
        let layers = &state.layers;
        let Some(base) = layers.map(layers.base) else { return false };
        let needed = layers.unwritten.extents().map(|(range, _)| range).chain([state.fenced.clone()]);
        if !is_whole(&needed.flat_map(|range| base.within(range)).collect()) {
            return false;
        }
        let later = layers.all.range(layers.base..).skip(1);
        let last = later.take_while(|(_, layer)| is_whole(&layer.changes)).last().map_or(layers.base, |it| *it.0);
        let copies = state.evictable(std::slice::from_ref(&(0..u64::MAX)));
        state.replicas.clear();
        state.layers.all.retain(|key, _| *key <= last);
        state.layers.hold(last.version);
        state.layers.evict(&copies);
        state.order = Order::new(last.version, state.order.top);
        true
    }

    /// Starts a buffer whose only version is the one in the file.
    fn begin(&self) -> Result<Log> {
        let (folder, fault) = (&**self.folder, |error| blame(&**self.folder, error));
        empty(folder).map_err(fault)?;
        let (store, outline) = Lent::new(self.file, None).open(self.format, self.options)?;
        if !self.options.writable && matches!(store.recovery(), Recovery::RolledBack | Recovery::ReturnedToSyncPoint) {
            return Err(Error::Unrecovered);
        }
        let mut head = vec![0; (outline.fenced.end - outline.fenced.start) as usize];
        store.read(outline.fenced.start, &mut head)?;
        store.close(None)?;
        let key = Key { version: self.format.version(Lent::new(self.file, None))?, revision: 0 };
        let stretch = Segment::new(self.folder).append(&head)?;
        let map = Map::from(vec![(outline.fenced.clone(), Source::Stored(stretch.place, outline.fenced.start))]);
        let mut state = State {
            layers: Layers::new(key, outline.end, map),
            order: Order::new(key.version, outline.end),
            fenced: outline.fenced,
            stamp: stamp(&**self.file),
            ..State::default()
        };
        state.take_in(vec![stretch]);
        Ok(Log::create(folder, state).map_err(fault)?)
    }
}
