//! The report, as h5perf lays it out.

use std::io::Write;

use anyhow::Result;

use super::trial::Times;
use super::{Api, Pattern, Plan};
use crate::commands::perf::figures::{MEGABYTE, print_throughputs, print_title, summary, with_unit};
use crate::console::Output;
use crate::legacy::RELEASE;

fn shape(dims: &[u64]) -> String {
    dims.iter().map(|&dim| with_unit(dim)).collect::<Vec<_>>().join("x")
}

pub fn parameters(out: &mut Output, plan: &Plan) -> Result<()> {
    let (options, hints) = (plan.options, &plan.hints);
    let of = |processes, buffer| Pattern { buffer, ..plan.patterns(processes).next().expect("there is a buffer size") };
    let ends = [0, 1].map(|end| of(plan.processes[end], plan.buffers[end]));
    let range = |describe: &dyn Fn(&Pattern) -> String| ends.each_ref().map(describe).join(":");
    let either = |is_first, first: &str, second: &str| if is_first { first } else { second }.to_owned();
    let each = if options.geometry {
        range(&|it| with_unit(it.dataset_bytes() / it.processes))
    } else {
        with_unit(plan.share)
    };
    let lines = [
        ("IO API", plan.apis.iter().map(|&api| ["posix ", "mpiio ", "phdf5 "][api as usize]).collect()),
        ("Number of files", options.num_files.to_string()),
        ("Number of datasets", options.num_dsets.to_string()),
        ("Number of iterations", options.num_iterations.to_string()),
        ("Number of processes", range(&|it| it.processes.to_string())),
        ("Number of bytes per process per dataset", each),
        ("Size of dataset(s)", range(&|it| shape(&it.dims()))),
        ("File size", range(&|it| with_unit(it.dataset_bytes().saturating_mul(options.num_dsets)))),
        ("Transfer buffer size", range(&|it| shape(&it.buffer_dims()))),
        ("Block size", shape(&vec![plan.block; ends[0].dims().len()])),
        ("Block Pattern in Dataset", either(options.interleaved, "Interleaved", "Contiguous")),
        ("I/O Method for MPI and HDF5", either(options.collective, "Collective", "Independent")),
        ("Geometry", either(options.geometry, "2D", "1D")),
        ("VFL used for HDF5 I/O", "MPI-IO driver".into()),
        ("Data storage method in HDF5", either(options.chunk, "Chunked", "Contiguous")),
        ("Env HDF5_PARAPREFIX", std::env::var("HDF5_PARAPREFIX").unwrap_or("not set".into())),
    ];
    writeln!(out, "HDF5 Library: Version {RELEASE}\nrank 0: ==== Parameters ====")?;
    lines.iter().try_for_each(|(name, value)| writeln!(out, "rank 0: {name}={value}"))?;
    writeln!(out, "rank 0: Dumping MPI Info Object (up to 1024 bytes per item):")?;
    match hints.len() {
        0 => writeln!(out, "object is MPI_INFO_NULL"),
        count => writeln!(out, "object has {count} items"),
    }?;
    hints.iter().try_for_each(|(key, value)| writeln!(out, "{key}={value}"))?;
    writeln!(out, "rank 0: ==== End of Parameters ====\n")?;
    Ok(out.flush()?)
}

pub fn heading(out: &mut Output, plan: &Plan, pattern: &Pattern, is_first: bool) -> Result<()> {
    if is_first {
        writeln!(out, "Number of processors = {}", pattern.processes)?;
    }
    let (files, datasets) = (plan.options.num_files, plan.options.num_dsets);
    let (megabytes, side) = (pattern.dataset_bytes() as f64 / MEGABYTE, pattern.dims()[0] as f64 / 1024.0);
    let (buffer, dataset) = match pattern.is_square {
        true => {
            (format!("{}x{}", pattern.buffer_dims()[0], pattern.buffer_dims()[1]), format!("{side:.2}x{side:.2} KB"))
        }
        false => (pattern.buffer.to_string(), format!("{megabytes:.2} MB")),
    };
    writeln!(out, "Transfer Buffer Size: {buffer} bytes, File size: {:.2} MB", megabytes * datasets as f64)?;
    writeln!(out, "      # of files: {files}, # of datasets: {datasets}, dataset size: {dataset}")?;
    Ok(out.flush()?)
}

pub fn results(out: &mut Output, plan: &Plan, pattern: &Pattern, api: Api, trials: &[Times]) -> Result<()> {
    let (files, shows_times) = (plan.options.num_files, plan.debugs("t"));
    let megabytes = pattern.dataset_bytes() as f64 / MEGABYTE * plan.options.num_dsets as f64 * files as f64;
    writeln!(out, "        IO API = {}", ["POSIX", "MPIO", "PHDF5 (w/MPI-IO driver)"][api as usize])?;
    for (direction, name) in ["Write", "Read"].into_iter().enumerate().take(trials[0].len()) {
        let titles = [("Raw Data ", ""), ("", ""), ("", " Open-Close"), ("", " File Open"), ("", " File Close")];
        let shown = titles.into_iter().enumerate().zip([plan.debugs("r"), true, true, shows_times, shows_times]);
        for ((phase, (before, after)), _) in shown.filter(|(_, is_shown)| *is_shown) {
            let extremes = Vec::from_iter(trials.iter().map(|trial| trial[direction][phase]));
            print_title(out, &format!("{before}{name}{after}"), &extremes, plan.debugs("3") || plan.debugs("4"))?;
            let slowest = Vec::from_iter(extremes.iter().map(|&[_, most]| most));
            if after.starts_with(" File") {
                for (label, (_, seconds)) in ["Minimum", "Average", "Maximum"].into_iter().zip(summary(&slowest)) {
                    writeln!(out, "{:16}{label} Accumulated Time using {files} file(s): {seconds:7.5} s", "")?;
                }
            } else {
                print_throughputs(out, megabytes, &slowest, shows_times)?;
            }
        }
    }
    Ok(out.flush()?)
}
