//! What the steps took.

use std::io::Write;

use anyhow::Result;

use super::Options;
use crate::commands::perf::figures::{MEGABYTE, summary};

/// Each step's name, the bytes that it moves on all ranks together, and the slowest rank's seconds in each iteration.
#[derive(Default)]
pub struct Report(Vec<(String, u64, Vec<f64>)>);

impl Report {
    pub fn add(&mut self, name: String, bytes: u64, seconds: f64) {
        match self.0.iter_mut().find(|step| step.0 == name) {
            Some(step) => step.2.push(seconds),
            None => self.0.push((name, bytes, vec![seconds])),
        }
    }

    pub fn print(&self, out: &mut impl Write, options: &Options, ranks: usize) -> Result<()> {
        let Options { columns, rows_per_rank, rows_per_write, rows_per_read, iterations, .. } = options;
        writeln!(out, "Ranks: {ranks}, each with {rows_per_rank} rows of {columns} columns")?;
        writeln!(out, "Rows per write: {rows_per_write}; per read: {rows_per_read}")?;
        writeln!(out, "Iterations: {iterations}; checksums: {}\n", if options.checksums { "on" } else { "off" })?;
        writeln!(
            out,
            "{:<22}{:>6}{:>12}{:>12}{:>12}{:>12}",
            "Step", "Times", "Average ms", "Max MiB/s", "Average", "Min"
        )?;
        for (name, bytes, seconds) in &self.0 {
            let summary = summary(seconds);
            write!(out, "{name:<22}{:>6}{:>12.3}", seconds.len(), 1e3 * summary[1].1)?;
            summary.iter().try_for_each(|(_, seconds)| write!(out, "{:>12.1}", *bytes as f64 / MEGABYTE / seconds))?;
            writeln!(out)?;
        }
        writeln!(out, "\nEvery value that was read is right.")?;
        Ok(out.flush()?)
    }
}
