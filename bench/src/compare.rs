//! The reference workloads on libhdf5, on the Rust API and on our C library, in turns.
//!
//! A case counts only if all read the same values from libhdf5's file, and libhdf5 reads those
//! values from each of ours.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use pentad_testkit::{Peer, dist, output, workspace};

use crate::Settings;
use crate::report::summary;
use crate::workloads::{CASES, Case, Direction};

#[derive(Clone, Copy)]
pub enum Side {
    Libhdf5,
    Rust,
    C,
}

const SIDES: [Side; 3] = [Side::Libhdf5, Side::Rust, Side::C];

#[derive(Clone)]
pub struct Run {
    pub seconds: f64,
    pub digest: String,
    peak_megabytes: u64,
    file_size: u64,
}

pub struct Bench<'a> {
    settings: &'a Settings,
    program: PathBuf,
    /// One file at a time: a second one's dirty pages would slow whichever side wrote later.
    pub file: PathBuf,
}

pub fn run(settings: &Settings) -> Result<()> {
    ensure!(dist().join("lib/libhdf5.so.320").exists(), "there is no C library to time: run `cargo xtask dist`");
    let scratch = tempfile::tempdir()?;
    let bench = Bench::new(settings, scratch.path());
    let (mut ratios, mut failures) = ([Vec::new(), Vec::new()], 0);
    println!("{:22}{:>11}{:>18}{:>18}{:>20}{:>11}", "", "libhdf5 ms", "Rust ms", "C ms", "peak MB", "file size");
    for case in CASES.iter().filter(|case| settings.wants(case.name)) {
        match bench.measure(case) {
            Ok(halves) => halves.iter().for_each(|(direction, runs)| print_row(case, *direction, runs, &mut ratios)),
            Err(error) => {
                println!("{:22}FAILED: {error}", case.name);
                failures += 1;
            }
        }
    }
    println!("Rust API: {}\nC library: {}", summary(&ratios[0]), summary(&ratios[1]));
    ensure!(failures == 0, "{failures} cases failed");
    Ok(())
}

/// Builds one of the C programs in this folder against libhdf5.
pub fn compile(scratch: &Path, name: &str) -> PathBuf {
    let (prefix, program) = (Peer::Serial.prefix(), scratch.join(name));
    let mut compiler = Command::new("cc");
    compiler.args(["-O2", "-I"]).arg(prefix.join("include")).arg(workspace().join(format!("bench/{name}.c")));
    // A run path, unlike the older kind, gives way to LD_LIBRARY_PATH.
    compiler.arg("-L").arg(prefix.join("lib")).arg(format!("-Wl,--enable-new-dtags,-rpath,{}/lib", prefix.display()));
    output(compiler.args(["-lhdf5", "-lm", "-lpthread", "-o"]).arg(&program));
    program
}

fn print_row(case: &Case, direction: Direction, runs: &[Run], ratios: &mut [Vec<(String, f64)>; 2]) {
    let (name, theirs) = (format!("{} {}", case.name, direction.name()), &runs[0]);
    print!("{name:22}{:11.1}", theirs.seconds * 1e3);
    for (ours, ratios) in runs[1..].iter().zip(ratios) {
        let ratio = theirs.seconds / ours.seconds;
        print!("{:10.1}{ratio:7.2}x", ours.seconds * 1e3);
        ratios.push((name.clone(), ratio));
    }
    print!("{:8} /{:4} /{:4}", theirs.peak_megabytes, runs[1].peak_megabytes, runs[2].peak_megabytes);
    if direction == Direction::Write {
        print!("{:10.2}x", runs[1].file_size.max(runs[2].file_size) as f64 / theirs.file_size as f64);
    }
    println!();
}

impl<'a> Bench<'a> {
    pub fn new(settings: &'a Settings, scratch: &Path) -> Self {
        Self { settings, program: compile(scratch, "workloads"), file: scratch.join("data.h5") }
    }

    pub fn clear(&self) -> Result<()> {
        match self.file.metadata() {
            Ok(found) if found.is_dir() => Ok(std::fs::remove_dir_all(&self.file)?),
            Ok(_) => Ok(std::fs::remove_file(&self.file)?),
            Err(_) => Ok(()),
        }
    }

    /// Each side's best run, for each timed half.
    fn measure(&self, case: &Case) -> Result<Vec<(Direction, Vec<Run>)>> {
        self.once(Side::Libhdf5, Direction::Write, case)?;
        let expected = self.once(Side::Libhdf5, Direction::Read, case)?.digest;
        let mut halves = Vec::new();
        for direction in [Direction::Read, Direction::Write] {
            let is_timed = case.timed.contains(&direction);
            let mut best: Vec<Run> = Vec::new();
            for round in 0..if is_timed { self.settings.repeats } else { 1 } {
                for side in SIDES {
                    let run = self.once(side, direction, case)?;
                    let digest = match direction {
                        Direction::Read => run.digest.clone(),
                        Direction::Write if round == 0 => self.once(Side::Libhdf5, Direction::Read, case)?.digest,
                        Direction::Write => expected.clone(),
                    };
                    ensure!(digest == expected, "the {} gave other values than libhdf5's", direction.name());
                    match best.get_mut(side as usize) {
                        Some(best) if run.seconds < best.seconds => *best = run,
                        Some(_) => {}
                        None => best.push(run),
                    }
                }
            }
            if is_timed {
                halves.insert(0, (direction, best));
            }
        }
        Ok(halves)
    }

    pub fn once(&self, side: Side, direction: Direction, case: &Case) -> Result<Run> {
        let mut command =
            Command::new(if matches!(side, Side::Rust) { std::env::current_exe()? } else { self.program.clone() });
        match side {
            Side::Libhdf5 => command.env_remove("LD_LIBRARY_PATH"),
            Side::Rust => command.arg("half"),
            Side::C => command.env("LD_LIBRARY_PATH", dist().join("lib")),
        };
        self.half(&mut command, direction, case)
    }

    /// Runs a program that takes the arguments of workloads.c, and prints what it does.
    pub fn half(&self, command: &mut Command, direction: Direction, case: &Case) -> Result<Run> {
        if direction == Direction::Write {
            self.clear()?;
        }
        let done = command
            .args([direction.name(), case.name])
            .arg(&self.file)
            .arg(self.settings.shape.to_string())
            .output()?;
        let printed = String::from_utf8(done.stdout)?;
        let [seconds, digest, peak] = printed.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("{}: {}", done.status, String::from_utf8_lossy(&done.stderr).trim());
        };
        let file_size = self.file.metadata()?.len();
        Ok(Run { seconds: seconds.parse()?, digest: digest.into(), peak_megabytes: peak.parse()?, file_size })
    }
}
