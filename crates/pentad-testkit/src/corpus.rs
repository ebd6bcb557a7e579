//! Other people's files. Only the conformance run and benchmarks use these.

use std::env;
use std::path::PathBuf;

use crate::workspace;

/// The folder of other people's files: `PENTAD_SHARED`, or `shared` beside the checkout.
pub fn shared() -> PathBuf {
    env::var_os("PENTAD_SHARED").map_or_else(|| workspace().with_file_name("shared"), PathBuf::from)
}

/// The folder of real HDF5 files: `PENTAD_CORPUS`, or `corpus` in [`shared`].
pub fn corpus() -> PathBuf {
    let folder = env::var_os("PENTAD_CORPUS").map_or_else(|| shared().join("corpus"), PathBuf::from);
    assert!(folder.is_dir(), "there is no corpus at {}: set PENTAD_CORPUS", folder.display());
    folder
}

/// Every file under [`corpus`] but its lists, in order. Some are not HDF5, or only part of a file.
pub fn corpus_files() -> Vec<PathBuf> {
    let (mut folders, mut files) = (vec![corpus()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().expect("list the corpus") {
            let path = entry.expect("list the corpus").path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_none_or(|extension| extension != "tsv") {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}
