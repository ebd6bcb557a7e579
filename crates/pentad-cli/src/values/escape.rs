//! Strings, labels and bytes, with the escapes of libhdf5's tools.

use std::sync::LazyLock;

use super::{Escapes, Style};
use crate::console::Text;

/// The longest run of one character that is written out, where runs are counted.
const LONGEST_RUN: usize = 8;

/// How each byte is written, where that is not as itself.
pub struct Table([Option<Box<[u8]>>; 256]);

static TABLES: [LazyLock<Table>; 3] = [
    LazyLock::new(|| Table::new(Escapes::Few)),
    LazyLock::new(|| Table::new(Escapes::All)),
    LazyLock::new(|| Table::new(Escapes::Percent)),
];

impl Table {
    pub fn of(escapes: Escapes) -> &'static Self {
        &TABLES[escapes as usize]
    }

    fn new(escapes: Escapes) -> Self {
        Self(std::array::from_fn(|byte| {
            // The tools widen a signed character, and their readers expect the result.
            let (byte, widened) = (byte as u8, byte as i8 as u32);
            let text = match (escapes, byte) {
                (Escapes::Percent, b'!'..=b'~') => return None,
                (Escapes::Percent, _) => format!("%{widened:02x}"),
                (Escapes::Few, b'\n' | b'\r') => format!("{}{:11}", char::from(byte), ""),
                (Escapes::Few, b'"' | b'\\' | 8 | 12 | b'\t') => return None,
                (_, _) if let Some(letter) = letter(byte) => format!("\\{}", char::from(letter)),
                (_, b' '..=b'~') => return None,
                _ => format!("\\{widened:03o}"),
            };
            Some(text.into_bytes().into())
        }))
    }

    #[inline]
    pub fn write(&self, text: &[u8], out: &mut Vec<u8>) {
        let mut rest = text;
        while let Some((at, escape)) = self.find(rest) {
            out.extend_from_slice(&rest[..at]);
            let run = rest[at..].iter().take_while(|&&byte| byte == rest[at]).count();
            match <[u8; 4]>::try_from(escape) {
                // Padding, which is most of many a string.
                Ok(escape) => out.extend(std::iter::repeat_n(escape, run).flatten()),
                Err(_) => (0..run).for_each(|_| out.extend_from_slice(escape)),
            }
            rest = &rest[at + run..];
        }
        out.extend_from_slice(rest);
    }

    #[inline]
    fn find(&self, text: &[u8]) -> Option<(usize, &[u8])> {
        text.iter().enumerate().find_map(|(at, &byte)| Some((at, self.0[usize::from(byte)].as_deref()?)))
    }
}

fn letter(byte: u8) -> Option<u8> {
    b"\"\\\x08\x0c\n\r\t".iter().position(|&special| special == byte).map(|at| b"\"\\bfnrt"[at])
}

/// Appends `byte` as it would stand in a C string.
pub fn octal(byte: u8, out: &mut Vec<u8>) {
    match letter(byte) {
        Some(letter) => out.extend([b'\\', letter]),
        None if matches!(byte, b' '..=b'~') => out.push(byte),
        None => format_args!("\\{byte:03o}").append_to(out),
    }
}

/// Appends `text` in quotes.
#[inline]
pub fn write_string(text: &[u8], style: &Style, out: &mut Vec<u8>) {
    let table = Table::of(style.escapes);
    let quote = |text: &[u8], out: &mut Vec<u8>| {
        out.push(b'"');
        table.write(text, out);
        out.push(b'"');
    };
    let (mut done, mut at) = (0, 0);
    for run in text.chunk_by(|a, b| a == b).take_while(|_| style.counts_repeats) {
        if run.len() > LONGEST_RUN {
            if done < at {
                (done > 0).then_some(" ").append_to(out);
                quote(&text[done..at], out);
            }
            ((at > 0).then_some(" "), "'").append_to(out);
            table.write(&run[..1], out);
            ("' repeats ", run.len() - 1, " times").append_to(out);
            done = at + run.len();
        }
        at += run.len();
    }
    if done < text.len() || text.is_empty() {
        (done > 0).then_some(" ").append_to(out);
        quote(&text[done..], out);
    }
}

/// An enumeration's label as it stands among values.
pub fn label(name: &[u8]) -> Vec<u8> {
    let (mut out, mut bytes) = (Vec::with_capacity(name.len()), name.iter());
    while let Some(&byte) = bytes.next() {
        let start = out.len();
        match byte {
            b'\'' | b'?' => out.extend([b'\\', byte]),
            7 => out.extend(b"\\a"),
            11 => out.extend(b"\\v"),
            _ => octal(byte, &mut out),
        }
        // The tools never escape two bytes in a row.
        if out.len() > start + 1 {
            out.extend(bytes.next());
        }
    }
    out
}

/// Bytes in hexadecimal: `0x1f`, or `1f:00`.
pub struct Hex<'a>(pub &'a [u8]);

impl Text for Hex<'_> {
    #[inline]
    fn append_to(&self, out: &mut Vec<u8>) {
        let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble & 15)];
        (self.0.len() == 1).then_some("0x").append_to(out);
        out.extend(self.0.iter().flat_map(|&byte| [digit(byte >> 4), digit(byte), b':']));
        out.truncate(out.len() - self.0.len().min(1));
    }
}
