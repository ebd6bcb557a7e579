//! The slots behind the ids of one kind. Nothing here takes a lock, so a fork finds none held.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

use super::Handle;
use super::alone::update;
use crate::prelude::*;

// An id holds a kind, a generation and an index. A slot's state holds the generation in the same bits.
pub const KIND_SHIFT: u32 = 56;
const GENERATION: u64 = 0x00ff_ffff_0000_0000;
const NEXT_GENERATION: u64 = 1 << 32;
/// The value is predefined: it never changes or ends, so loans of it are not counted.
const PERMANENT: u64 = 1 << 63;
const EXCLUSIVE: u64 = 1 << 62;
/// The count of references that the program holds. At zero the id is stale.
const REFERENCES: u64 = 0x0000_0000_ffff_f000;
const ONE_REFERENCE: u64 = 1 << 12;
/// The count of calls that are using the value. It ends when both counts are zero.
const LOANS: u64 = ONE_REFERENCE - 1;

/// The first segment has `1 << FIRST_SEGMENT` slots, and each later one doubles.
const FIRST_SEGMENT: u32 = 6;
const SEGMENTS: usize = 25;

struct Slot<T> {
    state: AtomicU64,
    /// While the slot is free: the index of the next free one plus one, or zero.
    next: AtomicU32,
    value: UnsafeCell<MaybeUninit<T>>,
}

/// Slots that never move. An id is never issued twice.
pub struct Table<T> {
    segments: [AtomicPtr<Slot<T>>; SEGMENTS],
    used: AtomicU32,
    /// The first free slot's index plus one, below a count of changes that defeats the ABA problem.
    free: AtomicU64,
}

#[inline]
fn place(index: u32) -> (usize, usize) {
    let shifted = u64::from(index) + (1 << FIRST_SEGMENT);
    let magnitude = shifted.ilog2();
    ((magnitude - FIRST_SEGMENT) as usize, (shifted - (1 << magnitude)) as usize)
}

#[inline]
fn is_live(state: u64, id: hid_t) -> bool {
    (state ^ id as u64) & GENERATION == 0 && state & REFERENCES != 0
}

#[inline]
fn with_head(free: u64, head: u32) -> u64 {
    (free | u64::from(u32::MAX)).wrapping_add(1) | u64::from(head)
}

impl<T: Handle> Table<T> {
    pub const fn new() -> Self {
        let segments = [const { AtomicPtr::new(std::ptr::null_mut()) }; SEGMENTS];
        Self { segments, used: AtomicU32::new(0), free: AtomicU64::new(0) }
    }

    #[inline]
    fn slot(&self, index: u32) -> Option<&Slot<T>> {
        let (segment, offset) = place(index);
        let slots = self.segments.get(segment)?.load(Acquire);
        // SAFETY: a segment is never freed, `place` stays inside it, and zero bytes are an empty slot.
        (!slots.is_null()).then(|| unsafe { &*slots.add(offset) })
    }

    #[inline]
    fn claim(&self) -> Option<(u32, &Slot<T>)> {
        let mut first = None;
        let popped = update(&self.free, |free| {
            let index = (free as u32).checked_sub(1)?;
            Some(with_head(free, first.insert((index, self.slot(index)?)).1.next.load(Relaxed)))
        });
        popped.and(first).or_else(|| self.grow())
    }

    #[cold]
    fn grow(&self) -> Option<(u32, &Slot<T>)> {
        let index = self.used.fetch_update(Relaxed, Relaxed, |used| used.checked_add(1)).ok()?;
        let segment = place(index).0;
        let slots = self.segments.get(segment)?;
        if slots.load(Acquire).is_null() {
            let layout = std::alloc::Layout::array::<Slot<T>>(1 << (segment as u32 + FIRST_SEGMENT)).ok()?;
            // SAFETY: the layout is not empty, and a block that lost the race was never shared.
            unsafe {
                let fresh = std::alloc::alloc_zeroed(layout);
                if slots.compare_exchange(std::ptr::null_mut(), fresh.cast(), AcqRel, Acquire).is_err() {
                    std::alloc::dealloc(fresh, layout);
                }
            }
        }
        Some((index, self.slot(index)?))
    }

    /// Stores `value` under a new id, whose kind is left for the caller to add.
    #[inline]
    pub fn insert(&self, value: impl FnOnce() -> T, permanent: bool) -> Option<hid_t> {
        let (index, slot) = self.claim()?;
        // SAFETY: a claimed slot is empty, and nobody else reaches it until its state says so.
        unsafe { (*slot.value.get()).write(value()) };
        let generation = slot.state.load(Relaxed) & GENERATION;
        slot.state.store(generation | ONE_REFERENCE | if permanent { PERMANENT } else { 0 }, Release);
        Some((generation | u64::from(index)) as hid_t)
    }

