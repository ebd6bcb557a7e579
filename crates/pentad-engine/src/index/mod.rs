//! The indexes: two kinds of B-tree, two kinds of array, and the tables of chunks and of symbols built on them.

mod array;
mod btree1;
pub(crate) mod btree2;
pub(crate) mod chunks;
pub(crate) mod sums;
pub(crate) mod symbols;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use pentad_format::Address;

use crate::meta::Meta;
use crate::{Error, Kind, Result};

/// Is told of each range of the file that a structure owns.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(Kind, Address, u64);

/// Whether a walk should go on.
pub(crate) type Flow = Result<ControlFlow<()>>;

const GO_ON: Flow = Ok(ControlFlow::Continue(()));
const STOP: Flow = Ok(ControlFlow::Break(()));

/// Frees all that `extents` lists. Nothing is freed unless the whole structure is sound.
fn release(meta: &mut Meta, extents: impl FnOnce(&mut Meta, Visit) -> Result<()>) -> Result<()> {
    let mut ranges = Vec::new();
    extents(meta, &mut |kind, address, len| ranges.push((address, len, kind)))?;
    ranges.sort_unstable();
    let mut end = 0;
    for &(address, len, _) in &ranges {
        if address < end {
            return Err(Error::damaged("index", address, "two of its parts overlap"));
        }
        end = address.saturating_add(len);
        meta.source().check("index", address, len)?;
    }
    // From the top down, so that a structure at the end of the file shortens it.
    ranges.into_iter().rev().try_for_each(|(address, len, kind)| meta.free(kind, address, len))
}

/// How many of the first `count` items are `before` the one wanted, in a sequence where those come first.
#[inline]
fn partition(count: usize, mut before: impl FnMut(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        if before(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

/// Finds an item among `count` sorted ones, given how it orders against each: its index, and whether it is there.
#[inline]
fn search(count: usize, mut compare: impl FnMut(usize) -> Result<std::cmp::Ordering>) -> Result<(usize, bool)> {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        let order = compare(middle)?;
        if order.is_eq() {
            return Ok((middle, true));
        }
        // Keys are often hashes, so a branch would be guessed wrong half the time.
        (low, high) = std::hint::select_unpredictable(order.is_lt(), (low, middle), (middle + 1, high));
    }
    Ok((low, false))
}

/// Opens a gap in `bytes` at `at` and fills it with `new`.
#[inline]
fn insert_bytes(bytes: &mut Vec<u8>, at: usize, new: &[u8]) {
    let old_len = bytes.len();
    bytes.extend_from_slice(new);
    bytes.copy_within(at..old_len, at + new.len());
    bytes[at..at + new.len()].copy_from_slice(new);
}

/// The bytes that a walk may still visit. Nodes that share children would otherwise make it endless.
struct Allowance(u64);

impl Allowance {
    fn new(meta: &Meta) -> Self {
        Self(meta.space.end())
    }

    fn spend(&mut self, structure: &'static str, address: Address, len: u64) -> Result<()> {
        let left = self.0.checked_sub(len);
        self.0 = left.ok_or_else(|| Error::damaged(structure, address, "its index is larger than the file"))?;
        Ok(())
    }
}
