//! Other libraries on the cases that suit them best, in turns with libhdf5 and the Rust API.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use pentad_testkit::{Peer, cargo_on_rivals, output, target, workspace};

use crate::turns::{Bench, Side};
use crate::workloads::Direction::{self, Read, Write};
use crate::workloads::{CASES, Case, Job, field};
use crate::{Settings, limit};

const CONTESTS: [(&str, Direction, &[&str]); 6] = [
    ("deflate", Read, &["hidefix", "rust-hdf5", "zarrs", "tensorstore"]),
    ("deflate", Write, &["rust-hdf5", "zarrs", "tensorstore"]),
    ("chunked", Read, &["hidefix", "rust-hdf5", "zarrs", "tensorstore"]),
    ("chunked", Write, &["rust-hdf5", "zarrs", "tensorstore"]),
    ("objects", Read, &["hdf5-pure"]),
    ("objects", Write, &["hdf5-pure"]),
];

pub fn run(settings: &Settings) -> Result<()> {
    output(cargo_on_rivals("build").arg("--release"));
    let mut bench = crate::workloads::bench(settings)?;
    hold_contests(&bench, settings, "On disk")?;
    // zarrs waits for the device after each chunk, which only a file system in memory spares it.
    let memory = tempfile::tempdir_in("/dev/shm")?;
    bench.file = memory.path().join("data.h5");
    hold_contests(&bench, settings, "On tmpfs")
}

fn hold_contests(bench: &Bench, settings: &Settings, place: &str) -> Result<()> {
    println!("{place:30}{:>10}{:>14}{:>16}", "ms", "over libhdf5", "Pentad's lead");
    for (name, direction, rivals) in CONTESTS.into_iter().filter(|(name, ..)| settings.wants(name)) {
        let case = CASES.iter().find(|case| case.name == name).context("no such case")?;
        bench.once(Side::Libhdf5, Write, case)?;
        let digest = bench.once(Side::Libhdf5, Read, case)?.digest;
        let limit = limit::measure(&bench.file, direction, settings)?;
        let contest = Contest { bench, settings, case, direction, digest };
        let sides = [&["libhdf5", "Pentad"], rivals].concat();
        let mut best = vec![f64::MAX; sides.len()];
        for _ in 0..settings.repeats {
            for (side, best) in sides.iter().zip(&mut best) {
                *best = best.min(contest.time(side).with_context(|| format!("{side} on {name}"))?);
            }
        }
        for (side, seconds) in sides.iter().zip(&best).chain([(&"the limit", &limit)]) {
            let title = format!("{name} {}", direction.name());
            println!("{title:16}{side:14}{:10.1}{:13.2}x{:15.2}x", seconds * 1e3, best[0] / seconds, seconds / best[1]);
        }
    }
    Ok(())
}

struct Contest<'a> {
    bench: &'a Bench<'a>,
    settings: &'a Settings,
    case: &'a Case,
    direction: Direction,
    digest: String,
}

impl Contest<'_> {
    /// Writes, reads and checks the values. libhdf5 does the half that is not timed, unless the format is Zarr.
    fn time(&self, side: &str) -> Result<f64> {
        if side == "tensorstore" {
            return self.time_tensorstore();
        }
        let half = |direction| match side {
            "zarrs" => self.bench.half(&mut rival(side), direction, self.case),
            _ if direction != self.direction || side == "libhdf5" => {
                self.bench.once(Side::Libhdf5, direction, self.case)
            }
            "Pentad" => self.bench.once(Side::Rust, direction, self.case),
            _ => self.bench.half(&mut rival(side), direction, self.case),
        };
        let (written, read) = (half(Write)?, half(Read)?);
        ensure!(read.digest == self.digest, "the values differ from libhdf5's");
        Ok(if self.direction == Write { written } else { read }.seconds)
    }

    fn time_tensorstore(&self) -> Result<f64> {
        let (is_deflated, raw) = (self.case.name == "deflate", self.bench.file.with_extension("raw"));
        let job = Job::new(raw.clone(), self.settings.shape);
        let side = job.sized(if is_deflated { 4096 } else { 8192 });
        let mut copy = std::fs::File::create(&raw)?;
        std::io::Write::write_all(&mut copy, bytemuck::cast_slice(&field(side * side)))?;
        copy.sync_all()?;
        self.bench.clear()?;
        let half = |direction: Direction| {
            let mut python = Peer::Rivals.command("python");
            python.arg(workspace().join("bench/rivals/tensorstore_half.py")).arg(direction.name());
            python.args([&self.bench.file, &raw]);
            output(python.args([side, job.sized(256), is_deflated.into()].map(|number| number.to_string())))
        };
        let (written, read) = (half(Write), half(Read));
        Ok(if self.direction == Write { written } else { read }.trim().parse()?)
    }
}

fn rival(name: &str) -> Command {
    let mut command = Command::new(target().join("rivals/release/pentad-rivals"));
    command.arg(name).env("LD_LIBRARY_PATH", Peer::Rivals.prefix().join("lib"));
    command
}
