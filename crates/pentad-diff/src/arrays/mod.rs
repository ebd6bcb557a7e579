//! Comparing two datasets or attributes of any size, box by box, on all cores.
//!
//! Threads take boxes in order and count their differences. A box whose differences must be met in order is set
//! aside with its data; when enough are, the round ends and they are listed.

mod block;
mod blocks;
mod list;
mod operand;
mod unchanged;

use std::sync::OnceLock;

use parking_lot::Mutex;
use pentad_array::{Region, volume};
use pentad_engine::pool;
use pentad_format::Dataspace;

use self::block::{Block, State};
use self::blocks::{Sparse, Twins};
use self::list::Listing;
pub(crate) use self::operand::Operand;
use self::unchanged::Versions;
use crate::elements::Matcher;
use crate::listener::{Halt, Output};
use crate::tree::Referents;
use crate::{Listener, Mismatch, Options, Outcome, Subject, Summary};

/// The bytes of elements that all threads together may have in hand.
const IN_HAND: u64 = 96 << 20;

/// Arrays with no more bytes than this are not worth asking how many cores there are.
const TINY: u64 = 64 << 10;

/// The bytes of elements that may wait to be listed.
const SET_ASIDE: u64 = 16 << 20;

/// A comparison of two arrays whose shapes and types match.
struct Job<'a> {
    sides: &'a [Operand<'a>; 2],
    options: &'a Options,
    referents: &'a Referents<'a>,
    /// Made when first needed, since most small arrays are settled by their bytes.
    matcher: OnceLock<Matcher>,
    /// Whether elements with the same bytes are the same.
    bytes_decide: bool,
    twins: Option<Twins<'a>>,
    versions: Option<Versions<'a>>,
    /// Whether a box is so large that its two sides should share the cores.
    reads_sides_at_once: bool,
}

/// The boxes that are left, and those that were set aside in this round.
struct Round<I> {
    regions: I,
    taken: u64,
    set_aside: Vec<(u64, Block, State)>,
    /// How many more bytes may be set aside.
    room: u64,
    /// How many more differences are wanted.
    wanted: u64,
    spare: Vec<Block>,
    summary: Summary,
}

