//! Opening, flushing and closing a file on all ranks at once.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use pentad_store::{Commit, Locking, Mode, Store};

use super::commit::{Committed, Occasion, fence};
use super::{Core, File, create, driver, open};
use crate::driver::DriverSpec;
use crate::ranks::{Meetings, Ranks, Replica, SharedFile};
use crate::{Access, Communicator, Creation, Error, ErrorKind, Result, tiers};

/// How much of the file's start the first rank reads for all.
const HEAD: u64 = 64 << 10;

/// The least space that is set aside for metadata at a time. Where elements lie between, it takes many writes.
const METADATA_BLOCK: u64 = 16 << 10;

const CLOSED: &str = "the ranks have closed the file";

/// Opens a file, or creates it if given a `creation`.
pub(super) fn join(
    communicator: &dyn Communicator,
    path: &Path,
    (mode, creation): (Mode, Option<&Creation>),
    access: &Access,
) -> Result<File> {
    let (communicator, mut access) = (communicator.duplicate()?, access.clone());
    let meetings = Meetings::new(communicator.clone());
    let what = if creation.is_some() { "creating the file" } else { "opening the file" };
    let settings = (mode as u8, access.alignment.multiple, access.alignment.threshold, format!("{creation:?}"));
    meetings.begin(what, path.file_name().unwrap_or_default().as_encoded_bytes(), &settings)?;
    access.store.writable = mode != Mode::Read;
    meetings.meet(match creation {
        _ if access.store.swmr => Err(Error::unsupported("SWMR on a file that ranks share")),
        _ if !matches!(access.driver, DriverSpec::Sec2) => Err(Error::unsupported("this driver for ranks")),
        creation => creation.map_or(Ok(()), |creation| create::plan(creation, &access).map(drop)),
    })?;

    let (is_first, options) = (meetings.rank == 0, access.store.clone());
    let open_file = |mode| {
        let driver = communicator.open(path, mode)?;
        Ok(Arc::new(SharedFile::new(driver, meetings.counters.clone(), &options, creation.is_some())))
    };
    let prepared = if is_first { prepare(path, mode, &access, open_file) } else { Ok(Default::default()) };
    let len = prepared.as_ref().map_or(0, |prepared| prepared.1);
    let ((file, _, head), [len]) = meetings.meet_with(prepared, [len])?;
    let head = if len > 0 { meetings.broadcast(0, head)? } else { head };

    (access.store.locking, access.metadata_block) = (Locking::Off, access.metadata_block.max(METADATA_BLOCK));
    let others_mode = if mode == Mode::Read { mode } else { Mode::ReadWrite };
    let loaded = file.map_or_else(|| open_file(others_mode), Ok).and_then(|file| {
        let replica = Replica::new(file.clone(), len, head, access.store.writable);
        let driver = Box::new(replica.clone());
        let mut core = match creation {
            Some(creation) => create::build(driver, path, creation, &access)?,
            None => open::load(Store::open(driver, &access.store)?, path, &access, driver::load)?,
        };
        core.access.store.locking = options.locking;
        let end = if creation.is_some() { 0 } else { core.gate.get_mut().superblock.end };
        file.note_committed(Commit { end, durable: false });
        Ok((core, file, replica, end))
    });
    let (core, shared, replica, end) = meetings.meet(loaded)?;
    if core.is_writable() {
        replica.drop_head();
        if len > end {
            // New space must read as zeros, whatever a killed job has left there.
            meetings.meet(if is_first { shared.driver().set_len(end).map_err(Error::from) } else { Ok(()) })?;
        }
    }
    let file = File::new(core, None);
    file.storage.ranks.get_or_init(|| Ranks::new(file.core(), meetings, shared, replica));
    if creation.is_some() { file.flush().map(|()| file) } else { Ok(file) }
}

