//! Virtual datasets, whose elements lie in other datasets.

use std::sync::Arc;

use pentad_array::{Memory, MemoryMut, Selection};
use pentad_format::Dataspace;
use pentad_format::layout::Layout;
use pentad_format::mapping::Mapping;

use super::Dataset;
use super::messages::Messages;
use crate::meta::Meta;
use crate::{Error, Result};

fn unsupported<T>() -> Result<T> {
    Err(Error::unsupported("the virtual layout"))
}

/// Checks and stores the mappings of a new dataset, and returns its layout.
pub(super) fn create(_: &mut Meta, _: &[Mapping<Selection>], _: &Dataspace) -> Result<Layout> {
    unsupported()
}

/// Frees the list of mappings of a dataset that is being deleted.
pub(super) fn destroy(_: &mut Meta, _: &Layout) -> Result<()> {
    Ok(())
}

/// The state of an open virtual dataset. It must not keep the dataset's own file open.
pub(super) struct Mapped;

impl Mapped {
    pub fn open(_: &mut Meta, _: &Messages) -> Result<Self> {
        Ok(Self)
    }

    pub fn mappings(&self) -> Result<Arc<Vec<Mapping<Selection>>>> {
        unsupported()
    }

    /// The bytes in the list of mappings.
    pub fn heap_size(&self) -> u64 {
        0
    }

    /// No lock is held.
    pub fn read(&self, _: &Dataset, _: &Selection, _: MemoryMut) -> Result<()> {
        unsupported()
    }

    /// Only the gate is held.
    pub fn write(&self, _: &Dataset, _: &Selection, _: Memory) -> Result<()> {
        unsupported()
    }
}
