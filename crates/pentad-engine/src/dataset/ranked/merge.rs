//! The ranks' writes to one dataset, brought together.
//!
//! A function here that fails has either told all ranks, or is followed by a meeting and by no other message.

use pentad_array::Part;
use pentad_format::Dims;

use super::pieces::{self, Assembly, Layers, Share};
use super::{Shares, direct};
use crate::dataset::backing::{Backing, Ranges};
use crate::dataset::scratch::Scratch;
use crate::dataset::shared::{Shared, State};
use crate::dataset::write::Writer;
use crate::ranks::Ranks;
use crate::{Core, Result};

/// A rank writes runs of this many bytes by itself. Shorter ones are aggregated.
const LONG_RUN: u64 = 64 << 10;

/// Aggregating saves little over this many writes by all ranks together.
const FEW_WRITES: u64 = 4;

/// The bytes of the dataset that one rank aggregates in a round.
const STRIPE: usize = 1 << 20;

pub(super) struct Merge<'a> {
    core: &'a Core,
    pub ranks: &'a Ranks,
    shared: &'a Shared,
    pub state: &'a mut State,
    outgoing: Vec<Vec<u8>>,
    pub incoming: Vec<Vec<u8>>,
}

/// This rank's side of a collective write, which may be none.
pub(super) fn write(mut merge: Merge, writer: Option<&Writer>) -> Result<()> {
    let Merge { ranks, shared, .. } = merge;
    let (dims, backing) = (merge.state.dims.clone(), shared.backing());
    let plain = backing.filter(|backing| !backing.has_filters());
    let writer = writer.filter(|writer| writer.selection.count(&dims) > 0);
    let plan = writer.map(|writer| writer.plan(&dims, shared.block_dims(&dims))).transpose()?;
    let parts = || plan.iter().flat_map(|plan| plan.parts());
    backing.map_or(Ok(()), |backing| backing.codec.check_writable())?;

    let is_lone = plan.as_ref().is_some_and(|plan| plan.len() == 1) && ranks.meetings.size as u64 <= FEW_WRITES;
    // Owners lay pieces down in one order, which makes overlapping writes atomic.
    let is_own = |part: &Part| plain.is_some_and(|it| !ranks.file.is_atomic() && is_long(it, &dims, part, is_lone));
    let is_own: Vec<bool> = parts().map(|part| is_own(&part)).collect();
    let share =
        |part: Part| Some((Dims::from_slice(part.coords()), Share::Live(writer?, plan.as_ref()?, part.index())));
    let shares: Vec<_> = parts().filter(|part| !is_own[part.index()]).filter_map(share).collect();
    let locate = || plain.map_or(Ok(Vec::new()), |backing| direct::locate(backing, &dims, parts()));
    let mut found = locate()?;

    let own = [ranks.deferred.has(shared.address), found.contains(&None), !shares.is_empty()].map(u64::from);
    let ((), [has_deferred, lacks_space, has_shares]) = ranks.meetings.meet_with(Ok(()), own)?;
    if has_deferred > 0 {
        ranks.meetings.meet(merge.deferred()).map_err(|error| merge.core.poison(error))?;
    }
    if lacks_space > 0 {
        found = merge.allocate().and_then(|()| locate())?;
    }
    if let Some((writer, backing)) = writer.zip(plain) {
        let placed = |part: Part<'_>| Some(found[part.index()].filter(|_| is_own[part.index()])?.address);
        direct::write(writer, backing, parts().filter_map(|part| Some((placed(part.clone())?, part))))?;
    }
    if has_shares > 0 { merge.run(&shares) } else { Ok(()) }
}

/// Whether a rank does well to write a part by itself.
fn is_long(backing: &Backing, dims: &[u64], part: &Part, is_lone: bool) -> bool {
    let (span, mut runs) = (part.span(), 0);
    if span.end - span.start == part.count() {
        let is_whole = part.count() == backing.stored_len(part.coords(), dims);
        return is_lone || is_whole || part.count() * backing.element as u64 >= LONG_RUN;
    }
    part.for_each(&mut |pair| runs += pair.repeat);
    part.count() * backing.element as u64 >= runs * LONG_RUN
}

impl<'a> Merge<'a> {
    pub fn new(core: &'a Core, ranks: &'a Ranks, shared: &'a Shared, state: &'a mut State) -> Self {
        Self { core, ranks, shared, state, outgoing: Vec::new(), incoming: Vec::new() }
    }

    /// Merges the writes that the ranks have deferred.
    pub fn deferred(&mut self) -> Result<()> {
        let kept = self.ranks.deferred.take(self.shared.address);
        self.allocate()?;
        self.run(&kept.iter().map(|(coords, pieces)| (coords.clone(), Share::Packed(pieces))).collect::<Vec<_>>())
    }

    /// Gives a dataset with no filters all its space, as if ranks had created it.
    fn allocate(&self) -> Result<()> {
        let backing = self.shared.backing().filter(|backing| !backing.has_filters());
        let outcome = backing.map_or(Ok(()), |backing| backing.allocate_rest(&self.state.dims));
        self.ranks.conclude(outcome.map_err(|error| self.core.poison(error)))
    }

