//! The calls of `pentad_ff.h` on ranks.

use std::path::{Path, PathBuf};
use std::process::Command;

use pentad::File;
use pentad::tiers::{Container, Request};
use pentad_testkit::{Peer, dist_mpi, output, shared};
use regex::Regex;

use super::Build;

/// Runs `script` on the real libhdf5.
fn h5py(folder: &Path, script: &str) {
    let script = format!("import glob, h5py, numpy\n{script}");
    output(Peer::Serial.command("python").current_dir(folder).env("OPENBLAS_NUM_THREADS", "1").args(["-c", &script]));
}

impl Build {
    /// Runs a program that is built on our library. It gives whether that succeeded, and its standard error.
    fn attempt(&self, program: &Path, ranks: usize, folder: &Path, arguments: &str) -> (bool, String) {
        let search = format!("{}:{}", dist_mpi().join("lib").display(), self.mpi.library_path());
        let mut command = self.exec(ranks, folder);
        command.arg(program).args(arguments.split(' ')).env("LD_LIBRARY_PATH", search).env("USER", "a");
        let done = command.output().unwrap();
        (done.status.success(), String::from_utf8(done.stderr).unwrap())
    }

    fn client(&self) -> PathBuf {
        let (program, mut compiler) = (self.folder("client").join("client"), self.mpi.mpicc());
        compiler.args(["-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types"]);
        compiler.args(["-include", "pentad_ff.h", "-iquote"]).arg(dist_mpi().join("include"));
        compiler.arg(shared().join("reference/h5ff_client_time_datasets.c")).arg(dist_mpi().join("lib/libhdf5.so"));
        output(compiler.arg("-o").arg(&program));
        program
    }
}

#[test]
fn the_prototypes_client_runs_unchanged() {
    let build = Build::on(Peer::Mpich);
    let (client, shape) = (build.client(), "-c 999 -b 8 -w 8 -r 8");
    let line = Regex::new(r"APP-r(\d): (neighbor's )?first value read in /D(.): (\d+)").unwrap();
    let mut checks = String::new();
    for (ranks, flags, rate) in [(1, " -e", 1), (2, " -e", 1), (4, " -e", 1), (2, "", 2)] {
        let folder = build.folder(&format!("{ranks}-{rate}"));
        let (is_done, printed) =
            build.attempt(&client, ranks, &folder, &format!("-L -P -S{flags} {shape} -i 4 -p {rate}"));
        assert!(is_done, "{printed}");
        for rank in 0..ranks {
            let own = line.captures_iter(&printed).filter(|found| found[1] == rank.to_string());
            let found: Vec<_> = own.map(|it| (it.get(2).is_some(), it[3].to_owned(), it[4].parse().unwrap())).collect();
            let mut expected = Vec::new();
            for iteration in 1..=4 {
                for (is_other, writer) in [(false, rank), (true, (rank + 1) % ranks)].into_iter().take(ranks) {
                    let names = ["L", "P", "S"].into_iter().take(if iteration % rate == 0 { 3 } else { 1 });
                    expected.extend(names.map(|name| (is_other, name.to_owned(), writer * 10000 + iteration + 2)));
                }
            }
            assert_eq!(found, expected, "rank {rank} of {ranks}");
        }
        assert_eq!(folder.read_dir().unwrap().count(), 1);
        checks += &format!(
            "rank, row, column = numpy.ogrid[:{ranks}, :8, :999]\n\
             expected = (rank * 10000 + row * 1000 + column * 100 + 6).reshape(-1, 999)\n\
             with h5py.File(*glob.glob('{ranks}-{rate}/*.h5')) as f: \
             assert all((f[name][:] == expected).all() for name in ['DL', 'DP', 'DS'])\n"
        );
    }
    h5py(build.folder.path(), &checks);

    let (is_done, printed) = build.attempt(&client, 1, &build.folder("verbose"), "-P -e -v -c 2 -b 2 -w 2 -r 2");
    assert!(is_done && printed.contains("000001003 000001103") && !printed.contains("/DL data"), "{printed}");
}

