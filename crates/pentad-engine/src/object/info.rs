//! What any object can say of itself.

use bstr::BString;
use pentad_format::header::{Header, MessageKind};
use pentad_format::object::{decode_old_time, decode_time, until_terminator};

use super::{Change, Object, ObjectSpec, Times, Usage, attributes, header, lifetime};
use crate::Result;

/// The facts that every object has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectInfo {
    /// The number of hard links to it, and of uses if it is a named type.
    pub link_count: u32,
    /// Its times; zero where they are not kept. A version 1 header keeps only `change`.
    pub times: Times,
    /// The number of its attributes.
    pub attribute_count: u64,
}

/// The file space that a set of links or attributes takes outside the header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IndexSize {
    /// The bytes in B-trees.
    pub index: u64,
    /// The bytes in heaps.
    pub heap: u64,
}

pub(super) fn spec(header: &Header) -> ObjectSpec {
    let prefix = header.prefix();
    let has_time = header.has(MessageKind::MODIFICATION_TIME) || header.has(MessageKind::OLD_MODIFICATION_TIME);
    ObjectSpec {
        track_times: prefix.times.is_some() || has_time,
        attribute_order: prefix.attribute_order,
        attribute_phases: prefix.attribute_phases.unwrap_or_default(),
        large_attributes: false,
    }
}

pub(super) fn times(header: &Header) -> Result<Times> {
    let change = match (header.find(MessageKind::MODIFICATION_TIME), header.find(MessageKind::OLD_MODIFICATION_TIME)) {
        (Some(message), _) => decode_time(message.data)?,
        (None, Some(message)) => decode_old_time(message.data)?,
        (None, None) => 0,
    };
    Ok(header.prefix().times.unwrap_or(Times { change, ..Times::default() }))
}

impl Object {
    /// Its link count, times and number of attributes.
    pub fn info(&self) -> Result<ObjectInfo> {
        self.file().view(|meta| {
            Ok(ObjectInfo {
                link_count: lifetime::count(meta, self.address())?,
                times: times(header::peek(meta, self.address())?)?,
                attribute_count: attributes::count(meta, self.address())?,
            })
        })
    }

    /// How its header's bytes are spent.
    pub fn header_usage(&self) -> Result<Usage> {
        self.file().view(|meta| Ok(header::peek(meta, self.address())?.usage()))
    }

    /// What it was created with. A version 1 header shows that it tracks times only if it has one.
    pub fn object_spec(&self) -> Result<ObjectSpec> {
        self.file().view(|meta| Ok(spec(header::peek(meta, self.address())?)))
    }

    /// Its comment, if it has one.
    pub fn comment(&self) -> Result<Option<BString>> {
        self.file().view(|meta| {
            let message = header::peek(meta, self.address())?.find(MessageKind::COMMENT);
            Ok(message.map(|message| until_terminator(message.data).into()))
        })
    }

    /// Sets its comment. An empty one is removed.
    pub fn set_comment(&self, comment: &[u8]) -> Result<()> {
        self.file().change_object(Change::SetComment { object: self.address(), comment })
    }

    /// Counts one link more or fewer, for programs that keep links of their own. Too low a count loses the object.
    pub fn adjust_link_count(&self, up: bool) -> Result<()> {
        self.file().change_object(Change::AdjustLinkCount { object: self.address(), up })
    }
}