/// The first rank locks the file for all, and gives it with its length and its first bytes.
fn prepare(
    path: &Path,
    mode: Mode,
    access: &Access,
    open_file: impl FnOnce(Mode) -> Result<Arc<SharedFile>>,
) -> Result<(Option<Arc<SharedFile>>, u64, Vec<u8>)> {
    // Ranks write straight to the file, so it must first have all that an earlier job left in a buffer.
    if let Some(folder) = access.has_buffer().then(|| access.buffer.folder(path).ok()).flatten() {
        tiers::drain(path, access, folder)?;
    }
    let file = open_file(mode)?;
    file.lock(mode)?;
    let len = file.driver().len()?;
    let mut head = vec![0; len.min(HEAD) as usize];
    file.read(0, &mut head)?;
    Ok((Some(file), len, head))
}

impl Core {
    /// Commits on all ranks. The caller holds the gate alone.
    ///
    /// If any rank closes the file, it is closed on those that would leave it to their last handle too.
    pub(super) fn commit_together(&self, ranks: &Ranks, committed: &mut Committed, occasion: Occasion) -> Result<()> {
        let (meetings, is_leaving) = (&ranks.meetings, matches!(occasion, Occasion::Close | Occasion::Leave));
        let what = if is_leaving { "closing the file" } else { "flushing the file" };
        if is_leaving && self.poison.cause().is_some_and(|cause| cause == CLOSED) {
            return Ok(());
        }
        let failure = ranks.failure.lock().take();
        let values = [
            (occasion == Occasion::Close).into(),
            (occasion == Occasion::Sync || ranks.file.is_sync_due(is_leaving)).into(),
            (!ranks.deferred.is_empty()).into(),
            failure.as_ref().map_or(0, |_| meetings.size - meetings.rank) as u64,
        ];
        let mut closes = occasion == Occasion::Close;
        let outcome = meetings.begin(what, b"", &()).and_then(|_| {
            let ((), [any_closes, durable, has_deferred, failed]) =
                meetings.meet_with(self.check_unpoisoned(), values)?;
            closes = any_closes > 0;
            let failed = (failed > 0).then(|| meetings.size - failed as usize);
            let why = failed.map(|rank| meetings.broadcast(rank, failure.unwrap_or_default().into())).transpose()?;
            if has_deferred > 0 {
                ranks.merge_deferred()?;
            }
            if self.is_writable() {
                self.publish(ranks, committed, closes, durable > 0)?;
            } else if closes {
                meetings.meet(ranks.file.unlock())?;
            }
            Ok(failed.zip(why))
        });
        let outcome = outcome.map_err(|error| self.poison(error));
        if closes {
            _ = ranks.file.unlock();
            meetings.end(CLOSED);
            self.poison.set(CLOSED.into());
            committed.is_closed = true;
        }
        let Some((rank, why)) = outcome? else { return Ok(()) };
        let why = format!("an independent write failed on rank {rank}: {}", why.as_bstr());
        Err(Error::from(ErrorKind::Ranks(why)).in_file(self.name()))
    }

    /// Brings the file to the state that every rank has in memory.
    fn publish(&self, ranks: &Ranks, committed: &mut Committed, closes: bool, durable: bool) -> Result<()> {
        let Ranks { meetings, file, replica, .. } = ranks;
        // MPI-IO promises others a sight of what was written only after a sync on both sides, or a close.
        let must_show = file.driver().traits().shared && !closes;
        let sync = |is_due| if is_due { file.driver().sync().map_err(Error::from) } else { Ok(()) };
        let occasion = if closes { Occasion::Close } else { Occasion::Flush };
        let encoded = self.poison.guard(|| self.write_and_commit(committed, occasion));
        meetings.meet(ranks.conclude(encoded).and_then(|()| sync(durable || must_show)))?;

        let commit = Commit { end: committed.superblock.end, durable };
        replica.commit(commit.end, |patches| {
            meetings.meet(if meetings.rank > 0 {
                Ok(())
            } else {
                let outcome = file.commit(patches, fence(&committed.superblock), commit);
                outcome.and_then(|()| if closes { file.unlock() } else { sync(must_show) })
            })
        })?;
        file.note_committed(commit);
        if must_show { meetings.meet(sync(true)) } else { Ok(()) }
    }
}
