//! The subcommands, one module each.

mod advise;
mod check;
mod completions;
mod copy;
mod diff;
pub mod dump;
mod ls;
mod perf;
mod recover;
mod repack;
mod run;
mod stat;
mod versions;

use std::process::ExitCode;

use anyhow::Result;

/// Look at, compare, check and rewrite HDF5 files.
#[derive(clap::Parser)]
#[command(name = "pentad", version)]
pub enum Command {
    /// List the objects in files, also as a tree or JSON (h5ls).
    Ls(Box<ls::Options>),
    /// Print the structure and values of files (h5dump).
    Dump(Box<dump::Options>),
    /// Compare two files, or two objects in them (h5diff).
    Diff(Box<diff::Options>),
    /// Rewrite a file without its unused space, with other filters, chunks or versions (h5repack).
    Repack(Box<repack::Options>),
    /// Copy an object to another file, or within one (h5copy).
    Copy(Box<copy::Options>),
    /// Count a file's objects, and show where its bytes go (h5stat).
    Stat(Box<stat::Options>),
    /// Verify every structure and chunk of a file, and find overlapping and leaked space.
    Check(check::Options),
    /// List, name, drop and export the versions that a file keeps.
    Versions(Box<versions::Options>),
    /// Make a dead writer's file plain HDF5 again.
    Recover(recover::Options),
    /// Say what reading a dataset wastes, and propose a chunk shape.
    Advise(Box<advise::Options>),
    /// Measure drivers, layouts and the chunk cache.
    #[command(subcommand)]
    Perf(perf::Command),
    /// Run a program with Pentad in place of libhdf5.
    Run(run::Options),
    /// Print a script that completes this command in a shell.
    Completions(completions::Options),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Diff(options) => diff::run(&options),
            Self::Ls(options) => ls::run(&options),
            Self::Dump(options) => dump::run(&options),
            Self::Repack(options) => repack::run(&options),
            Self::Copy(options) => copy::run(&options),
            Self::Stat(options) => stat::run(&options),
            Self::Check(options) => check::run(&options),
            Self::Versions(options) => versions::run(&options),
            Self::Recover(options) => recover::run(&options),
            Self::Advise(options) => advise::run(&options),
            Self::Perf(command) => perf::run(&command),
            Self::Run(options) => run::run(&options),
            Self::Completions(options) => completions::run(&options),
        }
    }
}

/// The exit code of `subcommand` for an error, in its use too. Commands whose verdict may be 1 use 2.
pub fn failure_code(subcommand: Option<&str>) -> u8 {
    if matches!(subcommand, Some("check" | "diff")) { 2 } else { 1 }
}
