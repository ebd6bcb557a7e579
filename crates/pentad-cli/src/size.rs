//! Sizes on the command line.

use anyhow::{Context, Result, ensure};

/// Parses a number that may end in K, M or G, for powers of 1,024.
pub fn size(text: &str) -> Result<u64> {
    let digits = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let power = ["", "K", "M", "G"].iter().position(|unit| unit.eq_ignore_ascii_case(&text[digits.len()..]));
    let size = power.and_then(|power| digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power)));
    size.with_context(|| format!("{text:?} is not a size, such as 500 or 64K"))
}

pub fn positive_size(text: &str) -> Result<u64> {
    let size = size(text)?;
    ensure!(size > 0, "it must be at least 1");
    Ok(size)
}
