//! Functions that the program passes.

use super::Context;
use crate::prelude::*;

/// A function that the program must give.
#[track_caller]
pub fn required<F>(callback: Option<F>) -> Result<F> {
    let Some(callback) = callback else { return Err(Error::bad_value("no function was given")) };
    Ok(callback)
}

/// A function with its context, to be kept for later. There may be neither, but not a context alone.
#[track_caller]
pub fn optional<F>(callback: Option<F>, data: *mut c_void) -> Result<(Option<F>, Context)> {
    ensure!(callback.is_some() || data.is_null(), "callback is NULL while user data is not");
    Ok((callback, Context::new(data)))
}
