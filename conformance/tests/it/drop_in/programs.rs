//! Programs that are built on libhdf5 must do the same on our library.

use std::process::Command;

use pentad_testkit::Peer;

use super::{assert_agrees, python_on_pentad};
use crate::support::{build, source};

#[track_caller]
fn agree(compiler: Command, name: &str, libraries: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    build(compiler, &source(name), &Peer::Serial.prefix(), &[libraries, &["hdf5_hl", "hdf5"]].concat(), &program);
    assert_agrees(&program);
}

macro_rules! in_c {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            agree(Command::new("cc"), concat!(stringify!($name), ".c"), &[]);
        }
    )*};
}

in_c!(conversions datasets dataspaces datatypes drivers filters lite objects properties references tables);

#[test]
fn the_stock_cpp_wrappers_work() {
    agree(Command::new("c++"), "wrappers.cpp", &["hdf5_hl_cpp", "hdf5_cpp"]);
}

#[cfg(feature = "full")]
#[test]
fn the_stock_fortran_wrappers_work() {
    agree(Peer::Builders.command("gfortran"), "wrappers.f90", &["hdf5_hl_fortran", "hdf5_fortran"]);
}

#[test]
fn pandas_stores_work() {
    let folder = tempfile::tempdir().unwrap();
    let on_libhdf5 = |mode| {
        pentad_testkit::output(Peer::Serial.command("python").current_dir(&folder).arg(source("stores.py")).arg(mode))
    };
    assert_eq!(python_on_pentad("stores.py", folder.path(), &["create"]), "3000\n");
    assert_eq!(on_libhdf5("append"), "6000\n");
    assert_eq!(python_on_pentad("stores.py", folder.path(), &["append"]), "9000\n");
}

#[cfg(feature = "full")]
#[test]
fn the_suite_of_pytables_passes() {
    let printed = python_on_pentad("pytables.py", tempfile::tempdir().unwrap().path(), &[]);
    let passed: usize = printed.lines().last().unwrap().parse().unwrap();
    println!("{passed} passed");
    assert!(passed >= 6697);
}
