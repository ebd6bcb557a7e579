//! Locks that hold between threads and between processes, and end with their holder.

use std::io;

use parking_lot::{Mutex, MutexGuard};

use super::Folder;
use crate::{Driver, Lock, Locked, Mode};

pub(super) struct Turnstile(Mutex<Box<dyn Driver>>);

/// The sole right to do something, until it is dropped.
pub struct Turn<'a>(MutexGuard<'a, Box<dyn Driver>>);

/// Takes the lock on `file` unless someone has it, and says whether it did.
pub(super) fn try_lock(file: &dyn Driver) -> io::Result<bool> {
    match file.lock(Lock::Exclusive)? {
        Locked::Unsupported => Err(io::Error::new(io::ErrorKind::Unsupported, "its file system has no locks")),
        outcome => Ok(outcome != Locked::Busy),
    }
}

impl Turnstile {
    pub fn open(folder: &dyn Folder, name: &str) -> io::Result<Self> {
        Ok(Self(Mutex::new(folder.open(name, Mode::Create)?)))
    }

    /// Waits until no thread of this member has the turn, and keeps them from it.
    pub fn pause(&self) -> impl Sized {
        self.0.lock()
    }

    pub fn wait(&self) -> io::Result<Turn<'_>> {
        let file = self.0.lock();
        while !try_lock(&**file)? {
            match file.system_file().map(std::fs::File::lock) {
                Some(Err(error)) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                Some(_) => {}
                None => std::thread::yield_now(),
            }
        }
        Ok(Turn(file))
    }
}

impl Turn<'_> {
    /// Whether the file that is locked is still `name` in `folder`. The last member to leave removes it.
    pub(super) fn is_still(&self, folder: &dyn Folder, name: &str) -> bool {
        folder.open(name, Mode::Read).is_ok_and(|file| file.identity() == self.0.identity())
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        // Closing the file would give up the lock too.
        _ = self.0.unlock();
    }
}
