//! Datasets: arrays of elements, in any layout.

mod spec;

use std::ops::{ControlFlow, Deref};
use std::sync::Arc;

use pentad_array::{Memory, MemoryMut, Selection};
use pentad_format::{Address, Dataspace, Datatype, Dims};

pub use self::spec::{
    DatasetAccess, DatasetCreation, DatasetSpec, Element, ExternalFile, FillSpec, LayoutSpec, VirtualView,
};
use crate::{Error, File, Group, IndexSize, LinkSpec, NamedType, Object, Result};

/// An array of elements. Clones share it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dataset(Arc<(Object, Datatype, Dataspace, DatasetAccess)>);

/// One stored chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkInfo {
    /// The position of its first element.
    pub start: Dims,
    /// Its offset in the file, user block included.
    pub offset: u64,
    /// Its size as stored.
    pub size: u64,
    /// A bit for each filter that it skipped.
    pub mask: u32,
}

/// How much of a dataset has its space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocated {
    /// None of it.
    None,
    /// Some of its chunks.
    Part,
    /// All of it.
    All,
}

/// What a dataset's chunk cache has done since the dataset was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheStats {
    /// How often a chunk was at hand.
    pub hits: u64,
    /// How often it was not.
    pub misses: u64,
    /// The bytes that came out of the filters.
    pub bytes_decoded: u64,
    /// The bytes that went into them.
    pub bytes_encoded: u64,
    /// The bytes of elements that were read from the file, as stored.
    pub bytes_read: u64,
    /// Those that were written to it.
    pub bytes_written: u64,
    /// The bytes that it holds now.
    pub bytes_held: u64,
}

fn unsupported<T>() -> Result<T> {
    Err(Error::unsupported("using datasets"))
}

impl Deref for Dataset {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0.0
    }
}

impl From<Dataset> for Object {
    fn from(dataset: Dataset) -> Self {
        dataset.0.0.clone()
    }
}

impl File {
    /// Creates a dataset with no link.
    pub fn create_anonymous_dataset(&self, _: &DatasetSpec, _: &DatasetAccess) -> Result<Dataset> {
        unsupported()
    }
}

impl Group {
    /// Creates a dataset at `path`.
    pub fn create_dataset(&self, _path: &[u8], _: &DatasetSpec, _: &LinkSpec, _: &DatasetAccess) -> Result<Dataset> {
        unsupported()
    }
}

impl Object {
    /// It as a dataset, if it is one.
    pub fn into_dataset(self, _: &DatasetAccess) -> Result<Dataset> {
        unsupported()
    }
}

impl Dataset {
    /// The type of its elements, as it is in the file.
    pub fn datatype(&self) -> &Datatype {
        &self.0.1
    }
    /// The named type that it uses, if it uses one.
    pub fn named_type(&self) -> Result<Option<NamedType>> {
        unsupported()
    }
    /// Its present shape.
    pub fn dataspace(&self) -> Dataspace {
        self.0.2.clone()
    }
    /// The present size of each axis.
    pub fn dims(&self) -> Dims {
        self.0.2.dims().into()
    }
    /// The largest size of each axis.
    pub fn max_dims(&self) -> &[u64] {
        self.0.2.max_dims()
    }
    /// How it was opened.
    pub fn access(&self) -> &DatasetAccess {
        &self.0.3
    }
    /// What it was created with.
    pub fn creation(&self) -> Result<DatasetCreation> {
        unsupported()
    }
    /// The shape of its chunks, if it has chunks.
    pub fn chunk_dims(&self) -> Option<&[u64]> {
        None
    }
    /// Reads the selected elements.
    pub fn read(&self, _: &Selection, _: MemoryMut) -> Result<()> {
        unsupported()
    }
    /// Like [`read`](Self::read), but ignores checksum filters.
    pub fn read_unverified(&self, _: &Selection, _: MemoryMut) -> Result<()> {
        unsupported()
    }
    /// Writes the selected elements.
    pub fn write(&self, _: &Selection, _: Memory) -> Result<()> {
        unsupported()
    }
    /// Changes its shape.
    pub fn resize(&self, _dims: &[u64]) -> Result<()> {
        unsupported()
    }
    /// Lengthens `axis` by `count`, and returns its length before.
    pub fn grow(&self, _axis: usize, _count: u64) -> Result<u64> {
        unsupported()
    }
    /// The bytes that its elements take.
    pub fn storage_size(&self) -> Result<u64> {
        unsupported()
    }
    /// The bytes in its chunk index, and in the heap of its external files or mappings.
    pub fn index_size(&self) -> Result<IndexSize> {
        unsupported()
    }
    /// Where a contiguous dataset's elements start in the file, user block included.
    pub fn offset(&self) -> Option<Address> {
        None
    }
    /// How much of it has its space.
    pub fn allocated(&self) -> Result<Allocated> {
        unsupported()
    }
    /// Visits the stored chunks in the order of the index. No lock is held during a call.
    pub fn chunks(&self, _visit: &mut dyn FnMut(&ChunkInfo) -> ControlFlow<()>) -> Result<()> {
        unsupported()
    }
    /// The number of stored chunks.
    pub fn chunk_count(&self) -> Result<u64> {
        unsupported()
    }
    /// The chunk that [`chunks`](Self::chunks) shows after `index` others.
    pub fn chunk_at(&self, _index: u64) -> Result<Option<ChunkInfo>> {
        unsupported()
    }
    /// The chunk that holds the element at `position`, if it is stored.
    pub fn chunk_info(&self, _position: &[u64]) -> Result<Option<ChunkInfo>> {
        unsupported()
    }
    /// Puts the stored bytes of the chunk at `start` in place of `out`'s content, and returns its mask.
    pub fn read_chunk(&self, _start: &[u64], _out: &mut Vec<u8>) -> Result<u32> {
        unsupported()
    }
    /// Like [`read_chunk`](Self::read_chunk) with no look-up, for a dataset that has not changed since `chunk`.
    pub fn read_listed_chunk(&self, _chunk: &ChunkInfo, _out: &mut Vec<u8>) -> Result<()> {
        unsupported()
    }
    /// Stores `bytes` as the chunk at `start`, which skipped the filters in `mask`.
    pub fn write_chunk(&self, _start: &[u64], _mask: u32, _bytes: &[u8]) -> Result<()> {
        unsupported()
    }
    /// Commits its file.
    pub fn flush(&self) -> Result<()> {
        self.file().flush()
    }
    /// Forgets what is cached, and reads its header again.
    pub fn refresh(&self) -> Result<()> {
        unsupported()
    }
    /// What its chunk cache has done.
    pub fn cache_stats(&self) -> CacheStats {
        CacheStats::default()
    }
}
