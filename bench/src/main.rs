//! Pentad timed beside libhdf5 2.2.0: `cargo xtask bench`.

mod chart;
mod checksums;
mod features;
mod limit;
mod parallel;
mod report;
mod rivals;
mod safety;
mod scaling;
mod tiers;
mod tools;
mod turns;
mod versions;
mod workloads;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;

use crate::workloads::{CASES, Direction, Job};

/// Times Pentad beside libhdf5 2.2.0, in turns, and checks every result. PENTAD_THREADS=1 keeps Pentad to one core.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Arguments {
    #[command(subcommand)]
    suite: Option<Suite>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Args)]
struct Settings {
    /// Any number but 0 shifts every extent, chunk and tile by up to 30%.
    #[arg(long, global = true, default_value_t = 0)]
    shape: u64,
    /// How often each side runs; its best time counts.
    #[arg(long, global = true, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// The size of the features' data, beside the usual one.
    #[arg(long, global = true, default_value_t = 100)]
    percent: u32,
    /// Take each file out of the page cache before it is read.
    #[arg(long, global = true)]
    cold: bool,
    /// Draw the speed-ups in this SVG file.
    #[arg(long, global = true)]
    chart: Option<PathBuf>,
    /// Run only these cases.
    #[arg(long, global = true, value_delimiter = ',')]
    only: Vec<String>,
}

impl Settings {
    fn wants(&self, case: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|name| name == case)
    }
}

#[derive(clap::Subcommand)]
enum Suite {
    /// The 33 measurements of workloads.c, through the Rust API and the C library (the default).
    Workloads,
    /// Every filter, selection and layout, through the Rust API, and through C, h5py and netCDF4 on both libraries.
    Features,
    /// How time grows with ten times the work, what a second thread gains, and the memory that 4 GiB in blocks takes.
    Scaling,
    /// What crash safety costs when creating, appending, editing and overwriting.
    Safety,
    /// What stored checksums cost when writing and reading each layout.
    Checksums,
    /// A hundred named versions that each change 1% of 1 GiB, beside versioned-hdf5.
    Versions,
    /// Two MPI ranks that share a file, beside parallel libhdf5.
    Parallel,
    /// The best cases of hidefix, rust-hdf5, hdf5-pure, zarrs and tensorstore.
    Rivals,
    /// Numbered transactions, persists and pinned reads, beside plain writes, a file copy and plain reads.
    Tiers,
    /// The command beside h5dump, h5ls and the other tools.
    Tools,
    /// One half of one case through the Rust API, with the arguments and output of workloads.c.
    #[command(hide = true)]
    Half { direction: Direction, case: String, file: PathBuf, shape_number: u64 },
}

fn main() -> Result<()> {
    let Arguments { suite, settings } = Arguments::parse();
    match suite.unwrap_or(Suite::Workloads) {
        Suite::Workloads => workloads::bench(&settings)?.compare(&CASES, "C").map(drop),
        Suite::Features => features::run(&settings),
        Suite::Checksums => checksums::run(&settings),
        Suite::Versions => versions::run(&settings),
        Suite::Parallel => parallel::run(&settings),
        Suite::Rivals => rivals::run(&settings),
        Suite::Safety => safety::run(&settings),
        Suite::Scaling => scaling::run(&settings),
        Suite::Tiers => tiers::run(&settings),
        Suite::Tools => tools::run(&settings),
        Suite::Half { direction, case, file, shape_number } => {
            let mut job = Job::new(file, shape_number);
            CASES
                .iter()
                .chain(&features::CASES)
                .find(|known| known.name == case)
                .context("no such case")?
                .run(direction, &mut job)?;
            println!("{:.6} {:016x} {}", job.elapsed.as_secs_f64(), job.digest, report::peak_megabytes()?);
            Ok(())
        }
    }
}
