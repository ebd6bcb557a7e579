//! `pentad perf`: what a layout and a driver cost.

mod chunks;
#[cfg(feature = "mpi")]
mod parallel;
mod serial;
mod tiers;

use std::process::ExitCode;

use anyhow::{Result, ensure};

const MEGABYTE: f64 = (1 << 20) as f64;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Time tiled writes and reads of one dataset, beside plain POSIX calls (h5perf_serial).
    Serial(Box<serial::Options>),
    /// Time MPI ranks that share a file, through POSIX, MPI-IO and HDF5 (h5perf).
    #[cfg(feature = "mpi")]
    Parallel(Box<parallel::Options>),
    /// Time numbered transactions, persisting, evicting, prefetching, and reads from each tier.
    Tiers(tiers::Options),
    /// Measure the chunk cache's efficiency under sliding windows, and draw it.
    Chunks(chunks::Options),
}

pub fn run(command: &Command) -> Result<ExitCode> {
    match command {
        Command::Serial(options) => serial::run(options),
        #[cfg(feature = "mpi")]
        Command::Parallel(options) => parallel::run(options),
        Command::Tiers(options) => tiers::run(options),
        Command::Chunks(options) => chunks::run(options),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn positive_size(text: &str) -> Result<u64> {
    let size = crate::open::size(text)?;
    ensure!(size > 0, "it must be at least 1");
    Ok(size)
}

/// The bytes in a box of this shape, each of one byte.
fn volume(shape: &[u64]) -> Result<u64> {
    let volume =
        shape.iter().try_fold(1_u64, |volume, &size| volume.checked_mul(size)).filter(|&volume| volume < 1 << 62);
    volume.ok_or_else(|| anyhow::anyhow!("the shape {shape:?} is too large"))
}

/// Zeros for a box of this shape.
fn buffer(shape: &[u64]) -> Result<Vec<u8>> {
    let (size, mut bytes) = (usize::try_from(volume(shape)?)?, Vec::new());
    ensure!(bytes.try_reserve_exact(size).is_ok(), "there is no memory for a buffer of {size} bytes");
    bytes.resize(size, 0);
    Ok(bytes)
}

/// A size in the largest unit that it is a whole number of.
fn size(size: u64) -> String {
    let power = (size.trailing_zeros() / 10).min(3);
    format!("{}{}", size >> (10 * power), ["", "KB", "MB", "GB"][power as usize])
}

/// The seconds that give the maximum, the average and the minimum throughput.
fn summary(seconds: &[f64]) -> [(&'static str, f64); 3] {
    let all = || seconds.iter().copied();
    let mean = all().sum::<f64>() / seconds.len() as f64;
    [("Maximum", all().fold(mean, f64::min)), ("Average", mean), ("Minimum", all().fold(mean, f64::max))]
}
