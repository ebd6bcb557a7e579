//! The options of a new dataset.

use ndarray::{AsArray, Dimension};
use pentad_engine::{DatasetCreation, DatasetSpec, FillSpec, LayoutSpec, ObjectSpec};
use pentad_format::Dataspace;

use super::{AllocationTime, Dataset, DatasetAccess, ExternalFile, FillTime, VirtualSource, chunk_shape, fill, mapped};
use crate::content::{Content, Data, content_methods};
use crate::filters::{FilterSpec, id, spec};
use crate::group::{creation_order, link_spec};
use crate::transfer::{Transfer, rules};
use crate::types::Element;
use crate::{Datatype, Error, Extents, Group, NamedType, Result, Selection};

/// The options of a new dataset. One that has filters or can grow gets a chunk shape by itself.
///
/// Filters run in the order in which they are named, but [`shuffle`](Self::shuffle) comes before the compressors.
#[must_use]
pub struct DatasetBuilder<'a> {
    parent: &'a Group,
    content: Content<'a>,
    pub(crate) creation: DatasetCreation,
    access: DatasetAccess,
    fill: Option<Result<pentad_engine::Element>>,
    pub(super) mappings: Vec<(Selection, VirtualSource)>,
}

impl<'a> DatasetBuilder<'a> {
    #[inline]
    pub(crate) fn new(parent: &'a Group) -> Self {
        let checksums = parent.inner.file().is_numbered();
        let creation = DatasetCreation { object: ObjectSpec::bare(), checksums, ..DatasetCreation::default() };
        Self {
            parent,
            content: Content::default(),
            creation,
            access: DatasetAccess::DEFAULT,
            fill: None,
            mappings: Vec::new(),
        }
    }

    content_methods!();

    /// Stores it in chunks of this shape.
    pub fn chunk(mut self, shape: impl Into<Extents>) -> Self {
        self.creation.layout = LayoutSpec::Chunked(shape.into().0.dims().into());
        self
    }

    /// Stores it in its header, which holds less than 64 KiB.
    pub fn compact(mut self) -> Self {
        self.creation.layout = LayoutSpec::Compact;
        self
    }

    /// Stores its next `size` bytes in the plain file `name`, from `offset`.
    pub fn external(mut self, name: impl AsRef<[u8]>, offset: u64, size: u64) -> Self {
        self.creation.external.push(ExternalFile { name: name.as_ref().into(), offset, size });
        self
    }

    /// Adds a filter: one from [`filters::spec`](crate::filters::spec), or one that the program has registered.
    pub fn filter(mut self, filter: FilterSpec) -> Self {
        self.creation.pipeline.filters.push(filter);
        self
    }

    /// Compresses with deflate, at a level from 0 to 9. Every HDF5 library reads that.
    pub fn deflate(self, level: u32) -> Self {
        self.filter(spec::deflate(level))
    }

    /// Compresses with Zstandard, for which libhdf5 needs a plugin.
    pub fn zstd(self, level: i32) -> Self {
        self.filter(spec::zstd(level))
    }

    /// Compresses with LZ4, for which libhdf5 needs a plugin.
    pub fn lz4(self) -> Self {
        self.filter(spec::lz4())
    }

    /// Compresses with LZF, which h5py reads.
    pub fn lzf(self) -> Self {
        self.filter(spec::lzf())
    }

    /// Groups the bytes of elements by position, so that numbers compress better.
    pub fn shuffle(mut self) -> Self {
        let filters = &mut self.creation.pipeline.filters;
        let place = filters.iter().take_while(|filter| matches!(filter.id, id::NBIT | id::SCALE_OFFSET)).count();
        filters.insert(place, spec::shuffle());
        self
    }

    /// Whether the file keeps checksums of its data, which every read verifies. They suit any layout in the file itself.
    /// libhdf5 does not keep them: see [`Dataset::checksum_state`].
    pub fn checksums(mut self, has_checksums: bool) -> Self {
        self.creation.checksums = has_checksums;
        self
    }

    /// Adds a checksum to each chunk, which libhdf5 keeps and verifies too.
    pub fn fletcher32(self) -> Self {
        self.filter(spec::fletcher32())
    }

    /// The value of an element that was never written. Otherwise it is zero.
    pub fn fill_value<T: Element>(mut self, value: T) -> Self {
        self.fill = Some(fill::encode(&value));
        self
    }

    /// Whether new space is given the fill value.
    pub fn fill_time(mut self, time: FillTime) -> Self {
        self.creation.fill_time = time;
        self
    }

    /// When the elements get their space in the file.
    pub fn alloc_time(mut self, time: AllocationTime) -> Self {
        self.creation.allocation = Some(time);
        self
    }

    /// Whether its attributes can be listed in [`Order::Creation`](crate::Order).
    pub fn track_order(mut self, track: bool) -> Self {
        self.creation.object.attribute_order = creation_order(track);
        self
    }

    /// Whether its times are recorded.
    pub fn track_times(mut self, track: bool) -> Self {
        self.creation.object.track_times = track;
        self
    }

    /// How the handle that is returned reaches its data: its cache's size, and where its other files are.
    pub fn access(mut self, access: DatasetAccess) -> Self {
        self.access = access;
        self
    }

    /// Creates it. If its data cannot be written, it is removed again.
    pub fn create(self, path: impl AsRef<[u8]>) -> Result<Dataset> {
        let (file, path) = (self.parent.inner.file(), path.as_ref());
        file.together(|| self.make(path)).map_err(|error| error.in_object(path))
    }

    fn make(self, path: &[u8]) -> Result<Dataset> {
        let Self { parent, content, mut creation, access, fill, mappings } = self;
        let rules = rules(content.is_lossy);
        let (datatype, dataspace, data) = content.settle()?;
        if let Some(fill) = fill {
            creation.fill = FillSpec::Value(fill::convert(&fill?, datatype.datatype(), rules)?);
        }
        if !mappings.is_empty() {
            creation.layout = mapped::layout(mappings, dataspace.dims())?;
        }
        creation.checksums &= creation.allows_checksums() || !parent.inner.file().is_numbered();
        choose_layout(&mut creation, &dataspace, datatype.datatype())?;
        let spec = DatasetSpec { datatype, dataspace, creation };
        let inner = parent.inner.create_dataset(path, &spec, &link_spec(path), &access)?;
        // What is wrong with a source is for a read to report.
        let _ = inner.follow_sources();
        inner.note_trail(&parent.inner, path);
        let dataset = Dataset { inner, rules, is_collective: false, verifies: true };
        if let Some(Err(error)) = data.map(|data| data.write(Transfer::whole(&dataset))) {
            // The write's error is the one to report, and a file that cannot unlink will not commit either.
            let _ = parent.unlink(path);
            return Err(error);
        }
        Ok(dataset)
    }
}

#[inline]
fn choose_layout(creation: &mut DatasetCreation, shape: &Dataspace, datatype: &Datatype) -> Result<()> {
    let needs_chunks = !creation.pipeline.is_empty() || shape.dims() != shape.max_dims();
    if needs_chunks && creation.layout == LayoutSpec::Contiguous && creation.external.is_empty() {
        if shape.rank() == 0 {
            return Err(Error::invalid("a dataset with no axes cannot have filters"));
        }
        creation.layout = LayoutSpec::Chunked(chunk_shape::guess(shape.dims(), shape.max_dims(), datatype.size));
    }
    Ok(())
}
