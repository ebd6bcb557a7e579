//! The two ends of data that lies outside its element: variable-length data and references.

use pentad_format::datatype::ReferenceKind;
use pentad_format::reference::Reference;

use crate::Result;

/// What a descriptor points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// Text, without a terminator.
    String,
    /// Elements of this many bytes each.
    Sequence(usize),
}

impl Item {
    /// The bytes in each unit that a descriptor's length counts.
    #[inline]
    pub fn unit(self) -> usize {
        if let Self::Sequence(size) = self { size } else { 1 }
    }
}

/// Follows the descriptors in elements that are being read. A descriptor of zeros is null everywhere.
pub trait Source {
    /// The data behind `descriptor`, or `None` if it is null.
    fn load(&mut self, descriptor: &[u8], item: Item) -> Result<Option<&[u8]>>;

    /// The reference that `descriptor` holds.
    fn load_reference(&mut self, descriptor: &[u8], kind: ReferenceKind) -> Result<Reference>;

    /// Until the matching [`leave_sequence`](Self::leave_sequence), descriptors come from the sequence last loaded.
    /// A source that does not trust them can thus bound what one element leads to.
    fn enter_sequence(&mut self) {}

    /// Ends the latest [`enter_sequence`](Self::enter_sequence).
    fn leave_sequence(&mut self) {}

    /// A source of the same data for another thread, if there can be one.
    fn twin(&self) -> Option<Box<dyn Source + Send + '_>> {
        None
    }
}

/// Keeps the data of elements that are being written, and makes their descriptors.
///
/// On entry `descriptor` holds whatever the destination held, so a sink whose caller supplies the old elements can
/// release what they pointed to. Descriptors nested in a sequence arrive as zeros.
pub trait Sink {
    /// Keeps `data`, where `None` is null, and writes the whole of `descriptor`.
    fn store(&mut self, data: Option<&[u8]>, item: Item, descriptor: &mut [u8]) -> Result<()>;

    /// Writes `reference` as the whole of `descriptor`.
    fn store_reference(&mut self, reference: &Reference, kind: ReferenceKind, descriptor: &mut [u8]) -> Result<()>;

    /// A sink to the same effect for another thread, if there can be one. It is given no references.
    fn twin(&self) -> Option<Box<dyn Sink + Send + '_>> {
        None
    }
}
