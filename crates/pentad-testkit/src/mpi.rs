//! Building for an MPI library, and running on it.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Peer, output, target};

/// What `cargo xtask dist --mpi` made.
pub fn dist_mpi() -> PathBuf {
    target().join("dist-mpi")
}

/// An installation of MPI.
#[derive(Clone, Debug)]
pub struct Mpi {
    bin: PathBuf,
    is_peer: bool,
}

impl Mpi {
    /// One from conda-forge.
    pub fn of(peer: Peer) -> Self {
        Self { bin: peer.prefix().join("bin"), is_peer: true }
    }

    /// The one whose `mpicc` is on the `PATH`, or else conda-forge's MPICH.
    pub fn on_path() -> Self {
        let found = env::split_paths(&env::var_os("PATH").unwrap_or_default()).find(|bin| bin.join("mpicc").is_file());
        let is_peer = |bin: &Path| bin.with_file_name("conda-meta").is_dir();
        found.map_or_else(|| Self::of(Peer::Mpich), |bin| Self { is_peer: is_peer(&bin), bin })
    }

    /// conda-forge's wrappers name a compiler that is not installed with them.
    fn compilers(&self) -> impl Iterator<Item = (&'static str, OsString)> {
        let is_due = |name: &&str| self.is_peer && env::var_os(name).is_none();
        ["MPICH_CC", "OMPI_CC"].into_iter().filter(is_due).map(|name| (name, "cc".into()))
    }

    /// Its C compiler.
    pub fn mpicc(&self) -> Command {
        let mut command = Command::new(self.bin.join("mpicc"));
        command.envs(self.compilers());
        command
    }

    /// What its C compiler adds to a command line.
    pub fn flags(&self) -> String {
        output(self.mpicc().arg("-show"))
    }

    /// The folders of its libraries, as a search path.
    pub fn library_path(&self) -> String {
        self.flags().split_whitespace().filter_map(|flag| flag.strip_prefix("-L")).collect::<Vec<_>>().join(":")
    }

    /// The variables under which cargo builds the feature `mpi`. libclang is installed unless `LIBCLANG_PATH` is set.
    fn build_environment(&self) -> Vec<(&'static str, OsString)> {
        let mut variables =
            vec![("MPICC", self.bin.join("mpicc").into()), ("PENTAD_RPATH", self.library_path().into())];
        variables.extend(self.compilers());
        if env::var_os("LIBCLANG_PATH").is_none() {
            // The bare library has no `stddef.h`, so it borrows the C compiler's.
            let headers = output(Command::new("cc").arg("-print-file-name=include"));
            variables.push(("LIBCLANG_PATH", Peer::Clang.prefix().join("lib").into()));
            variables.push(("BINDGEN_EXTRA_CLANG_ARGS", format!("-idirafter '{}'", headers.trim()).into()));
        }
        variables
    }

    /// `cargo VERB` under `profile`, ready to build for this MPI.
    pub fn cargo(&self, verb: &str, profile: &str) -> Command {
        let cargo = |verb: &str| {
            let mut cargo = Command::new("cargo");
            cargo.args([verb, "--profile", profile]).envs(self.build_environment()).current_dir(crate::workspace());
            cargo
        };
        // The bindings' build script does not notice a change of MPI.
        crate::install_once(&target().join("mpi").join(profile), &self.flags(), || {
            output(cargo("clean").args(["-p", "mpi-sys"]));
            std::fs::create_dir_all(target().join("mpi").join(profile)).expect("create the folder of the stamp");
        });
        cargo(verb)
    }

    /// Starts `ranks` processes of a program on this machine, and ends them after `seconds`.
    pub fn exec(&self, ranks: usize, seconds: u32) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--kill-after=5", &seconds.to_string()]).arg(self.bin.join("mpiexec"));
        command.args(["-n", &ranks.to_string()]).env("UCX_TLS", "self,sm");
        // UCX takes half a second to hook memory calls, which only network cards need.
        command.env("UCX_MEM_EVENTS", "no");
        // Open MPI asks before it runs as root, or on more ranks than cores.
        command.env("OMPI_ALLOW_RUN_AS_ROOT", "1").env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
        command.env("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
        command
    }
}
