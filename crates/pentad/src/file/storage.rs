//! Where a file's bytes live.

use std::sync::Arc;

use crate::driver::{CoreSpec, DirectSpec, DriverSpec, FamilySpec, MultiSpec, OpenDriver, RemoteSpec};
use crate::{File, FileBuilder, Result};

impl FileBuilder {
    /// Chooses any driver, with any settings. The methods that follow are short for the usual ones.
    ///
    /// Without a choice, a name is an ordinary file, or to read, a remote one if it is a URL.
    pub fn driver(mut self, driver: DriverSpec) -> Self {
        self.access.driver = driver;
        self
    }

    /// Keeps the whole file in memory. With a `backing_store`, each flush writes the changes to the named file.
    pub fn core(self, backing_store: bool) -> Self {
        self.driver(DriverSpec::Core(CoreSpec { backing_store, image: None }))
    }

    /// Opens `image` in place of the named file. Changes stay in memory, for [`File::to_image`].
    pub fn image(self, image: impl Into<Vec<u8>>) -> Self {
        self.driver(DriverSpec::Core(CoreSpec { backing_store: false, image: Some(Arc::new(image.into())) }))
    }

    /// Reads and writes around the system's cache.
    pub fn direct(self) -> Self {
        self.driver(DriverSpec::Direct(DirectSpec::default()))
    }

    /// Cuts the file into members, under a name such as `run-%05d.h5`. A family that exists keeps its member size.
    pub fn family(self, member_size: u64) -> Self {
        self.driver(DriverSpec::Family(Box::new(FamilySpec {
            member_size: Some(member_size),
            ..FamilySpec::default()
        })))
    }

    /// Keeps metadata and elements in two files, whose names have these endings.
    pub fn split(self, metadata: &str, raw: &str) -> Self {
        self.driver(DriverSpec::Multi(Box::new(MultiSpec::split(metadata, raw))))
    }

    /// Keeps each kind of data in a file of its own, with the endings `-s.h5` to `-o.h5`.
    pub fn multi(self) -> Self {
        self.driver(DriverSpec::Multi(Box::default()))
    }

    /// Reads URLs with these settings. It needs the feature `remote`.
    pub fn remote(self, settings: RemoteSpec) -> Self {
        self.driver(DriverSpec::Remote(settings))
    }

    /// Uses a [`Driver`](crate::driver::Driver) of your own.
    pub fn custom(self, driver: impl OpenDriver) -> Self {
        self.driver(DriverSpec::Custom(Arc::new(driver)))
    }

    /// Gives each dataset a chunk cache of `size` bytes. By default all share one budget, and take what they need.
    pub fn chunk_cache(mut self, size: usize) -> Self {
        self.access.chunk_cache = Some(size);
        self
    }

    /// Reads a paged file in whole pages, and keeps `size` bytes of them.
    pub fn page_buffer(mut self, size: usize) -> Self {
        self.access.page_buffer = size;
        self
    }
}

impl File {
    /// Creates a file in memory.
    ///
    /// ```
    /// use pentad::File;
    ///
    /// let file = File::in_memory()?;
    /// file.set_attr("answer", &42)?;
    /// let image: Vec<u8> = file.to_image()?;
    /// assert_eq!(File::from_image(image)?.attr("answer")?.read_scalar::<i32>()?, 42);
    /// # Ok::<(), pentad::Error>(())
    /// ```
    pub fn in_memory() -> Result<Self> {
        Self::with_options().core(false).create("(memory)")
    }

    /// Opens the bytes of a file, to read and change in memory.
    pub fn from_image(image: impl Into<Vec<u8>>) -> Result<Self> {
        Self::with_options().image(image).open_rw("(memory)")
    }

    /// Flushes, and gives the file's bytes, without any user block.
    pub fn to_image(&self) -> Result<Vec<u8>> {
        self.engine().image()
    }
}
