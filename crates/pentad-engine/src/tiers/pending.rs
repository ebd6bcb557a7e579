//! Work that goes on in the background.

use std::thread::{self, JoinHandle};

use crate::Result;

/// The outcome of something that runs on a thread of its own. Dropping it waits for that, but hides errors.
#[must_use = "dropping it waits for the work"]
pub struct Pending<T>(Option<JoinHandle<Result<T>>>);

impl<T: Send + 'static> Pending<T> {
    /// Begins `work`.
    pub fn spawn(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<Self> {
        Ok(Self(Some(thread::Builder::new().name("pentad-tiers".into()).spawn(work)?)))
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_done(&self) -> bool {
        self.0.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Waits for the outcome.
    pub fn wait(mut self) -> Result<T> {
        self.0.take().expect("it is taken once").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}
