//! Other people's programs on our library, and how the library behaves in a process.

use std::process::Command;

use pentad_testkit::{Peer, corpus, dist, output, shared, workspace};

use super::{on_pentad, pips_python_on_pentad, python_on_pentad};
use crate::support::{built_on, our_tool, source};

#[test]
fn files_survive_kills_forks_and_exits() {
    assert_eq!(python_on_pentad("lifetimes.py", tempfile::tempdir().unwrap().path(), &[]), "done\n");
}

#[test]
fn loaders_fork_beside_threads_and_open_thousands_of_files() {
    assert_eq!(python_on_pentad("loaders.py", tempfile::tempdir().unwrap().path(), &[]), "done\n");
}

#[test]
fn no_uninitialised_or_freed_memory_reaches_a_file() {
    assert_eq!(python_on_pentad("perturbed.py", tempfile::tempdir().unwrap().path(), &[]), "[]\n");
}

#[test]
fn c_and_python_have_transactions_and_versions() {
    let (folder, package) = (tempfile::tempdir().unwrap(), workspace().join("python"));
    assert_eq!(python_on_pentad("versions.py", folder.path(), &[package.to_str().unwrap()]), "done\n");
    let program = built_on(&dist(), &source("versions.c"), folder.path());
    assert_eq!(output(Command::new(program).current_dir(&folder)), "emp\n");
}

#[test]
fn h5py_checkpoints_into_a_burst_buffer_and_is_followed() {
    let paths = [workspace().join("python"), dist().join("bin/pentad")];
    let arguments = paths.each_ref().map(|path| path.to_str().unwrap());
    assert_eq!(python_on_pentad("buffers.py", tempfile::tempdir().unwrap().path(), &arguments), "done\n");
}

#[test]
fn c_has_checksums_that_no_copy_by_libhdf5_passes_for_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let program = built_on(&dist(), &source("checksums.c"), folder.path());
    assert_eq!(output(Command::new(program).current_dir(&folder)), "3 4\n");
    let check = |name| output(our_tool("pentad").current_dir(&folder).args(["check", name]));
    for peer in [Peer::Serial, Peer::Old] {
        for (tool, line) in [("h5repack", "a.h5 b.h5"), ("h5copy", "-i a.h5 -o b.h5 -s x -d x")] {
            output(peer.command(tool).current_dir(&folder).args(line.split(' ')));
            assert!(check("b.h5").starts_with("note: \"/x\": its data is unverified: it is a copy"), "{peer:?} {tool}");
            std::fs::remove_file(folder.path().join("b.h5")).unwrap();
        }
    }
    assert!(check("a.h5").ends_with("match their checksums\n"));
}

#[test]
fn pips_h5py_runs_on_pentad() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(output(pips_python_on_pentad().current_dir(&folder).arg(source("lifetimes.py"))), "done\n");
    let refusal = pips_python_on_pentad().args(["-c", "import h5py, sys; h5py.File(sys.executable)"]).output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("it has no HDF5 signature"), "{refusal:?}");
}

#[test]
fn ncgen_nccopy_and_ncdump_work() {
    let folder = tempfile::tempdir().unwrap();
    let (theirs, ours) =
        (|tool| Peer::Serial.command(tool), |tool| on_pentad(&Peer::Serial.prefix().join("bin").join(tool)));
    let run = |mut tool: Command, arguments: &[&str]| output(tool.current_dir(&folder).args(arguments));
    let sample = source("sample.cdl");
    for (ncgen, name) in [(theirs("ncgen"), "theirs.nc"), (ours("ncgen"), "ours.nc")] {
        run(ncgen, &["-4", "-o", name, sample.to_str().unwrap()]);
    }
    run(ours("nccopy"), &["theirs.nc", "copied.nc"]);
    let expected = run(theirs("ncdump"), &["-n", "sample", "theirs.nc"]);
    assert!(expected.contains("{3.5, 90}"));
    for name in ["theirs.nc", "ours.nc", "copied.nc"] {
        for ncdump in [theirs("ncdump"), ours("ncdump")] {
            assert_eq!(run(ncdump, &["-n", "sample", name]), expected, "{name}");
        }
    }
}

#[test]
fn h5py_reads_a_fill_value_that_holds_strings() {
    let script =
        "import h5py, sys; print(h5py.File(sys.argv[1])['BAG_root/georef_metadata/Elevation/values'].fillvalue)";
    let path = corpus().join("bag/bag_georefmetadata_layer.bag");
    let pythons = [Peer::Serial.command("python"), on_pentad(&Peer::Serial.prefix().join("bin/python"))];
    let [theirs, ours] = pythons.map(|mut python| output(python.args(["-c", script]).arg(&path)));
    assert_eq!(ours, theirs);
}

#[test]
fn each_library_decodes_the_others_property_lists() {
    let [theirs, ours] = [Peer::Serial.prefix(), dist()].map(|prefix| {
        let folder = tempfile::tempdir().unwrap();
        let program = built_on(&prefix, &source("properties.c"), folder.path());
        let printed = output(Command::new(&program).current_dir(&folder));
        std::fs::rename(folder.path().join("lists.bin"), folder.path().join("kept.bin")).unwrap();
        (folder, program, printed)
    });
    for ((folder, program, _), (other, ..)) in [(&theirs, &ours), (&ours, &theirs)] {
        assert_eq!(output(Command::new(program).current_dir(folder).arg(other.path().join("kept.bin"))), theirs.2);
    }
}

#[test]
fn the_chunk_cache_is_at_least_as_efficient_as_libhdf5s() {
    let [theirs, ours] = [Peer::Serial.prefix(), dist()].map(|prefix| {
        let folder = tempfile::tempdir().unwrap();
        let program = built_on(&prefix, &shared().join("reference/chunk.c"), folder.path());
        let printed = output(Command::new(program).current_dir(&folder));
        printed.lines().filter_map(|line| line.split_whitespace().last()?.parse().ok()).collect::<Vec<f64>>()
    });
    assert_eq!((theirs.len(), ours.len()), (40, 40));
    assert!(theirs.iter().zip(&ours).all(|(theirs, ours)| ours >= theirs), "{theirs:?}\n{ours:?}");
    // The first twenty sweep row by row, which should filter each chunk once.
    assert_eq!(ours[..20], [1.0; 20]);
}

/// Valgrind sees the blocks of libc's allocator, and so all of the library's only under `--profile dev`.
#[cfg(feature = "full")]
#[test]
fn the_main_paths_are_clean_under_valgrind() {
    for name in ["properties.c", "objects.c", "datasets.c", "drivers.c"] {
        let folder = tempfile::tempdir().unwrap();
        let program = built_on(&dist(), &source(name), folder.path());
        let options = ["--leak-check=full", "--errors-for-leak-kinds=definite,indirect", "--error-exitcode=9"];
        output(Command::new("valgrind").current_dir(&folder).args(options).arg(program));
    }
}
