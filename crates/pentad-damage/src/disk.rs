//! A small disk in memory, with one file on it.

use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use pentad::driver::{Driver, Identity, Memory, Mode, OpenDriver, Traits};
use pentad::{File, FileBuilder, Result};

/// The disk is full at this length.
const CAPACITY: u64 = 4 << 20;

/// A file that has a journal like one on a real disk, but that cannot lead to any of the machine's.
#[derive(Clone, Debug, Default)]
pub struct Disk {
    bytes: Memory,
    /// What a kill would have left before each write, if that is being recorded.
    past: Arc<Mutex<Option<Vec<Vec<u8>>>>>,
}

impl Disk {
    /// The file's path. Its folder does not exist, so no external raw storage is found there.
    pub const PATH: &str = "/nonexistent/self.h5";

    /// A disk whose file holds `image`.
    pub fn with(image: &[u8]) -> Self {
        Self { bytes: image.to_vec().into(), ..Self::default() }
    }

    /// The options that open files here.
    pub fn options(&self) -> FileBuilder {
        File::with_options().custom(self.clone())
    }

    /// Opens the file to read.
    pub fn open(&self) -> Result<File> {
        self.options().open(Self::PATH)
    }

    /// Opens the file to change.
    pub fn open_rw(&self) -> Result<File> {
        self.options().open_rw(Self::PATH)
    }

    /// The file's bytes.
    pub fn image(&self) -> Vec<u8> {
        self.bytes.to_vec()
    }

    /// Every state that a kill during `work` could leave.
    pub(crate) fn states_during(&self, work: impl FnOnce() -> Result<()>) -> Result<Vec<Vec<u8>>> {
        *self.past.lock() = Some(Vec::new());
        work().map(|()| self.past.lock().take().unwrap_or_default())
    }

    fn prepare_write(&self, end: u64) -> io::Result<()> {
        self.past.lock().iter_mut().for_each(|past| past.push(self.image()));
        if end > CAPACITY { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }
}

impl OpenDriver for Disk {
    fn open(&self, name: &Path, _: Mode) -> io::Result<Box<dyn Driver>> {
        if name == Path::new(Self::PATH) { Ok(Box::new(self.clone())) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

impl Driver for Disk {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.bytes.read(offset, buffer)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.prepare_write(offset.saturating_add(data.len() as u64))?;
        self.bytes.write(offset, data)
    }

    fn len(&self) -> io::Result<u64> {
        self.bytes.len()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.prepare_write(len)?;
        self.bytes.set_len(len)
    }

    fn identity(&self) -> Option<Identity> {
        Some(Identity(u64::MAX, Arc::as_ptr(&self.past).addr() as u64))
    }

    fn incarnation(&self) -> Option<u64> {
        Some(1)
    }

    fn traits(&self) -> Traits {
        Traits { journal: true, ..Traits::default() }
    }
}