    /// Ends the value of a slot whose two counts have both reached zero.
    #[inline]
    fn vacate(&self, index: u32, slot: &Slot<T>) -> Result<()> {
        // SAFETY: only the one thread that brought the counts to zero comes here, and the slot is not yet free.
        let outcome = unsafe {
            match T::CLOSE {
                Some(close) => close((*slot.value.get()).assume_init_read()),
                None => {
                    (*slot.value.get()).assume_init_drop();
                    Ok(())
                }
            }
        };
        let generation = slot.state.load(Relaxed) & GENERATION;
        // A slot that has used up its generations retires.
        if generation != GENERATION {
            slot.state.store(generation + NEXT_GENERATION, Relaxed);
            update(&self.free, |free| {
                slot.next.store(free as u32, Relaxed);
                Some(with_head(free, index + 1))
            });
        }
        outcome
    }

    /// Lends the value to one caller alone, or to any number.
    #[inline]
    pub fn lend(&'static self, id: hid_t, exclusive: bool) -> Option<Ref<T>> {
        let slot = self.slot(id as u32)?;
        let mut state = slot.state.load(Acquire);
        loop {
            if !is_live(state, id) {
                return None;
            }
            if state & PERMANENT != 0 {
                return (!exclusive).then(|| Ref { slot, index: id as u32, share: 0 });
            }
            let share = if exclusive { EXCLUSIVE + 1 } else { 1 };
            let busy = if exclusive { state & LOANS != 0 } else { state & EXCLUSIVE != 0 || state & LOANS == LOANS };
            if busy {
                std::thread::yield_now();
            } else if update(&slot.state, |now| (now == state).then(|| state + share)).is_some() {
                return Some(Ref { slot, index: id as u32, share });
            }
            state = slot.state.load(Acquire);
        }
    }

    /// Drops one reference and says how many are left. With the last, the value closes.
    #[inline]
    pub fn release(&self, id: hid_t) -> Option<Result<u32>> {
        let slot = self.slot(id as u32)?;
        let step = |state: u64| if state & PERMANENT == 0 { state - ONE_REFERENCE } else { state };
        let state = update(&slot.state, |old| is_live(old, id).then(|| step(old)))?;
        if state & (REFERENCES | LOANS) == 0 {
            return Some(self.vacate(id as u32, slot).map(|()| 0));
        }
        Some(Ok(references(state)))
    }
}

fn references(state: u64) -> u32 {
    ((state & REFERENCES) / ONE_REFERENCE) as u32
}

/// What can be done to an id without knowing its type.
pub trait AnyTable: Sync {
    /// The count of references, unless the id is stale.
    fn references(&self, id: hid_t) -> Option<u32>;
    /// Adds a reference, and says how many there are.
    fn retain(&self, id: hid_t) -> Option<u32>;
    /// Drops a reference, and says how many are left.
    fn release(&self, id: hid_t) -> Option<Result<u32>>;
    /// The live ids that are not predefined, without their kind.
    fn ids(&self) -> Vec<hid_t>;
}

impl<T: Handle> AnyTable for Table<T> {
    fn references(&self, id: hid_t) -> Option<u32> {
        let state = self.slot(id as u32)?.state.load(Acquire);
        is_live(state, id).then(|| references(state))
    }

    fn retain(&self, id: hid_t) -> Option<u32> {
        let step = |state: u64| if state & PERMANENT == 0 { state + ONE_REFERENCE } else { state };
        let change = |old| (is_live(old, id) && old & REFERENCES != REFERENCES).then(|| step(old));
        update(&self.slot(id as u32)?.state, change).map(references)
    }

    fn release(&self, id: hid_t) -> Option<Result<u32>> {
        Table::release(self, id)
    }

    fn ids(&self) -> Vec<hid_t> {
        let live = |index| {
            let state = self.slot(index)?.state.load(Acquire);
            (state & REFERENCES != 0 && state & PERMANENT == 0)
                .then_some((state & GENERATION | u64::from(index)) as hid_t)
        };
        (0..self.used.load(Relaxed)).filter_map(live).collect()
    }
}

/// A loan of the value behind an id. The value outlives it, even if the id is closed meanwhile.
pub struct Ref<T: Handle> {
    slot: &'static Slot<T>,
    index: u32,
    /// What the loan added to the slot's state.
    share: u64,
}

impl<T: Handle> Deref for Ref<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: a loan keeps the value alive, and no other loan is exclusive while this one lasts.
        unsafe { (*self.slot.value.get()).assume_init_ref() }
    }
}

impl<T: Handle> Drop for Ref<T> {
    #[inline]
    fn drop(&mut self) {
        let give_back = || update(&self.slot.state, |state| Some(state - self.share));
        if self.share != 0 && give_back().is_some_and(|state| state & (REFERENCES | LOANS) == 0) {
            close_late(self.index, self.slot);
        }
    }
}

/// The id was closed while it was lent, so no caller is left to hear of an error.
#[cold]
fn close_late<T: Handle>(index: u32, slot: &Slot<T>) {
    if let Err(error) = T::table().vacate(index, slot) {
        error.push("H5Idec_ref");
        crate::error::stack::report();
    }
}

/// A loan that nobody shares.
pub struct RefMut<T: Handle> {
    pub(super) loan: Ref<T>,
}

impl<T: Handle> Deref for RefMut<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.loan
    }
}

impl<T: Handle> DerefMut for RefMut<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the loan is exclusive.
        unsafe { (*self.loan.slot.value.get()).assume_init_mut() }
    }
}
