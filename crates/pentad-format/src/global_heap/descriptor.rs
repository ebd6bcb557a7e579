//! What points to an object of a global heap collection.

use crate::{Address, Decoder, Encoder, Result, Widths};

/// The place of one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlobalId {
    /// The collection's address.
    pub collection: Address,
    /// The object's number within it.
    pub index: u32,
}

impl GlobalId {
    /// Decodes an id. One with no address is null.
    #[inline]
    pub fn decode(input: &mut Decoder) -> Result<Option<Self>> {
        let (collection, index) = (input.optional_address()?, input.u32()?);
        Ok(collection.filter(|&address| address != 0).map(|collection| Self { collection, index }))
    }

    /// Encodes the id.
    pub fn encode(self, out: &mut Encoder) {
        out.address(self.collection);
        out.u32(self.index);
    }
}

/// A variable-length element that is not null. A null one is all zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// The number of items, or of a string's bytes.
    pub count: u32,
    /// The object that holds them.
    pub id: GlobalId,
}

impl Descriptor {
    /// Decodes an element.
    #[inline]
    pub fn decode(element: &[u8], widths: Widths) -> Result<Option<Self>> {
        if let (8, Ok(bytes)) = (widths.address, element.try_into()) {
            let fields = u128::from_le_bytes(bytes);
            let id = GlobalId { collection: (fields >> 32) as u64, index: (fields >> 96) as u32 };
            return Ok((id.collection != 0 && id.collection != u64::MAX).then_some(Self { count: fields as u32, id }));
        }
        let mut input = Decoder::new("variable-length element", element, widths);
        let count = input.u32()?;
        Ok(GlobalId::decode(&mut input)?.map(|id| Self { count, id }))
    }

    /// Fills `element`, whose size gives the width of the address.
    #[inline]
    pub fn encode(self, element: &mut [u8]) {
        let (count, address, index) =
            (self.count.to_le_bytes(), self.id.collection.to_le_bytes(), self.id.index.to_le_bytes());
        let write = |element: &mut [u8], width: usize| {
            let (middle, end) = element[4..].split_at_mut(width);
            let (low, high) = middle.split_at_mut(width.min(8));
            low.copy_from_slice(&address[..low.len()]);
            high.fill(0);
            end.copy_from_slice(&index);
            element[..4].copy_from_slice(&count);
        };
        // With the usual width spelt out, the copies become three moves.
        if element.len() == 16 { write(element, 8) } else { write(element, element.len() - 8) }
    }
}
