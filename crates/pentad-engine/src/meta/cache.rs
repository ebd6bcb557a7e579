//! The decoded nodes of one file, by address.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use pentad_format::Address;

use super::{Node, Sink};
use crate::object::header::HeaderNode;
use crate::{Error, Result};

/// What an entry costs beside its node's own footprint.
const OVERHEAD: usize = 96;

/// Past this many passing nodes, one leaves for each that comes, so that going through many objects reuses warm memory.
const MOST_PASSING: usize = 256;

/// A passing node that costs more than this is not worth loading again for that.
const SMALL: usize = 2048;

const HINT_BITS: u32 = 6;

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

/// Most nodes are never shared, and changing or dropping those takes no atomic operation.
#[derive(Default)]
enum Held {
    #[default]
    Nothing,
    Own(Box<dyn Stored>),
    Shared(Arc<dyn Stored>),
}

impl Held {
    #[inline(always)]
    fn node(&self) -> Option<&dyn Stored> {
        match self {
            Self::Nothing => None,
            Self::Own(node) => Some(&**node),
            Self::Shared(node) => Some(&**node),
        }
    }

    #[inline(always)]
    fn downcast<N: Node>(&self) -> Option<&N> {
        (self.node()? as &dyn Any).downcast_ref()
    }

    /// Copies the node if it is in use elsewhere.
    #[inline(always)]
    fn downcast_mut<N: Node>(&mut self) -> Option<&mut N> {
        if matches!(self, Self::Shared(node) if Arc::strong_count(node) > 1) {
            self.unshare::<N>()?;
        }
        let node = match self {
            Self::Nothing => return None,
            Self::Own(node) => &mut **node,
            Self::Shared(node) => Arc::get_mut(node)?,
        };
        (node as &mut dyn Any).downcast_mut()
    }

    #[cold]
    fn unshare<N: Node>(&mut self) -> Option<()> {
        *self = Self::Own(Box::new(self.downcast::<N>()?.clone()));
        Some(())
    }
}

#[derive(Default)]
pub(super) struct Slot {
    address: Option<Address>,
    held: Held,
    last_use: u64,
    cost: usize,
    dirty: bool,
    /// Whether the list of dirty slots has it. That outlasts its node.
    listed: bool,
}

impl Slot {
    pub fn is_object_header(&self) -> bool {
        self.held.downcast::<HeaderNode>().is_some()
    }

    fn write(&mut self, sink: &mut Sink) -> Result<()> {
        if let Some((node, address)) = self.held.node().zip(self.address).filter(|_| self.dirty) {
            node.store(sink, address)?;
            self.dirty = false;
        }
        Ok(())
    }

    fn present_cost(&self) -> usize {
        self.held.node().map_or(0, Stored::cost)
    }
}

#[cold]
fn clash(address: Option<Address>) -> Error {
    Error::damaged("pointer", address.unwrap_or_default(), "two different structures claim this address")
}

/// The number of a slot. It is valid until a node next leaves.
#[derive(Clone, Copy, Default)]
pub(super) struct Place(u32);

pub(crate) struct Cache {
    slots: Vec<Slot>,
    places: HashMap<Address, Place>,
    /// Where the nodes that were used last may be, by a hash of their addresses.
    hints: [Place; 1 << HINT_BITS],
    vacant: Vec<Place>,
    /// Every dirty slot, and some that have since been emptied.
    dirty: Vec<Place>,
    /// The nodes that are [passing](Node::is_passing), with the times at which they joined the queue.
    passing: VecDeque<(Place, Address, u64)>,
    clock: u64,
    cost: usize,
}

impl Default for Cache {
    fn default() -> Self {
        let (slots, places, vacant, dirty, passing) = Default::default();
        Self { slots, places, hints: [Place(0); _], vacant, dirty, passing, clock: 0, cost: 0 }
    }
}

#[inline(always)]
fn hint_for(address: Address) -> usize {
    (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - HINT_BITS)) as usize
}

impl Cache {
    /// About how much memory the nodes take.
    #[inline]
    pub fn cost(&self) -> usize {
        self.cost
    }

    pub(super) fn contains(&self, address: Address) -> bool {
        self.places.contains_key(&address)
    }

    pub(super) fn is_dirty(&self, address: Address) -> bool {
        self.places.get(&address).is_some_and(|place| self.slots[place.0 as usize].dirty)
    }

    /// Where the node at `address` is, if it was used lately.
    #[inline(always)]
    pub(super) fn guess(&self, address: Address) -> Option<Place> {
        let place = self.hints[hint_for(address)];
        (self.slots.get(place.0 as usize)?.address == Some(address)).then_some(place)
    }

    #[inline]
    pub(super) fn find(&mut self, address: Address) -> Option<Place> {
        self.places.get(&address).copied().inspect(|&place| self.hints[hint_for(address)] = place)
    }

    #[inline(always)]
    fn visit(&mut self, place: Place) -> &mut Slot {
        self.clock += 1;
        let slot = &mut self.slots[place.0 as usize];
        slot.last_use = self.clock;
        slot
    }

