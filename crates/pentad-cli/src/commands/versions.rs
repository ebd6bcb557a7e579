//! `pentad versions`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use jiff::Timestamp;
use pentad_engine::File;

use super::repack;
use crate::console::{Output, printable};
use crate::open::OneFile;

#[derive(clap::Args)]
#[command(after_help = "With no option it lists the versions, oldest first. \
                        Other commands read one as FILE@VERSION:\n  pentad diff run.h5@raw run.h5@calibrated")]
pub struct Options {
    /// Keep the file's present state under this name.
    #[arg(long, value_name = "VERSION", group = "action")]
    name: Option<String>,
    /// Drop a version, and free the space that only it needs.
    #[arg(long, value_name = "VERSION", group = "action")]
    drop: Option<String>,
    /// Write a version out as a plain file.
    #[arg(long, num_args = 2, value_names = ["VERSION", "OUTPUT"], action = clap::ArgAction::Set, group = "action")]
    export: Vec<OsString>,
    /// The file.
    file: PathBuf,
    #[command(flatten)]
    storage: OneFile,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let (path, mut access) = (&options.file, options.storage.access(&options.file)?);
    access.store.writable = options.name.is_some() || options.drop.is_some();
    let file = File::open(path, &access)?;
    match (&options.name, &options.drop, &options.export[..]) {
        (Some(name), ..) => file.name_version(name)?,
        (_, Some(name), _) => file.drop_version(name)?,
        (.., [name, output]) => {
            let name = name.to_str().context("a version's name must be UTF-8")?;
            repack::export(&file.open_version(name)?, Path::new(output))?;
        }
        _ => list(&file)?,
    }
    file.close()?;
    Ok(ExitCode::SUCCESS)
}

fn list(file: &File) -> Result<()> {
    let mut out = Output::stdout()?;
    for version in file.versions()? {
        write!(out, "{}  ", Timestamp::try_from(version.time)?)?;
        out.write_all(&printable(version.name.as_bytes()))?;
        writeln!(out)?;
    }
    Ok(out.flush()?)
}