    fn run(&mut self, shares: &Shares) -> Result<()> {
        let size = self.ranks.meetings.size;
        (self.outgoing, self.incoming) = (vec![Vec::new(); size], vec![Vec::new(); size]);
        match self.shared.backing() {
            None => self.in_header(shares),
            Some(backing) if backing.has_filters() => {
                self.shared.existing_cache().into_iter().for_each(|cache| cache.lock().reset(&self.state.dims));
                self.placed_anew(backing, shares)
            }
            Some(backing) => self.in_place(backing, shares),
        }
    }

    /// Sends each share to its owner, leaves what has come in `incoming`, and returns the shares that stay here.
    pub fn send<'s, 'b>(
        &mut self,
        shares: impl Iterator<Item = (usize, &'s (Dims, Share<'b>))>,
    ) -> Result<Vec<&'s (Dims, Share<'b>)>> {
        let (mut own, mut packed) = (Vec::new(), Ok(()));
        for (owner, share) in shares {
            if owner == self.ranks.meetings.rank {
                own.push(share);
            } else if packed.is_ok() {
                packed = share.1.pack(&mut self.outgoing[owner]);
            }
        }
        self.ranks.meetings.exchange(&mut self.outgoing, &mut self.incoming)?;
        packed.map(|()| own)
    }

    pub fn received<'s>(&'s self, own: &[&(Dims, Share<'s>)]) -> Vec<Layers<'s>> {
        pieces::unpack(self.state.dims.len(), self.incoming.iter().map(Vec::as_slice), own)
    }

    /// The first rank merges the elements of a compact dataset, and every rank keeps the result.
    fn in_header(&mut self, shares: &Shares) -> Result<()> {
        self.ranks.meetings.meet(Ok(()))?;
        let merged = self.send(shares.iter().map(|share| (0, share))).and_then(|own| {
            let (mut merged, size) = (self.state.compact.clone(), self.shared.datatype.size);
            self.received(&own).iter().try_for_each(|layers| Assembly::default().lay(layers, &mut merged, size))?;
            Ok(merged)
        });
        self.state.compact = self.ranks.meetings.broadcast(0, self.ranks.meetings.meet(merged)?)?;
        self.shared.unsettle(self.core)
    }

    /// In each round, the ranks take consecutive stripes from the first block on for which any has something left.
    fn in_place(&mut self, backing: &Backing, mut shares: &Shares) -> Result<()> {
        let grid: Dims = self.state.dims.iter().zip(&backing.block).map(|(dim, &side)| dim.div_ceil(side)).collect();
        let number =
            |(coords, _): &(Dims, Share)| coords.iter().zip(&grid).fold(0, |at, (place, len)| at * len + place);
        let stripe = (STRIPE / backing.block_bytes).max(1) as u64;
        let (mut outcome, mut assembly, mut blocks) = (Ok(()), Assembly::default(), Vec::new());
        loop {
            let ((), [first]) = self.ranks.meetings.meet_with(outcome, [!shares.first().map_or(u64::MAX, number)])?;
            if first == 0 {
                return Ok(());
            }
            let owner = |share| ((number(share) - !first) / stripe) as usize;
            let now = shares.iter().take_while(|share| owner(share) < self.ranks.meetings.size).count();
            let now = shares.split_off(..now).expect("no more than there are");
            outcome = self
                .send(now.iter().map(|share| (owner(share), share)))
                .and_then(|own| aggregate(backing, &self.state.dims, &self.received(&own), &mut assembly, &mut blocks));
        }
    }
}

/// Writes each block from its first new element to its last. No other rank writes meanwhile, so gaps can be read.
fn aggregate(
    backing: &Backing,
    dims: &[u64],
    all: &[Layers],
    assembly: &mut Assembly,
    room: &mut Vec<u8>,
) -> Result<()> {
    let (size, mut ranges, mut found) = (backing.element, Ranges::new(), Vec::new());
    backing.locate(&all.iter().flat_map(|layers| layers.coords.clone()).collect::<Vec<_>>(), dims, &mut found)?;
    room.resize(room.len().max(all.len() * backing.block_bytes), 0);
    for ((layers, record), block) in all.iter().zip(found).zip(room.chunks_exact_mut(backing.block_bytes)) {
        assembly.lay(layers, block, size)?;
        let span = assembly.covered.span();
        let (start, end) = (span.start as usize * size, span.end as usize * size);
        let address = record.expect("the dataset has its space").address + start as u64;
        if assembly.covered.count() < span.end - span.start {
            Scratch::with(backing, |scratch| {
                let old = scratch.block.room(end - start)?;
                backing.read(address, old).map(|()| assembly.complete(block, span.start, old, size))
            })?;
        }
        ranges.push((address, &block[start..end]));
    }
    direct::store(backing, &mut ranges)
}
