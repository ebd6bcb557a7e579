//! The options that all of libhdf5's tools have, and that ask nothing of a file.

use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::console;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Legacy {
    /// Print the release of libhdf5's tool that this stands in for.
    #[arg(short = 'V', long, exclusive = true)]
    version: bool,
    /// Errors always name their cause.
    #[arg(long, num_args = 0..=1, require_equals = true, hide = true)]
    enable_error_stack: Option<Option<u8>>,
    #[arg(long, aliases = ["vol-name-1", "vol-name-2", "src-vol-name", "dst-vol-name"], hide = true)]
    vol_name: Vec<String>,
    #[arg(long, aliases = ["vol-value-1", "vol-value-2", "src-vol-value", "dst-vol-value"], hide = true)]
    vol_value: Vec<u32>,
    #[arg(long, aliases = ["vol-info-1", "vol-info-2", "src-vol-info", "dst-vol-info"], hide = true)]
    vol_info: Vec<String>,
}

impl Legacy {
    /// The exit code, if these options leave `tool` nothing more to do.
    pub fn answer(&self, tool: &str) -> Result<Option<ExitCode>> {
        if self.vol_name.iter().any(|name| name != "native") || self.vol_value.iter().any(|&value| value != 0) {
            bail!("VOL connectors other than the native one are not supported");
        }
        self.version.then(|| console::print_version(tool)).transpose()
    }
}
