//! `pentad perf parallel`, with the options and the report of h5perf.

mod mpi_io;
mod pattern;
mod report;
mod trial;

use std::env;
use std::iter::successors;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use pentad_mpi::mpi::topology::{Color, Communicator as _};
use pentad_mpi::{Communicator, Mpi};

use self::pattern::Pattern;
use self::trial::Trial;
use crate::console::Output;
use crate::legacy;
use crate::mpi::World;
use crate::ranks::agree;
use crate::size::{positive_size, size};

const AFTER_HELP: &str = "\
Sizes count bytes, and may end in K, M or G. HDF5_PARAPREFIX names the folder for the files; HDF5_NOCLEANUP keeps
them. HDF5_MPI_INFO holds hints for MPI-IO, as key=value;key=value.

Examples:
  mpiexec -n 4 pentad perf parallel -e 64M -x 1M -X 4M
  mpiexec -n 4 pentad perf parallel -A mpiio,phdf5 -g -I -C -e 2K -B 64 -D r,v";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, args_override_self = true)]
pub struct Options {
    /// Which interfaces to time [default: all].
    #[arg(short = 'A', long = "api", value_delimiter = ',', ignore_case = true, value_name = "LIST")]
    apis: Vec<Api>,
    /// Each process's bytes of a dataset, or with -g its share of the side [default: 256K, or 8K].
    #[arg(short = 'e', long, value_parser = positive_size, value_name = "SIZE")]
    num_bytes: Option<u64>,
    /// The size, or the side, of the blocks in a transfer buffer [default: half of -e].
    #[arg(short = 'B', long, value_parser = positive_size, value_name = "SIZE")]
    block_size: Option<u64>,
    /// The smallest transfer buffer [default: half of -e].
    #[arg(short = 'x', long, value_parser = positive_size, value_name = "SIZE")]
    min_xfer_size: Option<u64>,
    /// The largest transfer buffer. Each is twice the last [default: -e].
    #[arg(short = 'X', long, value_parser = positive_size, value_name = "SIZE")]
    max_xfer_size: Option<u64>,
    /// Make the datasets square.
    #[arg(short, long)]
    geometry: bool,
    /// Interleave the processes' blocks.
    #[arg(short = 'I', long)]
    interleaved: bool,
    /// Make collective transfers through MPI-IO and HDF5.
    #[arg(short = 'C', long)]
    collective: bool,
    /// Store the datasets in chunks of one block.
    #[arg(short, long)]
    chunk: bool,
    /// How many datasets each file has.
    #[arg(short = 'd', long, value_parser = positive_size, default_value = "1", value_name = "N")]
    num_dsets: u64,
    /// How many files there are.
    #[arg(short = 'F', long, value_parser = positive_size, default_value = "1", value_name = "N")]
    num_files: u64,
    /// How often to run each test.
    #[arg(short = 'i', long, value_parser = positive_size, default_value = "1", value_name = "N")]
    num_iterations: u64,
    /// The fewest processes to use.
    #[arg(short = 'p', long, value_parser = positive_size, default_value = "1", value_name = "N")]
    min_num_processes: u64,
    /// The most processes to use. Each test has half of the last [default: all].
    #[arg(short = 'P', long, value_parser = positive_size, value_name = "N")]
    max_num_processes: Option<u64>,
    /// Start objects at multiples of this.
    #[arg(short, long, value_parser = positive_size, default_value = "1", value_name = "SIZE")]
    align: u64,
    /// Align only objects of this size or more.
    #[arg(short = 'T', long, value_parser = size, default_value = "1", value_name = "SIZE")]
    threshold: u64,
    /// Do not time reading.
    #[arg(short, long)]
    write_only: bool,
    /// r: also time the transfers alone. t: print times. v: check what is read. 3 or 4: print each iteration's times.
    #[arg(short = 'D', long, value_delimiter = ',', value_name = "LIST", hide_possible_values = true)]
    #[arg(value_parser = ["r", "t", "v", "0", "1", "2", "3", "4"])]
    debug: Vec<String>,
    /// Write the report to this file.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the release of h5perf that this stands in for.
    #[arg(short = 'V', long)]
    version: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Api {
    Posix,
    Mpiio,
    Phdf5,
}

/// The options, with their defaults filled in.
struct Plan<'a> {
    options: &'a Options,
    apis: Vec<Api>,
    share: u64,
    block: u64,
    /// The least and the most.
    buffers: [u64; 2],
    processes: [u64; 2],
    hints: Vec<(String, String)>,
}

