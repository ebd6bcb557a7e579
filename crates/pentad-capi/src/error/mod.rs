//! Errors, and the stacks through which programs see them (H5E).

mod api;
pub mod codes;
mod convert;
mod deprecated;
mod message;
pub mod stack;

use std::borrow::Cow;
use std::panic::Location;
use std::sync::Arc;

use codes::*;
pub use message::start;

use crate::ffi::heap::c_string;
use crate::id::Predefined;

/// The result of a function of the C interface.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure on its way to the error stack.
#[derive(Clone)]
pub struct Error(Box<Layer>);

#[derive(Clone)]
struct Layer {
    major: &'static Predefined,
    minor: &'static Predefined,
    text: Cow<'static, str>,
    location: &'static Location<'static>,
    cause: Option<Error>,
}

/// Returns [`Error::bad_value`] with the formatted text unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $text:literal) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::bad_value(format!($text)));
        }
    }};
}
pub(crate) use ensure;

impl Error {
    #[cold]
    #[track_caller]
    pub fn new(major: &'static Predefined, minor: &'static Predefined, text: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Layer { major, minor, text: text.into(), location: Location::caller(), cause: None }))
    }

    /// An argument has an impossible value.
    #[track_caller]
    pub fn bad_value(text: impl Into<Cow<'static, str>>) -> Self {
        Self::new(&H5E_ARGS, &H5E_BADVALUE, text)
    }

    /// An argument is outside its range.
    #[track_caller]
    pub fn bad_range(text: impl Into<Cow<'static, str>>) -> Self {
        Self::new(&H5E_ARGS, &H5E_BADRANGE, text)
    }

    /// An id is stale, or names the wrong kind of thing.
    #[track_caller]
    pub fn bad_type(text: impl Into<Cow<'static, str>>) -> Self {
        Self::new(&H5E_ARGS, &H5E_BADTYPE, text)
    }

    /// Pentad does not do `what`.
    #[track_caller]
    pub fn unsupported(what: &str) -> Self {
        Self::new(&H5E_ARGS, &H5E_UNSUPPORTED, format!("Pentad does not support {what}"))
    }

    /// The program's callback for `what` reported a failure.
    #[track_caller]
    pub fn callback(what: &str) -> Self {
        Self::new(&H5E_FUNC, &H5E_CALLBACK, format!("the {what} callback failed"))
    }

    /// This error as the cause of another.
    #[track_caller]
    pub fn within(self, major: &'static Predefined, minor: &'static Predefined, text: &'static str) -> Self {
        let mut outer = Self::new(major, minor, text);
        outer.0.cause = Some(self);
        outer
    }

    pub fn is_about_arguments(&self) -> bool {
        self.0.major.get() == H5E_ARGS.get()
    }

    /// Puts the error on the thread's stack, innermost cause first, as raised in `function`.
    pub fn push(self, function: &str) {
        let Layer { major, minor, text, location, cause } = *self.0;
        if let Some(cause) = cause {
            cause.push(function);
        }
        stack::push(Arc::new(stack::Frame {
            class: message::H5E_ERR_CLS.get(),
            major: major.get(),
            minor: minor.get(),
            file: c_string(location.file()),
            function: c_string(function),
            line: location.line(),
            text: c_string(printable(&text)),
        }));
    }
}

/// `text` with its control characters escaped, since it may name any file and stacks are printed to terminals.
fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() { printable.extend(character.escape_debug()) } else { printable.push(character) }
    }
    printable
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0.text)?;
        self.0.cause.iter().try_for_each(|cause| write!(out, ": {cause}"))
    }
}

impl std::fmt::Debug for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_in_an_error_cannot_steer_a_terminal() -> Result<()> {
        Error::bad_value("caf\u{e9}\x1b[2J\u{9b}.h5").push("H5Fopen");
        let text = stack::with(crate::abi::H5E_DEFAULT, |stack| stack.frames[0].text.clone())?;
        assert_eq!(text.to_str(), Ok("caf\u{e9}\\u{1b}[2J\\u{9b}.h5"));
        Ok(())
    }
}
