//! Making a dead writer's file plain HDF5 again.

use std::path::Path;

use pentad_format::superblock::{OPEN_FOR_SWMR, OPEN_FOR_WRITING};
use pentad_store::{Commit, Mode, Options, Recovery, Store};

use super::commit::{encode, fence};
use super::driver::is_divided;
use super::open::{find_superblock, true_end};
use crate::{Access, Error, ErrorKind, Result, tiers};

/// What [`recover`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recovered {
    /// What became of the journal that Pentad left.
    pub journal: Recovery,
    /// Whether a writer's mark was cleared from the superblock.
    pub cleared_mark: bool,
    /// By how many bytes the superblock's end of file was raised, to cover all that such a writer had written.
    pub adopted: u64,
    /// The version that was moved into the file from a burst buffer that its writers had left.
    pub persisted: Option<u64>,
}

/// Recovers the file at `path` on disk, and clears the mark of a writer that has died.
///
/// Unless a lock proves that the writer is dead, it needs [`Options::force`]. A sound file is not opened for writing.
pub fn recover(path: impl AsRef<Path>, access: &Access) -> Result<Recovered> {
    let path = path.as_ref();
    let open = |mode| {
        let options = Options { writable: mode != Mode::Read, swmr: false, ..access.store.clone() };
        Ok(Store::open(access.driver.open(path, mode)?, &options)?)
    };
    let needs_work = |store: Store| {
        let (is_clean, status) = (store.recovery() == Recovery::Clean, status_of(&store)?);
        check_writer_is_dead(&store, status, is_clean, access.store.force).map(|()| !is_clean || status != 0)
    };
    // It comes first, since the buffer would take a recovered file for one that somebody else has changed.
    let folder = access.names_plain_file().then(|| access.buffer.folder(path)).and_then(|folder| folder.ok());
    let drained = folder.map_or(Ok(None), |folder| tiers::drain(path, access, folder));
    let persisted = drained.map_err(|error| error.in_file(path))?;
    let outcome = open(Mode::Read).and_then(needs_work).and_then(|needs_work| match needs_work {
        true => repair(&open(Mode::ReadWrite)?, access.store.force),
        false => Ok(Recovered { journal: Recovery::Clean, cleared_mark: false, adopted: 0, persisted: None }),
    });
    outcome.map(|recovered| Recovered { persisted, ..recovered }).map_err(|error| error.in_file(path))
}

fn status_of(store: &Store) -> Result<u8> {
    Ok(find_superblock(store)?.status & (OPEN_FOR_WRITING | OPEN_FOR_SWMR))
}

fn check_writer_is_dead(store: &Store, status: u8, is_clean: bool, force: bool) -> Result<()> {
    let why = match () {
        () if force || (is_clean && status == 0) => return Ok(()),
        () if status & OPEN_FOR_SWMR != 0 => {
            "a SWMR writer holds no lock, so it may be alive; if it is not, use --force"
        }
        () if !store.is_locked() => "without a lock its writer may be alive; if it is not, use --force",
        () => return Ok(()),
    };
    Err(ErrorKind::InUse(why.into()).into())
}

fn repair(store: &Store, force: bool) -> Result<Recovered> {
    let (journal, status) = (store.recovery(), status_of(store)?);
    // A writer may have come since the first look.
    check_writer_is_dead(store, status, journal == Recovery::Clean, force)?;
    let mut superblock = find_superblock(store)?;
    let stated = superblock.end;
    if status == 0 && store.len() < stated {
        return Err(ErrorKind::Truncated { actual: store.len(), expected: stated }.into());
    }
    superblock.end = true_end(store, &superblock);
    if superblock.driver_info.is_some() && store.driver().info().is_none() && store.len() < stated {
        return Err(Error::invalid("it is one member of several: name the whole, and its driver"));
    }
    // The superblock of a multi file gives the end of its own member.
    let end = if is_divided(store) { store.len() } else { superblock.end };
    store.set_committed_end(end.min(store.len()));
    superblock.status = 0;
    store.set_fence(fence(&superblock));
    if status != 0 {
        store.write(superblock.base, &encode(&superblock))?;
    }
    store.close(Some(&Commit { end, durable: true }))?;
    Ok(Recovered { journal, cleared_mark: status != 0, adopted: superblock.end - stated, persisted: None })
}
