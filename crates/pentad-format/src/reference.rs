//! References as values, whichever way they are stored.

use bstr::BString;

use crate::Address;

/// What a reference element points to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reference {
    /// The object's header, or `None` for a null reference.
    pub object: Option<Address>,
    /// The file that holds the object, if it is not the one that holds the reference.
    pub file: Option<BString>,
    /// The part of the object that is meant.
    pub part: Part,
}

/// The part of an object that a reference means.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Part {
    /// The object itself.
    #[default]
    Whole,
    /// Some of a dataset's elements.
    Region {
        /// The rank of the dataset, where the stored form gives it.
        rank: Option<u32>,
        /// A serialised selection.
        selection: Vec<u8>,
    },
    /// The attribute of this name.
    Attribute(BString),
}

impl Reference {
    /// A reference to a whole object in the same file.
    pub fn to_object(address: Address) -> Self {
        Self { object: Some(address), ..Self::default() }
    }
}
