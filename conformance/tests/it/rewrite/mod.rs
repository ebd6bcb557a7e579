//! diff, repack, copy and stat beside h5diff, h5repack, h5copy and h5stat.

mod copy;
mod diff;
mod repack;
mod stat;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use pentad_engine::pool;
use pentad_testkit::{Peer, corpus_files};

use crate::support::our_tool;

/// How a run ended.
#[derive(Debug)]
struct Run {
    /// `None` if a signal ended it.
    code: Option<i32>,
    out: String,
    errors: String,
}

impl Run {
    fn of(mut command: Command, folder: &Path, args: &[&str]) -> Self {
        let done = command.current_dir(folder).args(args).output().unwrap();
        let [out, errors] = [done.stdout, done.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        Self { code: done.status.code(), out, errors }
    }

    fn is_ok(&self) -> bool {
        self.code == Some(0)
    }
}

/// Runs our `tool`, under libhdf5's name for it.
fn ours(tool: &str, folder: &Path, args: &[&str]) -> Run {
    Run::of(our_tool(tool), folder, args)
}

fn theirs(tool: &str, folder: &Path, args: &[&str]) -> Run {
    Run::of(Peer::Serial.command(tool), folder, args)
}

/// The folder and the name of a file.
fn split(path: &Path) -> (&Path, &str) {
    (path.parent().unwrap(), path.file_name().unwrap().to_str().unwrap())
}

/// Every `step`th file of the corpus, or all in a full run.
fn sample(step: usize) -> Vec<PathBuf> {
    corpus_files().into_iter().step_by(if cfg!(feature = "full") { 1 } else { step }).collect()
}

/// Tries every case, side by side, and fails with all their complaints. `check` says whether the case applied.
#[track_caller]
fn try_all<T: Sync + std::fmt::Debug>(what: &str, cases: &[T], check: impl Fn(&T) -> Result<bool, String> + Sync) {
    let outcomes = Mutex::new((0, Vec::new()));
    let Ok(()) = pool::try_for_each(cases.len(), |index| {
        let outcome = check(&cases[index]);
        let (passed, wrong) = &mut *outcomes.lock().unwrap();
        match outcome {
            Ok(applies) => *passed += usize::from(applies),
            Err(why) => wrong.push(format!("{:?}: {why}", cases[index])),
        }
        Ok::<_, std::convert::Infallible>(())
    });
    let (passed, wrong) = outcomes.into_inner().unwrap();
    println!("{what}: {passed} of {} passed", passed + wrong.len());
    assert!(wrong.is_empty() && passed > 0, "{}", wrong.join("\n"));
}

/// Fails with the first line in which two outputs differ.
fn same_text(ours: &str, theirs: &str) -> Result<bool, String> {
    let mut lines = ours.lines().chain(["(end)"]).zip(theirs.lines().chain(["(end)"]));
    lines.find(|(a, b)| a != b).map_or(Ok(true), |(a, b)| Err(format!("we print {a:?} for {b:?}")))
}
