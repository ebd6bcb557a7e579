//! `pentad dump` and `pentad ls` beside h5dump and h5ls.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;

use bstr::ByteSlice;
use pentad_testkit::{Peer, corpus, corpus_files, dist};
use regex::bytes::Regex;

const MODES: [&str; 8] = ["dump", "dump -H -p", "dump -A", "ls", "ls -r", "ls -rv", "dump -n 1", "ls -rvd"];

/// How much of each output is compared, and how many seconds the originals get.
const LIMITS: (u64, &str) = if cfg!(feature = "full") { (64 << 20, "20") } else { (1 << 20, "2") };

/// Files on which the originals exit with 0 and are wrong, and the modes that show it.
const FAULTS: [(&str, &[&str]); 6] = [
    // Stray memory stands for elements that were never written.
    ("netcdf-c/f03tst_open_mem.nc", &["dump", "ls -rvd"]),
    // A damaged chunk index passes for an empty one.
    ("purehdf/blosc.h5", &["dump -H -p", "ls -rv"]),
    // Billions of spaces stand before a name or a type of more than 65,535 characters.
    ("hdf5-h5dump/tlonglinks.h5", &["ls", "ls -r", "ls -rv", "ls -rvd"]),
    ("jhdf/isssue-523.hdf5", &["ls -rv", "ls -rvd"]),
    // A dataset that libhdf5 1.6 wrote is refused.
    ("hdf5-old/h5stat_filters.h5", &["ls", "ls -r", "ls -rv"]),
    ("hdf5-old/tfilters.h5", &["ls", "ls -r", "ls -rv"]),
];

struct Run {
    /// `None` if it was cut short.
    code: Option<i32>,
    /// What it printed, and then what it wrote to files.
    text: Vec<u8>,
}

fn run(prefix: &Path, words: &[&str], folder: &Path) -> Run {
    let scratch = tempfile::tempdir().unwrap();
    let place = |word: &&str| if matches!(*word, "OUT" | "DDL") { scratch.path().join(word) } else { word.into() };
    let mut command = Command::new("timeout");
    command.arg(if prefix == dist() { "60" } else { LIMITS.1 }).arg(prefix.join(format!("bin/h5{}", words[0])));
    command.args(words[1..].iter().map(place)).current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::null());
    let (mut child, mut text) = (command.spawn().unwrap(), Vec::new());
    let is_whole = (child.stdout.take().unwrap().take(LIMITS.0).read_to_end(&mut text).unwrap() as u64) < LIMITS.0;
    let code = Some(child.wait().unwrap().code().unwrap_or(-1)).filter(|&code| is_whole && code != 124);
    text.extend(["OUT", "DDL"].iter().flat_map(|name| std::fs::read(place(name))).flatten());
    Run { code, text }
}

/// The first difference, apart from the pointers and the counts of opened files that the originals print.
fn difference(theirs: &Run, ours: &Run) -> Option<String> {
    static NOISE: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        Regex::new(r#"(DATASET|GROUP|DATATYPE)( |-\d+:)\d+ "|(Location:  |shared-)\d+:"#).unwrap()
    });
    let [mut expected, mut found] = [theirs, ours].map(|run| {
        let whole_lines = if run.code.is_some() { run.text.len() } else { run.text.rfind_byte(b'\n').unwrap_or(0) };
        NOISE.replace_all(&run.text[..whole_lines], &b"$1$3"[..]).into_owned()
    });
    if theirs.code.is_none() && (ours.code.is_some() || ours.text.len() as u64 == LIMITS.0) {
        found.truncate(expected.len());
        expected.truncate(if ours.code.is_none() { found.len() } else { usize::MAX });
    } else if theirs.code != ours.code {
        return Some(format!("exit {:?}, not {:?}", ours.code, theirs.code));
    }
    let mut lines = expected.lines().zip(found.lines()).enumerate();
    (expected != found).then(|| match lines.find(|(_, (expected, found))| expected != found) {
        Some((number, (expected, found))) => {
            format!("line {number} is {:?}, not {:?}", found.as_bstr(), expected.as_bstr())
        }
        None => format!("{} bytes, not {}", found.len(), expected.len()),
    })
}

/// CI gives each file one of the modes, and a full run all of them.
#[test]
fn the_corpus_is_listed_as_by_the_originals() {
    let (files, peer, wrong, same) = (corpus_files(), Peer::Serial.prefix(), Mutex::new(Vec::new()), Mutex::new(0));
    let compare = |number: usize| {
        let (path, turn) = (&files[number], number % MODES.len());
        for mode in if cfg!(feature = "full") { &MODES[..] } else { &MODES[turn..=turn] } {
            let words: Vec<_> = mode.split(' ').chain(["--", path.file_name().unwrap().to_str().unwrap()]).collect();
            let [theirs, ours] = [&peer, &dist()].map(|prefix| run(prefix, &words, path.parent().unwrap()));
            let is_faulty = FAULTS.iter().any(|(name, modes)| path.ends_with(name) && modes.contains(mode));
            let is_readable = theirs.code.is_none_or(|code| code == 0) && !theirs.text.contains_str("Unable to print");
            let verdict = match is_readable && !is_faulty {
                true => difference(&theirs, &ours),
                false => ours.code.filter(|code| !matches!(code, 0 | 1)).map(|code| format!("exit {code}")),
            };
            *same.lock().unwrap() += usize::from(is_readable && !is_faulty);
            wrong.lock().unwrap().extend(verdict.map(|verdict| format!("{mode} {}: {verdict}", path.display())));
        }
        Ok::<_, ()>(())
    };
    pentad_engine::pool::try_for_each(files.len(), compare).unwrap();
    let (wrong, same) = (wrong.into_inner().unwrap(), same.into_inner().unwrap());
    println!("{same} listings were compared");
    assert!(wrong.is_empty() && same > 0, "{}", wrong.join("\n"));
}

#[test]
fn options_act_as_in_the_originals() {
    let (mut folder, mut wrong) = (corpus(), Vec::new());
    for line in include_str!("commands.txt").lines().filter(|line| !line.starts_with('#')) {
        if line.starts_with('[') {
            folder = corpus().join(line.trim_matches(['[', ']']));
            continue;
        }
        let words: Vec<_> = line.split(' ').collect();
        let [theirs, ours] = [Peer::Serial.prefix(), dist()].map(|prefix| run(&prefix, &words, &folder));
        wrong.extend(difference(&theirs, &ours).map(|verdict| format!("{line}: {verdict}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// h5dump reads 32 MiB at a time, which shows in where its lines break.
#[test]
fn long_arrays_break_as_in_the_original() {
    const MAKE: &str = "
import h5py, numpy as np
with h5py.File('long.h5', 'w') as f:
    for name, shape in dict(tall=(70, 30), wide=(2, 1100), deep=(3, 45, 25), narrow=(1400, 2)).items():
        text = h5py.h5t.C_S1.copy()
        text.set_size(1 << 15)
        f.create_dataset(name, shape, h5py.Datatype(text), chunks=True)";
    let folder = tempfile::tempdir().unwrap();
    pentad_testkit::output(Peer::Serial.command("python").args(["-c", MAKE]).current_dir(&folder));
    let [theirs, ours] =
        [Peer::Serial.prefix(), dist()].map(|prefix| run(&prefix, &["dump", "long.h5"], folder.path()));
    assert_eq!((theirs.code, difference(&theirs, &ours)), (Some(0), None));
}
