//! The error functions of libhdf5 1.6, which know only the thread's stack.

use super::api::{H5Eclear2, pentad_push_error, walk};
use super::message::{H5E_ERR_CLS, Message};
use super::stack::{self, Handler};
use crate::ffi::{Context, heap};
use crate::prelude::*;

/// Empties the thread's stack.
#[api(keeps_errors)]
pub fn H5Eclear1() -> Result<()> {
    H5Eclear2(H5E_DEFAULT)
}

/// Adds an error to the thread's stack.
#[api(keeps_errors)]
pub fn H5Epush1(
    file: Text,
    function: Text,
    line: c_uint,
    major: H5E_major_t,
    minor: H5E_minor_t,
    text: Text,
) -> Result<()> {
    pentad_push_error(H5E_DEFAULT, file, function, line, H5E_ERR_CLS.get(), major, minor, text)
}

/// Prints the thread's stack.
#[api(keeps_errors)]
pub fn H5Eprint1(stream: *mut FILE) -> Result<()> {
    stack::print(H5E_DEFAULT, stream)
}

/// Calls a function for each error of the thread's stack.
#[api(keeps_errors)]
pub fn H5Ewalk1(direction: H5E_direction_t, visit: H5E_walk1_t, context: *mut c_void) -> Result<()> {
    walk(H5E_DEFAULT, direction, &mut |depth, frame| {
        let mut error = H5E_error1_t {
            maj_num: frame.major,
            min_num: frame.minor,
            func_name: frame.function.as_ptr(),
            file_name: frame.file.as_ptr(),
            line: frame.line,
            desc: frame.text.as_ptr(),
        };
        visit.map_or(0, |visit| visit(depth as c_int, &mut error, context))
    })
}

extern "C" fn print_by_default(stream: *mut c_void) -> herr_t {
    stack::print_by_default(H5E_DEFAULT, stream)
}

/// Gives the function that is called when the library fails.
#[api(keeps_errors)]
pub fn H5Eget_auto1(handler: Out<H5E_auto1_t>, context: Out<*mut c_void>) -> Result<()> {
    let found = match stack::with(H5E_DEFAULT, |stack| stack.handler)? {
        Handler::Default => (Some(print_by_default as _), Context::NULL),
        Handler::First(found, data) => (found, data),
        Handler::Second(..) => return Err(Error::new(&H5E_ERROR, &H5E_CANTGET, "H5Eset_auto2 set the handler")),
    };
    handler.set_with(context, found);
    Ok(())
}

/// Sets the function that is called when the library fails.
#[api(keeps_errors)]
pub fn H5Eset_auto1(handler: H5E_auto1_t, context: *mut c_void) -> Result<()> {
    stack::with(H5E_DEFAULT, |stack| stack.handler = Handler::First(handler, Context::new(context)))
}

fn label(message: hid_t, kind: H5E_type_t) -> Result<*mut c_char> {
    let message = id::get::<Message>(message)?;
    ensure!(message.kind == kind, "the message is of the other kind");
    heap::text(&message.text)
}

/// Gives the text of a major message, for the caller to free.
#[api(keeps_errors)]
pub fn H5Eget_major(major: H5E_major_t) -> Result<*mut c_char> {
    label(major, H5E_MAJOR)
}

/// Gives the text of a minor message, for the caller to free.
#[api(keeps_errors)]
pub fn H5Eget_minor(minor: H5E_minor_t) -> Result<*mut c_char> {
    label(minor, H5E_MINOR)
}
