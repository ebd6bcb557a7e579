//! Breaking text into lines, exactly where libhdf5's tools do.

use crate::console::{Spaces, Text};

/// Marks a place where a line may be broken. It is never printed.
pub const BREAK: u8 = 1;

/// Takes up a column while lines are broken, and is then removed.
pub(super) const FILLER: u8 = 0;

/// The columns in one level of indentation.
pub const INDENT: usize = 3;

/// The width that stands for no limit.
pub const WIDEST: usize = 65_535;

/// What lines look like.
#[derive(Clone, Copy)]
pub struct Rules {
    pub width: usize,
    /// The most elements on a line.
    pub capacity: u64,
    /// Whether each row of an array starts a line.
    pub breaks_rows: bool,
    /// Whether an element that would not fit moves to the next line before it is broken.
    pub keeps_whole: bool,
    /// Whether a line starts with the position of its first element.
    pub has_indexes: bool,
    /// Whether the lead takes the place of the last indent. Otherwise it stands before them all.
    pub is_hanging: bool,
    /// What starts a line, and what starts one that continues an element.
    pub leads: [&'static str; 2],
    /// What separates the elements on a line.
    pub gap: &'static str,
    /// What ends a line.
    pub end: &'static str,
}

impl Rules {
    /// Plain lines of this width.
    pub const fn new(width: usize) -> Self {
        Self {
            width,
            capacity: u64::MAX,
            breaks_rows: false,
            keeps_whole: true,
            has_indexes: false,
            is_hanging: true,
            leads: ["", ""],
            gap: " ",
            end: "",
        }
    }
}

/// A position in text that is being broken into lines.
#[derive(Clone, Copy)]
pub struct Pen {
    pub rules: Rules,
    /// The indentation, from one.
    pub level: usize,
    /// Whether the next text starts a line.
    pub wants_line: bool,
    /// It counts a hanging indent too, so it may be ahead of the text. Zero means that no line is open.
    column: usize,
    /// The column at which this line's text started.
    margin: usize,
    on_line: u64,
    /// Whether the last element was broken.
    was_broken: bool,
}

impl Pen {
    /// A pen that will start a line, after ending one if that `is_open`.
    pub fn new(rules: Rules, level: usize, is_open: bool) -> Self {
        Self { rules, level, wants_line: true, column: is_open.into(), margin: 0, on_line: 0, was_broken: false }
    }

    /// Ends the line, and starts the next with `lead`.
    #[inline]
    pub fn start_line(&mut self, lead: impl Text, out: &mut Vec<u8>) {
        if self.column > 0 {
            out.extend(self.rules.end.bytes());
            out.push(b'\n');
        }
        let (indent, is_hanging) = (INDENT * self.level, self.rules.is_hanging);
        if is_hanging {
            Spaces(indent - INDENT).append_to(out);
        }
        let start = out.len();
        lead.append_to(out);
        self.margin = out.len() - start + if is_hanging && self.level == 1 { 0 } else { indent };
        if !is_hanging {
            Spaces(indent).append_to(out);
        }
        (self.column, self.on_line, self.wants_line) = (self.margin, 0, false);
    }

    #[inline]
    fn fits(&self, column: usize, size: usize) -> bool {
        column + size + self.rules.gap.len() + self.rules.end.len() <= self.rules.width
    }

    /// Writes `text`, which may hold breaks. If it `is_spaced` and starts no line, a gap comes first.
    pub fn put(&mut self, text: &[u8], is_spaced: bool, out: &mut Vec<u8>) {
        if !text.iter().fold(false, |found, &byte| found | (byte == BREAK)) {
            self.put_section(text, 0, is_spaced, out);
            self.was_broken = false;
            return;
        }
        let size = text.iter().filter(|&&byte| byte == FILLER || matches!(byte, b' '..0x80)).count();
        let is_better_below = self.was_broken || self.fits(self.margin, size);
        self.wants_line |= self.rules.keeps_whole && !self.fits(self.column, size) && is_better_below;
        self.was_broken = false;
        for (index, section) in text.split(|&byte| byte == BREAK).filter(|section| !section.is_empty()).enumerate() {
            self.put_section(section, index, is_spaced, out);
        }
    }

    #[inline]
    fn put_section(&mut self, text: &[u8], index: usize, is_spaced: bool, out: &mut Vec<u8>) {
        if self.wants_line || !self.fits(self.column, text.len()) {
            self.start_line(self.rules.leads[index.min(1)], out);
            self.was_broken |= index > 0;
        } else if is_spaced && index == 0 {
            out.extend(self.rules.gap.bytes());
            self.column += self.rules.gap.len();
        }
        out.extend_from_slice(text);
        self.column += text.len();
    }

    /// Writes an element that may hold breaks.
    pub(super) fn put_element(&mut self, text: &[u8], out: &mut Vec<u8>) {
        self.wants_line |= self.on_line >= self.rules.capacity;
        self.put(text, true, out);
        self.on_line += 1;
    }

    /// Writes elements that hold no breaks. They lie in `text` from `start` up to each of `ends`, a gap apart.
    /// `index` gives the position of one of them.
    #[inline]
    pub(super) fn put_elements<T: Text>(
        &mut self,
        text: &[u8],
        mut start: usize,
        ends: &[usize],
        index: impl Fn(usize) -> T,
        out: &mut Vec<u8>,
    ) {
        let (rules, mut done) = (self.rules, 0);
        while let Some(&end) = ends.get(done) {
            if self.wants_line || self.on_line >= rules.capacity || !self.fits(self.column, end - start) {
                self.start_line((rules.has_indexes.then(|| index(done)), rules.leads[0]), out);
            } else {
                out.extend(rules.gap.bytes());
                self.column += rules.gap.len();
            }
            let limit = (start + rules.width).saturating_sub(self.column + rules.end.len());
            let room = usize::try_from(rules.capacity - self.on_line - 1).unwrap_or(usize::MAX);
            let count = 1 + ends[done + 1..].iter().take(room).take_while(|&&end| end <= limit).count();
            let end = ends[done + count - 1];
            out.extend_from_slice(&text[start..end]);
            self.column += end - start;
            self.on_line += count as u64;
            (start, done) = (end + rules.gap.len(), done + count);
        }
    }
}
