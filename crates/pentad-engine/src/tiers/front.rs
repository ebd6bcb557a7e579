//! A burst buffer in front of an ordinary file: each flush is a version there, and a thread drains it behind.

use std::any::Any;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use pentad_store::buffer::{Buffer, Draft, Folder, Key, Purpose, Request, Role, is_full};
use pentad_store::{Driver, Identity, Mode, Options, Traits};

use crate::driver::DriverSpec;
use crate::file::Hdf5;
use crate::{Access, BurstBuffer, Core, Error, Result, pool};

pub(crate) struct Front {
    buffer: Arc<Buffer>,
    draft: Draft,
    /// Whether each drain waits for the device.
    syncs: bool,
    drainer: Mutex<Option<(SyncSender<()>, JoinHandle<()>)>>,
    /// Whether the buffer has been left, so that all goes straight to the file.
    is_down: AtomicBool,
}

impl Access {
    /// Whether the name is that of one ordinary file, by which its buffer is found.
    pub(crate) fn names_plain_file(&self) -> bool {
        matches!(self.driver, DriverSpec::Sec2 | DriverSpec::Stdio)
    }

    /// Whether an ordinary file that is opened so has a burst buffer.
    pub(crate) fn has_buffer(&self) -> bool {
        self.buffer.chosen().is_some_and(|buffer| self.names_plain_file() || matches!(buffer, BurstBuffer::Custom(_)))
    }

    /// The same, for the file in `driver`. A persist needs a journal.
    pub(crate) fn has_buffer_for(&self, driver: &dyn Driver) -> bool {
        self.has_buffer() && driver.traits().journal
    }
}

/// Puts the buffer that `access` asks for in front of the file at `path`, which `driver` has open.
/// A reader gets the newest version that the buffer holds, if there is one.
#[inline]
pub(crate) fn interpose(driver: Box<dyn Driver>, path: &Path, access: &Access) -> Result<Box<dyn Driver>> {
    if !access.has_buffer_for(&*driver) {
        return Ok(driver);
    }
    let (folder, options) = (access.buffer.folder(path)?, &access.store);
    match (options.writable, options.swmr) {
        (true, false) => Ok(Box::new(Front::new((folder, driver), options)?)),
        (true, true) => drain(path, access, folder).map(|_| driver),
        (false, false) if Buffer::exists(&*folder) => {
            match Buffer::join((folder, driver), Box::new(Hdf5), options, Role::Reader) {
                // The buffer had nothing to add, and a store recovers the file in memory.
                Err(pentad_store::Error::Unrecovered) => Ok(access.driver.open(path, Mode::Read)?),
                buffer => Ok(Box::new(Arc::new(buffer?.pin(Request::Last)?).view(None)?)),
            }
        }
        (false, _) => Ok(driver),
    }
}

/// Moves into the file what dead writers have left in `folder`, and gives the version if there was any.
pub(crate) fn drain(path: &Path, access: &Access, folder: Arc<dyn Folder>) -> Result<Option<u64>> {
    if !Buffer::exists(&*folder) {
        return Ok(None);
    }
    let (file, options) = (access.driver.open(path, Mode::ReadWrite)?, Options { swmr: false, ..access.store.clone() });
    let buffer = Buffer::join((folder, file), Box::new(Hdf5), &options, Role::SoleWriter)?;
    let version = if buffer.is_drained()? { None } else { Some(buffer.head()?.version) };
    buffer.persist(None, true)?;
    Ok(buffer.leave().map(|()| version)?)
}

fn into_io(error: pentad_store::Error) -> io::Error {
    Error::from(error).into_io()
}

fn empty(buffer: &Arc<Buffer>, durable: bool) -> io::Result<()> {
    buffer.persist(None, durable).and_then(|()| buffer.evict_persisted()).map_err(into_io)
}

