use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::buffer::{Draft, Stretch};
use crate::device::Device;
use crate::fork::Process;
use crate::hold::Hold;
use crate::journal::recover;
use crate::snapshot::Pinned;
use crate::watch::Watch;
use crate::writer::Writer;
use crate::{Commit, Driver, Error, Fence, Options, Overwritten, Recovery, Result, extent};

/// No offset reaches this, so sums of offsets and lengths cannot overflow.
const OFFSET_LIMIT: u64 = u64::MAX - (1 << 40);

/// A read this short is done under the writer's lock, which is cheaper than deciding whether it could be left.
const SHORT_READ: usize = 8 << 10;

/// A file's bytes, changed in atomic commits.
///
/// Any number of threads may read and write at once. A commit or a rollback must not run beside a write.
pub struct Store {
    driver: Arc<dyn Driver>,
    device: Arc<Device>,
    writer: Option<Mutex<Writer>>,
    hold: Mutex<Option<Arc<Hold>>>,
    process: Process,
    recovery: Recovery,
}

fn check_range(offset: u64, len: usize) -> Result<()> {
    match offset.checked_add(len as u64) {
        Some(..OFFSET_LIMIT) => Ok(()),
        _ => Err(Error::Unsupported("the offset is beyond the end of any file")),
    }
}

#[allow(clippy::len_without_is_empty)]
impl Store {
    /// Locks an existing file and recovers it: on disk if it is writable, and otherwise in memory.
    pub fn open(driver: Box<dyn Driver>, options: &Options) -> Result<Self> {
        Self::new(driver.into(), options, |device| recover(device, options))
    }

    /// Locks a file, then empties it.
    pub fn create(driver: Box<dyn Driver>, options: &Options) -> Result<Self> {
        Self::new(driver.into(), &Options { writable: true, ..options.clone() }, |device| {
            device.set_len(0)?;
            Ok((device, Recovery::Clean))
        })
    }

    fn new(
        driver: Arc<dyn Driver>,
        options: &Options,
        prepare: impl FnOnce(Arc<Device>) -> Result<(Arc<Device>, Recovery)>,
    ) -> Result<Self> {
        let hold = Mutex::new(Some(Arc::new(Hold::take(driver.clone(), options)?)));
        let (device, recovery) = prepare(Arc::new(Device::new(driver.clone(), options)?))?;
        let writer = options.writable.then(|| Mutex::new(Writer::new(device.clone(), options)));
        Ok(Self { driver, device, writer, hold, process: Process::current(), recovery })
    }

    /// The driver underneath.
    pub fn driver(&self) -> &dyn Driver {
        &*self.driver
    }

    /// Whether a lock keeps other writers out.
    pub fn is_locked(&self) -> bool {
        self.hold.lock().as_ref().is_some_and(|hold| hold.is_locked())
    }

