//! The bytes of elements on their way to and from the engine.

use pentad_array::Arena;

use super::{Element, H5Type};
use crate::{Error, Result};

const OVERRUN: &str = "a type uses more bytes than its SIZE";

/// Receives the bytes of one value.
pub struct Writer<'a> {
    rest: &'a mut [u8],
    pub(crate) arena: &'a mut Arena,
}

impl<'a> Writer<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a mut [u8], arena: &'a mut Arena) -> Self {
        Self { rest: bytes, arena }
    }

    /// Adds `bytes`.
    ///
    /// # Panics
    /// If that makes more than [`Element::SIZE`].
    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        self.rest.split_off_mut(..bytes.len()).expect(OVERRUN).copy_from_slice(bytes);
    }

    /// Adds a descriptor of a string or of a sequence's elements.
    #[inline]
    pub(crate) fn put_indirect(&mut self, data: &[u8]) {
        let descriptor = self.arena.push(data);
        self.put(&descriptor);
    }

    /// Encodes `values` one after another into `bytes`.
    #[inline]
    pub(crate) fn pack<'v, T: Element + 'v>(
        values: impl Iterator<Item = &'v T>,
        bytes: &mut [u8],
        arena: &mut Arena,
    ) -> Result<()> {
        bytes
            .chunks_exact_mut(T::SIZE)
            .zip(values)
            .try_for_each(|(bytes, value)| value.encode(&mut Writer::new(bytes, arena)))
    }
}

/// Gives the bytes of one value.
pub struct Reader<'a> {
    rest: &'a [u8],
    pub(crate) arena: &'a Arena,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], arena: &'a Arena) -> Self {
        Self { rest: bytes, arena }
    }

    /// The next `count` bytes.
    ///
    /// # Panics
    /// If that makes more than [`Element::SIZE`].
    #[inline]
    pub fn take(&mut self, count: usize) -> &'a [u8] {
        self.rest.split_off(..count).expect(OVERRUN)
    }

    /// What the next descriptor points to. A null one is empty.
    #[inline]
    pub(crate) fn take_indirect(&mut self) -> Result<&'a [u8]> {
        Ok(self.arena.get(self.take(Arena::PLACEMENT.sequence)).map_err(Error::from)?.unwrap_or_default())
    }

    /// Decodes the values that follow each other in `bytes`.
    #[inline]
    pub(crate) fn unpack<T: H5Type>(bytes: &'a [u8], arena: &'a Arena) -> impl Iterator<Item = Result<T>> {
        bytes.chunks_exact(T::SIZE).map(|bytes| T::decode(&mut Reader::new(bytes, arena)))
    }
}
