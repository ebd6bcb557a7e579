//! `pentad perf tiers`, with the options and the cycle of the FastForward prototype's timing client.

mod cycle;
mod report;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use pentad_engine::Communicator;
use pentad_mpi::Threads;

use super::volume;
use crate::console::Output;
use crate::ranks::{Elsewhere, agree};
use crate::size::positive_size;

const AFTER_HELP: &str = "\
Each iteration is a transaction in which every rank writes its block. Then each reads its own block and its
neighbour's, and checks every value. Counts may end in K, M or G. Under mpiexec, the MPI build uses its ranks.

Examples:
  pentad perf tiers -L -P -S -e -c 128K -b 64 -w 2 -r 2 -i 4 -n 2
  mpiexec -n 4 pentad perf tiers -P -c 128K -b 512 --buffer /nvme";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, args_override_self = true)]
pub struct Options {
    /// The columns of each row, of 8 bytes each.
    #[arg(short, long, value_parser = positive_size, default_value = "6", value_name = "N")]
    columns: u64,
    /// The rows in each rank's block.
    #[arg(short = 'b', long, value_parser = positive_size, default_value = "4", value_name = "N")]
    rows_per_rank: u64,
    /// The rows in each write.
    #[arg(short = 'w', long, value_parser = positive_size, default_value = "2", value_name = "N")]
    rows_per_write: u64,
    /// The rows in each read.
    #[arg(short = 'r', long, value_parser = positive_size, default_value = "1", value_name = "N")]
    rows_per_read: u64,
    /// How often to run the cycle.
    #[arg(short, long, value_parser = positive_size, default_value = "1", value_name = "N")]
    iterations: u64,
    /// Persist in every Nth iteration. Only those evict, prefetch, and read /DP and /DS.
    #[arg(short, long, value_parser = positive_size, default_value = "1", value_name = "N")]
    persist_rate: u64,
    /// Give the datasets stored checksums.
    #[arg(short = 'e', long)]
    checksums: bool,
    /// Time /DL, which is read from the transactions' logs [default, unless -P or -S is given].
    #[arg(short = 'L', long)]
    logged: bool,
    /// Time /DP, which is evicted, prefetched and read from its replica.
    #[arg(short = 'P', long)]
    prefetched: bool,
    /// Time /DS, which is evicted and read from the file.
    #[arg(short = 'S', long)]
    stored: bool,
    /// Print the time of each of rank 0's writes and reads.
    #[arg(short, long)]
    detailed: bool,
    /// Print the values that rank 0 reads.
    #[arg(short, long)]
    verbose: bool,
    /// How many threads stand in for ranks.
    #[arg(short = 'n', long, default_value = "1", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    ranks: u16,
    /// Create this file and keep it [default: a temporary one in the working directory].
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// The folder for the burst buffer [default: PENTAD_BURST_BUFFER, or beside the file].
    #[arg(long, value_name = "FOLDER")]
    buffer: Option<PathBuf>,
}

/// Where a dataset is read from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tier {
    Logged,
    Prefetched,
    Stored,
}

impl Tier {
    fn path(self) -> &'static str {
        ["/DL", "/DP", "/DS"][self as usize]
    }
}

impl Options {
    fn tiers(&self) -> Vec<Tier> {
        let is_logged = self.logged || !(self.prefetched || self.stored);
        let all = [(Tier::Logged, is_logged), (Tier::Prefetched, self.prefetched), (Tier::Stored, self.stored)];
        all.into_iter().filter_map(|(tier, is_wanted)| is_wanted.then_some(tier)).collect()
    }
}

fn run_rank(options: &Options, ranks: Arc<dyn Communicator>) -> Result<()> {
    let prepare = || {
        volume(&[ranks.size() as u64, options.rows_per_rank, options.columns, 8])?;
        let out = if ranks.rank() == 0 { Output::stdout()? } else { Output::discard() };
        let is_due = ranks.rank() == 0 && options.file.is_none();
        let folder = is_due.then(|| tempfile::Builder::new().prefix("pentad-tiers-").tempdir_in("."));
        Ok((out, folder.transpose().context("the working directory")?))
    };
    let (mut out, folder) = agree(&*ranks, prepare())?;
    let path = folder.as_ref().map(|folder| folder.path().join("tiers.h5")).or(options.file.clone());
    let mut path = path.unwrap_or_default().into_os_string().into_vec();
    ranks.broadcast(0, &mut path)?;
    let report = cycle::run(options, OsString::from_vec(path).as_ref(), &ranks, &mut out)?;
    report.print(&mut out, options, ranks.size())
}

pub fn run(options: &Options) -> Result<()> {
    #[cfg(feature = "mpi")]
    if let Some(world) = crate::mpi::World::if_launched()? {
        anyhow::ensure!(options.ranks == 1, "under MPI, the launcher sets the number of ranks");
        return run_rank(options, world.ranks.duplicate()?);
    }
    let outcomes = Threads::run(options.ranks.into(), |rank| run_rank(options, Arc::new(rank)));
    outcomes.into_iter().filter(|outcome| !outcome.as_ref().is_err_and(|error| error.is::<Elsewhere>())).collect()
}
