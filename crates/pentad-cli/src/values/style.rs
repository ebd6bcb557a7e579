//! The choices in how one element is spelled.

use std::str::FromStr;

use anyhow::{Context, Error, ensure};
use pentad_array::FloatFormat;

/// How elements are spelled.
#[derive(Clone)]
pub struct Style {
    pub marks: &'static Marks,
    /// For floats of up to four bytes, of eight, and of more.
    pub floats: [Template; 3],
    pub escapes: Escapes,
    /// Whether a long run of one character is counted, not written out.
    pub counts_repeats: bool,
    /// Whether a member's name stands before its value.
    pub has_labels: bool,
    /// Whether one-byte integers are characters.
    pub has_characters: bool,
    /// Whether elements are shown as the bytes that the file holds.
    pub is_raw: bool,
    /// Whether an object's address comes with the number of its file.
    pub numbers_files: bool,
    /// The part of each integer that is shown.
    pub bits: Option<Bits>,
}

impl Style {
    /// With these marks, and this many significant digits for each size of float.
    pub fn new(marks: &'static Marks, digits: [usize; 3], escapes: Escapes) -> Self {
        Self {
            marks,
            floats: digits.map(|digits| Template { before: "", format: FloatFormat::general(digits), after: "" }),
            escapes,
            counts_repeats: false,
            has_labels: false,
            has_characters: false,
            is_raw: false,
            numbers_files: false,
            bits: None,
        }
    }
}

/// The punctuation of elements. Each triple is what opens, separates and closes.
pub struct Marks {
    pub record: [&'static str; 3],
    pub array: [&'static str; 3],
    pub sequence: [&'static str; 3],
    /// What follows each element but the last.
    pub separator: &'static str,
    /// Whether each member of a record, and each row of an array, has a line of its own.
    pub is_tall: bool,
    /// Whether the marks hold a [`BREAK`](super::BREAK). If not, spaces and newlines are added to an array's.
    pub is_breakable: bool,
}

/// What becomes of special characters in strings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    /// Quotes, backslashes and white space stay; the rest is in octal.
    Few,
    /// As in C.
    All,
    /// As in a URL.
    Percent,
}

/// A range of an integer's bits.
#[derive(Clone, Copy)]
pub struct Bits {
    pub offset: u32,
    pub length: u32,
}

/// A `printf` format for one float.
#[derive(Clone, Copy)]
pub struct Template {
    pub before: &'static str,
    pub format: FloatFormat,
    pub after: &'static str,
}

impl FromStr for Template {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        const WANTED: &str = "it must have one conversion for a float, such as %.3f";
        let start = text.replace("%%", "..").find('%').context(WANTED)?;
        let (format, rest) = FloatFormat::parse(&text[start..]).context(WANTED)?;
        ensure!(!rest.replace("%%", "").contains('%'), WANTED);
        // An option lasts as long as the process.
        let literal = |text: &str| &*text.replace("%%", "%").leak();
        Ok(Self { before: literal(&text[..start]), format, after: literal(rest) })
    }
}
