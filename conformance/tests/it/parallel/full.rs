//! The parallel tests that are too slow, or need too much, for CI.

use std::path::Path;
use std::process::Command;

use pentad_testkit::{Peer, dist_mpi, output};

use super::Build;
use crate::support::source;

/// Runs all that does not need libhdf5.
fn run_suite(build: &Build, launcher: &dyn Fn(&Path) -> Command) {
    build.mdset(launcher);
    let scenarios = "faults sharing random=4 mpi-io faults sharing random=4";
    output(&mut build.with_scenarios(launcher(&build.folder("suite")), scenarios));
    build.c(
        &build.program("parallel", dist_mpi()),
        launcher(&tempfile::tempdir_in(build.folder("c")).unwrap().keep()),
        &[],
    );
}

#[test]
fn the_suite_passes_on_open_mpi() {
    let build = Build::on(Peer::OpenMpi);
    [2, 3].into_iter().for_each(|ranks| run_suite(&build, &|folder| build.exec(ranks, folder)));
}

#[test]
fn the_suite_passes_across_network_namespaces() {
    let build = Build::on(Peer::Mpich);
    run_suite(&build, &|folder| {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--net", "--mount", "bash"]).current_dir(folder);
        command.arg(source("namespaces.sh")).arg(Peer::Mpich.prefix().join("bin/mpiexec"));
        command
    });
}

#[test]
fn h5py_builds_on_our_library_and_passes_its_mpi_tests() {
    let (build, python) = (Build::on(Peer::Mpich), Peer::ParallelPython);
    let (folder, options) = (build.folder("h5py"), "-m pip install --no-deps --no-build-isolation --no-cache-dir");
    let mut pip = python.command("python");
    pip.args(options.split(' ')).args(["--no-binary=h5py", "h5py~=3.16.0", "--target"]).arg(&folder);
    pip.env("CC", python.prefix().join("bin/mpicc")).env("MPICH_CC", "cc").env("CFLAGS", "-O0 -g0");
    output(pip.env("HDF5_MPI", "ON").env("HDF5_DIR", dist_mpi()));

    let mut command = build.exec(2, &folder);
    command.arg(python.prefix().join("bin/python")).args("-m pytest --pyargs h5py --with-mpi -q".split(' '));
    let printed = output(command.args(["-k", "mpi or MPI"]).env("LD_LIBRARY_PATH", dist_mpi().join("lib")));
    println!("{printed}");
    assert!(printed.contains(" passed"));
}

#[test]
fn a_transfer_may_exceed_2_gib() {
    let build = Build::on(Peer::Mpich);
    build.rust(2, &build.folder("large"), "large=2200000000 mpi-io large=2200000000");
}

#[test]
fn a_killed_job_leaves_one_flush() {
    let build = Build::on(Peer::Mpich);
    let (folder, mut latest) = (build.folder("killed"), 0);
    for delay in (0..20).map(|number| 100 + 13 * number) {
        let done = build.with_scenarios(build.exec(2, &folder), &format!("killed={delay}")).output().unwrap();
        assert!(!done.status.success());
        // The job may have been creating the file.
        if folder.join("generations.h5").metadata().unwrap().len() > 0 {
            latest = build.rust(1, &folder, "survived").trim().parse::<u32>().unwrap().max(latest);
            output(
                Command::new(dist_mpi().join("bin/pentad")).args(["recover", "generations.h5"]).current_dir(&folder),
            );
            output(Peer::Serial.command("h5dump").args(["-A", "generations.h5"]).current_dir(&folder));
        }
    }
    assert!(latest > 1);
}

/// Prints the counts in `docs/mpi.md`.
#[test]
fn traffic_stays_small_as_ranks_are_added() {
    let build = Build::on(Peer::Mpich);
    [2, 4, 8, 16].into_iter().for_each(|ranks| print!("{}", build.rust(ranks, &build.folder("traffic"), "traffic")));
}
