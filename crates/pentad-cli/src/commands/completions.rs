//! `pentad completions`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

#[derive(clap::Args)]
pub struct Options {
    /// The shell to write for.
    shell: clap_complete::Shell,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    // The generator panics if its writer fails, as a closed pipe would.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut super::Command::command(), "pentad", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
