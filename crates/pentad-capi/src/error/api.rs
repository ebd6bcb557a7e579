//! The functions on error stacks.

use std::sync::Arc;

use super::stack::{self, Frame, Handler, Stack};
use crate::ffi::Context;
use crate::prelude::*;

/// Creates an empty error stack.
#[api]
pub fn H5Ecreate_stack() -> Result<hid_t> {
    id::create(Stack::new())
}

/// Moves the thread's errors to a new stack.
#[api(keeps_errors)]
pub fn H5Eget_current_stack() -> Result<hid_t> {
    let take = |own: &mut Stack| Stack { frames: std::mem::take(&mut own.frames), handler: own.handler, pauses: 0 };
    id::create(stack::with(H5E_DEFAULT, take)?)
}

/// Replaces the thread's errors with those of a stack, and closes that.
#[api]
pub fn H5Eset_current_stack(stack: hid_t) -> Result<()> {
    H5Eappend_stack(H5E_DEFAULT, stack, true)
}

/// Adds the errors of one stack to another.
#[api]
pub fn H5Eappend_stack(target: hid_t, source: hid_t, close_source: bool) -> Result<()> {
    let frames = stack::with(source, |source| source.frames.clone())?;
    stack::with(target, |target| frames.into_iter().for_each(|frame| target.push(frame)))?;
    if close_source { H5Eclose_stack(source) } else { Ok(()) }
}

/// Releases an error stack.
#[api]
pub fn H5Eclose_stack(stack: hid_t) -> Result<()> {
    if stack == H5E_DEFAULT { Ok(()) } else { id::close::<Stack>(stack) }
}

/// Tells whether a stack is ignoring errors.
#[api(keeps_errors)]
pub fn H5Eis_paused(stack: hid_t, is_paused: Out<bool>) -> Result<()> {
    stack::with(stack, |stack| is_paused.set(stack.pauses > 0))
}

/// Makes a stack ignore errors.
#[api(keeps_errors)]
pub fn H5Epause_stack(stack: hid_t) -> Result<()> {
    stack::with(stack, |stack| stack.pauses += 1)
}

/// Undoes one `H5Epause_stack`.
#[api(keeps_errors)]
pub fn H5Eresume_stack(stack: hid_t) -> Result<()> {
    let resumed = stack::with(stack, |stack| stack.pauses.checked_sub(1).map(|left| stack.pauses = left))?;
    resumed.ok_or_else(|| Error::bad_range("the stack is not paused"))
}

unsafe extern "C" {
    fn pentad_format_error();
}

/// Adds an error to a stack. A Rust library exports only Rust's symbols, hence the jump to `push.c`.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn H5Epush2() {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!("jmp {}", sym pentad_format_error);
    #[cfg(any(target_arch = "aarch64", target_arch = "powerpc64"))]
    std::arch::naked_asm!("b {}", sym pentad_format_error);
    #[cfg(target_arch = "riscv64")]
    std::arch::naked_asm!("tail {}", sym pentad_format_error);
}

/// `H5Epush2`, once its text is formatted.
#[api(keeps_errors)]
pub(super) fn pentad_push_error(
    stack: hid_t,
    file: Text,
    function: Text,
    line: c_uint,
    class: hid_t,
    major: hid_t,
    minor: hid_t,
    text: Text,
) -> Result<()> {
    let [file, function, text] = [file, function, text].map(|text| text.c_str().unwrap_or_default().to_owned());
    let frame = Arc::new(Frame { class, major, minor, file, function, line, text });
    if stack == H5E_DEFAULT {
        stack::push(frame);
        return Ok(());
    }
    stack::with(stack, |stack| stack.push(frame))
}

/// Removes the outermost errors of a stack.
#[api(keeps_errors)]
pub fn H5Epop(stack: hid_t, count: usize) -> Result<()> {
    stack::with(stack, |stack| stack.frames.truncate(stack.frames.len().saturating_sub(count)))
}

/// Empties a stack.
#[api(keeps_errors)]
pub fn H5Eclear2(stack: hid_t) -> Result<()> {
    stack::with(stack, |stack| stack.frames.clear())
}

/// Counts the errors of a stack.
#[api(keeps_errors)]
pub fn H5Eget_num(stack: hid_t) -> Result<isize> {
    stack::with(stack, |stack| stack.frames.len() as isize)
}

/// Prints a stack.
#[api(keeps_errors)]
pub fn H5Eprint2(stack: hid_t, stream: *mut FILE) -> Result<()> {
    stack::print(stack, stream)
}

pub(super) fn walk(
    stack: hid_t,
    direction: H5E_direction_t,
    visit: &mut dyn FnMut(usize, &Frame) -> herr_t,
) -> Result<()> {
    let mut frames = stack::with(stack, |stack| stack.frames.clone())?;
    if direction == H5E_WALK_DOWNWARD {
        frames.reverse();
    }
    match frames.iter().enumerate().map(|(depth, frame)| visit(depth, frame)).find(|&status| status != 0) {
        Some(..0) => Err(Error::new(&H5E_ERROR, &H5E_CANTLIST, "can't walk error stack")),
        _ => Ok(()),
    }
}

/// Calls a function for each error of a stack.
#[api(keeps_errors)]
pub fn H5Ewalk2(stack: hid_t, direction: H5E_direction_t, visit: H5E_walk2_t, context: *mut c_void) -> Result<()> {
    walk(stack, direction, &mut |depth, frame| {
        let error = H5E_error2_t {
            cls_id: frame.class,
            maj_num: frame.major,
            min_num: frame.minor,
            line: frame.line,
            func_name: frame.function.as_ptr(),
            file_name: frame.file.as_ptr(),
            desc: frame.text.as_ptr(),
        };
        visit.map_or(0, |visit| visit(depth as c_uint, &error, context))
    })
}

/// Gives the function that is called when the library fails.
#[api(keeps_errors)]
pub fn H5Eget_auto2(stack: hid_t, handler: Out<H5E_auto2_t>, context: Out<*mut c_void>) -> Result<()> {
    let found = match stack::with(stack, |stack| stack.handler)? {
        Handler::Default => (Some(stack::print_by_default as _), Context::NULL),
        Handler::Second(found, data) => (found, data),
        Handler::First(..) => return Err(Error::new(&H5E_ERROR, &H5E_CANTGET, "H5Eset_auto1 set the handler")),
    };
    handler.set_with(context, found);
    Ok(())
}

/// Sets the function that is called when the library fails.
#[api(keeps_errors)]
pub fn H5Eset_auto2(stack: hid_t, handler: H5E_auto2_t, context: *mut c_void) -> Result<()> {
    stack::with(stack, |stack| stack.handler = Handler::Second(handler, Context::new(context)))
}

/// Tells whether `H5Eget_auto2`, and not `H5Eget_auto1`, gives the handler.
#[api(keeps_errors)]
pub fn H5Eauto_is_v2(stack: hid_t, is_second: Out<c_uint>) -> Result<()> {
    stack::with(stack, |stack| is_second.set(c_uint::from(!matches!(stack.handler, Handler::First(..)))))
}
