//! The bytes before the superblock, which HDF5 leaves to the user.

use crate::{Error, File, Operation, Result};

impl File {
    /// Reads the user block from `offset` on.
    pub fn read_user_block(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        self.check_in_user_block(offset, into.len())?;
        self.storage.store.read(offset, into).map_err(|error| Error::from(error).in_file(self.name()))
    }

    /// Writes into the user block, as part of the next commit.
    pub fn write_user_block(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.apply(Operation::UserBlock(offset, bytes)).map(drop)
    }

    pub(crate) fn store_user_block(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.check_in_user_block(offset, bytes.len())?;
        self.storage.store.write(offset, bytes).map_err(|error| self.poison(error.into()))
    }

    fn check_in_user_block(&self, offset: u64, len: usize) -> Result<()> {
        if offset.saturating_add(len as u64) > self.user_block() {
            let why = format!("the user block has only {} bytes", self.user_block());
            return Err(Error::invalid(why).in_file(self.name()));
        }
        Ok(())
    }
}
