//! Filter plugins, in the library and in the command.

use std::path::Path;
use std::process::Command;

use pentad_testkit::{Peer, corpus, dist, output, python};

use super::{assert_only_ours, on_pentad, pips_python_on_pentad, python_on_pentad};
use crate::support::{build, our_tool, source};

fn ours(tool: &str) -> Command {
    let mut command = our_tool(tool);
    command.env("HDF5_PLUGIN_PATH", Peer::Serial.plugins());
    command
}

fn dump(mut h5dump: Command, path: &Path) -> String {
    output(h5dump.env("HDF5_PLUGIN_PATH", Peer::Serial.plugins()).arg(path))
}

/// Each of the two runs `plugged.py` with some arguments, and must read what the other wrote.
fn assert_exchanges(on_libhdf5: impl Fn(&[&str]) -> String, on_pentad: impl Fn(&[&str]) -> String) {
    let digests = on_libhdf5(&["write", "theirs.h5"]);
    assert_eq!(digests.lines().count(), 12);
    assert_eq!(on_pentad(&["read", "theirs.h5"]), digests);
    assert_eq!(on_pentad(&["write", "ours.h5"]), digests);
    assert_eq!(on_libhdf5(&["read", "ours.h5"]), digests);
}

fn plugged(mut python: Command, folder: &Path, arguments: &[&str]) -> String {
    output(python.current_dir(folder).arg(source("plugged.py")).args(arguments))
}

#[test]
fn hdf5plugins_filters_work_both_ways() {
    let folder = tempfile::tempdir().unwrap();
    assert_exchanges(
        |arguments| plugged(Peer::Serial.command("python"), folder.path(), arguments),
        |arguments| python_on_pentad("plugged.py", folder.path(), arguments),
    );
}

#[test]
fn pips_hdf5plugin_works_both_ways() {
    let folder = tempfile::tempdir().unwrap();
    assert_exchanges(
        |arguments| plugged(python(), folder.path(), arguments),
        |arguments| plugged(pips_python_on_pentad(), folder.path(), arguments),
    );
}

/// Its plugins write to them as they start.
#[test]
fn pips_hdf5plugin_leaves_every_exported_variable_as_it_was() {
    const SCRIPT: &str = "import ctypes, sys, h5py; \
        kind = lambda name: ctypes.c_bool if name.startswith('H5_') else ctypes.c_int64; \
        values = lambda: {(name, kind(name).in_dll(ctypes.CDLL(None), name).value) for name in sys.argv[1:]}; \
        before = values(); import hdf5plugin; print(hdf5plugin.register(), values() - before)";
    let symbols = output(Command::new("nm").args(["-D", "--defined-only"]).arg(dist().join("lib/libhdf5.so")));
    let names: Vec<_> = symbols.split_whitespace().filter(|name| name.ends_with("_g")).collect();
    assert!(names.contains(&"H5_libinit_g") && names.contains(&"H5E_ARGS_g"));
    assert_eq!(output(pips_python_on_pentad().args(["-c", SCRIPT]).args(names)), "True set()\n");
}

#[test]
fn the_tools_read_through_plugins() {
    let listing = std::fs::read_to_string(corpus().join("FILES.tsv")).unwrap();
    let rows = listing.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let needs_plugin = |row: &Vec<&str>| row[3] == "0" && (row[5].contains("32013") || row[5].contains("32026"));
    let paths: Vec<_> = rows.filter(needs_plugin).map(|row| corpus().join(row[0])).collect();
    assert!(!paths.is_empty());
    for path in paths {
        assert_eq!(dump(ours("h5dump"), &path), dump(Peer::Serial.command("h5dump"), &path), "{path:?}");
    }
}

#[test]
fn repack_writes_through_plugins() {
    let folder = tempfile::tempdir().unwrap();
    let (original, packed) = (corpus().join("hdf5-examples/h5ex_d_zfp.h5"), folder.path().join("packed.h5"));
    output(ours("h5repack").args(["-f", "UD=32026,0,0"]).args([&original, &packed]));
    assert!(output(Peer::Serial.command("h5dump").arg("-pH").arg(&packed)).contains("FILTER_ID 32026"));
    output(Peer::Serial.command("h5diff").env("HDF5_PLUGIN_PATH", Peer::Serial.plugins()).args([original, packed]));
}

/// The plugin depends on a libhdf5 of another name, which it could find beside it.
#[test]
fn a_plugin_never_loads_its_own_libhdf5() {
    let folder = tempfile::tempdir().unwrap();
    let (at, peer) = (|name| folder.path().join(name), Peer::Serial.prefix());
    std::fs::write(at("other.c"), "__attribute__((constructor)) static void loaded(void) { __builtin_trap(); }")
        .unwrap();
    let soname = "-Wl,-soname,libhdf5_serial.so.103";
    output(Command::new("cc").current_dir(&folder).args([
        "-shared",
        "-fPIC",
        soname,
        "other.c",
        "-o",
        "libhdf5_serial.so.103",
    ]));
    std::fs::create_dir(at("plugins")).unwrap();
    let mut compiler = Command::new("cc");
    compiler
        .args(["-shared", "-fPIC", "-DPLUGIN", "-Wl,--no-as-needed,-rpath,$ORIGIN/.."])
        .arg(at("libhdf5_serial.so.103"));
    build(compiler, &source("plugin.c"), &peer, &[], &at("plugins/libflip.so"));
    build(Command::new("cc"), &source("plugin.c"), &peer, &["hdf5_hl", "hdf5"], &at("program"));

    assert_only_ours(&output(on_pentad(&at("program")).current_dir(&folder).env("HDF5_PLUGIN_PATH", at("plugins"))));
    let dumped = output(ours("h5dump").env("HDF5_PLUGIN_PATH", at("plugins")).arg(at("flipped.h5")));
    assert!(dumped.contains("(0): 1, 2, 3, 4"), "{dumped}");
    let refusal = ours("h5dump").env_remove("HDF5_PLUGIN_PATH").arg(at("flipped.h5")).output().unwrap();
    assert!(!refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains("HDF5_PLUGIN_PATH"));
}
