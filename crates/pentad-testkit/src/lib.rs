//! The oracles that Pentad's tests compare with. Each is installed on first use.
//!
//! Everything here panics on failure, so that a test cannot pass without its oracle.

mod corpus;
mod mpi;
mod peer;
mod python;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use corpus::{corpus, corpus_files, shared};
pub use mpi::{Mpi, dist_mpi};
pub use peer::Peer;
pub use python::{h5py, python, python_tools};

/// The root of the checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is two folders down")
}

/// The folder for what tests and tasks build or install.
pub fn target() -> PathBuf {
    workspace().join("target")
}

/// What `cargo xtask dist` made. `cargo xtask conformance` makes it first.
pub fn dist() -> PathBuf {
    target().join("dist")
}

/// Where `cargo xtask dist` puts the tarball and the wheel.
pub fn packages() -> PathBuf {
    target().join("packages")
}

/// `cargo VERB` on the package of the benchmark's rivals, which lies outside the workspace.
pub fn cargo_on_rivals(verb: &str) -> Command {
    let (prefix, mut cargo) = (Peer::Rivals.prefix(), Command::new("cargo"));
    cargo.arg(verb).current_dir(workspace().join("bench/rivals")).env("CARGO_TARGET_DIR", target().join("rivals"));
    cargo.env("CMAKE", prefix.join("bin/cmake")).env("HDF5_DIR", prefix);
    cargo
}

/// Runs `command`, which must succeed, and returns what it printed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let program = command.get_program().display().to_string();
    let done = command.output().unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let (printed, errors) = (String::from_utf8_lossy(&done.stdout), String::from_utf8_lossy(&done.stderr));
    assert!(done.status.success(), "{program} ended with {}\n{printed}\n{errors}", done.status);
    printed.into_owned()
}

/// Calls `install` unless `folder` already holds what `recipe` describes. Test processes take turns.
fn install_once(folder: &Path, recipe: &str, install: impl FnOnce()) {
    let stamp = folder.join("installed");
    let is_current = || std::fs::read_to_string(&stamp).is_ok_and(|found| found == recipe);
    if is_current() {
        return;
    }
    std::fs::create_dir_all(folder.parent().expect("not the root")).expect("create the folder for oracles");
    let lock = std::fs::File::create(folder.with_extension("lock")).expect("create the lock");
    lock.lock().expect("take the lock");
    if !is_current() {
        install();
        std::fs::write(&stamp, recipe).expect("record the installation");
    }
}
