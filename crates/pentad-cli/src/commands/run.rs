//! `pentad run`: starts a program with Pentad in place of libhdf5.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use crate::library::{self, CORE, HIGH_LEVEL, OWN_EXTENSION};

/// What the loader splits any path at, or replaces in it. It has no way to escape them.
const SPECIAL: [&str; 5] = [":", "${", "$LIB", "$ORIGIN", "$PLATFORM"];

#[derive(clap::Args)]
pub struct Options {
    /// The folder that holds Pentad's libhdf5.so.320 [default: ../lib from this command]
    #[arg(long, value_name = "FOLDER")]
    lib: Option<PathBuf>,
    /// The program.
    program: OsString,
    /// Its arguments.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let folder = options.lib.clone().map_or_else(library::folder, Ok)?;
    let folder = folder.canonicalize().with_context(|| unreadable(&folder))?;
    let has = |text: &str| folder.as_os_str().as_bytes().contains_str(text);
    // `LD_PRELOAD` is split at spaces too, and `LD_LIBRARY_PATH` at semicolons instead.
    let is_searched = has(" ");
    if let Some(special) = SPECIAL.into_iter().chain(is_searched.then_some(";")).find(|text| has(text)) {
        bail!("the loader cannot preload from {folder:?}, whose path has {special:?}");
    }

    // Earlier entries stay first, as sanitizers require.
    let mut preload = Vec::from_iter(inherited("LD_PRELOAD"));
    for name in [CORE, HIGH_LEVEL] {
        let path = library::path(&folder, name);
        ensure_library(&path)?;
        // A program's `RPATH` is searched first, and may well hold a library of the usual name.
        let own_name = Path::new(name).with_added_extension(OWN_EXTENSION);
        ensure!(!is_searched || path.ends_with(&own_name), "{folder:?} has a space, so it must hold {own_name:?}");
        preload.push(if is_searched { own_name } else { path }.into());
    }
    let mut command = Command::new(&options.program);
    command.args(&options.arguments).env("LD_PRELOAD", preload.join(OsStr::new(":")));
    if is_searched {
        let search = Vec::from_iter([folder.into()].into_iter().chain(inherited("LD_LIBRARY_PATH")));
        command.env("LD_LIBRARY_PATH", search.join(OsStr::new(":")));
    }
    Err(command.exec()).with_context(|| format!("cannot run {:?}", options.program))
}

/// A list that is not empty. An empty entry in a search path would stand for the working folder.
fn inherited(variable: &str) -> Option<OsString> {
    env::var_os(variable).filter(|list| !list.is_empty())
}

/// The loader only warns of a library that it cannot preload, and the program then runs on libhdf5.
fn ensure_library(path: &Path) -> Result<()> {
    let mut signature = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut signature)).with_context(|| unreadable(path))?;
    ensure!(signature == *b"\x7fELF", "{path:?} is not a library");
    Ok(())
}

fn unreadable(path: &Path) -> String {
    format!("cannot read {path:?}; name the folder of Pentad's libraries with --lib")
}
