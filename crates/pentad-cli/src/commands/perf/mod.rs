//! `pentad perf`: what a layout and a driver cost.

mod chunks;
mod figures;
#[cfg(feature = "mpi")]
mod parallel;
mod serial;
mod tiers;

use std::process::ExitCode;

use anyhow::{Result, ensure};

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
