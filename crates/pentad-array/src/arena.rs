//! Variable-length data and references in safe memory.

use pentad_format::datatype::{Placement, ReferenceKind};
use pentad_format::reference::Reference;

use crate::{Error, Item, Result, Sink, Source};

/// Holds what elements point to. Their descriptors are positions in the arena, so no bytes can make it unsafe.
///
/// `&Arena` is a [`Source`] too, for an arena that is shared.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arena {
    bytes: Vec<u8>,
    references: Vec<Reference>,
}

impl Arena {
    /// The sizes of an arena's descriptors: a position counted from one, and for data a length in bytes.
    pub const PLACEMENT: Placement =
        Placement { string: 16, sequence: 16, object_reference: 8, region_reference: 8, revised_reference: 8 };

    /// An empty arena.
    pub fn new() -> Self {
        Self::default()
    }

    /// Its data and its references, in which descriptors give positions.
    pub fn into_parts(self) -> (Vec<u8>, Vec<Reference>) {
        (self.bytes, self.references)
    }

    /// The reverse of [`into_parts`](Self::into_parts).
    pub fn from_parts(bytes: Vec<u8>, references: Vec<Reference>) -> Self {
        Self { bytes, references }
    }

    /// Forgets everything, and keeps the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.references.clear();
    }

    /// About how much memory is in use.
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(self.references.as_slice())
    }

    /// A sink into it that fails once more than `limit` bytes are in use.
    pub fn bounded(&mut self, limit: usize) -> Bounded<'_> {
        Bounded { arena: self, limit, is_over: false }
    }

    /// Keeps a string or the elements of a sequence, and returns the descriptor.
    #[inline]
    pub fn push(&mut self, data: &[u8]) -> [u8; 16] {
        let descriptor = [self.bytes.len() as u64 + 1, data.len() as u64];
        self.bytes.extend_from_slice(data);
        bytemuck::cast(descriptor)
    }

    /// Keeps a reference, and returns the descriptor.
    pub fn push_reference(&mut self, reference: Reference) -> [u8; 8] {
        if reference == Reference::default() {
            return [0; 8];
        }
        self.references.push(reference);
        (self.references.len() as u64).to_ne_bytes()
    }

    /// The string or sequence behind `descriptor`, or `None` if it is null.
    #[inline]
    pub fn get(&self, descriptor: &[u8]) -> Result<Option<&[u8]>> {
        let [position, length]: [u64; 2] = bytemuck::try_pod_read_unaligned(descriptor).map_err(|_| foreign())?;
        let Some(start) = position.checked_sub(1) else { return Ok(None) };
        let data = self.bytes.get(start as usize..).and_then(|rest| rest.get(..length as usize));
        data.map(Some).ok_or_else(foreign)
    }

    /// All the references that it keeps, to change in place.
    pub fn references_mut(&mut self) -> &mut [Reference] {
        &mut self.references
    }

    /// The reference behind `descriptor`.
    pub fn reference(&self, descriptor: &[u8]) -> Result<Reference> {
        let position: u64 = bytemuck::try_pod_read_unaligned(descriptor).map_err(|_| foreign())?;
        let Some(index) = position.checked_sub(1) else { return Ok(Reference::default()) };
        self.references.get(index as usize).cloned().ok_or_else(foreign)
    }
}

#[cold]
fn foreign() -> Error {
    Error::Indirect("a descriptor does not belong to this arena".into())
}

impl Source for Arena {
    fn load(&mut self, descriptor: &[u8], _: Item) -> Result<Option<&[u8]>> {
        self.get(descriptor)
    }

    fn load_reference(&mut self, descriptor: &[u8], _: ReferenceKind) -> Result<Reference> {
        self.reference(descriptor)
    }
}

impl Source for &Arena {
    fn load(&mut self, descriptor: &[u8], _: Item) -> Result<Option<&[u8]>> {
        self.get(descriptor)
    }

    fn load_reference(&mut self, descriptor: &[u8], _: ReferenceKind) -> Result<Reference> {
        self.reference(descriptor)
    }
}

impl Sink for Arena {
    fn store(&mut self, data: Option<&[u8]>, _: Item, descriptor: &mut [u8]) -> Result<()> {
        let descriptor: &mut [u8; 16] = descriptor.try_into().map_err(|_| foreign())?;
        let no_memory = |_| Error::Indirect("the elements point to more than fits in memory".into());
        self.bytes.try_reserve(data.map_or(0, <[u8]>::len)).map_err(no_memory)?;
        *descriptor = data.map_or([0; 16], |data| self.push(data));
        Ok(())
    }

    fn store_reference(&mut self, reference: &Reference, _: ReferenceKind, descriptor: &mut [u8]) -> Result<()> {
        let descriptor: &mut [u8; 8] = descriptor.try_into().map_err(|_| foreign())?;
        *descriptor = self.push_reference(reference.clone());
        Ok(())
    }
}

/// An arena that refuses to grow past a limit.
pub struct Bounded<'a> {
    arena: &'a mut Arena,
    limit: usize,
    is_over: bool,
}

impl Bounded<'_> {
    /// Whether it has refused something.
    pub fn is_over(&self) -> bool {
        self.is_over
    }
}

impl Sink for Bounded<'_> {
    #[inline]
    fn store(&mut self, data: Option<&[u8]>, item: Item, descriptor: &mut [u8]) -> Result<()> {
        self.is_over = self.arena.size() > self.limit;
        if self.is_over {
            return Err(Error::Indirect("the elements point to too much data".into()));
        }
        self.arena.store(data, item, descriptor)
    }

    fn store_reference(&mut self, reference: &Reference, kind: ReferenceKind, descriptor: &mut [u8]) -> Result<()> {
        self.arena.store_reference(reference, kind, descriptor)
    }
}
