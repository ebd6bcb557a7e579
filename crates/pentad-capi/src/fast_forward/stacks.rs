//! The prototype's calls on event sets, which it calls stacks. Index 0 is the newest event.

use crate::event_set::{self, EventSet};
use crate::prelude::*;

/// Gives the status of one event.
#[api]
pub fn H5EStest(stack: hid_t, index: usize, status: Out<H5ES_status_t>) -> Result<()> {
    let event = event_set::view(stack, |set| set.event(index))?;
    status.put(event.ok_or_else(|| Error::bad_range("the stack has no event at this index"))?.status())
}

/// Gives the first of these that some event has: in progress, failed, cancelled. Otherwise all have succeeded.
#[api]
pub fn H5EStest_all(stack: hid_t, status: Out<H5ES_status_t>) -> Result<()> {
    let is_cancelled = |set: &EventSet| set.events().iter().any(|event| event.status() == H5ES_STATUS_CANCELED);
    status.put(match event_set::find(stack)? {
        Some(set) if set.is_busy() => H5ES_STATUS_IN_PROGRESS,
        Some(set) if set.failures() > 0 => H5ES_STATUS_FAIL,
        Some(set) if is_cancelled(&set) => H5ES_STATUS_CANCELED,
        _ => H5ES_STATUS_SUCCEED,
    })
}

/// Waits for all events, which stay on the stack, and gives their status as `H5EStest_all` does.
#[api]
pub fn H5ESwait_all(stack: hid_t, status: Out<H5ES_status_t>) -> Result<()> {
    event_set::view(stack, |set| set.queued.wait()).and_then(|()| H5EStest_all(stack, status))
}

/// Cancels the events that have not begun, and waits for the rest.
#[api]
pub fn H5EScancel_all(stack: hid_t, status: Out<H5ES_status_t>) -> Result<()> {
    event_set::view(stack, EventSet::cancel).and_then(|()| H5ESwait_all(stack, status))
}

/// Empties a stack, unless an event is in progress.
#[api]
pub fn H5ESclear(stack: hid_t) -> Result<()> {
    let Some(set) = event_set::find(stack)? else { return Ok(()) };
    ensure!(!set.is_busy(), "the event set has unfinished operations");
    set.clear()
}
