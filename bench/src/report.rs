//! What every suite reports.

use anyhow::{Context, Result};

use crate::turns::{Run, Side};

/// The most memory that this process has held.
pub fn peak_megabytes() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("the system gives no peak")?;
    Ok(line.trim().trim_end_matches(" kB").parse::<u64>()? / 1024)
}

/// The geometric mean of named speed-ups, and the worst of them.
pub fn summary(ratios: &[(String, f64)]) -> String {
    let Some((name, worst)) = ratios.iter().min_by(|a, b| a.1.total_cmp(&b.1)) else {
        return "nothing measured".into();
    };
    let mean = (ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    format!("geometric mean {mean:.2}x over {}, worst {worst:.2}x ({name})", ratios.len())
}

/// One half of one case.
pub struct Row {
    pub title: String,
    /// The best run of each [`Side`] that has the case.
    pub runs: [Option<Run>; 3],
    /// The seconds that the machine needs for the file's bytes.
    pub limit: f64,
}

impl Row {
    pub fn gain(&self, side: Side) -> Option<f64> {
        Some(self.runs[0].as_ref()?.seconds / self.runs[side as usize].as_ref()?.seconds)
    }

    pub fn print_titles(c_face: &str) {
        let c_face = format!("{c_face} ms");
        println!(
            "{:24}{:>11}{:>18}{c_face:>18}{:>10}{:>20}{:>11}",
            "", "libhdf5 ms", "Rust ms", "limit ms", "peak MB", "file size"
        );
    }

    pub fn print(&self) {
        let figure = |side: usize, of: fn(&Run) -> u64| self.runs[side].as_ref().map_or(0, of);
        let time = |side: Side| self.runs[side as usize].as_ref().map_or(0.0, |run| run.seconds * 1e3);
        print!("{:24}{:11.1}", self.title, time(Side::Libhdf5));
        for side in [Side::Rust, Side::C] {
            print!("{:>18}", self.gain(side).map(|gain| format!("{:.1}{gain:7.2}x", time(side))).unwrap_or_default());
        }
        let [theirs, rust, c] = [0, 1, 2].map(|side| figure(side, |run| run.peak_megabytes));
        print!("{:10.1}{theirs:8} /{rust:4} /{c:4}", self.limit * 1e3);
        let [theirs, rust, c] = [0, 1, 2].map(|side| figure(side, |run| run.file_size));
        println!("{:10.2}x", rust.max(c) as f64 / theirs as f64);
    }
}
