//! Objects too large for a block.

use pentad_format::Address;
use pentad_format::fractal_heap::HeapId;

use super::FractalHeap;
use crate::meta::Meta;
use crate::{Error, Kind, Result};

impl FractalHeap {
    pub(super) fn get_huge<'a>(&self, _: &'a mut Meta, _: u64) -> Result<&'a [u8]> {
        Err(Error::unsupported("a huge heap object"))
    }

    pub(super) fn insert_huge(&self, _: &mut Meta, _: &[u8]) -> Result<HeapId> {
        Err(Error::unsupported("a huge heap object"))
    }

    pub(super) fn remove_huge(&self, _: &mut Meta, _: u64) -> Result<()> {
        Err(Error::unsupported("a huge heap object"))
    }

    pub(super) fn walk_huge(&self, meta: &mut Meta, _: bool, _: &mut dyn FnMut(Kind, Address, u64)) -> Result<()> {
        self.header(meta)?.huge_tree.map_or(Ok(()), |_| Err(Error::unsupported("a huge heap object")))
    }
}
