//! One iteration: a file written tile by tile, and read back.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::target::{self, Hdf5, Posix, Target, for_each_row};
use super::{Api, Plan};
use crate::commands::perf::buffer;

pub struct Trial {
    pub path: PathBuf,
    pub write: Times,
    pub read: Option<Times>,
}

/// The seconds that one direction took.
#[derive(Clone, Copy)]
pub struct Times {
    /// The transfers alone.
    pub raw: f64,
    /// From opening the dataset to closing it.
    pub dataset: f64,
    /// From opening the file to closing it.
    pub file: f64,
}

impl Trial {
    pub fn run(plan: &Plan, api: Api) -> Result<Self> {
        match api {
            Api::Posix => Self::run_on::<Posix>(plan),
            Api::Hdf5 => Self::run_on::<Hdf5>(plan),
        }
    }

    fn run_on<T: Target>(plan: &Plan) -> Result<Self> {
        let ((driver, ending), mut tile) = (T::naming(plan), buffer(&plan.buffer_size)?);
        let path = target::path(ending);
        let outcome = pass::<T>(plan, &path, &mut tile, true).and_then(|write| {
            let read = (!plan.write_only).then(|| pass::<T>(plan, &path, &mut tile, false)).transpose()?;
            Ok(Self { path: path.clone(), write, read })
        });
        let removed = if std::env::var_os("HDF5_NOCLEANUP").is_none() { driver.remove(&path) } else { Ok(()) };
        outcome.and_then(|trial| Ok(removed.map(|()| trial)?))
    }
}

/// Fills `tile` with what belongs at `start`.
fn fill(plan: &Plan, start: &[u64], tile: &mut [u8]) -> Result<()> {
    if !plan.position_dependent {
        tile.iter_mut().enumerate().for_each(|(place, byte)| *byte = (place % 128) as u8);
        return Ok(());
    }
    for_each_row(plan, start, |offset, row| {
        let mix = |place: u64| (place ^ place >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        tile[row].iter_mut().zip(offset + 1..).for_each(|(byte, place)| *byte = (mix(mix(place)) >> 56) as u8);
        Ok(())
    })
}

/// Moves `start` to the next tile, if there is one.
fn advance(plan: &Plan, start: &mut [u64]) -> bool {
    plan.order.iter().map(|&axis| axis as usize - 1).any(|axis| {
        start[axis] = (start[axis] + plan.buffer_size[axis]) % plan.dataset_size[axis];
        start[axis] > 0
    })
}

fn pass<T: Target>(plan: &Plan, path: &Path, tile: &mut [u8], writes: bool) -> Result<Times> {
    let mut start = vec![0; plan.order.len()];
    let mut expected = if plan.verified && !writes { tile.to_vec() } else { Vec::new() };
    fill(plan, &start, tile)?;
    let mut untimed = Duration::ZERO;

    let file_opened = Instant::now();
    let file = T::open_file(plan, path, writes)?;
    let opened = Instant::now();
    let mut target = T::open(plan, &file, writes)?;
    let begun = Instant::now();
    loop {
        if writes { target.write(plan, &start, tile) } else { target.read(plan, &start, tile) }?;
        let paused = plan.verified.then(Instant::now);
        if !expected.is_empty() {
            fill(plan, &start, &mut expected)?;
            if let Some(place) = tile.iter().zip(&expected).position(|(found, expected)| found != expected) {
                bail!("byte {place} of the buffer at {start:?} was read as {}, not {}", tile[place], expected[place]);
            }
        }
        let has_more = advance(plan, &mut start);
        if writes && plan.position_dependent {
            fill(plan, &start, tile)?;
        }
        untimed += paused.map_or(Duration::ZERO, |paused| paused.elapsed());
        if !has_more {
            break;
        }
    }
    let seconds = |since: Instant| (since.elapsed() - untimed).as_secs_f64();
    let raw = seconds(begun);
    drop(target);
    let dataset = seconds(opened);
    T::close_file(file)?;
    Ok(Times { raw, dataset, file: seconds(file_opened) })
}
