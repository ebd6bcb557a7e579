//! `pentad run`: starts a program with Pentad in place of libhdf5.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

const LIBRARIES: [&str; 2] = ["libhdf5.so.320", "libhdf5_hl.so.320"];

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
    let folder = match &options.lib {
        Some(folder) => folder.clone(),
        None => env::current_exe()?.with_file_name("../lib"),
    };
    let mut preload = LIBRARIES.iter().map(|name| library(&folder, name)).collect::<Result<Vec<_>>>()?;
    // Earlier entries stay first, as sanitizers require.
    preload.splice(..0, env::var_os("LD_PRELOAD").filter(|earlier| !earlier.is_empty()));
    let mut command = Command::new(&options.program);
    let error = command.args(&options.arguments).env("LD_PRELOAD", preload.join(":".as_ref())).exec();
    Err(error).with_context(|| format!("cannot run {:?}", options.program))
}

/// The loader only warns of a library that it cannot preload, and the program then runs on libhdf5.
fn library(folder: &Path, name: &str) -> Result<OsString> {
    let path = folder.join(name);
    let mut signature = [0; 4];
    let found =
        File::open(&path).and_then(|mut file| file.read_exact(&mut signature)).and_then(|()| path.canonicalize());
    let path = found.with_context(|| format!("cannot read {path:?}; name its folder with --lib"))?;
    ensure!(signature == *b"\x7fELF", "{path:?} is not a library");
    let splits = path.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte));
    ensure!(!splits, "the loader cannot preload {path:?}, whose path has a space or a colon");
    Ok(path.into())
}
