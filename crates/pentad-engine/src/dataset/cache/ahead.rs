//! Loading blocks ahead of a sweep of small requests, so that those use every core too.

use std::sync::Arc;

use parking_lot::Mutex;
use pentad_array::Region;
use pentad_format::Dims;

use super::entries::{Content, Queue};
use super::{Block, Cache, Need};
use crate::Result;
use crate::dataset::backing::Backing;
use crate::dataset::geometry::Positions;
use crate::dataset::scratch::Scratch;
use crate::index::chunks::ChunkRecord;
use crate::pool::{self, Task};

/// About how many bytes with no filters one task reads.
const CONVOY_BYTES: usize = 192 << 10;

/// How many such tasks are under way.
const CONVOYS: u64 = 4;

/// The latest request that needed a new block.
#[derive(Default)]
pub(super) struct Sweep {
    /// The corners of its box of blocks.
    first: Dims,
    last: Dims,
    /// The axis along which a request last followed the one before it.
    axis: Option<usize>,
    /// How many requests have done so.
    steps: usize,
    /// Up to where on that axis blocks have been sent for.
    frontier: u64,
}

/// The claim to one of the blocks that a task loads.
pub(in crate::dataset) struct Ticket(Arc<Mutex<Convoy>>, usize);

struct Convoy {
    task: Option<Task<Loaded>>,
    blocks: Loaded,
}

type Loaded = Vec<Option<Result<Block>>>;

/// A block to load, where it is, and whether it has passed through the filters.
type Order = (Block, ChunkRecord, bool);

impl Ticket {
    pub fn redeem(self) -> Result<Block> {
        let mut convoy = self.0.lock();
        if let Some(task) = convoy.task.take() {
            convoy.blocks = task.join();
        }
        convoy.blocks[self.1].take().expect("each block has one ticket")
    }
}

impl Cache {
    /// Whether the latest requests have followed each other along an axis.
    pub fn is_sweeping(&self) -> bool {
        self.sweep.steps >= 2
    }

    /// Notes that a request needed a new block among those from `first` to `last`.
    pub fn follow(&mut self, first: &[u64], last: &[u64]) {
        let old = &self.sweep;
        let has_moved = |&axis: &usize| (old.first[axis], old.last[axis]) != (first[axis], last[axis]);
        let mut moved = (0..old.last.len()).filter(has_moved).peekable();
        if moved.peek().is_none() && !old.last.is_empty() {
            return;
        }
        let follows = |&axis: &usize| last[axis] > old.last[axis] && first[axis] <= old.last[axis] + 1;
        let axis = moved.next().filter(|axis| follows(axis) && moved.next().is_none());
        // A sweep that has reached the end of a line starts the next one further back.
        let has_wrapped = old.axis.is_some_and(|axis| first[axis] < old.first[axis]) && old.steps > 2;
        let (axis, steps, frontier) = match axis {
            Some(_) if axis == old.axis => (axis, old.steps + 1, old.frontier),
            None if has_wrapped => (old.axis, 2, 0),
            _ => (axis, 1, 0),
        };
        self.sweep = Sweep { first: Dims::from_slice(first), last: Dims::from_slice(last), axis, steps, frontier };
    }

    /// Starts on the blocks that a sweep comes to next.
    pub fn look_ahead(&mut self) -> Result<()> {
        let Sweep { ref first, ref last, axis: Some(axis), steps: steps @ 2.., frontier } = self.sweep else {
            return Ok(());
        };
        let mut region: Region = first.iter().zip(last).map(|(&from, &to)| from..to + 1).collect();
        let (along, next) = (region[axis].end - region[axis].start, region[axis].end);
        let (across, threads, size) =
            (pentad_array::volume(&region) / along, pool::threads() as u64, self.backing.block_bytes);
        // How many blocks make a task, how many of those are across the sweep at most, and how far ahead to be.
        let (per_task, widest, depth) = if self.backing.has_filters() {
            (1, 2 * threads, (6 * threads).min(2 * steps as u64).div_ceil(across).max(2))
        } else {
            let per_task = (CONVOY_BYTES / size).max(1) as u64;
            (per_task, 2 * per_task, (CONVOYS * per_task).div_ceil(across).max(2 * along))
        };
        let (step, end) = ((per_task / across).max(1), self.dims[axis].div_ceil(self.backing.block[axis]));
        let mut at = frontier.max(next);
        if at + step > next + depth || across > widest || size < 4096 {
            return Ok(());
        }
        if !self.has_use_for_workers() || !self.could_hold((4 * depth * across) as usize) {
            return Ok(());
        }
        while at < end && at + step <= next + depth {
            region[axis] = at..end.min(at + step);
            self.send_for(&region, if self.backing.has_filters() { 1 } else { usize::MAX })?;
            at = region[axis].end;
        }
        self.sweep.frontier = at;
        Ok(())
    }

    /// Has the stored blocks of `region` loaded, up to `per_task` at a time, as far as there is room to spare.
    fn send_for(&mut self, region: &Region, per_task: usize) -> Result<()> {
        let (mut positions, mut coords, mut records) = (Positions::new(region), Vec::new(), Vec::new());
        while let Some(block) = positions.next() {
            if self.entries.find(block).is_none_or(|slot| self.entries[slot].queue == Queue::Ghosts) {
                coords.extend_from_slice(block);
            }
        }
        // Damage is for the request that needs the block to report.
        if self.backing.locate(&coords, &self.dims, &mut records).is_err() {
            return Ok(());
        }
        let mut stored = coords.chunks_exact(region.len()).zip(records).filter_map(|(at, record)| Some((at, record?)));
        loop {
            let (mut orders, mut places) = (Vec::new(), Vec::new());
            for (coords, record) in stored.by_ref().take(per_task) {
                let Some(block) = self.acquire(Need::Spare)? else { break };
                orders.push((block, record, self.backing.is_filtered_at(coords, &self.dims)));
                places.push(coords);
            }
            if orders.is_empty() {
                return Ok(());
            }
            let backing = Arc::clone(&self.backing);
            let task = Some(pool::spawn(move || load(&backing, orders)));
            let convoy = Arc::new(Mutex::new(Convoy { task, blocks: Vec::new() }));
            for (index, coords) in places.into_iter().enumerate() {
                let slot = self.entries.find_or_add(coords);
                self.entries[slot].content = Content::Coming(Ticket(convoy.clone(), index));
                self.entries[slot].request = self.request;
                self.entries.requeue(slot, Queue::Live);
            }
        }
    }
}

fn load(backing: &Backing, mut orders: Vec<Order>) -> Loaded {
    if !backing.has_filters() {
        let mut ranges: Vec<_> = orders.iter_mut().map(|(block, record, _)| block.landing(*record)).collect();
        if backing.read_batch(&mut ranges).is_ok() {
            return orders.into_iter().map(|(block, ..)| Some(Ok(block))).collect();
        }
    }
    let load = |(mut block, record, is_filtered): Order| {
        Scratch::with(backing, |Scratch { stored, codec, .. }| {
            backing.load(record, is_filtered, block.bytes_mut(), stored, codec)
        })?;
        Ok(block)
    };
    orders.into_iter().map(load).map(Some).collect()
}
