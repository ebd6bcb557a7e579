//! Datasets: arrays of elements, in any layout.
//!
//! A dataset's locks are taken in this order, between the file's gate and its metadata: the state, the cache, the
//! index. Its shape and its cached blocks may be newer than the file until it is *settled*, as every commit does.

mod backing;
mod cache;
mod change;
mod checksums;
mod chunks;
mod copy;
mod create;
mod destroy;
mod element;
mod geometry;
mod logged;
mod mapped;
mod messages;
mod ranked;
mod read;
mod registry;
mod resize;
mod scratch;
mod shared;
mod space;
mod spec;
mod write;

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use pentad_array::{Memory, MemoryMut, Selection};
use pentad_format::fill::FillValue;
use pentad_format::{Dataspace, Datatype, Dims};

use self::backing::Home;
pub use self::cache::{CacheStats, chunk_cache_budget, set_chunk_cache_budget};
pub use self::change::Change;
pub(crate) use self::change::apply;
pub use self::checksums::{ChecksumState, Unverified};
pub use self::chunks::ChunkInfo;
pub use self::create::Origin;
pub(crate) use self::destroy::destroy;
pub use self::element::Element;
pub(crate) use self::element::following_references;
pub(crate) use self::logged::{Adoption, Division, Portion};
use self::mapped::Sources;
pub use self::mapped::check_mapping;
pub(crate) use self::messages::Messages;
pub(crate) use self::ranked::merge_deferred;
use self::read::Checksums;
pub(crate) use self::registry::{Datasets, discard_all, reload_after, settle_all};
use self::shared::{Elements, Shared, State};
pub use self::space::Allocated;
pub use self::spec::{DatasetAccess, DatasetCreation, DatasetSpec, ExternalFile, FillSpec, LayoutSpec, VirtualView};
use crate::heap::global::HeapSource;
use crate::{File, Group, LinkSpec, NamedType, Object, ObjectKind, Operation, Outcome, Place, Result};

/// An array of elements. All its handles see the same.
#[derive(Clone)]
pub struct Dataset(Arc<Handle>);

struct Handle {
    shared: Arc<Shared>,
    object: Object,
    sources: Sources,
}

impl Drop for Handle {
    #[inline]
    fn drop(&mut self) {
        self.sources.close(self.object.file());
        registry::close(self.object.file(), &self.shared);
    }
}

impl Deref for Dataset {
    type Target = Object;

    #[inline]
    fn deref(&self) -> &Object {
        &self.0.object
    }
}

impl From<Dataset> for Object {
    fn from(dataset: Dataset) -> Self {
        dataset.0.object.clone()
    }
}

/// Whether both are the same dataset.
impl PartialEq for Dataset {
    fn eq(&self, other: &Self) -> bool {
        self.0.object == other.0.object
    }
}

impl Eq for Dataset {}

impl std::fmt::Debug for Dataset {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.object.fmt(out)
    }
}

impl File {
    /// Creates a dataset with no link. It is deleted with its last handle, unless it has been linked by then.
    pub fn create_anonymous_dataset(&self, spec: &DatasetSpec, access: &DatasetAccess) -> Result<Dataset> {
        self.create_dataset_in(None, spec, access, Origin::Program)
    }

    #[inline]
    pub(crate) fn create_dataset_in(
        &self,
        place: Option<Place>,
        spec: &DatasetSpec,
        access: &DatasetAccess,
        origin: Origin,
    ) -> Result<Dataset> {
        match self.apply(Operation::Dataset(Change::Create { place, spec, access, origin }))? {
            Outcome::Dataset(dataset) => Ok(dataset),
            _ => unreachable!("the change that creates a dataset returns it"),
        }
    }
}

impl Group {
    /// Creates a dataset at `path`.
    pub fn create_dataset(
        &self,
        path: &[u8],
        spec: &DatasetSpec,
        link: &LinkSpec,
        access: &DatasetAccess,
    ) -> Result<Dataset> {
        let at = self.locate_new(path, link)?;
        at.group().file().create_dataset_in(Some(at.place(link)), spec, access, Origin::Program)
    }
}

