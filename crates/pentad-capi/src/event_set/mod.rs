//! Event sets (H5ES).
//!
//! An `_async` call completes before it returns and reports its own failure, as under libhdf5's native connector.
//! Only the calls of `pentad_ff.h` add events. Each set has a thread that runs those which are queued, in order.

mod call;
mod event;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

pub use call::{Call, may_convert_later, note_foreign_code};
pub use event::{Backlog, Event};
use parking_lot::Mutex;

use crate::error::stack::{self, Stack};
use crate::ffi::{Context, heap};
use crate::prelude::*;

#[derive(Default)]
pub struct EventSet {
    state: Mutex<State>,
    pub queued: Backlog,
}

#[derive(Default)]
struct State {
    /// Oldest first. They stay until they are retired.
    events: VecDeque<Arc<Event>>,
    /// Those that were retired as failures, until the program asks about them.
    failed: VecDeque<Arc<Event>>,
    counter: u64,
    /// The way to its thread, and the process that has that.
    worker: Option<(u32, Sender<call::Job>)>,
    on_insert: (H5ES_event_insert_func_t, Context),
    on_complete: (H5ES_event_complete_func_t, Context),
}

id::handle!(EventSet, H5I_EVENTSET, "an event set", |set: EventSet| {
    set.queued.wait();
    Ok(())
});

/// The set behind an id, unless that stands for none.
pub fn find(set: hid_t) -> Result<Option<id::Ref<EventSet>>> {
    (set != H5ES_NONE && set != H5_EVENT_STACK_NULL).then(|| id::get(set)).transpose()
}

/// Checks the last argument of an `_async` call.
pub fn check(set: hid_t) -> Result<()> {
    find(set).map(drop)
}

/// What `look` finds in a set, or the default if the id stands for none.
pub fn view<T: Default>(set: hid_t, look: impl FnOnce(&EventSet) -> T) -> Result<T> {
    Ok(find(set)?.map(|set| look(&set)).unwrap_or_default())
}

fn error_stack(event: &Event) -> Result<hid_t> {
    let Some(error) = event.error() else { return Ok(H5I_INVALID_HID) };
    error.push(&event.name.to_string_lossy());
    id::create(stack::with(H5E_DEFAULT, |own| Stack { frames: std::mem::take(&mut own.frames), ..Stack::new() })?)
}

impl EventSet {
    /// Its events, oldest first.
    pub fn events(&self) -> Vec<Arc<Event>> {
        self.state.lock().events.iter().cloned().collect()
    }

    /// The event that has `index` newer ones.
    pub fn event(&self, index: usize) -> Option<Arc<Event>> {
        self.state.lock().events.iter().rev().nth(index).cloned()
    }

    pub fn failures(&self) -> usize {
        let state = self.state.lock();
        state.failed.len() + state.events.iter().filter(|event| event.status() == H5ES_STATUS_FAIL).count()
    }

    pub fn is_busy(&self) -> bool {
        self.state.lock().events.iter().any(|event| event.status() == H5ES_STATUS_IN_PROGRESS)
    }

    /// Cancels the events that have not begun. The newest go first, so that none runs without an earlier one.
    pub fn cancel(&self) {
        self.events().iter().rev().for_each(|event| event.cancel());
    }

    /// Takes out the events that have ended with a status that passes `test`, and tells the program of each.
    fn retire(&self, test: impl Fn(H5ES_status_t) -> bool) -> Result<()> {
        let mut state = self.state.lock();
        let is_due = |status| status != H5ES_STATUS_IN_PROGRESS && test(status);
        let (retired, kept): (VecDeque<_>, _) = state.events.drain(..).partition(|event| is_due(event.status()));
        state.events = kept;
        state.failed.extend(retired.iter().filter(|event| event.status() == H5ES_STATUS_FAIL).cloned());
        let (Some(callback), context) = state.on_complete else { return Ok(()) };
        drop(state);
        retired.iter().try_for_each(|event| {
            let errors = id::Owned::new(error_stack(event)?);
            let has_failed = callback(&event.info(), event.status(), errors.get(), context.get()) < 0;
            if has_failed { Err(Error::callback("complete")) } else { Ok(()) }
        })
    }

    /// Forgets the events that have ended, and their errors.
    pub fn clear(&self) -> Result<()> {
        self.retire(|_| true).map(|()| self.state.lock().failed.clear())
    }
}

/// Creates an event set.
#[api]
pub fn H5EScreate() -> Result<hid_t> {
    id::create(EventSet::default())
}

/// Releases an event set, unless it has unfinished operations.
#[api]
pub fn H5ESclose(set: hid_t) -> Result<()> {
    match find(set)?.map(|set| set.is_busy()) {
        None => Ok(()),
        Some(true) => Err(Error::new(&H5E_EVENTSET, &H5E_CANTCLOSEOBJ, "the event set has unfinished operations")),
        Some(false) => id::close::<EventSet>(set),
    }
}

