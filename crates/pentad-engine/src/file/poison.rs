//! The mark of a change that failed halfway.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::{Error, Result};

/// Why what has changed since the last flush must not be committed. Only a rollback clears it.
#[derive(Default)]
pub(super) struct Poison {
    is_set: AtomicBool,
    cause: Mutex<Option<String>>,
    /// Why a change that was accepted had no effect. That spoils no other, so the next commit only reports it.
    setback: Mutex<Option<Error>>,
}

impl Poison {
    #[inline]
    pub fn cause(&self) -> Option<String> {
        if self.is_set.load(Ordering::Acquire) { self.cause.lock().clone() } else { None }
    }

    pub fn set(&self, cause: String) {
        self.cause.lock().get_or_insert(cause);
        self.is_set.store(true, Ordering::Release);
    }

    pub fn clear(&self) {
        self.is_set.store(false, Ordering::Release);
        self.cause.lock().take();
        self.setback.lock().take();
    }

    pub fn note_setback(&self, error: Error) {
        self.setback.lock().get_or_insert(error);
    }

    pub fn take_setback(&self) -> Result<()> {
        self.setback.lock().take().map_or(Ok(()), Err)
    }

    /// Runs `work`, and is set if that panics.
    #[inline]
    pub fn guard<T>(&self, work: impl FnOnce() -> T) -> T {
        struct OnPanic<'a>(&'a Poison);
        impl Drop for OnPanic<'_> {
            fn drop(&mut self) {
                self.0.set("a panic".into());
            }
        }
        let guard = OnPanic(self);
        let outcome = work();
        std::mem::forget(guard);
        outcome
    }
}
