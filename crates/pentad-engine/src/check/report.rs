//! What a check finds.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use bstr::BString;
use pentad_format::Address;

use crate::{Error, Kind, Unverified};

/// The outcome of [`File::check`](crate::File::check). Objects go by a path, if one leads to them.
#[derive(Debug, Default)]
pub struct Report {
    /// The damage.
    pub problems: Vec<Problem>,
    /// What is odd but harmless, and what could not be verified.
    pub remarks: Vec<Remark>,
    /// The ranges that nothing uses and that are not recorded as free, in order.
    /// They include whatever only a damaged structure leads to.
    pub leaks: Vec<Range<Address>>,
    /// How many objects were reached.
    pub objects: u64,
    /// How many chunks they have.
    pub chunks: u64,
    /// How many datasets have stored checksums, and match them.
    pub verified: u64,
    /// The bytes in use.
    pub used: u64,
    /// The bytes that are recorded as free.
    pub free: u64,
}

impl Report {
    /// Whether nothing is damaged. Leaked space is no damage.
    pub fn is_sound(&self) -> bool {
        self.problems.is_empty()
    }

    /// Whether nothing is damaged, odd or unverified. Space may still be leaked.
    pub fn is_clean(&self) -> bool {
        self.is_sound() && self.remarks.is_empty()
    }

    /// The bytes in [`leaks`](Self::leaks).
    pub fn leaked(&self) -> u64 {
        self.leaks.iter().map(|leak| leak.end - leak.start).sum()
    }
}

/// A range of the file, and who claims it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    /// What it holds, or `None` if it is recorded as free.
    pub kind: Option<Kind>,
    /// Its first byte.
    pub address: Address,
    /// Its size. Neighbours of one kind and owner count as one.
    pub len: u64,
    /// The object that it belongs to.
    pub object: Option<BString>,
}

/// One piece of damage.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Problem {
    /// A structure is not as the format demands.
    Structure { object: Option<BString>, error: Error },
    /// The chunk whose first element is at `start` cannot be read.
    Chunk { object: Option<BString>, start: Vec<u64>, address: Address, error: Error },
    /// An object has more links than it counts, so removing one could delete it while it is in use.
    Undercounted { object: Option<BString>, address: Address, counted: u32, found: u64 },
    /// Two things claim the same bytes.
    Overlap(Extent, Extent),
    /// Something reaches past the end of the file.
    Outside(Extent),
}

/// Something that does no harm, or that could not be verified.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Remark {
    /// An object counts more links than it has, so its space will never be freed.
    Overcounted { object: Option<BString>, address: Address, counted: u32, found: u64 },
    /// A dataset's layout misstates the size of an element. libhdf5 refuses such a dataset from 2.0 on.
    ElementSize { object: Option<BString>, stated: u64, actual: u64 },
    /// Part of an object was passed over, as when a filter is missing.
    Unchecked { object: Option<BString>, error: Error },
    /// A dataset was created with checksums, but they say nothing about its data now.
    Unverified { object: Option<BString>, why: Unverified },
}

/// Starts a line with the object's path, quoted and escaped since it comes from the file.
fn name(out: &mut Formatter, object: &Option<BString>) -> fmt::Result {
    object.as_ref().map_or(Ok(()), |path| write!(out, "{path:?}: "))
}

impl Display for Extent {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let what = match self.kind {
            None => "free space",
            Some(Kind::Superblock) => "superblock",
            Some(Kind::BTree) => "index",
            Some(Kind::Raw) => "data",
            Some(Kind::GlobalHeap) => "global heap",
            Some(Kind::LocalHeap) => "heap or array block",
            Some(Kind::Header) => "header",
        };
        write!(out, "{} bytes of {what} at address {}", self.len, self.address)?;
        self.object.as_ref().map_or(Ok(()), |path| write!(out, " ({path:?})"))
    }
}

impl Display for Problem {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Structure { object, error } => name(out, object).and_then(|()| error.kind().fmt(out)),
            Self::Chunk { object, start, address, error } => {
                name(out, object)?;
                write!(out, "damaged chunk {start:?} at address {address}: {}", error.kind())
            }
            Self::Undercounted { object, address, counted, found } => {
                name(out, object)?;
                write!(out, "the header at address {address} counts {counted} links, but {found} lead to it")
            }
            Self::Overlap(first, second) => write!(out, "{first} overlap {second}"),
            Self::Outside(extent) => write!(out, "{extent} reach past the end of the file"),
        }
    }
}

impl Display for Remark {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Overcounted { object, address, counted, found } => {
                name(out, object)?;
                write!(out, "the header at address {address} counts {counted} links, but only {found} lead to it")
            }
            Self::ElementSize { object, stated, actual } => {
                name(out, object)?;
                write!(out, "its layout gives an element {stated} bytes, but its datatype gives it {actual}")
            }
            Self::Unchecked { object, error } => {
                name(out, object)?;
                write!(out, "not fully checked: {}", error.kind())
            }
            Self::Unverified { object, why } => {
                name(out, object)?;
                write!(out, "its data is unverified: {why}")
            }
        }
    }
}

/// A line for each problem and remark, then the totals.
impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.problems.iter().try_for_each(|problem| writeln!(out, "{problem}"))?;
        self.remarks.iter().try_for_each(|remark| writeln!(out, "note: {remark}"))?;
        let verdict = if self.is_sound() { "sound" } else { "DAMAGED" };
        let Self { objects, chunks, used, free, .. } = self;
        write!(
            out,
            "{verdict}: {objects} objects, {chunks} chunks; {used} bytes used, {free} free, {} leaked",
            self.leaked()
        )?;
        if self.verified == 0 { Ok(()) } else { write!(out, "; {} datasets match their checksums", self.verified) }
    }
}
