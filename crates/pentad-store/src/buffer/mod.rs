//! A burst buffer: versions of a file that lie in a faster folder until they are persisted.
//!
//! Its members, in any number of processes, share one log and need no other channel. `docs/tiers.md` has the whole.
//! Turns are taken in this order: persisting, committing, the log.

mod draft;
mod folder;
pub mod frame;
mod lasting;
mod layers;
mod log;
mod members;
mod order;
mod persist;
mod record;
mod segment;
mod state;
mod sweep;
mod transactions;
mod turn;
mod view;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;

pub use self::draft::{Draft, Purpose};
pub use self::folder::{DiskFolder, Folder, is_full};
pub use self::lasting::{Format, Outline};
use self::log::Log;
pub use self::order::{Life, Reservations};
pub use self::record::{Id, Key, Part, Role, Stretch};
use self::record::{Place, Record};
use self::segment::Shelf;
pub use self::segment::{Damage, Segment};
use self::state::State;
pub use self::transactions::{Due, Share};
pub use self::turn::Turn;
use self::turn::Turnstile;
pub use self::view::{Pin, Request, View};
use crate::fork::Process;
use crate::{Driver, Error, Options, Result};

/// One member's end of a file's buffer.
pub struct Buffer {
    folder: Arc<dyn Folder>,
    file: Arc<dyn Driver>,
    format: Box<dyn Format>,
    options: Options,
    member: Id,
    role: Role,
    /// Locked for as long as this member lives.
    badge: Box<dyn Driver>,
    has_left: AtomicBool,
    /// Whether it keeps others from changing the file.
    keeps_file: AtomicBool,
    process: Process,
    log: Mutex<Log>,
    appending: Turnstile,
    committing: Turnstile,
    persisting: Turnstile,
    shelf: Shelf,
    /// What this member's commits add their bytes to.
    rolling: Mutex<Arc<Segment>>,
    /// How many bytes of each stretch were in use when this member last gave back the rest.
    swept: Mutex<HashMap<Place, u64>>,
}

fn new_id() -> Id {
    // A forked child has its parent's keys.
    RandomState::new().hash_one(std::process::id()).max(1)
}

/// The log, while it is this member's turn.
struct Appender<'a> {
    log: &'a mut Log,
    folder: &'a dyn Folder,
}

impl Appender<'_> {
    fn append(&mut self, record: Record) -> Result<()> {
        Ok(self.log.append(self.folder, record).map_err(|error| folder::blame(self.folder, error))?)
    }
}

impl std::ops::Deref for Appender<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.log.state
    }
}

impl Buffer {
    /// The file behind it.
    pub fn file(&self) -> &dyn Driver {
        &*self.file
    }

    /// The folder that it lies in.
    pub fn folder(&self) -> &dyn Folder {
        &*self.folder
    }

    /// What this member may do.
    pub fn role(&self) -> Role {
        self.role
    }

    /// Whether this process is a forked child of the member, and so may only read.
    pub fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }

    fn blame(&self, error: io::Error) -> io::Error {
        folder::blame(&*self.folder, error)
    }

    /// Runs `look` on the present state.
    fn look<T>(&self, look: impl FnOnce(&State) -> T) -> io::Result<T> {
        let mut log = self.log.lock();
        let moves = log.state.moves;
        log.refresh(&*self.folder).map_err(|error| self.blame(error))?;
        if log.state.moves != moves {
            self.shelf.clear();
        }
        Ok(look(&log.state))
    }

    /// Runs `change` on the present state, to which nobody else adds meanwhile.
    fn change<T>(&self, change: impl FnOnce(&mut Appender) -> Result<T>) -> Result<T> {
        if self.is_inherited() {
            return Err(Error::Forked);
        }
        let _turn = self.appending.wait().map_err(|error| self.blame(error))?;
        let mut log = self.log.lock();
        log.prepare(&*self.folder).map_err(|error| self.blame(error))?;
        if !log.state.members.contains_key(&self.member) {
            return Err(Error::Closed);
        }
        change(&mut Appender { log: &mut log, folder: &*self.folder })
    }

    fn append(&self, record: Record) -> Result<()> {
        self.change(|log| log.append(record))
    }

    fn check_writer(&self) -> Result<()> {
        if self.role == Role::Reader { Err(Error::ReadOnly) } else { Ok(()) }
    }

    /// The newest state.
    pub fn head(&self) -> Result<Key> {
        Ok(self.look(|state| state.layers.head())?)
    }

    /// The version that the file holds, unless a persist is under way or has failed.
    pub fn persisted(&self) -> Result<Option<u64>> {
        Ok(self.look(|state| (!state.layers.is_in_doubt()).then_some(state.layers.base.version))?)
    }

    /// Whether the file holds the newest state.
    pub fn is_drained(&self) -> Result<bool> {
        Ok(self.look(|state| state.layers.is_drained())?)
    }

    /// The versions that can be pinned, oldest first.
    pub fn versions(&self) -> Result<Vec<u64>> {
        let mut versions: Vec<_> = self.look(|state| state.layers.all.keys().map(|key| key.version).collect())?;
        versions.dedup();
        Ok(versions)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // A member that cannot say so is found to be gone by its badge.
        _ = self.leave();
    }
}
