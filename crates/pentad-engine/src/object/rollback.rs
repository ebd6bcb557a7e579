//! What open objects and attributes go back to when a transaction is rolled back.

use pentad_format::Address;

use super::Objects;
use super::attributes::Branch;
use crate::Result;
use crate::meta::Meta;
use crate::space::Kind;

/// The part of [`Objects`] that a transaction can change.
pub(crate) struct ObjectsMark {
    orphans: Vec<Address>,
    renames: Branch,
}

impl Objects {
    pub fn mark(&mut self) -> ObjectsMark {
        let orphans = self.pins.iter().filter(|(_, pin)| pin.is_orphan).map(|(address, _)| *address).collect();
        ObjectsMark { orphans, renames: self.renames.branch() }
    }

    /// Goes back to `mark`, when only the objects that `existed` did. It must be followed by [`reap`](super::reap).
    pub fn revert(&mut self, mark: ObjectsMark, existed: impl Fn(Address) -> bool) {
        self.renames.abandon(mark.renames);
        self.doomed.clear();
        self.pins.retain(|_, pin| pin.handles > 0);
        self.pins.values_mut().for_each(|pin| pin.is_orphan = false);
        self.revoked.extend(self.pins.keys().filter(|address| !existed(**address)));
        for orphan in mark.orphans {
            match self.pins.get_mut(&orphan) {
                Some(pin) => pin.is_orphan = true,
                None => self.doomed.push(orphan),
            }
        }
    }

    pub fn forget_listings(&mut self) {
        self.listings = Default::default();
    }
}

/// Finds room for a header, at an address that no handle of a rolled-back object has.
#[inline]
pub(super) fn allocate_header(meta: &mut Meta, size: u64) -> Result<Address> {
    if let Some(address) = meta.objects.reserved.as_mut().map_or(Ok(None), |reserved| reserved.take(size))? {
        meta.note_change();
        return Ok(address);
    }
    let (mut address, mut passed) = (meta.allocate(Kind::Header, size)?, Vec::new());
    while meta.objects.revoked.contains(&address) {
        passed.push(std::mem::replace(&mut address, meta.allocate(Kind::Header, size)?));
    }
    passed.into_iter().try_for_each(|unused| meta.free(Kind::Header, unused, size)).map(|()| address)
}
