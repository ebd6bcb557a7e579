//! The command, run as its users run it.

mod checksums;
mod dump;
mod ls;
mod names;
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

    /// Overwrites the bytes of `a.h5` that are `shift` away from each `mark`.
    fn patch(&self, mark: &[u8], shift: isize, bytes: &[u8]) {
        let path = self.0.path().join("a.h5");
        let mut image = std::fs::read(&path).unwrap();
        for at in Vec::from_iter(memchr::memmem::find_iter(&image, mark)) {
            image[at.strict_add_signed(shift)..][..bytes.len()].copy_from_slice(bytes);
        }
        std::fs::write(path, image).unwrap();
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
