//! What happens around every exported function.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::stack;
use crate::id::Predefined;
use crate::library;
use crate::prelude::*;

/// An exported function, as `#[api]` describes it.
pub struct Site {
    pub name: &'static str,
    /// The codes and the text of the outer error frame.
    pub frame: Option<(&'static Predefined, &'static Predefined, &'static str)>,
    /// Whether the outer frame also covers errors in the arguments.
    pub always: bool,
    /// Whether the call starts with an empty error stack.
    pub clears: bool,
}

impl Site {
    /// A way into the library that `#[api]` cannot describe.
    pub const fn named(name: &'static str) -> Self {
        Self { name, frame: None, always: false, clears: true }
    }

    /// Runs the function's body. It is a trait object so that there is one copy for each type of result.
    #[inline]
    pub fn run<T>(&'static self, body: &mut dyn FnMut() -> Result<T>) -> Option<T> {
        library::start();
        if self.clears {
            stack::clear();
        }
        match catch_unwind(AssertUnwindSafe(body)) {
            Ok(Ok(value)) => return Some(value),
            Ok(Err(error)) => self.report(error),
            Err(panic) => self.report(panicked(&*panic)),
        }
        None
    }

    #[cold]
    fn report(&self, error: Error) {
        let error = match self.frame {
            Some((major, minor, text)) if self.always || !error.is_about_arguments() => {
                error.within(major, minor, text)
            }
            _ => error,
        };
        error.push(self.name);
        stack::report();
    }
}

#[cold]
pub fn panicked(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::new(&H5E_INTERNAL, &H5E_SYSTEM, format!("a fault in Pentad: {}", text.unwrap_or("a panic")))
}
