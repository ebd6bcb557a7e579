//! Earlier contents of a file, laid over its present ones.

use std::io;
use std::ops::Range;

use crate::ranges::{RangeMap, window};

/// Where a range's earlier bytes are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Image {
    /// Eight bytes that repeat from offset zero of the file, as zeros and most fill values do.
    Repeat([u8; 8]),
    /// In some other storage, this far from their own offset, modulo 2^64.
    Shifted(u64),
}

pub(crate) type Patches = RangeMap<Image>;

impl Image {
    /// The image of bytes that belong at `offset` and are stored at `source`.
    pub fn stored(offset: u64, source: u64) -> Self {
        Self::Shifted(source.wrapping_sub(offset))
    }

    /// The eight bytes whose repeats make up `bytes`, which belong at `offset`.
    pub fn period(offset: u64, bytes: &[u8]) -> Option<[u8; 8]> {
        let (mut word, rest) = bytes.split_first_chunk::<8>().map(|(word, rest)| (*word, rest))?;
        word.rotate_right((offset % 8) as usize);
        bytes.starts_with(rest).then_some(word)
    }

    /// Fills `buffer` with the bytes that belong at `offset`. `read` reads the other storage.
    pub fn read(
        self,
        offset: u64,
        buffer: &mut [u8],
        read: &dyn Fn(u64, &mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        match self {
            Self::Shifted(shift) => return read(offset.wrapping_add(shift), buffer),
            Self::Repeat(mut word) => {
                word.rotate_left((offset % 8) as usize);
                let (words, rest) = buffer.as_chunks_mut();
                words.fill(word);
                rest.copy_from_slice(&word[..rest.len()]);
            }
        }
        Ok(())
    }
}

impl Patches {
    /// Lays the patches over `buffer`, which belongs at `offset`.
    pub fn apply(
        &self,
        offset: u64,
        buffer: &mut [u8],
        read: &dyn Fn(u64, &mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut parts = self.within(crate::extent(offset, buffer));
        parts.try_for_each(|(part, image)| image.read(part.start, window(offset, buffer, &part), read))
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.within(0..u64::MAX).map(|(range, _)| range)
    }
}
