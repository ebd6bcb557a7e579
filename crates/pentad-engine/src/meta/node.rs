//! What a structure must offer to be kept in the metadata cache.

use std::any::Any;

use foldhash::HashSet;
use pentad_format::{Address, Decoder, Encoder, Widths};

use crate::storage::Storage;
use crate::{Error, Result};

/// How much space a SWMR writer is allowed to have allocated past the end of the file.
const UNWRITTEN: u64 = 1 << 30;

/// A decoded piece of metadata at one address: a header, a tree node, a heap block.
pub(crate) trait Node: Any + Clone + Send + Sync {
    /// What must be known beforehand to load one, such as a record size.
    type Context<'a>: Clone;

    /// Reads and decodes the node. Damage is given this address unless it has one.
    fn load(source: &mut Source, address: Address, context: Self::Context<'_>) -> Result<Self>;

    /// Encodes the node, in one piece or several.
    fn store(&self, sink: &mut Sink, address: Address) -> Result<()>;

    /// About how many bytes it keeps on the heap, or will once it is full.
    fn footprint(&self) -> usize;

    /// Whether programs go through many of its kind, and seldom come back to one.
    fn is_passing(&self) -> bool {
        false
    }
}

/// Where nodes are read from. Reads stay inside the allocated part of the file.
pub(crate) struct Source<'a> {
    pub(super) storage: &'a Storage,
    pub(super) scratch: &'a mut Vec<u8>,
    pub(super) end: Address,
    /// The addresses of objects that were rolled back, and still have handles.
    pub revoked: &'a HashSet<Address>,
    pub widths: Widths,
}

impl Source<'_> {
    /// Fails unless the file holds `len` bytes at `address`. Call it before allocating that many.
    #[inline]
    pub fn check(&self, structure: &'static str, address: Address, len: u64) -> Result<()> {
        if address.checked_add(len).is_some_and(|end| end <= self.end || self.has_grown_to(end)) {
            return Ok(());
        }
        Err(Error::damaged(structure, address, format!("its {len} bytes reach past the end of the file")))
    }

    /// Whether a SWMR writer may have allocated up to `end`. It need not have written that far.
    #[cold]
    fn has_grown_to(&self, end: Address) -> bool {
        let (store, is_near) = (&self.storage.store, |len: u64| end <= len.saturating_add(UNWRITTEN));
        self.storage.is_followed && (is_near(self.end) || (store.refresh().is_ok() && is_near(store.len())))
    }

    /// A cursor over the `len` bytes at `address`.
    #[inline]
    pub fn read(&mut self, structure: &'static str, address: Address, len: u64) -> Result<Decoder<'_>> {
        self.check(structure, address, len)?;
        let len = len as usize;
        if self.scratch.len() < len {
            *self.scratch = zeroed(len)?;
        }
        self.storage.read(address, &mut self.scratch[..len])?;
        Ok(Decoder::new(structure, &self.scratch[..len], self.widths))
    }

    /// Like [`read`](Self::read), but stops at the end of the file: for a structure of unknown size.
    #[inline]
    pub fn read_up_to(&mut self, structure: &'static str, address: Address, len: u64) -> Result<Decoder<'_>> {
        let len = if self.storage.is_followed { len } else { len.min(self.end.saturating_sub(address)).max(1) };
        self.read(structure, address, len)
    }

    /// The `len` bytes at `address`, for a node that keeps them.
    pub fn read_vec(&mut self, structure: &'static str, address: Address, len: u64) -> Result<Vec<u8>> {
        self.check(structure, address, len)?;
        let mut bytes = zeroed(len as usize)?;
        self.storage.read(address, &mut bytes)?;
        Ok(bytes)
    }
}

/// A buffer whose size a file chose: too large a one is an error, not the end of the process.
pub(crate) fn zeroed(len: usize) -> Result<Vec<u8>> {
    crate::limits::afford(len)?;
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::limit(format!("there is no memory for {len} bytes")))
}

/// Where nodes are written to.
pub(crate) struct Sink<'a> {
    pub(super) storage: &'a Storage,
    pub(super) scratch: &'a mut Vec<u8>,
    pub widths: Widths,
}

impl Sink<'_> {
    /// Writes what `encode` produces at `address`.
    #[inline]
    pub fn put(&mut self, address: Address, encode: impl FnOnce(&mut Encoder)) -> Result<()> {
        self.scratch.clear();
        encode(&mut Encoder::new(self.scratch, self.widths));
        self.storage.write(address, self.scratch)
    }

    /// Writes bytes that are encoded already.
    pub fn put_bytes(&mut self, address: Address, bytes: &[u8]) -> Result<()> {
        self.storage.write(address, bytes)
    }
}
