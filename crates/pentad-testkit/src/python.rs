//! Python environments from PyPI, under `target/`.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use crate::{install_once, output, target};

fn environment(name: &str, packages: &[&str]) -> Command {
    let folder: PathBuf = target().join(name);
    let python = folder.join("bin/python");
    install_once(&folder, &packages.join(" "), || {
        output(Command::new("python3").args(["-m", "venv"]).arg(&folder));
        output(Command::new(&python).args(["-m", "pip", "install", "--quiet"]).args(packages));
    });
    Command::new(python)
}

/// An interpreter with h5py, its own libhdf5, and the filter plugins of `hdf5plugin`.
pub fn python() -> Command {
    environment("oracle", &["h5py~=3.16.0", "hdf5plugin"])
}

/// An interpreter with ruff, mypy and wheel.
pub fn python_tools() -> Command {
    environment("linters", &["ruff==0.17.8", "mypy==2.5.0", "numpy", "wheel"])
}

/// Runs `script` with `h5py`, `np` and `sys` imported and `args` set, and returns what it printed.
#[track_caller]
pub fn h5py(script: &str, args: &[&dyn AsRef<OsStr>]) -> String {
    let preamble = "import sys, textwrap, h5py, numpy as np; args = sys.argv[2:]; exec(textwrap.dedent(sys.argv[1]))";
    // An idle BLAS pool only slows the start.
    output(python().env("OPENBLAS_NUM_THREADS", "1").args(["-c", preamble, script]).args(args))
}
