//! The progress bar.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_secs(1);

/// The length of a bar that shows a fraction.
const STEPS: u64 = 1 << 20;

/// A bar on standard error, if that is a terminal, which counts bytes and vanishes when dropped.
pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// A bar for `total` bytes.
    pub fn new(total: u64) -> Self {
        Self::with_template(total, "{wide_bar} {bytes} of {total_bytes}, {eta} left")
    }

    /// A bar for work of unknown size, which [`reach`](Self::reach) moves.
    pub fn fraction() -> Self {
        Self::with_template(STEPS, "{wide_bar} {percent}%, {elapsed} so far")
    }

    /// A count of bytes with no known end.
    pub fn open_ended() -> Self {
        Self::with_template(u64::MAX, "{spinner} {bytes} copied, {bytes_per_sec}")
    }

    fn with_template(total: u64, template: &str) -> Self {
        Self(io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template(template);
            ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
                .with_style(style.expect("the template is valid"))
        }))
    }

    /// No bar, for when it would mix with other text.
    pub fn hidden() -> Self {
        Self(None)
    }

    /// Counts `bytes` more as done. Any thread may call it.
    pub fn advance(&self, bytes: u64) {
        let Some(bar) = &self.0 else { return };
        if bar.is_hidden() && bar.elapsed() > DELAY {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(bytes);
    }

    /// Moves a bar on to `fraction`. Any thread may call it.
    pub fn reach(&self, fraction: f64) {
        let Some(bar) = &self.0 else { return };
        self.advance(((fraction * STEPS as f64) as u64).saturating_sub(bar.position()));
    }

    /// Calls `print`, with the bar out of the way if `is_on_terminal`.
    pub fn suspend<T>(&self, is_on_terminal: bool, print: impl FnOnce() -> T) -> T {
        match &self.0 {
            Some(bar) if is_on_terminal => bar.suspend(print),
            _ => print(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.iter().for_each(ProgressBar::finish_and_clear);
    }
}
