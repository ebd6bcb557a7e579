//! Buffered output that cannot take over a terminal.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Context;

/// As much as a pipe holds.
const SPILL_AT: usize = 1 << 16;

static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());

/// `name` as it may stand in standard output: with its control characters escaped if that is a terminal.
pub fn printable(name: &[u8]) -> Cow<'_, [u8]> {
    if !*IS_TERMINAL {
        return name.into();
    }
    let mut escaped = Vec::new();
    escape_controls(name, b"", &mut escaped);
    escaped.into()
}

/// Appends `text` with octal escapes for stray bytes and for the control characters that are not `kept`.
pub(super) fn escape_controls(text: &[u8], kept: &[u8], out: &mut Vec<u8>) {
    let escape = |bytes: &[u8], out: &mut Vec<u8>| {
        out.extend(
            bytes.iter().flat_map(|byte| [b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        );
    };
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            let bytes = &mut [0; 4];
            let bytes = character.encode_utf8(bytes).as_bytes();
            if character.is_control() && !kept.contains(&bytes[0]) {
                escape(bytes, out);
            } else {
                out.extend_from_slice(bytes);
            }
        }
        escape(chunk.invalid(), out);
    }
}

/// A stream of text. On a terminal, no control character gets through but newline and tab.
///
/// Call `flush` at the end: dropping it flushes too, but cannot report a failure.
pub struct Output {
    buffer: Vec<u8>,
    /// `None` discards.
    file: Option<File>,
    is_terminal: bool,
}

impl Output {
    /// Standard output. A closed pipe is an error, on which the command ends quietly.
    pub fn stdout() -> io::Result<Self> {
        Ok(Self::new(Some(io::stdout().as_fd().try_clone_to_owned()?.into())))
    }

    /// Output to a new file.
    pub fn create(name: &Path) -> anyhow::Result<Self> {
        Ok(Self::new(Some(File::create(name).with_context(|| format!("cannot create {name:?}"))?)))
    }

    /// Output to nowhere.
    pub fn discard() -> Self {
        Self::new(None)
    }

    fn new(file: Option<File>) -> Self {
        Self { buffer: Vec::new(), is_terminal: file.as_ref().is_some_and(File::is_terminal), file }
    }

    /// Whether a person is reading along.
    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// The text that has not been written yet, to append to. Call [`spill`](Self::spill) now and then.
    #[inline]
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.buffer
    }

    /// Writes the buffer if it is full, or if it ends a line for a terminal.
    #[inline]
    pub fn spill(&mut self) -> io::Result<()> {
        let is_due = self.buffer.len() >= SPILL_AT || (self.is_terminal && self.buffer.ends_with(b"\n"));
        if is_due { self.flush() } else { Ok(()) }
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.file {
            Some(file) if bytes.len() >= SPILL_AT && self.buffer.is_empty() && !self.is_terminal => file.write(bytes),
            _ => {
                self.buffer.extend_from_slice(bytes);
                self.spill().map(|()| bytes.len())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.is_terminal {
            escape_controls(&std::mem::take(&mut self.buffer), b"\n\t", &mut self.buffer);
        }
        let outcome = self.file.as_mut().map_or(Ok(()), |file| file.write_all(&self.buffer));
        self.buffer.clear();
        outcome
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_what_a_terminal_would_obey() {
        let mut out = Vec::new();
        super::escape_controls(b"\x1b[2J \xc3\xa9 \xc2\x9b \x9b\r\n", b"\n", &mut out);
        assert_eq!(String::from_utf8(out).unwrap(), "\\033[2J é \\302\\233 \\233\\015\n");
    }
}
