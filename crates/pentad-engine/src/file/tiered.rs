//! Files whose bytes lie in a burst buffer.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use pentad_store::buffer::{Format, Outline};
use pentad_store::{Driver, Locking, Options, Store};

use super::commit::fence;
use super::{Core, File, Standing, driver, open, swmr};
use crate::tiers::Recorder;
use crate::{Access, BurstBuffer, Error, ErrorKind, Result, space};

/// A free range shorter than this is not worth telling a buffer of.
const SMALLEST_FREE: u64 = 4096;

/// Tells a buffer about HDF5 files.
pub(crate) struct Hdf5;

impl Format for Hdf5 {
    fn outline(&self, store: &Store) -> io::Result<Outline> {
        let found = open::find_superblock(store).and_then(|superblock| {
            swmr::check_status(&superblock, &Access::default())?;
            match (store.len(), open::true_end(store, &superblock)) {
                (actual, expected) if actual < expected => Err(ErrorKind::Truncated { actual, expected }.into()),
                (_, end) => Ok((fence(&superblock), end)),
            }
        });
        let (fence, end) = found.map_err(Error::into_io)?;
        let fenced = fence.offset..fence.offset + fence.image.len() as u64;
        store.set_committed_end(end);
        store.set_fence(fence);
        Ok(Outline { end, fenced })
    }

    fn version(&self, driver: Box<dyn Driver>) -> io::Result<u64> {
        let store = Store::open(driver, &Options { locking: Locking::Off, ..Options::default() }).map_err(Error::from);
        let meta = store.and_then(|store| open::load_meta(store, &Access::default(), driver::load));
        Ok(meta.and_then(|mut meta| space::version_number(&mut meta)).map_err(Error::into_io)?.unwrap_or(1))
    }
}

impl File {
    /// Opens what `driver` shows of the file `name` in `folder`. It takes no lock, and shares nothing.
    pub(crate) fn open_unregistered(
        driver: Box<dyn Driver>,
        (name, folder): (&Path, &Path),
        access: &Access,
        writable: bool,
    ) -> Result<Self> {
        let options = Options { writable, swmr: false, locking: Locking::Off, ..access.store.clone() };
        let store = Store::open(driver, &options)?;
        // The files that it links to are opened in the ordinary way.
        let store_options = Options { locking: access.store.locking, ..options };
        let access = Access { store: store_options, ranks: None, buffer: BurstBuffer::Off, ..access.clone() };
        let mut core = open::load(store, name, &access, driver::load)?;
        core.folder = folder.to_owned().into();
        Ok(Self::new(core, None))
    }

    /// A handle for a face whose handles carry no version. It describes objects, but it and those that are opened from
    /// it neither change them nor read their data, until a context or a participant has reached them.
    pub fn unbound(&self) -> Self {
        Self(self.0.clone(), Standing { is_unbound: true, ..self.1 })
    }

    pub(crate) fn bound(&self) -> Self {
        Self(self.0.clone(), Standing { is_unbound: false, ..self.1 })
    }

    /// Whether it came from [`unbound`](Self::unbound).
    #[inline]
    pub fn is_unbound(&self) -> bool {
        self.1.is_unbound
    }

    #[inline]
    pub(crate) fn check_bound(&self) -> Result<()> {
        if self.is_unbound() { Err(self.lacks_version()) } else { Ok(()) }
    }

    #[cold]
    fn lacks_version(&self) -> Error {
        let why = "this handle has no version: a change needs a numbered transaction, and a read needs a read context";
        Error::invalid(why).in_file(self.name())
    }

    /// Closes it, and gives the offsets of its free space, unless named versions may need what that holds.
    pub(crate) fn close_for_free_space(self) -> Result<Vec<Range<u64>>> {
        let core = self.core().clone();
        core.finish()?;
        let meta = core.meta.lock();
        Ok(if meta.history.is_some() { Vec::new() } else { meta.free_offsets(SMALLEST_FREE) })
    }
}

impl Core {
    /// What logs its changes, if it shows a numbered transaction.
    #[inline]
    pub(crate) fn recorder(&self) -> Option<&Arc<Recorder>> {
        self.recorder.get()
    }

    pub(crate) fn start_recording(&self, recorder: Arc<Recorder>) {
        self.recorder.get_or_init(|| recorder);
    }

    /// Whether its changes belong to a numbered transaction.
    #[inline]
    pub fn is_numbered(&self) -> bool {
        self.recorder().is_some()
    }
}
