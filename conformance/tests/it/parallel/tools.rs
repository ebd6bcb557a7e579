//! The commands of the parallel dist.

use std::process::Command;

use pentad::File;
use pentad_testkit::{Peer, dist_mpi, output};
use regex::Regex;

use super::Build;

#[test]
fn diff_on_ranks_prints_what_it_prints_alone() {
    let build = Build::on(Peer::Mpich);
    let folder = build.folder("diff");
    for (name, step) in [("a.h5", 1000), ("b.h5", 7)] {
        let file = File::create(folder.join(name)).unwrap();
        for number in 0..200 {
            let values = [number, i32::from(number % step == 3)];
            file.new_dataset_builder().with_data(&values[..]).create(format!("{}/{number}", number % 5)).unwrap();
        }
    }
    for (arguments, code) in [("-v a.h5 b.h5", 1), ("--json a.h5 b.h5", 1), ("a.h5 a.h5", 0), ("a.h5 none.h5", 2)] {
        let [alone, shared] = [Command::new("env"), build.exec(3, &folder)].map(|mut launcher| {
            launcher.arg(dist_mpi().join("bin/pentad")).arg("diff").args(arguments.split(' ')).current_dir(&folder);
            let done = launcher.output().unwrap();
            (done.status.code(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
        });
        assert_eq!(alone.0, Some(code), "{alone:?}");
        assert_eq!(shared, alone);
    }
}

#[test]
fn perf_parallel_reports_as_h5perf_does() {
    let (build, figure) = (Build::on(Peer::Mpich), Regex::new(r"[ \d.]+|inf").unwrap());
    let without_times = |line: &str| match line.split_once(':') {
        Some((title, rest)) if title.contains("Throughput") || title.contains("Time") => {
            title.to_owned() + &figure.replace_all(rest, "")
        }
        _ => line.into(),
    };
    let all = [
        "-D r,t,v -d 2 -F 2",
        "-I -C -c -e 64K -B 4K -i 2 -D v",
        "-g -e 128 -B 32 -C -D v",
        "-g -I -c -e 64 -B 16 -w -p 2",
    ];
    for options in all {
        let [ours, theirs] = [dist_mpi(), Peer::Mpich.prefix()].map(|prefix| {
            let mut command = build.exec(2, &build.folder("perf"));
            output(command.arg(prefix.join("bin/h5perf")).args(options.split(' ')))
                .lines()
                .map(without_times)
                .collect::<Vec<_>>()
        });
        ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{options}"));
        assert_eq!(ours.len(), theirs.len(), "{options}");
    }
    assert_eq!(build.folder("perf").read_dir().unwrap().count(), 0);
}
