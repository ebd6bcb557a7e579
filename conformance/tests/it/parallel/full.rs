//! The parallel tests that are too slow, or need too much, for CI.

use std::path::Path;
use std::process::Command;

use pentad_testkit::{Peer, dist_mpi, output, workspace};

use super::Build;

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
        command
            .arg(workspace().join("conformance/tests/programs/namespaces.sh"))
            .arg(Peer::Mpich.prefix().join("bin/mpiexec"));
        command
    });
}

#[test]
fn h5py_passes_its_mpi_tests() {
    const RUNNER: &str = "import h5py, pytest, sys; \
                          code = pytest.main(['--pyargs', 'h5py', '--with-mpi', '-q', '-k', 'mpi or MPI', '-p', 'no:cacheprovider']); \
                          print(*{line.split()[-1] for line in open('/proc/self/maps') if 'libhdf5' in line}); sys.exit(code)";
    let (build, prefix) = (Build::on(Peer::Mpich), Peer::ParallelPython.prefix());
    let mut command = build.exec(2, &build.folder("h5py"));
    command.arg(dist_mpi().join("bin/pentad")).args(["run", "--"]).arg(prefix.join("bin/python")).args(["-c", RUNNER]);
    let printed = output(&mut command);
    println!("{printed}");
    assert!(printed.contains(" passed") && printed.contains("dist-mpi/lib/libhdf5.so"));
    assert!(!printed.contains(prefix.join("lib/libhdf5").to_str().unwrap()));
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
