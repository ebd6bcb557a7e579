//! Cases on libhdf5, on the Rust API and on our C library, in turns, each half in a process of its own.
//!
//! A case counts only if all read the same values from libhdf5's file, and libhdf5 reads those
//! values from each of ours.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use pentad_testkit::{Peer, dist, output, workspace};
use tempfile::TempDir;

use crate::report::{Row, summary};
use crate::workloads::{Case, Direction};
use crate::{Settings, chart, limit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Libhdf5,
    Rust,
    C,
}

#[derive(Clone)]
pub struct Run {
    pub seconds: f64,
    pub digest: String,
    pub peak_megabytes: u64,
    pub file_size: u64,
}

/// The program that runs the cases on libhdf5, or on our C library if that is asked for.
pub type Program = Box<dyn Fn(Side) -> Command>;

/// Builds one of the benchmark's C programs.
pub fn compile(scratch: &Path, name: &str) -> Program {
    let (prefix, program) = (Peer::Serial.prefix(), scratch.join(name));
    let mut compiler = Command::new("cc");
    compiler.args(["-O2", "-I"]).arg(prefix.join("include")).arg(workspace().join(format!("bench/{name}.c")));
    // With no run path, the program cannot fall back on libhdf5 when ours is missing.
    output(compiler.arg("-L").arg(prefix.join("lib")).args(["-lhdf5", "-lm", "-lpthread", "-o"]).arg(&program));
    Box::new(move |side| {
        let mut command = Command::new(&program);
        command.env("LD_LIBRARY_PATH", if side == Side::C { dist() } else { prefix.clone() }.join("lib"));
        command
    })
}

pub struct Bench<'a> {
    settings: &'a Settings,
    program: Program,
    /// One file at a time: a second one's dirty pages would slow whichever side wrote later.
    pub file: PathBuf,
    _scratch: TempDir,
}

impl<'a> Bench<'a> {
    pub fn new(settings: &'a Settings, scratch: TempDir, program: Program) -> Self {
        Self { settings, program, file: scratch.path().join("data.h5"), _scratch: scratch }
    }

    /// Prints a table, and returns its rows. `c_face` names what runs on our C library.
    pub fn compare(&self, cases: &[Case], c_face: &str) -> Result<Vec<Row>> {
        let (mut rows, mut failures) = (Vec::new(), 0);
        Row::print_titles(c_face);
        for case in cases.iter().filter(|case| self.settings.wants(case.name)) {
            match self.measure(case) {
                Ok(halves) => rows.extend(halves.into_iter().rev().inspect(Row::print)),
                Err(error) => {
                    println!("{:24}FAILED: {error}", case.name);
                    failures += 1;
                }
            }
        }
        for (face, side) in [("Rust API", Side::Rust), (c_face, Side::C)] {
            let ratios: Vec<_> = rows.iter().filter_map(|row| Some((row.title.clone(), row.gain(side)?))).collect();
            if !ratios.is_empty() {
                println!("{face}: {}", summary(&ratios));
            }
        }
        ensure!(failures == 0, "{failures} cases failed");
        self.settings.chart.iter().try_for_each(|path| std::fs::write(path, chart::draw(&rows, c_face)))?;
        Ok(rows)
    }

    /// Each side's best run, for each timed half.
    fn measure(&self, case: &Case) -> Result<Vec<Row>> {
        self.once(Side::Libhdf5, Direction::Write, case)?;
        let expected = self.once(Side::Libhdf5, Direction::Read, case)?.digest;
        let sides =
            [Side::Libhdf5, Side::Rust, Side::C].into_iter().filter(|&side| side != Side::Rust || case.has_rust());
        let mut rows = Vec::new();
        for direction in [Direction::Read, Direction::Write] {
            let is_timed = case.timed.contains(&direction);
            let mut row =
                Row { title: format!("{} {}", case.name, direction.name()), runs: Default::default(), limit: 0.0 };
            for round in 0..if is_timed { self.settings.repeats } else { 1 } {
                for side in sides.clone() {
                    let run = self.once(side, direction, case)?;
                    let digest = match direction {
                        Direction::Read => run.digest.clone(),
                        Direction::Write if round == 0 => self.once(Side::Libhdf5, Direction::Read, case)?.digest,
                        Direction::Write => expected.clone(),
                    };
                    ensure!(digest == expected, "the {} gave other values than libhdf5's", direction.name());
                    let best = &mut row.runs[side as usize];
                    if best.as_ref().is_none_or(|best| run.seconds < best.seconds) {
                        *best = Some(run);
                    }
                }
            }
            if is_timed {
                row.limit = limit::measure(&self.file, direction, self.settings)?;
                rows.push(row);
            }
        }
        Ok(rows)
    }

    pub fn clear(&self) -> Result<()> {
        match self.file.metadata() {
            Ok(found) if found.is_dir() => Ok(std::fs::remove_dir_all(&self.file)?),
            Ok(_) => Ok(std::fs::remove_file(&self.file)?),
            Err(_) => Ok(()),
        }
    }

    pub fn once(&self, side: Side, direction: Direction, case: &Case) -> Result<Run> {
        if side == Side::Rust {
            return self.half(Command::new(std::env::current_exe()?).arg("half"), direction, case);
        }
        self.half(&mut (self.program)(side), direction, case)
    }

    /// Runs a program that takes the arguments of workloads.c, and prints what it does.
    pub fn half(&self, command: &mut Command, direction: Direction, case: &Case) -> Result<Run> {
        match direction {
            Direction::Write => self.clear()?,
            Direction::Read if self.settings.cold && self.file.is_file() => limit::forget(&self.file)?,
            Direction::Read => {}
        }
        command.env(crate::features::PERCENT, self.settings.percent.to_string());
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
