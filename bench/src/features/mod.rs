//! Each feature through h5py or netCDF4 on both libraries, and through the Rust API.

mod cases;

use anyhow::Result;
use pentad_testkit::{Peer, corpus, dist, workspace};

pub use self::cases::CASES;
use crate::Settings;
use crate::turns::{Bench, Side};

/// The variable that tells a half its size, as a percentage of the usual one.
pub const PERCENT: &str = "PENTAD_BENCH_PERCENT";

pub fn run(settings: &Settings) -> Result<()> {
    let program = |side| {
        let mut command = std::process::Command::new(Peer::Serial.prefix().join("bin/python"));
        if side == Side::C {
            command = std::process::Command::new(dist().join("bin/pentad"));
            command.args(["run", "--"]).arg(Peer::Serial.prefix().join("bin/python"));
        }
        command.arg(workspace().join("bench/src/features/half.py"));
        command.env("PENTAD_CORPUS", corpus()).env("OPENBLAS_NUM_THREADS", "1");
        command
    };
    Bench::new(settings, tempfile::tempdir()?, Box::new(program)).compare(&CASES, "Python")
}
