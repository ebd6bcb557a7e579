//! The clients' own test suites. Each must pass as many tests as it does on libhdf5, and fail none.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::python_on_pentad;

#[track_caller]
fn assert_passes(folder: &Path, arguments: &[&str], on_libhdf5: usize) {
    let printed = python_on_pentad("suite.py", folder, arguments);
    let passed: usize = printed.lines().last().unwrap().parse().unwrap();
    println!("{passed} passed");
    assert!(passed >= on_libhdf5, "{printed}");
}

#[test]
fn h5py() {
    let folder = tempfile::tempdir().unwrap();
    // The superuser may write to a read-only file, which one test expects to fail.
    let is_root = folder.path().metadata().unwrap().uid() == 0;
    let tests = format!("not ros3 and not TestMPI{}", if is_root { " and not test_append_permissions" } else { "" });
    assert_passes(folder.path(), &["--pyargs", "h5py", "-m", "not nonetwork and not network", "-k", &tests], 898);
}

#[test]
fn h5netcdf() {
    let folder = tempfile::tempdir().unwrap();
    assert_passes(folder.path(), &["--pyargs", "h5netcdf", "-k", "not ros3 and not hsds and not h5pyd"], 114);
}

#[cfg(feature = "full")]
#[test]
fn netcdf4() {
    use std::process::Command;

    use pentad_testkit::{Peer, output};

    // Its tests come only with its source, and pip asks that for its version, which needs netCDF's settings.
    let (folder, prefix) = (tempfile::tempdir().unwrap(), Peer::Serial.prefix());
    let download = ["-m", "pip", "download", "--no-deps", "--no-binary", "netCDF4", "netCDF4==1.7.4"];
    let mut pip = Command::new("python3");
    pip.env("PATH", super::search_path()).env("HDF5_DIR", &prefix).env("NETCDF4_DIR", &prefix);
    output(pip.current_dir(&folder).args(download));
    output(Command::new("tar").current_dir(&folder).args(["xf", "netcdf4-1.7.4.tar.gz"]));
    assert_passes(&folder.path().join("netcdf4-1.7.4/test"), &["--ignore", "test_dap.py"], 110);
}

#[cfg(feature = "full")]
#[test]
fn xarray() {
    let folder = tempfile::tempdir().unwrap();
    let modules = ["--pyargs", "xarray.tests.test_backends", "xarray.tests.test_backends_datatree"];
    let tests = ["-m", "not network", "-k", "(NetCDF4 or H5NetCDF) and not zarr and not dask and not ros3"];
    assert_passes(folder.path(), &[&modules[..], &tests].concat(), 759);
}
