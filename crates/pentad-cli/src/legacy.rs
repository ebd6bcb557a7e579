//! What all of libhdf5's tools have in common: the options that ask nothing of a file, and some words.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};

/// The release of libhdf5 whose tools these stand in for.
pub const RELEASE: &str = "2.2.0";

/// libhdf5's names for the strategies of file space, in their order.
pub const STRATEGY_NAMES: [&str; 4] = ["FSM_AGGR", "PAGE", "AGGR", "NONE"];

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
        self.version.then(|| print_version(tool).map(|()| ExitCode::SUCCESS)).transpose()
    }
}

/// Answers `-V` as `tool` does.
pub fn print_version(tool: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{tool}: Version {RELEASE}")?)
}
