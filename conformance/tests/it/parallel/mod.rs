//! Ranks that share a file, on real MPI and beside parallel libhdf5. All of them run on this machine.
//!
//! The first test that needs it builds `target/dist-mpi`, in the dev profile.

mod fast_forward;
#[cfg(feature = "full")]
mod full;
mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pentad_testkit::{Mpi, Peer, dist_mpi, output, target, workspace};
use tempfile::{TempDir, tempdir};

use crate::support::source;

const FILES: [&str; 4] = ["datasets.h5", "compact.h5", "chunked.h5", "tree.h5"];

/// Our parallel build for one MPI. Tests take turns with it, since ranks that wait keep a core busy.
pub struct Build {
    mpi: Mpi,
    folder: TempDir,
    _turn: MutexGuard<'static, Option<Peer>>,
}

impl Build {
    pub fn on(peer: Peer) -> Self {
        static BUILT: Mutex<Option<Peer>> = Mutex::new(None);
        let (mpi, mut turn) = (Mpi::of(peer), BUILT.lock().unwrap_or_else(PoisonError::into_inner));
        if *turn != Some(peer) {
            *turn = None;
            let path = format!("{}:{}", peer.prefix().join("bin").display(), std::env::var("PATH").unwrap());
            let dist = ["xtask", "dist", "--mpi", "--profile", "dev"];
            output(Command::new("cargo").args(dist).env("PATH", path).current_dir(workspace()));
            // With the dist's packages beside it, the examples need no second build of the engine.
            let packages = "-p pentad-cli -p pentad-capi -p pentad --features pentad/mpi --no-default-features";
            output(mpi.cargo("build", "dev").args(packages.split(' ')).args(["--example=ranks", "--example=field"]));
            *turn = Some(peer);
        }
        Self { mpi, folder: tempdir().unwrap(), _turn: turn }
    }

    fn folder(&self, name: &str) -> PathBuf {
        let folder = self.folder.path().join(name);
        std::fs::create_dir_all(&folder).map(|()| folder).unwrap()
    }

    fn exec(&self, ranks: usize, folder: &Path) -> Command {
        let mut command = self.mpi.exec(ranks, 300);
        command.current_dir(folder);
        command
    }

    /// Adds the Rust scenarios to a launcher's `command`.
    fn with_scenarios(&self, mut command: Command, scenarios: &str) -> Command {
        command.arg(target().join("debug/examples/ranks")).arg(".").args(scenarios.split(' '));
        command.env("LD_LIBRARY_PATH", self.mpi.library_path());
        command
    }

    fn rust(&self, ranks: usize, folder: &Path, scenarios: &str) -> String {
        output(&mut self.with_scenarios(self.exec(ranks, folder), scenarios))
    }

    /// Builds one of the C programs on the library under `prefix`.
    fn compile(&self, name: &str, prefix: &Path) -> PathBuf {
        let (program, lib) =
            (self.folder(&prefix.file_name().unwrap().to_string_lossy()).join(name), prefix.join("lib"));
        let mut compiler = self.mpi.mpicc();
        compiler.args(["-Wall", "-Werror"]).arg(source(&format!("{name}.c")));
        // The wrapper's own folders, which may hold libhdf5, must come after these.
        compiler.arg("-iquote").arg(prefix.join("include")).arg(lib.join("libhdf5.so")).arg("-o").arg(&program);
        output(&mut compiler);
        program
    }

    fn c(&self, (program, prefix): &(PathBuf, PathBuf), mut launcher: Command, arguments: &[&str]) {
        let search = format!("{}:{}", prefix.join("lib").display(), self.mpi.library_path());
        let listing = output(Command::new(program).env("LD_LIBRARY_PATH", &search).env("LD_TRACE_LOADED_OBJECTS", "1"));
        assert!(listing.contains(prefix.join("lib/libhdf5.so").to_str().unwrap()), "{listing}");
        output(launcher.arg(program).args(arguments).env("LD_LIBRARY_PATH", search));
    }

    fn program(&self, name: &str, prefix: PathBuf) -> (PathBuf, PathBuf) {
        (self.compile(name, &prefix), prefix)
    }

    /// Writes and reads the files of `mdset` in Rust and in C, each also reading the other's.
    fn mdset(&self, launcher: &dyn Fn(&Path) -> Command) -> [PathBuf; 2] {
        let (ours, [rust, c]) = (self.program("mdset", dist_mpi()), ["rust", "c"].map(|name| self.folder(name)));
        self.c(&ours, launcher(&c), &["write", "read"]);
        output(&mut self.with_scenarios(launcher(&rust), "write read"));
        output(&mut self.with_scenarios(launcher(&c), "read"));
        [rust, c]
    }
}

#[track_caller]
fn assert_h5diff_same(first: &Path, second: &Path) {
    assert_eq!(output(Peer::Serial.command("h5diff").arg(first).arg(second)), "");
}

#[test]
fn many_objects_pass_between_both_libraries() {
    let build = Build::on(Peer::Mpich);
    let (theirs, reference) = (build.program("mdset", Peer::Mpich.prefix()), build.folder("reference"));
    build.c(&theirs, build.exec(2, &reference), &["write"]);
    build.c(&build.program("mdset", dist_mpi()), build.exec(3, &reference), &["read"]);
    build.rust(3, &reference, "read");
    for &ranks in if cfg!(feature = "full") { &[1, 2, 3, 4, 8][..] } else { &[3] } {
        for folder in build.mdset(&|folder| build.exec(ranks, folder)) {
            build.c(&theirs, build.exec(2, &folder), &["read"]);
            FILES.iter().for_each(|name| assert_h5diff_same(&folder.join(name), &reference.join(name)));
        }
    }
}

#[test]
fn random_decompositions_equal_a_serial_write() {
    let (build, is_full) = (Build::on(Peer::Mpich), cfg!(feature = "full"));
    let runs = [(2, "mpi-io ", 2), (3, "", 2), (1, "", 10), (2, "", 40), (4, "mpi-io ", 20), (8, "", 10)];
    for (ranks, driver, seeds) in runs.into_iter().take(if is_full { 6 } else { 2 }) {
        let folder = build.folder("random");
        build.rust(ranks, &folder, &format!("{driver}random={seeds}"));
        for name in (0..seeds).map(|seed| format!("random-{seed}")) {
            assert_h5diff_same(&folder.join(format!("{name}.h5")), &folder.join(format!("{name}-alone-0.h5")));
        }
    }
}

#[test]
fn the_manuals_program_runs() {
    let build = Build::on(Peer::Mpich);
    let (folder, program) = (build.folder("manual"), target().join("debug/examples/field"));
    output(build.exec(2, &folder).arg(program).env("LD_LIBRARY_PATH", build.mpi.library_path()));
    let dumped = output(Peer::Serial.command("h5dump").arg(folder.join("field.h5")));
    assert!(dumped.contains("(999,0): 0, 1"), "{dumped}");
}

#[test]
fn failures_reach_all_ranks() {
    let build = Build::on(Peer::Mpich);
    build.rust(2, &build.folder("faults"), "faults sharing mpi-io faults sharing");
}

#[test]
fn the_c_interface_behaves_as_libhdf5s() {
    let build = Build::on(Peer::Mpich);
    let [ours, theirs] = [("ours", dist_mpi()), ("theirs", Peer::Mpich.prefix())].map(|(name, prefix)| {
        build.c(&build.program("parallel", prefix), build.exec(3, &build.folder(name)), &[]);
        build.folder(name).join("parallel.h5")
    });
    assert_h5diff_same(&ours, &theirs);
}