/// Waits for the operations of a set until one fails, or for some nanoseconds. Those that have ended leave it.
#[api]
pub fn H5ESwait(set: hid_t, timeout: u64, in_progress: Out<usize>, failed: Out<bool>) -> Result<()> {
    if let Some(set) = find(set)? {
        let deadline = (timeout != H5ES_WAIT_FOREVER).then(|| Instant::now() + Duration::from_nanos(timeout));
        for event in set.events() {
            event.wait(deadline);
            if event.status() == H5ES_STATUS_FAIL {
                break;
            }
        }
        set.retire(|_| true)?;
    }
    H5ESget_count(set, in_progress)?;
    H5ESget_err_status(set, failed)
}

/// Cancels the operations of a set that have not begun.
#[api]
pub fn H5EScancel(set: hid_t, not_cancelled: Out<usize>, failed: Out<bool>) -> Result<()> {
    view(set, EventSet::cancel)?;
    H5ESwait(set, H5ES_WAIT_NONE, not_cancelled, failed)
}

/// Counts the operations in a set.
#[api]
pub fn H5ESget_count(set: hid_t, count: Out<usize>) -> Result<()> {
    view(set, |set| set.state.lock().events.len()).map(|found| count.set(found))
}

/// Counts the operations that a set has ever held.
#[api]
pub fn H5ESget_op_counter(set: hid_t, counter: Out<u64>) -> Result<()> {
    view(set, |set| set.state.lock().counter).map(|found| counter.set(found))
}

/// Tells whether an operation of a set has failed.
#[api]
pub fn H5ESget_err_status(set: hid_t, failed: Out<bool>) -> Result<()> {
    view(set, EventSet::failures).map(|count| failed.set(count > 0))
}

/// Counts the failed operations of a set.
#[api]
pub fn H5ESget_err_count(set: hid_t, count: Out<usize>) -> Result<()> {
    view(set, EventSet::failures).map(|found| count.set(found))
}

/// Describes the failed operations of a set, which then forgets them.
#[api]
pub fn H5ESget_err_info(set: hid_t, room: usize, errors: Out<H5ES_err_info_t>, count: Out<usize>) -> Result<()> {
    count.set(0);
    let Some(set) = find(set)? else { return Ok(()) };
    set.retire(|status| status == H5ES_STATUS_FAIL)?;
    let known = set.state.lock().failed.len();
    for (at, place) in errors.slice(room.min(known))?.iter_mut().enumerate() {
        let Some(event) = set.state.lock().failed.pop_front() else { break };
        let H5ES_op_info_t { app_line_num, op_ins_count, op_ins_ts, op_exec_ts, op_exec_time, .. } = event.info();
        *place = H5ES_err_info_t {
            api_name: heap::text(event.name.to_bytes())?,
            api_args: heap::text(b"")?,
            app_file_name: heap::text(b"")?,
            app_func_name: heap::text(b"")?,
            app_line_num,
            op_ins_count,
            op_ins_ts,
            op_exec_ts,
            op_exec_time,
            err_stack_id: error_stack(&event)?,
        };
        count.set(at + 1);
    }
    Ok(())
}

/// Frees what `H5ESget_err_info` gave.
#[api]
pub fn H5ESfree_err_info(count: usize, errors: Out<H5ES_err_info_t>) -> Result<()> {
    for error in errors.slice(count)? {
        for text in [error.api_name, error.api_args, error.app_file_name, error.app_func_name] {
            crate::library::H5free_memory(text.cast())?;
        }
        drop(id::Owned::new(error.err_stack_id));
    }
    Ok(())
}

/// Sets what is called when an operation joins a set.
#[api]
pub fn H5ESregister_insert_func(set: hid_t, callback: H5ES_event_insert_func_t, context: *mut c_void) -> Result<()> {
    view(set, |set| set.state.lock().on_insert = (callback, Context::new(context)))
}

/// Sets what is called when an operation that has ended leaves a set.
#[api]
pub fn H5ESregister_complete_func(
    set: hid_t,
    callback: H5ES_event_complete_func_t,
    context: *mut c_void,
) -> Result<()> {
    view(set, |set| set.state.lock().on_complete = (callback, Context::new(context)))
}

/// Lists the connectors' requests in a set.
#[api]
pub fn H5ESget_requests(
    set: hid_t,
    _order: H5_iter_order_t,
    _connectors: Out<hid_t>,
    _requests: Out<*mut c_void>,
    _room: usize,
    count: Out<usize>,
) -> Result<()> {
    check(set).map(|()| count.set(0))
}

/// Fails, since only connectors make requests.
#[api(unsupported)]
pub fn H5ESinsert_request(_set: hid_t, _connector: hid_t, _request: *mut c_void) -> Result<()> {
    Err(Error::unsupported("VOL connectors"))
}
