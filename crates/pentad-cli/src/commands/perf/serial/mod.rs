//! `pentad perf serial`, with the options and the report of h5perf_serial.

mod report;
mod target;
mod trial;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;

use self::trial::Trial;
use super::volume;
use crate::console::Output;
use crate::legacy;
use crate::size::{positive_size, size};

const AFTER_HELP: &str = "\
Sizes count bytes, and may end in K, M or G. HDF5_PREFIX names the folder for the files; HDF5_NOCLEANUP keeps them.

Examples:
  pentad perf serial -e 4K,4K -x 128,128 -r 1,2
  pentad perf serial -A hdf5 -e 256,256,256 -x 16,16,16 -c 32,32,32 -v split --verify --json";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, args_override_self = true)]
pub struct Options {
    /// Which interfaces to time [default: both].
    #[arg(short = 'A', long = "api", value_delimiter = ',', ignore_case = true, value_name = "LIST")]
    apis: Vec<Api>,
    /// The dataset's shape [default: 100,200].
    #[arg(short = 'e', long, value_delimiter = ',', value_parser = positive_size, value_name = "SIZES")]
    dataset_size: Vec<u64>,
    /// The transfer buffer's shape, which must divide the dataset's [default: 10,20].
    #[arg(short = 'x', long, value_delimiter = ',', value_parser = positive_size, value_name = "SIZES")]
    buffer_size: Vec<u64>,
    /// The dimensions from 1, in the order in which the buffer moves along them [default: 1,2].
    #[arg(short = 'r', long, value_delimiter = ',', value_parser = positive_size, value_name = "LIST")]
    order: Vec<u64>,
    /// Store the dataset in chunks of this shape.
    #[arg(short, long, value_delimiter = ',', value_parser = positive_size, value_name = "SIZES")]
    chunk: Vec<u64>,
    /// Grow a chunked dataset as the buffer moves.
    #[arg(short = 't', long)]
    extendable: bool,
    /// The file driver.
    #[arg(short = 'v', long, alias = "file-driver", default_value = "sec2", ignore_case = true)]
    #[arg(value_parser = ["sec2", "stdio", "core", "split", "multi", "family", "direct"])]
    driver: String,
    /// Make a paged file, with pages of this size.
    #[arg(short = 'G', long, value_parser = size, default_value = "0", hide_default_value = true, value_name = "SIZE")]
    page_size: u64,
    /// The size of a paged file's page buffer.
    #[arg(short = 'b', long, value_parser = size, default_value = "0", hide_default_value = true, value_name = "SIZE")]
    page_buffer_size: u64,
    /// Start objects at multiples of this.
    #[arg(short, long, value_parser = positive_size, default_value = "1", value_name = "SIZE")]
    align: u64,
    /// Align only objects of this size or more.
    #[arg(short = 'T', long, value_parser = size, default_value = "1", value_name = "SIZE")]
    threshold: u64,
    /// How often to run each test.
    #[arg(short, long, alias = "num-iterations", value_parser = positive_size, default_value = "1", value_name = "N")]
    iterations: u64,
    /// Do not time reading.
    #[arg(short, long)]
    write_only: bool,
    /// r: also time the transfers alone. t: print times. v: check what is read. 1: print the files' names. 3: also print each iteration's times.
    #[arg(short = 'D', long, value_delimiter = ',', value_name = "LIST", hide_possible_values = true)]
    #[arg(value_parser = ["r", "t", "v", "0", "1", "2", "3", "4"])]
    debug: Vec<String>,
    /// Write bytes that depend on their place in the dataset, and check them. Neither counts in the times.
    #[arg(long, conflicts_with = "write_only")]
    verify: bool,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    /// Write the report to this file.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the release of h5perf_serial that this stands in for.
    #[arg(short = 'V', long)]
    version: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Api {
    Posix,
    Hdf5,
}

/// What is measured.
#[derive(Serialize)]
struct Plan {
    apis: Vec<Api>,
    iterations: u64,
    dataset_size: Vec<u64>,
    buffer_size: Vec<u64>,
    order: Vec<u64>,
    chunk_size: Option<Vec<u64>>,
    extendable: bool,
    driver: String,
    page_size: u64,
    page_buffer_size: u64,
    alignment: u64,
    threshold: u64,
    bytes: u64,
    write_only: bool,
    /// Whether each byte depends on its place in the dataset, and not in the buffer.
    position_dependent: bool,
    verified: bool,
}

impl Options {
    fn debugs(&self, flag: &str) -> bool {
        self.debug.iter().any(|given| given == flag)
    }

    fn plan(&self) -> Result<Plan> {
        let lists = [&self.dataset_size, &self.buffer_size, &self.order, &self.chunk];
        let mut ranks = lists.iter().map(|list| list.len() as u64).filter(|&rank| rank > 0);
        let rank = ranks.next().unwrap_or(2);
        ensure!(ranks.all(|other| other == rank), "-e, -x, -r and -c must have the same number of dimensions");
        let or_steps = |list: &Vec<u64>, step| {
            if list.is_empty() { (1..=rank).map(|axis| axis * step).collect() } else { list.clone() }
        };
        let (dataset_size, buffer_size) = (or_steps(&self.dataset_size, 100), or_steps(&self.buffer_size, 10));
        let order: Vec<u64> = or_steps(&self.order, 1);
        ensure!((1..=rank).all(|axis| order.contains(&axis)), "-r must name each dimension from 1 to {rank} once");
        for (axis, (whole, part)) in (1..).zip(dataset_size.iter().zip(&buffer_size)) {
            ensure!(
                whole % part == 0,
                "in dimension {axis}, the dataset's {whole} is not a multiple of the buffer's {part}"
            );
        }
        Ok(Plan {
            apis: [Api::Posix, Api::Hdf5]
                .into_iter()
                .filter(|api| self.apis.is_empty() || self.apis.contains(api))
                .collect(),
            iterations: self.iterations,
            bytes: volume(&dataset_size)?,
            dataset_size,
            buffer_size,
            order,
            chunk_size: Some(self.chunk.clone()).filter(|chunk| !chunk.is_empty()),
            extendable: self.extendable && !self.chunk.is_empty(),
            driver: self.driver.to_lowercase(),
            page_size: self.page_size,
            page_buffer_size: if self.page_size > 0 { self.page_buffer_size } else { 0 },
            alignment: self.align,
            threshold: self.threshold,
            write_only: self.write_only,
            position_dependent: self.verify,
            verified: !self.write_only && (self.verify || self.debugs("v")),
        })
    }
}

pub fn run(options: &Options) -> Result<()> {
    if options.version {
        return legacy::print_version("h5perf_serial");
    }
    let plan = options.plan()?;
    let mut out = match &options.output {
        Some(path) => Output::create(path)?,
        None => Output::stdout()?,
    };
    let trials = |api| (0..plan.iterations).map(|_| Trial::run(&plan, api)).collect::<Result<Vec<_>>>();
    if options.json {
        let results = plan.apis.iter().map(|&api| Ok((api, trials(api)?))).collect::<Result<Vec<_>>>()?;
        return report::json(&mut out, &plan, &results);
    }
    report::parameters(&mut out, &plan)?;
    plan.apis.iter().try_for_each(|&api| report::results(&mut out, &plan, options, api, &trials(api)?))
}
