//! Chunks with filters. One owner encodes each, and then every rank gives all of them their new places.

use std::cmp::Reverse;

use parking_lot::Mutex;
use pentad_format::Dims;

use super::Shares;
use super::merge::Merge;
use super::pieces::{Assembly, Layers};
use crate::dataset::backing::{Backing, Batch};
use crate::dataset::scratch::Scratch;
use crate::{Result, pool};

/// About how many bytes of chunks each of an owner's threads takes in a round.
const ROUND: usize = 8 << 20;

/// A chunk that is written.
struct Claim<'a> {
    coords: &'a [u64],
    owner: usize,
    round: usize,
    is_shared: bool,
}

/// Chooses owners from each rank's list of coordinates and sizes: the rank with most, and else the least busy.
fn claims(lists: &[Vec<u64>], axes: usize, per_round: usize) -> Vec<Claim<'_>> {
    let offer = |rank, entry| (<[u64]>::split_at(entry, axes), rank);
    let mut offers: Vec<_> =
        (0..).zip(lists).flat_map(|(rank, list)| list.chunks(axes + 1).map(move |it| offer(rank, it))).collect();
    offers.sort_unstable();
    let mut loads = vec![0_usize; lists.len()];
    let claim = |same: &[((_, &[u64]), usize)]| {
        let &((coords, _), owner) = same.iter().max_by_key(|((_, size), rank)| (size[0], Reverse(loads[*rank])))?;
        loads[owner] += 1;
        Some(Claim { coords, owner, round: (loads[owner] - 1) / per_round, is_shared: same.len() > 1 })
    };
    offers.chunk_by(|a, b| a.0.0 == b.0.0).filter_map(claim).collect()
}

impl Merge<'_> {
    pub(super) fn placed_anew(&mut self, backing: &Backing, shares: &Shares) -> Result<()> {
        let (ranks, meetings) = (self.ranks, &self.ranks.meetings);
        let ((), [threads]) = meetings.meet_with(Ok(()), [pool::threads() as u64])?;
        let own = shares.iter().flat_map(|(coords, share)| coords.iter().copied().chain([share.size()]));
        let lists = meetings.gather(&own.collect::<Vec<_>>())?;
        let mut claims = claims(&lists, backing.rank(), (ROUND / backing.block_bytes).max(1) * threads as usize);
        claims.sort_by_key(|claim| (claim.round, claim.owner));

        let mut outcome = Ok(());
        for round in claims.chunk_by(|a, b| a.round == b.round) {
            let find = |claim: &Claim| shares.binary_search_by(|share| share.0[..].cmp(claim.coords)).ok();
            let due = round.iter().filter_map(|claim| Some((claim.owner, &shares[find(claim)?])));
            let own = if round.iter().any(|claim| claim.is_shared) {
                self.send(due)
            } else {
                self.incoming.iter_mut().for_each(Vec::clear);
                Ok(due.map(|(_, share)| share).collect())
            };
            let encoded = outcome.and(own).and_then(|own| encode(backing, &self.state.dims, &self.received(&own)));
            let mut batches = meetings.meet(encoded)?;

            let records = batches.iter().flat_map(|batch| &batch.records);
            let sizes =
                meetings.gather(&records.flat_map(|it| [it.size, it.mask.into()]).collect::<Vec<_>>())?.concat();
            let mut all = Batch::default();
            round.iter().zip(sizes.chunks(2)).for_each(|(claim, it)| all.push(claim.coords, it[0], it[1] as u32, None));
            outcome = backing.place_chunks(&mut all).and_then(|()| {
                // Every rank has read what it needs of the chunks that this has freed.
                ranks.skip_clearing();
                let places = &all.records[round.partition_point(|claim| claim.owner < meetings.rank)..];
                batches.iter_mut().flat_map(|batch| &mut batch.records).zip(places).for_each(|(own, at)| *own = *at);
                batches.iter().try_for_each(|batch| batch.write(backing, &[]))
            });
            outcome = outcome.map_err(|error| backing.core.poison(error));
        }
        outcome
    }
}

/// The elements that a block has now.
pub(super) fn load<'a>(
    backing: &Backing,
    dims: &[u64],
    coords: &[u64],
    scratch: &'a mut Scratch,
) -> Result<&'a mut [u8]> {
    let block = scratch.block.room(backing.block_bytes)?;
    let is_filtered = backing.is_filtered_at(coords, dims);
    match backing.locate_one(coords, dims)? {
        Some(record) => backing.load(record, is_filtered, block, &mut scratch.stored, &mut scratch.codec)?,
        None => backing.blank(block)?,
    }
    Ok(block)
}

/// Puts this rank's chunks together, and runs them through the filters.
fn encode(backing: &Backing, dims: &[u64], chunks: &[Layers]) -> Result<Vec<Batch>> {
    let threads = if backing.is_parallel() { pool::threads() } else { 1 };
    let tasks: Vec<_> = chunks.chunks(chunks.len().div_ceil(2 * threads - 1).max(1)).collect();
    let batches: Vec<Mutex<Batch>> = tasks.iter().map(|_| Mutex::default()).collect();
    let task = |number: usize| {
        let (mut batch, mut assembly) = (batches[number].lock(), Assembly::default());
        let mut block = crate::meta::zeroed(backing.block_bytes)?;
        Scratch::with(backing, |scratch| {
            tasks[number].iter().try_for_each(|layers| {
                let coords: &Dims = &layers.coords;
                backing.index().lock().check_place(coords)?;
                assembly.lay(layers, &mut block, backing.element)?;
                if assembly.covered.count() < backing.block_len {
                    assembly.complete(&mut block, 0, load(backing, dims, coords, scratch)?, backing.element);
                }
                batch.encode(backing, (coords, dims), &block, &mut scratch.codec)
            })
        })
    };
    pool::try_for_each_if(threads > 1, tasks.len(), task)?;
    Ok(batches.into_iter().map(Mutex::into_inner).collect())
}
