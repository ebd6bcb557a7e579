//! The report, as h5perf_serial lays it out or as JSON.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::trial::{Times, Trial};
use super::{Api, Options, Plan};
use crate::commands::perf::figures::{MEGABYTE, print_throughputs, print_title, summary, with_unit};
use crate::console::Output;
use crate::legacy::RELEASE;

/// One timing of every iteration.
struct Series {
    title: String,
    key: String,
    is_raw: bool,
    seconds: Vec<f64>,
}

impl Series {
    fn all(trials: &[Trial]) -> Vec<Self> {
        let writes: Vec<Times> = trials.iter().map(|trial| trial.write).collect();
        let reads: Vec<Times> = trials.iter().filter_map(|trial| trial.read).collect();
        let directions = [("Write", writes), ("Read", reads)].into_iter().filter(|(_, times)| !times.is_empty());
        let of_direction = |(direction, times): (&str, Vec<Times>)| {
            let series = |title: String, pick: fn(&Times) -> f64| Self {
                key: title.to_lowercase().replace([' ', '-'], "_"),
                is_raw: title.starts_with("Raw"),
                title,
                seconds: times.iter().map(pick).collect(),
            };
            [
                series(format!("Raw Data {direction}"), |times| times.raw),
                series(direction.to_owned(), |times| times.dataset),
                series(format!("{direction} Open-Close"), |times| times.file),
            ]
        };
        directions.flat_map(of_direction).collect()
    }
}

fn megabytes(plan: &Plan) -> f64 {
    plan.bytes as f64 / MEGABYTE
}

fn sizes(list: &[u64]) -> String {
    list.iter().map(|&bytes| with_unit(bytes) + " ").collect()
}

fn name(api: Api) -> &'static str {
    if api == Api::Posix { "POSIX" } else { "HDF5" }
}

pub fn parameters(out: &mut Output, plan: &Plan) -> Result<()> {
    writeln!(out, "HDF5 Library: Version {RELEASE}\n==== Parameters ====")?;
    writeln!(out, "IO API={}", plan.apis.iter().map(|&api| name(api).to_lowercase() + " ").collect::<String>())?;
    writeln!(out, "Number of iterations={}", plan.iterations)?;
    writeln!(out, "Dataset size={}\nTransfer buffer size={}", sizes(&plan.dataset_size), sizes(&plan.buffer_size))?;
    match (plan.page_size, plan.page_buffer_size) {
        (0, _) => writeln!(out, "Page Aggregation Disabled"),
        (page, 0) => writeln!(out, "Page Aggregation Enabled. Page size = {page}\nPage Buffering Disabled"),
        (page, buffer) => {
            writeln!(
                out,
                "Page Aggregation Enabled. Page size = {page}\nPage Buffering Enabled. Page Buffer size = {buffer}"
            )
        }
    }?;
    writeln!(out, "Dimension access order={}", sizes(&plan.order))?;
    if plan.apis.contains(&Api::Hdf5) {
        writeln!(out, "HDF5 data storage method={}", if plan.chunk_size.is_some() { "Chunked" } else { "Contiguous" })?;
        if let Some(chunk) = &plan.chunk_size {
            writeln!(out, "HDF5 chunk size={}", sizes(chunk))?;
            writeln!(out, "HDF5 dataset dimensions={}", if plan.extendable { "Extendable" } else { "Fixed" })?;
        }
        writeln!(out, "HDF5 file driver={}", plan.driver)?;
    }
    let prefix = std::env::var_os("HDF5_PREFIX").unwrap_or_else(|| "not set".into());
    writeln!(out, "Env HDF5_PREFIX={}\n==== End of Parameters ====\n", prefix.display())?;
    writeln!(out, "Transfer Buffer Size (bytes): {}", plan.buffer_size.iter().product::<u64>())?;
    writeln!(out, "File Size(MB): {:.2}", megabytes(plan))?;
    Ok(out.flush()?)
}

pub fn results(out: &mut Output, plan: &Plan, options: &Options, api: Api, trials: &[Trial]) -> Result<()> {
    writeln!(out, "        IO API = {}", name(api))?;
    for trial in trials.iter().filter(|_| ["1", "2", "3", "4"].iter().any(|level| options.debugs(level))) {
        writeln!(out, "data filename={}", trial.path.display())?;
    }
    for series in Series::all(trials).iter().filter(|series| !series.is_raw || options.debugs("r")) {
        let extremes = Vec::from_iter(series.seconds.iter().map(|&seconds| [seconds; 2]));
        print_title(out, &series.title, &extremes, options.debugs("3") || options.debugs("4"))?;
        print_throughputs(out, megabytes(plan), &series.seconds, options.debugs("t"))?;
    }
    Ok(out.flush()?)
}

pub fn json(out: &mut Output, plan: &Plan, results: &[(Api, Vec<Trial>)]) -> Result<()> {
    let of_series = |series: Series| {
        let [maximum, average, minimum] = summary(&series.seconds).map(|(_, seconds)| megabytes(plan) / seconds);
        let rates = json!({"maximum": maximum, "average": average, "minimum": minimum});
        (series.key, json!({"seconds": series.seconds, "mib_per_second": rates}))
    };
    let of_api = |(api, trials): &(Api, Vec<Trial>)| {
        (name(*api).to_lowercase(), Value::from_iter(Series::all(trials).into_iter().map(of_series)))
    };
    writeln!(
        out,
        "{:#}",
        json!({"version": 1, "parameters": plan, "results": Value::from_iter(results.iter().map(of_api))})
    )?;
    Ok(out.flush()?)
}
