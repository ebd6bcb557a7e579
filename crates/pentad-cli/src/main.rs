//! The `pentad` command. Invoked as `h5ls`, `h5dump` and so on, it is that tool.

mod commands;
mod open;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

fn main() -> ExitCode {
    let command = Command::parse_from(arguments());
    let failure = command.failure_code();
    command.run().unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        eprintln!("pentad: {error:#}");
        ExitCode::from(failure)
    })
}

/// The command line, with a tool's name turned into the subcommand that it stands for.
fn arguments() -> Vec<OsString> {
    let mut arguments = std::env::args_os();
    let program = arguments.next().unwrap_or_default();
    let subcommand = match Path::new(&program).file_stem().and_then(|name| name.to_str()) {
        Some("h5perf_serial") => vec!["perf", "serial"],
        Some(name) => name.strip_prefix("h5").into_iter().collect(),
        None => Vec::new(),
    };
    ["pentad"].into_iter().chain(subcommand).map(OsString::from).chain(arguments).collect()
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|io| io.kind() == io::ErrorKind::BrokenPipe)
}
