//! Collections that no one else knows of yet, on their way into the file.

use std::ops::Range;

use pentad_format::Address;
use pentad_format::global_heap::Packer;

use crate::storage::Storage;
use crate::{Core, Result};

/// Whoever wants one object reads its whole collection, so libhdf5 too stops at this size.
pub(super) const MAX_SIZE: usize = 64 << 10;

/// An object that makes a collection larger than this gets one of its own.
pub(super) const LONE_SIZE: usize = MAX_SIZE / 4;

pub(super) struct Load {
    pub packer: Packer,
    /// Where the sealed ones belong, with neighbours joined.
    places: Vec<Range<Address>>,
}

impl Load {
    pub fn new(file: &Core) -> Self {
        Self { packer: Packer::new(file.widths()), places: Vec::new() }
    }

    /// Says where the next sealed collection belongs.
    pub fn place(&mut self, place: Range<Address>) {
        match self.places.last_mut() {
            Some(last) if last.end == place.start => last.end = place.end,
            _ => self.places.push(place),
        }
    }

    /// Writes the sealed collections, and forgets them even if that fails.
    pub fn write(&mut self, storage: &Storage) -> Result<()> {
        let mut rest = self.packer.sealed();
        let outcome = self.places.drain(..).try_for_each(|place| {
            storage.write(place.start, rest.split_off(..(place.end - place.start) as usize).unwrap_or_default())
        });
        self.packer.clear();
        outcome
    }
}