#[test]
fn the_other_calls_work() {
    let build = Build::on(Peer::Mpich);
    let (program, folder) = (build.compile("fast_forward", &dist_mpi()), build.folder("calls"));
    let (is_done, printed) = build.attempt(&program, 2, &folder, "");
    assert!(is_done, "{printed}");
    h5py(
        &folder,
        "f = h5py.File('objects.h5')\n\
         assert list(f) == ['again', 'copy', 'g', 'idle', 'references', 'soft'] and list(f['g'].attrs) == ['b']\n\
         assert f['again'][:].tolist() == [0, 20, 0, 40] and f['g/x'].attrs['unit'] == 7\n\
         for name, values in [('ordering', [6, 10]), ('stacks', [60, 2, 3, 40]), ('delegates', [10, 11, 21])]: \
         assert h5py.File(name + '.h5')['x'][:].tolist() == values, name",
    );
    let dump = output(Peer::Serial.command("h5dump").current_dir(&folder).args(["-d", "references", "objects.h5"]));
    assert!(dump.contains("DATASET \"objects.h5/g/x\""), "{dump}");
}

/// The last transaction that `file` shows, once it is known to show each of them whole.
fn whole_version(file: &File, ranks: usize) -> u64 {
    let mut names = file.member_names().unwrap();
    let Some(at) = names.iter().position(|name| name == "x") else {
        assert!(names.is_empty());
        return 1;
    };
    names.remove(at);
    let version = 2 + names.len() / ranks;
    let mut expected: Vec<_> = (3..=version).flat_map(|it| (0..ranks).map(move |by| format!("{it} by {by}"))).collect();
    expected.sort();
    assert_eq!(names, expected);
    let values = file.dataset("x").unwrap().read_raw::<usize>().unwrap();
    assert!(values.iter().all(|&value| value == if version == 2 { 0 } else { version }), "version {version}");
    version as u64
}

#[test]
fn killing_any_rank_exposes_no_part_of_a_transaction() {
    let (build, mut random) = (Build::on(Peer::Mpich), fastrand::Rng::with_seed(9));
    let (program, ranks) = (build.compile("killed_ranks", &dist_mpi()), 3);
    for run in 0..if cfg!(feature = "full") { 90 } else { 6 } {
        let (folder, number) = (build.folder(&format!("kill-{run}")), random.u64(4..8));
        let arguments = format!("{} {number} {}", run % ranks, random.u32(..30_000));
        let (is_done, printed) = build.attempt(&program, ranks, &folder, &arguments);
        assert!(!is_done, "{printed}");
        let path = folder.join("a.h5");
        whole_version(&File::open(&path).unwrap(), ranks);
        let container = Container::open_rw(&path).unwrap();
        for version in container.versions().unwrap() {
            assert_eq!(whole_version(&container.acquire(Request::Exact(version)).unwrap(), ranks), version);
        }
        container.close().unwrap();
        assert!(whole_version(&File::open(&path).unwrap(), ranks) >= number - 1, "{arguments}: {printed}");
    }
    h5py(
        build.folder.path(),
        "for f in map(h5py.File, glob.glob('kill-*/a.h5')): assert (f['x'][:] == 2 + len(f) // 3).all()",
    );
}

#[test]
fn perf_tiers_runs_on_ranks() {
    let build = Build::on(Peer::Mpich);
    let arguments = "perf tiers -L -P -S -e -c 999 -b 8 -w 3 -r 5 -i 2".split(' ');
    let run = |mut launcher: Command| output(launcher.arg(dist_mpi().join("bin/pentad")).args(arguments.clone()));
    let report = run(build.exec(2, &build.folder("tiers")));
    assert!(report.starts_with("Ranks: 2,") && report.matches("Read /DP neighbour").count() == 1, "{report}");
    assert_eq!(build.folder("tiers").read_dir().unwrap().count(), 0);
}
