//! The header message that leads to the checksums, and whether it can be believed.

use pentad_format::data_sums::Anchor;
use pentad_format::header::{Header, Message, flags};
use pentad_format::layout::Layout;
use pentad_format::{Address, Cause, Decoder, Encoder, product};
use pentad_store::checksum::UNIT;

use crate::dataset::{Dataset, DatasetCreation, Messages};
use crate::index::sums::SumTable;
use crate::meta::Meta;
use crate::object::header;
use crate::{Core, Error, ObjectSpec, Result};

/// Whether reads of a dataset are verified against stored checksums.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ChecksumState {
    /// It was created without any.
    #[default]
    Absent,
    /// They are.
    Verified,
    /// It was created with checksums, but they say nothing about its data now.
    Unverified(Unverified),
}

/// Why a dataset's checksums are not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unverified {
    /// Another library has opened it for writing.
    #[error("a library that does not keep its checksums has opened it for writing")]
    Changed,
    /// Another library has copied it.
    #[error("it is a copy by a library that does not keep checksums")]
    Copied,
    /// They have a format that this release does not know.
    #[error("its checksums are from a later release of Pentad")]
    LaterRelease,
    /// The file is being read in SWMR mode.
    #[error("a SWMR writer may be changing it")]
    Swmr,
}

/// What a header says of its dataset's checksums.
#[derive(Clone, Copy, Default)]
pub(crate) struct Claim {
    pub state: ChecksumState,
    /// The table whose space belongs to the dataset, whether or not its sums are still true.
    pub table: Option<SumTable>,
}

impl Claim {
    /// `has_blocks` says whether the elements are in the file, and outside the header.
    #[inline]
    pub fn of(header: &Header, has_blocks: bool, is_followed: bool) -> Result<Self> {
        let Some((_, message)) = header.checksum_anchor() else { return Ok(Self::default()) };
        let unverified = |why, table| Ok(Self { state: ChecksumState::Unverified(why), table });
        let anchor = match Anchor::decode(&mut Decoder::new("checksum message", message.data, header.widths())) {
            Err(error) if matches!(error.cause(), Cause::Version(_)) => {
                return unverified(Unverified::LaterRelease, None);
            }
            decoded => decoded.map_err(|error| Error::from(error).at(header.address()))?,
        };
        let table = anchor.table.map(SumTable);
        let is_own = anchor.owner == header.address() && header.prefix().has_wide_size;
        match () {
            // The header's own checksum covers compact data, and every library keeps that.
            () if !has_blocks && table.is_none() => Ok(Self { state: ChecksumState::Verified, table }),
            () if !is_own || has_blocks != table.is_some() => unverified(Unverified::Copied, None),
            () if message.flags & flags::WAS_UNKNOWN != 0 => unverified(Unverified::Changed, table),
            () if is_followed => unverified(Unverified::Swmr, table),
            () => Ok(Self { state: ChecksumState::Verified, table }),
        }
    }

    /// The table, if its sums are true.
    #[inline]
    pub fn trusted_table(&self) -> Option<SumTable> {
        self.table.filter(|_| self.state == ChecksumState::Verified)
    }
}

impl DatasetCreation {
    /// Whether such a dataset can have [`checksums`](Self::checksums): its elements must be in its own file.
    pub fn allows_checksums(&self) -> bool {
        self.has_own_elements()
    }
}

/// Fails where others write elements, or see them, apart from the commit that holds their checksums.
fn check_writer(core: &Core, doing: &str) -> Result<()> {
    match () {
        () if core.ranks().is_some() => Err(Error::unsupported(format!("{doing} in a file that ranks share"))),
        () if core.is_swmr() => Err(Error::unsupported(format!("{doing} in SWMR mode"))),
        () => Ok(()),
    }
}

/// Fails if a new dataset asks for checksums that it cannot have.
#[inline]
pub(in crate::dataset) fn check_creation(core: &Core, creation: &DatasetCreation) -> Result<()> {
    match creation.checksums {
        false => Ok(()),
        true if !creation.allows_checksums() => Err(Error::unsupported("a virtual or external dataset with checksums")),
        true => check_writer(core, "creating a dataset with checksums"),
    }
}

/// Makes the header of a dataset with checksums from its other messages, and completes its `description`.
pub(in crate::dataset) fn create_header(
    meta: &mut Meta,
    spec: &ObjectSpec,
    (messages, min_size): (&[Message], usize),
    description: &mut Messages,
) -> Result<Address> {
    let (mut anchor, widths) = (Anchor { owner: 0, table: None }, meta.widths);
    let encode = |anchor: Anchor| {
        let mut bytes = Vec::new();
        anchor.encode(&mut Encoder::new(&mut bytes, widths));
        bytes
    };
    // That asks for a header of version 2, which has a checksum of its own.
    let (spec, draft) = (ObjectSpec { large_attributes: true, ..*spec }, encode(anchor));
    anchor.owner = header::create(meta, &spec, &[messages, &[Anchor::message(&draft)]].concat(), min_size)?;

    let units = |elements: u64| elements.saturating_mul(description.datatype.size as u64).div_ceil(UNIT as u64);
    let max = description.dataspace.max_dims();
    let expected = match &description.layout {
        Layout::Compact(_) => None,
        Layout::Chunked(chunking) => {
            let grid = max.iter().zip(&chunking.dims).map(|(dim, &side)| dim.div_ceil(side));
            Some(grid.fold(units(product(&chunking.dims)), u64::saturating_mul))
        }
        _ => Some(units(product(max))),
    };
    let table = expected.map(|units| SumTable::create(meta, units)).transpose()?;
    anchor.table = table.map(|table| table.0);
    let (slot, _) = header::peek(meta, anchor.owner)?.checksum_anchor().expect("it has just been added");
    header::data_mut(meta, anchor.owner, slot)?[..draft.len()].copy_from_slice(&encode(anchor));
    description.checksums = Claim { state: ChecksumState::Verified, table };
    Ok(anchor.owner)
}

impl Dataset {
    /// Whether its reads are verified against stored checksums.
    #[inline]
    pub fn checksum_state(&self) -> ChecksumState {
        self.shared().checksums.state
    }

    /// Fails if a change to its elements would leave its checksums behind.
    #[inline]
    pub(in crate::dataset) fn check_keeps_checksums(&self) -> Result<()> {
        let claim = &self.shared().checksums;
        match claim.state {
            ChecksumState::Verified if claim.table.is_some() => {
                check_writer(self.file(), "changing a dataset with checksums")
            }
            ChecksumState::Unverified(Unverified::LaterRelease) => {
                Err(Error::unsupported("changing a dataset whose checksums are from a later release of Pentad"))
            }
            _ => Ok(()),
        }
    }
}
