//! Each way of installing runs the main job from outside the checkout.

use std::path::{Path, PathBuf};
use std::process::Command;

use pentad_testkit::{output, packages};

const JOB: &str = "
import h5py, numpy as np
with h5py.File('job.h5', 'w') as f:
    f.create_dataset('data', data=np.arange(6), compression='gzip')
print([line.split(None, 5)[-1] for line in open('/proc/self/maps') if 'libhdf5.so' in line])
";

fn package(ending: &str) -> PathBuf {
    let mut files = packages().read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.find(|path| path.to_str().unwrap().ends_with(ending)).unwrap()
}

fn run(program: impl AsRef<Path>, folder: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).env_remove("LD_LIBRARY_PATH");
    command
}

/// Has h5py write a file on the library that `pentad` finds, which must be inside `folder`, and dumps it.
fn assert_job_runs(pentad: &Path, python: &Path, folder: &Path) {
    let mapped = output(run(pentad, folder).args(["run", "--"]).arg(python).args(["-c", JOB]));
    assert!(mapped.contains(folder.to_str().unwrap()), "{mapped}");
    assert!(output(run(pentad, folder).args(["dump", "job.h5"])).contains("(0): 0, 1, 2, 3, 4, 5"));
}

#[test]
fn the_tarball_works_where_it_is_unpacked() {
    let scratch = tempfile::TempDir::with_prefix("my tools").unwrap();
    let folder = scratch.path();
    output(run("tar", folder).args(["--extract", "--strip-components=1", "--file"]).arg(package(".tar.gz")));
    assert_job_runs(&folder.join("bin/pentad"), pentad_testkit::python().get_program().as_ref(), folder);
    assert!(output(run(folder.join("bin/h5ls"), folder).arg("job.h5")).contains("Dataset {6}"));

    let program = "#include <hdf5.h>\nint main(void) { return H5Fis_accessible(\"job.h5\", H5P_DEFAULT) != 1; }\n";
    std::fs::write(folder.join("main.c"), program).unwrap();
    output(run("cc", folder).args(["main.c", "-Iinclude", "-Llib", "-lhdf5", "-Wl,-rpath,$ORIGIN/lib"]));
    output(&mut run(folder.join("a.out"), folder));
}

#[test]
fn the_wheel_puts_h5py_on_pentad() {
    let scratch = tempfile::TempDir::with_prefix("my tools").unwrap();
    let (folder, bin) = (scratch.path(), scratch.path().join("env/bin"));
    output(run("python3", folder).args(["-m", "venv", "env"]));
    output(run(bin.join("pip"), folder).args(["install", "--quiet", "--no-compile", "h5py"]).arg(package(".whl")));
    assert_job_runs(&bin.join("pentad"), &bin.join("python"), folder);

    let script = "import h5py; from pentad import versions; versions.name_version(h5py.File('job.h5', 'r+'), 'first')";
    output(run(bin.join("pentad"), folder).args(["run", "--"]).arg(bin.join("python")).args(["-c", script]));
    assert!(output(run(bin.join("pentad"), folder).args(["ls", "job.h5@first"])).contains("Dataset {6}"));
}

/// These build everything anew, from what is committed.
#[cfg(feature = "full")]
mod from_source {
    use pentad_testkit::workspace;

    use super::*;

    fn url() -> String {
        format!("file://{}", workspace().display())
    }

    fn assert_quickstart_runs(folder: &Path, dependency: &str) {
        output(run("cargo", folder).args(["init", "--quiet", "--name", "user", "--vcs", "none"]));
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        std::fs::write(folder.join("Cargo.toml"), manifest + dependency).unwrap();
        std::fs::copy(workspace().join("crates/pentad/examples/quickstart.rs"), folder.join("src/main.rs")).unwrap();
        assert!(output(run("cargo", folder).arg("run")).contains("/temperature: [1000, 1000] in K"));
    }

    #[test]
    fn the_command_and_the_crate_come_from_git() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        assert_quickstart_runs(folder, &format!("pentad = {{ git = {:?} }}\n", url()));
        output(run("cargo", folder).args(["install", "--locked", "--root", ".", "--git", &url(), "pentad-cli"]));
        let pentad = || run(folder.join("bin/pentad"), folder);
        output(pentad().args(["repack", "-f", "ZSTD=3", "quickstart.h5", "copy.h5"]));
        output(pentad().args(["diff", "quickstart.h5", "copy.h5"]));
        assert!(output(pentad().args(["ls", "copy.h5"])).contains("{1000, 1000}"));
    }

    #[test]
    fn the_crate_comes_from_its_packages() {
        const CRATES: [&str; 9] =
            ["", "-array", "-derive", "-diff", "-engine", "-filters", "-format", "-mpi", "-store"];
        let (scratch, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (folder, version) = (scratch.path(), env!("CARGO_PKG_VERSION"));
        let mut cargo = run("cargo", workspace());
        cargo.args(["package", "--no-verify", "--allow-dirty", "--exclude-lockfile", "--target-dir"]).arg(folder);
        output(cargo.args(CRATES.map(|name| format!("--package=pentad{name}"))));
        let mut dependency = format!("pentad = {version:?}\n[patch.crates-io]\n");
        for name in CRATES.map(|name| format!("pentad{name}")) {
            output(run("tar", folder).arg("-xf").arg(format!("package/{name}-{version}.crate")));
            dependency += &format!("{name} = {{ path = {:?} }}\n", folder.join(format!("{name}-{version}")));
        }
        assert_quickstart_runs(project.path(), &dependency);
    }
}
