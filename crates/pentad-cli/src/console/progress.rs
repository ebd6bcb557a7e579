//! The progress bar.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_secs(1);

/// A bar on standard error, if that is a terminal, which counts bytes and vanishes when dropped.
pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// A bar for `total` bytes.
    pub fn new(total: u64) -> Self {
        Self(io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left");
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
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.iter().for_each(ProgressBar::finish_and_clear);
    }
}
