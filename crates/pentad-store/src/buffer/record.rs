//! What the log says. With [`State`] these types are its format: a change to them needs a new version of it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::state::State;

/// Names a member, a segment, a part of a transaction or a replica. It is random, and never zero.
pub type Id = u64;

/// One state of the file: a version, or a later form of it that holds the same objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    /// The version's number.
    pub version: u64,
    /// How many forms of it came before.
    pub revision: u32,
}

/// Where a stretch starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Place {
    pub segment: Id,
    pub offset: u64,
}

/// Bytes that lie end to end in a segment, and never change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stretch {
    pub(super) place: Place,
    pub(super) len: u64,
    /// The bytes that each sum covers.
    pub(super) unit: u32,
    pub(super) sums: Vec<u32>,
    /// Whether every read verifies it. Moving it to another tier always does.
    pub is_verified: bool,
}

/// What a range of a version holds. One that has no source is as the file has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Source {
    Zeros,
    /// Nothing that the version needs. It reads as zeros.
    Free,
    /// A stretch, whose first byte would belong at this offset, modulo 2^64.
    Stored(Place, u64),
}

pub(super) type Extents = Vec<(Range<u64>, Source)>;

/// Sources for some ranges, with the stretches that they bring in.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Patch {
    pub extents: Extents,
    pub stretches: Vec<Stretch>,
}

/// What a process may do with a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Read versions, and make replicas.
    Reader,
    /// Take part in transactions, and persist.
    Writer,
    /// Make each version alone.
    SoleWriter,
}

/// One participant's share of a transaction.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Part {
    /// It names the file of its operations and the segment of its elements.
    pub id: Id,
    pub(super) member: Id,
    /// Where parts overlap, the one of higher rank wins.
    pub rank: u64,
    pub(super) is_done: bool,
}

/// A file's length, and when it last changed, in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub len: u64,
    pub time: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Record {
    /// All that came before. Each log starts with one.
    State(Box<State>),
    /// The log goes on in the next file.
    Moved,

    Joined {
        member: Id,
        role: Role,
    },
    Left {
        member: Id,
    },
    Pinned {
        member: Id,
        version: u64,
    },
    Released {
        member: Id,
        version: u64,
    },

    /// With `peers`, the part is that of one of so many leaders.
    Entered {
        number: u64,
        part: Part,
        peers: Option<u32>,
    },
    Done {
        number: u64,
        part: Id,
        leads: bool,
    },
    Depends {
        number: u64,
        lower: u64,
    },
    Reserved {
        number: u64,
        block: Range<u64>,
    },
    Aborted {
        number: u64,
        cause: String,
    },
    Skipped {
        numbers: Range<u64>,
    },
    /// The member goes on writing to the segment `rolling`. The objects at `deaths` have been deleted.
    Committed {
        key: Key,
        end: u64,
        patch: Patch,
        member: Id,
        rolling: Option<Id>,
        deaths: Vec<u64>,
    },

    /// From here on the file may be in this state, or in the one before.
    Persisting {
        key: Key,
    },
    /// Bytes that an older version read from the file until now.
    Saved {
        key: Key,
        patch: Patch,
    },
    /// The file is about to be written to, at this time.
    Touching {
        time: u64,
    },
    Persisted {
        stamp: Option<Stamp>,
    },
    /// These extents are to be read from the file.
    Evicted {
        extents: Extents,
    },
    Replicated {
        replica: Id,
        key: Key,
        patch: Patch,
    },
    ReplicaEvicted {
        replica: Id,
    },
    /// Nothing needs these any more.
    Swept {
        stretches: Vec<Place>,
        segments: Vec<Id>,
    },
}
