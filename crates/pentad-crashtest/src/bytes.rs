//! A workload on the store alone, in a toy format: a superblock that gives the end, and extents of random bytes.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;
use pentad_store::{Commit, Fence, Options, Store};

use crate::simulator::FENCED_END;
use crate::{History, Simulator, Workload};

const SIGNATURE: [u8; 8] = *b"TOYSTORE";
const SUPERBLOCK: u64 = 16;

/// Allocates, frees, overwrites, commits, rolls back and reopens, as its seed says.
#[derive(Clone, Copy, Debug)]
pub struct Bytes(pub u64);

#[derive(Clone)]
struct Extent {
    start: u64,
    bytes: Vec<u8>,
    /// For elements, which bytes were written.
    written: Option<Vec<u8>>,
}

impl Extent {
    fn range(&self) -> Range<u64> {
        self.start..self.start + self.bytes.len() as u64
    }
}

/// The allocated part of a toy file.
#[derive(Clone)]
pub struct Extents {
    end: u64,
    extents: Vec<Extent>,
    /// Each with the epoch in which it was freed.
    free: Vec<(Range<u64>, u64)>,
}

fn superblock(end: u64) -> Vec<u8> {
    [SIGNATURE, end.to_le_bytes()].concat()
}

fn stated_end(image: &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(*image.strip_prefix(&SIGNATURE)?.first_chunk()?))
}

fn read_all(store: &Store) -> Result<Vec<u8>> {
    let mut bytes = vec![0; SUPERBLOCK as usize];
    store.read(0, &mut bytes)?;
    let end = stated_end(&bytes).filter(|end| *end <= store.len());
    bytes = vec![0; end.ok_or_else(|| anyhow::anyhow!("the superblock is {bytes:?}"))? as usize];
    store.read(0, &mut bytes)?;
    Ok(bytes)
}

struct Run {
    random: Rng,
    store: Store,
    state: Extents,
    longest: usize,
    /// Nothing from here on was allocated at the last commit, or since.
    untouched: u64,
}

impl Run {
    fn len(&mut self) -> usize {
        let most = *self.random.choice(&[16, 300, 5000, self.longest]).expect("there are choices");
        self.random.usize(1..=most)
    }

    fn allocate(&mut self) -> Result<()> {
        let (len, oldest) = (self.len() as u64, self.store.oldest_kept_epoch());
        let fit = self.state.free.iter_mut().find(|(free, epoch)| *epoch < oldest && free.end - free.start >= len);
        let next = fit.map_or(&mut self.state.end, |(free, _)| &mut free.start);
        let start = std::mem::replace(next, *next + len);
        if start < self.untouched {
            self.store.declare_fresh(start..start + len)?;
        }
        self.untouched = self.untouched.max(start + len);
        let written = self.random.bool().then(|| vec![0; len as usize]);
        let mut extent = Extent { start, bytes: vec![0; len as usize], written };
        if extent.written.is_some() && self.random.u8(..4) == 0 {
            extent.bytes = vec![7; len as usize];
            self.store.write_raw(&[(start, &extent.bytes)])?;
            self.store.declare_blank(extent.range());
        }
        self.state.extents.push(extent);
        if self.random.bool() { self.write(self.state.extents.len() - 1, 0..len as usize) } else { Ok(()) }
    }

    fn free(&mut self, index: usize) {
        let (range, epoch) = (self.state.extents.swap_remove(index).range(), self.store.epoch());
        self.state.free.push((range, epoch));
        let oldest = self.store.oldest_kept_epoch();
        while let Some(last) = self.state.free.iter().position(|free| free.0.end == self.state.end && free.1 < oldest) {
            self.state.end = self.state.free.swap_remove(last).0.start;
        }
    }

    fn write(&mut self, index: usize, part: Range<usize>) -> Result<()> {
        let extent = &mut self.state.extents[index];
        self.random.fill(&mut extent.bytes[part.clone()]);
        let piece = (extent.start + part.start as u64, &extent.bytes[part.clone()]);
        Ok(match &mut extent.written {
            Some(written) => {
                written[part.clone()].copy_from_slice(&vec![1; part.len()]);
                self.store.write_raw(&[piece])
            }
            None => self.store.write(piece.0, piece.1),
        }?)
    }

    fn step(&mut self) -> Result<()> {
        let count = self.state.extents.len();
        let Some(index) = self.random.choice(0..count).filter(|_| count > 12 || self.random.u8(..4) > 0) else {
            return self.allocate();
        };
        let size = self.state.extents[index].bytes.len();
        let len = self.len().min(size);
        let start = self.random.usize(..=size - len);
        match self.random.u8(..8) {
            0 => self.free(index),
            1 => {
                let (extent, mut found) = (&self.state.extents[index], vec![0; size]);
                self.store.read(extent.start, &mut found)?;
                ensure!(found == extent.bytes, "a read of {:?} is wrong", extent.range());
            }
            _ => self.write(index, start..start + len)?,
        }
        Ok(())
    }

