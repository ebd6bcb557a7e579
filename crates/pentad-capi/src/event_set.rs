//! Event sets (H5ES).
//!
//! An `_async` call completes before it returns and reports its own failure, as under libhdf5's native
//! connector. So a set never holds an operation, and its callbacks are never due.

use crate::prelude::*;

pub struct EventSet;

id::handle!(EventSet, H5I_EVENTSET, "an event set");

/// Checks the last argument of an `_async` call.
pub fn check(set: hid_t) -> Result<()> {
    if set == H5ES_NONE { Ok(()) } else { id::get::<EventSet>(set).map(drop) }
}

/// Creates an event set.
#[api]
pub fn H5EScreate() -> Result<hid_t> {
    id::create(EventSet)
}

/// Releases an event set.
#[api]
pub fn H5ESclose(set: hid_t) -> Result<()> {
    if set == H5ES_NONE { Ok(()) } else { id::close::<EventSet>(set) }
}

/// Waits for the operations of a set.
#[api]
pub fn H5ESwait(set: hid_t, _timeout: u64, in_progress: Out<usize>, failed: Out<bool>) -> Result<()> {
    H5ESget_count(set, in_progress)?;
    H5ESget_err_status(set, failed)
}

/// Cancels the operations of a set.
#[api]
pub fn H5EScancel(set: hid_t, not_cancelled: Out<usize>, failed: Out<bool>) -> Result<()> {
    H5ESwait(set, 0, not_cancelled, failed)
}

/// Counts the unfinished operations of a set.
#[api]
pub fn H5ESget_count(set: hid_t, count: Out<usize>) -> Result<()> {
    check(set).map(|()| count.set(0))
}

/// Counts the operations that a set has ever held.
#[api]
pub fn H5ESget_op_counter(set: hid_t, counter: Out<u64>) -> Result<()> {
    check(set).map(|()| counter.set(0))
}

/// Tells whether an operation of a set has failed.
#[api]
pub fn H5ESget_err_status(set: hid_t, failed: Out<bool>) -> Result<()> {
    check(set).map(|()| failed.set(false))
}

/// Counts the failed operations of a set.
#[api]
pub fn H5ESget_err_count(set: hid_t, count: Out<usize>) -> Result<()> {
    H5ESget_count(set, count)
}

/// Describes the failed operations of a set.
#[api]
pub fn H5ESget_err_info(set: hid_t, _room: usize, _errors: Out<H5ES_err_info_t>, count: Out<usize>) -> Result<()> {
    H5ESget_count(set, count)
}

/// Frees what `H5ESget_err_info` gave.
#[api]
pub fn H5ESfree_err_info(count: usize, errors: Out<H5ES_err_info_t>) -> Result<()> {
    for error in errors.slice(count)? {
        for text in [error.api_name, error.api_args, error.app_file_name, error.app_func_name] {
            crate::library::H5free_memory(text.cast())?;
        }
    }
    Ok(())
}

/// Sets what is called when an unfinished operation joins a set.
#[api]
pub fn H5ESregister_insert_func(set: hid_t, _callback: H5ES_event_insert_func_t, _context: *mut c_void) -> Result<()> {
    check(set)
}

/// Sets what is called when an operation in a set finishes.
#[api]
pub fn H5ESregister_complete_func(
    set: hid_t,
    _callback: H5ES_event_complete_func_t,
    _context: *mut c_void,
) -> Result<()> {
    check(set)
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
    H5ESget_count(set, count)
}

/// Fails, since only connectors make requests.
#[api(unsupported)]
pub fn H5ESinsert_request(_set: hid_t, _connector: hid_t, _request: *mut c_void) -> Result<()> {
    Err(Error::unsupported("VOL connectors"))
}
