//! Going through a large dataset a block at a time.

use std::ops::Range;

use ndarray::ArrayD;
use pentad_array::Blocks;

use super::Dataset;
use crate::{H5Type, Result};

/// Enough to keep all cores busy.
const BLOCK_BYTES: usize = 32 << 20;

/// A box of a dataset's elements.
#[derive(Clone, Debug, PartialEq)]
pub struct Block<T> {
    /// Where it lies on each axis.
    pub ranges: Vec<Range<usize>>,
    /// Its elements.
    pub data: ArrayD<T>,
}

impl Dataset {
    /// Reads everything in boxes of whole chunks, about 32 MiB each.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let file = pentad::File::create(folder.path().join("large.h5"))?;
    /// let data = file.new_dataset::<u8>().shape((300, 500)).fill_value(2_u8).deflate(1).create("data")?;
    /// let mut total = 0;
    /// for block in data.blocks::<u64>() {
    ///     total += block?.data.sum();
    /// }
    /// assert_eq!(total, 300_000);
    /// # Ok::<(), pentad::Error>(())
    /// ```
    pub fn blocks<T: H5Type>(&self) -> impl Iterator<Item = Result<Block<T>>> {
        let boxes = self.block_ranges(BLOCK_BYTES / size_of::<T>().max(T::SIZE));
        boxes.map(|ranges| self.read_slice(&ranges[..]).map(|data| Block { ranges, data }))
    }

    /// Boxes that cover it, each of whole chunks, with at most `limit` elements or else one chunk.
    pub fn block_ranges(&self, limit: usize) -> impl Iterator<Item = Vec<Range<usize>>> + use<> {
        let boxes = (!self.is_null()).then(|| Blocks::new(&self.inner.dims(), self.inner.chunk_dims(), limit as u64));
        boxes
            .into_iter()
            .flatten()
            .map(|sides| sides.iter().map(|side| side.start as usize..side.end as usize).collect())
    }
}
