//! What every command needs to talk to a terminal, a pipe or a file.

mod output;
mod progress;
mod text;

use std::fmt::Display;
use std::io::{self, Write};

pub use output::{Output, printable};
pub use progress::Progress;
pub use text::{Count, List, Name, Padded, Quoted, Spaces, Text};

/// Writes a line to standard error. Its control characters are escaped, since it may quote a file's text.
pub fn complain(message: impl Display) {
    let mut line = b"pentad: ".to_vec();
    output::escape_controls(format!("{message:#}").as_bytes(), b"\n", &mut line);
    line.push(b'\n');
    // There is nowhere left to report a failure.
    let _ = io::stderr().write_all(&line);
}

/// Whether `error` only says that the reader of our output has left.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|io| io.kind() == io::ErrorKind::BrokenPipe)
}

/// Forgives a closed pipe, for commands that have work to finish whether or not anyone reads along.
pub fn ignore_closed_pipe(printed: anyhow::Result<()>) -> anyhow::Result<()> {
    printed.or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}
