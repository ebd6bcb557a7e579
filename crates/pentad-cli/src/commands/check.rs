//! `pentad check`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use pentad_engine::{ErrorKind, File};

use crate::console::{self, Output};
use crate::open::OneFile;

#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 if the file is sound, even with leaked space; 1 if it is damaged; 2 if the check could not run."
)]
pub struct Options {
    /// List each leaked range.
    #[arg(long)]
    leaks: bool,
    /// The file.
    file: PathBuf,
    #[command(flatten)]
    storage: OneFile,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let mut text = Vec::new();
    let is_sound = match File::open(&options.file, &options.storage.access(&options.file)?) {
        Ok(file) => {
            let report = file.check()?;
            for leak in report.leaks.iter().filter(|_| options.leaks) {
                writeln!(text, "leaked: {} bytes at address {}", leak.end - leak.start, leak.start)?;
            }
            writeln!(text, "{report}")?;
            report.is_sound()
        }
        Err(error) if matches!(error.kind(), ErrorKind::Damaged { .. } | ErrorKind::Truncated { .. }) => {
            writeln!(text, "{}\nDAMAGED: the file cannot be opened", error.kind())?;
            false
        }
        Err(error) => return Err(error.into()),
    };
    let mut out = Output::stdout()?;
    // A reader that leaves early must not turn the verdict into success.
    console::ignore_closed_pipe(out.write_all(&text).and_then(|()| out.flush()).map_err(Into::into))?;
    Ok(ExitCode::from(u8::from(!is_sound)))
}