    fn commit(&mut self, history: &mut History<Extents>, durable: bool, closing: bool) -> Result<()> {
        let commit = Commit { end: self.state.end, durable };
        if history.last().is_none_or(|last| last.end != commit.end) {
            self.store.write(0, &superblock(commit.end))?;
        }
        let store = &self.store;
        self.untouched = commit.end;
        history
            .commit(self.state.clone(), || if closing { store.close(Some(&commit)) } else { store.commit(&commit) })?;
        if durable {
            history.mark_durable();
        }
        Ok(())
    }
}

impl Bytes {
    fn open(self, simulator: &Simulator, options: &Options) -> Result<(Store, Vec<u8>)> {
        let store = Store::open(Box::new(simulator.clone()), options)?;
        let bytes = if simulator.now() == 0 && store.len() == 0 { Vec::new() } else { read_all(&store)? };
        store.set_committed_end(bytes.len() as u64);
        store.set_fence(Fence { offset: 0, image: superblock(FENCED_END), seal: SIGNATURE.len() });
        Ok((store, bytes))
    }
}

impl Workload for Bytes {
    type State = Extents;
    type Found = Vec<u8>;

    fn run(&self, simulator: &Simulator, history: &mut History<Extents>) -> Result<()> {
        let mut random = Rng::with_seed(self.0);
        let syncs_always = random.u8(..8) == 0;
        let options = Options {
            writable: true,
            sync: true,
            sync_interval: if syncs_always { Duration::ZERO } else { Duration::MAX },
            staging_size: if random.bool() { 32 << 10 } else { 1 << 20 },
            ..Options::default()
        };
        let (longest, state) = (random.usize(..70_000) + 1, Extents { end: SUPERBLOCK, extents: vec![], free: vec![] });
        let mut run = Run { store: self.open(simulator, &options)?.0, random, state, longest, untouched: 0 };
        let mut snapshot = None;
        run.commit(history, false, false)?;
        for round in (0..12).rev() {
            let (ending, steps) = (run.random.u8(..12), if run.random.bool() { 2 } else { 14 });
            if ending == 0 {
                run.store.savepoint()?;
            }
            for _ in 0..run.random.usize(..=steps) {
                run.step()?;
            }
            let last = history.last().expect("there was a commit").clone();
            if run.random.u8(..8) == 0 || ending < 4 || round == 0 {
                if let Some((store, state)) = snapshot.take() {
                    ensure!(self.matches(&read_all(&store)?, &state, false), "a snapshot has changed");
                } else if ending >= 4 && round > 0 {
                    snapshot = Some((run.store.snapshot()?, last.clone()));
                }
            }
            match ending {
                _ if round == 0 => run.commit(history, false, true)?,
                0 => {
                    run.store.rollback()?;
                    run.state = last;
                }
                1..4 => {
                    run.commit(history, false, true)?;
                    if ending > 1 {
                        simulator.settle();
                        history.mark_durable();
                    }
                    run.state.free.iter_mut().for_each(|free| free.1 = 0);
                    run.store = self.open(simulator, &options)?.0;
                }
                _ => run.commit(history, ending == 4, false)?,
            }
        }
        ensure!(simulator.image().len() as u64 == run.state.end, "the closed file has the wrong length");
        Ok(())
    }

    fn read(&self, simulator: &Simulator, writable: bool) -> Result<Vec<u8>> {
        let (store, bytes) = self.open(simulator, &Options { writable, sync: true, ..Options::default() })?;
        store.close(writable.then_some(&Commit { end: bytes.len() as u64, durable: false }))?;
        Ok(bytes)
    }

    fn plain(&self, mut image: Vec<u8>) -> Option<Vec<u8>> {
        image.truncate(stated_end(&image).filter(|end| *end <= image.len() as u64)? as usize);
        Some(image)
    }

    fn matches(&self, found: &Vec<u8>, state: &Extents, lenient: bool) -> bool {
        let holds = |extent: &Extent| {
            let found = &found[extent.start as usize..][..extent.bytes.len()];
            let where_written =
                |written: &Vec<u8>| (0..found.len()).all(|at| written[at] == 0 || found[at] == extent.bytes[at]);
            found == extent.bytes || (lenient && extent.written.as_ref().is_some_and(where_written))
        };
        found.len() as u64 == state.end && state.extents.iter().all(holds)
    }
}
