//! Each feature through the Rust API, and through C and h5py or netCDF4 on both libraries.

mod cases;

use std::process::Command;

use anyhow::Result;
use pentad_testkit::{Peer, corpus, dist, output, workspace};

pub use self::cases::CASES;
use crate::Settings;
use crate::report::Row;
use crate::turns::{Bench, Side, compile};
use crate::workloads::foreign_case;

/// The variable that tells a half its size, as a percentage of the usual one.
pub const PERCENT: &str = "PENTAD_BENCH_PERCENT";

pub fn run(settings: &Settings) -> Result<()> {
    let in_c = through_c(settings)?;
    println!();
    let in_python = through_python(settings)?;
    println!("\nThe share of the gain in C that Python keeps");
    for row in in_python {
        let gain_in_c = in_c.iter().find(|other| other.title == row.title).and_then(|row| row.gain(Side::C));
        if let Some((kept, whole)) = row.gain(Side::C).zip(gain_in_c) {
            println!("{:24}{:10.0}%", row.title, 100.0 * kept / whole);
        }
    }
    Ok(())
}

fn through_c(settings: &Settings) -> Result<Vec<Row>> {
    let scratch = tempfile::tempdir()?;
    let compiled = compile(scratch.path(), "features");
    let listed = output(compiled(Side::Libhdf5).arg("list"));
    let cases: Vec<_> = CASES.into_iter().filter(|case| listed.lines().any(|name| name == case.name)).collect();
    let program = move |side| {
        let mut command = compiled(side);
        command.env("HDF5_PLUGIN_PATH", Peer::Serial.plugins()).env("PENTAD_CORPUS", corpus());
        command
    };
    Bench::new(settings, scratch, Box::new(program)).compare(&cases, "C")
}

fn through_python(settings: &Settings) -> Result<Vec<Row>> {
    let program = |side| {
        let mut command = Command::new(Peer::Serial.prefix().join("bin/python"));
        if side == Side::C {
            command = Command::new(dist().join("bin/pentad"));
            command.args(["run", "--"]).arg(Peer::Serial.prefix().join("bin/python"));
        }
        command.arg(workspace().join("bench/src/features/half.py"));
        command.env("PENTAD_CORPUS", corpus()).env("OPENBLAS_NUM_THREADS", "1");
        command
    };
    // The Rust API has had its turn, except where only h5py brings libhdf5 the filter.
    let cases = CASES.map(|case| if case.name == "lzf" { case } else { foreign_case(case.name, case.timed) });
    Bench::new(settings, tempfile::tempdir()?, Box::new(program)).compare(&cases, "Python")
}
