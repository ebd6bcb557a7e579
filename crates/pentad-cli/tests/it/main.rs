//! The command, run as its users run it.

mod checksums;
mod dump;
mod ls;
mod rewrite;
mod run;
mod tiers;
mod versions;

use std::process::{Command, Output};

use tempfile::TempDir;

/// A folder with the file `a.h5` in it.
struct Folder(TempDir);

impl Folder {
    /// `script` fills the h5py file `f`.
    fn with(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let around = "with h5py.File(args[0], 'w') as f: exec(textwrap.dedent(args[1]))";
        pentad_testkit::h5py(around, &[&folder.path().join("a.h5"), &script]);
        Self(folder)
    }

    /// The command, with arguments that are split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pentad"));
        command.args(line.split(' ')).current_dir(&self.0).env_remove("COLUMNS");
        command
    }

    /// What a command that must succeed prints.
    #[track_caller]
    fn text(&self, line: &str) -> String {
        pentad_testkit::output(&mut self.command(line))
    }

    /// The complaint of a command that must exit with `code`.
    #[track_caller]
    fn complaint(&self, line: &str, code: i32) -> String {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        assert_eq!(status.code(), Some(code), "{line}");
        String::from_utf8(stderr).unwrap()
    }
}
