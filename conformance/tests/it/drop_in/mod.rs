//! Programs that were written for libhdf5, on our library.

mod building;
mod clients;
mod interface;
mod plugins;
mod programs;
mod stranger;
mod suites;
mod swmr;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use pentad_testkit::{Peer, dist, output};

use crate::support::{our_tool, source};

/// A command that runs `program` on our library. A program that would load libhdf5 as well is refused.
fn on_pentad(program: &Path) -> Command {
    let run = |arguments: &[&str]| {
        let mut command = our_tool("pentad");
        command.args(["run", "--"]).args(arguments).arg(program);
        command
    };
    assert_only_ours(&output(&mut run(&["env", "LD_TRACE_LOADED_OBJECTS=1"])));
    run(&[])
}

/// Checks a list of the libraries in a process.
#[track_caller]
fn assert_only_ours(listing: &str) {
    let is_library = |line: &&str| line.contains("/libhdf5.so") || line.contains("/libhdf5_hl.so");
    let (found, ours) = (listing.lines().filter(is_library).collect::<Vec<_>>(), dist().canonicalize().unwrap());
    assert!(!found.is_empty() && found.iter().all(|line| line.contains(ours.to_str().unwrap())), "{found:#?}");
}

/// `PATH` with the peer's programs at its end, since suites call `ncdump` and the like.
fn search_path() -> OsString {
    let known = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths(std::env::split_paths(&known).chain([Peer::Serial.prefix().join("bin")])).unwrap()
}

/// Runs a Python script of `tests/programs` on our library, and returns what it printed.
fn python_on_pentad(name: &str, folder: &Path, arguments: &[&str]) -> String {
    const RUNNER: &str = "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0]); \
                          print('mapped:', open('/proc/self/maps').read())";
    let mut python = on_pentad(&Peer::Serial.prefix().join("bin/python"));
    python.env("PATH", search_path()).env("NO_NET", "1").env("OPENBLAS_NUM_THREADS", "1");
    let printed = output(python.current_dir(folder).args(["-c", RUNNER]).arg(source(name)).args(arguments));
    let (printed, maps) = printed.rsplit_once("mapped:").unwrap();
    assert_only_ours(maps);
    printed.into()
}

/// pip's h5py maps its own libhdf5 under another name, so only its behaviour shows which library it calls.
fn pips_python_on_pentad() -> Command {
    let mut command = our_tool("pentad");
    command.args(["run", "--"]).arg(pentad_testkit::python().get_program());
    command
}

/// Runs `program` on each library. It must print the same, and leave `.h5` files that h5dump prints the same.
#[track_caller]
fn assert_agrees(program: &Path) {
    let [theirs, ours] = [Command::new(program), on_pentad(program)].map(|mut command| {
        let folder = tempfile::tempdir().unwrap();
        let mut printed = output(command.current_dir(&folder));
        let mut names: Vec<_> = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        for name in names.iter().filter(|name| name.as_encoded_bytes().ends_with(b".h5")) {
            printed += &output(Peer::Serial.command("h5dump").current_dir(&folder).arg(name));
        }
        printed.lines().map(without_addresses).collect::<Vec<_>>()
    });
    assert!(!theirs.is_empty());
    if let Some(at) = (0..theirs.len().max(ours.len())).find(|&at| theirs.get(at) != ours.get(at)) {
        let before = theirs[at.saturating_sub(8)..at].join("\n");
        panic!("after\n{before}\nlibhdf5 has {:?}\nand Pentad  {:?}", theirs.get(at), ours.get(at));
    }
}

/// h5dump follows the kind of a referenced object with an address.
fn without_addresses(line: &str) -> String {
    let words: Vec<_> = line.split(' ').collect();
    let is_address = |pair: &[&str]| {
        matches!(pair[0].trim_start_matches('('), "GROUP" | "DATASET") && pair[1].parse::<u64>().is_ok()
    };
    words.windows(2).filter(|pair| !is_address(pair)).fold(words[0].into(), |line, pair| line + " " + pair[1])
}
