//! The fuzzers in `fuzz/`, which lie outside the workspace.

use anyhow::Result;
use pentad_testkit::target;
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct Options {
    /// What is done with each input.
    #[arg(value_parser = ["read", "change", "recover", "logs", "filters"])]
    target: String,
    /// How long to go on if nothing is found.
    #[arg(long, default_value_t = 20)]
    minutes: u32,
}

/// Gives the package the workspace's versions of all that both use.
fn share_lock(shell: &Shell) -> Result<()> {
    Ok(shell.copy_file("Cargo.lock", "fuzz/Cargo.lock")?)
}

pub fn lint(shell: &Shell) -> Result<()> {
    share_lock(shell)?;
    let package = ["--manifest-path", "fuzz/Cargo.toml"];
    cmd!(shell, "cargo fmt {package...} --check").run()?;
    // Without its default features, libFuzzer itself is not compiled.
    cmd!(shell, "cargo clippy {package...} --target-dir target/fuzz --no-default-features -- --deny warnings").run()?;
    Ok(())
}

pub fn run(shell: &Shell, Options { target: name, minutes }: &Options) -> Result<()> {
    share_lock(shell)?;
    let built = target().join("fuzz");
    let (corpus, findings) = (built.join("corpus").join(name), shell.create_dir(built.join("findings").join(name))?);
    cmd!(shell, "cargo run -p pentad-damage -- seeds {name} {corpus}").run()?;
    // The parsers are safe Rust, so checks on overflow find more in the time than a sanitizer would.
    let build = ["--sanitizer=none", "--debug-assertions", "--no-trace-compares", "--codegen-units=64"];
    let limits = ["-timeout=60", "-rss_limit_mb=1024", "-cross_over=0", "-len_control=0", "-print_final_stats=1"];
    let run = [format!("-max_total_time={}", 60 * minutes), format!("-artifact_prefix={}/", findings.display())];
    cmd!(shell, "cargo fuzz run {build...} --target-dir {built} {name} {corpus} -- {limits...} {run...}")
        .env("PENTAD_THREADS", "1")
        .run()?;
    Ok(())
}
