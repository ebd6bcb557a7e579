//! Datasets.

mod append;
mod blocks;
mod builder;
mod chunk_shape;
mod chunks;
mod fill;
mod mapped;
mod scales;

use ndarray::{Array, Array1, Array2, ArrayD, ArrayViewMut, AsArray, Dimension};
use pentad_array::{Memory, MemoryMut, Rules, Selection as Elements};
use pentad_engine as engine;
pub use pentad_engine::{CacheStats, ChecksumState, ChunkInfo, DatasetAccess, ExternalFile, Unverified, VirtualView};
pub use pentad_format::fill::{AllocationTime, FillTime};
use pentad_format::{Dataspace, Dims, UNLIMITED};

pub use self::blocks::Block;
pub use self::builder::DatasetBuilder;
pub use self::mapped::{VirtualMapping, VirtualSource};
use crate::filters::FilterSpec;
use crate::transfer::{Container, Transfer, Way};
use crate::types::Element;
use crate::{Datatype, Error, H5Type, NamedType, Result, Selection, Value};

/// An array of any number of axes, which may be far larger than memory.
///
/// Many threads may read and write it at once, and a large request uses all cores.
///
/// ```
/// use pentad::ndarray::{Array2, array};
/// use pentad::{File, s};
///
/// # let folder = tempfile::tempdir()?;
/// let file = File::create(folder.path().join("image.h5"))?;
/// let image = file.new_dataset::<u16>().shape((1000, 1000)).deflate(4).fill_value(7_u16).create("image")?;
/// image.write_slice(&array![[1_u16, 2], [3, 4]], s![10..12, 20..22])?;
///
/// let mut window = Array2::<f32>::zeros((2, 3));
/// image.read_slice_into(&mut window, (10..12, 20..23))?;
/// assert_eq!(window, array![[1.0, 2.0, 7.0], [3.0, 4.0, 7.0]]);
/// assert!(image.write_slice(&[70_000], (0, 0)).is_err());
/// # Ok::<(), pentad::Error>(())
/// ```
#[derive(Clone)]
pub struct Dataset {
    pub(crate) inner: engine::Dataset,
    rules: Rules,
    pub(crate) is_collective: bool,
    verifies: bool,
}

object_traits!(Dataset);

/// Where a dataset's elements are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// In its header.
    Compact,
    /// In one block, or in external files.
    Contiguous,
    /// In chunks, which may be compressed.
    Chunked,
    /// In other datasets.
    Virtual,
}

fn sizes(dims: &[u64]) -> Vec<usize> {
    dims.iter().map(|&size| size as usize).collect()
}

fn dims(sizes: &[usize]) -> Dims {
    sizes.iter().map(|&size| size as u64).collect()
}

impl Dataset {
    #[inline]
    pub(crate) fn new(inner: engine::Dataset) -> Self {
        Self { inner, rules: Rules::Exact, is_collective: false, verifies: true }
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        self.inner.blame(error)
    }

    container_methods!();

    /// Runs `action` on the selected elements.
    #[inline]
    fn with_some<R>(&self, way: Way, selection: Selection, action: impl FnOnce(Transfer) -> Result<R>) -> Result<R> {
        let transfer = || {
            let dims = self.inner.dims();
            let mut some = selection.resolve(&dims)?;
            if matches!(some.elements, Elements::All) {
                some.elements = self.all(&dims);
            }
            action(Transfer::new(self, some))
        };
        self.transfer(way, transfer).map_err(|error| self.blame(error))
    }

    /// Reads the selected elements into an array with the axes `D`.
    pub fn read_slice<T: H5Type, D: Dimension>(&self, selection: impl Into<Selection>) -> Result<Array<T, D>> {
        self.with_some(Way::Read, selection.into(), |some| some.read_array())
    }

    /// Reads a selection that has one axis.
    pub fn read_slice_1d<T: H5Type>(&self, selection: impl Into<Selection>) -> Result<Array1<T>> {
        self.read_slice(selection)
    }

    /// Reads a selection that has two axes.
    pub fn read_slice_2d<T: H5Type>(&self, selection: impl Into<Selection>) -> Result<Array2<T>> {
        self.read_slice(selection)
    }

    /// Reads a selection, whatever its axes.
    pub fn read_slice_dyn<T: H5Type>(&self, selection: impl Into<Selection>) -> Result<ArrayD<T>> {
        self.read_slice(selection)
    }

    /// Reads the selected elements, row by row.
    pub fn read_slice_raw<T: H5Type>(&self, selection: impl Into<Selection>) -> Result<Vec<T>> {
        self.with_some(Way::Read, selection.into(), |some| some.read())
    }

    /// Reads the selected elements, whatever their type.
    pub fn read_slice_values(&self, selection: impl Into<Selection>) -> Result<ArrayD<Value>> {
        self.with_some(Way::Read, selection.into(), |some| some.read_values())
    }

    /// Reads the selected elements, row by row, as the bytes of a type that is chosen at run time.
    pub fn read_slice_bytes_as(&self, datatype: &Datatype, selection: impl Into<Selection>) -> Result<Vec<u8>> {
        self.with_some(Way::Read, selection.into(), |some| some.read_bytes(datatype))
    }

    /// Reads the selected elements into an array or a view of the same shape.
    pub fn read_slice_into<'a, T: H5Type + 'a, D: Dimension>(
        &self,
        array: impl Into<ArrayViewMut<'a, T, D>>,
        selection: impl Into<Selection>,
    ) -> Result<()> {
        self.with_some(Way::Read, selection.into(), |some| some.read_into_array(array.into()))
    }

