//! Project tasks: `cargo xtask help`.

mod checks;
mod dist;
mod fuzz;
mod platforms;
mod sanitize;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

/// Pentad's project tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the tests. They install h5py under target/ as their oracle.
    Test,
    /// Check formatting, clippy, the API docs, ruff and mypy.
    Lint,
    /// Compare with conda-forge's libhdf5 and its clients, on a corpus of real files.
    Conformance(checks::Conformance),
    /// Check that the `pentad` crate compiles for macOS, Windows and wasm.
    Platforms,
    /// Make seeds and run a fuzzer, which leaves its corpus and findings in target/fuzz.
    Fuzz(fuzz::Options),
    /// Run the tests of the crates with unsafe code, the C programs and h5py's suite under AddressSanitizer.
    Sanitize,
    /// Time the reference workloads beside libhdf5 2.2.0.
    #[command(disable_help_flag = true)]
    Bench {
        /// What to measure: see `cargo xtask bench --help`.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        options: Vec<String>,
    },
    /// Fill target/dist with the command and the C libraries.
    Dist(dist::Options),
    /// Rewrite docs/c-api.md from the C library's source.
    CDocs,
}

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(pentad_testkit::workspace());
    match Task::parse() {
        Task::Test => checks::test(&shell),
        Task::Lint => checks::lint(&shell),
        Task::Conformance(options) => checks::conformance(&shell, &options),
        Task::Platforms => platforms::check(&shell),
        Task::Fuzz(options) => fuzz::run(&shell, &options),
        Task::Sanitize => sanitize::run(&shell),
        Task::Bench { options } => {
            xshell::cmd!(shell, "cargo xtask dist --no-packages").run()?;
            Ok(xshell::cmd!(shell, "cargo run --release -p pentad-bench -- {options...}").run()?)
        }
        Task::CDocs => dist::write_docs(&shell),
        Task::Dist(options) => dist::build(&shell, &options),
    }
}