impl Front {
    fn new(place: (Arc<dyn Folder>, Box<dyn Driver>), options: &Options) -> Result<Self> {
        let (buffer, syncs) = (Buffer::join(place, Box::new(Hdf5), options, Role::SoleWriter)?, options.sync);
        if !buffer.is_drained()? {
            buffer.persist(None, syncs)?;
        }
        buffer.evict_persisted()?;
        let draft = Draft::new(&buffer, Purpose::Commit);
        Ok(Self { buffer, draft, syncs, drainer: Mutex::default(), is_down: false.into() })
    }

    /// The front of `file`, if it has one.
    pub fn of(file: &Core) -> Option<&Self> {
        (file.driver() as &dyn Any).downcast_ref()
    }

    fn target(&self) -> &dyn Driver {
        if self.is_down.load(SeqCst) { self.buffer.file() } else { &self.draft }
    }

    /// Has the newest version drained, after the one that may be under way.
    fn wake(&self) -> io::Result<()> {
        let mut drainer = self.drainer.lock();
        if drainer.is_none() {
            let ((sender, calls), buffer, syncs) = (sync_channel(1), self.buffer.clone(), self.syncs);
            // What fails is tried again, and reported, by the next sync or the close.
            let drain = move || calls.iter().for_each(|()| _ = pool::between_forks(|| empty(&buffer, syncs)));
            *drainer = Some((sender, thread::Builder::new().name("pentad-drain".into()).spawn(drain)?));
        }
        drainer.iter().for_each(|(sender, _)| _ = sender.try_send(()));
        Ok(())
    }

    fn stop(&self) {
        if let Some((sender, thread)) = self.drainer.lock().take() {
            drop(sender);
            _ = thread.join();
        }
    }

    /// Runs `write` again once the buffer has drained, if it was full.
    fn with_room(&self, write: impl Fn() -> io::Result<()>) -> io::Result<()> {
        match write() {
            Err(error) if is_full(&error) && !self.is_down.load(SeqCst) => {
                empty(&self.buffer, self.syncs).and_then(|()| write())
            }
            outcome => outcome,
        }
    }

    /// Completes the file, and leaves the buffer. It must follow a commit.
    pub fn stand_down(&self) -> io::Result<()> {
        if self.is_down.load(SeqCst) {
            return Ok(());
        }
        self.stop();
        if !self.buffer.is_drained().unwrap_or(false) {
            self.buffer.persist(None, self.syncs).map_err(into_io)?;
        }
        self.is_down.store(true, SeqCst);
        self.buffer.leave().map_err(into_io)
    }
}

impl Drop for Front {
    fn drop(&mut self) {
        // A forked child has no such thread.
        if self.buffer.is_inherited() { std::mem::forget(self.drainer.get_mut().take()) } else { self.stop() }
    }
}

impl Driver for Front {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.target().read(offset, buffer)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.with_room(|| self.target().write(offset, data))
    }

    fn write_batch(&self, ranges: &[(u64, &[u8])]) -> io::Result<()> {
        self.with_room(|| self.target().write_batch(ranges))
    }

    fn clear(&self, range: Range<u64>) -> io::Result<()> {
        self.target().clear(range)
    }

    fn len(&self) -> io::Result<u64> {
        self.target().len()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.target().set_len(len)
    }

    fn commit(&self, end: u64) -> io::Result<()> {
        if self.is_down.load(SeqCst) || self.draft.set_len(end).map(|()| self.draft.is_blank())? {
            return Ok(());
        }
        let key = Key { version: self.draft.base().version + 1, revision: 0 };
        self.with_room(|| self.draft.publish(key, Vec::new()).map_err(into_io))?;
        self.wake()
    }

    fn rollback(&self) {
        self.draft.reset();
    }

    fn sync(&self) -> io::Result<()> {
        if self.is_down.load(SeqCst) { self.buffer.file().sync() } else { empty(&self.buffer, true) }
    }

    fn close(&self) -> io::Result<()> {
        self.stand_down()
    }

    fn identity(&self) -> Option<Identity> {
        self.buffer.file().identity()
    }

    fn system_file(&self) -> Option<&std::fs::File> {
        self.buffer.file().system_file()
    }

    fn traits(&self) -> Traits {
        Traits { atomic: true, ..Traits::default() }
    }
}
