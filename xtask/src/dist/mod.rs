//! What users install, laid out in `target/dist`, or for MPI in `target/dist-mpi`.

mod c_api;
mod library;
mod packages;

use std::os::unix::fs::symlink;
use std::path::PathBuf;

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

pub fn build(shell: &Shell, Options { profile, no_packages, mpi }: &Options) -> Result<()> {
    let packages = ["-p", "pentad-cli", "-p", "pentad-capi"];
    if *mpi {
        // Remote storage would double the time of the build.
        let features = ["--no-default-features", "--features", "pentad-cli/mpi,pentad-capi/mpi"];
        let status = Mpi::on_path().cargo("build", profile).args(packages).args(features).status()?;
        ensure!(status.success(), "the build for MPI failed");
    } else {
        cmd!(shell, "cargo build --profile {profile} {packages...}").run()?;
    }
    let (built, dist) = (built(profile), if *mpi { dist_mpi() } else { pentad_testkit::dist() });
    shell.remove_path(&dist)?;
    library::install(shell, &built, &dist, *mpi)?;
    let bin = shell.create_dir(dist.join("bin"))?;
    shell.copy_file(built.join("pentad"), &bin)?;
    for tool in TOOLS.iter().chain(PARALLEL_TOOLS.iter().filter(|_| *mpi)) {
        symlink("pentad", bin.join(tool))?;
    }
    if *mpi || *no_packages { Ok(()) } else { packages::build(shell) }
}
