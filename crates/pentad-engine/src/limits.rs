//! What a file may make us allocate. `docs/compatibility.md` states these limits.

use std::sync::LazyLock;

use foldhash::HashSet;
use pentad_format::Address;

use crate::meta::Meta;
use crate::{Error, Result, pool};

/// Any machine can spare this much, so most requests need not ask how much it has.
const LITTLE: u64 = 128 << 20;

/// Whether `len` bytes are at most half the memory of the machine or its control group. The system promises more than
/// it has, and kills the process that then uses it.
#[inline]
fn is_affordable(len: u64) -> bool {
    static HALF: LazyLock<u64> = LazyLock::new(|| pentad_store::system::memory().map_or(u64::MAX, |all| all / 2));
    len <= LITTLE || len <= *HALF
}

/// Fails unless a buffer whose size a file chose [`is_affordable`].
#[inline]
pub(crate) fn afford(len: usize) -> Result<()> {
    if is_affordable(len as u64) { Ok(()) } else { Err(Error::limit(format!("there is no memory for {len} bytes"))) }
}

/// Whether every thread may work on a chunk of `len` bytes at once, with the buffers that filters need.
#[inline]
pub(crate) fn affords_all_threads(len: u64) -> bool {
    len <= 1 << 20 || is_affordable(len.saturating_mul(4 * pool::threads() as u64))
}

/// The bytes that may still be taken from a file by following pointers. In a sound file each leads to bytes of its own,
/// so only pointers that lead to the same ones again and again can use it up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Quota(u64);

impl Quota {
    /// It leaves room for compression, and for writers that store equal strings once.
    #[inline]
    pub fn new(meta: &Meta) -> Self {
        Self(meta.space.end().saturating_mul(8).saturating_add(4 << 20))
    }

    /// Takes one item of `len` bytes, which is part of `whole`.
    #[inline]
    pub fn take(&mut self, whole: &str, len: usize) -> Result<()> {
        self.0 = self.0.checked_sub((len as u64).saturating_add(64)).ok_or_else(|| exceeded(whole))?;
        Ok(())
    }
}

#[cold]
fn exceeded(whole: &str) -> Error {
    let why = format!("{whole} would take far more than the whole file, since many pointers lead to the same bytes");
    pentad_format::Error::invalid("file", why).into()
}

/// The large groups that were listed since the file last changed. A walk holds the links of every group that it is in,
/// so all of them share one [`Quota`].
#[derive(Default)]
pub(crate) struct Listed {
    changes: u64,
    groups: HashSet<Address>,
    quota: Quota,
}

impl Listed {
    /// Counts a listing of `group`, which has left `rest` of a new quota.
    #[inline]
    pub fn add(meta: &mut Meta, group: Address, rest: Quota) -> Result<()> {
        let (changes, quota) = (meta.changes(), Quota::new(meta));
        let (this, len) = (&mut meta.objects.listed, quota.0.saturating_sub(rest.0));
        if len < 2048 {
            return Ok(());
        }
        if this.groups.is_empty() || this.changes != changes {
            *this = Self { changes, groups: HashSet::default(), quota };
        }
        if !this.groups.contains(&group) {
            this.quota.take("the links of all groups", len as usize)?;
            this.groups.insert(group);
        }
        Ok(())
    }
}
