//! HDF5's data description language, which `dump` prints throughout and `ls` where it follows references.

mod data;
mod properties;
mod references;
mod types;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use pentad_engine::Object;

pub use self::properties::filter_name;
pub use self::types::{Family, integer_words, label_value, named_float, order_words, standard_name};
use crate::console::{Output, Text, complain};
use crate::values::{Form, Pen, Places, Style};

/// Writes DDL and values, and keeps count of failures.
pub struct Printer {
    pub streams: Streams,
    pub pen: Pen,
    pub style: Style,
    pub settings: Settings,
    pub places: Arc<Places>,
    /// The text of the line that is being put together.
    pending: Vec<u8>,
    /// The datasets whose references are being followed.
    following: Vec<Object>,
    has_failed: bool,
}

/// What is shown of values.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Whether lines start with the position of their first element.
    pub has_indexes: bool,
    /// Whether arrays of one-byte integers are text.
    pub has_text: bool,
    /// Whether the elements that a reference selects are shown.
    pub has_regions: bool,
    /// Whether the blocks and points of a region are numbered.
    pub numbers_regions: bool,
    /// The form of values, if they are not text.
    pub binary: Option<Form>,
}

/// Where the structure goes, and where the values of datasets and of attributes go.
pub struct Streams {
    /// The first takes the structure.
    pub outputs: Vec<Output>,
    pub datasets: usize,
    pub attributes: usize,
}

impl From<Output> for Streams {
    fn from(output: Output) -> Self {
        Self { outputs: vec![output], datasets: 0, attributes: 0 }
    }
}

impl Printer {
    pub fn new(streams: Streams, pen: Pen, style: Style, settings: Settings) -> Self {
        let (places, pending, following) = Default::default();
        Self { streams, pen, style, settings, places, pending, following, has_failed: false }
    }

    /// Writes `text` as it is.
    #[inline]
    pub fn raw(&mut self, text: impl Text) {
        text.append_to(self.streams.outputs[0].buffer());
    }

    /// Adds to the pending text.
    #[inline]
    fn add(&mut self, text: impl Text) {
        text.append_to(&mut self.pending);
    }

    /// Writes the pending text and `text`: on this line, unless another is wanted or they do not fit.
    #[inline]
    pub fn put(&mut self, text: impl Text) {
        self.add(text);
        self.put_pending(false);
    }

    fn put_pending(&mut self, is_spaced: bool) {
        self.pen.put(&self.pending, is_spaced, self.streams.outputs[0].buffer());
        self.pending.clear();
    }

    /// Writes `text` on a new line.
    #[inline]
    pub fn line(&mut self, text: impl Text) {
        self.pen.wants_line = true;
        self.put(text);
    }

    /// Like [`line`](Self::line), but text that is too long leaves that line blank, as some of h5dump's do.
    #[inline]
    pub fn late_line(&mut self, text: impl Text) {
        self.pen.start_line(self.pen.rules.leads[0], self.streams.outputs[0].buffer());
        self.put(text);
    }

    /// Runs `body` one level deeper. If the file fails it, that is reported and the work goes on.
    pub fn indented(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let level = self.pen.level;
        self.pen.level += 1;
        let outcome = body(self);
        self.pen.level = level;
        self.tolerate(outcome).map(drop)
    }

    /// Writes a line that opens a brace, what `body` writes, and the closing brace.
    pub fn block(&mut self, head: impl Text, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.line(head);
        self.indented(body)?;
        self.line("}");
        Ok(())
    }

    /// Reports an error in reading, and passes on only one in writing.
    pub fn tolerate<T>(&mut self, outcome: Result<T, impl Into<anyhow::Error>>) -> Result<Option<T>> {
        match outcome.map_err(Into::into) {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.is::<io::Error>() => Err(error),
            Err(error) => {
                self.flush()?;
                complain(error);
                self.has_failed = true;
                Ok(None)
            }
        }
    }

    /// Writes what has gathered, if that is much.
    #[inline]
    pub fn spill(&mut self) -> Result<()> {
        Ok(self.streams.outputs[0].spill()?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.streams.outputs.iter_mut().try_for_each(Output::flush)?)
    }

    /// Writes what is left, and says whether all went well.
    pub fn finish(mut self) -> Result<ExitCode> {
        self.flush()?;
        // The last files stay open: freeing what they have cached would only delay the exit.
        std::mem::forget(self.places);
        Ok(ExitCode::from(u8::from(self.has_failed)))
    }
}