impl<'a> Plan<'a> {
    fn new(options: &'a Options, size: u64) -> Result<Self> {
        let share = options.num_bytes.unwrap_or(if options.geometry { 8 << 10 } else { 256 << 10 });
        let (half, largest) = (share.div_ceil(2), options.max_xfer_size.unwrap_or(share));
        let most = options.max_num_processes.unwrap_or(size);
        ensure!(most <= size, "{most} processes were asked for, but there are only {size}");
        ensure!(options.min_num_processes <= most, "the fewest processes are more than the most");
        let hint = |pair: &str| pair.split_once('=').map(|(key, value)| (key.trim().into(), value.trim().into()));
        let is_wanted = |api: &Api| options.apis.is_empty() || options.apis.contains(api);
        let plan = Self {
            options,
            apis: [Api::Posix, Api::Mpiio, Api::Phdf5].into_iter().filter(is_wanted).collect(),
            share,
            block: options.block_size.unwrap_or(half),
            buffers: [options.min_xfer_size.unwrap_or(half).min(largest), largest],
            processes: [options.min_num_processes, most],
            hints: env::var("HDF5_MPI_INFO").unwrap_or_default().split(';').filter_map(hint).collect(),
        };
        plan.process_counts().flat_map(|count| plan.patterns(count)).try_for_each(|pattern| pattern.check())?;
        Ok(plan)
    }

    fn debugs(&self, flag: &str) -> bool {
        self.options.debug.iter().any(|given| given == flag)
    }

    fn process_counts(&self) -> impl Iterator<Item = u64> {
        successors(Some(self.processes[1]), |count| Some(count / 2)).take_while(|&count| count >= self.processes[0])
    }

    fn patterns(&self, processes: u64) -> impl Iterator<Item = Pattern> {
        let buffers = successors(Some(self.buffers[0]), |size| size.checked_mul(2));
        let (share, is_square, is_interleaved) = (self.share, self.options.geometry, self.options.interleaved);
        buffers.take_while(|&size| size <= self.buffers[1]).map(move |buffer| {
            let block = if is_square { self.block } else { self.block.min(buffer) };
            Pattern { processes, share, buffer, block, is_square, is_interleaved }
        })
    }

    /// Runs the tests of one number of processes.
    fn run(&self, ranks: &Mpi, out: &mut Output) -> Result<()> {
        for (number, pattern) in self.patterns(ranks.size() as u64).enumerate() {
            agree(ranks, report::heading(out, self, &pattern, number == 0))?;
            for &api in &self.apis {
                let trial = Trial { plan: self, pattern: &pattern, ranks };
                let times = (0..self.options.num_iterations).map(|_| trial.run(api)).collect::<Result<Vec<_>>>()?;
                agree(ranks, report::results(out, self, &pattern, api, &times))?;
            }
        }
        Ok(())
    }
}

pub fn run(options: &Options) -> Result<()> {
    if options.version {
        return legacy::print_version("h5perf");
    }
    let World { ranks: all, universe } = &World::start()?;
    let begun = Plan::new(options, all.size() as u64).and_then(|plan| {
        let mut out = match &options.output {
            _ if all.rank() > 0 => Output::discard(),
            Some(path) => Output::create(path)?,
            None => Output::stdout()?,
        };
        report::parameters(&mut out, &plan).map(|()| (plan, out))
    });
    let (plan, mut out) = agree(all, begun)?;
    for count in plan.process_counts() {
        let color = if (all.rank() as u64) < count { Color::with_value(0) } else { Color::undefined() };
        let outcome = universe.world().split_by_color(color).map_or(Ok(()), |some| {
            let ranks = plan.hints.iter().fold(Mpi::new(&some)?, |ranks, (key, value)| ranks.with_hint(key, value));
            plan.run(&ranks, &mut out)
        });
        match outcome {
            Err(error) if error.is::<crate::ranks::Elsewhere>() => agree(all, Ok(())),
            outcome => agree(all, outcome),
        }?;
    }
    Ok(())
}
