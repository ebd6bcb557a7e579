//! What every suite reports.

use anyhow::{Context, Result};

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
