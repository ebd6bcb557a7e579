//! The tests, the linters and the conformance run.

use std::path::PathBuf;

use anyhow::Result;
use pentad_testkit::{Mpi, Peer, cargo_on_rivals, output};
use xshell::{Shell, cmd};

use crate::{dist, fuzz};

pub fn test(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "cargo test --no-fail-fast --workspace --exclude pentad-conformance").run()?)
}

pub fn lint(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --workspace --all-targets --features pentad-conformance/full -- --deny warnings")
        .run()?;
    let features = "pentad/mpi,pentad-capi/mpi,pentad-cli/mpi";
    let options = ["--workspace", "--all-targets", "--features", features, "--", "--deny", "warnings"];
    output(Mpi::on_path().cargo("clippy", "dev").args(options));
    output(Peer::Deny.command("cargo-deny").args(["check", "licenses", "bans"]).current_dir(shell.current_dir()));
    output(cargo_on_rivals("fmt").arg("--check"));
    output(cargo_on_rivals("clippy").args(["--", "--deny", "warnings"]));
    fuzz::lint(shell)?;
    cmd!(shell, "cargo doc --no-deps -p pentad").env("RUSTDOCFLAGS", "--deny warnings").run()?;

    let listing = cmd!(shell, "git ls-files *.py").read()?;
    let scripts: Vec<&str> = listing.lines().collect();
    let sources: Vec<&str> = scripts.iter().copied().filter(|path| !path.contains("tests/")).collect();
    let python = pentad_testkit::python_tools().get_program().to_owned();
    cmd!(shell, "{python} -m ruff check --line-length 120 {scripts...}").run()?;
    cmd!(shell, "{python} -m mypy --strict --ignore-missing-imports {sources...}").run()?;
    Ok(())
}

#[derive(clap::Args)]
pub struct Conformance {
    /// The folder of real files [default: shared/corpus beside the checkout].
    #[arg(long)]
    corpus: Option<PathBuf>,
    /// Use the full sizes, and run the slower clients' suites too.
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    dist: dist::Options,
    /// Run only the tests whose names contain one of these.
    filters: Vec<String>,
}

pub fn conformance(shell: &Shell, options: &Conformance) -> Result<()> {
    dist::build(shell, &options.dist)?;
    // The tests mostly run the dist, so only the full sizes repay optimising them too.
    let (profile, filters) = (if options.full { &options.dist.profile } else { "dev" }, &options.filters);
    let corpus = options.corpus.as_ref().map(std::path::absolute).transpose()?;
    let full = options.full.then_some("--features=full");
    cmd!(shell, "cargo test --profile {profile} -p pentad-conformance {full...} -- --show-output {filters...}")
        .envs(corpus.map(|path| ("PENTAD_CORPUS", path)))
        .run()?;
    Ok(())
}
