//! Named versions, which outlive the process.

use crate::{File, Result, Version};

impl File {
    /// Flushes, and keeps the result in the file under `name`. It takes space only as its bytes are overwritten.
    ///
    /// The first version that is named after an open reads the whole file. Later ones read what has changed.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let file = pentad::File::create(folder.path().join("runs.h5"))?;
    /// let counts = file.new_dataset_builder().with_data(&[1, 2, 3]).create("counts")?;
    /// file.name_version("raw")?;
    /// counts.write_raw(&[2, 4, 6])?;
    /// assert_eq!(file.open_version("raw")?.dataset("counts")?.read_raw::<i32>()?, [1, 2, 3]);
    /// # Ok::<(), pentad::Error>(())
    /// ```
    pub fn name_version(&self, name: &str) -> Result<()> {
        self.engine().name_version(name)
    }

    /// The named versions, oldest first.
    pub fn versions(&self) -> Result<Vec<Version>> {
        self.engine().versions()
    }

    /// A read-only view of a named version. It keeps this file open.
    ///
    /// Reading bytes that libhdf5 has overwritten since, or that are damaged, is an error.
    pub fn open_version(&self, name: &str) -> Result<File> {
        Self::from_engine(&self.engine().open_version(name)?)
    }

    /// Flushes, and frees the space that only this version needs. Views of it that are open go on working.
    pub fn drop_version(&self, name: &str) -> Result<()> {
        self.engine().drop_version(name)
    }
}
