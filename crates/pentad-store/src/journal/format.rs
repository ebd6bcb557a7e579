//! The journal's bytes, as `docs/safety.md` describes them.

use std::io;
use std::ops::Range;

use twox_hash::XxHash3_64;

use super::Fence;
use crate::patches::Image;
use crate::ranges::split;
use crate::{Error, PAGE, Result, extent};

const MAGIC: [u8; 8] = *b"\x89PENTADJ";

/// A journal of version 1 starts at a multiple of [`PAGE`], and one of version 2 at another multiple of [`SECTOR`].
const VERSIONS: [u16; 2] = [1, 2];

/// A journal's room is a power of two less this, so the file's length says whether to look for one, and where.
pub(super) const SHORTFALL: u64 = 13;

/// The unit in which a device may keep or lose a write. A header fits in one.
pub(super) const SECTOR: u64 = 512;

/// The bytes of a record before its entries, and after them.
pub(super) const RECORD_PREFIX: usize = 5;
const CHECKSUM: usize = 8;

/// No record is longer, and no entry that must be read whole.
pub(super) const LONGEST_RECORD: u64 = 4 << 20;

const REPEAT: u8 = 0x80;
const UNDECIDED: u32 = u32::MAX;

/// The XXH3-64 of `bytes`.
pub fn digest(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

pub(super) fn sector_sum(bytes: &[u8]) -> [u8; 4] {
    (digest(bytes) as u32).to_le_bytes()
}

/// Where the journal of a file of this length may start, nearest the end first.
pub(super) fn candidates(len: u64) -> impl Iterator<Item = u64> {
    let end = len.checked_add(SHORTFALL).filter(|end| end % SECTOR == 0);
    (SECTOR.ilog2()..63).map_while(move |power| end?.checked_sub(1 << power))
}

fn take<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

fn seal(out: &mut Vec<u8>, from: usize, seed: u64) {
    let checksum = XxHash3_64::oneshot_with_seed(seed, &out[from..]);
    out.extend(checksum.to_le_bytes());
}

/// The bytes before the checksum, if it is right. A fuzzer's build takes any.
fn unseal(bytes: &[u8], seed: u64) -> Option<&[u8]> {
    let (body, checksum) = bytes.split_last_chunk()?;
    (cfg!(fuzzing) || XxHash3_64::oneshot_with_seed(seed, body) == u64::from_le_bytes(*checksum)).then_some(body)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Header {
    /// Tells this journal's records from those of an earlier one in the same place.
    pub salt: u64,
    /// Whether the journal reaches back to a sync point.
    pub guards_sync_point: bool,
    /// [`Driver::incarnation`](crate::Driver::incarnation), or zero.
    pub incarnation: u64,
    /// Once an undo has begun, how many commits it keeps.
    pub verdict: Option<u32>,
    pub fence: Fence,
}

impl Header {
    pub(super) fn size(&self) -> usize {
        44 + self.fence.image.len() + CHECKSUM
    }

    /// Appends the header of a journal that starts at `start`.
    pub(super) fn encode(&self, start: u64, out: &mut Vec<u8>) {
        let from = out.len();
        out.extend(MAGIC);
        out.extend(VERSIONS[usize::from(!start.is_multiple_of(PAGE))].to_le_bytes());
        out.extend((self.size() as u16).to_le_bytes());
        out.extend([self.guards_sync_point.into(), 0]);
        out.extend((self.fence.seal as u16).to_le_bytes());
        out.extend(self.verdict.unwrap_or(UNDECIDED).to_le_bytes());
        [self.salt, self.incarnation, self.fence.offset].iter().for_each(|field| out.extend(field.to_le_bytes()));
        out.extend(&self.fence.image);
        seal(out, from, start);
    }

    /// Decodes the sector at `start`, if it holds a header.
    pub(super) fn decode(start: u64, sector: &[u8]) -> Result<Option<Self>> {
        let frame = || {
            let mut input = sector.strip_prefix(&MAGIC)?;
            let (version, size) = (u16::from_le_bytes(take(&mut input)?), u16::from_le_bytes(take(&mut input)?));
            Some((version, unseal(sector.get(..size.into())?, start)?.get(12..)?))
        };
        match frame() {
            None => Ok(None),
            Some((version, fields)) if VERSIONS.contains(&version) => Ok(Self::decode_fields(start, fields)),
            Some((version, _)) => Err(Error::Journal(format!("it has version {version}, which needs a later Pentad"))),
        }
    }

    fn decode_fields(start: u64, mut input: &[u8]) -> Option<Self> {
        let [flags, _] = take(&mut input)?;
        let seal = usize::from(u16::from_le_bytes(take(&mut input)?));
        let verdict = Some(u32::from_le_bytes(take(&mut input)?)).filter(|kept| *kept != UNDECIDED);
        let mut field = || take(&mut input).map(u64::from_le_bytes);
        let (salt, incarnation, offset) = (field()?, field()?, field()?);
        let is_sound = seal <= input.len() && offset.checked_add(input.len() as u64)? <= start;
        let fence = Fence { offset, image: input.to_vec(), seal };
        is_sound.then_some(Self { salt, guards_sync_point: flags & 1 != 0, incarnation, verdict, fence })
    }
}

/// What an entry says of its range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The old bytes, and a checksum of each sector of the new.
    Change = 1,
    /// The old bytes. Anything may be written there until the commit.
    Loosen = 2,
    /// The bytes as they are, since later commits may change them without waiting for the device.
    Keep = 3,
    /// The superblock that the fence is about to replace.
    Fence = 4,
    /// Only a checksum of bytes that were written without an entry.
    Check = 5,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub role: Role,
    pub range: Range<u64>,
    /// The old bytes, unless this is a [`Role::Check`].
    pub image: Image,
    /// Where the entry's checksums lie in the file.
    pub sums: u64,
}

/// A record being built.
#[derive(Default)]
pub(crate) struct Record {
    pub(super) bytes: Vec<u8>,
    start: usize,
}

impl Record {
    /// The last record of a commit.
    pub const COMMIT: u8 = 1;
    /// No commit will follow this one in this journal.
    pub const LAST: u8 = 2;

    /// Starts a record behind whatever `bytes` holds.
    pub(super) fn begin(&mut self) {
        self.start = self.bytes.len();
        self.bytes.extend([0; RECORD_PREFIX]);
    }

    fn entry(&mut self, role: Role, range: &Range<u64>) {
        let mut entry = [role as u8; 17];
        entry[1..9].copy_from_slice(&range.start.to_le_bytes());
        entry[9..].copy_from_slice(&(range.end - range.start).to_le_bytes());
        self.bytes.extend_from_slice(&entry);
    }

    /// Adds an entry whose old bytes `read` supplies.
    pub fn image(
        &mut self,
        role: Role,
        range: Range<u64>,
        read: impl FnOnce(&mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let tag = self.bytes.len();
        self.entry(role, &range);
        let image = self.bytes.len();
        self.bytes.resize(image + (range.end - range.start) as usize, 0);
        read(&mut self.bytes[image..])?;
        if let Some(word) = Image::period(range.start, &self.bytes[image..]) {
            self.bytes[tag] |= REPEAT;
            self.bytes.truncate(image);
            self.bytes.extend(word);
        }
        Ok(())
    }

    /// Adds a [`Role::Change`] whose bytes are at hand.
    pub fn change(&mut self, offset: u64, old: &[u8], new: &[u8]) {
        self.entry(Role::Change, &extent(offset, old));
        self.bytes.extend_from_slice(old);
        self.sums(offset, new);
    }

    /// Adds an entry whose old bytes are known to be zeros.
    pub fn zeros(&mut self, role: Role, range: Range<u64>) {
        let tag = self.bytes.len();
        self.entry(role, &range);
        self.bytes[tag] |= REPEAT;
        self.bytes.extend([0; 8]);
    }

    /// Adds new bytes to a [`Role::Change`]. They may come in parts that meet at the edges of sectors.
    pub fn sums(&mut self, offset: u64, data: &[u8]) {
        for sector in split(extent(offset, data), SECTOR) {
            self.bytes.extend(sector_sum(&data[(sector.start - offset) as usize..(sector.end - offset) as usize]));
        }
    }

    pub fn check(&mut self, range: Range<u64>, digest: u64) {
        self.entry(Role::Check, &range);
        self.bytes.extend(digest.to_le_bytes());
    }

    /// Completes the record. `position` is where `bytes` will lie, counted from the journal's start.
    pub(super) fn finish(&mut self, flags: u8, salt: u64, position: u64) {
        let size = (self.bytes.len() - self.start + CHECKSUM) as u32;
        self.bytes[self.start..][..4].copy_from_slice(&size.to_le_bytes());
        self.bytes[self.start + 4] = flags;
        seal(&mut self.bytes, self.start, salt.wrapping_add(position + self.start as u64));
    }

    /// Appends the entries of the record at `position` in the journal at `start`, and returns its flags.
    pub(super) fn decode(bytes: &[u8], salt: u64, start: u64, position: u64, entries: &mut Vec<Entry>) -> Option<u8> {
        let body = unseal(bytes, salt.wrapping_add(position))?;
        let (prefix, mut input) = body.split_first_chunk::<RECORD_PREFIX>()?;
        let here = |rest: &[u8]| start + position + (body.len() - rest.len()) as u64;
        while let Some([tag]) = take(&mut input) {
            let roles = [Role::Change, Role::Loosen, Role::Keep, Role::Fence, Role::Check];
            let role = roles.into_iter().find(|role| *role as u8 == tag & !REPEAT)?;
            let (offset, len) = (u64::from_le_bytes(take(&mut input)?), u64::from_le_bytes(take(&mut input)?));
            let range = offset..offset.checked_add(len).filter(|end| *end <= start && len <= LONGEST_RECORD)?;
            let mut image = Image::stored(offset, here(input));
            if tag & REPEAT != 0 {
                image = Image::Repeat(take(&mut input)?);
            } else if role != Role::Check {
                input.split_off(..len as usize)?;
            }
            let sums = here(input);
            match role {
                Role::Change => _ = input.split_off(..4 * split(range.clone(), SECTOR).count())?,
                Role::Check => _ = take::<8>(&mut input)?,
                _ => {}
            }
            entries.push(Entry { role, range, image, sums });
        }
        Some(prefix[4])
    }
}
