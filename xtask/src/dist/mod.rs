//! What users install, laid out in `target/dist`, or for MPI in `target/dist-mpi`.

mod c_api;
mod library;
mod packages;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
pub use library::{install as install_library, write_docs};
use pentad_testkit::{Mpi, dist_mpi, target};
use xshell::{Shell, cmd};

/// The names under which `pentad` is one of libhdf5's tools.
const TOOLS: [&str; 7] = ["h5copy", "h5diff", "h5dump", "h5ls", "h5perf_serial", "h5repack", "h5stat"];

/// The same for the tools of parallel libhdf5.
const PARALLEL_TOOLS: [&str; 2] = ["h5perf", "ph5diff"];

#[derive(clap::Args)]
pub struct Options {
    /// The cargo profile to build with.
    #[arg(long, default_value = "release")]
    pub profile: String,
    /// Do not make the tarball and the wheel in target/packages.
    #[arg(long)]
    no_packages: bool,
    /// Fill target/dist-mpi instead, for the mpicc on the PATH, or else for conda-forge's MPICH.
    #[arg(long)]
    mpi: bool,
}

/// Where cargo leaves what it builds.
fn built(profile: &str) -> PathBuf {
    target().join(if profile == "dev" { "debug" } else { profile })
}

pub fn build(shell: &Shell, options: &Options) -> Result<()> {
    if options.mpi {
        return build_parallel(shell, &options.profile);
    }
    let (profile, dist) = (&options.profile, pentad_testkit::dist());
    cmd!(shell, "cargo build --profile {profile} -p pentad-cli -p pentad-capi").run()?;
    shell.remove_path(&dist)?;
    library::install(shell, &built(profile), &dist, false)?;
    install_commands(shell, &built(profile), &shell.create_dir(dist.join("bin"))?)?;
    if options.no_packages { Ok(()) } else { packages::build(shell) }
}

fn build_parallel(shell: &Shell, profile: &str) -> Result<()> {
    let (mut cargo, dist) = (Mpi::on_path().cargo("build", profile), dist_mpi());
    cargo.args(["-p", "pentad-cli", "-p", "pentad-capi", "--features", "pentad-cli/mpi,pentad-capi/mpi"]);
    // Remote storage would double the time of the build.
    cargo.arg("--no-default-features");
    ensure!(cargo.status()?.success(), "the build for MPI failed");
    shell.remove_path(&dist)?;
    library::install(shell, &built(profile), &dist, true)?;
    let bin = shell.create_dir(dist.join("bin"))?;
    install_commands(shell, &built(profile), &bin)?;
    Ok(PARALLEL_TOOLS.iter().try_for_each(|tool| symlink("pentad", bin.join(tool)))?)
}

fn install_commands(shell: &Shell, built: &Path, bin: &Path) -> Result<()> {
    shell.copy_file(built.join("pentad"), bin)?;
    Ok(TOOLS.iter().try_for_each(|tool| symlink("pentad", bin.join(tool)))?)
}
