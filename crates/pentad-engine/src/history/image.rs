//! The bytes of one version, as a driver.

use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pentad_format::{Address, checksum_holds};
use pentad_store::{Driver, Traits};

use super::atlas::{Atlas, PAGE, View, by_page};
use super::table::{ABSENT, batches, checksum};
use crate::meta::Meta;
use crate::storage::Storage;
use crate::{Error, Result};

pub(crate) struct Image {
    name: String,
    /// The file that holds the version, in a state that does not change.
    storage: Arc<Storage>,
    block: u64,
    end: Address,
    atlas: Arc<Atlas>,
    /// As [`Atlas::view`] takes it.
    reach: Vec<u64>,
    pages: Vec<OnceLock<Box<View>>>,
}

impl Image {
    pub fn new(meta: &mut Meta, name: &str) -> Result<Self> {
        let storage = meta.storage.clone();
        let found = meta.history()?.and_then(|history| Some((history, history.position(name)?)));
        let (history, index) = found.ok_or_else(|| Error::not_found("version", name.as_bytes()))?;
        let (block, end) = (history.block, history.versions[index].end);
        let mut reach: Vec<_> = history.versions[..=index].iter().map(|version| version.end.div_ceil(block)).collect();
        (0..index).rev().for_each(|at| reach[at] = reach[at].min(reach[at + 1]));
        let atlas = history.atlas.get_or_init(|| Arc::new(Atlas::of(history))).clone();
        let pages = (0..end.div_ceil(block * PAGE)).map(|_| OnceLock::new()).collect();
        Ok(Self { name: name.into(), storage, block, end, atlas, reach, pages })
    }

    /// The checksums and the places of some blocks of one page.
    fn look_up(&self, numbers: &Range<u64>) -> (&[u64], &[Address]) {
        let (page, first) = ((numbers.start / PAGE) as usize, (numbers.start % PAGE) as usize);
        let view = self.pages[page].get_or_init(|| self.atlas.view(page, &self.reach));
        let part = first..first + (numbers.end - numbers.start) as usize;
        (&view.sums[part.clone()], &view.places[part])
    }

    /// Whether the checksums show that both hold the same bytes at these offsets.
    pub fn agrees_with(&self, other: &Self, offsets: Range<u64>) -> bool {
        let (base, end) = (self.storage.base, self.storage.base + self.end.min(other.end));
        (self.block, base) == (other.block, other.storage.base) && base <= offsets.start && offsets.end <= end && {
            let numbers = (offsets.start - base) / self.block..(offsets.end - base).div_ceil(self.block);
            by_page(numbers).all(|numbers| self.look_up(&numbers).0 == other.look_up(&numbers).0)
        }
    }

    /// Reads and verifies whole blocks, with one request for those that lie end to end.
    fn read_blocks(&self, first: u64, buffer: &mut [u8]) -> io::Result<()> {
        let size = self.block as usize;
        let mut rest = buffer;
        for batch in by_page(first..first + (rest.len() / size) as u64).flat_map(|part| batches(part, self.block)) {
            let (sums, places) = self.look_up(&batch);
            let mut expected = batch.zip(sums);
            for run in places.chunk_by(|a, b| a + self.block == *b) {
                let bytes = rest.split_off_mut(..run.len() * size).unwrap_or_default();
                self.storage.store.read(self.storage.base + run[0], bytes).map_err(io::Error::other)?;
                for (block, (number, &sum)) in bytes.chunks_mut(size).zip(&mut expected) {
                    match sum {
                        ABSENT => block.fill(0),
                        sum if !checksum_holds(sum, checksum(block)) => return Err(self.lost(number)),
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn lost(&self, number: u64) -> io::Error {
        let (name, len, address) = (&self.name, self.block, number * self.block);
        let why = format!(
            "version {name:?} has lost the {len} bytes at address {address}: they were damaged, \
             or overwritten by a library that does not keep versions"
        );
        io::Error::new(io::ErrorKind::InvalidData, why)
    }
}

impl Driver for Image {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        // Other programs own the user block, so all versions show the present one.
        let in_user_block = self.storage.base.saturating_sub(offset).min(buffer.len() as u64);
        let (front, mut rest) = buffer.split_at_mut(in_user_block as usize);
        self.storage.store.read(offset, front).map_err(io::Error::other)?;
        let (mut address, size) = (offset.saturating_sub(self.storage.base), self.block as usize);
        while !rest.is_empty() {
            let (number, skipped) = (address / self.block, (address % self.block) as usize);
            let is_whole = skipped == 0 && rest.len() >= size;
            let len = if is_whole { rest.len() / size * size } else { rest.len().min(size - skipped) };
            let part = rest.split_off_mut(..len).unwrap_or_default();
            if is_whole {
                self.read_blocks(number, part)?;
            } else {
                let mut block = vec![0; size];
                self.read_blocks(number, &mut block)?;
                part.copy_from_slice(&block[skipped..][..len]);
            }
            address += len as u64;
        }
        Ok(())
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.storage.base + self.end)
    }

    /// The file underneath has a cache. One here would read ahead, into blocks that may be lost and are not needed.
    fn traits(&self) -> Traits {
        let calling_thread_only = self.storage.store.driver().traits().calling_thread_only;
        Traits { in_memory: true, calling_thread_only, ..Traits::default() }
    }
}
