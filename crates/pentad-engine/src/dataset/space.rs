//! The space that a dataset takes.

use std::ops::ControlFlow;

use pentad_format::layout::IndexKind;
use pentad_format::product;

use super::Dataset;
use super::backing::Home;
use super::chunks::for_each;
use super::messages::Messages;
use super::shared::Elements;
use crate::heap::local::LocalHeap;
use crate::{IndexSize, Kind, Result};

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

impl Dataset {
    /// The bytes that its elements take.
    pub fn storage_size(&self) -> Result<u64> {
        match &self.shared().elements {
            Elements::Blocks(backing) if backing.is_chunked() => self.with_chunks(|backing, dims| {
                let mut total = 0_u64;
                for_each(backing, dims, None, &mut |_, record| {
                    total = total.saturating_add(record.size);
                    ControlFlow::Continue(())
                })?;
                Ok(total)
            }),
            Elements::Blocks(backing) if !backing.has_space() => Ok(0),
            Elements::Virtual(_) => Ok(0),
            _ => Ok(self.dataspace().element_count().saturating_mul(self.datatype().size as u64)),
        }
    }

    /// The bytes in its chunk index, and in the heap of its external files or mappings, as libhdf5 counts them.
    pub fn index_size(&self) -> Result<IndexSize> {
        let mut size = IndexSize::default();
        match &self.shared().elements {
            Elements::Blocks(backing) if backing.is_chunked() => self.with_chunks(|backing, _| {
                let mut add = |kind, _, len| size.index += if kind == Kind::Raw { 0 } else { len };
                let kind =
                    backing.view(|meta, index| index.extents(meta, &mut add).map(|()| index.chunking().index))?;
                if let IndexKind::ExtensibleArray(array) = kind {
                    // libhdf5 overlooks one pointer of the index block for each row, when it reads the array.
                    let rows = 1 + u64::from(array.max_bits) - u64::from(array.min_elements.ilog2());
                    size.index =
                        size.index.checked_sub(rows * self.file().widths().address as u64).unwrap_or(size.index);
                }
                Ok(())
            })?,
            Elements::Blocks(backing) if matches!(backing.home, Home::External(_)) => self.file().view(|meta| {
                let heap = Messages::load(meta, self.address())?.external.map(|files| LocalHeap(files.heap));
                heap.map_or(Ok(()), |heap| heap.extents(meta, &mut |_, _, len| size.heap += len))
            })?,
            Elements::Virtual(mapped) => size.heap = mapped.heap_size(),
            _ => {}
        }
        Ok(size)
    }

    /// Where a contiguous dataset's elements start in the file, user block included.
    pub fn offset(&self) -> Option<u64> {
        Some(self.shared().backing()?.address()?.saturating_add(self.file().user_block()))
    }

    /// How much of it has its space.
    pub fn allocated(&self) -> Result<Allocated> {
        Ok(match self.shared().backing() {
            Some(backing) if backing.is_chunked() => match self.chunk_count()? {
                0 => Allocated::None,
                count if count < product(&backing.chunk_grid(&self.dims())) => Allocated::Part,
                _ => Allocated::All,
            },
            Some(backing) if !backing.has_space() => Allocated::None,
            _ => Allocated::All,
        })
    }
}
