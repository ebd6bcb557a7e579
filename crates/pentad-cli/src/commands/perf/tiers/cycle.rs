//! One rank's part: write, commit, persist, evict, prefetch and read.

use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use pentad_array::{Memory, MemoryMut, Selection};
use pentad_engine::{
    Access, BurstBuffer, Communicator, Container, Context, Dataset, DatasetAccess, DatasetSpec, File, IfExists,
    LinkSpec, Replica, Request,
};
use pentad_format::{Dataspace, Datatype};

use super::report::Report;
use super::{Options, Tier};
use crate::commands::perf::buffer;
use crate::console::Output;
use crate::ranks::agree;

const CELL: u64 = size_of::<u64>() as u64;

struct Cycle<'a> {
    options: &'a Options,
    ranks: &'a dyn Communicator,
    out: &'a mut Output,
    container: &'a Container,
    /// One rank's rows.
    block: Vec<u8>,
    report: Report,
}

/// What a cell holds in a version. Any other cell, dataset or version holds something else.
fn value(version: u64, tier: Tier, cell: u64) -> u64 {
    version.wrapping_mul(10_u64.pow(13)).wrapping_add(tier as u64 * 10_u64.pow(12)).wrapping_add(cell)
}

fn open(file: &File, tier: Tier) -> Result<Dataset> {
    Ok(file.root()?.open(tier.path().as_bytes())?.into_dataset(&DatasetAccess::DEFAULT)?)
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

pub fn run(options: &Options, path: &Path, ranks: &Arc<dyn Communicator>, out: &mut Output) -> Result<Report> {
    let block = agree(&**ranks, buffer(&[options.rows_per_rank, options.columns, CELL]))?;
    let buffer = options.buffer.clone().map(BurstBuffer::In).unwrap_or_default();
    let access = Access { ranks: Some(ranks.clone()), buffer, ..Access::default() };
    let created = Container::create(path, IfExists::Fail, &Default::default(), &access);
    let container = &agree(&**ranks, created.map_err(Into::into))?;
    let mut cycle = Cycle { options, ranks: &**ranks, out, container, block, report: Report::default() };
    let outcome = cycle.run();
    // A buffer that is not drained would stay behind.
    let closed = container.close(true).map_err(Into::into);
    outcome.and_then(|()| agree(&**ranks, closed)).map(|()| cycle.report)
}

impl Cycle<'_> {
    fn dataset_size(&self) -> u64 {
        self.block.len() as u64 * self.ranks.size() as u64
    }

    /// Reports the slowest rank's time for a step that moves so many `datasets`. It waits for all ranks.
    fn step(&mut self, name: String, datasets: usize, time: Result<Duration>) -> Result<()> {
        let mut nanoseconds = [agree(self.ranks, time)?.as_nanos() as u64];
        self.ranks.max(&mut nanoseconds)?;
        self.report.add(name, datasets as u64 * self.dataset_size(), nanoseconds[0] as f64 / 1e9);
        Ok(())
    }

    /// A step that rank 0 takes while the others wait.
    fn first_step(&mut self, name: String, datasets: usize, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.step(name, datasets, if self.ranks.rank() == 0 { timed(work) } else { Ok(Duration::ZERO) })
    }

    fn acquire(&self, version: u64) -> Result<Context> {
        agree(self.ranks, self.container.acquire(Request::Exact(version)).map_err(Into::into))
    }

    fn create(&self, base: &Context) -> Result<()> {
        let part = self.container.participate(base, 2, None)?;
        part.start(1)?;
        let dims = [self.options.rows_per_rank * self.ranks.size() as u64, self.options.columns];
        let (root, mut spec) = (part.file()?.root()?, DatasetSpec::new(Datatype::U64, Dataspace::fixed(&dims)));
        spec.creation.checksums = self.options.checksums;
        for tier in self.options.tiers() {
            root.create_dataset(tier.path().as_bytes(), &spec, &LinkSpec::default(), &DatasetAccess::DEFAULT)?;
        }
        Ok(part.finish()?)
    }

    fn run(&mut self) -> Result<()> {
        let first = self.acquire(1)?;
        agree(self.ranks, if self.ranks.rank() == 0 { self.create(&first) } else { Ok(()) })?;
        drop(first);
        let mut context = self.acquire(2)?;
        for iteration in 1..=self.options.iterations {
            context = self.commit(context)?;
            let is_persisted = iteration % self.options.persist_rate == 0;
            let replica = if is_persisted { self.persist(&context)? } else { None };
            let (own, size) = (self.ranks.rank(), self.ranks.size());
            for (whose, rank) in [("own", own), ("neighbour", (own + 1) % size)].into_iter().take(size) {
                for tier in self.options.tiers().into_iter().filter(|&tier| is_persisted || tier == Tier::Logged) {
                    let time = self.read(&context, (tier, replica.filter(|_| tier == Tier::Prefetched)), rank);
                    self.step(format!("Read {} {whose}", tier.path()), 1, time)?;
                }
            }
            if let Some(replica) = replica {
                self.first_step("Evict replica".into(), 1, || Ok(context.container().evict_replica(replica)?))?;
            }
        }
        Ok(())
    }

    /// Makes the next version, and pins it in place of `base`.
    fn commit(&mut self, base: Context) -> Result<Context> {
        let (version, tiers) = (base.version() + 1, self.options.tiers());
        let part = self.container.participate(&base, version, None);
        let part = part.and_then(|part| part.start(self.ranks.size() as u32).map(|()| part));
        let part = agree(self.ranks, part.map_err(Into::into))?;
        for &tier in &tiers {
            let time = part.file().map_err(Into::into).and_then(|file| self.write(&file, version, tier));
            self.step(format!("Write {}", tier.path()), 1, time)?;
        }
        self.step("Commit".into(), tiers.len(), timed(|| Ok(part.finish()?)))?;
        self.acquire(version)
    }

    /// Persists, evicts and prefetches. It gives the replica, if there is one.
    fn persist(&mut self, context: &Context) -> Result<Option<Replica>> {
        let (tiers, dataset) = (self.options.tiers(), |tier| open(&context.file()?, tier));
        self.first_step("Persist".into(), tiers.len(), || Ok(context.persist()?))?;
        for &tier in tiers.iter().filter(|&&tier| tier != Tier::Logged) {
            self.first_step(format!("Evict {}", tier.path()), 1, || Ok(context.evict(&dataset(tier)?)?))?;
        }
        if !self.options.prefetched {
            return Ok(None);
        }
        let mut replica = [0];
        self.first_step("Prefetch /DP".into(), 1, || {
            replica = [context.prefetch(&dataset(Tier::Prefetched)?, &Selection::All)?.0];
            Ok(())
        })?;
        self.ranks.max(&mut replica)?;
        Ok(Some(Replica(replica[0])))
    }

    /// The cells of a rank's block.
    fn cells(&self, rank: usize) -> Range<u64> {
        let count = self.block.len() as u64 / CELL;
        rank as u64 * count..(rank as u64 + 1) * count
    }

    /// Moves the block of `rank` so many `rows` at a time, and gives the time of that alone.
    fn transfer(
        &mut self,
        name: &str,
        (rank, rows): (usize, u64),
        transfer: impl Fn(&Selection, &mut [u8]) -> pentad_engine::Result<()>,
    ) -> Result<Duration> {
        let &Options { columns, rows_per_rank, detailed, .. } = self.options;
        let (rows, mut total) = (rows.min(rows_per_rank), Duration::ZERO);
        let starts = (rank as u64 * rows_per_rank..).step_by(rows as usize);
        for (start, bytes) in starts.zip(self.block.chunks_mut((rows * columns * CELL) as usize)) {
            let selection = Selection::block(&[start, 0], &[bytes.len() as u64 / CELL / columns, columns]);
            let time = timed(|| Ok(transfer(&selection, bytes)?))?;
            total += time;
            if detailed {
                writeln!(self.out, "{name} from row {start}: {} bytes in {time:.1?}", bytes.len())?;
            }
        }
        Ok(total)
    }

    fn write(&mut self, file: &File, version: u64, tier: Tier) -> Result<Duration> {
        let (dataset, rank) = (open(file, tier)?, self.ranks.rank());
        for (cell, bytes) in self.cells(rank).zip(self.block.as_chunks_mut().0) {
            *bytes = value(version, tier, cell).to_ne_bytes();
        }
        self.transfer(&format!("Write {}", tier.path()), (rank, self.options.rows_per_write), |selection, bytes| {
            dataset.write(selection, Memory::flat(&Datatype::U64, bytes))
        })
    }

    fn read(&mut self, context: &Context, (tier, replica): (Tier, Option<Replica>), rank: usize) -> Result<Duration> {
        let dataset = open(&replica.map_or_else(|| context.file(), |replica| context.file_through(replica))?, tier)?;
        self.block.fill(0);
        let (path, version) = (tier.path(), context.version());
        let time = self.transfer(&format!("Read {path}"), (rank, self.options.rows_per_read), |selection, bytes| {
            dataset.read(selection, MemoryMut::flat(&Datatype::U64, bytes))
        })?;
        for (cell, &bytes) in self.cells(rank).zip(self.block.as_chunks().0) {
            let (found, expected) = (u64::from_ne_bytes(bytes), value(version, tier, cell));
            if found != expected {
                bail!("in version {version}, cell {cell} of {path} is {found}, not {expected}");
            }
            if self.options.verbose {
                write!(self.out, "{found}{}", if (cell + 1) % self.options.columns == 0 { '\n' } else { ' ' })?;
            }
        }
        Ok(time)
    }
}
