//! What the machine needs for a file's bytes with no HDF5 in the way: plain I/O or the codec, whichever takes longer.

use std::fs::File;
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use pentad::filters::{Codec, Scratch};
use rayon::prelude::*;
use rustix::fs::{Advice, FallocateFlags, fadvise, fallocate};

use crate::Settings;
use crate::workloads::Direction;

const PIECE: usize = 4 << 20;

/// Takes a file out of the page cache.
pub fn forget(path: &Path) -> Result<()> {
    let file = File::open(path)?;
    file.sync_all()?;
    Ok(fadvise(&file, 0, None, Advice::DontNeed)?)
}

pub fn measure(path: &Path, direction: Direction, settings: &Settings) -> Result<f64> {
    let best = |work: &mut dyn FnMut() -> Result<f64>| {
        (0..settings.repeats).try_fold(f64::MAX, |best, _| work().map(|seconds| seconds.min(best)))
    };
    let coding = match Chunks::of(path)? {
        Some(chunks) => best(&mut || chunks.code(direction))?,
        None => 0.0,
    };
    let mut bytes = std::fs::read(path)?;
    let moving = best(&mut || match direction {
        Direction::Read => read(path, &mut bytes, settings.cold),
        Direction::Write => write(path, &bytes),
    })?;
    Ok(moving.max(coding))
}

fn read(path: &Path, bytes: &mut [u8], is_cold: bool) -> Result<f64> {
    if is_cold {
        forget(path)?;
    }
    let (started, file) = (Instant::now(), File::open(path)?);
    bytes.par_chunks_mut(PIECE).enumerate().try_for_each(|(n, piece)| file.read_exact_at(piece, (n * PIECE) as u64))?;
    Ok(started.elapsed().as_secs_f64())
}

fn write(path: &Path, bytes: &[u8]) -> Result<f64> {
    std::fs::remove_file(path)?;
    let (started, file) = (Instant::now(), File::create(path)?);
    fallocate(&file, FallocateFlags::empty(), 0, bytes.len().max(1) as u64)?;
    file.write_all_at(bytes, 0)?;
    drop(file);
    Ok(started.elapsed().as_secs_f64())
}

/// The stored chunks of the dataset `data`, where a file has one with filters.
struct Chunks {
    codec: Codec,
    size: usize,
    stored: Vec<(Vec<u8>, u32)>,
}

impl Chunks {
    fn of(path: &Path) -> Result<Option<Self>> {
        let Ok(data) = pentad::File::open(path).and_then(|file| file.dataset("data")) else { return Ok(None) };
        let (codec, mut starts) = (Codec::new(&data.filters()?.into_iter().collect()), Vec::new());
        let Some(chunk) = data.chunk().filter(|_| !codec.is_empty()) else { return Ok(None) };
        data.visit_chunks(|chunk| {
            starts.push(chunk.start.iter().map(|&index| index as usize).collect::<Vec<_>>());
            ControlFlow::Continue(())
        })?;
        let stored = starts.iter().map(|start| data.read_chunk(start)).collect::<Result<_, _>>()?;
        Ok(Some(Self { codec, size: chunk.iter().product::<usize>() * data.dtype().size, stored }))
    }

    fn code(&self, direction: Direction) -> Result<f64> {
        let tools = || (Scratch::default(), vec![0; self.size]);
        let decode = |(scratch, raw): &mut (Scratch, Vec<u8>), (stored, mask): &(Vec<u8>, u32)| {
            self.codec.decode(stored, *mask, raw, scratch)
        };
        let mut started = Instant::now();
        if direction == Direction::Read {
            self.stored.par_iter().try_for_each_init(tools, decode)?;
        } else {
            let copy = |tools: &mut _, chunk| decode(tools, chunk).map(|()| tools.1.clone());
            let raw: Vec<_> = self.stored.par_iter().map_init(tools, copy).collect::<Result<_, _>>()?;
            started = Instant::now();
            raw.par_iter()
                .try_for_each_init(Scratch::default, |scratch, raw| self.codec.encode(raw, scratch).map(drop))?;
        }
        Ok(started.elapsed().as_secs_f64())
    }
}