impl Object {
    /// It as a dataset, if it is one.
    pub fn into_dataset(self, access: &DatasetAccess) -> Result<Dataset> {
        // A virtual dataset opens whatever is wrong with its sources. Reading it tries them again, and reports that.
        self.into_unmeasured_dataset(access).inspect(|dataset| drop(dataset.measure_once()))
    }

    /// The same, but a virtual dataset has the shape that its header states.
    #[inline]
    pub(crate) fn into_unmeasured_dataset(self, access: &DatasetAccess) -> Result<Dataset> {
        self.require(ObjectKind::Dataset)?;
        let file = self.file();
        match file.view(|meta| registry::open(file.core(), meta, self.address(), access)) {
            Ok(shared) => Ok(Dataset::new(self, shared)),
            Err(error) => Err(self.blame(error)),
        }
    }
}

/// Checks that `selection` suits the dataset, and counts its elements.
#[inline]
fn selected(shared: &Shared, state: &State, selection: &Selection) -> Result<u64> {
    state.check()?;
    selection.validate(&state.dims[..shared.dataspace.rank()])?;
    Ok(selection.count(&state.dims))
}

/// The position of the first element of a valid selection in an array of some shape, if the others follow it.
#[inline]
fn first_of_stretch((selection, dims): (&Selection, &[u64])) -> Option<usize> {
    if let Selection::All = selection { Some(0) } else { selection.runs(dims).contiguous()?.start.try_into().ok() }
}

impl Dataset {
    /// The registry has counted the handle.
    #[inline]
    fn new(object: Object, shared: Arc<Shared>) -> Self {
        Self(Arc::new(Handle { shared, object, sources: Sources::default() }))
    }

    #[inline]
    fn shared(&self) -> &Shared {
        &self.0.shared
    }

    fn sources(&self) -> &Sources {
        &self.0.sources
    }

    #[inline]
    fn change(&self, change: Change) -> Result<Outcome> {
        self.file().apply(Operation::Dataset(change)).map_err(|error| self.blame(error))
    }

    /// Brings its header and the store up to date.
    pub(crate) fn settle(&self) -> Result<()> {
        if self.shared().is_unsettled() {
            self.file().change_at_once(|| self.shared().settle(self.file()))
        } else {
            Ok(())
        }
    }

    /// The type of its elements, as it is in the file.
    #[inline]
    pub fn datatype(&self) -> &Datatype {
        &self.shared().datatype
    }

    /// The named type that it uses, if it uses one.
    pub fn named_type(&self) -> Result<Option<NamedType>> {
        self.shared().named_type.map(|address| self.file().object_at(address)?.into_named_type()).transpose()
    }

    /// Its present shape.
    #[inline]
    pub fn dataspace(&self) -> Dataspace {
        self.shared().dataspace_in(&self.shared().state.read_recursive())
    }

    /// The present size of each axis.
    #[inline]
    pub fn dims(&self) -> Dims {
        Dims::from_slice(&self.shared().state.read_recursive().dims[..self.max_dims().len()])
    }

    /// The largest size of each axis.
    #[inline]
    pub fn max_dims(&self) -> &[u64] {
        self.shared().dataspace.max_dims()
    }

    /// The shape of its chunks, if it has chunks.
    #[inline]
    pub fn chunk_dims(&self) -> Option<&[u64]> {
        self.shared().backing().filter(|backing| backing.is_chunked()).map(|backing| &backing.chunk[..])
    }

    /// How it was opened.
    pub fn access(&self) -> &DatasetAccess {
        &self.shared().access
    }

