//! The figures and lines that the reports have in common.

use std::io::{Result, Write};

pub const MEGABYTE: f64 = (1 << 20) as f64;

/// A size in the largest unit that it is a whole number of.
pub fn with_unit(size: u64) -> String {
    let power = (size.trailing_zeros() / 10).min(3);
    format!("{}{}", size >> (10 * power), ["", "KB", "MB", "GB"][power as usize])
}

/// The seconds that give the maximum, the average and the minimum throughput.
pub fn summary(seconds: &[f64]) -> [(&'static str, f64); 3] {
    let all = || seconds.iter().copied();
    let mean = all().sum::<f64>() / seconds.len() as f64;
    [("Maximum", all().fold(mean, f64::min)), ("Average", mean), ("Minimum", all().fold(mean, f64::max))]
}

/// Begins what is said of one timing. `extremes` has the least and the most seconds of each iteration.
pub fn print_title(out: &mut impl Write, title: &str, extremes: &[[f64; 2]], is_detailed: bool) -> Result<()> {
    if is_detailed {
        writeln!(out, "{:12}{title} details:", "")?;
        for (iteration, [least, most]) in (1..).zip(extremes) {
            writeln!(out, "{:16}Iteration {iteration}:", "")?;
            writeln!(out, "{0:20}Minimum Time: {least:.2}s\n{0:20}Maximum Time: {most:.2}s", "")?;
        }
    }
    writeln!(out, "{:12}{title} ({} iteration(s)):", "", extremes.len())
}

pub fn print_throughputs(out: &mut impl Write, megabytes: f64, seconds: &[f64], shows_times: bool) -> Result<()> {
    summary(seconds).into_iter().try_for_each(|(label, seconds)| {
        let time = if shows_times { format!(" ({seconds:7.3} s)") } else { String::new() };
        writeln!(out, "{:16}{label} Throughput: {:6.2} MB/s{time}", "", megabytes / seconds)
    })
}
