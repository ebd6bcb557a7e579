//! What dense links and dense attributes have in common: a heap of messages, and trees that index it.

use pentad_format::Address;
use pentad_format::btree2::Parameters;
use pentad_format::object::DenseStorage;
use pentad_format::pipeline::Pipeline;

use super::{CreationOrder, IndexSize};
use crate::Result;
use crate::heap::fractal::{FractalHeap, Plan};
use crate::index::btree2::BTree2;
use crate::meta::Meta;
use crate::space::Kind;

/// The nodes that libhdf5 gives every index of messages.
pub(super) const NODES: Parameters = Parameters::with_node_size(512);

/// The record types of the index by name and of the index by creation order.
#[derive(Clone, Copy)]
pub(super) struct Trees {
    name_kind: u8,
    order_kind: u8,
}

impl Trees {
    pub const LINKS: Self = Self { name_kind: 5, order_kind: 6 };
    pub const ATTRIBUTES: Self = Self { name_kind: 8, order_kind: 9 };

    /// Makes empty storage. `record_sizes` gives those of the two trees for a length of heap id.
    pub fn create(
        self,
        meta: &mut Meta,
        plan: Plan,
        filters: Option<&Pipeline>,
        order: CreationOrder,
        record_sizes: fn(usize) -> [usize; 2],
    ) -> Result<DenseStorage> {
        let heap = FractalHeap::create(meta, plan, filters)?;
        let [name_size, order_size] = record_sizes(heap.id_len());
        let by_name = BTree2::create(meta, self.name_kind, name_size, NODES)?.address();
        let by_order =
            (order == CreationOrder::Indexed).then(|| BTree2::create(meta, self.order_kind, order_size, NODES));
        Ok(DenseStorage { heap: heap.address(), by_name, by_order: by_order.transpose()?.map(|tree| tree.address()) })
    }

    #[inline]
    pub fn by_name(self, meta: &mut Meta, storage: DenseStorage) -> Result<BTree2> {
        BTree2::open(meta, storage.by_name, self.name_kind)
    }

    #[inline]
    pub fn by_order(self, meta: &mut Meta, storage: DenseStorage) -> Result<Option<BTree2>> {
        storage.by_order.map(|address| BTree2::open(meta, address, self.order_kind)).transpose()
    }

    pub fn count(self, meta: &mut Meta, storage: DenseStorage) -> Result<u64> {
        self.by_name(meta, storage)?.count(meta)
    }

    /// Fails unless both trees have as many records.
    pub fn verify_counts(self, meta: &mut Meta, storage: DenseStorage) -> Result<()> {
        let Some(by_order) = self.by_order(meta, storage)? else { return Ok(()) };
        if by_order.count(meta)? != self.count(meta, storage)? {
            let why = "it and the index by name differ in length";
            return Err(crate::Error::damaged("index by creation order", by_order.address(), why));
        }
        Ok(())
    }

    /// Frees the storage, and nothing that its messages point to.
    pub fn destroy(self, meta: &mut Meta, storage: DenseStorage) -> Result<()> {
        self.by_name(meta, storage)?.destroy(meta)?;
        self.by_order(meta, storage)?.map_or(Ok(()), |tree| tree.destroy(meta))?;
        FractalHeap::open(meta, storage.heap)?.destroy(meta)
    }

    /// Visits the storage's file space, and adds it up.
    pub fn extents(
        self,
        meta: &mut Meta,
        storage: DenseStorage,
        visit: &mut dyn FnMut(Kind, Address, u64),
    ) -> Result<IndexSize> {
        let mut size = IndexSize::default();
        for tree in [Some(self.by_name(meta, storage)?), self.by_order(meta, storage)?].into_iter().flatten() {
            tree.extents(meta, &mut summing(&mut size.index, visit))?;
        }
        FractalHeap::open(meta, storage.heap)?.extents(meta, &mut summing(&mut size.heap, visit))?;
        Ok(size)
    }
}

/// A visitor of extents that also adds their sizes to `sum`.
pub(super) fn summing(sum: &mut u64, visit: &mut dyn FnMut(Kind, Address, u64)) -> impl FnMut(Kind, Address, u64) {
    move |kind, address, size| {
        *sum = sum.saturating_add(size);
        visit(kind, address, size);
    }
}
