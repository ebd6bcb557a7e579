//! The metadata of one file: decoded nodes, changed in memory and encoded only when written back.
//!
//! Every index and heap works on a `&mut Meta`, which the file's lock guards. Nothing is evicted
//! while it is borrowed, so a node that was just fetched or inserted is still there.

mod cache;
mod node;
mod reread;
mod versions;

use std::sync::Arc;

use foldhash::HashSet;
use pentad_format::superblock::Superblock;
use pentad_format::{Address, Bounds, Widths};

pub(crate) use self::cache::Cache;
use self::cache::Place;
pub(crate) use self::node::{Node, Sink, Source, zeroed};
pub(crate) use self::reread::Rereading;
pub(crate) use self::versions::Savepoint;
use crate::Result;
use crate::dataset::Datasets;
use crate::heap::{fractal, global};
use crate::history::History;
use crate::object::Objects;
use crate::space::Space;
use crate::storage::Storage;

/// The memory that one file's decoded nodes may take between calls.
const BUDGET: usize = 16 << 20;

pub(crate) struct Meta {
    pub storage: Arc<Storage>,
    pub widths: Widths,
    pub bounds: Bounds,
    /// As it will next be committed, but for `end`, which `space` keeps.
    pub superblock: Superblock,
    pub space: Space,
    pub objects: Objects,
    pub datasets: Datasets,
    pub global_heap: global::GlobalHeap,
    pub fractal_heaps: fractal::Editors,
    /// In a file that is only read, it is missing until it is asked for.
    pub history: Option<Box<History>>,
    cache: Cache,
    /// In a SWMR writer, the nodes that have never been written.
    unpublished: Option<HashSet<Address>>,
    scratch: Vec<u8>,
    changes: u64,
}

impl Meta {
    pub fn new(storage: Arc<Storage>, superblock: Superblock, bounds: Bounds) -> Self {
        let (widths, space) =
            (superblock.widths, Space::new(superblock.end - storage.base, storage.base, superblock.widths));
        Self {
            storage,
            widths,
            bounds,
            superblock,
            space,
            objects: Objects::default(),
            datasets: Datasets::default(),
            global_heap: global::GlobalHeap::default(),
            fractal_heaps: fractal::Editors::default(),
            history: None,
            cache: Cache::default(),
            unpublished: None,
            scratch: Vec::new(),
            changes: 0,
        }
    }

    /// Reads bytes that are not kept as a node. They must not belong to a dirty one.
    #[inline]
    pub fn source(&mut self) -> Source<'_> {
        let (end, widths, revoked) = (self.space.end(), self.widths, &self.objects.revoked);
        Source { storage: &self.storage, scratch: &mut self.scratch, end, widths, revoked }
    }

    #[inline(always)]
    fn place<N: Node>(&mut self, address: Address, context: N::Context<'_>) -> Result<Place> {
        self.cache.guess(address).map_or_else(|| self.find_or_load::<N>(address, context), Ok)
    }

    #[inline(never)]
    fn find_or_load<N: Node>(&mut self, address: Address, context: N::Context<'_>) -> Result<Place> {
        if let Some(place) = self.cache.find(address) {
            return Ok(place);
        }
        let node = load::<N>(self.source(), address, context)?;
        Ok(self.cache.insert(address, node, false))
    }

    /// Borrows the node at `address`.
    #[inline(always)]
    pub fn peek<N: Node>(&mut self, address: Address, context: N::Context<'_>) -> Result<&N> {
        let place = self.place::<N>(address, context)?;
        self.cache.borrow(place)
    }

    /// Shares the node at `address`. Drop it before modifying the node, or that makes a copy.
    #[inline]
    pub fn get<N: Node>(&mut self, address: Address, context: N::Context<'_>) -> Result<Arc<N>> {
        let place = self.place::<N>(address, context)?;
        self.cache.share(place)
    }

    /// Borrows the node at `address` to change it.
    #[inline]
    pub fn modify<N: Node>(&mut self, address: Address, context: N::Context<'_>) -> Result<&mut N> {
        self.note_change();
        let place = self.place::<N>(address, context)?;
        self.cache.modify(place)
    }

    /// Puts a new node at `address`, whose space the caller has allocated.
    #[inline]
    pub fn insert<N: Node>(&mut self, address: Address, node: N) {
        self.note_change();
        if let Some(unpublished) = self.unpublished.as_mut().filter(|_| !self.cache.contains(address)) {
            unpublished.insert(address);
        }
        self.cache.insert(address, Box::new(node), true);
    }

    /// Drops the node at `address` without writing it. Freeing space does this for its first address.
    pub fn forget(&mut self, address: Address) {
        self.cache.remove(address);
    }

    /// Drops the node at `address`, unless it has changed.
    pub fn let_go(&mut self, address: Address) {
        if !self.cache.is_dirty(address) {
            self.cache.remove(address);
        }
    }

    /// Whether the node at `address` is in memory.
    pub fn is_cached(&self, address: Address) -> bool {
        self.cache.contains(address)
    }

    /// Records that something has changed, so that a failure from here on poisons the file.
    #[inline]
    pub fn note_change(&mut self) {
        self.changes += 1;
    }

    /// A number that grows with every change.
    #[inline]
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Finishes what the heaps have put off, which may allocate and free.
    pub fn settle_heaps(&mut self) -> Result<()> {
        global::settle(self)?;
        fractal::settle(self)
    }

    /// Encodes every changed node into the store, uncommitted.
    pub fn write_back(&mut self) -> Result<()> {
        self.settle_heaps()?;
        self.write_nodes()
    }

    fn write_nodes(&mut self) -> Result<()> {
        let sink = &mut Sink { storage: &self.storage, scratch: &mut self.scratch, widths: self.widths };
        if let Some(unpublished) = &mut self.unpublished {
            // A reader must find in place whatever it is led to: new nodes go first, and object headers last.
            self.cache.write_where(sink, |address, _| unpublished.contains(&address))?;
            self.cache.write_where(sink, |_, slot| !slot.is_object_header())?;
            unpublished.clear();
        }
        self.cache.write_where(sink, |_, _| true)
    }

    /// Brings the cache within its budget. Long walks call this between steps.
    #[inline]
    pub fn trim(&mut self) -> Result<()> {
        if self.cache.is_crowded() || self.cache.cost() > BUDGET { self.evict() } else { Ok(()) }
    }

    /// Exchanges all the nodes for others of the same file, which is only read.
    pub fn swap_nodes(&mut self, nodes: &mut Cache) {
        std::mem::swap(&mut self.cache, nodes);
    }

    #[inline(never)]
    fn evict(&mut self) -> Result<()> {
        if self.cache.is_crowded() {
            let mut sink = Sink { storage: &self.storage, scratch: &mut self.scratch, widths: self.widths };
            self.cache.retire(self.unpublished.is_none().then_some(&mut sink))?;
        }
        while self.cache.cost() > BUDGET {
            if self.unpublished.is_some() {
                self.write_nodes()?;
            }
            self.cache.evict_half(&mut Sink {
                storage: &self.storage,
                scratch: &mut self.scratch,
                widths: self.widths,
            })?;
        }
        Ok(())
    }
}

#[inline(never)]
fn load<N: Node>(mut source: Source, address: Address, context: N::Context<'_>) -> Result<Box<N>> {
    let (storage, read) = (source.storage, || N::load(&mut source, address, context.clone()).map(Box::new));
    storage.rereading.run(read).map_err(|error| error.at(address))
}
