//! The lock on a file, shared by a store and its snapshots.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::fork::Process;
use crate::{Driver, Error, Lock, Locked, Locking, Options, Result};

/// Keeps a driver open and locked.
pub(crate) struct Hold {
    driver: Arc<dyn Driver>,
    process: Process,
    locked: AtomicBool,
    closed: bool,
}

/// Locks the file as `options` ask, and says whether a lock now keeps other writers out.
pub(crate) fn lock(driver: &dyn Driver, options: &Options) -> Result<bool> {
    if options.locking == Locking::Off {
        return Ok(false);
    }
    match driver.lock(if options.writable { Lock::Exclusive } else { Lock::Shared })? {
        Locked::Busy => Err(Error::InUse { writing: options.writable }),
        Locked::Unsupported if options.locking == Locking::Required => Err(Error::NoLocks),
        outcome => Ok(outcome != Locked::Unsupported),
    }
}

impl Hold {
    pub fn take(driver: Arc<dyn Driver>, options: &Options) -> Result<Self> {
        let locked = lock(&*driver, options)?;
        Ok(Self { driver, process: Process::current(), locked: locked.into(), closed: false })
    }

    pub fn is_locked(&self) -> bool {
        self.locked.load(Relaxed)
    }

    /// Closing the descriptor would not do, while a forked child has a copy. The child itself leaves the lock alone,
    /// since it is the parent's too.
    pub fn unlock(&self) -> io::Result<()> {
        if self.locked.swap(false, Relaxed) && self.process.is_current() { self.driver.unlock() } else { Ok(()) }
    }

    pub fn close(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.closed, true) || !self.process.is_current() {
            return Ok(());
        }
        // What a driver buffers must be out before anyone else gets in.
        let flushed = self.driver.flush();
        flushed.and(self.unlock()).and(self.driver.close())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        _ = self.close();
    }
}
