//! The Rust API as its users meet it, with h5py on the other side.

mod append;
mod checksums;
mod confinement;
mod drivers;
mod errors;
mod filters;
mod format;
mod leaks;
mod many;
mod objects;
mod parallel;
mod selections;
mod storage;
mod stress;
mod swmr;
mod tiers;
mod transactions;
mod types;
mod versions;

use std::path::PathBuf;

use pentad::File;

/// A place for a file.
struct Scratch {
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { path: folder.path().join("test.h5"), _folder: folder }
    }

    fn create(&self) -> File {
        File::create(&self.path).unwrap()
    }

    /// Opens the file, which must be sound.
    fn open(&self) -> File {
        let file = File::open(&self.path).unwrap();
        let report = file.check().unwrap();
        assert!(report.is_sound(), "{report}");
        file
    }

    /// Runs `script` with the file open as `f`.
    #[track_caller]
    fn h5py(&self, script: &str) {
        let frame = "with h5py.File(args[0], 'a') as f: exec(textwrap.dedent(args[1]))";
        pentad_testkit::h5py(frame, &[&self.path, &script]);
    }
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: pentad::Result<T>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
