//! Building clients on our headers and libraries.

use std::process::Command;

use pentad_testkit::{dist, output};

use super::assert_only_ours;
use crate::support::source;

#[track_caller]
fn assert_runs(program: &std::path::Path) {
    let run = || {
        let mut command = Command::new(program);
        command.current_dir(program.parent().unwrap()).env("LD_LIBRARY_PATH", dist().join("lib"));
        command
    };
    assert_only_ours(&output(run().env("LD_TRACE_LOADED_OBJECTS", "1")));
    assert!(output(&mut run()).contains("title = \"Items\""));
}

#[test]
fn pkg_config_finds_the_library() {
    let folder = tempfile::tempdir().unwrap();
    let mut query = Command::new("pkg-config");
    let flags =
        output(query.env("PKG_CONFIG_PATH", dist().join("lib/pkgconfig")).args(["--cflags", "--libs", "hdf5_hl >= 2"]));
    let mut compiler = Command::new("cc");
    output(
        compiler.current_dir(&folder).args(["-Wall", "-Werror"]).arg(source("tables.c")).args(flags.split_whitespace()),
    );
    assert_runs(&folder.path().join("a.out"));
}

/// CMake's own module finds the library, and so does a search for its package.
#[cfg(feature = "full")]
#[test]
fn cmake_finds_the_library() {
    let builders = pentad_testkit::Peer::Builders.prefix().join("bin");
    for (search, target) in
        [("COMPONENTS C HL", "hdf5::hdf5_hl hdf5::hdf5"), ("CONFIG COMPONENTS C HL shared", "hdf5_hl-shared")]
    {
        let folder = tempfile::tempdir().unwrap();
        let project = format!(
            "cmake_minimum_required(VERSION 3.20)\nproject(client C)\nfind_package(HDF5 2.2 REQUIRED {search})\n\
             add_executable(client {:?})\ntarget_link_libraries(client {target})\n",
            source("tables.c")
        );
        std::fs::write(folder.path().join("CMakeLists.txt"), project).unwrap();
        let cmake = |arguments: &[&str]| {
            output(Command::new(builders.join("cmake")).current_dir(&folder).env("HDF5_ROOT", dist()).args(arguments))
        };
        cmake(&[".", &format!("-DCMAKE_MAKE_PROGRAM={}", builders.join("make").display())]);
        cmake(&["--build", "."]);
        assert_runs(&folder.path().join("client"));
    }
}

#[cfg(feature = "full")]
#[test]
fn h5py_builds_from_source() {
    let folder = tempfile::tempdir().unwrap();
    output(Command::new("python3").args(["-m", "venv"]).arg(folder.path()));
    let python = || {
        let mut command = Command::new(folder.path().join("bin/python"));
        command.current_dir(&folder).env("HDF5_DIR", dist()).env("CFLAGS", "-O0");
        command
    };
    output(python().args(["-m", "pip", "install", "--no-cache-dir", "--no-binary=h5py", "h5py~=3.16.0", "pytest"]));
    assert_only_ours(&output(python().args(["-c", "import h5py; print(open('/proc/self/maps').read())"])));
    let tests = ["test_attrs", "test_dataset", "test_dimension_scales", "test_group", "test_h5t"];
    output(python().args(["-m", "pytest", "--pyargs"]).args(tests.map(|name| format!("h5py.tests.{name}"))));
}
