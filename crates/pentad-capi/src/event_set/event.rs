//! One operation in an event set, and waiting for others.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use parking_lot::{Condvar, Mutex};

use crate::ffi::panicked;
use crate::prelude::*;

pub struct Event {
    pub name: &'static CStr,
    set: hid_t,
    /// How many events the set had before it.
    number: u64,
    inserted: u64,
    /// A forked child has none of the threads that would end it.
    process: u32,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    status: H5ES_status_t,
    error: Option<Error>,
    began: Option<u64>,
    took: u64,
    /// Whether all that it had to wait for is over too. That lags behind the status of one that is cancelled.
    is_over: bool,
}

fn microseconds() -> u64 {
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64)
}

impl Event {
    pub(super) fn new(name: &'static CStr, set: hid_t, number: u64) -> Arc<Self> {
        let (inserted, process) = (microseconds(), std::process::id());
        Arc::new(Self { name, set, number, inserted, process, state: Mutex::default(), changed: Condvar::new() })
    }

    pub fn status(&self) -> H5ES_status_t {
        self.state.lock().status
    }

    pub(super) fn error(&self) -> Option<Error> {
        self.state.lock().error.clone()
    }

    pub(super) fn info(&self) -> H5ES_op_info_t {
        let state = self.state.lock();
        H5ES_op_info_t {
            api_name: self.name.as_ptr(),
            api_args: c"".as_ptr().cast_mut(),
            app_file_name: c"".as_ptr(),
            app_func_name: c"".as_ptr(),
            app_line_num: 0,
            op_ins_count: self.number,
            op_ins_ts: self.inserted,
            op_exec_ts: state.began.unwrap_or(0),
            op_exec_time: state.took,
        }
    }

    /// Cancels it, unless it has begun.
    pub fn cancel(&self) {
        let mut state = self.state.lock();
        if state.began.is_none() {
            state.status = H5ES_STATUS_CANCELED;
        }
    }

    /// Waits until it is over, or for the `deadline`.
    pub fn wait(&self, deadline: Option<Instant>) {
        let (mut state, is_pending) = (self.state.lock(), |state: &mut State| !state.is_over);
        match deadline {
            _ if state.is_over || self.process != std::process::id() => {}
            Some(deadline) => _ = self.changed.wait_while_until(&mut state, is_pending, deadline),
            None => self.changed.wait_while(&mut state, is_pending),
        }
    }

    /// Runs `work`, which is given an error if the event has been cancelled.
    pub(super) fn run<T>(&self, work: impl FnOnce(Result<()>) -> Result<T>) -> Result<T> {
        let (began, mut state) = (microseconds(), self.state.lock());
        state.began = Some(began);
        let is_cancelled = state.status == H5ES_STATUS_CANCELED;
        drop(state);
        let cancelled = || Error::new(&H5E_EVENTSET, &H5E_CANTOPERATE, "the operation was cancelled");
        let go_ahead = if is_cancelled { Err(cancelled()) } else { Ok(()) };
        let outcome = catch_unwind(AssertUnwindSafe(|| work(go_ahead))).unwrap_or_else(|panic| Err(panicked(&*panic)));
        let mut state = self.state.lock();
        (state.status, state.error) = match &outcome {
            _ if is_cancelled => (H5ES_STATUS_CANCELED, None),
            Ok(_) => (H5ES_STATUS_SUCCEED, None),
            Err(error) => (H5ES_STATUS_FAIL, Some(error.clone())),
        };
        (state.took, state.is_over) = (microseconds().saturating_sub(began), true);
        self.changed.notify_all();
        outcome
    }
}

/// The queued work on one thing. Each set runs its events in order, so the last of each stands for the rest.
#[derive(Default)]
pub struct Backlog(Mutex<Vec<Arc<Event>>>);

impl Backlog {
    pub(super) fn add(&self, event: &Arc<Event>) {
        let mut events = self.0.lock();
        events.retain(|old| !old.state.lock().is_over && (old.set != event.set || old.number > event.number));
        events.push(event.clone());
    }

    /// What it holds now.
    pub fn snapshot(&self) -> Self {
        Self(self.0.lock().clone().into())
    }

    /// Waits for what it holds now.
    pub fn wait(&self) {
        self.snapshot().0.into_inner().iter().for_each(|event| event.wait(None));
    }
}
