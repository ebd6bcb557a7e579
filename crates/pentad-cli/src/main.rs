//! The `pentad` command. Invoked as `h5ls`, `h5dump` and so on, it is that tool.

mod commands;
mod console;
mod ddl;
mod legacy;
mod library;
#[cfg(feature = "mpi")]
mod mpi;
mod open;
mod plugins;
mod ranks;
mod size;
mod values;
mod walk;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

fn main() -> ExitCode {
    plugins::enable();
    let arguments = arguments();
    let failure = commands::failure_code(arguments.get(1).and_then(|name| name.to_str()));
    let command = match Command::try_parse_from(arguments) {
        Ok(command) => command,
        Err(usage) => {
            // A closed pipe is no reason to fail.
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { failure } else { 0 });
        }
    };
    command.run().unwrap_or_else(|error| {
        if console::is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        if !error.is::<ranks::Elsewhere>() {
            console::complain(error);
        }
        ExitCode::from(failure)
    })
}

/// The command line, with a tool's name turned into the subcommand that it stands for.
fn arguments() -> Vec<OsString> {
    let mut arguments = std::env::args_os();
    let program = arguments.next().unwrap_or_default();
    let subcommand = match Path::new(&program).file_stem().and_then(|name| name.to_str()) {
        Some("h5perf_serial") => vec!["perf", "serial"],
        Some("h5perf") => vec!["perf", "parallel"],
        Some("ph5diff") => vec!["diff"],
        Some(name) => name.strip_prefix("h5").into_iter().collect(),
        None => Vec::new(),
    };
    let mut arguments: Vec<_> = ["pentad"].into_iter().chain(subcommand).map(OsString::from).chain(arguments).collect();
    if arguments.get(1).is_some_and(|name| name == "dump") {
        commands::dump::join_values(&mut arguments);
    }
    arguments
}
