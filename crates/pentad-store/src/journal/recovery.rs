//! Decides which state a crashed file is in, and puts it there.

use std::sync::Arc;
use std::{fmt, io};

use super::inspect::{Found, Journal, Walk};
use crate::device::Device;
use crate::patches::Patches;
use crate::ranges::split;
use crate::{Driver, Error, Options, PAGE, Result, Traits};

/// What opening a file found of an earlier writer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// There was no journal.
    Clean,
    /// The writer did not close the file, but its last commit was whole.
    Complete,
    /// Changes that the writer had not committed were undone.
    RolledBack,
    /// The device had lost writes, so the file went back to its last sync point.
    ReturnedToSyncPoint,
    /// Something else changed the file after the journal was written, so the journal was not applied.
    Superseded,
}

impl fmt::Display for Recovery {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Clean => "there is no journal",
            Self::Complete => "the last flush was complete",
            Self::RolledBack => "undid the changes made since the last flush",
            Self::ReturnedToSyncPoint => "the device had lost writes: went back to the last sync point",
            Self::Superseded => "did not apply the journal, since another program has changed the file",
        })
    }
}

/// Recovers the file: on disk if it is writable, and otherwise in the device that is returned.
pub(crate) fn recover(device: Arc<Device>, options: &Options) -> Result<(Arc<Device>, Recovery)> {
    // To look on a server would cost many requests, and a file that needs its journal is fenced.
    let journal = if device.traits.remote { None } else { Journal::find(&device)? };
    let Some(journal) = journal else { return Ok((device, Recovery::Clean)) };
    let (kept, recovery) = journal.judge(&device, options.force)?;
    if options.writable && recovery != Recovery::Superseded {
        let must_sync = options.sync || journal.header.guards_sync_point;
        let sync = || if must_sync { device.driver.sync() } else { device.driver.flush() };
        journal.undo(&device, kept, &sync)?;
        sync()?;
        device.set_len(journal.start)?;
    } else if kept < journal.groups() {
        let recovered = Recovered { patches: journal.patches(kept), len: journal.start, device };
        return Ok((Arc::new(Device::new(Arc::new(recovered), options)?), recovery));
    }
    Ok((device, recovery))
}

impl Journal {
    /// How many groups to keep, and why.
    fn judge(&self, device: &Device, force: bool) -> Result<(usize, Recovery)> {
        let (fence, all) = (&self.header.fence, self.groups());
        let mut superblock = vec![0; fence.image.len()];
        device.read(fence.offset, &mut superblock)?;
        if superblock[..fence.seal] != fence.image[..fence.seal] {
            return Ok((all, Recovery::Superseded));
        }
        if let Some(kept) = self.header.verdict {
            return Ok((kept as usize, Recovery::RolledBack));
        }
        let Some(last) = all.checked_sub(1) else { return Ok((0, Recovery::Complete)) };
        let fenced = !superblock.is_empty() && superblock == fence.image;

        // Writes can have been lost only if the cache that they went to is gone.
        let same_cache = device.driver.incarnation().is_some_and(|now| now == self.header.incarnation);
        let may_have_lost = self.header.guards_sync_point && !same_cache;
        let mut walk = Walk::new(self, device);
        let mut found = walk.step(last, fenced)?;
        for group in (0..last).rev().filter(|_| may_have_lost) {
            if found == Found::Unknown || walk.step(group, false)? != Found::Whole {
                found = Found::Unknown;
                break;
            }
        }
        Ok(match found {
            Found::Whole => (all, Recovery::Complete),
            Found::Part => (last, Recovery::RolledBack),
            Found::Unknown if may_have_lost && !self.is_exhaustive() => (0, Recovery::ReturnedToSyncPoint),
            Found::Unknown if !fenced => (all, Recovery::Superseded),
            Found::Unknown if force => (last, Recovery::RolledBack),
            Found::Unknown => {
                let why = "a commit was cut short, and something else has changed the file since; \
                           `pentad recover --force` undoes the commit all the same";
                return Err(Error::Journal(why.into()));
            }
        })
    }

    /// Restores the state after the first `kept` commits. It can be cut short and run again (I8).
    pub fn undo(&self, device: &Device, kept: usize, sync: &dyn Fn() -> io::Result<()>) -> io::Result<()> {
        let mut patches = self.patches(kept);
        if patches.is_empty() {
            return Ok(());
        }
        // What the verdict keeps must be on the device before the verdict is.
        sync()?;
        let mut bytes = Vec::new();
        super::Header { verdict: Some(kept as u32), ..self.header.clone() }.encode(self.start, &mut bytes);
        device.write(self.start, &bytes)?;
        sync()?;

        let (fence, mut superblock) = (&self.header.fence, None);
        if !fence.image.is_empty() && patches.gaps(fence.range()).is_empty() {
            let image = superblock.insert(vec![0; fence.image.len()]);
            patches.apply(fence.offset, image, &|offset, buffer| device.read(offset, buffer))?;
            patches.remove(fence.range());
            device.write(fence.offset, &fence.image)?;
            device.driver.flush()?;
        }
        restore(device, &patches)?;
        device.driver.flush()?;
        superblock.map_or(Ok(()), |image| device.write(fence.offset, &image))
    }
}

/// Writes only the pages that differ, so that holes stay holes and a full disk is no obstacle.
fn restore(device: &Device, patches: &Patches) -> io::Result<()> {
    let (mut present, mut old) = (Vec::new(), Vec::new());
    for range in patches.ranges().flat_map(|range| split(range, 64 * PAGE)) {
        present.resize((range.end - range.start) as usize, 0);
        old.resize(present.len(), 0);
        device.read(range.start, &mut present)?;
        patches.apply(range.start, &mut old, &|offset, buffer| device.read(offset, buffer))?;
        let changed = split(range.clone(), PAGE).filter_map(|page| {
            let part = (page.start - range.start) as usize..(page.end - range.start) as usize;
            (present[part.clone()] != old[part.clone()]).then(|| (page.start, &old[part]))
        });
        device.write_batch(&changed.collect::<Vec<_>>())?;
    }
    Ok(())
}

/// A crashed file as recovery would leave it.
struct Recovered {
    device: Arc<Device>,
    patches: Patches,
    len: u64,
}

impl Driver for Recovered {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.device.read(offset, buffer)?;
        self.patches.apply(offset, buffer, &|offset, buffer| self.device.read(offset, buffer))
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.len)
    }

    fn traits(&self) -> Traits {
        Traits { in_memory: true, calling_thread_only: self.device.traits.calling_thread_only, ..Traits::default() }
    }
}