    #[inline(always)]
    pub(super) fn borrow<N: Node>(&mut self, place: Place) -> Result<&N> {
        let slot = self.visit(place);
        slot.held.downcast().ok_or_else(|| clash(slot.address))
    }

    #[inline]
    pub(super) fn share<N: Node>(&mut self, place: Place) -> Result<Arc<N>> {
        let slot = self.visit(place);
        slot.held = match std::mem::take(&mut slot.held) {
            Held::Own(node) => Held::Shared(node.into()),
            other => other,
        };
        let Held::Shared(node) = &slot.held else { return Err(clash(slot.address)) };
        (node.clone() as Arc<dyn Any + Send + Sync>).downcast().map_err(|_| clash(slot.address))
    }

    #[inline(always)]
    pub(super) fn modify<N: Node>(&mut self, place: Place) -> Result<&mut N> {
        self.clock += 1;
        let slot = &mut self.slots[place.0 as usize];
        let node = slot.held.downcast_mut().ok_or_else(|| clash(slot.address))?;
        (slot.last_use, slot.dirty) = (self.clock, true);
        if !std::mem::replace(&mut slot.listed, true) {
            self.dirty.push(place);
        }
        Ok(node)
    }

    /// Puts `node` in place of any other at `address`.
    #[inline]
    pub(super) fn insert<N: Node>(&mut self, address: Address, node: Box<N>, dirty: bool) -> Place {
        let (cost, is_passing) = (Stored::cost(&*node), node.is_passing());
        let place = self.occupy(address, node, cost, dirty);
        if is_passing {
            self.passing.push_back((place, address, self.clock));
        }
        place
    }

    fn occupy(&mut self, address: Address, node: Box<dyn Stored>, cost: usize, dirty: bool) -> Place {
        let place = *self.places.entry(address).or_insert_with(|| {
            self.vacant.pop().unwrap_or_else(|| {
                self.slots.push(Slot::default());
                Place(self.slots.len() as u32 - 1)
            })
        });
        let slot = &mut self.slots[place.0 as usize];
        if dirty && !slot.listed {
            self.dirty.push(place);
        }
        (self.clock, self.cost) = (self.clock + 1, self.cost - slot.cost + cost);
        let listed = slot.listed || dirty;
        *slot = Slot { address: Some(address), held: Held::Own(node), last_use: self.clock, cost, dirty, listed };
        self.hints[hint_for(address)] = place;
        place
    }

    pub(super) fn remove(&mut self, address: Address) {
        if let Some(place) = self.places.remove(&address) {
            let slot = &mut self.slots[place.0 as usize];
            self.cost -= slot.cost;
            *slot = Slot { listed: slot.listed, ..Slot::default() };
            self.vacant.push(place);
        }
    }

    /// Encodes the dirty nodes that are `wanted`, in address order so that writes gather.
    pub(super) fn write_where(&mut self, sink: &mut Sink, wanted: impl Fn(Address, &Slot) -> bool) -> Result<()> {
        self.dirty.sort_unstable_by_key(|place| self.slots[place.0 as usize].address);
        let mut outcome = Ok(());
        self.dirty.retain(|place| {
            let slot = &mut self.slots[place.0 as usize];
            if slot.dirty && outcome.is_ok() && slot.address.is_some_and(|address| wanted(address, slot)) {
                outcome = slot.write(sink);
                let cost = slot.present_cost();
                self.cost = self.cost - std::mem::replace(&mut slot.cost, cost) + cost;
            }
            slot.listed = slot.dirty;
            slot.dirty
        });
        outcome
    }

    #[inline]
    pub(super) fn is_crowded(&self) -> bool {
        self.passing.len() > MOST_PASSING
    }

    /// Drops the oldest passing nodes that went unused while the younger half came. With no `sink`, dirty ones stay.
    pub(super) fn retire(&mut self, mut sink: Option<&mut Sink>) -> Result<()> {
        while self.is_crowded()
            && let Some((place, address, _)) = self.passing.pop_front()
        {
            let slot = &mut self.slots[place.0 as usize];
            if slot.address != Some(address) {
                continue;
            }
            if slot.last_use > self.passing[self.passing.len() / 2].2 {
                self.passing.push_back((place, address, self.clock));
            } else if slot.present_cost() <= SMALL && (sink.is_some() || !slot.dirty) {
                sink.iter_mut().try_for_each(|sink| slot.write(sink))?;
                self.remove(address);
            }
        }
        Ok(())
    }

    /// Drops the half of the nodes that was used longest ago.
    #[cold]
    pub(super) fn evict_half(&mut self, sink: &mut Sink) -> Result<()> {
        let mut uses: Vec<_> = self.slots.iter().filter_map(|slot| Some((slot.last_use, slot.address?))).collect();
        let middle = uses.len() / 2;
        let moment = if middle == 0 { u64::MAX } else { uses.select_nth_unstable(middle).1.0 };
        self.write_where(sink, |_, slot| slot.last_use < moment)?;
        uses.iter().filter(|(last_use, _)| *last_use < moment).for_each(|&(_, address)| self.remove(address));
        Ok(())
    }
}
