//! What a multi file's superblock records of its members.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use bstr::ByteSlice;

use crate::spec::KINDS;

/// Which member holds each kind of data, and where the members lie.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub homes: [usize; KINDS],
    /// In the order in which `homes` first names them.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    /// What `homes` calls it.
    pub index: usize,
    pub start: u64,
    /// The bytes that are allocated.
    pub len: u64,
    pub name: OsString,
}

fn invalid(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("the layout of the multi file is impossible: {why}"))
}

impl Layout {
    /// Asks `entry` about each member that holds something.
    pub fn new(homes: [usize; KINDS], mut entry: impl FnMut(usize) -> Option<Entry>) -> io::Result<Self> {
        if homes.iter().any(|&home| home >= KINDS) {
            return Err(invalid("it names a kind of data that does not exist"));
        }
        let distinct = (0..KINDS).filter(|&kind| !homes[..kind].contains(&homes[kind]));
        let entries: Option<Vec<_>> = distinct.map(|kind| entry(homes[kind])).collect();
        let entries = entries.ok_or_else(|| invalid("it is cut short"))?;
        let mut spans: Vec<_> =
            entries.iter().map(|entry| (entry.start, entry.start.saturating_add(entry.len.max(1)))).collect();
        spans.sort_unstable();
        if entries[0].start != 0
            || spans.array_windows().any(|[first, next]| first.1 > next.0)
            || spans[spans.len() - 1].1 == u64::MAX
        {
            return Err(invalid("the members overlap, or the superblock's does not start at 0"));
        }
        Ok(Self { homes, entries })
    }

    pub fn decode(bytes: &[u8]) -> io::Result<Self> {
        let (map, rest) = bytes.split_first_chunk::<8>().ok_or_else(|| invalid("it is cut short"))?;
        let homes = std::array::from_fn(|kind| usize::from(map[kind]).checked_sub(1).unwrap_or(kind));
        let mut numbers = rest.as_chunks().0.iter().map(|&number| u64::from_le_bytes(number));
        let entry = |index| Some(Entry { index, start: numbers.next()?, len: numbers.next()?, name: OsString::new() });
        let mut layout = Self::new(homes, entry)?;
        let mut names = &rest[16 * layout.entries.len()..];
        for entry in &mut layout.entries {
            let len = names.find_byte(0).ok_or_else(|| invalid("it is cut short"))?;
            entry.name = names[..len].to_os_str_lossy().into_owned();
            names = names.get((len + 1).next_multiple_of(8)..).unwrap_or_default();
        }
        Ok(layout)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes: Vec<u8> = self.homes.iter().map(|&home| home as u8 + 1).chain([0, 0]).collect();
        bytes.extend(self.entries.iter().flat_map(|entry| [entry.start, entry.len]).flat_map(u64::to_le_bytes));
        for entry in &self.entries {
            bytes.extend(entry.name.as_encoded_bytes());
            bytes.resize((bytes.len() + 1).next_multiple_of(8), 0);
        }
        bytes
    }
}

impl Entry {
    /// Whether the name only adds an ending to the name of the whole, and so cannot lead to somebody else's file.
    pub fn is_beside_the_whole(&self) -> bool {
        self.name.as_encoded_bytes().starts_with(b"%s") && Path::new(&self.name).file_name() == Some(&self.name)
    }
}
