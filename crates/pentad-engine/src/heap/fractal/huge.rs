//! Objects too large for a block. Each has its own range of the file, and a B-tree lists them.

use std::ops::ControlFlow;

use pentad_format::Address;
use pentad_format::fractal_heap::{HeapId, Huge};

use super::FractalHeap;
use super::nodes::HugeObject;
use crate::index::btree2::{BTree2, Key, Parameters, by_record};
use crate::meta::Meta;
use crate::{Error, Kind, Result};

const TREE: Parameters = Parameters { node_size: 512, split_percent: 100, merge_percent: 40 };

impl FractalHeap {
    fn huge_tree(&self, meta: &mut Meta) -> Result<Option<BTree2>> {
        let (kind, _) = self.shape.huge_tree();
        self.header(meta)?.huge_tree.map(|address| BTree2::open(meta, address, kind)).transpose()
    }

    fn key(&self, key: u64) -> impl Key {
        by_record(move |record| Ok(key.cmp(&self.shape.decode_huge(record)?.key)))
    }

    fn find_huge(&self, meta: &mut Meta, key: u64) -> Result<(BTree2, Huge)> {
        let missing = || self.damaged("a huge object is missing");
        let tree = self.huge_tree(meta)?.ok_or_else(missing)?;
        let record = tree.find(meta, self.key(key))?.ok_or_else(missing)?;
        Ok((tree, self.shape.decode_huge(&record)?))
    }

    fn read_huge<'a>(&self, meta: &'a mut Meta, huge: Huge) -> Result<&'a [u8]> {
        let stored = self.stored(meta, huge.stored, huge.len)?;
        Ok(&meta.peek::<HugeObject>(huge.stored.address, stored)?.0)
    }

    pub(super) fn get_huge<'a>(&self, meta: &'a mut Meta, key: u64) -> Result<&'a [u8]> {
        let (_, huge) = self.find_huge(meta, key)?;
        self.read_huge(meta, huge)
    }

    pub(super) fn insert_huge(&self, meta: &mut Meta, data: &[u8]) -> Result<HeapId> {
        let last_key = self.header(meta)?.last_huge_key;
        let serial = match self.shape.max_huge_key() {
            Some(max) if last_key >= max => return Err(Error::limit("the heap has run out of ids for large objects")),
            limit => limit.map(|_| last_key + 1),
        };
        let tree = match self.huge_tree(meta)? {
            Some(tree) => tree,
            None => BTree2::create(meta, self.shape.huge_tree().0, self.shape.huge_tree().1, TREE)?,
        };
        let stored = self.write_filtered(meta, Kind::Raw, data)?;
        let huge = Huge { stored, len: data.len() as u64, key: serial.unwrap_or(stored.address) };
        let (id, record) = self.shape.encode_huge(huge);
        if tree.insert(meta, &record, self.key(huge.key))?.is_some() {
            return Err(self.damaged("the next id for a huge object is in use"));
        }
        let header = self.header_mut(meta)?;
        (header.huge_tree, header.last_huge_key) = (Some(tree.address()), serial.unwrap_or(last_key));
        header.ids_wrapped |= serial.is_some() && serial == self.shape.max_huge_key();
        header.huge_count = header.huge_count.wrapping_add(1);
        header.huge_size = header.huge_size.wrapping_add(huge.len);
        Ok(id)
    }

    pub(super) fn remove_huge(&self, meta: &mut Meta, key: u64) -> Result<()> {
        let (tree, huge) = self.find_huge(meta, key)?;
        tree.remove(meta, self.key(key))?;
        meta.free(Kind::Raw, huge.stored.address, huge.stored.size)?;
        let count = tree.count(meta)?;
        let header = self.header_mut(meta)?;
        (header.huge_count, header.huge_size) = (count, header.huge_size.saturating_sub(huge.len));
        if count == 0 {
            (header.huge_tree, header.last_huge_key, header.ids_wrapped, header.huge_size) = (None, 0, false, 0);
            tree.destroy(meta)?;
        }
        Ok(())
    }

    pub(super) fn walk_huge(
        &self,
        meta: &mut Meta,
        verify: bool,
        visit: &mut dyn FnMut(Kind, Address, u64),
    ) -> Result<()> {
        let Some(tree) = self.huge_tree(meta)? else { return Ok(()) };
        tree.extents(meta, visit)?;
        tree.for_each(meta, 0, &mut |meta, record| {
            let huge = self.shape.decode_huge(record)?;
            meta.source().check("huge heap object", huge.stored.address, huge.stored.size)?;
            if verify && self.shape.is_filtered() {
                self.read_huge(meta, huge)?;
            }
            visit(Kind::Raw, huge.stored.address, huge.stored.size);
            Ok(ControlFlow::Continue(()))
        })
        .map(drop)
    }
}
