//! Reading elements in batches of bounded size.

use anyhow::{Context, Result, ensure};
use pentad_array::{Arena, MemoryMut, Rules, Selection};
use pentad_engine::{Attribute, Dataset, File};
use pentad_format::datatype::Class;
use pentad_format::{Dataspace, Datatype, product};

use super::Extent;
use crate::console::Progress;

/// The bytes in a batch, where nothing speaks for more.
const BATCH: u64 = 1 << 19;

/// The most bytes that are read at once so that no chunk is decoded twice.
const LARGEST_BATCH: u64 = 64 << 20;

/// An element's text is made whole, in many times its bytes, and one that was never written costs the file nothing.
const LARGEST_ELEMENT: u64 = 32 << 20;

/// Something that has elements.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Dataset(&'a Dataset),
    Attribute(&'a Attribute),
}

/// Elements, and what they point to.
pub struct Batch {
    pub bytes: Vec<u8>,
    pub arena: Arena,
}

impl<'a> Source<'a> {
    pub fn datatype(self) -> &'a Datatype {
        match self {
            Self::Dataset(dataset) => dataset.datatype(),
            Self::Attribute(attribute) => attribute.datatype(),
        }
    }

    pub fn dataspace(self) -> Dataspace {
        match self {
            Self::Dataset(dataset) => dataset.dataspace(),
            Self::Attribute(attribute) => attribute.dataspace().clone(),
        }
    }

    /// Whether its elements are one-byte integers.
    pub fn is_bytes(self) -> bool {
        matches!(self.datatype(), Datatype { size: 1, class: Class::Integer { .. } })
    }

    pub fn file(self) -> &'a File {
        match self {
            Self::Dataset(dataset) => dataset.file(),
            Self::Attribute(attribute) => attribute.owner().file(),
        }
    }

    /// Reads `extent`, which is all of an attribute, as `datatype`, and hands over each batch.
    pub fn read(
        self,
        extent: &Extent,
        datatype: &Datatype,
        shows_progress: bool,
        mut take: impl FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let (space, size) = (self.dataspace(), datatype.size as u64);
        let count = if space == Dataspace::Null { 0 } else { extent.count(space.dims()) };
        if count == 0 {
            return Ok(());
        }
        let largest = size.max(self.datatype().size as u64);
        ensure!(
            largest <= LARGEST_ELEMENT.max(self.file().size().saturating_mul(16)),
            "an element of {largest} bytes is too large to show, and far larger than its file"
        );
        let Self::Dataset(dataset) = self else { return take(self.read_part(&Selection::All, count, datatype)?) };
        // What elements point to may be large, so such batches start small and follow what they find.
        let is_indirect = datatype.is_indirect();
        let mut limit = if is_indirect { 16 } else { batch_limit(dataset, space.dims(), size) };
        if count <= limit && matches!(extent, Extent::Whole) {
            return take(self.read_part(&Selection::All, count, datatype)?);
        }
        let progress = if shows_progress { Progress::new(count.saturating_mul(size)) } else { Progress::hidden() };
        let mut parts = extent.parts(space.dims());
        while let Some(selection) = parts.next(limit).transpose()? {
            let count = selection.count(space.dims());
            let batch = self.read_part(&selection, count, datatype)?;
            if is_indirect {
                limit = (BATCH / (size + batch.arena.size() as u64 / count)).clamp(1, 8 * limit);
            }
            take(batch)?;
            progress.advance(count * size);
        }
        Ok(())
    }

    fn read_part(self, selection: &Selection, count: u64, datatype: &Datatype) -> Result<Batch> {
        Batch::filled(count, datatype, |memory| match self {
            Self::Dataset(dataset) => dataset.read(selection, memory),
            Self::Attribute(attribute) => attribute.read(memory),
        })
    }
}

impl Batch {
    /// The `count` elements that `read` supplies.
    pub fn filled(
        count: u64,
        datatype: &Datatype,
        read: impl FnOnce(MemoryMut) -> pentad_engine::Result<()>,
    ) -> Result<Self> {
        let bytes = (count as usize).checked_mul(datatype.size).and_then(|size| bytemuck::try_zeroed_vec(size).ok());
        let mut batch = Self { bytes: bytes.context("the elements do not fit in memory")?, arena: Arena::new() };
        // libhdf5's rules would leave the older references as bytes.
        let rules = if datatype.has_references() { Rules::Lossy } else { Rules::Libhdf5 };
        let memory = MemoryMut::flat(datatype, &mut batch.bytes).with_rules(rules);
        read(if datatype.is_indirect() { memory.with_sink(&mut batch.arena) } else { memory })?;
        Ok(batch)
    }
}

/// The elements in a batch: whole layers of chunks where those fit, and enough of them for all cores.
fn batch_limit(dataset: &Dataset, dims: &[u64], size: u64) -> u64 {
    let Some(chunk) = dataset.chunk_dims() else { return (BATCH / size).max(1) };
    // Axes along which chunks are flat do not make a layer thicker.
    let axis = chunk.iter().position(|&size| size > 1).unwrap_or(dims.len() - 1);
    let layer = product(&dims[axis + 1..]).saturating_mul(chunk[axis]);
    let wanted = (BATCH / size).max(product(chunk).saturating_mul(2 * pentad_engine::pool::threads() as u64));
    let most = (LARGEST_BATCH / size).max(1);
    if layer > most { most } else { wanted.div_ceil(layer).min(most / layer) * layer }
}