    /// What it was created with. Whether its header was minimal is not recorded.
    pub fn creation(&self) -> Result<DatasetCreation> {
        let Shared { pipeline, fill, datatype, elements, .. } = self.shared();
        let mut creation = DatasetCreation {
            object: self.object_spec()?,
            pipeline: pipeline.clone(),
            fill_time: fill.time,
            allocation: Some(fill.allocation),
            checksums: self.checksum_state() != ChecksumState::Absent,
            ..DatasetCreation::default()
        };
        creation.fill = match &fill.value {
            FillValue::Undefined => FillSpec::Undefined,
            FillValue::Default => FillSpec::Default,
            FillValue::Bytes(bytes) => {
                let mut source = HeapSource::new(self.file())?;
                FillSpec::Value(Element::new(Memory::flat(datatype, bytes).with_source(&mut source))?)
            }
        };
        match elements {
            Elements::Compact => creation.layout = LayoutSpec::Compact,
            Elements::Virtual(mapped) => creation.layout = LayoutSpec::Virtual(mapped.mappings()),
            Elements::Blocks(backing) => match &backing.home {
                Home::Contiguous(..) => {}
                Home::External(external) => creation.external.clone_from(&external.files),
                Home::Chunked(index) => {
                    creation.layout = LayoutSpec::Chunked(backing.chunk.clone());
                    creation.raw_edges = index.lock().chunking().raw_edges;
                }
            },
        }
        Ok(creation)
    }

    /// Fails if a numbered transaction has written elements that this handle does not show.
    #[inline]
    pub(crate) fn check_readable(&self) -> Result<()> {
        self.file().check_bound()?;
        self.file().recorder().map_or(Ok(()), |recorder| recorder.check_readable(self).map_err(|it| self.blame(it)))
    }

    /// Reads the selected elements. One that was never written has the fill value, or zeros if that is never used.
    pub fn read(&self, selection: &Selection, memory: MemoryMut) -> Result<()> {
        self.check_readable()?;
        read::read(self, selection, memory, Checksums::Verify).map_err(|error| self.blame(error))
    }

    /// Like [`read`](Self::read), but ignores stored checksums and checksum filters.
    pub fn read_unverified(&self, selection: &Selection, memory: MemoryMut) -> Result<()> {
        self.check_readable()?;
        read::read(self, selection, memory, Checksums::Ignore).map_err(|error| self.blame(error))
    }

    /// Writes the selected elements. If one of them cannot be converted, none is written.
    pub fn write(&self, selection: &Selection, value: Memory) -> Result<()> {
        self.change(Change::Write { dataset: self, selection, value: value.shorten() }).map(drop)
    }

    /// Changes its shape. The elements that it loses are gone.
    pub fn resize(&self, dims: &[u64]) -> Result<()> {
        self.change(Change::Resize { dataset: self, dims }).map(drop)
    }

    /// Lengthens `axis` by `count`, and returns its length before. Threads that do so at once get separate ranges.
    pub fn grow(&self, axis: usize, count: u64) -> Result<u64> {
        match self.change(Change::Grow { dataset: self, axis, count })? {
            Outcome::Length(before) => Ok(before),
            _ => unreachable!("growing returns the length"),
        }
    }

    /// Commits its file.
    pub fn flush(&self) -> Result<()> {
        self.file().flush()
    }

    /// Forgets its cached chunks, and looks at its header again, and at its sources if it is virtual.
    pub fn refresh(&self) -> Result<()> {
        self.file().refresh_metadata()?;
        self.settle().and_then(|()| self.shared().reload(self.file())).map_err(|error| self.blame(error))?;
        self.refresh_sources()
    }

    /// What its chunk cache has done. Closing the dataset may start the counts anew.
    pub fn cache_stats(&self) -> CacheStats {
        let Some(counters) = self.shared().backing().map(|backing| &backing.counters) else {
            return CacheStats::default();
        };
        let cached = self.shared().existing_cache().map(|cache| cache.lock().stats()).unwrap_or_default();
        CacheStats {
            misses: cached.misses + counters.bypasses.load(Relaxed),
            bytes_decoded: counters.decoded.load(Relaxed),
            bytes_encoded: counters.encoded.load(Relaxed),
            bytes_read: counters.read.load(Relaxed),
            bytes_written: counters.written.load(Relaxed),
            ..cached
        }
    }
}
