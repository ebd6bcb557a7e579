//! `pentad perf chunks`: how many of the bytes that pass through the filters were asked for.

mod plot;
mod sweep;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use self::sweep::{Bench, Sweep};
use crate::console::Output;
use crate::size::positive_size;

const AFTER_HELP: &str = "\
Efficiency is the bytes that a sweep needs, divided by those that pass through the dataset's filters. At best it is 1.
A diagonal sweep moves its window by half its size each time.

Example:
  pentad perf chunks --dataset 4000,2000 --chunk 200,50 --cache 10,25,50 --window 0.3,1,2.5 --svg cache.svg";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Options {
    /// The side of a square dataset of bytes, or its rows and columns.
    #[arg(long, value_parser = rectangle, default_value = "2000", value_name = "SHAPE")]
    dataset: [u64; 2],
    /// The same for a chunk.
    #[arg(long, value_parser = rectangle, default_value = "100", value_name = "SHAPE")]
    chunk: [u64; 2],
    /// The sizes of the cache, in chunks.
    #[arg(long, value_delimiter = ',', default_value = "25", value_name = "LIST")]
    cache: Vec<u32>,
    /// The sides of the window, as multiples of the chunk's.
    #[arg(long, value_delimiter = ',', default_value = "0.5,1,1.5,2,2.5,3,3.5,4,4.5,5", value_name = "LIST")]
    window: Vec<f64>,
    /// Where the plot goes.
    #[arg(long, default_value = "pentad-chunks.svg", value_name = "FILE")]
    svg: PathBuf,
}

/// The efficiency of one sweep under one cache, for each window.
struct Curve {
    sweep: Sweep,
    cache: u32,
    points: Vec<(f64, f64)>,
}

fn rectangle(text: &str) -> Result<[u64; 2]> {
    match text.split([',', 'x']).map(positive_size).collect::<Result<Vec<_>>>()?[..] {
        [side] => Ok([side; 2]),
        [rows, columns] => Ok([rows, columns]),
        _ => bail!("it must be one size or two"),
    }
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        options.window.iter().all(|side| (1e-6..=1e6).contains(side)),
        "a window must be from 0.000001 to 1000000 chunks wide"
    );
    let mut windows = options.window.clone();
    windows.sort_by(f64::total_cmp);
    let (bench, mut out, mut curves) = (Bench::new(options.dataset, options.chunk)?, Output::stdout()?, Vec::new());
    writeln!(out, "Test       CacheSz  ChunkSz    Effic\n--------- -------- -------- --------")?;
    for sweep in Sweep::ALL {
        for &cache in &options.cache {
            let mut points = Vec::new();
            for &window in &windows {
                let efficiency = bench.efficiency(sweep, cache, window)?;
                writeln!(out, "{:9} {cache:8} {window:8.2} {efficiency:8.2}", sweep.label())?;
                out.spill()?;
                points.push((window, efficiency));
            }
            curves.push(Curve { sweep, cache, points });
        }
    }
    let drawn =
        std::fs::write(&options.svg, plot::draw(options, &curves)?).with_context(|| options.svg.display().to_string());
    out.flush()?;
    drawn
}
