//! `pentad recover`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use pentad_engine::{Recovered, Recovery};

use crate::console::{Output, printable};
use crate::open::OneFile;

#[derive(clap::Args)]
#[command(after_help = "Pentad needs no recovery to open its own files. This makes them ready for libhdf5, \
                        and clears the mark of a libhdf5 writer that has died, as `h5clear -s` does.")]
pub struct Options {
    /// Go ahead although no lock proves that the writer is dead, or the file was changed in the middle of a commit.
    #[arg(long)]
    force: bool,
    /// The file.
    file: PathBuf,
    #[command(flatten)]
    storage: OneFile,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let mut access = options.storage.access(&options.file)?;
    access.store.force = options.force;
    let Recovered { journal, cleared_mark, adopted, persisted } = pentad_engine::recover(&options.file, &access)?;

    let mut done = Vec::new();
    if let Some(version) = persisted {
        done.push(format!("moved version {version} from its burst buffer into the file"));
    }
    if journal != Recovery::Clean {
        done.push(format!("{journal}, and removed the journal"));
    }
    if cleared_mark {
        done.push("cleared the mark of a writer that did not close the file; `pentad check` tells what it left".into());
    }
    if adopted > 0 {
        done.push(format!("raised the end of the file by {adopted} bytes, to cover all that was written"));
    }
    if done.is_empty() {
        done.push("nothing to recover".into());
    }
    let (mut out, name) = (Output::stdout()?, options.file.as_os_str().as_encoded_bytes());
    for line in done {
        out.write_all(&printable(name))?;
        writeln!(out, ": {line}")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
