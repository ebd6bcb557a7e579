//! A header message as raw bytes.

/// The type number of a header message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageKind(pub u16);

#[expect(missing_docs, reason = "these are the specification's names")]
impl MessageKind {
    pub const NULL: Self = Self(0x00);
    pub const DATASPACE: Self = Self(0x01);
    pub const LINK_INFO: Self = Self(0x02);
    pub const DATATYPE: Self = Self(0x03);
    pub const OLD_FILL_VALUE: Self = Self(0x04);
    pub const FILL_VALUE: Self = Self(0x05);
    pub const LINK: Self = Self(0x06);
    pub const EXTERNAL_FILES: Self = Self(0x07);
    pub const LAYOUT: Self = Self(0x08);
    pub const BOGUS: Self = Self(0x09);
    pub const GROUP_INFO: Self = Self(0x0a);
    pub const PIPELINE: Self = Self(0x0b);
    pub const ATTRIBUTE: Self = Self(0x0c);
    pub const COMMENT: Self = Self(0x0d);
    pub const OLD_MODIFICATION_TIME: Self = Self(0x0e);
    pub const SHARED_TABLE: Self = Self(0x0f);
    pub const CONTINUATION: Self = Self(0x10);
    pub const SYMBOL_TABLE: Self = Self(0x11);
    pub const MODIFICATION_TIME: Self = Self(0x12);
    pub const BTREE_K: Self = Self(0x13);
    pub const DRIVER_INFO: Self = Self(0x14);
    pub const ATTRIBUTE_INFO: Self = Self(0x15);
    pub const REFERENCE_COUNT: Self = Self(0x16);
    pub const FILE_SPACE_INFO: Self = Self(0x17);
    pub const CACHE_IMAGE: Self = Self(0x18);
}

impl MessageKind {
    pub(super) const KNOWN: usize = 0x19;

    /// Whether a valid file can hold this kind.
    #[inline]
    pub fn is_known(self) -> bool {
        usize::from(self.0) < Self::KNOWN && self != Self::BOGUS
    }

    /// Whether messages of this kind can be shared among objects.
    #[inline]
    pub fn is_shareable(self) -> bool {
        use MessageKind as K;
        matches!(self, K::DATASPACE | K::DATATYPE | K::OLD_FILL_VALUE | K::FILL_VALUE | K::PIPELINE | K::ATTRIBUTE)
    }
}

/// The bits of a message's flags.
pub mod flags {
    /// The message never changes.
    pub const CONSTANT: u8 = 1;
    /// The data only says where the message is.
    pub const SHARED: u8 = 2;
    /// The message must not be shared.
    pub const NEVER_SHARE: u8 = 4;
    /// A writer that does not know the kind must refuse the object.
    pub const NEEDED_TO_WRITE: u8 = 8;
    /// A writer that does not know the kind must set [`WAS_UNKNOWN`].
    pub const MARK_IF_UNKNOWN: u8 = 16;
    /// The object was changed by a writer that did not know the kind.
    pub const WAS_UNKNOWN: u8 = 32;
    /// The message is here, and the file's index of shared messages lists it.
    pub const SHAREABLE: u8 = 64;
    /// A reader that does not know the kind must refuse the object.
    pub const NEEDED_TO_READ: u8 = 128;
}

/// One message of an object header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    /// What the data is.
    pub kind: MessageKind,
    /// See [`flags`].
    pub flags: u8,
    /// An attribute's place in creation order, if the header tracks that.
    pub order: u16,
    /// The encoded message.
    pub data: &'a [u8],
}

impl<'a> Message<'a> {
    /// A message with no place in creation order.
    #[inline]
    pub fn new(kind: MessageKind, flags: u8, data: &'a [u8]) -> Self {
        Self { kind, flags, order: 0, data }
    }

    /// Whether the data only says where the message is.
    #[inline]
    pub fn is_shared(&self) -> bool {
        self.flags & flags::SHARED != 0
    }
}
