//! Two MPI ranks on parallel libhdf5 and on our parallel library, in turns.
//!
//! libhdf5 runs with and without collective metadata, and its better time counts. It also reads what we write.

use std::process::Command;

use anyhow::{Result, ensure};
use pentad_testkit::{Mpi, Peer, dist_mpi, output, workspace};

use crate::Settings;
use crate::report::summary;

/// Each with whether it is mostly metadata.
const CASES: [(&str, bool); 4] =
    [("small-datasets", true), ("deep-tree", true), ("column-blocks", false), ("compressed-chunks", false)];

pub fn run(settings: &Settings) -> Result<()> {
    let (mpi, peer, scratch) = (Mpi::of(Peer::Mpich), Peer::Mpich.prefix(), tempfile::tempdir()?);
    let path = format!("{}:{}", peer.join("bin").display(), std::env::var("PATH")?);
    let built =
        Command::new("cargo").args(["xtask", "dist", "--mpi"]).env("PATH", path).current_dir(workspace()).status();
    ensure!(built?.success(), "the parallel library could not be built");
    let (program, file) = (scratch.path().join("parallel"), scratch.path().join("data.h5"));
    output(
        mpi.mpicc().arg("-O2").arg(workspace().join("bench/parallel.c")).args(["-lhdf5", "-lm", "-o"]).arg(&program),
    );

    let once = |is_ours: bool, direction: &str, case: &str, option: Option<&str>| {
        if direction == "write" && file.exists() {
            std::fs::remove_file(&file)?;
        }
        let mut command = mpi.exec(2, 300);
        // Preloading holds whatever run path the compiler has given the program.
        let preload = is_ours.then(|| format!("LD_PRELOAD={}", dist_mpi().join("lib/libhdf5.so").display()));
        command.env("LD_LIBRARY_PATH", peer.join("lib")).arg("env").args(preload).arg(&program);
        command.args([direction, case]).arg(&file).arg(settings.shape.to_string()).args(option);
        anyhow::Ok(output(&mut command).trim().parse::<f64>()?)
    };
    println!("{:26}{:>11}{:>11}", "", "libhdf5 ms", "Pentad ms");
    let mut rows = Vec::new();
    for (case, is_metadata) in CASES.into_iter().filter(|(case, _)| settings.wants(case)) {
        for direction in ["write", "read"] {
            if direction == "read" {
                once(false, "read", case, None)?;
                once(false, "write", case, None)?;
            }
            let [mut theirs, mut ours] = [f64::INFINITY; 2];
            for _ in 0..settings.repeats {
                theirs = theirs.min(once(false, direction, case, None)?);
                theirs = theirs.min(once(false, direction, case, Some("collective"))?);
                ours = ours.min(once(true, direction, case, None)?);
            }
            let title = format!("{case} {direction}");
            println!("{title:26}{:11.1}{:11.1}{:7.2}x", theirs * 1e3, ours * 1e3, theirs / ours);
            rows.push(((title, theirs / ours), is_metadata));
        }
    }
    let ratios = |only_metadata: bool| -> Vec<_> {
        rows.iter().filter(|(_, is_metadata)| *is_metadata || !only_metadata).map(|(row, _)| row.clone()).collect()
    };
    println!("All: {}\nMetadata: {}", summary(&ratios(false)), summary(&ratios(true)));
    Ok(())
}
