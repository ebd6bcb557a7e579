//! Who has which bytes of the file.

mod manager;
mod ranges;

use pentad_format::Address;

pub(crate) use self::manager::StoredManager;
pub(crate) use self::ranges::Ranges;
use crate::meta::Meta;
use crate::{Error, Result};

/// What a range of the file is for. These are the classes of the multi driver and of free-space managers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// The superblock and driver information.
    Superblock,
    /// Nodes of B-trees, and symbol table nodes.
    BTree,
    /// Elements of datasets.
    Raw,
    /// Collections of variable-length data.
    GlobalHeap,
    /// Local heaps, and the direct blocks of fractal heaps.
    LocalHeap,
    /// Object headers, and the headers of other structures.
    Header,
}

pub(crate) struct Space {
    end: Address,
}

impl Space {
    pub fn new(end: Address) -> Self {
        Self { end }
    }

    /// The first address past all that is allocated.
    #[inline]
    pub fn end(&self) -> Address {
        self.end
    }
}

impl Meta {
    /// Finds room for `len` bytes, which read as zeros.
    pub fn allocate(&mut self, _kind: Kind, len: u64) -> Result<Address> {
        let address = self.space.end;
        self.space.end = address.checked_add(len).ok_or_else(|| Error::limit("the file has run out of addresses"))?;
        self.note_change();
        Ok(address)
    }

    /// Gives back a range, and forgets the node that starts it.
    pub fn free(&mut self, _kind: Kind, address: Address, len: u64) -> Result<()> {
        if len == 0 {
            return Ok(());
        }
        self.note_change();
        self.forget(address);
        Ok(())
    }

    /// Lengthens a range by `extra` bytes where it is, if that is possible.
    pub fn try_extend(&mut self, kind: Kind, address: Address, len: u64, extra: u64) -> Result<bool> {
        Ok(address + len == self.space.end && self.allocate(kind, extra).is_ok())
    }
}
