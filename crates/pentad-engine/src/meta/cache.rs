//! The decoded nodes of one file, by address.

use std::any::Any;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use pentad_format::Address;

use super::{Node, Sink};
use crate::object::header::HeaderNode;
use crate::{Error, Result};

/// What an entry costs beside its node's own footprint.
const OVERHEAD: usize = 96;

/// Object headers come and go in batches of this many, so that going through many objects reuses warm memory.
const HEADER_BATCH: usize = 128;

/// A header that costs more than this is not worth loading again for that.
const SMALL_HEADER: usize = 2048;

/// A node of any type.
trait Stored: Any + Send + Sync {
    fn store(&self, sink: &mut Sink, address: Address) -> Result<()>;
    fn cost(&self) -> usize;
}

impl<N: Node> Stored for N {
    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        Node::store(self, sink, address)
    }

    fn cost(&self) -> usize {
        OVERHEAD + size_of::<N>() + self.footprint()
    }
}

pub(super) struct Slot {
    node: Arc<dyn Stored>,
    last_use: u64,
    cost: usize,
    dirty: bool,
}

impl Slot {
    fn new(node: Arc<dyn Stored>, last_use: u64) -> Self {
        Self { cost: node.cost(), node, last_use, dirty: false }
    }

    pub fn is_object_header(&self) -> bool {
        (&*self.node as &dyn Any).is::<HeaderNode>()
    }

    #[inline]
    pub fn borrow<N: Node>(&self, address: Address) -> Result<&N> {
        (&*self.node as &dyn Any).downcast_ref().ok_or_else(|| clash(address))
    }

    #[inline]
    pub fn share<N: Node>(&self, address: Address) -> Result<Arc<N>> {
        (self.node.clone() as Arc<dyn Any + Send + Sync>).downcast().map_err(|_| clash(address))
    }
}

fn clash(address: Address) -> Error {
    Error::damaged("pointer", address, "two different structures claim this address")
}

#[derive(Default)]
pub(super) struct Cache {
    slots: HashMap<Address, Slot>,
    /// Every dirty slot's address, and some that have since been removed.
    dirty: Vec<Address>,
    /// The object headers that came before `batch_start` or were used then, and those that have come since.
    headers: [Vec<Address>; 2],
    batch_start: u64,
    clock: u64,
    cost: usize,
}

impl Cache {
    /// About how much memory the nodes take.
    pub fn cost(&self) -> usize {
        self.cost
    }

    pub fn contains(&self, address: Address) -> bool {
        self.slots.contains_key(&address)
    }

    /// The slot at `address`, filled by `load` if it is empty, and the list of dirty slots.
    #[inline]
    fn entry<N: Node>(
        &mut self,
        address: Address,
        load: impl FnOnce() -> Result<N>,
    ) -> Result<(&mut Slot, &mut Vec<Address>)> {
        self.clock += 1;
        let slot = match self.slots.entry(address) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let slot = entry.insert(Slot::new(Arc::new(load()?), 0));
                self.cost += slot.cost;
                self.headers[1].extend(slot.is_object_header().then_some(address));
                slot
            }
        };
        slot.last_use = self.clock;
        Ok((slot, &mut self.dirty))
    }

    #[inline]
    pub fn slot<N: Node>(&mut self, address: Address, load: impl FnOnce() -> Result<N>) -> Result<&Slot> {
        Ok(self.entry(address, load)?.0)
    }

    #[inline]
    pub fn modify<N: Node>(&mut self, address: Address, load: impl FnOnce() -> Result<N>) -> Result<&mut N> {
        let (slot, dirty) = self.entry(address, load)?;
        if Arc::strong_count(&slot.node) > 1 {
            slot.node = Arc::new(slot.borrow::<N>(address)?.clone());
        }
        let node = Arc::get_mut(&mut slot.node).and_then(|node| (node as &mut dyn Any).downcast_mut());
        let node = node.ok_or_else(|| clash(address))?;
        if !std::mem::replace(&mut slot.dirty, true) {
            dirty.push(address);
        }
        Ok(node)
    }

    pub fn insert<N: Node>(&mut self, address: Address, node: N) {
        self.clock += 1;
        let slot = Slot { dirty: true, ..Slot::new(Arc::new(node), self.clock) };
        self.cost += slot.cost;
        self.headers[1].extend(slot.is_object_header().then_some(address));
        self.cost -= self.slots.insert(address, slot).map_or(0, |old| old.cost);
        self.dirty.push(address);
    }

    pub fn remove(&mut self, address: Address) {
        self.cost -= self.slots.remove(&address).map_or(0, |old| old.cost);
    }

    /// Encodes the dirty nodes that are `wanted`, in address order so that writes gather.
    pub fn write_where(&mut self, sink: &mut Sink, wanted: impl Fn(Address, &Slot) -> bool) -> Result<()> {
        self.dirty.sort_unstable();
        self.dirty.dedup();
        let mut outcome = Ok(());
        self.dirty.retain(|address| {
            let Some(slot) = self.slots.get_mut(address).filter(|slot| slot.dirty) else { return false };
            if wanted(*address, slot) && outcome.is_ok() {
                outcome = slot.node.store(sink, *address);
                let cost = slot.node.cost();
                self.cost = self.cost - slot.cost + cost;
                (slot.cost, slot.dirty) = (cost, outcome.is_err());
            }
            slot.dirty
        });
        outcome
    }

    #[inline]
    pub fn has_header_batch(&self) -> bool {
        self.headers[1].len() >= HEADER_BATCH
    }

    /// Drops the small object headers that went unused while the latest batch came. With no `sink`, dirty ones stay.
    #[inline(never)]
    pub fn retire_headers(&mut self, mut sink: Option<&mut Sink>) -> Result<()> {
        let mut older = std::mem::take(&mut self.headers[0]);
        let idle_since = std::mem::replace(&mut self.batch_start, self.clock);
        self.headers.swap(0, 1);
        for address in older.drain(..) {
            let Entry::Occupied(entry) = self.slots.entry(address) else { continue };
            let slot = entry.get();
            if slot.last_use > idle_since {
                self.headers[0].push(address);
            } else if slot.node.cost() <= SMALL_HEADER && (sink.is_some() || !slot.dirty) {
                sink.iter_mut().filter(|_| slot.dirty).try_for_each(|sink| slot.node.store(sink, address))?;
                self.cost -= entry.remove().cost;
            }
        }
        self.headers[1] = older;
        Ok(())
    }

    /// Drops the half of the nodes that was used longest ago.
    #[cold]
    pub fn evict_half(&mut self, sink: &mut Sink) -> Result<()> {
        let mut uses: Vec<u64> = self.slots.values().map(|slot| slot.last_use).collect();
        let middle = uses.len() / 2;
        let moment = if middle == 0 { u64::MAX } else { *uses.select_nth_unstable(middle).1 };
        self.write_where(sink, |_, slot| slot.last_use < moment)?;
        self.slots.retain(|_, slot| slot.last_use >= moment);
        self.cost = self.slots.values().map(|slot| slot.cost).sum();
        Ok(())
    }
}