/// Compares two arrays, and tells `out` of their differences. `progress` learns the fraction that is done.
pub(crate) fn compare<L: Listener>(
    sides: &[Operand; 2],
    (options, referents): (&Options, &Referents),
    subject: &Subject,
    out: &mut Output<L>,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Outcome, Halt> {
    let shapes = sides.each_ref().map(Operand::shape);
    if shapes[0].dims() != shapes[1].dims() || (shapes[0] == Dataspace::Null) != (shapes[1] == Dataspace::Null) {
        return Ok(Outcome::NotComparable(Mismatch::Shapes(shapes.into())));
    }
    let (types, matcher) = (sides.each_ref().map(|side| &side.datatype), OnceLock::new());
    let is_same_type = types[0] == types[1];
    let bytes_decide = is_same_type && !types[0].is_indirect();
    if !is_same_type {
        match Matcher::new(types, &options.tolerance) {
            Ok(plan) => drop(matcher.set(plan)),
            Err(mismatch) => return Ok(Outcome::NotComparable(mismatch)),
        }
    }
    let (dims, count) = (shapes[0].dims(), shapes[0].element_count());
    if count == 0 {
        return Ok(Outcome::Same);
    }
    let pair_size = (types[0].size + types[1].size) as u64;
    // Variable-length data may be far larger than its descriptors.
    let weight = count.saturating_mul(pair_size).saturating_mul(if types[0].is_indirect() { 16 } else { 1 });
    if weight > TINY && bytes_decide && blocks::are_blank_alike(sides)? {
        return Ok(Outcome::Same);
    }
    let cores = if weight > TINY { pool::threads() as u64 } else { 1 };
    if out.is_held() && weight > IN_HAND / 4 / cores {
        return Err(Halt::Deferred);
    }

    let blocks = blocks::cut(sides, dims, options.list);
    let block_size = blocks.shape().iter().fold(pair_size, |size, &dim| size.saturating_mul(dim));
    let threads = if blocks.shape() == dims { 1 } else { (IN_HAND / block_size).clamp(1, cores) };
    let reads_sides_at_once = threads < cores && block_size > 1 << 20;
    let (twins, versions) = (Twins::new(sides), Versions::new(sides));
    let job = Job { sides, options, referents, matcher, bytes_decide, twins, versions, reads_sides_at_once };
    let mut listing = Listing { job: &job, subject, out, summary: Summary::default() };
    let sparse = blocks::sparse(sides, dims, &blocks)?;
    let helpers = threads as usize - 1;
    match sparse.map(|sparse| job.unwritten(sparse, count, &mut listing.summary)).transpose()?.flatten() {
        Some(written) => {
            let total = written.len() as f64;
            job.run(written.into_iter(), helpers, &mut listing, &|taken| progress(taken as f64 / total))?;
        }
        None => {
            let total: f64 = dims.iter().zip(blocks.shape()).map(|(dim, &size)| dim.div_ceil(size) as f64).product();
            job.run(blocks, helpers, &mut listing, &|taken| progress(taken as f64 / total))?;
        }
    }
    Ok(if listing.summary.count == 0 { Outcome::Same } else { Outcome::Different(listing.summary) })
}

impl Job<'_> {
    fn matcher(&self) -> &Matcher {
        self.matcher.get_or_init(|| {
            let types = self.sides.each_ref().map(|side| &side.datatype);
            Matcher::new(types, &self.options.tolerance).expect("every type matches itself")
        })
    }

    /// Accounts for all that neither side wrote by comparing one such element, and returns the rest.
    /// Gives nothing if those elements differ and must be met one by one.
    fn unwritten(&self, sparse: Sparse, count: u64, summary: &mut Summary) -> Result<Option<Vec<Region>>, Halt> {
        let Sparse { written, sample } = sparse;
        if let Some(sample) = sample {
            if self.examine(sample, &mut Block::default(), summary)? != State::Done {
                return Ok(None);
            }
            summary.count =
                summary.count.saturating_mul(count - written.iter().map(|region| volume(region)).sum::<u64>());
        }
        Ok(Some(written))
    }

    fn run<L: Listener>(
        &self,
        regions: impl Iterator<Item = Region> + Send,
        helpers: usize,
        listing: &mut Listing<L>,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<(), Halt> {
        let (set_aside, spare, summary) = Default::default();
        let mut shared = Mutex::new(Round { regions, taken: 0, set_aside, room: 0, wanted: 0, spare, summary });
        while listing.wanted() > 0 {
            let round = shared.get_mut();
            (round.room, round.wanted) = (SET_ASIDE, listing.wanted());
            pool::share(helpers, &|| self.work(&shared, progress).inspect_err(|_| shared.lock().room = 0))?;
            let round = shared.get_mut();
            listing.summary.merge(&std::mem::take(&mut round.summary));
            round.set_aside.sort_by_key(|(number, ..)| *number);
            for (_, mut block, state) in round.set_aside.drain(..) {
                listing.finish(&mut block, state)?;
                round.spare.push(block);
            }
            if round.room > 0 && round.wanted > 0 {
                break;
            }
        }
        Ok(())
    }

    /// One thread's part of a round.
    fn work(
        &self,
        shared: &Mutex<Round<impl Iterator<Item = Region>>>,
        progress: &(dyn Fn(u64) + Sync),
    ) -> pentad_engine::Result<()> {
        let (mut in_hand, mut summary) = (None, Summary::default());
        loop {
            let mut round = shared.lock();
            let Some(region) = (round.room > 0 && round.wanted > 0).then(|| round.regions.next()).flatten() else {
                round.summary.merge(&summary);
                round.spare.extend(in_hand);
                return Ok(());
            };
            let (number, mut block) = (round.taken, in_hand.take().or_else(|| round.spare.pop()).unwrap_or_default());
            round.taken += 1;
            drop(round);
            if number > 0 {
                progress(number);
            }
            match self.examine(region, &mut block, &mut summary)? {
                State::Done => in_hand = Some(block),
                state => {
                    let mut round = shared.lock();
                    round.room = round.room.saturating_sub(block.size());
                    round.wanted = round.wanted.saturating_sub(block.marked);
                    round.set_aside.push((number, block, state));
                }
            }
        }
    }
}