    /// Whether this process is a forked child of the one that opened the file, and so may only read it.
    pub fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }

    /// What opening the file found.
    pub fn recovery(&self) -> Recovery {
        self.recovery
    }

    /// The file's length.
    pub fn len(&self) -> u64 {
        self.writer.as_ref().map_or_else(|| self.device.len(), |writer| writer.lock().len())
    }

    /// Forgets what was read, and asks for the length again, since someone else has written to the file.
    pub fn refresh(&self) -> Result<()> {
        Ok(self.device.refresh()?)
    }

    /// From now on reads whole pages, and keeps `size` bytes of them. No other thread may use the store yet.
    pub fn buffer_pages(&self, page: usize, size: usize) {
        self.device.buffer_pages(page, size);
    }

    /// Says, before any write, that the bytes from `end` on belong to no state.
    pub fn set_committed_end(&self, end: u64) {
        self.writer.iter().for_each(|writer| writer.lock().set_committed_end(end));
    }

    /// Gives, before any write, the image that keeps other libraries out while the file is between two states.
    pub fn set_fence(&self, fence: Fence) {
        assert!(fence.image.len() <= 256 && fence.seal <= fence.image.len(), "the fence must fit a journal's header");
        if let Some(writer) = &self.writer {
            writer.lock().set_fence(fence);
        }
    }

    fn writer(&self) -> Result<MutexGuard<'_, Writer>> {
        let writer = self.writer.as_ref().ok_or(Error::ReadOnly)?;
        if self.is_inherited() { Err(Error::Forked) } else { Ok(writer.lock()) }
    }

    /// Reads the current state, uncommitted writes included. Bytes that were never written are zero.
    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        check_range(offset, buffer.len())?;
        if let Some(writer) = self.writer.as_ref().map(Mutex::lock) {
            writer.check_usable()?;
            if buffer.len() <= SHORT_READ || !writer.is_stored(extent(offset, buffer)) {
                return Ok(writer.read(offset, buffer)?);
            }
        }
        Ok(self.device.read(offset, buffer)?)
    }

    /// Reads several ranges, with one request for those that lie near each other.
    pub fn read_batch(&self, ranges: &mut [(u64, &mut [u8])]) -> Result<()> {
        ranges.iter().try_for_each(|(offset, buffer)| check_range(*offset, buffer.len()))?;
        if let Some(writer) = self.writer.as_ref().map(Mutex::lock) {
            writer.check_usable()?;
            if !ranges.iter().all(|(offset, buffer)| writer.is_stored(extent(*offset, buffer))) {
                return Ok(ranges.iter_mut().try_for_each(|(offset, buffer)| writer.read(*offset, buffer))?);
            }
        }
        Ok(self.device.read_batch(ranges)?)
    }

    /// Writes `data` as part of the next commit.
    ///
    /// After any write or commit fails, the file is back at the last commit, and the store is poisoned.
    pub fn write(&self, offset: u64, data: &[u8]) -> Result<()> {
        self.write_pieces(&[(offset, data)], false)
    }

    /// Writes several ranges that do not overlap.
    pub fn write_batch(&self, ranges: &[(u64, &[u8])]) -> Result<()> {
        self.write_pieces(ranges, false)
    }

    /// Writes a dataset's elements. Only those can be blank, and [`Options::in_place`] applies only to those.
    pub fn write_raw(&self, ranges: &[(u64, &[u8])]) -> Result<()> {
        self.write_pieces(ranges, true)
    }

    fn write_pieces(&self, pieces: &[(u64, &[u8])], raw: bool) -> Result<()> {
        pieces.iter().try_for_each(|(offset, data)| check_range(*offset, data.len()))?;
        let mut writer = self.writer()?;
        let direct = writer.attempt(|writer| writer.write(pieces, raw))?;
        if direct.is_empty() {
            return Ok(());
        }
        let transfer = self.device.transfers.read();
        drop(writer);
        let outcome = self.device.write_batch(&direct);
        drop(transfer);
        let is_harmless = raw && self.device.traits.unbuffered;
        outcome.or_else(|error| Err(if is_harmless { error.into() } else { self.writer()?.fail(error) }))
    }

    /// Gives `range` the bytes of `stretch` from `skipped` on, without reading them. The driver must be a [`Draft`].
    pub fn place(&self, range: Range<u64>, stretch: &Stretch, skipped: u64) -> Result<()> {
        check_range(range.end, 0)?;
        let draft = (self.driver() as &dyn std::any::Any).downcast_ref::<Draft>();
        let draft = draft.ok_or(Error::Unsupported("only a draft takes bytes that lie in a burst buffer"))?;
        self.writer()?.attempt(|writer| writer.write_aside(range.clone(), || draft.place(range, stretch, skipped)))
    }

    /// Says that no kept state reaches `range`. From now on it reads as zeros until it is written.
    pub fn declare_fresh(&self, range: Range<u64>) -> Result<()> {
        check_range(range.end, 0)?;
        self.writer()?.attempt(|writer| if range.is_empty() { Ok(()) } else { writer.declare_fresh(range) })
    }

    /// Says that `range` holds only elements that were never written, so writing them needs no fence.
    pub fn declare_blank(&self, range: Range<u64>) {
        // A failure poisons the store, so the next call reports it.
        _ = self.writer().and_then(|mut writer| writer.attempt(|writer| writer.declare_blank(range)));
    }

    /// Makes the writes so far the file's state, all at once.
    pub fn commit(&self, commit: &Commit) -> Result<()> {
        check_range(commit.end, 0)?;
        self.writer()?.attempt(|writer| writer.commit(*commit, false))
    }

    /// Promises that [`Store::rollback`] will work until the next commit, whatever the driver and the options.
    /// It must directly follow a commit.
    pub fn savepoint(&self) -> Result<()> {
        self.writer()?.savepoint()
    }

    /// Discards the writes since the last commit, and any poison with them.
    pub fn rollback(&self) -> Result<()> {
        self.writer()?.rollback()
    }

    /// Whether the last committed state can be had even after later writes.
    pub fn keeps_committed_state(&self) -> bool {
        self.writer.as_ref().is_none_or(|writer| writer.lock().keeps_committed_state())
    }

    /// A store that reads the last committed state, whatever is written later. It keeps the file locked.
    pub fn snapshot(&self) -> Result<Self> {
        let hold = Mutex::new(Some(self.hold.lock().clone().ok_or(Error::Closed)?));
        let mut device = self.device.clone();
        if self.writer.is_some() {
            let pinned = Pinned { pin: self.writer()?.pin()?, device };
            device = Arc::new(Device::new(Arc::new(pinned), &Options::default())?);
        }
        Ok(Self { driver: self.driver.clone(), device, writer: None, hold, ..*self })
    }

    /// From now on notes which blocks change. They count from `base`. It must directly follow a commit or a rollback.
    pub fn watch(&self, base: u64, block: u64) -> Result<()> {
        self.writer()?.watch = Some(Box::new(Watch::new(base, block)));
        Ok(())
    }

    fn with_watch<T: Default>(&self, action: impl FnOnce(&mut Watch) -> T) -> Result<T> {
        Ok(self.writer()?.watch.as_deref_mut().map(action).unwrap_or_default())
    }

    /// Has these whole blocks saved when they are next written to, which ends their guard.
    pub fn guard(&self, ranges: impl IntoIterator<Item = Range<u64>>) -> Result<()> {
        self.with_watch(|watch| ranges.into_iter().for_each(|range| watch.guard(range)))
    }

    /// Ends every block's guard.
    pub fn guard_nothing(&self) -> Result<()> {
        self.with_watch(Watch::guard_nothing)
    }

    /// Whether writing to `range` would have a block saved.
    pub fn is_guarded(&self, range: Range<u64>) -> bool {
        self.with_watch(|watch| watch.is_guarded(range)).unwrap_or(false)
    }

    /// The guarded blocks that were written to since the last call, whose result must have been dropped.
    pub fn take_overwritten(&self) -> Result<Option<Overwritten>> {
        self.with_watch(|watch| watch.take_overwritten(&self.device))
    }

    /// The blocks that may have changed since the last call.
    pub fn take_changed(&self) -> Result<Vec<Range<u64>>> {
        self.with_watch(Watch::take_changed)
    }

    /// Follows libhdf5's protocol for a single writer from now on. It must follow a commit.
    pub fn start_swmr(&self) -> Result<()> {
        self.writer()?.start_swmr()
    }

    /// Lets others open the file.
    pub fn unlock(&self) -> Result<()> {
        Ok(self.hold.lock().iter().try_for_each(|hold| hold.unlock())?)
    }

    /// Commits, if given a commit, and lets go of the file. Otherwise uncommitted writes are discarded.
    /// In a forked child it leaves the file alone.
    pub fn close(&self, commit: Option<&Commit>) -> Result<()> {
        if self.is_inherited() {
            return Ok(());
        }
        let closed = self.writer.as_ref().map_or(Ok(()), |writer| writer.lock().close(commit.copied()));
        let hold = self.hold.lock().take().and_then(Arc::into_inner);
        closed.and(hold.map_or(Ok(()), |mut hold| Ok(hold.close()?)))
    }

    /// The number of the state that is being written.
    pub fn epoch(&self) -> u64 {
        self.writer.as_ref().map_or(1, |writer| writer.lock().epoch())
    }

    /// Space freed in epoch `e` may be reused once this exceeds `e`.
    pub fn oldest_kept_epoch(&self) -> u64 {
        self.writer.as_ref().map_or(1, |writer| writer.lock().oldest_kept_epoch())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        _ = self.close(None);
    }
}
