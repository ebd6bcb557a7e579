//! Virtual datasets, whose elements lie in other datasets.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use pentad_engine::LayoutSpec;
use pentad_format::mapping::Mapping;

use super::{Dataset, DatasetBuilder};
use crate::{Extents, Result, Selection};

/// Elements of a dataset that appear in a virtual one. The dataset need not exist yet.
///
/// A relative file name counts from the virtual dataset's folder, and `"."` is its own file.
#[derive(Clone, Debug)]
#[must_use]
pub struct VirtualSource {
    file: Arc<[u8]>,
    path: Arc<[u8]>,
    part: Option<(Extents, Selection)>,
}

impl VirtualSource {
    /// All of the dataset at `path` in `file`.
    pub fn new(file: impl AsRef<[u8]>, path: impl AsRef<[u8]>) -> Self {
        Self::numbered(file.as_ref().replace("%", "%%"), path.as_ref().replace("%", "%%"))
    }

    /// A dataset for each block of an [unlimited axis](crate::Axis::unlimited). In both names, `%b` stands for the
    /// block's number and `%%` for `%`.
    ///
    /// ```
    /// use pentad::{Axis, File, VirtualSource};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// for day in 0..3 {
    ///     let file = File::create(folder.path().join(format!("day-{day}.h5")))?;
    ///     file.new_dataset_builder().with_data(&[day, 10 * day]).create("rain")?;
    /// }
    /// let all = File::create(folder.path().join("all.h5"))?;
    /// let days = VirtualSource::numbered("day-%b.h5", "rain");
    /// all.new_dataset::<i32>().shape((0.., 2)).map(Axis::unlimited(0, 1, 1), days).create("rain")?;
    /// assert_eq!(all.dataset("rain")?.read_raw::<i32>()?, [0, 0, 1, 10, 2, 20]);
    /// # Ok::<(), pentad::Error>(())
    /// ```
    pub fn numbered(file: impl AsRef<[u8]>, path: impl AsRef<[u8]>) -> Self {
        Self { file: file.as_ref().into(), path: path.as_ref().into(), part: None }
    }

    /// Only `selection` of it. `shape` is the dataset's, which gives open ranges their ends.
    pub fn slice(self, shape: impl Into<Extents>, selection: impl Into<Selection>) -> Self {
        Self { part: Some((shape.into(), selection.into())), ..self }
    }
}

/// One part of a virtual dataset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VirtualMapping {
    /// The source's file. In both names, `%b` stands for a block's number and `%%` for `%`.
    pub file: BString,
    /// The source's path in that file.
    pub path: BString,
    /// The elements of the source.
    pub source: Selection,
    /// Where they appear in the virtual dataset.
    pub target: Selection,
}

impl DatasetBuilder<'_> {
    /// Makes the dataset virtual, and shows `source` in its elements `target`, paired row by row.
    ///
    /// Elements with no source, or a missing one, have the fill value. Where mappings overlap, the later one wins.
    /// With an [unlimited axis](crate::Axis::unlimited) on both sides, the dataset grows with its source.
    ///
    /// ```
    /// use pentad::ndarray::array;
    /// use pentad::{File, VirtualSource};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// File::create(folder.path().join("a.h5"))?.new_dataset_builder().with_data(&[1, 2, 3]).create("x")?;
    /// let file = File::create(folder.path().join("both.h5"))?;
    /// let builder = file.new_dataset::<i32>().shape((2, 3)).fill_value(-1);
    /// let builder = builder.map(0, VirtualSource::new("a.h5", "x"));
    /// let both = builder.map((1, ..2), VirtualSource::new("a.h5", "x").slice(3, 1..)).create("both")?;
    /// assert_eq!(both.read_2d::<i32>()?, array![[1, 2, 3], [2, 3, -1]]);
    /// # Ok::<(), pentad::Error>(())
    /// ```
    pub fn map(mut self, target: impl Into<Selection>, source: VirtualSource) -> Self {
        self.mappings.push((target.into(), source));
        self
    }
}

/// The layout of a virtual dataset of `dims`.
pub(super) fn layout(mappings: Vec<(Selection, VirtualSource)>, dims: &[u64]) -> Result<LayoutSpec> {
    let resolve = |(target, VirtualSource { file, path, part }): (Selection, _)| {
        let source = part.map(|(shape, selection)| selection.resolve_mapped(shape.0.dims())).transpose()?;
        Ok(Mapping { file, dataset: path, source: source.unwrap_or_default(), target: target.resolve_mapped(dims)? })
    };
    Ok(LayoutSpec::Virtual(Arc::new(mappings.into_iter().map(resolve).collect::<Result<_>>()?)))
}

impl Dataset {
    /// Where its elements come from, if it is virtual.
    pub fn virtual_mappings(&self) -> Result<Vec<VirtualMapping>> {
        let LayoutSpec::Virtual(mappings) = self.inner.creation()?.layout else { return Ok(Vec::new()) };
        let describe = |Mapping { file, dataset, source, target }| VirtualMapping {
            file: file[..].into(),
            path: dataset[..].into(),
            source: Selection::stored(source),
            target: Selection::stored(target),
        };
        Ok(mappings.iter().cloned().map(describe).collect())
    }
}
