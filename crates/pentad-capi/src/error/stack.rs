//! Error stacks: one for each thread, and those that the program holds by id.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::message::{Class, Message};
use crate::ffi::Context;
use crate::prelude::*;

/// One line of a stack.
pub struct Frame {
    pub class: hid_t,
    pub major: hid_t,
    pub minor: hid_t,
    pub file: CString,
    pub function: CString,
    pub line: u32,
    pub text: CString,
}

/// What to call when a function of the library fails.
#[derive(Clone, Copy)]
pub enum Handler {
    /// Print to standard error.
    Default,
    First(H5E_auto1_t, Context),
    Second(H5E_auto2_t, Context),
}

#[derive(Clone)]
pub struct Stack {
    /// Innermost first. They are shared so that a walk needs no loan, and its texts outlive it.
    pub frames: Vec<Arc<Frame>>,
    pub handler: Handler,
    pub pauses: u32,
}

impl Stack {
    /// As in libhdf5, frames past this depth are dropped.
    const DEPTH: usize = 32;

    pub const fn new() -> Self {
        Self { frames: Vec::new(), handler: Handler::Default, pauses: 0 }
    }

    pub fn push(&mut self, frame: Arc<Frame>) {
        if self.pauses == 0 && self.frames.len() < Self::DEPTH {
            self.frames.push(frame);
        }
    }
}

id::handle!(Stack, H5I_ERROR_STACK, "an error stack");

/// Frees a thread's frames when it ends.
struct Sweeper;

impl Drop for Sweeper {
    fn drop(&mut self) {
        CURRENT.with_borrow_mut(|stack| stack.frames = Vec::new());
    }
}

thread_local! {
    /// It has no destructor, because programs call the library from exit handlers, after those have run.
    static CURRENT: RefCell<ManuallyDrop<Stack>> = const { RefCell::new(ManuallyDrop::new(Stack::new())) };
    /// Every call starts by clearing the stack, so finding it empty must be cheap.
    static MAY_HAVE_FRAMES: Cell<bool> = const { Cell::new(false) };
    static SWEEPER: Sweeper = const { Sweeper };
    static NUMBER: Cell<u64> = const { Cell::new(0) };
}

/// Lends the stack `id`, or the thread's own for `H5E_DEFAULT`. `body` must not call the program.
pub fn with<T>(stack: hid_t, body: impl FnOnce(&mut Stack) -> T) -> Result<T> {
    if stack == H5E_DEFAULT {
        Ok(CURRENT.with_borrow_mut(|stack| {
            let outcome = body(stack);
            MAY_HAVE_FRAMES.set(!stack.frames.is_empty());
            outcome
        }))
    } else {
        Ok(body(&mut *id::get_mut::<Stack>(stack)?))
    }
}

/// Empties the thread's stack.
#[inline]
pub fn clear() {
    if MAY_HAVE_FRAMES.replace(false) {
        CURRENT.with_borrow_mut(|stack| stack.frames.clear());
    }
}

/// Adds a frame to the thread's stack.
pub fn push(frame: Arc<Frame>) {
    // This fails only while the thread ends.
    let _ = SWEEPER.try_with(|_| ());
    MAY_HAVE_FRAMES.set(true);
    CURRENT.with_borrow_mut(|stack| stack.push(frame));
}

/// Tells the thread's handler that a call has failed.
pub fn report() {
    match CURRENT.with_borrow(|stack| stack.handler) {
        Handler::Default => _ = print_by_default(H5E_DEFAULT, std::ptr::null_mut()),
        Handler::First(Some(handler), context) => _ = handler(context.get()),
        Handler::Second(Some(handler), context) => _ = handler(H5E_DEFAULT, context.get()),
        Handler::First(None, _) | Handler::Second(None, _) => {}
    }
}

/// The handler that programs find when they have set none. Its context is the stream.
pub extern "C" fn print_by_default(stack: hid_t, stream: *mut c_void) -> herr_t {
    if print(stack, stream.cast()).is_ok() { 0 } else { -1 }
}

/// Prints a stack, outermost frame first, to `stream` or else to standard error.
pub fn print(stack: hid_t, stream: *mut FILE) -> Result<()> {
    use std::io::Write;

    let label = |message, missing: &str| id::get::<Message>(message).map_or(missing.into(), |it| it.text.clone());
    let (mut text, mut class) = (Vec::new(), None);
    for (depth, frame) in with(stack, |stack| stack.frames.clone())?.iter().rev().enumerate() {
        if class.replace(frame.class) != Some(frame.class)
            && let Ok(class) = id::get::<Class>(frame.class)
        {
            let Class { name, library, version } = &*class;
            writeln!(text, "{name}-DIAG: Error detected in {library} ({version}) thread {}:", thread_number())?;
        }
        let [file, function, what] = [&frame.file, &frame.function, &frame.text].map(|it| it.to_string_lossy());
        let colon = if what.is_empty() { "" } else { ": " };
        writeln!(text, "  #{depth:03}: {file} line {} in {function}(){colon}{what}", frame.line)?;
        writeln!(text, "    major: {}", label(frame.major, "No major description"))?;
        writeln!(text, "    minor: {}", label(frame.minor, "No minor description"))?;
    }
    if stream.is_null() {
        std::io::stderr().write_all(&text)?;
    } else {
        // SAFETY: the caller passed an open stream.
        unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stream) };
    }
    Ok(())
}

fn thread_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    if NUMBER.get() == 0 {
        NUMBER.set(NEXT.fetch_add(1, Ordering::Relaxed));
    }
    NUMBER.get()
}
