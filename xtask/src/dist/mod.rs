//! What users install, laid out in `target/dist`.

mod c_api;
mod library;
mod packages;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use library::write_docs;
use pentad_testkit::target;
use xshell::{Shell, cmd};

/// The names under which `pentad` is one of libhdf5's tools.
const TOOLS: [&str; 7] = ["h5copy", "h5diff", "h5dump", "h5ls", "h5perf_serial", "h5repack", "h5stat"];

#[derive(clap::Args)]
pub struct Options {
    /// The cargo profile to build with.
    #[arg(long, default_value = "release")]
    pub profile: String,
    /// Do not make the tarball and the wheel in target/packages.
    #[arg(long)]
    no_packages: bool,
}

impl Options {
    /// Where cargo leaves what it builds.
    fn built(&self) -> PathBuf {
        target().join(if self.profile == "dev" { "debug" } else { &self.profile })
    }
}

pub fn build(shell: &Shell, options: &Options) -> Result<()> {
    let (profile, dist) = (&options.profile, pentad_testkit::dist());
    cmd!(shell, "cargo build --profile {profile} -p pentad-cli -p pentad-capi").run()?;
    shell.remove_path(&dist)?;
    library::install(shell, &options.built(), &dist)?;
    install_commands(shell, &options.built(), &shell.create_dir(dist.join("bin"))?)?;
    if options.no_packages { Ok(()) } else { packages::build(shell) }
}

fn install_commands(shell: &Shell, built: &Path, bin: &Path) -> Result<()> {
    shell.copy_file(built.join("pentad"), bin)?;
    Ok(TOOLS.iter().try_for_each(|tool| symlink("pentad", bin.join(tool)))?)
}
