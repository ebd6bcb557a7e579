//! Copying objects.

use crate::group::link_spec;
use crate::{CopyOptions, Group, Object, Result};

impl Group {
    /// Copies a dataset, a named type, or a group with all that is in it, from any file to `path`.
    ///
    /// Compressed chunks are copied as they are. In another file, references point to the copies, or are null.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let file = pentad::File::create(folder.path().join("all.h5"))?;
    /// file.new_dataset_builder().with_data(&[1, 2, 3]).deflate(4).create("runs/7/counts")?;
    ///
    /// let best = pentad::File::create(folder.path().join("best.h5"))?;
    /// best.copy(&file.group("runs/7")?, "run")?;
    /// assert_eq!(best.dataset("run/counts")?.read_raw::<i32>()?, [1, 2, 3]);
    /// # Ok::<(), pentad::Error>(())
    /// ```
    pub fn copy(&self, source: impl Into<Object>, path: impl AsRef<[u8]>) -> Result<Object> {
        self.copy_with(source, path, &CopyOptions::default())
    }

    /// Like [`copy`](Self::copy), with a say in what comes along.
    pub fn copy_with(
        &self,
        source: impl Into<Object>,
        path: impl AsRef<[u8]>,
        options: &CopyOptions,
    ) -> Result<Object> {
        let path = path.as_ref();
        self.inner.copy_object(path, &source.into().inner, options, &link_spec(path))?;
        self.object(path)
    }
}
