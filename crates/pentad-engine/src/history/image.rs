//! The bytes of one version, as a driver.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use pentad_format::{Address, checksum_holds};
use pentad_store::{Driver, Traits};

use super::table::{ABSENT, Table, batches, checksum};
use crate::meta::Meta;
use crate::storage::Storage;
use crate::{Error, Result};

pub(crate) struct Image {
    name: String,
    /// The file that holds the version, in a state that does not change.
    storage: Arc<Storage>,
    block: u64,
    end: Address,
    table: Table,
    /// Where each block is to be found.
    places: Vec<Address>,
}

impl Image {
    pub fn new(meta: &mut Meta, name: &str) -> Result<Self> {
        let storage = meta.storage.clone();
        let found = meta.history()?.and_then(|history| Some((history, history.position(name)?)));
        let (history, index) = found.ok_or_else(|| Error::not_found("version", name.as_bytes()))?;
        let (block, table) = (history.block, history.table_after(index + 1));
        let mut places: Vec<_> = (0..table.0.len() as u64).map(|number| number * block).collect();
        for saved in &history.saved {
            for (number, _) in saved.run.blocks().filter(|&(number, sum)| sum != ABSENT && table.get(number) == sum) {
                places[number as usize] = saved.address + (number - saved.run.first) * block;
            }
        }
        Ok(Self { name: name.into(), storage, block, end: history.versions[index].end, table, places })
    }

    /// Whether the checksums show that both hold the same bytes at these offsets.
    pub fn agrees_with(&self, other: &Self, offsets: Range<u64>) -> bool {
        let (base, end) = (self.storage.base, self.storage.base + self.end.min(other.end));
        (self.block, base) == (other.block, other.storage.base) && base <= offsets.start && offsets.end <= end && {
            let mut numbers = (offsets.start - base) / self.block..(offsets.end - base).div_ceil(self.block);
            numbers.all(|number| self.table.get(number) == other.table.get(number))
        }
    }

    /// Reads and verifies whole blocks, with one request for those that lie end to end.
    fn read_blocks(&self, first: u64, buffer: &mut [u8]) -> io::Result<()> {
        let size = self.block as usize;
        let mut rest = buffer;
        for batch in batches(first..first + (rest.len() / size) as u64, self.block) {
            let mut number = batch.start as usize;
            for run in self.places[number..batch.end as usize].chunk_by(|a, b| a + self.block == *b) {
                let bytes = rest.split_off_mut(..run.len() * size).unwrap_or_default();
                self.storage.store.read(self.storage.base + run[0], bytes).map_err(io::Error::other)?;
                for block in bytes.chunks_mut(size) {
                    match self.table.0[number] {
                        ABSENT => block.fill(0),
                        sum if !checksum_holds(sum, checksum(block)) => return Err(self.lost(number as u64)),
                        _ => {}
                    }
                    number += 1;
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

    fn write(&self, _: u64, _: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::ReadOnlyFilesystem.into())
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.storage.base + self.end)
    }

    fn set_len(&self, _: u64) -> io::Result<()> {
        Err(io::ErrorKind::ReadOnlyFilesystem.into())
    }

    /// The file underneath has a cache. One here would read ahead, into blocks that may be lost and are not needed.
    fn traits(&self) -> Traits {
        let calling_thread_only = self.storage.store.driver().traits().calling_thread_only;
        Traits { in_memory: true, calling_thread_only, ..Traits::default() }
    }
}