    /// Reads the selected elements, row by row, into a slice of the same size.
    #[inline]
    pub fn read_slice_into_raw<T: H5Type>(&self, values: &mut [T], selection: impl Into<Selection>) -> Result<()> {
        self.with_some(Way::Read, selection.into(), |some| some.read_into(values))
    }

    /// Writes the selected elements from an array, a view or a slice of the same shape.
    pub fn write_slice<'a, T: Element + 'a, D: Dimension>(
        &self,
        array: impl AsArray<'a, T, D>,
        selection: impl Into<Selection>,
    ) -> Result<()> {
        self.with_some(Way::Write, selection.into(), |some| some.write_array(array.into()))
    }

    /// Writes the selected elements, row by row.
    #[inline]
    pub fn write_slice_raw<T: Element>(&self, values: &[T], selection: impl Into<Selection>) -> Result<()> {
        self.with_some(Way::Write, selection.into(), |some| some.write(values))
    }

    /// Writes the selected elements, row by row, from values that suit its type.
    pub fn write_slice_values(&self, values: &[Value], selection: impl Into<Selection>) -> Result<()> {
        self.with_some(Way::Write, selection.into(), |some| some.write_values(values))
    }

    /// Writes the selected elements, row by row, from the bytes of a type that is chosen at run time.
    pub fn write_slice_bytes_as(
        &self,
        datatype: &Datatype,
        bytes: &[u8],
        selection: impl Into<Selection>,
    ) -> Result<()> {
        self.with_some(Way::Write, selection.into(), |some| some.write_bytes(datatype, bytes))
    }

    /// Changes its shape, within the limits that it was created with. What falls outside is lost.
    pub fn resize(&self, shape: impl Into<crate::Extents>) -> Result<()> {
        self.inner.resize(shape.into().0.dims()).map_err(|error| self.blame(error))
    }

    /// The largest size of each axis, if it has one.
    pub fn max_shape(&self) -> Vec<Option<usize>> {
        self.inner.max_dims().iter().map(|&size| (size != UNLIMITED).then_some(size as usize)).collect()
    }

    /// The shape of its chunks, if it has chunks.
    pub fn chunk(&self) -> Option<Vec<usize>> {
        self.inner.chunk_dims().map(sizes)
    }

    /// Where its elements are.
    pub fn layout(&self) -> Result<Layout> {
        Ok(match self.inner.creation()?.layout {
            engine::LayoutSpec::Compact => Layout::Compact,
            engine::LayoutSpec::Contiguous => Layout::Contiguous,
            engine::LayoutSpec::Chunked(_) => Layout::Chunked,
            engine::LayoutSpec::Virtual(_) => Layout::Virtual,
        })
    }

    /// The filters that its chunks pass through when they are written.
    pub fn filters(&self) -> Result<Vec<FilterSpec>> {
        Ok(self.inner.creation()?.pipeline.filters)
    }

    /// The plain files that hold its bytes, if its own file does not.
    pub fn external_files(&self) -> Result<Vec<ExternalFile>> {
        Ok(self.inner.creation()?.external)
    }

    /// The value of an element that was never written, if one was chosen. Otherwise such elements are zero.
    pub fn fill_value<T: H5Type>(&self) -> Result<Option<T>> {
        let engine::FillSpec::Value(element) = self.inner.creation()?.fill else { return Ok(None) };
        fill::decode(&element, self.rules).map(Some).map_err(|error| self.blame(error))
    }

    /// The bytes that its elements take in the file.
    pub fn storage_size(&self) -> Result<u64> {
        self.inner.storage_size()
    }

    /// Where a contiguous dataset's elements start in the file, once they have their space.
    pub fn offset(&self) -> Option<u64> {
        self.inner.offset()
    }

    /// Whether its reads are verified against [stored checksums](DatasetBuilder::checksums).
    pub fn checksum_state(&self) -> ChecksumState {
        self.inner.checksum_state()
    }

    /// A handle whose reads of elements ignore stored checksums and Fletcher32, to salvage damaged data.
    #[must_use]
    pub fn unverified(&self) -> Self {
        Self { verifies: false, ..self.clone() }
    }

    /// What its chunk cache has done since it was opened.
    pub fn cache_stats(&self) -> CacheStats {
        self.inner.cache_stats()
    }

    object_methods!();
}

impl Container for Dataset {
    #[inline]
    fn dims(&self) -> Dims {
        self.inner.dims()
    }

    #[inline]
    fn is_null(&self) -> bool {
        self.inner.max_dims().is_empty() && self.inner.dataspace() == Dataspace::Null
    }

    fn stored_type(&self) -> &Datatype {
        self.inner.datatype()
    }

    fn rules(&self) -> Rules {
        self.rules
    }

    #[inline]
    fn all(&self, dims: &[u64]) -> Elements {
        // Another thread may add rows before the transfer begins.
        let may_grow = dims != self.inner.max_dims();
        if may_grow { Elements::block(&Dims::from_elem(0, dims.len()), dims) } else { Elements::All }
    }

    fn band(&self) -> Option<u64> {
        // The ranks make a collective write once, however each holds its values.
        (!self.is_collective).then(|| self.inner.chunk_dims().map_or(1, |chunk| chunk[0]))
    }

    fn parallel(&self) -> Option<&pentad_engine::Dataset> {
        Some(&self.inner).filter(|inner| self.verifies && !self.is_collective && inner.is_parallel())
    }

    #[inline]
    fn read_bytes(&self, elements: &Elements, memory: MemoryMut) -> Result<()> {
        if self.verifies { self.inner.read(elements, memory) } else { self.inner.read_unverified(elements, memory) }
    }

    #[inline]
    fn write_bytes(&self, elements: &Elements, memory: Memory) -> Result<()> {
        self.inner.write(elements, memory)
    }

    fn together(&self, writes: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.inner.file().together(writes)
    }
}
