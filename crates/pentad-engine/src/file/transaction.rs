//! Changes that are committed together, or not at all.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};

use parking_lot::RwLockWriteGuard;

use super::commit::{Committed, Occasion};
use super::{Core, File, Standing};
use crate::meta::Savepoint;
use crate::{Error, Result, dataset, object};

/// The transaction that a handle was opened through, or none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Ticket(u64);

thread_local! {
    /// The transaction that this thread is making a change in, which covers the changes nested in that one.
    static ADMITTED: Cell<Ticket> = const { Cell::new(Ticket(0)) };
}

/// The transaction that a file is in.
pub(super) struct Underway {
    ticket: Ticket,
    /// The thread whose changes it holds, unless it holds those of all.
    thread: Option<ThreadId>,
    ended: Arc<OnceLock<()>>,
    savepoint: Savepoint,
}

impl Underway {
    fn includes(&self, ticket: Ticket) -> bool {
        [ticket, ADMITTED.get()].contains(&self.ticket) || self.thread.is_none_or(|id| id == thread::current().id())
    }
}

/// An open transaction. Dropping it rolls it back.
///
/// It holds the changes of the thread that began it, and those that any thread makes through
/// [`file`](Self::file) or a handle opened from that. Other changes and flushes wait until it ends.
#[must_use = "dropping a transaction rolls it back"]
pub struct Transaction {
    file: File,
}

impl File {
    /// Flushes, and begins a transaction. It waits for one that another thread has open.
    pub fn begin(&self) -> Result<Transaction> {
        self.begin_for(Some(thread::current().id()))
    }

    /// Like [`begin`](Self::begin), but the transaction holds every thread's changes, so that none waits for it.
    pub fn begin_for_all(&self) -> Result<Transaction> {
        self.begin_for(None)
    }

    fn begin_for(&self, thread: Option<ThreadId>) -> Result<Transaction> {
        static TICKETS: AtomicU64 = AtomicU64::new(1);
        self.check_writable()?;
        let mut committed = self.between_transactions("another cannot begin")?;
        self.commit(&mut committed, Occasion::Flush)?;
        let (ticket, savepoint) = (Ticket(TICKETS.fetch_add(1, Relaxed)), self.view(|meta| meta.savepoint())?);
        committed.transaction = Some(Box::new(Underway { ticket, thread, ended: Arc::default(), savepoint }));
        Ok(Transaction { file: Self(self.0.clone(), Standing { ticket, ..self.1 }) })
    }

    /// Takes the gate alone, once no transaction is open. Inside one, it says that `consequence`.
    pub(super) fn between_transactions(&self, consequence: &str) -> Result<RwLockWriteGuard<'_, Committed>> {
        loop {
            let committed = self.gate.write();
            let Some(underway) = &committed.transaction else { return Ok(committed) };
            if underway.includes(self.1.ticket) {
                return Err(Error::invalid(format!("a transaction is open, so {consequence}")).in_file(self.name()));
            }
            let ended = underway.ended.clone();
            drop(committed);
            ended.wait();
        }
    }

    /// Runs one whole operation, which no commit will cut in two, once no other thread's transaction is open.
    #[inline]
    pub(crate) fn change<T>(&self, operation: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_unconfined()?;
        loop {
            self.check_may_write()?;
            // Recursive, because a user's converter or filter may make changes of its own.
            let committed = self.gate.read_recursive();
            let _admission = match &committed.transaction {
                None => None,
                Some(underway) if underway.includes(self.1.ticket) => {
                    Some(Admission(ADMITTED.replace(underway.ticket)))
                }
                Some(underway) => {
                    let ended = underway.ended.clone();
                    drop(committed);
                    ended.wait();
                    continue;
                }
            };
            return self.run_change(operation);
        }
    }
}

/// Restores what the thread was admitted to before.
struct Admission(Ticket);

impl Drop for Admission {
    fn drop(&mut self) {
        ADMITTED.set(self.0);
    }
}

impl Transaction {
    /// The file, through which other threads can take part.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Commits every change at once. If that fails, they are rolled back.
    pub fn commit(self) -> Result<()> {
        self.end(true)
    }

    /// Undoes every change. Handles of the objects that it created give errors from then on.
    pub fn rollback(self) -> Result<()> {
        self.end(false)
    }

    fn end(&self, keeps: bool) -> Result<()> {
        let file = &self.file;
        file.check_may_write()?;
        let mut committed = file.gate.write();
        let Some(underway) = committed.transaction.take_if(|underway| underway.ticket == file.1.ticket) else {
            return Ok(());
        };
        // Those who wait go on to wait for the gate.
        underway.ended.get_or_init(|| ());
        let mut commit = || {
            file.check_writable().and_then(|()| dataset::settle_all(file)).and_then(|()| file.poison.take_setback())?;
            file.commit(&mut committed, Occasion::Flush)
        };
        let outcome = if keeps { commit() } else { Ok(()) };
        if keeps && outcome.is_ok() {
            return Ok(());
        }
        outcome.and(file.revert(&mut committed, underway.savepoint).map_err(|error| file.poison(error)))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // A failed rollback poisons the file, so the next call reports it.
        _ = self.end(false);
    }
}

impl Core {
    fn revert(&self, committed: &mut Committed, savepoint: Savepoint) -> Result<()> {
        // A commit that fails only in waiting for the device has been made all the same.
        if self.storage.store.epoch() != savepoint.epoch {
            return Ok(());
        }
        dataset::reload_after(self, || {
            let mut meta = self.meta.lock();
            meta.revert(savepoint)?;
            committed.superblock = meta.superblock.clone();
            self.poison.clear();
            Ok(())
        })?;
        self.edit(object::reap)
    }
}
