//! Finding, building and starting the programs that the tests run.

use std::path::{Path, PathBuf};
use std::process::Command;

use pentad_testkit::{dist, output, workspace};

/// One of the dist's commands, such as `pentad` or `h5dump`.
pub fn our_tool(name: &str) -> Command {
    Command::new(dist().join("bin").join(name))
}

/// One of the programs in `tests/programs`.
pub fn source(name: &str) -> PathBuf {
    workspace().join("conformance/tests/programs").join(name)
}

/// Builds `source` on the libhdf5 under `prefix`, with `libraries` such as `hdf5_hl`.
pub fn build(mut compiler: Command, source: &Path, prefix: &Path, libraries: &[&str], program: &Path) {
    let lib = prefix.join("lib");
    compiler.arg("-fdiagnostics-plain-output").arg(source).arg("-o").arg(program);
    compiler.arg("-I").arg(prefix.join("include")).arg("-L").arg(&lib).arg(format!("-Wl,-rpath,{}", lib.display()));
    output(compiler.args(libraries.iter().map(|name| format!("-l{name}"))));
}

/// Builds a C program in `folder`, on the headers and the libraries under `prefix`.
pub fn built_on(prefix: &Path, source: &Path, folder: &Path) -> PathBuf {
    let program = folder.join("program");
    build(Command::new("cc"), source, prefix, &["hdf5_hl", "hdf5", "m"], &program);
    program
}
