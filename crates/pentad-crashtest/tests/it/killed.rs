//! Writers that really die, and the locks that tell.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use pentad::{File, Locking};
use pentad_testkit::h5py;

#[test]
fn each_kill_leaves_an_exact_state() {
    let kills = pentad_crashtest::kill_writers(24, pentad_testkit::python).unwrap();
    assert_eq!(kills.count, 24);
}

/// libhdf5, holding the file open until it is killed.
fn hold(path: &Path, mode: &str) -> Child {
    let script =
        "import h5py, sys; f = h5py.File(*sys.argv[1:], libver='latest'); f.flush(); print(flush=True); input()";
    let mut python = pentad_testkit::python();
    let mut child =
        python.args(["-c", script]).arg(path).arg(mode).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap(), 1);
    child
}

fn failure<T>(outcome: pentad::Result<T>) -> String {
    outcome.map(drop).unwrap_err().to_string()
}

#[test]
fn libhdf5_keeps_us_out_until_it_dies() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("held.h5");
    let mut writer = hold(&path, "w");
    let before = std::fs::read(&path).unwrap();
    for message in [failure(File::open(&path)), failure(File::create(&path)), failure(File::recover(&path))] {
        assert!(message.contains("in use: another program has it open"), "{message}");
    }
    assert!(failure(File::with_options().locking(Locking::Off).recover(&path, false)).contains("--force"));
    assert_eq!(std::fs::read(&path).unwrap(), before);

    writer.kill().and_then(|()| writer.wait()).unwrap();
    assert!(failure(File::open(&path)).contains("pentad recover"));
    assert!(File::recover(&path).unwrap().cleared_mark);
    assert!(!File::recover(&path).unwrap().cleared_mark);

    let mut reader = hold(&path, "r");
    File::open(&path).unwrap();
    assert!(failure(File::open_rw(&path)).contains("in use"));
    reader.kill().and_then(|()| reader.wait()).unwrap();
}

#[test]
fn we_keep_libhdf5_out() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("held.h5");
    let script = "
        for mode in 'r', 'r+':
            try:
                h5py.File(args[0], mode).close()
                print(mode)
            except BlockingIOError:
                pass";
    let file = File::create(&path).unwrap();
    assert_eq!(h5py(script, &[&path]), "");
    drop(file);
    let _file = File::open(&path).unwrap();
    assert_eq!(h5py(script, &[&path]), "r\n");
}
